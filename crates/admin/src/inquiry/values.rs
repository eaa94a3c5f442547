//! Collects the values of one row.

use engine::Time;
use jiff::{Timestamp, tz::TimeZone};
use objects::{Object, Value, attributes_of};

use crate::{Host, Row};

/// IBM's counters stop or start again here.
const COUNT_MAX: u64 = 999_999_999;

pub(super) struct Values<'a> {
    zone: &'a TimeZone,
    values: Vec<(i32, Value)>,
}

impl<'a> Values<'a> {
    pub(super) fn new(host: &'a dyn Host) -> Self {
        Self { zone: host.time_zone(), values: Vec::new() }
    }

    pub(super) fn set(mut self, id: i32, value: impl Into<Value>) -> Self {
        self.values.push((id, value.into()));
        self
    }

    pub(super) fn bytes(self, id: i32, bytes: &[u8]) -> Self {
        self.set(id, Value::Bytes(bytes.to_vec()))
    }

    pub(super) fn flag(self, id: i32, is_set: bool) -> Self {
        self.set(id, i32::from(is_set))
    }

    /// A size or a level, which stops at the largest that can be shown.
    pub(super) fn amount(self, id: i32, amount: impl TryInto<u64>) -> Self {
        self.set(id, capped(amount.try_into().unwrap_or(0)))
    }

    /// A running total, which starts again from 0 so that its rate stays right.
    pub(super) fn total(self, id: i32, total: u64) -> Self {
        self.set(id, (total % (COUNT_MAX + 1)) as i32)
    }

    /// A date and a time, which are blank for what has not happened.
    pub(super) fn moment(self, ids: [i32; 2], time: impl Into<Option<Time>>) -> Self {
        self.moment_as("%H.%M.%S", ids, time.into())
    }

    /// [`moment`](Self::moment), as subscriptions write it.
    pub(super) fn moment_with_colons(self, ids: [i32; 2], time: Option<Time>) -> Self {
        self.moment_as("%H:%M:%S", ids, time)
    }

    /// The values that `object` has for these attributes.
    pub(super) fn copy(mut self, object: &Object, ids: impl IntoIterator<Item = i32>) -> Self {
        self.values.extend(ids.into_iter().filter_map(|id| Some((id, object.get(id)?.clone()))));
        self
    }

    /// The row. If an id was given twice, the first value stands.
    pub(super) fn row(mut self, sections: &[&str]) -> Row {
        self.values.sort_by_key(|(id, _)| *id);
        self.values.dedup_by_key(|(id, _)| *id);
        Row::of(sections.iter().flat_map(|section| attributes_of(section)), self.values)
    }

    fn moment_as(self, format: &str, [date_id, time_id]: [i32; 2], time: Option<Time>) -> Self {
        let instant = time.and_then(|time| Timestamp::from_millisecond(time.0 as i64).ok());
        let local = instant.map(|instant| self.zone.to_datetime(instant));
        let text =
            |format| local.map(|local| local.strftime(format).to_string()).unwrap_or_default();
        self.set(date_id, Value::Text(text("%Y-%m-%d"))).set(time_id, Value::Text(text(format)))
    }
}

pub(super) fn capped(amount: u64) -> i32 {
    amount.min(COUNT_MAX) as i32
}

/// Whole seconds from `start` to `now`.
pub(super) fn seconds(start: Time, now: Time) -> u64 {
    now.0.saturating_sub(start.0) / 1000
}

/// Rounded up, so that only nothing is 0.
pub(super) fn megabytes(bytes: u64) -> u64 {
    bytes.div_ceil(1 << 20)
}
