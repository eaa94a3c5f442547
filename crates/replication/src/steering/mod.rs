//! What Raft leaves to its user: who the members are, what is purged, and when to give way.
//!
//! Each instance asks every other for a [`Report`]. The leader makes a [`View`] of those and of
//! Raft's progress, acts on it, and puts it in its own report for the followers.

pub(crate) mod doubt;
mod members;
mod survey;
mod view;

use std::sync::Arc;

use openraft::{ChangeMembers, Instant as _, ServerState};
use tokio::{task::JoinHandle, time::sleep};

pub(crate) use survey::{Report, Survey};
pub(crate) use view::View;

use self::members::Step;
use crate::{
    End, Notice,
    format::{Members, NodeId},
    raft::{self, Metrics},
    replica::Core,
};

/// A write may take this many times the timeout before the leader gives way.
const STALL_TIMEOUTS: u32 = 3;

/// What is remembered from one round to the next. Time is counted in rounds, so that a pause of the
/// whole machine is not taken for anybody's silence.
#[derive(Default)]
struct Memory {
    rounds_without_majority: u32,
    /// A write, and the rounds that it has lasted.
    stall: Option<(u64, u32)>,
    /// The damaged instance whose turn it is to be rebuilt.
    rebuilding: Option<NodeId>,
    /// A change of members, or a hand-over, that is under way.
    change: Option<JoinHandle<()>>,
    leader: Option<NodeId>,
    voters: Vec<NodeId>,
    has_tidied: bool,
}

pub(crate) async fn steer(core: Arc<Core>) {
    let mut memory = Memory::default();
    while !core.context.has_ended() {
        let metrics = core.metrics();
        if let Err(fatal) = &metrics.running_state {
            return core.context.end(End::Failure(format!("replication has failed: {fatal}")));
        }
        *core.context.survey.group.lock() = core.checkpoints.group();
        let members = Members::of(metrics.membership_config.membership());
        match metrics.state {
            ServerState::Leader => lead(&core, &metrics, &members, &mut memory).await,
            _ => follow(&core, &members, &mut memory).await,
        }
        purge(&core, &metrics).await;
        announce(&core, &metrics, &members, &mut memory);
        sleep(core.context.settings.heartbeat).await;
    }
}

async fn lead(core: &Arc<Core>, metrics: &Metrics, members: &Members, memory: &mut Memory) {
    let settings = &core.context.settings;
    let rounds_a_timeout = settings.timeout.div_duration_f64(settings.heartbeat) as u32;
    let has_majority =
        metrics.last_quorum_acked.is_some_and(|at| at.elapsed() < settings.timeout / 2);
    memory.rounds_without_majority =
        if has_majority { 0 } else { memory.rounds_without_majority + 1 };
    if memory.rounds_without_majority > rounds_a_timeout / 2 {
        return core.context.end(End::Restart("it has lost touch with the majority".into()));
    }
    memory.stall = core.log.write_in_progress().map(|write| match memory.stall {
        Some((same, rounds)) if same == write => (write, rounds + 1),
        _ => (write, 0),
    });
    let is_stalled =
        memory.stall.is_some_and(|(_, rounds)| rounds > STALL_TIMEOUTS * rounds_a_timeout);

    let mut view = View::new(core, metrics, members, has_majority).await;
    memory.rebuilding = view.choose_rebuild(members, memory.rebuilding);
    let step = members::next_step(settings, members, &view);
    let gives_way = (is_stalled || core.health.is_damaged()) && view.successor(None).is_ok();
    *core.view.lock() = Some(view);
    if memory.change.as_ref().is_none_or(JoinHandle::is_finished) && (gives_way || step.is_some()) {
        let core = Arc::clone(core);
        // Whatever fails is tried again in a later round.
        memory.change = Some(tokio::spawn(async move {
            match step.filter(|_| !gives_way) {
                Some(step) => change_members(&core, step).await,
                None => _ = core.hand_over(None).await,
            }
        }));
    }
}

async fn change_members(core: &Core, step: Step) {
    let change = match step {
        Step::AddLearner(id, name) => ChangeMembers::AddNodes([(id, raft::node(&name))].into()),
        Step::RemoveLearner(id) => ChangeMembers::RemoveNodes([id].into()),
        Step::SetVoters(voters) => ChangeMembers::ReplaceAllVoters(voters),
    };
    _ = core.raft.change_membership(change, false).await;
}

async fn follow(core: &Core, members: &Members, memory: &mut Memory) {
    (memory.rounds_without_majority, memory.stall, memory.rebuilding) = (0, None, None);
    let (context, view) = (&core.context, core.context.survey.view());
    *core.view.lock() = view.clone();
    if members.voters == [[core.id].into()] {
        // A founder has nobody to wait for.
        _ = core.raft.trigger().elect(false).await;
    }
    let Some(view) = view else { return };
    if view.rebuild == Some(core.id) && core.health.is_damaged() {
        context.end(match context.discard(|store| store.condemn()).await {
            Ok(()) => End::Restart("it has a damaged page, and will be rebuilt".into()),
            Err(error) => End::Failure(error.to_string()),
        });
    } else if !memory.has_tidied
        && view.seats.iter().any(|seat| seat.id == core.id && seat.is_in_sync())
    {
        memory.has_tidied = context.discard(|store| store.finish()).await.is_ok();
    }
}

/// Tells Raft of the last checkpoint, and lets it forget the entries that no instance needs.
async fn purge(core: &Core, metrics: &Metrics) {
    let (known, trigger) = (metrics.snapshot.map(|id| id.index), core.raft.trigger());
    if known.is_some_and(|known| known < core.checkpoints.index()) {
        _ = trigger.snapshot().await;
    }
    let unneeded = known.min(core.view.lock().as_ref().map(|view| view.unneeded));
    if let Some(index) = unneeded.filter(|_| unneeded > metrics.purged.map(|id| id.index)) {
        _ = trigger.purge_log(index).await;
    }
}

fn announce(core: &Core, metrics: &Metrics, members: &Members, memory: &mut Memory) {
    let leader = metrics.current_leader.filter(|&id| id != core.id);
    if let Some(name) = leader.and_then(|id| members.names.get(&id))
        && std::mem::replace(&mut memory.leader, leader) != leader
    {
        core.context.notify(Notice::Following(name.clone()));
    }
    if let [voters] = &members.voters[..]
        && !voters.iter().eq(&memory.voters)
    {
        let was_known =
            !std::mem::replace(&mut memory.voters, Vec::from_iter(voters.clone())).is_empty();
        if was_known {
            let mut names: Vec<_> = voters.iter().map(|id| members.names[id].clone()).collect();
            names.sort();
            core.context.notify(Notice::Voters(names));
        }
    }
}
