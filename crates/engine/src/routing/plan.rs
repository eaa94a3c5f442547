//! Changes to queues that have been checked, and are to happen together.

use std::{collections::BTreeMap, sync::Arc};

use mqi::{Id, PutOptions, Reason};
use smallvec::SmallVec;

use crate::{
    COMMAND_QUEUE, ConnectionId, Engine, Lsn, Message, Note, Position, QueueId, Record, Time,
    monitoring::{Deed, Size},
    queue::Queue,
    unit::UnitId,
};

/// The highest subscription level, at which publications start unless a put says otherwise.
const TOP_LEVEL: i32 = 9;

pub(crate) struct Plan {
    pub(crate) now: Time,
    pub(crate) manner: Manner,
    pub(super) changes: SmallVec<[Change; 1]>,
    /// What the first `counted` changes add to each queue's depth. It is brought up to date only
    /// when asked, so that a plain put allocates nothing.
    growth: BTreeMap<QueueId, isize>,
    counted: usize,
    /// The subscriptions that it sends a copy to.
    pub(crate) subscribers: Vec<Id>,
}

/// How the message that is being planned is to be sent.
#[derive(Clone, Copy)]
pub(crate) struct Manner {
    pub(crate) options: PutOptions,
    pub(crate) publisher: Option<ConnectionId>,
    pub(crate) level: i32,
    pub(crate) delay_until: Option<Time>,
    /// False for a streamed copy, so that streams cannot go round in a circle.
    pub(super) streams: bool,
    /// False for a trigger message, for the same reason.
    pub(super) triggers: bool,
    /// False for an event, for the same reason.
    pub(crate) events: bool,
    pub(crate) put1: bool,
    /// True for a publication from another member, which goes no further.
    pub(crate) is_from_afar: bool,
}

pub(super) enum Change {
    Take(QueueId, Position),
    Place { queue: QueueId, message: Arc<Message>, note: Option<Note> },
}

impl Change {
    fn growth(&self) -> (QueueId, isize) {
        match *self {
            Self::Take(queue, _) => (queue, -1),
            Self::Place { queue, .. } => (queue, 1),
        }
    }
}

impl Default for Manner {
    fn default() -> Self {
        let options = PutOptions::empty();
        Self {
            options,
            publisher: None,
            level: TOP_LEVEL,
            delay_until: None,
            streams: true,
            triggers: true,
            events: true,
            put1: false,
            is_from_afar: false,
        }
    }
}

impl Plan {
    pub(crate) fn new(now: Time) -> Self {
        Self {
            now,
            manner: Manner::default(),
            changes: SmallVec::new(),
            growth: BTreeMap::new(),
            counted: 0,
            subscribers: Vec::new(),
        }
    }

    /// The depth that a queue will have after the changes so far.
    pub(super) fn depth_of(&mut self, queue: &Queue) -> usize {
        for (id, growth) in self.changes[self.counted..].iter().map(Change::growth) {
            *self.growth.entry(id).or_default() += growth;
        }
        self.counted = self.changes.len();
        queue.depth.total().saturating_add_signed(self.growth.get(&queue.id).copied().unwrap_or(0))
    }

    pub(crate) fn take(&mut self, queue: QueueId, position: Position) {
        self.changes.push(Change::Take(queue, position));
    }

    pub(crate) fn place(&mut self, queue: QueueId, message: Message, note: Option<Note>) {
        self.changes.push(Change::Place { queue, message: Arc::new(message), note });
    }

    /// Plans a part, such as a report, that is sent in its own manner. If that fails, the plan is
    /// left as it was.
    pub(crate) fn aside<T>(
        &mut self,
        part: impl FnOnce(&mut Self) -> Result<T, Reason>,
    ) -> Result<T, Reason> {
        let plain = Manner {
            streams: self.manner.streams,
            triggers: self.manner.triggers,
            events: self.manner.events,
            ..Manner::default()
        };
        let manner = std::mem::replace(&mut self.manner, plain);
        let result = self.attempt(part);
        self.manner = manner;
        result
    }

    /// Plans a part. If that fails, the plan is left as it was.
    pub(crate) fn attempt<T>(
        &mut self,
        part: impl FnOnce(&mut Self) -> Result<T, Reason>,
    ) -> Result<T, Reason> {
        let (length, subscribers) = (self.changes.len(), self.subscribers.len());
        part(self).inspect_err(|_| {
            self.truncate(length);
            self.subscribers.truncate(subscribers);
        })
    }

    fn truncate(&mut self, length: usize) {
        let kept = self.counted.min(length);
        for (id, growth) in self.changes[kept..self.counted].iter().map(Change::growth) {
            *self.growth.entry(id).or_default() -= growth;
        }
        self.counted = kept;
        self.changes.truncate(length);
    }
}

impl Engine {
    /// Makes a plan's changes within `unit`, or with none at once. Returns what to wait for.
    pub(crate) fn carry_out(&mut self, plan: Plan, unit: Option<UnitId>) -> Lsn {
        let single =
            matches!(plan.changes[..], [] | [Change::Take(..) | Change::Place { note: None, .. }]);
        let own_unit = (unit.is_none() && !single).then(|| self.begin_unit());
        let unit = unit.or(own_unit);
        if let Some(work) = unit.and_then(|unit| self.units.get_mut(&unit)) {
            work.started.get_or_insert(plan.now);
        }
        for id in &plan.subscribers {
            self.subscriptions.get_mut(id).into_iter().for_each(|to| to.deliveries.add(plan.now));
        }
        let mut lsn = Lsn::default();
        for change in plan.changes {
            lsn = lsn.max(match change {
                Change::Take(queue, position) => {
                    self.count_on(queue, Deed::Left);
                    self.record(Record::Get { queue, position, unit })
                }
                Change::Place { queue, message, note } => {
                    let (run, put1) = (self.counters.run, plan.manner.put1);
                    self.count_on(queue, Deed::Put { size: Size::of(&message), put1 });
                    self.monitoring.traffic.0 += 1;
                    let holder = self.queue_mut(queue);
                    let position = holder.next_position(&message, run);
                    let depth = holder.depth.total();
                    holder.activity.put(plan.now, depth + 1);
                    if depth == 0 {
                        holder.served_at = plan.now;
                    }
                    if let Some(sender) =
                        plan.manner.publisher.filter(|_| holder.object.name == COMMAND_QUEUE)
                    {
                        let sender = Arc::clone(&self.connections[sender.0].identity);
                        self.queue_mut(queue).senders.insert(position, sender);
                    }
                    let durable = message.is_durable();
                    let lsn = self.record(Record::Put { queue, position, unit, message });
                    if let Some(note) = note {
                        self.record_if(durable, Record::Note { queue, position, note });
                    }
                    if plan.manner.triggers {
                        self.trigger_for_put(plan.now, queue, position, unit);
                    }
                    if plan.manner.events && self.catalog.switches.performance {
                        self.watch_put(plan.now, queue);
                    }
                    lsn
                }
            });
        }
        own_unit.map_or(lsn, |unit| self.record(Record::Commit { unit }))
    }
}
