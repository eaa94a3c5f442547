//! Writes the engine's snapshot as one of the store's checkpoints.

use bytes::Bytes;
use engine::{PageId, PageStore, QueueId, Snapshot};
use store::{Checkpoint, Checkpointer, Cut, PageReader};

struct Pages<'a> {
    checkpoint: Checkpoint<'a>,
    earlier: &'a PageReader,
}

impl PageStore for Pages<'_> {
    type Error = store::Error;

    fn write(&mut self, queue: QueueId, id: PageId, bytes: &[u8]) -> store::Result<()> {
        self.checkpoint.write_page(queue.0, store::PageId(id.0), bytes)
    }

    fn read(&mut self, id: PageId) -> Option<Bytes> {
        self.earlier.read(store::PageId(id.0)).ok().flatten()
    }
}

/// Writes a checkpoint. The caller then tells the engine, or after a failure may try again.
pub fn write_checkpoint(
    checkpointer: &mut Checkpointer,
    earlier: &PageReader,
    cut: Cut,
    snapshot: &mut Snapshot,
) -> store::Result<()> {
    let mut pages = Pages { checkpoint: checkpointer.begin(cut), earlier };
    snapshot.write(&mut pages)?;
    let live: Vec<_> =
        snapshot.live_pages().into_iter().map(|page| store::PageId(page.0)).collect();
    pages.checkpoint.commit(&snapshot.state(), &live)
}
