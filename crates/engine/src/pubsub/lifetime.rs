//! Making, changing and ending subscriptions, for applications and administrators alike, and the
//! managed queues that go with them.

use std::{collections::BTreeSet, sync::Arc};

use mqi::{Id, Name, Reason, consts::*};
use objects::{Kind, Namespace, Object, Value};

use super::{Subscription, subscription_id};
use crate::{
    Engine, QueueId, Record, Time, calls::stamp, private, routing::Destination, timers::Timer,
};

/// It only holds the defaults of DEFINE SUB.
pub(crate) const TEMPLATE: &str = "SYSTEM.DEFAULT.SUB";

/// What a subscription keeps for life, with the reason for refusing a change.
const FIXED: [(i32, Reason); 6] = [
    (MQCA_TOPIC_NAME, Reason::TOPIC_NOT_ALTERABLE),
    (MQCA_TOPIC_STRING, Reason::TOPIC_NOT_ALTERABLE),
    (MQIACF_WILDCARD_SCHEMA, Reason::TOPIC_NOT_ALTERABLE),
    (MQCACF_SUB_SELECTOR, Reason::SELECTOR_NOT_ALTERABLE),
    (MQIACF_DESTINATION_CLASS, Reason::DEST_CLASS_NOT_ALTERABLE),
    (MQIACF_SUB_LEVEL, Reason::SUBLEVEL_NOT_ALTERABLE),
];

impl Engine {
    /// DEFINE SUB and ALTER SUB.
    pub(crate) fn define_subscription(
        &mut self,
        now: Time,
        mut object: Object,
    ) -> Result<(), Reason> {
        let old = self.object(Namespace::Subscription, &object.name).cloned();
        if object.name == TEMPLATE {
            stamp(now, &mut object, old.as_deref());
            self.record(Record::Define { object: Arc::new(object), queue: None });
            return Ok(());
        }
        let Some(old) = old else {
            let topic =
                self.topic_string(object.text(MQCA_TOPIC_NAME), object.text(MQCA_TOPIC_STRING))?;
            object.set(private::FULL_TOPIC, Value::Bytes(topic.into_bytes()));
            self.check_provided_queue(&object)?;
            return self.add_subscription(now, object, false, true).map(drop);
        };
        if let Some(&(_, reason)) = FIXED.iter().find(|&&(id, _)| object.get(id) != old.get(id)) {
            return Err(reason);
        }
        let managed = old.int(MQIACF_DESTINATION_CLASS) == MQDC_MANAGED;
        let kept =
            [MQBACF_SUB_ID, MQIACF_SUB_TYPE, MQIACF_DURABLE_SUBSCRIPTION, MQIACF_SELECTOR_TYPE];
        for id in kept.into_iter().chain(managed.then_some(MQCACF_DESTINATION)) {
            object.set(id, old.get(id).expect("every subscription has it").clone());
        }
        self.check_provided_queue(&object)?;
        let restart_expiry = object.get(MQIACF_EXPIRY) != old.get(MQIACF_EXPIRY);
        self.change_subscription(now, object, restart_expiry)
    }

    /// Makes a subscription whose whole topic is set, with its queue if it is managed.
    pub(crate) fn add_subscription(
        &mut self,
        now: Time,
        mut object: Object,
        own_correl_id: bool,
        retained: bool,
    ) -> Result<Id, Reason> {
        let draft = Subscription::new(Arc::new(object.clone()))?;
        let settings = self.topics.settings(&draft.pattern.root());
        if settings.subscribe_inhibited {
            return Err(Reason::SUB_INHIBITED);
        } else if draft.durable && settings.durable_inhibited {
            return Err(Reason::DURABILITY_NOT_ALLOWED);
        }
        if draft.managed {
            let model =
                if draft.durable { settings.durable_model } else { settings.non_durable_model };
            object.set(
                MQCACF_DESTINATION,
                self.create_managed_queue(now, &model, draft.durable)?.as_str(),
            );
        }
        let mut id = self.new_message_id();
        if object.name.is_empty() {
            while self.object(Namespace::Subscription, &id.to_string()).is_some() {
                id = self.new_message_id();
            }
            object.name = id.to_string();
        }
        object.set(MQBACF_SUB_ID, Value::Bytes(id.0.into()));
        if own_correl_id {
            object.set(MQBACF_DESTINATION_CORREL_ID, Value::Bytes(id.0.into()));
        }
        if draft.selector.is_some() {
            object.set(MQIACF_SELECTOR_TYPE, MQSELTYPE_STANDARD);
        }
        let was_unwatched = self.subscriptions.watchers.is_empty();
        self.change_subscription(now, object, true)?;
        if was_unwatched && !self.subscriptions.watchers.is_empty() {
            self.begin_published_interval(now);
        }
        if retained && !draft.on_request && draft.level <= 1 {
            self.send_retained(now, id).inspect_err(|_| self.end_subscription(&id))?;
        }
        Ok(id)
    }

