//! MQGET, destructive or browsing.

use std::sync::Arc;

use mqi::{Descriptor, GetOptions, Name, OpenOptions, Reason, Token};

use super::get_options::{self, BROWSE, UNDER_CURSOR, UNMARK};
use crate::{
    Candidates, ConnectionId, Criteria, Engine, Hobj, Message, PageId, QueueId, Record, Time,
    Verdicts,
    handle::{Handle, HandleId},
    queue::{Found, Marker, Position, Search},
    timers::Timer,
};

/// What a get asks for.
#[derive(Clone, Debug)]
pub struct GetRequest {
    /// With [`GetOptions::WAIT`] the get waits until it is answered or withdrawn: the caller keeps
    /// the time.
    pub options: GetOptions,
    /// Which messages suit.
    pub criteria: Criteria,
    /// The most data that the application can take.
    pub buffer_bytes: usize,
    /// If false, a message that would be got under syncpoint is left and the get ends with
    /// [`Got::Withheld`]. For a client that is still busy with the last such message.
    pub may_syncpoint: bool,
}

impl GetRequest {
    /// Asks for any message, whole.
    pub fn new(options: GetOptions) -> Self {
        Self {
            options,
            criteria: Criteria::default(),
            buffer_bytes: usize::MAX,
            may_syncpoint: true,
        }
    }
}

/// How a get went, if it did not fail.
#[derive(Debug)]
pub enum Got {
    /// A message, or with a truncation warning the start of one.
    Message(Delivery),
    /// An unlock or unmark, which returns no message, is done. It may have a warning.
    Done(Reason),
    /// The answer will come as a [`Wakeup`](crate::Wakeup).
    Waiting,
    /// See [`GetRequest::may_syncpoint`].
    Withheld,
    /// Meet the need and repeat the call. It has delivered nothing and is not waiting.
    Need(Need),
}

/// Slow work that a get leaves to its caller.
#[derive(Debug)]
pub enum Need {
    /// Read this page and [`load`](Engine::load) it. If the store no longer has it, just repeat.
    Page(PageId),
    /// [`judge`](Candidates::judge) these, and have the engine [`accept`](Engine::accept) that.
    Verdicts(Box<Candidates>),
}

/// A message as one get sees it.
#[derive(Clone, Debug)]
pub struct Delivery {
    /// The message as it was put.
    pub message: Arc<Message>,
    /// Finds it again while it is on the queue.
    pub token: Token,
    /// The queue that it was on.
    pub queue: Name,
    /// A truncation warning, or [`Reason::NONE`].
    pub warning: Reason,
    backout_count: i32,
    expiry: i32,
}

impl Delivery {
    /// The descriptor to return, with the backout count and the time left.
    pub fn descriptor(&self) -> Descriptor {
        let Self { backout_count, expiry, .. } = *self;
        Descriptor { backout_count, expiry, ..self.message.descriptor.clone() }
    }
}

impl Engine {
    /// MQGET. It replaces any get that is waiting on the same handle.
    pub fn get(
        &mut self,
        now: Time,
        connection: ConnectionId,
        hobj: Hobj,
        request: &GetRequest,
    ) -> Result<Got, Reason> {
        let id = HandleId { connection, hobj };
        get_options::check(request.options, self.connections[connection.0].handle(hobj)?)?;
        self.stop_waiting(id);
        let mut result = self.try_get(now, id, request);
        if matches!(result, Err(Reason::NO_MSG_AVAILABLE))
            && request.options.contains(GetOptions::WAIT)
        {
            self.start_waiting(id, request.clone());
            result = Ok(Got::Waiting);
        }
        self.serve_waiters(now);
        result
    }

    /// Takes the verdicts that a get [needed](Need::Verdicts).
    pub fn accept(&mut self, verdicts: Verdicts) {
        let queue = self.queues.get_mut(&verdicts.queue);
        if let Some(scan) = queue.and_then(|queue| queue.scans.get_mut(&verdicts.handle)) {
            scan.accept(verdicts);
        }
    }

    /// Whether gets on this handle fail with [`Reason::GET_INHIBITED`].
    pub fn is_get_inhibited(&self, connection: ConnectionId, hobj: Hobj) -> bool {
        let handle = self.connections[connection.0].handle(hobj);
        handle.is_ok_and(|handle| self.input_queue(handle) == Err(Reason::GET_INHIBITED))
    }

