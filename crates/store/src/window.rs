//! Reads a segment in large, aligned pieces.

use std::ops::Range;

use crate::Result;
use crate::aligned::{AlignedBuffer, BLOCK_BYTES};
use crate::batch::BATCH_BYTES_MAX;
use crate::segments::Segment;

/// Twice the largest batch, so that most of each read is used before the window has to move.
const WINDOW_BYTES: usize = 2 * BATCH_BYTES_MAX;

pub(crate) struct Window {
    pub(crate) segment: Segment,
    buffer: AlignedBuffer,
    /// The offsets that `buffer` holds.
    held: Range<u64>,
    /// Whether a block that cannot be read counts as zeros, and not as an error.
    is_tolerant: bool,
    /// The offset of the last such block.
    pub(crate) last_unreadable: Option<u64>,
}

impl Window {
    pub(crate) fn new(segment: Segment) -> Self {
        let buffer = AlignedBuffer::zeroed(WINDOW_BYTES);
        Self { segment, buffer, held: 0..0, is_tolerant: false, last_unreadable: None }
    }

    pub(crate) fn tolerant(segment: Segment) -> Self {
        Self { is_tolerant: true, ..Self::new(segment) }
    }

    pub(crate) fn move_to(&mut self, segment: Segment) {
        self.segment = segment;
        self.held = 0..0;
    }

    /// Up to a batch's worth of bytes, which must lie within the segment.
    pub(crate) fn read(&mut self, offset: u64, length: usize) -> Result<&[u8]> {
        if offset < self.held.start || offset + length as u64 > self.held.end {
            let start = offset - offset % BLOCK_BYTES as u64;
            let end = self.segment.bytes.min(start + WINDOW_BYTES as u64);
            let (file, buffer) = (&self.segment.file, &mut self.buffer[..(end - start) as usize]);
            self.held = 0..0;
            if self.is_tolerant {
                let unreadable = file.read_what_is_left(start, buffer)?;
                self.last_unreadable = self.last_unreadable.max(unreadable);
            } else {
                file.read_at(start, buffer)?;
            }
            self.held = start..end;
        }
        Ok(&self.buffer[(offset - self.held.start) as usize..][..length])
    }
}
