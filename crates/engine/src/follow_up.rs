//! What a call sets in motion, and does once its own changes are complete.

use crate::{Engine, Position, QueueId, Time, monitoring::Event};

pub(crate) enum FollowUp {
    /// A message may now suit a waiting get.
    Offer(QueueId, Position),
    /// A message returned to a queue that treats such messages specially.
    BackedOut(QueueId, Position),
    /// A retained publication was committed.
    Retain(QueueId, Position),
    Trigger(QueueId),
    /// A queue was too full for a put.
    Full(QueueId),
    Event(Box<Event>),
}

impl Engine {
    /// Ends every call that changes anything. So one who is woken by a commit sees all of it.
    pub(crate) fn settle(&mut self, now: Time) {
        while let Some(follow_up) = self.follow_ups.pop_front() {
            match follow_up {
                FollowUp::Offer(queue, position) => self.offer(now, queue, position),
                FollowUp::BackedOut(queue, position) => self.after_backout(now, queue, position),
                FollowUp::Retain(queue, position) => self.adopt_retained(now, queue, position),
                FollowUp::Trigger(queue) => self.send_trigger_message(now, queue),
                FollowUp::Full(queue) => self.watch_full(now, queue),
                FollowUp::Event(event) => self.send_event(now, &event),
            }
        }
    }

    /// On a replica, at a checkpoint: drops what replay has left to do and a restart would not know
    /// of. The active instance has done it, and it would otherwise pile up.
    pub fn forget_replayed_work(&mut self) {
        self.journal.drop_bodies();
        self.follow_ups.retain(|follow_up| match follow_up {
            FollowUp::Retain(queue, position) => {
                self.queues.get(queue).is_some_and(|queue| queue.notes.contains_key(position))
            }
            _ => false,
        });
    }

    /// Notes that a message may now suit a waiting get.
    pub(crate) fn announce(&mut self, queue: QueueId, position: Position) {
        if !self.queues[&queue].waiters.is_empty() {
            self.follow_ups.push_back(FollowUp::Offer(queue, position));
        }
    }
}
