//! What all of a queue manager's threads share: the engine under its one lock, and the routing of
//! each call's effects.

use std::{
    collections::HashMap,
    sync::Arc,
    task::Waker,
    time::{SystemTime, UNIX_EPOCH},
};

use engine::{ConnectionId, Engine, Identity, Lsn, Need, Page, PageId, Time, Verdicts};
use mqi::{Id, Name, Reason};
use parking_lot::Mutex;
use slab::Slab;
use store::PageReader;
use tokio::sync::{Notify, watch};

use crate::{
    error_log::ErrorLog,
    mailbox::{Address, Event, Mailbox, News},
    storage::Durability,
};

pub(crate) struct Hub {
    core: Mutex<Core>,
    pub(crate) name: Name,
    pub(crate) durability: Durability,
    pages: PageReader,
    pub(crate) log: ErrorLog,
    /// Rung when the engine's next timer comes forward.
    pub(crate) timer_set: Notify,
    pub(crate) sockets: watch::Sender<Sockets>,
}

struct Core {
    engine: Engine,
    /// By connection number.
    addresses: Vec<Option<Address>>,
    connections: HashMap<Id, ConnectionId>,
}

/// The open sockets, and what they have been told.
#[derive(Default)]
pub(crate) struct Sockets {
    pub(crate) mailboxes: Slab<Arc<Mailbox>>,
    pub(crate) phase: Phase,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Phase {
    #[default]
    Running,
    Quiescing,
    Ending {
        /// Whether clients that can reconnect should keep trying to.
        reconnect: bool,
    },
}

/// The answer to a [`Need`].
pub(crate) enum Supply {
    Page(Page),
    Verdicts(Box<Verdicts>),
    /// The page was dropped meanwhile, so it is no longer needed.
    Nothing,
    /// The page cannot be read. The cause is in the log.
    Damaged,
}

impl Supply {
    pub(crate) fn give_to(self, engine: &mut Engine) -> Result<(), Reason> {
        match self {
            Self::Page(page) => engine.load(page),
            Self::Verdicts(verdicts) => engine.accept(*verdicts),
            Self::Nothing => {}
            Self::Damaged => return Err(Reason::OBJECT_DAMAGED),
        }
        Ok(())
    }
}

pub(crate) fn now() -> Time {
    Time(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64)
}

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("Linux gives random bytes once it has booted");
    bytes
}

impl Hub {
    pub(crate) fn new(engine: Engine, pages: PageReader, log: ErrorLog) -> Self {
        Self {
            name: Name::new(&engine.queue_manager().name),
            durability: Durability::new(engine.forced()),
            core: Mutex::new(Core { engine, addresses: Vec::new(), connections: HashMap::new() }),
            pages,
            log,
            timer_set: Notify::new(),
            sockets: watch::Sender::default(),
        }
    }

    /// Runs `call` with the engine locked, and passes its effects on.
    pub(crate) fn call<T>(&self, call: impl FnOnce(&mut Engine, Time) -> T) -> T {
        self.with_core(|core, now| call(&mut core.engine, now))
    }

    /// [`call`](Self::call), which also returns what must be durable before the connection is
    /// given the result.
    pub(crate) fn call_for<T>(
        &self,
        connection: ConnectionId,
        call: impl FnOnce(&mut Engine, Time) -> T,
    ) -> (T, Lsn) {
        self.call(|engine, now| (call(engine, now), engine.gate(connection)))
    }

    pub(crate) fn connect(
        &self,
        name: &Name,
        identity: Identity,
        address: Address,
    ) -> Result<(ConnectionId, Id), Reason> {
        self.with_core(|core, _| {
            let connection = core.engine.connect(name, identity)?;
            let id = core.engine.connection_id(connection);
            core.addresses.resize(core.addresses.len().max(connection.0 + 1), None);
            core.addresses[connection.0] = Some(address);
            core.connections.insert(id, connection);
            Ok((connection, id))
        })
    }

    /// Ends a connection by `end`, which must be one of the engine's calls that do so.
    pub(crate) fn disconnect<T>(
        &self,
        connection: ConnectionId,
        end: impl FnOnce(&mut Engine, Time, ConnectionId) -> T,
    ) -> T {
        self.with_core(|core, now| {
            core.connections.remove(&core.engine.connection_id(connection));
            core.addresses[connection.0] = None;
            end(&mut core.engine, now, connection)
        })
    }

    /// Asks a connection, wherever it is, to end its waiting get.
    pub(crate) fn interrupt(&self, id: Id, reason: Reason) {
        let address =
            self.with_core(|core, _| core.addresses[core.connections.get(&id)?.0].clone());
        if let Some(address) = address {
            address.send(News::Interrupt(reason));
        }
    }

    /// Does the slow work that a call needs. It may block, and takes no lock.
    pub(crate) fn meet(&self, need: Need) -> Supply {
        match need {
            Need::Verdicts(candidates) => Supply::Verdicts(Box::new(candidates.judge())),
            Need::Page(id) => self.read_page(id).unwrap_or_else(|error| {
                self.log.write("AMQ7472E", format_args!("Messages cannot be read: {error}"));
                Supply::Damaged
            }),
        }
    }

    pub(crate) fn enter(&self, phase: Phase) {
        self.sockets.send_modify(|sockets| {
            sockets.phase = phase;
            sockets.mailboxes.iter().for_each(|(_, mailbox)| mailbox.send(Event::Phase(phase)));
        });
    }

    fn read_page(&self, id: PageId) -> Result<Supply, crate::Error> {
        Ok(match self.pages.read(store::PageId(id.0))? {
            Some(bytes) => Supply::Page(Page::decode(&bytes)?),
            None => Supply::Nothing,
        })
    }

    fn with_core<T>(&self, call: impl FnOnce(&mut Core, Time) -> T) -> T {
        let now = now();
        // Nearly every call wakes one task or none, which then costs no allocation.
        let (mut first, mut others) = (None, Vec::new());
        let mut guard = self.core.lock();
        let core = &mut *guard;
        let before = (core.engine.forced(), core.engine.next_timer());
        let result = call(core, now);
        let (forced, timer) = (core.engine.forced(), core.engine.next_timer());
        // Wakeups are posted under the lock, so a conversation that has withdrawn its waits finds
        // any that got there first.
        for wakeup in core.engine.take_wakeups() {
            let address = core.addresses[wakeup.connection.0].as_ref();
            let address = address.expect("only a connected application waits");
            let event = Event::Conversation(address.conversation, News::Wakeup(wakeup));
            if let Some(waker) = address.mailbox.push(event) {
                others.extend(first.replace(waker));
            }
        }
        drop(guard);
        first.into_iter().chain(others).for_each(Waker::wake);
        if forced > before.0 {
            self.durability.want(forced);
        }
        if timer < before.1 {
            self.timer_set.notify_one();
        }
        result
    }
}
