//! Seeded applications, and the inspection of a queue manager that has recovered.

use std::cmp::Reverse;

use bytes::Bytes;
use engine::*;
use fastrand::Rng;
use mqi::{consts::*, *};
use objects::Namespace;

use crate::{
    ledger::{Change, Item, Ledger, Visible, Work},
    machine::{Machine, NOW, QUEUES, Stop},
};

const TOPIC: &str = "news";
const SUBSCRIPTIONS: [&str; 2] = ["one", "two"];
/// A body above this is staged, as a server stages much larger ones.
const STAGED_BYTES_MIN: usize = 10_000;
/// Above this depth applications mostly get, so that a long run stays quick to inspect.
const DEPTH_HIGH: usize = 40;

/// Outlives crashes, so that no number is used twice.
pub(crate) struct Dice {
    pub(crate) rng: Rng,
    numbers: u32,
}

struct Application {
    connection: ConnectionId,
    /// Whether its transactions are XA branches.
    global: bool,
    branch: Option<u32>,
    work: Work,
}

pub(crate) struct Applications<'a> {
    pub(crate) machine: &'a mut Machine,
    pub(crate) ledger: &'a mut Ledger,
    dice: &'a mut Dice,
    all: Vec<Application>,
}

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self::from_number(seed, 0)
    }

    pub(crate) fn from_number(seed: u64, numbers: u32) -> Self {
        Self { rng: Rng::with_seed(seed), numbers }
    }

    fn number(&mut self) -> u32 {
        self.numbers += 1;
        self.numbers
    }
}

fn body(number: u32) -> Bytes {
    let words = if number.is_multiple_of(13) {
        3000 + number % 7 * 3000
    } else {
        1 + number.wrapping_mul(37) % 300
    };
    number.to_le_bytes().repeat(words as usize).into()
}

fn correl_id(number: u32) -> Id {
    let mut id = Id([1; 24]);
    id.0[..4].copy_from_slice(&number.to_le_bytes());
    id
}

fn xid(branch: u32) -> Xid {
    Xid { format_id: 1, global: branch.to_le_bytes().into(), branch: Vec::new() }
}

fn branch_of(xid: &Xid) -> u32 {
    u32::from_le_bytes(xid.global[..].try_into().expect("it was made by `xid`"))
}

/// Checks that a message is the one that was put under its number.
fn item_of(delivery: &Delivery) -> Item {
    let (descriptor, data) = delivery.content();
    let number = u32::from_le_bytes(*data.first_chunk().expect("every body has its number"));
    assert!(data == body(number), "message {number} was altered");
    Item { priority: Reverse(descriptor.priority), number }
}

fn connect(machine: &mut Machine) -> ConnectionId {
    machine.engine.connect(NOW, &Name::BLANK, Identity::privileged()).expect("anybody may connect")
}

fn open(
    machine: &mut Machine,
    connection: ConnectionId,
    queue: &str,
    options: OpenOptions,
) -> Hobj {
    machine
        .engine
        .open(NOW, connection, &OpenRequest::queue(queue, options))
        .expect("the queue exists")
        .hobj
}

fn subscribed_queues(engine: &Engine) -> Vec<String> {
    engine
        .objects(Namespace::Subscription, "")
        .map(|found| found.text(MQCACF_DESTINATION).to_owned())
        .collect()
}

fn all_queues(engine: &Engine) -> Vec<String> {
    QUEUES.map(String::from).into_iter().chain(subscribed_queues(engine)).collect()
}

fn depth(engine: &Engine, name: &str) -> usize {
    match engine
        .object(Namespace::Queue, name)
        .and_then(|queue| engine.attribute(queue, MQIA_CURRENT_Q_DEPTH))
    {
        Some(objects::Value::Int(depth)) => depth as usize,
        other => panic!("{name} has the depth {other:?}"),
    }
}

fn request(options: GetOptions, correl_id: Id) -> GetRequest {
    let criteria = Criteria { correl_id, ..Criteria::default() };
    GetRequest { criteria, ..GetRequest::new(options | GetOptions::NO_PROPERTIES) }
}

