//! Writes a snapshot: its new pages, their index, and the state that refers to them.

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use borsh::BorshSerialize;

use super::Record;
use crate::{
    Bodies, Page, PageId, PageStore, Position, QueueId, Run, Tuning,
    paging::{Entry, Lender, RunWriter, entry},
    queue::{Key, Summary},
};

const IN_MEMORY: &str = "writing to memory cannot fail";

/// The state as of the last record [taken](crate::Engine::take_records) with it.
pub struct Snapshot {
    pub(super) definitions: Vec<Record>,
    pub(super) queues: Vec<QueuePart>,
    pub(super) bodies: Vec<Arc<Bodies>>,
    /// What takes the place of `bodies`, once it is written.
    pub(super) new_bodies: Vec<Arc<Bodies>>,
    pub(super) work: Vec<Record>,
    pub(super) block_ids: Range<u64>,
    pub(super) tuning: Tuning,
    /// In a salvage, the pages that cannot be read. An index run with one of them is made again.
    pub(super) lost_pages: BTreeSet<PageId>,
}

/// A queue that has pages.
pub(super) struct QueuePart {
    pub(super) id: QueueId,
    pub(super) temporary: bool,
    /// All of them, new and old, in order.
    pub(super) pages: Vec<Summary>,
    pub(super) new_pages: Vec<Page>,
    pub(super) runs: Vec<Arc<Run>>,
    /// What takes the place of `runs`, once it is written.
    pub(super) new_runs: Vec<Arc<Run>>,
}

impl Snapshot {
    /// Writes the new pages and their index. After a failure it may be called again.
    pub fn write<S: PageStore>(&mut self, store: &mut S) -> Result<(), S::Error> {
        let (mut bytes, mut ids) = (Vec::new(), self.block_ids.clone());
        let new_pages = self.queues.iter().flat_map(|part| &part.new_pages);
        let lender = Lender::write(new_pages, store, &mut ids, self.tuning.page_bytes)?;
        for part in &mut self.queues {
            for page in &part.new_pages {
                bytes.clear();
                page.encode(&lender, &mut bytes).expect(IN_MEMORY);
                store.write(part.id, page.address.id, &bytes)?;
            }
            let writer = RunWriter {
                store,
                queue: part.id,
                ids: &mut ids,
                block_entries: self.tuning.block_entries,
            };
            part.new_runs = part.index(writer, &self.lost_pages)?;
        }
        self.new_bodies = self.bodies_in_use();
        self.new_bodies.extend(lender.bodies.into_iter().map(Arc::new));
        Ok(())
    }

    fn bodies_in_use(&self) -> Vec<Arc<Bodies>> {
        if self.bodies.is_empty() {
            return Vec::new();
        }
        let pages = self.queues.iter().flat_map(|part| &part.pages);
        let live: BTreeSet<_> = pages.map(|page| page.id).collect();
        self.bodies.iter().filter_map(|bodies| bodies.used_by(&live)).collect()
    }

    /// Everything but the pages, for [`Engine::restore`](crate::Engine::restore): one record after
    /// another. Call it after [`write`](Self::write).
    pub fn state(&self) -> Vec<u8> {
        let mut state = Vec::new();
        let mut add = |record: &Record| record.serialize(&mut state).expect(IN_MEMORY);
        self.definitions.iter().for_each(&mut add);
        for QueuePart { id, pages, new_runs, .. } in
            self.queues.iter().filter(|part| !part.temporary)
        {
            pages
                .iter()
                .filter_map(Summary::durable)
                .for_each(|summary| add(&Record::Page { queue: *id, summary }));
            new_runs
                .iter()
                .for_each(|run| add(&Record::Index { queue: *id, run: Arc::clone(run) }));
        }
        self.new_bodies.iter().for_each(|bodies| add(&Record::Bodies(Arc::clone(bodies))));
        self.work.iter().for_each(add);
        state
    }

