//! Searches that no index can answer.
//!
//! The engine hands out a batch of [`Candidates`], which the caller judges with no lock held. A
//! [`Scan`] remembers the verdicts, so each message is judged once however often the handle asks.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use mqi::Descriptor;
use selector::Selector;

use super::{Criteria, Found, Position, messages::Messages};
use crate::{Message, Need, QueueId, handle::HandleId};

/// The most messages in a batch.
const BATCH_MAX: usize = 128;

/// What one handle has learnt about a stretch of its queue.
#[derive(Default)]
pub(crate) struct Scan {
    criteria: Criteria,
    /// Every message in here was rejected, except those in `open`.
    seen: Range<Position>,
    /// True for a message that was accepted, false for one that awaits a verdict.
    open: BTreeMap<Position, bool>,
    /// How many joined `open` since the handle last looked.
    arrivals: usize,
}

/// Messages to examine for a get.
#[derive(Debug)]
pub struct Candidates {
    pub(crate) queue: QueueId,
    pub(crate) handle: HandleId,
    pub(crate) selector: Option<Arc<Selector>>,
    pub(crate) batch: Batch,
}

#[derive(Debug)]
pub(crate) struct Batch {
    criteria: Criteria,
    /// With their backout counts.
    messages: Vec<(Position, Arc<Message>, i32)>,
}

/// Which [`Candidates`] suit the get.
#[derive(Debug)]
pub struct Verdicts {
    pub(crate) queue: QueueId,
    pub(crate) handle: HandleId,
    /// The handle may have been closed meanwhile, and its number given to one with another selector.
    pub(crate) selector: Option<Arc<Selector>>,
    criteria: Criteria,
    suits: Vec<(Position, bool)>,
}

impl Candidates {
    /// How much data there is to examine.
    pub fn bytes(&self) -> usize {
        self.batch.messages.iter().map(|(_, message, _)| message.bytes()).sum()
    }

    /// Examines each message.
    pub(crate) fn judge(self) -> Verdicts {
        let Self { queue, handle, selector, batch: Batch { criteria, messages } } = self;
        let verdict = |(position, message, backouts): (_, Arc<_>, _)| {
            (position, suits(&criteria, selector.as_deref(), &message, backouts))
        };
        let suits = messages.into_iter().map(verdict).collect();
        Verdicts { queue, handle, selector, criteria, suits }
    }
}

pub(super) fn suits(
    criteria: &Criteria,
    selector: Option<&Selector>,
    message: &Message,
    backout_count: i32,
) -> bool {
    criteria.matches(&message.descriptor)
        && selector.is_none_or(|selector| {
            selector.matches(
                &Descriptor { backout_count, ..message.descriptor.clone() },
                message.data.front(),
            )
        })
}

impl Scan {
    /// Notes a message that became available, perhaps behind the scan.
    pub(super) fn arrived(&mut self, position: Position) {
        if !self.seen.contains(&position) {
            return;
        }
        self.open.insert(position, false);
        self.arrivals += 1;
        // A handle that is not getting must not collect every message that passes through.
        if self.arrivals > 8 * BATCH_MAX {
            self.seen.end = self.open.first_key_value().map_or(position, |(&first, _)| first);
            self.open.clear();
            self.arrivals = 0;
        }
    }

    pub(crate) fn accept(&mut self, verdicts: Verdicts) {
        if verdicts.criteria != self.criteria {
            return;
        }
        for (position, suits) in verdicts.suits {
            if suits {
                self.open.entry(position).and_modify(|accepted| *accepted = true);
            } else {
                self.open.remove(&position);
            }
        }
    }

    /// The first accepted message `within` a stretch that is not `hidden`, or what is needed to
    /// find it.
    pub(super) fn find(
        &mut self,
        messages: &Messages,
        criteria: &Criteria,
        within: Range<Position>,
        mut hidden: impl FnMut(Position) -> bool,
    ) -> Found {
        self.aim(criteria, within.start);
        let mut batch = Vec::new();
        let mut next = within.start;
        while batch.len() < BATCH_MAX
            && let Some((position, accepted)) = self.next_open(messages, next)
            && position < within.end
        {
            next = position.plus(1);
            match messages.get(position) {
                None => _ = self.open.remove(&position),
                Some(_) if hidden(position) => {}
                Some(Ok(entry)) if !accepted => batch.push((
                    position,
                    Arc::clone(&entry.message),
                    messages.backout_count(position),
                )),
                Some(_) if !batch.is_empty() => break,
                Some(Ok(_)) => return Found::Message(position),
                Some(Err(page)) => return Found::Need(Need::Page(page)),
            }
        }
        if batch.is_empty() {
            Found::Nothing
        } else {
            Found::Unjudged(Batch { criteria: criteria.clone(), messages: batch })
        }
    }

    /// Keeps only what is known of `criteria` from `from` on.
    fn aim(&mut self, criteria: &Criteria, from: Position) {
        if *criteria != self.criteria || !(self.seen.start..=self.seen.end).contains(&from) {
            *self = Self { criteria: criteria.clone(), seen: from..from, ..Self::default() };
        } else if from > self.seen.start {
            self.open = self.open.split_off(&from);
            self.seen.start = from;
        }
        self.arrivals = 0;
    }

    /// The next message that has not been rejected, going past the end of the scan if need be.
    fn next_open(&mut self, messages: &Messages, from: Position) -> Option<(Position, bool)> {
        if let Some((&position, &accepted)) = self.open.range(from..).next() {
            return Some((position, accepted));
        }
        let position = messages.next_available(self.seen.end)?;
        self.seen.end = position.plus(1);
        self.open.insert(position, false);
        Some((position, false))
    }
}
