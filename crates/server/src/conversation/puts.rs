//! MQPUT and MQPUT1.

use engine::{ConnectionId, Hobj, OpenRequest, PutRequest, Sent};
use mqi::{
    Name, ObjectDescriptor, OpenOptions, PutOptions, Reason, Status, consts::*,
    headers::take_extension, properties,
};
use wire::{Put, Verb};

use super::{
    Conversation, Socket,
    lists::targets,
    opens::{explain_failure, open_request, put1_options},
};

/// How a put names its destination.
pub(super) enum Way<'a> {
    Handle(Hobj),
    Name(&'a OpenRequest),
}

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
        delay_ms: u64,
        socket: &mut Socket,
    ) -> Status {
        if let Some(list) = self.lists.get(&hobj).cloned() {
            return self.put_to_list(id, &list, put, socket);
        }
        let sent = self.send_message(id, Way::Handle(hobj), put, delay_ms, socket);
        describe(put, sent, socket)
    }

    pub(super) fn put1(
        &mut self,
        id: ConnectionId,
        object: &mut ObjectDescriptor,
        put: &mut Put,
        socket: &mut Socket,
    ) -> Status {
        let target = if object.object_records.is_empty() {
            open_request(object, put1_options(put), socket)
        } else {
            match targets(object, put1_options(put), socket) {
                Ok(targets) => return self.put1_to_list(id, object, &targets, put, socket),
                Err(reason) => Err(reason),
            }
        };
        // A put that cannot even name its destination must still reach the engine, which counts it
        // if it gets no reply.
        let nowhere = OpenRequest::queue("", OpenOptions::OUTPUT);
        let sent =
            self.send_message(id, Way::Name(target.as_ref().unwrap_or(&nowhere)), put, 0, socket);
        let sent = target.and(sent).inspect_err(|&reason| explain_failure(object, reason, socket));
        describe(put, sent, socket)
    }

    /// A fault found here still goes to the engine, which must know of an asynchronous put's failure.
    pub(super) fn send_message(
        &mut self,
        id: ConnectionId,
        way: Way,
        put: &mut Put,
        delay_ms: u64,
        socket: &mut Socket,
    ) -> Result<Sent, Reason> {
        let examined = match self.holding.is_data_lost {
            true => Err(Reason::Q_SPACE_NOT_AVAILABLE),
            false => examine(put, socket.ccsid),
        };
        let request = PutRequest {
            context: Hobj(put.options.context),
            examined,
            delay_ms,
            level: if put.options.version >= MQPMO_VERSION_3 { put.options.pub_level } else { 9 },
            ..PutRequest::new(
                &mut put.descriptor,
                put.options.options,
                std::mem::take(&mut put.data),
            )
        };
        self.engine(id, socket, |engine, now| match way {
            Way::Handle(hobj) => engine.put(now, id, hobj, request),
            Way::Name(name) => engine.put1(now, id, name, request),
        })
    }
}

/// Does the work on a message's data that needs no lock. Returns the size of its properties.
fn examine(put: &mut Put, ccsid: i32) -> Result<usize, Reason> {
    if put.options.options.contains(PutOptions::LOGICAL_ORDER)
        && put.descriptor_version < MQMD_VERSION_2
    {
        return Err(Reason::WRONG_MD_VERSION);
    }
    if put.descriptor.ccsid == MQCCSI_Q_MGR {
        put.descriptor.ccsid = ccsid;
    }
    put.data = take_extension(&mut put.descriptor, std::mem::take(&mut put.data))?;
    properties::check(&put.descriptor, &put.data)
}

/// Fills in what a put returns.
fn describe(put: &mut Put, sent: Result<Sent, Reason>, socket: &Socket) -> Status {
    sent.map_or_else(Status::failed, |sent| {
        put.options.known_dest_count = 1;
        put.options.resolved_q_name = sent.resolved;
        put.options.resolved_q_mgr_name = if sent.resolved.is_blank() {
            Name::BLANK
        } else {
            sent.remote.unwrap_or(socket.reactor.hub.name)
        };
        Status::warning(sent.warning)
    })
}
