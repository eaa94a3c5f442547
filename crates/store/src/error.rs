//! What can go wrong, each with its cause and its remedy.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::{ITEM_BYTES_MAX, PageId};

/// The result of a store operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a store operation failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("{directory} is in use by a running queue manager or by a repair; end that first")]
    Locked { directory: PathBuf },

    #[error(
        "{directory} already holds a queue manager's data; delete that one or choose another folder"
    )]
    AlreadyExists { directory: PathBuf },

    #[error(
        "{file} belongs to another queue manager; check the data and log paths, and give each \
         queue manager folders of its own"
    )]
    Foreign { file: PathBuf },

    #[error(
        "{file} is missing; check that its file system is mounted, then put it back or restore \
         the queue manager from a backup"
    )]
    Missing { file: PathBuf },

    #[error(
        "{file} is damaged at offset {offset}: {problem}; check the disk, then run \
         `quaymaster verify`, which says how to recover"
    )]
    Damaged { file: PathBuf, offset: u64, problem: &'static str },

    #[error(
        "{file} has format version {found}, and this program reads up to version {supported}; \
         use a newer Quaymaster"
    )]
    NewerFormat { file: PathBuf, found: u32, supported: u32 },

    #[error("cannot {operation} {path}: {source}; {}", remedy(source))]
    Io { path: PathBuf, operation: &'static str, source: io::Error },

    #[error(
        "an earlier write failed, so the contents of the disk are unknown; restart the queue \
         manager to recover"
    )]
    Failed,

    #[error(
        "another instance has taken over {directory}, so this one has lost its lock; check the \
         network and the file server, then start it again as the standby"
    )]
    Superseded { directory: PathBuf },

    #[error("the log settings cannot be used: {requirement}")]
    InvalidSettings { requirement: &'static str },

    #[error("a record or page exceeds the limit of {ITEM_BYTES_MAX} bytes; store it in parts")]
    TooLarge,

    #[error("a record could not be encoded and was left out of the log: {source}")]
    Encoding { source: io::Error },

    #[error("page {} {problem}; this is a defect in the program, please report it", id.0)]
    InvalidPage { id: PageId, problem: &'static str },

    #[error(
        "recovery was finished before every record had been read; this is a defect in the \
         program, please report it"
    )]
    UnreadRecords,
}

impl Error {
    /// Whether the cause is a lack of space, so that the same work may succeed later.
    pub fn is_disk_full(&self) -> bool {
        use io::ErrorKind::{QuotaExceeded, StorageFull};
        matches!(self, Self::Io { source, .. } if matches!(source.kind(), StorageFull | QuotaExceeded))
    }

    /// The damage that this reports. Other errors, such as a lack of permission or of descriptors,
    /// say nothing about the data, and are given back.
    pub fn into_damage(self) -> Result<Damage> {
        match self {
            Self::Damaged { file, offset, problem } => Ok(Damage { file, offset, problem }),
            Self::Missing { file } => Ok(Damage { file, offset: 0, problem: MISSING }),
            other => Err(other),
        }
    }
}

pub(crate) const MISSING: &str = "the file is missing";
pub(crate) const UNREADABLE: &str = "the disk cannot read it";

/// A place where a file does not hold what was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage {
    /// The file.
    pub file: PathBuf,
    /// Where the page, batch or header begins.
    pub offset: u64,
    /// What is wrong.
    pub problem: &'static str,
}

impl fmt::Display for Damage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}, offset {}: {}", self.file.display(), self.offset, self.problem)
    }
}

impl From<Damage> for Error {
    fn from(Damage { file, offset, problem }: Damage) -> Self {
        Self::Damaged { file, offset, problem }
    }
}

fn remedy(error: &io::Error) -> &'static str {
    use io::ErrorKind::*;
    match error.kind() {
        StorageFull | QuotaExceeded => "free some space on that file system",
        PermissionDenied => "run as the user who owns the queue manager's data",
        ReadOnlyFilesystem => "mount that file system for writing",
        NotFound => "check the path, and that its file system is mounted",
        _ => "check the disk and the system log",
    }
}

/// Adds to an I/O error what was being done, and to which file.
pub(crate) trait Context<T> {
    fn context(self, operation: &'static str, path: &Path) -> Result<T>;

    /// As [`Context::context`], for a file or folder that an intact store always has.
    fn required(self, operation: &'static str, path: &Path) -> Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn context(self, operation: &'static str, path: &Path) -> Result<T> {
        // A fence speaks through the file system, which has only I/O errors to speak with.
        self.map_err(|source| match source.downcast() {
            Ok(error) => error,
            Err(source) => Error::Io { path: path.to_owned(), operation, source },
        })
    }

    fn required(self, operation: &'static str, path: &Path) -> Result<T> {
        match self {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(Error::Missing { file: path.to_owned() })
            }
            other => other.context(operation, path),
        }
    }
}
