//! The operations of MQCTL.
//!
//! Outside a callback, those that stop or suspend return only when no consumer is running. Within
//! one, they take effect when it returns.

use std::{sync::Arc, thread};

use mqi::{Reason, Status};

use super::{Consumer, Consumers, Phase};
use crate::{boundary::Ptr, connections::Connection, fault::ensure};

/// Callbacks were written for the stack that C gives a thread.
pub(super) const STACK_BYTES: usize = 8 << 20;

impl Consumers {
    /// Dispatches on a new thread.
    pub(crate) fn start(&self, connection: &Arc<Connection>, area: Ptr) -> Result<(), Reason> {
        self.begin(area)?;
        let connection = Arc::clone(connection);
        let thread = thread::Builder::new().name("mq-consumers".into()).stack_size(STACK_BYTES);
        let dispatch = move || _ = connection.consumers.dispatch(&connection, false);
        thread.spawn(dispatch).map(drop).map_err(|_| {
            self.finish();
            Reason::RESOURCE_PROBLEM
        })
    }

    /// Dispatches on this thread, until it is stopped or suspended, or no consumer is active.
    pub(crate) fn run(&self, connection: &Connection, area: Ptr) -> Result<Status, Reason> {
        ensure(!self.state.lock().is_idle(), Reason::NO_CALLBACKS_ACTIVE)?;
        self.begin(area)?;
        match self.dispatch(connection, true) {
            Err(Reason::CONNECTION_SUSPENDED) => Ok(Status::warning(Reason::CONNECTION_SUSPENDED)),
            outcome => outcome.map(|()| Status::OK),
        }
    }

    pub(crate) fn stop(&self) {
        let mut state = self.state.lock();
        state.phase = Phase::Stopped;
        self.wake();
        if !self.is_in_callback() {
            self.changed
                .wait_while(&mut state, |it| it.has_dispatcher && it.phase == Phase::Stopped);
        }
    }

    pub(crate) fn suspend(&self) -> Result<(), Reason> {
        let mut state = self.state.lock();
        ensure(state.phase != Phase::Stopped, Reason::OPERATION_NOT_ALLOWED)?;
        state.phase = Phase::Suspended;
        self.wake();
        if !self.is_in_callback() {
            self.changed.wait_while(&mut state, |it| it.is_busy && it.phase != Phase::Started);
        }
        Ok(())
    }

    pub(crate) fn resume(&self) -> Result<(), Reason> {
        let mut state = self.state.lock();
        ensure(state.phase != Phase::Stopped, Reason::OPERATION_NOT_ALLOWED)?;
        state.phase = Phase::Started;
        self.changed.notify_all();
        Ok(())
    }

    fn begin(&self, area: Ptr) -> Result<(), Reason> {
        ensure(!self.is_in_callback(), Reason::ENVIRONMENT_ERROR)?;
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |it| it.has_dispatcher && it.phase == Phase::Stopped);
        ensure(state.phase == Phase::Stopped, Reason::HCONN_ASYNC_ACTIVE)?;
        (state.phase, state.has_dispatcher, state.connection_area) = (Phase::Started, true, area);
        state.consumers.values_mut().for_each(Consumer::restart_wait);
        Ok(())
    }

    /// The dispatcher has ended.
    pub(super) fn finish(&self) {
        let mut state = self.state.lock();
        (state.phase, state.has_dispatcher) = (Phase::Stopped, false);
        (state.is_busy, state.is_fetching) = (false, false);
        self.changed.notify_all();
    }

    fn wake(&self) {
        self.interrupter.interrupt();
        self.changed.notify_all();
    }
}
