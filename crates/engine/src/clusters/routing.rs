//! From a name that a cluster knows to one channel, or to the instance that is here.

use std::sync::Arc;

use cluster::{Candidate, Member, Preferences, Workload};
use mqi::{Chars, Name, OpenOptions, Reason, consts::*};
use objects::{Kind, Object};

use super::CLUSTER_TRANSMISSION_QUEUE;
use crate::{
    Engine, Principal, QueueId, Rights,
    handle::LOCAL_ACCESS,
    routing::{Destination, Named, Path, Remote, names_queue_manager},
};

/// What the workload algorithm looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sought {
    /// The instances of the queue.
    Queue,
    /// The member, or the instances of the queue manager alias.
    QueueManager,
}

impl Sought {
    /// Refuses an open that cannot be served from afar.
    ///
    /// IBM's client makes a temporary queue again after a move only if it is first refused the one
    /// at the old member, which it asks for with OUTPUT and INQUIRE.
    pub(crate) fn allows(self, options: OpenOptions) -> Result<(), Reason> {
        let access = options & (LOCAL_ACCESS | OpenOptions::OUTPUT | OpenOptions::INQUIRE);
        match self {
            Self::Queue if options.intersects(LOCAL_ACCESS) => Err(Reason::UNKNOWN_OBJECT_NAME),
            Self::QueueManager if access != OpenOptions::OUTPUT => {
                Err(Reason::UNKNOWN_REMOTE_Q_MGR)
            }
            _ => Ok(()),
        }
    }
}

/// What a [`Remote`] that goes through a cluster adds. It has no channel until one is chosen.
#[derive(Clone, Debug)]
pub(crate) struct Clustered {
    pub(crate) sought: Sought,
    /// The advertised queue, which gives the defaults unless a definition here was named.
    pub(crate) queue: Option<Arc<Object>>,
}

impl Sought {
    /// The ApplOriginData that marks a message on the transmission queue as free to go another
    /// way. It is part of the disk format.
    pub(super) fn mark(self) -> Chars<4> {
        Chars::literal(match self {
            Self::Queue => "ANYQ",
            Self::QueueManager => "ANYM",
        })
    }
}

impl Engine {
    /// The way to a queue or a queue manager that is not here, if a cluster knows of it. `path`
    /// has the definitions that led to the name.
    pub(crate) fn way_through_cluster(
        &self,
        path: &Path,
        sought: Sought,
        (queue, queue_manager): (Name, Name),
    ) -> Result<Option<Destination>, Reason> {
        let name = if sought == Sought::Queue { queue } else { queue_manager };
        let candidates = self.candidates(sought, &name.text());
        let Some(&(_, instance)) = candidates.first() else { return Ok(None) };
        let queue_instance = instance.filter(|_| sought == Sought::Queue).cloned();
        let mut remote = self.by_cluster_transmission(path, queue, queue_manager)?;
        remote.cluster = Some(Clustered { sought, queue: queue_instance });
        Ok(Some(Destination::Remote(Arc::new(remote))))
    }

    /// The way to a queue over one channel.
    pub(super) fn over_channel(
        &self,
        channel: &str,
        queue: Name,
        queue_manager: Name,
    ) -> Result<Destination, Reason> {
        let remote = self.by_cluster_transmission(&[], queue, queue_manager)?;
        Ok(Destination::Remote(Arc::new(Remote { channel: Some(Chars::new(channel)), ..remote })))
    }

    /// The profile on which a caller needs rights to open names that only a cluster knows, unless
    /// it may put on the cluster transmission queue, which reaches everything.
    pub(crate) fn cluster_profile(
        &self,
        who: &Principal,
        (queue, queue_manager): (&Name, &Name),
    ) -> Option<(i32, Name)> {
        let Named::Elsewhere(way) = self.named(queue, queue_manager).ok()? else { return None };
        let (sought, route) = (way.sought()?, way.route()?);
        let missing =
            Rights::of(&[MQAUTH_OUTPUT]) - self.rights(who, MQOT_Q, CLUSTER_TRANSMISSION_QUEUE);
        match sought {
            _ if route.first != route.last || missing.is_empty() => None,
            Sought::Queue => Some((MQOT_Q, *queue)),
            // A right on a member is no right to command it, or to speak for this one.
            Sought::QueueManager if queue.text().starts_with("SYSTEM.") => None,
            Sought::QueueManager => Some((MQOT_REMOTE_Q_MGR_NAME, *queue_manager)),
        }
    }

