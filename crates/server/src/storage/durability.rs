//! How much of the log is wanted and how much is durable, and the tasks that wait in between.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    task::{Context, Poll, Waker},
    thread::Thread,
    time::Duration,
};

use engine::Lsn;
use parking_lot::Mutex;
use tokio::sync::Notify;

/// The average time of a write gives the latest one part in this many.
const LATENCY_WEIGHT: u64 = 16;

pub(crate) struct Durability {
    wanted: AtomicU64,
    durable: Arc<AtomicU64>,
    /// How much of the log a restart would read.
    pub(super) active_bytes: AtomicU64,
    pub(super) checkpoints: AtomicU64,
    /// The batches that have been written, and the microseconds that they took.
    writes: Mutex<(u64, u64)>,
    /// The average of the recent ones.
    latency_us: AtomicU64,
    pub(super) writer: OnceLock<Thread>,
    gatekeepers: Mutex<Vec<Arc<Gatekeeper>>>,
}

/// Wakes one reactor's tasks as the log becomes durable. The writer rings it once for a batch,
/// since waking each task from another thread would cost a system call for each.
pub(crate) struct Gatekeeper {
    durable: Arc<AtomicU64>,
    waiting: Mutex<Vec<(Lsn, Waker)>>,
    bell: Notify,
}

impl Durability {
    pub(crate) fn new(wanted: Lsn) -> Self {
        Self {
            wanted: AtomicU64::new(wanted.0),
            durable: Arc::default(),
            active_bytes: AtomicU64::default(),
            checkpoints: AtomicU64::default(),
            writes: Mutex::default(),
            latency_us: AtomicU64::default(),
            writer: OnceLock::new(),
            gatekeepers: Mutex::default(),
        }
    }

    pub(crate) fn gatekeeper(&self) -> Arc<Gatekeeper> {
        let durable = Arc::clone(&self.durable);
        let gatekeeper =
            Arc::new(Gatekeeper { durable, waiting: Mutex::default(), bell: Notify::new() });
        self.gatekeepers.lock().push(Arc::clone(&gatekeeper));
        gatekeeper
    }

    /// How much of the log a restart would have read at the writer's last turn, and how many checkpoints it
    /// has begun.
    pub(crate) fn log_use(&self) -> (u64, u64) {
        (self.active_bytes.load(Ordering::Relaxed), self.checkpoints.load(Ordering::Relaxed))
    }

    pub(crate) fn writes(&self) -> (u64, u64) {
        *self.writes.lock()
    }

    pub(crate) fn latency(&self) -> Duration {
        Duration::from_micros(self.latency_us.load(Ordering::Relaxed))
    }

    pub(super) fn count_write(&self, took: Duration) {
        let mut writes = self.writes.lock();
        let (took, average) = (took.as_micros() as u64, self.latency_us.load(Ordering::Relaxed));
        let weight = (writes.0 + 1).min(LATENCY_WEIGHT);
        self.latency_us.store((average * (weight - 1) + took) / weight, Ordering::Relaxed);
        *writes = (writes.0 + 1, writes.1 + took);
    }

    /// Has the writer make the log durable through `lsn`.
    pub(crate) fn want(&self, lsn: Lsn) {
        self.wanted.fetch_max(lsn.0, Ordering::SeqCst);
        self.wake_writer();
    }

    pub(super) fn wake_writer(&self) {
        if let Some(writer) = self.writer.get() {
            writer.unpark();
        }
    }

    pub(super) fn is_behind(&self) -> bool {
        self.wanted.load(Ordering::SeqCst) > self.durable.load(Ordering::SeqCst)
    }

    pub(super) fn publish(&self, lsn: Lsn) {
        self.durable.store(lsn.0, Ordering::SeqCst);
        for gatekeeper in self.gatekeepers.lock().iter() {
            if !gatekeeper.waiting.lock().is_empty() {
                gatekeeper.bell.notify_one();
            }
        }
    }
}

impl Gatekeeper {
    pub(crate) fn durable(&self) -> Lsn {
        Lsn(self.durable.load(Ordering::SeqCst))
    }

    pub(crate) fn poll_durable(&self, lsn: Lsn, context: &Context) -> Poll<()> {
        let mut waiting = self.waiting.lock();
        // Read under the lock, so that the writer either sees this task or has been seen by it.
        if self.durable() >= lsn {
            return Poll::Ready(());
        }
        waiting.push((lsn, context.waker().clone()));
        Poll::Pending
    }

    pub(crate) async fn run(self: Arc<Self>) {
        loop {
            self.bell.notified().await;
            let durable = self.durable();
            let mut waiting = self.waiting.lock();
            waiting.extract_if(.., |(lsn, _)| *lsn <= durable).for_each(|(_, task)| task.wake());
        }
    }
}
