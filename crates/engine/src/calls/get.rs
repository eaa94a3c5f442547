//! MQGET, destructive or browsing, as far as finding the message.

use mqi::{GetOptions, OpenOptions, Reason, Token};

use super::get_options::{self, BROWSE, UNDER_CURSOR, UNMARK};
use crate::{
    Candidates, ConnectionId, Criteria, Delivery, Engine, Hobj, Need, Position, QueueId, Time,
    handle::{Handle, HandleId},
    queue::{Found, Search, Wholeness},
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
    /// A message that the caller has found to fit, whatever `buffer_bytes` says.
    pub known_to_fit: Option<Token>,
    /// If false, a message that would be got under syncpoint is left and the get ends with
    /// [`Got::Withheld`]. For a client that is still busy with the last such message.
    pub may_syncpoint: bool,
    /// The message may lie in the client's buffer, and be lost with it. So a persistent one is
    /// withheld like one under syncpoint.
    pub reads_ahead: bool,
    /// The application's MQMD is of version 1, so the later fields must travel in the data.
    pub short_descriptor: bool,
    /// A message that others may have too, as a publication or a browsed one, is copied for each.
    /// Above this size, the get ends with [`Need::Room`] and leaves it.
    pub shared_bytes_max: usize,
}

impl GetRequest {
    /// Asks for any message, whole.
    pub fn new(options: GetOptions) -> Self {
        Self {
            options,
            criteria: Criteria::default(),
            buffer_bytes: usize::MAX,
            known_to_fit: None,
            may_syncpoint: true,
            reads_ahead: false,
            short_descriptor: false,
            shared_bytes_max: usize::MAX,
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
        (self.connections[connection.0].handle(hobj))
            .and_then(|handle| get_options::check(request.options, handle))
            .inspect_err(|&reason| self.note_failed_get(id, request.options, reason))?;
        self.stop_waiting(id);
        let mut result = self.try_get(now, id, request);
        if matches!(result, Err(Reason::NO_MSG_AVAILABLE))
            && request.options.contains(GetOptions::WAIT)
        {
            self.start_waiting(id, request.clone());
            result = Ok(Got::Waiting);
        } else if let Err(reason) = result {
            self.note_failed_get(id, request.options, reason);
        }
        self.settle(now);
        result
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
        self.check_quiescing(id.connection, options.contains(GetOptions::FAIL_IF_QUIESCING))?;
        let queue = self.input_queue(self.handle(id))?;
        if options.intersects(UNMARK) && !options.intersects(BROWSE) {
            if let Some(position) = Position::of_token(request.criteria.token, queue) {
                self.unmark(id, queue, position, options);
            }
            return Ok(Got::Done(Reason::NONE));
        }
        self.gather(id, queue);
        loop {
            let position = match self.search(id, queue, request)? {
                Found::Message(position) => position,
                Found::Nothing => return Err(self.found_nothing(id, options)),
                Found::Need(need) => return Ok(Got::Need(need)),
                Found::Unjudged(batch) => {
                    let selector = self.handle(id).selector.clone();
                    let candidates = Candidates { queue, handle: id, selector, batch };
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
        let handle = self.connections[id.connection.0].handle(id.hobj)?;
        let (options, logical) =
            (request.options, request.options.contains(GetOptions::LOGICAL_ORDER));
        let queue = self.queues.get_mut(&queue).expect("the route was followed");
        let cursor = handle.cursor.filter(|_| options.contains(GetOptions::BROWSE_NEXT));
        let open = if options.intersects(BROWSE) {
            cursor.and_then(|cursor| cursor.open)
        } else {
            handle.orders.getting
        };
        let complete = options.contains(GetOptions::COMPLETE_MSG);
        let whole_message = complete || options.contains(GetOptions::ALL_SEGMENTS_AVAILABLE);
        let mut search = Search {
            handle: id,
            criteria: &Criteria::default(),
            selector: None,
            from: Position::MIN,
            unmarked: options.contains(GetOptions::UNMARKED_BROWSE_MSG),
            co_op: handle.options.contains(OpenOptions::CO_OP),
            wholeness: Wholeness::default(),
        };
        if cursor.is_some_and(|cursor| cursor.logical != logical) {
            return Err(Reason::INCONSISTENT_BROWSE);
        } else if complete && let Some(page) = queue.messages.page_to_list() {
            return Ok(Found::Need(Need::Page(page)));
        } else if options.intersects(UNDER_CURSOR) {
            let found = handle.cursor.and_then(|cursor| queue.examine(&search, cursor.at));
            return found.ok_or(Reason::NO_MSG_UNDER_CURSOR);
        } else if let Some(open) = open.filter(|_| logical) {
            let criteria = &open.criteria();
            let wholeness = Wholeness {
                whole_message: whole_message && criteria.offset == Some(0),
                ..search.wholeness
            };
            let found = queue.find(&Search { criteria, wholeness, ..search });
            search.criteria = &request.criteria;
            return match found {
                Found::Message(at) if queue.examine(&search, at).is_none() => {
                    Err(Reason::MATCH_OPTIONS_ERROR)
                }
                found => Ok(found),
            };
        }
        search.criteria = &request.criteria;
        search.selector = handle.selector.as_deref();
        search.from = cursor.map_or(Position::MIN, |cursor| cursor.anchor.plus(1));
        search.wholeness = Wholeness {
            starts_group: logical,
            starts_message: complete,
            whole_group: options.contains(GetOptions::ALL_MSGS_AVAILABLE),
            whole_message,
        };
        Ok(queue.find(&search))
    }

    fn found_nothing(&mut self, id: HandleId, options: GetOptions) -> Reason {
        self.handle_mut(id).gathered.clear();
        if options.intersects(BROWSE) {
            self.unlock(id);
        }
        if options.contains(GetOptions::BROWSE_FIRST) {
            self.handle_mut(id).cursor = None;
        }
        Reason::NO_MSG_AVAILABLE
    }

    pub(super) fn handle(&self, id: HandleId) -> &Handle {
        self.connections[id.connection.0].handle(id.hobj).expect("the handle was checked")
    }

    pub(super) fn handle_mut(&mut self, id: HandleId) -> &mut Handle {
        self.connections[id.connection.0].handle_mut(id.hobj).expect("the handle was checked")
    }
}
