//! The REST API, the console's data and the metrics, through curl.

mod access;
mod browsing;
mod commands;
mod messaging;
mod metrics;
#[allow(dead_code, reason = "the tests of the commands use the rest")]
#[path = "../cli/sandbox.rs"]
mod sandbox;
mod site;
