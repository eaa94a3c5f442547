//! Gets that are under way, as MQGET calls or as requests for messages.
//!
//! All that is known of them is kept here and not in a future, so a wait can be abandoned and the
//! next call can finish it.

use std::collections::HashMap;

use mqi::{Chars, Completion, Descriptor, GetOptions, MatchOptions, Reason, Status, consts::*};
use wire::{
    AsyncMessage, Body, Call, Flags, Frame, Get, MessageStatus, Notice, Reply, RequestFlags,
    RequestMessages, Selection, Verb,
};

use crate::{error::Cause, link::Conversation, raw::Handle};

/// The request id of a flow whose answer the client waits for.
const ANSWERED: u32 = 3;

#[derive(Default)]
pub(super) struct Requests {
    pub(super) underway: Vec<Request>,
    /// That of the last message received. A request that crosses a message is known by it.
    global_index: i32,
    selection_index: u16,
    /// For each handle, since its last request.
    received_bytes: HashMap<Handle, i32>,
}

pub(super) struct Request {
    pub(super) handle: Handle,
    remote: i32,
    /// With the message, once there is one.
    pub(super) call: Get,
    pub(super) status: Option<Status>,
    stage: Stage,
    is_quiescing: bool,
}

enum Stage {
    /// The queue manager will send a message when there is one, unless this is withdrawn.
    Standing(RequestMessages),
    /// It is about to give its last word.
    Closing,
    Done,
}

impl Requests {
    pub(super) fn forget(&mut self, handle: Handle) {
        self.received_bytes.remove(&handle);
    }

    /// Sends an MQGET, whose wait the queue manager times.
    pub(super) fn call(&mut self, on: &Conversation, handle: Handle, remote: i32, call: Get) {
        on.ask(Body::Call(Call { handle: remote, verb: Verb::Get(Box::new(call.clone())) }));
        self.push(handle, remote, call, Stage::Closing);
    }

    /// Asks for one message. If the get waits, the request stands until it is withdrawn.
    pub(super) fn request(&mut self, on: &Conversation, handle: Handle, remote: i32, call: Get) {
        self.selection_index = self.selection_index.wrapping_add(1);
        let mut options = call.options.options;
        // Otherwise it would mean "from the first each time", which suits only marking browsers.
        if options.contains(GetOptions::BROWSE_FIRST)
            && !options.contains(GetOptions::UNMARKED_BROWSE_MSG)
        {
            options |= GetOptions::BROWSE_NEXT;
        }
        let mut request = RequestMessages {
            handle: remote,
            received_bytes: self.received_bytes.remove(&handle).unwrap_or(0),
            wanted_bytes: 1,
            buffer_length: call.buffer_length.try_into().unwrap_or(i32::MAX),
            options,
            wait_interval: call.options.wait_interval,
            queue_status: 0,
            flags: RequestFlags::APPLICATION_WAITS,
            global_index: self.global_index,
            selection: Some(selection(self.selection_index, &call)),
        };
        let stage = if options.contains(GetOptions::WAIT) {
            on.tell(Frame::ONE_WAY, Flags::WHOLE, Body::RequestMessages(request.clone()));
            request.selection = None;
            request.received_bytes = 0;
            if options.contains(GetOptions::BROWSE_NEXT) {
                request.options -= GetOptions::BROWSE_FIRST;
            }
            Stage::Standing(request)
        } else {
            check(on, request);
            Stage::Closing
        };
        self.push(handle, remote, call, stage);
    }

    fn push(&mut self, handle: Handle, remote: i32, call: Get, stage: Stage) {
        let request = Request { handle, remote, call, status: None, stage, is_quiescing: false };
        self.underway.push(request);
    }

    /// Waits until one of them has an outcome.
    pub(super) async fn any(&mut self, on: &mut Conversation) -> Result<(), Cause> {
        while !self.underway.iter().any(|it| it.status.is_some() || it.is_quiescing) {
            self.receive(on).await?;
        }
        Ok(())
    }

    /// Withdraws those that stand, and waits until nothing more can come for any.
    pub(super) async fn finish(&mut self, on: &mut Conversation) -> Result<(), Cause> {
        for request in &mut self.underway {
            if let Stage::Standing(standing) = &request.stage {
                check(on, RequestMessages { global_index: self.global_index, ..standing.clone() });
                request.stage = Stage::Closing;
            }
        }
        while self.underway.iter().any(|request| !matches!(request.stage, Stage::Done)) {
            self.receive(on).await?;
        }
        Ok(())
    }

