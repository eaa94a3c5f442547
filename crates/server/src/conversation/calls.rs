//! The calls that are answered at once, other than puts.

use engine::{ConnectionId, Engine, Hobj, OpenRequest, Opened};
use mqi::{
    CloseOptions, Name, ObjectDescriptor, OpenOptions, Reason, Status, StatusReport, consts::*,
};
use objects::Namespace;
use wire::{Attributes, Close, Connect, Open, OpenDefaults, SpiOffer, SpiVerb, Stat, Verb};

use super::{Answer, Conversation, Socket};

const NO_HANDLE: i32 = MQHO_UNUSABLE_HOBJ;

impl Conversation {
    pub(super) fn connect(&mut self, connect: &mut Connect, socket: &mut Socket) -> Answer {
        let (hub, name) = (&socket.reactor.hub, connect.queue_manager);
        match hub.connect(&name, socket.caller.identity(connect), self.address.clone()) {
            Ok((connection, id)) => {
                self.connection = Some(connection);
                self.engine(connection, socket, |_, _| ());
                socket.reconnectable |=
                    connect.options & (MQCNO_RECONNECT | MQCNO_RECONNECT_Q_MGR) != 0;
                connect.accept(id);
                Answer::new(Status::OK, 0)
            }
            Err(reason) => {
                let (caller, own) = (&socket.caller, hub.name);
                hub.log.write("AMQ9508E", format_args!(
                    "The connection from {caller} to queue manager {name:?} was refused by {own:?}: reason {reason}."
                ));
                Answer::new(Err(reason), 0)
            }
        }
    }

    /// Makes a call, leaving its output in `verb`.
    pub(super) fn call(
        &mut self,
        id: ConnectionId,
        handle: i32,
        verb: &mut Verb,
        socket: &mut Socket,
    ) -> Answer {
        let hobj = Hobj(handle);
        let status = match verb {
            Verb::Put(put) => self.put(id, hobj, put, socket),
            Verb::Commit => self.engine(id, socket, |engine, now| engine.commit(now, id)),
            Verb::Backout => {
                self.engine(id, socket, |engine, now| engine.backout(now, id));
                Status::OK
            }
            Verb::Put1(object, put) => return Answer::new(self.put1(id, object, put, socket), 0),
            Verb::Open(open) => return self.open(id, open, socket),
            Verb::Close(close) => return self.close(id, hobj, close, socket),
            Verb::Inquire(attributes) => self.inquire(id, hobj, attributes, socket),
            Verb::Set(Attributes { selectors, integers, characters, .. }) => self
                .engine(id, socket, |engine, now| {
                    engine.set(now, id, hobj, selectors, integers, characters)
                })
                .into(),
            Verb::Stat(stat) => self.stat(id, stat, socket),
            Verb::Disconnect => self.disconnect(id, socket),
            Verb::Spi(spi) => return self.private_call(id, handle, &mut spi.verb, socket),
            _ => Status::failed(Reason::FUNCTION_NOT_SUPPORTED),
        };
        Answer::new(status, handle)
    }

    fn private_call(
        &mut self,
        id: ConnectionId,
        handle: i32,
        verb: &mut SpiVerb,
        socket: &mut Socket,
    ) -> Answer {
        match verb {
            SpiVerb::Open(open) => return self.open(id, open, socket),
            SpiVerb::Query(offers) => *offers = SpiOffer::TABLE.to_vec(),
            SpiVerb::Reserve(reserve) => {
                reserve.grant(self.engine(id, socket, |engine, _| engine.reserve_ids()))
            }
            SpiVerb::Notify(notify) => {
                socket.reactor.hub.interrupt(notify.connection_id, notify.reason)
            }
            _ => return Answer::new(Err(Reason::FUNCTION_NOT_SUPPORTED), handle),
        }
        Answer::new(Status::OK, handle)
    }

    fn disconnect(&mut self, id: ConnectionId, socket: &mut Socket) -> Status {
        (self.connection, self.gets) = Default::default();
        let (status, gate) = socket.reactor.hub.disconnect(id, Engine::disconnect);
        self.gate = gate;
        status
    }

