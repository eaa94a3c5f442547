//! Sends a message another way, when its channel is down and it is not bound to it.
//!
//! A batch that is in doubt is in a unit of work, where nothing here can see it.

use std::sync::Arc;

use mqi::{Descriptor, Name, Reason, Token};

use super::{CLUSTER_TRANSMISSION_QUEUE, Sought};
use crate::{
    Engine, Position, Time,
    routing::{Destination, Path, Plan},
};

impl Engine {
    /// Moves a message that has just been browsed on the cluster transmission queue, if it may move
    /// and has a way that is not down. Returns whether it did.
    pub fn reallocate(&mut self, now: Time, token: Token) -> bool {
        let moved = self.plan_reallocation(now, token).map(|plan| self.carry_out(plan, None));
        self.settle(now);
        moved.is_some()
    }

    fn plan_reallocation(&mut self, now: Time, token: Token) -> Option<Plan> {
        let holder = self.catalog.local_queue(CLUSTER_TRANSMISSION_QUEUE)?;
        let position = Position::of_token(token, holder)?;
        let waiting = Arc::clone(&self.queues[&holder].messages.get(position)?.ok()?.message);
        let mark = waiting.descriptor.appl_origin_data;
        let sought =
            [Sought::Queue, Sought::QueueManager].into_iter().find(|it| it.mark() == mark)?;
        let (header, message) = waiting.unwrapped().ok()?;
        let open = self.reopen(sought, header.remote_q_name, header.remote_q_mgr_name).ok()??;
        if self.shortlist(&open).ok()?[0].is_down() {
            return None;
        }
        let descriptor = Descriptor { expiry: waiting.expiry_left(now), ..message.descriptor };
        let (way, mut plan) = (self.choose(&open, false).ok()?, Plan::new(now));
        plan.take(holder, position);
        self.plan_resolved(&mut plan, &way, descriptor, message.data).ok()?;
        Some(plan)
    }

    /// A queue here is an instance only if it is in a cluster.
    fn reopen(
        &self,
        sought: Sought,
        queue: Name,
        queue_manager: Name,
    ) -> Result<Option<Destination>, Reason> {
        let local = (sought == Sought::Queue)
            .then(|| self.destination(&queue, &self.catalog.name, false).ok())
            .flatten()
            .filter(|local| {
                self.shared_definition(local).is_some_and(|it| it.name == queue.text())
            });
        match local {
            Some(local) => Ok(Some(local)),
            None => self.way_through_cluster(&Path::new(), sought, (queue, queue_manager)),
        }
    }
}
