//! Channels between real queue managers, each in a process of its own.

mod clusters;
mod control;
mod delivery;
mod endurance;
mod link;
mod network;
mod recovery;
#[allow(dead_code, reason = "the tests of the commands use the rest")]
#[path = "../cli/sandbox.rs"]
mod sandbox;
mod security;
