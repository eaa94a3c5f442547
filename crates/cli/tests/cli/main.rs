//! The `quaymaster` program, as real processes. Each test has a data root of its own.

mod backup;
mod compatibility;
mod control;
mod damage;
mod dev;
mod disconnects;
mod full_disk;
mod linear;
mod log_space;
mod messages;
mod runmqsc;
mod sandbox;
mod stored;
