//! The `quaymaster` program, as real processes. Each test has a data root of its own.

mod backup;
mod control;
mod damage;
mod dev;
mod full_disk;
mod linear;
mod messages;
mod runmqsc;
mod sandbox;
mod stored;
