//! Heartbeats, and how long a peer may be silent.

use std::time::Duration;

use tokio::time::Instant;
use wire::Frame;

use super::{Fault, Link};
use crate::{conversation::Conversation, memory::SMALL_BYTES_MAX};

/// From the accept, or the end of a TLS handshake, to the first MQCONN that succeeds.
pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest silence in the middle of a transmission, or with a reply that is not being read.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
/// The same for a large message, while others wait for its memory.
const HOARDING_TIMEOUT: Duration = Duration::from_secs(10);
/// How often a socket is looked at while it has a large message to send.
pub(crate) const HOARDING_CHECK: Duration = Duration::from_secs(1);
/// For the last replies to leave a socket that is closing.
pub(super) const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);
/// A sharing client asks for heartbeats itself, so it is left a moment to.
const CLIENTS_TURN: Duration = Duration::from_millis(500);

pub(super) struct Liveness {
    heard_at: Instant,
    /// The first and the last heartbeat asked for since then.
    asked: Option<(Instant, Instant)>,
    /// While a large message waits: how much had been sent when it was last seen to move, and when.
    unread: Option<(u64, Instant)>,
}

impl Liveness {
    pub(super) fn new(now: Instant) -> Self {
        Self { heard_at: now, asked: None, unread: None }
    }

    pub(super) fn silence(&self, now: Instant) -> Duration {
        now - self.heard_at
    }

    pub(super) fn heard(&mut self, now: Instant) {
        (self.heard_at, self.asked) = (now, None);
    }
}

/// How long a heartbeat may go unanswered, by IBM's rule.
fn patience(interval: Duration) -> Duration {
    interval + interval.min(Duration::from_secs(60))
}

impl Link {
    pub(super) fn check_login_deadline(&mut self) -> Result<(), Fault> {
        let deadline = self.socket.caller.awaited_since + CONNECT_TIMEOUT;
        if self.stranger_bytes.is_some() && self.is_due(deadline) {
            return Err(Fault::NeverConnected(CONNECT_TIMEOUT));
        }
        Ok(())
    }

    /// Does what is due, and sets the alarm for what is not.
    ///
    /// No traffic moves the alarm, since that would cost more than it ringing for nothing. So it is
    /// never set further ahead than a deadline that traffic might bring about.
    pub(super) fn on_alarm(&mut self) -> Result<(), Fault> {
        let now = self.socket.now;
        self.socket.alarm = now + STALL_TIMEOUT;
        self.conversations
            .values_mut()
            .for_each(|conversation| conversation.on_alarm(&mut self.socket));
        self.check_departure()?;
        self.check_reading()?;
        // A login has time limits of its own.
        if self.conversations.values().any(Conversation::is_logging_in) {
            self.socket.wake_by(now + CLIENTS_TURN);
        } else {
            self.check_login_deadline()?;
        }
        let Liveness { heard_at, asked, .. } = self.liveness;
        let stalled = self.is_mid_transmission() || self.socket.outbox.is_blocked();
        // While the disk holds replies back we may not be reading, and so cannot judge the peer.
        if self.socket.outbox.is_congested() && !self.socket.outbox.is_blocked() {
            self.liveness.heard(now);
            self.socket.wake_by(now + CLIENTS_TURN);
            return Ok(());
        }
        if stalled && self.is_due(heard_at + STALL_TIMEOUT) {
            return Err(Fault::Silent(now - heard_at));
        }
        let Some(agreed) = &self.agreed else { return Ok(()) };
        let Some(interval) = agreed.heartbeat else { return Ok(()) };
        let (control, shared) = (agreed.control(), agreed.is_shared());
        self.socket.wake_by(now + interval);
        // A client on a plain socket reads only while it waits for a get.
        if !shared && !self.conversations.values().any(Conversation::is_in_get) {
            self.liveness.asked = None;
            return Ok(());
        }
        if asked.is_some_and(|(first, _)| self.is_due(first + patience(interval))) {
            return Err(Fault::Silent(now - heard_at));
        }
        let since = asked.map_or(heard_at, |(_, last)| last);
        if self.is_due(since + interval + if shared { CLIENTS_TURN } else { Duration::ZERO }) {
            self.liveness.asked = Some((asked.map_or(now, |(first, _)| first), now));
            self.socket.outbox.send_now(&Frame::heartbeat_request(control));
        }
        Ok(())
    }

    /// A peer that reads nothing may not keep a large message in memory, however much it sends.
    fn check_reading(&mut self) -> Result<(), Fault> {
        let (now, sent, unread) =
            (self.socket.now, self.traffic.bytes_sent, &mut self.liveness.unread);
        let holds = self.socket.outbox.held_bytes() > SMALL_BYTES_MAX;
        unread.take_if(|(then, _)| *then != sent || !holds || !self.socket.outbox.is_blocked());
        if !holds {
            return Ok(());
        }
        self.socket.wake_by(now + HOARDING_CHECK);
        let waited = now - unread.get_or_insert((sent, now)).1;
        let is_hoarding =
            self.socket.reactor.hub.budget.is_short() && self.socket.outbox.has_large_message();
        match waited >= if is_hoarding { HOARDING_TIMEOUT } else { STALL_TIMEOUT } {
            true => Err(Fault::NotReading(waited)),
            false => Ok(()),
        }
    }

    /// Whether `deadline` has come. If not, the alarm will ring by then.
    pub(super) fn is_due(&mut self, deadline: Instant) -> bool {
        let due = deadline <= self.socket.now;
        if !due {
            self.socket.wake_by(deadline);
        }
        due
    }
}
