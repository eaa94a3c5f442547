//! Gets by standing request: the client asks for messages, and the server sends them as they come.
//!
//! Listeners and read-ahead work this way, and so do the synchronous gets of some clients. A
//! message is got when it is sent, and nothing acknowledges it. Two rules keep that from losing one:
//!
//! - **Crossing.** A request for one message that was made before the client saw the last message
//!   sent has been answered by that message. The client would discard a second.
//! - **One syncpoint message at a time.** Another goes only when the client is idle or an
//!   application waits, or it would share the commit or backout of the one before it. A persistent
//!   message outside syncpoint is held to the same rule, so that it is never read ahead.

mod standing;

use std::time::Duration;

use engine::{Delivery, Got, Hobj};
use mqi::{Descriptor, GetOptions, Reason, consts::*};
use wire::{AsyncMessage, Body, Frame, Notice, Notification, RequestFlags, RequestMessages};

pub(super) use self::standing::Pushed;
use self::standing::{FAILURE_DELAY, Request, Stream};
use super::{
    Conversation, Socket,
    presentation::{Presented, present},
};
use crate::reactor;

/// How often a listener's queue is checked while gets from it are inhibited.
const INHIBIT_CHECK: Duration = Duration::from_millis(250);

impl Conversation {
    pub(super) fn on_request(
        &mut self,
        request_id: u32,
        mut asked: RequestMessages,
        socket: &mut Socket,
    ) {
        let (hobj, pushed) = (Hobj(asked.handle), &mut self.gets.pushed);
        if asked.flags.contains(RequestFlags::IDLE) {
            pushed.become_idle(Some(asked.global_index));
        }
        let Some(stream) = pushed.streams.get_mut(&hobj) else {
            return self.answer_check(hobj, request_id, asked.flags, socket);
        };
        stream.selection = asked.selection.take().map(Box::new).or(stream.selection.take());
        stream.in_flight_bytes = (stream.in_flight_bytes - i64::from(asked.received_bytes)).max(0);
        // The indexes wrap, so they are compared by their difference.
        if stream.last_global.is_some_and(|last| last.wrapping_sub(asked.global_index) > 0) {
            if asked.wanted_bytes == 1 {
                return self.answer_check(hobj, request_id, asked.flags, socket);
            }
            asked.flags.remove(RequestFlags::APPLICATION_WAITS);
        } else {
            stream.last_global = None;
        }
        stream.rewind |= asked.options.contains(GetOptions::BROWSE_FIRST);
        let criteria = stream.criteria();
        let request =
            Request::new(request_id, &asked, criteria.clone().unwrap_or_default(), socket.now);
        let paused = stream.listener && !pushed.listeners_started || !request.has_room(stream);
        pushed.take(hobj);
        let waits = asked.flags & (RequestFlags::APPLICATION_WAITS | RequestFlags::CHECK)
            == RequestFlags::APPLICATION_WAITS;
        match criteria.err().or_else(|| waits.then(|| self.gets.take_interrupt(socket.now))?) {
            Some(reason) => self.fail(hobj, request, reason, socket),
            None if paused => self.end_try(hobj, request, socket),
            None => self.gets.pushed.standing.push((hobj, request)),
        }
    }

    pub(super) fn on_notification(
        &mut self,
        request_id: u32,
        news: &Notification,
        socket: &mut Socket,
    ) {
        let pushed = &mut self.gets.pushed;
        match news.code {
            Notice::CONNECTION_STATE => {
                pushed.listeners_started = news.value == Notification::STARTED
            }
            Notice::QUEUE_STATE => {
                pushed.take(Hobj(news.handle));
                if let Some(stream) = pushed.streams.get_mut(&Hobj(news.handle)) {
                    stream.listener = news.value & Notification::LISTENER != 0;
                }
            }
            Notice::IDLE => pushed.become_idle(Some(news.value)),
            Notice::TRANSACTION_REVOKE => pushed.become_idle(None),
            _ => {}
        }
        if request_id != Frame::ONE_WAY {
            // The answer to each notice has the next code.
            let answer =
                Notification { code: Notice(news.code.0.wrapping_add(1)), value: 0, ..*news };
            self.send(request_id, Body::Notification(answer), socket);
        }
    }

