//! What each record does.

use std::sync::Arc;

use mqi::consts::MQMON_ON;
use objects::{Kind, Namespace, Object};

use super::{Corrupt, Lsn, Record};
use crate::{
    Engine, Message, Note, QueueId,
    calls::{Branch, Stage},
    catalog,
    follow_up::FollowUp,
    monitoring::Deed,
    pubsub::subscription_id,
    queue::{Entry, Position, Queue, Settings},
    timers::Timer,
    unit::{Action, Step, Unit, UnitId},
};

const NO_QUEUE: Corrupt = Corrupt::Inconsistent("a queue that does not exist");
const NO_MESSAGE: Corrupt = Corrupt::Inconsistent("a message that is not on its queue");
const NO_UNIT: Corrupt = Corrupt::Inconsistent("a unit of work that is not open");
const NO_BODY: Corrupt = Corrupt::Inconsistent("a body that was not logged");
const POSITION_USED: Corrupt = Corrupt::Inconsistent("a place on a queue that was already used");

impl Engine {
    /// Whether a change that is about to be applied must survive a restart.
    pub(super) fn is_durable(&self, record: &Record) -> bool {
        let is_permanent = |queue| !self.queues[queue].settings.temporary;
        match record {
            Record::Define { object, .. } => !Settings::is_temporary(object),
            Record::Delete { namespace, name } => (self.catalog.get(*namespace, name))
                .is_some_and(|entry| !Settings::is_temporary(&entry.object)),
            Record::Clear { queue } => is_permanent(queue),
            Record::Put { message, .. } => message.is_durable(),
            Record::Get { queue, position, .. } => {
                self.queues[queue].messages.is_durable(*position)
            }
            Record::Commit { unit } | Record::Backout { unit } => self.units[unit].logged,
            _ => true,
        }
    }

