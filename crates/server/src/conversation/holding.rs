//! Holds back a call that must wait: an MQCONN for its login, or a put that is large or that comes
//! from a heavy producer while memory is crowded.
//! Its conversation's later frames wait behind it; other conversations go on.

use std::collections::VecDeque;

use mqi::consts::MQPER_NOT_PERSISTENT;
use wire::{Body, Call, Verb};

use super::{Conversation, Socket};
use crate::link::Fault;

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

    /// If this is a call that must wait, sets going what it waits for.
    fn must_wait(&mut self, body: &Body, socket: &mut Socket) -> bool {
        let Body::Call(Call { verb, .. }) = body else { return false };
        let Some(id) = self.connection else {
            return matches!(verb, Verb::Connect(_)) && self.begin_login(socket);
        };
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
