//! Gets that wait, and the hand-over of a message to one of them.
//!
//! A connection may wait on several handles, but is woken for one at a time: answering one
//! withdraws the others. So two of its listeners are never given messages in one unit of work.

use mqi::{GetOptions, Reason};

use super::get_options::{BROWSE, GROUPWISE};
use crate::{
    ConnectionId, Engine, GetRequest, Got, Hobj, Lsn, QueueId, Time,
    handle::HandleId,
    queue::{Key, Position, Ticket},
};

/// The answer to a get that was waiting.
#[derive(Debug)]
pub struct Wakeup {
    /// Whose get it was. None of its gets is waiting now.
    pub connection: ConnectionId,
    /// The get's handle.
    pub hobj: Hobj,
    /// What the get would have returned.
    pub result: Result<Got, Reason>,
    /// What must be durable before the application is told.
    pub gate: Lsn,
}

impl Engine {
    /// The answers that calls have made since this was last called. A message in one has already
    /// been got.
    pub fn take_wakeups(&mut self) -> impl Iterator<Item = Wakeup> {
        self.wakeups.drain(..)
    }

    /// Ends all of a connection's waits, with no answer.
    pub fn withdraw(&mut self, connection: ConnectionId) {
        while let Some(&hobj) = self.connections[connection.0].waiting.last() {
            self.stop_waiting(HandleId { connection, hobj });
        }
    }

    pub(super) fn start_waiting(&mut self, id: HandleId, request: GetRequest) {
        let route = self.handle(id).route().expect("a get that found nothing has a queue");
        let queue = self.queue_mut(route.last);
        let keys = Key::of_criteria(&request.criteria);
        queue.messages.index_by(keys);
        let key =
            keys.into_iter().flatten().next().filter(|_| !request.options.intersects(GROUPWISE));
        let browses =
            request.options.intersects(BROWSE) && !request.options.contains(GetOptions::LOCK);
        let ticket = queue.waiters.add(browses, key, id);
        self.handle_mut(id).waiting = Some((ticket, request));
        self.connections[id.connection.0].waiting.push(id.hobj);
    }

    pub(super) fn stop_waiting(&mut self, id: HandleId) {
        let handle = self.handle_mut(id);
        let Some(((ticket, _), route)) = handle.waiting.take().zip(handle.route()) else { return };
        if let Some(queue) = self.queues.get_mut(&route.last) {
            queue.waiters.remove(ticket);
        }
        self.connections[id.connection.0].waiting.retain(|&hobj| hobj != id.hobj);
    }

    /// Offers a message to those who would take it and then to browsers; among each, first to
    /// those who asked for one of its ids.
    pub(crate) fn offer(&mut self, now: Time, id: QueueId, position: Position) {
        let Some(queue) = self.queues.get(&id) else { return };
        let keys = match queue.messages.get(position) {
            Some(Ok(entry)) => queue.messages.keys_of(&entry.message),
            Some(Err(_)) => return self.retry_waiters(now, id),
            None => return,
        };
        for browses in [false, true] {
            for key in keys.into_iter().filter(Option::is_some).chain([None]) {
                let mut place = Ticket::before(browses, key);
                while let Some((ticket, handle)) = self.queues[&id].waiters.after(place) {
                    place = ticket;
                    self.retry(now, handle);
                    let queue = &self.queues[&id];
                    if queue.messages.get(position).is_none() || queue.waiters.is_empty() {
                        return;
                    }
                }
            }
        }
    }

    /// Tries every get that waits on a queue, after a change that may end any of them.
    pub(super) fn retry_waiters(&mut self, now: Time, queue: QueueId) {
        for handle in self.queues.get(&queue).map(|queue| queue.waiters.all()).unwrap_or_default() {
            self.retry(now, handle);
        }
    }

    fn retry(&mut self, now: Time, id: HandleId) {
        let Some((_, request)) = self.handle(id).waiting.clone() else { return };
        match self.try_get(now, id, &request) {
            Err(Reason::NO_MSG_AVAILABLE) => {}
            result => self.wake(id, result),
        }
    }

    pub(super) fn wake(&mut self, id: HandleId, result: Result<Got, Reason>) {
        let HandleId { connection, hobj } = id;
        if let Some((_, request)) = &self.handle(id).waiting {
            if let Err(reason) = result {
                self.note_failed_get(id, request.options, reason);
            }
            self.withdraw(connection);
            self.wakeups.push(Wakeup { connection, hobj, result, gate: self.gate(connection) });
        }
    }
}
