//! Making, changing and deleting objects.

use std::sync::Arc;

use mqi::{Reason, consts::*};
use objects::{Kind, Namespace, Object};

use crate::{
    Engine, QueueId, Record, Time,
    monitoring::Deed,
    pubsub::subscription_id,
    queue::{Queue, Settings},
};

impl Engine {
    /// The queue manager's own definition.
    pub fn queue_manager(&self) -> &Arc<Object> {
        &self.catalog.queue_manager
    }

    /// One definition.
    pub fn object(&self, namespace: Namespace, name: &str) -> Option<&Arc<Object>> {
        self.catalog.get(namespace, name).map(|entry| &entry.object)
    }

    /// The definitions whose names start with `prefix`, in order of name.
    pub fn objects<'a>(
        &'a self,
        namespace: Namespace,
        prefix: &'a str,
    ) -> impl Iterator<Item = &'a Arc<Object>> {
        self.catalog.starting_with(namespace, prefix).map(|entry| &entry.object)
    }

    /// Makes an object, or replaces the definition of one of the same kind and keeps its messages.
    ///
    /// A change that would mislead open handles needs `force`, and they then fail with
    /// [`Reason::OBJECT_CHANGED`].
    pub fn define(&mut self, now: Time, object: Object, force: bool) -> Result<(), Reason> {
        match object.kind {
            Kind::Subscription => self.define_subscription(now, object)?,
            Kind::Topic => {
                self.check_topic(&object).and_then(|()| self.define_object(now, object, force))?;
                self.learn_cluster_topics();
            }
            Kind::QueueManager => {
                let before = self.catalog.switches;
                self.define_object(now, object, force)?;
                self.heed_statistics_switches(now, before);
                self.learn_cluster_topics();
            }
            _ => self.define_object(now, object, force)?,
        }
        self.settle(now);
        Ok(())
    }

    /// Stores a value that describes an object's state, and does not count as altering it.
    pub fn annotate(&mut self, namespace: Namespace, name: &str, id: i32, value: i32) {
        if let Some(entry) =
            self.catalog.get(namespace, name).filter(|entry| entry.object.int(id) != value)
        {
            let object = Arc::new(Object::clone(&entry.object).with(id, value));
            self.record(Record::Define { object, queue: entry.queue });
        }
    }

    /// A topic object keeps its string, and shares it with no other.
    fn check_topic(&self, topic: &Object) -> Result<(), Reason> {
        let string = topic.text(MQCA_TOPIC_STRING);
        match self.object(Namespace::Topic, &topic.name) {
            Some(old) if old.text(MQCA_TOPIC_STRING) != string => Err(Reason::TOPIC_NOT_ALTERABLE),
            None if !string.is_empty() && self.topics.is_defined_here(string) => {
                Err(Reason::CF_TOPICSTR_ALREADY_EXISTS)
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn define_object(
        &mut self,
        now: Time,
        mut object: Object,
        force: bool,
    ) -> Result<(), Reason> {
        let old = self.catalog.get(object.kind.namespace(), &object.name).cloned();
        if old.as_ref().is_some_and(|old| old.object.kind != object.kind) {
            return Err(Reason::CF_OBJECT_WRONG_TYPE);
        }
        let existing = old.as_ref().and_then(|old| old.queue);
        if let Some(queue) = existing.filter(|id| disturbs(&self.queues[id], &object)) {
            if !force {
                return Err(Reason::OBJECT_IN_USE);
            }
            self.queue_mut(queue).revision += 1;
        }
        stamp(now, &mut object, old.as_ref().map(|old| &*old.object));
        let is_queue = object.kind.namespace() == Namespace::Queue;
        let queue = existing.or(is_queue.then_some(QueueId(self.counters.queues + 1)));
        let before = existing.map(|id| Settings::of(&self.queues[&id].object));
        self.record(Record::Define { object: Arc::new(object), queue });
        if let Some(id) = queue.filter(|_| existing.is_none()) {
            self.queue_mut(id).activity.reset(now, 0);
        }
        if let Some((id, before)) = existing.zip(before) {
            let after = &self.queues[&id].settings;
            let opened_up = before.put_inhibited && !after.put_inhibited
                || before.get_inhibited && !after.get_inhibited;
            if before.trigger != after.trigger || before.get_inhibited && !after.get_inhibited {
                self.trigger_for_backlog(now, id);
            }
            if opened_up {
                self.trigger_for_monitor(now, id);
            }
        }
        // Gets that wait on it, or through it, may now be inhibited.
        let base = old.and_then(|old| self.catalog.queue(old.object.text(MQCA_BASE_OBJECT_NAME)));
        for queue in existing.into_iter().chain(base) {
            self.retry_waiters(now, queue);
        }
        Ok(())
    }

    /// Deletes an object. A queue must not be open, and must be empty unless it is purged.
    pub fn delete(&mut self, namespace: Namespace, name: &str, purge: bool) -> Result<(), Reason> {
        let entry = self.catalog.get(namespace, name).ok_or(Reason::UNKNOWN_OBJECT_NAME)?;
        if let Some(queue) = entry.queue.map(|id| &self.queues[&id]) {
            check_idle(queue)?;
            if queue.settings.managed {
                return Err(Reason::OBJECT_IN_USE);
            } else if queue.depth.total() > 0 && !purge {
                return Err(Reason::Q_NOT_EMPTY);
            }
        } else if let Some(subscription) = self.subscriptions.get(&subscription_id(&entry.object)) {
            if !subscription.users.is_empty() {
                return Err(Reason::SUBSCRIPTION_IN_USE);
            }
            self.end_subscription(&{ subscription.id });
            return Ok(());
        }
        self.remove_object(namespace, name.to_owned());
        Ok(())
    }

    /// Discards the messages of a local queue that is not open.
    pub fn clear(&mut self, name: &str) -> Result<(), Reason> {
        let queue = self.catalog.queue(name).ok_or(Reason::UNKNOWN_OBJECT_NAME)?;
        if self.queues[&queue].object.kind != Kind::LocalQueue {
            return Err(Reason::CF_OBJECT_WRONG_TYPE);
        }
        check_idle(&self.queues[&queue])?;
        let purged = Deed::Purged(self.queues[&queue].depth.total());
        self.count_overall(purged);
        self.count_on(queue, purged);
        self.record(Record::Clear { queue });
        Ok(())
    }

    /// Deletes an object whatever is using it.
    pub(crate) fn remove_object(&mut self, namespace: Namespace, name: String) {
        let queue = self.catalog.get(namespace, &name).and_then(|entry| entry.queue);
        for waiter in queue.map(|id| self.queues[&id].waiters.all()).unwrap_or_default() {
            self.wake(waiter, Err(Reason::Q_DELETED));
        }
        self.record(Record::Delete { namespace, name });
    }
}

fn check_idle(queue: &Queue) -> Result<(), Reason> {
    if queue.opens.all > 0 {
        Err(Reason::OBJECT_IN_USE)
    } else if queue.uncommitted > 0 {
        Err(Reason::Q_NOT_EMPTY)
    } else {
        Ok(())
    }
}

/// Whether a new definition contradicts what the queue's handles or messages rely on.
fn disturbs(queue: &Queue, new: &Object) -> bool {
    let changes = |id| queue.object.get(id) != new.get(id);
    let routing = [
        MQCA_BASE_OBJECT_NAME,
        MQIA_BASE_TYPE,
        MQCA_REMOTE_Q_NAME,
        MQCA_REMOTE_Q_MGR_NAME,
        MQCA_XMIT_Q_NAME,
        MQIA_USAGE,
    ];
    queue.opens.all > 0 && routing.into_iter().any(changes)
        || queue.depth.total() > 0 && changes(MQIA_USAGE)
        || queue.opens.input > 1 && changes(MQIA_SHAREABILITY)
}

/// Sets the attributes that the queue manager keeps, whatever the new definition says.
pub(crate) fn stamp(now: Time, object: &mut Object, old: Option<&Object>) {
    let (date, time) = now.date_and_time();
    let identifier = format!("{}_{date}_{time}", &object.name[..object.name.len().min(28)]);
    let fixed = [
        (MQCA_CREATION_DATE, &date),
        (MQCA_CREATION_TIME, &time),
        (MQCA_Q_MGR_IDENTIFIER, &identifier),
    ];
    for (id, fresh) in fixed {
        if object.kind.attribute(id).is_some() {
            object.set(id, old.map_or(fresh.as_str(), |old| old.text(id)));
        }
    }
    if let Some(old) = old.filter(|old| old.kind == Kind::LocalQueue) {
        object.set(MQIA_DEFINITION_TYPE, old.int(MQIA_DEFINITION_TYPE));
    }
    if let Some(old) = old {
        object.keep_private_values(old);
    }
    object.set(MQCA_ALTERATION_DATE, date.as_str());
    object.set(MQCA_ALTERATION_TIME, time.as_str());
}
