//! The ceiling that the serial parts put on a machine with many cores.
//!
//! It runs IBM's request/reply workload straight on the engine, under an uncontended lock, and
//! feeds the records to a real log. The two are timed apart, since they run on different threads.
//! Run it with `cargo bench -p quaymaster-server`; the log goes in Cargo's target folder.

use std::{
    error::Error,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use engine::*;
use mqi::{Descriptor, GetOptions, Id, Name, OpenOptions, PutOptions, consts::*};
use objects::{Kind, Object};
use parking_lot::Mutex;
use store::{Disk, Layout, LogSettings};

const NOW: Time = Time(1_800_000_000_000);
const QUEUE_PAIRS: usize = 10;
/// As many as IBM's persistent figure has.
const REQUESTERS: usize = 210;
const ROUNDS: usize = 2000;

/// A requester or a responder.
struct Party {
    connection: ConnectionId,
    input: Hobj,
    output: Hobj,
    correl_id: Id,
}

struct Workload {
    engine: Mutex<Engine>,
    persistent: bool,
    body: Bytes,
    wakeups: Vec<Wakeup>,
}

impl Workload {
    fn party(&mut self, from: &str, to: &str, correl_id: Id) -> Result<Party, Box<dyn Error>> {
        let engine = self.engine.get_mut();
        let connection = engine.connect(NOW, &Name::BLANK, Identity::privileged())?;
        let mut open = |name, options| {
            engine.define(NOW, Object::new(Kind::LocalQueue, name), false)?;
            engine.open(NOW, connection, &OpenRequest::queue(name, options))
        };
        let input = open(from, OpenOptions::INPUT_SHARED)?.hobj;
        Ok(Party { connection, input, output: open(to, OpenOptions::OUTPUT)?.hobj, correl_id })
    }

    /// Does what the server does under the lock for each call.
    fn call(&mut self, party: &Party, call: impl FnOnce(&mut Engine)) {
        let mut engine = self.engine.lock();
        call(&mut engine);
        std::hint::black_box((engine.gate(party.connection), engine.forced(), engine.next_timer()));
        self.wakeups.extend(engine.take_wakeups());
    }

    fn wait(&mut self, party: &Party) {
        let mut request = GetRequest::new(GetOptions::WAIT | GetOptions::SYNCPOINT_IF_PERSISTENT);
        request.criteria.correl_id = party.correl_id;
        self.call(party, |engine| {
            assert!(matches!(
                engine.get(NOW, party.connection, party.input, &request),
                Ok(Got::Waiting)
            ));
        });
    }

    fn send(&mut self, party: &Party, correl_id: Id) {
        let persistence = if self.persistent { MQPER_PERSISTENT } else { MQPER_NOT_PERSISTENT };
        let descriptor = &mut Descriptor { persistence, correl_id, ..Descriptor::default() };
        let options = if self.persistent { PutOptions::SYNCPOINT } else { PutOptions::empty() };
        let request = PutRequest::new(descriptor, options, self.body.clone());
        self.call(party, |engine| {
            assert!(engine.put(NOW, party.connection, party.output, request).is_ok())
        });
        self.commit(party);
    }

    fn commit(&mut self, party: &Party) {
        if self.persistent {
            self.call(party, |engine| _ = engine.commit(NOW, party.connection));
        }
    }

    /// One of the three steps of a trip, for every pair.
    fn step(&mut self, step: usize, pairs: &[(Party, Party)]) {
        if step == 0 {
            pairs.iter().for_each(|(_, responder)| self.wait(responder));
        }
        for (requester, responder) in pairs {
            match step {
                0 => {
                    self.send(requester, requester.correl_id);
                    self.wait(requester);
                }
                1 => self.send(responder, requester.correl_id),
                _ => self.commit(requester),
            }
        }
    }
}

fn measure(persistent: bool) -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let layout =
        Layout { data_dir: folder.path().join("data"), log_dir: folder.path().join("log") };
    store::create(Arc::new(Disk), &layout, &LogSettings::default(), b"")?;
    let mut store = store::open(Arc::new(Disk), &layout, &LogSettings::default())?.finish()?;
    let mut engine = Engine::new(Tuning::default());
    engine.start(NOW);
    let body = Bytes::from(vec![7; 2048]);
    let mut work = Workload { engine: Mutex::new(engine), persistent, body, wakeups: Vec::new() };
    let mut pairs = Vec::new();
    for number in 0..REQUESTERS {
        let [requests, replies] =
            ["REQUEST", "REPLY"].map(|kind| format!("{kind}.{}", number % QUEUE_PAIRS));
        let requester = work.party(&replies, &requests, Id([number as u8 + 1; 24]))?;
        pairs.push((requester, work.party(&requests, &replies, Id::NONE)?));
    }

    let (mut locked, mut writing, mut records) = (Duration::ZERO, Duration::ZERO, Vec::new());
    for step in (0..3).cycle().take(3 * ROUNDS) {
        let started = Instant::now();
        work.step(step, &pairs);
        work.engine.lock().take_records(&mut records);
        let snapshot = store.log.wants_checkpoint().then(|| work.engine.lock().snapshot());
        locked += started.elapsed();
        assert_eq!(work.wakeups.drain(..).count(), if step < 2 { REQUESTERS } else { 0 });

        let started = Instant::now();
        records.drain(..).try_for_each(|record| store.log.append(|out| record.encode(out)))?;
        store.log.sync()?;
        writing += started.elapsed();
        // A server does these two on another thread.
        if let Some(mut snapshot) = snapshot {
            server::write_checkpoint(
                &mut store.checkpointer,
                &store.pages,
                store.log.cut(),
                &mut snapshot,
            )?;
            let started = Instant::now();
            work.engine.lock().snapshot_written(&snapshot);
            locked += started.elapsed();
        } else if store.log.wants_segment() {
            store.log.spares().prepare()?;
        }
    }
    let rate = |time: Duration| (ROUNDS * REQUESTERS) as f64 / time.as_secs_f64();
    if persistent {
        println!("persistent, the engine's lock:     {:9.0} trips a second", rate(locked));
        println!("persistent, the log's writer:      {:9.0} trips a second", rate(writing));
    } else {
        println!("non-persistent, the engine's lock: {:9.0} trips a second", rate(locked));
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    measure(false)?;
    measure(true)
}
