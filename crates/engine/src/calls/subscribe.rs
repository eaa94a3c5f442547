//! MQSUB and MQSUBRQ.

use std::sync::Arc;

use mqi::{Chars, Id, Name, OpenOptions, Reason, SubscribeOptions as S, consts::*};
use objects::{Kind, Namespace, Object, Value};

use super::subscribe_request::{SubscribeRequest, check};
use crate::{
    ConnectionId, Engine, Hobj, OpenRequest, Opened, Time,
    handle::{Handle, Target},
    monitoring::{Deed, Subscribing},
    private,
    pubsub::{Pattern, subscription_id},
    routing::Destination,
};

/// What IBM's server answers when a shared and an unshared subscription have the same name. JMS
/// clients know it, though it has no public name.
const SHARING_DIFFERS: Reason = Reason(29440);

/// The result of MQSUB.
#[derive(Clone, Debug)]
pub struct Subscribed {
    /// The subscription's handle.
    pub hobj: Hobj,
    /// Its id.
    pub id: Id,
    /// Its definition.
    pub object: Arc<Object>,
    /// Its managed queue, now open.
    pub managed: Option<Opened>,
}

/// A subscriber needs no right to its managed queue, so it may only receive from it.
const BEYOND_RECEIVING: OpenOptions = OpenOptions::OUTPUT
    .union(OpenOptions::SET)
    .union(OpenOptions::PASS_IDENTITY_CONTEXT)
    .union(OpenOptions::PASS_ALL_CONTEXT)
    .union(OpenOptions::SET_IDENTITY_CONTEXT)
    .union(OpenOptions::SET_ALL_CONTEXT)
    .union(OpenOptions::ALTERNATE_USER_AUTHORITY);

impl Engine {
    /// MQSUB.
    pub fn subscribe(
        &mut self,
        now: Time,
        connection: ConnectionId,
        request: &SubscribeRequest,
    ) -> Result<Subscribed, Reason> {
        let result = self.find_and_open_subscription(now, connection, request);
        let deed = result.as_ref().map_or(Deed::SubscribeFailed, |(found, how)| {
            let durable = found.object.int(MQIACF_DURABLE_SUBSCRIPTION) == MQSUB_DURABLE_YES;
            Deed::Subscribed { durable, how: *how }
        });
        self.count_for(connection, None, deed);
        result.map(|(subscribed, _)| subscribed)
    }

    fn find_and_open_subscription(
        &mut self,
        now: Time,
        connection: ConnectionId,
        request: &SubscribeRequest,
    ) -> Result<(Subscribed, Subscribing), Reason> {
        check(request)?;
        self.check_quiescing(connection, request.options.contains(S::FAIL_IF_QUIESCING))?;
        self.check_handles(connection, 1 + usize::from(request.options.contains(S::MANAGED)))?;
        let existing = match request.by_id {
            Some(id) => self.subscriptions.get(&id).map(|found| &found.object),
            None => self.object(Namespace::Subscription, &request.name),
        };
        let existing = existing.cloned();
        let topic = match &existing {
            Some(object) => Some(private::full_topic(object).to_owned()),
            None => self.topic_string(&request.topic_object.text(), &request.topic_string).ok(),
        };
        // With no topic there is no subscription to make.
        if let Some(topic) = topic {
            let resumes = existing.is_some()
                && (request.by_id.is_some() || !request.options.contains(S::ALTER));
            self.authorize_subscription(connection, request, &topic, resumes)
                .inspect_err(|_| self.report_unauthorized_subscription(now, connection, request))?;
        }
        let (id, created) = match existing.map(|object| subscription_id(&object)) {
            Some(id) if request.by_id.is_some() && self.is_anothers(connection, request, &id) => {
                return Err(Reason::IDENTITY_MISMATCH);
            }
            Some(id) if request.by_id.is_some() => (id, false),
            Some(id) => (self.resume_subscription(now, connection, request, id)?, false),
            None if request.options.contains(S::CREATE) && request.by_id.is_none() => {
                (self.create_subscription(now, connection, request)?, true)
            }
            None => return Err(Reason::NO_SUBSCRIPTION),
        };
        let result = self.open_subscription(now, connection, request, id);
        if result.is_err() && created {
            self.end_subscription(&id);
        }
        self.settle(now);
        let how = match request.options.contains(S::ALTER) {
            _ if created => Subscribing::Create,
            true => Subscribing::Alter,
            false => Subscribing::Resume,
        };
        result.map(|subscribed| (subscribed, how))
    }

    /// MQSUBRQ: sends the retained publications again, and returns how many.
    pub fn request_publications(
        &mut self,
        now: Time,
        connection: ConnectionId,
        hobj: Hobj,
    ) -> Result<usize, Reason> {
        let result = self.resend_retained(now, connection, hobj);
        self.count_for(connection, None, Deed::RequestedPublications { failed: result.is_err() });
        result
    }

