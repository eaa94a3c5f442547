//! Applies committed entries to the machine, so that it is ready to serve at any moment.

use std::{io, sync::Arc};

use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use openraft::{
    RaftSnapshotBuilder, Snapshot,
    storage::{EntryResponder, RaftStateMachine},
    type_config::alias::{LogIdOf, SnapshotMetaOf, SnapshotOf, StoredMembershipOf},
};
use parking_lot::Mutex;
use tokio::sync::{OwnedMutexGuard, watch};

use super::{Checkpoints, Log, checkpoints::Received};
use crate::{
    Invalid, Machine, Notice,
    context::Context,
    format::{Applied, Batch, Entry, Payload},
    raft::Types,
};

/// Holds the machine until it is lent.
pub(crate) struct Seat {
    /// `None` before the first copy has come, and once it is lent.
    machine: Mutex<Option<Box<dyn Machine>>>,
    /// Held while a checkpoint is under way. It says whether the machine is lent.
    turn: Arc<tokio::sync::Mutex<bool>>,
    /// Whether a [`Replacement`] has the turn.
    is_replaced: watch::Sender<bool>,
}

/// The turn, held by a copy until it is installed or dropped.
pub(crate) struct Replacement {
    is_replaced: watch::Sender<bool>,
    _turn: OwnedMutexGuard<bool>,
}

impl Drop for Replacement {
    fn drop(&mut self) {
        self.is_replaced.send_replace(false);
    }
}

/// The leader's checkpoint, whose pages are on this instance's disk.
pub(crate) struct Copy {
    pub(crate) group: u64,
    pub(crate) applied: Applied,
    pub(crate) state: Bytes,
    pub(crate) pages: Received,
    pub(crate) turn: Replacement,
}

#[derive(Clone)]
pub(crate) struct Follower {
    pub(crate) context: Arc<Context>,
    pub(crate) log: Log,
    pub(crate) checkpoints: Arc<Checkpoints>,
    pub(crate) seat: Arc<Seat>,
    pub(crate) applied: Option<Applied>,
}

impl Seat {
    pub(crate) fn new(machine: Option<Box<dyn Machine>>) -> Self {
        Self {
            machine: Mutex::new(machine),
            turn: Arc::default(),
            is_replaced: watch::Sender::default(),
        }
    }

    /// Gives up the machine for good, once any checkpoint of it is complete.
    pub(crate) async fn lend(&self) -> Option<Box<dyn Machine>> {
        *self.turn.lock().await = true;
        self.machine.lock().take()
    }

    /// Takes the turn for a copy. `None` if the machine is lent.
    pub(crate) async fn replace(&self) -> Option<Replacement> {
        let turn = self.turn().await?;
        self.is_replaced.send_replace(true);
        Some(Replacement { is_replaced: self.is_replaced.clone(), _turn: turn })
    }

    /// Waits until no checkpoint is under way, and keeps it so. `None` if the machine is lent.
    async fn turn(&self) -> Option<OwnedMutexGuard<bool>> {
        Some(Arc::clone(&self.turn).lock_owned().await).filter(|is_lent| !**is_lent)
    }

    fn apply(&self, batch: &Batch) -> Result<(), Invalid> {
        match &mut *self.machine.lock() {
            Some(machine) => batch.records().try_for_each(|record| machine.apply(&record?)),
            None => Ok(()),
        }
    }
}

impl Follower {
    /// Gives how far the machine has got, if the entry calls for a checkpoint.
    async fn apply_one(
        &mut self,
        Entry { id, payload }: Entry,
    ) -> Result<Option<Applied>, Invalid> {
        let applied = self.applied.as_mut().ok_or("an entry came before the first copy")?;
        applied.entry = id;
        self.log.note_applied(id.index);
        match payload {
            Payload::Blank => {}
            Payload::Members(members) => (applied.members, applied.members_entry) = (members, id),
            Payload::Batch(batch) => {
                self.seat.apply(&batch)?;
                if batch.is_checkpoint {
                    let applied = applied.clone();
                    self.begin_checkpoint(applied.clone()).await;
                    return Ok(Some(applied));
                }
            }
        }
        Ok(None)
    }

