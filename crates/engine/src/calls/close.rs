//! MQCLOSE, which may delete a dynamic queue.

use mqi::{CloseOptions, Id, OpenOptions, Reason, consts::*};
use objects::Namespace;

use super::several;
use crate::{
    ConnectionId, Engine, Hobj, QueueId, Time,
    handle::{Handle, HandleId, Target},
    monitoring::ObjectCall,
    queue::Marker,
};

const DELETE: CloseOptions = CloseOptions::DELETE.union(CloseOptions::DELETE_PURGE);
const KEEP_OR_REMOVE: CloseOptions = CloseOptions::KEEP_SUB.union(CloseOptions::REMOVE_SUB);

impl Engine {
    /// MQCLOSE. Returns a warning, or [`Reason::NONE`]. If it fails, the handle stays open.
    pub fn close(
        &mut self,
        now: Time,
        connection: ConnectionId,
        hobj: Hobj,
        options: CloseOptions,
    ) -> Result<Reason, Reason> {
        let subject = self.subject(connection, hobj);
        let result = self.close_handle(now, connection, hobj, options);
        self.count_call(connection, ObjectCall::Close, subject, result.is_err());
        result
    }

    pub(super) fn close_handle(
        &mut self,
        now: Time,
        connection: ConnectionId,
        hobj: Hobj,
        options: CloseOptions,
    ) -> Result<Reason, Reason> {
        let id = HandleId { connection, hobj };
        let handle = self.connections[connection.0].handle(hobj)?;
        if !CloseOptions::all().contains(options)
            || several((options & (DELETE | KEEP_OR_REMOVE)).bits())
        {
            return Err(Reason::OPTIONS_ERROR);
        }
        let doomed = self.queue_to_delete(handle, options)?;
        if let Some(queue) = doomed.filter(|_| !handle.created) {
            let name = self.queues[&queue].name;
            self.authorize_deletion(connection, queue)
                .inspect_err(|_| self.report_unauthorized_close(now, connection, &name.text()))?;
        }
        let handle = self.connections[connection.0].handle(hobj)?;
        match handle.target {
            Target::Subscription { id, counted } => {
                self.leave_subscription(connection, id, counted, options)?
            }
            _ if options.intersects(KEEP_OR_REMOVE) => {
                return Err(Reason::OPTION_NOT_VALID_FOR_TYPE);
            }
            _ => {}
        }
        self.stop_waiting(id);
        self.unlock(id);
        let handle = self.connections[connection.0].remove(hobj);
        self.count_open(&handle, -1);
        if let Some(queue) = handle.route().and_then(|route| self.queues.get_mut(&route.last)) {
            queue.scans.remove(&id);
            if handle.options.contains(OpenOptions::BROWSE) {
                queue.claims.unmark_all(Marker::Handle(id));
            }
            if handle.options.contains(OpenOptions::CO_OP) && queue.opens.co_op == 0 {
                queue.claims.unmark_all(Marker::CoOp);
            }
        }
        if let Some(queue) = doomed {
            let name = self.queues[&queue].object.name.clone();
            self.remove_object(Namespace::Queue, name);
        }
        if let Some(route) = handle.route() {
            self.delete_if_abandoned(route.last);
            if handle.is_input() {
                self.trigger_for_close(now, route.last);
            }
        }
        self.settle(now);
        Ok(handle.orders.warning_at_close())
    }

    /// A non-durable subscription ends with its last user, and a durable one when it is told to.
    fn leave_subscription(
        &mut self,
        connection: ConnectionId,
        id: Id,
        counted: bool,
        options: CloseOptions,
    ) -> Result<(), Reason> {
        let Some(subscription) = self.subscriptions.get_mut(&id).filter(|_| counted) else {
            return Ok(());
        };
        let remove = options.contains(CloseOptions::REMOVE_SUB);
        if options.contains(CloseOptions::KEEP_SUB) && !subscription.durable {
            return Err(Reason::OPTION_NOT_VALID_FOR_TYPE);
        } else if remove && subscription.durable && subscription.users.len() > 1 {
            return Err(Reason::SUBSCRIPTION_IN_USE);
        }
        let user = subscription.users.iter().position(|&user| user == connection);
        subscription.users.swap_remove(user.expect("each counted handle is a user"));
        if subscription.users.is_empty() && (remove || !subscription.durable) {
            self.end_subscription(&id);
        }
        Ok(())
    }

    fn queue_to_delete(
        &self,
        handle: &Handle,
        options: CloseOptions,
    ) -> Result<Option<QueueId>, Reason> {
        let asked = options.intersects(DELETE);
        let Some(route) = handle.route() else {
            return if asked { Err(Reason::OPTION_NOT_VALID_FOR_TYPE) } else { Ok(None) };
        };
        let Some(queue) = self.queues.get(&route.first) else { return Ok(None) };
        if queue.settings.temporary && handle.created {
            Ok(Some(queue.id))
        } else if !asked || queue.settings.managed {
            Ok(None)
        } else if queue.object.kind != objects::Kind::LocalQueue
            || queue.object.int(MQIA_DEFINITION_TYPE) != MQQDT_PERMANENT_DYNAMIC
        {
            Err(Reason::OPTION_NOT_VALID_FOR_TYPE)
        } else if queue.uncommitted > 0
            || queue.depth.total() > 0 && options.contains(CloseOptions::DELETE)
        {
            Err(Reason::Q_NOT_EMPTY)
        } else {
            Ok(Some(queue.id))
        }
    }
}
