//! The thread that writes checkpoints and spare log segments, so that commits wait for neither.

use std::{
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
};

use engine::Snapshot;
use store::{Checkpointer, Cut, PageId};

use super::stop_process;
use crate::{Error, hub::Hub};

enum Job {
    Checkpoint(Cut, Snapshot),
    Segment,
    Stop,
}

/// The writer's end. There is one job at a time.
pub(super) struct Checkpoints {
    jobs: mpsc::Sender<Job>,
    done: mpsc::Receiver<()>,
    busy: bool,
    thread: Option<JoinHandle<()>>,
}

impl Checkpoints {
    pub(super) fn start(hub: &Arc<Hub>, mut checkpointer: Checkpointer) -> Result<Self, Error> {
        let ((jobs, queue), (finished, done)) = (mpsc::channel(), mpsc::channel());
        let hub = Arc::clone(hub);
        let thread = thread::Builder::new().name("checkpoints".into()).spawn(move || {
            for job in queue {
                let result = match job {
                    Job::Checkpoint(cut, snapshot) => {
                        write(&hub, &mut checkpointer, cut, &snapshot)
                    }
                    Job::Segment => checkpointer.prepare_segment(),
                    Job::Stop => return,
                };
                result.unwrap_or_else(|error| stop_process(&hub, error));
                _ = finished.send(());
                hub.durability.wake_writer();
            }
        });
        let thread = thread.map_err(Error::system("start a thread"))?;
        Ok(Self { jobs, done, busy: false, thread: Some(thread) })
    }

    pub(super) fn is_idle(&mut self) -> bool {
        self.busy = self.busy && self.done.try_recv().is_err();
        !self.busy
    }

    pub(super) fn wait(&mut self) {
        if std::mem::take(&mut self.busy) {
            _ = self.done.recv();
        }
    }

    pub(super) fn write(&mut self, cut: Cut, snapshot: Snapshot) {
        self.busy = self.jobs.send(Job::Checkpoint(cut, snapshot)).is_ok();
    }

    pub(super) fn prepare_segment(&mut self) {
        self.busy = self.jobs.send(Job::Segment).is_ok();
    }
}

impl Drop for Checkpoints {
    fn drop(&mut self) {
        _ = self.jobs.send(Job::Stop);
        _ = self.thread.take().map(JoinHandle::join);
    }
}

fn write(
    hub: &Hub,
    checkpointer: &mut Checkpointer,
    cut: Cut,
    snapshot: &Snapshot,
) -> store::Result<()> {
    let mut checkpoint = checkpointer.begin(cut);
    let mut bytes = Vec::new();
    for page in &snapshot.new_pages {
        bytes.clear();
        page.encode(&mut bytes);
        checkpoint.write_page(page.queue().0, PageId(page.id().0), &bytes)?;
    }
    let live: Vec<_> = snapshot.live_pages().into_iter().map(|page| PageId(page.0)).collect();
    checkpoint.commit(&snapshot.state(), &live)?;
    hub.call(|engine, _| engine.snapshot_written(snapshot));
    Ok(())
}
