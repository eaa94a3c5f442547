//! What instances say to each other, in Borsh: one reply to each request.

mod answers;
mod calls;
mod copying;
mod line;

use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;

pub(crate) use answers::answer;
pub(crate) use calls::Network;
pub(crate) use line::Line;

use crate::{
    format::{Applied, Entry, EntryId, NodeId, Vote},
    steering::Report,
    storage::Piece,
};

/// The size of the largest request or reply.
pub const MESSAGE_BYTES_MAX: usize = 1 << 30;

/// Rises when a message changes. A later version must go on speaking this one, for the sake of
/// upgrades one instance at a time.
const VERSION: u8 = 1;

#[derive(BorshSerialize, BorshDeserialize)]
struct Envelope {
    version: u8,
    queue_manager: String,
    /// The name of the instance that it is meant for.
    instance: String,
    /// That instance's id, for all but a request for its report.
    node: Option<NodeId>,
    /// The sender's.
    group: Option<u64>,
    request: Request,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) enum Request {
    Report,
    Append {
        vote: Vote,
        previous: Option<EntryId>,
        entries: Vec<Entry>,
        committed: Option<EntryId>,
    },
    Vote {
        is_trial: bool,
        vote: Vote,
        last: Option<EntryId>,
        on_behalf_of: Option<Vote>,
    },
    TakeOver {
        from: Vote,
        to: NodeId,
        last: Option<EntryId>,
    },
    /// Each page has its owner and its id. The last piece has the rest of the checkpoint.
    Copy {
        vote: Vote,
        piece: Piece,
        pages: Vec<(u64, u64, Bytes)>,
        end: Option<(Applied, Bytes)>,
    },
}

#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) enum Reply {
    /// First, so that every version can say that it does not know another.
    Refused(String),
    Done,
    Report(Report),
    Matched(Option<EntryId>),
    Conflict(EntryId),
    /// The instance's own vote, which outranks an append's or follows a copy.
    Voted(Vote),
    Ballot {
        vote: Vote,
        is_granted: bool,
        last: Option<EntryId>,
    },
}
