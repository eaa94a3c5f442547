//! The header that begins every segment, in its three forms: `TSH `, `TSHM` and `TSHC`.

use bitflags::bitflags;
use mqi::{
    charset::Charset,
    codec::{ByteOrder, Form, Reader, Writer},
};

use crate::{Error, codes::codes};

/// Whom a segment is for, which also decides the form of its header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Conversation {
    /// `TSH `: the first exchange on any socket, and all traffic on one that is not shared.
    Plain,
    /// `TSHM`: one conversation on a shared socket.
    Shared(u32),
    /// `TSHC`: the shared socket itself.
    Socket,
}

impl Conversation {
    /// The conversation that a shared socket has from the start.
    pub const FIRST: Self = Self::Shared(1);

    /// The conversation's number. The only one of a plain socket counts as 1, the socket as 0.
    pub fn id(self) -> u32 {
        match self {
            Self::Plain => 1,
            Self::Shared(id) => id,
            Self::Socket => 0,
        }
    }

    pub(crate) fn header_bytes(self) -> usize {
        match self {
            Self::Shared(_) => Header::PLAIN_BYTES + 8,
            Self::Plain | Self::Socket => Header::PLAIN_BYTES,
        }
    }
}

bitflags! {
    /// A segment's control flags.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u8 {
        /// The sender waits for an answer.
        const CONFIRM_REQUEST = 0x01;
        /// A counter-offer, or with `CLOSE_CHANNEL` a refusal.
        const ERROR = 0x02;
        /// The sender asks the other end to close.
        const REQUEST_CLOSE = 0x04;
        /// The sender closes after this segment.
        const CLOSE_CHANNEL = 0x08;
        /// The first segment of a transmission.
        const FIRST = 0x10;
        /// The last segment of a transmission.
        const LAST = 0x20;
        /// What was asked is accepted.
        const REQUEST_ACCEPTED = 0x40;
        /// A message went to the dead-letter queue.
        const DEAD_LETTER_QUEUE_USED = 0x80;
        /// A transmission in one segment.
        const WHOLE = Self::FIRST.bits() | Self::LAST.bits();
    }
}

codes! {
    /// The type of a segment. That of a reply is its request's plus 16.
    Kind(u8) {
        INITIAL_DATA = 0x01,
        STATUS = 0x05,
        SECURITY_DATA = 0x06,
        USER_ID = 0x08,
        HEARTBEAT = 0x09,
        CREDENTIALS = 0x0a,
        SOCKET_ACTION = 0x0c,
        ASYNC_MESSAGE = 0x0d,
        REQUEST_MESSAGES = 0x0e,
        NOTIFICATION = 0x0f,
        MQCONN = 0x81,
        MQDISC = 0x82,
        MQOPEN = 0x83,
        MQCLOSE = 0x84,
        MQGET = 0x85,
        MQPUT = 0x86,
        MQPUT1 = 0x87,
        MQSET = 0x88,
        MQINQ = 0x89,
        MQCMIT = 0x8a,
        MQBACK = 0x8b,
        SPI = 0x8c,
        MQSTAT = 0x8d,
        MQSUB = 0x8e,
        MQSUBRQ = 0x8f,
        XA_START = 0xa1,
        XA_END = 0xa2,
        XA_OPEN = 0xa3,
        XA_CLOSE = 0xa4,
        XA_PREPARE = 0xa5,
        XA_COMMIT = 0xa6,
        XA_ROLLBACK = 0xa7,
        XA_FORGET = 0xa8,
        XA_RECOVER = 0xa9,
        XA_COMPLETE = 0xaa,
    }
}

impl Kind {
    const REPLY_BIT: u8 = 0x10;

    pub(crate) fn reply(self) -> Self {
        Self(self.0 | Self::REPLY_BIT)
    }

    pub(crate) fn request(self) -> Self {
        Self(self.0 & !Self::REPLY_BIT)
    }

    /// Whether this is an MQI or XA call, or the reply to one.
    pub(crate) fn is_call(self) -> bool {
        self.0 > 0x80
    }

    /// Whether FIRST and LAST mean anything. Queue managers set neither on other segments.
    pub(crate) fn can_be_split(self) -> bool {
        self.is_call() || self == Self::ASYNC_MESSAGE
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub(crate) conversation: Conversation,
    pub(crate) request_id: u32,
    pub(crate) kind: Kind,
    pub(crate) flags: Flags,
    /// The sender's MQ encoding, which need not match the byte order of the segment.
    pub(crate) encoding: i32,
    pub(crate) form: Form,
}

impl Header {
    pub(crate) const PLAIN_BYTES: usize = 28;
    /// Where a plain header has the id of a batch.
    pub(crate) const LUWID: std::ops::Range<usize> = 12..20;
    const LENGTH_OFFSET: usize = 4;
    const COMPRESSION_BITS: u8 = 0x07;
    const TLS_HANDSHAKE: [u8; 2] = [0x16, 0x03];