    /// Whether a queue manager's name comes to blank, and so leaves the choice to the cluster.
    pub(crate) fn leaves_choice(&self, queue_manager: &Name, aliases: &[QueueId]) -> bool {
        match aliases.last() {
            Some(alias) => self.queues[alias].object.text(MQCA_REMOTE_Q_MGR_NAME).is_empty(),
            None => queue_manager.is_blank(),
        }
    }

    /// Runs the workload algorithm. A message that `is_bound` keeps to its channel whatever happens.
    pub(crate) fn choose(
        &mut self,
        open: &Destination,
        is_bound: bool,
    ) -> Result<Destination, Reason> {
        let (sought, name) = self.sought(open)?;
        let mut workload = std::mem::take(&mut self.clusters.workload);
        let all = self.candidates_with_local(sought, &name.text(), open);
        let chosen = self.narrow(&workload, &name.text(), &all, open).and_then(|shortlist| {
            workload.note_use(&name.text(), &shortlist);
            self.follow_choice(open, &all, &shortlist[0], is_bound)
        });
        self.clusters.workload = workload;
        chosen
    }

    /// What [`choose`](Self::choose) would give next.
    pub(crate) fn foresee(&self, open: &Destination) -> Result<Destination, Reason> {
        self.follow_choice(open, &[], &self.shortlist(open)?[0], false)
    }

    fn follow_choice(
        &self,
        open: &Destination,
        all: &[Way],
        best: &Candidate,
        is_bound: bool,
    ) -> Result<Destination, Reason> {
        let (sought, name) = self.sought(open)?;
        let mut remote = match open {
            _ if best.is_local => return Ok(open.clone()),
            Destination::Remote(remote) => Remote::clone(remote),
            // An alias that led to the queue here leads to the others too.
            _ => {
                let first = open.route().map(|route| route.first);
                let alias = first.filter(|id| self.queues[id].name != name);
                self.by_cluster_transmission(alias.as_slice(), name, Name::BLANK)?
            }
        };
        let mut queue = None;
        if sought == Sought::Queue {
            remote.queue_manager = Name::new(best.member);
            queue = all
                .iter()
                .find(|(way, _)| way.member == best.member)
                .and_then(|way| way.1.cloned());
        }
        remote.channel = Some(Chars::new(&best.channel.name));
        remote.origin = if is_bound { Chars::BLANK } else { sought.mark() };
        remote.cluster = Some(Clustered { sought, queue });
        Ok(Destination::Remote(Arc::new(remote)))
    }

