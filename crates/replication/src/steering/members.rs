//! Brings the group's members into line with the leader's settings, one safe step at a time.
//!
//! An instance with a store that the group does not know, whether new, wiped or rebuilt, first
//! learns without a vote. Only when it has caught up does it take the place of its former self.

use std::collections::BTreeSet;

use super::View;
use crate::{
    Settings,
    format::{Members, NodeId},
};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Step {
    AddLearner(NodeId, String),
    RemoveLearner(NodeId),
    SetVoters(BTreeSet<NodeId>),
}

pub(super) fn next_step(settings: &Settings, members: &Members, view: &View) -> Option<Step> {
    let voters = members.voters.last()?;
    if members.voters.len() > 1 {
        // An earlier leader got half way.
        return Some(Step::SetVoters(voters.clone()));
    }
    let is_wanted =
        |id: &NodeId| voters.contains(id) || view.seats.iter().any(|seat| seat.id == *id);
    if let Some(&stale) = members.names.keys().find(|id| !is_wanted(id)) {
        return Some(Step::RemoveLearner(stale));
    }
    if let Some(seat) = view.seats.iter().find(|seat| !members.names.contains_key(&seat.id)) {
        return Some(Step::AddLearner(seat.id, seat.name.clone()));
    }
    let voter_for = |name: &String| {
        let ready = view.seats.iter().find(|seat| seat.name == *name && seat.has_caught_up());
        let present = || voters.iter().copied().find(|id| members.names[id] == *name);
        ready.map(|seat| seat.id).or_else(present)
    };
    let wanted: BTreeSet<_> = settings
        .instances
        .iter()
        .map(|instance| voter_for(&instance.name))
        .collect::<Option<_>>()?;
    let ready = view.seats.iter().filter(|seat| seat.has_caught_up()).count();
    (wanted != *voters && ready > wanted.len() / 2).then_some(Step::SetVoters(wanted))
}