    /// Changes the state. Messages that this makes available may be shown once `lsn` is durable.
    pub(super) fn apply(&mut self, record: Record, lsn: Lsn) -> Result<(), Corrupt> {
        match record {
            Record::Start { run } => {
                self.counters.run = run;
                self.journal.drop_bodies();
                let mut open: Vec<_> = (self
                    .units
                    .iter()
                    .filter(|(_, work)| work.prepared.is_none() && !work.in_channel))
                .map(|(&unit, _)| unit)
                .collect();
                open.sort_unstable();
                return open.into_iter().try_for_each(|unit| self.end_unit(unit, Action::Get, lsn));
            }
            Record::LeaseIds { below_block } => self.counters.id_blocks = below_block,
            Record::Define { object, queue } => self.apply_define(object, queue)?,
            Record::Delete { namespace, name } => self.apply_delete(namespace, &name)?,
            Record::Clear { queue } if self.recorded_queue(queue)?.uncommitted > 0 => {
                return Err(Corrupt::Inconsistent("the clearing of a queue with uncommitted work"));
            }
            Record::Clear { queue } => self.apply_clear(queue)?,
            Record::Put { queue, position, unit, message } => {
                self.apply_put(queue, position, unit, message, lsn)?;
            }
            Record::Get { queue, position, unit } => self.apply_get(queue, position, unit)?,
            Record::Commit { unit } => self.end_unit(unit, Action::Put, lsn)?,
            Record::Backout { unit } => self.end_unit(unit, Action::Get, lsn)?,
            Record::Counters(counters) => self.counters = counters,
            Record::Page { queue, summary } => {
                let queue = self.recorded_queue(queue)?;
                let restored = queue.messages.restore_page(summary.clone());
                restored.then_some(()).ok_or(POSITION_USED)?;
                summary.positions().for_each(|position| queue.depth.add(position));
            }
            Record::PagedPut { queue, position, unit } => {
                self.recorded_queue(queue)?.messages.take(position).ok_or(NO_MESSAGE)?;
                self.enlist(
                    unit,
                    Step { action: Action::Put, queue, position, durable: true, message: None },
                );
            }
            Record::Backouts { queue, position, count } => {
                self.recorded_queue(queue)?.messages.backouts.insert(position, count);
            }
            Record::Unit { unit } => self.units.entry(unit).or_default().logged = true,
            Record::Note { queue, position, note } => {
                let holder = self.recorded_queue(queue)?;
                holder.notes.insert(position, note);
                if holder.messages.get(position).is_some() {
                    self.heed_note(queue, position);
                }
            }
            Record::Prepare { unit, xid } => {
                let work = self.logged_unit(unit);
                work.prepared = Some(xid.clone());
                if std::mem::take(&mut work.in_channel) {
                    self.release_batch(unit);
                }
                self.branches.insert(xid, Branch { unit, stage: Stage::Prepared });
            }
            Record::Resolve { unit, xid, committed } => {
                self.end_unit(unit, if committed { Action::Put } else { Action::Get }, lsn)?;
                self.branches.insert(xid, Branch { unit, stage: Stage::Heuristic { committed } });
            }
            Record::Index { queue, run } => {
                self.recorded_queue(queue)?.messages.paged_index.restore(run)
            }
            Record::Chunk { start, bytes } => {
                let earlier = std::mem::take(&mut self.journal.staged);
                let mut body = if start == 0 { Vec::new() } else { Vec::from(earlier) };
                if body.len() != start as usize {
                    return Err(Corrupt::Inconsistent("a chunk that is out of order"));
                }
                body.extend_from_slice(&bytes);
                self.journal.staged = body.into();
            }
            Record::PutStaged { queue, position, unit, mut message, part } => {
                let body = &self.journal.staged;
                let data = body.get(part.start as usize..part.end as usize);
                message.restore_tail(body.slice_ref(data.ok_or(NO_BODY)?));
                self.apply_put(queue, position, unit, message, lsn)?;
            }
            Record::PutCopy { queue, position, unit, mut message, shared } => {
                let last = &self.journal.last_put;
                let start = last.len().checked_sub(shared as usize).ok_or(NO_BODY)?;
                message.restore_tail(last.slice(start..));
                self.apply_put(queue, position, unit, message, lsn)?;
            }
            Record::Bodies(bodies) => self.bodies.push(bodies),
            Record::Channel { key, saved } => self.apply_channel(key, saved.map(|saved| *saved)),
            Record::Batch { key, saved, unit, committed } => {
                self.logged_unit(unit).in_channel = false;
                self.apply_channel(key, Some(*saved));
                self.end_unit(unit, if committed { Action::Put } else { Action::Get }, lsn)?;
            }
            Record::Forget { xid } => _ = self.branches.remove(&xid),
            Record::Advert { cluster, advert } => {
                self.apply_to_cluster(&cluster, cluster::Change::Keep(*advert));
            }
            Record::ForgetAdvert { cluster, key } => {
                self.apply_to_cluster(&cluster, cluster::Change::Forget(*key));
            }
        }
        Ok(())
    }

    fn apply_define(&mut self, object: Arc<Object>, queue: Option<QueueId>) -> Result<(), Corrupt> {
        match object.kind {
            Kind::Topic => self.topics.define(&object),
            Kind::Authority => self.authorities.insert(&object),
            Kind::Subscription => self
                .index_subscription(&object)
                .map_err(|_| Corrupt::Inconsistent("a topic or a selector that cannot be read"))?,
            _ => {}
        }
        if let Some(id) = queue {
            self.counters.queues = self.counters.queues.max(id.0);
            (self.queues.entry(id))
                .and_modify(|queue| queue.redefine(Arc::clone(&object)))
                .or_insert_with(|| Queue::new(id, Arc::clone(&object)));
            match self.queues[&id].settings.trigger {
                Some(_) => self.triggered_queues.insert(id),
                None => self.triggered_queues.remove(&id),
            };
            let settings = &self.queues[&id].settings;
            match [settings.statistics, settings.accounting].contains(&MQMON_ON) {
                true => self.monitoring.counted_queues.insert(id),
                false => self.monitoring.counted_queues.remove(&id),
            };
        }
        self.note_for_clusters(&object);
        self.catalog.insert(catalog::Entry { object, queue });
        Ok(())
    }

