//! The engine as a replica keeps it: changed by committed records alone.

use std::any::Any;

use engine::{Engine, Record, Snapshot, Tuning};
use replication::{Image, Invalid, Machine};
use store::{Checkpoint, PageId, PageReader};

use super::checkpoints::write_pages;
use crate::Error;

/// An engine that follows the active instance's.
pub struct Mirror(Engine);

/// An engine's snapshot, in the form that replication writes.
pub struct Picture(Snapshot);

impl Mirror {
    /// Builds the state of a checkpoint, which must be that of the queue manager of this name.
    pub fn restore(name: &str, tuning: Tuning, state: &[u8]) -> Result<Box<dyn Machine>, Invalid> {
        Ok(Box::new(Self(super::restore(name, tuning, state)?)))
    }

    /// The engine of a machine that [`restore`](Self::restore) made. It has yet to be started.
    pub fn engine(machine: Box<dyn Machine>) -> Engine {
        (machine as Box<dyn Any>).downcast::<Self>().expect("every machine is a mirror").0
    }
}

impl Machine for Mirror {
    fn apply(&mut self, record: &[u8]) -> Result<(), Invalid> {
        let replayed = Record::decode(record).and_then(|record| self.0.replay(record));
        Ok(replayed.map_err(Error::from)?)
    }

    fn image(&mut self) -> Box<dyn Image> {
        self.0.forget_replayed_work();
        Picture::of(self.0.snapshot())
    }

    fn image_written(&mut self, image: &dyn Image) {
        self.0.snapshot_written(Picture::snapshot(image));
    }
}

impl Picture {
    /// Wraps a snapshot.
    pub fn of(snapshot: Snapshot) -> Box<dyn Image> {
        Box::new(Self(snapshot))
    }

    /// The snapshot in what [`of`](Self::of) made.
    pub fn snapshot(image: &dyn Image) -> &Snapshot {
        &(image as &dyn Any).downcast_ref::<Self>().expect("every image is a picture").0
    }
}

impl Image for Picture {
    fn write(
        &mut self,
        checkpoint: &mut Checkpoint,
        earlier: &PageReader,
    ) -> store::Result<(Vec<u8>, Vec<PageId>)> {
        write_pages(checkpoint, earlier, &mut self.0)
    }
}
