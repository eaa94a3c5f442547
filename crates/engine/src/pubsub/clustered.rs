//! Cluster topics. Each member tells the others what it has subscribers to, and a publisher sends
//! one copy straight to each member that wants it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use borsh::{BorshDeserialize, BorshSerialize};
use cluster::{Change, Key, Subject};
use mqi::{Descriptor, Format, Id, PutOptions, Reason, consts::*, headers::Content};
use objects::Namespace;

use super::{Pattern, Subscription, place, tree::Tree};
use crate::{
    CLUSTER_FORMAT, CLUSTER_PUBLICATION_QUEUE, ConnectionId, Data, Delivery, Engine, Time,
    monitoring::is_reserved,
    private,
    routing::{Plan, Report},
};

/// The other members' subscriptions.
#[derive(Default)]
pub(crate) struct Proxies {
    ids: BTreeMap<(String, Key), Id>,
    by_id: BTreeMap<Id, (String, Key, Pattern)>,
    tree: Tree,
    made: u64,
}

/// What goes in front of a publication's data between members. It is part of the protocol.
#[derive(BorshSerialize, BorshDeserialize)]
struct Envelope {
    topic: String,
    is_retained: bool,
    encoding: i32,
    ccsid: i32,
    format: Format,
}

impl Engine {
    /// PSCLUS.
    pub(crate) fn shares_topics(&self) -> bool {
        self.catalog.queue_manager.int(MQIA_PUBSUB_CLUSTER) == MQPSCLUS_ENABLED
    }

    /// Whether both a subscription and its topic have SUBSCOPE(ALL).
    pub(super) fn hears_afar(&self, subscriber: &Subscription) -> bool {
        subscriber.hears_afar && self.topics.settings(&subscriber.pattern.root()).subscribes_afar
    }

    pub(crate) fn index_proxy(&mut self, cluster: &str, change: &Change) {
        let (key, is_live) = match change {
            Change::Keep(advert) => (&advert.key, advert.is_live()),
            Change::Forget(key) => (key, false),
        };
        let Subject::Subscription { topic, by_characters } = &key.subject else { return };
        let (proxies, name) = (&mut self.proxies, (cluster.to_owned(), key.clone()));
        if let Some(id) = proxies.ids.remove(&name)
            && let Some((.., pattern)) = proxies.by_id.remove(&id)
        {
            proxies.tree.remove(&pattern, id);
        }
        let is_wanted = is_live && key.owner.name != self.catalog.queue_manager.name;
        if let Some(pattern) = Pattern::new(topic, *by_characters).ok().filter(|_| is_wanted) {
            let mut id = Id::NONE;
            proxies.made += 1;
            id.0[..8].copy_from_slice(&proxies.made.to_be_bytes());
            proxies.tree.insert(&pattern, id);
            proxies.by_id.insert(id, (name.0.clone(), name.1.clone(), pattern));
            proxies.ids.insert(name, id);
        }
    }

    /// Brings the topic tree into line with the clusters. Of rivals for a string, the latest stands.
    pub(crate) fn learn_cluster_topics(&mut self) {
        let mut found = Vec::new();
        for (_, repository) in self.joined_clusters().filter(|_| self.shares_topics()) {
            let adverts = (repository.live_from(Subject::Topic(String::new())))
                .take_while(|advert| matches!(advert.key.subject, Subject::Topic(_)))
                .filter(|advert| repository.member_behind(&advert.key).is_some());
            found.extend(adverts.filter_map(|advert| Some((advert.version, advert.definition()?))));
        }
        found.sort_by_key(|&(version, _)| version);
        let learnt = found.into_iter().filter_map(|(_, topic)| {
            let string = place(topic).filter(|string| !is_reserved(string))?;
            // Rights go by the object's name, so that must not stand for two strings.
            let namesake = self.object(Namespace::Topic, &topic.name);
            (namesake.is_none_or(|own| place(own) == Some(string)))
                .then(|| (string.to_owned(), Arc::clone(topic)))
        });
        self.clusters.is_stale |= self.topics.learn(learnt.collect());
    }

    /// What a cluster must be told of the subscriptions here.
    pub(crate) fn subscriptions_for(&self, cluster: &str) -> BTreeSet<Subject> {
        let tops: Vec<_> = self.topics.of_cluster(cluster).collect();
        let forced =
            (tops.iter().filter(|(_, topic)| topic.int(MQIA_PROXY_SUB) == MQTA_PROXY_SUB_FORCE))
                .map(|(top, _)| match top.trim_end_matches('/') {
                    "" => "#".to_owned(),
                    top => format!("{top}/#"),
                })
                .map(|topic| Subject::Subscription { topic, by_characters: false });
        let reaches = |pattern: &Pattern| {
            let root = pattern.root();
            let settings = self.topics.settings(&root);
            let is_above =
                || pattern.is_wild() && tops.iter().any(|(top, _)| top.starts_with(&root));
            !is_reserved(&root) && (settings.cluster.as_deref() == Some(cluster) || is_above())
        };
        let own = (self.subscriptions.all().filter(|_| !tops.is_empty()))
            .filter(|subscriber| self.hears_afar(subscriber) && reaches(&subscriber.pattern))
            .map(|subscriber| Subject::Subscription {
                topic: private::full_topic(&subscriber.object).to_owned(),
                by_characters: subscriber.object.int(MQIACF_WILDCARD_SCHEMA) == MQWS_CHAR,
            });
        own.chain(forced).collect()
    }

