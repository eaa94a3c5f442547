//! Gives each deed to the meters that are on. With none on, that is a test of a few flags.

use mqi::{GetOptions, Reason, consts::*};
use objects::{Kind, Namespace};

use super::{Deed, ObjectCall, switches::is_on};
use crate::{
    ConnectionId, Engine, Hobj, OpenRequest, QueueId, Time,
    calls::BROWSE,
    handle::{HandleId, Target},
    routing::Destination,
    timers::Timer,
};

/// An interval ends early once it has counted this many queues, as dynamic ones could make it.
const QUEUES_MAX: usize = 50_000;

/// The type of a handle's object, and its queue if it has one.
pub(crate) type Subject = (i32, Option<QueueId>);

impl Engine {
    /// Counts a connection's call, which concerned `queue`.
    pub(crate) fn count(&mut self, connection: ConnectionId, queue: Option<QueueId>, deed: Deed) {
        self.count_for(connection, queue, deed);
        queue.into_iter().for_each(|queue| self.count_on(queue, deed));
    }

    /// Counts for the connection and the queue manager, but not for the queue.
    pub(crate) fn count_for(
        &mut self,
        connection: ConnectionId,
        queue: Option<QueueId>,
        deed: Deed,
    ) {
        self.count_overall(deed);
        let Some(account) = &mut self.connections[connection.0].account else { return };
        account.meters.calls.iter_mut().for_each(|counts| counts.add(deed));
        if (account.queues == MQMON_ON || !self.monitoring.counted_queues.is_empty())
            && let Some(queue) = queue.and_then(|id| self.queues.get(&id))
            && queue.object.kind == Kind::LocalQueue
            && is_on(queue.settings.accounting, account.queues)
        {
            account.meters.add_on(queue.id, &queue.object, 0, deed);
            if account.meters.queues.len() >= QUEUES_MAX {
                self.timers.advance(&mut account.due, Timer::Accounting(connection));
            }
        }
    }

    /// Counts for the queue manager alone.
    pub(crate) fn count_overall(&mut self, deed: Deed) {
        if let Some(counts) = &mut self.monitoring.statistics.meters.calls {
            counts.add(deed);
        }
        if !self.subscriptions.watchers.is_empty() {
            self.monitoring.published.calls.get_or_insert_default().add(deed);
        }
    }

    /// Counts for the queue alone, before the deed changes its depth.
    pub(crate) fn count_on(&mut self, id: QueueId, deed: Deed) {
        let (switch, watchers) =
            (self.catalog.switches.statistics.queues, &self.subscriptions.watchers);
        if switch != MQMON_ON && self.monitoring.counted_queues.is_empty() && watchers.is_empty() {
            return;
        }
        let Some(queue) = self.queues.get(&id).filter(|q| q.object.kind == Kind::LocalQueue) else {
            return;
        };
        let (object, depth) = (&queue.object, queue.depth.total());
        if is_on(queue.settings.statistics, switch) {
            let interval = &mut self.monitoring.statistics;
            interval.meters.add_on(id, object, depth, deed);
            if interval.meters.queues.len() >= QUEUES_MAX {
                self.timers.advance(&mut interval.due, Timer::Statistics);
            }
        }
        if watchers.watches(&object.name) {
            self.monitoring.published.add_on(id, object, depth, deed);
        }
    }

    pub(crate) fn subject(&self, connection: ConnectionId, hobj: Hobj) -> Subject {
        match self.connections[connection.0].handle(hobj).map(|handle| &handle.target) {
            Ok(Target::Messages(Destination::Queue(route))) => (MQOT_Q, Some(route.last)),
            Ok(Target::Messages(Destination::Remote(to))) => (MQOT_Q, Some(to.route.last)),
            Ok(Target::Messages(Destination::Topic { .. })) => (MQOT_TOPIC, None),
            Ok(Target::Definition(Namespace::Namelist, _)) => (MQOT_NAMELIST, None),
            Ok(Target::Definition(Namespace::Process, _)) => (MQOT_PROCESS, None),
            Ok(Target::Definition(..)) => (MQOT_Q_MGR, None),
            Ok(Target::Subscription { .. }) | Err(_) => (MQOT_NONE, None),
        }
    }

    pub(crate) fn count_call(
        &mut self,
        connection: ConnectionId,
        call: ObjectCall,
        (object_type, queue): Subject,
        failed: bool,
    ) {
        self.count(connection, queue, Deed::Called { call, object_type, failed });
    }

    /// Counts a failed MQGET, and raises its event if it has one.
    pub(crate) fn note_failed_get(&mut self, id: HandleId, options: GetOptions, reason: Reason) {
        let (browse, no_message) = (options.intersects(BROWSE), reason == Reason::NO_MSG_AVAILABLE);
        let (_, queue) = self.subject(id.connection, id.hobj);
        self.count(id.connection, queue, Deed::GetFailed { browse, no_message });
        self.report_refusal_on(id, reason);
    }

    /// The same for MQPUT.
    pub(crate) fn note_failed_put(&mut self, now: Time, id: HandleId, reason: Reason) {
        let (object_type, queue) = self.subject(id.connection, id.hobj);
        self.count(id.connection, queue, failed_put(object_type, false));
        self.report_refusal_on(id, reason);
        self.settle(now);
    }

    /// The same for MQPUT1.
    pub(crate) fn note_failed_put1(
        &mut self,
        now: Time,
        connection: ConnectionId,
        target: &OpenRequest,
        reason: Reason,
    ) {
        let found = (target.object_type == MQOT_Q)
            .then(|| self.destination(&target.name, &target.queue_manager, true));
        let (object_type, queue) = match found {
            Some(Ok(Destination::Queue(route))) => (MQOT_Q, Some(route.last)),
            Some(Ok(Destination::Topic { .. })) => (MQOT_TOPIC, None),
            _ => (target.object_type, None),
        };
        self.count(connection, queue, failed_put(object_type, true));
        self.report_refusal(connection, target, mqi::OpenOptions::OUTPUT, reason);
        self.settle(now);
    }
}

fn failed_put(object_type: i32, put1: bool) -> Deed {
    if object_type == MQOT_TOPIC { Deed::PublishFailed { put1 } } else { Deed::PutFailed { put1 } }
}
