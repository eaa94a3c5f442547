//! How far a handle has got in a group, or in a message of several segments.

use mqi::{Descriptor, Id, MessageFlags as F, Reason};

use crate::{ConnectionId, Criteria, Engine, Hobj, unit::UnitId};

/// A group or a logical message that a handle has begun and not finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Progress {
    group_id: Id,
    /// The sequence number and the offset of what comes next.
    next: (i32, i32),
    /// Of the last put or get.
    flags: F,
    persistent: bool,
    call: Call,
}

/// How a put or a get was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Call {
    pub(super) logical: bool,
    pub(super) syncpoint: bool,
}

/// A handle's progress, which a backout restores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Orders {
    pub(super) putting: Option<Progress>,
    pub(super) getting: Option<Progress>,
}

impl Progress {
    /// `None` if this message finishes whatever it is part of.
    pub(super) fn after(descriptor: &Descriptor, length: usize, call: Call) -> Option<Self> {
        let (flags, number) = (descriptor.flags(), descriptor.msg_seq_number);
        let next = if is_mid_message(flags) {
            (number, descriptor.offset.saturating_add(length as i32))
        } else if flags.contains(F::MSG_IN_GROUP) && !flags.contains(F::LAST_MSG_IN_GROUP) {
            (number.saturating_add(1), 0)
        } else {
            return None;
        };
        Some(Self {
            group_id: descriptor.group_id,
            next,
            flags,
            persistent: descriptor.is_persistent(),
            call,
        })
    }

    /// Matches only what comes next.
    pub(super) fn criteria(&self) -> Criteria {
        let (number, offset) = self.next;
        Criteria {
            group_id: self.group_id,
            msg_seq_number: Some(number),
            offset: Some(offset),
            ..Criteria::default()
        }
    }

    /// Why stopping here is wrong.
    fn unfinished(&self) -> Reason {
        if is_mid_message(self.flags) { Reason::INCOMPLETE_MSG } else { Reason::INCOMPLETE_GROUP }
    }

    /// Checks the next put, whose persistence is resolved.
    pub(super) fn check_put(&self, descriptor: &Descriptor, call: Call) -> Result<Reason, Reason> {
        let (flags, group_flags) = (descriptor.flags(), F::MSG_IN_GROUP | F::LAST_MSG_IN_GROUP);
        let continues = match is_mid_message(self.flags) {
            true => flags.contains(F::SEGMENT) && flags & group_flags == self.flags & group_flags,
            false => flags.contains(F::MSG_IN_GROUP),
        };
        if continues && descriptor.is_persistent() != self.persistent {
            return self.judge(Reason::INCONSISTENT_PERSISTENCE, call);
        }
        self.check(continues, call)
    }

    /// Checks the next get.
    pub(super) fn check_get(&self, descriptor: &Descriptor, call: Call) -> Result<Reason, Reason> {
        self.check(self.criteria().matches(descriptor), call)
    }

    fn check(&self, continues: bool, call: Call) -> Result<Reason, Reason> {
        match () {
            _ if !continues => self.judge(self.unfinished(), call),
            _ if call.syncpoint != self.call.syncpoint => {
                self.judge(Reason::INCONSISTENT_UOW, call)
            }
            _ => Ok(Reason::NONE),
        }
    }

    /// A fault fails a call in logical order, and is a warning if only the last call was.
    fn judge(&self, fault: Reason, call: Call) -> Result<Reason, Reason> {
        match (call.logical, self.call.logical) {
            (true, _) => Err(fault),
            (false, true) => Ok(fault),
            (false, false) => Ok(Reason::NONE),
        }
    }
}

impl Orders {
    pub(super) fn warning_at_close(&self) -> Reason {
        let open =
            [self.putting, self.getting].into_iter().flatten().find(|open| open.call.logical);
        open.map_or(Reason::NONE, |open| open.unfinished())
    }
}

fn is_mid_message(flags: F) -> bool {
    flags.contains(F::SEGMENT) && !flags.contains(F::LAST_SEGMENT)
}

impl Engine {
    /// Completes a put's flags, and fills in its group, sequence number and offset.
    pub(super) fn number_item(
        &mut self,
        descriptor: &mut Descriptor,
        length: usize,
        logical: bool,
        open: Option<&Progress>,
    ) -> Result<(), Reason> {
        let mut flags = descriptor.flags();
        if flags.bits() & mqi::consts::MQMF_REJECT_UNSUP_MASK & !F::all().bits() != 0 {
            return Err(Reason::MSG_FLAGS_ERROR);
        }
        flags.set(F::MSG_IN_GROUP, flags.intersects(F::MSG_IN_GROUP | F::LAST_MSG_IN_GROUP));
        flags.set(F::SEGMENT, flags.intersects(F::SEGMENT | F::LAST_SEGMENT));
        descriptor.msg_flags = flags.bits();
        if logical {
            descriptor.group_id = open.map_or(Id::NONE, |open| open.group_id);
            (descriptor.msg_seq_number, descriptor.offset) = open.map_or((1, 0), |open| open.next);
        }
        if !flags.intersects(F::all()) {
            descriptor.group_id = Id::NONE;
        } else if descriptor.group_id.is_none() {
            descriptor.group_id = self.new_message_id();
        }
        if !flags.contains(F::MSG_IN_GROUP) {
            descriptor.msg_seq_number = 1;
        }
        if !flags.contains(F::SEGMENT) {
            descriptor.offset = 0;
        } else if descriptor.msg_type != mqi::consts::MQMT_REPORT {
            descriptor.original_length = length as i32;
        }
        match () {
            _ if !(1..=999_999_999).contains(&descriptor.msg_seq_number) => {
                Err(Reason::MSG_SEQ_NUMBER_ERROR)
            }
            _ if !(0..=999_999_999).contains(&descriptor.offset) => Err(Reason::OFFSET_ERROR),
            _ if length == 0 && is_mid_message(flags) => Err(Reason::SEGMENT_LENGTH_ZERO),
            _ => Ok(()),
        }
    }

    /// Moves a handle on, remembering where it was if a backout could undo that.
    pub(super) fn advance(
        &mut self,
        connection: ConnectionId,
        hobj: Hobj,
        syncpoint: bool,
        step: impl FnOnce(&mut Orders),
    ) {
        let caller = &mut self.connections[connection.0];
        let Ok(handle) = caller.handle_mut(hobj) else { return };
        let before = handle.orders;
        step(&mut handle.orders);
        if syncpoint
            && handle.orders != before
            && let Some(unit) = caller.unit
            && !caller.orders_at_start.iter().any(|&(by, saved, _)| (by, saved) == (unit, hobj))
        {
            caller.orders_at_start.push((unit, hobj, before));
            self.units.get_mut(&unit).expect("the unit is open").in_groups.push(connection);
        }
    }

    /// A unit of work has ended, by whoever's call. A backout returns handles to their places.
    pub(crate) fn end_orders(&mut self, unit: UnitId, connections: &[ConnectionId], commit: bool) {
        for connection in connections {
            let Some(caller) = self.connections.get_mut(connection.0) else { continue };
            let saved = caller.orders_at_start.extract_if(.., |&mut (by, ..)| by == unit);
            for (_, hobj, orders) in saved.collect::<Vec<_>>() {
                if !commit && let Ok(handle) = caller.handle_mut(hobj) {
                    handle.orders = orders;
                }
            }
        }
    }
}
