//! Reads a store as it stands, whether or not another process is writing it.
//!
//! An inspection holds the readers' lock from before it reads the checkpoint. So that checkpoint's
//! pages and the log after it stay in place, however many newer checkpoints there are.

use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;

use crate::file::{Files, Magic};
use crate::lock::lock_for_reading;
use crate::manifest::Manifest;
use crate::pages::{Location, PageFileId};
use crate::{Access, Cut, Damage, FileSystem, Layout, Lock, LogScan, PageId, PageReader, Result};

/// Begins an inspection. Until its last handle is dropped, the store gives no disk space back.
pub fn inspect(fs: Arc<dyn FileSystem>, layout: &Layout) -> Result<Inspection> {
    let lock = lock_for_reading(&*fs, layout)?;
    Inspection::under(lock, fs, layout)
}

/// One checkpoint of a store, and the log after it.
pub struct Inspection {
    pub(crate) files: Arc<Files>,
    cut: Cut,
    pages: PageReader,
    state: Vec<u8>,
}

/// A file that holds live pages.
pub struct PageFile {
    pub(crate) id: PageFileId,
    pub(crate) path: PathBuf,
    pub(crate) pages: Vec<(PageId, Location)>,
    pub(crate) files: Arc<Files>,
    pub(crate) layout: Layout,
}

impl Inspection {
    pub(crate) fn under(lock: Lock, fs: Arc<dyn FileSystem>, layout: &Layout) -> Result<Self> {
        let (identity, Manifest { cut, catalogue, state }) =
            Manifest::read(&*fs, layout.checkpoint())?;
        let files = Files::new(fs, layout, identity, lock);
        let pages = PageReader::new(files.clone(), catalogue);
        Ok(Self { files, cut, pages, state })
    }

    /// The state that the checkpoint holds.
    pub fn state(&self) -> &[u8] {
        &self.state
    }

    /// The checkpoint's pages.
    pub fn pages(&self) -> &PageReader {
        &self.pages
    }

    /// The checkpoint's pages by file, those of each owner together.
    pub fn page_files(&self) -> Vec<PageFile> {
        self.page_files_in(&self.files.layout)
    }

    /// The media images of those files, in the same order.
    pub fn images(&self) -> Vec<PageFile> {
        self.page_files_in(&self.files.layout.images())
    }

    /// What is wrong with the media image of the checkpoint itself.
    pub fn checkpoint_image_flaw(&self) -> Result<Option<Damage>> {
        let read = Manifest::read(&*self.files.fs, self.files.layout.images().checkpoint());
        read.err().map(|error| error.into_damage()).transpose()
    }

    /// The log after the checkpoint, as far as it has been written by now.
    pub fn log(&self) -> Result<LogScan> {
        LogScan::new(self.files.clone(), self.cut)
    }

    fn page_files_in(&self, layout: &Layout) -> Vec<PageFile> {
        let file = |(id, pages)| PageFile {
            id,
            path: layout.page_file(id),
            pages,
            files: self.files.clone(),
            layout: layout.clone(),
        };
        self.pages.catalogue().files().into_iter().map(file).collect()
    }
}

impl PageFile {
    /// Whose pages it holds.
    pub fn owner(&self) -> u64 {
        self.id.owner
    }

    /// The size of its live pages.
    pub fn live_bytes(&self) -> u64 {
        self.pages.iter().map(|(_, location)| u64::from(location.length)).sum()
    }

    /// What is wrong with the file as a whole: it is missing, or has a bad header or length.
    pub fn flaw(&self) -> Result<Option<Damage>> {
        let opened = self.files.open(self.path.clone(), Access::Read, Magic::PAGES);
        opened.err().map(|error| error.into_damage()).transpose()
    }

    /// Reports one of its pages for a fault that only its owner can see.
    pub fn damaged(&self, page: PageId, problem: &'static str) -> Damage {
        let offset = self.pages.iter().find(|(id, _)| *id == page).map_or(0, |(_, at)| at.offset);
        Damage { file: self.path.clone(), offset, problem }
    }

    /// Reads and verifies each live page.
    pub fn read(&self) -> impl Iterator<Item = (PageId, Result<Bytes>)> {
        self.pages.iter().map(|&(id, location)| (id, location.read(&self.files, &self.layout, id)))
    }
}
