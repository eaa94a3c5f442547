//! Puts records together from their fragments.

use crate::ITEM_BYTES_MAX;
use crate::batch::{FRAGMENT_HEADER_BYTES, Fragment};

#[derive(Default)]
pub(crate) struct Assembly {
    record: Vec<u8>,
    state: State,
}

#[derive(Default, PartialEq, Eq)]
enum State {
    #[default]
    BetweenRecords,
    InsideRecord,
    /// What came before is unknown, so the rest of a record may follow without its beginning.
    Adrift,
}

/// A fragment that was taken.
pub(crate) struct Added {
    /// How much of the payload it was.
    pub(crate) bytes: usize,
    /// Whether it completed a record.
    pub(crate) is_last: bool,
}

impl Assembly {
    /// Takes the fragment at the start of `payload`, or says what is wrong with it.
    pub(crate) fn add(&mut self, payload: &[u8]) -> Result<Added, &'static str> {
        let (fragment, contents) =
            Fragment::decode(payload).ok_or("a record overruns its batch")?;
        let bytes = FRAGMENT_HEADER_BYTES + fragment.length;
        match self.state {
            // This also drops any record that was cut short by a crash or given up by its encoder.
            _ if fragment.is_first => self.record.clear(),
            State::BetweenRecords => return Err("a record has no beginning"),
            State::Adrift => return Ok(Added { bytes, is_last: false }),
            State::InsideRecord => {}
        }
        if self.record.len() + contents.len() > ITEM_BYTES_MAX {
            return Err("a record is too long");
        }
        self.record.extend_from_slice(contents);
        self.state = if fragment.is_last { State::BetweenRecords } else { State::InsideRecord };
        Ok(Added { bytes, is_last: fragment.is_last })
    }

    /// The record that the last fragment completed.
    pub(crate) fn record(&self) -> &[u8] {
        &self.record
    }

    pub(crate) fn is_between_records(&self) -> bool {
        self.state == State::BetweenRecords
    }

    /// Notes a batch that no record spans.
    pub(crate) fn interrupt(&mut self) {
        self.state = State::BetweenRecords;
    }

    /// Notes that batches were passed over.
    pub(crate) fn lose_track(&mut self) {
        self.state = State::Adrift;
    }
}
