//! MQPUT and MQPUT1, with a reply or without, and MQSTAT, which tells of those without.

use mqi::{Completion, Id, ObjectDescriptor, PutOptions, Reason, Status, StatusReport, consts::*};
use wire::{Body, Call, Flags, OpenDefaults, Put, Reserve, Spi, SpiVerb, Stat, Verb};

use super::{Break, REPEATS_MAX, Session, checked};
use crate::{error::Failure, raw::Handle};

#[derive(Default)]
pub(super) struct AsyncPuts {
    /// With no reply to bring a message's id, it is taken from this range.
    ids: Reserve,
    /// Some were put since the last MQSTAT.
    are_uncounted: bool,
    /// Some were put outside syncpoint since the last MQSTAT.
    are_unconfirmed: bool,
    /// And then the connection broke.
    are_in_doubt: bool,
}

impl AsyncPuts {
    pub(super) fn on_break(&mut self) {
        self.are_in_doubt |= self.are_unconfirmed;
    }

    /// Returns the call that makes the queue manager forget them too, if it has any to forget.
    pub(super) fn forget(&mut self) -> Option<Verb> {
        (self.are_unconfirmed, self.are_in_doubt) = (false, false);
        let call = Stat { status_type: MQSTAT_TYPE_ASYNC_ERROR, report: StatusReport::default() };
        std::mem::take(&mut self.are_uncounted).then(|| Verb::Stat(Box::new(call)))
    }

    fn next_id(&mut self) -> Option<Id> {
        let start = usize::try_from(self.ids.counter_position).ok()?.checked_sub(1)?;
        self.ids.count = Some(self.ids.count - 1).filter(|&left| left >= 0)?;
        let id = self.ids.first_id;
        for byte in self.ids.first_id.0.get_mut(start..)? {
            *byte = byte.wrapping_add(1);
            if *byte != 0 {
                break;
            }
        }
        Some(id)
    }
}

impl Session {
    pub(crate) async fn put(&mut self, handle: Handle, put: &mut Put) -> Result<Status, Failure> {
        self.send(Some(handle), None, put).await
    }

    pub(crate) async fn put1(
        &mut self,
        object: &mut ObjectDescriptor,
        put: &mut Put,
    ) -> Result<Status, Failure> {
        if let Some(user) = self.settings.stand_in(object.alternate_user_id)? {
            object.alternate_user_id = user;
            put.options.options |= PutOptions::ALTERNATE_USER_AUTHORITY;
        }
        self.send(None, Some(object), put).await
    }

    async fn send(
        &mut self,
        handle: Option<Handle>,
        mut object: Option<&mut ObjectDescriptor>,
        put: &mut Put,
    ) -> Result<Status, Failure> {
        let options = put.options.options;
        let in_unit = options.contains(PutOptions::SYNCPOINT);
        self.check_order(options.contains(PutOptions::LOGICAL_ORDER))?;
        for _ in 0..REPEATS_MAX {
            let defaults = handle.map(|it| self.handles.get(it)).transpose()?.map(|it| it.defaults);
            let mut sent = put.clone();
            let is_async = choose_response(&mut sent, defaults.unwrap_or_default())?;
            if is_async {
                self.name_message(&mut sent).await?;
            }
            self.ready().await?;
            if in_unit && self.give_back() {
                self.ready().await?;
            }
            self.check_unit(in_unit)?;
            self.prepare(&mut sent)?;
            let remote = handle.map_or(Ok(MQHO_UNUSABLE_HOBJ), |it| self.handles.remote(it))?;
            let descriptor = is_async.then(|| sent.descriptor.clone());
            let verb = match &object {
                Some(object) => Verb::Put1(Box::new((**object).clone()), Box::new(sent)),
                None => Verb::Put(Box::new(sent)),
            };
            if let Some(descriptor) = descriptor {
                (put.descriptor.msg_id, put.descriptor.correl_id) =
                    (descriptor.msg_id, descriptor.correl_id);
                self.join_unit(in_unit);
                self.async_puts.are_uncounted = true;
                self.async_puts.are_unconfirmed |= !in_unit;
                self.conversation.tell(0, Flags::WHOLE, Body::Call(Call { handle: remote, verb }));
                self.conversation.drain().await;
                return Ok(Status::OK);
            }
            let mut reply = match self.once(remote, verb).await {
                Ok(reply) => reply,
                Err(Break::Refused) => continue,
                Err(Break::Unanswered(_)) if in_unit => {
                    self.join_unit(true);
                    continue;
                }
                Err(Break::Unanswered(cause)) => return Err(self.interrupted(cause)),
            };
            if let (Verb::Put1(answer, _), Some(object)) = (&reply.verb, &mut object) {
                object.clone_from(answer);
            }
            if let Some(answer) = reply.verb.put_mut() {
                let context = put.options.context;
                std::mem::swap(&mut put.descriptor, &mut answer.descriptor);
                std::mem::swap(&mut put.options, &mut answer.options);
                (put.options.options, put.options.context) = (options, context);
            }
            self.join_unit(in_unit && reply.status.completion != Completion::Failed);
            return checked(reply.status);
        }
        Err(Reason::Q_MGR_QUIESCING.into())
    }

