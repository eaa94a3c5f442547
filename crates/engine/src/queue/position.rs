//! A message's place in its queue.

use std::fmt;

use borsh::{BorshDeserialize, BorshSerialize};
use mqi::Token;

use crate::QueueId;

/// One for each priority.
pub(crate) const LANES: usize = 10;

const SEQUENCE_BITS: u32 = 60;
/// Each run starts its sequence numbers this many bits up, above those of non-persistent messages
/// that the log never saw. So a token from an earlier run cannot name another message.
const RUN_SHIFT: u32 = 36;

/// A lane, highest priority first, and a sequence number within it. Positions sort in delivery
/// order, are fixed at the put and are never used twice. Cursors and the log hold positions, never
/// pointers, so they stay good while a message is only on disk.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    BorshSerialize,
    BorshDeserialize,
)]
pub struct Position(pub(crate) u64);

impl Position {
    pub(crate) const MIN: Self = Self(0);
    pub(crate) const MAX: Self = Self(u64::MAX);

    pub(crate) fn lane_of(priority: i32) -> usize {
        LANES - 1 - priority.clamp(0, LANES as i32 - 1) as usize
    }

    /// The lowest position that a run gives out in a lane.
    pub(crate) fn first(lane: usize, run: u64) -> Self {
        Self((lane as u64) << SEQUENCE_BITS | run << RUN_SHIFT)
    }

    pub(crate) fn lane(self) -> usize {
        (self.0 >> SEQUENCE_BITS) as usize
    }

    pub(crate) fn plus(self, count: usize) -> Self {
        Self(self.0.saturating_add(count as u64))
    }

    /// How far this is past `start`, or 0 if it is not.
    pub(crate) fn since(self, start: Self) -> usize {
        usize::try_from(self.0.saturating_sub(start.0)).unwrap_or(usize::MAX)
    }

    pub(crate) fn token(self, queue: QueueId) -> Token {
        Token((u128::from(queue.0) << 64 | u128::from(self.0)).to_be_bytes())
    }

    /// The position that a token names, if it is for this queue.
    pub(crate) fn of_token(token: Token, queue: QueueId) -> Option<Self> {
        let number = u128::from_be_bytes(token.0);
        ((number >> 64) as u64 == queue.0).then_some(Self(number as u64))
    }
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016X}", self.0)
    }
}
