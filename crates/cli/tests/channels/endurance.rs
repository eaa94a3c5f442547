//! Messages cross two hops while queue managers are killed and links are cut at random.
//!
//! `MESSAGES` sets how many, and `SEED` the choice of faults.

use std::{
    env,
    sync::atomic::{AtomicU64, Ordering::SeqCst},
    thread,
    time::{Duration, Instant},
};

use client::{Error, Get, Outgoing, Settings, blocking::Connection};
use mqi::{GetOptions, OpenOptions, PutOptions};

use crate::{
    network::{Node, PATIENCE},
    sandbox::Sandbox,
};

const TRANSACTION: u64 = 50;
const BODY_BYTES: usize = 200;
/// Each kind of fault strikes at least once: three kills, and two cuts.
const KINDS: u64 = 5;

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

fn numbered(number: u64) -> Outgoing {
    Outgoing::text(format!("{number:BODY_BYTES$}")).persistent(true).with(PutOptions::SYNCPOINT)
}

/// An application that keeps its count on the queue COUNT, in the same transactions as its work.
/// So it knows where it stands after any failure, and the test need not guess.
fn work(
    settings: &Settings,
    (done, total): (&AtomicU64, u64),
    mut step: impl FnMut(&mut Connection, u64) -> Result<u64, Error>,
) {
    let mut progressed_at = Instant::now();
    while done.load(SeqCst) < total {
        let mut session = || {
            let mut connection = settings.connect_blocking()?;
            let counter =
                connection.open("COUNT", OpenOptions::INPUT_SHARED | OpenOptions::OUTPUT)?;
            loop {
                let saved =
                    connection.get(&counter, &Get::within(PATIENCE).with(GetOptions::SYNCPOINT))?;
                let count: u64 = saved.expect("the count").text().unwrap().trim().parse().unwrap();
                if done.swap(count, SeqCst) != count {
                    progressed_at = Instant::now();
                }
                assert!(progressed_at.elapsed() < 2 * PATIENCE, "nothing moves after {count}");
                if count == total {
                    return Ok::<_, Error>(());
                }
                let next = step(&mut connection, count)?;
                connection.send(&counter, &numbered(next))?;
                connection.commit()?;
            }
        };
        if let Err(error) = session() {
            assert!(progressed_at.elapsed() < 2 * PATIENCE, "{error}");
            thread::sleep(Duration::from_millis(20));
        }
    }
}

#[test]
fn every_message_arrives_once_and_in_order_whatever_is_killed_or_cut() {
    let (total, seed) = (setting("MESSAGES", 3000), setting("SEED", 1));
    let faults = (total / 5000).max(2 * KINDS);
    let sandbox = Sandbox::new();
    let mut nodes = ["A", "B", "C"].map(|name| Node::new(&sandbox, name));
    let [a, b, c] = &nodes;
    a.join(b, "", "");
    b.join(c, "", "");
    a.mqsc("DEFINE QREMOTE(R) RNAME(Q) RQMNAME(C) XMITQ(B); START CHANNEL(TO.B)");
    b.mqsc("START CHANNEL(TO.C)");
    for node in [a, c] {
        node.mqsc("DEFINE QLOCAL(COUNT)");
        node.put("COUNT", "0");
    }
    let (source, sink) = (a.settings(), c.settings());
    let [sent, received, allowed] = [0; 3].map(AtomicU64::new);
    let produce = |connection: &mut Connection, count: u64| {
        let end = (count + TRANSACTION).min(allowed.load(SeqCst)).max(count);
        if end == count {
            thread::sleep(Duration::from_millis(10));
        }
        let queue = connection.open("R", OpenOptions::OUTPUT)?;
        (count..end).try_for_each(|number| connection.send(&queue, &numbered(number)).map(drop))?;
        connection.close(queue, Default::default()).map(|()| end)
    };
    let consume = |connection: &mut Connection, mut count: u64| {
        let queue = connection.open("Q", OpenOptions::INPUT_SHARED)?;
        let get = Get::within(Duration::from_millis(50)).with(GetOptions::SYNCPOINT);
        for _ in 0..TRANSACTION {
            let Some(message) = connection.get(&queue, &get)? else { break };
            assert_eq!(message.text().unwrap().trim(), count.to_string(), "seed {seed}");
            count += 1;
        }
        connection.close(queue, Default::default()).map(|()| count)
    };
    let started = Instant::now();
    thread::scope(|scope| {
        let workers = [
            scope.spawn(|| work(&source, (&sent, total), produce)),
            scope.spawn(|| work(&sink, (&received, total), consume)),
        ];
        let mut rng = fastrand::Rng::with_seed(seed);
        let share = total / faults;
        // A fault strikes when the first of a share of messages has arrived, with the rest under way.
        for fault in 0..faults {
            allowed.store((fault + 1) * share, SeqCst);
            let moment = fault * share + rng.u64(1..=(share / 2).max(1));
            while received.load(SeqCst) < moment && !workers.iter().any(|one| one.is_finished()) {
                thread::sleep(Duration::from_millis(1));
            }
            match if fault < KINDS { fault } else { rng.u64(..KINDS) } as usize {
                victim @ 0..3 => {
                    nodes[victim].kill();
                    nodes[victim].start();
                }
                link => nodes[link - 2].link.cut(),
            }
        }
        allowed.store(total, SeqCst);
    });
    let [a, b, c] = &nodes;
    [(a, "B"), (b, "C"), (c, "Q")].into_iter().for_each(|(node, queue)| node.has_depth(queue, 0));
    c.shows("DISPLAY CHSTATUS(TO.C) SAVED ALL", &format!("LSTSEQNO({total})"));
    println!(
        "{total} messages arrived once and in order, through {faults} faults, in {:.0?}.",
        started.elapsed()
    );
}
