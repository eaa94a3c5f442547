//! Gives up a damaged store whose contents a replica can fetch from elsewhere.
//!
//! Its files are renamed, and deleted only when the new copy is complete.

use std::io;
use std::path::{Path, PathBuf};

use crate::error::Context;
use crate::layout::DISCARDED;
use crate::lock::lock_with_log;
use crate::{Access, FileSystem, Layout, Result};

/// The steps of giving up the store at `layout`. Each can be repeated if it is interrupted.
pub struct Discard<'a> {
    /// Its disk.
    pub fs: &'a dyn FileSystem,
    /// Its folders.
    pub layout: &'a Layout,
}

impl Discard<'_> {
    /// Whether it is known to have a damaged page.
    pub fn is_marked(&self) -> bool {
        self.fs.open(&self.layout.damage_mark(), Access::Read).is_ok()
    }

    /// Notes, or takes back, that it has a damaged page.
    pub fn mark(&self, is_damaged: bool) -> Result<()> {
        let path = self.layout.damage_mark();
        match is_damaged {
            true => self.fs.open(&path, Access::Create).map(drop).context("create", &path),
            false => unless_missing(self.fs.remove(&path)).context("delete", &path),
        }
    }

    /// Sees to it that the store will not open again.
    pub fn condemn(&self) -> Result<()> {
        self.put_aside(&self.layout.checkpoint())?;
        self.fs.sync_dir(&self.layout.data_dir).context("sync", &self.layout.data_dir)
    }

    /// Makes way for a new store in the same folders. The old one must not be open.
    pub fn vacate(&self) -> Result<()> {
        let _lock = lock_with_log(self.fs, self.layout)?;
        self.condemn()?;
        self.put_aside(&self.layout.images().checkpoint())?;
        self.mark(false)?;
        let layout = self.layout;
        self.for_each_file(|name, path| {
            let is_stored =
                layout.parse_segment(name).is_some() || layout.parse_page_file(name).is_some();
            if is_stored { self.put_aside(path) } else { Ok(()) }
        })
    }

    /// Deletes what was put aside.
    pub fn finish(&self) -> Result<()> {
        self.for_each_file(|name, path| match name.ends_with(DISCARDED) {
            true => self.fs.remove(path).context("delete", path),
            false => Ok(()),
        })
    }

    /// A file that is there from an earlier, unfinished rebuild is the more valuable, and stays.
    fn put_aside(&self, path: &Path) -> Result<()> {
        let mut aside = path.as_os_str().to_owned();
        aside.push(DISCARDED);
        let aside = PathBuf::from(aside);
        let outcome = match self.fs.open(&aside, Access::Read) {
            Ok(_) => self.fs.remove(path),
            Err(_) => self.fs.rename(path, &aside),
        };
        unless_missing(outcome).context("put aside", path)
    }

    fn for_each_file(&self, act: impl Fn(&str, &Path) -> Result<()>) -> Result<()> {
        let (data, images) = (self.layout, self.layout.images());
        let folders = [
            &data.data_dir,
            &data.pages_dir(),
            &data.log_dir,
            &images.data_dir,
            &images.pages_dir(),
        ];
        for folder in folders {
            let names = match self.fs.list(folder) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                other => other.context("list", folder)?,
            };
            names.iter().try_for_each(|name| act(name, &folder.join(name)))?;
            self.fs.sync_dir(folder).context("sync", folder)?;
        }
        Ok(())
    }
}

fn unless_missing(outcome: io::Result<()>) -> io::Result<()> {
    outcome
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
