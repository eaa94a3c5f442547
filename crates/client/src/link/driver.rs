//! The task that reads a socket, and judges whether its peer is alive.

use std::{
    pin::{Pin, pin},
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use mqi::{Name, Reason};
use tokio::{
    io::AsyncReadExt,
    time::{Instant, Sleep, sleep},
};
use wire::{Action, Body, Flags, Frame, SocketAction};

use super::{BATCH_BYTES, Condition, Link, State};
use crate::error::Cause;

const MINUTE: Duration = Duration::from_secs(60);

pub(super) struct Driver {
    link: Arc<Link>,
    alarm: Pin<Box<Sleep>>,
}

impl Driver {
    pub(super) fn new(link: Arc<Link>) -> Self {
        Self { link, alarm: Box::pin(sleep(Duration::ZERO)) }
    }
}

impl Future for Driver {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let Self { link, alarm } = self.get_mut();
        let state = &mut *link.state.lock();
        state.driver.clone_from(context.waker());
        link.write(state);
        if let Err(cause) =
            link.read(state, context).and_then(|()| link.watch(state, alarm, context))
        {
            link.close(state, &cause);
        }
        if state.socket.is_some() { Poll::Pending } else { Poll::Ready(()) }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.link.close(&mut self.link.state.lock(), &Cause::NoRuntime);
    }
}

impl Link {
    fn read(&self, state: &mut State, context: &mut Context<'_>) -> Result<(), Cause> {
        loop {
            let mut start = 0;
            loop {
                let (consumed, frame) = state.decoder.decode(&state.input[start..])?;
                start += consumed;
                let Some(frame) = frame else { break };
                self.on_frame(state, frame)?;
            }
            state.input.drain(..start);
            state.input.reserve(BATCH_BYTES);
            let Some(socket) = &mut state.socket else { return Ok(()) };
            let read = pin!(socket.read_buf(&mut state.input)).poll(context)?;
            match read {
                Poll::Pending => return Ok(()),
                Poll::Ready(0) => return Err(Cause::Closed),
                Poll::Ready(bytes) => {
                    state.output.count(bytes);
                    state.heard(self.agreed.is_shared());
                }
            }
        }
    }

    fn on_frame(&self, state: &mut State, frame: Frame) -> Result<(), Cause> {
        match &frame.body {
            Body::Heartbeat if frame.flags.contains(Flags::CONFIRM_REQUEST) => {
                // A peer that asks without reading must not fill this end's memory.
                if !state.output.is_blocked() {
                    self.send_with(state, Frame::heartbeat_answer(self.agreed.control()));
                }
            }
            Body::Heartbeat => {}
            Body::Status(status) if frame.flags.contains(Flags::CLOSE_CHANNEL) => {
                return Err(status.map_or(Cause::Closed, |status| Cause::Ended(status.code)));
            }
            Body::SocketAction(action) if action.action != Action::CONVERSATION_STARTED => {
                return self.on_action(state, action);
            }
            body => {
                state.asked_at = None;
                state.awaits_outcome &= !matches!(body, Body::Reply(_));
                let kind = body.kind();
                // A conversation that has ended here may still have replies on their way.
                if let Some(member) = state.members.get(&frame.conversation.id()) {
                    member.inbox.try_send(frame).map_err(|_| Cause::OutOfTurn(kind))?;
                }
                return state.move_if_free();
            }
        }
        Ok(())
    }

    fn on_action(&self, state: &mut State, action: &SocketAction) -> Result<(), Cause> {
        let reason = match action.action {
            Action::RECONNECT if action.parameters[0] == 0 => return Err(Cause::Dismissed),
            Action::RECONNECT => {
                state.move_to = Some(action.queue_manager.unwrap_or(Name::BLANK));
                return state.move_if_free();
            }
            Action::END_CONVERSATION => {
                if let Some(member) = state.members.remove(&action.conversation_id) {
                    member.condition.send_replace(Condition::Ended(Cause::Closed));
                }
                return if state.members.is_empty() { Err(Cause::Closed) } else { Ok(()) };
            }
            Action::KEY_RESET_READY => {
                if let Some(socket) = &mut state.socket {
                    state.output.finish_key_reset(socket.as_mut())?;
                }
                self.write(state);
                return Ok(());
            }
            Action::CHANNEL_QUIESCING => Reason::CONNECTION_QUIESCING,
            Action::QUEUE_MANAGER_QUIESCING => Reason::Q_MGR_QUIESCING,
            _ => return Ok(()),
        };
        state.is_quiescing = true;
        for member in state.members.values() {
            member.condition.send_replace(Condition::Quiescing(reason));
        }
        Ok(())
    }

    /// Traffic never moves the alarm: letting it ring for nothing costs less.
    fn watch(
        &self,
        state: &mut State,
        alarm: &mut Pin<Box<Sleep>>,
        context: &mut Context<'_>,
    ) -> Result<(), Cause> {
        if let Some(limit) = state.close_by.filter(|&limit| limit < alarm.deadline()) {
            alarm.as_mut().reset(limit);
        }
        while alarm.as_mut().poll(context).is_ready() {
            let next = self.on_alarm(state, Instant::now())?;
            alarm.as_mut().reset(next);
        }
        Ok(())
    }

    /// Does what is due, and returns when to look again.
    fn on_alarm(&self, state: &mut State, now: Instant) -> Result<Instant, Cause> {
        if let Some(limit) = state.close_by {
            return if limit <= now { Err(Cause::Closed) } else { Ok(limit) };
        }
        let Some(interval) = self.agreed.heartbeat else { return Ok(now + 60 * MINUTE) };
        let grace = grace(interval);
        let dead_at = match state.asked_at {
            Some(asked_at) if self.agreed.is_shared() => asked_at + grace,
            // On a plain socket only the queue manager asks, and only during a call.
            Some(asked_at) => asked_at.max(state.heard_at) + interval + grace,
            None if !self.agreed.is_shared() => return Ok(now + interval),
            None if now < state.heard_at + interval => return Ok(state.heard_at + interval),
            None => {
                self.send_with(state, Frame::heartbeat_request(self.agreed.control()));
                state.asked_at = Some(now);
                now + grace
            }
        };
        if dead_at <= now { Err(Cause::Silent(interval + grace)) } else { Ok(dead_at) }
    }
}

impl State {
    fn move_if_free(&self) -> Result<(), Cause> {
        self.move_to.filter(|_| !self.awaits_outcome).map_or(Ok(()), |name| Err(Cause::Moved(name)))
    }
}

/// How much silence, beyond the heartbeat interval, shows that a peer is dead.
fn grace(interval: Duration) -> Duration {
    interval.min(MINUTE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peer_is_dead_after_twice_a_short_interval_or_a_minute_more_than_a_long_one() {
        let intervals = [5, 59, 60, 300].map(Duration::from_secs);
        assert_eq!(intervals.map(|it| (it + grace(it)).as_secs()), [10, 118, 120, 360]);
    }
}
