//! Reads the log for people.

use std::{io, path::Path};

use engine::Record;
use store::{Damage, Entry};

use super::{inspect, records::Records};
use crate::{Config, Error};

/// One thing in the log.
pub enum Line<'a> {
    /// A record.
    Record {
        /// The segment in which it ends.
        file: &'a Path,
        /// The offset of its last batch.
        offset: u64,
        /// What it says.
        text: &'a str,
        /// The message data in it.
        data: Option<&'a [u8]>,
    },
    /// A place that cannot be read.
    Damage(Damage),
}

/// Shows the records since the last checkpoint, or with `from_base` all that are still there.
pub fn dump_log(
    config: &Config,
    from_base: bool,
    mut show: impl FnMut(Line) -> io::Result<()>,
) -> Result<io::Result<()>, Error> {
    let (inspection, engine) = inspect(config)?;
    let mut names = engine.queue_names();
    let scan = Records::of(&inspection)?;
    let mut scan = if from_base { scan.rewind()? } else { scan };
    while let Some(entry) = scan.next_entry()? {
        let shown = match entry {
            Entry::Flaw(damage) | Entry::Gap(damage) => show(Line::Damage(damage)),
            Entry::Record(bytes) => {
                let (record, (file, offset)) = (Record::decode(bytes)?, scan.place());
                if let Record::Define { object, queue: Some(id) } = &record {
                    names.insert(*id, object.name.clone());
                }
                let text = &record.describe(&names);
                show(Line::Record { file: &file, offset, text, data: record.data() })
            }
        };
        if shown.is_err() {
            return Ok(shown);
        }
    }
    Ok(Ok(()))
}
