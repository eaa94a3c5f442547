//! The one thread that writes the log. Each batch is whatever arrived during the last write.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use engine::{Record, Snapshot};

use super::{
    Storage,
    recorder::{OwnLog, Recorder},
    room::{Room, Watch},
    scrub::Scrubber,
    stop_process,
    worker::Worker,
};
use crate::{Error, hub::Hub};

/// After this much quiet the last batch is vouched for, so that damage to it would be reported.
const QUIET_BEFORE_MARK: Duration = Duration::from_millis(100);
/// After this much a checkpoint is taken, which gives back the disk space of drained queues.
const QUIET_BEFORE_CHECKPOINT: Duration = Duration::from_secs(30);
/// With a full disk, that space is wanted sooner.
const QUIET_BEFORE_CHECKPOINT_IF_FULL: Duration = Duration::from_millis(500);

/// The put that ends a large body's logging wakes the writer, unless that put fails.
const OWED_RETRY: Duration = Duration::from_millis(10);

/// A write costs more processor time than the calls that it serves. So while this many units of work
/// are open, and their commits overlap, writes start no closer together than [`Recorder::CROWD_INTERVAL`].
const CROWD: usize = 16;

/// Dropping it writes a last checkpoint, or hands over to a replica.
pub(crate) struct Writer {
    stop: Arc<AtomicBool>,
    watch: Option<Watch>,
    /// A replicated instance has its pages read whether it is active or not.
    _scrubber: Option<Scrubber>,
    thread: Option<JoinHandle<()>>,
}

struct Work<L: Recorder> {
    hub: Arc<Hub>,
    log: L,
    room: Arc<Room>,
    checkpoints: Worker<(L::Place, Snapshot)>,
    /// A checkpoint was due while a large body was being logged.
    checkpoint_owed: bool,
    records: Vec<Record>,
    written_at: Instant,
    /// Whether the log has been written since the last checkpoint began.
    changed: bool,
}

impl Writer {
    pub(crate) fn start(hub: &Arc<Hub>, storage: Storage) -> Result<Self, Error> {
        let stop = Arc::new(AtomicBool::new(false));
        let (watch, scrubber, thread) = match storage {
            Storage::Own(store, _) => {
                let (log, checkpointer) = *store;
                let (watch, room) = Watch::start(hub, log.space())?;
                let (log, checkpoints) = OwnLog::start(hub, &room, log, checkpointer)?;
                (
                    watch,
                    Some(Scrubber::start(hub)?),
                    Work::spawn(hub, log, room, checkpoints, &stop)?,
                )
            }
            Storage::Group(group, space) => {
                let (watch, room) = Watch::start(hub, space)?;
                let checkpoints = group.start_checkpoints(hub, &room)?;
                (watch, None, Work::spawn(hub, group, room, checkpoints, &stop)?)
            }
        };
        Ok(Self { stop, watch: Some(watch), _scrubber: scrubber, thread: Some(thread) })
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::SeqCst);
        self.watch = None;
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            _ = thread.join();
        }
    }
}

impl<L: Recorder> Work<L> {
    fn spawn(
        hub: &Arc<Hub>,
        log: L,
        room: Arc<Room>,
        checkpoints: Worker<(L::Place, Snapshot)>,
        stop: &Arc<AtomicBool>,
    ) -> Result<JoinHandle<()>, Error> {
        let mut work = Self {
            hub: Arc::clone(hub),
            log,
            room,
            checkpoints,
            checkpoint_owed: false,
            records: Vec::new(),
            written_at: Instant::now(),
            changed: false,
        };
        let stop = Arc::clone(stop);
        let thread = thread::Builder::new().name("log".into()).spawn(move || {
            work.hub.durability.writer.get_or_init(thread::current);
            work.run(&stop).unwrap_or_else(|error| stop_process(&work.hub.log, error));
        });
        thread.map_err(Error::system("start a thread"))
    }

    fn run(&mut self, stop: &AtomicBool) -> store::Result<()> {
        while !stop.load(Ordering::SeqCst) {
            self.hub.durability.active_bytes.store(self.log.active_bytes(), Ordering::Relaxed);
            let quiet = self.written_at.elapsed();
            let patience = match self.room.is_full() {
                true => QUIET_BEFORE_CHECKPOINT_IF_FULL,
                false => QUIET_BEFORE_CHECKPOINT,
            };
            let due = self.checkpoint_owed
                || self.log.wants_checkpoint()
                || self.hub.is_checkpoint_due()
                || self.changed && quiet >= patience;
            if self.checkpoint_owed && !self.hub.durability.is_behind() {
                thread::park_timeout(OWED_RETRY);
            }
            let checkpoint = due && self.checkpoints.is_idle();
            if checkpoint || self.hub.durability.is_behind() {
                self.write_batch(checkpoint)?;
            } else if quiet < QUIET_BEFORE_MARK {
                thread::park_timeout(QUIET_BEFORE_MARK);
            } else {
                self.log.rest()?;
                thread::park_timeout(patience);
            }
        }
        if L::ENDS_WITH_CHECKPOINT {
            self.checkpoints.wait();
            self.write_batch(true)?;
            self.checkpoints.wait();
        } else {
            self.write_batch(false)?;
        }
        self.log.finish()
    }

    fn write_batch(&mut self, checkpoint: bool) -> store::Result<()> {
        let (last, snapshot, open_units) = self.hub.call(|engine, _| {
            let snapshot = checkpoint.then(|| engine.try_snapshot()).flatten();
            (engine.take_records(&mut self.records), snapshot, engine.open_units())
        });
        let began = Instant::now();
        let place = self.log.write(&self.records, snapshot.is_some())?;
        self.hub.durability.publish(last);
        if !self.records.is_empty() {
            self.hub.durability.count_write(began.elapsed());
        }
        let commits =
            self.records.drain(..).filter(|it| matches!(it, Record::Commit { .. })).count();
        (self.written_at, self.changed) = (Instant::now(), snapshot.is_none());
        self.checkpoint_owed = checkpoint && snapshot.is_none();
        if let Some(job) = place.zip(snapshot) {
            self.hub.durability.checkpoints.fetch_add(1, Ordering::Relaxed);
            self.checkpoints.give(job);
        }
        if open_units + commits >= CROWD && (commits > 1 || self.hub.durability.is_behind()) {
            thread::sleep(L::CROWD_INTERVAL.saturating_sub(began.elapsed()));
        }
        Ok(())
    }
}
