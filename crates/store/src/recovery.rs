//! Opens a store: the checkpoint first, then the log's records, and only then any change.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::batch::Position;
use crate::file::Files;
use crate::lock::lock_with_log;
use crate::manifest::Manifest;
use crate::replay::Replay;
use crate::segments::{self, Segments};
use crate::space::with_reserves;
use crate::tidy::Tidying;
use crate::{
    Checkpointer, Cut, Error, Fence, FileSystem, Layout, Log, LogSettings, PageReader, Result, Torn,
};

/// More page files than one checkpoint makes.
const PAGE_FILES_SKIPPED: u64 = 1 << 24;

/// Locks a store and starts its recovery. The lock is held until the last handle is dropped.
pub fn open(fs: Arc<dyn FileSystem>, layout: &Layout, settings: &LogSettings) -> Result<Recovery> {
    settings.validate()?;
    let lock = lock_with_log(&*fs, layout)?;
    let (identity, manifest) = Manifest::read(&*fs, layout.checkpoint())?;
    Recovery::new(Files::new(fs, layout, identity, lock), settings, manifest)
}

/// As [`open`], for a store on a shared file system, whose last user may have lost its lock and
/// still be running. End the recovery with [`Recovery::finish_afresh`].
pub fn take_over(
    fs: Arc<dyn FileSystem>,
    layout: &Layout,
    settings: &LogSettings,
) -> Result<(Recovery, Fence)> {
    settings.validate()?;
    let lock = lock_with_log(&*fs, layout)?;
    let fence = Fence::raise(fs, layout)?;
    let (identity, manifest) = Manifest::read(&fence, layout.checkpoint())?;
    let files = Files::new(Arc::new(fence.clone()), layout, identity, lock);
    // The predecessor may be about to rename one of these, to a number that is ours to use.
    for &number in segments::list(&files)?.range(..manifest.cut.position.segment) {
        files.remove(&layout.segment(number))?;
    }
    Ok((Recovery::new(files, settings, manifest)?, fence))
}

/// A store that is being read back. Nothing on disk changes before [`Recovery::finish`].
pub struct Recovery {
    segments: Arc<Segments>,
    pages: PageReader,
    state: Vec<u8>,
    replay: Replay,
}

/// The handles of a recovered store, each of which may go to a thread of its own.
pub struct Opened {
    /// Appends records.
    pub log: Log,
    /// Writes checkpoints.
    pub checkpointer: Checkpointer,
    /// Reads pages.
    pub pages: PageReader,
    /// The incomplete write that the log ended in, if any. The operator should be told.
    pub torn: Option<Torn>,
}

impl Recovery {
    fn new(files: Arc<Files>, settings: &LogSettings, manifest: Manifest) -> Result<Self> {
        let Manifest { cut, catalogue, state } = manifest;
        let segments = Arc::new(Segments::find(files.clone(), *settings, &cut)?);
        let replay = Replay::new(segments.clone(), cut)?;
        Ok(Self { segments, pages: PageReader::new(files, catalogue), state, replay })
    }

    /// The state that the last complete checkpoint holds.
    pub fn state(&self) -> &[u8] {
        &self.state
    }

    /// The pages of that checkpoint, in case applying a record needs one.
    pub fn pages(&self) -> &PageReader {
        &self.pages
    }

    /// The next whole record after that checkpoint's cut.
    pub fn next_record(&mut self) -> Result<Option<&[u8]>> {
        self.replay.next_record()
    }

    /// A cut from which replay would come to the last record that was read.
    pub fn cut(&self) -> Cut {
        self.replay.resumable
    }

    /// Makes what was recovered durable, and starts a new term. Every record must have been read,
    /// because the next checkpoint would lose the rest.
    pub fn finish(mut self) -> Result<Opened> {
        let torn = self.settle()?;
        let Self { segments, pages, replay, .. } = self;
        let log = Log::start(segments.clone(), replay.end())?;
        Ok(Opened { log, checkpointer: Checkpointer::new(segments, pages.clone()), pages, torn })
    }

    /// As [`finish`](Self::finish), but the term starts in a new segment and the old ones are never
    /// read again. So `checkpoint` must commit all that was recovered, at the cut that it is given.
    pub fn finish_afresh(
        mut self,
        mut checkpoint: impl FnMut(&mut Checkpointer, &PageReader, Cut) -> Result<()>,
    ) -> Result<Opened> {
        let torn = self.settle()?;
        let Self { segments, pages, replay, .. } = self;
        let cut = Cut { position: Position::start_of(segments.begin_afresh()?), ..replay.end() };
        let mut checkpointer = Checkpointer::new(segments.clone(), pages.clone());
        checkpointer.next_file_number += PAGE_FILES_SKIPPED;
        with_reserves(&segments.files, || checkpoint(&mut checkpointer, &pages, cut))?;
        Ok(Opened { log: Log::start(segments, cut)?, checkpointer, pages, torn })
    }

    /// Makes what was recovered durable, and clears away what an interruption left.
    fn settle(&mut self) -> Result<Option<Torn>> {
        if self.next_record()?.is_some() {
            return Err(Error::UnreadRecords);
        }
        let Self { segments, pages, replay, .. } = self;
        let files = &segments.files;
        // The last process may have been killed between a rename and its sync.
        files.sync_dir(&files.layout.data_dir)?;
        files.sync_dir(&files.layout.log_dir)?;

        let images = files.layout.images();
        if segments.settings.is_linear {
            // The image may be one checkpoint behind, so its pages stay until the next.
            files.create_data_dir(&images)?;
        } else {
            // From now on it would only grow stale.
            files.remove(&images.checkpoint())?;
            // A verified checkpoint and an unbroken log prove that nothing else is needed.
            if let Some(tidying) = Tidying::begin(files)? {
                tidying.drop_dead_pages(&files.layout, &pages.catalogue(), &BTreeSet::new())?;
            }
        }
        files.remove(&files.layout.checkpoint_draft())?;
        files.remove(&files.layout.segment_draft())?;

        let end = replay.end();
        let set_aside =
            |bytes| with_reserves(files, || Torn::set_aside(files, end.position, bytes));
        replay.torn_batch()?.map(set_aside).transpose()
    }
}
