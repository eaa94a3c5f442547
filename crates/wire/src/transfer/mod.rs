//! Channels between queue managers: what the two ends say, and how they come to terms.
//!
//! The segment header, ID, MSH and the status codes are as IBM MQ has them. The bodies of
//! [`Flow::Resync`] and the order of the flows are not public, so those are Quaymaster's own. A
//! reader is strict, so that a partner that means something else is never misunderstood.

mod reader;
mod terms;
mod writer;

use bytes::Bytes;

pub use reader::FlowReader;
pub use terms::{Call, Offer, Terms};

use crate::{InitialData, Kind, StatusCode};

const RESYNC: Kind = Kind(0x02);
const RESET: Kind = Kind(0x03);
const MESSAGE: Kind = Kind(0x04);
const PING: Kind = Kind(0x07);

/// The size of MSH, which begins each segment of a message.
const MESSAGE_HEADER_BYTES: usize = 20;

/// The most data in a ping, which must fit one segment.
pub const PING_BYTES_MAX: usize = 32_000;

/// The id of a batch, and the number of its last message.
pub type BatchEnd = (u64, u32);

/// One whole transmission on a message channel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Flow {
    /// An offer of terms, or the answer to one.
    Initial { data: Box<InitialData>, is_counter_offer: bool },
    /// The last batch that an end has committed, and from a sender any that is in doubt. A receiver
    /// answers in kind, and forgets the batch that it was receiving.
    Resync { committed: BatchEnd, doubt: Option<BatchEnd> },
    /// The number of the next message. A receiver answers with [`Resync`](Self::Resync).
    Reset { next: u32 },
    /// A message, from its MQXQH on. The last of a batch may itself ask for confirmation.
    Message { luwid: u64, sequence: u32, data: Bytes, ends_batch: bool },
    /// Asks the receiver to commit a batch.
    Confirm { luwid: u64 },
    /// It has.
    Confirmed { luwid: u64 },
    /// The receiver has backed out its batch, and takes no other until the ends resynchronize.
    Failed { code: StatusCode, value: i32 },
    /// The last that an end says, with why unless all is well.
    Close { code: Option<StatusCode>, value: i32 },
    /// A sign of life, which may ask for one in return.
    Heartbeat { asks: bool },
    /// Data to be sent back.
    Ping(Bytes),
}

impl Flow {
    /// What it is, for a log. It has none of the partner's data.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Initial { .. } => "initial data",
            Self::Resync { .. } => "a resynchronization",
            Self::Reset { .. } => "a reset",
            Self::Message { .. } => "a message",
            Self::Confirm { .. } => "a request to confirm",
            Self::Confirmed { .. } => "a confirmation",
            Self::Failed { .. } => "a failure",
            Self::Close { .. } => "a close",
            Self::Heartbeat { .. } => "a heartbeat",
            Self::Ping(_) => "a ping",
        }
    }
}
