//! One application's share of a socket.

use std::{pin::pin, sync::Arc};

use tokio::{
    sync::{mpsc, watch},
    time::Instant,
};
use wire::{Action, Body, Call, Flags, Frame, Reply, SocketAction, Verb};

use super::{Condition, Link};
use crate::error::Cause;

/// Dropping it ends the conversation, which backs out its work.
pub(crate) struct Conversation {
    pub(crate) link: Arc<Link>,
    id: u32,
    frames: mpsc::Receiver<Frame>,
    condition: watch::Receiver<Condition>,
}

/// A hold on a conversation for one who does not have it.
pub(crate) struct Line(Arc<Link>, u32);

/// Ends a conversation whose call is abandoned: nobody could know what the call had achieved.
pub(crate) struct Underway(Option<Line>);

impl Conversation {
    pub(super) fn new(
        link: Arc<Link>,
        id: u32,
        frames: mpsc::Receiver<Frame>,
        condition: watch::Receiver<Condition>,
    ) -> Self {
        Self { link, id, frames, condition }
    }

    /// Tells the queue manager of a conversation that joins a socket.
    pub(super) async fn announce(&mut self) -> Result<(), Cause> {
        let action = SocketAction {
            parameters: [1, (self.id / 2 + 1) as i32],
            ..SocketAction::new(Action::START_CONVERSATION, self.id)
        };
        self.link.send(Frame::new(wire::Conversation::Socket, 0, Body::SocketAction(action)));
        match self.receive().await?.body {
            Body::SocketAction(_) => Ok(()),
            body => Err(self.reject(&body)),
        }
    }

    /// Why it has ended, if it has.
    pub(crate) fn ending(&self) -> Option<Cause> {
        match &*self.condition.borrow() {
            Condition::Ended(cause) => Some(cause.clone()),
            _ => None,
        }
    }

    pub(crate) fn watcher(&self) -> watch::Receiver<Condition> {
        self.condition.clone()
    }

    pub(crate) fn underway(&self) -> Underway {
        Underway(Some(self.line()))
    }

    pub(crate) fn line(&self) -> Line {
        Line(Arc::clone(&self.link), self.id)
    }

    pub(crate) fn end(&self, cause: Cause) {
        self.link.end(self.id, cause);
    }

    /// Ends the conversation over a frame that has no place in it.
    pub(crate) fn reject(&self, body: &Body) -> Cause {
        let cause = Cause::OutOfTurn(body.kind());
        self.end(cause.clone());
        cause
    }

    /// Sends something that gets no answer of its own.
    pub(crate) fn tell(&self, request_id: u32, flags: Flags, body: Body) {
        self.send(request_id, flags, body, false);
    }

    /// Sends something whose answer the caller will [`receive`](Self::receive).
    pub(crate) fn ask(&self, body: Body) {
        self.send(0, Flags::WHOLE, body, true);
    }

    fn send(&self, request_id: u32, flags: Flags, body: Body, is_answered: bool) {
        let state = &mut *self.link.state.lock();
        if !state.members.contains_key(&self.id) {
            return;
        }
        state.awaits_outcome |= is_answered
            && matches!(
                body,
                Body::Call(Call { verb: Verb::Put(_) | Verb::Put1(..) | Verb::Commit, .. })
            );
        let mut conversation = wire::Conversation::Shared(self.id);
        if !self.link.agreed.is_shared() {
            conversation = wire::Conversation::Plain;
            if is_answered {
                state.asked_at = Some(Instant::now());
            }
        }
        self.link.send_with(state, Frame { conversation, request_id, flags, body });
    }

    /// Waits until the socket has taken all that was sent, so that a sender cannot outrun it.
    pub(crate) async fn drain(&self) {
        let mut drained = pin!(self.link.drained.notified());
        drained.as_mut().enable();
        if self.link.state.lock().output.is_blocked() {
            drained.await;
        }
    }

    /// The next frame. Dropping the future loses none.
    pub(crate) async fn receive(&mut self) -> Result<Frame, Cause> {
        let frame = self.frames.recv().await;
        frame.ok_or_else(|| self.ending().unwrap_or(Cause::Closed))
    }

    /// Sends something and waits for its answer.
    pub(crate) async fn exchange(&mut self, body: Body) -> Result<Body, Cause> {
        let underway = self.underway();
        self.ask(body);
        loop {
            match self.receive().await?.body {
                // Late news of a get that is over.
                Body::Notification(_) => {}
                answer => {
                    underway.finish();
                    return Ok(answer);
                }
            }
        }
    }

    /// Makes an MQI call.
    pub(crate) async fn call(&mut self, call: Call) -> Result<Reply, Cause> {
        let kind = call.verb.kind();
        match self.exchange(Body::Call(call)).await? {
            Body::Reply(reply) if reply.verb.kind() == kind => Ok(reply),
            body => Err(self.reject(&body)),
        }
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        self.end(Cause::Closed);
    }
}

impl Line {
    pub(crate) fn is_open(&self) -> bool {
        self.0.state.lock().members.contains_key(&self.1)
    }

    pub(crate) fn hang_up(&self) {
        self.0.end(self.1, Cause::Closed);
    }
}

impl Underway {
    pub(crate) fn finish(mut self) {
        self.0 = None;
    }
}

impl Drop for Underway {
    fn drop(&mut self) {
        if let Some(Line(link, id)) = &self.0 {
            link.end(*id, Cause::Abandoned);
        }
    }
}