    fn apply_delete(&mut self, namespace: Namespace, name: &str) -> Result<(), Corrupt> {
        let entry = self.catalog.remove(namespace, name);
        let entry = entry.ok_or(Corrupt::Inconsistent("an object that does not exist"))?;
        self.note_for_clusters(&entry.object);
        match entry.object.kind {
            Kind::Topic => self.topics.delete(&entry.object),
            Kind::Authority => self.authorities.remove(&entry.object),
            Kind::Subscription => _ = self.subscriptions.remove(&subscription_id(&entry.object)),
            _ => {}
        }
        if let Some(id) = entry.queue {
            self.apply_clear(id)?;
            self.triggered_queues.remove(&id);
            self.monitoring.counted_queues.remove(&id);
            // A temporary or a managed queue can be deleted under uncommitted work.
            if self.queues.remove(&id).is_some_and(|queue| queue.uncommitted > 0) {
                self.units.values_mut().for_each(|unit| unit.steps.retain(|step| step.queue != id));
            }
        }
        Ok(())
    }

    fn apply_clear(&mut self, id: QueueId) -> Result<(), Corrupt> {
        let queue = self.queues.get_mut(&id).ok_or(NO_QUEUE)?;
        queue.messages.pages().for_each(|page| _ = self.cache.remove(page.id));
        queue.messages.clear();
        queue.claims = Default::default();
        queue.depth = Default::default();
        queue.resting.clear();
        queue.senders.clear();
        for (position, note) in std::mem::take(&mut queue.notes) {
            self.drop_note(id, position, &note);
        }
        Ok(())
    }

    fn apply_put(
        &mut self,
        id: QueueId,
        position: Position,
        unit: Option<UnitId>,
        message: Arc<Message>,
        lsn: Lsn,
    ) -> Result<(), Corrupt> {
        let queue = self.recorded_queue(id)?;
        if !queue.messages.reserve(position) {
            return Err(POSITION_USED);
        }
        queue.depth.add(position);
        self.memory.add(&message);
        let (durable, message) = (message.is_durable(), Some(message));
        match unit {
            Some(unit) => self
                .enlist(unit, Step { action: Action::Put, queue: id, position, durable, message }),
            None => self.release(id, position, message, lsn),
        }
        Ok(())
    }

    fn apply_get(
        &mut self,
        id: QueueId,
        position: Position,
        unit: Option<UnitId>,
    ) -> Result<(), Corrupt> {
        let queue = self.recorded_queue(id)?;
        let durable = queue.messages.is_durable(position);
        let message = queue.messages.take(position).ok_or(NO_MESSAGE)?;
        queue.claims.release(position);
        queue.depth.remove(position);
        match unit {
            Some(unit) => self
                .enlist(unit, Step { action: Action::Get, queue: id, position, durable, message }),
            None => self.forget(id, position, message),
        }
        Ok(())
    }

    /// A unit that a record names. The log has not heard of one whose messages are all non-persistent.
    pub(crate) fn logged_unit(&mut self, unit: UnitId) -> &mut Unit {
        self.counters.units = self.counters.units.max(unit.0);
        let work = self.units.entry(unit).or_default();
        work.logged = true;
        work
    }

    fn enlist(&mut self, unit: UnitId, step: Step) {
        self.counters.units = self.counters.units.max(unit.0);
        self.queue_mut(step.queue).uncommitted += 1;
        self.units.entry(unit).or_default().push(step);
    }