    /// Waiting for the last checkpoint bounds memory. The log is written meanwhile.
    async fn begin_checkpoint(&self, applied: Applied) {
        // A copy is installed after the entries that came before it, so they must not wait for it.
        let mut is_replaced = self.seat.is_replaced.subscribe();
        let turn = tokio::select! {
            turn = self.seat.turn() => turn,
            _ = is_replaced.wait_for(|&is_replaced| is_replaced) => None,
        };
        let Some(turn) = turn else { return };
        let Some(image) = self.seat.machine.lock().as_mut().map(|machine| machine.image()) else {
            return;
        };
        let (seat, checkpoints) = (Arc::clone(&self.seat), Arc::clone(&self.checkpoints));
        tokio::spawn(async move {
            let image = checkpoints.persist(&applied, image).await;
            seat.machine.lock().iter_mut().for_each(|machine| machine.image_written(&*image));
            drop(turn);
        });
    }

    async fn install(&mut self, copy: Copy) -> Result<(), Invalid> {
        let Copy { group, applied, state, pages, turn } = copy;
        let (host, restored) = (Arc::clone(&self.context.host), state.clone());
        let machine = self.context.blocking(move || host.restore(&restored)).await?;
        self.checkpoints.install(pages, group, &applied, state).await?;
        *self.seat.machine.lock() = Some(machine);
        self.applied = Some(applied);
        drop(turn);
        self.context.notify(Notice::Copied);
        Ok(())
    }

    /// It holds nothing: whoever sends it reads the store's latest checkpoint.
    fn snapshot(&self) -> Option<SnapshotOf<Types, Option<Copy>>> {
        self.checkpoints.applied().map(|applied| Snapshot { meta: applied.raft(), snapshot: None })
    }
}

impl RaftStateMachine<Types> for Follower {
    type SnapshotData = Option<Copy>;
    type SnapshotBuilder = Self;

    async fn applied_state(
        &mut self,
    ) -> io::Result<(Option<LogIdOf<Types>>, StoredMembershipOf<Types>)> {
        let meta = self.applied.as_ref().map(Applied::raft).unwrap_or_default();
        Ok((meta.last_log_id, meta.last_membership))
    }

    async fn apply<S>(&mut self, mut entries: S) -> io::Result<()>
    where
        S: Stream<Item = io::Result<EntryResponder<Types>>> + Unpin + Send,
    {
        while let Some((entry, responder)) = entries.next().await.transpose()? {
            let answer = match self.apply_one(Entry::of(entry)).await {
                Ok(answer) => answer,
                Err(invalid) => self.context.fail(invalid).await,
            };
            match responder {
                Some(responder) => responder.send(answer),
                // A long replay must not hold up heartbeats.
                None => tokio::task::coop::consume_budget().await,
            }
        }
        Ok(())
    }

    async fn get_snapshot_builder(&mut self) -> Self {
        self.clone()
    }

    async fn install_snapshot(
        &mut self,
        _: &SnapshotMetaOf<Types>,
        copy: Option<Copy>,
    ) -> io::Result<()> {
        let copy = copy.ok_or_else(|| io::Error::other("a snapshot came without its pages"))?;
        match self.install(copy).await {
            Ok(()) => Ok(()),
            Err(error) => self.context.fail(error).await,
        }
    }

    async fn get_current_snapshot(
        &mut self,
    ) -> io::Result<Option<SnapshotOf<Types, Option<Copy>>>> {
        Ok(self.snapshot())
    }
}

impl RaftSnapshotBuilder<Types> for Follower {
    type SnapshotData = Option<Copy>;

    async fn build_snapshot(&mut self) -> io::Result<SnapshotOf<Types, Option<Copy>>> {
        self.snapshot().ok_or_else(|| io::Error::other("there is no checkpoint yet"))
    }
}
