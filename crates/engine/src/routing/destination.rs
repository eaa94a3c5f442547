//! From a name to the queue or topic behind it.

use std::sync::Arc;

use mqi::{Name, OpenOptions, Reason, consts::*};
use objects::Kind;
use smallvec::SmallVec;

use super::remote::Remote;
use crate::{
    CLUSTER_COMMAND_QUEUE, COMMAND_QUEUE, Engine, QueueId, clusters::Sought,
    monitoring::is_reserved, queue::Queue,
};

/// The most definitions between the first and the last. A queue manager alias, an alias queue, a
/// remote queue, another queue manager alias and a transmission queue need them all.
const BETWEEN_MAX: usize = 3;

/// The definitions that a name has led through so far.
pub(crate) type Path = SmallVec<[QueueId; BETWEEN_MAX + 2]>;

/// What the names in an object descriptor stand for.
pub(crate) enum Named {
    /// A definition here, and any queue manager aliases that led to it.
    Here(QueueId, Path),
    Elsewhere(Destination),
}

/// The definitions that a name led through.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Route {
    /// The one that was named. It gives the defaults, and MQINQ and MQSET act on it.
    pub(crate) first: QueueId,
    /// The one that holds the messages.
    pub(crate) last: QueueId,
    between: [Option<QueueId>; BETWEEN_MAX],
    /// The sum of their revisions when the name was resolved.
    revision: u64,
}

#[derive(Clone, Debug)]
pub(crate) enum Destination {
    Queue(Route),
    Remote(Arc<Remote>),
    Topic {
        string: Arc<str>,
        /// The alias queue that was named, which gives the defaults.
        alias: Option<Route>,
    },
}

impl Route {
    /// Each definition once, in order.
    pub(crate) fn queues(self) -> impl Iterator<Item = QueueId> {
        let first = (self.first != self.last).then_some(self.first);
        [first].into_iter().chain(self.between).flatten().chain([self.last])
    }
}

impl Destination {
    /// The queue on another member that gives the defaults, if no definition here was named.
    pub(crate) fn advertised_queue(&self) -> Option<&Arc<objects::Object>> {
        let Self::Remote(remote) = self else { return None };
        remote.cluster.as_ref()?.queue.as_ref().filter(|_| remote.route.first == remote.route.last)
    }

    /// What a cluster was asked for, if this leads through one.
    pub(crate) fn sought(&self) -> Option<Sought> {
        if let Self::Remote(remote) = self { Some(remote.cluster.as_ref()?.sought) } else { None }
    }

