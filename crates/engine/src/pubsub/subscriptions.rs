//! Subscriptions, in the form that a publication consults.

use std::{collections::BTreeMap, sync::Arc};

use mqi::{Chars, Id, Name, Reason, consts::*};
use objects::{Object, Value};
use selector::Selector;

use super::{Pattern, tree::Tree};
use crate::{ConnectionId, Count, Time, monitoring::Watchers, private};

pub(crate) struct Subscription {
    pub(crate) id: Id,
    pub(crate) object: Arc<Object>,
    pub(crate) pattern: Pattern,
    pub(crate) selector: Option<Selector>,
    pub(crate) queue: Name,
    pub(crate) queue_manager: Name,
    /// With none, a copy keeps the publisher's.
    pub(crate) correl_id: Id,
    pub(crate) priority: i32,
    pub(crate) level: i32,
    pub(crate) accounting_token: [u8; 32],
    pub(crate) identity_data: Chars<32>,
    pub(crate) user: Chars<12>,
    pub(crate) user_data: Box<str>,
    pub(crate) durable: bool,
    pub(crate) managed: bool,
    pub(crate) on_request: bool,
    /// SUBSCOPE(ALL).
    pub(crate) hears_afar: bool,
    /// Whether copies say what topic they were published on.
    pub(crate) with_properties: bool,
    /// Those of a group, which have the same queue and correlation id, get one copy between them.
    pub(crate) grouped: bool,
    /// The connections that have it open, once for each handle.
    pub(crate) users: Vec<ConnectionId>,
    pub(crate) deliveries: Count,
    pub(crate) resumed: Option<Time>,
}

#[derive(Default)]
pub(crate) struct Subscriptions {
    by_id: BTreeMap<Id, Subscription>,
    tree: Tree,
    pub(crate) watchers: Watchers,
}

fn bytes<const N: usize>(object: &Object, id: i32) -> [u8; N] {
    let mut field = [0; N];
    if let Some(Value::Bytes(value)) = object.get(id) {
        field.iter_mut().zip(value).for_each(|(byte, given)| *byte = *given);
    }
    field
}

pub(crate) fn subscription_id(object: &Object) -> Id {
    Id(bytes(object, MQBACF_SUB_ID))
}

impl Subscription {
    pub(crate) fn new(object: Arc<Object>) -> Result<Self, Reason> {
        let character_scheme = object.int(MQIACF_WILDCARD_SCHEMA) == MQWS_CHAR;
        Ok(Self {
            id: subscription_id(&object),
            pattern: Pattern::new(private::full_topic(&object), character_scheme)?,
            selector: Selector::parse(object.text(MQCACF_SUB_SELECTOR))
                .map_err(|error| error.reason())?,
            queue: object.text(MQCACF_DESTINATION).into(),
            queue_manager: object.text(MQCACF_DESTINATION_Q_MGR).into(),
            correl_id: Id(bytes(&object, MQBACF_DESTINATION_CORREL_ID)),
            priority: object.int(MQIACF_PUB_PRIORITY),
            level: object.int(MQIACF_SUB_LEVEL),
            accounting_token: bytes(&object, MQBACF_ACCOUNTING_TOKEN),
            identity_data: object.text(MQCACF_APPL_IDENTITY_DATA).into(),
            user: object.text(MQCACF_SUB_USER_ID).into(),
            user_data: object.text(MQCACF_SUB_USER_DATA).into(),
            durable: object.int(MQIACF_DURABLE_SUBSCRIPTION) == MQSUB_DURABLE_YES,
            managed: object.int(MQIACF_DESTINATION_CLASS) == MQDC_MANAGED,
            on_request: object.int(MQIACF_REQUEST_ONLY) == MQRU_PUBLISH_ON_REQUEST,
            hears_afar: object.int(MQIACF_SUBSCRIPTION_SCOPE) != MQTSCOPE_QMGR,
            with_properties: object.int(MQIACF_PUBSUB_PROPERTIES) != MQPSPROP_NONE,
            grouped: object.int(private::GROUPED) != 0,
            users: Vec::new(),
            deliveries: Count::default(),
            resumed: None,
            object,
        })
    }

    /// Whether WILDCARD(BLOCK) lets its pattern through to a topic.
    pub(crate) fn reaches(&self, blocked_levels: usize) -> bool {
        self.pattern.literal_levels().count() >= blocked_levels
    }
}

impl Subscriptions {
    pub(crate) fn get(&self, id: &Id) -> Option<&Subscription> {
        self.by_id.get(id)
    }

    pub(crate) fn get_mut(&mut self, id: &Id) -> Option<&mut Subscription> {
        self.by_id.get_mut(id)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Subscription> {
        self.by_id.values()
    }

    pub(crate) fn insert(&mut self, mut subscription: Subscription) {
        if let Some(Subscription { users, deliveries, resumed, .. }) = self.remove(&subscription.id)
        {
            subscription = Subscription { users, deliveries, resumed, ..subscription };
        }
        self.tree.insert(&subscription.pattern, subscription.id);
        self.watchers.add(&subscription.pattern);
        self.by_id.insert(subscription.id, subscription);
    }

    pub(crate) fn remove(&mut self, id: &Id) -> Option<Subscription> {
        self.by_id.remove(id).inspect(|old| {
            self.tree.remove(&old.pattern, old.id);
            self.watchers.remove(&old.pattern);
        })
    }

    /// Those whose topic matches, oldest first.
    pub(crate) fn matching(&self, topic: &str) -> impl Iterator<Item = &Subscription> {
        let candidates = self.tree.candidates(topic).into_iter().map(|id| &self.by_id[&id]);
        candidates.filter(move |found| found.pattern.glob.is_none() || found.pattern.matches(topic))
    }
}
