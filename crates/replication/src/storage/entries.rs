//! The entries of the log: which there are, where each is on disk, and the latest in memory.

use std::{collections::VecDeque, ops::Range};

use store::Cut;

use crate::format::{Entry, EntryId, Payload, Stored, Vote};

/// An entry is taken to use this much of the log at least, since a write does.
const BLOCK_BYTES: u64 = 4096;
/// Entries that have yet to be applied may take this many times the cache.
const UNAPPLIED_FACTOR: u64 = 16;

#[derive(Clone)]
pub(super) struct Slot {
    pub(super) id: EntryId,
    /// `None` once it has left memory.
    pub(super) payload: Option<Payload>,
    /// Where to read it from. `None` until it has been written.
    pub(super) cut: Option<Cut>,
    /// The size of all entries before it.
    start_bytes: u64,
}

#[derive(Default)]
pub(crate) struct Entries {
    pub(super) vote: Option<Vote>,
    pub(super) purged: Option<EntryId>,
    slots: VecDeque<Slot>,
    end_bytes: u64,
    /// Entries before this index have left memory.
    cached_from: u64,
    pub(super) applied: u64,
}

impl Entries {
    pub(super) fn new(vote: Option<Vote>, purged: Option<EntryId>) -> Self {
        Self { vote, purged, ..Self::default() }
    }

    /// Takes a record that is read from the log at `cut`.
    pub(super) fn recover(&mut self, record: Stored, cut: Cut) {
        match record {
            Stored::Entry(entry) => {
                self.truncate(entry.id.index);
                // Any other was purged, or is withdrawn further on.
                if entry.id.index == self.range().end {
                    self.push(entry, Some(cut));
                }
            }
            Stored::Vote(vote) => self.vote = self.vote.max(Some(vote)),
            Stored::Truncate(index) => self.truncate(index),
            Stored::Header(_) => {}
        }
    }

    pub(super) fn range(&self) -> Range<u64> {
        let start = self.purged.map_or(0, |purged| purged.index + 1);
        start..start + self.slots.len() as u64
    }

    pub(super) fn last(&self) -> Option<EntryId> {
        self.slots.back().map(|slot| slot.id).or(self.purged)
    }

    /// Those of `wanted` that there are.
    pub(super) fn slots(&self, wanted: Range<u64>) -> impl Iterator<Item = &Slot> {
        let start = self.place(wanted.start);
        self.slots.range(start..self.place(wanted.end).max(start))
    }

    /// The size of the entries from `index` on.
    pub(super) fn bytes_from(&self, index: u64) -> u64 {
        self.slots.get(self.place(index)).map_or(0, |slot| self.end_bytes - slot.start_bytes)
    }

    pub(super) fn push(&mut self, Entry { id, payload }: Entry, cut: Option<Cut>) {
        let start_bytes = self.end_bytes;
        self.end_bytes += (payload.bytes() as u64 + 1).next_multiple_of(BLOCK_BYTES);
        self.slots.push_back(Slot { id, payload: Some(payload), cut, start_bytes });
    }

    /// Withdraws the entries from `index` on.
    pub(super) fn truncate(&mut self, index: u64) {
        self.end_bytes -= self.bytes_from(index);
        self.slots.truncate(self.place(index));
        self.cached_from = self.cached_from.min(index);
    }

    /// Forgets the entries up to and including `id`, which may be beyond the last.
    pub(super) fn purge(&mut self, id: EntryId) {
        if self.purged.is_none_or(|purged| purged.index < id.index) {
            self.slots.drain(..self.place(id.index + 1));
            self.purged = Some(id);
        }
    }

    pub(super) fn note_written(&mut self, id: EntryId, cut: Cut) {
        let place = self.place(id.index);
        if let Some(slot) = self.slots.get_mut(place).filter(|slot| slot.id == id) {
            slot.cut = Some(cut);
        }
    }

    /// Lets the oldest entries leave memory.
    pub(super) fn evict(&mut self, cached_bytes: u64) {
        for place in self.place(self.cached_from)..self.slots.len() {
            let slot = &mut self.slots[place];
            let factor = if slot.id.index <= self.applied { 1 } else { UNAPPLIED_FACTOR };
            if slot.cut.is_none() || self.end_bytes - slot.start_bytes <= cached_bytes * factor {
                return;
            }
            slot.payload = None;
            self.cached_from = slot.id.index + 1;
        }
    }

    /// Where in `slots` an index is, or else the nearer end.
    fn place(&self, index: u64) -> usize {
        let range = self.range();
        (index.clamp(range.start, range.end) - range.start) as usize
    }
}
