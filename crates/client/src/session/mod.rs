//! One MQI connection, over however many sockets it takes in its life.

mod chores;
mod connect;
mod gets;
mod handles;
mod handover;
mod objects;
mod puts;
mod recovery;
mod requests;
mod supervisor;
mod units;

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use mqi::{Completion, Reason, Status};
use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{Instant, timeout},
};
use wire::{Call, Reply, Verb};

pub(crate) use self::{chores::Chore, gets::BROWSING, handover::Waiting, supervisor::supervise};
use self::{
    chores::Errands, connect::Connected, gets::Held, handles::Handles, puts::AsyncPuts,
    recovery::Outage, requests::Requests, units::Unit,
};
use crate::{
    Details, Settings,
    error::{Cause, Failure},
    link::{Condition, Conversation, Line},
    raw::{Handle, Interrupter},
};

/// A call that breaks every connection it is sent on must not be repeated for ever.
const REPEATS_MAX: usize = 8;
/// How long a queue manager that is stopping gets to say whether its clients are to reconnect.
const VERDICT_TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) struct Session {
    settings: Settings,
    shared: Arc<Shared>,
    conversation: Conversation,
    reconnected_at: Option<Instant>,
    outage: Option<Outage>,
    /// Why every call fails from now on.
    lost: Option<Failure>,
    handles: Handles,
    unit: Unit,
    /// The future of the last commit was dropped before its reply.
    is_commit_abandoned: bool,
    requests: Requests,
    held: Vec<Held>,
    /// Which of several handles is tried first for a message.
    turn: usize,
    async_puts: AsyncPuts,
    errands: Errands,
}

/// What can be reached while a call has the session.
pub(crate) struct Shared {
    pub(crate) details: Mutex<Details>,
    /// The application is done with the connection, so an attempt to reconnect is to stop.
    pub(crate) closing: Interrupter,
    /// That of the present conversation.
    pub(crate) line: Mutex<Line>,
    chores: Mutex<VecDeque<Chore>>,
    has_used_xa: AtomicBool,
    /// Wakes the supervisor.
    pub(crate) attention: Notify,
}

/// How a call came to have no reply that counts.
enum Break {
    /// It may have taken effect.
    Unanswered(Cause),
    /// A queue manager that is stopping turned it down.
    Refused,
}

impl Shared {
    pub(crate) fn has_used_xa(&self) -> bool {
        self.has_used_xa.load(Ordering::Relaxed)
    }
}

impl Session {
    pub(crate) async fn connect(settings: &Settings) -> Result<(Self, Arc<Shared>), Failure> {
        let Connected { conversation, details } = connect::first(settings).await?;
        let shared = Arc::new(Shared {
            details: Mutex::new(details),
            closing: Interrupter::new(),
            line: Mutex::new(conversation.line()),
            chores: Mutex::default(),
            has_used_xa: AtomicBool::new(false),
            attention: Notify::new(),
        });
        let session = Self {
            settings: settings.clone(),
            shared: Arc::clone(&shared),
            conversation,
            reconnected_at: None,
            outage: None,
            lost: None,
            handles: Handles::default(),
            unit: Unit::None,
            is_commit_abandoned: false,
            requests: Requests::default(),
            held: Vec::new(),
            turn: 0,
            async_puts: AsyncPuts::default(),
            errands: Errands::default(),
        };
        Ok((session, shared))
    }

    /// Clears up after a break, an abandoned wait or a dropped transaction. Every call begins here.
    pub(crate) async fn ready(&mut self) -> Result<(), Failure> {
        loop {
            self.recover().await?;
            if self.settle().await.is_err()
                || self.errands.run(&mut self.conversation).await.is_err()
            {
                continue;
            }
            let Some(chore) = self.shared.chores.lock().pop_front() else { return Ok(()) };
            self.take_up(chore);
        }
    }

    /// Makes a call that may be made again after a reconnection.
    async fn repeatable(&mut self, handle: Option<Handle>, verb: Verb) -> Result<Reply, Failure> {
        for _ in 0..REPEATS_MAX {
            self.ready().await?;
            let remote = handle.map_or(Ok(0), |handle| self.handles.remote(handle))?;
            if let Ok(reply) = self.once(remote, verb.clone()).await {
                return Ok(reply);
            }
        }
        let cause = format_args!("the connection broke during each of {REPEATS_MAX} attempts");
        Err(Failure::because(Reason::CALL_INTERRUPTED, cause))
    }

    /// Makes a call. After an error the conversation has ended.
    async fn once(&mut self, handle: i32, verb: Verb) -> Result<Reply, Break> {
        let reply = self.conversation.call(Call { handle, verb }).await;
        let reply = reply.map_err(Break::Unanswered)?;
        self.heed(reply.status).await?;
        Ok(reply)
    }

    /// A connection that can reconnect leaves a queue manager that says it is stopping.
    async fn heed(&mut self, status: Status) -> Result<(), Break> {
        let is_stopping = [
            Reason::CONNECTION_BROKEN,
            Reason::CONNECTION_QUIESCING,
            Reason::CONNECTION_STOPPING,
            Reason::Q_MGR_QUIESCING,
            Reason::Q_MGR_STOPPING,
        ];
        if !self.can_reconnect() || !is_stopping.contains(&status.reason) {
            return Ok(());
        }
        let mut watcher = self.conversation.watcher();
        let ended = watcher.wait_for(|condition| matches!(condition, Condition::Ended(_)));
        _ = timeout(VERDICT_TIMEOUT, ended).await.is_ok();
        let cause = Cause::Said(format!("the queue manager answered {}", status.reason));
        self.conversation.end(cause.clone());
        Err(if status.reason == Reason::CONNECTION_BROKEN {
            Break::Unanswered(cause)
        } else {
            Break::Refused
        })
    }

    /// The error of a put or a commit that had no reply.
    fn interrupted(&self, cause: Cause) -> Failure {
        let reason = match self.will_reconnect(&cause) {
            true => Reason::CALL_INTERRUPTED,
            false => Reason::CONNECTION_BROKEN,
        };
        Failure::caused(reason, cause).with_unknown_outcome()
    }

    /// The place within a group is kept by the queue manager, and would not survive a reconnection.
    fn check_order(&self, is_logical: bool) -> Result<(), Failure> {
        if is_logical && self.can_reconnect() {
            let cause = "logical order cannot be used on a connection that reconnects. Turn \
                         reconnection off, or set each message's group id and number yourself";
            return Err(Failure::because(Reason::RECONNECT_INCOMPATIBLE, cause));
        }
        Ok(())
    }
}

/// A failure as an error; success and warnings as they are.
fn checked(status: Status) -> Result<Status, Failure> {
    match status.completion {
        Completion::Failed => Err(status.reason.into()),
        Completion::Ok | Completion::Warning => Ok(status),
    }
}
