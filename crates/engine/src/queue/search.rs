//! Finds the message that a get would return.

use mqi::{Id, Token};
use selector::Selector;

use super::{
    Criteria, Entry, Key, Marker, Position, Queue, Wholeness,
    claims::Claims,
    messages::Messages,
    scan::{Batch, suits},
};
use crate::{Need, handle::HandleId};

pub(crate) struct Search<'a> {
    pub(crate) handle: HandleId,
    pub(crate) criteria: &'a Criteria,
    pub(crate) selector: Option<&'a Selector>,
    pub(crate) wholeness: Wholeness,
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
    Need(Need),
    Unjudged(Batch),
}

impl Search<'_> {
    fn hides(
        &self,
        claims: &Claims,
        messages: &Messages,
        position: Position,
        judged: &mut Option<(Id, bool)>,
    ) -> bool {
        claims.is_locked_against(position, self.handle)
            || self.wholeness != Wholeness::default()
                && !messages.items.suits(position, self.wholeness, judged)
            || self.unmarked
                && (claims.is_marked(position, Marker::Handle(self.handle))
                    || self.co_op && claims.is_marked(position, Marker::CoOp))
    }
}

impl Queue {
    pub(crate) fn find(&mut self, search: &Search) -> Found {
        let (criteria, wanted, mut judged) = (search.criteria, search.wholeness, None);
        if wanted != Wholeness::default()
            && let Some(page) = self.messages.page_to_list()
        {
            return Found::Need(Need::Page(page));
        }
        let mut within = search.from..Position::MAX;
        if criteria.token != Token::NONE {
            let position = Position::of_token(criteria.token, self.id);
            let Some(at) = position.filter(|&position| position >= search.from) else {
                return Found::Nothing;
            };
            let entry = self.messages.get(at).and_then(Result::ok);
            if search.selector.zip(entry).is_none_or(|(selector, Entry { message, .. })| {
                selector.is_quick(&message.descriptor, &message.data)
            }) {
                return self.examine(search, at).unwrap_or(Found::Nothing);
            }
            within = at..at.plus(1);
        }
        if search.selector.is_some() || !criteria.is_indexed() {
            let scan = self.scans.entry(search.handle).or_default();
            let hidden =
                |position| search.hides(&self.claims, &self.messages, position, &mut judged);
            return scan.find(&self.messages, criteria, within, hidden);
        }
        let (keys, mut from) = (Key::of_criteria(criteria), search.from);
        loop {
            let position = match self.messages.next_with(self.id, criteria, keys, from) {
                Ok(Some(position)) => position,
                Ok(None) => return Found::Nothing,
                Err(lookup) => return Found::Need(Need::Lookup(lookup)),
            };
            match self.examine_among(search, position, &mut judged) {
                Some(Found::Need(Need::Page(page))) if keys != [None; 4] => {
                    let wanted = self.messages.paged_index.neighbours(Key::wish(keys), position);
                    return Found::Need(Need::Messages(page, wanted));
                }
                Some(found) => return found,
                None => {}
            }
            from = position.plus(1);
        }
    }

    /// `None` if the message at `position` is not the one.
    pub(crate) fn examine(&self, search: &Search, position: Position) -> Option<Found> {
        self.examine_among(search, position, &mut None)
    }

    fn examine_among(
        &self,
        search: &Search,
        position: Position,
        judged: &mut Option<(Id, bool)>,
    ) -> Option<Found> {
        if search.hides(&self.claims, &self.messages, position, judged) {
            return None;
        }
        match self.messages.get(position)? {
            Ok(entry) => {
                let backouts = self.messages.backout_count(position);
                suits(search.criteria, search.selector, &entry.message, backouts)
                    .then_some(Found::Message(position))
            }
            Err(page) => Some(Found::Need(Need::Page(page))),
        }
    }
}
