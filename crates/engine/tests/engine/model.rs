//! Random work, checkpoints and crashes, compared with a queue manager too simple to be wrong.
//!
//! A crash keeps only the records that some answer had to wait for. So this also shows that the
//! engine makes callers wait for all that they were told.

use engine::*;
use mqi::{consts::*, *};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::rig::{App, Rig, delivery, id, local};

const QUEUES: [&str; 2] = ["PRIORITY", "FIFO"];
const CONNECTIONS: usize = 3;
const DEPTH_MAX: usize = 24;

#[derive(Clone, Debug)]
enum Step {
    Put { at: Place, syncpoint: bool, persistent: bool, priority: i32, tag: u8, expiry: i32 },
    Get { at: Place, syncpoint: bool, wait: bool, wish: Wish },
    Browse { at: Place, first: bool, wish: Wish },
    Commit(usize),
    Backout(usize),
    Vanish(usize),
    Pass { ms: u64 },
    Checkpoint,
    Crash,
}

#[derive(Clone, Copy, Debug)]
struct Place {
    connection: usize,
    queue: usize,
}

/// A message's tag is both its correlation id, which is indexed, and its offset, which is not.
#[derive(Clone, Copy, Debug)]
enum Wish {
    Any,
    Indexed(u8),
    Scanned(u8),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    Available,
    PutBy(usize),
    GotBy(usize),
}

#[derive(Debug)]
struct Modelled {
    /// Sorts in delivery order. The second part is also the message's text.
    order: (i32, usize),
    queue: usize,
    state: State,
    persistent: bool,
    tag: u8,
    expires_at: u64,
    /// The fewest and the most: a crash may or may not have seen an uncommitted get.
    backouts: (i32, i32),
}

struct World {
    rig: Rig,
    apps: Vec<[App; 2]>,
    /// The most that any answer waited for.
    acknowledged: Lsn,
    messages: Vec<Modelled>,
    puts: usize,
    cursors: [[Option<(i32, usize)>; 2]; CONNECTIONS],
    waits: [Option<(Place, bool, Wish)>; CONNECTIONS],
}

fn request(options: GetOptions, wish: Wish) -> GetRequest {
    let mut request = GetRequest::new(options);
    match wish {
        Wish::Any => {}
        Wish::Indexed(tag) => request.criteria.correl_id = id(tag),
        Wish::Scanned(tag) => request.criteria.offset = Some(tag.into()),
    }
    request
}

impl World {
    fn new() -> Self {
        let queue = |name| local(name).with(MQIA_MAX_Q_DEPTH, DEPTH_MAX as i32);
        let fifo = queue(QUEUES[1]).with(MQIA_MSG_DELIVERY_SEQUENCE, MQMDS_FIFO);
        let mut world = Self {
            rig: Rig::new([queue(QUEUES[0]), fifo]),
            apps: Vec::new(),
            acknowledged: Lsn(0),
            messages: Vec::new(),
            puts: 0,
            cursors: Default::default(),
            waits: Default::default(),
        };
        world.apps = (0..CONNECTIONS).map(|_| world.connect()).collect();
        world
    }

    fn connect(&mut self) -> [App; 2] {
        let first = self.rig.app(QUEUES[0]);
        [first, self.rig.open_on(first.connection, QUEUES[1], crate::rig::EVERYTHING).unwrap()]
    }

    /// An application that makes a call has stopped waiting.
    fn caller(&mut self, connection: usize) -> ConnectionId {
        self.waits[connection] = None;
        let id = self.apps[connection][0].connection;
        self.rig.engine.withdraw(id);
        id
    }

