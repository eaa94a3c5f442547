//! Reads the log from a cut to its end, and decides whether that end is the true one.
//!
//! | Where the next batch should be  | A later batch | Verdict    |
//! |---------------------------------|---------------|------------|
//! | That batch, intact              |               | Replay it  |
//! | An intact header, out of chain  |               | Damage     |
//! | Anything else                   | Exists        | Damage     |
//! | Traces of that batch            | None          | Torn write |
//! | Zeros or stale bytes            | None          | Clean end  |

use std::ops::Range;
use std::sync::Arc;

use crc32c::crc32c;

use crate::aligned::BLOCK_BYTES;
use crate::assembly::Assembly;
use crate::batch::{BATCH_BYTES_MAX, BATCH_HEADER_BYTES, BatchHeader, Cut, Kind, Position};
use crate::segments::{Segment, Segments};
use crate::window::Window;
use crate::{Error, Result};

/// Streams the records of a log.
pub(crate) struct Replay {
    segments: Arc<Segments>,
    window: Window,
    /// The start of the last batch that began between two records.
    pub(crate) resumable: Cut,
    /// The end of the last good batch.
    end: Cut,
    /// The offsets of that batch's unread fragments, in the window's segment.
    fragments: Range<u64>,
    assembly: Assembly,
    is_at_end: bool,
}

impl Replay {
    pub(crate) fn new(segments: Arc<Segments>, cut: Cut) -> Result<Self> {
        let segment = Segment::open(&segments.files, cut.position.segment)?;
        if cut.position.offset >= segment.bytes {
            return Err(segment.file.wrong_length(segment.bytes));
        }
        Ok(Self {
            segments,
            window: Window::new(segment),
            resumable: cut,
            end: cut,
            fragments: 0..0,
            assembly: Assembly::default(),
            is_at_end: false,
        })
    }

    pub(crate) fn next_record(&mut self) -> Result<Option<&[u8]>> {
        while !self.is_at_end {
            if !self.fragments.is_empty() {
                if self.read_fragment()? {
                    return Ok(Some(self.assembly.record()));
                }
            } else if !self.read_batch()? {
                self.check_nothing_follows()?;
                self.window.segment.file.sync()?;
                self.is_at_end = true;
            }
        }
        Ok(None)
    }

    /// The end of the log. Once the records have run out, everything before it is durable.
    pub(crate) fn end(&self) -> Cut {
        self.end
    }

    /// What there is of a batch that was being written at the end of the log.
    pub(crate) fn torn_batch(&mut self) -> Result<Option<&[u8]>> {
        let (identity, position) = (self.segments.files.identity, self.end.position);
        let room = self.end.room(self.window.segment.bytes);
        let bytes = self.window.read(position.offset, room)?;
        let length = BatchHeader::read(bytes, identity, position)
            .map_or(room, |(header, _)| header.batch_bytes().min(room));
        Ok(BatchHeader::was_attempted(bytes, identity, &self.end).then_some(&bytes[..length]))
    }

    /// Adds the next fragment to the record, and says whether that completes it.
    fn read_fragment(&mut self) -> Result<bool> {
        let Range { start, end } = self.fragments;
        let payload = self.window.read(start, (end - start) as usize)?;
        let added = self.assembly.add(payload).map_err(|problem| self.damaged(start, problem))?;
        self.fragments.start += added.bytes as u64;
        Ok(added.is_last)
    }

    /// Moves on to the next batch, if it is there and intact.
    fn read_batch(&mut self) -> Result<bool> {
        let (files, position) = (&self.segments.files, self.end.position);
        if position.segment != self.window.segment.number {
            // A process that was killed may have left writes that are visible but not durable.
            self.window.segment.file.sync()?;
            self.window.move_to(Segment::open(files, position.segment)?);
        }
        let block = self.window.read(position.offset, BLOCK_BYTES)?;
        let Some((header, checksum)) = BatchHeader::read(block, files.identity, position) else {
            return Ok(false);
        };
        let segment_bytes = self.window.segment.bytes;
        if !header.follows(&self.end) || header.batch_bytes() > self.end.room(segment_bytes) {
            return Err(self.damaged(position.offset, "a batch does not follow the one before it"));
        }
        let batch = self.window.read(position.offset, header.batch_bytes())?;
        let payload = &batch[BATCH_HEADER_BYTES..][..header.payload_bytes as usize];
        if crc32c(payload) != header.payload_checksum {
            return Ok(false);
        }
        if self.assembly.is_between_records() {
            self.resumable = self.end;
        }
        match header.kind {
            Kind::RECORDS => {
                let start = position.offset + BATCH_HEADER_BYTES as u64;
                self.fragments = start..start + u64::from(header.payload_bytes);
            }
            Kind::IDLE | Kind::TERM => self.assembly.interrupt(),
            _ => return Err(self.damaged(position.offset, "a batch is of an unknown kind")),
        }
        self.end = self.end.after(&header, checksum, segment_bytes);
        Ok(true)
    }

    /// Searches for a batch that vouches for the one that could not be read: in all the rest of its
    /// segment, and far enough into each later one to get past a bad first batch.
    fn check_nothing_follows(&mut self) -> Result<()> {
        let offset = self.end.position.offset;
        let mut is_vouched_for =
            holds_batch_after(&mut self.window, &self.end, &self.segments, offset..u64::MAX)?;
        for number in self.end.position.segment + 1..=self.segments.newest() {
            let mut window = Window::new(Segment::open(&self.segments.files, number)?);
            let start = Position::start_of(number).offset;
            let opening = start..start + (BATCH_BYTES_MAX + BLOCK_BYTES) as u64;
            is_vouched_for |= holds_batch_after(&mut window, &self.end, &self.segments, opening)?;
        }
        if is_vouched_for {
            return Err(self.damaged(offset, "a batch that was once complete fails its checksum"));
        }
        Ok(())
    }

    fn damaged(&self, offset: u64, problem: &'static str) -> Error {
        self.window.segment.file.damaged(offset, problem)
    }
}

/// Whether a batch that starts within `offsets` is later than the one that follows `cut`.
fn holds_batch_after(
    window: &mut Window,
    cut: &Cut,
    segments: &Segments,
    offsets: Range<u64>,
) -> Result<bool> {
    for offset in (offsets.start..offsets.end.min(window.segment.bytes)).step_by(BLOCK_BYTES) {
        let position = Position { segment: window.segment.number, offset };
        let block = window.read(offset, BLOCK_BYTES)?;
        if let Some((header, _)) = BatchHeader::read(block, segments.files.identity, position)
            && header.is_later_than_next(cut)
        {
            return Ok(true);
        }
    }
    Ok(false)
}
