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
use store::{Checkpointer, Cut, Log};

use super::{
    room::{Room, Watch},
    scrub::Scrubber,
    stop_process,
    worker::Worker,
    write_checkpoint,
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
/// are open, and their commits overlap, writes start no closer together than [`CROWD_INTERVAL`].
const CROWD: usize = 16;
const CROWD_INTERVAL: Duration = Duration::from_micros(500);

/// Dropping it writes a last checkpoint, so that the next start has nothing to replay.
pub(crate) struct Writer {
    stop: Arc<AtomicBool>,
    watch: Option<Watch>,
    _scrubber: Scrubber,
    thread: Option<JoinHandle<()>>,
}

struct Work {
    hub: Arc<Hub>,
    log: Log,
    room: Arc<Room>,
    checkpoints: Worker<(Cut, Snapshot)>,
    spares: Worker<()>,
    /// A checkpoint was due while a large body was being logged.
    checkpoint_owed: bool,
    records: Vec<Record>,
    written_at: Instant,
    /// Whether the log has been written since the last checkpoint began.
    changed: bool,
}

impl Writer {
    pub(crate) fn start(
        hub: &Arc<Hub>,
        mut log: Log,
        checkpointer: Checkpointer,
    ) -> Result<Self, Error> {
        let scrubber = Scrubber::start(hub)?;
        let (watch, room) = Watch::start(hub, log.space())?;
        let checkpoints = start_checkpoints(hub, Arc::clone(&room), checkpointer)?;
        let (spares, spares_room) = (log.spares(), Arc::clone(&room));
        let spares = Worker::start(hub, "segments", move |_, ()| {
            spares_room.persist(|| spares.prepare()).map(drop)
        })?;
        let log_room = Arc::clone(&room);
        log.when_disk_is_full(move |error| log_room.wait(error));
        let mut work = Work {
            hub: Arc::clone(hub),
            log,
            room,
            checkpoints,
            spares,
            checkpoint_owed: false,
            records: Vec::new(),
            written_at: Instant::now(),
            changed: false,
        };
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = Arc::clone(&stop);
        let thread = thread::Builder::new().name("log".into()).spawn(move || {
            work.hub.durability.writer.get_or_init(thread::current);
            work.run(&stopped).unwrap_or_else(|error| stop_process(&work.hub, error));
        });
        Ok(Self {
            stop,
            watch: Some(watch),
            _scrubber: scrubber,
            thread: Some(thread.map_err(Error::system("start a thread"))?),
        })
    }
}

fn start_checkpoints(
    hub: &Arc<Hub>,
    room: Arc<Room>,
    mut checkpointer: Checkpointer,
) -> Result<Worker<(Cut, Snapshot)>, Error> {
    // A snapshot builds on the one before, so none can follow one that was given up at the end.
    // The log has all that they would have held.
    let mut has_given_up = false;
    Worker::start(hub, "checkpoints", move |hub, (cut, mut snapshot)| {
        let write = || write_checkpoint(&mut checkpointer, &hub.pages, cut, &mut snapshot);
        has_given_up = has_given_up || room.persist(write)?.is_none();
        if !has_given_up {
            // This comes first, so that no put is let in for which the disk has no room.
            room.check();
            hub.call(|engine, _| engine.snapshot_written(&snapshot));
        }
        Ok(())
    })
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

impl Work {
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
                self.log.mark_idle()?;
                thread::park_timeout(patience);
            }
        }
        self.checkpoints.wait();
        self.write_batch(true)?;
        self.checkpoints.wait();
        self.log.mark_idle()
    }

    fn write_batch(&mut self, checkpoint: bool) -> store::Result<()> {
        let (last, snapshot, open_units) = self.hub.call(|engine, _| {
            let snapshot = checkpoint.then(|| engine.try_snapshot()).flatten();
            (engine.take_records(&mut self.records), snapshot, engine.open_units())
        });
        for record in &self.records {
            self.log.append(|out| record.encode(out))?;
        }
        let began = Instant::now();
        self.log.sync()?;
        self.hub.durability.publish(last);
        if !self.records.is_empty() {
            self.hub.durability.count_write(began.elapsed());
        }
        let commits =
            self.records.drain(..).filter(|it| matches!(it, Record::Commit { .. })).count();
        (self.written_at, self.changed) = (Instant::now(), snapshot.is_none());
        self.checkpoint_owed = checkpoint && snapshot.is_none();
        if let Some(snapshot) = snapshot {
            self.hub.durability.checkpoints.fetch_add(1, Ordering::Relaxed);
            self.checkpoints.give((self.log.cut(), snapshot));
        }
        if self.log.wants_segment() && self.spares.is_idle() {
            self.spares.give(());
        }
        if open_units + commits >= CROWD && (commits > 1 || self.hub.durability.is_behind()) {
            thread::sleep(CROWD_INTERVAL.saturating_sub(began.elapsed()));
        }
        Ok(())
    }
}
