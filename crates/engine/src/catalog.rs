//! Every object's definition, by name.

use std::{collections::BTreeMap, ops::Bound, sync::Arc};

use mqi::{Name, consts::*};
use objects::{Kind, Namespace, Object};

use crate::{QueueId, monitoring::Switches, queue::Settings};

pub(crate) struct Catalog {
    entries: BTreeMap<Namespace, BTreeMap<String, Entry>>,
    pub(crate) queue_manager: Arc<Object>,
    pub(crate) name: Name,
    pub(crate) limits: Limits,
    pub(crate) switches: Switches,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) object: Arc<Object>,
    /// Set for every kind of queue.
    pub(crate) queue: Option<QueueId>,
}

/// The queue manager's attributes that calls consult, read once for each change.
pub(crate) struct Limits {
    pub(crate) ccsid: i32,
    pub(crate) message_bytes: usize,
    pub(crate) property_bytes: usize,
    pub(crate) trigger_interval_ms: u64,
    pub(crate) handles: usize,
    pub(crate) uncommitted: usize,
    /// How long a co-operative browse mark lasts; `None` is for ever.
    pub(crate) mark_ms: Option<u64>,
}

impl Limits {
    fn of(queue_manager: &Object) -> Self {
        Self {
            ccsid: queue_manager.int(MQIA_CODED_CHAR_SET_ID),
            message_bytes: queue_manager.int(MQIA_MAX_MSG_LENGTH) as usize,
            property_bytes: usize::try_from(queue_manager.int(MQIA_MAX_PROPERTIES_LENGTH))
                .unwrap_or(usize::MAX),
            trigger_interval_ms: queue_manager.int(MQIA_TRIGGER_INTERVAL) as u64,
            handles: queue_manager.int(MQIA_MAX_HANDLES) as usize,
            uncommitted: queue_manager.int(MQIA_MAX_UNCOMMITTED_MSGS) as usize,
            mark_ms: u64::try_from(queue_manager.int(MQIA_MSG_MARK_BROWSE_INTERVAL)).ok(),
        }
    }
}

impl Default for Catalog {
    fn default() -> Self {
        let queue_manager = Arc::new(Object::new(Kind::QueueManager, ""));
        let (limits, switches) = (Limits::of(&queue_manager), Switches::of(&queue_manager));
        Self { entries: BTreeMap::new(), queue_manager, name: Name::BLANK, limits, switches }
    }
}

impl Catalog {
    pub(crate) fn get(&self, namespace: Namespace, name: &str) -> Option<&Entry> {
        self.entries.get(&namespace)?.get(name)
    }

    pub(crate) fn queue(&self, name: &str) -> Option<QueueId> {
        self.get(Namespace::Queue, name)?.queue
    }

    /// A local queue that outlasts a restart, as one that the log is to mention must.
    pub(crate) fn local_queue(&self, name: &str) -> Option<QueueId> {
        self.get(Namespace::Queue, name)
            .filter(|entry| entry.object.kind == Kind::LocalQueue)
            .filter(|entry| !Settings::is_temporary(&entry.object))?
            .queue
    }

    pub(crate) fn starting_with<'a>(
        &'a self,
        namespace: Namespace,
        prefix: &'a str,
    ) -> impl Iterator<Item = &'a Entry> {
        (self.entries.get(&namespace).into_iter())
            .flat_map(move |names| {
                names.range::<str, _>((Bound::Included(prefix), Bound::Unbounded))
            })
            .map_while(move |(name, entry)| name.starts_with(prefix).then_some(entry))
    }

    /// In order of name.
    pub(crate) fn after<'a>(
        &'a self,
        namespace: Namespace,
        name: &'a str,
    ) -> impl Iterator<Item = &'a Entry> {
        (self.entries.get(&namespace).into_iter())
            .flat_map(move |names| names.range::<str, _>((Bound::Excluded(name), Bound::Unbounded)))
            .map(|(_, entry)| entry)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values().flat_map(BTreeMap::values)
    }

    pub(crate) fn insert(&mut self, entry: Entry) {
        let object = &entry.object;
        if object.kind == Kind::QueueManager {
            self.name = Name::new(&object.name);
            self.limits = Limits::of(object);
            self.switches = Switches::of(object);
            self.queue_manager = Arc::clone(object);
        }
        self.entries.entry(object.kind.namespace()).or_default().insert(object.name.clone(), entry);
    }

    pub(crate) fn remove(&mut self, namespace: Namespace, name: &str) -> Option<Entry> {
        self.entries.get_mut(&namespace)?.remove(name)
    }

    /// Whether `name` is blank or this queue manager's.
    pub(crate) fn is_here(&self, name: &Name) -> bool {
        name.is_blank() || name.normalized() == self.name
    }
}
