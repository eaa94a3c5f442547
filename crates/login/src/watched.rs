//! What was made of a file, kept until the file changes.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;

/// Inode, length and time of change, or `None` for a file that is not there.
type Stamp = Option<(u64, u64, i64, i64)>;

pub(crate) struct Watched<T> {
    path: PathBuf,
    latest: Mutex<Option<(Stamp, Arc<T>)>>,
}

impl<T> Watched<T> {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, latest: Mutex::new(None) }
    }

    /// The kept value, or else that of `read`.
    pub(crate) fn get(&self, read: impl FnOnce(&Path) -> T) -> Arc<T> {
        let stamp = (fs::metadata(&self.path).ok())
            .map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()));
        let mut latest = self.latest.lock();
        latest.take_if(|(known, _)| *known != stamp);
        latest.get_or_insert_with(|| (stamp, Arc::new(read(&self.path)))).1.clone()
    }

    pub(crate) fn forget(&self) {
        *self.latest.lock() = None;
    }
}
