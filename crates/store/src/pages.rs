//! Pages: immutable pieces of data that a checkpoint has moved out of the log.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;
use crc32c::crc32c;
use parking_lot::RwLock;

use crate::error::MISSING;
use crate::file::{FILE_HEADER_BYTES, Files, Magic, NamedFile, seal, unseal};
use crate::{Access, Error, Layout, Result};

const PAGE_HEADER_BYTES: usize = 28;

/// Names a page. The caller chooses it, and never uses it for another.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize,
)]
pub struct PageId(pub u64);

/// Reads the pages of the last complete checkpoint, from any thread.
#[derive(Clone)]
pub struct PageReader {
    files: Arc<Files>,
    catalogue: Arc<RwLock<Arc<Catalogue>>>,
}

impl PageReader {
    pub(crate) fn new(files: Arc<Files>, catalogue: Catalogue) -> Self {
        Self { files, catalogue: Arc::new(RwLock::new(Arc::new(catalogue))) }
    }

    /// Reads and verifies a page. `None` means that it is not live: the checkpoint that writes it
    /// has yet to commit, or a later one has dropped it.
    pub fn read(&self, id: PageId) -> Result<Option<Bytes>> {
        let Some(location) = self.locate(id) else { return Ok(None) };
        match location.read(&self.files, &self.files.layout, id) {
            // A checkpoint has given its space back in the meantime.
            Err(_) if self.locate(id).is_none() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Opens a live page, for a caller that wants a small part and verifies it itself. Parts are cut
    /// short at the page's end. `None` means that [`read`](Self::read) has more to say.
    pub fn unverified(&self, id: PageId) -> Option<impl Fn(Range<usize>) -> Option<Vec<u8>>> {
        let Location { file, offset, length } = self.locate(id)?;
        let path = self.files.layout.page_file(file);
        let (file, _) = self.files.open(path, Access::Read, Magic::PAGES).ok()?;
        Some(move |part: Range<usize>| {
            let mut bytes = vec![0; part.end.min(length as usize).checked_sub(part.start)?];
            file.read_at(offset + (PAGE_HEADER_BYTES + part.start) as u64, &mut bytes).ok()?;
            Some(bytes)
        })
    }

    /// The size of a live page.
    pub fn length(&self, id: PageId) -> Option<usize> {
        self.locate(id).map(|location| location.length as usize)
    }

    /// The owner of a live page.
    pub fn owner(&self, id: PageId) -> Option<u64> {
        self.locate(id).map(|location| location.file.owner)
    }

    /// The size of each owner's live pages.
    pub fn bytes_by_owner(&self) -> BTreeMap<u64, u64> {
        let mut totals = BTreeMap::new();
        for location in self.catalogue().pages.values() {
            *totals.entry(location.file.owner).or_default() += u64::from(location.length);
        }
        totals
    }

    /// The live pages, file by file.
    pub fn live(&self) -> Vec<PageId> {
        self.catalogue().files().into_values().flatten().map(|(id, _)| id).collect()
    }

    pub(crate) fn catalogue(&self) -> Arc<Catalogue> {
        self.catalogue.read().clone()
    }

    pub(crate) fn replace_catalogue(&self, catalogue: Arc<Catalogue>) {
        *self.catalogue.write() = catalogue;
    }

    fn locate(&self, id: PageId) -> Option<Location> {
        self.catalogue.read().pages.get(&id).copied()
    }
}

/// Precedes each page, so that a page file can be understood without the checkpoint.
#[derive(PartialEq, Eq, BorshSerialize, BorshDeserialize)]
struct PageHeader {
    owner: u64,
    id: PageId,
    length: u32,
    checksum: u32,
}

impl PageHeader {
    fn new(owner: u64, id: PageId, contents: &[u8]) -> Self {
        Self { owner, id, length: contents.len() as u32, checksum: crc32c(contents) }
    }
}

/// Names a page file. No two files share a number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(crate) struct PageFileId {
    pub(crate) owner: u64,
    pub(crate) number: u64,
}

/// Where a page is.
#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub(crate) struct Location {
    pub(crate) file: PageFileId,
    pub(crate) offset: u64,
    pub(crate) length: u32,
}

