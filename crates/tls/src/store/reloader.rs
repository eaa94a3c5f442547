//! Follows a key store as its files change.

use std::sync::Arc;

use super::{KeyStore, Source, Stamp, StoreError};

/// Holds the latest readable state of a key store.
#[derive(Default)]
pub struct Reloader {
    tried: Option<(Source, Stamp)>,
    store: Option<Arc<KeyStore>>,
}

impl Reloader {
    /// Reads the store if it is another than last time, if its files have changed, or if `force`
    /// is set. Returns whether it did. This blocks.
    ///
    /// When changed files cannot be read, what they held before stays in use, since a renewal that
    /// writes several files is half done for a moment. Each such failure is returned once.
    pub fn refresh(&mut self, source: &Source, force: bool) -> Result<bool, StoreError> {
        let attempt = Some((source.clone(), source.stamp()));
        if attempt == self.tried && !force {
            return Ok(false);
        }
        if std::mem::replace(&mut self.tried, attempt).is_none_or(|(old, _)| old != *source) {
            self.store = None;
        }
        self.store = Some(Arc::new(KeyStore::load(source)?));
        Ok(true)
    }

    /// `None` if the store has never been readable.
    pub fn store(&self) -> Option<&Arc<KeyStore>> {
        self.store.as_ref()
    }
}
