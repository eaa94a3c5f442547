//! Tests of the store through its public interface.

mod checkpoints;
mod crashes;
mod damage;
mod fixture;
mod inspection;
mod log;
mod model;
mod real_disk;
