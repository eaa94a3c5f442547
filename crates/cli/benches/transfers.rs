//! Files through a queue: `cargo bench --bench transfers [FILES [MEGABYTES]]`.
//!
//! It sends so many files of 2 KB, and then one large one, and receives each lot afterwards.

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod common;

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use common::Server;

const SEND: &str = "from = { directory = 'outbox' }\nto = { endpoint = 'qm', queue = 'DEV.QUEUE.1' }\n\
                    stable_interval = 0\nsplit = true";
const RECEIVE: &str = "from = { endpoint = 'qm', queue = 'DEV.QUEUE.1' }\nto = { directory = 'inbox' }\n\
                       file_name_template = '{metadata.file_name}'";

fn main() -> Result<()> {
    let sizes = common::sizes();
    let (files, megabytes) = (*sizes.first().unwrap_or(&10_000), *sizes.get(1).unwrap_or(&2048));
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let folder = folder.path();
    let server = Server::start(folder, "ALTER QLOCAL(DEV.QUEUE.1) MAXDEPTH(999999999)")?;
    let address = server.connect()?.details().address;
    let (outbox, inbox) = (folder.join("outbox"), folder.join("inbox"));
    fs::create_dir(&outbox)?;
    fs::create_dir(&inbox)?;

    let mut block = vec![0; 1 << 20];
    fastrand::fill(&mut block);
    (0..files).try_for_each(|number| fs::write(outbox.join(number.to_string()), &block[..2048]))?;
    let last = inbox.join((files - 1).to_string());
    let is_empty = || fs::read_dir(&outbox).is_ok_and(|mut entries| entries.next().is_none());
    rustix::fs::sync();
    measure(folder, &address, "send", SEND, (files, "files"), is_empty)?;
    let has_all =
        || last.exists() && fs::read_dir(&inbox).is_ok_and(|it| it.count() == files as usize);
    measure(folder, &address, "receive", RECEIVE, (files, "files"), has_all)?;

    let mut large = File::create(outbox.join("large"))?;
    (0..megabytes).try_for_each(|_| large.write_all(&block))?;
    large.sync_all()?;
    drop(large);
    measure(folder, &address, "send", SEND, (megabytes, "MB"), is_empty)?;
    measure(folder, &address, "receive", RECEIVE, (megabytes, "MB"), || {
        inbox.join("large").exists()
    })?;
    ensure!(fs::metadata(inbox.join("large"))?.len() == u64::from(megabytes) << 20);
    Ok(())
}

/// Runs one transfer, from its start until it `is_done`.
fn measure(
    folder: &Path,
    address: &str,
    name: &str,
    transfer: &str,
    (amount, unit): (u32, &str),
    is_done: impl Fn() -> bool,
) -> Result<()> {
    let endpoint = format!("[endpoints.qm]\nhost = '{address}'\nchannel = 'DEV.APP.SVRCONN'");
    fs::write(folder.join("flows.toml"), format!("{endpoint}\n[transfers.{name}]\n{transfer}"))?;
    let start = Instant::now();
    let mut runner = Command::new(env!("CARGO_BIN_EXE_quaymaster"));
    runner.args(["flows", "--data", "data", "run", "flows.toml"]).current_dir(folder);
    let mut runner = runner.stdout(Stdio::null()).spawn()?;
    while !is_done() {
        ensure!(runner.try_wait()?.is_none(), "the runner ended");
        thread::sleep(Duration::from_millis(20));
    }
    let rate = f64::from(amount) / start.elapsed().as_secs_f64();
    let status = fs::read_to_string(format!("/proc/{}/status", runner.id()))?;
    runner.kill()?;
    runner.wait()?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM")?;
    println!(
        "{name} {amount} {unit}: {rate:.0} {unit} a second, at most {} of memory",
        peak.trim()
    );
    Ok(())
}
