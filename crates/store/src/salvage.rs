//! Gives a damaged store a new checkpoint and an empty log, in place.
//!
//! Damaged files are copied aside first, and the new checkpoint takes effect in one rename. So an
//! interrupted salvage has changed nothing, and can be repeated.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::batch::Position;
use crate::lock::lock_with_log;
use crate::segments::{Segment, Segments};
use crate::{Checkpointer, Cut, FileSystem, Inspection, Layout, LogScan, LogSettings, Result};

/// Locks a store, as opening it does, in order to salvage it.
pub fn salvage(fs: Arc<dyn FileSystem>, layout: &Layout) -> Result<Salvage> {
    let lock = lock_with_log(&*fs, layout)?;
    Ok(Salvage(Inspection::under(lock, fs, layout)?))
}

/// A store that is being salvaged.
pub struct Salvage(Inspection);

/// What is needed to write the checkpoint that ends a salvage.
pub struct Renewal {
    /// Its commit also moves the live pages out of the damaged files.
    pub checkpointer: Checkpointer,
    /// The start of the new log.
    pub cut: Cut,
    /// The folder with a copy of each damaged file.
    pub set_aside_in: PathBuf,
}

impl Salvage {
    /// What there is to salvage.
    pub fn inspection(&self) -> &Inspection {
        &self.0
    }

    /// Sets the `damaged` files aside, and starts a log beyond the one that `scan` has read.
    pub fn renew(
        &self,
        scan: &LogScan,
        damaged: &BTreeSet<PathBuf>,
        settings: &LogSettings,
    ) -> Result<Renewal> {
        let files = &self.0.files;
        let set_aside_in = files.set_aside(damaged)?;
        files.layout.copies(settings).iter().try_for_each(|copy| files.create_data_dir(copy))?;
        let position = Position::start_of(scan.unused_segment());
        Segment::create(files, position.segment, LogSettings::SEGMENT_BYTES_MIN)?;
        let cut = Cut { position, ..scan.end };
        // With room for one segment, none of the old ones is reused, and so no bad sector either.
        let settings = LogSettings { primary: 1, secondary: 0, ..*settings };
        let segments = Arc::new(Segments::find(files.clone(), settings, &cut)?);
        let mut checkpointer = Checkpointer::new(segments, self.0.pages().clone());
        let condemned = self.0.page_files().into_iter().filter(|file| damaged.contains(&file.path));
        checkpointer.condemned = condemned.map(|file| file.id).collect();
        Ok(Renewal { checkpointer, cut, set_aside_in })
    }
}
