//! Which rights each call needs.

use std::sync::Arc;

use mqi::{Descriptor, Name, OpenOptions, PutOptions, Reason, SubscribeOptions, consts::*};
use objects::{Kind, Namespace};

use super::{Principal, Refusal, Rights, profile};
use crate::{
    ConnectionId, Engine, Identity, OpenRequest, PutRequest, QueueId, SubscribeRequest, private,
    pubsub::{BASE_TOPIC, ancestors},
    routing::{Destination, Named, Report},
};

const PUT: Rights = Rights::of(&[MQAUTH_OUTPUT]);
/// With the right to change it, a queue could be made to stream to any other, or to run a program.
const CREATORS: Rights = Rights::EVERY.without(MQAUTH_CHANGE);

/// IBM's clients browse this for message protection policies, of which there are none. They take its
/// absence to mean that, but fail the application's call if they are refused.
const POLICY_QUEUE: &str = "SYSTEM.PROTECTION.POLICY.QUEUE";

/// Who is asking: a connection, perhaps on behalf of another user.
struct Asker<'a> {
    caller: Arc<Identity>,
    alternate: Option<&'a Principal>,
}

impl Asker<'_> {
    fn who(&self) -> &Principal {
        self.alternate.unwrap_or(&self.caller.principal)
    }
}

impl Engine {
    /// What somebody may do to an object. Whoever made a dynamic queue may do anything but alter it.
    pub fn rights(&self, who: &Principal, object_type: i32, name: &str) -> Rights {
        let creator = || Some(self.object(Namespace::Queue, name)?.text(private::CREATOR));
        let is_creator =
            || object_type == MQOT_Q && !who.user.is_empty() && creator() == Some(&who.user);
        match object_type {
            _ if who.is_privileged() => Rights::EVERY,
            _ if is_creator() => CREATORS | self.authorities.of(who, object_type, name),
            MQOT_Q_MGR if name != profile::CLASS => {
                self.authorities.of(who, object_type, profile::SELF)
            }
            _ => self.authorities.of(who, object_type, name),
        }
        .with_implied()
    }

    /// What a user's own records allow on an object, its groups apart.
    pub fn own_rights(&self, user: &str, object_type: i32, name: &str) -> Rights {
        self.authorities.of(
            &Principal { user: user.to_owned(), groups: Vec::new() },
            object_type,
            name,
        )
    }

    /// What somebody may do on a topic: all that the objects at it and above it allow.
    pub fn topic_rights(&self, who: &Principal, topic: &str) -> Rights {
        let objects = [topic]
            .into_iter()
            .chain(ancestors(topic))
            .filter_map(|above| self.topics.object_at(above));
        let privilege = if who.is_privileged() { Rights::EVERY } else { Rights::NONE };
        objects.fold(privilege, |all, object| all | self.rights(who, MQOT_TOPIC, &object.name))
    }

    /// Refuses a caller who lacks a right on an object, and notes why.
    pub fn demand(
        &mut self,
        caller: &Arc<Identity>,
        object_type: i32,
        name: &str,
        wanted: Rights,
    ) -> Result<(), Reason> {
        self.demand_of(
            &Asker { caller: Arc::clone(caller), alternate: None },
            object_type,
            name,
            wanted,
        )
    }

    /// The same, for a topic string.
    pub fn demand_on_topic(
        &mut self,
        caller: &Arc<Identity>,
        topic: &str,
        wanted: Rights,
    ) -> Result<(), Reason> {
        self.demand_on_topic_of(
            &Asker { caller: Arc::clone(caller), alternate: None },
            topic,
            wanted,
        )
    }

    /// The refusals since the last such call.
    pub fn take_refusals(&mut self) -> Vec<Refusal> {
        std::mem::take(&mut self.refusals)
    }