    pub(super) fn on_pushed_outcome(
        &mut self,
        hobj: Hobj,
        outcome: Result<Got, Reason>,
        socket: &mut Socket,
    ) {
        let Some(mut request) = self.gets.pushed.take(hobj) else { return };
        let mut more = request.read_ahead_bytes.is_some();
        match outcome {
            Ok(Got::Message(delivery)) => {
                more &= delivery.warning != Reason::TRUNCATED_MSG_FAILED;
                let wanted = self
                    .stream(hobj)
                    .selection
                    .as_ref()
                    .map(|wanted| (wanted.ccsid, wanted.encoding));
                let wanted = wanted.unwrap_or((MQCCSI_Q_MGR, MQENC_NATIVE));
                let message = present(&delivery, &request.get, wanted, socket.ccsid);
                self.push(hobj, message, Some(&delivery), socket);
                request.flags.remove(RequestFlags::APPLICATION_WAITS);
            }
            // The client expects an empty message.
            Ok(Got::Done(warning)) => {
                more = false;
                self.push(hobj, Presented { warning, ..Presented::default() }, None, socket);
            }
            Ok(_) => {
                request.withheld = true;
                return self.end_try(hobj, request, socket);
            }
            Err(Reason::NO_MSG_AVAILABLE) => {
                self.stream(hobj).rewind = false;
                return self.end_try(hobj, request, socket);
            }
            Err(reason) => return self.fail(hobj, request, reason, socket),
        }
        if more && request.has_room(self.stream(hobj)) {
            self.gets.pushed.standing.push((hobj, request));
        } else {
            request.flags.set(
                RequestFlags::WITHDRAW,
                request.flags.contains(RequestFlags::WITHDRAW) || !more,
            );
            self.end_try(hobj, request, socket);
        }
    }

    /// Fails the synchronous gets that wait, and returns whether there were any.
    pub(super) fn interrupt_requests(&mut self, reason: Reason, socket: &mut Socket) -> bool {
        let waits = |(_, request): &mut (Hobj, Request)| {
            request.flags.contains(RequestFlags::APPLICATION_WAITS)
        };
        let waiting: Vec<_> = self.gets.pushed.standing.extract_if(.., waits).collect();
        let any = !waiting.is_empty();
        waiting.into_iter().for_each(|(hobj, request)| self.fail(hobj, request, reason, socket));
        any
    }

    /// Tells those that will make no further call: listeners, and gets whose failure is held back.
    pub(super) fn tell_of_break(&self, socket: &mut Socket) {
        let (pushed, reason) = (&self.gets.pushed, Reason::CONNECTION_BROKEN.0);
        for (hobj, _) in pushed.streams.iter().filter(|(_, stream)| stream.listener) {
            self.notify(*hobj, Notice::GET_INHIBITED, reason, socket);
        }
        for (hobj, _) in pushed.standing.iter().filter(|(_, request)| request.failure.is_some()) {
            self.notify(*hobj, Notice::GET_FAILED, reason, socket);
        }
    }

    /// Tells the gets that wait. From the socket's own notice they would conclude that it is the
    /// channel that quiesces, and fail with the wrong reason.
    pub(crate) fn warn_of_quiescing(&self, socket: &mut Socket) {
        for (hobj, request) in &self.gets.pushed.standing {
            if request.flags.contains(RequestFlags::APPLICATION_WAITS) {
                self.notify(*hobj, Notice::QUIESCING, 0, socket);
            }
        }
    }

    pub(super) fn on_pushed_alarm(&mut self, socket: &mut Socket) {
        let (pushed, now) = (&mut self.gets.pushed, socket.now);
        let failed: Vec<_> =
            pushed.standing.extract_if(.., |(_, request)| request.failure.is_some()).collect();
        let inhibited: Vec<_> =
            pushed.inhibited.extract_if(.., |(_, check_at)| *check_at <= now).collect();
        for (hobj, request) in failed {
            let reason = request.failure.expect("it was chosen for having one");
            self.fail(hobj, request, reason, socket);
        }
        let Some(id) = self.connection else { return };
        for (hobj, _) in inhibited {
            if self.engine(id, socket, |engine, _| engine.is_get_inhibited(id, hobj)) {
                self.gets.pushed.inhibited.push((hobj, now + INHIBIT_CHECK));
            } else {
                self.notify(hobj, Notice::GET_ALLOWED, Notification::GET_ENABLED, socket);
            }
        }
    }

