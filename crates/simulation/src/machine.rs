//! A queue manager with no threads: each step that a server's threads would take is a call.

use std::sync::Arc;

use engine::*;
use mqi::consts::*;
use objects::{Kind, Object};
use store::{Cut, Layout, LogSettings, Opened, sim::SimDisk};

/// Small, so that segments are reused, runs merged and pages dropped within a short workload.
const LOG: LogSettings =
    LogSettings { segment_bytes: 256 << 10, primary: 2, secondary: 1, is_linear: false };
const TUNING: Tuning =
    Tuning { page_bytes: 4 << 10, cache_bytes: 8 << 10, unpaged_bytes: 64 << 10, block_entries: 8 };
pub(crate) const NOW: Time = Time(1_800_000_000_000);
pub(crate) const QUEUES: [&str; 2] = ["A", "B"];

/// What stops a server.
pub(crate) type Stop = server::Error;

pub(crate) struct Machine {
    pub(crate) engine: Engine,
    store: Opened,
    /// Callers whose gates are no later than this have been answered.
    pub(crate) durable: Lsn,
    checkpoint: Option<(Cut, Snapshot)>,
}

pub(crate) fn layout() -> Layout {
    Layout { data_dir: "/disk/data".into(), log_dir: "/disk/log".into() }
}

impl Machine {
    pub(crate) fn create(disk: &SimDisk) -> Result<(), Stop> {
        let model = Object::new(Kind::ModelQueue, "SYSTEM.DURABLE.MODEL.QUEUE")
            .with(MQIA_SHAREABILITY, MQQA_SHAREABLE);
        let queues = QUEUES.map(|name| Object::new(Kind::LocalQueue, name));
        Self::create_with(
            disk,
            [Object::new(Kind::QueueManager, "QM1"), model].into_iter().chain(queues),
        )
    }

    pub(crate) fn create_with(
        disk: &SimDisk,
        objects: impl IntoIterator<Item = Object>,
    ) -> Result<(), Stop> {
        let mut engine = Engine::new(TUNING);
        for object in objects {
            engine.define(NOW, object, false).expect("the definitions are sound");
        }
        Ok(store::create(Arc::new(disk.clone()), &layout(), &LOG, &engine.snapshot().state())?)
    }

    pub(crate) fn recover(disk: &SimDisk) -> Result<Self, Stop> {
        let mut recovery = store::open(Arc::new(disk.clone()), &layout(), &LOG)?;
        let mut engine = Engine::new(TUNING);
        engine.restore(recovery.state())?;
        while let Some(record) = recovery.next_record()? {
            engine.replay(Record::decode(record)?)?;
        }
        engine.start(NOW);
        let mut machine =
            Self { engine, store: recovery.finish()?, durable: Lsn(0), checkpoint: None };
        machine.write_batch(false)?;
        Ok(machine)
    }

    /// Writes whatever has been recorded, and begins a checkpoint if one is asked for or is due.
    pub(crate) fn write_batch(&mut self, checkpoint: bool) -> Result<(), Stop> {
        let due = checkpoint
            || self.store.log.wants_checkpoint()
            || self.engine.pressure() != Pressure::Easy;
        let snapshot =
            (due && self.checkpoint.is_none()).then(|| self.engine.try_snapshot()).flatten();
        let mut records = Vec::new();
        let last = self.engine.take_records(&mut records);
        records.iter().try_for_each(|record| self.store.log.append(|out| record.encode(out)))?;
        self.store.log.sync()?;
        self.durable = last;
        if let Some(snapshot) = snapshot {
            self.checkpoint = Some((self.store.log.cut(), snapshot));
        }
        Ok(())
    }

    pub(crate) fn finish_checkpoint(&mut self) -> Result<(), Stop> {
        if let Some((cut, mut snapshot)) = self.checkpoint.take() {
            server::write_checkpoint(
                &mut self.store.checkpointer,
                &self.store.pages,
                cut,
                &mut snapshot,
            )?;
            self.engine.snapshot_written(&snapshot);
        }
        if self.store.log.wants_segment() {
            self.store.log.spares().prepare()?;
        }
        Ok(())
    }

    pub(crate) fn go_idle(&mut self) -> Result<(), Stop> {
        self.write_batch(false)?;
        Ok(self.store.log.mark_idle()?)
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
                        |page: PageId| Ok::<_, Stop>(self.store.pages.read(store::PageId(page.0))?);
                    self.engine.supply(need.meet(read)?);
                }
                other => return Ok(other),
            }
        }
    }
}
