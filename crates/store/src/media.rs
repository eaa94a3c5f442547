//! Media recovery: rebuilds a file from its image in a linear log, or an image from its file.
//!
//! A file and its image have the same pages at the same offsets. So the one can take the other's
//! place in one rename, even under a running queue manager.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::error::Context;
use crate::file::Files;
use crate::lock::lock_with_log;
use crate::manifest::Manifest;
use crate::pages::PageFileWriter;
use crate::{Error, FileSystem, Layout, PageFile, Result};

/// Which way to copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the data folder to the log's.
    ToImage,
    /// From the log's folder to the data folder.
    FromImage,
}

impl Direction {
    /// Orders a file and its image as the source and the target.
    pub fn order<T>(self, file: T, image: T) -> (T, T) {
        match self {
            Self::ToImage => (file, image),
            Self::FromImage => (image, file),
        }
    }
}

/// Replaces the checkpoint file or its image if that is damaged, and tells whether it was. Only
/// then must the store be closed.
pub fn mend_checkpoint(
    fs: Arc<dyn FileSystem>,
    layout: &Layout,
    direction: Direction,
) -> Result<bool> {
    let (source, target) = direction.order(layout.clone(), layout.images());
    let Err(error) = Manifest::read(&*fs, target.checkpoint()) else { return Ok(false) };
    error.into_damage()?;
    let lock = lock_with_log(&*fs, layout)?;
    let (identity, manifest) = Manifest::read(&*fs, source.checkpoint())?;
    let files = Files::new(fs, layout, identity, lock);
    files.create_data_dir(&target)?;
    Manifest::draft(&files, &target, manifest.cut, &manifest.catalogue, &manifest.state)?;
    Manifest::publish(&files, &target)?;
    Ok(true)
}

impl PageFile {
    /// Rebuilds this file if it is damaged, with the help of its other copy, and tells whether it
    /// was. A page that is damaged in both is an error, which comes after the rest are mended.
    pub fn mend_from(&self, other: &Self) -> Result<bool> {
        assert!(self.id == other.id, "a file is mended from its own copy");
        if self.flaw()?.is_none() && self.read().all(|(_, page)| page.is_ok()) {
            return Ok(false);
        }
        let files = &self.files;
        // Two at once would share a draft.
        let (lock, directory) = (files.layout.menders_lock(), files.layout.data_dir.clone());
        let _lock =
            files.fs.try_lock(&lock).context("lock", &lock)?.ok_or(Error::Locked { directory })?;
        files.create_data_dir(&self.layout)?;
        let draft = self.layout.page_file_draft();
        let mut writer = PageFileWriter::create(files, self.id, [draft.clone()])?;
        let mut lost = None;
        for &(id, location) in &self.pages {
            let read = |copy: &Self| location.read(files, &copy.layout, id);
            match read(other).or_else(|error| error.into_damage().and_then(|_| read(self))) {
                Ok(page) => _ = writer.write_at(location.offset, id, &page)?,
                Err(error) => _ = lost.get_or_insert(error.into_damage()?),
            }
        }
        writer.complete(files)?;
        if lost.is_some() {
            // What is left of that page is kept, for whoever wants to pick through it.
            files.set_aside(&BTreeSet::from([self.path.clone()]))?;
        }
        files.rename_durably(&draft, &self.path)?;
        lost.map_or(Ok(true), |damage| Err(damage.into()))
    }
}