/// Browses everything, and checks that the index and the depths agree with what is there.
pub(crate) fn inspect(machine: &mut Machine) -> Result<Visible, Stop> {
    let (connection, in_doubt) = (connect(machine), machine.engine.in_doubt());
    let mut visible = Visible {
        prepared: in_doubt.iter().map(|branch| branch_of(&branch.xid)).collect(),
        ..Visible::default()
    };
    let mut uncounted = 0;
    for name in all_queues(&machine.engine) {
        let hobj = open(machine, connection, &name, OpenOptions::BROWSE);
        let mut items = Vec::new();
        while let Some(got) =
            machine.get(connection, hobj, &request(GetOptions::BROWSE_NEXT, Id::NONE))?
        {
            items.push(item_of(&got));
        }
        for item in items.iter().step_by(4).filter(|_| QUEUES.contains(&&*name)) {
            let found = machine.get(
                connection,
                hobj,
                &request(GetOptions::BROWSE_FIRST, correl_id(item.number)),
            )?;
            assert_eq!(
                found.as_ref().map(item_of),
                Some(*item),
                "the index of {name} lacks a message"
            );
        }
        uncounted += depth(&machine.engine, &name)
            .checked_sub(items.len())
            .expect("the depth counts every message");
        visible.queues.insert(name, items);
    }
    let held: usize = in_doubt.iter().map(|branch| branch.messages).sum();
    assert!(uncounted <= held, "only prepared puts count in a depth and cannot be got");
    machine.engine.abandon(NOW, connection);
    Ok(visible)
}

impl<'a> Applications<'a> {
    pub(crate) fn new(
        machine: &'a mut Machine,
        ledger: &'a mut Ledger,
        dice: &'a mut Dice,
    ) -> Self {
        let application = |global| {
            let connection = connect(machine);
            machine.engine.xa_open(connection, global).expect("no branch is open");
            Application { connection, global, branch: None, work: Work::default() }
        };
        let all = [false, false, true].map(application).into();
        Self { machine, ledger, dice, all }
    }

    /// One application makes one call, or the storage takes one step.
    pub(crate) fn step(&mut self) -> Result<(), Stop> {
        let (index, roll) = (self.dice.rng.usize(..self.all.len()), self.dice.rng.u8(..100));
        // It cannot go on before it has the answer to its last call.
        if self.machine.engine.gate(self.all[index].connection) > self.machine.durable {
            self.machine.write_batch(false)?;
        }
        let queue =
            self.dice.rng.choice(all_queues(&self.machine.engine)).expect("there are queues");
        let deep = depth(&self.machine.engine, &queue) > DEPTH_HIGH;
        match roll {
            0..38 if !deep => self.put(index, &queue)?,
            0..60 => self.get(index, &queue)?,
            60..74 => self.end_work(index, true),
            74..78 => self.end_work(index, false),
            78..83 => self.end_prepared(index),
            83..86 => self.change_subscription(index),
            86..91 => self.machine.write_batch(true)?,
            91..98 => self.machine.finish_checkpoint()?,
            _ => self.machine.go_idle()?,
        }
        Ok(())
    }

    fn note(&mut self, index: usize, change: Change) {
        self.ledger.note(change, self.machine.engine.gate(self.all[index].connection));
    }

    /// Decides whether a put or a get is under syncpoint, and starts a branch if it needs one.
    fn syncpoint(&mut self, index: usize) -> bool {
        let (syncpoint, application) = (self.dice.rng.u8(..4) > 0, &mut self.all[index]);
        if syncpoint && application.global && application.branch.is_none() {
            let branch = *application.branch.insert(self.dice.number());
            self.machine
                .engine
                .xa_start(application.connection, &xid(branch), XaStart::New)
                .expect("the branch is new");
        }
        syncpoint
    }

    /// Puts to one of the plain queues, or else publishes.
    fn put(&mut self, index: usize, queue: &str) -> Result<(), Stop> {
        let (connection, number, syncpoint) =
            (self.all[index].connection, self.dice.number(), self.syncpoint(index));
        let (data, persistent) = (body(number), self.dice.rng.u8(..6) > 0);
        if data.len() > STAGED_BYTES_MIN {
            self.machine.engine.admit(connection, Some(data.clone()));
            while self.machine.engine.take_admitted().count() == 0 {
                self.machine.finish_checkpoint()?;
                self.machine.write_batch(true)?;
            }
        }
        let (target, reached) = match QUEUES.contains(&queue) {
            true => (OpenRequest::queue(queue, OpenOptions::OUTPUT), vec![queue.to_owned()]),
            false => {
                let topic = OpenRequest {
                    object_type: MQOT_TOPIC,
                    topic_string: TOPIC.into(),
                    ..OpenRequest::queue("", OpenOptions::OUTPUT)
                };
                (topic, subscribed_queues(&self.machine.engine))
            }
        };
        let item = Item { priority: Reverse(self.dice.rng.i32(0..2)), number };
        let descriptor = &mut Descriptor {
            priority: item.priority.0,
            persistence: persistent.into(),
            correl_id: correl_id(number),
            ..Descriptor::default()
        };
        let options = if syncpoint { PutOptions::SYNCPOINT } else { PutOptions::empty() };
        self.machine
            .engine
            .put1(NOW, connection, &target, PutRequest::new(descriptor, options, data))
            .expect("the put is sound");
        self.machine.engine.leave_line(connection);
        let puts = reached.into_iter().map(|queue| (queue, item)).filter(|_| persistent).collect();
        self.add_work(index, Work { puts, gets: Vec::new() }, syncpoint);
        Ok(())
    }

