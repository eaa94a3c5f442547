//! Reads the log without changing it: past damage, and while its writer goes on.
//!
//! Where the next batch is not in its place, every later block is searched. If that finds a batch,
//! the place is read once more, since a running writer may have filled it meanwhile. Only if it
//! still fails is there a gap.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use crc32c::crc32c;

use crate::aligned::BLOCK_BYTES;
use crate::assembly::Assembly;
use crate::batch::{BATCH_BYTES_MAX, BATCH_HEADER_BYTES, BatchHeader, Cut, Kind, Position};
use crate::file::{Files, Magic, NamedFile};
use crate::segments::{self, Segment};
use crate::window::Window;
use crate::{Access, Damage, Result};

/// What a [`LogScan`] comes across.
#[derive(Debug, PartialEq, Eq)]
pub enum Entry<'a> {
    /// A whole record.
    Record(&'a [u8]),
    /// A segment with a bad header or length, or none at all. If that cost records, a gap follows.
    Flaw(Damage),
    /// Records are lost here.
    Gap(Damage),
}

/// Streams what is left of a log. It includes all that was durable when the scan began.
pub struct LogScan {
    files: Arc<Files>,
    /// The scan ends with this segment, so that a busy writer cannot keep it going.
    newest: u64,
    /// The highest segment whose header has been checked.
    checked: u64,
    window: Option<Window>,
    /// The end of the last good batch, and its place.
    pub(crate) end: Cut,
    batch: Position,
    payload: Vec<u8>,
    unread: Range<usize>,
    assembly: Assembly,
    findings: VecDeque<Entry<'static>>,
    is_at_end: bool,
}

/// Reads an open log again, from any thread.
#[derive(Clone)]
pub struct History(pub(crate) Arc<Files>);

impl History {
    /// The log from `cut` on, which must not be before the last checkpoint's.
    pub fn scan(&self, cut: Cut) -> Result<LogScan> {
        LogScan::new(self.0.clone(), cut)
    }
}

/// A batch whose header is intact and in its place.
struct Batch {
    header: BatchHeader,
    checksum: u32,
    segment_bytes: u64,
    /// `None` if it fails its checksum.
    payload: Option<Vec<u8>>,
}

impl LogScan {
    pub(crate) fn new(files: Arc<Files>, cut: Cut) -> Result<Self> {
        let first = cut.position.segment;
        Ok(Self {
            newest: segments::list(&files)?.last().map_or(first, |&last| last.max(first)),
            files,
            checked: first - 1,
            window: None,
            end: cut,
            batch: cut.position,
            payload: Vec::new(),
            unread: 0..0,
            assembly: Assembly::default(),
            findings: VecDeque::new(),
            is_at_end: false,
        })
    }

    /// Goes back to the start of the first segment, to records that the checkpoint already holds.
    pub fn rewind(mut self) -> Result<Self> {
        if let Some(batch) = self.batch_at(Position::start_of(self.end.position.segment))? {
            self.end = self.end.before(&batch.header);
            self.assembly.lose_track();
        }
        Ok(self)
    }

