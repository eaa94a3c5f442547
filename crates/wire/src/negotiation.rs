//! How the two ends come to terms. The caller offers; the server accepts, refuses, or makes a
//! counter-offer, which the caller then offers back.

pub(crate) mod client;
pub(crate) mod server;

use std::time::Duration;

use mqi::codec::Form;

use crate::{Capabilities3, Conversation, InitialData, Product};

/// The highest level of the protocol (FAP) that this crate speaks.
pub const LEVEL_MAX: u8 = 17;

/// The level at which heartbeats began. Nothing older is served.
pub(crate) const LEVEL_MIN: u8 = 4;

/// The last level at which clients leave passwords unprotected.
const LEVEL_CLEAR: u8 = 12;

/// What IBM's clients offer.
pub(crate) const TRANSMISSION_BYTES_MAX: usize = 32_748;

/// Enough for the structures of a delivered message, which cannot be split.
pub(crate) const TRANSMISSION_BYTES_MIN: usize = 1024;

/// Two rounds are usual. A peer that needs more than this will never agree.
const ROUNDS_MAX: u32 = 4;

const UNPROTECTED: u16 = 0;
const SCRAMBLED: u16 = 1;

/// The terms on which a socket runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Agreed {
    /// The level of the protocol that the client works at.
    pub level: u8,
    /// How this end writes.
    pub form: Form,
    /// The most bytes in a segment, header included. It is at least 1024.
    pub transmission_bytes: usize,
    /// The most bytes of data in a message.
    pub message_bytes: usize,
    /// How long a silence may last before a heartbeat is due.
    pub heartbeat: Option<Duration>,
    /// The most conversations on the socket; 0 for a plain one.
    pub conversations: u32,
    /// Whether synchronous gets are MQGET calls, not requests for messages.
    pub plain_gets: bool,
    /// Whether passwords and tokens travel unscrambled.
    pub passwords_readable: bool,
    /// What the other end is.
    pub peer: Product,
}

impl Agreed {
    /// Whether segments name their conversation.
    pub fn is_shared(&self) -> bool {
        self.conversations > 0
    }

    /// Where heartbeats, refusals and socket actions go once the socket runs.
    pub fn control(&self) -> Conversation {
        if self.is_shared() { Conversation::Socket } else { Conversation::Plain }
    }

    /// The terms that the server's `answer` sets out.
    fn from_answer(answer: &InitialData, form: Form, peer: Product) -> Self {
        let heartbeat_seconds = u64::try_from(answer.heartbeat_interval).unwrap_or(0);
        let conversations = u32::try_from(answer.conversations).unwrap_or(0);
        Self {
            level: answer.level,
            form,
            transmission_bytes: usize::try_from(answer.transmission_size).unwrap_or(0),
            message_bytes: usize::try_from(answer.message_size).unwrap_or(0),
            heartbeat: (heartbeat_seconds > 0).then(|| Duration::from_secs(heartbeat_seconds)),
            conversations,
            plain_gets: conversations == 0
                || answer.capabilities3.contains(Capabilities3::PLAIN_GETS),
            passwords_readable: answer.level <= LEVEL_CLEAR
                || answer.protection_algorithms[0] == UNPROTECTED,
            peer,
        }
    }
}

/// The terms before any are agreed: room for an ID many times the size of today's, and no messages.
impl Default for Agreed {
    fn default() -> Self {
        Self {
            level: LEVEL_MAX,
            form: Form::NATIVE,
            transmission_bytes: 4096,
            message_bytes: 0,
            heartbeat: None,
            conversations: 0,
            plain_gets: true,
            passwords_readable: false,
            peer: Product::default(),
        }
    }
}

/// A limit of ours as the protocol writes it.
pub(crate) fn saturated(value: impl TryInto<i32>) -> i32 {
    value.try_into().unwrap_or(i32::MAX)
}
