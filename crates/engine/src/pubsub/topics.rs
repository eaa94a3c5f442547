//! TOPIC objects, and the attributes that a topic inherits from those above it.

use std::{collections::BTreeMap, sync::Arc};

use mqi::{Name, Reason, consts::*};
use objects::{Namespace, Object};

use crate::{Engine, Position};

pub(crate) const BASE_TOPIC: &str = "SYSTEM.BASE.TOPIC";
const STRING_BYTES_MAX: usize = MQ_TOPIC_STR_LENGTH as usize;

#[derive(Default)]
pub(crate) struct Topics {
    /// The base topic is under the empty string.
    objects: BTreeMap<String, (Arc<Object>, Settings)>,
    /// The cluster topics, by string. One is among `objects` unless an object here has its string.
    learnt: BTreeMap<String, Arc<Object>>,
    root: Settings,
    /// Where each topic's retained publication is on its queue.
    pub(crate) retained: BTreeMap<Arc<str>, Position>,
}

/// A topic's attributes, with none left to a parent.
#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) publish_inhibited: bool,
    pub(crate) subscribe_inhibited: bool,
    pub(crate) durable_inhibited: bool,
    pub(crate) default_priority: i32,
    pub(crate) default_persistence: i32,
    pub(crate) default_put_response: i32,
    pub(crate) expiry_max: Option<i32>,
    /// `MQDLV_*`: whose failure to take a copy fails the put.
    pub(crate) persistent_delivery: i32,
    pub(crate) non_persistent_delivery: i32,
    pub(crate) use_dead_letter_queue: bool,
    pub(crate) durable_model: Name,
    pub(crate) non_durable_model: Name,
    /// A wildcard within this many levels of the root does not reach the topic.
    pub(crate) blocked_levels: usize,
    pub(crate) cluster: Option<Arc<str>>,
    /// PUBSCOPE(ALL) and SUBSCOPE(ALL).
    pub(crate) publishes_afar: bool,
    pub(crate) subscribes_afar: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            publish_inhibited: false,
            subscribe_inhibited: false,
            durable_inhibited: false,
            default_priority: 0,
            default_persistence: MQPER_NOT_PERSISTENT,
            default_put_response: MQPRT_SYNC_RESPONSE,
            expiry_max: None,
            persistent_delivery: MQDLV_ALL_DUR,
            non_persistent_delivery: MQDLV_ALL_AVAIL,
            use_dead_letter_queue: true,
            durable_model: Name::literal("SYSTEM.DURABLE.MODEL.QUEUE"),
            non_durable_model: Name::literal("SYSTEM.NDURABLE.MODEL.QUEUE"),
            blocked_levels: 0,
            cluster: None,
            publishes_afar: true,
            subscribes_afar: true,
        }
    }
}

impl Settings {
    /// These settings, overridden by what `topic` does not leave to its parent.
    fn below(&self, topic: &Object) -> Self {
        let own = |id| {
            Some(topic.int(id)).filter(|&value| {
                topic.kind.attribute(id).and_then(|row| row.word(value)) != Some("ASPARENT")
            })
        };
        let is = |id, value, inherited| own(id).map_or(inherited, |own| own == value);
        let name = |id, inherited| {
            Some(topic.text(id)).filter(|name| !name.is_empty()).map_or(inherited, Name::new)
        };
        let string = topic.text(MQCA_TOPIC_STRING);
        let blocks = topic.int(MQIA_WILDCARD_OPERATION) == MQTA_BLOCK && !string.is_empty();
        Self {
            publish_inhibited: is(MQIA_INHIBIT_PUB, MQTA_PUB_INHIBITED, self.publish_inhibited),
            subscribe_inhibited: is(MQIA_INHIBIT_SUB, MQTA_SUB_INHIBITED, self.subscribe_inhibited),
            durable_inhibited: is(
                MQIA_DURABLE_SUB,
                MQSUB_DURABLE_INHIBITED,
                self.durable_inhibited,
            ),
            default_priority: own(MQIA_DEF_PRIORITY).unwrap_or(self.default_priority),
            default_persistence: own(MQIA_TOPIC_DEF_PERSISTENCE)
                .unwrap_or(self.default_persistence),
            default_put_response: own(MQIA_DEF_PUT_RESPONSE_TYPE)
                .unwrap_or(self.default_put_response),
            expiry_max: own(MQIA_CAP_EXPIRY)
                .filter(|&cap| cap > 0)
                .into_iter()
                .chain(self.expiry_max)
                .min(),
            persistent_delivery: own(MQIA_PM_DELIVERY).unwrap_or(self.persistent_delivery),
            non_persistent_delivery: own(MQIA_NPM_DELIVERY).unwrap_or(self.non_persistent_delivery),
            use_dead_letter_queue: is(
                MQIA_USE_DEAD_LETTER_Q,
                MQUSEDLQ_YES,
                self.use_dead_letter_queue,
            ),
            durable_model: name(MQCA_MODEL_DURABLE_Q, self.durable_model),
            non_durable_model: name(MQCA_MODEL_NON_DURABLE_Q, self.non_durable_model),
            blocked_levels: if blocks { string.split('/').count() } else { self.blocked_levels },
            cluster: self.cluster.clone(),
            publishes_afar: is(MQIA_PUB_SCOPE, MQSCOPE_ALL, self.publishes_afar),
            subscribes_afar: is(MQIA_SUB_SCOPE, MQSCOPE_ALL, self.subscribes_afar),
        }
    }
}

