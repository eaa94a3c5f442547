//! Keeps an instance that has lost its lock from doing harm to a shared store.
//!
//! A network file system takes a lock from a machine that is silent for too long, and does not tell
//! the process. So each instance writes a token of its own to the *fence* file before it reads
//! anything, and all its file access goes through here.
//!
//! | Act | Why a predecessor's is harmless |
//! |---|---|
//! | A write to the log | It counts only if the token is still there afterwards, and then the successor has yet to read the log |
//! | Opening a file to write | The same. The successor's segments and page files have other numbers |
//! | A rename | Drafts carry their writer's token, and the successor first deletes them and the spent segments |
//! | A deletion | The token is checked after the file was chosen, so it is one that was dead before the take-over |

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::aligned::{AlignedBuffer, BLOCK_BYTES};
use crate::error::Context;
use crate::layout::DRAFT;
use crate::{Access, Error, File, FileSystem, Layout, Result};

/// The drafts that a store makes, by the start of their names.
const DRAFTS: [&str; 3] = ["checkpoint.", "segment.", "torn."];

/// One instance's claim to a shared store.
#[derive(Clone)]
pub struct Fence(Arc<Claim>);

struct Claim {
    fs: Arc<dyn FileSystem>,
    /// Read past the cache, so that the file server is asked each time.
    file: Box<dyn File>,
    token: u64,
    layout: Layout,
}

/// Whether a store has ever been [taken over](crate::take_over), and so always must be.
pub fn is_shared(fs: &dyn FileSystem, layout: &Layout) -> bool {
    fs.open(&layout.fence(), Access::Read).is_ok()
}

impl Fence {
    /// The caller holds the store's lock.
    pub(crate) fn raise(fs: Arc<dyn FileSystem>, layout: &Layout) -> Result<Self> {
        let path = layout.fence();
        let token = getrandom::u64().map_err(|error| io::Error::other(error.to_string()));
        let token = token.context("choose a token for", &path)?;
        if !is_shared(&*fs, layout) {
            fs.open(&path, Access::Create).context("create", &path)?;
            fs.sync_dir(&layout.data_dir).context("sync", &layout.data_dir)?;
        }
        // It is overwritten in place, because the predecessor has this very file open.
        let file = fs.open(&path, Access::Direct).context("open", &path)?;
        let mut block = AlignedBuffer::zeroed(BLOCK_BYTES);
        block[..size_of::<u64>()].copy_from_slice(&token.to_le_bytes());
        file.write_durably_at(0, &block).context("write", &path)?;

        let is_draft = |name: &&String| {
            name.ends_with(DRAFT) && DRAFTS.iter().any(|start| name.starts_with(start))
        };
        for folder in [&layout.data_dir, &layout.log_dir, &layout.images().data_dir] {
            let names = match fs.list(folder) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                other => other.context("list", folder)?,
            };
            for draft in names.iter().filter(is_draft).map(|name| folder.join(name)) {
                match fs.remove(&draft) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                    other => other.context("delete", &draft)?,
                }
            }
        }
        Ok(Self(Arc::new(Claim { fs, file, token, layout: layout.clone() })))
    }

    /// Fails with [`Error::Superseded`] once another instance has taken over.
    pub fn check(&self) -> Result<()> {
        let Claim { file, token, layout, .. } = &*self.0;
        let mut block = AlignedBuffer::zeroed(BLOCK_BYTES);
        file.read_at(0, &mut block).map_err(|source| Error::Io {
            path: layout.fence(),
            operation: "read",
            source,
        })?;
        match block.starts_with(&token.to_le_bytes()) {
            true => Ok(()),
            false => Err(Error::Superseded { directory: layout.data_dir.clone() }),
        }
    }

    fn guard(&self) -> io::Result<()> {
        self.check().map_err(io::Error::other)
    }

    /// Gives a draft a name that no other instance uses.
    fn own(&self, path: &Path) -> PathBuf {
        match path.as_os_str().as_encoded_bytes().ends_with(DRAFT.as_bytes()) {
            true => path.with_extension(format!("{:016x}{DRAFT}", self.0.token)),
            false => path.to_owned(),
        }
    }
}

impl FileSystem for Fence {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn File>> {
        if matches!(access, Access::Read | Access::DirectRead) {
            return self.0.fs.open(&self.own(path), access);
        }
        self.guard()?;
        let file = self.0.fs.open(&self.own(path), access)?;
        self.guard()?;
        Ok(Box::new(FencedFile { file, fence: self.clone() }))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.guard()?;
        self.0.fs.rename(&self.own(from), to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.guard()?;
        self.0.fs.remove(&self.own(path))
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        self.0.fs.create_dir(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        self.0.fs.list(path)
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        self.0.fs.sync_dir(path)
    }

    fn try_lock(&self, path: &Path) -> io::Result<Option<Box<dyn Send + Sync>>> {
        self.0.fs.try_lock(path)
    }

    fn lock_shared(&self, path: &Path) -> io::Result<Box<dyn Send + Sync>> {
        self.0.fs.lock_shared(path)
    }

    fn free_bytes(&self, path: &Path) -> io::Result<u64> {
        self.0.fs.free_bytes(path)
    }
}

struct FencedFile {
    file: Box<dyn File>,
    fence: Fence,
}

impl File for FencedFile {
    fn size(&self) -> io::Result<u64> {
        self.file.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file.read_at(offset, buffer)
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.file.write_at(offset, bytes)
    }

    fn allocate(&self, length: u64) -> io::Result<()> {
        self.file.allocate(length)
    }

    fn punch_hole(&self, offsets: Range<u64>) -> io::Result<()> {
        self.file.punch_hole(offsets)
    }

    fn sync(&self) -> io::Result<()> {
        self.file.sync()
    }

    fn write_durably_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.file.write_durably_at(offset, bytes)?;
        self.fence.guard()
    }
}
