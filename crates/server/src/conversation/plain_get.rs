//! MQGET as a call: the client blocks, and the server does the timing.

use std::time::Duration;

use engine::{Criteria, GetRequest, Got, Hobj};
use mqi::{GetOptions, Reason, Status, consts::*};
use tokio::time::Instant;
use wire::{Get, Verb};

use super::{
    Answer, Conversation, Socket,
    presentation::{overflow, present},
};
use crate::link::Fault;

/// Conversion makes at most four bytes of one.
const GROWTH_MAX: usize = 4;

/// An MQGET that has not been answered.
pub(super) struct PlainGet {
    pub(super) hobj: Hobj,
    pub(super) request: GetRequest,
    pub(super) deadline: Option<Instant>,
    request_id: u32,
    call: Box<Get>,
}

impl Conversation {
    pub(super) fn on_plain_get(
        &mut self,
        request_id: u32,
        hobj: Hobj,
        call: Box<Get>,
        socket: &mut Socket,
    ) -> Result<(), Fault> {
        if self.gets.plain.is_some() {
            return Err(Fault::OutOfPlace(Verb::Get(call).kind()));
        }
        let (options, interval) = (call.options.options, call.options.wait_interval);
        let criteria =
            Criteria::new(call.options.match_options, &call.descriptor, call.options.msg_token);
        let mut request = GetRequest {
            buffer_bytes: call.buffer_length,
            short_descriptor: call.descriptor_version < MQMD_VERSION_2,
            ..GetRequest::new(options)
        };
        // A Java client picks its own buffer, and enlarges it after 2080 but not after 2120, when
        // the message has gone. So a message that might outgrow the buffer is measured first.
        if socket.java
            && options.contains(GetOptions::CONVERT)
            && !options.contains(GetOptions::ACCEPT_TRUNCATED_MSG)
        {
            request.buffer_bytes /= GROWTH_MAX;
        }
        let mut refusal = criteria.map(|criteria| request.criteria = criteria).err();
        if options.contains(GetOptions::LOGICAL_ORDER) && request.short_descriptor {
            refusal = Some(Reason::WRONG_MD_VERSION);
        } else if options.contains(GetOptions::LOGICAL_ORDER)
            && call.options.version < MQGMO_VERSION_2
        {
            refusal = Some(Reason::WRONG_GMO_VERSION);
        }
        let mut deadline = None;
        if options.contains(GetOptions::WAIT) {
            match u64::try_from(interval) {
                Ok(0) => request.options.remove(GetOptions::WAIT),
                Ok(ms) => deadline = Some(socket.now + Duration::from_millis(ms)),
                Err(_) if interval == MQWI_UNLIMITED => {}
                Err(_) => refusal = Some(Reason::WAIT_INTERVAL_ERROR),
            }
        }
        if request.options.contains(GetOptions::WAIT) {
            refusal = refusal.or_else(|| self.gets.take_interrupt(socket.now));
        }
        self.gets.plain = Some(Box::new(PlainGet { hobj, request, deadline, request_id, call }));
        if let Some(reason) = refusal {
            self.answer_plain_get(Err(reason), socket);
        }
        Ok(())
    }

    /// A get whose time is up has one more try, with no wait.
    pub(super) fn end_plain_wait(&mut self, now: Instant) {
        if let Some(get) = &mut self.gets.plain
            && get.deadline.take_if(|deadline| *deadline <= now).is_some()
        {
            get.request.options.remove(GetOptions::WAIT);
        }
    }

    /// Returns whether there was a waiting get to end.
    pub(super) fn interrupt_plain_get(&mut self, reason: Reason, socket: &mut Socket) -> bool {
        let waits = self
            .gets
            .plain
            .as_ref()
            .is_some_and(|get| get.request.options.contains(GetOptions::WAIT));
        if waits {
            self.answer_plain_get(Err(reason), socket);
        }
        waits
    }

    /// Leaves the get standing, for the next round, if its message has only been measured.
    pub(super) fn answer_plain_get(&mut self, outcome: Result<Got, Reason>, socket: &mut Socket) {
        let Some(mut get) = self.gets.plain.take() else { return };
        let PlainGet { request, call, .. } = &mut *get;
        let status = match outcome {
            Ok(Got::Message(delivery)) => {
                let wanted = (call.descriptor.ccsid, call.descriptor.encoding);
                let cautious = request.buffer_bytes < call.buffer_length;
                let actual = GetRequest { buffer_bytes: call.buffer_length, ..request.clone() };
                let mut message = present(&delivery, &actual, wanted, socket.ccsid);
                if cautious
                    && message.warning == Reason::TRUNCATED_MSG_FAILED
                    && message.full_length <= call.buffer_length
                {
                    let Some(start) = overflow(&delivery, call.buffer_length, wanted, socket.ccsid)
                    else {
                        request.known_to_fit = Some(delivery.token);
                        self.gets.plain = Some(get);
                        return;
                    };
                    message = start;
                }
                call.options.resolved_q_name = delivery.queue;
                call.options.msg_token = delivery.token;
                call.options.returned_length = message.data.len() as i32;
                call.options.set_status(message.flags);
                call.descriptor = message.descriptor;
                call.message_length = message.full_length;
                call.data = socket.charge(message.data, message.full_length);
                Status::warning(message.warning)
            }
            Ok(Got::Done(warning)) => Status::warning(warning),
            Ok(Got::Waiting | Got::Withheld | Got::Need(_)) => {
                unreachable!("that answers no MQGET")
            }
            Err(reason) => Status::failed(reason),
        };
        self.reply(get.request_id, Answer::new(status, get.hobj.0), Verb::Get(get.call), socket);
    }
}
