//! The real replication code, with the real engine and store on each instance.
//!
//! Each instance has a runtime of its own with a paused clock, and they are stepped in turn. So one
//! can be killed by dropping its runtime, and paused by leaving it out. A seed repeats the faults
//! and the work. It does not repeat `openraft`'s choice of election times.

mod history;
mod host;
mod instance;
mod scenarios;
mod world;

pub use scenarios::{
    GroupTally, Trial, every_instance_damaged, last_write_damaged, majority_wiped, random_faults,
};
