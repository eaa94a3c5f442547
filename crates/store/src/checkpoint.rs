//! Writes checkpoints, and gives back the space that they free.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::manifest::Manifest;
use crate::pages::{Catalogue, Location, PageFileId, PageFileWriter};
use crate::segments::Segments;
use crate::space::spend_reserves_if_full;
use crate::tidy::Tidying;
use crate::{Cut, Error, ITEM_BYTES_MAX, Layout, PageId, PageReader, Result};

/// Writes one checkpoint at a time, while the [`Log`](crate::Log) goes on in another thread.
pub struct Checkpointer {
    segments: Arc<Segments>,
    pages: PageReader,
    /// The data folder, and that of the media images if the log is linear.
    copies: Vec<Layout>,
    pub(crate) next_file_number: u64,
    /// The files that have lost a page since space was last given back.
    thinned: BTreeSet<PageFileId>,
    /// Damaged files, which the next checkpoint empties of their live pages.
    pub(crate) condemned: BTreeSet<PageFileId>,
    /// Set when a failure has left it unknown which checkpoint a restart would find.
    failed: bool,
}

impl Checkpointer {
    pub(crate) fn new(segments: Arc<Segments>, pages: PageReader) -> Self {
        let next_file_number = pages.catalogue().next_file_number;
        Self {
            copies: segments.files.layout.copies(&segments.settings),
            segments,
            pages,
            next_file_number,
            thinned: BTreeSet::new(),
            condemned: BTreeSet::new(),
            failed: false,
        }
    }

    /// Starts a checkpoint of the state as it was at `cut`.
    ///
    /// # Panics
    ///
    /// If `cut` is older than that of the last checkpoint, as that part of the log may be gone.
    pub fn begin(&mut self, cut: Cut) -> Checkpoint<'_> {
        assert!(cut.logged_bytes >= self.segments.checkpointed_bytes(), "cuts never go backwards");
        Checkpoint {
            previous: self.pages.catalogue(),
            failed: self.failed,
            checkpointer: self,
            cut,
            written: BTreeMap::new(),
            new_files: Vec::new(),
            writer: None,
        }
    }

    /// Goes on with a checkpoint that keeps none of the present pages, since its own come from
    /// another store. No other checkpoint may have been committed since `import` began.
    pub fn import(&mut self, cut: Cut, import: Import) -> Checkpoint<'_> {
        let mut checkpoint = self.begin(cut);
        checkpoint.previous = Arc::default();
        (checkpoint.written, checkpoint.new_files) = (import.written, import.new_files);
        checkpoint.writer = import.writer;
        checkpoint
    }

    /// Deletes the files of an import that will not be completed.
    pub fn abandon(&self, import: Import) {
        self.remove_page_files(&import.new_files);
    }

    fn remove_page_files(&self, ids: &[PageFileId]) {
        for copy in &self.copies {
            for &id in ids {
                // What cannot be deleted now is deleted after the next checkpoint.
                let _ = self.segments.files.remove(&copy.page_file(id));
            }
        }
    }

    /// Gives back what the checkpoint at `cut` has freed, unless a reader may still need it.
    fn tidy(&mut self, cut: &Cut) -> Result<()> {
        let files = &self.segments.files;
        let Some(tidying) = Tidying::begin(files)? else { return Ok(()) };
        self.segments.reclaim(cut)?;
        for copy in &self.copies {
            tidying.drop_dead_pages(copy, &self.pages.catalogue(), &self.thinned)?;
        }
        self.thinned.clear();
        Ok(())
    }
}

/// A checkpoint in the making. Dropping it abandons it, and leaves the last one in force.
///
/// One that finds the [disk full](Error::is_disk_full) deletes the reserves, and can be begun again.
pub struct Checkpoint<'a> {
    checkpointer: &'a mut Checkpointer,
    cut: Cut,
    previous: Arc<Catalogue>,
    written: BTreeMap<PageId, Location>,
    /// The files to delete if the checkpoint is abandoned.
    new_files: Vec<PageFileId>,
    writer: Option<PageFileWriter>,
    failed: bool,
}

/// The pages that have come so far of a checkpoint from another store.
#[derive(Default)]
pub struct Import {
    written: BTreeMap<PageId, Location>,
    new_files: Vec<PageFileId>,
    writer: Option<PageFileWriter>,
}

impl Import {
    /// Their ids.
    pub fn pages(&self) -> Vec<PageId> {
        self.written.keys().copied().collect()
    }
}

