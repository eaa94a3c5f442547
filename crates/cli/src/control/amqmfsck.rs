//! amqmfsck: checks that a folder's file system can hold a multi-instance queue manager.
//!
//! It uses the store's own calls, so that it tests what the queue manager will do.

use std::{
    env, fs,
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
    process::{self, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use store::{Access, AlignedBuffer, Disk, FileSystem};

use crate::{queue_manager::POLL_INTERVAL, terminal::say};

const BLOCK_BYTES: usize = 4096;
const LOCK_FILE: &str = "amqmfsck.lock";
const COUNT_FILE: &str = "amqmfsck.count";
const HOLDING: &str = "The lock is held. Press Enter to release it, or end this process.";
const RELEASE_TIME: Duration = Duration::from_secs(10);
const TIMED_WRITES: u32 = 20;
/// No disk that keeps its word through a power cut, and no file server, is this quick.
const SYNC_TIME_MIN: Duration = Duration::from_micros(15);

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A folder on the shared file system
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Wait for a lock and hold it. Run it on both machines, then cut off the one that has it
    #[arg(short = 'w', conflicts_with = "concurrent")]
    wait: bool,
    /// Take turns at a lock and a file with the other machine, on which you run the same
    #[arg(short = 'c')]
    concurrent: bool,
    /// How long -c runs
    #[arg(long, value_name = "SECONDS", default_value_t = 20, requires = "concurrent")]
    seconds: u32,
    /// Accepted, and has no effect: each check is always shown
    #[arg(short = 'v')]
    verbose: bool,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let folder = &arguments.folder;
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    let outcome = match arguments {
        Arguments { wait: true, .. } => return hold(folder),
        Arguments { concurrent: true, seconds, .. } => {
            take_turns(folder, Duration::from_secs((*seconds).into()))
        }
        _ => {
            let scratch = folder.join(format!("amqmfsck.{}", process::id()));
            fs::create_dir(&scratch)
                .with_context(|| format!("cannot create {}", scratch.display()))?;
            let outcome = check_locks(&scratch).and_then(|()| check_writes(&scratch));
            fs::remove_dir_all(&scratch)?;
            outcome
        }
    };
    outcome.with_context(|| format!("AMQ6245E: {} is not fit to be shared", folder.display()))?;
    say(format_args!("The tests on the directory completed successfully."));
    Ok(())
}

fn lock(folder: &Path) -> Result<Option<Box<dyn Send + Sync>>> {
    Disk.try_lock(&folder.join(LOCK_FILE)).context("files cannot be locked")
}

fn await_lock(folder: &Path, patience: Duration) -> Result<Box<dyn Send + Sync>> {
    let began = Instant::now();
    loop {
        if let Some(lock) = lock(folder)? {
            return Ok(lock);
        }
        ensure!(began.elapsed() < patience, "a lock is not released");
        thread::sleep(POLL_INTERVAL / 4);
    }
}

fn hold(folder: &Path) -> Result<()> {
    let _lock = match lock(folder)? {
        Some(lock) => lock,
        None => {
            say(format_args!("Waiting for the lock, which another process holds."));
            await_lock(folder, Duration::MAX)?
        }
    };
    say(format_args!("{HOLDING}"));
    io::stdin().read_line(&mut String::new())?;
    say(format_args!("The lock is released."));
    Ok(())
}

fn check_locks(folder: &Path) -> Result<()> {
    let mut command = process::Command::new(env::current_exe()?);
    command.args(["amqmfsck", "-w", "--"]).arg(folder).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut holder = command.spawn().context("cannot start a second process")?;
    let said = BufReader::new(holder.stdout.take().expect("it was piped")).lines().next();
    let (is_seen, second) = (Disk::is_locked(&folder.join(LOCK_FILE)), lock(folder));
    holder.kill().and_then(|()| holder.wait())?;
    ensure!(second?.is_none(), "two processes can hold one lock");
    ensure!(said.transpose()?.as_deref() == Some(HOLDING) && is_seen?, "a lock cannot be seen");
    say(format_args!("A lock keeps a second process out."));
    await_lock(folder, RELEASE_TIME)?;
    say(format_args!("A lock is released when its process is killed."));
    Ok(())
}

fn check_writes(folder: &Path) -> Result<()> {
    let (draft, path) = (folder.join("draft"), folder.join(COUNT_FILE));
    let file = Disk.open(&draft, Access::Create)?;
    file.write_durably_at(0, &[0; BLOCK_BYTES]).context("a file cannot be synced")?;
    Disk.rename(&draft, &path)
        .and_then(|()| Disk.sync_dir(folder))
        .context("a rename cannot be synced")?;
    say(format_args!("Files and renames can be synced."));

    let (writer, reader) = (Counter::open(&path)?, Counter::open(&path)?);
    let mut spent = Duration::ZERO;
    for count in 1..=TIMED_WRITES.into() {
        let began = Instant::now();
        writer.write(count)?;
        spent += began.elapsed();
        ensure!(reader.read()? == count, "a reader does not see what was just written");
    }
    let each = spent / TIMED_WRITES;
    say(format_args!(
        "A durable write is seen at once, and takes {} microseconds.",
        each.as_micros()
    ));
    if each < SYNC_TIME_MIN {
        say(format_args!(
            "Warning: that is too quick for a disk. Check that syncs are not ignored."
        ));
    }
    Ok(())
}

/// Each turn raises a count, and then checks that nobody else did while the lock was held.
fn take_turns(folder: &Path, length: Duration) -> Result<()> {
    let (path, began) = (folder.join(COUNT_FILE), Instant::now());
    let counter = await_lock(folder, RELEASE_TIME).and_then(|_lock| {
        if !path.exists() {
            Disk.open(&path, Access::Create)?.write_durably_at(0, &[0; BLOCK_BYTES])?;
        }
        Counter::open(&path)
    })?;
    let (mut last, mut turns, mut others) = (None, 0, 0);
    while began.elapsed() < length {
        let lock = await_lock(folder, RELEASE_TIME)?;
        let found = counter.read()?;
        ensure!(last <= Some(found), "a write was lost, or a read gave an old value");
        counter.write(found + 1)?;
        thread::sleep(POLL_INTERVAL / 4);
        ensure!(counter.read()? == found + 1, "two processes held one lock");
        drop(lock);
        (others, turns) = (others + found - last.unwrap_or(found), turns + 1);
        last = Some(found + 1);
        thread::sleep(POLL_INTERVAL / 2);
    }
    ensure!(others > 0, "no other process's writes were seen; run this on both machines at once");
    say(format_args!("This process took {turns} turns, and saw {others} of the other's."));
    Ok(())
}

/// A number in a file, which is read and written as the log is.
struct Counter(Box<dyn store::File>);

impl Counter {
    fn open(path: &Path) -> Result<Self> {
        Ok(Self(Disk.open(path, Access::Direct).context("a file cannot be opened as the log is")?))
    }

    fn read(&self) -> Result<u64> {
        let mut block = AlignedBuffer::zeroed(BLOCK_BYTES);
        self.0.read_at(0, &mut block).context("a file cannot be read")?;
        Ok(u64::from_le_bytes(*block.first_chunk().expect("a block is longer")))
    }

    fn write(&self, count: u64) -> Result<()> {
        let mut block = AlignedBuffer::zeroed(BLOCK_BYTES);
        block[..size_of::<u64>()].copy_from_slice(&count.to_le_bytes());
        self.0.write_durably_at(0, &block).context("a write cannot be made durable")
    }
}
