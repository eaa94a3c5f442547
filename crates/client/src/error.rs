//! Why a call failed.

use std::{fmt, io, sync::Arc, time::Duration};

use mqi::{Reason, Status};
use wire::{Kind, StatusCode, XaResult};

/// A call that failed. If the fault is not the queue manager's verdict, the error's source tells
/// what it is.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{call} on {object} failed with reason {reason}")]
pub struct Error {
    call: &'static str,
    object: String,
    reason: Reason,
    is_outcome_unknown: bool,
    #[source]
    cause: Option<Cause>,
}

impl Error {
    /// The call, such as `MQOPEN`.
    pub fn call(&self) -> &'static str {
        self.call
    }

    /// The reason code.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// The two codes that the MQI returns for this error.
    pub fn status(&self) -> Status {
        Status::failed(self.reason)
    }

    /// Whether the connection broke during a put or a commit, which may have taken effect.
    pub fn is_outcome_unknown(&self) -> bool {
        self.is_outcome_unknown
    }

    /// Whether every later call on the connection will fail too.
    pub fn is_connection_lost(&self) -> bool {
        is_final(self.reason)
    }

    /// The X/Open return value, if this is an XA call that the queue manager refused.
    pub fn xa_result(&self) -> Option<XaResult> {
        if let Some(Cause::Xa(result)) = self.cause { Some(result) } else { None }
    }

    /// The error and its cause, on one line.
    pub fn explanation(&self) -> String {
        self.cause.as_ref().map_or_else(|| self.to_string(), |cause| format!("{self}: {cause}"))
    }
}

fn is_final(reason: Reason) -> bool {
    [
        Reason::CONNECTION_BROKEN,
        Reason::HCONN_ERROR,
        Reason::RECONNECT_QMID_MISMATCH,
        Reason::RECONNECT_TIMED_OUT,
    ]
    .contains(&reason)
}

/// What lies behind a reason that the queue manager did not give itself.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("{0}")]
    Io(Arc<io::Error>),
    #[error("{0}")]
    Protocol(Arc<wire::Error>),
    #[error("the queue manager closed the connection")]
    Closed,
    #[error("the queue manager ended the channel with status {0}{remedy}", remedy = remedy(*.0))]
    Ended(StatusCode),
    #[error("the queue manager or the channel was stopped, and clients were told not to reconnect")]
    Dismissed,
    #[error("the queue manager asked its client to reconnect")]
    Moved(mqi::Name),
    #[error("the queue manager sent a segment of type {0} out of turn")]
    OutOfTurn(Kind),
    #[error("the queue manager did not respond for {} seconds", .0.as_secs())]
    Silent(Duration),
    #[error("an earlier call was abandoned before its reply came")]
    Abandoned,
    #[error("the runtime that made the connection has shut down")]
    NoRuntime,
    #[error("the XA return value is {0}")]
    Xa(XaResult),
    #[error("{0}")]
    Said(String),
}

fn remedy(code: StatusCode) -> &'static str {
    match code {
        StatusCode::CIPHER_SPEC => {
            ". Use the cipher in the channel's SSLCIPH, or none if it is blank"
        }
        StatusCode::PEER_NAME => {
            ". The queue manager's error log says what it has against the certificate"
        }
        _ => "",
    }
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}

impl From<wire::Error> for Cause {
    fn from(error: wire::Error) -> Self {
        Self::Protocol(Arc::new(error))
    }
}

/// An [`Error`] that does not yet know its call.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) reason: Reason,
    is_outcome_unknown: bool,
    cause: Option<Cause>,
}

impl Failure {
    pub(crate) fn caused(reason: Reason, cause: impl Into<Cause>) -> Self {
        Self { cause: Some(cause.into()), ..reason.into() }
    }

    pub(crate) fn because(reason: Reason, cause: impl fmt::Display) -> Self {
        Self::caused(reason, Cause::Said(cause.to_string()))
    }

    pub(crate) fn with_unknown_outcome(self) -> Self {
        Self { is_outcome_unknown: true, ..self }
    }

    pub(crate) fn of(self, call: &'static str, object: &(impl fmt::Display + ?Sized)) -> Error {
        let Self { reason, is_outcome_unknown, cause } = self;
        Error { call, object: object.to_string(), reason, is_outcome_unknown, cause }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "reason {}", self.reason)?;
        self.cause.iter().try_for_each(|cause| write!(formatter, ", {cause}"))
    }
}

impl From<Reason> for Failure {
    fn from(reason: Reason) -> Self {
        Self { reason, is_outcome_unknown: false, cause: None }
    }
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Self::caused(Reason::CONNECTION_BROKEN, cause)
    }
}