    /// The ways that take turns, the next first. No turn is used up.
    pub(crate) fn shortlist<'a>(
        &'a self,
        open: &Destination,
    ) -> Result<Vec<Candidate<'a>>, Reason> {
        let (sought, name) = self.sought(open)?;
        let all = self.candidates_with_local(sought, &name.text(), open);
        self.narrow(&self.clusters.workload, &name.text(), &all, open)
    }

    /// With no other instance, the one here behaves as any local queue.
    fn narrow<'a>(
        &self,
        workload: &Workload,
        name: &str,
        all: &[Way<'a>],
        open: &Destination,
    ) -> Result<Vec<Candidate<'a>>, Reason> {
        match all {
            [(only, _)] if only.is_local => Ok(vec![*only]),
            _ => workload.shortlist(
                name,
                all.iter().map(|&(way, _)| way).collect(),
                self.preferences(open),
            ),
        }
    }

    pub(super) fn best_channel_to(&self, cluster: &str, name: &str) -> Option<String> {
        let member = self.clusters.repositories.get(cluster)?.member(name)?;
        let preferences = Preferences { prefers_local: false, channels_max: 1 };
        let shortlist = self.clusters.workload.shortlist(
            name,
            self.ways_to(member, None).collect(),
            preferences,
        );
        Some(shortlist.ok()?[0].channel.name.clone())
    }

    /// The way to a queue on a member, which no definition here can divert.
    pub(crate) fn way_to_member(
        &self,
        cluster: &str,
        member: &str,
        queue: &str,
    ) -> Result<Destination, Reason> {
        let channel = self.best_channel_to(cluster, member).ok_or(Reason::UNKNOWN_REMOTE_Q_MGR)?;
        self.over_channel(&channel, Name::new(queue), Name::new(member))
    }

    fn by_cluster_transmission(
        &self,
        path: &[QueueId],
        queue: Name,
        queue_manager: Name,
    ) -> Result<Remote, Reason> {
        let holder =
            self.catalog.local_queue(CLUSTER_TRANSMISSION_QUEUE).ok_or(Reason::UNKNOWN_XMIT_Q)?;
        if !self.queues[&holder].settings.transmits {
            return Err(Reason::XMIT_Q_USAGE_ERROR);
        }
        let path: Path = path.iter().copied().chain([holder]).collect();
        Ok(Remote {
            route: self.route_along(&path)?,
            queue: queue.normalized(),
            queue_manager: queue_manager.normalized(),
            channel: None,
            origin: Chars::BLANK,
            cluster: None,
        })
    }

    /// The first definition on the way to a local queue that is in a cluster.
    pub(super) fn shared_definition(&self, destination: &Destination) -> Option<&Arc<Object>> {
        let &Destination::Queue(route) = destination else { return None };
        let (first, last) = self.follow(route).ok()?;
        [&first.object, &last.object].into_iter().find(|it| self.clusters_of(it).next().is_some())
    }

    fn sought(&self, open: &Destination) -> Result<(Sought, Name), Reason> {
        let route = open.route().ok_or(Reason::Q_TYPE_ERROR)?;
        let (_, last) = self.follow(route)?;
        Ok(match open {
            Destination::Remote(remote) => match remote.cluster.as_ref().map(|it| it.sought) {
                Some(Sought::Queue) => (Sought::Queue, remote.queue),
                _ => (Sought::QueueManager, remote.queue_manager),
            },
            _ => (
                Sought::Queue,
                self.shared_definition(open).map_or(last.name, |it| Name::new(&it.name)),
            ),
        })
    }

    fn preferences(&self, open: &Destination) -> Preferences {
        let own = &self.catalog.queue_manager;
        let of_queue = (self.shared_definition(open).filter(|it| it.kind == Kind::LocalQueue))
            .map(|queue| queue.int(MQIA_CLWL_USEQ))
            .filter(|&choice| choice != MQCLWL_USEQ_AS_Q_MGR);
        Preferences {
            prefers_local: of_queue.unwrap_or(own.int(MQIA_CLWL_USEQ)) == MQCLWL_USEQ_LOCAL,
            channels_max: own.int(MQIA_CLWL_MRU_CHANNELS) as usize,
        }
    }

    /// The instance here counts as it is defined, which its advert may not say yet.
    fn candidates_with_local<'a>(
        &'a self,
        sought: Sought,
        name: &str,
        open: &Destination,
    ) -> Vec<Way<'a>> {
        let &Destination::Queue(route) = open else { return self.candidates(sought, name) };
        let shared = self.shared_definition(open);
        let mut all = if shared.is_some() { self.candidates(sought, name) } else { Vec::new() };
        let (queue, me) =
            (shared.unwrap_or(&self.queues[&route.last].object), &self.catalog.queue_manager);
        let own = self
            .clusters_of(queue)
            .find_map(|it| self.clusters.repositories.get(it)?.member(&me.name));
        let local = Candidate {
            member: &me.name,
            is_local: true,
            is_suspended: own.is_some_and(|own| own.is_suspended),
            // With no cluster-receiver, any object that lacks a channel's attributes will do.
            channel: own.map_or(me, |own| &own.channels[0]),
            state: MQCHS_RUNNING,
            queue: Some(queue),
        };
        all.insert(0, (local, None));
        all
    }

    /// Every way to another member that has the name. A channel that two clusters share comes once.
    pub(super) fn candidates(&self, sought: Sought, name: &str) -> Vec<Way<'_>> {
        let mut all = Vec::new();
        for (_, repository) in self.joined_clusters() {
            let wants_alias = sought == Sought::QueueManager;
            let instances = (repository.instances(name))
                .filter(|(_, queue)| names_queue_manager(queue) == wants_alias)
                .map(|(member, queue)| (member, Some(queue)));
            let itself =
                repository.member(name).filter(|_| wants_alias).map(|member| (member, None));
            for (member, queue) in itself.into_iter().chain(instances) {
                if member.owner.name != self.catalog.queue_manager.name {
                    all.extend(self.ways_to(member, queue.map(|it| &**it)).map(|way| (way, queue)));
                }
            }
        }
        all.sort_by_key(|(way, _)| (way.member, &way.channel.name));
        all.dedup_by_key(|(way, _)| (way.member, &way.channel.name));
        all
    }

    fn ways_to<'a>(
        &'a self,
        member: &'a Member,
        queue: Option<&'a Object>,
    ) -> impl Iterator<Item = Candidate<'a>> {
        member.channels.iter().map(move |channel| Candidate {
            member: &member.owner.name,
            is_local: false,
            is_suspended: member.is_suspended,
            channel,
            state: self.cluster_sender_state(&channel.name),
            queue,
        })
    }
}

/// A candidate, and its advertised queue.
type Way<'a> = (Candidate<'a>, Option<&'a Arc<Object>>);
