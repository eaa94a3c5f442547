//! Tests of the store through its public interface.

mod checkpoints;
mod crashes;
mod damage;
mod fixture;
mod full_disk;
mod inspection;
mod log;
mod media;
mod model;
mod real_disk;
mod takeover;
