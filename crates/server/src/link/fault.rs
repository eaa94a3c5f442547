//! Why a socket was closed, as the log tells it.

use std::{io, time::Duration};

use wire::{Kind, Refusal, StatusCode};

use crate::{error_log::TIDY_END, security::Denial};

/// The first three are nobody's fault.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("it disconnected")]
    Disconnected,
    #[error("it closed the socket without having connected")]
    Probed,
    #[error("the queue manager is ending. Any uncommitted work was backed out")]
    Dismissed,

    /// With what the caller is told.
    #[error("{1}")]
    Denied(StatusCode, Denial),
    #[error(
        "the channel is stopped, and any uncommitted work was backed out. START CHANNEL starts it"
    )]
    ChannelStopped,
    #[error("an administrator stopped it. Its uncommitted work was backed out")]
    ConnectionStopped,
    #[error(
        "REFRESH SECURITY TYPE(SSL) ends every TLS connection. Any uncommitted work was backed out"
    )]
    KeysChanged,
    #[error("the queue manager is ending")]
    Ending,
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("the caller declined the channel's terms")]
    Declined,

    #[error(transparent)]
    Malformed(#[from] wire::Error),
    #[error("it sent {0:?}, which is out of place")]
    OutOfPlace(Kind),
    #[error("it used conversation {0}, which it had not started")]
    NoConversation(u32),
    #[error("it started conversation {0} twice, or more conversations than SHARECNV allows")]
    ConversationRefused(u32),
    #[error("it sent more than {0} bytes without connecting")]
    TooMuchBeforeConnecting(usize),

    #[error("it did not connect within {} s", .0.as_secs())]
    NeverConnected(Duration),
    #[error("it was silent for {} s. Its uncommitted work was backed out", .0.as_secs())]
    Silent(Duration),
    #[error(
        "it read nothing for {} s while large messages waited for it. Its uncommitted work was backed out",
        .0.as_secs()
    )]
    NotReading(Duration),
    #[error("it closed the socket in the middle of a segment")]
    Truncated,
    #[error("it closed the socket without disconnecting. Its uncommitted work was backed out")]
    Vanished,
    #[error("the socket failed ({0}). Its uncommitted work was backed out")]
    Broken(#[from] io::Error),
}

impl Fault {
    /// What a caller is told, if this happens during negotiation.
    pub(super) fn status_code(&self) -> StatusCode {
        match self {
            Self::Denied(code, _) => *code,
            Self::Ending => StatusCode::QUEUE_MANAGER_ENDING,
            Self::Refused(refusal) => refusal.status_code(),
            _ => StatusCode::CHANNEL_UNAVAILABLE,
        }
    }

    /// The id of IBM's message for the like event.
    pub(super) fn message_id(&self) -> &'static str {
        match self {
            Self::Disconnected | Self::Probed => TIDY_END,
            Self::Dismissed => "AMQ9542W",
            Self::Denied(_, denial) => denial.id,
            Self::ChannelStopped | Self::ConnectionStopped | Self::KeysChanged => "AMQ9528W",
            Self::Ending => "AMQ9542W",
            Self::Refused(_) | Self::Declined => "AMQ9503E",
            Self::Malformed(_) | Self::TooMuchBeforeConnecting(_) => "AMQ9207E",
            Self::OutOfPlace(_) | Self::NoConversation(_) | Self::ConversationRefused(_) => {
                "AMQ9504E"
            }
            Self::NeverConnected(_) | Self::Silent(_) | Self::NotReading(_) => "AMQ9271E",
            Self::Truncated | Self::Vanished => "AMQ9209E",
            Self::Broken(_) => "AMQ9208E",
        }
    }
}
