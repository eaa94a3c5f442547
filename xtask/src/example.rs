//! Runs the JMS example as its README tells a newcomer to.

use anyhow::{Result, ensure};

use crate::server::Server;
use crate::{java, process, rust};

pub(crate) fn run() -> Result<()> {
    let data = tempfile::tempdir()?;
    let mut server = Server::start(&rust::build_binary()?, data.path(), &[])?;
    let port = server.wait_for_port()?;

    let printed = process::read(java::maven("examples/jms-hello").args([
        "--quiet",
        "-Dmaven.compiler.failOnWarning=true",
        &format!("-Dport={port}"),
    ]))?;
    print!("{printed}");
    ensure!(printed.contains("Received: Hello, Quaymaster"), "the message did not come back");
    Ok(())
}
