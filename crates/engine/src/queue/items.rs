//! The messages of a queue that are in groups or are segments, by their place in the whole.

use std::collections::BTreeMap;

use mqi::{Descriptor, Id, MessageFlags};

use super::Position;

/// A group, a message in it, and an offset in that.
type Place = (Id, i32, i32);

#[derive(Default)]
pub(crate) struct Items {
    by_place: BTreeMap<(Place, Position), (usize, MessageFlags)>,
    places: BTreeMap<Position, Place>,
}

/// What a get asks of a message's place among its fellows.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Wholeness {
    pub(crate) starts_group: bool,
    pub(crate) starts_message: bool,
    pub(crate) whole_group: bool,
    pub(crate) whole_message: bool,
}

impl Items {
    pub(super) fn insert(&mut self, position: Position, descriptor: &Descriptor, length: usize) {
        let flags = descriptor.flags();
        if flags.intersects(MessageFlags::MSG_IN_GROUP | MessageFlags::SEGMENT) {
            let place = (descriptor.group_id, descriptor.msg_seq_number, descriptor.offset);
            self.by_place.insert((place, position), (length, flags));
            self.places.insert(position, place);
        }
    }

    pub(super) fn remove(&mut self, position: Position) {
        if let Some(place) = self.places.remove(&position) {
            self.by_place.remove(&(place, position));
        }
    }

    /// The segments of the logical message that starts at `first`, if all are here.
    pub(crate) fn segments(&self, first: Position) -> Option<Vec<Position>> {
        let Some(&(group, number, _)) = self.places.get(&first) else { return Some(vec![first]) };
        let mut positions = vec![first];
        let (length, flags) = self.by_place[&((group, number, 0), first)];
        if !ends_message(flags) {
            self.walk(group, number, i32::try_from(length).ok()?, |position| {
                positions.push(position)
            })?;
        }
        Some(positions)
    }

    /// `judged` remembers the last group, since a search meets its members one after another.
    pub(super) fn suits(
        &self,
        position: Position,
        wanted: Wholeness,
        judged: &mut Option<(Id, bool)>,
    ) -> bool {
        let Some(&(group, number, offset)) = self.places.get(&position) else { return true };
        if wanted.starts_group && (number, offset) != (1, 0) || wanted.starts_message && offset != 0
        {
            return false;
        }
        if wanted.whole_group {
            let known = judged.filter(|&(id, _)| id == group);
            return judged.insert(known.unwrap_or_else(|| (group, self.is_whole(group)))).1;
        }
        !wanted.whole_message || self.walk(group, number, 0, drop).is_some()
    }

    fn is_whole(&self, group: Id) -> bool {
        // The usual case of a group that is still arriving needs no walk.
        let end = ((group, i32::MAX, i32::MAX), Position::MAX);
        let last = self.by_place.range(..=end).next_back();
        last.is_some_and(|(_, &(_, flags))| ends_message(flags) && ends_group(flags))
            && (1..=i32::MAX).map_while(|number| self.walk(group, number, 0, drop)).any(ends_group)
    }

    /// Visits a message's segments from `offset` on. Returns the flags of the last, if all are here.
    fn walk(
        &self,
        group: Id,
        number: i32,
        mut offset: i32,
        mut visit: impl FnMut(Position),
    ) -> Option<MessageFlags> {
        loop {
            let place = (group, number, offset);
            let (&(_, position), &(length, flags)) =
                self.by_place.range((place, Position::MIN)..=(place, Position::MAX)).next()?;
            visit(position);
            if ends_message(flags) {
                return Some(flags);
            }
            offset =
                offset.checked_add(i32::try_from(length).ok().filter(|&length| length > 0)?)?;
        }
    }
}

fn ends_message(flags: MessageFlags) -> bool {
    !flags.contains(MessageFlags::SEGMENT) || flags.contains(MessageFlags::LAST_SEGMENT)
}

fn ends_group(flags: MessageFlags) -> bool {
    !flags.contains(MessageFlags::MSG_IN_GROUP) || flags.contains(MessageFlags::LAST_MSG_IN_GROUP)
}
