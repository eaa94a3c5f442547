//! The publications under `$SYS/MQ/INFO/QMGR/name/Monitor`.

mod classes;
mod metadata;
mod rounds;
mod watchers;

pub use classes::Machine;
pub use rounds::Round;
pub(crate) use watchers::Watchers;

use crate::Engine;

/// Whether a topic is `$SYS/MQ` or below it, where only the queue manager publishes.
pub(crate) fn is_reserved(topic: &str) -> bool {
    topic.strip_prefix("$SYS/MQ").is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A name as one level of a topic.
fn as_level(name: &str) -> String {
    name.replace('/', "&")
}

impl Engine {
    fn monitor_root(&self) -> String {
        format!("$SYS/MQ/INFO/QMGR/{}/Monitor", as_level(&self.catalog.queue_manager.name))
    }
}