    fn run(&mut self, step: Step) {
        let now = self.rig.now;
        match step {
            Step::Put { at, syncpoint, persistent, priority, tag, expiry } => {
                let descriptor = Descriptor {
                    persistence: persistent.into(),
                    correl_id: id(tag),
                    offset: tag.into(),
                    msg_flags: MQMF_LAST_SEGMENT,
                    priority,
                    expiry,
                    ..Descriptor::default()
                };
                self.put(at, syncpoint, descriptor);
            }
            Step::Get { at, syncpoint, wait, wish } => self.get(at, syncpoint, wait, wish),
            Step::Browse { at, first, wish } => self.browse(at, first, wish),
            Step::Commit(connection) => {
                let id = self.caller(connection);
                assert_eq!(self.rig.engine.commit(now, id), Status::OK);
                self.messages.retain(|message| message.state != State::GotBy(connection));
                let puts = self.messages.iter_mut().filter(|m| m.state == State::PutBy(connection));
                puts.for_each(|message| message.state = State::Available);
            }
            Step::Backout(connection) => {
                let id = self.caller(connection);
                self.rig.engine.backout(now, id);
                self.undo(connection, 1);
            }
            Step::Vanish(connection) => {
                let id = self.caller(connection);
                self.acknowledged = self.acknowledged.max(self.rig.engine.abandon(now, id));
                self.undo(connection, 1);
                self.cursors[connection] = Default::default();
                self.apps[connection] = self.connect();
            }
            Step::Pass { ms } => self.rig.now.0 += ms,
            Step::Checkpoint => self.rig.step_checkpoint(),
            Step::Crash => {
                self.rig.crash(std::mem::take(&mut self.acknowledged));
                (0..CONNECTIONS).for_each(|connection| self.undo(connection, 0));
                self.messages.retain(|message| message.persistent);
                (self.cursors, self.waits) = Default::default();
                self.apps = (0..CONNECTIONS).map(|_| self.connect()).collect();
            }
        }
        self.check_wakeups();
        let gates = self.apps.iter().map(|apps| self.rig.engine.gate(apps[0].connection));
        self.acknowledged = gates.fold(self.acknowledged, Lsn::max);
    }

    fn put(&mut self, at: Place, syncpoint: bool, mut descriptor: Descriptor) {
        self.caller(at.connection);
        let full = self.check_depth(at.queue) >= DEPTH_MAX;
        let options = if syncpoint { PutOptions::SYNCPOINT } else { PutOptions::empty() };
        self.puts += 1;
        let (app, text) = (self.apps[at.connection][at.queue], self.puts.to_string());
        let result = self.rig.put_with(app, &mut descriptor, options, &text);
        assert_eq!(result.err(), full.then_some(Reason::Q_FULL));
        if !full {
            self.messages.push(Modelled {
                order: (if at.queue == 0 { -descriptor.priority } else { 0 }, self.puts),
                queue: at.queue,
                state: if syncpoint { State::PutBy(at.connection) } else { State::Available },
                persistent: descriptor.is_persistent(),
                tag: descriptor.offset as u8,
                expires_at: u64::try_from(descriptor.expiry)
                    .map_or(u64::MAX, |tenths| self.rig.now.0 + tenths * 100),
                backouts: (0, 0),
            });
        }
    }

    /// When expired messages go is the engine's choice, so depths are compared after a sweep.
    fn check_depth(&mut self, queue: usize) -> usize {
        self.rig.sweep();
        let now = self.rig.now.0;
        self.messages
            .retain(|message| message.state != State::Available || message.expires_at > now);
        let counted = |m: &&Modelled| m.queue == queue && !matches!(m.state, State::GotBy(_));
        let depth = self.messages.iter().filter(counted).count();
        assert_eq!(self.rig.depth(QUEUES[queue]), depth);
        depth
    }

    fn get(&mut self, at: Place, syncpoint: bool, wait: bool, wish: Wish) {
        self.caller(at.connection);
        let mut options = GetOptions::empty();
        options.set(GetOptions::SYNCPOINT, syncpoint);
        options.set(GetOptions::WAIT, wait);
        match self.rig.request(self.apps[at.connection][at.queue], &request(options, wish)) {
            Ok(Got::Waiting) if wait => self.waits[at.connection] = Some((at, syncpoint, wish)),
            result => self.check_got(at, syncpoint, wish, result),
        }
    }

    fn check_got(&mut self, at: Place, syncpoint: bool, wish: Wish, result: Result<Got, Reason>) {
        match self.check_first(at.queue, wish, None, result) {
            Some(index) if syncpoint => self.messages[index].state = State::GotBy(at.connection),
            Some(index) => _ = self.messages.remove(index),
            None => {}
        }
    }

    fn browse(&mut self, at: Place, first: bool, wish: Wish) {
        self.caller(at.connection);
        let options = if first { GetOptions::BROWSE_FIRST } else { GetOptions::BROWSE_NEXT };
        let after = self.cursors[at.connection][at.queue].filter(|_| !first);
        let result = self.rig.request(self.apps[at.connection][at.queue], &request(options, wish));
        let found = self.check_first(at.queue, wish, after, result);
        self.cursors[at.connection][at.queue] = found.map(|i| self.messages[i].order).or(after);
    }

