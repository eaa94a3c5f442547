//! Joins the engine to the store: recovery, the log's writer and checkpoints.

mod checkpoints;
mod durability;
mod mirror;
mod reading;
mod recorder;
mod room;
mod scrub;
mod worker;
mod writer;

use std::{fmt::Display, sync::Arc};

use engine::{Engine, Record, Tuning};
use store::{Checkpointer, Disk, Fence, Log, Opened, PageReader, Space};

pub use checkpoints::write_checkpoint;
pub(crate) use durability::{Durability, Gatekeeper};
pub use mirror::{Mirror, Picture};
pub(crate) use reading::Supply;
pub(crate) use recorder::Group;
pub(crate) use writer::Writer;

use crate::{
    Availability, Config, Error, State, availability::shared, error_log::ErrorLog, status,
};

/// What `strmqm` gives for an unexpected error.
const EXIT_FAILED: i32 = 71;

/// An engine that is ready to start, and where its changes go.
pub(crate) struct Recovered {
    pub(crate) engine: Engine,
    pub(crate) pages: PageReader,
    pub(crate) storage: Storage,
    /// The number of log records that were replayed.
    pub(crate) replayed: u64,
}

pub(crate) enum Storage {
    /// There is a fence if another machine may take the store over.
    Own(Box<(Log, Checkpointer)>, Option<Fence>),
    Group(Group, Space),
}

/// Takes the lock on the data and rebuilds the engine from the last checkpoint and the log.
pub(crate) fn recover(config: &Config, error_log: &ErrorLog) -> Result<Recovered, Error> {
    let (disk, layout) = (Arc::new(Disk), &config.layout);
    let (mut recovery, fence) =
        if matches!(config.availability, Availability::Shared) || store::is_shared(&Disk, layout) {
            store::take_over(disk, layout, &config.log)
                .map(|(recovery, fence)| (recovery, Some(fence)))?
        } else {
            (store::open(disk, layout, &config.log)?, None)
        };
    if replication::is_replicated(recovery.state()) {
        return Err(Error::NotReplicated);
    }
    shared::announce(config)?;
    status::report(layout, State::Starting);
    let mut engine = restore(&config.name, Tuning::default(), recovery.state())?;
    let mut replayed = 0;
    while let Some(record) = recovery.next_record()? {
        engine.replay(Record::decode(record)?)?;
        replayed += 1;
    }
    let Opened { log, checkpointer, pages, torn } = if fence.is_some() {
        let mut snapshot = engine.snapshot();
        let opened = recovery.finish_afresh(|checkpointer, earlier, cut| {
            write_checkpoint(checkpointer, earlier, cut, &mut snapshot)
        })?;
        engine.snapshot_written(&snapshot);
        opened
    } else {
        recovery.finish()?
    };
    if let Some(torn) = torn {
        error_log.write("AMQ7229W", torn);
    }
    Ok(Recovered {
        engine,
        pages,
        storage: Storage::Own(Box::new((log, checkpointer)), fence),
        replayed,
    })
}

fn restore(name: &str, tuning: Tuning, state: &[u8]) -> Result<Engine, Error> {
    let mut engine = Engine::new(tuning);
    engine.restore(state)?;
    match &engine.queue_manager().name {
        found if found == name => Ok(engine),
        found => Err(Error::WrongName { wanted: name.to_owned(), found: found.clone() }),
    }
}

/// After a failed write nobody can say what the disk holds, so nothing more may be acknowledged.
pub(crate) fn stop_process(log: &ErrorLog, error: impl Display) -> ! {
    let text =
        format!("The queue manager is stopping, and will recover at its next start: {error}");
    log.write("AMQ6709S", &text);
    eprintln!("{text}");
    std::process::exit(EXIT_FAILED)
}
