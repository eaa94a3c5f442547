//! Where a message would go, without putting one.

use std::sync::Arc;

use mqi::{Name, Reason};
use objects::Object;

use crate::{Engine, OpenRequest, Time, routing::Destination};

/// The way of a message through one queue manager.
#[derive(Clone, Debug)]
pub struct Trace {
    /// The definitions that it passes, ending with the queue that would hold it.
    pub definitions: Vec<Arc<Object>>,
    /// How many messages that queue has.
    pub depth: usize,
    /// In a cluster, the members that take turns at its messages. It goes to the first.
    pub members: Vec<String>,
    /// Where it is then bound for.
    pub terminus: Terminus,
}

/// The end of a [`Trace`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Terminus {
    /// It has arrived.
    Here,
    /// It is published on this topic.
    Topic(Arc<str>),
    /// It waits to be sent to this queue, perhaps by one channel of several that share its queue.
    Remote { queue: Name, queue_manager: Name, channel: Option<String> },
}

impl Engine {
    /// Resolves names as a put would, or one that `has_arrived` over a channel.
    pub fn trace(
        &self,
        now: Time,
        request: &OpenRequest,
        has_arrived: bool,
    ) -> Result<Trace, Reason> {
        let mut destination = (self.destination(&request.name, &request.queue_manager, true))
            .map_err(|reason| self.unless_unanswered(now, request, reason))?;
        let mut members = Vec::new();
        if self.is_open_to_choice(request, &destination, has_arrived) {
            members.extend(self.shortlist(&destination)?.iter().map(|way| way.member.to_owned()));
            destination = self.foresee(&destination)?;
        }
        let terminus = match &destination {
            Destination::Queue(_) => Terminus::Here,
            Destination::Topic { string, .. } => Terminus::Topic(Arc::clone(string)),
            Destination::Remote(remote) => Terminus::Remote {
                queue: remote.queue,
                queue_manager: remote.queue_manager,
                channel: remote.channel.map(|name| name.text().into_owned()),
            },
        };
        let path = destination.route().into_iter().flat_map(|route| route.queues());
        let queues: Vec<_> = path.map(|id| &self.queues[&id]).collect();
        Ok(Trace {
            definitions: queues.iter().map(|queue| Arc::clone(&queue.object)).collect(),
            depth: queues.last().map_or(0, |queue| queue.depth.total()),
            members,
            terminus,
        })
    }
}
