//! Flows and transfers, in real runners beside real queue managers.

mod endpoints;
mod fixture;
#[allow(dead_code, reason = "the tests of the commands use the rest")]
#[path = "../cli/sandbox.rs"]
mod sandbox;