    /// Splits off the segment that `input` begins with, once all of it is there. Its identifier and
    /// length are judged as soon as they are there.
    pub(crate) fn split(input: &[u8], limit: usize) -> Result<Option<(Self, &[u8])>, Error> {
        let Some(&[a, b, c, d, ref length @ ..]) = input.first_chunk::<8>() else {
            return Ok(None);
        };
        let (conversation, family) = match &[a, b, c, d] {
            b"TSH " => (Conversation::Plain, Charset::LATIN_1),
            b"TSHM" => (Conversation::FIRST, Charset::LATIN_1),
            b"TSHC" => (Conversation::Socket, Charset::LATIN_1),
            b"\xe3\xe2\xc8\x40" => (Conversation::Plain, Charset::EBCDIC),
            b"\xe3\xe2\xc8\xd4" => (Conversation::FIRST, Charset::EBCDIC),
            b"\xe3\xe2\xc8\xc3" => (Conversation::Socket, Charset::EBCDIC),
            _ if [a, b] == Self::TLS_HANDSHAKE => return Err(Error::Tls),
            _ => return Err(Error::NotASegment),
        };
        let length = u32::from_be_bytes(*length) as usize;
        if length < conversation.header_bytes() {
            return Err(Error::SegmentTooShort { length });
        }
        if length > limit {
            return Err(Error::SegmentTooLong { length, limit });
        }
        input.get(8..length).map(|rest| Self::read(rest, conversation, family)).transpose()
    }

    /// Reads from after the length, and returns the body too.
    fn read(
        rest: &[u8],
        mut conversation: Conversation,
        family: Charset,
    ) -> Result<(Self, &[u8]), Error> {
        let short = |_| Error::SegmentTooShort { length: 8 + rest.len() };
        let mut reader = Reader::new(rest, Form { order: ByteOrder::Big, charset: family });
        let mut request_id = 0;
        if let Conversation::Shared(id) = &mut conversation {
            *id = reader.read().map_err(short)?;
            request_id = reader.read().map_err(short)?;
        }
        let [order, kind, flags, more_flags] = reader.read::<[u8; 4]>().map_err(short)?;
        let order = match order {
            1 => ByteOrder::Big,
            2 => ByteOrder::Little,
            _ => return Err(Error::ByteOrder(order)),
        };
        if more_flags & Self::COMPRESSION_BITS != 0 {
            return Err(Error::Compressed);
        }
        let mut reader = Reader::new(reader.rest(), Form { order, charset: family });
        let _unit_of_work = reader.bytes(8).map_err(short)?;
        let encoding = reader.read().map_err(short)?;
        let [ccsid, _reserved] = reader.read::<[u16; 2]>().map_err(short)?;
        // A set that is unknown here must still be read well enough to offer another.
        let charset = Charset::new(ccsid.into()).unwrap_or(family);
        let (kind, flags) = (Kind(kind), Flags::from_bits_retain(flags));
        let form = Form { order, charset };
        Ok((Self { conversation, request_id, kind, flags, encoding, form }, reader.rest()))
    }

    /// Appends the header. [`Header::finish`] supplies the length once the body is there.
    pub(crate) fn begin(&self, output: &mut Vec<u8>) {
        let mut writer = Writer::new(output, self.form);
        writer.text(match self.conversation {
            Conversation::Plain => b"TSH ",
            Conversation::Shared(_) => b"TSHM",
            Conversation::Socket => b"TSHC",
        });
        writer.zeros(4);
        if let Conversation::Shared(id) = self.conversation {
            writer.bytes(&id.to_be_bytes());
            writer.bytes(&self.request_id.to_be_bytes());
        }
        let order = match self.form.order {
            ByteOrder::Big => 1,
            ByteOrder::Little => 2,
        };
        writer.bytes(&[order, self.kind.0, self.flags.bits(), 0]);
        writer.zeros(8);
        writer.write(&self.encoding);
        writer.write(&[self.form.charset.ccsid(), 0]);
    }

    /// Sets the length of a complete `segment`.
    pub(crate) fn finish(segment: &mut [u8]) {
        let length = segment.len();
        set_big_endian(&mut segment[Self::LENGTH_OFFSET..], length);
    }
}

/// Overwrites the first four of `bytes`.
pub(crate) fn set_big_endian(bytes: &mut [u8], value: usize) {
    let value = i32::try_from(value).unwrap_or(i32::MAX);
    bytes[..4].copy_from_slice(&value.to_be_bytes());
}
