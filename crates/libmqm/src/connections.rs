//! The process's connections, by their handles.

use std::{
    collections::{BTreeMap, BTreeSet},
    process,
    sync::{
        Arc,
        atomic::{AtomicI32, Ordering},
    },
    thread::{self, ThreadId},
};

use client::raw;
use mqi::Reason;
use parking_lot::{Mutex, ReentrantMutex, RwLock};

use crate::{
    consumers::Consumers,
    fault::{Outcome, ensure},
};

static CONNECTIONS: RwLock<BTreeMap<i32, Arc<Connection>>> = RwLock::new(BTreeMap::new());

pub(crate) struct Connection {
    pub(crate) client: raw::Connection,
    pub(crate) consumers: Arc<Consumers>,
    /// The open handles, on which consumers may be registered.
    pub(crate) objects: Mutex<BTreeSet<raw::Handle>>,
    pub(crate) is_local: bool,
    /// The application's character set.
    pub(crate) ccsid: i32,
    sharing: Sharing,
    /// The child of a fork has its parent's handles, but not the thread that serves them.
    process: u32,
}

/// The `MQCNO_HANDLE_SHARE_*` options.
pub(crate) enum Sharing {
    /// It is this thread's one connection to the queue manager that was asked for.
    None(ThreadId, String),
    Block,
    /// Held during each call.
    NoBlock(ReentrantMutex<()>),
}

/// A handle that no connection has had lately.
pub(crate) fn new_handle() -> i32 {
    static NEXT: AtomicI32 = AtomicI32::new(1);
    loop {
        let handle = NEXT.fetch_add(1, Ordering::Relaxed) & i32::MAX;
        if handle != 0 && !CONNECTIONS.read().contains_key(&handle) {
            return handle;
        }
    }
}

pub(crate) fn add(
    client: raw::Connection,
    consumers: Arc<Consumers>,
    is_local: bool,
    sharing: Sharing,
) {
    let (handle, ccsid, process) = (consumers.hconn, client.details().ccsid, process::id());
    let objects = Mutex::default();
    let connection = Connection { client, consumers, objects, is_local, ccsid, sharing, process };
    CONNECTIONS.write().insert(handle, Arc::new(connection));
}

pub(crate) fn remove(handle: i32) {
    CONNECTIONS.write().remove(&handle);
}

pub(crate) fn find(handle: i32) -> Result<Arc<Connection>, Reason> {
    let found = CONNECTIONS.read().get(&handle).cloned();
    found.filter(|it| it.process == process::id()).ok_or(Reason::HCONN_ERROR)
}

/// The handle of this thread's unshared connection to a queue manager.
pub(crate) fn of_this_thread(queue_manager: &str) -> Option<i32> {
    let (this_thread, this_process) = (thread::current().id(), process::id());
    let is_it = |connection: &Connection| match &connection.sharing {
        Sharing::None(thread, name) => (*thread, name.as_str()) == (this_thread, queue_manager),
        _ => false,
    };
    let connections = CONNECTIONS.read();
    let found = connections.iter().find(|(_, it)| it.process == this_process && is_it(it));
    found.map(|(&handle, _)| handle)
}

/// Makes an ordinary call, which must not run beside the connection's consumers.
pub(crate) fn with(handle: i32, call: impl FnOnce(&Connection) -> Outcome) -> Outcome {
    let connection = find(handle)?;
    ensure(connection.consumers.admit_call(), Reason::HCONN_ASYNC_ACTIVE)?;
    connection.in_turn(|| call(&connection))
}

impl Connection {
    pub(crate) fn in_turn(&self, call: impl FnOnce() -> Outcome) -> Outcome {
        let _turn = match &self.sharing {
            Sharing::NoBlock(turn) => Some(turn.try_lock().ok_or(Reason::CALL_IN_PROGRESS)?),
            _ => None,
        };
        call()
    }
}
