//! Gets messages for a connection's consumers, and calls them.

use std::time::Instant;

use client::{
    Wait,
    raw::{Arrival, Get, Handle},
};
use mqi::{Completion, Reason, Status, consts::*};

use super::{Consumers, Phase, State, context};
use crate::{
    boundary::layouts::{MQCBC, MQMD},
    connections::Connection,
    fault::ensure,
};

/// What to ask for, and for how long.
struct Round {
    gets: Vec<(Handle, Get)>,
    wait: Wait,
}

/// Frees those who wait for the dispatcher, even if it panics.
struct Finish<'a>(&'a Consumers);

impl Drop for Finish<'_> {
    fn drop(&mut self) {
        self.0.finish();
    }
}

impl Consumers {
    pub(super) fn dispatch(
        &self,
        connection: &Connection,
        ends_if_idle: bool,
    ) -> Result<(), Reason> {
        let _finish = Finish(self);
        for queue in self.queues() {
            self.announce(Some(queue), MQCBDO_START_CALL, MQCBCT_START_CALL);
        }
        let outcome = self.consume(connection, ends_if_idle);
        self.state.lock().phase = Phase::Stopped;
        for queue in self.queues() {
            self.announce(Some(queue), MQCBDO_STOP_CALL, MQCBCT_STOP_CALL);
        }
        outcome
    }

    fn consume(&self, connection: &Connection, ends_if_idle: bool) -> Result<(), Reason> {
        while let Some(Round { mut gets, wait }) = self.next_round(ends_if_idle)? {
            match connection.client.get_any(&mut gets, wait, &self.interrupter) {
                Ok(Arrival::Got { index, status }) => {
                    let (queue, get) = gets.swap_remove(index);
                    self.deliver(connection, queue, get, status);
                }
                Ok(Arrival::TimedOut) => self.report_timeouts(&gets),
                Ok(Arrival::Interrupted) => {}
                Err(error) => {
                    self.report_loss(error.reason());
                    return Err(error.reason());
                }
            }
        }
        Ok(())
    }

    /// Waits while the connection is suspended. `None` if it is stopped.
    fn next_round(&self, ends_if_idle: bool) -> Result<Option<Round>, Reason> {
        let (_turn, mut state) = loop {
            let mut state = self.state.lock();
            (state.is_busy, state.is_fetching) = (false, false);
            self.changed.notify_all();
            let is_suspended = |state: &mut State| state.phase == Phase::Suspended;
            ensure(!(ends_if_idle && is_suspended(&mut state)), Reason::CONNECTION_SUSPENDED)?;
            self.changed.wait_while(&mut state, |state| is_suspended(state) || state.is_event_due);
            drop(state);
            // No round begins while the event handler runs.
            let locks = (self.turn.lock(), self.state.lock());
            if locks.1.phase != Phase::Suspended && !locks.1.is_event_due {
                break locks;
            }
        };
        if state.phase == Phase::Stopped {
            return Ok(None);
        }
        ensure(!(ends_if_idle && state.is_idle()), Reason::CONNECTION_SUSPENDED)?;
        // Whatever an earlier interruption was for is in the state that is read here.
        self.interrupter.take();
        (state.is_busy, state.is_fetching) = (true, true);

        let (now, consumers) = (Instant::now(), &state.consumers);
        let gets = consumers.iter().filter_map(|(&queue, it)| Some((queue, it.request(now)?)));
        let due = consumers.values().filter_map(|consumer| consumer.due(now)).min();
        let wait = due.map_or(Wait::Forever, |due| Wait::For(due.saturating_duration_since(now)));
        Ok(Some(Round { gets: gets.collect(), wait }))
    }

    fn deliver(&self, connection: &Connection, queue: Handle, get: Get, status: Status) {
        if status.completion == Completion::Failed {
            return self.report_failure(queue, status.reason);
        }
        let registered = self.update(queue, |it| (it.reception.clone(), it.gmo));
        let Some((reception, mut gmo)) = registered else { return };
        let (got, status) = match reception.complete(connection, queue, get, status) {
            Ok(Some(got)) => got,
            Ok(None) => return,
            Err(fault) => return self.report_failure(queue, fault.reason),
        };

        // The same message would come again at once, so its consumer must be resumed first.
        let is_too_long = status.reason == Reason::TRUNCATED_MSG_FAILED;
        self.update(queue, |it| if is_too_long { it.is_suspended = true } else { it.on_message() });
        let browsing = MQGMO_BROWSE_FIRST | MQGMO_BROWSE_NEXT | MQGMO_BROWSE_MSG_UNDER_CURSOR;
        let stays = is_too_long || gmo.Options & browsing != 0;
        let context = MQCBC {
            State: if is_too_long { MQCS_SUSPENDED_USER_ACTION } else { MQCS_NONE },
            DataLength: got.message_length as i32,
            BufferLength: got.data.len() as i32,
            ..context(if stays { MQCBCT_MSG_NOT_REMOVED } else { MQCBCT_MSG_REMOVED }, status)
        };
        let mut md = MQMD { Version: reception.asked.descriptor_version, ..MQMD::default() };
        md.update(&got.descriptor);
        gmo.update(&got.options);
        self.call(Some(queue), context, Some((md, gmo, got.data.into())));
        self.update(queue, |consumer| consumer.restart_wait());
    }

    fn report_failure(&self, queue: Handle, reason: Reason) {
        let state = self.update(queue, |consumer| match reason {
            Reason::GET_INHIBITED => consumer.rest().then_some(MQCS_SUSPENDED_TEMPORARY),
            // After a reconnection, the consumer is to back out and go on.
            Reason::BACKED_OUT | Reason::SYNCPOINT_LIMIT_REACHED => {
                consumer.rest();
                Some(MQCS_NONE)
            }
            _ => {
                consumer.is_suspended = true;
                Some(MQCS_SUSPENDED_USER_ACTION)
            }
        });
        if let Some(state) = state.flatten() {
            self.report(queue, reason, state);
        }
    }

    fn report_timeouts(&self, asked: &[(Handle, Get)]) {
        let now = Instant::now();
        for &(queue, _) in asked {
            // An earlier callback may have stopped or suspended the connection.
            if self.state.lock().phase != Phase::Started {
                return;
            }
            let is_due = self.update(queue, |consumer| {
                consumer.rests_until = None;
                let is_due =
                    !consumer.is_suspended && consumer.wait_ends.is_some_and(|it| it <= now);
                is_due.then(|| consumer.on_timeout())
            });
            if is_due.flatten().is_some() {
                self.report(queue, Reason::NO_MSG_AVAILABLE, MQCS_NONE);
            }
        }
    }

    /// The event handler hears of this by itself. Without one, the consumers must.
    fn report_loss(&self, reason: Reason) {
        let has_handler = self.state.lock().event_handler.is_some();
        for queue in self.queues() {
            let is_asked = self.update(queue, |it| it.callback.options & MQCBDO_EVENT_CALL != 0);
            if !has_handler || is_asked == Some(true) {
                self.report(queue, reason, MQCS_STOPPED);
            }
        }
    }

    fn report(&self, queue: Handle, reason: Reason, state: i32) {
        let context = MQCBC { State: state, ..context(MQCBCT_EVENT_CALL, Status::failed(reason)) };
        self.call(Some(queue), context, None);
    }

    fn update<T>(
        &self,
        queue: Handle,
        change: impl FnOnce(&mut super::Consumer) -> T,
    ) -> Option<T> {
        self.state.lock().consumers.get_mut(&queue).map(change)
    }
}