impl Location {
    pub(crate) fn end(&self) -> u64 {
        self.offset + PAGE_HEADER_BYTES as u64 + u64::from(self.length)
    }

    /// Opens the file anew each time. That costs little beside reading a page, and a deep queue
    /// then holds no descriptors.
    pub(crate) fn read(&self, files: &Files, layout: &Layout, id: PageId) -> Result<Bytes> {
        let Self { file: file_id, offset, length } = *self;
        let file = match NamedFile::open(&*files.fs, layout.page_file(file_id), Access::Read) {
            Err(Error::Missing { file }) => {
                return Err(Error::Damaged { file, offset, problem: MISSING });
            }
            other => other?,
        };
        // A page proves itself, so it is good even if its file's header or length is not.
        match files.check(&file, Magic::PAGES) {
            Ok(_) | Err(Error::Damaged { .. }) => {}
            Err(error) => return Err(error),
        }
        if self.end() > file.size()? {
            return Err(file.wrong_length(offset));
        }
        let mut bytes = vec![0; PAGE_HEADER_BYTES + length as usize];
        file.read_at(offset, &mut bytes)?;
        let (header, contents) = bytes.split_at(PAGE_HEADER_BYTES);
        match unseal::<PageHeader>(header) {
            Some((header, _)) if header == PageHeader::new(file_id.owner, id, contents) => {
                Ok(Bytes::from(bytes).slice(PAGE_HEADER_BYTES..))
            }
            _ => Err(file.damaged(offset, "a page fails its checksum or is in the wrong place")),
        }
    }
}

/// The live pages of a checkpoint.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct Catalogue {
    pub(crate) next_file_number: u64,
    pub(crate) pages: BTreeMap<PageId, Location>,
}

impl Catalogue {
    /// The files that hold a live page, each with those pages in the order of their offsets.
    pub(crate) fn files(&self) -> BTreeMap<PageFileId, Vec<(PageId, Location)>> {
        let mut files = BTreeMap::<_, Vec<_>>::new();
        for (&id, &location) in &self.pages {
            files.entry(location.file).or_default().push((id, location));
        }
        files.values_mut().for_each(|pages| pages.sort_by_key(|(_, location)| location.offset));
        files
    }
}

/// A page file that is being written, with its media image if it has one.
pub(crate) struct PageFileWriter {
    pub(crate) id: PageFileId,
    copies: Vec<NamedFile>,
    file_bytes: u64,
}

impl PageFileWriter {
    pub(crate) fn create(
        files: &Files,
        id: PageFileId,
        paths: impl IntoIterator<Item = PathBuf>,
    ) -> Result<Self> {
        let copies = paths.into_iter().map(|path| files.create(path)).collect::<Result<_>>()?;
        Ok(Self { id, copies, file_bytes: FILE_HEADER_BYTES as u64 })
    }

    pub(crate) fn write(&mut self, id: PageId, contents: &[u8]) -> Result<Location> {
        self.write_at(self.file_bytes, id, contents)
    }

    /// Writes a page at or beyond the end of the file.
    pub(crate) fn write_at(
        &mut self,
        offset: u64,
        id: PageId,
        contents: &[u8],
    ) -> Result<Location> {
        let length = u32::try_from(contents.len()).map_err(|_| Error::TooLarge)?;
        let location = Location { file: self.id, offset, length };
        let mut header = [0; PAGE_HEADER_BYTES];
        seal(&PageHeader::new(self.id.owner, id, contents), &mut header);
        for file in &self.copies {
            file.write_at(offset, &header)?;
            file.write_at(offset + PAGE_HEADER_BYTES as u64, contents)?;
        }
        self.file_bytes = location.end();
        Ok(location)
    }

    pub(crate) fn complete(self, files: &Files) -> Result<()> {
        self.copies.iter().try_for_each(|file| files.complete(file, Magic::PAGES, self.file_bytes))
    }
}
