//! Reads the engine's records from a log, whether they lie there as they are or in a replica's entries.

use std::{collections::VecDeque, path::PathBuf};

use bytes::Bytes;
use engine::Corrupt;
use replication::{Unwrapper, unwrap_state};
use store::{Entry, Inspection, LogScan};

use crate::Error;

type Place = (PathBuf, u64);

pub(super) struct Records {
    pub(super) scan: LogScan,
    unwrapper: Option<Unwrapper<Place>>,
    /// A replica's records up to the next finding, and that finding.
    ahead: VecDeque<(Bytes, Place)>,
    finding: Option<Entry<'static>>,
    last: Option<(Bytes, Place)>,
}

/// The engine's part of the checkpoint.
pub(super) fn state(inspection: &Inspection) -> Result<&[u8], Error> {
    Ok(unwrap_state::<Place>(inspection.state()).map_err(Corrupt::from)?.0)
}

impl Records {
    /// Those after the checkpoint.
    pub(super) fn of(inspection: &Inspection) -> Result<Self, Error> {
        let (_, unwrapper) = unwrap_state(inspection.state()).map_err(Corrupt::from)?;
        Ok(Self {
            scan: inspection.log()?,
            unwrapper,
            ahead: VecDeque::new(),
            finding: None,
            last: None,
        })
    }

    /// Goes back to records that the checkpoint already holds.
    pub(super) fn rewind(self) -> Result<Self, Error> {
        Ok(Self {
            scan: self.scan.rewind()?,
            unwrapper: self.unwrapper.map(Unwrapper::rewind),
            ..self
        })
    }

    /// As [`LogScan::next_entry`].
    pub(super) fn next_entry(&mut self) -> Result<Option<Entry<'_>>, Error> {
        let Some(unwrapper) = &mut self.unwrapper else { return Ok(self.scan.next_entry()?) };
        // A later entry may take the place of an earlier one, so all are read before any is given.
        while self.ahead.is_empty() && self.finding.is_none() {
            match self.scan.next_entry()? {
                Some(Entry::Record(bytes)) => {
                    let bytes = bytes.to_vec();
                    unwrapper.add(&bytes, self.scan.place()).map_err(Corrupt::from)?;
                    continue;
                }
                Some(Entry::Flaw(damage)) => return Ok(Some(Entry::Flaw(damage))),
                Some(Entry::Gap(damage)) => self.finding = Some(Entry::Gap(damage)),
                None => {}
            }
            self.ahead = unwrapper.take().map_err(Corrupt::from)?.into();
            break;
        }
        self.last = self.ahead.pop_front();
        Ok(self
            .last
            .as_ref()
            .map(|(bytes, _)| Entry::Record(bytes))
            .or_else(|| self.finding.take()))
    }

    /// As [`LogScan::place`].
    pub(super) fn place(&self) -> Place {
        self.last.as_ref().map_or_else(|| self.scan.place(), |(_, place)| place.clone())
    }
}
