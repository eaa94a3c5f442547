//! Reads every page once a day, so that an instance is rebuilt before its pages are needed.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use store::PageReader;
use tokio::time::sleep;

use crate::{Notice, context::Context};

const FIRST_PAUSE: Duration = Duration::from_secs(5);
const PAUSE_BETWEEN_PASSES: Duration = Duration::from_secs(24 * 60 * 60);
const BYTES_A_SECOND: f64 = (4 << 20) as f64;

/// Whether a page is known to be damaged. The log and the vote are sound, so the instance goes on
/// until the leader can spare it.
pub(crate) struct Health {
    context: Arc<Context>,
    is_damaged: AtomicBool,
}

impl Health {
    pub(crate) async fn recall(context: &Arc<Context>) -> Arc<Self> {
        let is_damaged = context.discard(|store| store.is_marked()).await.into();
        Arc::new(Self { context: Arc::clone(context), is_damaged })
    }

    pub(crate) fn is_damaged(&self) -> bool {
        self.is_damaged.load(Ordering::SeqCst)
    }

    /// Errors that say nothing about the data are passed over.
    pub(crate) fn note(&self, error: &store::Error) {
        let store::Error::Damaged { file, problem, .. } = error else { return };
        if !self.is_damaged.swap(true, Ordering::SeqCst) {
            self.context.notify(Notice::Damaged(format!("{}: {problem}", file.display())));
            self.record(true);
        }
    }

    /// If this fails, the next pass finds out again.
    fn record(&self, is_damaged: bool) {
        let (disk, layout) = (self.context.host.disk(), self.context.settings.layout.clone());
        let mark = move || _ = store::Discard { fs: &*disk, layout: &layout }.mark(is_damaged);
        self.context.host.run_blocking(Box::new(mark));
    }
}

pub(crate) async fn scrub(health: Arc<Health>, pages: PageReader) {
    sleep(FIRST_PAUSE).await;
    loop {
        let (was_damaged, mut is_sound) = (health.is_damaged(), true);
        for page in pages.live() {
            let pages = pages.clone();
            let read = health.context.blocking(move || pages.read(page)).await;
            is_sound &= read.is_ok();
            let bytes = read.inspect_err(|error| health.note(error)).ok().flatten();
            let bytes = bytes.map_or(0, |bytes| bytes.len());
            sleep(Duration::from_secs_f64(bytes as f64 / BYTES_A_SECOND)).await;
        }
        // The damaged pages have been drained or mended.
        if was_damaged && is_sound {
            health.is_damaged.store(false, Ordering::SeqCst);
            health.record(false);
        }
        sleep(PAUSE_BETWEEN_PASSES).await;
    }
}
