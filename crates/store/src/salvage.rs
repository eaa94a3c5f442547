//! Gives a damaged store a new checkpoint and an empty log, in place.
//!
//! Damaged files are copied aside first, and the new checkpoint takes effect in one rename. So an
//! interrupted salvage has changed nothing, and can be repeated.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::batch::{BATCH_BYTES_MAX, Position};
use crate::error::Context;
use crate::file::NamedFile;
use crate::lock::lock_with_log;
use crate::segments::{Segment, Segments};
use crate::{
    Access, Checkpointer, Cut, Error, FileSystem, Inspection, Layout, LogScan, LogSettings, Result,
};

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
        let set_aside_in = self.set_aside(damaged)?;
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

    fn set_aside(&self, damaged: &BTreeSet<PathBuf>) -> Result<PathBuf> {
        let files = &self.0.files;
        let names = files.list(&files.layout.data_dir)?;
        let name =
            (1..).map(|number| format!("damaged-{number}")).find(|name| !names.contains(name));
        let folder = files.layout.data_dir.join(name.expect("some number is unused"));
        files.fs.create_dir(&folder).context("create", &folder)?;
        for path in damaged {
            match NamedFile::open(&*files.fs, path.clone(), Access::Read) {
                Err(Error::Missing { .. }) => {}
                other => self.copy_what_is_left(&other?, &folder)?,
            }
        }
        files.sync_dir(&folder)?;
        files.sync_dir(&files.layout.data_dir)?;
        Ok(folder)
    }

    fn copy_what_is_left(&self, file: &NamedFile, folder: &Path) -> Result<()> {
        let name = file.path.file_name().expect("a file has a name");
        let (copy, size) = (self.0.files.create(folder.join(name))?, file.size()?);
        let mut buffer = vec![0; BATCH_BYTES_MAX];
        for offset in (0..size).step_by(BATCH_BYTES_MAX) {
            let piece = &mut buffer[..(size - offset).min(BATCH_BYTES_MAX as u64) as usize];
            file.read_what_is_left(offset, piece)?;
            copy.write_at(offset, piece)?;
        }
        copy.sync()
    }
}
