//! One queue: its definition, its messages, and who is using them.

mod claims;
mod criteria;
mod messages;
mod pages;
mod position;
mod scan;
mod search;
mod settings;
mod waiters;

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use mqi::Name;
use objects::Object;

pub(crate) use claims::Marker;
pub use criteria::Criteria;
pub(crate) use criteria::{Key, Keys};
pub(crate) use messages::Entry;
pub use pages::Summary;
pub use position::Position;
pub use scan::{Candidates, Verdicts};
pub(crate) use search::{Found, Search};
pub(crate) use settings::Settings;
pub(crate) use waiters::Ticket;

use self::{claims::Claims, messages::Messages, scan::Scan, waiters::Waiters};
use crate::{Map, handle::HandleId};

/// Names a queue for its whole life. One defined again under the same name has another id.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize,
)]
pub struct QueueId(pub u64);

/// A queue of any kind. Only a local one ever has messages.
pub(crate) struct Queue {
    pub(crate) id: QueueId,
    pub(crate) name: Name,
    pub(crate) object: Arc<Object>,
    pub(crate) settings: Settings,
    /// Rises with each forced change, which invalidates the handles that are open.
    pub(crate) revision: u64,
    pub(crate) opens: Opens,
    /// CURDEPTH: it counts uncommitted puts, and not uncommitted gets.
    pub(crate) depth: usize,
    pub(crate) uncommitted: usize,
    pub(crate) messages: Messages,
    pub(crate) claims: Claims,
    pub(crate) waiters: Waiters,
    pub(crate) scans: Map<HandleId, Scan>,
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
    pub(crate) fn new(id: QueueId, object: Arc<Object>, keys: Keys) -> Self {
        Self {
            id,
            name: Name::new(&object.name),
            settings: Settings::of(&object),
            object,
            revision: 0,
            opens: Opens::default(),
            depth: 0,
            uncommitted: 0,
            messages: Messages::new(keys),
            claims: Claims::default(),
            waiters: Waiters::default(),
            scans: Map::default(),
        }
    }

    pub(crate) fn redefine(&mut self, object: Arc<Object>) {
        self.settings = Settings::of(&object);
        self.object = object;
    }

    /// Shows a message to getters. With no entry, it is one that a page holds.
    pub(crate) fn release(&mut self, position: Position, entry: Option<Entry>) {
        self.messages.insert(position, entry);
        self.scans.values_mut().for_each(|scan| scan.arrived(position));
    }
}
