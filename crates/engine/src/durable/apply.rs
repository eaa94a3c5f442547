//! What each record does.

use std::sync::Arc;

use objects::{Namespace, Object};

use super::{Corrupt, Lsn, Record};
use crate::{
    Engine, Message, QueueId, catalog,
    queue::{Entry, Keys, Position, Queue, Settings},
    unit::{Action, Step, UnitId},
};

const NO_QUEUE: Corrupt = Corrupt::Inconsistent("a queue that does not exist");
const NO_MESSAGE: Corrupt = Corrupt::Inconsistent("a message that is not on its queue");
const NO_UNIT: Corrupt = Corrupt::Inconsistent("a unit of work that is not open");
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
            Record::Put { message, .. } => message.descriptor.is_persistent(),
            Record::Get { queue, position, .. } => match self.queues[queue].messages.get(*position)
            {
                Some(Ok(entry)) => entry.message.descriptor.is_persistent(),
                _ => true,
            },
            Record::Commit { unit } | Record::Backout { unit } => self.units[unit].logged,
            _ => true,
        }
    }

    /// Changes the state. Messages that this makes available may be shown once `lsn` is durable.
    pub(super) fn apply(&mut self, record: Record, lsn: Lsn) -> Result<(), Corrupt> {
        match record {
            Record::Start { run } => {
                self.counters.run = run;
                let mut open: Vec<_> = self.units.keys().copied().collect();
                open.sort_unstable();
                return open.into_iter().try_for_each(|unit| self.end_unit(unit, Action::Get, lsn));
            }
            Record::LeaseIds { below_block } => self.counters.id_blocks = below_block,
            Record::Define { object, queue } => self.apply_define(object, queue),
            Record::Delete { namespace, name } => self.apply_delete(namespace, &name)?,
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
                queue.depth += queue.messages.restore_page(summary).ok_or(POSITION_USED)?;
            }
            Record::PagedPut { queue, position, unit } => {
                self.recorded_queue(queue)?.messages.take(position).ok_or(NO_MESSAGE)?;
                self.enlist(unit, Step { action: Action::Put, queue, position, message: None });
            }
            Record::Backouts { queue, position, count } => {
                self.recorded_queue(queue)?.messages.backouts.insert(position, count);
            }
        }
        Ok(())
    }

    fn apply_define(&mut self, object: Arc<Object>, queue: Option<QueueId>) {
        if let Some(id) = queue {
            self.counters.queues = self.counters.queues.max(id.0);
            let keys = Keys { seed: self.tuning.seed };
            (self.queues.entry(id))
                .and_modify(|queue| queue.redefine(Arc::clone(&object)))
                .or_insert_with(|| Queue::new(id, Arc::clone(&object), keys));
        }
        self.catalog.insert(catalog::Entry { object, queue });
    }

    fn apply_delete(&mut self, namespace: Namespace, name: &str) -> Result<(), Corrupt> {
        let entry = self.catalog.remove(namespace, name);
        let entry = entry.ok_or(Corrupt::Inconsistent("an object that does not exist"))?;
        if let Some(queue) = entry.queue {
            self.apply_clear(queue)?;
            self.queues.remove(&queue);
        }
        Ok(())
    }

    fn apply_clear(&mut self, id: QueueId) -> Result<(), Corrupt> {
        let queue = self.queues.get_mut(&id).ok_or(NO_QUEUE)?;
        queue.messages.summaries().for_each(|page| self.cache.remove(page.id));
        queue.messages.clear();
        queue.claims = Default::default();
        queue.depth = 0;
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
        queue.depth += 1;
        let message = Some(message);
        match unit {
            Some(unit) => {
                self.enlist(unit, Step { action: Action::Put, queue: id, position, message })
            }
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
        let message = queue.messages.take(position).ok_or(NO_MESSAGE)?;
        queue.claims.release(position);
        queue.depth -= 1;
        match unit {
            Some(unit) => {
                self.enlist(unit, Step { action: Action::Get, queue: id, position, message })
            }
            None => self.forget(id, position),
        }
        Ok(())
    }

    fn enlist(&mut self, unit: UnitId, step: Step) {
        self.counters.units = self.counters.units.max(unit.0);
        self.queue_mut(step.queue).uncommitted += 1;
        self.units.entry(unit).or_default().push(step);
    }

    /// Ends a unit of work. The messages of the steps that are `kept` become available, and the
    /// others are gone: a commit keeps the puts, and a backout the gets.
    fn end_unit(&mut self, unit: UnitId, kept: Action, lsn: Lsn) -> Result<(), Corrupt> {
        for step in self.units.remove(&unit).ok_or(NO_UNIT)?.steps {
            // A temporary queue can be deleted under uncommitted work.
            let Some(queue) = self.queues.get_mut(&step.queue) else { continue };
            queue.uncommitted -= 1;
            match (kept, step.action) {
                (Action::Get, Action::Put) => queue.depth -= 1,
                (Action::Get, Action::Get) => {
                    queue.depth += 1;
                    let count = queue.messages.backouts.entry(step.position).or_default();
                    *count = count.saturating_add(1);
                }
                (Action::Put, _) => {}
            }
            if step.action == kept {
                self.release(step.queue, step.position, step.message, lsn);
            } else {
                self.forget(step.queue, step.position);
            }
        }
        Ok(())
    }

    fn release(
        &mut self,
        id: QueueId,
        position: Position,
        message: Option<Arc<Message>>,
        lsn: Lsn,
    ) {
        let entry = message.map(|message| Entry { message, visible_at: lsn });
        self.queue_mut(id).release(position, entry);
        self.announce(id, position);
    }

    fn forget(&mut self, id: QueueId, position: Position) {
        if let Some(page) = self.queue_mut(id).messages.forget(position) {
            self.cache.remove(page);
        }
    }

    fn recorded_queue(&mut self, id: QueueId) -> Result<&mut Queue, Corrupt> {
        self.queues.get_mut(&id).ok_or(NO_QUEUE)
    }
}