    fn resend_retained(
        &mut self,
        now: Time,
        connection: ConnectionId,
        hobj: Hobj,
    ) -> Result<usize, Reason> {
        let Target::Subscription { id, .. } = self.connections[connection.0].handle(hobj)?.target
        else {
            return Err(Reason::HOBJ_ERROR);
        };
        self.subscriptions.get(&id).ok_or(Reason::NO_SUBSCRIPTION)?;
        let (count, lsn) = self.send_retained(now, id)?;
        self.connections[connection.0].wait_for(lsn);
        self.settle(now);
        if count == 0 { Err(Reason::NO_RETAINED_MSG) } else { Ok(count) }
    }

    fn create_subscription(
        &mut self,
        now: Time,
        connection: ConnectionId,
        request: &SubscribeRequest,
    ) -> Result<Id, Reason> {
        let options = request.options;
        let choose = |option, yes: i32, no: i32| if options.contains(option) { yes } else { no };
        let topic = self.topic_string(&request.topic_object.text(), &request.topic_string)?;
        let mut object = Object::new(Kind::Subscription, &request.name)
            .with(MQCA_TOPIC_NAME, &*request.topic_object.text())
            .with(MQCA_TOPIC_STRING, request.topic_string.as_str())
            .with(private::FULL_TOPIC, Value::Bytes(topic.into_bytes()))
            .with(MQCACF_SUB_SELECTOR, request.selector.trim())
            .with(MQIACF_SUB_TYPE, MQSUBTYPE_API)
            .with(MQIACF_SUB_LEVEL, request.level)
            .with(
                MQIACF_DURABLE_SUBSCRIPTION,
                choose(S::DURABLE, MQSUB_DURABLE_YES, MQSUB_DURABLE_NO),
            )
            .with(MQIACF_DESTINATION_CLASS, choose(S::MANAGED, MQDC_MANAGED, MQDC_PROVIDED))
            .with(MQIACF_WILDCARD_SCHEMA, choose(S::WILDCARD_CHAR, MQWS_CHAR, MQWS_TOPIC))
            .with(MQIACF_SUBSCRIPTION_SCOPE, choose(S::SCOPE_QMGR, MQTSCOPE_QMGR, MQTSCOPE_ALL))
            .with(MQIACF_VARIABLE_USER_ID, MQVU_FIXED_USER)
            .with(private::GROUPED, choose(S::GROUP_SUB, 1, 0))
            .with(private::SHARED, i32::from(request.shared));
        self.set_alterable(connection, request, &mut object)?;
        let own_correl_id = !options.contains(S::SET_CORREL_ID);
        self.add_subscription(
            now,
            object,
            own_correl_id,
            !options.contains(S::NEW_PUBLICATIONS_ONLY),
        )
    }

    fn resume_subscription(
        &mut self,
        now: Time,
        connection: ConnectionId,
        request: &SubscribeRequest,
        id: Id,
    ) -> Result<Id, Reason> {
        let (options, found) = (request.options, self.subscription(&id));
        let old = &found.object;
        // JMS unsubscribes by resuming alone, which must fail while anybody has it open.
        let joins = request.many_handles && options.contains(S::CREATE);
        if !options.intersects(S::RESUME | S::ALTER) {
            return Err(Reason::SUB_ALREADY_EXISTS);
        } else if request.shared != (old.int(private::SHARED) != 0) {
            return Err(SHARING_DIFFERS);
        } else if !found.users.is_empty() && !joins {
            return Err(Reason::SUBSCRIPTION_IN_USE);
        } else if self.is_anothers(connection, request, &id) {
            return Err(Reason::IDENTITY_MISMATCH);
        } else if self.topics.settings(&found.pattern.root()).subscribe_inhibited
            && options.contains(S::CREATE)
        {
            return Err(Reason::SUB_INHIBITED);
        } else if self.destination(&found.queue, &found.queue_manager, false).is_err()
            && !options.contains(S::ALTER)
        {
            return Err(Reason::INVALID_DESTINATION);
        } else if !options.contains(S::ALTER) {
            return Ok(id);
        }
        let names_topic = !request.topic_object.is_blank() || !request.topic_string.is_empty();
        let topic = || self.topic_string(&request.topic_object.text(), &request.topic_string);
        if options.contains(S::DURABLE) != found.durable {
            return Err(Reason::DURABILITY_NOT_ALTERABLE);
        } else if options.contains(S::MANAGED) != found.managed {
            return Err(Reason::DEST_CLASS_NOT_ALTERABLE);
        } else if names_topic
            && Pattern::new(&topic()?, options.contains(S::WILDCARD_CHAR))? != found.pattern
        {
            return Err(Reason::TOPIC_NOT_ALTERABLE);
        } else if request.selector.trim() != old.text(MQCACF_SUB_SELECTOR) {
            return Err(Reason::SELECTOR_NOT_ALTERABLE);
        } else if request.level != found.level {
            return Err(Reason::SUBLEVEL_NOT_ALTERABLE);
        }
        let mut object = Object::clone(old);
        self.set_alterable(connection, request, &mut object)?;
        // JMS alters on every resume, and nearly always to the same thing.
        if object != **old || request.expiry != MQEI_UNLIMITED {
            self.change_subscription(now, object, true)?;
        }
        Ok(id)
    }

