//! MQPUT, MQPUT1 and MQSTAT.

use std::sync::Arc;

use bytes::Bytes;
use mqi::{
    Completion, Descriptor, MessageFlags, Name, OpenOptions, PutOptions, Reason, Status, consts::*,
};
use objects::Kind;

use super::{
    context::{CONTEXT_OPTIONS, check_opened_for},
    several,
};
use crate::{
    AsyncPuts, ConnectionId, Engine, Hobj, Message, OpenRequest, Record, Time, handle::Route,
};

/// A message to put.
#[derive(Debug)]
pub struct PutRequest<'a> {
    /// A put that succeeds fills in the ids and the context.
    pub descriptor: &'a mut Descriptor,
    /// The put's options.
    pub options: PutOptions,
    /// The input handle whose context is passed on, if an option asks for that.
    pub context: Hobj,
    /// The headers and body.
    pub data: Bytes,
}

/// The result of a put.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sent {
    /// The queue that holds the message.
    pub resolved: Name,
    /// A warning, or [`Reason::NONE`].
    pub warning: Reason,
}

impl Engine {
    /// MQPUT.
    pub fn put(
        &mut self,
        now: Time,
        connection: ConnectionId,
        hobj: Hobj,
        mut request: PutRequest,
    ) -> Result<Sent, Reason> {
        let route = self.output_route(connection, hobj, request.options);
        let result = route.and_then(|route| self.put_to(now, connection, route, &mut request));
        self.note_async_put(connection, route.ok(), None, &request, &result);
        result
    }

    /// MQPUT1. The options of `target` are not used.
    pub fn put1(
        &mut self,
        now: Time,
        connection: ConnectionId,
        target: &OpenRequest,
        mut request: PutRequest,
    ) -> Result<Sent, Reason> {
        let route = self.put1_route(connection, target);
        let result = route.and_then(|route| self.put_to(now, connection, route, &mut request));
        self.note_async_put(connection, route.ok(), Some(target.name), &request, &result);
        result
    }

    /// MQSTAT: how the asynchronous puts since the last such call ended.
    pub fn take_async_puts(&mut self, connection: ConnectionId) -> AsyncPuts {
        std::mem::take(&mut self.connections[connection.0].async_puts)
    }

    fn output_route(
        &self,
        connection: ConnectionId,
        hobj: Hobj,
        options: PutOptions,
    ) -> Result<Route, Reason> {
        let handle = self.connections[connection.0].handle(hobj)?;
        let route = handle.route().filter(|_| handle.options.contains(OpenOptions::OUTPUT));
        let route = route.ok_or(Reason::NOT_OPEN_FOR_OUTPUT)?;
        if options.contains(PutOptions::ALTERNATE_USER_AUTHORITY) {
            return Err(Reason::OPTIONS_ERROR);
        }
        check_opened_for(handle.options, options)?;
        Ok(route)
    }

    fn put1_route(&self, connection: ConnectionId, target: &OpenRequest) -> Result<Route, Reason> {
        match target.object_type {
            MQOT_Q => {}
            MQOT_TOPIC => return Err(Reason::FUNCTION_NOT_SUPPORTED),
            _ => return Err(Reason::OBJECT_TYPE_ERROR),
        }
        let first = self.named_queue(target)?;
        if self.queues[&first].object.kind == Kind::ModelQueue {
            return Err(Reason::Q_TYPE_ERROR);
        }
        self.resolve(connection, first, OpenOptions::OUTPUT)
    }

    fn put_to(
        &mut self,
        now: Time,
        connection: ConnectionId,
        route: Route,
        request: &mut PutRequest,
    ) -> Result<Sent, Reason> {
        let options = request.options;
        check_options(options)?;
        let warning = check_descriptor(request.descriptor)?;
        self.check_quiescing(options.contains(PutOptions::FAIL_IF_QUIESCING))?;
        let persistent = self.check_room(route, request)?;
        self.fill_context(now, connection, options, request.context, request.descriptor)?;
        let unit = self.join_unit(connection, options.contains(PutOptions::SYNCPOINT))?;
        self.fill_ids(options, request.descriptor);

        let (first, queue) = self.follow(route)?;
        let mut stored = request.descriptor.clone();
        stored.persistence = if persistent { MQPER_PERSISTENT } else { MQPER_NOT_PERSISTENT };
        stored.backout_count = 0;
        if stored.priority == MQPRI_PRIORITY_AS_Q_DEF {
            stored.priority = first.settings.default_priority;
        }
        if stored.ccsid == MQCCSI_Q_MGR {
            stored.ccsid = self.catalog.limits.ccsid;
        }
        if stored.reply_to_q_mgr.is_blank() {
            stored.reply_to_q_mgr = self.catalog.name;
        }
        for cap in [first, queue].into_iter().filter_map(|queue| queue.settings.expiry_max) {
            stored.expiry = if stored.expiry < 0 { cap } else { stored.expiry.min(cap) };
        }
        let settings = &queue.settings;
        let priority = if settings.fifo { settings.default_priority } else { stored.priority };
        let position = queue.messages.next_position(priority, self.counters.run);
        let resolved = queue.name;
        let message = Arc::new(Message::new(now, stored, std::mem::take(&mut request.data)));
        let lsn = self.record(Record::Put { queue: route.last, position, unit, message });
        self.connections[connection.0].wait_for(lsn);
        self.serve_waiters(now);
        Ok(Sent { resolved, warning })
    }

