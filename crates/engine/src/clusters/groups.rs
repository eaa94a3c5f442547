//! Keeps together the parts of a group that a channel brings to a gateway.
//!
//! A channel has no handle to bind, and may bring many groups at once, so the way of each is kept
//! here. It is kept after the last part too, since a batch that is backed out comes again.

use std::collections::{BTreeMap, VecDeque};

use mqi::{Descriptor, Id, Name, Reason, consts::*};

use crate::{Engine, OpenRequest, routing::Destination};

/// The oldest group is forgotten beyond this.
const GROUPS_MAX: usize = 10_000;

/// The queue and the queue manager that a group is for, and its id.
type Group = (Name, Name, Id);

#[derive(Default)]
pub(super) struct Groups {
    ways: BTreeMap<Group, Destination>,
    oldest_first: VecDeque<Group>,
}

impl Groups {
    fn keep(&mut self, group: Group, way: Destination) {
        if self.ways.insert(group, way).is_none() {
            self.oldest_first.push_back(group);
        }
        if self.ways.len() > GROUPS_MAX
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.ways.remove(&oldest);
        }
    }
}

impl Engine {
    /// Where a part of a group or of a segmented message goes.
    pub(super) fn choose_for_group(
        &mut self,
        target: &OpenRequest,
        open: &Destination,
        part: &Descriptor,
    ) -> Result<Destination, Reason> {
        let group = (target.name, target.queue_manager, part.group_id);
        let is_first = (part.msg_seq_number, part.offset) == (1, 0);
        let known = (self.clusters.groups.ways.get(&group))
            .filter(|way| way.route().is_some_and(|route| self.follow(route).is_ok()))
            // An id may be used again, long after its member has gone.
            .filter(|way| !is_first || self.is_up(way));
        if let Some(way) = known {
            return Ok(way.clone());
        }
        let way = self.choose(open, true)?;
        self.clusters.groups.keep(group, way.clone());
        Ok(way)
    }

    fn is_up(&self, way: &Destination) -> bool {
        let Destination::Remote(remote) = way else { return true };
        remote.channel.is_some_and(|channel| {
            let state = self.cluster_sender_state(&channel.text());
            ![MQCHS_RETRYING, MQCHS_STOPPED].contains(&state)
                && self.cluster_partner(&channel.text()).is_some()
        })
    }
}
