//! MQOPEN and MQCLOSE.

use std::sync::Arc;

use engine::{ConnectionId, Hobj, OpenRequest, Opened};
use mqi::{
    CloseOptions, Name, ObjectDescriptor, OpenOptions, Reason, Status, VariableString, consts::*,
};
use selector::Selector;
use wire::{Close, Open, OpenDefaults};

use super::{Answer, Conversation, Socket};

pub(super) const NO_HANDLE: i32 = MQHO_UNUSABLE_HOBJ;

impl Conversation {
    pub(super) fn open(
        &mut self,
        id: ConnectionId,
        open: &mut Open,
        socket: &mut Socket,
    ) -> Answer {
        if !open.object.object_records.is_empty() {
            return self.open_list(id, open, socket);
        }
        let opened =
            open_request(&open.object, open.effective_options(), socket).and_then(|request| {
                self.engine(id, socket, |engine, now| engine.open(now, id, &request))
            });
        match opened {
            Ok(opened) => {
                describe(open, &opened, socket.reactor.hub.name);
                self.gets.pushed.open(opened.hobj);
                Answer::new(Status::OK, opened.hobj.0)
            }
            Err(reason) => {
                explain_failure(&open.object, reason, socket);
                Answer::new(Err(reason), NO_HANDLE)
            }
        }
    }

    pub(super) fn close(
        &mut self,
        id: ConnectionId,
        hobj: Hobj,
        close: &Close,
        socket: &mut Socket,
    ) -> Answer {
        let sent = self.gets.pushed.stop(hobj);
        if close.options.contains(CloseOptions::QUIESCE) && close.message_index != sent {
            // The client uses up the messages that it holds, and closes again.
            return Answer::new(Status::warning(Reason::READ_AHEAD_MSGS), hobj.0);
        }
        match self.engine(id, socket, |engine, now| engine.close(now, id, hobj, close.options)) {
            Ok(warning) => {
                self.gets.closed(hobj);
                self.close_list(id, hobj, socket);
                Answer::new(Status::warning(warning), NO_HANDLE)
            }
            Err(reason) => Answer::new(Err(reason), hobj.0),
        }
    }
}

pub(super) fn open_request(
    object: &ObjectDescriptor,
    options: OpenOptions,
    socket: &Socket,
) -> Result<OpenRequest, Reason> {
    let selector =
        Selector::parse(&text(&object.selection_string, Reason::SELECTION_STRING_ERROR)?);
    Ok(OpenRequest {
        object_type: object.object_type,
        name: object.object_name,
        queue_manager: object.object_q_mgr_name,
        dynamic_name: object.dynamic_q_name,
        topic_string: text(&object.object_string, Reason::OBJECT_STRING_ERROR)?,
        selector: selector.map_err(|error| error.reason())?.map(Arc::new),
        alternate: alternate(
            options.contains(OpenOptions::ALTERNATE_USER_AUTHORITY),
            &object.alternate_user_id,
            socket,
        ),
        options,
    })
}

/// How an MQPUT1 opens its queue.
pub(super) fn put1_options(put: &wire::Put) -> OpenOptions {
    match put.options.options.contains(mqi::PutOptions::ALTERNATE_USER_AUTHORITY) {
        true => OpenOptions::OUTPUT | OpenOptions::ALTERNATE_USER_AUTHORITY,
        false => OpenOptions::OUTPUT,
    }
}

/// The user that a call names, if it `is_asked` to act as that one.
pub(super) fn alternate(
    is_asked: bool,
    user: &mqi::Chars<12>,
    socket: &Socket,
) -> engine::Principal {
    if is_asked { socket.reactor.hub.security.alternate(&user.text()) } else { Default::default() }
}

/// Tells `explain` of a queue's name that was wrong only in its case.
pub(super) fn explain_failure(object: &ObjectDescriptor, reason: Reason, socket: &Socket) {
    let (hub, name) = (&socket.reactor.hub, object.object_name.text());
    if reason == Reason::UNKNOWN_OBJECT_NAME
        && object.object_type == mqi::consts::MQOT_Q
        && let Some(denial) = hub
            .call(|engine, _| crate::security::other_case(engine, objects::Namespace::Queue, &name))
    {
        hub.refuse(socket.caller.place(), denial);
    }
}

pub(super) fn text(string: &VariableString, unreadable: Reason) -> Result<String, Reason> {
    string.text().map(String::from).ok_or(unreadable)
}

/// Fills in an output string, if the application has room for it.
pub(super) fn answer_with(string: &mut VariableString, text: &str) {
    if usize::try_from(string.buffer_size).is_ok_and(|room| room > 0 && text.len() <= room) {
        *string = VariableString { buffer_size: string.buffer_size, ..VariableString::new(text) };
    }
}

/// Fills in what an open returns.
fn describe(open: &mut Open, opened: &Opened, queue_manager: Name) {
    let object = &mut open.object;
    if let Some(name) = opened.created {
        (object.object_name, object.object_q_mgr_name) = (name, queue_manager);
    }
    object.known_dest_count = 1;
    object.resolved_type = if opened.topic.is_some() { MQOT_TOPIC } else { object.object_type };
    object.resolved_q_name = opened.resolved;
    object.resolved_q_mgr_name = if opened.resolved.is_blank() {
        Name::BLANK
    } else {
        opened.remote.unwrap_or(queue_manager)
    };
    if let Some(topic) = &opened.topic {
        answer_with(&mut object.res_object_string, topic);
    }
    if let Some(engine::Defaults { persistence, put_response, read_ahead, property_control }) =
        opened.defaults
    {
        open.defaults = OpenDefaults { persistence, put_response, read_ahead, property_control };
    }
    if let Some(protection) = open.protection.as_mut().filter(|_| object.object_type == MQOT_Q) {
        protection.set_no_policy(&object.object_name);
    }
}
