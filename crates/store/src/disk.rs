//! The real file system.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io;
use std::ops::Range;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::fcntl::{
    FallocateFlags, FcntlArg, PosixFadviseAdvice, fallocate, fcntl, posix_fadvise, posix_fallocate,
};
use nix::libc;
use nix::sys::statvfs::statvfs;

use crate::{Access, File, FileSystem};

const FILE_MODE: u32 = 0o600;
const FOLDER_MODE: u32 = 0o700;

/// How long an open waits for a file descriptor, and how often it tries.
const DESCRIPTOR_PATIENCE: Duration = Duration::from_secs(60);
const DESCRIPTOR_RETRY: Duration = Duration::from_millis(10);

/// The operating system's file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Disk {
    /// Whether [`FileSystem::try_lock`] would find the file locked. Asking never gets in its way.
    pub fn is_locked(path: &Path) -> io::Result<bool> {
        let file = match fs::File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
            other => other?,
        };
        let mut conflict = whole_file(libc::F_WRLCK);
        fcntl(&file, FcntlArg::F_OFD_GETLK(&mut conflict))?;
        Ok(libc::c_int::from(conflict.l_type) != libc::F_UNLCK)
    }
}

impl FileSystem for Disk {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn File>> {
        Ok(Box::new(patiently(|| match access {
            Access::Read => fs::File::open(path).map(DiskFile::buffered),
            Access::Create => {
                writable().create(true).truncate(true).open(path).map(DiskFile::buffered)
            }
            Access::Direct => DiskFile::direct(path, &writable()),
            Access::DirectRead => DiskFile::direct(path, OpenOptions::new().read(true)),
            Access::Update => writable().open(path).map(DiskFile::buffered),
        })?))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(FOLDER_MODE).create(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        patiently(|| fs::read_dir(path))?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into()))
            .collect()
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        patiently(|| fs::File::open(path))?.sync_all()
    }

    fn try_lock(&self, path: &Path) -> io::Result<Option<Box<dyn Send + Sync>>> {
        let file = patiently(|| writable().create(true).open(path))?;
        match fcntl(&file, FcntlArg::F_OFD_SETLK(&whole_file(libc::F_WRLCK))) {
            Ok(_) => Ok(Some(Box::new(LockedFile(file)))),
            Err(Errno::EAGAIN | Errno::EACCES) => Ok(None),
            Err(errno) => Err(errno.into()),
        }
    }

    fn lock_shared(&self, path: &Path) -> io::Result<Box<dyn Send + Sync>> {
        // Reading is enough for this lock, and is all that a backup's medium may allow.
        let file =
            patiently(|| fs::File::open(path).or_else(|_| writable().create(true).open(path)))?;
        fcntl(&file, FcntlArg::F_OFD_SETLKW(&whole_file(libc::F_RDLCK)))?;
        Ok(Box::new(LockedFile(file)))
    }

    fn free_bytes(&self, path: &Path) -> io::Result<u64> {
        let usage = statvfs(path)?;
        // Some network and memory file systems have no size, and report zeros.
        let is_unlimited = usage.blocks() == 0;
        let free_bytes = usage.blocks_available().saturating_mul(usage.fragment_size());
        Ok(if is_unlimited { u64::MAX } else { free_bytes })
    }
}

/// A process or a machine that has run out of descriptors soon has one again. To fail would stop the
/// log, or have a sound page taken for a damaged one.
fn patiently<T>(mut open: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let start = Instant::now();
    loop {
        match open() {
            Err(error)
                if matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE))
                    && start.elapsed() < DESCRIPTOR_PATIENCE =>
            {
                thread::sleep(DESCRIPTOR_RETRY);
            }
            outcome => return outcome,
        }
    }
}

fn writable() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true).mode(FILE_MODE);
    options
}

struct DiskFile {
    file: fs::File,
    /// Whether a write is durable by the time that it returns.
    writes_through: bool,
}

impl DiskFile {
    fn buffered(file: fs::File) -> Self {
        Self { file, writes_through: false }
    }

    fn direct(path: &Path, options: &OpenOptions) -> io::Result<Self> {
        let opened = match options.clone().custom_flags(libc::O_DIRECT | libc::O_DSYNC).open(path) {
            Ok(file) => Self { file, writes_through: true },
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
                Self::buffered(options.open(path)?)
            }
            Err(error) => return Err(error),
        };
        // After a failed sync, Linux keeps pages that never reached the disk and calls them clean.
        // Recovery must not see those, and cached pages would also slow direct writes down.
        posix_fadvise(&opened.file, 0, 0, PosixFadviseAdvice::POSIX_FADV_DONTNEED)?;
        Ok(opened)
    }
}

impl File for DiskFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(buffer, offset)
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all_at(bytes, offset)
    }

    fn allocate(&self, length: u64) -> io::Result<()> {
        Ok(posix_fallocate(&self.file, 0, length as libc::off_t)?)
    }

    fn punch_hole(&self, offsets: Range<u64>) -> io::Result<()> {
        let mode = FallocateFlags::FALLOC_FL_PUNCH_HOLE | FallocateFlags::FALLOC_FL_KEEP_SIZE;
        let length = offsets.end - offsets.start;
        Ok(fallocate(&self.file, mode, offsets.start as libc::off_t, length as libc::off_t)?)
    }

    fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    fn write_durably_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.write_at(offset, bytes)?;
        if self.writes_through { Ok(()) } else { self.sync() }
    }
}

/// Holds an open file description lock. Unlike a POSIX lock, it also excludes the rest of this
/// process; unlike `flock`, it can be tested without being taken.
struct LockedFile(fs::File);

impl Drop for LockedFile {
    fn drop(&mut self) {
        // Closing releases the lock too, but not while a child that another thread is starting
        // still shares the descriptor.
        let _ = fcntl(&self.0, FcntlArg::F_OFD_SETLK(&whole_file(libc::F_UNLCK)));
    }
}

fn whole_file(lock_type: libc::c_int) -> libc::flock {
    libc::flock {
        l_type: lock_type as libc::c_short,
        l_whence: libc::SEEK_SET as libc::c_short,
        l_start: 0,
        l_len: 0,
        l_pid: 0,
    }
}
