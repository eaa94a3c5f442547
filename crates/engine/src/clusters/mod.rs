//! This queue manager's part in its clusters.
//!
//! The `cluster` crate decides; this module tells it the definitions, stores what it learns and puts
//! its letters on the cluster transmission queue. The server calls [`Engine::tend_clusters`]
//! whenever [`Engine::clusters_need_tending`], and runs the senders that it is asked for.

mod applications;
mod binding;
mod commands;
mod declaring;
mod groups;
mod learning;
mod reallocation;
mod routing;
mod senders;

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use cluster::{
    Addressee, Balancer, Change, Content, LETTER_LIFE_MS, Letter, Owner, QUESTION_LIFE_MS,
    Repository, Subject, Workload,
};
use mqi::{Descriptor, Format, Name, Reason, consts::*};

pub use self::applications::{ApplicationInstance, Mobility};
pub(crate) use self::{
    applications::Requests,
    binding::Binding,
    routing::{Clustered, Sought},
};
use crate::{Engine, Record, Time, routing::Plan};

/// Where other members send their letters.
pub const CLUSTER_COMMAND_QUEUE: &str = "SYSTEM.CLUSTER.COMMAND.QUEUE";
/// Where they send publications.
pub const CLUSTER_PUBLICATION_QUEUE: &str = "SYSTEM.INTER.QMGR.PUBS";
/// Where messages wait for every cluster-sender.
pub const CLUSTER_TRANSMISSION_QUEUE: &str = "SYSTEM.CLUSTER.TRANSMIT.QUEUE";
/// The format of letters and of publications between members. No channel converts it.
pub const CLUSTER_FORMAT: Format = Format::literal("QMCLUSTR");

/// A census that is older than this would mislead.
const CENSUS_LIFE_MS: u64 = 5_000;

/// What the process knows and no definition says.
#[derive(Clone, Debug, Default)]
pub struct ClusterSettings {
    /// The machine's name, for a cluster-receiver whose CONNAME has none.
    pub host_name: String,
    /// The cluster whose applications are balanced.
    pub uniform: Option<String>,
}

/// What the server must do after [`Engine::tend_clusters`].
#[derive(Debug, Default)]
pub struct ClusterChores {
    /// The senders that have been given messages, and were not running.
    pub start: BTreeSet<String>,
    /// The senders whose partner has just been heard from, and so need not wait to retry.
    pub retry: BTreeSet<String>,
    /// Whether messages that wait for a sender that is down may now have a better way.
    pub reallocate: bool,
    /// For the error log.
    pub warnings: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Clusters {
    settings: ClusterSettings,
    /// By cluster. One that it has left is kept, since messages may still be on their way there.
    pub(crate) repositories: BTreeMap<String, Repository>,
    workload: Workload,
    balancer: Balancer,
    groups: groups::Groups,
    /// The `MQCHS_*` of the senders that are not inactive.
    states: BTreeMap<String, i32>,
    /// Whether the repositories have yet to hear of the definitions as they are.
    pub(crate) is_stale: bool,
    needs_tending: bool,
    chores: ClusterChores,
}

impl Engine {
    /// Call it before [`start`](Self::start).
    pub fn set_cluster_settings(&mut self, settings: ClusterSettings) {
        self.clusters.settings = settings;
    }

    /// Takes up what recovery has found.
    pub(crate) fn resume_clusters(&mut self) {
        self.learn_cluster_topics();
        self.clusters.is_stale |= self.is_clustered();
    }

    /// The name of its uniform cluster.
    pub fn uniform_cluster(&self) -> Option<&str> {
        self.clusters.settings.uniform.as_deref()
    }

    /// Whether it is in a cluster, or has been.
    pub fn is_clustered(&self) -> bool {
        !self.clusters.repositories.is_empty()
    }

    /// Whether [`tend_clusters`](Self::tend_clusters) has something to do, timers apart.
    pub fn clusters_need_tending(&self) -> bool {
        self.clusters.is_stale || self.clusters.needs_tending
    }

    /// Tells the clusters of changed definitions, and does what is due. Call it every second too.
    pub fn tend_clusters(&mut self, now: Time) -> ClusterChores {
        self.with_repositories(now, |_, repository| {
            if repository.next_tick() <= now.0 {
                repository.tick(now.0);
            }
        });
        self.clusters.needs_tending = false;
        std::mem::take(&mut self.clusters.chores)
    }

    pub(crate) fn set_clusters_back(&mut self, ms: u64) {
        self.clusters.repositories.values_mut().for_each(|repository| repository.set_back(ms));
        self.clusters.balancer.forget_orders();
    }

    /// Takes in a letter from the command queue. Get it under syncpoint, and commit afterwards.
    pub fn receive_letter(&mut self, now: Time, letter: Letter) {
        self.declare_if_stale(now);
        let (cluster, from) = (letter.cluster.clone(), letter.from.name.clone());
        let is_uniform = self.uniform_cluster() == Some(&cluster);
        match (self.clusters.repositories.get_mut(&cluster), &letter.content) {
            (Some(repository), Content::Census(census)) => {
                let is_member = repository.member(&from).is_some_and(|it| it.owner == letter.from);
                if is_uniform && is_member && from != self.catalog.queue_manager.name {
                    self.clusters.balancer.hear(now.0, &from, census.clone());
                }
            }
            (Some(repository), _) => repository.receive(now.0, letter),
            (None, _) => self.warn_of_cluster(format!(
                "{from} wrote about cluster {cluster}, and no CLUSRCVR channel here is in that."
            )),
        }
        self.flush_repositories(now);
        self.note_heard_from(&cluster, &from);
    }