    /// Checks an MQOPEN, or the one that an MQPUT1 stands for. An alias is checked, and not its
    /// queue. A name that leads nowhere is left for the open itself to refuse.
    pub(crate) fn authorize_open(
        &mut self,
        connection: ConnectionId,
        request: &OpenRequest,
        options: OpenOptions,
    ) -> Result<(), Reason> {
        let is_alternate = options.contains(OpenOptions::ALTERNATE_USER_AUTHORITY);
        let Some(asker) = self.asker(connection, is_alternate.then_some(&request.alternate))?
        else {
            return Ok(());
        };
        let (mut wanted, name) = (Rights::to_open(options), request.name.text());
        let publish = (wanted - PUT) | Rights::of(&[MQAUTH_PUBLISH]);
        match request.object_type {
            MQOT_Q
                if let Ok(Named::Elsewhere(way)) =
                    self.named(&request.name, &request.queue_manager)
                    && way.sought().is_some_and(|sought| sought.allows(options).is_err()) => {}
            MQOT_Q
                if let Some((object_type, profile)) =
                    self.cluster_profile(asker.who(), (&request.name, &request.queue_manager)) =>
            {
                self.demand_of(&asker, object_type, &profile.text(), wanted)?;
            }
            MQOT_Q => {
                let Ok(id) = self.named_queue(&request.name, &request.queue_manager) else {
                    return Ok(());
                };
                if self.queues[&id].object.kind == Kind::ModelQueue {
                    wanted = wanted | Rights::of(&[MQAUTH_DISPLAY]);
                } else if name == POLICY_QUEUE
                    && options.contains(OpenOptions::BROWSE)
                    && !(wanted - self.rights(asker.who(), MQOT_Q, &name)).is_empty()
                {
                    return Err(Reason::UNKNOWN_OBJECT_NAME);
                }
                self.demand_of(&asker, MQOT_Q, &{ self.queues[&id].name }.text(), wanted)?;
                if let Some(topic) =
                    self.topic_behind(id).filter(|_| options.contains(OpenOptions::OUTPUT))
                {
                    self.demand_on_topic_of(&asker, &topic, Rights::of(&[MQAUTH_PUBLISH]))?;
                }
            }
            MQOT_TOPIC => {
                let Ok(Destination::Topic { string, .. }) = self.topic(request) else {
                    return Ok(());
                };
                self.demand_on_topic_of(&asker, &string, publish - Rights::of(&[MQAUTH_INQUIRE]))?;
            }
            object_type @ (MQOT_Q_MGR | MQOT_NAMELIST | MQOT_PROCESS) => {
                self.demand_of(&asker, object_type, &name, wanted & Rights::of(&[MQAUTH_INQUIRE]))?;
            }
            _ => {}
        }
        self.demand_of(&asker, MQOT_Q_MGR, "", wanted & Rights::SETTING_CONTEXT)
    }

    /// Checks an MQSUB on `topic`, which makes or alters a subscription unless it only `resumes` one.
    pub(crate) fn authorize_subscription(
        &mut self,
        connection: ConnectionId,
        request: &SubscribeRequest,
        topic: &str,
        resumes: bool,
    ) -> Result<(), Reason> {
        let has = |option| request.options.contains(option);
        let alternate =
            has(SubscribeOptions::ALTERNATE_USER_AUTHORITY).then_some(&request.alternate);
        let Some(asker) = self.asker(connection, alternate)? else { return Ok(()) };
        // Whoever could make the subscription again gains nothing by resuming it.
        let may_resume = resumes
            && (Rights::of(&[MQAUTH_RESUME]) - self.topic_rights(asker.who(), topic)).is_empty();
        if !may_resume {
            self.demand_on_topic_of(&asker, topic, Rights::of(&[MQAUTH_SUBSCRIBE]))?;
        }
        if resumes {
            return Ok(());
        } else if has(SubscribeOptions::SET_IDENTITY_CONTEXT) {
            self.demand_of(&asker, MQOT_Q_MGR, "", Rights::of(&[MQAUTH_SET_IDENTITY_CONTEXT]))?;
        }
        let handle = self.connections[connection.0].handle(request.destination).ok();
        let route =
            handle.and_then(|handle| handle.route()).filter(|_| !has(SubscribeOptions::MANAGED));
        match route.and_then(|route| self.queues.get(&route.first)).map(|queue| queue.name) {
            Some(queue) => self.demand_of(&asker, MQOT_Q, &queue.text(), PUT),
            None => Ok(()),
        }
    }

    /// Checks an MQCLOSE that deletes a dynamic queue which another open made.
    pub(crate) fn authorize_deletion(
        &mut self,
        connection: ConnectionId,
        queue: QueueId,
    ) -> Result<(), Reason> {
        let (caller, name) =
            (Arc::clone(&self.connections[connection.0].identity), self.queues[&queue].name);
        self.demand(&caller, MQOT_Q, &name.text(), Rights::of(&[MQAUTH_DELETE]))
    }

