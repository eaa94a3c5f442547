//! MQDLH, which says why a message is on a dead-letter queue.

use bytes::Bytes;

use super::{Chain, Content, Kind, add_extension, joined, take_extension};
use crate::{Chars, Descriptor, MessageFlags, Name, Reason, consts::*, layout};

/// MQDLH.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeadLetterHeader {
    /// Always 1.
    pub version: i32,
    /// Why the message was not delivered: a reason or a feedback code.
    pub reason: Reason,
    /// The queue that it was meant for.
    pub dest_q_name: Name,
    /// The queue manager of that queue.
    pub dest_q_mgr_name: Name,
    /// What follows the header. [`prepend`](Self::prepend) fills it in.
    pub next: Content,
    /// What put it on the dead-letter queue: `MQAT_*`.
    pub put_appl_type: i32,
    /// The name of that application.
    pub put_appl_name: Chars<28>,
    /// When: `YYYYMMDD`, in UTC.
    pub put_date: Chars<8>,
    /// When: `HHMMSSTH`, in UTC.
    pub put_time: Chars<8>,
}

layout!(DeadLetterHeader = "DLH ", 1: [
    reason, dest_q_name, dest_q_mgr_name, next, put_appl_type, put_appl_name, put_date, put_time,
]);

impl DeadLetterHeader {
    /// Its size.
    pub const BYTES: usize = 172;

    /// Puts the header in front of a message.
    ///
    /// A segment's place in its logical message moves into an MQMDE after the header, so that the
    /// dead letter is a whole message that any handler can get.
    pub fn prepend(mut self, descriptor: &mut Descriptor, mut data: Bytes) -> Bytes {
        if descriptor.flags().intersects(MessageFlags::SEGMENT | MessageFlags::LAST_SEGMENT) {
            data = add_extension(descriptor, data);
        }
        self.next = Content::of(descriptor);
        Content::native(MQFMT_DEAD_LETTER_HEADER).describe(descriptor);
        joined(&self, Self::BYTES, &data)
    }

    /// Undoes [`prepend`](Self::prepend). The descriptor is unchanged if there is no valid MQDLH.
    pub fn take(descriptor: &mut Descriptor, data: &Bytes) -> Result<(Self, Bytes), Reason> {
        let first = Chain::new(descriptor, data).next();
        let header =
            first.filter(|first| first.kind == Kind::DeadLetter).ok_or(Reason::DLH_ERROR)?;
        let fields = header.reader(0).read().map_err(|_| Reason::DLH_ERROR)?;
        header.next.describe(descriptor);
        let rest = data.slice(header.end()..);
        // A malformed MQMDE may be the very reason why the message is here.
        Ok((fields, take_extension(descriptor, rest.clone()).unwrap_or(rest)))
    }
}

impl Default for DeadLetterHeader {
    fn default() -> Self {
        Self {
            version: MQDLH_VERSION_1,
            reason: Reason::NONE,
            dest_q_name: Name::BLANK,
            dest_q_mgr_name: Name::BLANK,
            next: Content::default(),
            put_appl_type: MQAT_NO_CONTEXT,
            put_appl_name: Chars::BLANK,
            put_date: Chars::BLANK,
            put_time: Chars::BLANK,
        }
    }
}
