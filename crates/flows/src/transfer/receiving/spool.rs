//! Files that have left their queue and wait for an SFTP server.
//!
//! Each batch is a folder, `NUMBER.BATCH`, with its files and the list of their names. A file is
//! deleted here once the server has it, and the folder once the server has every name.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use tokio::sync::Notify;

use super::landing::{STAGED_EXTENSION, staged};
use crate::{
    meters::Gauge,
    runner::Job,
    transfer::{
        journal::{self, Arrival, Batch},
        volume::{Local, Volume},
    },
};

/// In a transfer's state folder.
pub(in crate::transfer) const SPOOL: &str = "spool";
const NAMES: &str = "names.json";

/// Its clones are the same spool.
#[derive(Clone)]
pub(super) struct Spool {
    folder: PathBuf,
    files: Gauge,
    news: Arc<Notify>,
    is_closed: Arc<AtomicBool>,
}

/// A batch in the spool.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Spooled {
    number: u64,
    batch: String,
    folder: PathBuf,
}

impl Spool {
    pub(super) fn open(folder: PathBuf, job: &Job) -> io::Result<Self> {
        let volume = Local::default();
        volume.make_folder(&folder)?;
        volume.sync_folder(folder.parent().unwrap_or(&folder))?;
        let files = job.meters.gauge("spooled", "Files that wait for the SFTP server");
        let spool = Self { folder, files, news: Arc::default(), is_closed: Arc::default() };
        let counts = spool.batches()?.into_iter().map(|spooled| count(&spooled.folder));
        spool.files.set(counts.sum::<io::Result<_>>()?);
        Ok(spool)
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn files(&self) -> usize {
        self.files.get().max(0) as usize
    }

    /// Takes over a committed batch, whose hidden folder is in the spool's.
    pub(super) fn add(&self, hidden: &Path, batch: &Batch, arrivals: &[Arrival]) -> io::Result<()> {
        journal::store(&hidden.join(NAMES), &arrivals)?;
        let (number, files) =
            (self.batches()?.pop().map_or(0, |last| last.number + 1), count(hidden)?);
        Local::default().rename(hidden, &self.folder.join(format!("{number}.{}", batch.0)))?;
        self.files.inc_by(files);
        self.news.notify_one();
        Ok(())
    }

    /// The oldest first.
    pub(super) fn batches(&self) -> io::Result<Vec<Spooled>> {
        let entries = Local::default().list(&self.folder)?;
        let batches = entries.iter().filter_map(|entry| {
            let (number, batch) = entry.name.to_str()?.split_once('.')?;
            let folder = self.folder.join(&entry.name);
            Some(Spooled { number: number.parse().ok()?, batch: batch.to_owned(), folder })
        });
        let mut batches: Vec<_> = batches.collect();
        batches.sort();
        Ok(batches)
    }

    pub(super) fn remove_file(&self, file: &Path) -> io::Result<()> {
        Local::default().remove(file)?;
        self.files.dec();
        Ok(())
    }

    /// Waits for a new batch, or for the close.
    pub(super) async fn news(&self) {
        self.news.notified().await;
    }

    /// Tells the courier that the transfer has ended.
    pub(super) fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
        self.news.notify_one();
    }

    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }
}

impl Spooled {
    pub(super) fn batch(&self) -> Batch {
        Batch(self.batch.clone())
    }

    pub(super) fn file(&self, index: usize) -> PathBuf {
        staged(&self.folder, index)
    }

    /// There are none if a crash came while the folder was being removed.
    pub(super) fn arrivals(&self) -> io::Result<Vec<Arrival>> {
        Ok(journal::load(&self.folder.join(NAMES))?.unwrap_or_default())
    }

    pub(super) fn sync(&self) -> io::Result<()> {
        Local::default().sync_folder(&self.folder)
    }

    /// It fails if any file is left.
    pub(super) fn remove(&self) -> io::Result<()> {
        let (volume, names) = (Local::default(), self.folder.join(NAMES));
        if volume.look(&names)?.is_some() {
            volume.remove(&names)?;
        }
        volume.remove_folder(&self.folder)
    }
}

/// Whether the transfer with this state folder has a batch in its spool.
pub(in crate::transfer) fn has_spooled(state: &Path) -> bool {
    let entries = Local::default().list(&state.join(SPOOL)).unwrap_or_default();
    entries.iter().any(|entry| !entry.name.to_string_lossy().starts_with(journal::HIDDEN))
}

fn count(batch: &Path) -> io::Result<i64> {
    let entries = Local::default().list(batch)?;
    let is_file = |name: &Path| name.extension().is_some_and(|it| it == STAGED_EXTENSION);
    Ok(entries.iter().filter(|entry| is_file(entry.name.as_ref())).count() as i64)
}
