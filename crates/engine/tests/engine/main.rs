//! The engine's tests, on virtual time and a disk in memory.

mod browsing;
mod depth;
mod durability;
mod model;
mod opening;
mod putting;
mod rig;
mod waiting;
