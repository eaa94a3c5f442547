//! The state of subscriptions and of the topic tree.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use mqi::{Id, consts::MQCA_TOPIC_STRING};
use objects::{Namespace, Object};

use super::Count;
use crate::{
    Engine, Time,
    pubsub::{Pattern, Subscription, ancestors, place},
};

/// A subscription at one moment.
#[derive(Clone, Debug)]
pub struct SubscriptionStatus {
    /// Its definition.
    pub object: Arc<Object>,
    /// A connection that has it open.
    pub user: Option<Id>,
    /// The copies that it was sent since it was last resumed.
    pub deliveries: Count,
    /// When an application last opened it.
    pub resumed: Option<Time>,
}

/// The topics that an object or a retained publication stands at.
#[derive(Clone, Debug)]
pub struct TopicTree {
    objects: BTreeMap<String, Arc<Object>>,
    retained: BTreeSet<Arc<str>>,
}

impl TopicTree {
    /// Whether a topic matches a pattern with `#` and `+`.
    pub fn matcher(pattern: &str) -> impl Fn(&str) -> bool {
        let pattern = Pattern::of_levels(pattern);
        move |topic| pattern.matches(topic)
    }

    /// The topic strings.
    pub fn topics(&self) -> impl Iterator<Item = &str> {
        self.objects.keys().map(String::as_str).chain(self.retained.iter().map(|topic| &**topic))
    }

    /// The object whose string this is.
    pub fn object_at(&self, topic: &str) -> Option<&Object> {
        self.objects.get(topic).map(|object| &**object)
    }

    /// The objects from which a topic takes its attributes, the nearest first.
    pub fn lineage<'a>(&'a self, topic: &'a str) -> impl Iterator<Item = &'a Object> {
        [topic].into_iter().chain(ancestors(topic)).filter_map(|topic| self.object_at(topic))
    }

    /// Whether a topic has a retained publication.
    pub fn has_retained(&self, topic: &str) -> bool {
        self.retained.contains(topic)
    }
}

impl Engine {
    /// Every subscription.
    pub fn subscription_statuses(&self) -> Vec<SubscriptionStatus> {
        self.subscriptions.all().map(|subscription| self.status_of(subscription)).collect()
    }

    /// The subscriptions whose topic matches `topic`.
    pub fn subscribers_to(&self, topic: &str) -> impl Iterator<Item = SubscriptionStatus> {
        let blocked_levels = self.topics.settings(topic).blocked_levels;
        (self.subscriptions.matching(topic))
            .filter(move |subscription| subscription.reaches(blocked_levels))
            .map(|subscription| self.status_of(subscription))
    }

    /// The topic objects and the retained publications.
    pub fn topic_tree(&self) -> TopicTree {
        let placed = self.objects(Namespace::Topic, "").filter(|topic| place(topic).is_some());
        TopicTree {
            objects: (placed
                .map(|topic| (topic.text(MQCA_TOPIC_STRING).into(), Arc::clone(topic))))
            .collect(),
            retained: self.topics.retained.keys().cloned().collect(),
        }
    }

    fn status_of(&self, subscription: &Subscription) -> SubscriptionStatus {
        SubscriptionStatus {
            object: Arc::clone(&subscription.object),
            user: subscription.users.first().map(|user| self.connections[user.0].id),
            deliveries: subscription.deliveries,
            resumed: subscription.resumed,
        }
    }
}
