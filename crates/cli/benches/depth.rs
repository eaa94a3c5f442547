//! What depth and size cost: a real server, driven over TCP by the Rust client.
//!
//! `cargo bench --bench depth -- 500000 5000000` measures at those depths. Five million messages
//! take 13 GB under Cargo's target folder.

mod common;

use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use client::{Get, Queue, blocking::Connection};
use mqi::{Descriptor, GetOptions, Id, OpenOptions, PutOptions, consts::*};

use common::{Server, sizes, spread};

const BODY_BYTES: usize = 2048;
const BATCH: u32 = 100;
/// Each rate is measured over this many messages.
const SAMPLE: u32 = 20_000;
const SHALLOW: u32 = 1000;
const MQSC: &str = "ALTER QMGR MAXMSGL(104857600)
    ALTER CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN) MAXMSGL(104857600)
    ALTER QLOCAL(DEV.QUEUE.1) MAXDEPTH(999999999) MAXMSGL(104857600)";

impl Server {
    fn open(&self, queue: &str) -> Result<Application> {
        let mut connection = self.connect()?;
        let queue = connection.open(queue, OpenOptions::OUTPUT | OpenOptions::INPUT_SHARED)?;
        Ok(Application {
            connection,
            queue,
            body: vec![7; BODY_BYTES].into(),
            persistence: MQPER_PERSISTENT,
        })
    }

    /// The most resident memory that it has had.
    fn peak_megabytes(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let kilobytes =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        Ok(kilobytes.context("no VmHWM")?.trim().parse::<f64>()? * 1024e-6)
    }
}

struct Application {
    connection: Connection,
    queue: Queue,
    body: Bytes,
    persistence: i32,
}

fn correl_id(number: u32) -> Id {
    let mut id = Id([1; 24]);
    id.0[..4].copy_from_slice(&number.to_le_bytes());
    id
}

impl Application {
    /// Makes a call for each number, committing after every `batch`, and returns the time taken.
    fn time(
        &mut self,
        numbers: impl Iterator<Item = u32>,
        batch: u32,
        call: fn(&mut Self, u32) -> Result<()>,
    ) -> Result<Duration> {
        let started = Instant::now();
        for (count, number) in (1..).zip(numbers) {
            call(self, number)?;
            if count % batch == 0 {
                self.connection.commit()?;
            }
        }
        self.connection.commit()?;
        Ok(started.elapsed())
    }

    fn put(&mut self, number: u32) -> Result<()> {
        let descriptor = &mut Descriptor {
            persistence: self.persistence,
            correl_id: correl_id(number),
            ..Descriptor::default()
        };
        Ok(self.connection.put(
            &self.queue,
            descriptor,
            PutOptions::SYNCPOINT,
            self.body.clone(),
        )?)
    }

    fn get_next(&mut self, number: u32) -> Result<()> {
        self.get(Id::NONE, number)
    }

    fn get_by_id(&mut self, number: u32) -> Result<()> {
        self.get(correl_id(number), number)
    }

    fn get(&mut self, wanted: Id, number: u32) -> Result<()> {
        let get = Get { options: GetOptions::SYNCPOINT, correl_id: wanted, ..Get::default() };
        let message = self.connection.get(&self.queue, &get)?.context("a message is missing")?;
        ensure!(
            message.descriptor.correl_id == correl_id(number) && message.data == self.body,
            "message {number} is wrong"
        );
        Ok(())
    }
}

/// Puts, gets in order, gets by id with a commit for each, and the same in batches.
type Times = [Duration; 4];

/// All of `first..first + count`, in an order that defeats any cache.
fn scattered(first: u32, count: u32) -> impl Iterator<Item = u32> {
    const PRIME: u64 = 2_654_435_761;
    (0..u64::from(count)).map(move |step| first + (step * PRIME % u64::from(count)) as u32)
}

fn shallow(application: &mut Application) -> Result<Times> {
    let mut times = Times::default();
    for _ in 0..SAMPLE / SHALLOW {
        times[0] += application.time(0..SHALLOW, BATCH, Application::put)?;
        times[1] += application.time(0..SHALLOW, BATCH, Application::get_next)?;
        for (column, batch) in [(2, 1), (3, BATCH)] {
            application.time(0..SHALLOW, BATCH, Application::put)?;
            times[column] +=
                application.time(scattered(0, SHALLOW), batch, Application::get_by_id)?;
        }
    }
    Ok(times)
}

