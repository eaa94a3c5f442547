//! The format of the log: a chain of batches, each holding fragments of records.

use borsh::{BorshDeserialize, BorshSerialize};

use crate::aligned::BLOCK_BYTES;
use crate::file::{Identity, seal, unseal};

pub(crate) const BATCH_HEADER_BYTES: usize = 72;
pub(crate) const BATCH_BYTES_MAX: usize = 1 << 20;
pub(crate) const FRAGMENT_HEADER_BYTES: usize = 4;

/// A place in the log. Segment numbers only grow, so each place is used once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Position {
    pub(crate) segment: u64,
    pub(crate) offset: u64,
}

impl Position {
    /// The place of a segment's first batch, after the block that holds the file's header.
    pub(crate) const fn start_of(segment: u64) -> Self {
        Self { segment, offset: BLOCK_BYTES as u64 }
    }
}

/// A point between two batches of the log, from which replay can start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Cut {
    /// Where the next batch goes. That segment always exists and has room for a block.
    pub(crate) position: Position,
    /// The term, index and header checksum of the batch before the cut.
    pub(crate) term: u64,
    pub(crate) index: u64,
    pub(crate) checksum: u32,
    /// The size of all the batches that were ever written before the cut.
    pub(crate) logged_bytes: u64,
}

impl Cut {
    pub(crate) const ORIGIN: Self =
        Self { position: Position::start_of(1), term: 0, index: 0, checksum: 0, logged_bytes: 0 };

    /// The cut after the batch that starts at this one.
    pub(crate) fn after(&self, header: &BatchHeader, checksum: u32, segment_bytes: u64) -> Self {
        let batch_bytes = header.batch_bytes() as u64;
        let Position { segment, offset } = self.position;
        let position = match offset + batch_bytes {
            offset if offset < segment_bytes => Position { segment, offset },
            _ => Position::start_of(segment + 1),
        };
        let logged_bytes = self.logged_bytes + batch_bytes;
        Self { position, term: header.term, index: header.index, checksum, logged_bytes }
    }

    /// The cut at which a batch starts, for one who has come to it by another way than in order.
    pub(crate) fn before(&self, header: &BatchHeader) -> Self {
        Self {
            position: header.position,
            term: header.term,
            index: header.index - 1,
            checksum: header.previous_checksum,
            logged_bytes: self.logged_bytes,
        }
    }

    /// The size of the largest batch that can start here.
    pub(crate) fn room(&self, segment_bytes: u64) -> usize {
        (segment_bytes - self.position.offset).min(BATCH_BYTES_MAX as u64) as usize
    }
}

/// What a batch is for. The numbers 4 and 5 are reserved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Kind(u32);

impl Kind {
    /// Holds fragments of records.
    pub(crate) const RECORDS: Self = Self(1);
    /// Empty: only vouches for the batch before it.
    pub(crate) const IDLE: Self = Self(2);
    /// Empty: the first batch of a term.
    pub(crate) const TERM: Self = Self(3);
}

/// The start of a batch. It has a checksum of its own, so that even a torn batch can prove that
/// the one before it was complete.
#[derive(Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct BatchHeader {
    pub(crate) identity: Identity,
    pub(crate) position: Position,
    pub(crate) term: u64,
    pub(crate) index: u64,
    pub(crate) previous_checksum: u32,
    pub(crate) kind: Kind,
    /// Zero. Room for what replication has to say about a batch.
    pub(crate) reserved: u32,
    pub(crate) payload_bytes: u32,
    pub(crate) payload_checksum: u32,
}

impl BatchHeader {
    /// Writes the header at the start of `batch` and returns its checksum.
    pub(crate) fn write(&self, batch: &mut [u8]) -> u32 {
        seal(self, &mut batch[..BATCH_HEADER_BYTES])
    }

    /// The header in `block` and its checksum, if it is intact and was meant for this very place.
    /// That rules out what a reused segment held before, and writes that went astray.
    pub(crate) fn read(block: &[u8], identity: Identity, at: Position) -> Option<(Self, u32)> {
        unseal::<Self>(&block[..BATCH_HEADER_BYTES])
            .filter(|(header, _)| header.identity == identity && header.position == at)
    }

    /// Whether `block` looks like an attempt at the batch after `cut`, intact or not. Either half
    /// of the evidence is enough, as the other may be what is damaged.
    pub(crate) fn was_attempted(block: &[u8], identity: Identity, cut: &Cut) -> bool {
        Self::deserialize(&mut &block[..]).is_ok_and(|header| {
            (header.identity == identity && header.position == cut.position) || header.follows(cut)
        })
    }

    pub(crate) fn follows(&self, cut: &Cut) -> bool {
        self.index == cut.index + 1
            && self.previous_checksum == cut.checksum
            && self.term >= cut.term
    }

    /// Whether this batch proves that the one after `cut` was once complete.
    pub(crate) fn is_later_than_next(&self, cut: &Cut) -> bool {
        self.index > cut.index + 1 && self.term >= cut.term
    }

    /// The size of the whole batch, padding included.
    pub(crate) fn batch_bytes(&self) -> usize {
        (BATCH_HEADER_BYTES + self.payload_bytes as usize).next_multiple_of(BLOCK_BYTES)
    }
}

/// Introduces the part of a record that lies in one batch.
#[derive(Clone, Copy)]
pub(crate) struct Fragment {
    pub(crate) length: usize,
    pub(crate) is_first: bool,
    pub(crate) is_last: bool,
}

impl Fragment {
    const FIRST: u32 = 1 << 31;
    const LAST: u32 = 1 << 30;

    pub(crate) fn encode(self) -> [u8; FRAGMENT_HEADER_BYTES] {
        let first = if self.is_first { Self::FIRST } else { 0 };
        let last = if self.is_last { Self::LAST } else { 0 };
        (first | last | self.length as u32).to_le_bytes()
    }

    /// The fragment at the start of `payload` and its contents, unless it overruns.
    pub(crate) fn decode(payload: &[u8]) -> Option<(Self, &[u8])> {
        let (header, rest) = payload.split_first_chunk()?;
        let word = u32::from_le_bytes(*header);
        let fragment = Self {
            length: (word & !(Self::FIRST | Self::LAST)) as usize,
            is_first: word & Self::FIRST != 0,
            is_last: word & Self::LAST != 0,
        };
        Some((fragment, rest.get(..fragment.length)?))
    }
}