    /// One attempt at a get whose options have been checked.
    pub(super) fn try_get(
        &mut self,
        now: Time,
        id: HandleId,
        request: &GetRequest,
    ) -> Result<Got, Reason> {
        let options = request.options;
        if options.contains(GetOptions::UNLOCK) {
            return Ok(Got::Done(if self.unlock(id) {
                Reason::NONE
            } else {
                Reason::NO_MSG_LOCKED
            }));
        }
        self.check_quiescing(options.contains(GetOptions::FAIL_IF_QUIESCING))?;
        let queue = self.input_queue(self.handle(id))?;
        if options.intersects(UNMARK) && !options.intersects(BROWSE) {
            if let Some(position) = Position::of_token(request.criteria.token, queue) {
                self.unmark(id, queue, position, options);
            }
            return Ok(Got::Done(Reason::NONE));
        }
        loop {
            let position = match self.search(id, queue, request)? {
                Found::Message(position) => position,
                Found::Nothing => return Err(self.found_nothing(id, options)),
                Found::Cold(page) => return Ok(Got::Need(Need::Page(page))),
                Found::Unjudged(messages) => {
                    let criteria = request.criteria.clone();
                    let candidates = Candidates { queue, handle: id, criteria, messages };
                    return Ok(Got::Need(Need::Verdicts(Box::new(candidates))));
                }
            };
            if let Some(got) = self.deliver(now, id, queue, position, request)? {
                return Ok(got);
            }
        }
    }

    fn input_queue(&self, handle: &Handle) -> Result<QueueId, Reason> {
        let (first, queue) = self.follow(handle.route().ok_or(Reason::NOT_OPEN_FOR_INPUT)?)?;
        if first.settings.get_inhibited || queue.settings.get_inhibited {
            return Err(Reason::GET_INHIBITED);
        }
        Ok(queue.id)
    }

    fn search(
        &mut self,
        id: HandleId,
        queue: QueueId,
        request: &GetRequest,
    ) -> Result<Found, Reason> {
        let (options, handle) = (request.options, self.handle(id));
        let cursor = handle.cursor;
        let mut search = Search {
            handle: id,
            criteria: &request.criteria,
            from: Position::MIN,
            unmarked: options.contains(GetOptions::UNMARKED_BROWSE_MSG),
            co_op: handle.options.contains(OpenOptions::CO_OP),
        };
        if options.intersects(UNDER_CURSOR) {
            let search = Search { criteria: &Criteria::default(), ..search };
            let found = cursor.and_then(|at| self.queues[&queue].examine(&search, at));
            return found.ok_or(Reason::NO_MSG_UNDER_CURSOR);
        }
        if let Some(cursor) = cursor.filter(|_| options.contains(GetOptions::BROWSE_NEXT)) {
            search.from = cursor.plus(1);
        }
        Ok(self.queue_mut(queue).find(&search))
    }

    fn found_nothing(&mut self, id: HandleId, options: GetOptions) -> Reason {
        if options.intersects(BROWSE) {
            self.unlock(id);
        }
        if options.contains(GetOptions::BROWSE_FIRST) {
            self.handle_mut(id).cursor = None;
        }
        Reason::NO_MSG_AVAILABLE
    }