fn deep(depth: u32) -> Result<()> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let server = Server::start(folder.path(), MQSC)?;
    let mut application = server.open("DEV.QUEUE.1")?;
    let baseline = shallow(&mut application)?;
    // The last tenth of the fill takes in some of the index's larger merges.
    let (early, total) = (depth - depth / 10, depth + 1);
    application.time(0..early, BATCH, Application::put)?;
    let filling =
        application.time(early..total, BATCH, Application::put)? / (total - early) * SAMPLE;
    let filled_megabytes = server.peak_megabytes()?;
    drop(server);

    let started = Instant::now();
    let server = Server::start(folder.path(), MQSC)?;
    let mut application = server.open("DEV.QUEUE.1")?;
    application.get_next(0)?;
    let restart = started.elapsed();
    let draining = application.time(1..=SAMPLE, BATCH, Application::get_next)?;
    let mut anywhere = scattered(SAMPLE + 1, depth - SAMPLE);
    let singly =
        application.time(anywhere.by_ref().take(SAMPLE as usize), 1, Application::get_by_id)?;
    let batched =
        application.time(anywhere.take(SAMPLE as usize), BATCH, Application::get_by_id)?;

    println!("{depth} persistent messages of {BODY_BYTES} bytes");
    println!(
        "  peak memory: {filled_megabytes:.0} MB filling, {:.0} MB after the restart",
        server.peak_megabytes()?
    );
    println!("  restart after kill -9, to the first get: {restart:.2?}");
    let names = ["puts", "gets", "gets by id, a commit each", "gets by id"];
    for ((name, shallow), deep) in
        names.iter().zip(baseline).zip([filling, draining, singly, batched])
    {
        let [shallow, deep] = [shallow, deep].map(|time| f64::from(SAMPLE) / time.as_secs_f64());
        println!("  {name}: {deep:.0} a second, {:.2} of the shallow {shallow:.0}", deep / shallow);
    }
    Ok(())
}

fn non_persistent(depth: u32) -> Result<()> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let server = Server::start(folder.path(), MQSC)?;
    let mut application =
        Application { persistence: MQPER_NOT_PERSISTENT, ..server.open("DEV.QUEUE.1")? };
    application.time(0..depth, BATCH, Application::put)?;
    application.time(0..depth, BATCH, Application::get_next)?;
    println!(
        "{depth} non-persistent messages, put and got: peak memory {:.0} MB",
        server.peak_megabytes()?
    );
    Ok(())
}

/// One application commits small messages while another makes a transaction of large ones.
fn beside_large(message_bytes: usize, count: u32) -> Result<()> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let server = Server::start(folder.path(), MQSC)?;
    let mut small = server.open("DEV.QUEUE.2")?;
    let mut large =
        Application { body: vec![9; message_bytes].into(), ..server.open("DEV.QUEUE.1")? };
    let (done, mut waits) = (AtomicBool::new(false), Vec::new());
    let taken = std::thread::scope(|scope| {
        let heavy = scope.spawn(|| {
            let taken = large.time(0..count, count, Application::put);
            done.store(true, Ordering::Relaxed);
            taken
        });
        while !done.load(Ordering::Relaxed) {
            waits.push(small.time(0..1, 1, Application::put)?);
            waits.push(small.time(0..1, 1, Application::get_next)?);
        }
        heavy.join().expect("it does not panic")
    })?;
    large.time(0..count, count, Application::get_next)?;
    println!(
        "{count} messages of {} MiB in one transaction: {taken:.2?}, peak memory {:.0} MB",
        message_bytes >> 20,
        server.peak_megabytes()?
    );
    println!("  other commits meanwhile: {}", spread(waits));
    Ok(())
}

fn main() -> Result<()> {
    let mut depths = sizes();
    if depths.is_empty() {
        depths.push(500_000);
    }
    depths.iter().try_for_each(|&depth| deep(depth))?;
    non_persistent(depths[0])?;
    beside_large(100 << 20, 3)?;
    beside_large(4 << 20, 512)
}
