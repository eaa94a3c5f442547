//! Why a call failed.

use std::{fmt, io, time::Duration};

use mqi::Reason;
use wire::{Kind, StatusCode};

/// A call that failed. If the connection is at fault, the error's source tells how.
#[derive(Debug, thiserror::Error)]
#[error("{call} on {object} failed with reason {reason}")]
pub struct Error {
    call: &'static str,
    object: String,
    reason: Reason,
    #[source]
    cause: Option<Cause>,
}

impl Error {
    /// The call, such as `MQOPEN`.
    pub fn call(&self) -> &'static str {
        self.call
    }

    /// The reason code. After `CONNECTION_BROKEN` every call fails, and a put or a commit that was
    /// under way may or may not have taken effect.
    pub fn reason(&self) -> Reason {
        self.reason
    }
}

/// What lies behind a reason that the queue manager did not give itself.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Protocol(#[from] wire::Error),
    #[error("the queue manager closed the connection")]
    Closed,
    #[error("the queue manager ended the channel with status {0}")]
    Ended(StatusCode),
    #[error("the queue manager sent a segment of type {0} out of turn")]
    OutOfTurn(Kind),
    #[error("the queue manager did not respond for {} seconds", .0.as_secs())]
    Silent(Duration),
    #[error("an earlier call broke the connection, or was abandoned")]
    Unusable,
}

/// An [`Error`] that does not yet know its call.
#[derive(Debug)]
pub(crate) struct Failure {
    reason: Reason,
    cause: Option<Cause>,
}

impl Failure {
    pub(crate) fn caused(reason: Reason, cause: impl Into<Cause>) -> Self {
        Self { reason, cause: Some(cause.into()) }
    }

    pub(crate) fn reason(&self) -> Reason {
        self.reason
    }

    pub(crate) fn of(self, call: &'static str, object: &(impl fmt::Display + ?Sized)) -> Error {
        Error { call, object: object.to_string(), reason: self.reason, cause: self.cause }
    }
}

impl From<Reason> for Failure {
    fn from(reason: Reason) -> Self {
        Self { reason, cause: None }
    }
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Self::caused(Reason::CONNECTION_BROKEN, cause)
    }
}
