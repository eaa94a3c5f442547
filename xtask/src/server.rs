//! A queue manager for one step, on a free loopback port.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::process;

/// A `quaymaster dev` that ends when it is dropped.
pub(crate) struct Server(Child);

impl Server {
    pub(crate) fn start(binary: &Path, data: &Path, options: &[&str]) -> Result<Self> {
        Self::spawn(Self::command(binary, data).args(options))
    }

    /// The command that [`spawn`](Self::spawn) runs, for a caller that adds to it.
    pub(crate) fn command(binary: &Path, data: &Path) -> Command {
        let mut dev = process::command(binary);
        dev.args(["dev", "--listen", "127.0.0.1:0", "--web=off", "--metrics=off", "--data"])
            .arg(data);
        dev
    }

    pub(crate) fn spawn(dev: &mut Command) -> Result<Self> {
        Ok(Self(dev.stdout(Stdio::piped()).spawn()?))
    }

    pub(crate) fn wait_for_port(&mut self) -> Result<u16> {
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
