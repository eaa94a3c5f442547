//! Buffers that are aligned as direct I/O demands.

use std::ops::{Deref, DerefMut, Range};

/// The unit of log I/O. No common device has a larger sector, so a write of whole blocks cannot
/// tear its neighbours.
pub(crate) const BLOCK_BYTES: usize = 4096;

/// A buffer of fixed size that starts on a block boundary in memory.
pub struct AlignedBuffer {
    storage: Box<[u8]>,
    aligned: Range<usize>,
}

impl AlignedBuffer {
    /// One of this length.
    pub fn zeroed(length: usize) -> Self {
        let storage = vec![0; length + BLOCK_BYTES].into_boxed_slice();
        let address = storage.as_ptr().addr();
        let start = address.next_multiple_of(BLOCK_BYTES) - address;
        Self { storage, aligned: start..start + length }
    }
}

impl Deref for AlignedBuffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.storage[self.aligned.clone()]
    }
}

impl DerefMut for AlignedBuffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.storage[self.aligned.clone()]
    }
}
