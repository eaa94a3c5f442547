//! How other tasks and threads reach a socket's task.

use std::{
    collections::VecDeque,
    sync::Arc,
    task::{Context, Poll, Waker},
};

use engine::{Hobj, Wakeup};
use mqi::Reason;
use parking_lot::Mutex;

use crate::{hub::Phase, link::Departure, security::Admitted, storage::Supply};

pub(crate) enum Event {
    /// For the conversation with this id.
    Conversation(u32, News),
    Phase(Phase),
    /// A part of an arriving message has gone to the spool.
    Spooled,
    StopChannel {
        force: bool,
    },
    /// For a message channel: it is wanted again, and `at_once` even if it is waiting to retry.
    StartChannel {
        at_once: bool,
    },
    /// REFRESH SECURITY TYPE(SSL).
    KeysChanged,
}

pub(crate) enum News {
    /// A waiting get was answered.
    Wakeup(Wakeup),
    /// What a get on this handle needed.
    Supplied(Hobj, Supply),
    /// Whom the MQCONN that was held back is to run as, unless it is refused.
    LoggedIn(Option<Admitted>),
    /// The put or the open that was held back may be made.
    Admitted,
    /// The put that was held back has had its data read from the spool.
    Loaded,
    /// Another connection asks that a waiting get end with this reason.
    Interrupt(Reason),
    /// Its application is to go to another member of the uniform cluster.
    Move(Departure),
    /// An administrator has stopped the connection.
    Stop,
}

#[derive(Default)]
pub(crate) struct Mailbox(Mutex<State>);

#[derive(Default)]
struct State {
    events: VecDeque<Event>,
    waker: Option<Waker>,
    is_closed: bool,
}

/// Where one conversation's news goes.
#[derive(Clone)]
pub(crate) struct Address {
    pub(crate) mailbox: Arc<Mailbox>,
    pub(crate) conversation: u32,
}

impl Mailbox {
    /// Adds an event. The caller wakes the task, once it holds no lock.
    #[must_use]
    pub(crate) fn push(&self, event: Event) -> Option<Waker> {
        let State { events, waker, is_closed } = &mut *self.0.lock();
        if !*is_closed {
            events.push_back(event);
        }
        waker.take()
    }

    /// Drops what nobody will read, now and from now on. An event may hold a share of the memory
    /// budget, for which another task that has this address may be waiting.
    pub(crate) fn close(&self) {
        let closed = State { is_closed: true, ..State::default() };
        let _unread = std::mem::replace(&mut *self.0.lock(), closed);
    }

    pub(crate) fn send(&self, event: Event) {
        self.push(event).into_iter().for_each(Waker::wake);
    }

    pub(crate) fn poll_next(&self, context: &Context) -> Poll<Event> {
        let State { events, waker, .. } = &mut *self.0.lock();
        events.pop_front().map(Poll::Ready).unwrap_or_else(|| {
            waker.get_or_insert_with(|| context.waker().clone());
            Poll::Pending
        })
    }
}

impl Address {
    pub(crate) fn send(&self, news: News) {
        self.mailbox.send(Event::Conversation(self.conversation, news));
    }

    /// Takes the conversation's wakeup out of turn. It has at most one.
    pub(crate) fn take_wakeup(&self) -> Option<Wakeup> {
        let events = &mut self.mailbox.0.lock().events;
        let index = events.iter().position(|event| {
            matches!(event, Event::Conversation(id, News::Wakeup(_)) if *id == self.conversation)
        })?;
        match events.remove(index) {
            Some(Event::Conversation(_, News::Wakeup(wakeup))) => Some(wakeup),
            _ => None,
        }
    }
}
