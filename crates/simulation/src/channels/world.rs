//! Two queue managers, the sockets between them, and what their applications expect.

use std::{collections::VecDeque, time::Duration};

use channel::{End, Outlook, Receiver, Sender, Session, own_offer};
use engine::{ChannelKey, Lsn, Partner};
use fastrand::Rng;
use mqi::consts::*;
use objects::{Kind, Object};
use wire::transfer::{FlowReader, Terms};

use super::{
    Breach,
    node::{CHANNEL, Node},
};
use crate::machine::NOW;

/// The queue that most messages are for, and the one for those whose queue does not exist.
const QUEUES: [&str; 2] = ["Q", "DEAD"];
/// Small, so that many messages have several segments.
const SEGMENT_BYTES: usize = 1024;
/// Tries in a row that change nothing, after which nothing more will happen.
const IDLE_MAX: usize = 5000;
/// Steps with no message arriving, after which the channel is going round in a circle.
const FRUITLESS_MAX: usize = 50_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Sending,
    Receiving,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Fault {
    Crash(Side),
    /// The socket breaks, and what was on its way is lost.
    Cut,
    /// The sender gives up on a socket whose receiver goes on reading what was on its way, late.
    HalfOpen,
    Stop(Side),
}

impl Fault {
    pub(super) const ALL: [Self; 6] = [
        Self::Crash(Side::Sending),
        Self::Crash(Side::Receiving),
        Self::Cut,
        Self::HalfOpen,
        Self::Stop(Side::Sending),
        Self::Stop(Side::Receiving),
    ];
}

/// One end of a socket.
struct Port<E> {
    /// `None` once it has ended.
    end: Option<E>,
    reader: FlowReader,
    /// What is on its way here.
    inbound: Vec<u8>,
}

struct Socket {
    sender: Port<Sender>,
    receiver: Port<Receiver>,
}

pub(super) struct World {
    pub(super) rng: Rng,
    pub(super) is_hasty: bool,
    /// A sends, and B receives.
    nodes: Vec<Node>,
    /// The last is the sender's present one.
    sockets: Vec<Socket>,
    now: Duration,
    next_number: u32,
    last_number: u32,
    /// For each of [`QUEUES`], the persistent messages that have yet to arrive.
    due: [VecDeque<u32>; 2],
    /// The last message that arrived on Q and was not persistent.
    last_fleeting: Option<u32>,
    fruitless: usize,
}

impl<E: End> Port<E> {
    fn new(mut end: E) -> Self {
        let mut reader = FlowReader::default();
        reader.message_bytes_max = end.session().terms.message_bytes;
        Self { end: Some(end), reader, inbound: Vec::new() }
    }

    /// Gives the end a turn, lets it send one flow or gives it one. Returns whether that did anything.
    fn step<F>(
        &mut self,
        other: &mut Port<F>,
        node: &Node,
        (choice, now, durable): (u8, Duration, Lsn),
    ) -> Result<bool, Breach> {
        let Some(end) = &mut self.end else { return Ok(false) };
        let before = (end.session().next_gate(), end.session().progress.messages);
        let result = match choice {
            0 => end
                .advance(node, now)
                .map(|_| before != (end.session().next_gate(), end.session().progress.messages)),
            1 => {
                let flow = end.session().take_flow(durable);
                Ok(flow.map(|flow| flow.write(SEGMENT_BYTES, &mut other.inbound)).is_some())
            }
            _ if !end.is_listening() => Ok(false),
            _ => {
                let (consumed, flow) =
                    self.reader.read(&self.inbound).expect("what was written can be read");
                self.inbound.drain(..consumed);
                flow.map_or(Ok(false), |flow| end.receive(node, now, flow).map(|()| true))
            }
        };
        let ending = match result {
            Ok(has_acted) => return Ok(has_acted),
            Err(ending) => ending,
        };
        node.sync(false)?;
        while let Some(flow) = end.session().take_flow(node.durable()) {
            flow.write(SEGMENT_BYTES, &mut other.inbound);
        }
        self.close(node);
        if ending.outlook() == Outlook::Halt { Err(Breach::Halted(ending)) } else { Ok(true) }
    }

    fn close(&mut self, node: &Node) {
        self.end.take().into_iter().for_each(|mut end| node.abandon(end.session().connection));
    }
}

