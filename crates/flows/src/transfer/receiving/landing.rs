//! Gives the files in a batch's hidden folder their names. A file that is no longer there has had
//! its name, so every step may be repeated.

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{
    log::Log,
    meters::Counter,
    runner::Job,
    transfer::{
        Tally,
        journal::Arrival,
        names::{self, Placer},
        volume::Volume,
    },
};

/// The folder for files that are not what was sent.
pub(in crate::transfer) const DAMAGED: &str = ".quaymaster-damaged";
pub(super) const STAGED_EXTENSION: &str = "part";

pub(super) struct Landing {
    placer: Placer,
    log: Log,
    tally: Tally,
    damaged: Counter,
}

impl Landing {
    pub(super) fn new(job: &Job) -> Self {
        let damaged = job.meters.counter("files_damaged", "Files that failed their checksum");
        Self { placer: Placer::default(), log: job.log.clone(), tally: Tally::new(job), damaged }
    }

    /// Moves files from `hidden` to `folder`, and syncs that.
    pub(super) fn give_names<'a>(
        &mut self,
        volume: &dyn Volume,
        hidden: &Path,
        folder: &Path,
        arrivals: impl Iterator<Item = (usize, &'a Arrival)>,
    ) -> io::Result<()> {
        for (index, arrival) in arrivals {
            let file = staged(hidden, index);
            if let Some(stamp) = volume.look(&file)? {
                self.place(volume, &file, folder, &arrival.name)?;
                self.tally.add(stamp.bytes);
            }
        }
        volume.sync_folder(folder)
    }

    /// The messages of such a file are gone, so it is kept.
    pub(super) fn set_damaged_aside(
        &mut self,
        volume: &dyn Volume,
        hidden: &Path,
        folder: &Path,
        arrivals: &[Arrival],
    ) -> io::Result<()> {
        let aside = folder.join(DAMAGED);
        for (index, Arrival { name, damage }) in arrivals.iter().enumerate() {
            let file = staged(hidden, index);
            if let Some(damage) = damage
                && volume.look(&file)?.is_some()
            {
                volume.make_folder(&aside)?;
                let kept = self.place(volume, &file, &aside, name)?;
                volume.sync_folder(&aside)?;
                self.damaged.inc();
                self.log.error(format_args!(
                    "{name:?} is damaged: {damage}. It is kept as {kept:?}. Have it sent again"
                ));
            }
        }
        Ok(())
    }

    fn place(
        &mut self,
        volume: &dyn Volume,
        file: &Path,
        folder: &Path,
        name: &str,
    ) -> io::Result<PathBuf> {
        let given = self.placer.place(volume, file, folder, name.as_ref()).or_else(|error| {
            // Windows, for one, allows fewer names than we do.
            let given = self.placer.place(volume, file, folder, names::fallback().as_ref())?;
            self.log.warning(format_args!("{error}. The file is {given:?} instead"));
            io::Result::Ok(given)
        });
        Ok(folder.join(given?))
    }
}

/// Where a batch's file is until it has its name.
pub(super) fn staged(hidden: &Path, index: usize) -> PathBuf {
    hidden.join(format!("{index}.{STAGED_EXTENSION}"))
}

/// The names of a batch's files. If an administrator committed it before they were in the journal,
/// they are not known, and the files get those of the last resort.
pub(super) fn completed(
    volume: &dyn Volume,
    hidden: &Path,
    known: &[Arrival],
) -> io::Result<Vec<Arrival>> {
    if !known.is_empty() {
        return Ok(known.to_vec());
    }
    let index = |name: &Path| name.file_stem()?.to_str()?.parse::<u8>().ok();
    let last = volume.list(hidden)?.iter().filter_map(|entry| index(entry.name.as_ref())).max();
    Ok((0..=last.unwrap_or(0)).map(|_| Arrival { name: names::fallback(), damage: None }).collect())
}
