//! The engine's side of a checkpoint.
//!
//! Taking a snapshot gives a page to every message that has none, committed or not. Non-persistent
//! ones are paged too, to free their memory, but the stored state does not mention them. It copies
//! references only; encoding, indexing and writing happen with no lock held.

use std::{collections::BTreeSet, sync::Arc};

use super::{
    Corrupt, Record,
    checkpoint::{QueuePart, Snapshot},
};
use crate::{
    Engine, Map, Message, Page, PageId, Position, QueueId,
    calls::Stage,
    paging::Address,
    queue::{Settings, Summary},
    unit::Action,
};

type Survivors = Vec<(Position, Arc<Message>)>;

/// The page numbers that each checkpoint sets aside for its index blocks and shared bodies.
const BLOCK_IDS: u64 = 1 << 32;

impl Engine {
    /// Starts a checkpoint, which must be [completed](Self::snapshot_written) before the next.
    ///
    /// Returns `None` while a large body is on its way to the log. Ask again after each batch.
    pub fn try_snapshot(&mut self) -> Option<Snapshot> {
        self.memory.snapshot_waits = self.memory.staged.is_some();
        (!self.memory.snapshot_waits).then(|| self.snapshot())
    }

    /// [`try_snapshot`](Self::try_snapshot), for when no connection is putting.
    pub fn snapshot(&mut self) -> Snapshot {
        assert!(self.memory.staged.is_none(), "the log would be cut between a body and its put");
        let queues = self.page_survivors();
        let block_ids = self.counters.pages + 1..self.counters.pages + 1 + BLOCK_IDS;
        self.counters.pages += BLOCK_IDS;
        self.memory.begin_writing();
        let mut definitions = vec![Record::Counters(self.counters)];
        let kept = self.catalog.all().filter(|entry| !Settings::is_temporary(&entry.object));
        definitions.extend(
            kept.map(|entry| Record::Define {
                object: Arc::clone(&entry.object),
                queue: entry.queue,
            }),
        );
        definitions.extend(self.cluster_records());
        Snapshot {
            definitions,
            queues,
            bodies: self.bodies.clone(),
            new_bodies: Vec::new(),
            work: self.work_in_progress(),
            block_ids,
            tuning: self.tuning,
            lost_pages: BTreeSet::new(),
        }
    }

    /// Notes that a checkpoint is on disk, so that its messages may leave memory. The first page
    /// of each queue stays for now, since that is where gets will look next.
    pub fn snapshot_written(&mut self, snapshot: &Snapshot) {
        for part in &snapshot.queues {
            let Some(queue) = self.queues.get_mut(&part.id) else { continue };
            let new_from = part.new_pages.first().map_or(Position::MAX, |page| page.address.start);
            queue.messages.paged_index.replace(part.new_runs.clone(), new_from);
            for page in &part.new_pages {
                let messages = &mut self.queue_mut(part.id).messages;
                if messages.page_written(page.address) {
                    self.keep_in_memory(page.address, page.bytes());
                } else {
                    messages.evict(page.address);
                }
            }
            self.queue_mut(part.id).drop_resting_bodies();
        }
        for step in self.units.values_mut().flat_map(|unit| &mut unit.steps) {
            step.message.take_if(|_| self.queues[&step.queue].messages.is_on_disk(step.position));
        }
        self.bodies.clone_from(&snapshot.new_bodies);
        self.memory.writing_bytes = 0;
        self.move_line();
    }

    /// Builds the state of a checkpoint, in a new engine. No page is read.
    pub fn restore(&mut self, mut state: &[u8]) -> Result<(), Corrupt> {
        while !state.is_empty() {
            self.replay(Record::decode_first(&mut state)?)?;
        }
        Ok(())
    }

