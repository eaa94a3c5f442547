//! Who is connected, what they have open, and what they have yet to commit.

use std::sync::Arc;

use mqi::{Id, Name, OpenOptions, Xid};
use objects::{Namespace, Object};

use super::Count;
use crate::{
    Engine, Identity, Time,
    connection::Connection,
    handle::{Handle, Target},
    routing::Destination,
};

/// A connection at one moment.
#[derive(Clone, Debug)]
pub struct ConnectionStatus {
    /// The id that its application knows it by.
    pub id: Id,
    /// Who it is.
    pub identity: Arc<Identity>,
    /// Its open unit of work.
    pub unit: Option<UnitStatus>,
    /// What it has open.
    pub handles: Vec<HandleStatus>,
}

/// A unit of work that has not ended.
#[derive(Clone, Debug)]
pub struct UnitStatus {
    /// Its number, which for a branch is the one that dspmqtrn shows.
    pub number: u64,
    /// The time of its first put or get.
    pub started: Option<Time>,
    /// The puts and gets in it.
    pub messages: usize,
    /// Its name, if a transaction manager will end it.
    pub xid: Option<Xid>,
}

/// An open handle.
#[derive(Clone, Debug)]
pub struct HandleStatus {
    /// What is open.
    pub target: HandleTarget,
    /// How it was opened.
    pub options: OpenOptions,
    /// Whether a get is waiting on it.
    pub is_waiting: bool,
    /// What has been put through it.
    pub puts: Count,
}

/// What a handle is open on.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum HandleTarget {
    /// The queue that was named, and the one that holds the messages.
    Queue { named: Name, resolved: Name },
    /// A topic string, for publishing.
    Topic(Arc<str>),
    /// A definition, for inquiry.
    Definition(Namespace, Name),
    /// A subscription.
    Subscription(Arc<Object>),
}

impl Engine {
    /// How many connections there are.
    pub fn connection_count(&self) -> usize {
        self.connections.len()
    }

    /// Every connection.
    pub fn connection_statuses(&self) -> Vec<ConnectionStatus> {
        self.connections.iter().map(|(_, connection)| self.connection_status(connection)).collect()
    }

    fn connection_status(&self, connection: &Connection) -> ConnectionStatus {
        let unit = connection.unit.and_then(|id| {
            let unit = self.units.get(&id)?;
            let xid = connection.branch.clone();
            Some(UnitStatus {
                number: id.0,
                started: unit.started,
                messages: unit.steps.len(),
                xid,
            })
        });
        let handles =
            connection.handles.iter().filter_map(|(_, handle)| self.handle_status(handle));
        ConnectionStatus {
            id: connection.id,
            identity: Arc::clone(&connection.identity),
            unit,
            handles: handles.collect(),
        }
    }

    /// `None` if its object has been deleted.
    fn handle_status(&self, handle: &Handle) -> Option<HandleStatus> {
        let target = match &handle.target {
            Target::Messages(Destination::Queue(route)) => HandleTarget::Queue {
                named: self.queues.get(&route.first)?.name,
                resolved: self.queues.get(&route.last)?.name,
            },
            Target::Messages(Destination::Remote(remote)) => HandleTarget::Queue {
                named: match handle.advertised_queue() {
                    Some(_) => remote.queue,
                    None => self.queues.get(&remote.route.first)?.name,
                },
                resolved: self.queues.get(&remote.route.last)?.name,
            },
            Target::Messages(Destination::Topic { string, .. }) => {
                HandleTarget::Topic(Arc::clone(string))
            }
            Target::Definition(namespace, name) => HandleTarget::Definition(*namespace, *name),
            Target::Subscription { id, .. } => {
                HandleTarget::Subscription(Arc::clone(&self.subscriptions.get(id)?.object))
            }
        };
        let (options, is_waiting) = (handle.options, handle.waiting.is_some());
        Some(HandleStatus { target, options, is_waiting, puts: handle.puts })
    }
}
