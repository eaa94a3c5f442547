//! Keeps arriving messages on disk while memory has no room for them.
//!
//! They share one file, and so one descriptor. It has no name, so a crash leaves nothing behind.

use std::{
    fs::File,
    io,
    os::unix::fs::FileExt,
    path::PathBuf,
    sync::{Arc, Weak},
};

use bytes::Bytes;
use parking_lot::Mutex;
use rustix::fs::{FallocateFlags, fallocate};
use tokio::task::spawn_blocking;

use super::Claim;
use crate::hub::Hub;

/// Extents start at multiples of this, so that each can give all its blocks back.
const ALIGNMENT: u64 = 64 << 10;

pub(crate) struct Spool {
    folder: PathBuf,
    /// The file, while any extent is in it, and where the next will start.
    file: Mutex<(Weak<File>, u64)>,
    /// One write at a time, which leaves threads to read pages however slow the disk is.
    turn: tokio::sync::Mutex<()>,
}

/// One message's part of the spool.
pub(crate) struct Extent {
    length: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    place: Option<(Arc<File>, u64)>,
    written: usize,
    is_lost: bool,
}

impl Spool {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, file: Mutex::default(), turn: Default::default() }
    }

    fn allot(&self, length: usize) -> io::Result<(Arc<File>, u64)> {
        let (shared, next) = &mut *self.file.lock();
        let (file, start) = match shared.upgrade() {
            Some(file) => (file, *next),
            None => (Arc::new(tempfile::tempfile_in(&self.folder)?), 0),
        };
        *shared = Arc::downgrade(&file);
        *next = start + (length as u64).next_multiple_of(ALIGNMENT);
        Ok((file, start))
    }
}

impl Extent {
    pub(crate) fn new(length: usize) -> Self {
        Self { length, state: Mutex::default() }
    }

    /// Adds the next part. After a failure, which is logged, the message is lost.
    pub(crate) async fn append(self: Arc<Self>, hub: &Arc<Hub>, part: Vec<u8>) {
        let (_turn, hub) = (hub.spool.turn.lock().await, Arc::clone(hub));
        let write = move || {
            let mut state = self.state.lock();
            if !state.is_lost
                && let Err(error) = self.write(&mut state, &hub, &part)
            {
                state.is_lost = true;
                report(&hub, &error);
            }
        };
        _ = spawn_blocking(write).await;
    }

    /// The whole message, once there is room for it. `None` if it was lost.
    pub(crate) async fn load(self: Arc<Self>, hub: Arc<Hub>, end: Bytes) -> Option<(Bytes, Claim)> {
        if self.state.lock().is_lost {
            return None;
        }
        let claim = hub.budget.claim(self.length).await;
        let read =
            move || Some((self.read(&end).inspect_err(|error| report(&hub, error)).ok()?, claim));
        spawn_blocking(read).await.ok()?
    }

    fn write(&self, state: &mut State, hub: &Hub, part: &[u8]) -> io::Result<()> {
        // What is left of a full disk is for the gets that will empty it.
        if hub.call(|engine, _| engine.is_disk_full()) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        let (file, start) = match &state.place {
            Some(place) => place,
            None => state.place.insert(hub.spool.allot(self.length)?),
        };
        file.write_all_at(part, start + state.written as u64)?;
        state.written += part.len();
        Ok(())
    }

    fn read(&self, end: &[u8]) -> io::Result<Bytes> {
        let state = self.state.lock();
        let mut data = vec![0; state.written + end.len()];
        let (front, back) = data.split_at_mut(state.written);
        if let Some((file, start)) = &state.place {
            file.read_exact_at(front, *start)?;
        }
        back.copy_from_slice(end);
        Ok(data.into())
    }
}

impl Drop for Extent {
    fn drop(&mut self) {
        if let Some((file, start)) = &self.state.get_mut().place {
            // Where holes cannot be made, the space comes back with that of the last extent.
            let mode = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
            _ = fallocate(file, mode, *start, (self.length as u64).next_multiple_of(ALIGNMENT));
        }
    }
}

fn report(hub: &Hub, error: &io::Error) {
    let folder = hub.spool.folder.display();
    let line = format_args!(
        "A put is refused with reason 2056. Memory has no room for its message, which cannot wait \
         in {folder}: {error}."
    );
    hub.log.write("AMQ7463E", line);
}
