//! Plans a publication: one copy for each subscriber that it suits.

use std::{collections::BTreeSet, sync::Arc};

use mqi::{
    Descriptor, Id, Name, PutOptions, Reason,
    consts::*,
    headers::Content,
    properties::{Publication, with_folder},
};

use super::Subscription;
use crate::{Data, Engine, routing::Plan};

/// A publication on its way to subscribers.
pub(super) struct Published<'a> {
    topic: &'a str,
    retained: bool,
    descriptor: &'a Descriptor,
    data: &'a Data,
    /// The data with the topic added, and the user data that it was made for. Subscribers with the
    /// same user data, as nearly all have, share it.
    annotated: Option<(Box<str>, Content, Data)>,
}

/// A publication as one subscriber gets it.
struct SubscriberCopy {
    descriptor: Descriptor,
    data: Data,
    /// False if its selector would have held everybody up. The copy then cannot be delivered.
    judged: bool,
}

impl<'a> Published<'a> {
    pub(super) fn new(
        topic: &'a str,
        retained: bool,
        descriptor: &'a Descriptor,
        data: &'a Data,
    ) -> Self {
        Self { topic, retained, descriptor, data, annotated: None }
    }

    /// The message as this subscriber gets it, unless its selector refuses it.
    fn copy_for(&mut self, subscriber: &Subscription) -> Option<SubscriberCopy> {
        if self.annotated.as_ref().is_none_or(|(user_data, ..)| *user_data != subscriber.user_data)
        {
            let about = Publication {
                topic: self.topic,
                retained: self.retained,
                user_data: &subscriber.user_data,
            };
            let mut descriptor = self.descriptor.clone();
            let data = self.data.with_headers(&mut descriptor, |descriptor, front| {
                with_folder(descriptor, &front, &about.folder())
            });
            self.annotated = Some((subscriber.user_data.clone(), Content::of(&descriptor), data));
        }
        let (_, content, annotated) = self.annotated.as_ref()?;
        let mut descriptor = self.descriptor.clone();
        content.describe(&mut descriptor);
        let (selector, headers) = (subscriber.selector.as_ref(), annotated.front());
        let judged = selector.is_none_or(|selector| selector.is_quick(&descriptor, headers));
        if judged && selector.is_some_and(|selector| !selector.matches(&descriptor, headers)) {
            return None;
        }
        let (descriptor, data) = match subscriber.with_properties {
            true => (descriptor, annotated.clone()),
            false => (self.descriptor.clone(), self.data.clone()),
        };
        Some(SubscriberCopy { descriptor, data, judged })
    }
}

impl Engine {
    /// Returns a warning, or [`Reason::NONE`].
    pub(crate) fn plan_publication(
        &mut self,
        plan: &mut Plan,
        topic: &Arc<str>,
        mut descriptor: Descriptor,
        data: Data,
    ) -> Result<Reason, Reason> {
        let (settings, options) = (self.topics.settings(topic).clone(), plan.manner.options);
        if settings.publish_inhibited {
            return Err(Reason::PUT_INHIBITED);
        } else if data.len() > self.catalog.limits.message_bytes {
            return Err(Reason::MSG_TOO_BIG_FOR_Q_MGR);
        }
        if options.contains(PutOptions::SUPPRESS_REPLYTO) {
            if descriptor.report & crate::routing::Report::ALL != 0 {
                return Err(Reason::MISSING_REPLY_TO_Q);
            }
            (descriptor.reply_to_q, descriptor.reply_to_q_mgr) = (Name::BLANK, Name::BLANK);
        }
        if options.contains(PutOptions::RETAIN) {
            self.plan_retention(plan, topic, &descriptor, &data)?;
        }
        let copies = self.copies(
            plan,
            Published::new(topic, false, &descriptor, &data),
            settings.blocked_levels,
        );
        let afar = self.plan_for_members(plan, topic, &descriptor, &data);
        let unheard = copies.is_empty()
            && afar.is_empty()
            && options.contains(PutOptions::WARN_IF_NO_SUBS_MATCHED);
        let delivery = if descriptor.is_persistent() {
            settings.persistent_delivery
        } else {
            settings.non_persistent_delivery
        };
        if afar.iter().any(Result::is_err) && delivery != MQDLV_ALL_AVAIL {
            return Err(Reason::PUBLICATION_FAILURE);
        }
        for (id, copy) in copies {
            if self.plan_copy(plan, id, copy, settings.use_dead_letter_queue).is_err()
                && (delivery == MQDLV_ALL
                    || delivery == MQDLV_ALL_DUR && self.subscription(&id).durable)
            {
                return Err(Reason::PUBLICATION_FAILURE);
            }
        }
        Ok(if unheard { Reason::NO_SUBS_MATCHED } else { Reason::NONE })
    }

