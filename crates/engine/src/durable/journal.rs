//! Records on their way to the log, and who must wait for them.

use std::sync::Arc;

use bytes::Bytes;

use super::{Corrupt, Record};
use crate::{ConnectionId, Engine, Message};

/// Uncommitted work is written without anybody waiting for it, up to this much. Then its caller
/// waits, so that one who puts faster than the disk writes cannot fill memory.
const UNFORCED_BYTES_MAX: usize = 512 << 10;

/// Counts the records of this run, from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lsn(pub u64);

#[derive(Default)]
pub(crate) struct Journal {
    records: Vec<Record>,
    last: Lsn,
    /// The last record that an answer waits for.
    pub(crate) forced: Lsn,
    /// The last record that every answer waits for: one that anybody's call might reveal.
    barrier: Lsn,
    unforced_bytes: usize,
    /// In recovery, the large body that the last chunks made.
    pub(super) staged: Bytes,
    /// The data of the last [`Record::Put`] in `records`, as far as it may be shared. In recovery,
    /// that of the last one replayed.
    pub(super) last_put: Bytes,
}

impl Journal {
    /// Queues a record, and returns its number if the caller's answer must wait for it.
    pub(crate) fn push(&mut self, record: Record) -> Lsn {
        self.last.0 += 1;
        let wait = match &record {
            Record::Put { unit: Some(_), message, .. }
            | Record::PutCopy { unit: Some(_), message, .. } => self.defer(message.bytes()),
            Record::Get { unit: Some(_), .. } => self.defer(size_of::<Record>()),
            // It follows its put, in a unit of work.
            Record::Note { .. } => false,
            Record::Chunk { .. }
            | Record::PutStaged { .. }
            | Record::PutCopy { .. }
            | Record::Prepare { .. }
            | Record::Channel { .. }
            | Record::Batch { .. }
            | Record::Put { .. }
            | Record::Get { .. }
            | Record::Commit { .. }
            | Record::Backout { .. } => true,
            _ => {
                self.barrier = self.last;
                true
            }
        };
        self.records.push(record);
        if !wait {
            return Lsn::default();
        }
        (self.forced, self.unforced_bytes) = (self.last, 0);
        self.last
    }

    /// In recovery, lets go of the data that later records might have referred to.
    pub(crate) fn drop_bodies(&mut self) {
        (self.staged, self.last_put) = Default::default();
    }

    pub(crate) fn raise_barrier(&mut self, lsn: Lsn) {
        self.barrier = self.barrier.max(lsn);
    }

    fn defer(&mut self, bytes: usize) -> bool {
        self.unforced_bytes += bytes;
        self.unforced_bytes > UNFORCED_BYTES_MAX
    }
}

/// Whether `part` is the very memory with which `whole` ends.
fn is_end_of(part: &[u8], whole: &[u8]) -> bool {
    part.len() <= whole.len() && part.as_ptr_range().end == whole.as_ptr_range().end
}

impl Engine {
    /// The last record that must be durable before anything is sent to this connection.
    pub fn gate(&self, connection: ConnectionId) -> Lsn {
        self.connections[connection.0].gate.max(self.journal.barrier)
    }

    /// The last record that anybody waits for. The log has work to do while this is not durable.
    pub fn forced(&self) -> Lsn {
        self.journal.forced
    }

    /// How many units of work are open. Each is likely to end with a record to wait for.
    pub fn open_units(&self) -> usize {
        self.units.len()
    }

    /// Exchanges the records that the log lacks for `records`, which must be empty, and returns
    /// the number of the last.
    pub fn take_records(&mut self, records: &mut Vec<Record>) -> Lsn {
        assert!(records.is_empty(), "records would be logged twice");
        std::mem::swap(records, &mut self.journal.records);
        // The log may be cut here, so no later record may lean on one of these.
        self.journal.last_put = Bytes::new();
        let last = self.journal.last;
        self.stage_chunk();
        last
    }

    /// Applies a record from the log, in recovery.
    pub fn replay(&mut self, record: Record) -> Result<(), Corrupt> {
        if let Record::Put { message, .. } = &record {
            self.journal.last_put = message.data.joined();
        }
        let (before, applied) = (self.counters, self.apply(record, Lsn::default()));
        if !self.counters.have_room() {
            self.counters = before;
            return Err(Corrupt::Inconsistent("a number that no queue manager reaches"));
        }
        applied
    }

    /// Makes a change, logging it if it must survive a restart. Returns what to wait for before
    /// telling anybody of it.
    pub(crate) fn record(&mut self, record: Record) -> Lsn {
        self.record_if(self.is_durable(&record), record)
    }

    /// The record, less any data that the log already has.
    fn logged_form(&mut self, record: &Record) -> Record {
        let &Record::Put { queue, position, unit, ref message } = record else {
            return record.clone();
        };
        if let Some((data, part)) =
            self.memory.staged.as_ref().and_then(|staged| staged.locate(&message.data))
        {
            let message = Arc::new(Message { data, ..Message::clone(message) });
            return Record::PutStaged { queue, position, unit, message, part };
        }
        let (tail, last) = (message.data.tail(), &self.journal.last_put);
        let shared = match tail {
            Some(tail) if is_end_of(tail, last) => tail.len(),
            // A small one, such as a report, must not come between a body and its later copies.
            None if !last.is_empty() => 0,
            _ => {
                self.journal.last_put = tail.cloned().unwrap_or_default();
                return record.clone();
            }
        };
        let message = Arc::new(message.without_tail(shared));
        Record::PutCopy { queue, position, unit, message, shared: shared as u32 }
    }

    pub(crate) fn record_if(&mut self, durable: bool, record: Record) -> Lsn {
        let logged = durable.then(|| self.logged_form(&record));
        let lsn = logged.map_or(Lsn::default(), |logged| self.journal.push(logged));
        self.apply(record, lsn).expect("a call checks its change before it records it");
        lsn
    }
}
