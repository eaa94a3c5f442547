//! What all of a queue manager's threads share: the engine under its one lock, and the routing of
//! each call's effects.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::Waker,
    time::{SystemTime, UNIX_EPOCH},
};

use engine::{ConnectionId, Engine, Identity, Lsn, Pressure, Time};
use mqi::{Id, Name, Reason};
use parking_lot::Mutex;
use slab::Slab;
use store::PageReader;
use tokio::sync::{Notify, watch};

use crate::{
    Config, Error,
    channels::Channels,
    error_log::ErrorLog,
    link::Instances,
    mailbox::{Address, Event, Mailbox, News},
    memory::{self, Budget, Spool},
    security::Security,
    storage::{Durability, Group},
};

pub(crate) struct Hub {
    core: Mutex<Core>,
    pub(crate) name: Name,
    pub(crate) durability: Durability,
    pub(crate) pages: PageReader,
    pub(crate) budget: Budget,
    pub(crate) spool: Spool,
    /// Set if the queue manager is replicated.
    pub(crate) group: Option<Group>,
    /// The engine's pressure, where it can be seen without the lock.
    checkpoint_due: AtomicBool,
    crowded: AtomicBool,
    pub(crate) log: ErrorLog,
    /// Rung when the engine's next timer comes forward.
    pub(crate) timer_set: Notify,
    /// Rung when the engine's clusters come to need tending.
    pub(crate) clusters_stirred: Notify,
    is_clustered: AtomicBool,
    pub(crate) sockets: watch::Sender<Sockets>,
    pub(crate) instances: Instances,
    pub(crate) channels: Channels,
    pub(crate) security: Security,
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
    /// Set by `endmqm -r`: however the queue manager ends, clients are left to reconnect.
    pub(crate) invites_reconnection: bool,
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

pub(crate) fn now() -> Time {
    Time(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64)
}

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("Linux gives random bytes once it has booted");
    bytes
}

impl Hub {
    pub(crate) fn new(
        engine: Engine,
        pages: PageReader,
        group: Option<Group>,
        log: ErrorLog,
        config: &Config,
    ) -> Result<Self, Error> {
        Ok(Self {
            checkpoint_due: AtomicBool::new(engine.pressure() != Pressure::Easy),
            is_clustered: AtomicBool::new(engine.clusters_need_tending()),
            name: Name::new(&engine.queue_manager().name),
            durability: Durability::new(engine.forced()),
            core: Mutex::new(Core { engine, addresses: Vec::new(), connections: HashMap::new() }),
            pages,
            budget: Budget::new(config.memory_bytes.unwrap_or_else(memory::allowed_bytes)),
            spool: Spool::new(config.layout.data_dir.clone()),
            group,
            crowded: AtomicBool::new(false),
            log,
            timer_set: Notify::new(),
            clusters_stirred: Notify::new(),
            sockets: watch::Sender::default(),
            instances: Instances::default(),
            channels: Channels::default(),
            security: Security::new(config)?,
        })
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
        self.with_core(|core, now| {
            let connection = core.engine.connect(now, name, identity)?;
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

    /// Sends news to a connection, wherever it is.
    pub(crate) fn tell(&self, id: Id, news: News) {
        let address =
            self.with_core(|core, _| core.addresses[core.connections.get(&id)?.0].clone());
        if let Some(address) = address {
            address.send(news);
        }
    }

    /// Whether memory calls for a checkpoint.
    pub(crate) fn is_checkpoint_due(&self) -> bool {
        self.checkpoint_due.load(Ordering::SeqCst)
    }

    /// Whether it is in a cluster, has been, or is about to be.
    pub(crate) fn is_clustered(&self) -> bool {
        self.is_clustered.load(Ordering::Relaxed)
    }

    pub(crate) fn is_crowded(&self) -> bool {
        self.crowded.load(Ordering::Relaxed)
    }

    pub(crate) fn enter(&self, phase: Phase) {
        self.sockets.send_modify(|sockets| {
            sockets.phase = phase;
            sockets.mailboxes.iter().for_each(|(_, mailbox)| mailbox.send(Event::Phase(phase)));
        });
    }

    fn with_core<T>(&self, call: impl FnOnce(&mut Core, Time) -> T) -> T {
        let now = now();
        // Nearly every call wakes one task or none, which then costs no allocation.
        let (mut first, mut others) = (None, Vec::new());
        let mut guard = self.core.lock();
        let core = &mut *guard;
        let observe = |engine: &Engine| (engine.forced(), engine.next_timer(), engine.pressure());
        let before = observe(&core.engine);
        let was_stirred = core.engine.clusters_need_tending();
        let result = call(core, now);
        if !was_stirred && core.engine.clusters_need_tending() {
            self.is_clustered.store(true, Ordering::Relaxed);
            self.clusters_stirred.notify_one();
        }
        let (forced, timer, pressure) = observe(&core.engine);
        if pressure != before.2 {
            self.checkpoint_due.store(pressure != Pressure::Easy, Ordering::SeqCst);
            self.crowded.store(pressure == Pressure::Crowded, Ordering::Relaxed);
        }
        // News is posted under the lock, so a conversation that has withdrawn its waits finds any
        // answer that got there first.
        let mut post = |connection: ConnectionId, news| {
            let address =
                core.addresses[connection.0].as_ref().expect("only a connected application waits");
            if let Some(waker) =
                address.mailbox.push(Event::Conversation(address.conversation, news))
            {
                others.extend(first.replace(waker));
            }
        };
        core.engine.take_wakeups().for_each(|wakeup| post(wakeup.connection, News::Wakeup(wakeup)));
        core.engine.take_admitted().for_each(|connection| post(connection, News::Admitted));
        let refusals = core.engine.take_refusals();
        let has_called_channels = core.engine.has_called_channels();
        drop(guard);
        if has_called_channels {
            self.channels.called.notify_one();
        }
        first.into_iter().chain(others).for_each(Waker::wake);
        if forced > before.0 || pressure != before.2 {
            self.durability.want(forced);
        }
        refusals.iter().for_each(|refusal| self.refuse_call(refusal));
        if timer < before.1 {
            self.timer_set.notify_one();
        }
        result
    }
}
