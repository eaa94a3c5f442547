//! One queue: its definition, its messages, and who is using them.

mod claims;
mod criteria;
mod items;
mod messages;
mod paged_index;
mod pages;
mod position;
mod scan;
mod search;
mod settings;
mod waiters;

use std::{collections::BTreeMap, sync::Arc};

use borsh::{BorshDeserialize, BorshSerialize};
use mqi::Name;
use objects::Object;

pub(crate) use claims::Marker;
pub use criteria::Criteria;
pub(crate) use criteria::{Key, Keys};
pub(crate) use items::Wholeness;
pub(crate) use messages::Entry;
pub use pages::Summary;
pub use position::Position;
pub use scan::{Candidates, Verdicts};
pub(crate) use search::{Found, Search};
pub(crate) use settings::Settings;
pub(crate) use waiters::Ticket;

use self::{claims::Claims, messages::Messages, scan::Scan, waiters::Waiters};
use crate::{
    Activity, Identity, Map, Message, Note, Time, handle::HandleId, pubsub::RETAINED_QUEUE,
};

/// Names a queue for its whole life. One defined again under the same name has another id.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize,
)]
pub struct QueueId(pub u64);

impl QueueId {
    /// No queue has this id. It owns the pages of bodies that several messages share.
    pub const SHARED: Self = Self(0);
}

/// A queue of any kind. Only a local one ever has messages.
pub(crate) struct Queue {
    pub(crate) id: QueueId,
    pub(crate) name: Name,
    pub(crate) object: Arc<Object>,
    pub(crate) settings: Settings,
    /// Rises with each forced change, which invalidates the handles that are open.
    pub(crate) revision: u64,
    pub(crate) opens: Opens,
    pub(crate) depth: Depth,
    pub(crate) uncommitted: usize,
    pub(crate) activity: Activity,
    pub(crate) messages: Messages,
    pub(crate) notes: BTreeMap<Position, Note>,
    /// Messages that were backed out and may not be got again yet. `None` is on disk.
    pub(crate) resting: BTreeMap<Position, Option<Arc<Message>>>,
    /// Who put each message, if this is the command queue. A descriptor's user can be forged.
    pub(crate) senders: BTreeMap<Position, Arc<Identity>>,
    pub(crate) triggered_at: Time,
    /// The start of its service interval: the last get, or the put that found it empty.
    pub(crate) served_at: Time,
    /// It is managed, and its subscription has ended.
    pub(crate) abandoned: bool,
    pub(crate) claims: Claims,
    pub(crate) waiters: Waiters,
    pub(crate) scans: Map<HandleId, Scan>,
}

/// CURDEPTH, for each priority. It counts uncommitted puts, and not uncommitted gets.
#[derive(Default)]
pub(crate) struct Depth([usize; position::LANES]);

impl Depth {
    pub(crate) fn total(&self) -> usize {
        self.0.iter().sum()
    }

    /// The messages of this lane and of those with a higher priority.
    pub(crate) fn through(&self, lane: usize) -> usize {
        self.0[..=lane].iter().sum()
    }

    pub(crate) fn add(&mut self, position: Position) {
        self.0[position.lane()] += 1;
    }

    pub(crate) fn remove(&mut self, position: Position) {
        self.0[position.lane()] -= 1;
    }
}

/// The handles whose route includes a queue.
#[derive(Default)]
pub(crate) struct Opens {
    pub(crate) all: usize,
    pub(crate) input: usize,
    pub(crate) output: usize,
    pub(crate) co_op: usize,
    pub(crate) exclusive: bool,
}

impl Queue {
    pub(crate) fn new(id: QueueId, object: Arc<Object>) -> Self {
        Self {
            id,
            name: Name::new(&object.name),
            settings: Settings::of(&object),
            messages: Messages::new(object.name == RETAINED_QUEUE),
            object,
            revision: 0,
            opens: Opens::default(),
            depth: Depth::default(),
            uncommitted: 0,
            activity: Activity::default(),
            notes: BTreeMap::new(),
            resting: BTreeMap::new(),
            senders: BTreeMap::new(),
            triggered_at: Time::default(),
            served_at: Time::default(),
            abandoned: false,
            claims: Claims::default(),
            waiters: Waiters::default(),
            scans: Map::default(),
        }
    }

    pub(crate) fn redefine(&mut self, object: Arc<Object>) {
        self.settings = Settings::of(&object);
        self.object = object;
    }

    pub(crate) fn next_position(&self, message: &Message, run: u64) -> Position {
        // Retained publications share a lane, so that their positions tell which is the newest.
        let priority = if self.object.name == RETAINED_QUEUE {
            0
        } else if self.settings.fifo {
            self.settings.default_priority
        } else {
            message.descriptor.priority
        };
        self.messages.next_position(priority, run)
    }

    pub(crate) fn drop_resting_bodies(&mut self) {
        for (&position, message) in &mut self.resting {
            message.take_if(|_| self.messages.is_on_disk(position));
        }
    }

    /// Shows a message to getters. With no entry, it is one that a page holds.
    pub(crate) fn release(&mut self, position: Position, entry: Option<Entry>) {
        self.messages.insert(position, entry);
        self.scans.values_mut().for_each(|scan| scan.arrived(position));
    }
}
