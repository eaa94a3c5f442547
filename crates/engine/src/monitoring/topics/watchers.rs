//! Whether anybody subscribes under `$SYS/MQ`, and to which queues.

use std::{collections::BTreeMap, ops::Bound};

use crate::pubsub::Pattern;

/// How many subscriptions name each queue. Those that name none are under the empty string.
#[derive(Default)]
pub(crate) struct Watchers(BTreeMap<String, usize>);

impl Watchers {
    pub(crate) fn add(&mut self, pattern: &Pattern) {
        if let Some(queue) = watched(pattern) {
            *self.0.entry(queue).or_default() += 1;
        }
    }

    pub(crate) fn remove(&mut self, pattern: &Pattern) {
        let Some(queue) = watched(pattern) else { return };
        match self.0.get_mut(&queue) {
            Some(count) if *count > 1 => *count -= 1,
            _ => _ = self.0.remove(&queue),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn watches(&self, queue: &str) -> bool {
        self.0.contains_key(queue)
    }

    /// The queues whose names come after `last`.
    pub(super) fn after(&self, last: &str) -> impl Iterator<Item = &String> {
        self.0.range::<str, _>((Bound::Excluded(last), Bound::Unbounded)).map(|(queue, _)| queue)
    }
}

fn watched(pattern: &Pattern) -> Option<String> {
    match pattern.literal_levels().take(8).collect::<Vec<_>>()[..] {
        ["$SYS", "MQ", "INFO", "QMGR", _, "Monitor", "STATQ", queue] => {
            Some(queue.replace('&', "/"))
        }
        ["$SYS", "MQ", ..] => Some(String::new()),
        _ => None,
    }
}
