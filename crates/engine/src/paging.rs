//! Brings pages of messages into memory and drops them again.

use std::{collections::BTreeMap, sync::Arc};

use borsh::{BorshDeserialize, BorshSerialize};

use crate::{Corrupt, Engine, Message, QueueId, queue::Position};

/// Names a page. A number is never used again once a checkpoint holds it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize,
)]
pub struct PageId(pub u64);

/// Neighbouring persistent messages of one queue, as a checkpoint wrote them. It never changes:
/// the queue remembers which of them are still there.
#[derive(Debug, BorshSerialize, BorshDeserialize)]
pub struct Page {
    pub(crate) id: PageId,
    pub(crate) queue: QueueId,
    pub(crate) messages: Vec<(Position, Arc<Message>)>,
}

impl Page {
    /// Reads what [`NewPage::encode`](crate::NewPage::encode) wrote.
    pub fn decode(bytes: &[u8]) -> Result<Self, Corrupt> {
        Ok(borsh::from_slice(bytes)?)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.messages.iter().map(|(_, message)| message.bytes()).sum()
    }

    pub(crate) fn address(&self) -> Option<Address> {
        Some(Address { queue: self.queue, start: self.messages.first()?.0, id: self.id })
    }
}

/// Where a page's summary is, if the page is still live.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Address {
    pub(crate) queue: QueueId,
    pub(crate) start: Position,
    pub(crate) id: PageId,
}

/// The written pages whose messages are in memory, in the order in which they came.
#[derive(Default)]
pub(crate) struct PageCache {
    by_age: BTreeMap<u64, (Address, usize)>,
    ages: BTreeMap<PageId, u64>,
    next_age: u64,
    bytes: usize,
}

impl PageCache {
    fn insert(&mut self, address: Address, bytes: usize) {
        self.remove(address.id);
        self.by_age.insert(self.next_age, (address, bytes));
        self.ages.insert(address.id, self.next_age);
        self.next_age += 1;
        self.bytes += bytes;
    }

    pub(crate) fn remove(&mut self, id: PageId) {
        if let Some((_, bytes)) = self.ages.remove(&id).and_then(|age| self.by_age.remove(&age)) {
            self.bytes -= bytes;
        }
    }

    /// The oldest page, while there are too many. The newest always stays, so that the call that
    /// asked for it makes progress.
    fn pop_excess(&mut self, bytes_max: usize) -> Option<Address> {
        let (_, &(address, _)) = self.by_age.first_key_value()?;
        (self.bytes > bytes_max && self.by_age.len() > 1).then(|| {
            self.remove(address.id);
            address
        })
    }
}

impl Engine {
    /// Takes a page that a call [needed](crate::Need::Page). Repeat the call before releasing the
    /// engine, or another page may push this one out.
    pub fn load(&mut self, page: Page) {
        let Some(address) = page.address() else { return };
        let (bytes, visible_at) = (page.bytes(), self.journal.forced);
        let Some(queue) = self.queues.get_mut(&address.queue) else { return };
        if queue.messages.load(address, page.messages, visible_at) {
            self.keep_in_memory(address, bytes);
        }
    }

    pub(crate) fn keep_in_memory(&mut self, address: Address, bytes: usize) {
        self.cache.insert(address, bytes);
        while let Some(oldest) = self.cache.pop_excess(self.tuning.cache_bytes) {
            if let Some(queue) = self.queues.get_mut(&oldest.queue) {
                queue.messages.evict(oldest);
            }
        }
    }
}
