//! Retained publications. Their queue is kept in memory, so subscribing never waits for the disk.

use std::{ops::Bound, sync::Arc};

use bytes::Bytes;
use mqi::{Descriptor, Id, Reason};

use super::{Pattern, publish::Published};
use crate::{
    Engine, Lsn, Message, Note, PageId, Position, QueueId, Time, routing::Plan, timers::Timer,
};

pub(crate) const RETAINED_QUEUE: &str = "SYSTEM.RETAINED.PUB.QUEUE";

impl Engine {
    /// A page of retained publications that is not in memory. After [`start`](Self::start),
    /// [`supply`](Self::supply) these until there is none.
    pub fn retained_page_needed(&self) -> Option<PageId> {
        self.queues[&self.catalog.local_queue(RETAINED_QUEUE)?].messages.first_cold_page()
    }

    /// CLEAR TOPICSTR: discards the retained publications of the topics that match, if any.
    pub fn clear_retained(&mut self, now: Time, topics: &str) {
        let Some(queue) = self.catalog.local_queue(RETAINED_QUEUE) else { return };
        let pattern = Pattern::of_levels(topics);
        let matching = self.retained_matching(&pattern).map(|(_, position)| position);
        for position in matching.collect::<Vec<_>>() {
            self.discard(now, queue, position);
        }
    }

    pub(super) fn plan_retention(
        &mut self,
        plan: &mut Plan,
        topic: &Arc<str>,
        descriptor: &Descriptor,
        data: &Bytes,
    ) -> Result<(), Reason> {
        let replaces = self.topics.retained.contains_key(topic);
        let queue =
            self.catalog.local_queue(RETAINED_QUEUE).map(|id| &self.queues[&id]).filter(|queue| {
                let settings = &queue.settings;
                !settings.put_inhibited
                    && data.len() <= settings.message_bytes_max
                    && (replaces || queue.depth.total() < settings.depth_max)
            });
        let queue = queue.ok_or(Reason::PUT_NOT_RETAINED)?.id;
        let message = Message::new(plan.now, descriptor.clone(), data.clone());
        plan.place(queue, message, Some(Note::Retained { topic: Arc::clone(topic) }));
        Ok(())
    }

    /// Makes a committed publication its topic's retained one, unless a later one already is.
    pub(crate) fn adopt_retained(&mut self, now: Time, id: QueueId, position: Position) {
        let Some(queue) = self.queues.get(&id) else { return };
        let Some(Note::Retained { topic }) = queue.notes.get(&position) else { return };
        if queue.messages.get(position).is_some_and(|entry| entry.is_err()) {
            self.timers.set(now, Timer::LoadRetained);
        }
        let current = self.topics.retained.entry(Arc::clone(topic)).or_insert(position);
        if *current != position {
            let (older, newer) = (position.min(*current), position.max(*current));
            *current = newer;
            self.discard(now, id, older);
        }
    }

    /// Sends a subscriber the retained publications that suit it, all or none. Returns how many,
    /// and what to wait for.
    pub(crate) fn send_retained(&mut self, now: Time, id: Id) -> Result<(usize, Lsn), Reason> {
        let mut plan = Plan::new(now);
        let mut count = 0;
        let metadata = self.metadata_for(now, &id).into_iter();
        let metadata = metadata.map(|(topic, message)| (topic.into(), Arc::new(message)));
        for (topic, message) in self.retained_for(now, &id).into_iter().chain(metadata) {
            let descriptor =
                Descriptor { expiry: message.expiry_left(now), ..message.descriptor.clone() };
            let published = Published::new(&topic, true, &descriptor, &message.data);
            let sent = self.plan_retained_copy(&mut plan, id, published);
            count += usize::from(sent.map_err(|_| Reason::RETAINED_NOT_DELIVERED)?);
        }
        Ok((count, self.carry_out(plan, None)))
    }

    fn retained_for(&self, now: Time, id: &Id) -> Vec<(Arc<str>, Arc<Message>)> {
        let Some(queue) = self.catalog.local_queue(RETAINED_QUEUE) else { return Vec::new() };
        let (subscriber, messages) = (self.subscription(id), &self.queues[&queue].messages);
        self.retained_matching(&subscriber.pattern)
            .filter(|(topic, _)| subscriber.reaches(self.topics.settings(topic).blocked_levels))
            .filter_map(|(topic, position)| {
                Some((Arc::clone(topic), Arc::clone(&messages.get(position)?.ok()?.message)))
            })
            .filter(|(_, message)| message.expires_at > now)
            .collect()
    }

    fn retained_matching(&self, pattern: &Pattern) -> impl Iterator<Item = (&Arc<str>, Position)> {
        let root = pattern.root();
        (self.topics.retained.range::<str, _>((Bound::Included(&*root), Bound::Unbounded)))
            .take_while(move |(topic, _)| topic.starts_with(&root))
            .filter(|(topic, _)| pattern.matches(topic))
            .map(|(topic, &position)| (topic, position))
    }

    /// Removes a retained publication, unless an application has got it from its queue.
    fn discard(&mut self, now: Time, queue: QueueId, position: Position) {
        if self.queues[&queue].messages.get(position).is_some() {
            let mut plan = Plan::new(now);
            plan.take(queue, position);
            // Whoever is next shown a retained publication must not see the old one come back.
            let lsn = self.carry_out(plan, None);
            self.journal.raise_barrier(lsn);
        }
    }
}
