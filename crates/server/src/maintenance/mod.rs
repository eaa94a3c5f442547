//! Work on a queue manager's files from outside its process: checks, copies and repairs.
//!
//! All of it but a salvage can be done while the queue manager runs.

mod copy;
mod dump;
mod media;
mod records;
mod salvage;
mod verify;

use std::{collections::BTreeMap, sync::Arc};

use engine::{Engine, QueueId, Tuning};
use store::{Disk, Inspection, PageFile};

pub use copy::{back_up, restore};
pub use dump::{Line, dump_log};
pub use engine::{Salvaged, Tally};
pub use media::{Mended, mend_checkpoint, mend_queues};
pub use salvage::{Gap, Salvage, salvage};
pub use verify::{Finding, Part, Verdict, verify};

use crate::{Config, Error};

/// Is told how many bytes of pages have been dealt with, and how many there are.
pub type Progress<'a> = &'a dyn Fn(u64, u64);

/// Checks that the folders hold the queue manager that `config` names.
pub fn identify(config: &Config) -> Result<(), Error> {
    inspect(config).map(drop)
}

/// Begins an inspection, with the engine as its checkpoint has it.
fn inspect(config: &Config) -> Result<(Inspection, Engine), Error> {
    let inspection = store::inspect(Arc::new(Disk), &config.layout)?;
    let engine = engine_of(&inspection, config)?;
    Ok((inspection, engine))
}

fn engine_of(inspection: &Inspection, config: &Config) -> Result<Engine, Error> {
    let mut engine = Engine::new(Tuning::default());
    engine.restore(records::state(inspection)?)?;
    match &engine.queue_manager().name {
        found if *found == config.name => Ok(engine),
        found => Err(Error::WrongName { wanted: config.name.clone(), found: found.clone() }),
    }
}

/// Goes through `files`, and reports progress as each is left behind.
fn with_progress<'a>(
    files: &'a [PageFile],
    progress: Progress<'a>,
) -> impl Iterator<Item = &'a PageFile> {
    let (mut done, total) = (0, files.iter().map(PageFile::live_bytes).sum());
    files.iter().inspect(move |file| {
        progress(done, total);
        done += file.live_bytes();
    })
}

fn queue_name(names: &BTreeMap<QueueId, String>, file: &PageFile) -> String {
    names.get(&QueueId(file.owner())).cloned().unwrap_or_else(|| format!("#{}", file.owner()))
}
