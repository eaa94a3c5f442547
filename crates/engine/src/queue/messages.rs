//! The messages that a get may take, wherever they are.
//!
//! Such a message is either *resident*, with an entry here, or *cold*, with only a bit in its
//! page's summary. A message in a unit of work is neither: the unit holds it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{
    Criteria, Key, Keys, Position, Summary,
    criteria::Kinds,
    items::Items,
    paged_index::{PagedIndex, Worth},
    pages::Pages,
    position::LANES,
};
use crate::{Lookup, Lsn, Message, Page, PageId, QueueId, Time, paging::Address};

pub(crate) struct Entry {
    pub(crate) message: Arc<Message>,
    /// The record that made it available. Nobody is shown it before that is durable.
    pub(crate) visible_at: Lsn,
}

pub(crate) struct Messages {
    resident: BTreeMap<Position, Entry>,
    pages: Pages,
    /// Of resident messages, by the kinds of key that a get has ever asked for.
    index: BTreeSet<(Key, Position)>,
    asked_for: Kinds,
    pub(crate) paged_index: PagedIndex,
    /// Always lists resident messages.
    pub(crate) items: Items,
    /// Whether `items` lists cold messages too. It does once a get has asked about whole groups.
    list_cold: bool,
    /// Once a message is in memory it stays there.
    pinned: bool,
    /// Of resident messages.
    expiries: BTreeSet<(Time, Position)>,
    /// Only counts above zero.
    pub(crate) backouts: BTreeMap<Position, i32>,
    /// For each lane, a position above all that were given out.
    next: [Position; LANES],
    /// For each lane, where the last checkpoint stopped. Messages before it have pages.
    paged_below: [Position; LANES],
}

impl Messages {
    pub(super) fn new(pinned: bool) -> Self {
        let starts = std::array::from_fn(|lane| Position::first(lane, 0));
        Self {
            resident: BTreeMap::new(),
            pages: Pages::default(),
            index: BTreeSet::new(),
            asked_for: Kinds::default(),
            paged_index: PagedIndex::default(),
            list_cold: false,
            items: Items::default(),
            pinned,
            expiries: BTreeSet::new(),
            backouts: BTreeMap::new(),
            next: starts,
            paged_below: starts,
        }
    }

    pub(crate) fn next_position(&self, priority: i32, run: u64) -> Position {
        let lane = Position::lane_of(priority);
        self.next[lane].max(Position::first(lane, run))
    }

    /// Notes that a position was given out. Returns false if it, or a later one, already was.
    pub(crate) fn reserve(&mut self, position: Position) -> bool {
        let next = self.next.get_mut(position.lane()).filter(|next| **next <= position);
        next.map(|next| *next = position.plus(1)).is_some()
    }

    pub(super) fn insert(&mut self, position: Position, entry: Option<Entry>) {
        let Some(entry) = entry else {
            // Its expiry is not known, so the next sweep will look.
            return self.pages.cool(position, false, Time(0));
        };
        for key in self.keys_of(&entry.message).into_iter().flatten() {
            self.index.insert((key, position));
        }
        self.items.insert(position, &entry.message.descriptor, entry.message.data.len());
        if entry.message.expires_at != Time::NEVER {
            self.expiries.insert((entry.message.expires_at, position));
        }
        self.resident.insert(position, entry);
    }

    /// Hides a message from getters. Returns `None` if it was not available, and otherwise the
    /// message unless it can be read from a page.
    pub(crate) fn take(&mut self, position: Position) -> Option<Option<Arc<Message>>> {
        self.items.remove(position);
        match self.remove_resident(position) {
            Some(message) => Some((!self.is_on_disk(position)).then_some(message)),
            None => self.pages.warm(position).then_some(None),
        }
    }

    /// Drops what is left of a message that was taken. Returns its page if that is now empty.
    pub(crate) fn forget(&mut self, position: Position) -> Option<PageId> {
        self.backouts.remove(&position);
        self.pages.forget(position)
    }

    pub(crate) fn clear(&mut self) {
        *self = Self {
            next: self.next,
            paged_below: self.next,
            asked_for: self.asked_for,
            ..Self::new(self.pinned)
        };
    }

    pub(crate) fn backout_count(&self, position: Position) -> i32 {
        self.backouts.get(&position).copied().unwrap_or(0)
    }

    /// A page to load before `items` knows of every message. From now on it will not forget them.
    pub(crate) fn page_to_list(&mut self) -> Option<PageId> {
        self.list_cold = true;
        self.pages.cold_page(self.pages.next_unlisted(Position::MIN)?)
    }

    pub(crate) fn first_cold_page(&self) -> Option<PageId> {
        self.pages.cold_page(self.pages.next_cold(Position::MIN)?)
    }

    /// An available message, or the page to load for it.
    pub(crate) fn get(&self, position: Position) -> Option<Result<&Entry, PageId>> {
        self.resident.get(&position).map(Ok).or_else(|| self.pages.cold_page(position).map(Err))
    }

    /// When the oldest available message was put, as far as can be told without reading a page.
    pub(crate) fn oldest(&self) -> Option<Time> {
        let heads = (0..LANES).filter_map(|lane| self.next_available(Position::first(lane, 0)));
        let put_at = |head| match self.resident.get(&head) {
            Some(entry) => Some(entry.message.put_at),
            None => self.pages.put_at(head),
        };
        heads.filter_map(put_at).min()
    }

    /// The first available message at or after `from`.
    pub(super) fn next_available(&self, from: Position) -> Option<Position> {
        let resident = self.resident.range(from..).next().map(|(&position, _)| position);
        resident.into_iter().chain(self.pages.next_cold(from)).min()
    }

