//! The error log: one line for each event, with IBM's message id where there is one.
//!
//! There is nowhere to report a failure to log, and it must not stop the service, so once the files
//! are open such failures are ignored.

mod entry;
mod first_failure;
mod repeats;
mod rotation;
mod settings;
#[cfg(test)]
mod tests;

use std::{
    fmt::Display,
    io::{self, Write},
    panic,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::sync::Notify;

pub(crate) use entry::one_line;
pub use settings::{Diagnostics, Echo, LogFiles, LogFormat};

use self::{
    entry::{Entry, Origin},
    first_failure::FirstFailures,
    repeats::Repeats,
    rotation::Rotation,
};
use crate::Error;

/// The id for a connection that ended as it should. These are too many to print.
pub(crate) const TIDY_END: &str = "AMQ9001I";
const PANIC: &str = "AMQ6119S";
const CAPTURED: &str = "AMQ6184W";

/// A thread that panics may be the one that has the lock.
const PATIENCE_IN_FAILURE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(crate) struct ErrorLog(Arc<Shared>);

struct Shared {
    origin: Origin,
    sinks: Mutex<Vec<Sink>>,
    failures: FirstFailures,
    echo: Option<Echo>,
    interval_begun: Notify,
}

struct Sink {
    settings: LogFiles,
    files: Rotation,
    repeats: Repeats,
}

impl ErrorLog {
    pub(crate) fn open(
        queue_manager: &str,
        data_dir: &Path,
        diagnostics: &Diagnostics,
        echo: bool,
    ) -> Result<Self, Error> {
        let errors = data_dir.join("errors");
        let sinks = diagnostics.logs.iter().map(|settings| {
            let folder = settings.folder.as_ref().unwrap_or(&errors);
            let files = Rotation::open(folder, settings)
                .map_err(Error::file("open the error log in", folder))?;
            Ok(Sink { files, repeats: Repeats::new(settings.interval), settings: settings.clone() })
        });
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        Ok(Self(Arc::new(Shared {
            origin: Origin { queue_manager: queue_manager.to_owned(), host },
            sinks: Mutex::new(sinks.collect::<Result<_, Error>>()?),
            failures: FirstFailures {
                folder: errors,
                bytes_max: diagnostics.failure_bytes_max,
                files_max: diagnostics.failure_files_max,
            },
            echo: echo.then(|| diagnostics.echo.clone()),
            interval_begun: Notify::new(),
        })))
    }

    /// Writes one line. An id that ends in `S`, for severe, also gets a first-failure file.
    pub(crate) fn write(&self, id: &str, text: impl Display) {
        let entry = Entry::new(id, text);
        if entry.severity() == 'S' {
            return self.0.record_failure(&entry);
        }
        let is_written = self.0.offer(&mut self.0.sinks.lock(), &entry);
        if is_written && id != TIDY_END {
            self.0.echo(&entry);
        }
    }

    /// Prints a line that has no id, if the log is printed, and does not keep it.
    pub(crate) fn announce(&self, text: &str) {
        self.0.echo(&Entry::new("", text));
    }

    /// Records any thread's panic, for as long as the log is open.
    pub(crate) fn capture_panics(&self) {
        let (log, earlier) = (Arc::downgrade(&self.0), panic::take_hook());
        panic::set_hook(Box::new(move |panic| {
            if let Some(log) = log.upgrade() {
                let text = format_args!("An internal error ends the queue manager: {panic}");
                log.record_failure(&Entry::new(PANIC, text));
            }
            earlier(panic);
        }));
    }

    /// Writes the counts of repeats as their intervals end.
    pub(crate) async fn count_repeats(self) {
        loop {
            let next = self.0.sinks.lock().iter().filter_map(|sink| sink.repeats.ends()).min();
            let begun = self.0.interval_begun.notified();
            match next {
                Some(end) => _ = tokio::time::timeout_at(end.into(), begun).await,
                None => begun.await,
            }
            for sink in self.0.sinks.lock().iter_mut() {
                sink.write_counts_if_due(Instant::now(), &self.0.origin);
            }
        }
    }

    /// Writes the counts of repeats now.
    pub(crate) fn flush(&self) {
        self.0.sinks.lock().iter_mut().for_each(|sink| sink.write_counts(&self.0.origin));
    }
}

impl Shared {
    /// Whether any file took the message.
    fn offer(&self, sinks: &mut [Sink], entry: &Entry) -> bool {
        let (now, mut is_taken) = (Instant::now(), false);
        for sink in sinks {
            let interval = sink.repeats.ends();
            is_taken |= sink.offer(entry, now, &self.origin);
            if sink.repeats.ends() != interval {
                self.interval_begun.notify_one();
            }
        }
        is_taken
    }

    fn record_failure(&self, entry: &Entry) {
        let captured = self.failures.capture(entry, &self.origin);
        if let Some(mut sinks) = self.sinks.try_lock_for(PATIENCE_IN_FAILURE) {
            // The process may be about to end.
            sinks.iter_mut().for_each(|sink| sink.write_counts(&self.origin));
            self.offer(&mut sinks, entry);
            if let Ok(path) = captured {
                let text = format_args!("The details of the failure are in {}.", path.display());
                self.offer(&mut sinks, &Entry::new(CAPTURED, text));
            }
        }
        self.echo(entry);
    }

    fn echo(&self, entry: &Entry) {
        if let Some(echo) = &self.echo
            && !echo.excluded.iter().any(|id| id == entry.id)
        {
            _ = io::stdout().write_all(entry.line(echo.format, &self.origin).as_bytes());
        }
    }
}

impl Sink {
    fn offer(&mut self, entry: &Entry, now: Instant, origin: &Origin) -> bool {
        self.write_counts_if_due(now, origin);
        let LogFiles { severities, excluded, suppressed, format, .. } = &self.settings;
        let is_wanted = severities.contains(entry.severity())
            && !excluded.contains(&entry.number())
            && self.repeats.admit(entry, suppressed.contains(&entry.number()), now);
        if is_wanted {
            _ = self.files.append(&entry.line(*format, origin));
        }
        is_wanted
    }

    fn write_counts_if_due(&mut self, now: Instant, origin: &Origin) {
        if self.repeats.ends().is_some_and(|end| end <= now) {
            self.write_counts(origin);
        }
    }

    fn write_counts(&mut self, origin: &Origin) {
        for count in self.repeats.take_counts() {
            _ = self.files.append(&count.line(self.settings.format, origin));
        }
    }
}
