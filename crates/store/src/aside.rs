//! Keeps a copy of damaged files before a repair replaces them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::batch::BATCH_BYTES_MAX;
use crate::error::Context;
use crate::file::{Files, NamedFile};
use crate::{Access, Error, Result};

impl Files {
    /// Copies what is left of each file into a new folder, which is returned.
    pub(crate) fn set_aside(&self, damaged: &BTreeSet<PathBuf>) -> Result<PathBuf> {
        let names = self.list(&self.layout.data_dir)?;
        let name =
            (1..).map(|number| format!("damaged-{number}")).find(|name| !names.contains(name));
        let folder = self.layout.data_dir.join(name.expect("some number is unused"));
        self.fs.create_dir(&folder).context("create", &folder)?;
        for path in damaged {
            match NamedFile::open(&*self.fs, path.clone(), Access::Read) {
                Err(Error::Missing { .. }) => {}
                other => self.copy_what_is_left(&other?, &folder)?,
            }
        }
        self.sync_dir(&folder)?;
        self.sync_dir(&self.layout.data_dir)?;
        Ok(folder)
    }

    fn copy_what_is_left(&self, file: &NamedFile, folder: &Path) -> Result<()> {
        let name = file.path.file_name().expect("a file has a name");
        let (copy, size) = (self.create(folder.join(name))?, file.size()?);
        let mut buffer = vec![0; BATCH_BYTES_MAX];
        for offset in (0..size).step_by(BATCH_BYTES_MAX) {
            let piece = &mut buffer[..(size - offset).min(BATCH_BYTES_MAX as u64) as usize];
            file.read_what_is_left(offset, piece)?;
            copy.write_at(offset, piece)?;
        }
        copy.sync()
    }
}
