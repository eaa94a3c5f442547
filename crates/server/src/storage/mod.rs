//! Joins the engine to the store: recovery, the log's writer and checkpoints.

mod checkpoints;
mod durability;
mod reading;
mod room;
mod scrub;
mod worker;
mod writer;

use std::{fmt::Display, sync::Arc};

use engine::{Engine, Record, Tuning};
use store::{Disk, Opened};

pub use checkpoints::write_checkpoint;
pub(crate) use durability::{Durability, Gatekeeper};
pub(crate) use reading::Supply;
pub(crate) use writer::Writer;

use crate::{Config, Error, State, hub::Hub, status};

/// What `strmqm` gives for an unexpected error.
const EXIT_FAILED: i32 = 71;

/// Takes the lock on the data and rebuilds the engine from the last checkpoint and the log.
pub(crate) fn recover(config: &Config) -> Result<(Engine, Opened, u64), Error> {
    let mut recovery = store::open(Arc::new(Disk), &config.layout, &config.log)?;
    status::report(&config.layout, State::Starting);
    let mut engine = Engine::new(Tuning::default());
    engine.restore(recovery.state())?;
    if engine.queue_manager().name != config.name {
        let found = engine.queue_manager().name.clone();
        return Err(Error::WrongName { wanted: config.name.clone(), found });
    }
    let mut replayed = 0;
    while let Some(record) = recovery.next_record()? {
        engine.replay(Record::decode(record)?)?;
        replayed += 1;
    }
    Ok((engine, recovery.finish()?, replayed))
}

/// After a failed write nobody can say what the disk holds, so nothing more may be acknowledged.
fn stop_process(hub: &Hub, error: impl Display) -> ! {
    let text =
        format!("The queue manager is stopping, and will recover at its next start: {error}");
    hub.log.write("AMQ6709S", &text);
    eprintln!("{text}");
    std::process::exit(EXIT_FAILED)
}