    fn get(&mut self, index: usize, queue: &str) -> Result<(), Stop> {
        let (connection, syncpoint) = (self.all[index].connection, self.syncpoint(index));
        let options = if syncpoint { GetOptions::SYNCPOINT } else { GetOptions::empty() };
        let recent = self.dice.numbers.saturating_sub(self.dice.rng.u32(..30));
        let wanted = if self.dice.rng.u8(..4) == 0 { correl_id(recent) } else { Id::NONE };
        let hobj = open(self.machine, connection, queue, OpenOptions::INPUT_SHARED);
        let got = self.machine.get(connection, hobj, &request(options, wanted))?;
        self.machine
            .engine
            .close(NOW, connection, hobj, CloseOptions::empty())
            .expect("it is open");
        if let Some(got) = got.filter(|got| got.message.descriptor.is_persistent()) {
            let item = item_of(&got);
            self.ledger.note_shown(item, self.machine.engine.gate(connection));
            self.add_work(
                index,
                Work { puts: Vec::new(), gets: vec![(queue.to_owned(), item)] },
                syncpoint,
            );
        }
        Ok(())
    }

    fn add_work(&mut self, index: usize, work: Work, syncpoint: bool) {
        if syncpoint {
            self.all[index].work.puts.extend(work.puts);
            self.all[index].work.gets.extend(work.gets);
        } else if work != Work::default() {
            self.note(index, Change::Commit(work));
        }
    }

    fn end_work(&mut self, index: usize, commit: bool) {
        let Application { connection, branch, work, .. } = &mut self.all[index];
        let (connection, branch, work, engine) =
            (*connection, branch.take(), std::mem::take(work), &mut self.machine.engine);
        match branch.map(|branch| (branch, xid(branch))) {
            None if commit => assert_eq!(engine.commit(NOW, connection), Status::OK),
            None => assert_eq!(engine.backout(NOW, connection), Status::OK),
            Some((branch, xid)) => {
                engine.xa_end(connection, &xid, XaEnd::Success).expect("the branch is active");
                if commit && self.dice.rng.u8(..4) > 0 {
                    match engine.xa_prepare(NOW, connection, &xid) {
                        Err(XaError::ReadOnly) => {}
                        Err(error) => panic!("a prepare gave {error:?}"),
                        Ok(()) => self.note(index, Change::Prepare(branch, work)),
                    }
                    return;
                }
                let ended = if commit {
                    engine.xa_commit(NOW, connection, &xid, true)
                } else {
                    engine.xa_rollback(NOW, connection, &xid)
                };
                ended.expect("the branch has ended");
            }
        }
        if commit && work != Work::default() {
            self.note(index, Change::Commit(work));
        }
    }

    fn end_prepared(&mut self, index: usize) {
        let (connection, engine) = (self.all[index].connection, &mut self.machine.engine);
        let Some(InDoubt { xid, .. }) = self.dice.rng.choice(engine.in_doubt()) else { return };
        let commit = self.dice.rng.u8(..3) > 0;
        let ended = if commit {
            engine.xa_commit(NOW, connection, &xid, false)
        } else {
            engine.xa_rollback(NOW, connection, &xid)
        };
        ended.expect("the branch is prepared");
        self.note(index, Change::EndPrepared { branch: branch_of(&xid), commit });
    }

    /// Makes a durable subscription, or now and then removes it.
    fn change_subscription(&mut self, index: usize) {
        let (connection, engine) = (self.all[index].connection, &mut self.machine.engine);
        let name = SUBSCRIPTIONS[self.dice.rng.usize(..SUBSCRIPTIONS.len())];
        let existed = engine.object(Namespace::Subscription, name).is_some();
        let remove = existed && self.dice.rng.u8(..3) == 0;
        let options = SubscribeOptions::CREATE
            | SubscribeOptions::RESUME
            | SubscribeOptions::DURABLE
            | SubscribeOptions::MANAGED;
        let request =
            SubscribeRequest { name: name.into(), ..SubscribeRequest::new(options, TOPIC) };
        let made = engine.subscribe(NOW, connection, &request).expect("nobody else has it open");
        let queue = made.managed.expect("it is managed");
        let ending = if remove { CloseOptions::REMOVE_SUB } else { CloseOptions::KEEP_SUB };
        for (hobj, options) in [(made.hobj, ending), (queue.hobj, CloseOptions::empty())] {
            engine.close(NOW, connection, hobj, options).expect("it is open");
        }
        match (existed, remove) {
            (false, _) => self.note(index, Change::Subscribe(queue.resolved.to_string())),
            (true, true) => self.note(index, Change::Unsubscribe(queue.resolved.to_string())),
            (true, false) => {}
        }
    }
}
