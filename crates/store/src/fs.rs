//! The seam between the store and the disk.

use std::io;
use std::ops::Range;
use std::path::Path;

/// Everything that the store asks of a disk. [`Disk`](crate::Disk) is the real one.
///
/// A change to a folder's entries is durable only after [`FileSystem::sync_dir`].
pub trait FileSystem: Send + Sync + 'static {
    /// Opens a file.
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn File>>;

    /// Gives a file a new name in the same folder, atomically replacing any file of that name.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;

    /// Deletes a file.
    fn remove(&self, path: &Path) -> io::Result<()>;

    /// Creates a folder and any missing parents, for the owner's use only.
    fn create_dir(&self, path: &Path) -> io::Result<()>;

    /// The names in a folder, in no particular order.
    fn list(&self, path: &Path) -> io::Result<Vec<String>>;

    /// Makes a folder's entries durable.
    fn sync_dir(&self, path: &Path) -> io::Result<()>;

    /// Locks a file, which is created if need be, until the returned guard is dropped or the
    /// process ends. `None` means that the lock is held already, perhaps by this process.
    fn try_lock(&self, path: &Path) -> io::Result<Option<Box<dyn Send + Sync>>>;

    /// Locks a file together with anybody else who shares it, and so makes
    /// [`FileSystem::try_lock`] fail. This waits for a lock that is not shared.
    fn lock_shared(&self, path: &Path) -> io::Result<Box<dyn Send + Sync>>;

    /// How much more this user may write to the file system that holds a folder.
    fn free_bytes(&self, path: &Path) -> io::Result<u64>;
}

/// What a file is opened for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Reading an existing file.
    Read,
    /// Writing a file from empty. Only its owner may use it.
    Create,
    /// Reading and overwriting an existing file, bypassing the cache. Offsets, lengths and buffer
    /// addresses must be multiples of 4 KiB.
    Direct,
    /// As [`Access::Direct`], for reading only.
    DirectRead,
    /// Changing an existing file.
    Update,
}

/// An open file.
pub trait File: Send + Sync {
    /// The file's length in bytes.
    fn size(&self) -> io::Result<u64>;

    /// Fills the whole of `buffer`.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// Writes the whole of `bytes`.
    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()>;

    /// Makes an empty file this long, with disk space behind all of it.
    fn allocate(&self, length: u64) -> io::Result<()>;

    /// Gives back the disk space of whole blocks of 4 KiB, which then read as zeros.
    fn punch_hole(&self, offsets: Range<u64>) -> io::Result<()>;

    /// Makes the file's contents and length durable, whoever wrote them.
    fn sync(&self) -> io::Result<()>;

    /// Writes the whole of `bytes` and makes them durable.
    fn write_durably_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.write_at(offset, bytes)?;
        self.sync()
    }
}
