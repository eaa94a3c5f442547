//! Bounds the memory of large messages that are on their way in or out. The engine bounds those
//! that are on queues.
//!
//! | A large message that is | With room | With none |
//! |---|---|---|
//! | Arriving | Is gathered in memory | Goes to the [`Spool`], and its put waits for room |
//! | Arriving on a channel from a queue manager | Is gathered in memory | Is left in its socket |
//! | In a page, or wanted by several | Is read or copied | Its get waits for room |
//! | In memory, and got | Counts until it is sent | Counts all the same, so others wait longer |
//!
//! A client's socket never waits, only its conversation, and small messages are not counted at all. Nothing
//! waits for room while it has some, except a socket's other arrivals, and those leave enough for
//! the largest message. So whoever waits depends only on the disk, and on peers that are dropped if
//! they stall.

mod allocator;
mod budget;
mod limit;
mod spool;

pub(crate) use allocator::{give_back_gaps, limit_what_is_kept};
pub(crate) use budget::{Budget, Claim, Room};
pub(crate) use limit::allowed_bytes;
pub(crate) use spool::{Extent, Spool};

/// A message up to this size is not counted. Nor is a page of several messages, which is no larger.
pub(crate) const SMALL_BYTES_MAX: usize = 256 << 10;

/// A message above this size, which is the usual MAXMSGL, never holds up one below it.
pub(crate) const ORDINARY_BYTES_MAX: usize = 4 << 20;

/// Where the data of a large put is.
pub(crate) enum Load {
    /// In its frame.
    InMemory(#[expect(dead_code, reason = "it is kept until the put is made")] Claim),
    /// All but the end of it, which is in its frame.
    Spooled(std::sync::Arc<Extent>),
    /// On its way from the spool.
    Coming(tokio::sync::oneshot::Receiver<(bytes::Bytes, Claim)>),
    /// The spool could not keep it.
    Lost,
}
