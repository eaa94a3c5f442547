//! Finds the message that a get would return.

use std::sync::Arc;

use mqi::Token;

use super::{Criteria, Marker, Position, Queue, claims::Claims};
use crate::{Message, PageId, handle::HandleId};

pub(crate) struct Search<'a> {
    pub(crate) handle: HandleId,
    pub(crate) criteria: &'a Criteria,
    pub(crate) from: Position,
    /// Passes over messages that the handle has marked.
    pub(crate) unmarked: bool,
    /// With `unmarked`, also over those that its fellows have.
    pub(crate) co_op: bool,
}

pub(crate) enum Found {
    /// It is resident. It may have expired.
    Message(Position),
    Nothing,
    Cold(PageId),
    Unjudged(Vec<(Position, Arc<Message>)>),
}

impl Search<'_> {
    fn hides(&self, claims: &Claims, position: Position) -> bool {
        claims.is_locked_against(position, self.handle)
            || self.unmarked
                && (claims.is_marked(position, Marker::Handle(self.handle))
                    || self.co_op && claims.is_marked(position, Marker::CoOp))
    }
}

impl Queue {
    pub(crate) fn find(&mut self, search: &Search) -> Found {
        let criteria = search.criteria;
        if criteria.token != Token::NONE {
            let position = Position::of_token(criteria.token, self.id);
            let position = position.filter(|&position| position >= search.from);
            return position.and_then(|at| self.examine(search, at)).unwrap_or(Found::Nothing);
        }
        if !criteria.is_indexed() {
            let scan = self.scans.entry(search.handle).or_default();
            let hidden = |position| search.hides(&self.claims, position);
            return scan.find(&self.messages, criteria, search.from, hidden);
        }
        let keys = self.messages.keys.of_criteria(criteria);
        let mut from = search.from;
        loop {
            let next = match keys {
                [None, None, None, None] => self.messages.next_available(from),
                _ => self.messages.next_with(keys, from),
            };
            let Some(position) = next else { return Found::Nothing };
            if let Some(found) = self.examine(search, position) {
                return found;
            }
            from = position.plus(1);
        }
    }

    /// `None` if the message at `position` is not the one.
    pub(crate) fn examine(&self, search: &Search, position: Position) -> Option<Found> {
        if search.hides(&self.claims, position) {
            return None;
        }
        match self.messages.get(position)? {
            Ok(entry) => (search.criteria.matches(&entry.message.descriptor))
                .then_some(Found::Message(position)),
            Err(page) => Some(Found::Cold(page)),
        }
    }
}