    /// Only the subscribers of the highest level that the publication may reach get it.
    fn copies(
        &self,
        plan: &Plan,
        mut published: Published,
        blocked_levels: usize,
    ) -> Vec<(Id, SubscriberCopy)> {
        let manner = plan.manner;
        let not_own =
            manner.publisher.filter(|_| manner.options.contains(PutOptions::NOT_OWN_SUBS));
        let mut copies: Vec<_> = (self.subscriptions.matching(published.topic))
            .filter(|subscriber| !subscriber.on_request && subscriber.reaches(blocked_levels))
            .filter(|subscriber| subscriber.level <= manner.level)
            .filter(|subscriber| !manner.is_from_afar || self.hears_afar(subscriber))
            .filter(|subscriber| not_own.is_none_or(|own| !subscriber.users.contains(&own)))
            .filter_map(|subscriber| Some((subscriber, published.copy_for(subscriber)?)))
            .collect();
        let top = copies.iter().map(|(subscriber, _)| subscriber.level).max();
        let mut groups = BTreeSet::new();
        copies.retain(|(subscriber, _)| {
            Some(subscriber.level) == top
                && (!subscriber.grouped || groups.insert((subscriber.queue, subscriber.correl_id)))
        });
        copies.into_iter().map(|(subscriber, copy)| (subscriber.id, copy)).collect()
    }

    /// Plans a retained publication's copy, and returns whether the subscriber wanted it.
    pub(super) fn plan_retained_copy(
        &mut self,
        plan: &mut Plan,
        id: Id,
        mut published: Published,
    ) -> Result<bool, Reason> {
        let use_dead_letter_queue = self.topics.settings(published.topic).use_dead_letter_queue;
        let Some(copy) = published.copy_for(self.subscription(&id)) else { return Ok(false) };
        self.plan_copy(plan, id, copy, use_dead_letter_queue).map(|()| true)
    }

    fn plan_copy(
        &mut self,
        plan: &mut Plan,
        id: Id,
        SubscriberCopy { mut descriptor, data, judged }: SubscriberCopy,
        use_dead_letter_queue: bool,
    ) -> Result<(), Reason> {
        let fresh_id = self.new_message_id();
        let subscriber = self.subscription(&id);
        // A JMS client turns a selector on an id into a match on the copy, so the copy keeps it.
        let selector = subscriber.selector.as_ref();
        if !selector.is_some_and(|selector| selector.mentions_message_id()) {
            descriptor.msg_id = fresh_id;
        }
        if !subscriber.correl_id.is_none()
            && !selector.is_some_and(|selector| selector.mentions_correl_id())
        {
            descriptor.correl_id = subscriber.correl_id;
        }
        if subscriber.priority != MQPRI_PRIORITY_AS_PUBLISHED {
            descriptor.priority = subscriber.priority;
        }
        if !subscriber.identity_data.is_blank() || subscriber.accounting_token != [0; 32] {
            descriptor.user_identifier = subscriber.user;
            descriptor.appl_identity_data = subscriber.identity_data;
            descriptor.accounting_token = subscriber.accounting_token;
        }
        let to = (&{ subscriber.queue }, &{ subscriber.queue_manager });
        let planned = match self.destination(to.0, to.1, false) {
            _ if !judged => Err(Reason::PROPERTIES_TOO_BIG),
            // A subscription that fed a topic could feed itself.
            Ok(crate::routing::Destination::Topic { .. }) => Err(Reason::INVALID_DESTINATION),
            found => found.and_then(|queue| {
                plan.attempt(|plan| self.plan(plan, &queue, descriptor.clone(), data.clone()))
            }),
        };
        match planned {
            Err(reason) if use_dead_letter_queue => {
                self.plan_dead_letter(plan, to, reason, descriptor, data)
            }
            other => other.map(|_| plan.subscribers.push(id)),
        }
    }

    /// A subscription that an invariant says is there.
    pub(crate) fn subscription(&self, id: &Id) -> &Subscription {
        self.subscriptions.get(id).expect("the subscription was found earlier in this call")
    }
}
