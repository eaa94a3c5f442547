//! The one set of counts from which statistics, accounting and monitoring publications are made.

use std::{collections::BTreeMap, sync::Arc};

use mqi::consts::*;
use objects::Object;

use crate::{Message, QueueId, Time};

/// PCF has a count for each `MQOT_*` up to the last that can be opened.
const OBJECT_TYPES: usize = MQOT_SERVICE as usize + 1;

/// Something that is counted.
#[derive(Clone, Copy)]
pub(crate) enum Deed {
    /// With the number of connections that there now are.
    Connected(usize),
    ConnectFailed,
    Disconnected(Disconnection),
    /// A call on an object of this `MQOT_*`.
    Called {
        call: ObjectCall,
        object_type: i32,
        failed: bool,
    },
    Put {
        size: Size,
        put1: bool,
    },
    PutFailed {
        put1: bool,
    },
    Published {
        size: Size,
        put1: bool,
        copies: usize,
    },
    PublishFailed {
        put1: bool,
    },
    Got {
        size: Size,
        waited_ms: u64,
    },
    Browsed(Size),
    GetFailed {
        browse: bool,
        no_message: bool,
    },
    Committed {
        failed: bool,
    },
    BackedOut,
    Subscribed {
        durable: bool,
        how: Subscribing,
    },
    SubscribeFailed,
    RequestedPublications {
        failed: bool,
    },
    /// A message is about to leave its queue, for whatever reason.
    Left,
    Expired,
    /// This many messages are about to be cleared.
    Purged(usize),
    PutUndone,
    GetUndone,
}

/// In the order of `MQDISCONNECT_*`.
#[derive(Clone, Copy)]
pub(crate) enum Disconnection {
    Normal,
    Implicit,
    QueueManager,
}

#[derive(Clone, Copy)]
pub(crate) enum ObjectCall {
    Open,
    Close,
    Inquire,
    Set,
}

/// In the order in which PCF lists them.
#[derive(Clone, Copy)]
pub(crate) enum Subscribing {
    Create,
    Alter,
    Resume,
}

#[derive(Clone, Copy)]
pub(crate) struct Size {
    pub(crate) persistent: bool,
    pub(crate) bytes: usize,
}

/// An amount for each of some messages. Each pair is for non-persistent and persistent ones.
#[derive(Clone, Copy, Default)]
pub(super) struct Flow {
    pub(super) messages: [u64; 2],
    pub(super) sum: [u64; 2],
    pub(super) least: [u64; 2],
    pub(super) most: [u64; 2],
}

/// Puts to queues, or to topics.
#[derive(Clone, Copy, Default)]
pub(super) struct Puts {
    /// Of both calls.
    pub(super) bytes: Flow,
    pub(super) by_put: [u64; 2],
    pub(super) by_put1: [u64; 2],
    pub(super) put_failures: u64,
    pub(super) put1_failures: u64,
}

/// Destructive gets, or browses.
#[derive(Clone, Copy, Default)]
pub(super) struct Gets {
    pub(super) bytes: Flow,
    pub(super) failures: u64,
    /// The failures that found no message.
    pub(super) misses: u64,
}

#[derive(Clone, Default)]
pub(super) struct Counts {
    pub(super) connects: u64,
    pub(super) connect_failures: u64,
    pub(super) most_connections: u64,
    pub(super) disconnects: [u64; 3],
    /// By call, by whether it failed, and by the object's type.
    calls: [[[u32; OBJECT_TYPES]; 2]; 4],
    pub(super) puts: Puts,
    pub(super) publications: Puts,
    pub(super) copies: [u64; 2],
    pub(super) copy_bytes: [u64; 2],
    pub(super) gets: Gets,
    pub(super) browses: Gets,
    pub(super) waits_us: Flow,
    pub(super) commits: u64,
    pub(super) commit_failures: u64,
    pub(super) backouts: u64,
    /// Non-durable and durable, each by [`Subscribing`].
    pub(super) subscribes: [[u64; 3]; 2],
    pub(super) subscribe_failures: u64,
    pub(super) requests: u64,
    pub(super) request_failures: u64,
    pub(super) expired: u64,
    pub(super) purged: u64,
    pub(super) purges: u64,
    pub(super) undone_puts: u64,
    pub(super) undone_gets: u64,
}

/// The counts of one interval. A queue costs nothing until it is used.
#[derive(Default)]
pub(super) struct Meters {
    pub(super) since: Time,
    pub(super) calls: Option<Box<Counts>>,
    pub(super) queues: BTreeMap<QueueId, Box<QueueMeter>>,
}

pub(super) struct QueueMeter {
    /// It is kept, since the queue may be deleted before the interval ends.
    pub(super) object: Arc<Object>,
    pub(super) counts: Counts,
    pub(super) least_depth: usize,
    pub(super) most_depth: usize,
}