    /// Whether the reports that a put asks for may go to its reply queue. If any could, a sender could
    /// write to every queue. One that passes on a request keeps its verdict.
    pub(crate) fn may_have_reports(
        &mut self,
        connection: ConnectionId,
        request: &PutRequest,
    ) -> bool {
        let Descriptor { report, reply_to_q, reply_to_q_mgr, .. } = *request.descriptor;
        let caller = &self.connections[connection.0];
        let has = |options| request.options.intersects(options);
        if report & Report::ALL == 0
            || has(PutOptions::SET_ALL_CONTEXT | PutOptions::SET_IDENTITY_CONTEXT)
        {
            return true;
        }
        let saved =
            caller.handle(request.context).ok().and_then(|handle| handle.context.as_deref());
        let is_passed_on = saved
            .filter(|_| has(PutOptions::PASS_ALL_CONTEXT | PutOptions::PASS_IDENTITY_CONTEXT))
            .is_some_and(|saved| {
                (saved.reply_to_q, saved.reply_to_q_mgr) == (reply_to_q, reply_to_q_mgr)
                    && saved.report & Report::ALL != 0
                    && saved.report & Report::BARRED == 0
            });
        let caller = Arc::clone(&caller.identity);
        is_passed_on || self.demand_put_to(&caller, (&reply_to_q, &reply_to_q_mgr)).is_ok()
    }

    /// [`demand_put`](Self::demand_put), for a queue that may be on another queue manager.
    pub fn demand_put_to(
        &mut self,
        caller: &Arc<Identity>,
        (queue, queue_manager): (&Name, &Name),
    ) -> Result<(), Reason> {
        if let Some((object_type, profile)) =
            self.cluster_profile(&caller.principal, (queue, queue_manager))
        {
            return self.demand(caller, object_type, &profile.text(), PUT);
        }
        let first = self.named_queue(queue, queue_manager).map(|id| self.queues[&id].name);
        self.demand_put(caller, &first.unwrap_or(*queue).text())
    }

    /// Refuses a caller who could not put on a queue, or publish through it if it is a topic's alias.
    pub fn demand_put(&mut self, caller: &Arc<Identity>, queue: &str) -> Result<(), Reason> {
        self.demand(caller, MQOT_Q, queue, PUT)?;
        let topic = self.catalog.queue(queue).and_then(|id| self.topic_behind(id));
        topic.map_or(Ok(()), |topic| {
            self.demand_on_topic(caller, &topic, Rights::of(&[MQAUTH_PUBLISH]))
        })
    }

    /// `None` if there is nothing to check.
    fn asker<'a>(
        &mut self,
        connection: ConnectionId,
        alternate: Option<&'a Principal>,
    ) -> Result<Option<Asker<'a>>, Reason> {
        let caller = &self.connections[connection.0].identity;
        if caller.principal.is_privileged() && alternate.is_none() {
            return Ok(None);
        }
        let caller = Arc::clone(caller);
        if alternate.is_some() {
            self.demand(&caller, MQOT_Q_MGR, "", Rights::of(&[MQAUTH_ALT_USER_AUTHORITY]))?;
        }
        Ok(Some(Asker { caller, alternate }))
    }

    fn topic_behind(&self, alias: QueueId) -> Option<Arc<str>> {
        match self.resolve(alias, Default::default(), OpenOptions::OUTPUT, true) {
            Ok(Destination::Topic { string, .. }) => Some(string),
            _ => None,
        }
    }

    fn demand_of(
        &mut self,
        asker: &Asker,
        object_type: i32,
        name: &str,
        wanted: Rights,
    ) -> Result<(), Reason> {
        if wanted.is_empty() {
            return Ok(());
        }
        let missing = wanted - self.rights(asker.who(), object_type, name);
        let profile =
            if object_type == MQOT_Q_MGR && name != profile::CLASS { profile::SELF } else { name };
        self.refuse_if(missing, asker, (object_type, profile), None)
    }

    fn demand_on_topic_of(
        &mut self,
        asker: &Asker,
        topic: &str,
        wanted: Rights,
    ) -> Result<(), Reason> {
        let missing = wanted - self.topic_rights(asker.who(), topic);
        if missing.is_empty() {
            return Ok(());
        }
        let nearest = [topic]
            .into_iter()
            .chain(ancestors(topic))
            .find_map(|above| self.topics.object_at(above));
        let profile = nearest.map_or(BASE_TOPIC, |object| &object.name).to_owned();
        self.refuse_if(missing, asker, (MQOT_TOPIC, &profile), Some(topic))
    }

    fn refuse_if(
        &mut self,
        missing: Rights,
        asker: &Asker,
        (object_type, profile): (i32, &str),
        topic: Option<&str>,
    ) -> Result<(), Reason> {
        if missing.is_empty() {
            return Ok(());
        }
        self.refusals.push(Refusal {
            caller: Arc::clone(&asker.caller),
            user: asker.who().user.clone(),
            object_type,
            profile: profile.to_owned(),
            topic: topic.map(str::to_owned),
            missing,
        });
        Err(Reason::NOT_AUTHORIZED)
    }
}