    /// Plans the copies for other members, and returns how each went.
    pub(super) fn plan_for_members(
        &mut self,
        plan: &mut Plan,
        topic: &str,
        descriptor: &Descriptor,
        data: &Data,
    ) -> Vec<Result<Reason, Reason>> {
        let (settings, manner) = (self.topics.settings(topic), plan.manner);
        let stays = manner.is_from_afar
            || manner.options.contains(PutOptions::SCOPE_QMGR)
            || !settings.publishes_afar;
        let Some(cluster) = settings.cluster.clone().filter(|_| !stays && !is_reserved(topic))
        else {
            return Vec::new();
        };
        let Some(repository) = self.clusters.repositories.get(&*cluster) else { return Vec::new() };
        let members: BTreeSet<_> = (self.proxies.tree.candidates(topic).iter())
            .map(|id| &self.proxies.by_id[id])
            .filter(|(own, _, pattern)| {
                *own == *cluster && (pattern.glob.is_none() || pattern.matches(topic))
            })
            .filter(|(.., pattern)| pattern.literal_levels().count() >= settings.blocked_levels)
            .filter_map(|(_, key, _)| Some(repository.member_behind(key)?.owner.name.clone()))
            .collect();
        if members.is_empty() {
            return Vec::new();
        }
        let Content { encoding, ccsid, format } = Content::of(descriptor);
        let is_retained = manner.options.contains(PutOptions::RETAIN);
        let envelope = Envelope { topic: topic.to_owned(), is_retained, encoding, ccsid, format };
        let mut carrier =
            Descriptor { report: descriptor.report & !Report::ALL, ..descriptor.clone() };
        let data = data.with_headers(&mut carrier, |carrier, front| {
            carrier.format = CLUSTER_FORMAT;
            [borsh::to_vec(&envelope).expect("a topic string is short").as_slice(), &front]
                .concat()
                .into()
        });
        let send = |member: &String| {
            let way = self.way_to_member(&cluster, member, CLUSTER_PUBLICATION_QUEUE)?;
            plan.attempt(|plan| self.plan_resolved(plan, &way, carrier.clone(), data.clone()))
        };
        members.iter().map(send).collect()
    }

    /// Publishes what another member has sent, or else makes it a dead letter. Both join the unit
    /// of work in which `connection` got it.
    pub fn publish_from_member(
        &mut self,
        now: Time,
        connection: ConnectionId,
        arrival: &Delivery,
    ) -> Result<(), Reason> {
        let (mut plan, descriptor) = (Plan::new(now), arrival.descriptor());
        let data = &arrival.message.data;
        if let Err(reason) =
            plan.aside(|plan| self.plan_arrival_from_member(plan, descriptor.clone(), data))
        {
            let to = (&arrival.queue, &mqi::Name::BLANK);
            let is_wanted = descriptor.report & MQRO_DISCARD_MSG == 0;
            let must_keep = descriptor.is_persistent();
            if is_wanted
                && self.plan_dead_letter(&mut plan, to, reason, descriptor, data.clone()).is_err()
                && must_keep
            {
                return Err(reason);
            }
        }
        self.carry_out_for(connection, plan, true);
        self.settle(now);
        Ok(())
    }

    fn plan_arrival_from_member(
        &mut self,
        plan: &mut Plan,
        mut descriptor: Descriptor,
        data: &Data,
    ) -> Result<Reason, Reason> {
        let whole = data.joined();
        let mut rest = &whole[..];
        let Envelope { topic, is_retained, encoding, ccsid, format } =
            Envelope::deserialize(&mut rest)
                .ok()
                .filter(|_| descriptor.format == CLUSTER_FORMAT)
                .ok_or(Reason::FORMAT_ERROR)?;
        let topic = self.topic_string("", &topic)?;
        if is_reserved(&topic) || self.topics.settings(&topic).cluster.is_none() {
            return Err(Reason::TOPIC_STRING_ERROR);
        }
        Content { encoding, ccsid, format }.describe(&mut descriptor);
        mqi::properties::check(&descriptor, rest)?;
        plan.manner.is_from_afar = true;
        plan.manner.options.set(PutOptions::RETAIN, is_retained);
        self.plan_publication(plan, &topic.into(), descriptor, whole.slice_ref(rest).into())
    }
}