impl World {
    pub(super) fn new(seed: u64, messages: u32) -> Result<Self, Breach> {
        let mut rng = Rng::with_seed(seed);
        let speed = if rng.bool() { MQNPMS_FAST } else { MQNPMS_NORMAL };
        let (batch_size, batch_ms) = (rng.i32(2..=5), rng.i32(0..=1) * 50);
        let channel = |kind| {
            (Object::new(kind, CHANNEL).with(MQIACH_BATCH_SIZE, batch_size))
                .with(MQIACH_SEQUENCE_NUMBER_WRAP, 5)
                .with(MQIACH_NPM_SPEED, speed)
        };
        let queue = |name, depth| Object::new(Kind::LocalQueue, name).with(MQIA_MAX_Q_DEPTH, depth);
        let sending = vec![
            Object::new(Kind::QueueManager, "A"),
            queue("B", 999_999_999).with(MQIA_USAGE, MQUS_TRANSMISSION),
            (channel(Kind::Sender)
                .with(MQCACH_XMIT_Q_NAME, "B")
                .with(MQIACH_BATCH_INTERVAL, batch_ms))
            .with(MQIACH_BATCH_HB, rng.i32(0..=1) * 20),
        ];
        let receiving = vec![
            Object::new(Kind::QueueManager, "B").with(MQCA_DEAD_LETTER_Q_NAME, QUEUES[1]),
            queue(QUEUES[0], rng.i32(2..=8)),
            queue(QUEUES[1], 1),
            channel(Kind::Receiver).with(MQIACH_MR_COUNT, 999_999_999).with(MQIACH_MR_INTERVAL, 10),
        ];
        Ok(Self {
            nodes: vec![Node::new(seed, sending)?, Node::new(!seed, receiving)?],
            rng,
            is_hasty: false,
            sockets: Vec::new(),
            now: Duration::ZERO,
            next_number: 0,
            last_number: messages,
            due: Default::default(),
            last_fleeting: None,
            fruitless: 0,
        })
    }

    /// Has the sending application put so many more.
    pub(super) fn extend(&mut self, messages: u32) {
        self.last_number = self.next_number + messages;
    }

    /// Gives the channel the usual SEQWRAP, with which no restored end has the right number by chance.
    pub(super) fn wrap_late(&mut self) {
        for node in &self.nodes {
            let channel =
                Object::clone(&node.channel()).with(MQIACH_SEQUENCE_NUMBER_WRAP, 999_999_999);
            node.engine(|engine| engine.define(NOW, channel, false))
                .expect("a channel can be altered");
        }
    }

    /// Replaces one queue manager with that of another world.
    pub(super) fn take_over(&mut self, mut other: Self, side: Side) -> Result<(), Breach> {
        self.strike(Fault::Cut)?;
        other.nodes[side as usize].sync(false)?;
        self.nodes[side as usize] = other.nodes.remove(side as usize).crash(None)?;
        Ok(())
    }

    /// Takes so many steps. Returns false if everything had arrived before the last of them.
    pub(super) fn run(&mut self, steps: usize) -> Result<bool, Breach> {
        for _ in 0..steps {
            if self.is_settled() {
                return Ok(false);
            }
            self.fruitless += 1;
            let mut tries = 0;
            while !self.step()? {
                tries += 1;
                if tries > IDLE_MAX || self.fruitless > FRUITLESS_MAX {
                    return Err(Breach::Stuck(format!("{:?} are due", self.due)));
                }
            }
        }
        Ok(true)
    }

    /// Lets all that was put arrive, and checks that nothing else does.
    pub(super) fn finish(&mut self) -> Result<(), Breach> {
        self.last_number = self.last_number.min(self.next_number + 2);
        self.run(usize::MAX)?;
        (0..200).try_for_each(|_| self.step().map(drop))?;
        self.strike(Fault::Cut)?;
        while let Some((found, is_persistent)) = self.nodes[0].get("B")? {
            if is_persistent {
                return Err(Breach::Wrong { queue: "the transmission queue", found, due: None });
            }
        }
        while self.consume(0)? || self.consume(1)? {}
        Ok(())
    }

    pub(super) fn strike(&mut self, fault: Fault) -> Result<(), Breach> {
        let [a, b] = &self.nodes[..] else { unreachable!("there are two") };
        for Socket { sender, receiver } in &mut self.sockets {
            match fault {
                Fault::Cut => _ = (sender.close(a), receiver.close(b)),
                Fault::HalfOpen => sender.close(a),
                Fault::Crash(Side::Sending) => sender.end = None,
                Fault::Crash(Side::Receiving) => receiver.end = None,
                Fault::Stop(Side::Sending) => {
                    sender.end.iter_mut().for_each(|end| end.stop(a, self.now))
                }
                Fault::Stop(Side::Receiving) => {
                    receiver.end.iter_mut().for_each(|end| end.stop(b, self.now))
                }
            }
        }
        if let Fault::Crash(side) = fault {
            let during_write = self.rng.bool().then(|| self.rng.u64(..3));
            let node = self.nodes.remove(side as usize).crash(during_write)?;
            self.nodes.insert(side as usize, node);
        }
        Ok(())
    }

