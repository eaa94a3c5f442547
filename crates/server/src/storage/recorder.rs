//! Where the writer puts records: in the queue manager's own log, or in that of its group.

use std::{sync::Arc, thread, time::Duration};

use engine::{Record, Snapshot};
use replication::{Leadership, Mark, Records, Replica};
use store::{Checkpointer, Cut, Log};
use tokio::runtime::Handle;

use super::{Picture, room::Room, worker::Worker, write_checkpoint};
use crate::{Error, hub::Hub};

/// Gives the meaning of "durable".
pub(super) trait Recorder: Send + 'static {
    /// A place in the log at which a checkpoint is taken.
    type Place: Send + 'static;

    /// Whether the queue manager ends with a checkpoint, so that its next start is quick.
    const ENDS_WITH_CHECKPOINT: bool;

    /// How far apart writes start, at the least, while many units of work are open.
    const CROWD_INTERVAL: Duration;

    /// Makes the records durable, and gives the place after them if it is wanted.
    fn write(
        &mut self,
        records: &[Record],
        wants_place: bool,
    ) -> store::Result<Option<Self::Place>>;

    /// How much of the log a restart would read.
    fn active_bytes(&self) -> u64;

    fn wants_checkpoint(&self) -> bool;

    /// Called when nothing has been written for a while.
    fn rest(&mut self) -> store::Result<()>;

    /// Called after the last write.
    fn finish(&mut self) -> store::Result<()>;
}

/// Starts the thread that writes checkpoints. `write` gives `false` if the queue manager ends
/// before the disk has room.
fn start_checkpoints<Place: Send + 'static>(
    hub: &Arc<Hub>,
    mut write: impl FnMut(&Hub, Place, Snapshot) -> store::Result<bool> + Send + 'static,
) -> Result<Worker<(Place, Snapshot)>, Error> {
    // A snapshot builds on the one before, so none can follow one that was given up at the end.
    // The log has all that they would have held.
    let mut has_given_up = false;
    Worker::start(hub, "checkpoints", move |hub, (place, snapshot)| {
        has_given_up = has_given_up || !write(hub, place, snapshot)?;
        Ok(())
    })
}

fn complete_checkpoint(hub: &Hub, room: &Room, snapshot: &Snapshot) {
    // This comes first, so that no put is let in for which the disk has no room.
    room.check();
    hub.call(|engine, _| engine.snapshot_written(snapshot));
}

pub(super) struct OwnLog {
    log: Log,
    spares: Worker<()>,
}

impl OwnLog {
    pub(super) fn start(
        hub: &Arc<Hub>,
        room: &Arc<Room>,
        mut log: Log,
        mut checkpointer: Checkpointer,
    ) -> Result<(Self, Worker<(Cut, Snapshot)>), Error> {
        let [checkpoint_room, spares_room, log_room] = [room; 3].map(Arc::clone);
        let checkpoints = start_checkpoints(hub, move |hub, cut, mut snapshot| {
            let write = || write_checkpoint(&mut checkpointer, &hub.pages, cut, &mut snapshot);
            let written = checkpoint_room.persist(write)?;
            Ok(written.map(|()| complete_checkpoint(hub, &checkpoint_room, &snapshot)).is_some())
        })?;
        let spares = log.spares();
        let spares = Worker::start(hub, "segments", move |_, ()| {
            spares_room.persist(|| spares.prepare()).map(drop)
        })?;
        log.when_disk_is_full(move |error| log_room.wait(error));
        Ok((Self { log, spares }, checkpoints))
    }
}

impl Recorder for OwnLog {
    type Place = Cut;
    const ENDS_WITH_CHECKPOINT: bool = true;
    const CROWD_INTERVAL: Duration = Duration::from_micros(500);

    fn write(&mut self, records: &[Record], wants_place: bool) -> store::Result<Option<Cut>> {
        for record in records {
            self.log.append(|out| record.encode(out))?;
        }
        self.log.sync()?;
        if self.log.wants_segment() && self.spares.is_idle() {
            self.spares.give(());
        }
        Ok(wants_place.then(|| self.log.cut()))
    }

    fn active_bytes(&self) -> u64 {
        self.log.active_bytes()
    }

    fn wants_checkpoint(&self) -> bool {
        self.log.wants_checkpoint()
    }

    fn rest(&mut self) -> store::Result<()> {
        self.log.mark_idle()
    }

    fn finish(&mut self) -> store::Result<()> {
        self.log.mark_idle()
    }
}

/// The active instance's place in its group.
#[derive(Clone)]
pub(crate) struct Group {
    pub(crate) replica: Replica,
    pub(crate) leadership: Leadership,
    pub(crate) runtime: Handle,
}

impl Group {
    pub(super) fn start_checkpoints(
        &self,
        hub: &Arc<Hub>,
        room: &Arc<Room>,
    ) -> Result<Worker<(Mark, Snapshot)>, Error> {
        let (Self { leadership, runtime, .. }, room) = (self.clone(), Arc::clone(room));
        start_checkpoints(hub, move |hub, mark, snapshot| {
            let mut image = Some(Picture::of(snapshot));
            let written = room.persist(|| {
                let lent = image.take().expect("each attempt gives it back");
                let (lent, outcome) = runtime.block_on(leadership.checkpoint(&mark, lent));
                image = Some(lent);
                outcome
            })?;
            let image = written.and(image);
            Ok(image
                .map(|image| complete_checkpoint(hub, &room, Picture::snapshot(&*image)))
                .is_some())
        })
    }
}

impl Recorder for Group {
    type Place = Mark;
    /// The successor has the state already, and is not kept waiting.
    const ENDS_WITH_CHECKPOINT: bool = false;
    /// Each write is also sent to every replica, and so costs about twice as much.
    const CROWD_INTERVAL: Duration = Duration::from_millis(1);

    fn write(&mut self, records: &[Record], wants_place: bool) -> store::Result<Option<Mark>> {
        let mut encoded = Records::default();
        for record in records {
            encoded.push(|out| record.encode(out))?;
        }
        match self.runtime.block_on(self.leadership.commit(encoded, wants_place)) {
            Ok(mark) => Ok(mark),
            // Nothing more may become durable. Another thread is ending or restarting the process.
            Err(replication::Deposed) => loop {
                thread::park();
            },
        }
    }

    fn active_bytes(&self) -> u64 {
        self.leadership.active_bytes()
    }

    fn wants_checkpoint(&self) -> bool {
        self.leadership.wants_checkpoint()
    }

    fn rest(&mut self) -> store::Result<()> {
        Ok(())
    }

    /// If no replica can take over, the others hold an election when they can.
    fn finish(&mut self) -> store::Result<()> {
        _ = self.runtime.block_on(self.replica.hand_over(None));
        Ok(())
    }
}