    /// Gets or browses a resident message. Returns `None` if it had expired.
    fn deliver(
        &mut self,
        now: Time,
        id: HandleId,
        queue: QueueId,
        position: Position,
        request: &GetRequest,
    ) -> Result<Option<Got>, Reason> {
        let (options, holder) = (request.options, &self.queues[&queue]);
        let entry = holder.messages.get(position).and_then(Result::ok).expect("it was just found");
        let message = &entry.message;
        if message.expires_at <= now {
            self.expire(queue, position);
            return Ok(None);
        }
        let syncpoint = options.contains(GetOptions::SYNCPOINT)
            || options.contains(GetOptions::SYNCPOINT_IF_PERSISTENT)
                && message.descriptor.is_persistent();
        if syncpoint && !request.may_syncpoint {
            return Ok(Some(Got::Withheld));
        }
        let delivery = Delivery {
            message: Arc::clone(message),
            token: position.token(queue),
            queue: holder.name,
            warning: truncation(message, request),
            backout_count: holder.messages.backouts.get(&position).copied().unwrap_or(0),
            expiry: message.expiry_left(now),
        };
        self.connections[id.connection.0].wait_for(entry.visible_at);
        if delivery.warning == Reason::TRUNCATED_MSG_FAILED {
            // The application will ask again, perhaps with BROWSE_NEXT, and must see this message.
            if options.contains(GetOptions::BROWSE_FIRST) {
                self.handle_mut(id).cursor = None;
            }
        } else if options.intersects(BROWSE) {
            self.browse(now, id, queue, position, options);
        } else {
            let unit = self.join_unit(id.connection, syncpoint)?;
            let lsn = self.record(Record::Get { queue, position, unit });
            self.connections[id.connection.0].wait_for(lsn);
            let handle = self.handle_mut(id);
            if handle.options.contains(OpenOptions::SAVE_ALL_CONTEXT) {
                handle.context = Some(Box::new(delivery.message.descriptor.clone()));
            }
        }
        Ok(Some(Got::Message(delivery)))
    }

    fn browse(
        &mut self,
        now: Time,
        id: HandleId,
        queue: QueueId,
        at: Position,
        options: GetOptions,
    ) {
        self.unlock(id);
        self.unmark(id, queue, at, options);
        let handle = self.handle_mut(id);
        (handle.cursor, handle.context) = (Some(at), None);
        if options.contains(GetOptions::LOCK) {
            handle.locked = Some(at);
            self.queue_mut(queue).claims.lock(at, id);
        }
        if options.contains(GetOptions::MARK_BROWSE_HANDLE) {
            self.queue_mut(queue).claims.mark(at, Marker::Handle(id), Time::NEVER);
        } else if options.contains(GetOptions::MARK_BROWSE_CO_OP) {
            let until = self.catalog.limits.mark_ms.map_or(Time::NEVER, |ms| now.after_ms(ms));
            self.queue_mut(queue).claims.mark(at, Marker::CoOp, until);
            if until != Time::NEVER {
                self.timers.set(until, Timer::Unmark(queue, at));
            }
        }
    }

    /// Removes the mark that `options` names, if any.
    fn unmark(&mut self, id: HandleId, queue: QueueId, at: Position, options: GetOptions) {
        let marker = match options & UNMARK {
            GetOptions::UNMARK_BROWSE_CO_OP => Marker::CoOp,
            GetOptions::UNMARK_BROWSE_HANDLE => Marker::Handle(id),
            _ => return,
        };
        if self.queue_mut(queue).claims.unmark(at, marker) {
            self.announce(queue, at);
        }
    }

    /// Frees a handle's lock, and returns whether it had one.
    pub(super) fn unlock(&mut self, id: HandleId) -> bool {
        let handle = self.handle_mut(id);
        let Some((position, route)) = handle.locked.take().zip(handle.route()) else {
            return false;
        };
        let held = self.queues.get_mut(&route.last).is_some_and(|q| q.claims.unlock(position, id));
        if held {
            self.announce(route.last, position);
        }
        held
    }

    /// Discards a resident message whose time is up. The caller need not wait for the record: if a
    /// crash loses it, the message is still expired.
    pub(crate) fn expire(&mut self, queue: QueueId, position: Position) {
        self.record(Record::Get { queue, position, unit: None });
    }

    pub(super) fn handle(&self, id: HandleId) -> &Handle {
        self.connections[id.connection.0].handle(id.hobj).expect("the handle was checked")
    }

    pub(super) fn handle_mut(&mut self, id: HandleId) -> &mut Handle {
        self.connections[id.connection.0].handle_mut(id.hobj).expect("the handle was checked")
    }
}

fn truncation(message: &Message, request: &GetRequest) -> Reason {
    if message.data.len() <= request.buffer_bytes {
        Reason::NONE
    } else if request.options.contains(GetOptions::ACCEPT_TRUNCATED_MSG) {
        Reason::TRUNCATED_MSG_ACCEPTED
    } else {
        Reason::TRUNCATED_MSG_FAILED
    }
}
