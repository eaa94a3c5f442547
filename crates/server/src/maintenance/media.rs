//! Media recovery for a linear log: files from their images, and images from their files.

use std::{collections::BTreeMap, sync::Arc};

use engine::QueueId;
use store::{Damage, Direction, Disk};

use super::{Progress, inspect, queue_name, with_progress};
use crate::{Config, Error};

/// What was done for one queue.
#[derive(Debug, Default)]
pub struct Mended {
    /// The number of files that were written anew.
    pub files: usize,
    /// The pages that are damaged in both copies: the first of each file.
    pub beyond_repair: Vec<Damage>,
}

/// Replaces the checkpoint, or its image, if it is damaged, and tells whether it was.
pub fn mend_checkpoint(config: &Config, direction: Direction) -> Result<bool, Error> {
    Ok(store::mend_checkpoint(Arc::new(Disk), &config.layout, direction)?)
}

/// Replaces the damaged page files, or images, of the chosen queues that have pages, and of the
/// shared bodies, which any of them may need.
pub fn mend_queues(
    config: &Config,
    direction: Direction,
    is_chosen: impl Fn(&str) -> bool,
    progress: Progress,
) -> Result<BTreeMap<String, Mended>, Error> {
    let (inspection, engine) = inspect(config)?;
    let names = engine.queue_names();
    let (mut sources, mut targets) = direction.order(inspection.page_files(), inspection.images());
    let needs_shared = names.values().any(|name| is_chosen(name));
    for files in [&mut sources, &mut targets] {
        files.retain(|file| {
            needs_shared && file.owner() == QueueId::SHARED.0
                || is_chosen(&queue_name(&names, file))
        });
    }
    let mut queues = BTreeMap::<_, Mended>::new();
    for (target, source) in with_progress(&targets, progress).zip(&sources) {
        let mended = queues.entry(queue_name(&names, target)).or_default();
        match target.mend_from(source) {
            Ok(was_damaged) => mended.files += usize::from(was_damaged),
            Err(error) => mended.beyond_repair.push(error.into_damage()?),
        }
    }
    Ok(queues)
}
