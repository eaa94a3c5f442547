//! The log's writer.
//!
//! A batch is written only once the batch before it is durable. Recovery rests on that: the mere
//! presence of a batch vouches for all earlier ones.

use std::io::{self, Write};
use std::sync::Arc;

use crc32c::crc32c;

use crate::aligned::AlignedBuffer;
use crate::batch::{
    BATCH_BYTES_MAX, BATCH_HEADER_BYTES, BatchHeader, Cut, FRAGMENT_HEADER_BYTES, Fragment, Kind,
};
use crate::segments::{Segment, Segments, Spares};
use crate::{Error, History, ITEM_BYTES_MAX, Result, Space};

/// Appends records and makes them durable.
///
/// After a failed write or sync, every further call returns [`Error::Failed`]: the kernel may have
/// dropped the data, so that a retry would succeed and prove nothing.
pub struct Log {
    segments: Arc<Segments>,
    segment: Segment,
    term: u64,
    /// The end of what is durable, where the batch in `buffer` will go.
    end: Cut,
    buffer: AlignedBuffer,
    /// How much of `buffer` is in use, counting the space for the header.
    filled: usize,
    /// Whether the last batch holds records, for which nothing vouches yet.
    needs_marker: bool,
    failed: bool,
    wait_for_room: Option<WaitForRoom>,
}

type WaitForRoom = Box<dyn FnMut(&Error) -> bool + Send>;

impl Log {
    /// Starts a new term at the end of a log that is known to be durable.
    pub(crate) fn start(segments: Arc<Segments>, end: Cut) -> Result<Self> {
        let mut log = Self {
            segment: segments.enter(end.position.segment)?,
            segments,
            term: end.term + 1,
            end,
            buffer: AlignedBuffer::zeroed(BATCH_BYTES_MAX),
            filled: BATCH_HEADER_BYTES,
            needs_marker: false,
            failed: false,
            wait_for_room: None,
        };
        log.write_batch(Kind::TERM)?;
        Ok(log)
    }

    /// Adds the record that `write` produces, of up to [`ITEM_BYTES_MAX`] bytes.
    ///
    /// Batches go to disk as they fill, so a record may survive a crash without [`Log::sync`], but
    /// only whole, and only with all the records before it. If `write` fails of its own accord or
    /// produces too much, the record is left out and the log stays usable.
    pub fn append(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut record = RecordWriter::begin(self)?;
        let outcome = write(&mut record);
        record.end(outcome)
    }

    /// Makes everything that has been appended durable.
    pub fn sync(&mut self) -> Result<()> {
        self.check_usable()?;
        if self.filled > BATCH_HEADER_BYTES {
            self.write_batch(Kind::RECORDS)?;
        }
        Ok(())
    }

    /// Syncs, then vouches for the last records, so that later damage to them cannot be mistaken
    /// for a torn write. Does nothing if they are vouched for already.
    pub fn mark_idle(&mut self) -> Result<()> {
        self.sync()?;
        if self.needs_marker {
            self.write_batch(Kind::IDLE)?;
        }
        Ok(())
    }

    /// Where replay starts for a checkpoint that reflects every record so far.
    ///
    /// # Panics
    ///
    /// If records are waiting for [`Log::sync`], as they would be applied twice.
    pub fn cut(&self) -> Cut {
        assert_eq!(self.filled, BATCH_HEADER_BYTES, "the log is cut only after a sync");
        self.end
    }

    /// Whether half the primary space has been written since the last complete checkpoint's cut.
    pub fn wants_checkpoint(&self) -> bool {
        self.active_bytes() >= self.segments.settings.primary_bytes() / 2
    }

    /// Whether the primary and secondary space has all been written since that cut. Appending
    /// still works, but makes the log outgrow its settings until a checkpoint completes.
    pub fn is_full(&self) -> bool {
        self.active_bytes() >= self.segments.settings.total_bytes()
    }

    /// Whether the last segment is half used. Unless [`Spares::prepare`] is called before it is
    /// full, one commit will have to wait while the next is made.
    pub fn wants_segment(&self) -> bool {
        self.segment.number == self.segments.newest()
            && self.end.position.offset >= self.segment.bytes / 2
    }

    /// A handle that makes the next segment.
    pub fn spares(&self) -> Spares {
        Spares(self.segments.clone())
    }

    /// A handle that reads what has been written.
    pub fn history(&self) -> History {
        History(self.segments.files.clone())
    }

    /// A handle that watches the free space.
    pub fn space(&self) -> Space {
        Space::new(self.segments.files.clone(), &self.segments.settings)
    }

    /// Sets what to do when there is no room for the next segment, even with the reserves. Nothing
    /// has been written then, so `wait` may let time pass and return `true` for another attempt.
    /// Otherwise the log fails.
    pub fn when_disk_is_full(&mut self, wait: impl FnMut(&Error) -> bool + Send + 'static) {
        self.wait_for_room = Some(Box::new(wait));
    }

