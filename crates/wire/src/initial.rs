//! ID: what the two ends tell each other before anything else.

#![allow(missing_docs, reason = "the flags are known only by their names")]

use bitflags::bitflags;
use mqi::{
    Chars, Name,
    charset::Charset,
    codec::{Error, Field, Reader, Writer},
    layout, transparent_layout,
};

bitflags! {
    /// The first byte of capabilities, which also shows what kind of caller this is.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Capabilities1: u8 {
        const SEQUENCE_NUMBERS = 0x01;
        const CONVERSION = 0x02;
        const SPLIT_MESSAGES = 0x04;
        const REQUEST_INITIATION = 0x08;
        const REQUEST_SECURITY = 0x10;
        /// The caller is a client.
        const MQI_REQUESTS = 0x20;
        const SERVER_CONNECTION_SECURITY = 0x40;
        const RUNTIME_APPLICATION = 0x80;
    }

    /// The second byte of capabilities.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Capabilities2: u8 {
        const DISTRIBUTION_LISTS = 0x01;
        const FAST_MESSAGES = 0x02;
        const RESPONDER_CONVERTS = 0x04;
        const DUAL_UNIT_OF_WORK = 0x08;
        const XA_REQUESTS = 0x10;
        const XA_RUNTIME_APPLICATION = 0x20;
        const SPI_REQUESTS = 0x40;
        const TRACE_ROUTE = 0x80;
    }

    /// The third byte of capabilities.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Capabilities3: u8 {
        const MESSAGE_PROPERTIES = 0x01;
        const MULTICAST = 0x02;
        const SEPARATE_PROPERTIES = 0x04;
        /// Synchronous gets are MQGET calls even on a shared socket.
        const PLAIN_GETS = 0x08;
        const PROTECTION_ALGORITHMS = 0x10;
        const CONNECTION_TAGS = 0x20;
    }

    /// The values that a counter-offer has changed.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Errors1: u8 {
        const CCSID = 0x01;
        const ENCODING = 0x02;
        const TRANSMISSION_SIZE = 0x04;
        const LEVEL = 0x08;
        const MESSAGE_SIZE = 0x10;
        const BATCH_SIZE = 0x20;
        const SEQUENCE_WRAP = 0x40;
        const HEARTBEAT = 0x80;
    }

    /// More values that a counter-offer has changed.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Errors2: u8 {
        const HEADER_COMPRESSION = 0x01;
        const MESSAGE_COMPRESSION = 0x02;
        const KEY_RESET = 0x04;
    }
}

transparent_layout!(flags Capabilities1, Capabilities2, Capabilities3, Errors1, Errors2);

/// Four letters for a product, then two digits each for version, release, modification and fix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Product(pub Chars<12>);

transparent_layout!(Product);

impl Product {
    /// A queue manager off z/OS, of the release whose protocol this crate speaks.
    pub const SERVER: Self = Self(Chars::literal("MQMM09040300"));

    /// Quaymaster's own client.
    pub const CLIENT: Self = Self(Chars::literal("QYMC00010000"));

    /// Whether this is IBM's JMS client or its base Java classes.
    pub fn is_java(self) -> bool {
        matches!(self.letters(), b"MQJM" | b"MQJB")
    }

    /// Whether this is any release of Quaymaster's own client.
    pub fn is_own_client(self) -> bool {
        self.letters() == Self::CLIENT.letters()
    }

    /// Java clients up to 9.3.0.0 look for the MQSRO of an MQSUBRQ reply four bytes further on.
    pub(crate) fn wants_gap_before_sro(self) -> bool {
        self.is_java() && self.0.0[4..] <= b"09030000"[..]
    }

    fn letters(&self) -> &[u8] {
        &self.0.0[..4]
    }
}

/// ID: an offer of terms, or the answer to one.
///
/// Older peers send only the front of it. The fields that they lack read as zeros, blanks and
/// empty lists, and are left out again when it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InitialData {
    /// How many bytes of the fields below travel, at most [`InitialData::BYTES`].
    pub length: usize,
    /// The level of the protocol (FAP).
    pub level: u8,
    pub capabilities1: Capabilities1,
    pub refused1: Capabilities1,
    pub errors1: Errors1,
    /// The most messages in a batch, on a message channel.
    pub batch_size: u16,
    /// The most bytes in a segment, header included.
    pub transmission_size: i32,
    /// The most bytes of data in a message.
    pub message_size: i32,
    /// The highest sequence number, on a message channel.
    pub sequence_wrap: i32,
    pub channel: Chars<20>,
    pub capabilities2: Capabilities2,
    pub refused2: Capabilities2,
    pub ccsid: u16,
    /// The one that the caller wants, or the one that answers.
    pub queue_manager: Name,
    /// In seconds; 0 for none.
    pub heartbeat_interval: i32,
    /// From a caller, the bytes that follow this field; from a queue manager, 0.
    pub extension_length: u16,
    pub errors2: Errors2,
    /// `MQCOMPRESS_*` in order of preference; 255 is an empty slot.
    pub header_compression: [u8; 2],
    /// Likewise.
    pub message_compression: [u8; 16],
    /// The bytes after which the caller renews its TLS keys; 0 for never.
    pub key_reset_count: i32,
    /// The most conversations on the socket; 0 for a plain one.
    pub conversations: i32,
    pub capabilities3: Capabilities3,
    pub refused3: Capabilities3,
    pub process_id: i32,
    pub thread_id: i32,
    pub trace_id: i32,
    pub product: Product,
    /// The queue manager's QMID.
    pub queue_manager_id: Name,
    /// Ways to protect a password, in order of preference; 0 is none and 65535 an empty slot.
    pub protection_algorithms: [u16; 10],
    /// New for each socket; password protection uses it.
    pub random: [u8; 12],
    /// What a newer peer adds.
    pub tail: Vec<u8>,
}

