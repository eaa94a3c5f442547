//! Gives back the space that a durable checkpoint no longer needs.
//!
//! Nothing here has to happen, or to be durable: whatever a crash or a reader prevents is done
//! after a later checkpoint.

use std::collections::BTreeSet;

use crate::aligned::BLOCK_BYTES;
use crate::error::Context;
use crate::file::{FILE_HEADER_BYTES, Files, NamedFile};
use crate::pages::{Catalogue, Location, PageFileId};
use crate::{Access, Layout, PageId, Result};

/// Proof that no backup or other reader is at work on an older checkpoint.
pub(crate) struct Tidying<'a> {
    files: &'a Files,
    _guard: Box<dyn Send + Sync>,
}

impl<'a> Tidying<'a> {
    /// Gives `None` while there is a reader.
    pub(crate) fn begin(files: &'a Files) -> Result<Option<Self>> {
        let path = files.layout.readers_lock();
        let guard = files.fs.try_lock(&path).context("lock", &path)?;
        Ok(guard.map(|guard| Self { files, _guard: guard }))
    }

    /// Deletes the page files that have no live page, and makes holes of the dead pages in the
    /// `thinned` ones.
    pub(crate) fn drop_dead_pages(
        &self,
        layout: &Layout,
        catalogue: &Catalogue,
        thinned: &BTreeSet<PageFileId>,
    ) -> Result<()> {
        let live = catalogue.files();
        let names = self.files.list(&layout.pages_dir())?;
        for id in names.iter().filter_map(|name| layout.parse_page_file(name)) {
            match live.get(&id) {
                None => self.files.remove(&layout.page_file(id))?,
                // Not every file system has holes, and the file may be damaged. Either way the
                // space comes back with the file's last page.
                Some(pages) if thinned.contains(&id) => _ = self.punch_around(layout, id, pages),
                Some(_) => {}
            }
        }
        Ok(())
    }

    /// Only blocks that are wholly dead are touched, so a crash cannot tear a live page.
    fn punch_around(
        &self,
        layout: &Layout,
        id: PageFileId,
        live: &[(PageId, Location)],
    ) -> Result<()> {
        const BLOCK: u64 = BLOCK_BYTES as u64;
        let file = NamedFile::open(&*self.files.fs, layout.page_file(id), Access::Update)?;
        let starts = live.iter().map(|(_, page)| page.end());
        let ends = live.iter().map(|(_, page)| page.offset).chain([file.size()?]);
        for (start, end) in [FILE_HEADER_BYTES as u64].into_iter().chain(starts).zip(ends) {
            let blocks = start.next_multiple_of(BLOCK)..end - end % BLOCK;
            if !blocks.is_empty() {
                file.punch_hole(blocks)?;
            }
        }
        Ok(())
    }
}