    /// The records that follow the pages: units of work, and what else is known of single messages.
    fn work_in_progress(&self) -> Vec<Record> {
        let mut records = Vec::new();
        for (&unit, work) in self.units.iter().filter(|(_, work)| work.logged) {
            records.push(Record::Unit { unit });
            for step in work.steps.iter().filter(|step| step.durable) {
                let (queue, position) = (step.queue, step.position);
                records.push(match step.action {
                    Action::Put => Record::PagedPut { queue, position, unit },
                    Action::Get => Record::Get { queue, position, unit: Some(unit) },
                });
            }
            records.extend(work.prepared.clone().map(|xid| Record::Prepare { unit, xid }));
        }
        for (xid, branch) in &self.branches {
            if let Stage::Heuristic { committed } = branch.stage {
                let (unit, xid) = (branch.unit, xid.clone());
                records.extend([Record::Unit { unit }, Record::Resolve { unit, xid, committed }]);
            }
        }
        records.extend(self.channels.saved.iter().map(|(key, saved)| Record::Channel {
            key: key.clone(),
            saved: Some(saved.clone().into()),
        }));
        // Notes come last, so that they find each message in a unit of work or not, as it is now.
        for (&queue, holder) in &self.queues {
            let messages = &holder.messages;
            let counts =
                messages.backouts.iter().filter(|&(&position, _)| messages.is_durable(position));
            records.extend(counts.map(|(&position, &count)| Record::Backouts {
                queue,
                position,
                count,
            }));
            let notes = holder.notes.iter().filter(|&(&position, _)| messages.is_durable(position));
            records.extend(notes.map(|(&position, note)| Record::Note {
                queue,
                position,
                note: note.clone(),
            }));
        }
        records
    }

    fn page_survivors(&mut self) -> Vec<QueuePart> {
        let mut uncommitted = self.unpaged_in_units();
        let mut parts = Vec::new();
        for queue in self.queues.values_mut() {
            let mut survivors = queue.messages.take_unpaged();
            survivors.extend(uncommitted.remove(&queue.id).unwrap_or_default());
            let resting =
                queue.resting.iter().filter(|&(&position, _)| !queue.messages.has_page(position));
            survivors.extend(
                resting.filter_map(|(&position, message)| Some((position, message.clone()?))),
            );
            survivors.sort_by_key(|&(position, _)| position);
            let mut new_pages = Vec::new();
            for messages in split(survivors, self.tuning.page_bytes) {
                self.counters.pages += 1;
                let address = Address {
                    queue: queue.id,
                    start: messages[0].0,
                    id: PageId(self.counters.pages),
                };
                let page = Page { address, messages };
                queue.messages.add_page(&page);
                new_pages.push(page);
            }
            let (pages, runs): (Vec<_>, _) =
                (queue.messages.pages().cloned().collect(), queue.messages.paged_index.runs());
            if !pages.is_empty() || !runs.is_empty() {
                let (id, temporary) = (queue.id, queue.settings.temporary);
                parts.push(QueuePart {
                    id,
                    temporary,
                    pages,
                    new_pages,
                    runs: runs.to_vec(),
                    new_runs: Vec::new(),
                });
            }
        }
        parts
    }

    fn unpaged_in_units(&self) -> Map<QueueId, Survivors> {
        let mut unpaged = Map::<_, Survivors>::default();
        for step in self.units.values().flat_map(|unit| &unit.steps) {
            if let Some(message) = &step.message
                && !self.queues[&step.queue].messages.has_page(step.position)
            {
                unpaged.entry(step.queue).or_default().push((step.position, Arc::clone(message)));
            }
        }
        unpaged
    }
}

/// Cuts a queue's sorted survivors into pages. A large message gets a page to itself, so that
/// reading its neighbours does not read it.
fn split(survivors: Survivors, page_bytes: usize) -> Vec<Survivors> {
    let mut pages: Vec<Survivors> = Vec::new();
    let mut bytes = 0;
    for (position, message) in survivors {
        bytes += message.bytes();
        match pages.last_mut() {
            Some(page) if bytes <= page_bytes && position.since(page[0].0) < Summary::SPAN_MAX => {
                page.push((position, message));
            }
            _ => {
                bytes = message.bytes();
                pages.push(vec![(position, message)]);
            }
        }
    }
    pages
}