    /// Makes a call on every repository, with the definitions as they now are.
    fn with_repositories(&mut self, now: Time, mut call: impl FnMut(&str, &mut Repository)) {
        self.declare_if_stale(now);
        self.clusters.repositories.iter_mut().for_each(|(name, repository)| call(name, repository));
        self.flush_repositories(now);
    }

    /// Sends the repositories' letters, and then stores their changes.
    fn flush_repositories(&mut self, now: Time) {
        let all = self.clusters.repositories.iter_mut();
        let outputs: Vec<_> = all.map(|(name, it)| (name.clone(), it.take_output())).collect();
        let mut affects_topics = false;
        for (cluster, output) in outputs {
            output.letters.iter().for_each(|(to, letter)| self.send_letter(now, to, letter));
            output.warnings.into_iter().for_each(|warning| self.warn_of_cluster(warning));
            for change in output.changes {
                let (Change::Keep(cluster::Advert { key, .. }) | Change::Forget(key)) = &change;
                affects_topics |= matches!(key.subject, Subject::Channel(_) | Subject::Topic(_));
                if matches!(key.subject, Subject::Channel(_) | Subject::Queue(_)) {
                    self.clusters.chores().reallocate = true;
                }
                let cluster = cluster.clone();
                self.record(match change {
                    Change::Keep(advert) => Record::Advert { cluster, advert: Box::new(advert) },
                    Change::Forget(key) => Record::ForgetAdvert { cluster, key: Box::new(key) },
                });
            }
        }
        if affects_topics {
            self.learn_cluster_topics();
        }
        self.settle(now);
    }

    /// A letter names no queue manager, since a newcomer knows only the name of a channel.
    fn send_letter(&mut self, now: Time, to: &Addressee, letter: &Letter) {
        let channel = match to {
            Addressee::Contact(channel) => Some(channel.clone()),
            Addressee::Member(name) => self.best_channel_to(&letter.cluster, name),
        };
        let Some(channel) = channel else { return };
        let (persistence, life_ms) = match letter.content {
            Content::Census(_) => (MQPER_NOT_PERSISTENT, CENSUS_LIFE_MS),
            Content::Question(_) | Content::Reply(_) => (MQPER_PERSISTENT, QUESTION_LIFE_MS),
            _ => (MQPER_PERSISTENT, LETTER_LIFE_MS),
        };
        let mut descriptor = Descriptor {
            format: CLUSTER_FORMAT,
            persistence,
            priority: 9,
            expiry: (life_ms / 100) as i32,
            report: MQRO_DISCARD_MSG,
            msg_id: self.new_message_id(),
            ..Descriptor::default()
        };
        self.sign(now, &mut descriptor);
        let (mut plan, data) = (Plan::new(now), Bytes::from(letter.encode()).into());
        let planned = (self.over_channel(&channel, Name::new(CLUSTER_COMMAND_QUEUE), Name::BLANK))
            .and_then(|way| self.plan(&mut plan, &way, descriptor, data));
        match planned {
            Ok(_) => _ = self.carry_out(plan, None),
            Err(reason) => self.warn_of_unsent_letter(reason),
        }
    }

    fn warn_of_unsent_letter(&mut self, reason: Reason) {
        self.warn_of_cluster(format!(
            "Other members cannot be told anything, because a put to {CLUSTER_TRANSMISSION_QUEUE} \
             fails with reason {reason}. Put that right, and then use REFRESH CLUSTER."
        ));
    }

    fn warn_of_cluster(&mut self, warning: String) {
        if !self.clusters.chores.warnings.contains(&warning) {
            self.clusters.chores().warnings.push(warning);
        }
    }

    /// What [`Record::Advert`] and [`Record::ForgetAdvert`] do.
    pub(crate) fn apply_to_cluster(&mut self, cluster: &str, change: Change) {
        self.index_proxy(cluster, &change);
        self.repository_mut(cluster).apply(change);
    }

    /// The records that build the repositories.
    pub(crate) fn cluster_records(&self) -> impl Iterator<Item = Record> {
        self.clusters.repositories.iter().flat_map(|(cluster, repository)| {
            (repository.adverts())
                .map(|it| Record::Advert { cluster: cluster.clone(), advert: Box::new(it.clone()) })
        })
    }

    fn repository_mut(&mut self, cluster: &str) -> &mut Repository {
        let me = self.as_owner();
        (self.clusters.repositories.entry(cluster.to_owned()))
            .or_insert_with(|| Repository::new(cluster, me))
    }

    fn as_owner(&self) -> Owner {
        let own = &self.catalog.queue_manager;
        Owner { name: own.name.clone(), id: own.text(MQCA_Q_MGR_IDENTIFIER).to_owned() }
    }

    /// The clusters of which it is a member.
    pub(crate) fn joined_clusters(&self) -> impl Iterator<Item = (&String, &Repository)> {
        self.clusters.repositories.iter().filter(|(_, repository)| repository.is_joined())
    }
}

impl Clusters {
    /// For adding to them.
    fn chores(&mut self) -> &mut ClusterChores {
        self.needs_tending = true;
        &mut self.chores
    }
}
