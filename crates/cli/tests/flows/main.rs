//! Flows and transfers, in real runners beside real queue managers.

mod endpoints;
mod fixture;
#[path = "../cli/mounts.rs"]
mod mounts;
#[allow(dead_code, reason = "the tests of the commands use the rest")]
#[path = "../cli/sandbox.rs"]
mod sandbox;
mod transfers;
