//! Keeps a store going on a disk that is nearly or entirely full.
//!
//! Each folder needs a *margin* of free space, enough for its next checkpoint or segment. Below
//! that, the store should be given nothing new to keep. Another program can take the margin at any
//! moment, so as much again is held in a *reserve* file, which is deleted when a write finds no room.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::Context;
use crate::file::Files;
use crate::layout::RESERVE_FILE;
use crate::{Access, LogSettings, Result};

const MARGIN_BYTES_MIN: u64 = 2 << 20;
const MARGIN_BYTES_MAX: u64 = 256 << 20;

/// Watches the free space of a store's disks.
pub struct Space {
    files: Arc<Files>,
    margins: Vec<(PathBuf, u64)>,
    is_short: bool,
}

/// A folder whose disk has too little room.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shortage {
    /// The folder.
    pub folder: PathBuf,
    /// What is free there.
    pub free_bytes: u64,
    /// What must be free for the shortage to end.
    pub wanted_bytes: u64,
}

impl Space {
    pub(crate) fn new(files: Arc<Files>, settings: &LogSettings) -> Self {
        let margin = |bytes: u64| bytes.clamp(MARGIN_BYTES_MIN, MARGIN_BYTES_MAX);
        // A checkpoint is due when half the primary log is used, and pages at most what is in it.
        let checkpoint = margin(settings.primary_bytes());
        let log = margin(settings.segment_bytes) + if settings.is_linear { checkpoint } else { 0 };
        let layout = &files.layout;
        let mut margins =
            vec![(layout.data_dir.clone(), checkpoint), (layout.log_dir.clone(), log)];
        margins.dedup_by_key(|(folder, _)| folder.clone());
        Self { files, margins, is_short: false }
    }

    /// Tells whether a disk is short of room. If none is, this also makes any missing reserve.
    pub fn check(&mut self) -> Result<Option<Shortage>> {
        let missing: Vec<_> = self
            .margins
            .iter()
            .filter(|(folder, bytes)| !self.has_reserve(folder, *bytes))
            .collect();
        // The folders may share a disk, so each must have room for all that is missing.
        let missing_bytes: u64 = missing.iter().map(|(_, bytes)| bytes).sum();
        for (folder, margin) in &self.margins {
            let free_bytes = self.files.fs.free_bytes(folder).context("measure", folder)?;
            // Ending a shortage takes more than avoiding one, or it would come and go with each put.
            let wanted_bytes = margin + missing_bytes + margin / 4;
            if free_bytes < if self.is_short { wanted_bytes } else { margin + missing_bytes } {
                self.is_short = true;
                return Ok(Some(Shortage { folder: folder.clone(), free_bytes, wanted_bytes }));
            }
        }
        for (folder, bytes) in missing {
            let path = folder.join(RESERVE_FILE);
            let made =
                self.files.fs.open(&path, Access::Create).and_then(|file| file.allocate(*bytes));
            made.context("create", &path).inspect_err(|_| _ = self.files.remove(&path))?;
        }
        self.is_short = false;
        Ok(None)
    }

    fn has_reserve(&self, folder: &Path, bytes: u64) -> bool {
        let file = self.files.fs.open(&folder.join(RESERVE_FILE), Access::Read);
        file.and_then(|file| file.size()).is_ok_and(|size| size == bytes)
    }
}

impl fmt::Display for Shortage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (free, wanted) = (self.free_bytes >> 20, self.wanted_bytes.div_ceil(1 << 20));
        let folder = self.folder.display();
        write!(formatter, "the disk of {folder} has {free} MiB free, and needs {wanted} MiB")
    }
}

/// Passes on an outcome, and deletes the reserves if it says that a disk is full.
pub(crate) fn spend_reserves_if_full<T>(files: &Files, outcome: Result<T>) -> Result<T> {
    if outcome.as_ref().is_err_and(|error| error.is_disk_full()) {
        for folder in [&files.layout.data_dir, &files.layout.log_dir] {
            // The error that matters is the one in hand.
            _ = files.remove(&folder.join(RESERVE_FILE));
        }
    }
    outcome
}

/// Runs `work`, and once more with the reserves' space if it finds a disk full.
pub(crate) fn with_reserves<T>(files: &Files, mut work: impl FnMut() -> Result<T>) -> Result<T> {
    match spend_reserves_if_full(files, work()) {
        Err(error) if error.is_disk_full() => work(),
        other => other,
    }
}