    /// Ends a unit of work. The messages of the steps that are `kept` become available, and the
    /// others are gone: a commit keeps the puts, and a backout the gets.
    fn end_unit(&mut self, unit: UnitId, kept: Action, lsn: Lsn) -> Result<(), Corrupt> {
        let (id, unit) = (unit, self.units.remove(&unit).ok_or(NO_UNIT)?);
        self.end_orders(id, &unit.in_groups, kept == Action::Put);
        if unit.in_channel {
            self.release_batch(id);
        }
        if let Some(xid) = &unit.prepared {
            self.branches.remove(xid);
        }
        let due = unit.triggers.into_iter().filter(|&(_, always)| always || kept == Action::Put);
        self.follow_ups.extend(due.map(|(queue, _)| FollowUp::Trigger(queue)));
        let mut backed_out = Vec::new();
        for step in unit.steps {
            if kept == Action::Get {
                let is_put = step.action == Action::Put;
                self.count_on(step.queue, if is_put { Deed::PutUndone } else { Deed::GetUndone });
            }
            let queue = self.queues.get_mut(&step.queue).ok_or(NO_QUEUE)?;
            queue.uncommitted -= 1;
            match (kept, step.action) {
                (Action::Get, Action::Put) => queue.depth.remove(step.position),
                (Action::Get, Action::Get) => {
                    queue.depth.add(step.position);
                    let count = queue.messages.backouts.entry(step.position).or_default();
                    *count = count.saturating_add(1);
                    let settings = &queue.settings;
                    if settings.backouts_before_move.is_some()
                        || settings.backout_delay_ms.is_some()
                    {
                        backed_out.push((step.queue, step.position));
                    }
                }
                (Action::Put, _) => {}
            }
            if step.action == kept {
                self.release(step.queue, step.position, step.message, lsn);
            } else {
                self.forget(step.queue, step.position, step.message);
            }
        }
        // In their queues' order, and ahead of every offer, or a waiting get would have one first.
        backed_out.sort_unstable();
        for (queue, position) in backed_out.into_iter().rev() {
            self.follow_ups.push_front(FollowUp::BackedOut(queue, position));
        }
        Ok(())
    }

    pub(crate) fn release(
        &mut self,
        id: QueueId,
        position: Position,
        message: Option<Arc<Message>>,
        lsn: Lsn,
    ) {
        let entry = message.map(|message| Entry { message, visible_at: lsn });
        self.queue_mut(id).release(position, entry);
        self.announce(id, position);
        self.heed_note(id, position);
    }

    /// Acts on the note, if any, of a message that is available.
    fn heed_note(&mut self, id: QueueId, position: Position) {
        match self.queues[&id].notes.get(&position) {
            Some(Note::Retained { .. }) => {
                self.follow_ups.push_back(FollowUp::Retain(id, position))
            }
            Some(&Note::Delayed { until, .. }) => {
                self.timers.set(until, Timer::Deliver(id, position))
            }
            None => {}
        }
    }

    fn drop_note(&mut self, id: QueueId, position: Position, note: &Note) {
        match note {
            Note::Retained { topic } if self.topics.retained.get(topic) == Some(&position) => {
                self.topics.retained.remove(topic);
            }
            Note::Retained { .. } => {}
            &Note::Delayed { until, .. } => self.timers.cancel(until, Timer::Deliver(id, position)),
        }
    }

    fn forget(&mut self, id: QueueId, position: Position, message: Option<Arc<Message>>) {
        if let Some(message) = message.filter(|_| !self.queues[&id].messages.has_page(position)) {
            self.memory.remove(&message);
        }
        let queue = self.queue_mut(id);
        queue.senders.remove(&position);
        let (page, note) = (queue.messages.forget(position), queue.notes.remove(&position));
        page.into_iter().for_each(|page| _ = self.cache.remove(page));
        note.into_iter().for_each(|note| self.drop_note(id, position, &note));
    }

    fn recorded_queue(&mut self, id: QueueId) -> Result<&mut Queue, Corrupt> {
        self.queues.get_mut(&id).ok_or(NO_QUEUE)
    }
}