    pub(crate) fn change_subscription(
        &mut self,
        now: Time,
        mut object: Object,
        restart_expiry: bool,
    ) -> Result<(), Reason> {
        let old = self.object(Namespace::Subscription, &object.name).cloned();
        stamp(now, &mut object, old.as_deref());
        if restart_expiry {
            let tenths = u64::try_from(object.int(MQIACF_EXPIRY));
            let expires_at = tenths.map_or(Time::NEVER, |tenths| now.after_ms(tenths * 100));
            object.set(private::EXPIRES_AT, Value::Bytes(expires_at.0.to_le_bytes().into()));
        }
        let object = Arc::new(object);
        Subscription::new(Arc::clone(&object))?;
        self.record(Record::Define { object, queue: None });
        Ok(())
    }

    /// Indexes a subscription that a record defines.
    pub(crate) fn index_subscription(&mut self, object: &Arc<Object>) -> Result<(), Reason> {
        if object.name != TEMPLATE {
            self.subscriptions.insert(Subscription::new(Arc::clone(object))?);
            self.timers
                .set(private::expires_at(object), Timer::EndSubscription(subscription_id(object)));
        }
        Ok(())
    }

    /// Ends a subscription. Its managed queue goes too, once nobody has that open.
    pub(crate) fn end_subscription(&mut self, id: &Id) {
        let Some(subscription) = self.subscriptions.get(id) else { return };
        let queue = self.catalog.queue(&subscription.queue.text()).filter(|_| subscription.managed);
        self.remove_object(Namespace::Subscription, subscription.object.name.clone());
        if let Some(queue) = queue {
            self.queue_mut(queue).abandoned = true;
            self.delete_if_abandoned(queue);
        }
    }

    pub(crate) fn expire_subscription(&mut self, now: Time, id: &Id) {
        if self.subscriptions.get(id).is_some_and(|found| private::expires_at(&found.object) <= now)
        {
            self.end_subscription(id);
        }
    }

    pub(crate) fn delete_if_abandoned(&mut self, id: QueueId) {
        if let Some(queue) =
            self.queues.get(&id).filter(|queue| queue.abandoned && queue.opens.all == 0)
        {
            self.remove_object(Namespace::Queue, queue.object.name.clone());
        }
    }

    /// Deletes the managed queues that were still open when their subscription and the last run ended.
    pub(crate) fn delete_abandoned_queues(&mut self) {
        let used: BTreeSet<_> =
            self.subscriptions.all().map(|subscription| subscription.queue).collect();
        let unused = self
            .queues
            .values()
            .filter(|queue| queue.settings.managed && !used.contains(&queue.name));
        for name in unused.map(|queue| queue.object.name.clone()).collect::<Vec<_>>() {
            self.remove_object(Namespace::Queue, name);
        }
    }

    fn check_provided_queue(&self, subscription: &Object) -> Result<(), Reason> {
        if subscription.int(MQIACF_DESTINATION_CLASS) == MQDC_MANAGED {
            return Ok(());
        }
        let [queue, queue_manager] = [MQCACF_DESTINATION, MQCACF_DESTINATION_Q_MGR]
            .map(|id| Name::new(subscription.text(id)));
        let durable = subscription.int(MQIACF_DURABLE_SUBSCRIPTION) == MQSUB_DURABLE_YES;
        match self.destination(&queue, &queue_manager, false) {
            Ok(Destination::Queue(route))
                if !(durable && self.queues[&route.last].settings.temporary) =>
            {
                Ok(())
            }
            // A queue elsewhere cannot be checked from here.
            Ok(Destination::Remote(_)) | Err(Reason::UNKNOWN_REMOTE_Q_MGR) => Ok(()),
            _ => Err(Reason::INVALID_DESTINATION),
        }
    }

    fn create_managed_queue(
        &mut self,
        now: Time,
        model: &Name,
        durable: bool,
    ) -> Result<String, Reason> {
        let (word, definition) = match durable {
            true => ("DURABLE", MQQDT_PERMANENT_DYNAMIC),
            false => ("NDURABLE", MQQDT_TEMPORARY_DYNAMIC),
        };
        let name = self.unused_queue_name(&format!("SYSTEM.MANAGED.{word}."));
        let model = self
            .object(Namespace::Queue, &model.text())
            .filter(|model| model.kind == Kind::ModelQueue);
        let queue =
            Object::like(Kind::LocalQueue, &name, model.ok_or(Reason::INVALID_DESTINATION)?);
        self.define_object(
            now,
            queue.with(MQIA_DEFINITION_TYPE, definition).with(private::MANAGED, 1),
            false,
        )?;
        Ok(name)
    }
}