    pub(crate) fn route(&self) -> Option<Route> {
        match self {
            Self::Queue(route) => Some(*route),
            Self::Remote(remote) => Some(remote.route),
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
        let mut revision = first.revision + last.revision;
        for id in route.between.iter().flatten() {
            revision += self.queues.get(id).ok_or(Reason::Q_DELETED)?.revision;
        }
        if revision != route.revision {
            return Err(Reason::OBJECT_CHANGED);
        }
        Ok((first, last))
    }

    /// The route from the first of `path` to its last.
    pub(crate) fn route_along(&self, path: &[QueueId]) -> Result<Route, Reason> {
        let (first, last) = (path[0], path[path.len() - 1]);
        let middle = path.get(1..path.len() - 1).unwrap_or_default();
        if middle.len() > BETWEEN_MAX {
            return Err(Reason::UNKNOWN_REMOTE_Q_MGR);
        }
        let revisions = [first, last].into_iter().chain(middle.iter().copied());
        Ok(Route {
            first,
            last,
            between: std::array::from_fn(|index| middle.get(index).copied()),
            revision: revisions.map(|id| self.queues[&id].revision).sum(),
        })
    }

    /// Whether a definition between a route's first and last refuses puts.
    pub(super) fn is_inhibited_between(&self, route: Route) -> bool {
        route.between.iter().flatten().any(|id| self.queues[id].settings.put_inhibited)
    }

    /// Resolves the queue manager's name, and then the queue's if that is here.
    pub(crate) fn named(&self, name: &Name, queue_manager: &Name) -> Result<Named, Reason> {
        let mut aliases = Path::new();
        if let Some(remote) = self.way_to(&mut aliases, *name, *queue_manager, "")? {
            return if name.is_blank() {
                Err(Reason::REMOTE_Q_NAME_ERROR)
            } else {
                Ok(Named::Elsewhere(remote))
            };
        }
        match self.catalog.queue(&name.text()) {
            Some(id) => Ok(Named::Here(id, aliases)),
            None if !self.leaves_choice(queue_manager, &aliases) => {
                Err(Reason::UNKNOWN_OBJECT_NAME)
            }
            None => (self.way_through_cluster(&aliases, Sought::Queue, (*name, Name::BLANK))?)
                .map(Named::Elsewhere)
                .ok_or(Reason::UNKNOWN_OBJECT_NAME),
        }
    }

    /// The definition on which a caller needs rights to open these names.
    pub(crate) fn named_queue(&self, name: &Name, queue_manager: &Name) -> Result<QueueId, Reason> {
        match self.named(name, queue_manager)? {
            Named::Here(id, _) => Ok(id),
            Named::Elsewhere(to) => {
                to.route().map(|route| route.first).ok_or(Reason::UNKNOWN_REMOTE_Q_MGR)
            }
        }
    }

    /// Where a put to a name goes, when no handle is opened for it. Only an application's own put
    /// `is_direct`, and no other may reach a command queue, since it would have no sender.
    pub(crate) fn destination(
        &self,
        name: &Name,
        queue_manager: &Name,
        is_direct: bool,
    ) -> Result<Destination, Reason> {
        let destination = match self.named(name, queue_manager)? {
            Named::Here(first, _) if self.queues[&first].object.kind == Kind::ModelQueue => {
                return Err(Reason::Q_TYPE_ERROR);
            }
            Named::Here(first, aliases) => {
                self.resolve(first, aliases, OpenOptions::OUTPUT, is_direct)?
            }
            Named::Elsewhere(remote) => remote,
        };
        match &destination {
            Destination::Remote(remote) if !is_direct && takes_commands(&remote.queue.text()) => {
                Err(Reason::NOT_AUTHORIZED)
            }
            _ => Ok(destination),
        }
    }

    /// Follows an alias or a remote queue's definition. MQINQ and MQSET need no target, so a handle
    /// only for them stops short. `path` has the queue manager aliases that led to `first`.
    pub(crate) fn resolve(
        &self,
        first: QueueId,
        mut path: Path,
        options: OpenOptions,
        is_direct: bool,
    ) -> Result<Destination, Reason> {
        path.insert(0, first);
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
                    alias: Some(self.route_along(&[first])?),
                });
            }
            let Some(id) = self.catalog.queue(target) else {
                let way =
                    self.way_through_cluster(&path, Sought::Queue, (target.into(), Name::BLANK))?;
                return way
                    .filter(|_| access == OpenOptions::OUTPUT)
                    .ok_or(Reason::UNKNOWN_ALIAS_BASE_Q);
            };
            last = &self.queues[&id];
            if matches!(last.object.kind, Kind::AliasQueue | Kind::ModelQueue) {
                return Err(Reason::ALIAS_BASE_Q_TYPE_ERROR);
            }
        }
        if last.object.kind == Kind::RemoteQueue && !access.is_empty() {
            if access != OpenOptions::OUTPUT {
                return Err(Reason::OPTION_NOT_VALID_FOR_TYPE);
            }
            path.extend((last.id != first).then_some(last.id));
            return self.follow_definition(path, &last.object);
        }
        let reads_only = access.is_empty() && !options.contains(OpenOptions::SET);
        if takes_commands(&last.object.name) && !reads_only && !is_direct {
            return Err(Reason::NOT_AUTHORIZED);
        }
        path.push(last.id);
        self.route_along(&path).map(Destination::Queue)
    }
}

/// Whether a queue manager acts on the messages of a queue with this name.
fn takes_commands(queue: &str) -> bool {
    [COMMAND_QUEUE, CLUSTER_COMMAND_QUEUE].contains(&queue)
}
