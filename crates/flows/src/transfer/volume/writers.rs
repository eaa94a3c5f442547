//! Finds out whether a local file is still open for writing.
//!
//! The kernel tells a file's owner, and root, outright. For the files of other accounts, the
//! folder's events show a write that no close has followed.

use std::{
    collections::HashMap,
    ffi::{OsStr, OsString},
    io,
    mem::MaybeUninit,
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::ffi::OsStrExt,
    },
    path::Path,
    time::{Duration, Instant},
};

use rustix::fs::{
    OFlags,
    inotify::{self, CreateFlags, ReadFlags, WatchFlags},
};

use super::{Writers, local::open};

/// NFS, CIFS and SMB2 refuse leases for reasons of their own. FUSE, Ceph and 9P grant them without
/// knowing of writers on other machines.
const SHARED_FILE_SYSTEMS: [u32; 6] =
    [0x6969, 0xFF53_4D42, 0xFE53_4D42, 0x6573_5546, 0x00C3_6400, 0x0102_1997];

/// Linux's command that chooses the signal for a broken lease.
const F_SETSIG: libc::c_int = 10;

/// `truncate` changes a file with no close to follow, so an unclosed write is not held against a
/// file for ever.
const SILENCE_MAX: Duration = Duration::from_secs(3600);

/// A read lease is refused while anyone has the file open for writing.
#[allow(unsafe_code, reason = "no safe binding has leases")]
pub(super) fn by_lease(file: &Path) -> Writers {
    let Ok(file) = open(file, OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK) else {
        return Writers::Unknown;
    };
    if rustix::fs::fstatfs(&file).is_ok_and(|it| SHARED_FILE_SYSTEMS.contains(&(it.f_type as u32)))
    {
        return Writers::Unknown;
    }
    let descriptor = file.as_raw_fd();
    // A writer that came before the file is closed would send SIGIO, which ends a process. SIGURG
    // is ignored.
    // SAFETY: the descriptor is open, and both commands take an integer.
    let is_granted = unsafe {
        libc::fcntl(descriptor, F_SETSIG, libc::SIGURG) == 0
            && libc::fcntl(descriptor, libc::F_SETLEASE, libc::F_RDLCK) == 0
    };
    match is_granted {
        true => Writers::None,
        false if io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock => Writers::Some,
        false => Writers::Unknown,
    }
}

/// The files of one folder that were written to and not closed since.
pub(super) struct Watch {
    events: OwnedFd,
    unclosed: HashMap<OsString, Instant>,
}

impl Watch {
    pub(super) fn start(folder: &Path) -> io::Result<Self> {
        let events = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC)?;
        let wanted =
            WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::DELETE | WatchFlags::MOVE;
        inotify::add_watch(&events, folder, wanted)?;
        Ok(Self { events, unclosed: HashMap::new() })
    }

    pub(super) fn is_written(&mut self, file: &Path) -> bool {
        self.catch_up();
        let written = file.file_name().and_then(|name| self.unclosed.get(name));
        written.is_some_and(|time| time.elapsed() < SILENCE_MAX)
    }

    pub(super) fn catch_up(&mut self) {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut reader = inotify::Reader::new(&self.events, &mut buffer);
        while let Ok(event) = reader.next() {
            match event.file_name().map(|name| OsStr::from_bytes(name.to_bytes())) {
                Some(name) if event.events().contains(ReadFlags::MODIFY) => {
                    self.unclosed.insert(name.to_owned(), Instant::now());
                }
                Some(name) => _ = self.unclosed.remove(name),
                // Events were dropped, and the closes may be among them.
                None => self.unclosed.clear(),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{fs::File, io::Write};

    use super::*;

    #[test]
    fn events_show_a_writer_until_it_closes() {
        let folder = tempfile::tempdir().unwrap();
        let mut watch = Watch::start(folder.path()).unwrap();
        let path = folder.path().join("slow");
        let mut file = File::create(&path).unwrap();

        file.write_all(b"half").unwrap();
        assert!(watch.is_written(&path));
        drop(file);
        assert!(!watch.is_written(&path));
    }
}
