//! The latest refusals, for `quaymaster explain`. The peer learns only a reason code.

use std::{
    collections::VecDeque,
    fmt::Display,
    sync::atomic::{AtomicU64, Ordering},
};

use jiff::Timestamp;
use parking_lot::Mutex;

use crate::{error_log::one_line, hub::Hub};

/// Each differs from the others, so one that is repeated cannot push the rest out.
const KEPT_MAX: usize = 200;

/// Why somebody was refused, and what would let them in.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub(crate) struct Denial {
    /// The id of IBM's message for the like event.
    pub(crate) id: &'static str,
    /// A clause, with no capital and no full stop.
    pub(crate) cause: String,
    /// Sentences, and commands that each stand alone.
    pub(crate) remedy: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Refusals(Mutex<VecDeque<Refusal>>, AtomicU64);

/// Somebody who was refused, perhaps many times.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// Where they were, and whom they ran as.
    pub who: String,
    denial: Denial,
    /// The latest time.
    pub last: Timestamp,
    /// How often.
    pub times: u64,
}

impl Refusal {
    /// The id of IBM's message for the like event, and the cause.
    pub fn cause(&self) -> (&str, &str) {
        (self.denial.id, &self.denial.cause)
    }

    /// Sentences, and commands that each stand alone.
    pub fn remedy(&self) -> &[String] {
        &self.denial.remedy
    }
}

impl Denial {
    pub(crate) fn new(id: &'static str, cause: impl Display) -> Self {
        Self { id, cause: cause.to_string(), remedy: Vec::new() }
    }

    pub(crate) fn advise(mut self, remedy: impl Display) -> Self {
        self.remedy.push(remedy.to_string());
        self
    }
}

impl Hub {
    /// Logs a refusal, and keeps it for `explain`. `who` should leave out the port, so that a
    /// caller who tries again counts as the same.
    pub(crate) fn refuse(&self, who: impl Display, denial: Denial) {
        let (who, Denial { id, cause, remedy }) = (who.to_string(), &denial);
        self.log.write(id, format!("Refused {who}: {cause}. {}", remedy.join(" ")).trim_end());
        self.security.refusals.keep(who, denial);
    }
}

impl Refusals {
    pub(crate) fn keep(&self, who: String, denial: Denial) {
        self.1.fetch_add(1, Ordering::Relaxed);
        let mut kept = self.0.lock();
        let earlier = kept.iter().position(|other| other.who == who && other.denial == denial);
        let times =
            earlier.and_then(|index| kept.remove(index)).map_or(0, |earlier| earlier.times) + 1;
        kept.truncate(KEPT_MAX - 1);
        kept.push_front(Refusal { who, denial, last: Timestamp::now(), times });
    }

    /// How many there have been.
    pub(crate) fn count(&self) -> u64 {
        self.1.load(Ordering::Relaxed)
    }

    /// The latest first.
    pub(crate) fn all(&self) -> Vec<Refusal> {
        self.0.lock().iter().cloned().collect()
    }

    /// A paragraph for each, the latest last.
    pub(crate) fn describe(&self) -> String {
        let paragraph = |Refusal { who, denial, last, times }: &Refusal| {
            let times = if *times > 1 { format!(", {times} times") } else { String::new() };
            let heading = format!("{last:.0} {}{times}", denial.id);
            let facts = [format!("Who: {who}"), format!("Why: {}.", denial.cause)];
            let lines =
                facts.iter().chain(&denial.remedy).map(|line| format!("\n  {}", one_line(line)));
            lines.fold(heading, |text, line| text + &line) + "\n"
        };
        self.0.lock().iter().rev().map(paragraph).collect::<Vec<_>>().join("\n")
    }
}
