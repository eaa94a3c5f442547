//! What the leader knows of each instance.

use borsh::{BorshDeserialize, BorshSerialize};
use openraft::Instant as _;

use crate::{
    format::{Members, NodeId},
    raft::Metrics,
    replica::Core,
};

/// An instance that lacks no more than this is in sync: it would have it within an election.
const BACKLOG_BYTES_IN_SYNC: u64 = 4 << 20;
/// So many times more log is kept for an instance that is catching up than for one that is away.
const CATCHING_UP_FACTOR: u64 = 16;

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub(crate) struct View {
    pub(crate) term: u64,
    pub(crate) leader: NodeId,
    pub(crate) has_majority: bool,
    /// One for each instance whose id is known. It is that of its present store, if it answers.
    pub(crate) seats: Vec<Seat>,
    /// No instance is waited for that lacks this entry. Followers keep the later ones too, so that
    /// the next leader has them.
    pub(crate) unneeded: u64,
    /// The damaged instance that may now give up its store.
    pub(crate) rebuild: Option<NodeId>,
}

#[derive(Clone, Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct Seat {
    pub(crate) name: String,
    pub(crate) id: NodeId,
    pub(crate) is_voter: bool,
    pub(crate) is_connected: bool,
    pub(crate) is_damaged: bool,
    /// `None` if the log is not known to reach it.
    pub(crate) backlog_bytes: Option<u64>,
}

impl Seat {
    pub(crate) fn has_caught_up(&self) -> bool {
        self.is_connected && self.backlog_bytes.is_some_and(|bytes| bytes <= BACKLOG_BYTES_IN_SYNC)
    }

    pub(crate) fn is_in_sync(&self) -> bool {
        self.is_voter && self.has_caught_up()
    }
}

impl View {
    pub(super) async fn new(
        core: &Core,
        metrics: &Metrics,
        members: &Members,
        has_majority: bool,
    ) -> Self {
        let settings = &core.context.settings;
        let (disk, folder) = (core.context.host.disk(), settings.layout.log_dir.clone());
        let purged = metrics.purged.map_or(0, |id| id.index);
        // The disk is asked only when much is being kept.
        let free_bytes = match core.log.bytes_after(purged) > settings.log.primary_bytes() {
            true => core.context.blocking(move || disk.free_bytes(&folder)).await.unwrap_or(0),
            false => u64::MAX,
        };
        let mut unneeded = metrics.last_log_index.unwrap_or(0);
        let mut seats = Vec::new();
        for name in settings.instances.iter().map(|instance| &instance.name) {
            let report = if *name == settings.name {
                Some(core.report())
            } else {
                core.context.survey.report(name)
            };
            let is_voter = |id: &NodeId| members.voters.iter().any(|voters| voters.contains(id));
            let known = members.names.iter().filter(|(_, known)| *known == name).map(|(&id, _)| id);
            let id = report.as_ref().map(|report| report.id).or(known.max_by_key(is_voter));
            let Some(id) = id else { continue };

            let heard = metrics.heartbeat.as_ref().and_then(|all| *all.get(&id)?);
            let is_heard = heard.is_some_and(|at| at.elapsed() < settings.timeout / 2);
            let is_connected = id == core.id || is_heard && report.is_some();
            let matched =
                metrics.replication.as_ref().and_then(|all| Some((*all.get(&id)?)?.index));
            let is_beyond_log = matched.is_some_and(|matched| matched < purged);
            let needed_after = matched.unwrap_or(0).max(purged);
            let backlog = if id == core.id { 0 } else { core.log.bytes_after(needed_after) };
            let limit =
                settings.retained_bytes * if report.is_some() { CATCHING_UP_FACTOR } else { 1 };
            if backlog <= limit.min(free_bytes / 2) && (report.is_some() || !is_beyond_log) {
                unneeded = unneeded.min(needed_after);
            }
            seats.push(Seat {
                name: name.clone(),
                id,
                is_voter: is_voter(&id),
                is_connected,
                is_damaged: report.is_some_and(|report| report.is_damaged),
                backlog_bytes: (id == core.id || matched >= Some(purged)).then_some(backlog),
            });
        }
        Self {
            term: metrics.current_term,
            leader: core.id,
            has_majority,
            seats,
            unneeded,
            rebuild: None,
        }
    }

    /// Lets one damaged instance at a time give up its store, and only while every other is in sync
    /// and the leader has a sound copy to give. `chosen` keeps its turn for as long as it votes.
    pub(super) fn choose_rebuild(
        &mut self,
        members: &Members,
        chosen: Option<NodeId>,
    ) -> Option<NodeId> {
        let seat = |id: NodeId| self.seats.iter().find(|seat| seat.id == id);
        let voters = || members.voters.iter().flatten().copied();
        let is_whole = voters().all(|id| seat(id).is_some_and(Seat::is_in_sync))
            && seat(self.leader).is_some_and(|leader| !leader.is_damaged);
        let has_mended = |id| seat(id).is_some_and(|seat| seat.is_connected && !seat.is_damaged);
        let chosen = (chosen.filter(|&id| voters().any(|voter| voter == id) && !has_mended(id)))
            .or_else(|| voters().find(|&id| seat(id).is_some_and(|seat| seat.is_damaged)));
        self.rebuild = chosen.filter(|_| is_whole);
        chosen
    }

    /// The instance of this name, or else the best one, if it could take over now.
    pub(crate) fn successor(&self, name: Option<&str>) -> Result<NodeId, String> {
        let able = self.seats.iter().filter(|seat| {
            seat.id != self.leader
                && seat.is_in_sync()
                && name.map_or(!seat.is_damaged, |name| name == seat.name)
        });
        able.min_by_key(|seat| seat.backlog_bytes).map(|seat| seat.id).ok_or_else(|| match name {
            Some(name) => format!("instance '{name}' is not a replica that is in sync"),
            None => "no replica is in sync".into(),
        })
    }
}
