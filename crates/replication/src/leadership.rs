//! What an instance may do for as long as it leads.

use std::sync::{Arc, atomic::Ordering};

use futures_util::StreamExt;
use openraft::{
    ServerState, async_runtime::WatchReceiver, metrics::RaftServerMetrics, raft::WriteOption,
};
use store::PageReader;
use tokio::time::{sleep, timeout};

use crate::{
    End, Image, Records,
    format::{Applied, Batch, Leader},
    raft::Types,
    replica::Core,
};

/// The instance no longer leads. What it was committing may or may not have been committed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deposed;

/// A committed point in the log, at which every instance takes a checkpoint.
pub struct Mark(Applied);

/// Commits records in one term, and no other.
#[derive(Clone)]
pub struct Leadership {
    core: Arc<Core>,
    leader: Leader,
}

impl Leadership {
    pub(crate) fn begin(core: Arc<Core>, leader: Leader) -> Self {
        let leadership = Self { core, leader };
        tokio::spawn(leadership.clone().end_when_deposed());
        leadership
    }

    /// Returns when the records are on a majority's disks and on this instance's own. With
    /// `is_checkpoint` it gives the mark at which the caller must then write one.
    ///
    /// One call must end before the next begins.
    pub async fn commit(
        &self,
        records: Records,
        is_checkpoint: bool,
    ) -> Result<Option<Mark>, Deposed> {
        let batches = records.into_batches(is_checkpoint);
        let committing = async {
            let mark = self.await_majority(batches).await?;
            self.flush().await;
            Ok(mark)
        };
        tokio::select! {
            biased;
            _ = self.core.context.ended() => Err(Deposed),
            outcome = committing => outcome,
        }
    }

    /// The number of the election that it won.
    pub fn term(&self) -> u64 {
        self.leader.term
    }

    /// Waits until this instance's own disk has all that was proposed.
    pub async fn flush(&self) {
        self.core.log.flush().await;
    }

    /// Writes the checkpoint that a mark calls for. If the disk is full, it may be repeated.
    pub async fn checkpoint(
        &self,
        mark: &Mark,
        image: Box<dyn Image>,
    ) -> (Box<dyn Image>, store::Result<()>) {
        self.core.checkpoints.write(&mark.0, image).await
    }

    /// How much log there is after the last checkpoint.
    pub fn active_bytes(&self) -> u64 {
        self.core.log.bytes_after(self.core.checkpoints.index())
    }

    /// Whether that is half the primary log.
    pub fn wants_checkpoint(&self) -> bool {
        self.active_bytes() >= self.core.context.settings.log.primary_bytes() / 2
    }

    /// Reads the pages of the last checkpoint.
    pub fn pages(&self) -> PageReader {
        self.core.checkpoints.pages.clone()
    }

    /// Notes why a page could not be read. If it is damaged, a sound instance will take over.
    pub fn note_unreadable(&self, error: &store::Error) {
        self.core.health.note(error);
    }

    async fn await_majority(&self, batches: Vec<Batch>) -> Result<Option<Mark>, Deposed> {
        if batches.is_empty() {
            return Ok(None);
        }
        loop {
            let in_this_term = WriteOption::expect_leader(self.leader.raft());
            let written = self.core.raft.client_write_many(batches.clone(), in_this_term).await;
            let mut outcomes = written.map_err(|_| Deposed)?.collect::<Vec<_>>().await;
            if outcomes.len() == batches.len()
                && let Some(Ok(Ok(last))) = outcomes.pop()
            {
                return Ok(last.response.map(Mark));
            }
            // Within the term, Raft refuses only before it appends: while the majority is silent.
            // Once the term is over it refuses everything, and the instance is about to end.
            sleep(self.core.context.settings.heartbeat / 4).await;
        }
    }

    async fn end_when_deposed(self) {
        let Self { core, leader } = self;
        let mut watched = core.raft.server_metrics();
        let leads = |watched: &RaftServerMetrics<Types>| {
            watched.state == ServerState::Leader && Leader::of(&watched.vote.leader_id) == leader
        };
        while leads(&watched.borrow_watched()) && watched.changed().await.is_ok() {}
        if core.is_handing_over.load(Ordering::SeqCst) {
            _ = timeout(core.context.settings.timeout / 4, core.succession()).await;
        }
        core.context.end(End::Restart("another instance is taking over".into()));
    }
}
