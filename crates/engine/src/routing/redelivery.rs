//! What a queue can be told to do with a message that was backed out. IBM MQ does neither: move it
//! to the backout queue (BOMOVE), and keep it from getters for a growing time (BODELAY).

use mqi::{Descriptor, Name, Reason, consts::MQCA_BACKOUT_REQ_Q_NAME};

use super::Plan;
use crate::{Engine, PageId, Position, QueueId, Time, follow_up::FollowUp, timers::Timer};

impl Engine {
    pub(crate) fn after_backout(&mut self, now: Time, id: QueueId, position: Position) {
        // One that is in memory must not be moved ahead of one that waits for its page.
        let waits = self.is_poison(id, position) && self.timers.has_backed_out(now, id);
        if waits || self.move_or_rest(now, id, position).is_err() {
            self.timers.set(now, Timer::BackedOut(id, position));
        }
    }

    /// The backouts that recovery repeated or made start no rest, but may still be owed a move.
    pub(crate) fn after_recovered_backouts(&mut self, now: Time) {
        self.follow_ups.retain(|follow_up| {
            let &FollowUp::BackedOut(id, position) = follow_up else { return true };
            self.timers.set(now, Timer::MovePoison(id, position));
            false
        });
    }

    pub(crate) fn move_or_rest(
        &mut self,
        now: Time,
        id: QueueId,
        position: Position,
    ) -> Result<(), PageId> {
        if !self.move_if_poison(now, id, position)? {
            self.begin_rest(now, id, position);
        }
        Ok(())
    }

    fn begin_rest(&mut self, now: Time, id: QueueId, position: Position) {
        let Some(queue) = self.queues.get_mut(&id) else { return };
        let Some((first_ms, longest_ms)) = queue.settings.backout_delay_ms else { return };
        let doublings = queue.messages.backout_count(position).clamp(1, 32) - 1;
        if let Some(message) = queue.messages.take(position) {
            queue.resting.insert(position, message);
            let rest_ms = (first_ms << doublings).min(longest_ms.max(first_ms));
            self.timers.set(now.after_ms(rest_ms), Timer::Redeliver(id, position));
        }
    }

    pub(crate) fn end_rest(&mut self, id: QueueId, position: Position) {
        if let Some(message) =
            self.queues.get_mut(&id).and_then(|queue| queue.resting.remove(&position))
        {
            self.release(id, position, message, self.journal.forced);
        }
    }

    fn is_poison(&self, id: QueueId, position: Position) -> bool {
        self.queues.get(&id).is_some_and(|queue| {
            let threshold = queue.settings.backouts_before_move;
            threshold.is_some_and(|limit| queue.messages.backout_count(position) >= limit)
        })
    }

    /// Returns whether the message was moved. With nowhere to go, it stays and is delivered.
    pub(crate) fn move_if_poison(
        &mut self,
        now: Time,
        id: QueueId,
        position: Position,
    ) -> Result<bool, PageId> {
        let Some(queue) = self.queues.get(&id) else { return Ok(false) };
        let poison = self.is_poison(id, position);
        let Some(entry) = poison.then(|| queue.messages.get(position)).flatten() else {
            return Ok(false);
        };
        let message = entry?.message.clone();
        let (own_name, backout_queue) =
            (queue.name, Name::new(queue.object.text(MQCA_BACKOUT_REQ_Q_NAME)));
        let descriptor =
            Descriptor { expiry: message.expiry_left(now), ..message.descriptor.clone() };
        let mut plan = Plan::new(now);
        plan.take(id, position);
        let to = (&backout_queue, &Name::BLANK);
        let moved = backout_queue != own_name
            && self.plan_to_name(&mut plan, to, descriptor.clone(), message.data.clone()).is_ok()
            || {
                let (from, reason) = ((&own_name, &Name::BLANK), Reason::BACKOUT_THRESHOLD_REACHED);
                self.plan_dead_letter(&mut plan, from, reason, descriptor, message.data.clone())
                    .is_ok()
            };
        if moved {
            self.carry_out(plan, None);
        }
        Ok(moved)
    }
}
