//! Counts the messages that repeat within an interval, so that a flood cannot fill the log.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use super::entry::Entry;

/// How many like messages are written in one interval.
const ALIKE_MAX: u64 = 5;
/// Past this many different texts in one interval, messages are alike if their ids are.
const TEXTS_MAX: usize = 1024;
/// The id of the line that gives a count.
const COUNT_ID: &str = "AMQ6257I";

pub(super) struct Repeats {
    interval: Duration,
    /// When the present interval ends. One begins with the first message after the last.
    ends: Option<Instant>,
    /// By id and likeness.
    tallies: BTreeMap<(String, String), Tally>,
}

#[derive(Default)]
struct Tally {
    written: u64,
    withheld: u64,
    last_withheld: String,
}

impl Repeats {
    pub(super) fn new(interval: Duration) -> Self {
        Self { interval, ends: None, tallies: BTreeMap::new() }
    }

    pub(super) fn ends(&self) -> Option<Instant> {
        self.ends
    }

    /// Whether to write a message. If `only_once`, any other with its id is a repeat.
    pub(super) fn admit(&mut self, entry: &Entry, only_once: bool, now: Instant) -> bool {
        if self.interval.is_zero() {
            return true;
        }
        self.ends.get_or_insert(now + self.interval);
        let mut key = (entry.id.to_owned(), without_ports(&entry.text));
        if only_once || (self.tallies.len() >= TEXTS_MAX && !self.tallies.contains_key(&key)) {
            key.1.clear();
        }
        let tally = self.tallies.entry(key).or_default();
        let is_admitted = tally.written < if only_once { 1 } else { ALIKE_MAX };
        if is_admitted {
            tally.written += 1;
        } else {
            tally.withheld += 1;
            tally.last_withheld.clone_from(&entry.text);
        }
        is_admitted
    }

    /// Ends the interval, and tells what was withheld in it.
    pub(super) fn take_counts(&mut self) -> Vec<Entry<'static>> {
        self.ends = None;
        let tallies = std::mem::take(&mut self.tallies).into_iter();
        let counts = tallies.filter(|(_, tally)| tally.withheld > 0).map(|((id, _), tally)| {
            let Tally { withheld, last_withheld, .. } = tally;
            let text =
                format_args!("Repeats of {id} suppressed: {withheld}. The last: {last_withheld}");
            Entry::new(COUNT_ID, text)
        });
        counts.collect()
    }
}

/// A client that tries again and again has another port each time.
fn without_ports(text: &str) -> String {
    let Some((before, after)) = text.split_once(" from ") else { return text.to_owned() };
    let (address, rest) = after.split_once(' ').unwrap_or((after, ""));
    let host = address.rsplit_once(':').map_or(address, |(host, _)| host);
    format!("{before} {host} {rest}")
}
