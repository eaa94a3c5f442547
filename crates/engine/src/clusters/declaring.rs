//! What the definitions say to each cluster.

use std::{collections::BTreeMap, sync::Arc};

use cluster::{Body, Declaration, Receiver, Subject, advertised};
use mqi::consts::*;
use objects::{Kind, Namespace, Object, Value};

use crate::{Engine, Time, private};

const USUAL_PORT: i32 = 1414;

impl Engine {
    /// Notes that a definition is coming or going. Declaring reads them all, so it is not done for
    /// the dynamic queues and subscriptions that applications make by the thousand.
    pub(crate) fn note_for_clusters(&mut self, object: &Object) {
        let old = self.object(object.kind.namespace(), &object.name);
        let is_shared = |object: &Object| self.clusters_of(object).next().is_some();
        let matters = match object.kind {
            Kind::ClusterReceiver if is_shared(object) => true,
            Kind::Namelist if !self.is_clustered() => (self.objects(Namespace::Channel, ""))
                .any(|channel| channel.text(MQCA_CLUSTER_NAMELIST) == object.name),
            _ if !self.is_clustered() => false,
            Kind::LocalQueue => is_shared(object) || old.is_some_and(|old| is_shared(old)),
            Kind::Subscription => {
                self.topics.has_clusters() || object.int(MQIACF_DESTINATION_CLASS) != MQDC_MANAGED
            }
            _ => true,
        };
        self.clusters.is_stale |= matters;
    }

    pub(super) fn declare_if_stale(&mut self, now: Time) {
        // Declaring a topic makes it known, and its subscriptions are declared in a second round.
        while std::mem::take(&mut self.clusters.is_stale) {
            for (cluster, declaration) in self.declarations() {
                self.repository_mut(&cluster).declare(now.0, declaration);
            }
            self.clusters.needs_tending = true;
            self.flush_repositories(now);
        }
    }

    /// The clusters that CLUSTER or CLUSNL names, or for the queue manager REPOS or REPOSNL.
    pub(crate) fn clusters_of<'a>(&'a self, object: &'a Object) -> impl Iterator<Item = &'a str> {
        let [one, list] = match object.kind {
            Kind::QueueManager => [MQCA_REPOSITORY_NAME, MQCA_REPOSITORY_NAMELIST],
            _ => [MQCA_CLUSTER_NAME, MQCA_CLUSTER_NAMELIST],
        };
        let namelist = self.object(Namespace::Namelist, object.text(list));
        let listed = namelist.into_iter().flat_map(|namelist| namelist.texts(MQCA_NAMES));
        ([object.text(one)].into_iter().chain(listed.map(String::as_str)))
            .filter(|name| objects::is_valid_name(name, MQ_CLUSTER_NAME_LENGTH as usize))
    }

    pub(super) fn is_suspended_in(&self, cluster: &str) -> bool {
        self.catalog.queue_manager.texts(private::SUSPENDED_IN).iter().any(|name| name == cluster)
    }

    /// One for each cluster that has a cluster-receiver here, or has had.
    fn declarations(&self) -> BTreeMap<String, Declaration> {
        let known = self.clusters.repositories.keys();
        let mut all: BTreeMap<_, _> =
            known.map(|it| (it.clone(), Declaration::default())).collect();
        let real = |namespace| {
            (self.objects(namespace, ""))
                .filter(|object| object.kind.default_object() != Some(&object.name))
        };
        for channel in real(Namespace::Channel).filter(|it| it.kind == Kind::ClusterReceiver) {
            for cluster in self.clusters_of(channel) {
                let body = Body::Receiver(self.receiver(channel, cluster));
                let adverts = &mut all.entry(cluster.to_owned()).or_default().adverts;
                adverts.insert(Subject::Channel(channel.name.clone()), body);
            }
        }
        for object in
            [Namespace::Channel, Namespace::Queue, Namespace::Topic].into_iter().flat_map(real)
        {
            for cluster in self.clusters_of(object) {
                let Some(Declaration { adverts, contacts }) = all.get_mut(cluster) else {
                    continue;
                };
                let name = object.name.clone();
                let body = || Body::Definition(Arc::new(advertised(object)));
                match object.kind {
                    Kind::ClusterSender => _ = contacts.insert(name),
                    Kind::ClusterReceiver => {}
                    Kind::Topic if self.shares_topics() => {
                        _ = adverts.insert(Subject::Topic(name), body())
                    }
                    Kind::Topic => {}
                    _ => _ = adverts.insert(Subject::Queue(name), body()),
                }
            }
        }
        let interests: Vec<_> = self.names_of_queues_elsewhere().collect();
        for (cluster, Declaration { adverts, .. }) in &mut all {
            let interests = interests.iter().map(|&name| Subject::Interest(name.to_owned()));
            let subjects = interests.chain(self.subscriptions_for(cluster));
            adverts.extend(subjects.map(|subject| (subject, Body::Present)));
        }
        all
    }

    fn receiver(&self, definition: &Object, cluster: &str) -> Receiver {
        let mut channel = advertised(definition);
        let (host, given) =
            (&self.clusters.settings.host_name, channel.text(MQCACH_CONNECTION_NAME));
        if !host.is_empty() && (given.is_empty() || given.starts_with('(')) {
            let mut ports = self.objects(Namespace::Listener, "").map(|it| it.int(MQIACH_PORT));
            let address = match given {
                "" => format!("{host}({})", ports.find(|&port| port > 0).unwrap_or(USUAL_PORT)),
                port => format!("{host}{port}"),
            };
            channel.set(MQCACH_CONNECTION_NAME, Value::Text(address));
        }
        Receiver {
            channel: Arc::new(channel),
            is_repository: self.clusters_of(&self.catalog.queue_manager).any(|own| own == cluster),
            is_suspended: self.is_suspended_in(cluster),
        }
    }

    /// The names that definitions lead to and that are not here. The queue manager's own puts
    /// cannot wait for the full repositories, so these are followed in advance.
    fn names_of_queues_elsewhere(&self) -> impl Iterator<Item = &str> {
        let all = [Namespace::Queue, Namespace::Subscription].into_iter();
        let names = all.flat_map(|namespace| self.objects(namespace, "")).map(|object| {
            let (queue, queue_manager) = match object.kind {
                Kind::AliasQueue if object.int(MQIA_BASE_TYPE) == MQOT_Q => {
                    (MQCA_BASE_OBJECT_NAME, 0)
                }
                Kind::RemoteQueue => (MQCA_REMOTE_Q_NAME, MQCA_REMOTE_Q_MGR_NAME),
                Kind::Subscription => (MQCACF_DESTINATION, MQCACF_DESTINATION_Q_MGR),
                _ => return "",
            };
            Some(object.text(queue_manager))
                .filter(|it| !it.is_empty())
                .unwrap_or(object.text(queue))
        });
        names.filter(|name| {
            objects::is_valid_name(name, MQ_Q_NAME_LENGTH as usize)
                && self.catalog.queue(name).is_none()
        })
    }
}
