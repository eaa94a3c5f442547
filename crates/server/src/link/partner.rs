//! A socket whose caller turns out to be a queue manager. Its [`Link`] gives it up.

use std::net::SocketAddr;

use wire::{InitialData, transfer::Call};

use super::{Link, Peer};
use crate::security::{Stranger, Visitor, tls::Secured};

/// A calling queue manager, as far as it is known.
pub(crate) struct Partner {
    pub(crate) offer: Box<InitialData>,
    pub(crate) address: SocketAddr,
    pub(crate) tls: Option<Secured>,
    /// Held until it is admitted.
    pub(crate) stranger: Option<Stranger>,
    pub(crate) visitor: Visitor,
}

impl Link {
    /// If a first offer is for a message channel, ends the link with no word to the caller.
    pub(super) fn hand_over(&mut self, offer: &InitialData) -> bool {
        let caller = &mut self.socket.caller;
        let (Peer::Tcp(address), Some(_), 0) = (caller.peer, Call::of(offer), self.rounds) else {
            return false;
        };
        caller.channel_name = Some(offer.channel.text().into_owned());
        let mut visitor = caller.visitor();
        visitor.description =
            format!("queue manager {:?} at {}", offer.queue_manager, caller.place());
        let (tls, stranger) = (caller.tls.take(), caller.stranger.take());
        self.partner = Some(Box::new(Partner {
            offer: offer.clone().into(),
            address,
            tls,
            stranger,
            visitor,
        }));
        self.closing = Some(self.socket.now);
        true
    }
}
