//! An endpoint's operational state, and what is written down when it changes.

use std::{path::Path, time::Duration};

use client::Event;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::{sync::watch, time::Instant};

use super::EndpointDefinition;
use crate::{
    log::{Log, RotatingFile, one_line},
    meters::{Counter, Meters},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    /// No connection has been tried.
    Idle,
    Up,
    Down(String),
    Disabled,
}

pub(super) struct Health {
    pub(super) condition: watch::Sender<Condition>,
    pub(super) log: Log,
    pub(super) meters: Meters,
    failures: Counter,
    reconnections: Counter,
    first_failures: RotatingFile,
    /// For the first-failure file.
    definition: String,
    reporting_interval: Duration,
    /// The last error that was logged, when, and how often it has come since.
    reported: Mutex<Option<(String, Instant, u32)>>,
}

impl Health {
    pub(super) fn new(definition: &EndpointDefinition, log: Log, folder: &Path) -> Self {
        let meters = Meters::default();
        Self {
            condition: watch::Sender::new(Condition::Idle),
            log: log.also_to(RotatingFile::new(folder.join("errors.log"), definition.error_log)),
            failures: meters.counter("failures", "Connections that broke or could not be made"),
            reconnections: meters.counter("reconnections", "Automatic reconnections and moves"),
            meters,
            first_failures: RotatingFile::new(
                folder.join("failures.FDC"),
                definition.first_failures,
            ),
            definition: format!("{definition:#?}"),
            reporting_interval: definition.retry.reporting_interval,
            reported: Mutex::default(),
        }
    }

    pub(super) fn hear(&self, event: &Event) {
        match event {
            Event::Reconnecting(error) | Event::Lost(error) | Event::Retrying { error, .. } => {
                self.fail(error.explanation());
            }
            Event::Reconnected { queue_manager } => {
                self.reconnections.inc();
                self.succeed(queue_manager);
            }
            Event::Quiescing(reason) => self.fail(format!("it is being stopped: {reason}")),
            Event::Moving { queue_manager, .. } => {
                self.log.info(format_args!("a connection is moving to {queue_manager}"))
            }
            Event::Warning(warning) => self.log.warning(warning),
            _ => {}
        }
    }

    pub(super) fn succeed(&self, queue_manager: &str) {
        if self.change(Condition::Up).is_some() {
            *self.reported.lock() = None;
            self.log.info(format_args!("up, connected to {queue_manager}"));
        }
    }

    pub(super) fn fail(&self, reason: String) {
        self.failures.inc();
        if let Some(earlier @ (Condition::Up | Condition::Idle)) =
            self.change(Condition::Down(reason.clone()))
        {
            self.capture(&reason, &earlier);
        }
        let mut reported = self.reported.lock();
        match &mut *reported {
            Some((last, at, held)) if *last == reason && at.elapsed() < self.reporting_interval => {
                return *held += 1;
            }
            Some((last, _, held @ 1..)) if *last == reason => {
                self.log.error(format_args!(
                    "down: {reason} ({held} more times since the last report)"
                ));
            }
            _ => self.log.error(format_args!("down: {reason}")),
        }
        *reported = Some((reason, Instant::now(), 0));
    }

    /// Gives the earlier condition, if it differs. Only an administrator ends `Disabled`.
    fn change(&self, new: Condition) -> Option<Condition> {
        let mut earlier = None;
        self.condition.send_if_modified(|condition| {
            if *condition != new && *condition != Condition::Disabled {
                earlier = Some(std::mem::replace(condition, new));
            }
            earlier.is_some()
        });
        earlier
    }

    fn capture(&self, reason: &str, earlier: &Condition) {
        self.first_failures.append(&format!(
            "First failure at {:.3}\nVersion: {}\nProcess: {}\nCause: {}\nState before: {earlier:?}\n\
             Counts: {:?}\n{}\n\n",
            Timestamp::now(),
            env!("CARGO_PKG_VERSION"),
            std::process::id(),
            one_line(&reason),
            self.meters.values(),
            self.definition,
        ));
    }
}
