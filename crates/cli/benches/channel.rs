//! One channel against local puts: `cargo bench --bench channel [MESSAGES]`.
//!
//! An application puts persistent messages of 2 KB on a local queue, 50 to a transaction. Then a
//! channel with default attributes moves as many from a transmission queue to another queue manager.

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod common;

use std::{
    fs, thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use client::{Outgoing, Settings, blocking::Connection};
use common::Server;
use mqi::OpenOptions;

const BATCH: u32 = 50;
const BODY_BYTES: usize = 2048;
const QUEUE: &str = "ALTER QLOCAL(DEV.QUEUE.1) MAXDEPTH(999999999)";

fn main() -> Result<()> {
    let batches = common::sizes().first().unwrap_or(&200_000).div_ceil(BATCH);
    let messages = batches * BATCH;
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let [near, far] = ["near", "far"].map(|name| folder.path().join(name));
    [&near, &far].into_iter().try_for_each(fs::create_dir)?;
    let receiver = Server::start(
        &far,
        &format!(
            "{QUEUE}\nDEFINE QREMOTE(FAR) RQMNAME(QM1)\nDEFINE CHANNEL(TO.FAR) CHLTYPE(RCVR)\n\
             SET CHLAUTH(TO.FAR) TYPE(ADDRESSMAP) ADDRESS('127.0.0.1') USERSRC(CHANNEL)"
        ),
    )?;
    let sender = Server::start(
        &near,
        &format!(
            "{QUEUE}\nDEFINE QLOCAL(FAR) USAGE(XMITQ) MAXDEPTH(999999999)\n\
             DEFINE QREMOTE(DEV.REMOTE) RNAME(DEV.QUEUE.1) RQMNAME(FAR)\n\
             DEFINE CHANNEL(TO.FAR) CHLTYPE(SDR) XMITQ(FAR) CONNAME('{}')",
            receiver.address
        ),
    )?;
    let mut application = sender.connect()?;
    let local = fill(&mut application, "DEV.QUEUE.1", batches)?;
    fill(&mut application, "DEV.REMOTE", batches)?;

    let mut administrator = Settings::local(near.join("data/qmgrs/QM1")).connect_blocking()?;
    let started = Instant::now();
    administrator.mqsc("START CHANNEL(TO.FAR)")?;
    let mut status =
        || administrator.mqsc("DISPLAY CHSTATUS(TO.FAR) LSTSEQNO").context("the channel has ended");
    while !status()?.contains(&format!("LSTSEQNO({messages})")) {
        thread::sleep(Duration::from_millis(20));
    }
    let [local, channel] =
        [local, started.elapsed()].map(|took| f64::from(messages) / took.as_secs_f64());
    println!("Local puts: {local:.0} messages a second");
    println!(
        "One channel: {channel:.0} messages a second, which is {:.2} of that",
        channel / local
    );
    Ok(())
}

fn fill(connection: &mut Connection, queue: &str, batches: u32) -> Result<Duration> {
    let queue = connection.open(queue, OpenOptions::OUTPUT)?;
    let message = Outgoing::bytes(vec![7; BODY_BYTES]).persistent(true);
    let started = Instant::now();
    for _ in 0..batches {
        let mut transaction = connection.transaction();
        (0..BATCH).try_for_each(|_| transaction.send(&queue, &message).map(drop))?;
        transaction.commit()?;
    }
    Ok(started.elapsed())
}
