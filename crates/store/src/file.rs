//! What all of a store's files have in common: a header that says what they are, whose they are
//! and how long they should be, and errors that name them.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use crc32c::crc32c;
use nix::libc;

use crate::aligned::{AlignedBuffer, BLOCK_BYTES};
use crate::error::{Context, UNREADABLE};
use crate::{Access, Error, File, FileSystem, Layout, Lock, Result};

const FORMAT_VERSION: u32 = 1;
pub(crate) const FILE_HEADER_BYTES: usize = 40;
pub(crate) const CHECKSUM_BYTES: usize = 4;

/// Tells one store's files and batches from another's. It is random and never leaves the disk, so
/// the sender of a message cannot make its body pass for a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Identity([u8; 16]);

impl Identity {
    pub(crate) fn random() -> io::Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self(bytes))
    }
}

/// The first bytes of each kind of file.
#[derive(Clone, Copy, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Magic([u8; 8]);

impl Magic {
    pub(crate) const CHECKPOINT: Self = Self(*b"QUAYCKPT");
    pub(crate) const PAGES: Self = Self(*b"QUAYPAGE");
    pub(crate) const SEGMENT: Self = Self(*b"QUAYSEGM");
    pub(crate) const TORN: Self = Self(*b"QUAYTORN");
}

/// Every version of the format keeps this layout, so that a newer file is not taken for damage.
#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct FileHeader {
    magic: Magic,
    version: u32,
    pub(crate) identity: Identity,
    pub(crate) file_bytes: u64,
}

/// Encodes `value` and then its checksum, which together must fill `bytes`.
pub(crate) fn seal(value: &impl BorshSerialize, bytes: &mut [u8]) -> u32 {
    let (body, trailer) = bytes.split_at_mut(bytes.len() - CHECKSUM_BYTES);
    let mut rest = &mut *body;
    value.serialize(&mut rest).expect("the value fits its space");
    assert!(rest.is_empty(), "the value fills its space");
    let checksum = crc32c(body);
    trailer.copy_from_slice(&checksum.to_le_bytes());
    checksum
}

/// The value and the checksum that [`seal`] wrote, if they are intact.
pub(crate) fn unseal<T: BorshDeserialize>(bytes: &[u8]) -> Option<(T, u32)> {
    let (body, trailer) = bytes.split_last_chunk()?;
    let checksum = u32::from_le_bytes(*trailer);
    if crc32c(body) != checksum {
        return None;
    }
    Some((borsh::from_slice(body).ok()?, checksum))
}

/// An open file that knows its name.
pub(crate) struct NamedFile {
    file: Box<dyn File>,
    pub(crate) path: PathBuf,
}

impl NamedFile {
    pub(crate) fn open(fs: &dyn FileSystem, path: PathBuf, access: Access) -> Result<Self> {
        let file = match access {
            Access::Create => fs.open(&path, access).context("create", &path)?,
            _ => fs.open(&path, access).required("open", &path)?,
        };
        Ok(Self { file, path })
    }

    /// Reads the header, and checks all that it says but the identity.
    pub(crate) fn header(&self, magic: Magic) -> Result<FileHeader> {
        let (header, size) = (self.header_of_any_length(magic)?, self.size()?);
        if header.file_bytes != size {
            return Err(self.wrong_length(size.min(header.file_bytes)));
        }
        Ok(header)
    }

    /// Reads the header of a file that may have been cut short.
    pub(crate) fn header_of_any_length(&self, magic: Magic) -> Result<FileHeader> {
        let size = self.size()?;
        let least = if magic == Magic::SEGMENT { BLOCK_BYTES } else { FILE_HEADER_BYTES };
        if size < least as u64 {
            return Err(self.wrong_length(size));
        }
        let mut bytes = AlignedBuffer::zeroed(least);
        self.read_at(0, &mut bytes)?;
        let Some((header, _)) = unseal::<FileHeader>(&bytes[..FILE_HEADER_BYTES]) else {
            return Err(self.damaged(0, "its header fails its checksum"));
        };
        if header.version > FORMAT_VERSION {
            let file = self.path.clone();
            Err(Error::NewerFormat { file, found: header.version, supported: FORMAT_VERSION })
        } else if header.magic != magic {
            Err(self.damaged(0, "it is not the kind of file that its name says"))
        } else {
            Ok(header)
        }
    }

    pub(crate) fn size(&self) -> Result<u64> {
        self.file.size().context("measure", &self.path)
    }