    async fn receive(&mut self, on: &mut Conversation) -> Result<(), Cause> {
        let body = on.receive().await?.body;
        let remote = match &body {
            Body::AsyncMessage(message) => Some(message.handle),
            Body::Notification(news) => Some(news.handle),
            _ => None,
        };
        let request = self.underway.iter_mut().find(|request| {
            !matches!(request.stage, Stage::Done) && remote.is_none_or(|it| it == request.remote)
        });
        match (request, body) {
            (Some(request), Body::Reply(Reply { status, verb, .. }))
                if verb.kind() == wire::Kind::MQGET =>
            {
                if let (Verb::Get(answer), false) = (verb, status.completion == Completion::Failed)
                {
                    request.call = Get { buffer_length: request.call.buffer_length, ..*answer };
                }
                (request.status, request.stage) = (Some(status), Stage::Done);
            }
            (Some(request), Body::AsyncMessage(message)) if !request.has_message() => {
                self.global_index = message.global_index;
                let bytes = Descriptor::size(message.descriptor_version) + message.data.len();
                self.received_bytes.insert(request.handle, bytes as i32);
                request.on_message(*message);
            }
            (Some(request), Body::Notification(news)) => request.on_notice(news.code, news.value),
            (None, Body::Notification(_)) => {}
            (_, body) => return Err(on.reject(&body)),
        }
        Ok(())
    }
}

impl Request {
    /// Whether the queue manager has handed over a message, or moved a cursor past one.
    pub(super) fn has_message(&self) -> bool {
        self.status.is_some_and(|status| {
            status.completion != Completion::Failed && status.reason != Reason::TRUNCATED_MSG_FAILED
        })
    }

    fn on_message(&mut self, message: AsyncMessage) {
        let letter = |letters: &[(MessageStatus, u8)]| {
            let found = letters.iter().find(|(flag, _)| message.status.contains(*flag));
            Chars([found.map_or(b' ', |&(_, letter)| letter)])
        };
        let options = &mut self.call.options;
        options.group_status =
            letter(&[(MessageStatus::LAST_IN_GROUP, b'L'), (MessageStatus::IN_GROUP, b'G')]);
        options.segment_status =
            letter(&[(MessageStatus::LAST_SEGMENT, b'L'), (MessageStatus::SEGMENT, b'S')]);
        options.segmentation = letter(&[(MessageStatus::SEGMENTATION_ALLOWED, b'A')]);
        options.resolved_q_name = message.resolved_queue;
        options.msg_token = message.token;
        options.returned_length = message.data.len() as i32;
        if !options.options.contains(GetOptions::UNLOCK) {
            self.call.descriptor = message.descriptor;
        }
        (self.call.message_length, self.call.data) = (message.message_length, message.data);
        self.conclude(Status::warning(message.reason));
    }

    fn on_notice(&mut self, code: Notice, value: i32) {
        match code {
            Notice::CHECKED => {
                let reason = match self.is_quiescing {
                    true => Reason::Q_MGR_QUIESCING,
                    false => Reason::NO_MSG_AVAILABLE,
                };
                self.status.get_or_insert(Status::failed(reason));
                self.stage = Stage::Done;
            }
            _ if self.status.is_some() => {}
            Notice::GET_FAILED => self.conclude(Status::failed(Reason(value))),
            Notice::GET_INHIBITED => self.conclude(Status::failed(Reason::GET_INHIBITED)),
            Notice::QUIESCING => {
                self.is_quiescing =
                    self.call.options.options.contains(GetOptions::FAIL_IF_QUIESCING);
            }
            _ => {}
        }
    }

    fn conclude(&mut self, status: Status) {
        self.status = Some(status);
        if let Stage::Standing(_) = self.stage {
            self.stage = Stage::Done;
        }
    }
}

/// Has the queue manager try once more, and then forget the request.
fn check(on: &Conversation, mut request: RequestMessages) {
    request.flags |= RequestFlags::CHECK | RequestFlags::WITHDRAW;
    on.tell(ANSWERED, Flags::WHOLE | Flags::CONFIRM_REQUEST, Body::RequestMessages(request));
}

fn selection(index: u16, call: &Get) -> Selection {
    let Get { descriptor, options, .. } = call;
    Selection {
        index,
        descriptor_version: call.descriptor_version.clamp(1, 2) as u16,
        ccsid: descriptor.ccsid,
        encoding: descriptor.encoding,
        msg_seq_number: descriptor.msg_seq_number,
        offset: descriptor.offset,
        match_options: match options.version {
            ..MQGMO_VERSION_2 => MatchOptions::MSG_ID | MatchOptions::CORREL_ID,
            _ => options.match_options,
        },
        msg_id: descriptor.msg_id,
        correl_id: descriptor.correl_id,
        group_id: descriptor.group_id,
        token: options.msg_token,
    }
}