    fn set_alterable(
        &self,
        connection: ConnectionId,
        request: &SubscribeRequest,
        object: &mut Object,
    ) -> Result<(), Reason> {
        let options = request.options;
        if !options.contains(S::MANAGED) {
            let handle = self.connections[connection.0].handle(request.destination)?;
            let (route, remote) = match &handle.target {
                Target::Messages(Destination::Queue(route)) => (*route, None),
                Target::Messages(Destination::Remote(remote)) => (remote.route, Some(remote)),
                _ => return Err(Reason::HOBJ_ERROR),
            };
            let (named, queue) = self.follow(route)?;
            if queue.settings.temporary && options.contains(S::DURABLE) {
                return Err(Reason::INVALID_DESTINATION);
            }
            let (name, queue_manager) =
                remote.map_or((named.name, Name::BLANK), |remote| remote.names(named));
            object.set(MQCACF_DESTINATION, &*name.text());
            object.set(MQCACF_DESTINATION_Q_MGR, &*queue_manager.text());
        }
        if options.contains(S::SET_CORREL_ID) {
            object.set(MQBACF_DESTINATION_CORREL_ID, Value::Bytes(request.correl_id.0.into()));
        }
        if options.contains(S::SET_IDENTITY_CONTEXT) {
            object.set(MQBACF_ACCOUNTING_TOKEN, Value::Bytes(request.accounting_token.into()));
            object.set(MQCACF_APPL_IDENTITY_DATA, &*request.identity_data.text());
        }
        if options.intersects(S::ANY_USERID | S::FIXED_USERID) {
            let any = options.contains(S::ANY_USERID);
            object.set(MQIACF_VARIABLE_USER_ID, if any { MQVU_ANY_USER } else { MQVU_FIXED_USER });
        }
        let on_request = options.contains(S::PUBLICATIONS_ON_REQUEST);
        object.set(
            MQIACF_REQUEST_ONLY,
            if on_request { MQRU_PUBLISH_ON_REQUEST } else { MQRU_PUBLISH_ALL },
        );
        let user = self.subscriber(connection, request);
        object.set(MQCACF_SUB_USER_ID, &*Chars::<12>::new(user).text());
        object.set(private::SUBSCRIBER, user);
        object.set(MQCACF_SUB_USER_DATA, request.user_data.as_str());
        object.set(MQIACF_PUB_PRIORITY, request.priority);
        object.set(MQIACF_EXPIRY, request.expiry);
        Ok(())
    }

    fn is_anothers(&self, connection: ConnectionId, request: &SubscribeRequest, id: &Id) -> bool {
        let (found, user) = (self.subscription(id), self.subscriber(connection, request));
        // An administrator who has set SUBUSER has given only the short name.
        let whole = Some(found.object.text(private::SUBSCRIBER))
            .filter(|&whole| !whole.is_empty() && Chars::new(whole) == found.user);
        found.object.int(MQIACF_VARIABLE_USER_ID) == MQVU_FIXED_USER
            && whole.map_or(found.user != Chars::new(user), |whole| whole != user)
    }

    fn subscriber<'a>(
        &'a self,
        connection: ConnectionId,
        request: &'a SubscribeRequest,
    ) -> &'a str {
        match request.options.contains(S::ALTERNATE_USER_AUTHORITY) {
            true => &request.alternate.user,
            false => &self.connections[connection.0].identity.principal.user,
        }
    }

    fn open_subscription(
        &mut self,
        now: Time,
        connection: ConnectionId,
        request: &SubscribeRequest,
        id: Id,
    ) -> Result<Subscribed, Reason> {
        let found = self.subscription(&id);
        let object = Arc::clone(&found.object);
        let options = request.open_options - BEYOND_RECEIVING;
        let queue = found.managed.then(|| OpenRequest::queue(&found.queue.text(), options));
        let managed = queue.map(|queue| self.open_allowed(now, connection, &queue)).transpose()?;
        let counted = request.by_id.is_none();
        if counted {
            let subscription = self.subscriptions.get_mut(&id).expect("it was just found");
            if subscription.users.is_empty() {
                subscription.deliveries.total = 0;
            }
            subscription.users.push(connection);
            subscription.resumed = Some(now);
        }
        let caller = &mut self.connections[connection.0];
        let hobj =
            caller.add(Handle::new(Target::Subscription { id, counted }, OpenOptions::empty()));
        if let Some(queue) = managed.as_ref().filter(|_| !counted) {
            caller.handle_mut(queue.hobj)?.companion = Some(hobj);
        }
        // The caller is being told that its retained publications are there.
        caller.wait_for(self.journal.forced);
        Ok(Subscribed { hobj, id, object, managed })
    }
}
