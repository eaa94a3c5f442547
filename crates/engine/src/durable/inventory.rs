//! What the stored state refers to, for those who check or copy it.

use std::collections::BTreeMap;

use crate::{Engine, PageId, QueueId};

/// What a page holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageKind {
    /// Messages, as a [`Page`](crate::Page).
    Messages,
    /// A block of a queue's index, which can be made again from its messages.
    Index,
    /// Bodies that several messages share.
    Bodies,
}

/// No queue can have this name.
const SHARED_NAME: &str = "(shared bodies)";

impl Engine {
    /// The name of a queue, unless it has been deleted.
    pub fn queue_name(&self, id: QueueId) -> Option<String> {
        let shared = (id == QueueId::SHARED).then(|| SHARED_NAME.to_owned());
        shared.or_else(|| Some(self.queues.get(&id)?.object.name.clone()))
    }

    /// The name of every queue.
    pub fn queue_names(&self) -> BTreeMap<QueueId, String> {
        let ids = self.queues.keys().copied().chain([QueueId::SHARED]);
        ids.filter_map(|id| Some((id, self.queue_name(id)?))).collect()
    }

    /// The pages in use. After a [restore](Self::restore), that leaves out any which only hold
    /// non-persistent messages.
    pub fn page_kinds(&self) -> BTreeMap<PageId, PageKind> {
        let mut kinds = BTreeMap::new();
        for messages in self.queues.values().map(|queue| &queue.messages) {
            kinds.extend(messages.pages().map(|page| (page.id, PageKind::Messages)));
            let blocks = messages.paged_index.runs().iter().flat_map(|run| run.blocks());
            kinds.extend(blocks.map(|block| (block, PageKind::Index)));
        }
        for bodies in &self.bodies {
            if bodies.users.iter().any(|user| kinds.contains_key(user)) {
                kinds.insert(bodies.id, PageKind::Bodies);
            }
        }
        kinds
    }
}
