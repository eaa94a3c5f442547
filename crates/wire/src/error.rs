//! What can be wrong with the bytes that a peer sends.

use crate::{Kind, StatusCode};

/// A breach of the protocol. The stream cannot be followed after one, so the connection must end.
///
/// The text is fit for a log: it holds numbers from the peer, but none of its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant is described by its text")]
pub enum Error {
    #[error("the data does not begin with a segment header")]
    NotASegment,
    #[error("the data is a TLS handshake, and TLS is not in use here")]
    Tls,
    #[error("a segment of {length} bytes is shorter than its header")]
    SegmentTooShort { length: usize },
    #[error("a segment of {length} bytes is above the limit of {limit}")]
    SegmentTooLong { length: usize, limit: usize },
    #[error("a segment declares the unknown byte order {0}")]
    ByteOrder(u8),
    #[error("a segment is compressed, which was not agreed")]
    Compressed,
    #[error("segments of type {0} are not supported")]
    UnknownKind(Kind),
    #[error("a segment of type {kind} is malformed: {cause}")]
    Malformed { kind: Kind, cause: mqi::codec::Error },
    #[error("a message of {length} bytes is above the agreed limit of {limit}")]
    MessageTooLong { length: usize, limit: usize },
    #[error("a transmission of type {kind} and {length} bytes is above the limit of {limit}")]
    CallTooLong { kind: Kind, length: usize, limit: usize },
    #[error("a message that declares {declared} bytes of data has {received}")]
    DataLength { declared: usize, received: usize },
    #[error("a segment of type {0} continues a transmission that never began")]
    NotBegun(Kind),
    #[error("a segment of type {0} interrupts an unfinished transmission")]
    Interrupted(Kind),
    #[error("more than {0} transmissions are unfinished at once")]
    TooManyUnfinished(usize),
    #[error("the queue manager asks for a {0} that cannot be used")]
    Unacceptable(&'static str),
}

impl Error {
    /// The code with which to tell the peer.
    pub fn status_code(&self) -> StatusCode {
        match self {
            Self::SegmentTooShort { .. }
            | Self::SegmentTooLong { .. }
            | Self::CallTooLong { .. } => StatusCode::LENGTH,
            Self::MessageTooLong { .. } | Self::DataLength { .. } => StatusCode::MESSAGE_LENGTH,
            Self::UnknownKind(_) => StatusCode::SEGMENT_TYPE,
            Self::NotBegun(_) | Self::Interrupted(_) | Self::TooManyUnfinished(_) => {
                StatusCode::SEGMENT
            }
            Self::Unacceptable(_) => StatusCode::NEGOTIATION_FAILED,
            Self::NotASegment
            | Self::Tls
            | Self::ByteOrder(_)
            | Self::Compressed
            | Self::Malformed { .. } => StatusCode::INVALID_DATA,
        }
    }
}
