//! A message as JMS sees it: the header fields that are made from its descriptor and its folders.

use std::borrow::Cow;

use jiff::{civil::DateTime, tz::Offset};
use mqi::{
    Descriptor, MessageFlags,
    consts::*,
    headers::{self, Content},
    properties::{self, Value},
};

#[derive(Clone, Copy)]
pub(crate) struct Message<'a> {
    pub(crate) descriptor: &'a Descriptor,
    pub(crate) data: &'a [u8],
}

impl<'a> Message<'a> {
    pub(crate) fn property(self, name: &str) -> Value<'a> {
        properties::get(self.descriptor, self.data, name).unwrap_or(Value::Null)
    }

    pub(crate) fn body(self) -> Content {
        headers::body(self.descriptor, self.data).content
    }

    pub(crate) fn is_in_group(self) -> bool {
        let in_group = MessageFlags::MSG_IN_GROUP | MessageFlags::LAST_MSG_IN_GROUP;
        self.descriptor.flags().intersects(in_group)
    }

    pub(crate) fn delivery_mode(self) -> Value<'a> {
        let is_persistent = match self.integer("jms.Dlv") {
            Some(mode @ (1 | 2)) => mode == 2,
            _ => self.descriptor.is_persistent(),
        };
        Value::Text(if is_persistent { "PERSISTENT" } else { "NON_PERSISTENT" }.into())
    }

    /// In milliseconds since 1970.
    pub(crate) fn timestamp(self) -> Option<i64> {
        self.integer("jms.Tms").or_else(|| self.put_time())
    }

    /// In milliseconds since 1970, or 0 for never.
    pub(crate) fn expiration(self) -> Option<i64> {
        self.integer("jms.Exp").or_else(|| match self.descriptor.expiry {
            MQEI_UNLIMITED => Some(0),
            tenths => self.timestamp()?.checked_add(100 * i64::from(tenths)),
        })
    }

    pub(crate) fn delivery_time(self) -> Option<i64> {
        self.integer("mqext.Dtm").or_else(|| self.timestamp())
    }

    pub(crate) fn group_sequence(self) -> Option<i64> {
        let in_descriptor = self.is_in_group().then_some(self.descriptor.msg_seq_number.into());
        self.integer("jms.Seq").or(in_descriptor)
    }

    pub(crate) fn reply_to(self) -> Option<Cow<'a, str>> {
        let Descriptor { reply_to_q: queue, reply_to_q_mgr: queue_manager, .. } = self.descriptor;
        let uri = || (!queue.is_blank()).then(|| format!("queue://{queue_manager}/{queue}").into());
        self.text("jms.Rto").or_else(uri)
    }

    /// A client splits a type of the form `mcd://domain/set/type?format=f` over four elements.
    pub(crate) fn message_type(self) -> Option<Cow<'a, str>> {
        let plain = self.text("mcd.Type");
        let Some(domain) = self.text("mcd.Msd").filter(|domain| !domain.starts_with("jms_")) else {
            return plain;
        };
        let set = self.text("mcd.Set").unwrap_or_default();
        let path = format!("mcd://{domain}/{set}/{}", plain.unwrap_or_default());
        let query = self.text("mcd.Fmt").map(|format| format!("?format={format}"));
        Some(format!("{}{}", path.trim_end_matches('/'), query.unwrap_or_default()).into())
    }

    pub(crate) fn text(self, name: &str) -> Option<Cow<'a, str>> {
        self.property(name).into_text()
    }

    fn integer(self, name: &str) -> Option<i64> {
        match self.property(name) {
            Value::Integer(number) => Some(number),
            _ => None,
        }
    }

    fn put_time(self) -> Option<i64> {
        let (date, time) = (self.descriptor.put_date.text(), self.descriptor.put_time.text());
        let (seconds, hundredths) = time.split_at_checked("HHMMSS".len())?;
        let civil = DateTime::strptime("%Y%m%d%H%M%S", format!("{date}{seconds}")).ok()?;
        let whole = Offset::UTC.to_timestamp(civil).ok()?.as_millisecond();
        Some(whole + 10 * hundredths.parse::<i64>().ok()?)
    }
}
