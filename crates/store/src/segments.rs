//! The supply of log segments, which the writer uses up and checkpoints give back.
//!
//! A segment is filled with zeros once, because overwriting allocated blocks needs no update of the
//! file system's own journal. It is reused by renaming it to the next free number.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::batch::{BATCH_BYTES_MAX, Cut};
use crate::file::{Files, Magic, NamedFile};
use crate::space::with_reserves;
use crate::{Access, Error, LogSettings, Result};

/// An open segment. Its size is its own: the settings may have changed since it was made.
pub(crate) struct Segment {
    pub(crate) file: NamedFile,
    pub(crate) number: u64,
    pub(crate) bytes: u64,
}

impl Segment {
    pub(crate) fn open(files: &Files, number: u64) -> Result<Self> {
        let path = files.layout.segment(number);
        let (file, bytes) = files.open(path, Access::Direct, Magic::SEGMENT)?;
        Ok(Self { file, number, bytes })
    }

    /// Makes a segment, which appears under its name only when it is complete.
    pub(crate) fn create(files: &Files, number: u64, bytes: u64) -> Result<()> {
        let draft = files.layout.segment_draft();
        // Half a segment would only make a full disk fuller.
        Self::fill(files, bytes).inspect_err(|_| _ = files.remove(&draft))?;
        files.rename_durably(&draft, &files.layout.segment(number))
    }

    fn fill(files: &Files, bytes: u64) -> Result<()> {
        let draft = files.create(files.layout.segment_draft())?;
        let zeros = vec![0; BATCH_BYTES_MAX];
        for offset in (0..bytes).step_by(zeros.len()) {
            let length = (bytes - offset).min(zeros.len() as u64) as usize;
            draft.write_at(offset, &zeros[..length])?;
        }
        files.complete(&draft, Magic::SEGMENT, bytes)
    }
}

/// Makes the log's next segment ahead of time, from any thread, so that no commit waits for it.
#[derive(Clone)]
pub struct Spares(pub(crate) Arc<Segments>);

impl Spares {
    /// Sees to it that a segment is ready after the current one. This may run beside a checkpoint,
    /// and may be repeated if it finds the [disk full](Error::is_disk_full).
    pub fn prepare(&self) -> Result<()> {
        self.0.ensure_spare()
    }
}

/// The segments of an open store.
pub(crate) struct Segments {
    pub(crate) files: Arc<Files>,
    pub(crate) settings: LogSettings,
    /// The highest segment whose name is durable.
    newest: AtomicU64,
    /// Held while the segment after `newest` is made. The writer needs it only when it has run out.
    extending: Mutex<()>,
    /// The segment that the writer is in.
    current: AtomicU64,
    /// [`Cut::logged_bytes`] of the last complete checkpoint.
    checkpointed_bytes: AtomicU64,
    /// Segments below this are never reused, since a predecessor may still write to them.
    own_from: AtomicU64,
}

impl Segments {
    /// Finds the segments, and checks that none is missing from `cut` onwards.
    pub(crate) fn find(files: Arc<Files>, settings: LogSettings, cut: &Cut) -> Result<Self> {
        let first = cut.position.segment;
        let numbers = list(&files)?;
        let newest = numbers.last().map_or(first, |&last| last.max(first));
        if let Some(gap) = (first..=newest).find(|number| !numbers.contains(number)) {
            return Err(Error::Missing { file: files.layout.segment(gap) });
        }
        Ok(Self {
            files,
            settings,
            newest: newest.into(),
            extending: Mutex::new(()),
            current: first.into(),
            checkpointed_bytes: cut.logged_bytes.into(),
            own_from: AtomicU64::default(),
        })
    }

    pub(crate) fn newest(&self) -> u64 {
        self.newest.load(Ordering::Acquire)
    }

    pub(crate) fn checkpointed_bytes(&self) -> u64 {
        self.checkpointed_bytes.load(Ordering::Acquire)
    }