impl Checkpoint<'_> {
    /// Puts an [import](Checkpointer::import) aside until more pages have come.
    pub fn suspend(mut self) -> Import {
        Import {
            written: std::mem::take(&mut self.written),
            new_files: std::mem::take(&mut self.new_files),
            writer: self.writer.take(),
        }
    }

    /// Writes a page of up to [`ITEM_BYTES_MAX`] bytes, which can be read after the commit.
    ///
    /// Each run of pages with one `owner` gets a file of its own, so that damage stays within one
    /// queue, and a drained queue gives its disk back. After an I/O error, the checkpoint can only
    /// be abandoned.
    pub fn write_page(&mut self, owner: u64, id: PageId, bytes: &[u8]) -> Result<()> {
        self.check_usable()?;
        if bytes.len() > ITEM_BYTES_MAX {
            return Err(Error::TooLarge);
        }
        if self.locate(id).is_some() {
            return Err(Error::InvalidPage { id, problem: "was written twice" });
        }
        self.place(owner, id, bytes)
    }

    /// Has the next page start a new file, even if it has the same owner.
    pub fn end_file(&mut self) -> Result<()> {
        self.check_usable()?;
        let outcome = self.complete_file();
        self.failed = outcome.is_err();
        spend_reserves_if_full(&self.checkpointer.segments.files, outcome)
    }

    /// Atomically makes the checkpoint `state` and exactly the `live` pages, old and new. Then
    /// gives back the space of the other pages, and frees the log before the cut.
    ///
    /// After an error, a restart finds either checkpoint, whole, with the log that it needs. If the
    /// error came late enough for that to be the new one, later checkpoints get [`Error::Failed`].
    pub fn commit(mut self, state: &[u8], live: &[PageId]) -> Result<()> {
        self.check_usable()?;
        self.evacuate(live)?;
        let catalogue = Arc::new(self.catalogue_of(live)?);
        let segments = self.checkpointer.segments.clone();
        let files = &segments.files;
        spend_reserves_if_full(files, self.draft(&catalogue, state))?;

        // From here on, a restart may need the new files, whatever this call returns.
        self.new_files.clear();
        self.checkpointer.failed = true;
        self.checkpointer.copies.iter().try_for_each(|copy| Manifest::publish(files, copy))?;
        self.checkpointer.pages.replace_catalogue(catalogue.clone());
        segments.note_checkpoint(&self.cut);
        let known = self.previous.pages.iter().chain(&self.written);
        let dead = known.filter(|(id, _)| !catalogue.pages.contains_key(id));
        self.checkpointer.thinned.extend(dead.map(|(_, location)| location.file));
        self.checkpointer.tidy(&self.cut)?;
        self.checkpointer.failed = false;
        Ok(())
    }

    fn place(&mut self, owner: u64, id: PageId, bytes: &[u8]) -> Result<()> {
        let outcome = self.writer_for(owner).and_then(|writer| writer.write(id, bytes));
        self.failed = outcome.is_err();
        self.written
            .insert(id, spend_reserves_if_full(&self.checkpointer.segments.files, outcome)?);
        Ok(())
    }

    /// Makes everything durable that the new checkpoint needs, short of putting it in force.
    fn draft(&mut self, catalogue: &Catalogue, state: &[u8]) -> Result<()> {
        self.complete_file()?;
        let files = &self.checkpointer.segments.files;
        for copy in &self.checkpointer.copies {
            if !self.new_files.is_empty() {
                files.sync_dir(&copy.pages_dir())?;
            }
            Manifest::draft(files, copy, self.cut, catalogue, state)?;
        }
        Ok(())
    }

    fn evacuate(&mut self, live: &[PageId]) -> Result<()> {
        let files = self.checkpointer.segments.files.clone();
        for &id in live {
            if let Some(location) = self.locate(id)
                && self.checkpointer.condemned.contains(&location.file)
            {
                self.place(location.file.owner, id, &location.read(&files, &files.layout, id)?)?;
            }
        }
        Ok(())
    }

    fn check_usable(&self) -> Result<()> {
        if self.failed { Err(Error::Failed) } else { Ok(()) }
    }

    fn locate(&self, id: PageId) -> Option<Location> {
        self.written.get(&id).or_else(|| self.previous.pages.get(&id)).copied()
    }

    fn catalogue_of(&self, live: &[PageId]) -> Result<Catalogue> {
        let entry = |&id| match self.locate(id) {
            Some(location) => Ok((id, location)),
            None => {
                Err(Error::InvalidPage { id, problem: "is said to be live but does not exist" })
            }
        };
        let pages = live.iter().map(entry).collect::<Result<_>>()?;
        Ok(Catalogue { next_file_number: self.checkpointer.next_file_number, pages })
    }

    fn writer_for(&mut self, owner: u64) -> Result<&mut PageFileWriter> {
        let writer = match self.writer.take_if(|writer| writer.id.owner == owner) {
            Some(writer) => writer,
            None => {
                self.complete_file()?;
                let id = PageFileId { owner, number: self.checkpointer.next_file_number };
                self.checkpointer.next_file_number += 1;
                self.new_files.push(id);
                let paths = self.checkpointer.copies.iter().map(|copy| copy.page_file(id));
                PageFileWriter::create(&self.checkpointer.segments.files, id, paths)?
            }
        };
        Ok(self.writer.insert(writer))
    }

    fn complete_file(&mut self) -> Result<()> {
        let files = &self.checkpointer.segments.files;
        self.writer.take().map_or(Ok(()), |writer| writer.complete(files))
    }
}

impl Drop for Checkpoint<'_> {
    fn drop(&mut self) {
        self.checkpointer.remove_page_files(&self.new_files);
    }
}