    fn first(&self, queue: usize, wish: Wish, after: Option<(i32, usize)>) -> Option<usize> {
        let suits = |message: &Modelled| {
            (message.queue, message.state) == (queue, State::Available)
                && message.expires_at > self.rig.now.0
                && Some(message.order) > after
                && match wish {
                    Wish::Any => true,
                    Wish::Indexed(tag) | Wish::Scanned(tag) => message.tag == tag,
                }
        };
        let suitable = (0..self.messages.len()).filter(|&index| suits(&self.messages[index]));
        suitable.min_by_key(|&index| self.messages[index].order)
    }

    fn check_first(
        &self,
        queue: usize,
        wish: Wish,
        after: Option<(i32, usize)>,
        result: Result<Got, Reason>,
    ) -> Option<usize> {
        let Some(index) = self.first(queue, wish, after) else {
            assert_eq!(result.err(), Some(Reason::NO_MSG_AVAILABLE));
            return None;
        };
        let (expected, got) = (&self.messages[index], delivery(result).unwrap());
        assert_eq!(got.content().1, expected.order.1.to_string());
        let (fewest, most) = expected.backouts;
        assert!((fewest..=most).contains(&got.descriptor().backout_count), "{got:?} {expected:?}");
        Some(index)
    }

    /// Which waiter is served is the engine's choice, but none may be left beside its message.
    fn check_wakeups(&mut self) {
        let mut again = Vec::new();
        for wakeup in self.rig.wakeups() {
            let connection = self.apps.iter().position(|a| a[0].connection == wakeup.connection);
            let (at, syncpoint, wish) = self.waits[connection.unwrap()].take().unwrap();
            match wakeup.result {
                Ok(Got::Need(_)) => again.push((at, syncpoint, wish)),
                result => self.check_got(at, syncpoint, wish, result),
            }
        }
        again.into_iter().for_each(|(at, syncpoint, wish)| self.get(at, syncpoint, true, wish));
        for &(at, _, wish) in self.waits.iter().flatten() {
            assert_eq!(self.first(at.queue, wish, None), None, "{at:?} still waits for {wish:?}");
        }
    }

    fn undo(&mut self, connection: usize, certain_backouts: i32) {
        self.messages.retain(|message| message.state != State::PutBy(connection));
        for message in self.messages.iter_mut().filter(|m| m.state == State::GotBy(connection)) {
            message.state = State::Available;
            message.backouts = (message.backouts.0 + certain_backouts, message.backouts.1 + 1);
        }
    }
}

fn step() -> impl Strategy<Value = Step> {
    let place =
        || (0..CONNECTIONS, 0..2usize).prop_map(|(connection, queue)| Place { connection, queue });
    let wish = || {
        let tag = || 1..5u8;
        prop_oneof![Just(Wish::Any), tag().prop_map(Wish::Indexed), tag().prop_map(Wish::Scanned)]
    };
    let expiry = prop_oneof![5 => Just(-1), 1 => 1..20];
    let message = (prop::bool::weighted(0.8), 3..6, 1..5u8, expiry);
    prop_oneof![
        12 => (place(), any::<bool>(), message).prop_map(|(at, syncpoint, (persistent, priority, tag, expiry))| {
            Step::Put { at, syncpoint, persistent, priority, tag, expiry }
        }),
        9 => (place(), any::<(bool, bool)>(), wish())
            .prop_map(|(at, (syncpoint, wait), wish)| Step::Get { at, syncpoint, wait, wish }),
        4 => (place(), prop::bool::weighted(0.2), wish())
            .prop_map(|(at, first, wish)| Step::Browse { at, first, wish }),
        3 => (0..CONNECTIONS).prop_map(Step::Commit),
        2 => (0..CONNECTIONS).prop_map(Step::Backout),
        1 => (0..CONNECTIONS).prop_map(Step::Vanish),
        1 => (0..600u64).prop_map(|ms| Step::Pass { ms }),
        4 => Just(Step::Checkpoint),
        1 => Just(Step::Crash),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1414),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_engine_agrees_with_the_model(steps in prop::collection::vec(step(), 1..400)) {
        let mut world = World::new();
        steps.into_iter().chain([Step::Crash]).for_each(|step| world.run(step));
        for queue in 0..QUEUES.len() {
            for _ in 0..=world.check_depth(queue) {
                world.get(Place { connection: 0, queue }, false, false, Wish::Any);
            }
        }
        world.rig.checkpoint();
        assert_eq!(world.rig.live_pages(), 0, "drained queues keep no pages");
    }
}
