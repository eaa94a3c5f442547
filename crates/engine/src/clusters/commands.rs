//! What administrators see of clusters, and do to them.

use std::{collections::BTreeSet, sync::Arc};

use cluster::{Advert, Member, Owner, Repository};
use objects::Value;

use crate::{Engine, Record, Time, private};

impl Engine {
    /// Every member that is known, by cluster.
    pub fn cluster_members(&mut self, now: Time) -> Vec<(String, Member)> {
        self.of_each_cluster(now, |repository| repository.members().cloned().collect())
    }

    /// Every queue and topic that is known, by cluster.
    pub fn cluster_objects(&mut self, now: Time) -> Vec<(String, Advert)> {
        self.of_each_cluster(now, |repository| {
            repository.adverts().filter(|it| it.definition().is_some()).cloned().collect()
        })
    }

    /// Whether it is a full repository of a cluster, if it is a member.
    pub fn is_full_repository(&mut self, now: Time, cluster: &str) -> Option<bool> {
        self.declare_if_stale(now);
        self.clusters.repositories.get(cluster).filter(|it| it.is_joined()).map(Repository::is_full)
    }

    /// SUSPEND QMGR and RESUME QMGR.
    pub fn suspend_in_cluster(&mut self, now: Time, cluster: &str, is_suspended: bool) {
        let mut own = objects::Object::clone(&self.catalog.queue_manager);
        let mut names: BTreeSet<_> = own.texts(private::SUSPENDED_IN).iter().cloned().collect();
        if if is_suspended { names.insert(cluster.to_owned()) } else { names.remove(cluster) } {
            own.set(private::SUSPENDED_IN, Value::Texts(names.into_iter().collect()));
            self.record(Record::Define { object: Arc::new(own), queue: None });
            self.declare_if_stale(now);
        }
    }

    /// REFRESH CLUSTER, of the clusters that `is_named` picks.
    pub fn refresh_clusters(
        &mut self,
        now: Time,
        is_named: impl Fn(&str) -> bool,
        keeps_repositories: bool,
    ) {
        self.with_repositories(now, |name, repository| {
            if is_named(name) {
                repository.refresh(now.0, keeps_repositories || repository.is_full());
            }
        });
    }

    /// RESET CLUSTER. Returns whether anything was removed.
    pub fn remove_from_cluster(
        &mut self,
        now: Time,
        cluster: &str,
        is_chosen: impl Fn(&Owner) -> bool,
        with_queues: bool,
    ) -> bool {
        let mut has_removed = false;
        self.with_repositories(now, |name, repository| {
            has_removed |= name == cluster && repository.remove(now.0, &is_chosen, with_queues);
        });
        has_removed
    }

    fn of_each_cluster<T>(
        &mut self,
        now: Time,
        list: impl Fn(&Repository) -> Vec<T>,
    ) -> Vec<(String, T)> {
        self.declare_if_stale(now);
        (self.clusters.repositories.iter())
            .flat_map(|(name, repository)| {
                list(repository).into_iter().map(|it| (name.clone(), it))
            })
            .collect()
    }
}
