//! `openraft`'s types and settings, and the way between those types and the stored ones.

use std::time::Duration;

use openraft::{BasicNode, EntryPayload, SnapshotPolicy, type_config::alias::*};

use crate::{
    Settings,
    format::{Applied, Batch, Entry, EntryId, Leader, Members, Payload, Vote},
    storage::Follower,
};

openraft::declare_raft_types!(pub(crate) Types: D = Batch, R = Option<Applied>);

pub(crate) type Raft = openraft::Raft<Types, Follower>;
pub(crate) type Metrics = openraft::RaftMetrics<Types>;
pub(crate) type Membership = openraft::Membership<u64, BasicNode>;

pub(crate) fn config(settings: &Settings, is_in_doubt: bool) -> openraft::Config {
    let ms = |duration: Duration| duration.as_millis() as u64;
    let pause = ms(settings.heartbeat);
    openraft::Config {
        cluster_name: settings.queue_manager.clone(),
        heartbeat_interval: ms(settings.heartbeat),
        // A follower honours the leader's lease, which is the longer of these, and then waits for
        // something between the two.
        election_timeout_min: ms(settings.timeout / 4),
        election_timeout_max: ms(settings.timeout / 2),
        enable_elect: !is_in_doubt,
        enable_pre_vote: Some(true),
        enable_leader_restore: Some(false),
        // A follower whose last write was damaged takes it for torn, and has then lost what it
        // confirmed. Without this the leader would go on counting it as having that write, and
        // never send it again. `steering::doubt` guards its vote meanwhile. One that loses more
        // comes back under a new id.
        allow_log_reversion: Some(true),
        broadcast_submitted_on_append: Some(true),
        backoff: Some(format!("{pause}ms {pause}ms {pause}ms")),
        // The store's checkpoints are the snapshots, and `steering` says what may be purged.
        snapshot_policy: SnapshotPolicy::Never,
        max_in_snapshot_log_to_keep: u32::MAX.into(),
        install_snapshot_timeout: ms(Duration::from_secs(24 * 60 * 60)),
        ..openraft::Config::default()
    }
}

/// `openraft` keeps one text for each node. Here it is the instance's name.
pub(crate) fn node(name: &str) -> BasicNode {
    BasicNode::new(name)
}

pub(crate) fn name(node: &BasicNode) -> &str {
    &node.addr
}

impl Leader {
    pub(crate) fn of(id: &LeaderIdOf<Types>) -> Self {
        Self { term: id.term, node: id.node_id }
    }

    pub(crate) fn raft(self) -> LeaderIdOf<Types> {
        LeaderIdOf::<Types> { term: self.term, node_id: self.node }
    }
}

impl Vote {
    pub(crate) fn of(vote: VoteOf<Types>) -> Self {
        Self { leader: Leader::of(&vote.leader_id), is_granted: vote.committed }
    }

    pub(crate) fn raft(self) -> VoteOf<Types> {
        openraft::Vote { leader_id: self.leader.raft(), committed: self.is_granted }
    }
}

impl EntryId {
    pub(crate) fn of(id: LogIdOf<Types>) -> Self {
        Self { leader: Leader::of(&id.leader_id), index: id.index }
    }

    pub(crate) fn raft(self) -> LogIdOf<Types> {
        openraft::LogId::new(self.leader.raft(), self.index)
    }
}

impl Members {
    pub(crate) fn of(membership: &Membership) -> Self {
        let names = membership.nodes().map(|(&id, node)| (id, name(node).to_owned()));
        Self { voters: membership.get_joint_config().clone(), names: names.collect() }
    }

    /// Whether each voter is named, as `openraft` demands.
    pub(crate) fn is_sound(&self) -> bool {
        self.try_raft().is_some()
    }

    fn try_raft(&self) -> Option<Membership> {
        let nodes = self.names.iter().map(|(&id, name)| (id, node(name)));
        Membership::new(self.voters.clone(), nodes.collect::<std::collections::BTreeMap<_, _>>())
            .ok()
    }

    fn raft(&self) -> Membership {
        self.try_raft().expect("members from another instance were checked when they came")
    }
}

impl Entry {
    pub(crate) fn of(entry: EntryOf<Types>) -> Self {
        let payload = match entry.payload {
            EntryPayload::Blank => Payload::Blank,
            EntryPayload::Normal(batch) => Payload::Batch(batch),
            EntryPayload::Membership(membership) => Payload::Members(Members::of(&membership)),
        };
        Self { id: EntryId::of(entry.log_id), payload }
    }

    pub(crate) fn raft(self) -> EntryOf<Types> {
        let payload = match self.payload {
            Payload::Blank => EntryPayload::Blank,
            Payload::Batch(batch) => EntryPayload::Normal(batch),
            Payload::Members(members) => EntryPayload::Membership(members.raft()),
        };
        openraft::Entry { log_id: self.id.raft(), payload }
    }
}

impl Applied {
    pub(crate) fn raft(&self) -> SnapshotMetaOf<Types> {
        openraft::SnapshotMeta {
            last_log_id: Some(self.entry.raft()),
            last_membership: openraft::StoredMembership::new(
                Some(self.members_entry.raft()),
                self.members.raft(),
            ),
        }
    }
}
