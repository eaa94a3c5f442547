//! Message and connection ids that are never issued twice, whatever restarts or the clock do.
//!
//! The last eight bytes of an id are a 40-bit block number and a 24-bit count. The log records how
//! many blocks may have been used, and a run starts above that. The time only sets a floor, so that
//! a queue manager made again under its old name does not repeat its predecessor's ids.
//!
//! A run begins at a random distance above that, or queue managers that start in the same second
//! would count in step. IBM's client fails with 2195 when two give it dynamic queues of one name,
//! and ids hold only 12 characters of a queue manager's name.

use mqi::{Chars, Id};

use crate::{Engine, Record, Time};

const COUNT_BITS: u32 = 24;
const BLOCKS_A_LEASE: u64 = 256;
/// A run takes a block for each client that asks for ids of its own, so it can get ahead of the
/// clock. This is how far ahead a lost part of its history is taken to have got at most.
const BLOCKS_SKIPPED: u64 = 1 << 24;

#[derive(Default)]
pub(crate) struct IdSource {
    queue_manager: Chars<12>,
    head_start: u32,
    next_block: u64,
    next: u64,
}

impl Engine {
    /// Sets this run's ids and generated names apart from those of other queue managers. Call it
    /// before [`start`](Self::start).
    pub fn seed_ids(&mut self, random: u32) {
        self.ids.head_start = random;
    }

    /// The first of a range of ids that a client may give to its own messages: all those that
    /// differ from it only in the last three bytes.
    pub fn reserve_ids(&mut self) -> Id {
        let block = self.take_block();
        self.id(b"AMQ ", (block << COUNT_BITS).to_be_bytes())
    }

    pub(crate) fn begin_ids(&mut self, now: Time) {
        self.ids.queue_manager = Chars(*self.catalog.name.0.first_chunk().expect("48 >= 12"));
        let head_start = u64::from(self.ids.head_start);
        self.ids.next_block = self.first_unused_block(now) + (head_start >> COUNT_BITS);
        self.ids.next = (self.take_block() << COUNT_BITS) + head_start % (1 << COUNT_BITS);
    }

    pub(crate) fn skip_lost_ids(&mut self, now: Time) {
        self.record(Record::LeaseIds {
            below_block: self.first_unused_block(now) + BLOCKS_SKIPPED,
        });
    }

    pub(crate) fn new_message_id(&mut self) -> Id {
        let number = self.unique_number();
        self.id(b"AMQ ", number.to_be_bytes())
    }

    /// The count comes first, since a reconnecting client quotes only 20 bytes of its old id.
    pub(crate) fn new_connection_id(&mut self) -> Id {
        let number = self.unique_number();
        self.id(b"AMQC", number.to_le_bytes())
    }

    /// `prefix` and 16 hex digits. Anybody may have defined a queue with the next such name.
    pub(crate) fn unused_queue_name(&mut self, prefix: &str) -> String {
        loop {
            let name = format!("{prefix}{:016X}", self.unique_number());
            if self.catalog.queue(&name).is_none() {
                return name;
            }
        }
    }

    pub(crate) fn unique_number(&mut self) -> u64 {
        let number = self.ids.next;
        self.ids.next += 1;
        if self.ids.next.trailing_zeros() >= COUNT_BITS {
            self.ids.next = self.take_block() << COUNT_BITS;
        }
        number
    }

    fn first_unused_block(&self, now: Time) -> u64 {
        self.counters.id_blocks.max(now.0 / 1000 * BLOCKS_A_LEASE)
    }

    fn take_block(&mut self) -> u64 {
        let block = self.ids.next_block;
        self.ids.next_block += 1;
        if block >= self.counters.id_blocks {
            self.record(Record::LeaseIds { below_block: block + BLOCKS_A_LEASE });
        }
        block
    }

    fn id(&self, prefix: &[u8; 4], unique: [u8; 8]) -> Id {
        let mut id = Id::NONE;
        id.0[..4].copy_from_slice(prefix);
        id.0[4..16].copy_from_slice(&self.ids.queue_manager.0);
        id.0[16..].copy_from_slice(&unique);
        id
    }
}