/// The topic that an object stands at.
/// Objects with no string, other than the base, are only templates.
pub(crate) fn place(topic: &Object) -> Option<&str> {
    let string = topic.text(MQCA_TOPIC_STRING);
    (!string.is_empty() || topic.name == BASE_TOPIC).then_some(string)
}

/// The topics above one, the nearest first. `dev/` counts as a parent of `dev/x`, since that is how
/// people use it.
pub(crate) fn ancestors(topic: &str) -> impl Iterator<Item = &str> {
    let parents =
        topic.rmatch_indices('/').flat_map(|(slash, _)| [&topic[..=slash], &topic[..slash]]);
    parents.chain([""]).filter(|parent| parent.len() < topic.len())
}

impl Topics {
    pub(crate) fn settings(&self, topic: &str) -> &Settings {
        self.objects.get(topic).map_or_else(|| self.inherited(topic), |(_, settings)| settings)
    }

    /// The object whose string this is.
    pub(crate) fn object_at(&self, string: &str) -> Option<&Object> {
        self.objects.get(string).map(|(object, _)| &**object)
    }

    pub(crate) fn define(&mut self, topic: &Arc<Object>) {
        if let Some(string) = place(topic) {
            self.objects.insert(string.to_owned(), (Arc::clone(topic), Settings::default()));
            self.inherit_below(string);
        }
    }

    pub(crate) fn delete(&mut self, topic: &Object) {
        if let Some(string) = place(topic) {
            self.objects.remove(string);
            match self.learnt.get(string).cloned() {
                Some(learnt) => self.define(&learnt),
                None => self.inherit_below(string),
            }
        }
    }

    /// Whether an object of this queue manager's own has the string.
    pub(crate) fn is_defined_here(&self, string: &str) -> bool {
        let is_learnt = |object| self.learnt.get(string).is_some_and(|it| Arc::ptr_eq(it, object));
        self.objects.get(string).is_some_and(|(object, _)| !is_learnt(object))
    }

    /// Replaces the cluster topics, and returns whether that changed them.
    pub(super) fn learn(&mut self, learnt: BTreeMap<String, Arc<Object>>) -> bool {
        if learnt == self.learnt {
            return false;
        }
        let borrowed = self.learnt.keys().filter(|string| !self.is_defined_here(string));
        for string in borrowed.cloned().collect::<Vec<_>>() {
            self.objects.remove(&string);
        }
        for (string, topic) in &learnt {
            let entry = self.objects.entry(string.clone());
            entry.or_insert_with(|| (Arc::clone(topic), Settings::default()));
        }
        self.learnt = learnt;
        self.inherit_below("");
        true
    }

    pub(crate) fn has_clusters(&self) -> bool {
        !self.learnt.is_empty()
    }

    /// A cluster's topics, each with its string.
    pub(super) fn of_cluster(
        &self,
        cluster: &str,
    ) -> impl Iterator<Item = (&String, &Arc<Object>)> {
        self.learnt.iter().filter(move |(_, topic)| topic.text(MQCA_CLUSTER_NAME) == cluster)
    }

    fn inherited(&self, topic: &str) -> &Settings {
        ancestors(topic)
            .find_map(|parent| self.objects.get(parent))
            .map_or(&self.root, |(_, settings)| settings)
    }

    /// A parent sorts before its children, so one pass is enough.
    fn inherit_below(&mut self, top: &str) {
        let below = self.objects.range(top.to_owned()..).map(|(string, _)| string);
        for string in
            below.take_while(|string| string.starts_with(top)).cloned().collect::<Vec<_>>()
        {
            let mut settings = self.inherited(&string).below(&self.objects[&string].0);
            if let Some(learnt) = self.learnt.get(&string) {
                settings.cluster = Some(learnt.text(MQCA_CLUSTER_NAME).into());
            }
            self.objects.entry(string).and_modify(|entry| entry.1 = settings);
        }
    }
}

impl Engine {
    /// Joins a topic object's string, if one is named, to an application's.
    pub fn topic_string(&self, object: &str, string: &str) -> Result<String, Reason> {
        let prefix = match object {
            "" => "",
            _ => self
                .object(Namespace::Topic, object)
                .or_else(|| self.topics.learnt.values().find(|topic| topic.name == object))
                .ok_or(Reason::UNKNOWN_OBJECT_NAME)?
                .text(MQCA_TOPIC_STRING),
        };
        let full = match (prefix, string) {
            ("", "") if object.is_empty() => return Err(Reason::UNKNOWN_OBJECT_NAME),
            ("", only) | (only, "") => only.to_owned(),
            _ => format!("{prefix}/{string}"),
        };
        match full.len() {
            1..=STRING_BYTES_MAX => Ok(full),
            _ => Err(Reason::TOPIC_STRING_ERROR),
        }
    }
}