    fn prepare(&self, put: &mut Put) -> Result<(), Failure> {
        let limit = self.conversation.link.agreed.message_bytes;
        if put.data.len() > limit {
            let cause = format_args!(
                "the message has {} bytes, and the channel carries {limit}. Raise MAXMSGL at both \
                 of its ends",
                put.data.len()
            );
            return Err(Failure::because(Reason::DATA_LENGTH_ERROR, cause));
        }
        put.data_length = put.data.len();
        if put.descriptor.ccsid == MQCCSI_Q_MGR {
            put.descriptor.ccsid = self.unspoken_ccsid();
        }
        let passing = PutOptions::PASS_ALL_CONTEXT | PutOptions::PASS_IDENTITY_CONTEXT;
        if put.options.options.intersects(passing) {
            let context = self.handles.remote(Handle(put.options.context));
            put.options.context = context.map_err(|_| Reason::CONTEXT_HANDLE_ERROR)?;
        }
        Ok(())
    }

    /// The application's CCSID, if the channel could not be given it; otherwise `MQCCSI_Q_MGR`.
    pub(super) fn unspoken_ccsid(&self) -> i32 {
        let own = self.shared.details.lock().ccsid;
        let spoken = self.conversation.link.agreed.form.charset.ccsid();
        if own == i32::from(spoken) { MQCCSI_Q_MGR } else { own }
    }

    async fn name_message(&mut self, put: &mut Put) -> Result<(), Failure> {
        let options = put.options.options;
        if options.contains(PutOptions::NEW_MSG_ID) || put.descriptor.msg_id.is_none() {
            put.descriptor.msg_id = self.new_id().await?;
        }
        if options.contains(PutOptions::NEW_CORREL_ID) {
            put.descriptor.correl_id = self.new_id().await?;
        }
        put.options.options -= PutOptions::NEW_MSG_ID | PutOptions::NEW_CORREL_ID;
        Ok(())
    }

    async fn new_id(&mut self) -> Result<Id, Failure> {
        if let Some(id) = self.async_puts.next_id() {
            return Ok(id);
        }
        let verb =
            SpiVerb::Reserve(Reserve { id_size: 24, count: 0xff_ffff, ..Reserve::default() });
        let call =
            Spi { output_version: 1, reply_size: 44, shared_version: 1, input_version: 1, verb };
        let reply = self.repeatable(None, Verb::Spi(Box::new(call))).await?;
        checked(reply.status)?;
        if let Verb::Spi(answer) = reply.verb
            && let SpiVerb::Reserve(granted) = answer.verb
        {
            self.async_puts.ids = Reserve { count: granted.count.max(0), ..granted };
        }
        self.async_puts.next_id().ok_or_else(|| Reason::UNEXPECTED_ERROR.into())
    }

    pub(crate) async fn stat(
        &mut self,
        status_type: i32,
        report: &mut StatusReport,
    ) -> Result<Status, Failure> {
        if matches!(status_type, MQSTAT_TYPE_RECONNECTION | MQSTAT_TYPE_RECONNECTION_ERROR) {
            let mut status = Status::OK;
            if let Err(failure) = self.recover().await {
                status = Status::failed(failure.reason);
            }
            *report = StatusReport {
                version: report.version,
                comp_code: status.completion as i32,
                reason: status.reason,
                object_type: MQOT_Q_MGR,
                object_q_mgr_name: self.conversation.link.queue_manager,
                ..StatusReport::default()
            };
            return Ok(Status::OK);
        }
        let call = Stat { status_type, report: report.clone() };
        let reply = self.repeatable(None, Verb::Stat(Box::new(call))).await?;
        let status = checked(reply.status)?;
        if let Verb::Stat(answer) = reply.verb {
            *report = answer.report;
        }
        (self.async_puts.are_uncounted, self.async_puts.are_unconfirmed) = (false, false);
        if std::mem::take(&mut self.async_puts.are_in_doubt) {
            (report.comp_code, report.reason) = (MQCC_FAILED, Reason::CALL_INTERRUPTED);
        }
        Ok(status)
    }
}

/// Returns whether the put goes without a reply. A persistent message outside syncpoint never does.
fn choose_response(put: &mut Put, defaults: OpenDefaults) -> Result<bool, Failure> {
    let options = &mut put.options.options;
    let is_wanted = match *options & (PutOptions::ASYNC_RESPONSE | PutOptions::SYNC_RESPONSE) {
        PutOptions::ASYNC_RESPONSE => true,
        PutOptions::SYNC_RESPONSE => false,
        neither if neither.is_empty() => defaults.put_response == MQPRT_ASYNC_RESPONSE,
        _ => return Err(Reason::OPTIONS_ERROR.into()),
    };
    let persistence = match put.descriptor.persistence {
        MQPER_PERSISTENCE_AS_Q_DEF => defaults.persistence,
        given => given,
    };
    let is_async = is_wanted
        && (options.contains(PutOptions::SYNCPOINT) || persistence == MQPER_NOT_PERSISTENT)
        && put.options.response_records.is_empty();
    options.set(PutOptions::ASYNC_RESPONSE, is_async);
    if is_wanted && !is_async {
        options.insert(PutOptions::SYNC_RESPONSE);
    }
    Ok(is_async)
}
