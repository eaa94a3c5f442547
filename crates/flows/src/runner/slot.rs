//! A job's place in the runner, which outlasts its runs.

use std::{collections::BTreeMap, sync::Arc};

use tokio::task::JoinHandle;

use super::{Job, Report, Services, State, Stop, Work, job::Signals};
use crate::{endpoint::Endpoint, file::Entry, log::one_line, meters::Meters};

pub(super) struct Slot {
    pub(super) entry: Entry<Work>,
    pub(super) meters: Arc<Meters>,
    /// Those of the latest run.
    signals: Option<Arc<Signals>>,
    is_stopped: bool,
    task: Option<JoinHandle<()>>,
}

impl Slot {
    pub(super) fn new(entry: Entry<Work>) -> Self {
        Self { entry, meters: Arc::default(), signals: None, is_stopped: true, task: None }
    }

    /// Starts the job if it is enabled and does not run.
    pub(super) fn start(
        &mut self,
        name: &str,
        services: &Arc<Services>,
        endpoints: BTreeMap<String, Arc<Endpoint>>,
    ) {
        if !self.entry.is_enabled || self.task.as_ref().is_some_and(|task| !task.is_finished()) {
            return;
        }
        let work = self.entry.definition.clone();
        let job = Job {
            name: name.to_owned(),
            log: services.log.about(format_args!("{} {name}", work.kind().word())),
            meters: Arc::clone(&self.meters),
            folder: services.folder.join(work.kind().section()).join(name),
            services: Arc::clone(services),
            endpoints,
            signals: Arc::default(),
            part: 0,
        };
        if let Some(earlier) = self.signals.replace(Arc::clone(&job.signals)) {
            earlier.is_superseded.send_replace(true);
        }
        self.is_stopped = false;
        self.task = Some(tokio::spawn(async move {
            job.log.info("started");
            match work.run(job.clone()).await {
                Ok(()) => job.log.info("stopped"),
                Err(cause) => {
                    job.log.error(format_args!("failed: {cause}"));
                    *job.signals.failure.lock() = Some(one_line(&cause));
                }
            }
        }));
    }

    /// Tells the job to stop, and gives the task to wait for before [`Self::mark_stopped`].
    pub(super) fn signal(&mut self, stop: Stop) -> Option<JoinHandle<()>> {
        self.signals.as_ref()?.stop.send_replace(Some(stop));
        self.task.take()
    }

    pub(super) fn mark_stopped(&mut self) {
        self.is_stopped = true;
    }

    pub(super) fn report(&self) -> Report {
        let (state, reason) = match self.signals.as_ref().filter(|_| !self.is_stopped) {
            None => (State::Stopped, None),
            Some(signals) if signals.stop.borrow().is_some() => (State::Stopping, None),
            Some(signals) => {
                match (&*signals.failure.lock(), signals.obstacles.lock().values().next()) {
                    (Some(cause), _) => (State::Failed, Some(cause.clone())),
                    (None, Some(obstacle)) => (State::Waiting, Some(obstacle.clone())),
                    (None, None) => (State::Running, None),
                }
            }
        };
        Report {
            kind: Some(self.entry.definition.kind()),
            summary: self.entry.summary.clone(),
            enabled: self.entry.is_enabled,
            state,
            reason,
            counts: self.meters.values(),
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.signals.iter().for_each(|signals| _ = signals.is_superseded.send_replace(true));
    }
}
