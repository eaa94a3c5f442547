//! A thread that does one job at a time for the log's writer, so that commits do not wait for it.

use std::{
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
};

use super::stop_process;
use crate::{Error, hub::Hub};

pub(super) struct Worker<Job> {
    jobs: Option<mpsc::Sender<Job>>,
    done: mpsc::Receiver<()>,
    busy: bool,
    thread: Option<JoinHandle<()>>,
}

impl<Job: Send + 'static> Worker<Job> {
    pub(super) fn start(
        hub: &Arc<Hub>,
        name: &str,
        mut work: impl FnMut(&Hub, Job) -> store::Result<()> + Send + 'static,
    ) -> Result<Self, Error> {
        let ((jobs, queue), (finished, done)) = (mpsc::channel(), mpsc::channel());
        let hub = Arc::clone(hub);
        let thread = thread::Builder::new().name(name.into()).spawn(move || {
            for job in queue {
                work(&hub, job).unwrap_or_else(|error| stop_process(&hub.log, error));
                _ = finished.send(());
                hub.durability.wake_writer();
            }
        });
        let thread = thread.map_err(Error::system("start a thread"))?;
        Ok(Self { jobs: Some(jobs), done, busy: false, thread: Some(thread) })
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

    /// Call it only when the worker is idle.
    pub(super) fn give(&mut self, job: Job) {
        self.busy = self.jobs.as_ref().is_some_and(|jobs| jobs.send(job).is_ok());
    }
}

impl<Job> Drop for Worker<Job> {
    fn drop(&mut self) {
        self.jobs = None;
        _ = self.thread.take().map(JoinHandle::join);
    }
}
