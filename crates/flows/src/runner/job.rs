//! What a running flow or transfer has of its runner.

use std::{collections::BTreeMap, fmt, io, path::PathBuf, sync::Arc, time::Duration};

use client::discovery::Secret;
use parking_lot::Mutex;
use tokio::{sync::watch, time::sleep};

use super::Services;
use crate::{
    endpoint::{Endpoint, Lease},
    log::{Log, make_private_folder, one_line},
    meters::Meters,
};

/// One run of a job, from its start to its stop. Its clones are the same run.
#[derive(Clone)]
pub(crate) struct Job {
    pub(crate) name: String,
    pub(crate) log: Log,
    /// They outlast a stop.
    pub(crate) meters: Arc<Meters>,
    pub(crate) services: Arc<Services>,
    pub(super) endpoints: BTreeMap<String, Arc<Endpoint>>,
    pub(super) folder: PathBuf,
    pub(super) signals: Arc<Signals>,
    pub(super) part: usize,
}

#[derive(Default)]
pub(super) struct Signals {
    pub(super) stop: watch::Sender<Option<Stop>>,
    /// Why each part that cannot work is waiting.
    pub(super) obstacles: Mutex<BTreeMap<usize, String>>,
    /// Whether the next run has begun, or it is known that none will.
    pub(super) is_superseded: watch::Sender<bool>,
    /// Why the job ended by itself.
    pub(super) failure: Mutex<Option<String>>,
}

/// Why a job is to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    ForGood,
    /// A new run of it follows at once.
    ToRestart,
}

impl Job {
    /// The same job, for one of several tasks that can each be [waiting](Self::waiting).
    pub(crate) fn part(&self, part: usize) -> Self {
        Self { part, ..self.clone() }
    }

    /// One that the job's definition named through `Item::endpoint`.
    pub(crate) fn endpoint(&self, name: &str) -> &Arc<Endpoint> {
        &self.endpoints[name]
    }

    pub(crate) fn password(&self, alias: &str) -> Result<Secret, String> {
        self.services.passwords.resolve(alias)
    }

    /// A private folder that is the same for each run of the job. It is made if need be.
    pub(crate) fn folder(&self) -> io::Result<PathBuf> {
        make_private_folder(&self.folder).map(|()| self.folder.clone())
    }

    /// Has the status say why this part cannot work for now. A new reason is logged.
    pub(crate) fn waiting(&self, reason: impl fmt::Display) {
        let reason = one_line(&reason);
        let mut obstacles = self.signals.obstacles.lock();
        if !obstacles.values().any(|known| *known == reason) {
            self.log.warning(format_args!("waiting: {reason}"));
        }
        obstacles.insert(self.part, reason);
    }

    /// Undoes [`waiting`](Self::waiting).
    pub(crate) fn running(&self) {
        let mut obstacles = self.signals.obstacles.lock();
        if obstacles.remove(&self.part).is_some() && obstacles.is_empty() {
            self.log.info("running again");
        }
    }

    /// Whether to finish the work in hand and return. A job that takes longer than the runner's
    /// `stop_timeout` has its future dropped.
    pub(crate) fn is_stopping(&self) -> bool {
        self.stop().is_some()
    }

    pub(crate) fn stop(&self) -> Option<Stop> {
        *self.signals.stop.borrow()
    }

    /// Returns once the job is to stop.
    pub(crate) async fn stopped(&self) {
        self.unless_stopped(std::future::pending::<()>()).await;
    }

    /// After [`Stop::ToRestart`], returns once the next run has begun.
    pub(crate) async fn superseded(&self) {
        _ = self.signals.is_superseded.subscribe().wait_for(|is_so| *is_so).await;
    }

    /// Gives what `future` does, or drops it and gives `None` once the job is to stop.
    pub(crate) async fn unless_stopped<T>(&self, future: impl Future<Output = T>) -> Option<T> {
        let mut stop = self.signals.stop.subscribe();
        tokio::select! {
            biased;
            _ = stop.wait_for(Option::is_some) => None,
            output = future => Some(output),
        }
    }

    /// Sleeps. It gives `None` at once if the job is to stop.
    pub(crate) async fn pause(&self, time: Duration) -> Option<()> {
        self.unless_stopped(sleep(time)).await
    }

    /// Connects under the job's name, and retries as the endpoint says, with the cause in the job's
    /// status meanwhile. It gives `None` only if the job is to stop.
    pub(crate) async fn connect(&self, endpoint: &Endpoint) -> Option<Lease> {
        self.connect_as(endpoint, &self.name).await
    }

    pub(crate) async fn connect_as(&self, endpoint: &Endpoint, application: &str) -> Option<Lease> {
        let mut failures = 0_u32;
        loop {
            match self.unless_stopped(endpoint.connect(application)).await? {
                Ok(lease) => {
                    if failures > 0 {
                        self.running();
                    }
                    return Some(lease);
                }
                Err(down) => self.waiting(down),
            }
            failures = failures.saturating_add(1);
            self.unless_stopped(endpoint.await_retry(failures)).await?;
        }
    }
}
