//! One MQI connection on a socket: it turns frames into the engine's calls, and results into frames.

mod calls;
mod connecting;
mod gets;
mod holding;
mod lists;
mod opens;
mod plain_get;
mod presentation;
mod pushed_gets;
mod puts;
mod subscriptions;
mod xa;

use std::collections::BTreeMap;

use bytes::Bytes;
use engine::{ConnectionId, Engine, Hobj, Lsn, Time};
use mqi::{Reason, Status};
use tokio::time::Instant;
use wire::{Body, Call, Frame, Verb};

use self::gets::Gets;
use crate::{
    link::{Caller, Departure, Fault, HOARDING_CHECK, Outbox},
    mailbox::Address,
    memory::SMALL_BYTES_MAX,
    reactor::Reactor,
};

/// What the conversations of a socket share.
pub(crate) struct Socket {
    pub(crate) reactor: Reactor,
    pub(crate) caller: Caller,
    pub(crate) outbox: Outbox,
    /// When the task's present turn began.
    pub(crate) now: Instant,
    /// When to call each conversation's `on_alarm`.
    pub(crate) alarm: Instant,
    /// The client's character set, which is what it means by "the queue manager's".
    pub(crate) ccsid: i32,
    /// Whether the client is one of IBM's for Java.
    pub(crate) java: bool,
    /// Whether the client reconnects by itself.
    pub(crate) reconnectable: bool,
    /// Whether its channel is being stopped.
    pub(crate) is_stopping: bool,
    /// The move that its application has been chosen for.
    pub(crate) departure: Option<Departure>,
    /// Whether gets or input were put off because the outbox was full.
    pub(crate) is_paused: bool,
}

impl Socket {
    pub(crate) fn new(reactor: Reactor, caller: Caller, now: Instant) -> Self {
        Self {
            reactor,
            caller,
            outbox: Outbox::new(),
            now,
            alarm: now,
            ccsid: mqi::consts::MQCCSI_Q_MGR,
            java: false,
            reconnectable: false,
            is_stopping: false,
            departure: None,
            is_paused: false,
        }
    }

    /// Whether work that adds to the outbox must be put off. The link takes it up again later.
    pub(crate) fn must_pause(&mut self) -> bool {
        let is_full = self.outbox.is_full();
        self.is_paused |= is_full;
        is_full
    }

    /// Counts a large message against the budget until `data`, which is all or the start of it, has
    /// been sent.
    fn charge(&mut self, data: Bytes, message_bytes: usize) -> Bytes {
        if message_bytes <= SMALL_BYTES_MAX {
            return data;
        } else if data.len() <= SMALL_BYTES_MAX {
            return Bytes::copy_from_slice(&data);
        }
        self.wake_by(self.now + HOARDING_CHECK);
        self.reactor.hub.budget.charge(data, message_bytes)
    }

    pub(crate) fn wake_by(&mut self, deadline: Instant) {
        self.alarm = self.alarm.min(deadline);
    }
}

pub(crate) struct Conversation {
    route: wire::Conversation,
    address: Address,
    /// `None` before MQCONN and after MQDISC.
    connection: Option<ConnectionId>,
    /// An administrator ended its connection.
    is_broken: bool,
    /// What must be durable before the next frame is sent.
    gate: Lsn,
    connecting: connecting::Connecting,
    gets: Gets,
    holding: holding::Holding,
    lists: BTreeMap<Hobj, lists::List>,
    /// The rest of an `xa_recover` scan.
    unrecovered: Vec<mqi::Xid>,
}

/// What to answer a call with, beside its own arguments.
struct Answer {
    status: Status,
    handle: i32,
}

impl Answer {
    fn new(status: impl Into<Status>, handle: i32) -> Self {
        Self { status: status.into(), handle }
    }
}

impl Conversation {
    pub(crate) fn new(route: wire::Conversation, address: Address) -> Self {
        Self {
            route,
            address,
            connection: None,
            is_broken: false,
            gate: Lsn::default(),
            connecting: connecting::Connecting::default(),
            gets: Gets::default(),
            holding: holding::Holding::default(),
            lists: BTreeMap::new(),
            unrecovered: Vec::new(),
        }
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.connection.is_some()
    }

