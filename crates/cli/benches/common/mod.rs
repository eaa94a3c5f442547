//! What the benchmarks share: a server process, and a summary of timings.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result};
use client::{Target, blocking::Connection};

/// Dropping it is a `kill -9`.
pub(crate) struct Server {
    pub(crate) process: Child,
    pub(crate) address: String,
}

impl Server {
    pub(crate) fn start(folder: &Path, mqsc: &str) -> Result<Self> {
        Self::start_with(folder, mqsc, &["--web=off", "--metrics=off"])
    }

    pub(crate) fn start_with(folder: &Path, mqsc: &str, flags: &[&str]) -> Result<Self> {
        fs::write(folder.join("bench.mqsc"), mqsc)?;
        let mut process = Command::new(env!("CARGO_BIN_EXE_quaymaster"))
            .args(["dev", "--data", "data", "--listen", "127.0.0.1:0", "--mqsc", "bench.mqsc"])
            .args(flags)
            .current_dir(folder)
            .stdout(Stdio::piped())
            .spawn()?;
        let mut lines = BufReader::new(process.stdout.take().context("no output")?)
            .lines()
            .map_while(Result::ok);
        let address = lines.find_map(|line| Some(line.strip_prefix("Listening on ")?.to_owned()));
        std::thread::spawn(|| lines.count());
        Ok(Self { process, address: address.context("the server did not start")? })
    }

    pub(crate) fn connect(&self) -> Result<Connection> {
        let target = Target::Tcp {
            address: self.address.clone(),
            channel: "DEV.APP.SVRCONN".into(),
            queue_manager: "QM1".into(),
        };
        Ok(Connection::connect(&target, "benchmark")?)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// The numbers on the command line.
pub(crate) fn sizes() -> Vec<u32> {
    std::env::args().filter_map(|argument| argument.parse().ok()).collect()
}

pub(crate) fn spread(mut times: Vec<Duration>) -> String {
    times.sort();
    let [median, high, longest] =
        [50, 99, 100].map(|percent| times[(times.len() - 1) * percent / 100]);
    format!("median {median:.1?}, 99th percentile {high:.1?}, longest {longest:.1?}")
}
