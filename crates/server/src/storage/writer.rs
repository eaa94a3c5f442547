//! The one thread that writes the log. Each batch is whatever arrived during the last write.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use engine::Record;
use store::{Checkpointer, Log};

use super::{checkpoints::Checkpoints, stop_process};
use crate::{Error, hub::Hub};

/// After this much quiet the last batch is vouched for, so that damage to it would be reported.
const QUIET_BEFORE_MARK: Duration = Duration::from_millis(100);
/// After this much a checkpoint is taken, which gives back the disk space of drained queues.
const QUIET_BEFORE_CHECKPOINT: Duration = Duration::from_secs(30);

/// Dropping it writes a last checkpoint, so that the next start has nothing to replay.
pub(crate) struct Writer {
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

struct Work {
    hub: Arc<Hub>,
    log: Log,
    checkpoints: Checkpoints,
    records: Vec<Record>,
    written_at: Instant,
    /// Whether the log has been written since the last checkpoint began.
    changed: bool,
}

impl Writer {
    pub(crate) fn start(
        hub: &Arc<Hub>,
        log: Log,
        checkpointer: Checkpointer,
    ) -> Result<Self, Error> {
        let checkpoints = Checkpoints::start(hub, checkpointer)?;
        let mut work = Work {
            hub: Arc::clone(hub),
            log,
            checkpoints,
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
        Ok(Self { stop, thread: Some(thread.map_err(Error::system("start a thread"))?) })
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::SeqCst);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            _ = thread.join();
        }
    }
}

impl Work {
    fn run(&mut self, stop: &AtomicBool) -> store::Result<()> {
        while !stop.load(Ordering::SeqCst) {
            if self.log.is_full() {
                // The log must not outrun its checkpoints, or memory would grow without bound.
                self.checkpoints.wait();
            }
            let quiet = self.written_at.elapsed();
            let checkpoint = self.checkpoints.is_idle()
                && (self.log.wants_checkpoint()
                    || self.changed && quiet >= QUIET_BEFORE_CHECKPOINT);
            if checkpoint || self.hub.durability.is_behind() {
                self.write_batch(checkpoint)?;
            } else if quiet < QUIET_BEFORE_MARK {
                thread::park_timeout(QUIET_BEFORE_MARK);
            } else {
                self.log.mark_idle()?;
                thread::park_timeout(QUIET_BEFORE_CHECKPOINT);
            }
        }
        self.checkpoints.wait();
        self.write_batch(true)?;
        self.checkpoints.wait();
        self.log.mark_idle()
    }

    fn write_batch(&mut self, checkpoint: bool) -> store::Result<()> {
        let (last, snapshot) = self.hub.call(|engine, _| {
            (engine.take_records(&mut self.records), checkpoint.then(|| engine.snapshot()))
        });
        for record in &self.records {
            self.log.append(|out| record.encode(out))?;
        }
        self.log.sync()?;
        self.hub.durability.publish(last);
        self.records.clear();
        (self.written_at, self.changed) = (Instant::now(), !checkpoint);
        match snapshot {
            Some(snapshot) => self.checkpoints.write(self.log.cut(), snapshot),
            None if self.log.wants_segment() && self.checkpoints.is_idle() => {
                self.checkpoints.prepare_segment();
            }
            None => {}
        }
        Ok(())
    }
}
