//! Builds the parameters of a PCF message.

use jiff::tz::TimeZone;
use mqi::{
    consts::*,
    pcf::{Parameter, Value},
};

use crate::Time;

#[derive(Clone, Default)]
pub(super) struct Fields(pub(super) Vec<Parameter>);

impl Fields {
    pub(super) fn with(mut self, id: i32, value: Value) -> Self {
        self.0.push(Parameter { id, value });
        self
    }

    pub(super) fn and(mut self, others: Self) -> Self {
        self.0.extend(others.0);
        self
    }

    pub(super) fn group(self, id: i32, members: Self) -> Self {
        self.with(id, Value::Group(members.0))
    }

    pub(super) fn int(self, id: i32, number: i32) -> Self {
        self.with(id, Value::Int(number))
    }

    pub(super) fn count(self, id: i32, count: u64) -> Self {
        self.int(id, narrow(count))
    }

    pub(super) fn counts<const N: usize>(self, id: i32, counts: [u64; N]) -> Self {
        self.with(id, Value::Ints(counts.map(narrow).into()))
    }

    pub(super) fn long(self, id: i32, number: u64) -> Self {
        self.with(id, Value::Long(wide(number)))
    }

    pub(super) fn longs(self, id: i32, numbers: [u64; 2]) -> Self {
        self.with(id, Value::Longs(numbers.map(wide).into()))
    }

    pub(super) fn text(self, id: i32, text: &str) -> Self {
        self.with(id, Value::Text(text.to_owned()))
    }

    /// Text with blanks after it, as programs written for fixed fields expect.
    pub(super) fn padded(self, id: i32, text: &str, width: i32) -> Self {
        let blanks = (width as usize).saturating_sub(text.len());
        self.with(id, Value::Text(text.to_owned() + &" ".repeat(blanks)))
    }

    pub(super) fn name(self, id: i32, name: &str) -> Self {
        self.padded(id, name, MQ_OBJECT_NAME_LENGTH)
    }

    /// The channel and the address of a client. A local caller has neither.
    pub(super) fn client(self, channel: &str, address: &str) -> Self {
        match channel {
            "" => self,
            _ => (self.padded(MQCACH_CHANNEL_NAME, channel, MQ_CHANNEL_NAME_LENGTH))
                .text(MQCACH_CONNECTION_NAME, address),
        }
    }

    pub(super) fn moment(self, [date_id, time_id]: [i32; 2], at: Time, zone: &TimeZone) -> Self {
        let (date, time) = at.date_and_time_in(zone);
        self.padded(date_id, &date, MQ_DATE_LENGTH).text(time_id, &time)
    }
}

fn narrow(count: u64) -> i32 {
    i32::try_from(count).unwrap_or(i32::MAX)
}

fn wide(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}
