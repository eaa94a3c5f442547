//! A queue manager with no threads: each step that a server's threads would take is a call.

use std::sync::Arc;

use engine::*;
use mqi::consts::*;
use objects::{Kind, Object};
use store::{Cut, Layout, LogSettings, Opened, PageReader, sim::SimDisk};

/// Small, so that segments are reused, runs merged and pages dropped within a short workload.
pub(crate) const LOG: LogSettings =
    LogSettings { segment_bytes: 256 << 10, primary: 2, secondary: 1, is_linear: false };
const TUNING: Tuning =
    Tuning { page_bytes: 4 << 10, cache_bytes: 8 << 10, unpaged_bytes: 64 << 10, block_entries: 8 };
/// A leader's checkpoints end in their own time, so no put may have to wait for one.
pub(crate) const GROUP_TUNING: Tuning = Tuning { unpaged_bytes: 1 << 30, ..TUNING };
/// Fewer than are asked for, so that an instance that was away can often catch up from the log.
const ASKS_A_GROUP_CHECKPOINT: u32 = 3;
pub(crate) const NAME: &str = "QM1";
pub(crate) const NOW: Time = Time(1_800_000_000_000);
pub(crate) const QUEUES: [&str; 2] = ["A", "B"];

/// What stops a server.
pub(crate) type Stop = server::Error;

pub(crate) struct Machine {
    pub(crate) engine: Engine,
    storage: Storage,
    pages: PageReader,
    /// Callers whose gates are no later than this have been answered.
    pub(crate) durable: Lsn,
    is_checkpointing: bool,
}

enum Storage {
    /// With any checkpoint that has yet to be written.
    Own(Box<(Opened, Option<(Cut, Snapshot)>)>),
    /// What the leader of a group has yet to commit, and how often a checkpoint has been asked for.
    Group(Vec<Batch>, u32),
}

/// The records of one write, and any checkpoint that follows them.
pub(crate) struct Batch {
    pub(crate) records: Vec<Record>,
    pub(crate) last: Lsn,
    pub(crate) snapshot: Option<Snapshot>,
}

pub(crate) fn layout() -> Layout {
    Layout { data_dir: "/disk/data".into(), log_dir: "/disk/log".into() }
}

impl Machine {
    pub(crate) fn create(disk: &SimDisk) -> Result<(), Stop> {
        Ok(store::create(Arc::new(disk.clone()), &layout(), &LOG, &Self::first_state())?)
    }

    pub(crate) fn first_state() -> Vec<u8> {
        let model = Object::new(Kind::ModelQueue, "SYSTEM.DURABLE.MODEL.QUEUE")
            .with(MQIA_SHAREABILITY, MQQA_SHAREABLE);
        let queues = QUEUES.map(|name| Object::new(Kind::LocalQueue, name));
        Self::state_of([Object::new(Kind::QueueManager, NAME), model].into_iter().chain(queues))
    }

    pub(crate) fn create_with(
        disk: &SimDisk,
        objects: impl IntoIterator<Item = Object>,
    ) -> Result<(), Stop> {
        Ok(store::create(Arc::new(disk.clone()), &layout(), &LOG, &Self::state_of(objects))?)
    }

    fn state_of(objects: impl IntoIterator<Item = Object>) -> Vec<u8> {
        let mut engine = Engine::new(TUNING);
        for object in objects {
            engine.define(NOW, object, false).expect("the definitions are sound");
        }
        engine.snapshot().state()
    }

    pub(crate) fn recover(disk: &SimDisk) -> Result<Self, Stop> {
        let mut recovery = store::open(Arc::new(disk.clone()), &layout(), &LOG)?;
        let mut engine = Engine::new(TUNING);
        engine.restore(recovery.state())?;
        while let Some(record) = recovery.next_record()? {
            engine.replay(Record::decode(record)?)?;
        }
        let store = recovery.finish()?;
        let mut machine =
            Self::start(engine, store.pages.clone(), Storage::Own(Box::new((store, None))));
        machine.write_batch(false)?;
        Ok(machine)
    }

    /// With the engine of a replica that has been elected.
    pub(crate) fn lent(engine: Engine, pages: PageReader) -> Self {
        Self::start(engine, pages, Storage::Group(Vec::new(), 0))
    }

    fn start(mut engine: Engine, pages: PageReader, storage: Storage) -> Self {
        engine.start(NOW);
        Self { engine, storage, pages, durable: Lsn(0), is_checkpointing: false }
    }

