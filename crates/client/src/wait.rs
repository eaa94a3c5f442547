//! How long to wait for a message.

use std::time::Duration;

use mqi::consts::MQWI_UNLIMITED;
use tokio::time::Instant;

const MILLISECONDS_MAX: u128 = i32::MAX as u128;

/// How long a get waits for a message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wait {
    /// Not at all.
    #[default]
    No,
    /// This long, but no more than the 24 days that the protocol can express.
    For(Duration),
    /// Until one comes.
    Forever,
}

impl Wait {
    /// As MQGMO has it.
    pub(crate) fn interval(self) -> i32 {
        match self {
            Self::No => 0,
            Self::For(time) => time.as_nanos().div_ceil(1_000_000).min(MILLISECONDS_MAX) as i32,
            Self::Forever => MQWI_UNLIMITED,
        }
    }

    pub(crate) fn deadline(self) -> Option<Instant> {
        let milliseconds = u64::try_from(self.interval()).ok()?;
        Some(Instant::now() + Duration::from_millis(milliseconds))
    }

    pub(crate) fn until(deadline: Option<Instant>) -> Self {
        match deadline.map(|deadline| deadline - Instant::now()) {
            Some(Duration::ZERO) => Self::No,
            Some(left) => Self::For(left),
            None => Self::Forever,
        }
    }
}

impl From<Duration> for Wait {
    fn from(duration: Duration) -> Self {
        Self::For(duration)
    }
}
