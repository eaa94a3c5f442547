//! Runs the JMS example as its README tells a newcomer to.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::{java, process, rust};

pub(crate) fn run() -> Result<()> {
    let data = tempfile::tempdir()?;
    let mut server = Server::start(&rust::build_binary()?, data.path())?;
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

/// A `quaymaster dev` that ends when it is dropped.
struct Server(Child);

impl Server {
    fn start(binary: &Path, data: &Path) -> Result<Self> {
        let mut dev = process::command(binary);
        dev.args(["dev", "--listen", "127.0.0.1:0", "--data"]).arg(data).stdout(Stdio::piped());
        Ok(Self(dev.spawn()?))
    }

    fn wait_for_port(&mut self) -> Result<u16> {
        let stdout = self.0.stdout.as_mut().context("the server's output is not piped")?;
        for line in BufReader::new(stdout).lines() {
            if let Some(port) = line?.strip_prefix("Listening on 127.0.0.1:") {
                return Ok(port.parse()?);
            }
        }
        bail!("the server ended before it listened")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.0.kill().is_ok() {
            let _ = self.0.wait();
        }
    }
}