    /// Writes whatever has been recorded, and begins a checkpoint if one is asked for or is due.
    /// A leader only makes the batch, for [`take_batches`](Self::take_batches).
    pub(crate) fn write_batch(&mut self, checkpoint: bool) -> Result<(), Stop> {
        let is_due = matches!(&self.storage, Storage::Own(own) if checkpoint || own.0.log.wants_checkpoint());
        let batch = self.next_batch(is_due);
        match &mut self.storage {
            Storage::Own(own) => {
                let (Opened { log, .. }, checkpoint) = &mut **own;
                batch.records.iter().try_for_each(|record| log.append(|out| record.encode(out)))?;
                log.sync()?;
                self.durable = batch.last;
                if let Some(snapshot) = batch.snapshot {
                    *checkpoint = Some((log.cut(), snapshot));
                }
            }
            Storage::Group(batches, asked) => {
                batches.push(batch);
                *asked += u32::from(checkpoint);
            }
        }
        Ok(())
    }

    /// All that a leader has to commit. Its checkpoints are taken here, between two calls, since
    /// a call that waited for one would never end.
    pub(crate) fn take_batches(&mut self) -> Vec<Batch> {
        let Storage::Group(batches, asked) = &mut self.storage else { panic!("it leads no group") };
        let (mut batches, is_due) = (std::mem::take(batches), *asked >= ASKS_A_GROUP_CHECKPOINT);
        *asked %= ASKS_A_GROUP_CHECKPOINT;
        batches.push(self.next_batch(is_due));
        batches
    }

    fn next_batch(&mut self, checkpoint: bool) -> Batch {
        let due = checkpoint || self.engine.pressure() != Pressure::Easy;
        let snapshot =
            (due && !self.is_checkpointing).then(|| self.engine.try_snapshot()).flatten();
        self.is_checkpointing |= snapshot.is_some();
        let mut records = Vec::new();
        Batch { last: self.engine.take_records(&mut records), records, snapshot }
    }

    pub(crate) fn checkpoint_written(&mut self, snapshot: &Snapshot) {
        self.engine.snapshot_written(snapshot);
        self.is_checkpointing = false;
    }

    pub(crate) fn finish_checkpoint(&mut self) -> Result<(), Stop> {
        let Storage::Own(own) = &mut self.storage else { return Ok(()) };
        let (Opened { log, checkpointer, .. }, checkpoint) = &mut **own;
        let mut checkpoint = checkpoint.take();
        if let Some((cut, snapshot)) = &mut checkpoint {
            server::write_checkpoint(checkpointer, &self.pages, *cut, snapshot)?;
        }
        if log.wants_segment() {
            log.spares().prepare()?;
        }
        checkpoint.iter().for_each(|(_, snapshot)| self.checkpoint_written(snapshot));
        Ok(())
    }

    pub(crate) fn go_idle(&mut self) -> Result<(), Stop> {
        self.write_batch(false)?;
        match &mut self.storage {
            Storage::Own(own) => Ok(own.0.log.mark_idle()?),
            Storage::Group(..) => Ok(()),
        }
    }

    /// `None` if no message suits.
    pub(crate) fn get(
        &mut self,
        connection: ConnectionId,
        hobj: Hobj,
        request: &GetRequest,
    ) -> Result<Option<Delivery>, Stop> {
        match self.try_get(connection, hobj, request)? {
            Ok(Got::Message(delivery)) => Ok(Some(delivery)),
            Err(mqi::Reason::NO_MSG_AVAILABLE) => Ok(None),
            other => panic!("a get gave {other:?}"),
        }
    }

    /// Repeats a get until it needs nothing from the disk.
    pub(crate) fn try_get(
        &mut self,
        connection: ConnectionId,
        hobj: Hobj,
        request: &GetRequest,
    ) -> Result<Result<Got, mqi::Reason>, Stop> {
        loop {
            match self.engine.get(NOW, connection, hobj, request) {
                Ok(Got::Need(need)) => {
                    let read =
                        |page: PageId| Ok::<_, Stop>(self.pages.read(store::PageId(page.0))?);
                    match need.meet(read)? {
                        // A leader's checkpoint has dropped the page, and the engine is yet to hear.
                        Supply::Nothing if self.is_checkpointing => {
                            return Ok(Err(mqi::Reason::NO_MSG_AVAILABLE));
                        }
                        supply => self.engine.supply(supply),
                    }
                }
                other => return Ok(other),
            }
        }
    }
}