    /// The first available message at or after `from` that has a get's keys, or the search of the
    /// disk that would tell.
    pub(super) fn next_with(
        &mut self,
        queue: QueueId,
        criteria: &Criteria,
        keys: Keys,
        from: Position,
    ) -> Result<Option<Position>, Box<Lookup>> {
        let mut others = keys.into_iter().flatten();
        let Some(first) = others.next() else { return Ok(self.next_available(from)) };
        self.index_by(keys);
        let resident = (self.index.range((first, from)..=(first, Position::MAX)))
            .map(|&(_, position)| position)
            .find(|&position| others.clone().all(|key| self.index.contains(&(key, position))));
        let end = resident.unwrap_or(Position::MAX);
        let Some(start) = self.pages.next_cold(from).filter(|&start| start < end) else {
            return Ok(resident);
        };
        let worth = |position| match self.resident.get(&position) {
            Some(entry) if criteria.matches(&entry.message.descriptor) => Worth::Later,
            None if self.pages.cold_page(position).is_some() => Worth::Cold,
            None if self.pages.is_live(position) => Worth::Later,
            _ => Worth::Nothing,
        };
        Ok(self
            .paged_index
            .first_cold(queue, (Key::wish(keys), first), start..end, worth)?
            .or(resident))
    }

    /// An expired message, or a page that may hold one.
    pub(crate) fn expired(&self, now: Time) -> Option<Result<Position, PageId>> {
        match self.expiries.first() {
            Some(&(expires_at, position)) if expires_at <= now => Some(Ok(position)),
            _ => self.pages.expired(now).map(Err),
        }
    }

    /// The keys by which a get might want a message.
    pub(crate) fn keys_of(&self, message: &Message) -> Keys {
        self.asked_for.of(&message.descriptor)
    }

    /// From now on, indexes messages by keys like these. Most queues are only ever read in order.
    pub(crate) fn index_by(&mut self, keys: Keys) {
        let kinds = self.asked_for.with(keys);
        if std::mem::replace(&mut self.asked_for, kinds) != kinds {
            let keyed = self.resident.iter().flat_map(|(&position, entry)| {
                kinds
                    .of(&entry.message.descriptor)
                    .into_iter()
                    .flatten()
                    .map(move |key| (key, position))
            });
            self.index = keyed.collect();
        }
    }

    fn remove_resident(&mut self, position: Position) -> Option<Arc<Message>> {
        let message = self.resident.remove(&position)?.message;
        for key in self.keys_of(&message).into_iter().flatten() {
            self.index.remove(&(key, position));
        }
        if message.expires_at != Time::NEVER {
            self.expiries.remove(&(message.expires_at, position));
        }
        Some(message)
    }
}

/// Moving between memory and pages.
impl Messages {
    pub(crate) fn pages(&self) -> impl Iterator<Item = &Summary> {
        self.pages.summaries()
    }

    pub(crate) fn has_page(&self, position: Position) -> bool {
        self.pages.is_live(position)
    }

    /// Whether a message that is resident or has a page survives a restart.
    pub(crate) fn is_durable(&self, position: Position) -> bool {
        self.resident
            .get(&position)
            .map_or_else(|| self.pages.is_durable(position), |entry| entry.message.is_durable())
    }

    /// Whether the message may be dropped from memory and read again.
    pub(crate) fn is_on_disk(&self, position: Position) -> bool {
        !self.pinned && self.pages.is_on_disk(position)
    }

    /// The resident messages that have no page. The caller gives them one.
    pub(crate) fn take_unpaged(&mut self) -> Vec<(Position, Arc<Message>)> {
        let lanes = std::mem::replace(&mut self.paged_below, self.next).into_iter().zip(self.next);
        lanes
            .flat_map(|(from, to)| self.resident.range(from..to))
            .map(|(&position, entry)| (position, Arc::clone(&entry.message)))
            .collect()
    }

    pub(crate) fn add_page(&mut self, page: &Page) {
        self.pages.add(page);
    }

    /// Takes back a page from a checkpoint. Returns false if it is out of order.
    pub(crate) fn restore_page(&mut self, summary: Summary) -> bool {
        if !summary.positions().all(|position| self.reserve(position)) {
            return false;
        }
        self.paged_below = self.next;
        self.pages.restore(summary);
        true
    }

    /// Notes that a page is on disk. Returns whether it is live and is the first of the queue.
    pub(crate) fn page_written(&mut self, address: Address) -> bool {
        if self.pages.summary(address).is_some() {
            self.pages.set_written(address.start);
        }
        self.pages().next().is_some_and(|first| first.id == address.id)
    }

    /// Makes a page's cold messages resident. Returns whether the page is live.
    pub(crate) fn load(
        &mut self,
        address: Address,
        messages: Vec<(Position, Arc<Message>)>,
        visible_at: Lsn,
    ) -> bool {
        if self.pages.summary(address).is_none() {
            return false;
        }
        for (position, message) in messages {
            if self.pages.warm(position) {
                self.insert(position, Some(Entry { message, visible_at }));
            }
        }
        true
    }

    /// Makes a written page's resident messages cold.
    pub(crate) fn evict(&mut self, address: Address) {
        let Some(summary) = self.pages.summary(address).filter(|_| !self.pinned) else { return };
        let positions: Vec<_> = summary.positions().collect();
        for position in positions {
            if let Some(message) = self.remove_resident(position) {
                if !self.list_cold {
                    self.items.remove(position);
                }
                self.pages.cool(position, self.list_cold, message.expires_at);
            }
        }
    }
}
