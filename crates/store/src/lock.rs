//! The lock that keeps a second process out of a store.

use std::path::Path;
use std::sync::Arc;

use crate::error::Context;
use crate::layout::LOCK_FILE;
use crate::{Disk, Error, FileSystem, Layout, Result};

/// Keeps everyone else from opening a store, until it is dropped.
#[must_use = "the lock is released when this is dropped"]
pub struct Lock {
    _guards: Vec<Box<dyn Send + Sync>>,
}

/// Locks a store without opening it, so that it can be deleted even if it is damaged.
pub fn lock(fs: Arc<dyn FileSystem>, layout: &Layout) -> Result<Lock> {
    Ok(Lock { _guards: vec![lock_folder(&*fs, &layout.data_dir)?] })
}

/// Whether a store on the real disk is open or locked. Asking never gets in the way of opening.
pub fn is_locked(layout: &Layout) -> Result<bool> {
    let path = layout.data_dir.join(LOCK_FILE);
    Disk::is_locked(&path).context("test the lock on", &path)
}

/// Locks a store for writing. The log has a lock too, because a copy of the data folder has the
/// same identity and may well name the same log.
pub(crate) fn lock_with_log(fs: &dyn FileSystem, layout: &Layout) -> Result<Lock> {
    let mut guards = vec![lock_folder(fs, &layout.data_dir)?];
    if layout.log_dir != layout.data_dir {
        guards.push(lock_folder(fs, &layout.log_dir)?);
    }
    Ok(Lock { _guards: guards })
}

/// Keeps a store from giving space back, and nobody from opening it.
pub(crate) fn lock_for_reading(fs: &dyn FileSystem, layout: &Layout) -> Result<Lock> {
    let guard = fs.lock_shared(&layout.readers_lock()).required("lock", &layout.data_dir)?;
    Ok(Lock { _guards: vec![guard] })
}

fn lock_folder(fs: &dyn FileSystem, directory: &Path) -> Result<Box<dyn Send + Sync>> {
    fs.try_lock(&directory.join(LOCK_FILE))
        .required("lock", directory)?
        .ok_or_else(|| Error::Locked { directory: directory.to_owned() })
}