impl InitialData {
    /// The size with every known field.
    pub const BYTES: usize = 240;
    const BYTES_MIN: usize = 44;

    /// A list of `entries`, with the other slots empty.
    pub(crate) fn algorithms(entries: &[u16]) -> [u16; 10] {
        std::array::from_fn(|slot| entries.get(slot).copied().unwrap_or(u16::MAX))
    }

    /// A list that holds only "none".
    pub(crate) fn no_compression<const N: usize>() -> [u8; N] {
        std::array::from_fn(|slot| if slot == 0 { 0 } else { u8::MAX })
    }
}

macro_rules! initial_layout {
    ($($item:tt),+) => {
        impl InitialData {
            fn read_fields(&mut self, reader: &mut Reader<'_>) -> Result<(), Error> {
                reader.identifier("ID  ")?;
                $(layout!(@read reader self $item);)+
                Ok(())
            }

            fn write_fields(&self, writer: &mut Writer<'_>) {
                writer.text(b"ID  ");
                $(layout!(@write writer self $item);)+
            }
        }
    };
}

initial_layout! {
    level, capabilities1, refused1, errors1, 2, batch_size, transmission_size, message_size,
    sequence_wrap, channel, capabilities2, refused2, ccsid, queue_manager, heartbeat_interval,
    extension_length, errors2, 1, header_compression, message_compression, 2, key_reset_count,
    conversations, capabilities3, refused3, 2, process_id, thread_id, trace_id, product,
    queue_manager_id, protection_algorithms, random
}

impl Field for InitialData {
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let length = reader.rest().len().clamp(Self::BYTES_MIN, Self::BYTES);
        let mut data = Self { length, ..Self::default() };
        match data.read_fields(&mut reader.part(length)?) {
            Ok(()) | Err(Error::Truncated) => {}
            Err(error) => return Err(error),
        }
        // A Java client's header is in ASCII even when its text is in an EBCDIC set that is unknown
        // here. The channel must be found all the same, before another set can be offered.
        let unknown = Charset::new(data.ccsid.into()).is_none();
        if unknown && !reader.form().charset.is_ebcdic() && !data.channel.0.is_ascii() {
            Charset::EBCDIC.decode(&mut data.channel.0);
            Charset::EBCDIC.decode(&mut data.queue_manager.0);
            Charset::EBCDIC.decode(&mut data.product.0.0);
        }
        data.tail = reader.bytes(reader.rest().len())?.to_vec();
        Ok(data)
    }

    fn write(&self, writer: &mut Writer<'_>) {
        let mut fields = Vec::with_capacity(Self::BYTES);
        self.write_fields(&mut Writer::new(&mut fields, writer.form()));
        fields.truncate(self.length);
        writer.bytes(&fields);
        writer.bytes(&self.tail);
    }
}

impl Default for InitialData {
    fn default() -> Self {
        Self {
            length: Self::BYTES,
            level: 0,
            capabilities1: Capabilities1::empty(),
            refused1: Capabilities1::empty(),
            errors1: Errors1::empty(),
            batch_size: 0,
            transmission_size: 0,
            message_size: 0,
            sequence_wrap: 0,
            channel: Chars::BLANK,
            capabilities2: Capabilities2::empty(),
            refused2: Capabilities2::empty(),
            ccsid: 0,
            queue_manager: Name::BLANK,
            heartbeat_interval: 0,
            extension_length: 0,
            errors2: Errors2::empty(),
            header_compression: Self::no_compression(),
            message_compression: Self::no_compression(),
            key_reset_count: 0,
            conversations: 0,
            capabilities3: Capabilities3::empty(),
            refused3: Capabilities3::empty(),
            process_id: 0,
            thread_id: 0,
            trace_id: 0,
            product: Product::default(),
            queue_manager_id: Name::BLANK,
            protection_algorithms: Self::algorithms(&[]),
            random: [0; 12],
            tail: Vec::new(),
        }
    }
}
