//! What a queue remembers of its pages: a few bits for each message, and no ids or bodies.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
};

use borsh::{BorshDeserialize, BorshSerialize};
use smallvec::SmallVec;

use super::Position;
use crate::{Page, PageId, Time, paging::Address};

/// What is known of a page without reading it. A queue's pages never overlap.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Summary {
    pub(crate) id: PageId,
    pub(crate) start: Position,
    /// The messages that are still on the queue or in a unit of work, counted from `start`.
    live: Bits,
    /// Those that a restart must not bring back. The stored form leaves them out of `live`.
    #[borsh(skip)]
    volatile: Bits,
    /// None of its messages was put before this.
    put_at: Time,
    /// None of its messages expires before this.
    expires_at: Time,
}

impl Summary {
    /// The most positions that a page spans, which bounds its bitmaps when survivors are sparse.
    pub(crate) const SPAN_MAX: usize = 4096;

    fn of(page: &Page) -> Self {
        let Address { id, start, .. } = page.address;
        let mut summary = Self {
            id,
            start,
            live: Bits::default(),
            volatile: Bits::default(),
            put_at: Time::NEVER,
            expires_at: Time::NEVER,
        };
        for (position, message) in &page.messages {
            summary.live.set(position.since(start));
            if !message.is_durable() {
                summary.volatile.set(position.since(start));
            }
            summary.put_at = summary.put_at.min(message.put_at);
            summary.expires_at = summary.expires_at.min(message.expires_at);
        }
        summary
    }

    /// The page as a restart is to find it, unless nothing in it survives one.
    pub(crate) fn durable(&self) -> Option<Self> {
        let mut live = self.live.clone();
        live.0.iter_mut().zip(&self.volatile.0).for_each(|(word, volatile)| *word &= !volatile);
        (!live.is_empty()).then(|| Self { live, volatile: Bits::default(), ..*self })
    }

    /// The page's number.
    pub fn id(&self) -> PageId {
        self.id
    }

    /// The messages in it that are still wanted.
    pub fn positions(&self) -> impl Iterator<Item = Position> {
        std::iter::successors(self.live.next(0), |bit| self.live.next(bit + 1))
            .map(|bit| self.start.plus(bit))
    }
}

struct Paged {
    summary: Summary,
    /// The live messages that a get may take, but that are not in memory.
    cold: Bits,
    /// No cold message expires before this.
    cold_expiry: Time,
    /// False until the checkpoint that holds it is complete.
    written: bool,
}

#[derive(Default)]
pub(super) struct Pages {
    by_start: BTreeMap<Position, Paged>,
    /// The pages with a cold message.
    cold: BTreeSet<Position>,
    /// The pages with a cold message whose place in a group is not known.
    unlisted: BTreeSet<Position>,
}

impl Pages {
    /// Adds a page that is being written from messages in memory.
    pub(super) fn add(&mut self, page: &Page) {
        let summary = Summary::of(page);
        let paged =
            Paged { summary, cold: Bits::default(), cold_expiry: Time::NEVER, written: false };
        self.by_start.insert(paged.summary.start, paged);
    }

    /// Adds a page that is on disk, with all its messages cold.
    pub(super) fn restore(&mut self, summary: Summary) {
        let start = summary.start;
        self.by_start.insert(
            start,
            Paged {
                cold: summary.live.clone(),
                cold_expiry: summary.expires_at,
                summary,
                written: true,
            },
        );
        self.cold.insert(start);
        self.unlisted.insert(start);
    }

    pub(super) fn summaries(&self) -> impl Iterator<Item = &Summary> {
        self.by_start.values().map(|paged| &paged.summary)
    }

    pub(super) fn summary(&self, address: Address) -> Option<&Summary> {
        Some(&self.by_start.get(&address.start)?.summary).filter(|page| page.id == address.id)
    }

    pub(super) fn set_written(&mut self, start: Position) {
        self.by_start.entry(start).and_modify(|paged| paged.written = true);
    }

    pub(super) fn is_live(&self, position: Position) -> bool {
        self.holding(position).is_some_and(|(paged, bit)| paged.summary.live.has(bit))
    }

    pub(super) fn is_durable(&self, position: Position) -> bool {
        self.holding(position).is_some_and(|(paged, bit)| {
            paged.summary.live.has(bit) && !paged.summary.volatile.has(bit)
        })
    }

    pub(super) fn is_on_disk(&self, position: Position) -> bool {
        self.holding(position)
            .is_some_and(|(paged, bit)| paged.written && paged.summary.live.has(bit))
    }

