//! MQPUT, MQPUT1 and MQSTAT.

use bytes::Bytes;
use mqi::{
    Chars, Completion, Descriptor, Name, OpenOptions, PutOptions, Reason, Status, consts::*,
};

use super::{
    context::{CONTEXT_OPTIONS, check_opened_for},
    order::{Call, Progress},
    several,
};
use crate::{
    AsyncPuts, ConnectionId, Engine, Hobj, OpenRequest, Rights, Time,
    handle::{HandleId, Target},
    monitoring::{Deed, Size},
    routing::{Destination, Plan, Report},
};

/// A message to put.
#[derive(Debug)]
pub struct PutRequest<'a> {
    /// A put fills in the ids and the context.
    pub descriptor: &'a mut Descriptor,
    /// The put's options.
    pub options: PutOptions,
    /// The headers and body.
    pub data: Bytes,
    /// The input handle whose context is passed on, if an option asks for that.
    pub context: Hobj,
    /// The size of its properties, or a fault. The caller examines the data, with no lock held.
    pub examined: Result<usize, Reason>,
    /// How long to keep the message from getters.
    pub delay_ms: u64,
    /// The highest level of subscription that a publication is for.
    pub level: i32,
}

impl<'a> PutRequest<'a> {
    /// A put with no delay, whose properties are taken to be sound.
    pub fn new(descriptor: &'a mut Descriptor, options: PutOptions, data: Bytes) -> Self {
        Self {
            descriptor,
            options,
            data,
            context: Hobj(MQHO_NONE),
            examined: Ok(0),
            delay_ms: 0,
            level: 9,
        }
    }
}

/// The result of a put.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sent {
    /// The queue that holds the message; blank for a publication.
    pub resolved: Name,
    /// The queue manager of that queue, unless it is this one.
    pub remote: Option<Name>,
    /// A warning, or [`Reason::NONE`].
    pub warning: Reason,
}

/// Where a put goes, and what its handle adds.
struct Output {
    destination: Destination,
    /// `None` for MQPUT1.
    hobj: Option<Hobj>,
    open: Option<Progress>,
    alternate_user: Option<Chars<12>>,
}

impl Engine {
    /// MQPUT.
    pub fn put(
        &mut self,
        now: Time,
        connection: ConnectionId,
        hobj: Hobj,
        request: PutRequest,
    ) -> Result<Sent, Reason> {
        let output = self.handle_output(connection, hobj, request.options);
        self.put_and_note(now, connection, output, Name::BLANK, request)
            .inspect_err(|&reason| self.note_failed_put(now, HandleId { connection, hobj }, reason))
    }

    /// MQPUT1. The options of `target` are not used.
    pub fn put1(
        &mut self,
        now: Time,
        connection: ConnectionId,
        target: &OpenRequest,
        request: PutRequest,
    ) -> Result<Sent, Reason> {
        let output =
            (self.authorize_open(connection, target, Rights::open_options_of(request.options)))
                .and_then(|()| self.named_output(connection, target, &request))
                .map_err(|reason| self.unless_unanswered(now, target, reason));
        self.put_and_note(now, connection, output, target.name, request)
            .inspect_err(|&reason| self.note_failed_put1(now, connection, target, reason))
    }

    /// MQSTAT: how the asynchronous puts since the last such call ended.
    pub fn take_async_puts(&mut self, connection: ConnectionId) -> AsyncPuts {
        std::mem::take(&mut self.connections[connection.0].async_puts)
    }

    fn handle_output(
        &self,
        connection: ConnectionId,
        hobj: Hobj,
        options: PutOptions,
    ) -> Result<Output, Reason> {
        let handle = self.connections[connection.0].handle(hobj)?;
        let (Target::Messages(destination), true) =
            (&handle.target, handle.options.contains(OpenOptions::OUTPUT))
        else {
            return Err(Reason::NOT_OPEN_FOR_OUTPUT);
        };
        if options.contains(PutOptions::ALTERNATE_USER_AUTHORITY) {
            return Err(Reason::OPTIONS_ERROR);
        }
        check_opened_for(handle.options, options)?;
        let (open, alternate_user) = (handle.orders.putting, handle.alternate_user);
        Ok(Output { destination: destination.clone(), hobj: Some(hobj), open, alternate_user })
    }

    fn named_output(
        &mut self,
        connection: ConnectionId,
        target: &OpenRequest,
        request: &PutRequest,
    ) -> Result<Output, Reason> {
        let options = request.options;
        let destination = match target.object_type {
            _ if options.contains(PutOptions::LOGICAL_ORDER) => return Err(Reason::OPTIONS_ERROR),
            MQOT_Q => self.destination(&target.name, &target.queue_manager, true)?,
            MQOT_TOPIC => self.topic(target)?,
            _ => return Err(Reason::OBJECT_TYPE_ERROR),
        };
        let destination =
            self.choose_for_one(connection, target, destination, request.descriptor)?;
        let alternate_user = options
            .contains(PutOptions::ALTERNATE_USER_AUTHORITY)
            .then(|| Chars::new(&target.alternate.user));
        Ok(Output { destination, hobj: None, open: None, alternate_user })
    }

