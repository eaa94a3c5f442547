//! Keeps arriving messages on disk while memory has no room for them.
//!
//! They share one file, and so one descriptor. It has no name, so a crash leaves nothing behind.

use std::{
    collections::BTreeMap,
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
    /// It lasts while any extent is in it.
    shared: Mutex<Weak<Shared>>,
    /// One write at a time, which leaves threads to read pages however slow the disk is.
    turn: tokio::sync::Mutex<()>,
}

struct Shared {
    file: File,
    /// The start and the end of each place.
    taken: Mutex<BTreeMap<u64, u64>>,
}

/// A range of the file, which is given back when this is dropped.
struct Place {
    shared: Arc<Shared>,
    start: u64,
    length: u64,
}

/// One message's part of the spool.
pub(crate) struct Extent {
    length: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    place: Option<Place>,
    written: usize,
    is_lost: bool,
}

impl Spool {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, shared: Mutex::default(), turn: Default::default() }
    }

    /// Takes the first gap that is wide enough. Under a steady load the file is never empty, and
    /// would otherwise grow until its file system refused it.
    fn allot(&self, length: usize) -> io::Result<Place> {
        let mut current = self.shared.lock();
        let shared = match current.upgrade() {
            Some(shared) => shared,
            None => {
                let file = tempfile::tempfile_in(&self.folder)?;
                Arc::new(Shared { file, taken: Mutex::default() })
            }
        };
        *current = Arc::downgrade(&shared);
        let (mut taken, length) =
            (shared.taken.lock(), (length as u64).next_multiple_of(ALIGNMENT));
        let mut start = 0;
        for (&next, &end) in taken.iter() {
            if start + length <= next {
                break;
            }
            start = end;
        }
        taken.insert(start, start + length);
        Ok(Place { shared: Arc::clone(&shared), start, length })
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
        let Place { shared, start, .. } = match &state.place {
            Some(place) => place,
            None => state.place.insert(hub.spool.allot(self.length)?),
        };
        shared.file.write_all_at(part, start + state.written as u64)?;
        state.written += part.len();
        Ok(())
    }

    fn read(&self, end: &[u8]) -> io::Result<Bytes> {
        let state = self.state.lock();
        let mut data = vec![0; state.written + end.len()];
        let (front, back) = data.split_at_mut(state.written);
        if let Some(Place { shared, start, .. }) = &state.place {
            shared.file.read_exact_at(front, *start)?;
        }
        back.copy_from_slice(end);
        Ok(data.into())
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        // Where holes cannot be made, the space comes back with that of the last extent.
        let mode = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        _ = fallocate(&self.shared.file, mode, self.start, self.length);
        // Only now, or the hole might be made in another message.
        self.shared.taken.lock().remove(&self.start);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spool_that_is_never_empty_reuses_its_gaps_and_no_places_overlap() {
        let folder = tempfile::tempdir().unwrap();
        let spool = Spool::new(folder.path().to_owned());
        let allot = |units: u64| spool.allot((units * ALIGNMENT - 1) as usize).unwrap();
        let [first, second, third] = [2, 3, 1].map(allot);
        drop(second);
        let later = [4, 2, 1, 1].map(allot);
        assert_eq!(later.each_ref().map(|place| place.start / ALIGNMENT), [6, 2, 4, 10]);
        drop((first, later));
        assert_eq!([allot(5).start, third.start], [0, 5 * ALIGNMENT]);
    }
}
