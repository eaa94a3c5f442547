//! Completion and reason codes.

use std::fmt;

/// Why a call failed or warned. The constants are IBM's without `MQRC_`; `MQRCCF_` becomes `CF_`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Reason(pub i32);

include!(concat!(env!("OUT_DIR"), "/reasons.rs"));

impl Reason {
    /// IBM's name for the code, such as `MQRC_Q_FULL`.
    pub fn name(self) -> Option<&'static str> {
        let row = NAMES.binary_search_by_key(&self.0, |&(code, _)| code).ok()?;
        Some(NAMES[row].1)
    }
}

/// For example `2053 (MQRC_Q_FULL)`.
impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => write!(formatter, "{} ({name})", self.0),
            None => write!(formatter, "{}", self.0),
        }
    }
}

impl fmt::Debug for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Reason {}

/// How a call ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Completion {
    /// It did all that was asked.
    #[default]
    Ok = 0,
    /// It did some of it.
    Warning = 1,
    /// It did nothing.
    Failed = 2,
}

/// The two codes that every MQI call returns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Status {
    /// The completion code.
    pub completion: Completion,
    /// The reason code.
    pub reason: Reason,
}

impl Status {
    /// Success.
    pub const OK: Self = Self { completion: Completion::Ok, reason: Reason::NONE };

    /// Success, with a warning unless `reason` is [`Reason::NONE`].
    pub fn warning(reason: Reason) -> Self {
        match reason {
            Reason::NONE => Self::OK,
            _ => Self { completion: Completion::Warning, reason },
        }
    }

    /// Failure.
    pub fn failed(reason: Reason) -> Self {
        Self { completion: Completion::Failed, reason }
    }
}

impl From<Result<(), Reason>> for Status {
    fn from(result: Result<(), Reason>) -> Self {
        result.map_or_else(Self::failed, |()| Self::OK)
    }
}