    /// Every page that the running engine may ask for, new or old. Call it after
    /// [`write`](Self::write).
    pub fn live_pages(&self) -> Vec<PageId> {
        let of_queue = |part: &QueuePart| {
            let blocks = part.new_runs.iter().flat_map(|run| run.blocks());
            part.pages.iter().map(|page| page.id).chain(blocks).collect::<Vec<_>>()
        };
        let bodies = self.new_bodies.iter().map(|bodies| bodies.id);
        self.queues.iter().flat_map(of_queue).chain(bodies).collect()
    }
}

impl QueuePart {
    /// Drops the runs whose messages have all gone, and adds one for the new pages.
    fn index<S: PageStore>(
        &self,
        mut writer: RunWriter<S>,
        lost_pages: &BTreeSet<PageId>,
    ) -> Result<Vec<Arc<Run>>, S::Error> {
        let mut ids: Vec<_> = self.pages.iter().map(|page| page.id.0).collect();
        ids.sort_unstable();
        let is_needed = |run: &&Arc<Run>| {
            ids.get(ids.partition_point(|&id| id < run.pages.start))
                .is_some_and(|id| run.pages.contains(id))
        };
        let mut runs: Vec<_> = self.runs.iter().filter(is_needed).cloned().collect();
        for run in &mut runs {
            if !lost_pages.is_empty()
                && run.blocks().any(|block| lost_pages.contains(&block))
                && let Some(again) = self.index_again(run, &mut writer)?
            {
                *run = Arc::new(again);
            }
        }
        let (Some(first), Some(last)) = (self.new_pages.first(), self.new_pages.last()) else {
            return Ok(runs);
        };

        let mut fresh: Vec<_> = self.new_pages.iter().flat_map(entries_of).collect();
        fresh.sort_unstable_by_key(|entry| u128::from_be_bytes(*entry));
        let (mut kept, mut entries) = (runs.len(), fresh.len() as u64);
        // A little slack, or runs of nearly equal size would pile up.
        while let Some(run) = runs[..kept].last().filter(|run| run.entries <= entries + entries / 2)
        {
            (kept, entries) = (kept - 1, entries + run.entries);
        }
        for kept in [kept, runs.len()] {
            let start = runs.get(kept).map_or(first.address.id.0, |run| run.pages.start);
            let pages = start..last.address.id.0 + 1;
            let stretches = self.live_stretches(start);
            let live = |at: Position| {
                stretches
                    .get(stretches.partition_point(|stretch| stretch.end <= at))
                    .is_some_and(|stretch| stretch.start <= at)
            };
            // If an earlier run is damaged it stays as it is, and the second turn merges nothing.
            if let Some(run) = writer.write(&fresh, &runs[kept..], pages, live)? {
                runs.truncate(kept);
                runs.push(Arc::new(run));
                break;
            }
        }
        Ok(runs)
    }

    /// Makes a run from the pages that `run` was made for. `None` if one of those cannot be read.
    fn index_again<S: PageStore>(
        &self,
        run: &Run,
        writer: &mut RunWriter<S>,
    ) -> Result<Option<Run>, S::Error> {
        let mut entries = Vec::new();
        for summary in self.pages.iter().filter(|page| run.pages.contains(&page.id.0)) {
            let page = writer.store.read(summary.id).and_then(|bytes| Page::decode(&bytes).ok());
            let Some(page) = page else { return Ok(None) };
            entries.extend(entries_of(&page));
        }
        entries.sort_unstable();
        writer.write(&entries, &[], run.pages.clone(), |_| true)
    }

    /// The unbroken stretches of live positions, in the pages numbered from `first_page` on.
    fn live_stretches(&self, first_page: u64) -> Vec<Range<Position>> {
        let mut stretches: Vec<Range<Position>> = Vec::new();
        for position in
            self.pages.iter().filter(|page| page.id.0 >= first_page).flat_map(Summary::positions)
        {
            match stretches.last_mut() {
                Some(last) if last.end == position => last.end = position.plus(1),
                _ => stretches.push(position..position.plus(1)),
            }
        }
        stretches
    }
}

fn entries_of(page: &Page) -> impl Iterator<Item = Entry> {
    page.messages.iter().flat_map(|(at, message)| {
        Key::of_message(&message.descriptor).into_iter().flatten().map(|key| entry(key, *at))
    })
}
