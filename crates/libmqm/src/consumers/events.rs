//! Calls the event handler, on a thread of its own: events come while other calls are blocked.

use std::{
    sync::{Arc, mpsc},
    thread,
};

use client::Event;
use mqi::{Reason, Status, consts::*};

use super::{Callback, Consumers, context, control::STACK_BYTES};
use crate::{boundary::layouts::MQCBC, fault};

impl Consumers {
    /// Registers the event handler, in place of any other.
    pub(crate) fn handle_events(self: &Arc<Self>, callback: Callback) -> Result<(), Reason> {
        let mut state = self.state.lock();
        if state.events.is_none() {
            let ((sender, events), this) = (mpsc::channel(), Arc::clone(self));
            let thread = thread::Builder::new().name("mq-events".into()).stack_size(STACK_BYTES);
            let serve = move || events.into_iter().for_each(|event| this.call_handler(event));
            thread.spawn(serve).map_err(|_| Reason::RESOURCE_PROBLEM)?;
            state.events = Some(sender);
        }
        let is_new = state.event_handler.replace(callback).is_none();
        drop(state);
        if is_new {
            self.announce(None, MQCBDO_REGISTER_CALL, MQCBCT_REGISTER_CALL);
        }
        Ok(())
    }

    /// The handler may close or deregister, so no message may be on its way to a consumer. That
    /// holds during a reconnection too, which may end while the handler runs.
    fn call_handler(&self, event: MQCBC) {
        let mut state = self.state.lock();
        state.is_event_due = true;
        self.interrupter.interrupt();
        self.changed.wait_while(&mut state, |state| state.is_busy);
        drop(state);
        let turn = self.turn.lock();
        self.state.lock().is_event_due = false;
        self.changed.notify_all();
        self.call(None, event, None);
        drop(turn);
    }

    /// Takes news from the client. It does not block.
    pub(crate) fn tell(&self, event: &Event) {
        let reconnecting = Status::warning(Reason::RECONNECTING);
        let (status, state, delay) = match event {
            Event::Moving { .. } => {
                (Status::warning(Reason::Q_MGR_RECONNECT_REQUESTED), MQCS_NONE, MQRD_NO_DELAY)
            }
            Event::Reconnecting(_) => (reconnecting, MQCS_NONE, MQRD_NO_DELAY),
            Event::Retrying { delay, .. } => {
                (reconnecting, MQCS_NONE, delay.as_millis().try_into().unwrap_or(i32::MAX))
            }
            Event::Reconnected { .. } => {
                (Status { reason: Reason::RECONNECTED, ..Status::OK }, MQCS_NONE, MQRD_NO_DELAY)
            }
            Event::Quiescing(reason) => (Status::warning(*reason), MQCS_NONE, MQRD_NO_DELAY),
            Event::Lost(error) => (error.status(), MQCS_STOPPED, MQRD_NO_RECONNECT),
            Event::Warning(text) => return fault::explain(format_args!("{text}")),
            _ => return,
        };
        if let Some(events) = &self.state.lock().events {
            let context = context(MQCBCT_EVENT_CALL, status);
            _ = events.send(MQCBC { State: state, ReconnectDelay: delay, ..context });
        }
    }
}
