//! The places where files are: this machine's file systems, and SFTP servers.

mod host_keys;
mod line;
mod local;
mod sftp;
mod writers;

use std::{
    ffi::OsString,
    io::{self, Read, Write},
    path::Path,
    time::Duration,
};

pub(super) use self::{
    host_keys::HostKeys,
    local::Local,
    sftp::{Credential, Server, Sftp},
};

/// The few file operations that a transfer needs. Every error names its path.
pub(super) trait Volume {
    /// What a folder holds, in no order.
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>>;

    /// `None` if nothing has this path. A link is not followed.
    fn look(&self, path: &Path) -> io::Result<Option<Stamp>>;

    /// Fails unless the path leads to a folder.
    fn check_folder(&self, folder: &Path) -> io::Result<()>;

    fn read(&self, file: &Path) -> io::Result<Box<dyn Read>>;

    /// Makes a file, or empties one that an earlier attempt left.
    fn write(&self, file: &Path) -> io::Result<Box<dyn Sink>>;

    /// Fails with `AlreadyExists` rather than replace anything.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;

    fn remove(&self, file: &Path) -> io::Result<()>;

    /// A folder that is there already is no error.
    fn make_folder(&self, folder: &Path) -> io::Result<()>;

    fn remove_folder(&self, folder: &Path) -> io::Result<()>;

    /// Makes the names in a folder last through a power failure.
    fn sync_folder(&self, folder: &Path) -> io::Result<()>;

    /// Whether a program has the file open for writing.
    fn writers(&mut self, _file: &Path) -> Writers {
        Writers::Unknown
    }

    /// Starts, or goes on, taking note of who writes in a folder.
    fn watch(&mut self, _folder: &Path) {}

    /// Removes a folder of files, if it is there.
    fn discard_folder(&self, folder: &Path) -> io::Result<()> {
        if self.look(folder)?.is_none() {
            return Ok(());
        }
        self.list(folder)?.iter().try_for_each(|entry| self.remove(&folder.join(&entry.name)))?;
        self.remove_folder(folder)
    }
}

/// A file that is being written.
pub(super) trait Sink: Write {
    /// Syncs and closes it.
    fn finish(self: Box<Self>) -> io::Result<()>;
}

pub(super) struct Entry {
    pub(super) name: OsString,
    pub(super) stamp: Stamp,
}

/// What changes when a file does, and not when it is renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    pub(super) kind: Kind,
    pub(super) bytes: u64,
    /// Since 1970, by the clock of whoever wrote it.
    pub(super) modified: Duration,
    /// Zero where there are none.
    pub(super) inode: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    File,
    Folder,
    /// A link, a pipe or a device.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Writers {
    None,
    Some,
    Unknown,
}

/// Adds to an error what was being done, and to what.
fn failed<E: Into<io::Error>>(verb: &str, path: &Path) -> impl FnOnce(E) -> io::Error {
    move |error| {
        let error = error.into();
        io::Error::new(error.kind(), format!("cannot {verb} {path:?}: {error}"))
    }
}