    fn put_and_note(
        &mut self,
        now: Time,
        connection: ConnectionId,
        output: Result<Output, Reason>,
        name: Name,
        mut request: PutRequest,
    ) -> Result<Sent, Reason> {
        let result = output
            .as_ref()
            .map_err(|&reason| reason)
            .and_then(|output| self.put_to(now, connection, output, &mut request));
        if request.options.contains(PutOptions::ASYNC_RESPONSE) {
            self.note_async_put(
                connection,
                output.ok().map(|output| output.destination),
                name,
                request,
                &result,
            );
        }
        result
    }

    fn put_to(
        &mut self,
        now: Time,
        connection: ConnectionId,
        output: &Output,
        request: &mut PutRequest,
    ) -> Result<Sent, Reason> {
        let (options, length) = (request.options, request.data.len());
        check_options(options)?;
        let priority_warning = check_descriptor(request.descriptor)?;
        if request.examined? > self.catalog.limits.property_bytes {
            return Err(Reason::PROPERTIES_TOO_BIG);
        }
        self.check_quiescing(connection, options.contains(PutOptions::FAIL_IF_QUIESCING))?;
        let call = Call {
            logical: options.contains(PutOptions::LOGICAL_ORDER),
            syncpoint: options.contains(PutOptions::SYNCPOINT),
        };
        self.check_room_in_unit(connection, call.syncpoint)?;
        self.fill_context(now, connection, output.alternate_user, request)?;
        self.number_item(request.descriptor, length, call.logical, output.open.as_ref())?;
        if options.contains(PutOptions::NEW_MSG_ID) || request.descriptor.msg_id.is_none() {
            request.descriptor.msg_id = self.new_message_id();
        }
        if options.contains(PutOptions::NEW_CORREL_ID) {
            request.descriptor.correl_id = self.new_message_id();
        }

        let chosen = (output.hobj.filter(|_| self.is_clustered()))
            .map(|hobj| {
                self.choose_for_handle((connection, hobj), &output.destination, request.descriptor)
            })
            .transpose()?;
        let destination = chosen.as_ref().unwrap_or(&output.destination);
        let mut stored = request.descriptor.clone();
        if !self.may_have_reports(connection, request) {
            stored.report |= Report::BARRED;
        }
        self.apply_defaults(destination, &mut stored)?;
        self.check_disk(connection, stored.is_persistent())?;
        let order_warning =
            output.open.map_or(Ok(Reason::NONE), |open| open.check_put(&stored, call))?;
        let progress = Progress::after(&stored, length, call);
        let (size, put1) =
            (Size { persistent: stored.is_persistent(), bytes: length }, output.hobj.is_none());
        let mut plan = Plan::new(now);
        plan.manner.put1 = put1;
        plan.manner.options = options;
        plan.manner.publisher = Some(connection);
        plan.manner.level = request.level;
        plan.manner.delay_until = (request.delay_ms > 0).then(|| now.after_ms(request.delay_ms));
        let data = std::mem::take(&mut request.data).into();
        let delivery_warning = self.plan_resolved(&mut plan, destination, stored, data)?;

        let (queue, deed) = match *destination {
            Destination::Queue(route) => (Some(route.last), Deed::Put { size, put1 }),
            Destination::Remote(ref remote) => (Some(remote.route.last), Deed::Put { size, put1 }),
            _ => (None, Deed::Published { size, put1, copies: plan.subscribers.len() }),
        };
        self.count_for(connection, queue, deed);
        self.connections[connection.0].requests.note_put(now, request.descriptor);
        self.carry_out_for(connection, plan, call.syncpoint);
        if let Some(hobj) = output.hobj {
            self.connections[connection.0].handle_mut(hobj)?.puts.add(now);
        }
        if let Some(hobj) = output.hobj.filter(|_| progress != output.open) {
            self.advance(connection, hobj, call.syncpoint, |orders| orders.putting = progress);
        }
        let (resolved, remote) = match destination {
            Destination::Queue(route) => (self.queues[&route.last].name, None),
            Destination::Remote(remote) if options.contains(PutOptions::RESOLVE_LOCAL_Q) => {
                (self.queues[&remote.route.last].name, None)
            }
            Destination::Remote(remote) => (remote.queue, Some(remote.queue_manager)),
            Destination::Topic { .. } => (Name::BLANK, None),
        };
        self.settle(now);
        let warnings = [order_warning, delivery_warning, priority_warning];
        Ok(Sent {
            resolved,
            remote,
            warning: warnings.into_iter().find(|&w| w != Reason::NONE).unwrap_or_default(),
        })
    }

