//! Browse locks and marks. They last no longer than the message stays available.

use std::collections::BTreeMap;

use super::Position;
use crate::{Time, handle::HandleId};

/// Who a mark is for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Marker {
    /// Every handle that was opened to co-operate.
    CoOp,
    Handle(HandleId),
}

#[derive(Default)]
pub(crate) struct Claims {
    locks: BTreeMap<Position, HandleId>,
    /// With the time at which each lapses.
    marks: BTreeMap<(Position, Marker), Time>,
}

impl Claims {
    pub(crate) fn lock(&mut self, position: Position, handle: HandleId) {
        self.locks.insert(position, handle);
    }

    /// Returns whether the handle held that lock.
    pub(crate) fn unlock(&mut self, position: Position, handle: HandleId) -> bool {
        self.locks.get(&position) == Some(&handle) && self.locks.remove(&position).is_some()
    }

    pub(crate) fn is_locked_against(&self, position: Position, handle: HandleId) -> bool {
        self.locks.get(&position).is_some_and(|&holder| holder != handle)
    }

    pub(crate) fn mark(&mut self, position: Position, marker: Marker, until: Time) {
        self.marks.insert((position, marker), until);
    }

    /// Returns whether there was such a mark.
    pub(crate) fn unmark(&mut self, position: Position, marker: Marker) -> bool {
        self.marks.remove(&(position, marker)).is_some()
    }

    pub(crate) fn is_marked(&self, position: Position, marker: Marker) -> bool {
        self.marks.contains_key(&(position, marker))
    }

    /// Removes a co-operative mark if its time is up, and returns whether it did.
    pub(crate) fn lapse(&mut self, position: Position, now: Time) -> bool {
        self.marks.get(&(position, Marker::CoOp)).is_some_and(|&until| until <= now)
            && self.unmark(position, Marker::CoOp)
    }

    pub(crate) fn set_back(&mut self, ms: u64) {
        self.marks.values_mut().for_each(|until| until.set_back(ms));
    }

    pub(crate) fn unmark_all(&mut self, marker: Marker) {
        self.marks.retain(|&(_, owner), _| owner != marker);
    }

    /// Drops every claim on a message that has been taken.
    pub(crate) fn release(&mut self, position: Position) {
        self.locks.remove(&position);
        while let Some((&key, _)) = self.marks.range((position, Marker::CoOp)..).next()
            && key.0 == position
        {
            self.marks.remove(&key);
        }
    }
}
