//! Units of work.

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};

use crate::{ConnectionId, Message, QueueId, Time, queue::Position};

/// Names a unit of work. A number is not used again while the log can still mention it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize,
)]
pub struct UnitId(pub(crate) u64);

/// Puts and gets that take effect together. It holds their messages, which no queue shows.
#[derive(Default)]
pub(crate) struct Unit {
    pub(crate) steps: Vec<Step>,
    /// The time of its first step, unless that was in an earlier run.
    pub(crate) started: Option<Time>,
    /// Whether the log knows of it, because some message in it is persistent.
    pub(crate) logged: bool,
    /// The queues to trigger when it ends, and whether to do so even on a backout.
    pub(crate) triggers: Vec<(QueueId, bool)>,
    /// The connections with a handle that it has moved on in a group.
    pub(crate) in_groups: Vec<ConnectionId>,
    /// Once it is prepared, its branch.
    pub(crate) prepared: Option<mqi::Xid>,
    /// It is a batch in doubt, which its channel will end.
    pub(crate) in_channel: bool,
}

pub(crate) struct Step {
    pub(crate) action: Action,
    pub(crate) queue: QueueId,
    pub(crate) position: Position,
    pub(crate) durable: bool,
    /// `None` once a page holds it, so that the size of a unit is not bounded by memory.
    pub(crate) message: Option<Arc<Message>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Put,
    Get,
}

impl Unit {
    /// What MAXUMSGS limits.
    pub(crate) fn size(&self) -> usize {
        self.steps.len() + self.triggers.len()
    }

    pub(crate) fn push(&mut self, step: Step) {
        self.logged |= step.durable;
        self.steps.push(step);
    }
}
