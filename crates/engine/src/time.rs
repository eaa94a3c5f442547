//! The time of day, which every call is given.

use borsh::{BorshDeserialize, BorshSerialize};
use jiff::{Timestamp, civil::DateTime, tz::Offset};
use mqi::Chars;

/// Milliseconds since the Unix epoch.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize,
)]
pub struct Time(pub u64);

impl Time {
    /// Later than any real time.
    pub const NEVER: Self = Self(u64::MAX);

    pub(crate) fn after_ms(self, ms: u64) -> Self {
        Self(self.0.saturating_add(ms))
    }

    /// The date and time in UTC, as definitions show them: `2026-01-31` and `23.59.59`.
    pub(crate) fn date_and_time(self) -> (String, String) {
        let utc = self.utc();
        (utc.strftime("%Y-%m-%d").to_string(), utc.strftime("%H.%M.%S").to_string())
    }

    fn utc(self) -> DateTime {
        let ms = i64::try_from(self.0).unwrap_or(i64::MAX);
        Offset::UTC.to_datetime(Timestamp::from_millisecond(ms).unwrap_or(Timestamp::MAX))
    }
}

/// Makes PutDate and PutTime, formatting once a second rather than once a put.
#[derive(Default)]
pub(crate) struct Stamps {
    second: Option<u64>,
    date: Chars<8>,
    time: Chars<8>,
}

impl Stamps {
    pub(crate) fn at(&mut self, now: Time) -> (Chars<8>, Chars<8>) {
        if self.second.replace(now.0 / 1000) != Some(now.0 / 1000) {
            let utc = now.utc();
            self.date = Chars::new(&utc.strftime("%Y%m%d").to_string());
            self.time = Chars::new(&utc.strftime("%H%M%S").to_string());
        }
        let hundredths = (now.0 % 1000 / 10) as u8;
        self.time.0[6..].copy_from_slice(&[b'0' + hundredths / 10, b'0' + hundredths % 10]);
        (self.date, self.time)
    }
}
