//! Runs the JORAM conformance tests.

use anyhow::Result;

use crate::server::Server;
use crate::{java, process, rust};

pub(crate) fn run() -> Result<()> {
    let data = tempfile::tempdir()?;
    let options = ["--mqsc", "interop/joram/objects.mqsc"];
    let mut server = Server::start(&rust::build_binary()?, data.path(), &options)?;
    let port = server.wait_for_port()?;
    process::run(java::maven("interop/joram").args([&format!("-Djoram.port={port}"), "test"]))
}
