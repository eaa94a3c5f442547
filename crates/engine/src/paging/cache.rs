//! Brings pages of messages into memory and drops them again.

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};

use super::{Page, PageId};
use crate::{Engine, Position, QueueId};

/// Where a page's summary is, if the page is still live.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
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
        // More of a page may be read while some of it is here.
        let bytes = bytes + self.remove(address.id);
        self.by_age.insert(self.next_age, (address, bytes));
        self.ages.insert(address.id, self.next_age);
        self.next_age += 1;
        self.bytes += bytes;
    }

    /// Returns the bytes that the page was counted for.
    pub(crate) fn remove(&mut self, id: PageId) -> usize {
        let bytes = self
            .ages
            .remove(&id)
            .and_then(|age| self.by_age.remove(&age))
            .map_or(0, |(_, bytes)| bytes);
        self.bytes -= bytes;
        bytes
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
    pub(super) fn load(&mut self, page: Page) {
        let address = page.address;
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
