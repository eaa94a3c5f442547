//! An open object.

use mqi::{Descriptor, OpenOptions};

use crate::{
    ConnectionId, GetRequest, QueueId,
    queue::{Position, Ticket},
};

/// An object handle, as applications see it: 2, 4, 6 and so on within each connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hobj(pub i32);

impl Hobj {
    pub(crate) fn of_slot(slot: usize) -> Self {
        Self((slot as i32 + 1) * 2)
    }

    pub(crate) fn slot(self) -> Option<usize> {
        (self.0 > 0 && self.0 % 2 == 0).then(|| self.0 as usize / 2 - 1)
    }
}

/// Names a handle among those of all connections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct HandleId {
    pub(crate) connection: ConnectionId,
    pub(crate) hobj: Hobj,
}

pub(crate) struct Handle {
    pub(crate) target: Target,
    /// With INPUT_AS_Q_DEF resolved, and the context options that others imply added.
    pub(crate) options: OpenOptions,
    /// Whether this open made the queue from a model.
    pub(crate) created: bool,
    /// The last message browsed. It may have gone since.
    pub(crate) cursor: Option<Position>,
    pub(crate) locked: Option<Position>,
    /// The descriptor of the last message got, if the handle saves context.
    pub(crate) context: Option<Box<Descriptor>>,
    pub(crate) waiting: Option<(Ticket, GetRequest)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Target {
    QueueManager,
    Queue(Route),
}

/// The definitions that a name led through when it was opened.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Route {
    /// The one that was named. It gives the defaults, and MQINQ and MQSET act on it.
    pub(crate) first: QueueId,
    /// The one that holds the messages.
    pub(crate) last: QueueId,
    /// The sum of their revisions at the open.
    pub(crate) revision: u64,
}

impl Route {
    /// Each definition once.
    pub(crate) fn queues(self) -> impl Iterator<Item = QueueId> {
        [Some(self.first), (self.last != self.first).then_some(self.last)].into_iter().flatten()
    }
}

impl Handle {
    pub(crate) fn new(target: Target, options: OpenOptions, created: bool) -> Self {
        Self { target, options, created, cursor: None, locked: None, context: None, waiting: None }
    }

    pub(crate) fn is_input(&self) -> bool {
        self.options.intersects(OpenOptions::INPUT_SHARED | OpenOptions::INPUT_EXCLUSIVE)
    }

    pub(crate) fn route(&self) -> Option<Route> {
        match self.target {
            Target::Queue(route) => Some(route),
            Target::QueueManager => None,
        }
    }
}