    fn is_settled(&self) -> bool {
        let has_doubt = || {
            self.nodes[0]
                .engine(|engine| engine.saved_channel(&ChannelKey::sender(CHANNEL)).doubt.is_some())
        };
        self.next_number >= self.last_number
            && self.due.iter().all(VecDeque::is_empty)
            && !has_doubt()
    }

    /// Tries one thing, and returns whether it did anything.
    fn step(&mut self) -> Result<bool, Breach> {
        self.now += Duration::from_millis(1);
        match self.rng.u8(..24) {
            0 | 1 => self.produce(),
            queue @ (2 | 3) => self.consume(usize::from(queue - 2)),
            side @ (4 | 5) => Ok(self.nodes[usize::from(side - 4)].sync(self.rng.u8(..8) == 0)?),
            6 | 7 => self.connect(),
            // Most turns go to the present socket, so an old one's flows come late.
            8 if !self.sockets.is_empty() => {
                let index = self.rng.usize(..self.sockets.len());
                self.work_on(index)
            }
            _ => self.sockets.len().checked_sub(1).map_or(Ok(false), |last| self.work_on(last)),
        }
    }

    fn produce(&mut self) -> Result<bool, Breach> {
        if self.next_number >= self.last_number || self.due[0].len() > 20 {
            return Ok(false);
        }
        let (number, padding) = (self.next_number, self.rng.usize(..1500));
        self.next_number += 1;
        match self.rng.u8(..8) {
            0 => self.nodes[0].put(QUEUES[0], number, false, padding)?,
            kind => {
                let is_astray = kind == 1;
                self.nodes[0].put(
                    if is_astray { "MISSING" } else { QUEUES[0] },
                    number,
                    true,
                    padding,
                )?;
                self.due[usize::from(is_astray)].push_back(number);
            }
        }
        Ok(true)
    }

    /// A message that is not persistent may be lost, but neither doubled nor reordered.
    fn consume(&mut self, index: usize) -> Result<bool, Breach> {
        let queue = QUEUES[index];
        let Some((found, is_persistent)) = self.nodes[1].get(queue)? else { return Ok(false) };
        self.fruitless = 0;
        let due = match is_persistent {
            true => self.due[index].pop_front(),
            false if self.last_fleeting.replace(found) < Some(found) => Some(found),
            false => None,
        };
        if due == Some(found) { Ok(true) } else { Err(Breach::Wrong { queue, found, due }) }
    }

    /// Gives the sender a new socket, if it has none or has read all that a closed one had.
    fn connect(&mut self) -> Result<bool, Breach> {
        let [a, b] = &self.nodes[..] else { unreachable!("there are two") };
        if let Some(Socket { sender, receiver }) = self.sockets.last_mut() {
            if sender.end.is_some() && (receiver.end.is_some() || !sender.inbound.is_empty()) {
                return Ok(false);
            }
            sender.close(a);
        }
        for Socket { receiver, .. } in &mut self.sockets {
            if receiver.inbound.is_empty() && self.rng.bool() {
                receiver.close(b);
            }
        }
        self.sockets.retain(|socket| socket.receiver.end.is_some());
        let own = a.engine(|engine| engine.queue_manager().clone());
        let terms = Terms { segment_bytes: SEGMENT_BYTES, ..own_offer(&own, &a.channel()).terms };
        let session = |node: &Node, partner: &str| {
            let partner =
                Partner { name: partner.into(), id: partner.into(), address: String::new() };
            Session::new(node.channel(), node.connect(), terms, partner, self.now)
        };
        let sender = Sender::new(a, session(a, "B"), 1208).map_err(Breach::Halted)?;
        let receiver = Receiver::new(session(b, "A"), true);
        self.sockets.push(Socket { sender: Port::new(sender), receiver: Port::new(receiver) });
        Ok(true)
    }

    fn work_on(&mut self, index: usize) -> Result<bool, Breach> {
        let Socket { sender, receiver } = &mut self.sockets[index];
        let side = usize::from(self.rng.bool());
        let node = &self.nodes[side];
        let turn = (
            self.rng.u8(..3),
            self.now,
            if self.is_hasty { Lsn(u64::MAX) } else { node.durable() },
        );
        if side == 0 {
            sender.step(receiver, node, turn)
        } else {
            receiver.step(sender, node, turn)
        }
    }
}
