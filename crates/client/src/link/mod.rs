//! One socket, and the conversations that share it.
//!
//! Callers write to the socket themselves. A task of its own reads it, hands each frame to its
//! conversation, and keeps the heartbeats going whether or not a call is under way.

mod conversation;
mod dial;
mod driver;
mod handshake;
mod output;
mod secure;
mod sharing;
mod socket;

use std::{
    collections::HashMap,
    sync::Arc,
    task::{Context, Poll, Waker},
    time::Duration,
};

use mqi::{Name, Reason};
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, mpsc, watch},
    time::Instant,
};
use wire::{Action, Agreed, Body, Decoder, Flags, Frame, SocketAction};

pub(crate) use self::{
    conversation::{Conversation, Line},
    dial::Privacy,
    sharing::converse,
};
use self::{handshake::Negotiated, output::Output, socket::Socket};
use crate::error::Cause;

/// How much is read or written at a time, so that a large message needs no large buffer.
const BATCH_BYTES: usize = 64 * 1024;
/// A conversation is sent at most two frames for each thing that it has asked.
const INBOX_FRAMES_MAX: usize = 16 * 1024;
/// For the last frames to leave a socket that is closing.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

/// How a conversation stands.
#[derive(Clone, Debug)]
pub(crate) enum Condition {
    Running,
    Quiescing(Reason),
    Ended(Cause),
}

pub(crate) struct Link {
    pub(crate) agreed: Agreed,
    pub(crate) queue_manager: Name,
    pub(crate) queue_manager_id: Name,
    pub(crate) privacy: Privacy,
    state: Mutex<State>,
    /// Everything has been written, or nothing more will be.
    drained: Notify,
}

struct State {
    /// Absent once it is closed.
    socket: Option<Box<dyn Socket>>,
    decoder: Decoder,
    input: Vec<u8>,
    output: Output,
    /// Whoever writes does so in the reading task's name, which then carries on with the rest.
    driver: Waker,
    members: HashMap<u32, Member>,
    next_id: u32,
    is_quiescing: bool,
    close_by: Option<Instant>,
    heard_at: Instant,
    /// When a heartbeat was asked for or, on a plain socket, a call was made.
    asked_at: Option<Instant>,
    /// Whether a put or a commit awaits its reply. A move then waits too, or the outcome would be unknown.
    awaits_outcome: bool,
    move_to: Option<Name>,
}

struct Member {
    inbox: mpsc::Sender<Frame>,
    condition: watch::Sender<Condition>,
}

impl Link {
    /// Starts the socket's task, and returns the conversation that a socket has from the start.
    fn start(negotiated: Negotiated, privacy: Privacy) -> Conversation {
        let Negotiated { socket, decoder, input, agreed, answer, key_reset_bytes } = negotiated;
        let state = State {
            socket: Some(socket),
            decoder,
            input,
            output: Output::new(&agreed, key_reset_bytes),
            driver: Waker::noop().clone(),
            members: HashMap::new(),
            next_id: 1,
            is_quiescing: false,
            close_by: None,
            heard_at: Instant::now(),
            asked_at: None,
            awaits_outcome: false,
            move_to: None,
        };
        let link = Arc::new(Self {
            agreed,
            queue_manager: answer.queue_manager.normalized(),
            queue_manager_id: answer.queue_manager_id.normalized(),
            privacy,
            state: Mutex::new(state),
            drained: Notify::new(),
        });
        let first = link.admit(&mut link.state.lock());
        tokio::spawn(driver::Driver::new(link));
        first
    }

    /// A further conversation, if there is room. The queue manager has yet to hear of it.
    fn join(self: &Arc<Self>) -> Option<Conversation> {
        let mut state = self.state.lock();
        let is_open = state.socket.is_some() && state.close_by.is_none() && !state.is_quiescing;
        let has_room = state.members.len() < self.agreed.conversations as usize;
        (is_open && has_room && state.next_id < i32::MAX as u32).then(|| self.admit(&mut state))
    }

    fn admit(self: &Arc<Self>, state: &mut State) -> Conversation {
        let id = state.next_id;
        state.next_id += 2;
        let (inbox, frames) = mpsc::channel(INBOX_FRAMES_MAX);
        let (condition, watcher) = watch::channel(Condition::Running);
        state.members.insert(id, Member { inbox, condition });
        Conversation::new(Arc::clone(self), id, frames, watcher)
    }

    fn send(&self, frame: Frame) {
        self.send_with(&mut self.state.lock(), frame);
    }

    fn send_with(&self, state: &mut State, frame: Frame) {
        if state.socket.is_some() {
            state.output.push(frame);
            self.write(state);
        }
    }

    /// Writes what the socket will take now.
    fn write(&self, state: &mut State) {
        let State { socket: Some(socket), output, driver, .. } = state else { return };
        let was_blocked = output.is_blocked();
        let (progress, outcome) = output.write(socket.as_mut(), &mut Context::from_waker(driver));
        // A peer that takes a long message slowly is alive, though it cannot be asked.
        if was_blocked && progress {
            state.heard(self.agreed.is_shared());
        }
        match outcome {
            Poll::Pending => {}
            Poll::Ready(Ok(())) if state.close_by.is_some() => self.close(state, &Cause::Closed),
            Poll::Ready(Ok(())) if was_blocked => self.drained.notify_waiters(),
            Poll::Ready(Ok(())) => {}
            // What the peer said before it left is still to be read, and may tell why.
            Poll::Ready(Err(_)) => {
                state.close_by.get_or_insert(Instant::now() + FLUSH_TIMEOUT);
                state.driver.wake_by_ref();
            }
        }
    }

    /// Ends a conversation, which backs out its work, and with the last one the socket.
    fn end(&self, id: u32, cause: Cause) {
        let state = &mut *self.state.lock();
        let Some(member) = state.members.remove(&id) else { return };
        member.condition.send_replace(Condition::Ended(cause));
        if !self.agreed.is_shared() {
            return self.close(state, &Cause::Closed);
        }
        let body = Body::SocketAction(SocketAction::new(Action::END_CONVERSATION, id));
        let mut farewell = Frame::new(wire::Conversation::Socket, 0, body);
        if state.members.is_empty() {
            farewell.flags |= Flags::CLOSE_CHANNEL;
            state.close_by = Some(Instant::now() + FLUSH_TIMEOUT);
            state.driver.wake_by_ref();
        }
        self.send_with(state, farewell);
    }

    fn close(&self, state: &mut State, cause: &Cause) {
        state.socket = None;
        state.output = Output::new(&self.agreed, None);
        for (_, member) in state.members.drain() {
            member.condition.send_replace(Condition::Ended(cause.clone()));
        }
        state.driver.wake_by_ref();
        self.drained.notify_waiters();
    }
}

impl State {
    fn heard(&mut self, is_shared: bool) {
        self.heard_at = Instant::now();
        if is_shared {
            self.asked_at = None;
        }
    }
}
