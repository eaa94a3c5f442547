//! An open object.

use std::{collections::BTreeMap, sync::Arc};

use mqi::{Chars, Descriptor, Id, Name, OpenOptions};
use objects::Namespace;
use selector::Selector;

use crate::{
    ConnectionId, Count, GetRequest, Message,
    calls::{Cursor, Orders},
    clusters::Binding,
    queue::{Position, Ticket},
    routing::{Destination, Route},
};

pub(crate) const INPUT: OpenOptions = OpenOptions::INPUT_AS_Q_DEF
    .union(OpenOptions::INPUT_SHARED)
    .union(OpenOptions::INPUT_EXCLUSIVE);
/// The options that reach messages, rather than only a definition.
pub(crate) const MESSAGE_ACCESS: OpenOptions =
    INPUT.union(OpenOptions::BROWSE).union(OpenOptions::OUTPUT);
/// The options that only a queue on this queue manager allows.
pub(crate) const LOCAL_ACCESS: OpenOptions =
    INPUT.union(OpenOptions::BROWSE).union(OpenOptions::SET);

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
    pub(crate) binding: Binding,
    /// Whether this open made the queue from a model.
    pub(crate) created: bool,
    pub(crate) selector: Option<Arc<Selector>>,
    pub(crate) alternate_user: Option<Chars<12>>,
    /// Another handle that closes with this one, since its client never closes it.
    pub(crate) companion: Option<Hobj>,
    pub(crate) cursor: Option<Cursor>,
    pub(crate) locked: Option<Position>,
    pub(crate) orders: Orders,
    pub(crate) puts: Count,
    /// The segments that a get is joining, while it waits for a page. `None` is not yet read.
    pub(crate) gathered: BTreeMap<Position, Option<Arc<Message>>>,
    /// The descriptor of the last message got, if the handle saves context.
    pub(crate) context: Option<Box<Descriptor>>,
    pub(crate) waiting: Option<(Ticket, GetRequest)>,
}

pub(crate) enum Target {
    /// A queue or a topic.
    Messages(Destination),
    /// An object that can only be inquired on.
    Definition(Namespace, Name),
    Subscription {
        id: Id,
        /// Whether the handle is one of the subscription's users.
        counted: bool,
    },
}

impl Handle {
    pub(crate) fn new(target: Target, options: OpenOptions) -> Self {
        Self {
            target,
            options,
            binding: Binding::Fixed,
            created: false,
            selector: None,
            alternate_user: None,
            companion: None,
            cursor: None,
            locked: None,
            orders: Orders::default(),
            puts: Count::default(),
            gathered: BTreeMap::new(),
            context: None,
            waiting: None,
        }
    }

    pub(crate) fn is_input(&self) -> bool {
        self.options.intersects(INPUT)
    }

    pub(crate) fn advertised_queue(&self) -> Option<&Arc<objects::Object>> {
        if let Target::Messages(to) = &self.target { to.advertised_queue() } else { None }
    }

    pub(crate) fn route(&self) -> Option<Route> {
        match &self.target {
            Target::Messages(destination) => destination.route(),
            _ => None,
        }
    }
}