    /// No get is left waiting in the engine while a frame is handled, so nothing can be handed to
    /// this conversation halfway through a change of its state.
    fn handle(&mut self, request_id: u32, body: Body, socket: &mut Socket) -> Result<(), Fault> {
        self.withdraw(socket);
        match body {
            Body::Call(call) => self.on_call(request_id, call, socket)?,
            Body::RequestMessages(request) => self.on_request(request_id, request, socket),
            Body::Notification(notification) => {
                self.on_notification(request_id, &notification, socket)
            }
            Body::XaCall(call) => self.on_xa_call(request_id, &call, socket),
            body => return Err(Fault::OutOfPlace(body.kind())),
        }
        self.consider_move(socket);
        self.serve_gets(socket);
        Ok(())
    }

    /// Begins the move that has been asked for, if this is a good moment.
    pub(crate) fn consider_move(&self, socket: &mut Socket) {
        self.connection.into_iter().for_each(|connection| socket.consider_move(connection));
    }

    /// Backs out the work of an application that did not disconnect.
    pub(crate) fn abandon(&mut self, socket: &mut Socket) {
        self.withdraw(socket);
        self.release_held(socket);
        self.connecting = connecting::Connecting::default();
        self.gets = Gets::default();
        if let Some(connection) = self.connection.take() {
            socket.reactor.hub.disconnect(connection, Engine::abandon);
        }
    }

    /// From now on fails the calls that have FAIL_IF_QUIESCING, waiting gets among them.
    pub(crate) fn quiesce(&mut self, socket: &mut Socket) {
        self.withdraw(socket);
        if let Some(connection) = self.connection {
            self.engine(connection, socket, |engine, _| engine.quiesce_connection(connection));
            self.serve_gets(socket);
        }
    }

    /// [`abandon`](Self::abandon), while the client is still there. Returns what its last frame waits for.
    pub(crate) fn break_off(&mut self, socket: &mut Socket) -> Lsn {
        self.withdraw(socket);
        self.answer_plain_get(Err(Reason::CONNECTION_BROKEN), socket);
        self.interrupt_requests(Reason::CONNECTION_BROKEN, socket);
        self.tell_of_break(socket);
        self.abandon(socket);
        self.is_broken = true;
        self.gate
    }

    fn on_call(&mut self, request_id: u32, call: Call, socket: &mut Socket) -> Result<(), Fault> {
        let Call { handle, mut verb } = call;
        if self.is_connected()
            && let Verb::Get(get) = verb
        {
            return self.on_plain_get(request_id, Hobj(handle), get, socket);
        }
        let answer = match (&mut verb, self.connection) {
            _ if self.is_broken => Answer::new(Err(Reason::CONNECTION_BROKEN), handle),
            (Verb::Connect(_), None) if socket.is_stopping => {
                Answer::new(Err(Reason::CHANNEL_NOT_AVAILABLE), 0)
            }
            (Verb::Connect(connect), None) => self.connect(connect, socket),
            (Verb::Connect(_), Some(_)) => {
                Answer::new(Status::warning(Reason::ALREADY_CONNECTED), 0)
            }
            (_, None) => Answer::new(Err(Reason::HCONN_ERROR), handle),
            (verb, Some(connection)) => self.call(connection, handle, verb, socket),
        };
        if puts::is_unanswered(&verb) {
            socket.outbox.pause_until(self.gate);
        } else {
            self.reply(request_id, answer, verb, socket);
        }
        Ok(())
    }

    /// Calls the engine, and notes what its result depends on.
    fn engine<T>(
        &mut self,
        connection: ConnectionId,
        socket: &Socket,
        call: impl FnOnce(&mut Engine, Time) -> T,
    ) -> T {
        let (result, gate) = socket.reactor.hub.call_for(connection, call);
        self.gate = gate;
        result
    }

    fn reply(&self, request_id: u32, answer: Answer, verb: Verb, socket: &mut Socket) {
        let frame = Frame::reply(self.route, request_id, answer.status, answer.handle, verb);
        socket.outbox.send(frame, self.gate);
    }

    fn send(&self, request_id: u32, body: Body, socket: &mut Socket) {
        socket.outbox.send(Frame::new(self.route, request_id, body), self.gate);
    }
}
