//! A connection's callbacks: its message consumers and its event handler.
//!
//! One thread at a time gets messages and calls the consumers (`dispatch`), and another calls the
//! event handler (`events`). They take turns, so the application never runs two callbacks of one
//! connection at once. The state is never locked during a callback, which may make any call.

mod consumer;
mod control;
mod dispatch;
mod events;

use std::{
    collections::BTreeMap,
    sync::{Arc, mpsc},
};

use client::raw::{Handle, Interrupter};
use mqi::{Reason, Status, consts::*};
use parking_lot::{Condvar, Mutex, ReentrantMutex};

pub(crate) use self::consumer::Consumer;
use crate::boundary::{
    Function, Ptr,
    layouts::{MQCBC, MQGMO, MQMD},
};

pub(crate) struct Consumers {
    pub(crate) hconn: i32,
    state: Mutex<State>,
    changed: Condvar,
    interrupter: Interrupter,
    /// Held during each callback.
    turn: ReentrantMutex<()>,
}

struct State {
    phase: Phase,
    /// A thread is dispatching, or is about to.
    has_dispatcher: bool,
    /// The dispatcher is getting a message or delivering it.
    is_busy: bool,
    /// A message may have left its queue and not yet reached its consumer.
    is_fetching: bool,
    /// The event handler waits for the dispatcher to pause.
    is_event_due: bool,
    consumers: BTreeMap<Handle, Consumer>,
    event_handler: Option<Callback>,
    /// To the event handler's thread, which ends when this is dropped.
    events: Option<mpsc::Sender<MQCBC>>,
    connection_area: Ptr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Stopped,
    Started,
    Suspended,
}

/// What an MQCBD registers.
#[derive(Clone, Copy)]
pub(crate) struct Callback {
    pub(crate) function: Function,
    pub(crate) area: Ptr,
    /// `MQCBDO_*`.
    pub(crate) options: i32,
}

impl Consumers {
    pub(crate) fn new(hconn: i32) -> Arc<Self> {
        let state = State {
            phase: Phase::Stopped,
            has_dispatcher: false,
            is_busy: false,
            is_fetching: false,
            is_event_due: false,
            consumers: BTreeMap::new(),
            event_handler: None,
            events: None,
            connection_area: Ptr::NULL,
        };
        Arc::new(Self {
            hconn,
            state: Mutex::new(state),
            changed: Condvar::new(),
            interrupter: Interrupter::new(),
            turn: ReentrantMutex::new(()),
        })
    }

    /// Returns whether this thread may use the connection now.
    pub(crate) fn admit_call(&self) -> bool {
        // Another thread's MQCTL may have changed the phase and still be waiting for a get to end.
        let state = self.state.lock();
        self.is_in_callback() || (state.phase != Phase::Started && !state.is_fetching)
    }

    /// Adds a consumer, or replaces the one that the handle has.
    pub(crate) fn register(&self, queue: Handle, consumer: Consumer) {
        let mut state = self.state.lock();
        let is_new = state.consumers.insert(queue, consumer).is_none();
        let is_started = state.phase != Phase::Stopped;
        drop(state);
        if is_new {
            self.announce(Some(queue), MQCBDO_REGISTER_CALL, MQCBCT_REGISTER_CALL);
            if is_started {
                self.announce(Some(queue), MQCBDO_START_CALL, MQCBCT_START_CALL);
            }
        }
        self.interrupter.interrupt();
    }

