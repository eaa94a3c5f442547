//! Why a call failed.

use std::{
    env, fmt,
    io::{self, Write},
    sync::LazyLock,
};

use mqi::{Reason, Status};

/// How a call ends: with success or a warning, or with a failure.
pub(crate) type Outcome = Result<Status, Fault>;

/// A reason code, and the cause for which the MQI has no room.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) reason: Reason,
    cause: Option<String>,
}

impl Fault {
    pub(crate) fn because(reason: Reason, cause: impl fmt::Display) -> Self {
        Self { reason, cause: Some(cause.to_string()) }
    }

    /// Says what went wrong on standard error, if `QUAYMASTER_EXPLAIN` asks for that.
    pub(crate) fn explain(&self, call: &str) {
        if self.reason != Reason::NO_MSG_AVAILABLE {
            let cause = self.cause.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default();
            explain(format_args!("{call} failed with reason {}{cause}", self.reason));
        }
    }
}

pub(crate) fn explain(line: fmt::Arguments<'_>) {
    static IS_WANTED: LazyLock<bool> =
        LazyLock::new(|| env::var_os("QUAYMASTER_EXPLAIN").is_some_and(|it| !it.is_empty()));
    if *IS_WANTED {
        _ = writeln!(io::stderr(), "libmqm: {line}");
    }
}

/// Fails with `reason` unless `condition` holds.
pub(crate) fn ensure(condition: bool, reason: Reason) -> Result<(), Reason> {
    if condition { Ok(()) } else { Err(reason) }
}

impl From<Reason> for Fault {
    fn from(reason: Reason) -> Self {
        Self { reason, cause: None }
    }
}

impl From<client::Error> for Fault {
    fn from(error: client::Error) -> Self {
        let cause = std::error::Error::source(&error).map(ToString::to_string);
        Self { reason: error.reason(), cause }
    }
}

impl From<discovery::Error> for Fault {
    fn from(error: discovery::Error) -> Self {
        Self::because(error.reason(), error)
    }
}
