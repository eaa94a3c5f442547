//! What the web server costs: `cargo bench --bench web`. It needs curl, and ports 19443 and 19157.

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod common;

use std::{
    fs,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use client::{Get, Outgoing};
use common::{Server, spread};
use mqi::OpenOptions;

const FLAGS: [&str; 2] = ["--web=19443", "--metrics=19157"];
const QUEUES: usize = 10_000;
const SCRAPES: usize = 10;

fn main() -> Result<()> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    for case in ["A first start", "A restart", "A restart"] {
        let start = Instant::now();
        let server = Server::start_with(folder.path(), "", &FLAGS)?;
        server.connect()?.disconnect()?;
        let took = start.elapsed();
        for file in ["", "console.js", "console.css"] {
            fetch(&format!("https://127.0.0.1:19443/ibmmq/console/{file}"))?;
        }
        thread::sleep(Duration::from_secs(1));
        let status = fs::read_to_string(format!("/proc/{}/status", server.process.id()))?;
        let memory =
            status.lines().find_map(|line| line.strip_prefix("VmRSS:")).context("no VmRSS")?;
        println!("{case}: {took:.0?} to the first connection, {} when idle", memory.trim());
    }

    let script: String =
        (0..QUEUES).map(|number| format!("DEFINE QLOCAL(MANY.{number})\n")).collect();
    let server = Server::start_with(folder.path(), &script, &FLAGS)?;
    let start = Instant::now();
    println!("A put and a get alone: {}", trips(&server, || start.elapsed().as_secs() >= 2)?);
    let scraper = thread::spawn(|| {
        let start = Instant::now();
        let pages = (0..SCRAPES).map(|_| fetch("http://127.0.0.1:19157/metrics"));
        anyhow::Ok((pages.sum::<Result<usize>>()? / SCRAPES, start.elapsed() / SCRAPES as u32))
    });
    println!("During scrapes: {}", trips(&server, || scraper.is_finished())?);
    let (bytes, time) = scraper.join().expect("it does not panic")?;
    println!("A scrape of {QUEUES} queues: {bytes} bytes in {time:.0?}");
    Ok(())
}

fn trips(server: &Server, is_done: impl Fn() -> bool) -> Result<String> {
    let (mut connection, mut times) = (server.connect()?, Vec::new());
    let queue = connection.open("DEV.QUEUE.1", OpenOptions::OUTPUT | OpenOptions::INPUT_SHARED)?;
    while !is_done() {
        let start = Instant::now();
        connection.send(&queue, &Outgoing::text("x"))?;
        connection.get(&queue, &Get::default())?.context("the message is gone")?;
        times.push(start.elapsed());
    }
    Ok(spread(times))
}

/// Gives the answer's length.
fn fetch(url: &str) -> Result<usize> {
    let output = Command::new("curl")
        .args(["--silent", "--fail", "--insecure", "--noproxy", "*", url])
        .output()?;
    ensure!(output.status.success(), "cannot fetch {url}");
    Ok(output.stdout.len())
}
