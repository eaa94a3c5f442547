//! Cluster-senders: their definitions, which come from the other end, and how each stands.

use std::{collections::BTreeSet, sync::Arc};

use cluster::{Owner, Subject};
use mqi::consts::*;
use objects::{Kind, Namespace, Object};

use crate::Engine;

/// What a CLUSSDR that is defined here keeps, if it has set it, once the other end is known.
const OWN_ATTRIBUTES: [i32; 7] = [
    MQCA_CERT_LABEL,
    MQCACH_LOCAL_ADDRESS,
    MQCACH_MSG_EXIT_NAME,
    MQCACH_RCV_EXIT_NAME,
    MQCACH_SEC_EXIT_NAME,
    MQCACH_SEND_EXIT_NAME,
    MQCACH_SSL_PEER_NAME,
];

impl Engine {
    /// The definition with which the cluster-sender of this name is to run.
    ///
    /// It is made from the cluster-receiver at the other end. A CLUSSDR that is defined here stands
    /// in until that is known, and afterwards loses none of its protections.
    pub fn cluster_sender(&self, name: &str) -> Option<Arc<Object>> {
        let defined = self.object(Namespace::Channel, name);
        if defined.is_some_and(|channel| channel.kind != Kind::ClusterSender) {
            return None;
        }
        let Some((_, receiver)) = self.advertised_channels().find(|(_, it)| it.name == name) else {
            return defined.cloned();
        };
        let mut sender = Object::like(Kind::ClusterSender, name, receiver)
            .with(MQIACH_CHANNEL_TYPE, MQCHT_CLUSSDR);
        if let Some(defined) = defined {
            sender.keep_private_values(defined);
            // The other end may have moved, and only this channel could bring the news.
            let [learnt, given] = [&sender, defined].map(|it| it.text(MQCACH_CONNECTION_NAME));
            if !given.is_empty() && given != learnt {
                sender.set(MQCACH_CONNECTION_NAME, format!("{learnt},{given}").as_str());
            }
            let cipher =
                sender.text(MQCACH_SSL_CIPHER_SPEC).is_empty().then_some(MQCACH_SSL_CIPHER_SPEC);
            for id in OWN_ATTRIBUTES.into_iter().chain(cipher) {
                let attribute = defined.kind.attribute(id);
                if let Some(row) = attribute.filter(|row| *defined.value(row) != row.default) {
                    sender.set(id, defined.value(row).clone());
                }
            }
        }
        Some(Arc::new(sender))
    }

    /// The member at the other end of a cluster-sender, if that is known.
    pub fn cluster_partner(&self, channel: &str) -> Option<&Owner> {
        self.advertised_channels().find(|(_, it)| it.name == channel).map(|(member, _)| member)
    }

    /// The name of every cluster-sender, with its `MQCHS_*`.
    pub fn cluster_senders(&self) -> Vec<(String, i32)> {
        let defined = self.objects(Namespace::Channel, "").filter(|channel| {
            channel.kind == Kind::ClusterSender && self.clusters_of(channel).next().is_some()
        });
        let advertised = self.advertised_channels().map(|(_, channel)| channel);
        let names: BTreeSet<_> = (defined.chain(advertised).map(|channel| &channel.name))
            .chain(self.clusters.states.keys())
            .collect();
        names.into_iter().map(|name| (name.clone(), self.cluster_sender_state(name))).collect()
    }

    /// The senders whose members have left or been removed. Messages may still wait for them.
    pub fn former_cluster_senders(&self) -> BTreeSet<String> {
        let adverts = self.clusters.repositories.values().flat_map(|repository| {
            repository.adverts().map_while(|advert| match &advert.key.subject {
                Subject::Channel(name) => Some(name),
                _ => None,
            })
        });
        let current: BTreeSet<_> = self.advertised_channels().map(|(_, it)| &it.name).collect();
        let saved = self.saved_channels().filter(|(key, _)| key.partner.is_empty());
        (adverts.chain(saved.map(|(key, _)| &key.channel)))
            .filter(|name| !current.contains(name))
            .filter(|name| self.object(Namespace::Channel, name).is_none())
            .cloned()
            .collect()
    }

    /// Tells the workload algorithm a sender's `MQCHS_*`. One that has failed counts as retrying
    /// until it runs again, so that no attempt draws messages to it.
    pub fn note_cluster_sender(&mut self, name: &str, state: i32) {
        let before = self.clusters.states.get(name).copied().unwrap_or(MQCHS_INACTIVE);
        let is_attempt = [MQCHS_BINDING, MQCHS_STARTING, MQCHS_INITIALIZING].contains(&state);
        if state == before || is_attempt && before == MQCHS_RETRYING {
            return;
        }
        match state {
            MQCHS_INACTIVE => self.clusters.states.remove(name),
            _ => self.clusters.states.insert(name.to_owned(), state),
        };
        self.clusters.chores().reallocate = true;
    }

    pub(super) fn cluster_sender_state(&self, name: &str) -> i32 {
        match self.clusters.states.get(name) {
            _ if self.is_channel_stopped(name) => MQCHS_STOPPED,
            state => state.copied().unwrap_or(MQCHS_INACTIVE),
        }
    }

    /// Notes that a channel has been stopped, or may run again.
    pub(crate) fn note_channel_for_clusters(&mut self) {
        if self.is_clustered() {
            self.clusters.chores().reallocate = true;
        }
    }

    /// Notes that a sender has been given a message.
    pub(crate) fn want_cluster_sender(&mut self, name: &str) {
        if !self.clusters.states.contains_key(name) && !self.clusters.chores.start.contains(name) {
            self.clusters.chores().start.insert(name.to_owned());
        }
    }

    pub(super) fn note_heard_from(&mut self, cluster: &str, member: &str) {
        let member = self.clusters.repositories.get(cluster).and_then(|it| it.member(member));
        let retrying: Vec<_> = (member.into_iter().flat_map(|member| &member.channels))
            .filter(|channel| self.cluster_sender_state(&channel.name) == MQCHS_RETRYING)
            .map(|channel| channel.name.clone())
            .collect();
        if !retrying.is_empty() {
            self.clusters.chores().retry.extend(retrying);
        }
    }

    /// The other members' cluster-receivers, the latest advertised first, each with its member.
    fn advertised_channels(&self) -> impl Iterator<Item = (&Owner, &Arc<Object>)> {
        let all = self.clusters.repositories.values().flat_map(cluster::Repository::members);
        let mut members: Vec<_> =
            all.filter(|member| member.owner.name != self.catalog.queue_manager.name).collect();
        members.sort_by_key(|member| std::cmp::Reverse(member.version));
        (members.into_iter())
            .flat_map(|member| member.channels.iter().map(|it| (&member.owner, it)))
    }
}
