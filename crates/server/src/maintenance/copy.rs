//! Backup and restore. Each makes a new store from the pages and records of another.
//!
//! Everything is checked as it is read, so damage is never copied. The new store has an identity of
//! its own, so its files can never be mixed up with the original's.

use std::sync::Arc;

use engine::{Engine, PageId, Record};
use store::{Disk, Entry, Log, Opened};

use super::{
    Progress, inspect,
    records::{self, Records},
    with_progress,
};
use crate::{Config, Error, State, hub, status};

/// Copies a queue manager, running or not, with all that it had acknowledged when this was called.
/// Returns the number of log records in the copy.
pub fn back_up(original: &Config, backup: &Config, progress: Progress) -> Result<u64, Error> {
    let Copy { mut log, records, .. } = copy(original, backup, progress)?;
    log.mark_idle()?;
    Ok(records)
}

/// Makes a queue manager from a backup that was made with this many log `records`.
pub fn restore(
    backup: &Config,
    records: u64,
    restored: &Config,
    progress: Progress,
) -> Result<(), Error> {
    let Copy { mut log, mut engine, records: found } = copy(backup, restored, progress)?;
    if found != records {
        return Err(Error::BackupAltered { expected: records, found });
    }
    // The original went on after the backup, and applications remember the ids that it gave them.
    engine.skip_lost_numbers(hub::now());
    let mut skips = Vec::new();
    engine.take_records(&mut skips);
    skips.iter().try_for_each(|record| log.append(|out| record.encode(out)))?;
    log.mark_idle()?;
    status::report(&restored.layout, State::EndedImmediately);
    Ok(())
}

/// A new store whose log is still open, and the state at the end of that log.
struct Copy {
    log: Log,
    engine: Engine,
    records: u64,
}

fn copy(source: &Config, target: &Config, progress: Progress) -> Result<Copy, Error> {
    let (inspection, mut engine) = inspect(source)?;
    let mut scan = Records::of(&inspection)?;
    store::create(Arc::new(Disk), &target.layout, &target.log, &[])?;
    let Opened { mut log, mut checkpointer, .. } =
        store::open(Arc::new(Disk), &target.layout, &target.log)?.finish()?;

    let needed = engine.page_kinds();
    let (mut checkpoint, mut live) = (checkpointer.begin(log.cut()), Vec::new());
    for file in with_progress(&inspection.page_files(), progress) {
        for (id, page) in file.read().filter(|(id, _)| needed.contains_key(&PageId(id.0))) {
            checkpoint.write_page(file.owner(), id, &page?)?;
            live.push(id);
        }
        checkpoint.end_file()?;
    }
    checkpoint.commit(records::state(&inspection)?, &live)?;

    let mut records = 0;
    while let Some(entry) = scan.next_entry()? {
        match entry {
            Entry::Record(bytes) => {
                engine.replay(Record::decode(bytes)?)?;
                log.append(|out| out.write_all(bytes))?;
                records += 1;
            }
            Entry::Flaw(damage) | Entry::Gap(damage) => return Err(Error::Store(damage.into())),
        }
    }
    Ok(Copy { log, engine, records })
}
