//! Shows a replica's store as a machine's state and records, to tools that read it from outside.

use std::io;

use bytes::Bytes;

use crate::format::{Entry, Header, Payload, Stored};

/// Collects the entries after a checkpoint. `P` is where the reader found each.
///
/// The last few may never have been committed, as the last writes of any log may be unconfirmed.
pub struct Unwrapper<P> {
    applied: u64,
    entries: Vec<(Entry, P)>,
}

/// The machine's part of a checkpoint's state, and for a replica's store what reads its log.
pub fn unwrap_state<P>(mut state: &[u8]) -> io::Result<(&[u8], Option<Unwrapper<P>>)> {
    let unwrapper = Header::take(&mut state)?.map(|header| Unwrapper {
        applied: header.member().map_or(0, |member| member.applied.entry.index),
        entries: Vec::new(),
    });
    Ok((state, unwrapper))
}

impl<P: Clone> Unwrapper<P> {
    /// Collects the entries that the checkpoint already holds, too.
    pub fn rewind(self) -> Self {
        Self { applied: 0, ..self }
    }

    /// Takes the log's next record.
    pub fn add(&mut self, record: &[u8], place: P) -> io::Result<()> {
        match borsh::from_slice(record)? {
            Stored::Entry(entry) => {
                self.withdraw(entry.id.index);
                if entry.id.index > self.applied {
                    self.entries.push((entry, place));
                }
            }
            Stored::Truncate(index) => self.withdraw(index),
            Stored::Header(_) | Stored::Vote(_) => {}
        }
        Ok(())
    }

    /// Gives up the machine's records that have been collected.
    pub fn take(&mut self) -> io::Result<Vec<(Bytes, P)>> {
        let mut records = Vec::new();
        for (entry, place) in self.entries.drain(..) {
            let Payload::Batch(batch) = entry.payload else { continue };
            for record in batch.records() {
                records.push((record?, place.clone()));
            }
        }
        Ok(records)
    }

    fn withdraw(&mut self, from: u64) {
        self.entries.truncate(self.entries.partition_point(|(entry, _)| entry.id.index < from));
    }
}
