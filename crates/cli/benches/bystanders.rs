//! What selectors and subscriptions cost those who have nothing to do with them: a real server,
//! driven over TCP by the Rust client.
//!
//! `cargo bench --bench bystanders -- 100000 10000` sets the depth of the queue that is searched and
//! the number of subscriptions. Those are the defaults.

mod common;

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use client::{Get, Queue, blocking::Connection};
use mqi::{
    CloseOptions, Descriptor, ObjectDescriptor, OpenOptions, PutOptions, VariableString, consts::*,
    properties::with_folder,
};

use common::{Server, sizes, spread};

const BODY_BYTES: usize = 2048;
const BATCH: u32 = 100;
/// Each spread is of this many calls, or more.
const SAMPLE: usize = 5000;
const SEARCHED: &str = "DEV.QUEUE.1";
const TOPIC: &str = "dev/prices/fruit";
/// It reads a property of every message, and is true of none.
const SELECTOR: &str = "region = 'nowhere'";
const MQSC: &str = "ALTER QMGR MAXHANDS(999999999)
    ALTER QLOCAL(DEV.QUEUE.1) MAXDEPTH(999999999)";

fn message(persistence: i32) -> (Descriptor, Bytes) {
    let mut descriptor = Descriptor { persistence, ..Descriptor::default() };
    let folder = "<usr><region>north</region></usr>";
    let data = with_folder(&mut descriptor, &vec![7; BODY_BYTES].into(), folder);
    (descriptor, data)
}

/// An application that gets back what it puts. Its messages are not persistent, so that the disk
/// hides no delay.
struct Bystander {
    connection: Connection,
    output: Queue,
    input: Queue,
}

impl Bystander {
    fn on_queue(server: &Server) -> Result<Self> {
        let mut connection = server.connect()?;
        let output = connection.open("DEV.QUEUE.2", OpenOptions::OUTPUT)?;
        let input = connection.open("DEV.QUEUE.2", OpenOptions::INPUT_SHARED)?;
        Ok(Self { connection, output, input })
    }

    fn on_topic(server: &Server) -> Result<Self> {
        let mut connection = server.connect()?;
        let topic = ObjectDescriptor {
            object_type: MQOT_TOPIC,
            object_string: VariableString::new(TOPIC),
            ..ObjectDescriptor::default()
        };
        let output = connection.open_object(topic, OpenOptions::OUTPUT)?;
        let input = connection.subscribe(TOPIC)?;
        Ok(Self { connection, output, input })
    }

    /// Times a put and a get together, for as long as `more` says of the number so far.
    fn time_while(&mut self, more: impl Fn(usize) -> bool) -> Result<Vec<Duration>> {
        let ((descriptor, data), mut times) = (message(MQPER_NOT_PERSISTENT), Vec::new());
        while more(times.len()) {
            let (descriptor, started) = (&mut descriptor.clone(), Instant::now());
            self.connection.put(&self.output, descriptor, PutOptions::empty(), data.clone())?;
            self.connection.get(&self.input, &Get::default())?.context("a message is missing")?;
            times.push(started.elapsed());
        }
        Ok(times)
    }

    fn sample(&mut self) -> Result<String> {
        self.time_while(|count| count < SAMPLE / 10)?;
        self.time_while(|count| count < SAMPLE).map(spread)
    }
}

/// A handle remembers what it has refused, so each search opens another.
fn search(connection: &mut Connection) -> Result<Duration> {
    let object = ObjectDescriptor {
        object_name: SEARCHED.into(),
        selection_string: VariableString::new(SELECTOR),
        ..ObjectDescriptor::default()
    };
    let queue = connection.open_object(object, OpenOptions::INPUT_SHARED)?;
    let started = Instant::now();
    ensure!(connection.get(&queue, &Get::default())?.is_none(), "the selector matched");
    let taken = started.elapsed();
    connection.close(queue, CloseOptions::empty())?;
    Ok(taken)
}

fn beside_selector(depth: u32) -> Result<()> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let server = Server::start(folder.path(), MQSC)?;
    let mut searcher = server.connect()?;
    let queue = searcher.open(SEARCHED, OpenOptions::OUTPUT)?;
    let (descriptor, data) = message(MQPER_PERSISTENT);
    for count in 1..=depth {
        searcher.put(&queue, &mut descriptor.clone(), PutOptions::SYNCPOINT, data.clone())?;
        if count % BATCH == 0 || count == depth {
            searcher.commit()?;
        }
    }
    let mut bystander = Bystander::on_queue(&server)?;
    println!("A put and a get, beside a queue of {depth} messages of {BODY_BYTES} bytes");
    println!("  with no selector running: {}", bystander.sample()?);

    let enough = AtomicBool::new(false);
    let (times, searches) = std::thread::scope(|scope| {
        let searching = scope.spawn(|| {
            let mut searches = vec![search(&mut searcher)?];
            while !enough.load(Ordering::Relaxed) {
                searches.push(search(&mut searcher)?);
            }
            anyhow::Ok(searches)
        });
        let times = bystander.time_while(|count| {
            enough.store(count >= SAMPLE, Ordering::Relaxed);
            count == 0 || !searching.is_finished()
        });
        enough.store(true, Ordering::Relaxed);
        (times, searching.join().expect("it does not panic"))
    });
    println!("  while a selector matches none of them: {}", spread(times?));
    println!("  each search of the queue: {}", spread(searches?));
    Ok(())
}

fn beside_subscriptions(count: u32) -> Result<()> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let server = Server::start(folder.path(), MQSC)?;
    let mut bystander = Bystander::on_topic(&server)?;
    println!("A publication and its one subscriber's get");
    println!("  with no other subscription: {}", bystander.sample()?);
    let mut others = server.connect()?;
    for number in 0..count {
        others.subscribe(&match number % 4 {
            0 => format!("dev/prices/{number}"),
            1 => format!("dev/{number}/#"),
            2 => format!("dev/+/{number}"),
            _ => format!("{TOPIC}/{number}"),
        })?;
    }
    println!("  with {count} on other topics: {}", bystander.sample()?);
    Ok(())
}

/// These selectors are tested under the engine's lock, so this is also what others wait.
fn beside_subscription_selectors(count: u32) -> Result<()> {
    let selector = SELECTOR.replace('\'', "''");
    let define = |number| {
        format!(
            "DEFINE SUB(S{number}) TOPICSTR('{TOPIC}') DEST({SEARCHED}) SELECTOR('{selector}')\n"
        )
    };
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let server = Server::start(folder.path(), &(0..count).map(define).collect::<String>())?;
    let times = Bystander::on_topic(&server)?.sample()?;
    println!("  with {count} on its topic whose selectors refuse it: {times}");
    Ok(())
}

fn main() -> Result<()> {
    let sizes = sizes();
    let subscriptions = sizes.get(1).copied().unwrap_or(10_000);
    beside_selector(sizes.first().copied().unwrap_or(100_000))?;
    beside_subscriptions(subscriptions)?;
    beside_subscription_selectors(subscriptions / 10)
}
