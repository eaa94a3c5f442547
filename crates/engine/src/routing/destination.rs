//! From a name to the queue or topic behind it.

use std::sync::Arc;

use mqi::{Name, OpenOptions, Reason, consts::*};
use objects::Kind;

use crate::{COMMAND_QUEUE, Engine, QueueId, monitoring::is_reserved, queue::Queue};

/// The definitions that a name led through.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Route {
    /// The one that was named. It gives the defaults, and MQINQ and MQSET act on it.
    pub(crate) first: QueueId,
    /// The one that holds the messages.
    pub(crate) last: QueueId,
    /// The sum of their revisions when the name was resolved.
    revision: u64,
}

#[derive(Clone, Debug)]
pub(crate) enum Destination {
    Queue(Route),
    Topic {
        string: Arc<str>,
        /// The alias queue that was named, which gives the defaults.
        alias: Option<Route>,
    },
}

impl Route {
    fn new(first: &Queue, last: &Queue) -> Self {
        Self { first: first.id, last: last.id, revision: first.revision + last.revision }
    }

    /// Each definition once.
    pub(crate) fn queues(self) -> impl Iterator<Item = QueueId> {
        [Some(self.first), (self.last != self.first).then_some(self.last)].into_iter().flatten()
    }
}

impl Destination {
    pub(crate) fn route(&self) -> Option<Route> {
        match self {
            Self::Queue(route) => Some(*route),
            Self::Topic { alias, .. } => *alias,
        }
    }
}

impl Engine {
    /// The definition that a route named and the queue that it leads to, if they still stand.
    pub(crate) fn follow(&self, route: Route) -> Result<(&Queue, &Queue), Reason> {
        let first = self.queues.get(&route.first).ok_or(Reason::Q_DELETED)?;
        let last = match route.last == route.first {
            true => first,
            false => self.queues.get(&route.last).ok_or(Reason::Q_DELETED)?,
        };
        if first.revision + last.revision != route.revision {
            return Err(Reason::OBJECT_CHANGED);
        }
        Ok((first, last))
    }

    pub(crate) fn named_queue(&self, name: &Name, queue_manager: &Name) -> Result<QueueId, Reason> {
        if !self.catalog.is_here(queue_manager) {
            return Err(Reason::UNKNOWN_REMOTE_Q_MGR);
        }
        self.catalog.queue(&name.text()).ok_or(Reason::UNKNOWN_OBJECT_NAME)
    }

    /// Where a put to a name goes, when no handle is opened for it. Only an application's own put
    /// `is_direct`, and no other may reach the command queue, since it would have no sender.
    pub(crate) fn destination(
        &self,
        name: &Name,
        queue_manager: &Name,
        is_direct: bool,
    ) -> Result<Destination, Reason> {
        let first = self.named_queue(name, queue_manager)?;
        if self.queues[&first].object.kind == Kind::ModelQueue {
            return Err(Reason::Q_TYPE_ERROR);
        }
        self.resolve(first, OpenOptions::OUTPUT, is_direct)
    }

    /// Follows an alias. MQINQ and MQSET need no target, so a handle only for them stops short.
    pub(crate) fn resolve(
        &self,
        first: QueueId,
        options: OpenOptions,
        is_direct: bool,
    ) -> Result<Destination, Reason> {
        let access = options & crate::handle::MESSAGE_ACCESS;
        let named = &self.queues[&first];
        let mut last = named;
        if named.object.kind == Kind::AliasQueue && !access.is_empty() {
            let target = named.object.text(MQCA_BASE_OBJECT_NAME);
            if named.object.int(MQIA_BASE_TYPE) == MQOT_TOPIC {
                if access != OpenOptions::OUTPUT {
                    return Err(Reason::OPTION_NOT_VALID_FOR_TYPE);
                }
                let string =
                    self.topic_string(target, "").map_err(|_| Reason::UNKNOWN_ALIAS_BASE_Q)?;
                if is_reserved(&string) {
                    return Err(Reason::ADMIN_TOPIC_STRING_ERROR);
                }
                return Ok(Destination::Topic {
                    string: string.into(),
                    alias: Some(Route::new(named, named)),
                });
            }
            last = &self.queues[&self.catalog.queue(target).ok_or(Reason::UNKNOWN_ALIAS_BASE_Q)?];
            if matches!(last.object.kind, Kind::AliasQueue | Kind::ModelQueue) {
                return Err(Reason::ALIAS_BASE_Q_TYPE_ERROR);
            }
        }
        if last.object.kind == Kind::RemoteQueue && !access.is_empty() {
            return Err(match access {
                OpenOptions::OUTPUT => Reason::FUNCTION_NOT_SUPPORTED,
                _ => Reason::OPTION_NOT_VALID_FOR_TYPE,
            });
        }
        let reads_only = access.is_empty() && !options.contains(OpenOptions::SET);
        if last.object.name == COMMAND_QUEUE && !reads_only && !is_direct {
            return Err(Reason::NOT_AUTHORIZED);
        }
        Ok(Destination::Queue(Route::new(named, last)))
    }
}