impl Size {
    pub(crate) fn of(message: &Message) -> Self {
        Self { persistent: message.descriptor.is_persistent(), bytes: message.data.len() }
    }
}

impl Flow {
    fn add(&mut self, persistent: bool, amount: u64) {
        let index = usize::from(persistent);
        let is_first = self.messages[index] == 0;
        self.least[index] = if is_first { amount } else { self.least[index].min(amount) };
        self.most[index] = self.most[index].max(amount);
        self.messages[index] += 1;
        self.sum[index] = self.sum[index].saturating_add(amount);
    }

    pub(super) fn averages(&self) -> [u64; 2] {
        [0, 1].map(|index| self.sum[index] / self.messages[index].max(1))
    }
}

impl Puts {
    fn add(&mut self, size: Size, put1: bool) {
        self.bytes.add(size.persistent, size.bytes as u64);
        let calls = if put1 { &mut self.by_put1 } else { &mut self.by_put };
        calls[usize::from(size.persistent)] += 1;
    }

    fn fail(&mut self, put1: bool) {
        *(if put1 { &mut self.put1_failures } else { &mut self.put_failures }) += 1;
    }
}

impl Counts {
    pub(super) fn add(&mut self, deed: Deed) {
        match deed {
            Deed::Connected(connections) => {
                self.connects += 1;
                self.most_connections = self.most_connections.max(connections as u64);
            }
            Deed::ConnectFailed => self.connect_failures += 1,
            Deed::Disconnected(how) => self.disconnects[how as usize] += 1,
            Deed::Called { call, object_type, failed } => {
                let index = usize::try_from(object_type).ok().filter(|&n| n < OBJECT_TYPES);
                let count = &mut self.calls[call as usize][usize::from(failed)][index.unwrap_or(0)];
                *count = count.saturating_add(1);
            }
            Deed::Put { size, put1 } => self.puts.add(size, put1),
            Deed::PutFailed { put1 } => self.puts.fail(put1),
            Deed::Published { size, put1, copies } => {
                self.publications.add(size, put1);
                self.copies[usize::from(size.persistent)] += copies as u64;
                self.copy_bytes[usize::from(size.persistent)] += (copies * size.bytes) as u64;
            }
            Deed::PublishFailed { put1 } => self.publications.fail(put1),
            Deed::Got { size, waited_ms } => {
                self.gets.bytes.add(size.persistent, size.bytes as u64);
                self.waits_us.add(size.persistent, waited_ms.saturating_mul(1000));
            }
            Deed::Browsed(size) => self.browses.bytes.add(size.persistent, size.bytes as u64),
            Deed::GetFailed { browse, no_message } => {
                let gets = if browse { &mut self.browses } else { &mut self.gets };
                gets.failures += 1;
                gets.misses += u64::from(no_message);
            }
            Deed::Committed { failed: false } => self.commits += 1,
            Deed::Committed { failed: true } => self.commit_failures += 1,
            Deed::BackedOut => self.backouts += 1,
            Deed::Subscribed { durable, how } => {
                self.subscribes[usize::from(durable)][how as usize] += 1;
            }
            Deed::SubscribeFailed => self.subscribe_failures += 1,
            Deed::RequestedPublications { failed: false } => self.requests += 1,
            Deed::RequestedPublications { failed: true } => self.request_failures += 1,
            Deed::Left => {}
            Deed::Expired => self.expired += 1,
            Deed::Purged(messages) => {
                self.purges += 1;
                self.purged += messages as u64;
            }
            Deed::PutUndone => self.undone_puts += 1,
            Deed::GetUndone => self.undone_gets += 1,
        }
    }

    /// The calls that succeeded, by the object's type.
    pub(super) fn successes(&self, call: ObjectCall) -> [u64; OBJECT_TYPES] {
        self.calls[call as usize][0].map(u64::from)
    }

    pub(super) fn failures(&self, call: ObjectCall) -> [u64; OBJECT_TYPES] {
        self.calls[call as usize][1].map(u64::from)
    }
}

impl Meters {
    /// Counts a deed on a queue, whose depth the deed has not yet changed.
    pub(super) fn add_on(&mut self, id: QueueId, object: &Arc<Object>, depth: usize, deed: Deed) {
        let meter = self.queues.entry(id).or_insert_with(|| {
            let (object, counts) = (Arc::clone(object), Counts::default());
            Box::new(QueueMeter { object, counts, least_depth: depth, most_depth: depth })
        });
        let after = match deed {
            Deed::Put { .. } | Deed::GetUndone => depth + 1,
            Deed::Left | Deed::PutUndone => depth.saturating_sub(1),
            Deed::Purged(_) => 0,
            _ => depth,
        };
        meter.least_depth = meter.least_depth.min(after);
        meter.most_depth = meter.most_depth.max(after);
        meter.counts.add(deed);
    }
}

pub(super) fn total<const N: usize>(counts: [u64; N]) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}
