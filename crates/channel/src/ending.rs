//! Why a channel ended, and what follows from that.

use std::time::Duration;

use mqi::Reason;
use wire::{StatusCode, transfer::Flow};

use crate::Disagreement;

/// Why an end has finished with its socket. Its text is a clause for the log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant is described by its text")]
pub enum Ending {
    #[error("it had nothing to send for its disconnect interval")]
    Idle,
    #[error("it was stopped")]
    Stopped,
    #[error("its partner closed it")]
    Closed,
    #[error("its partner closed it: {}", explain(*code, *value))]
    Refused { code: StatusCode, value: i32 },
    #[error("its partner was silent for {} s", .0.as_secs())]
    Silent(Duration),
    #[error("its partner has connected again, on another socket")]
    Replaced,
    #[error("{0}")]
    Disagreement(Box<Disagreement>),
    #[error(
        "a batch is in doubt with {expected:?}, and the queue manager that answered is {found:?}"
    )]
    OtherPartner { expected: String, found: String },
    #[error(
        "its messages would overtake a batch that channel '{channel}' has in doubt on the same \
         transmission queue. START CHANNEL('{channel}') settles that, or else RESOLVE CHANNEL"
    )]
    BehindDoubt { channel: String },
    #[error(
        "a message for {to} cannot go on, for reason {reason}, and {obstacle}. It stays on the \
         transmission queue. Mend the destination, or give this queue manager a DEADQ with room"
    )]
    Undeliverable { to: String, reason: Reason, obstacle: String },
    #[error("the transmission queue '{queue}' cannot be read, for reason {reason}{}", queue_advice(queue, *reason))]
    Queue { queue: String, reason: Reason },
    #[error("the queue manager refused a call, for reason {0}")]
    Engine(Reason),
    #[error(
        "its partner did not answer as Quaymaster does: {0}. No message was lost. Channels to IBM \
         MQ are untried"
    )]
    Unknown(String),
    /// The socket could not be made, was not allowed or has failed.
    #[error("{cause}")]
    Link { id: &'static str, cause: String },
}

/// What a sender should do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// Nothing, until it is started again.
    Finished,
    /// Try again later.
    Retry,
    /// Wait for an administrator.
    Halt,
}

impl Ending {
    /// A flow that has no place where it came.
    pub fn unexpected(flow: &Flow) -> Self {
        match *flow {
            Flow::Close { code: None | Some(StatusCode::TIMEOUT), .. } => Self::Closed,
            Flow::Close { code: Some(code), value } => Self::Refused { code, value },
            _ => Self::Unknown(format!("it sent {}, which is out of place", flow.name())),
        }
    }

    /// What a sender should do next.
    pub fn outlook(&self) -> Outlook {
        match self {
            Self::Idle | Self::Stopped => Outlook::Finished,
            Self::Disagreement(_) | Self::Unknown(_) => Outlook::Halt,
            Self::Refused { code: StatusCode::PROTOCOL | StatusCode::MESSAGE_SEQUENCE, .. } => {
                Outlook::Halt
            }
            _ => Outlook::Retry,
        }
    }

    /// The id of IBM's message for the like event.
    pub fn message_id(&self) -> &'static str {
        match self {
            Self::Idle => "AMQ9545I",
            Self::Stopped => "AMQ9528W",
            Self::Closed => "AMQ9001I",
            Self::Refused { code, .. } => match *code {
                StatusCode::NO_CHANNEL => "AMQ9520E",
                StatusCode::WRONG_CHANNEL_TYPE => "AMQ9547E",
                StatusCode::CANNOT_STORE => "AMQ9527E",
                StatusCode::CHANNEL_STOPPED => "AMQ9528W",
                StatusCode::QUEUE_MANAGER_ENDING => "AMQ9525E",
                StatusCode::WRAP_VALUE => "AMQ9503E",
                _ => "AMQ9558E",
            },
            Self::Silent(_) => "AMQ9271E",
            Self::Replaced => "AMQ9514W",
            Self::Disagreement(found) if found.doubt.is_none() => "AMQ9526E",
            Self::Disagreement(_) | Self::OtherPartner { .. } | Self::BehindDoubt { .. } => {
                "AMQ9507E"
            }
            Self::Undeliverable { .. } => "AMQ9511E",
            Self::Queue { .. } => "AMQ9509E",
            Self::Engine(_) => "AMQ9508E",
            Self::Unknown(_) => "AMQ9504E",
            Self::Link { id, .. } => id,
        }
    }

    /// What to tell the partner, if it is listening.
    pub fn farewell(&self) -> Option<Flow> {
        let code = match self {
            Self::Closed | Self::Refused { .. } | Self::Silent(_) | Self::Link { .. } => {
                return None;
            }
            Self::Idle => StatusCode::TIMEOUT,
            Self::Stopped => StatusCode::CHANNEL_STOPPED,
            Self::Disagreement(_) => StatusCode::MESSAGE_SEQUENCE,
            Self::Unknown(_) => StatusCode::PROTOCOL,
            _ => StatusCode::CHANNEL_UNAVAILABLE,
        };
        Some(Flow::Close { code: Some(code), value: 0 })
    }
}

fn explain(code: StatusCode, value: i32) -> String {
    match code {
        StatusCode::NO_CHANNEL => "it has no channel of this name. Define one there, with the same letter case",
        StatusCode::WRONG_CHANNEL_TYPE => "its channel of this name is not of a type that suits this one",
        StatusCode::CHANNEL_STOPPED => "the channel was stopped there",
        StatusCode::QUEUE_MANAGER_ENDING => "that queue manager is ending",
        StatusCode::STANDBY => "that instance is a standby",
        StatusCode::CIPHER_SPEC => "the two ends' SSLCIPH differ",
        StatusCode::PEER_NAME => "it does not accept this end's certificate. Its log says why",
        StatusCode::CHANNEL_UNAVAILABLE => {
            "the channel is stopped, blocked or has failed there. `quaymaster explain` there says why"
        }
        StatusCode::WRAP_VALUE => return format!("its SEQWRAP is {value}, and both ends' must be the same"),
        StatusCode::CANNOT_STORE => {
            return format!(
                "it cannot deliver a message, for reason {}, nor put it on a dead-letter queue. The \
                 message stays on the transmission queue. Its log names the destination",
                Reason(value)
            );
        }
        code => return format!("status {code}"),
    }
    .to_owned()
}

fn queue_advice(queue: &str, reason: Reason) -> String {
    match reason {
        Reason::UNKNOWN_OBJECT_NAME => format!(". DEFINE QLOCAL('{queue}') USAGE(XMITQ) makes it"),
        Reason::XMIT_Q_USAGE_ERROR => ". It must be a local queue with USAGE(XMITQ)".to_owned(),
        Reason::GET_INHIBITED => format!(". ALTER QLOCAL('{queue}') GET(ENABLED) allows it"),
        Reason::OBJECT_IN_USE => ". Another channel or an application has it open".to_owned(),
        _ => String::new(),
    }
}
