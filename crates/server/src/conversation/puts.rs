//! MQPUT and MQPUT1.

use engine::{ConnectionId, Hobj, PutRequest, Sent};
use mqi::{ObjectDescriptor, OpenOptions, PutOptions, Reason, Status};
use wire::{Put, Verb};

use super::{Conversation, Socket, calls::open_request};

/// An asynchronous put gets no reply, even if it fails: the client would take one for the reply to
/// its next call.
pub(super) fn is_unanswered(verb: &Verb) -> bool {
    matches!(verb, Verb::Put(put) | Verb::Put1(_, put) if put.options.options.contains(PutOptions::ASYNC_RESPONSE))
}

impl Conversation {
    pub(super) fn put(
        &mut self,
        id: ConnectionId,
        hobj: Hobj,
        put: &mut Put,
        socket: &mut Socket,
    ) -> Status {
        let request = put_request(put);
        let sent = self.engine(id, socket, |engine, now| engine.put(now, id, hobj, request));
        describe(put, sent, socket)
    }

    pub(super) fn put1(
        &mut self,
        id: ConnectionId,
        object: &ObjectDescriptor,
        put: &mut Put,
        socket: &mut Socket,
    ) -> Status {
        let request = put_request(put);
        let sent = open_request(object, OpenOptions::OUTPUT).and_then(|target| {
            self.engine(id, socket, |engine, now| engine.put1(now, id, &target, request))
        });
        describe(put, sent, socket)
    }
}

fn put_request(put: &mut Put) -> PutRequest<'_> {
    PutRequest {
        descriptor: &mut put.descriptor,
        options: put.options.options,
        context: Hobj(put.options.context),
        data: std::mem::take(&mut put.data),
    }
}

/// Fills in what a put returns.
fn describe(put: &mut Put, sent: Result<Sent, Reason>, socket: &Socket) -> Status {
    sent.map_or_else(Status::failed, |sent| {
        put.options.known_dest_count = 1;
        put.options.resolved_q_name = sent.resolved;
        put.options.resolved_q_mgr_name = socket.reactor.hub.name;
        Status::warning(sent.warning)
    })
}
