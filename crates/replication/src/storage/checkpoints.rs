//! An instance's checkpoints, which are also Raft's snapshots. Each is either written from its own
//! machine, or received page by page from the leader.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use parking_lot::Mutex;
use store::{Checkpointer, Cut, Import, PageId, PageReader};
use tokio::time::sleep;

use super::Log;
use crate::{
    Image, Notice,
    context::Context,
    format::{Applied, EntryId, Header, Member, NodeId, Standing},
};

const ROOM_RETRY: Duration = Duration::from_millis(500);

/// Which part of which copy a request holds.
#[derive(Clone, Copy, PartialEq, Eq, borsh::BorshSerialize, borsh::BorshDeserialize)]
pub(crate) struct Piece {
    pub(crate) copy: u64,
    pub(crate) number: u64,
}

pub(crate) struct Checkpoints {
    context: Arc<Context>,
    id: NodeId,
    log: Log,
    pub(crate) pages: PageReader,
    files: Arc<tokio::sync::Mutex<Files>>,
    /// The group, and how far the last checkpoint goes.
    last: Mutex<Option<(u64, Applied)>>,
}

struct Files {
    checkpointer: Checkpointer,
    /// The copy that is being received, and the piece that comes next.
    incoming: Option<(Piece, Import)>,
}

/// Pages that have all come. No other checkpoint is written for as long as this lasts.
pub(crate) struct Received(tokio::sync::OwnedMutexGuard<Files>);

impl Checkpoints {
    pub(crate) fn new(
        context: &Arc<Context>,
        header: &Header,
        log: &Log,
        checkpointer: Checkpointer,
        pages: PageReader,
    ) -> Self {
        Self {
            context: Arc::clone(context),
            id: header.id,
            log: log.clone(),
            pages,
            files: Arc::new(Files { checkpointer, incoming: None }.into()),
            last: Mutex::new(header.member().map(|member| (member.group, member.applied.clone()))),
        }
    }

    pub(crate) fn group(&self) -> Option<u64> {
        self.last.lock().as_ref().map(|&(group, _)| group)
    }

    /// The index of the last entry that the last checkpoint holds.
    pub(crate) fn index(&self) -> u64 {
        self.last.lock().as_ref().map_or(0, |(_, applied)| applied.entry.index)
    }

    pub(crate) fn applied(&self) -> Option<Applied> {
        self.last.lock().as_ref().map(|(_, applied)| applied.clone())
    }

    /// Writes a checkpoint of a machine that has `applied` so much. After an error it may be
    /// repeated with the same image.
    pub(crate) async fn write(
        &self,
        applied: &Applied,
        mut image: Box<dyn Image>,
    ) -> (Box<dyn Image>, store::Result<()>) {
        let mut files = Arc::clone(&self.files).lock_owned().await;
        let (group, purged) = self.group().zip(self.log.purged()).expect("a machine is a member's");
        let (cut, header) = self.header(group, purged, applied).await;
        let pages = self.pages.clone();
        let job = move || {
            files.abandon();
            let mut checkpoint = files.checkpointer.begin(cut);
            let written = image.write(&mut checkpoint, &pages);
            let outcome =
                written.and_then(|(state, live)| checkpoint.commit(&header.wrap(&state), &live));
            (image, outcome)
        };
        let (image, outcome) = self.context.blocking(job).await;
        if outcome.is_ok() {
            *self.last.lock() = Some((group, applied.clone()));
        }
        (image, outcome)
    }

    /// As [`write`](Self::write), but it waits for room, and any other error ends the instance.
    pub(super) async fn persist(
        &self,
        applied: &Applied,
        mut image: Box<dyn Image>,
    ) -> Box<dyn Image> {
        loop {
            let outcome;
            (image, outcome) = self.write(applied, image).await;
            match outcome {
                Ok(()) => return image,
                Err(error) if error.is_disk_full() => {
                    self.context.notify(Notice::DiskFull(error.to_string()));
                    sleep(ROOM_RETRY).await;
                }
                Err(error) => return self.context.fail(error).await,
            }
        }
    }

    /// Writes some pages of a copy. The first piece ends any other copy.
    pub(crate) async fn receive(
        &self,
        piece: Piece,
        pages: Vec<(u64, u64, Bytes)>,
    ) -> Result<Received, String> {
        let mut files = Arc::clone(&self.files).lock_owned().await;
        let cut = self.log.flush().await;
        let job = move || {
            if piece.number == 0 {
                files.abandon();
                files.incoming = Some((piece, Import::default()));
            }
            let incoming = files.incoming.take_if(|(next, _)| *next == piece);
            let (_, import) = incoming.ok_or("the copy was interrupted")?;
            let mut checkpoint = files.checkpointer.import(cut, import);
            for (owner, id, bytes) in pages {
                checkpoint
                    .write_page(owner, PageId(id), &bytes)
                    .map_err(|error| error.to_string())?;
            }
            let import = checkpoint.suspend();
            files.incoming = Some((Piece { number: piece.number + 1, ..piece }, import));
            Ok(Received(files))
        };
        self.context.blocking(job).await
    }

    /// Makes a copy the checkpoint, in place of all that the store held.
    pub(super) async fn install(
        &self,
        Received(mut files): Received,
        group: u64,
        applied: &Applied,
        state: Bytes,
    ) -> store::Result<()> {
        let (cut, header) = self.header(group, applied.entry, applied).await;
        let job = move || {
            let (_, import) = files.incoming.take().expect("`receive` left it");
            let live = import.pages();
            files.checkpointer.import(cut, import).commit(&header.wrap(&state), &live)
        };
        self.context.blocking(job).await?;
        self.log.forget_through(applied.entry);
        *self.last.lock() = Some((group, applied.clone()));
        Ok(())
    }

    async fn header(&self, group: u64, purged: EntryId, applied: &Applied) -> (Cut, Header) {
        let cut = self.log.cut_after(purged).await;
        // Read last, so that it is at least as late as any vote before the cut.
        let member = Member { group, vote: self.log.vote(), purged, applied: applied.clone() };
        (cut, Header { id: self.id, standing: Standing::Member(member) })
    }
}

impl Files {
    fn abandon(&mut self) {
        if let Some((_, import)) = self.incoming.take() {
            self.checkpointer.abandon(import);
        }
    }
}