    pub(crate) fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        match self.file.read_at(offset, buffer) {
            Err(error) if error.raw_os_error() == Some(libc::EIO) => {
                Err(self.damaged(offset, UNREADABLE))
            }
            other => other.context("read", &self.path),
        }
    }

    /// Reads zeros in place of the blocks that are unreadable or cut off, and returns the offset
    /// of the last of those.
    pub(crate) fn read_what_is_left(&self, offset: u64, buffer: &mut [u8]) -> Result<Option<u64>> {
        if self.read_at(offset, buffer).is_ok() {
            return Ok(None);
        }
        let (size, mut last) = (self.size()?, None);
        for (offset, block) in (offset..).step_by(BLOCK_BYTES).zip(buffer.chunks_mut(BLOCK_BYTES)) {
            let is_there = offset + block.len() as u64 <= size;
            match is_there.then(|| self.read_at(offset, block)) {
                Some(Ok(())) => continue,
                None | Some(Err(Error::Damaged { .. })) => block.fill(0),
                Some(Err(error)) => return Err(error),
            }
            last = Some(offset);
        }
        Ok(last)
    }

    pub(crate) fn punch_hole(&self, offsets: Range<u64>) -> Result<()> {
        self.file.punch_hole(offsets).context("shrink", &self.path)
    }

    pub(crate) fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.file.write_at(offset, bytes).context("write", &self.path)
    }

    pub(crate) fn write_durably_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.file.write_durably_at(offset, bytes).context("write", &self.path)
    }

    pub(crate) fn sync(&self) -> Result<()> {
        self.file.sync().context("sync", &self.path)
    }

    pub(crate) fn damaged(&self, offset: u64, problem: &'static str) -> Error {
        Error::Damaged { file: self.path.clone(), offset, problem }
    }

    pub(crate) fn wrong_length(&self, offset: u64) -> Error {
        self.damaged(offset, "it is not as long as it was written")
    }
}

/// The files of one locked store. Every handle shares this, so the last one releases the lock.
pub(crate) struct Files {
    pub(crate) fs: Arc<dyn FileSystem>,
    pub(crate) layout: Layout,
    pub(crate) identity: Identity,
    _lock: Lock,
}

impl Files {
    pub(crate) fn new(
        fs: Arc<dyn FileSystem>,
        layout: &Layout,
        identity: Identity,
        lock: Lock,
    ) -> Arc<Self> {
        Arc::new(Self { fs, layout: layout.clone(), identity, _lock: lock })
    }

    /// Opens one of this store's files and checks its header. Also returns its length.
    pub(crate) fn open(
        &self,
        path: PathBuf,
        access: Access,
        magic: Magic,
    ) -> Result<(NamedFile, u64)> {
        let file = NamedFile::open(&*self.fs, path, access)?;
        let file_bytes = self.check(&file, magic)?;
        Ok((file, file_bytes))
    }

    /// Checks all that a file's header says, and returns its length.
    pub(crate) fn check(&self, file: &NamedFile, magic: Magic) -> Result<u64> {
        let header = file.header(magic)?;
        if header.identity != self.identity {
            return Err(Error::Foreign { file: file.path.clone() });
        }
        Ok(header.file_bytes)
    }

    /// Starts a file, whose contents begin at [`FILE_HEADER_BYTES`].
    pub(crate) fn create(&self, path: PathBuf) -> Result<NamedFile> {
        NamedFile::open(&*self.fs, path, Access::Create)
    }

    /// Gives a new file its header, and makes everything but its name durable.
    pub(crate) fn complete(&self, file: &NamedFile, magic: Magic, file_bytes: u64) -> Result<()> {
        let header =
            FileHeader { magic, version: FORMAT_VERSION, identity: self.identity, file_bytes };
        let mut bytes = [0; FILE_HEADER_BYTES];
        seal(&header, &mut bytes);
        file.write_at(0, &bytes)?;
        file.sync()
    }

    /// Creates and completes a file whose contents are all at hand.
    pub(crate) fn write(&self, path: PathBuf, magic: Magic, contents: &[u8]) -> Result<()> {
        let file = self.create(path)?;
        file.write_at(FILE_HEADER_BYTES as u64, contents)?;
        self.complete(&file, magic, (FILE_HEADER_BYTES + contents.len()) as u64)
    }

    /// Sees to it that there is a folder for a checkpoint and its pages, in one that exists.
    pub(crate) fn create_data_dir(&self, layout: &Layout) -> Result<()> {
        let pages_dir = layout.pages_dir();
        self.fs.create_dir(&pages_dir).context("create", &pages_dir)?;
        pages_dir.ancestors().skip(1).take(2).try_for_each(|parent| self.sync_dir(parent))
    }

    pub(crate) fn rename_durably(&self, from: &Path, to: &Path) -> Result<()> {
        self.fs.rename(from, to).context("rename", from)?;
        self.sync_dir(to.parent().expect("a file is in a folder"))
    }

    pub(crate) fn remove(&self, path: &Path) -> Result<()> {
        match self.fs.remove(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            other => other.context("delete", path),
        }
    }

    pub(crate) fn list(&self, path: &Path) -> Result<Vec<String>> {
        self.fs.list(path).required("list", path)
    }

    pub(crate) fn sync_dir(&self, path: &Path) -> Result<()> {
        self.fs.sync_dir(path).context("sync", path)
    }
}