    /// The page to load, if the message is cold.
    pub(super) fn cold_page(&self, position: Position) -> Option<PageId> {
        let (paged, bit) = self.holding(position)?;
        paged.cold.has(bit).then_some(paged.summary.id)
    }

    /// The earliest time at which a message of this one's page was put.
    pub(super) fn put_at(&self, position: Position) -> Option<Time> {
        self.holding(position).map(|(paged, _)| paged.summary.put_at)
    }

    pub(super) fn next_cold(&self, from: Position) -> Option<Position> {
        self.next_cold_among(&self.cold, from)
    }

    pub(super) fn next_unlisted(&self, from: Position) -> Option<Position> {
        self.next_cold_among(&self.unlisted, from)
    }

    /// A page that may have a cold message that has expired.
    pub(super) fn expired(&self, now: Time) -> Option<PageId> {
        let mut cold = self.cold.iter().map(|start| &self.by_start[start]);
        cold.find(|paged| paged.cold_expiry <= now).map(|paged| paged.summary.id)
    }

    /// Notes that a message is available but not in memory.
    pub(super) fn cool(&mut self, position: Position, listed: bool, expires_at: Time) {
        let (paged, bit) = self.holding_mut(position).expect("only a paged message can be cold");
        paged.cold.set(bit);
        paged.cold_expiry = paged.cold_expiry.min(expires_at);
        let start = paged.summary.start;
        self.cold.insert(start);
        if !listed {
            self.unlisted.insert(start);
        }
    }

    /// Notes that a message is no longer cold, and returns whether it was.
    pub(super) fn warm(&mut self, position: Position) -> bool {
        let Some((paged, bit)) = self.holding_mut(position) else { return false };
        let was_cold = paged.cold.clear(bit);
        if was_cold && paged.cold.is_empty() {
            paged.cold_expiry = Time::NEVER;
            let start = paged.summary.start;
            self.cold.remove(&start);
            self.unlisted.remove(&start);
        }
        was_cold
    }

    /// Notes that a message has gone for good. Returns its page if that is now empty.
    pub(super) fn forget(&mut self, position: Position) -> Option<PageId> {
        let (paged, bit) = self.holding_mut(position)?;
        let summary = &mut paged.summary;
        if !summary.live.clear(bit) || !summary.live.is_empty() {
            return None;
        }
        let start = summary.start;
        self.by_start.remove(&start).map(|paged| paged.summary.id)
    }

    fn next_cold_among(&self, starts: &BTreeSet<Position>, from: Position) -> Option<Position> {
        if starts.is_empty() {
            return None;
        }
        let around = starts.range(..from).next_back();
        around.into_iter().chain(starts.range(from..)).find_map(|&start| {
            Some(start.plus(self.by_start[&start].cold.next(from.since(start))?))
        })
    }

    fn holding(&self, position: Position) -> Option<(&Paged, usize)> {
        let (&start, paged) = self.by_start.range(..=position).next_back()?;
        Some((paged, position.since(start)))
    }

    fn holding_mut(&mut self, position: Position) -> Option<(&mut Paged, usize)> {
        let (&start, paged) = self.by_start.range_mut(..=position).next_back()?;
        Some((paged, position.since(start)))
    }
}

/// A set of small numbers. Its words are part of the disk format.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Bits(SmallVec<[u64; 2]>);

impl BorshSerialize for Bits {
    fn serialize<W: io::Write>(&self, writer: &mut W) -> io::Result<()> {
        self.0[..].serialize(writer)
    }
}

impl BorshDeserialize for Bits {
    fn deserialize_reader<R: io::Read>(reader: &mut R) -> io::Result<Self> {
        Ok(Self(SmallVec::from_slice(&Vec::deserialize_reader(reader)?)))
    }
}

impl Bits {
    fn has(&self, bit: usize) -> bool {
        self.0.get(bit / 64).is_some_and(|word| word >> (bit % 64) & 1 == 1)
    }

    fn set(&mut self, bit: usize) {
        self.0.resize(self.0.len().max(bit / 64 + 1), 0);
        self.0[bit / 64] |= 1 << (bit % 64);
    }

    /// Returns whether it was set.
    fn clear(&mut self, bit: usize) -> bool {
        let was_set = self.has(bit);
        if was_set {
            self.0[bit / 64] &= !(1 << (bit % 64));
        }
        was_set
    }

    fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    /// The lowest member that is at least `from`.
    fn next(&self, from: usize) -> Option<usize> {
        self.0.iter().enumerate().skip(from / 64).find_map(|(index, &word)| {
            let word = if index == from / 64 { word & u64::MAX << (from % 64) } else { word };
            (word != 0).then(|| index * 64 + word.trailing_zeros() as usize)
        })
    }
}
