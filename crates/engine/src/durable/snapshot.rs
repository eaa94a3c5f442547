//! The engine's side of a checkpoint.
//!
//! Taking a snapshot gives a page to every persistent message that has none, committed or not.
//! It copies references only; encoding and writing happen with no lock held.

use std::sync::Arc;

use borsh::BorshSerialize;

use super::{Corrupt, Record};
use crate::{
    Engine, Map, Message, Page, PageId, QueueId,
    calls::Stage,
    queue::{Position, Settings, Summary},
    unit::Action,
};

type Survivors = Vec<(Position, Arc<Message>)>;

/// The durable state as of the last record [taken](Engine::take_records) with it.
pub struct Snapshot {
    records: Vec<Record>,
    /// The pages to write, those of each queue together.
    pub new_pages: Vec<NewPage>,
}

/// A page that a checkpoint must write.
pub struct NewPage(Page);

impl NewPage {
    /// Its name, by which the engine will ask for it.
    pub fn id(&self) -> PageId {
        self.0.id
    }

    /// The queue that it belongs to.
    pub fn queue(&self) -> QueueId {
        self.0.queue
    }

    /// Appends its disk form.
    pub fn encode(&self, out: &mut Vec<u8>) {
        self.0.serialize(out).expect("writing to memory cannot fail");
    }
}

impl Snapshot {
    /// Everything but the pages, for [`Engine::restore`].
    pub fn state(&self) -> Vec<u8> {
        borsh::to_vec(&self.records).expect("writing to memory cannot fail")
    }

    /// Every page that the state refers to, new or old.
    pub fn live_pages(&self) -> Vec<PageId> {
        let page = |record: &Record| match record {
            Record::Page { summary, .. } => Some(summary.id),
            _ => None,
        };
        self.records.iter().filter_map(page).collect()
    }
}

impl Engine {
    /// Starts a checkpoint. It must be [completed](Self::snapshot_written) before the next.
    pub fn snapshot(&mut self) -> Snapshot {
        let new_pages = self.page_survivors();
        let mut records = vec![Record::Counters(self.counters)];
        for entry in self.catalog.all().filter(|entry| !Settings::is_temporary(&entry.object)) {
            records.push(Record::Define { object: Arc::clone(&entry.object), queue: entry.queue });
            let Some(queue) = entry.queue else { continue };
            let messages = &self.queues[&queue].messages;
            let pages = messages.summaries().cloned();
            records.extend(pages.map(|summary| Record::Page { queue, summary }));
            for (&position, &count) in &messages.backouts {
                if messages.has_page(position) {
                    records.push(Record::Backouts { queue, position, count });
                }
            }
        }
        for (&unit, work) in self.units.iter().filter(|(_, work)| work.logged) {
            records.push(Record::Unit { unit });
            for step in work.steps.iter().filter(|step| step.is_durable()) {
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
        // These come last, so that they find each message in a unit of work or not, as it is now.
        for (&queue, holder) in &self.queues {
            let kept =
                holder.notes.iter().filter(|&(&position, _)| holder.messages.has_page(position));
            records.extend(kept.map(|(&position, note)| Record::Note {
                queue,
                position,
                note: note.clone(),
            }));
        }
        Snapshot { records, new_pages }
    }

    /// Notes that a checkpoint is on disk, so that its messages may leave memory. The first page
    /// of each queue stays for now, since that is where gets will look next.
    pub fn snapshot_written(&mut self, snapshot: &Snapshot) {
        for NewPage(page) in &snapshot.new_pages {
            let address = page.address().expect("a page is made for a message");
            let Some(queue) = self.queues.get_mut(&address.queue) else { continue };
            if queue.messages.page_written(address) {
                self.keep_in_memory(address, page.bytes());
            } else {
                queue.messages.evict(address);
            }
        }
        for step in self.units.values_mut().flat_map(|unit| &mut unit.steps) {
            let queue = self.queues.get(&step.queue);
            if queue.is_some_and(|queue| queue.messages.is_on_disk(step.position)) {
                step.message = None;
            }
        }
    }

    /// Builds the state that [`Snapshot::state`] describes, in a new engine. No page is read.
    pub fn restore(&mut self, state: &[u8]) -> Result<(), Corrupt> {
        let records: Vec<Record> = borsh::from_slice(state)?;
        records.into_iter().try_for_each(|record| self.replay(record))
    }

    fn page_survivors(&mut self) -> Vec<NewPage> {
        let mut uncommitted = self.unpaged_in_units();
        let mut pages = Vec::new();
        for queue in self.queues.values_mut() {
            let mut survivors = queue.messages.take_unpaged();
            survivors.extend(uncommitted.remove(&queue.id).unwrap_or_default());
            for (&position, message) in &queue.resting {
                let unpaged = message
                    .as_ref()
                    .filter(|m| m.is_durable() && !queue.messages.has_page(position));
                survivors.extend(unpaged.map(|message| (position, Arc::clone(message))));
            }
            survivors.sort_by_key(|&(position, _)| position);
            for messages in split(survivors, self.tuning.page_bytes) {
                self.counters.pages += 1;
                let id = PageId(self.counters.pages);
                let mut summary = Summary::new(id, messages[0].0);
                messages.iter().for_each(|(at, message)| summary.add(*at, message.expires_at));
                queue.messages.add_page(summary);
                pages.push(NewPage(Page { id, queue: queue.id, messages }));
            }
        }
        pages
    }

    fn unpaged_in_units(&self) -> Map<QueueId, Survivors> {
        let mut unpaged = Map::<_, Survivors>::default();
        for step in self.units.values().flat_map(|unit| &unit.steps) {
            if let Some(message) = step.message.as_ref().filter(|_| step.is_durable())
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