    /// Opens the segment that the log goes on in, making it first if there is none.
    pub(crate) fn enter(&self, number: u64) -> Result<Segment> {
        self.ensure(number)?;
        self.current.store(number, Ordering::Release);
        Segment::open(&self.files, number)
    }

    /// Makes a segment that no other process has had open, and gives its number.
    pub(crate) fn begin_afresh(&self) -> Result<u64> {
        let (number, bytes) = (self.newest() + 1, self.settings.first_segment_bytes());
        with_reserves(&self.files, || Segment::create(&self.files, number, bytes))?;
        self.newest.store(number, Ordering::Release);
        self.own_from.store(number, Ordering::Release);
        Ok(number)
    }

    /// Sees to it that a segment is ready after the current one.
    pub(crate) fn ensure_spare(&self) -> Result<()> {
        self.ensure(self.current.load(Ordering::Acquire) + 1)
    }

    fn ensure(&self, number: u64) -> Result<()> {
        if number <= self.newest() {
            return Ok(());
        }
        let _extending = self.extending.lock();
        if number > self.newest() {
            self.create(number)?;
            self.newest.store(number, Ordering::Release);
        }
        Ok(())
    }

    /// On a full disk, gets need the log in order to make room. So it goes on in the smallest
    /// segments, which leave most of the reserves to the checkpoint.
    fn create(&self, number: u64) -> Result<()> {
        let (files, bytes) = (&self.files, self.settings.segment_bytes);
        if !self.has_less_free_than(2 * bytes) {
            match Segment::create(files, number, bytes) {
                Err(error) if error.is_disk_full() => {}
                other => return other,
            }
        }
        with_reserves(files, || Segment::create(files, number, LogSettings::SEGMENT_BYTES_MIN))
    }

    pub(crate) fn note_checkpoint(&self, cut: &Cut) {
        self.checkpointed_bytes.store(cut.logged_bytes, Ordering::Release);
    }

    /// Reuses or deletes the segments before the cut of a checkpoint that is now durable.
    pub(crate) fn reclaim(&self, cut: &Cut) -> Result<()> {
        let first = cut.position.segment;
        let numbers = list(&self.files)?;
        // Secondary segments are kept for as long as the load needs them, or else the writer would
        // have to make them anew between every two checkpoints. On a tight disk they could be what
        // keeps puts refused, and then no load would ever come to shrink the log.
        let needed = numbers.range(..=self.current.load(Ordering::Acquire)).count() as u64;
        let primary = self.settings.primary.into();
        let kept = match self.has_less_free_than(self.settings.total_bytes().saturating_mul(2)) {
            true => primary,
            false => needed.clamp(primary, self.settings.total_segments()),
        };
        for &number in numbers.range(..first) {
            let path = self.files.layout.segment(number);
            if self.newest() - first + 1 < kept && self.is_reusable(number) {
                let _extending = self.extending.lock();
                let next = self.newest() + 1;
                // Each rename is synced by itself, so that a power cut leaves no gap.
                self.files.rename_durably(&path, &self.files.layout.segment(next))?;
                self.newest.store(next, Ordering::Release);
            } else {
                self.files.remove(&path)?;
            }
        }
        Ok(())
    }

    fn has_less_free_than(&self, bytes: u64) -> bool {
        self.files.fs.free_bytes(&self.files.layout.log_dir).is_ok_and(|free| free < bytes)
    }

    fn is_reusable(&self, number: u64) -> bool {
        number >= self.own_from.load(Ordering::Acquire)
            && Segment::open(&self.files, number)
                .is_ok_and(|old| old.bytes == self.settings.segment_bytes)
    }
}

/// The numbers of the segments in the log's folder.
pub(crate) fn list(files: &Files) -> Result<BTreeSet<u64>> {
    let names = files.list(&files.layout.log_dir)?;
    Ok(names.iter().filter_map(|name| files.layout.parse_segment(name)).collect())
}