    /// With a full disk, a non-persistent message is taken while only a few have piled up, and an
    /// administrator's always, since commands travel in them.
    pub(crate) fn check_disk(
        &self,
        connection: ConnectionId,
        persistent: bool,
    ) -> Result<(), Reason> {
        let has_room = || {
            self.memory.unpaged_bytes < self.memory.ceiling_bytes
                || self.connections[connection.0].identity.administrator
        };
        if self.memory.disk_full && (persistent || !has_room()) {
            Err(Reason::Q_SPACE_NOT_AVAILABLE)
        } else {
            Ok(())
        }
    }

    /// Keeps the outcome of a put that gets no answer. If it was a persistent one under syncpoint
    /// and failed, the rest of the unit must not commit without it.
    fn note_async_put(
        &mut self,
        connection: ConnectionId,
        destination: Option<Destination>,
        name: Name,
        request: PutRequest,
        result: &Result<Sent, Reason>,
    ) {
        let status = result
            .as_ref()
            .map_or_else(|&reason| Status::failed(reason), |sent| Status::warning(sent.warning));
        let failed = status.completion == Completion::Failed;
        if let Some(destination) = destination.as_ref().filter(|_| failed) {
            // If the default cannot be had, the message is taken to have mattered.
            _ = self.apply_defaults(destination, request.descriptor);
        }
        let named = destination.and_then(|found| self.queues.get(&found.route()?.first));
        let caller = &mut self.connections[connection.0];
        caller.async_puts.add(status, named.map_or(name, |queue| queue.name));
        caller.doomed |= failed
            && request.options.contains(PutOptions::SYNCPOINT)
            && request.descriptor.persistence != MQPER_NOT_PERSISTENT
            && (caller.branch.is_some() || !caller.xa_open);
    }
}

fn check_options(options: PutOptions) -> Result<(), Reason> {
    use PutOptions as P;
    let choices =
        [P::SYNCPOINT | P::NO_SYNCPOINT, P::ASYNC_RESPONSE | P::SYNC_RESPONSE, CONTEXT_OPTIONS];
    match P::all().contains(options)
        && !choices.into_iter().any(|choices| several((options & choices).bits()))
    {
        true => Ok(()),
        false => Err(Reason::OPTIONS_ERROR),
    }
}

/// Returns a warning, or [`Reason::NONE`].
fn check_descriptor(descriptor: &Descriptor) -> Result<Reason, Reason> {
    const ANSWERS: i32 = Report::ALL | MQRO_PAN | MQRO_NAN;
    const KNOWN: i32 = ANSWERS
        | MQRO_ACTIVITY
        | MQRO_PASS_MSG_ID
        | MQRO_PASS_CORREL_ID
        | MQRO_DISCARD_MSG
        | MQRO_PASS_DISCARD_AND_EXPIRY;
    let &Descriptor { msg_type, expiry, feedback, priority, persistence, report, .. } = descriptor;
    if !(MQMT_SYSTEM_FIRST..=MQMT_APPL_LAST).contains(&msg_type) {
        Err(Reason::MSG_TYPE_ERROR)
    } else if expiry <= 0 && expiry != MQEI_UNLIMITED {
        Err(Reason::EXPIRY_ERROR)
    } else if !(MQFB_NONE..=MQFB_APPL_LAST).contains(&feedback) {
        Err(Reason::FEEDBACK_ERROR)
    } else if !(MQPER_NOT_PERSISTENT..=MQPER_PERSISTENCE_AS_Q_DEF).contains(&persistence) {
        Err(Reason::PERSISTENCE_ERROR)
    } else if report & !KNOWN & (MQRO_REJECT_UNSUP_MASK | MQRO_ACCEPT_UNSUP_IF_XMIT_MASK) != 0 {
        Err(Reason::REPORT_OPTIONS_ERROR)
    } else if (msg_type == MQMT_REQUEST || report & ANSWERS != 0)
        && descriptor.reply_to_q.is_blank()
    {
        Err(Reason::MISSING_REPLY_TO_Q)
    } else if priority < MQPRI_PRIORITY_AS_Q_DEF {
        Err(Reason::PRIORITY_ERROR)
    } else if priority > 9 {
        Ok(Reason::PRIORITY_EXCEEDS_MAXIMUM)
    } else if report & !KNOWN != 0 {
        Ok(Reason::UNKNOWN_REPORT_OPTION)
    } else {
        Ok(Reason::NONE)
    }
}