    fn push(
        &mut self,
        hobj: Hobj,
        message: Presented,
        delivery: Option<&Delivery>,
        socket: &mut Socket,
    ) {
        let global_index = self.gets.pushed.global_index.wrapping_add(1);
        self.gets.pushed.global_index = global_index;
        let stream = self.stream(hobj);
        let descriptor_version = stream.descriptor_version();
        stream.index = stream.index.wrapping_add(1);
        stream.last_global = Some(global_index);
        stream.in_flight_bytes +=
            (Descriptor::size(descriptor_version) + message.data.len()) as i64;
        stream.rewind = false;
        let body = Body::AsyncMessage(Box::new(AsyncMessage {
            handle: hobj.0,
            message_index: stream.index,
            global_index,
            selection_index: stream.selection.as_ref().map_or(0, |selection| selection.index),
            reason: message.warning,
            message_length: message.full_length,
            token: delivery.map(|delivery| delivery.token).unwrap_or_default(),
            status: message.flags.into(),
            resolved_queue: delivery.map(|delivery| delivery.queue).unwrap_or_default(),
            descriptor_version,
            descriptor: message.descriptor,
            data: socket.charge(message.data, message.full_length),
        }));
        reactor::count_delivery();
        self.send(Frame::ONE_WAY, body, socket);
    }

    /// Ends a try that can send no more for now. The request goes on standing unless it says not to.
    fn end_try(&mut self, hobj: Hobj, mut request: Request, socket: &mut Socket) {
        self.answer_check(hobj, request.id, request.flags, socket);
        if request.flags.contains(RequestFlags::CHECK) {
            request.flags.remove(RequestFlags::CHECK | RequestFlags::APPLICATION_WAITS);
        }
        if !request.flags.contains(RequestFlags::WITHDRAW) {
            self.gets.pushed.standing.push((hobj, request));
        }
    }

    fn fail(&mut self, hobj: Hobj, mut request: Request, reason: Reason, socket: &mut Socket) {
        if self.stream(hobj).listener {
            self.notify(hobj, Notice::GET_INHIBITED, reason.0, socket);
            if reason == Reason::GET_INHIBITED {
                self.gets.pushed.inhibited.push((hobj, socket.now + INHIBIT_CHECK));
            }
        } else if request.flags.contains(RequestFlags::CHECK)
            || socket.now >= request.made_at + FAILURE_DELAY
        {
            // With nobody waiting, the failure would be taken for that of the next get.
            if request.flags.intersects(RequestFlags::CHECK | RequestFlags::APPLICATION_WAITS) {
                self.notify(hobj, Notice::GET_FAILED, reason.0, socket);
            }
        } else {
            request.failure = Some(reason);
            return self.gets.pushed.standing.push((hobj, request));
        }
        self.answer_check(hobj, request.id, request.flags, socket);
    }

    fn answer_check(&self, hobj: Hobj, request_id: u32, flags: RequestFlags, socket: &mut Socket) {
        if flags.contains(RequestFlags::CHECK) {
            let checked = Notification { handle: hobj.0, code: Notice::CHECKED, value: 0 };
            self.send(request_id, Body::Notification(checked), socket);
        }
    }

    fn notify(&self, hobj: Hobj, code: Notice, value: i32, socket: &mut Socket) {
        self.send(
            Frame::ONE_WAY,
            Body::Notification(Notification { handle: hobj.0, code, value }),
            socket,
        );
    }

    fn stream(&mut self, hobj: Hobj) -> &mut Stream {
        self.gets.pushed.streams.get_mut(&hobj).expect("a request stands only on an open handle")
    }
}
