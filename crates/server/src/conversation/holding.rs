//! Holds back a call that must wait: an MQCONN for its login, an open for a cluster's repositories,
//! or a put that is large or that comes from a heavy producer while memory is crowded.
//! Its conversation's later frames wait behind it; other conversations go on.

use std::{collections::VecDeque, sync::Arc};

use engine::OpenRequest;
use mqi::{OpenOptions, consts::MQPER_NOT_PERSISTENT};
use wire::{Body, Call, SpiVerb, Verb};

use super::{Conversation, Socket};
use crate::{clusters, link::Fault, mailbox::News};

/// A persistent body above this is logged in chunks before its put.
const STAGED_BYTES_MIN: usize = 4 << 20;
/// What a conversation may put without waiting while memory is crowded. So one who sends a request
/// now and then is not held up by one who is filling a queue.
const ALLOWANCE_BYTES: usize = 256 << 10;
/// About what a message takes beside its data.
const OVERHEAD_BYTES: usize = 512;

#[derive(Default)]
pub(super) struct Holding {
    /// The call, and then what came after it.
    frames: VecDeque<(u32, Body)>,
    put_while_crowded: usize,
}

impl Conversation {
    /// Handles a frame, unless it must wait.
    pub(crate) fn on_frame(
        &mut self,
        request_id: u32,
        body: Body,
        socket: &mut Socket,
    ) -> Result<(), Fault> {
        if !self.holding.frames.is_empty() {
            socket.outbox.backlog += 1;
        } else if !self.must_wait(&body, socket) {
            return self.handle(request_id, body, socket);
        }
        self.holding.frames.push_back((request_id, body));
        Ok(())
    }

    pub(super) fn on_admitted(&mut self, socket: &mut Socket) -> Result<(), Fault> {
        let mut frames = self.release_held(socket);
        if let Some((request_id, put)) = frames.pop_front() {
            self.handle(request_id, put, socket)?;
            if let Some(id) = self.connection {
                self.engine(id, socket, |engine, _| engine.leave_line(id));
            }
        }
        frames
            .into_iter()
            .try_for_each(|(request_id, body)| self.on_frame(request_id, body, socket))
    }

    pub(super) fn release_held(&mut self, socket: &mut Socket) -> VecDeque<(u32, Body)> {
        socket.outbox.backlog -= self.holding.frames.len().saturating_sub(1);
        std::mem::take(&mut self.holding).frames
    }

    fn awaits_clusters(&self, verb: &Verb, socket: &Socket) -> bool {
        let (object, options) = match verb {
            Verb::Open(open) => (&open.object, open.effective_options()),
            Verb::Spi(spi) if let SpiVerb::Open(open) = &spi.verb => {
                (&open.object, open.effective_options())
            }
            Verb::Put1(object, _) => (&**object, OpenOptions::OUTPUT),
            _ => return false,
        };
        let request = |(name, queue_manager)| OpenRequest {
            object_type: object.object_type,
            name,
            queue_manager,
            ..OpenRequest::queue("", options)
        };
        let listed = object.object_records.iter().map(|it| (it.object_name, it.object_q_mgr_name));
        let named = object
            .object_records
            .is_empty()
            .then_some((object.object_name, object.object_q_mgr_name));
        let hub = &socket.reactor.hub;
        let mut requests: Vec<_> = listed.chain(named).map(request).collect();
        requests.retain(|request| hub.call(|engine, now| engine.ask_clusters(now, request)));
        if requests.is_empty() {
            return false;
        }
        let (hub, address) = (Arc::clone(hub), self.address.clone());
        tokio::spawn(async move {
            for request in &requests {
                clusters::answered(&hub, request).await;
            }
            address.send(News::Admitted);
        });
        true
    }

    /// If this is a call that must wait, sets going what it waits for.
    fn must_wait(&mut self, body: &Body, socket: &mut Socket) -> bool {
        let Body::Call(Call { verb, .. }) = body else { return false };
        let Some(id) = self.connection else {
            return matches!(verb, Verb::Connect(_)) && self.begin_login(socket);
        };
        if socket.reactor.hub.is_clustered() && self.awaits_clusters(verb, socket) {
            return true;
        }
        let Some(put) = verb.put() else { return false };
        let total = self.holding.put_while_crowded + put.data.len() + OVERHEAD_BYTES;
        self.holding.put_while_crowded = if socket.reactor.hub.is_crowded() { total } else { 0 };
        let staged =
            put.data.len() > STAGED_BYTES_MIN && put.descriptor.persistence != MQPER_NOT_PERSISTENT;
        let waits = staged || self.holding.put_while_crowded > ALLOWANCE_BYTES;
        if waits {
            self.engine(id, socket, |engine, _| engine.admit(id, staged.then(|| put.data.clone())));
        }
        waits
    }
}
