//! Delivery delay. A delayed message waits on a staging queue, with a note of where and when it
//! is due, so it is as durable and as transactional as any other.

use mqi::{Descriptor, Name, Reason};

use super::Plan;
use crate::{Engine, Message, Note, PageId, Position, QueueId, Time, timers::Timer};

const STAGING_QUEUE: &str = "SYSTEM.DDELAY.LOCAL.QUEUE";
/// How long a message that can go nowhere stays on the staging queue before the next try.
const RETRY_MS: u64 = 60_000;

impl Engine {
    pub(super) fn plan_delay(
        &mut self,
        plan: &mut Plan,
        target: QueueId,
        message: Message,
        until: Time,
    ) -> Result<(), Reason> {
        let staging = self.catalog.local_queue(STAGING_QUEUE).ok_or(Reason::UNKNOWN_OBJECT_NAME)?;
        let holder = &self.queues[&staging];
        if plan.depth_of(holder) >= holder.settings.depth_max {
            return Err(Reason::Q_FULL);
        }
        let queue = &self.queues[&target];
        let keep = !queue.settings.temporary && !queue.settings.managed;
        plan.place(
            staging,
            message,
            Some(Note::Delayed { until, target, name: keep.then_some(queue.name) }),
        );
        Ok(())
    }

    /// Moves a message that is due. Its queue agreed to take it when it was sent, so it arrives
    /// even if the queue has since filled.
    pub(crate) fn end_delay(
        &mut self,
        now: Time,
        staging: QueueId,
        position: Position,
    ) -> Result<(), PageId> {
        let Some(queue) = self.queues.get(&staging) else { return Ok(()) };
        let (Some(&Note::Delayed { target, name, .. }), Some(entry)) =
            (queue.notes.get(&position), queue.messages.get(position))
        else {
            return Ok(());
        };
        let message = entry?.message.clone();
        if message.expires_at <= now {
            self.expire(now, staging, position);
            return Ok(());
        }
        let descriptor =
            Descriptor { expiry: message.expiry_left(now), ..message.descriptor.clone() };
        let (mut plan, data) = (Plan::new(now), message.data.clone());
        plan.take(staging, position);
        let planned = match name {
            _ if self.queues.contains_key(&target) => {
                self.plan_arrival(&mut plan, target, descriptor, data)
            }
            Some(name) => {
                self.plan_or_dead_letter(&mut plan, (&name, &Name::BLANK), descriptor, data)
            }
            // Its temporary queue or its subscription has gone, and would have taken it along.
            None => Ok(()),
        };
        match planned {
            Ok(()) => _ = self.carry_out(plan, None),
            Err(_) => self.timers.set(now.after_ms(RETRY_MS), Timer::Deliver(staging, position)),
        }
        Ok(())
    }
}
