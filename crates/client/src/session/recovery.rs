//! Reconnection: a new conversation in place of one that broke, with the same things open.

use std::time::Duration;

use mqi::{Name, Reason};
use tokio::time::{Instant, sleep_until, timeout_at};
use wire::{Body, Flags, Frame, Notice, Notification};

use super::{
    Session,
    connect::{Connected, Round},
    units::Unit,
};
use crate::{
    Event, Reconnect,
    error::{Cause, Failure},
    retry::Attempts,
};

/// A queue manager that accepts and then drops every connection is not to be hammered.
const PAUSE_MIN: Duration = Duration::from_millis(100);
const TIMEOUT_MAX: Duration = Duration::from_secs(100 * 365 * 86_400);

/// Kept in the session, so that another task can take over from one that is cancelled.
pub(super) struct Outage {
    /// Where the old queue manager asked its client to go.
    destination: Option<Name>,
    attempts: Attempts,
    next_attempt: Instant,
    give_up_at: Instant,
}

impl Session {
    pub(super) fn can_reconnect(&self) -> bool {
        self.shared.details.lock().reconnect != Reconnect::Disabled
    }

    pub(super) fn stop_reconnecting(&self) {
        self.shared.details.lock().reconnect = Reconnect::Disabled;
    }

    pub(super) fn will_reconnect(&self, cause: &Cause) -> bool {
        self.can_reconnect() && !matches!(cause, Cause::Dismissed | Cause::NoRuntime)
    }

    /// Whether it is connected, as far as is known.
    pub(super) fn is_sound(&self) -> bool {
        self.lost.is_none() && self.conversation.ending().is_none()
    }

    /// Returns once there is a conversation that has not ended, or there never will be.
    pub(super) async fn recover(&mut self) -> Result<(), Failure> {
        if let Some(failure) = &self.lost {
            return Err(failure.clone());
        }
        let Some(cause) = self.conversation.ending() else { return Ok(()) };
        let closing = self.shared.closing.clone();
        let outcome = match self.will_reconnect(&cause) {
            true => tokio::select! {
                biased;
                () = closing.raised() => return Err(Reason::HCONN_ERROR.into()),
                outcome = Box::pin(self.reconnect(cause)) => outcome,
            },
            false if closing.is_raised() => return Err(cause.into()),
            false => Err(cause.into()),
        };
        if let Err(failure) = &outcome {
            self.lost = Some(failure.clone());
            self.settings.listener.tell(Event::Lost(failure.clone().of("MQCONN", &self.settings)));
        }
        outcome
    }

    async fn reconnect(&mut self, cause: Cause) -> Result<(), Failure> {
        if self.outage.is_none() {
            self.begin_outage(cause).await;
        }
        while let Some(outage) = &self.outage {
            let (destination, give_up_at) = (outage.destination, outage.give_up_at);
            sleep_until(outage.next_attempt.min(give_up_at)).await;
            let failure = match timeout_at(give_up_at, self.replace(destination)).await {
                Ok(Ok(())) => break,
                Ok(Err(failure)) if failure.reason == Reason::RECONNECT_QMID_MISMATCH => {
                    return Err(failure);
                }
                Ok(Err(failure)) => failure,
                Err(_) => Failure::because(Reason::Q_MGR_NOT_AVAILABLE, "the time ran out"),
            };
            self.schedule(failure)?;
        }
        (self.outage, self.reconnected_at) = (None, Some(Instant::now()));
        let queue_manager = self.conversation.link.queue_manager.to_string();
        self.settings.listener.tell(Event::Reconnected { queue_manager });
        Ok(())
    }

    async fn begin_outage(&mut self, cause: Cause) {
        // The conversation has ended, so this only collects what had already arrived.
        _ = self.settle().await;
        (self.requests, self.errands) = Default::default();
        self.held.retain(|held| !held.in_unit);
        self.async_puts.on_break();
        if self.unit == Unit::Open {
            self.unit = Unit::Failed;
        }
        let may_move = self.shared.details.lock().reconnect == Reconnect::Enabled;
        let (settings, now) = (&self.settings, Instant::now());
        let limit = settings.reconnect_timeout.unwrap_or(settings.configuration.reconnect_timeout);
        if let Cause::Moved(name) = cause {
            let is_backed_out = self.unit == Unit::Failed;
            settings
                .listener
                .tell(Event::Moving { queue_manager: name.to_string(), is_backed_out });
        }
        self.outage = Some(Outage {
            destination: match cause {
                Cause::Moved(name) if may_move && !name.is_blank() => Some(name),
                _ => None,
            },
            attempts: Attempts::default(),
            next_attempt: self.reconnected_at.map_or(now, |at| at + PAUSE_MIN),
            give_up_at: now + limit.min(TIMEOUT_MAX),
        });
        settings.listener.tell(Event::Reconnecting(Failure::from(cause).of("MQCONN", settings)));
    }

    async fn replace(&mut self, destination: Option<Name>) -> Result<(), Failure> {
        let earlier = self.shared.details.lock().clone();
        let destination = destination.map(|name| name.to_string());
        let queue_manager = destination.as_deref().or(self.settings.queue_manager.as_deref());
        let round = Round { settings: &self.settings, queue_manager, earlier: Some(&earlier) };
        let Connected { mut conversation, details } = round.run().await?;
        self.handles.restore(&mut conversation).await?;
        if conversation.link.agreed.is_shared() {
            let news = Notification { handle: -1, code: Notice::RECONNECTION_COMPLETE, value: 0 };
            conversation.tell(Frame::ONE_WAY, Flags::WHOLE, Body::Notification(news));
        }
        *self.shared.line.lock() = conversation.line();
        self.conversation = conversation;
        *self.shared.details.lock() = details;
        Ok(())
    }

    /// Sets the time of the next attempt, or gives up.
    fn schedule(&mut self, failure: Failure) -> Result<(), Failure> {
        let (Some(outage), settings) = (&mut self.outage, &self.settings) else { return Ok(()) };
        // A move that fails falls back at once to the name that the application gave.
        if outage.destination.take().is_some() {
            return Ok(());
        }
        outage.attempts.failures += 1;
        let (failures, now) = (outage.attempts.failures, Instant::now());
        let delay = match &settings.retry {
            Some(retry) => retry.delay(failures),
            None => {
                let delays = &settings.configuration.reconnect_delays;
                let delay = delays.get(failures as usize - 1).or(delays.last());
                Some(delay.map_or(PAUSE_MIN, |it| it.fixed + it.random.mul_f64(fastrand::f64())))
            }
        };
        let Some(delay) = delay.filter(|_| now < outage.give_up_at) else {
            let cause =
                format_args!("{failures} attempts to reconnect failed, the last with {failure}");
            return Err(Failure::because(Reason::RECONNECT_TIMED_OUT, cause));
        };
        outage.next_attempt = now + delay.min(TIMEOUT_MAX);
        let error = failure.of("MQCONN", settings);
        if let Some(event) = outage.attempts.report(settings.retry.as_ref(), error, delay, now) {
            settings.listener.tell(event);
        }
        Ok(())
    }
}