    fn open(&mut self, id: ConnectionId, open: &mut Open, socket: &mut Socket) -> Answer {
        let opened = open_request(&open.object, open.effective_options()).and_then(|request| {
            self.engine(id, socket, |engine, now| engine.open(now, id, &request))
        });
        match opened {
            Ok(opened) => {
                describe(open, &opened, socket.reactor.hub.name);
                self.gets.pushed.open(opened.hobj);
                Answer::new(Status::OK, opened.hobj.0)
            }
            Err(reason) => Answer::new(Err(reason), NO_HANDLE),
        }
    }

    fn close(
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
        let closed =
            self.engine(id, socket, |engine, now| engine.close(now, id, hobj, close.options));
        if closed.is_ok() {
            self.gets.closed(hobj);
        }
        Answer::new(closed, if closed.is_ok() { NO_HANDLE } else { hobj.0 })
    }

    fn inquire(
        &mut self,
        id: ConnectionId,
        hobj: Hobj,
        asked: &mut Attributes,
        socket: &mut Socket,
    ) -> Status {
        let answer =
            match self.engine(id, socket, |engine, _| engine.inquire(id, hobj, &asked.selectors)) {
                Ok(answer) => answer,
                Err(reason) => return Status::failed(reason),
            };
        let warning = match answer.warning {
            Reason::NONE if answer.integers.len() > asked.integer_room => {
                Reason::INT_ATTR_COUNT_TOO_SMALL
            }
            Reason::NONE if answer.characters.len() > asked.character_room => {
                Reason::CHAR_ATTRS_TOO_SHORT
            }
            warning => warning,
        };
        (asked.integers, asked.characters) = (answer.integers, answer.characters);
        asked.integers.truncate(asked.integer_room);
        asked.characters.truncate(asked.character_room);
        Status::warning(warning)
    }

    fn stat(&mut self, id: ConnectionId, stat: &mut Stat, socket: &mut Socket) -> Status {
        if stat.status_type != MQSTAT_TYPE_ASYNC_ERROR {
            return Status::failed(Reason::STAT_TYPE_ERROR);
        }
        let puts = self.engine(id, socket, |engine, _| engine.take_async_puts(id));
        let queue_manager =
            if puts.object.is_blank() { Name::BLANK } else { socket.reactor.hub.name };
        stat.report = StatusReport {
            version: stat.report.version,
            comp_code: puts.status.completion as i32,
            reason: puts.status.reason,
            put_success_count: puts.succeeded,
            put_warning_count: puts.warned,
            put_failure_count: puts.failed,
            object_name: puts.object,
            resolved_object_name: puts.object,
            resolved_q_mgr_name: queue_manager,
            ..StatusReport::default()
        };
        Status::OK
    }
}

pub(super) fn open_request(
    object: &ObjectDescriptor,
    options: OpenOptions,
) -> Result<OpenRequest, Reason> {
    // To ignore either would deliver the wrong messages, or to too few queues.
    if !object.selection_string.bytes.trim_ascii().is_empty() || !object.object_records.is_empty() {
        return Err(Reason::FUNCTION_NOT_SUPPORTED);
    }
    Ok(OpenRequest {
        object_type: object.object_type,
        name: object.object_name,
        queue_manager: object.object_q_mgr_name,
        dynamic_name: object.dynamic_q_name,
        options,
    })
}

/// Fills in what an open returns.
fn describe(open: &mut Open, opened: &Opened, queue_manager: Name) {
    let object = &mut open.object;
    if let Some(name) = opened.created {
        (object.object_name, object.object_q_mgr_name) = (name, queue_manager);
    }
    object.known_dest_count = 1;
    object.resolved_type = object.object_type;
    object.resolved_q_name = opened.resolved;
    object.resolved_q_mgr_name =
        if opened.resolved.is_blank() { Name::BLANK } else { queue_manager };
    let definition = &opened.object;
    if definition.kind.namespace() == Namespace::Queue {
        open.defaults = OpenDefaults {
            persistence: definition.int(MQIA_DEF_PERSISTENCE),
            put_response: definition.int(MQIA_DEF_PUT_RESPONSE_TYPE),
            read_ahead: definition.int(MQIA_DEF_READ_AHEAD),
            property_control: definition.int(MQIA_PROPERTY_CONTROL),
        };
        if let Some(protection) = &mut open.protection {
            protection.set_no_policy(&object.object_name);
        }
    }
}
