//! Where a flow's messages come from.

mod http;
mod poison;
mod queue;

use std::sync::Arc;

pub(super) use self::http::serve;
use self::queue::QueueInput;
use crate::{file::Table, http::Door};

pub(super) enum Input {
    /// Or a subscription's queue.
    Queue(Arc<QueueInput>),
    Http(Door),
}

impl Input {
    /// The one that an instance waits at for messages.
    pub(super) fn endpoint(&self) -> Option<&str> {
        if let Self::Queue(input) = self { Some(&input.endpoint) } else { None }
    }

    pub(super) fn read(
        name: &str,
        flow: Table<'_>,
        from: Option<Table<'_>>,
        instances: usize,
        is_transactional: bool,
    ) -> Option<Self> {
        let backout = flow.get("backout");
        let policy = poison::Policy::read(backout.table());
        let from = from?;
        let is_http = from.get("http").is_given();
        if backout.is_given() && (is_http || !is_transactional) {
            backout.warning("has no effect without a queue or a topic, and a unit of work");
        }
        if ["queue", "topic", "http"].iter().filter(|key| from.get(key).is_given()).count() != 1 {
            from.error("from needs just one of queue, topic and http");
        }
        match is_http {
            true => http::read(from).map(Self::Http),
            false => QueueInput::read(name, from, instances, policy).map(Arc::new).map(Self::Queue),
        }
    }
}
