//! The index of a queue's paged messages, on disk.
//!
//! It is a few *runs*, each a sorted list of keys with their positions, cut into blocks. Every
//! checkpoint makes a run of the messages that it pages, and merges into it the earlier runs that
//! are no larger. So there are about as many runs as the depth has doublings, and a search reads
//! one block of each. Nothing is removed when a message goes: the queue knows what is still there.

use std::{
    cmp::Reverse,
    collections::BinaryHeap,
    ops::Range,
    sync::{Arc, OnceLock},
};

use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;

use super::{PageId, PageStore};
use crate::{Position, QueueId, queue::Key};

/// Big-endian, so that the bytes sort as the numbers do.
pub(crate) type Entry = [u8; 16];

/// The most positions that a search takes from one run.
const HITS_MAX: usize = 256;

/// One run of a queue's index.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct Run {
    /// Each block, after its first entry.
    blocks: Vec<(Entry, PageId)>,
    pub(crate) entries: u64,
    /// The messages that it was made for are in pages with these numbers.
    pub(crate) pages: Range<u64>,
    /// The only block of a small run, so that a queue with a few old messages is searched at once.
    #[borsh(skip)]
    resident: OnceLock<Bytes>,
}

impl PartialEq for Run {
    fn eq(&self, other: &Self) -> bool {
        self.blocks == other.blocks
    }
}

impl Eq for Run {}

/// A search of the runs for the positions that have a key.
#[derive(Debug)]
pub struct Lookup {
    pub(crate) queue: QueueId,
    pub(crate) wish: Key,
    pub(crate) key: Key,
    pub(crate) from: Position,
    pub(crate) runs: Vec<Arc<Run>>,
    pub(crate) generation: u64,
}

/// All that a [`Lookup`] found within a stretch of its queue.
#[derive(Debug)]
pub struct Hits {
    pub(crate) queue: QueueId,
    pub(crate) wish: Key,
    pub(crate) generation: u64,
    pub(crate) stretch: Range<Position>,
    pub(crate) positions: Vec<Position>,
}

pub(crate) fn entry(key: Key, position: Position) -> Entry {
    (u128::from(key.0) << 64 | u128::from(position.0)).to_be_bytes()
}

fn position_of(entry: &Entry) -> Position {
    Position(u128::from_be_bytes(*entry) as u64)
}

impl Run {
    /// The pages that hold it.
    pub fn blocks(&self) -> impl Iterator<Item = PageId> {
        self.blocks.iter().map(|&(_, block)| block)
    }

    fn block<E>(
        &self,
        index: usize,
        read: &mut impl FnMut(PageId) -> Result<Option<Bytes>, E>,
    ) -> Result<Option<Bytes>, E> {
        if let Some(bytes) = self.resident.get() {
            return Ok(Some(bytes.clone()));
        }
        let bytes = read(self.blocks[index].1)?;
        Ok(bytes.inspect(|bytes| {
            _ = (self.blocks.len() == 1).then(|| self.resident.set(bytes.clone()))
        }))
    }
}

impl Lookup {
    /// `None` if a block could not be had.
    pub(crate) fn search<E>(
        &self,
        mut read: impl FnMut(PageId) -> Result<Option<Bytes>, E>,
    ) -> Result<Option<Hits>, E> {
        let (low, high) = (entry(self.key, self.from), entry(self.key, Position::MAX));
        let (mut positions, mut end) = (Vec::new(), Position::MAX);
        for run in &self.runs {
            let first = run.blocks.partition_point(|(start, _)| *start <= low).saturating_sub(1);
            let mut found = Vec::new();
            for index in (first..run.blocks.len()).take_while(|&index| run.blocks[index].0 <= high)
            {
                let Some(bytes) = run.block(index, &mut read)? else { return Ok(None) };
                let entries: &[Entry] = bytes.as_chunks().0;
                let matching = entries[entries.partition_point(|entry| *entry < low)..].iter();
                found.extend(matching.take_while(|entry| **entry <= high).map(position_of));
                if found.len() > HITS_MAX {
                    end = end.min(found[HITS_MAX]);
                    break;
                }
            }
            positions.append(&mut found);
        }
        positions.retain(|&position| position < end);
        let Self { queue, wish, generation, from, .. } = *self;
        Ok(Some(Hits { queue, wish, generation, stretch: from..end, positions }))
    }
}

/// Writes one queue's new run.
pub(crate) struct RunWriter<'a, S> {
    pub(crate) store: &'a mut S,
    pub(crate) queue: QueueId,
    /// The numbers that its blocks may have.
    pub(crate) ids: &'a mut Range<u64>,
    pub(crate) block_entries: usize,
}

/// The entries of an earlier run that a merge has yet to take.
struct Source<'a> {
    run: &'a Run,
    next_block: usize,
    bytes: Bytes,
}

impl<S: PageStore> RunWriter<'_, S> {
    /// Merges `fresh`, which is sorted, with `earlier`, leaving out the positions that are not
    /// `live`. Returns `None` if an earlier run cannot be read.
    pub(crate) fn write(
        &mut self,
        fresh: &[Entry],
        earlier: &[Arc<Run>],
        pages: Range<u64>,
        live: impl Fn(Position) -> bool,
    ) -> Result<Option<Run>, S::Error> {
        let mut run = Run { blocks: Vec::new(), entries: 0, pages, resident: OnceLock::new() };
        let nothing =
            Run { blocks: Vec::new(), entries: 0, pages: 0..0, resident: OnceLock::new() };
        let mut sources: Vec<_> =
            earlier.iter().map(|run| Source { run, next_block: 0, bytes: Bytes::new() }).collect();
        sources.push(Source { run: &nothing, next_block: 0, bytes: fresh.concat().into() });
        let mut heads = BinaryHeap::new();
        let mut unread: Vec<_> = (0..sources.len()).collect();
        let mut block = Vec::new();
        loop {
            for index in unread.drain(..) {
                let Some(next) = sources[index].next(self.store) else { return Ok(None) };
                heads.extend(next.map(|entry| Reverse((u128::from_be_bytes(entry), index))));
            }
            let Some(Reverse((entry, index))) = heads.pop() else { break };
            unread.push(index);
            if live(position_of(&entry.to_be_bytes())) {
                if block.len() == self.block_entries {
                    self.write_block(&mut run, &block)?;
                    block.clear();
                }
                block.push(entry.to_be_bytes());
            }
        }
        self.write_block(&mut run, &block)?;
        if run.blocks.len() == 1 {
            _ = run.resident.set(block.concat().into());
        }
        Ok(Some(run))
    }

    fn write_block(&mut self, run: &mut Run, entries: &[Entry]) -> Result<(), S::Error> {
        let Some(&first) = entries.first() else { return Ok(()) };
        let id = PageId(self.ids.next().expect("a checkpoint has numbers for billions of blocks"));
        run.blocks.push((first, id));
        run.entries += entries.len() as u64;
        self.store.write(self.queue, id, entries.as_flattened())
    }
}

impl Source<'_> {
    /// `None` if a block cannot be read, and `Some(None)` at the end.
    fn next(&mut self, store: &mut impl PageStore) -> Option<Option<Entry>> {
        if self.bytes.is_empty()
            && let Some(&(_, block)) = self.run.blocks.get(self.next_block)
        {
            self.bytes = store.read(block)?;
            self.next_block += 1;
        }
        let entry = self.bytes.first_chunk().copied();
        bytes::Buf::advance(&mut self.bytes, entry.map_or(0, |entry: Entry| entry.len()));
        Some(entry)
    }
}
