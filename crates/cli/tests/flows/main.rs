//! Flows and transfers, in real runners beside real queue managers.

mod checking;
mod connections;
mod endpoints;
mod examples;
mod fixture;
mod global;
mod importing;
#[path = "../cli/mounts.rs"]
mod mounts;
mod operating;
mod poison;
mod postgres;
mod relay;
mod requests;
#[allow(dead_code, reason = "the tests of the commands use the rest")]
#[path = "../cli/sandbox.rs"]
mod sandbox;
mod steps;
mod topologies;
mod transfers;
mod uniform;
mod web;