    /// The next record or finding. An error is never about damage.
    pub fn next_entry(&mut self) -> Result<Option<Entry<'_>>> {
        loop {
            if let Some(finding) = self.findings.pop_front() {
                return Ok(Some(finding));
            } else if !self.unread.is_empty() {
                match self.assembly.add(&self.payload[self.unread.clone()]) {
                    Ok(added) => {
                        self.unread.start += added.bytes;
                        if added.is_last {
                            return Ok(Some(Entry::Record(self.assembly.record())));
                        }
                    }
                    Err(problem) => self.note_gap(self.batch, problem),
                }
            } else if self.is_at_end {
                return Ok(None);
            } else {
                self.advance()?;
            }
        }
    }

    /// The file and offset of the batch in which the last record ended.
    pub fn place(&self) -> (PathBuf, u64) {
        (self.files.layout.segment(self.batch.segment), self.batch.offset)
    }

    /// A segment number above all that the log has used.
    pub(crate) fn unused_segment(&self) -> u64 {
        self.newest.max(self.end.position.segment) + 1
    }

    fn advance(&mut self) -> Result<()> {
        let place = self.end.position;
        if place.segment <= self.newest && self.take_next()? {
            return Ok(());
        }
        let is_place_lost = self.is_lost(place)?;
        let (intact, is_vouched_for) = self.search(place)?;
        if intact.is_some() || is_vouched_for {
            self.window = None;
            if self.take_next()? {
                return Ok(());
            }
            self.note_gap(place, "records that were once complete cannot be read");
        } else if is_place_lost {
            self.note_gap(place, "the end of the log cannot be read");
        }
        match intact {
            Some(batch) => self.take(batch),
            None => self.is_at_end = true,
        }
        Ok(())
    }

    /// Takes the batch that follows the last, if it is there and intact.
    fn take_next(&mut self) -> Result<bool> {
        let batch = self.batch_at(self.end.position)?;
        let next = batch.filter(|batch| batch.payload.is_some() && batch.header.follows(&self.end));
        Ok(next.map(|batch| self.take(batch)).is_some())
    }

    fn take(&mut self, Batch { header, checksum, segment_bytes, payload }: Batch) {
        self.end = self.end.before(&header).after(&header, checksum, segment_bytes);
        self.batch = header.position;
        self.payload = payload.unwrap_or_default();
        match header.kind {
            Kind::RECORDS => self.unread = 0..self.payload.len(),
            Kind::IDLE | Kind::TERM => self.assembly.interrupt(),
            _ => self.note_gap(self.batch, "a batch is of an unknown kind"),
        }
    }

    /// Finds the first intact batch from `start` on that is newer than the last, and tells whether
    /// a header on the way proves that one is missing.
    fn search(&mut self, start: Position) -> Result<(Option<Batch>, bool)> {
        let mut is_vouched_for = false;
        for segment in start.segment..=self.newest {
            let first = if segment == start.segment { start } else { Position::start_of(segment) };
            let bytes = self.enter(segment)?.map_or(0, |window| window.segment.bytes);
            for offset in (first.offset..bytes).step_by(BLOCK_BYTES) {
                let Some(batch) = self.batch_at(Position { segment, offset })? else { continue };
                let (header, end) = (&batch.header, &self.end);
                is_vouched_for |= header.is_later_than_next(end)
                    || header.position == start && !header.follows(end);
                if batch.payload.is_some() && header.index > end.index && header.term >= end.term {
                    return Ok((Some(batch), is_vouched_for));
                }
            }
        }
        Ok((None, is_vouched_for))
    }

    /// Whether the disk has lost the part of the log in which the batch at `place` would be.
    fn is_lost(&mut self, place: Position) -> Result<bool> {
        let Some(window) = self.enter(place.segment)? else { return Ok(true) };
        if place.offset >= window.segment.bytes {
            return Ok(true);
        }
        let room = (window.segment.bytes - place.offset).min(BATCH_BYTES_MAX as u64);
        window.read(place.offset, room as usize)?;
        Ok(window.last_unreadable >= Some(place.offset))
    }

    fn batch_at(&mut self, place: Position) -> Result<Option<Batch>> {
        let identity = self.files.identity;
        let Some(window) = self.enter(place.segment)? else { return Ok(None) };
        let segment_bytes = window.segment.bytes;
        let room = segment_bytes.saturating_sub(place.offset).min(BATCH_BYTES_MAX as u64) as usize;
        if room == 0 {
            return Ok(None);
        }
        let block = window.read(place.offset, BLOCK_BYTES)?;
        let Some((header, checksum)) = BatchHeader::read(block, identity, place) else {
            return Ok(None);
        };
        let bytes = window.read(place.offset, header.batch_bytes().min(room))?;
        let payload = (bytes[BATCH_HEADER_BYTES..].get(..header.payload_bytes as usize))
            .filter(|payload| crc32c(payload) == header.payload_checksum)
            .map(<[u8]>::to_vec);
        Ok(Some(Batch { header, checksum, segment_bytes, payload }))
    }

    /// Moves the window to a segment, unless that is missing.
    fn enter(&mut self, number: u64) -> Result<Option<&mut Window>> {
        if self.window.as_ref().is_none_or(|window| window.segment.number != number) {
            let (segment, flaw) = open_as_it_is(&self.files, number)?;
            self.window = segment.map(Window::tolerant);
            if number > self.checked {
                self.checked = number;
                self.findings.extend(flaw.map(Entry::Flaw));
            }
        }
        Ok(self.window.as_mut())
    }

    fn note_gap(&mut self, Position { segment, offset }: Position, problem: &'static str) {
        let file = self.files.layout.segment(segment);
        self.findings.push_back(Entry::Gap(Damage { file, offset, problem }));
        self.unread = 0..0;
        self.assembly.lose_track();
    }
}

fn open_as_it_is(files: &Files, number: u64) -> Result<(Option<Segment>, Option<Damage>)> {
    let file = match NamedFile::open(&*files.fs, files.layout.segment(number), Access::DirectRead) {
        Ok(file) => file,
        Err(error) => return Ok((None, Some(error.into_damage()?))),
    };
    let flaw = files.check(&file, Magic::SEGMENT).err().map(|error| error.into_damage());
    let bytes = match file.header_of_any_length(Magic::SEGMENT) {
        Ok(header) => header.file_bytes,
        Err(_) => file.size()?,
    };
    let bytes = bytes.next_multiple_of(BLOCK_BYTES as u64);
    Ok((Some(Segment { file, number, bytes }), flaw.transpose()?))
}
