//! The gets that wait on a queue, indexed so that an arrival visits only those it can satisfy.

use std::{collections::BTreeMap, ops::Bound};

use super::Key;
use crate::handle::HandleId;

/// A waiter's place in line. Waiters with the same wish are neighbours, oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket {
    browses: bool,
    key: Option<Key>,
    number: u64,
}

impl Ticket {
    /// A place just before all that wait for `key`, or with `None` for any message.
    pub(crate) fn before(browses: bool, key: Option<Key>) -> Self {
        Self { browses, key, number: 0 }
    }
}

#[derive(Default)]
pub(crate) struct Waiters {
    line: BTreeMap<Ticket, HandleId>,
    issued: u64,
}

impl Waiters {
    pub(crate) fn is_empty(&self) -> bool {
        self.line.is_empty()
    }

    pub(crate) fn add(&mut self, browses: bool, key: Option<Key>, handle: HandleId) -> Ticket {
        self.issued += 1;
        let ticket = Ticket { browses, key, number: self.issued };
        self.line.insert(ticket, handle);
        ticket
    }

    pub(crate) fn remove(&mut self, ticket: Ticket) {
        self.line.remove(&ticket);
    }

    /// The next waiter with the same wish.
    pub(crate) fn after(&self, ticket: Ticket) -> Option<(Ticket, HandleId)> {
        let (&next, &handle) =
            self.line.range((Bound::Excluded(ticket), Bound::Unbounded)).next()?;
        (next.browses == ticket.browses && next.key == ticket.key).then_some((next, handle))
    }

    pub(crate) fn all(&self) -> Vec<HandleId> {
        self.line.values().copied().collect()
    }
}