    /// Checks that the queue takes this message, and returns whether it is persistent.
    fn check_room(&self, route: Route, request: &PutRequest) -> Result<bool, Reason> {
        let (first, queue) = self.follow(route)?;
        let persistent = match request.descriptor.persistence {
            MQPER_PERSISTENCE_AS_Q_DEF => first.settings.default_persistence == MQPER_PERSISTENT,
            given => given == MQPER_PERSISTENT,
        };
        if first.settings.put_inhibited || queue.settings.put_inhibited {
            Err(Reason::PUT_INHIBITED)
        } else if persistent && queue.settings.temporary {
            Err(Reason::PERSISTENT_NOT_ALLOWED)
        } else if request.data.len() > queue.settings.message_bytes_max {
            Err(Reason::MSG_TOO_BIG_FOR_Q)
        } else if request.data.len() > self.catalog.limits.message_bytes {
            Err(Reason::MSG_TOO_BIG_FOR_Q_MGR)
        } else if queue.depth >= queue.settings.depth_max {
            Err(Reason::Q_FULL)
        } else {
            Ok(persistent)
        }
    }

    fn fill_ids(&mut self, options: PutOptions, descriptor: &mut Descriptor) {
        if options.contains(PutOptions::NEW_MSG_ID) || descriptor.msg_id.is_none() {
            descriptor.msg_id = self.new_message_id();
        }
        if options.contains(PutOptions::NEW_CORREL_ID) {
            descriptor.correl_id = self.new_message_id();
        }
        if descriptor.flags().intersects(MessageFlags::all()) && descriptor.group_id.is_none() {
            descriptor.group_id = self.new_message_id();
        }
    }

    /// Keeps the outcome of a put that gets no answer. If it was a persistent one under syncpoint
    /// and failed, the rest of the unit must not commit without it.
    fn note_async_put(
        &mut self,
        connection: ConnectionId,
        route: Option<Route>,
        name: Option<Name>,
        request: &PutRequest,
        result: &Result<Sent, Reason>,
    ) {
        if !request.options.contains(PutOptions::ASYNC_RESPONSE) {
            return;
        }
        let named = route.and_then(|route| self.queues.get(&route.first));
        let caller = &mut self.connections[connection.0];
        let puts = &mut caller.async_puts;
        let (status, count) = match result {
            Ok(sent) if sent.warning == Reason::NONE => (Status::OK, &mut puts.succeeded),
            Ok(sent) => (Status::warning(sent.warning), &mut puts.warned),
            Err(reason) => (Status::failed(*reason), &mut puts.failed),
        };
        *count = count.saturating_add(1);
        if status.completion as i32 > puts.status.completion as i32 {
            puts.status = status;
            puts.object = named.map(|queue| queue.name).or(name).unwrap_or_default();
        }
        let persistence = match (request.descriptor.persistence, named) {
            (MQPER_PERSISTENCE_AS_Q_DEF, Some(queue)) => queue.settings.default_persistence,
            (given, _) => given,
        };
        caller.doomed |= status.completion == Completion::Failed
            && request.options.contains(PutOptions::SYNCPOINT)
            && persistence != MQPER_NOT_PERSISTENT;
    }
}

fn check_options(options: PutOptions) -> Result<(), Reason> {
    use PutOptions as P;
    let choices =
        [P::SYNCPOINT | P::NO_SYNCPOINT, P::ASYNC_RESPONSE | P::SYNC_RESPONSE, CONTEXT_OPTIONS];
    if !P::all().contains(options) || choices.into_iter().any(|c| several((options & c).bits())) {
        Err(Reason::OPTIONS_ERROR)
    } else if options.contains(P::LOGICAL_ORDER) {
        Err(Reason::FUNCTION_NOT_SUPPORTED)
    } else {
        Ok(())
    }
}

/// Returns a warning, or [`Reason::NONE`].
fn check_descriptor(descriptor: &Descriptor) -> Result<Reason, Reason> {
    const REPORTS: i32 = MQRO_EXCEPTION_WITH_FULL_DATA
        | MQRO_EXPIRATION_WITH_FULL_DATA
        | MQRO_COA_WITH_FULL_DATA
        | MQRO_COD_WITH_FULL_DATA
        | MQRO_PAN
        | MQRO_NAN;
    let &Descriptor { msg_type, expiry, feedback, priority, persistence, report, .. } = descriptor;
    let wants_answer = msg_type == MQMT_REQUEST || report & REPORTS != 0;
    if !(MQMT_SYSTEM_FIRST..=MQMT_APPL_LAST).contains(&msg_type) {
        Err(Reason::MSG_TYPE_ERROR)
    } else if expiry <= 0 && expiry != MQEI_UNLIMITED {
        Err(Reason::EXPIRY_ERROR)
    } else if !(MQFB_NONE..=MQFB_APPL_LAST).contains(&feedback) {
        Err(Reason::FEEDBACK_ERROR)
    } else if !(MQPER_NOT_PERSISTENT..=MQPER_PERSISTENCE_AS_Q_DEF).contains(&persistence) {
        Err(Reason::PERSISTENCE_ERROR)
    } else if wants_answer && descriptor.reply_to_q.is_blank() {
        Err(Reason::MISSING_REPLY_TO_Q)
    } else if priority < MQPRI_PRIORITY_AS_Q_DEF {
        Err(Reason::PRIORITY_ERROR)
    } else if priority > 9 {
        Ok(Reason::PRIORITY_EXCEEDS_MAXIMUM)
    } else {
        Ok(Reason::NONE)
    }
}
