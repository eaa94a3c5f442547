//! The state that survives a restart, and the records that are the only way to change it.
//!
//! A live call, recovery and a checkpoint's restoration all go through `Engine::apply`. A change
//! to non-persistent state takes the same path, but its record never reaches the log.

mod apply;
mod checkpoint;
mod describe;
mod inventory;
mod journal;
mod record;
mod salvage;
mod snapshot;

use borsh::{BorshDeserialize, BorshSerialize};

pub use checkpoint::Snapshot;
pub use inventory::PageKind;
pub(crate) use journal::Journal;
pub use journal::Lsn;
pub use record::Record;
pub use salvage::{Salvaged, Salvager, Tally};

/// Stored data that passed its checksum and yet makes no sense.
#[derive(Debug, thiserror::Error)]
pub enum Corrupt {
    /// It cannot be read as a record or a page.
    #[error("it cannot be decoded: {0}")]
    Undecodable(#[from] std::io::Error),
    /// It does not fit the state that the records before it made.
    #[error("it names {0}")]
    Inconsistent(&'static str),
}

/// The numbers that must not be given out twice.
///
/// The fields are the disk format, so another counter needs a [`Record`] of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Counters {
    /// How often the queue manager has started.
    pub(crate) run: u64,
    pub(crate) id_blocks: u64,
    pub(crate) queues: u64,
    pub(crate) units: u64,
    pub(crate) pages: u64,
}

impl Counters {
    /// Whether counting on from these cannot overflow. A position has only 24 bits for its run.
    fn have_room(&self) -> bool {
        self.run < 1 << 23
            && [self.id_blocks, self.queues, self.units, self.pages]
                .iter()
                .all(|&count| count < 1 << 62)
    }
}
