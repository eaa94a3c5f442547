//! Writes the engine's snapshot as one of the store's checkpoints.

use bytes::Bytes;
use engine::{PageId, PageStore, QueueId, Snapshot};
use store::{Checkpoint, Checkpointer, Cut, PageReader};

struct Pages<'a, 'b> {
    checkpoint: &'a mut Checkpoint<'b>,
    earlier: &'a PageReader,
}

impl PageStore for Pages<'_, '_> {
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
    let mut checkpoint = checkpointer.begin(cut);
    let (state, live) = write_pages(&mut checkpoint, earlier, snapshot)?;
    checkpoint.commit(&state, &live)
}

/// Writes the new pages, and gives the state and all the live pages.
pub(super) fn write_pages(
    checkpoint: &mut Checkpoint,
    earlier: &PageReader,
    snapshot: &mut Snapshot,
) -> store::Result<(Vec<u8>, Vec<store::PageId>)> {
    snapshot.write(&mut Pages { checkpoint, earlier })?;
    let live = snapshot.live_pages().into_iter().map(|page| store::PageId(page.0)).collect();
    Ok((snapshot.state(), live))
}