    /// Removes a consumer, or with `None` the event handler.
    pub(crate) fn deregister(&self, queue: Option<Handle>) -> Result<(), Reason> {
        let mut state = self.state.lock();
        let callback = match queue {
            Some(queue) => state.consumers.remove(&queue).map(|consumer| consumer.callback),
            None => state.events.take().and(state.event_handler.take()),
        };
        let mut callback = callback.ok_or(Reason::CALLBACK_NOT_REGISTERED)?;
        let is_started = queue.is_some() && state.phase != Phase::Stopped;
        drop(state);
        self.interrupter.interrupt();
        // The application may free the callback's area next, so a call of it must be over.
        let _turn = self.turn.lock();
        if is_started && callback.options & MQCBDO_STOP_CALL != 0 {
            callback.area =
                self.invoke(callback, queue, context(MQCBCT_STOP_CALL, Status::OK), None);
        }
        if callback.options & MQCBDO_DEREGISTER_CALL != 0 {
            self.invoke(callback, queue, context(MQCBCT_DEREGISTER_CALL, Status::OK), None);
        }
        Ok(())
    }

    pub(crate) fn suspend_one(&self, queue: Handle, is_suspended: bool) -> Result<(), Reason> {
        let mut state = self.state.lock();
        let consumer = state.consumers.get_mut(&queue).ok_or(Reason::CALLBACK_NOT_REGISTERED)?;
        consumer.is_suspended = is_suspended;
        consumer.restart_wait();
        self.interrupter.interrupt();
        Ok(())
    }

    /// For MQDISC.
    pub(crate) fn end(&self) {
        self.stop();
        for queue in self.queues().into_iter().map(Some).chain([None]) {
            _ = self.deregister(queue);
        }
    }

    fn is_in_callback(&self) -> bool {
        self.turn.is_owned_by_current_thread()
    }

    fn queues(&self) -> Vec<Handle> {
        self.state.lock().consumers.keys().copied().collect()
    }

    /// Tells a callback of a step in its life, if it has the option that asks for that.
    fn announce(&self, queue: Option<Handle>, option: i32, call_type: i32) {
        if self.state.lock().callback(queue).is_some_and(|it| it.options & option != 0) {
            self.call(queue, context(call_type, Status::OK), None);
        }
    }

    /// Calls a consumer, or with `None` the event handler, if it is still registered.
    fn call(&self, queue: Option<Handle>, context: MQCBC, message: Option<(MQMD, MQGMO, Vec<u8>)>) {
        let _turn = self.turn.lock();
        let mut state = self.state.lock();
        state.is_fetching = false;
        let Some(callback) = state.callback(queue).copied() else { return };
        drop(state);
        let area = self.invoke(callback, queue, context, message);
        // A callback may change its area for the next call, unless it has been replaced meanwhile.
        if let Some(now) = self.state.lock().callback(queue).filter(|it| it.area == callback.area) {
            now.area = area;
        }
    }

    /// Returns the callback's area as it left it. The caller has the turn.
    fn invoke(
        &self,
        callback: Callback,
        queue: Option<Handle>,
        mut context: MQCBC,
        message: Option<(MQMD, MQGMO, Vec<u8>)>,
    ) -> Ptr {
        let given = self.state.lock().connection_area;
        context.Hobj = queue.map_or(MQHO_NONE, |queue| queue.0);
        (context.CallbackArea, context.ConnectionArea) = (callback.area, given);
        callback.function.call(self.hconn, message, &mut context);
        if context.ConnectionArea != given {
            self.state.lock().connection_area = context.ConnectionArea;
        }
        context.CallbackArea
    }
}

impl State {
    fn is_idle(&self) -> bool {
        self.consumers.values().all(|consumer| consumer.is_suspended)
    }

    fn callback(&mut self, queue: Option<Handle>) -> Option<&mut Callback> {
        match queue {
            Some(queue) => self.consumers.get_mut(&queue).map(|consumer| &mut consumer.callback),
            None => self.event_handler.as_mut(),
        }
    }
}

fn context(call_type: i32, status: Status) -> MQCBC {
    MQCBC {
        StrucId: *b"CBC ",
        Version: MQCBC_VERSION_2,
        CallType: call_type,
        CompCode: status.completion as i32,
        Reason: status.reason.0,
        ..MQCBC::default()
    }
}
