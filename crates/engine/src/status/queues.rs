//! The state of local queues.

use std::sync::Arc;

use objects::{Kind, Namespace, Object};

use super::{Activity, Turnover};
use crate::{Engine, QueueId, Time, catalog::Entry};

/// A local queue at one moment.
#[derive(Clone, Debug)]
pub struct QueueStatus {
    /// Its id, by which the store knows its pages.
    pub id: QueueId,
    /// Its definition.
    pub object: Arc<Object>,
    /// CURDEPTH.
    pub depth: usize,
    /// The puts and gets that open units of work have made on it.
    pub uncommitted: usize,
    /// The handles that are open for input.
    pub inputs: usize,
    /// The handles that are open for output.
    pub outputs: usize,
    /// When the oldest message that can be got was put. If that one is only on disk, it is when the
    /// oldest of its page was.
    pub oldest: Option<Time>,
    /// Its traffic.
    pub activity: Activity,
}

impl Engine {
    /// The local queues whose names start with `prefix`, in order of name.
    pub fn queue_statuses<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = QueueStatus> {
        self.statuses_of(self.catalog.starting_with(Namespace::Queue, prefix))
    }

    /// Those whose names come after `name`, so that many can be read a few at a time.
    pub fn queue_statuses_after<'a>(&'a self, name: &'a str) -> impl Iterator<Item = QueueStatus> {
        self.statuses_of(self.catalog.after(Namespace::Queue, name))
    }

    /// The puts and the gets of all queues since the start, committed or not.
    pub fn traffic(&self) -> (u64, u64) {
        self.monitoring.traffic
    }

    fn statuses_of<'a>(
        &'a self,
        entries: impl Iterator<Item = &'a Entry>,
    ) -> impl Iterator<Item = QueueStatus> {
        entries
            .filter(|entry| entry.object.kind == Kind::LocalQueue)
            .filter_map(|entry| self.queues.get(&entry.queue?))
            .map(|queue| QueueStatus {
                id: queue.id,
                object: Arc::clone(&queue.object),
                depth: queue.depth.total(),
                uncommitted: queue.uncommitted,
                inputs: queue.opens.input,
                outputs: queue.opens.output,
                oldest: (queue.depth.total() > 0).then(|| queue.messages.oldest()).flatten(),
                activity: queue.activity,
            })
    }

    /// RESET QSTATS: a queue's turnover, which then begins again.
    pub fn reset_turnover(&mut self, now: Time, id: QueueId) -> Option<Turnover> {
        let queue = self.queues.get_mut(&id)?;
        Some(queue.activity.reset(now, queue.depth.total()))
    }
}
