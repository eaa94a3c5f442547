//! The calls that are answered at once, and which module has each of the others.

use engine::{ConnectionId, Engine, Hobj};
use mqi::{Name, Reason, Status, StatusReport, consts::*};
use wire::{Attributes, SpiOffer, SpiVerb, Stat, Verb};

use super::{Answer, Conversation, Socket};
use crate::mailbox::News;

impl Conversation {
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
            Verb::Put(put) => self.put(id, hobj, put, 0, socket),
            Verb::Commit => self.engine(id, socket, |engine, now| engine.commit(now, id)),
            Verb::Backout => self.engine(id, socket, |engine, now| engine.backout(now, id)),
            Verb::Put1(object, put) => return Answer::new(self.put1(id, object, put, socket), 0),
            Verb::Open(open) => return self.open(id, open, socket),
            Verb::Close(close) => return self.close(id, hobj, close, socket),
            Verb::Inquire(attributes) => self.inquire(id, hobj, attributes, socket),
            Verb::Set(Attributes { selectors, integers, characters, .. }) => self
                .engine(id, socket, |engine, now| {
                    engine.set(now, id, hobj, selectors, integers, characters)
                })
                .into(),
            Verb::Subscribe(call) => return self.subscribe(id, hobj, call, socket),
            Verb::SubscriptionRequest(call) => self.request_publications(id, hobj, call, socket),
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
            SpiVerb::Subscribe(call) => {
                return self.subscribe_for_jms(id, Hobj(handle), call, socket);
            }
            SpiVerb::Put(call) => {
                // It is always answered, so its outcome is not kept for MQSTAT.
                call.put.options.options.remove(mqi::PutOptions::ASYNC_RESPONSE);
                let delay_ms = call.delay_ms.max(0) as u64;
                return Answer::new(
                    self.put(id, Hobj(handle), &mut call.put, delay_ms, socket),
                    handle,
                );
            }
            SpiVerb::Query(offers) => *offers = SpiOffer::TABLE.to_vec(),
            SpiVerb::Reserve(reserve) => {
                reserve.grant(self.engine(id, socket, |engine, _| engine.reserve_ids()))
            }
            SpiVerb::Notify(notify) => {
                socket.reactor.hub.tell(notify.connection_id, News::Interrupt(notify.reason))
            }
            _ => return Answer::new(Err(Reason::FUNCTION_NOT_SUPPORTED), handle),
        }
        Answer::new(Status::OK, handle)
    }

    fn disconnect(&mut self, id: ConnectionId, socket: &mut Socket) -> Status {
        (self.connection, self.gets, self.lists) = Default::default();
        let (status, gate) = socket.reactor.hub.disconnect(id, Engine::disconnect);
        self.gate = gate;
        status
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
