//! The Rust client against real queue managers.

mod connecting;
mod consuming;
mod dropping;
mod messaging;
mod moving;
mod reconnecting;
mod relay;
mod revoking;
#[allow(dead_code, reason = "the tests of the commands use the rest")]
#[path = "../cli/sandbox.rs"]
mod sandbox;
mod securing;
mod server;
mod transacting;
