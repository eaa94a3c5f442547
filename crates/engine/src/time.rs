//! The time of day, which every call is given.

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use mqi::{Chars, consts::*};
use objects::{Object, Value};

/// Definitions hold these in UTC.
pub const MOMENTS: [[i32; 2]; 2] =
    [[MQCA_ALTERATION_DATE, MQCA_ALTERATION_TIME], [MQCA_CREATION_DATE, MQCA_CREATION_TIME]];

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

    /// Makes it the same moment on a clock that has been set back.
    pub(crate) fn set_back(&mut self, ms: u64) {
        if *self != Self::NEVER {
            self.0 = self.0.saturating_sub(ms);
        }
    }

    /// The date and time in UTC, as definitions show them: `2026-01-31` and `23.59.59`.
    pub(crate) fn date_and_time(self) -> (String, String) {
        self.date_and_time_in(&TimeZone::UTC)
    }

    pub(crate) fn date_and_time_in(self, zone: &TimeZone) -> (String, String) {
        let local = self.on_clocks_of(zone);
        (local.strftime("%Y-%m-%d").to_string(), local.strftime("%H.%M.%S").to_string())
    }

    fn on_clocks_of(self, zone: &TimeZone) -> DateTime {
        let ms = i64::try_from(self.0).unwrap_or(i64::MAX);
        zone.to_datetime(Timestamp::from_millisecond(ms).unwrap_or(Timestamp::MAX))
    }
}

/// The object with its times as the clocks of `zone` showed them.
pub fn in_zone(object: &Arc<Object>, zone: &TimeZone) -> Arc<Object> {
    let mut view = Arc::clone(object);
    for [date, time] in MOMENTS {
        let stored = format!("{} {}", object.text(date), object.text(time));
        let Ok(utc) = DateTime::strptime("%Y-%m-%d %H.%M.%S", stored) else { continue };
        let local =
            TimeZone::UTC.to_timestamp(utc).map_or(utc, |instant| zone.to_datetime(instant));
        if local != utc {
            let view = Arc::make_mut(&mut view);
            view.set(date, Value::Text(local.strftime("%Y-%m-%d").to_string()));
            view.set(time, Value::Text(local.strftime("%H.%M.%S").to_string()));
        }
    }
    view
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
            let utc = now.on_clocks_of(&TimeZone::UTC);
            self.date = Chars::new(&utc.strftime("%Y%m%d").to_string());
            self.time = Chars::new(&utc.strftime("%H%M%S").to_string());
        }
        let hundredths = (now.0 % 1000 / 10) as u8;
        self.time.0[6..].copy_from_slice(&[b'0' + hundredths / 10, b'0' + hundredths % 10]);
        (self.date, self.time)
    }
}