    /// How much has been written since the last complete checkpoint's cut.
    pub fn active_bytes(&self) -> u64 {
        self.end.logged_bytes - self.segments.checkpointed_bytes()
    }

    fn check_usable(&self) -> Result<()> {
        if self.failed { Err(Error::Failed) } else { Ok(()) }
    }

    /// The bytes that the batch in the buffer can still take.
    fn room(&self) -> usize {
        self.end.room(self.segment.bytes) - self.filled
    }

    fn enter(&mut self, number: u64) -> Result<Segment> {
        loop {
            match (self.segments.enter(number), &mut self.wait_for_room) {
                (Err(error), Some(wait)) if error.is_disk_full() => {
                    if !wait(&error) {
                        return Err(error);
                    }
                }
                (outcome, _) => return outcome,
            }
        }
    }

    fn write_batch(&mut self, kind: Kind) -> Result<()> {
        let payload = &self.buffer[BATCH_HEADER_BYTES..self.filled];
        let header = BatchHeader {
            identity: self.segments.files.identity,
            position: self.end.position,
            term: self.term,
            index: self.end.index + 1,
            previous_checksum: self.end.checksum,
            kind,
            reserved: 0,
            payload_bytes: payload.len() as u32,
            payload_checksum: crc32c(payload),
        };
        let batch = &mut self.buffer[..header.batch_bytes()];
        batch[self.filled..].fill(0);
        let end = self.end.after(&header, header.write(batch), self.segment.bytes);

        // Any early return leaves the log failed.
        self.failed = true;
        // The next segment exists before this one is full. So when recovery finds a full segment
        // with no successor, it knows that a file is missing.
        let is_last = end.position.segment != self.segment.number;
        let next = is_last.then(|| self.enter(end.position.segment)).transpose()?;
        let batch = &self.buffer[..header.batch_bytes()];
        self.segment.file.write_durably_at(header.position.offset, batch)?;
        self.failed = false;

        if let Some(next) = next {
            self.segment = next;
        }
        self.end = end;
        self.filled = BATCH_HEADER_BYTES;
        self.needs_marker = kind == Kind::RECORDS;
        Ok(())
    }
}

/// Copies one record into the log's buffer, as one fragment for each batch that it touches.
struct RecordWriter<'a> {
    log: &'a mut Log,
    /// Where in the buffer the header of the open fragment goes.
    fragment_start: usize,
    is_first: bool,
    record_bytes: usize,
    /// Kept here because the caller's encoder sees only an `io::Error`, and might even ignore that.
    error: Option<Error>,
}

impl<'a> RecordWriter<'a> {
    fn begin(log: &'a mut Log) -> Result<Self> {
        log.check_usable()?;
        if log.room() <= FRAGMENT_HEADER_BYTES {
            log.write_batch(Kind::RECORDS)?;
        }
        let mut writer =
            Self { log, fragment_start: 0, is_first: true, record_bytes: 0, error: None };
        writer.open_fragment();
        Ok(writer)
    }

    fn end(mut self, outcome: io::Result<()>) -> Result<()> {
        match self.error.take().or(outcome.err().map(|source| Error::Encoding { source })) {
            None => {
                self.close_fragment(true);
                Ok(())
            }
            Some(error) => {
                // Fragments that are on disk already stay there. Replay drops a record with no end.
                self.log.filled = self.fragment_start;
                Err(error)
            }
        }
    }

    fn open_fragment(&mut self) {
        self.fragment_start = self.log.filled;
        self.log.filled += FRAGMENT_HEADER_BYTES;
    }

    fn close_fragment(&mut self, is_last: bool) {
        let contents_start = self.fragment_start + FRAGMENT_HEADER_BYTES;
        let length = self.log.filled - contents_start;
        let fragment = Fragment { length, is_first: self.is_first, is_last };
        self.log.buffer[self.fragment_start..contents_start].copy_from_slice(&fragment.encode());
        self.is_first = false;
    }

    fn copy(&mut self, mut bytes: &[u8]) -> Result<()> {
        self.record_bytes += bytes.len();
        if self.record_bytes > ITEM_BYTES_MAX {
            return Err(Error::TooLarge);
        }
        loop {
            let (part, rest) = bytes.split_at(bytes.len().min(self.log.room()));
            let start = self.log.filled;
            self.log.filled += part.len();
            self.log.buffer[start..self.log.filled].copy_from_slice(part);
            if rest.is_empty() {
                return Ok(());
            }
            self.close_fragment(false);
            self.log.write_batch(Kind::RECORDS)?;
            self.open_fragment();
            bytes = rest;
        }
    }
}

impl Write for RecordWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.error.is_none() {
            match self.copy(bytes) {
                Ok(()) => return Ok(()),
                Err(error) => self.error = Some(error),
            }
        }
        Err(io::ErrorKind::Other.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
