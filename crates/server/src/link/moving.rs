//! Tells a client to go to another member of the uniform cluster.
//!
//! A call that crosses the request on the network has an outcome that IBM's client cannot know. So
//! the request goes out right behind a reply, in place of a get's reply, or to a client that is silent.

use std::time::Duration;

use engine::ConnectionId;
use mqi::Name;
use tokio::time::Instant;
use wire::{Body, Frame, SocketAction};

use super::{Fault, Link};
use crate::{conversation::Socket, mailbox::News};

/// An order lapses after this long, unless the balancer repeats it.
const ORDER_LIFE: Duration = Duration::from_secs(1);
/// A client that has said nothing for this long is taken not to be in the middle of anything.
const QUIET: Duration = Duration::from_millis(200);
/// How long a client that has been told gets to leave.
const GRACE: Duration = Duration::from_secs(30);

/// A move, as far as it has got.
#[derive(Clone, Copy)]
pub(crate) struct Departure {
    target: Name,
    stage: Stage,
    deadline: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Ordered {
        is_forced: bool,
    },
    /// No get is served from here on.
    Begun,
    Announced,
}

impl Departure {
    pub(crate) fn ordered(target: &str, is_forced: bool) -> Self {
        let deadline = Instant::now() + ORDER_LIFE;
        Self { target: Name::new(target), stage: Stage::Ordered { is_forced }, deadline }
    }
}

impl Socket {
    pub(crate) fn is_moving(&self) -> bool {
        self.departure.is_some_and(|it| matches!(it.stage, Stage::Begun | Stage::Announced))
    }

    /// Begins a move that has been ordered, if the whole application is free to go. Its other
    /// sockets then go too.
    pub(crate) fn consider_move(&mut self, connection: ConnectionId) {
        let Some(Departure { target, stage: Stage::Ordered { is_forced }, deadline }) =
            self.departure
        else {
            return;
        };
        let hub = &self.reactor.hub;
        if deadline < self.now {
            self.departure = None;
        } else if let Some(all) =
            hub.call(|engine, now| engine.begin_move(now, connection, is_forced))
        {
            let begun = Departure { target, stage: Stage::Begun, deadline: self.now + GRACE };
            self.departure = Some(begun);
            all.into_iter().for_each(|id| hub.tell(id, News::Move(begun)));
        }
    }
}

impl Link {
    pub(super) fn on_move(&mut self, id: u32, departure: Departure) {
        let Some(conversation) = self.conversations.get(&id).filter(|_| !self.socket.is_moving())
        else {
            return;
        };
        self.socket.departure = Some(departure);
        if self.liveness.silence(self.socket.now) >= QUIET && !self.is_mid_transmission() {
            conversation.consider_move(&mut self.socket);
        }
        self.announce_move();
    }

    /// Sends the request for a move that has begun, behind every message that has been got.
    pub(super) fn announce_move(&mut self) {
        let Some(departure) = self.socket.departure.filter(|it| it.stage == Stage::Begun) else {
            return;
        };
        self.socket.departure = Some(Departure { stage: Stage::Announced, ..departure });
        self.socket.wake_by(departure.deadline);
        self.conversations.values_mut().for_each(|it| it.resume(&mut self.socket));
        let request = Body::SocketAction(SocketAction::reconnect(departure.target));
        self.socket.outbox.send_last(Frame::new(wire::Conversation::Socket, 0, request));
        let (caller, target) = (&self.socket.caller, departure.target);
        let line = format_args!("The application at {caller} was asked to move to {target}.");
        self.socket.reactor.hub.log.write("AMQ9891I", line);
    }

    /// Ends the socket of a client that has not gone.
    pub(super) fn check_departure(&mut self) -> Result<(), Fault> {
        let departure = self.socket.departure.filter(|_| self.socket.is_moving());
        match departure.is_some_and(|it| self.is_due(it.deadline)) {
            true => Err(Fault::Dismissed),
            false => Ok(()),
        }
    }
}
