//! Channels between queue managers. The `channel` crate has their logic, and this gives it
//! sockets, a clock and retries.
//!
//! An *agent* is the task of one channel instance. One that this queue manager starts outlives its
//! sockets, and one that answers a call has a single socket. All run on one thread.

mod agent;
mod answering;
mod calling;
mod dial;
mod initiator;
mod line;
mod pump;
mod retries;
mod route;

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use admin::AgentStatus;
use engine::{ChannelKey, ConnectionId, Engine, GetRequest, Got, Hobj, Principal, Time};
use mqi::Reason;
use objects::{Kind, Object};
use parking_lot::Mutex;
use tokio::sync::Notify;

use self::agent::{Agent, Duty, Role};
pub(crate) use self::{
    answering::answer, calling::ping, initiator::initiate, route::describe_route,
};
use crate::{hub::Hub, mailbox::Event, reactor::Reactor, storage::Supply};

/// The agents that are at work.
#[derive(Default)]
pub(crate) struct Channels {
    thread: OnceLock<Thread>,
    /// Rung when the engine calls for a channel.
    pub(crate) called: Notify,
    register: Mutex<Register>,
}

/// A [`Reactor`] without its hub, which would then own itself.
struct Thread {
    runtime: tokio::runtime::Handle,
    gatekeeper: Arc<crate::storage::Gatekeeper>,
}

#[derive(Default)]
struct Register {
    last_number: u64,
    agents: BTreeMap<u64, Arc<Agent>>,
}

impl Register {
    /// A channel has at most one agent that makes calls or that sends.
    fn sole(&self, channel: &str) -> Option<&Arc<Agent>> {
        self.agents.values().find(|agent| agent.role == Role::Sole && agent.channel == channel)
    }
}

impl Channels {
    /// Sets the thread that agents run on.
    pub(crate) fn run_on(&self, Reactor { runtime, gatekeeper, .. }: Reactor) {
        self.thread.get_or_init(|| Thread { runtime, gatekeeper });
    }

    /// Starts a channel that makes calls, unless it is stopped. If it is waiting to retry, it tries
    /// at once. A cluster-sender uses this definition from its next attempt.
    pub(crate) fn start(&self, hub: &Arc<Hub>, definition: Arc<Object>) {
        self.call(hub, definition, true);
    }

    /// [`start`](Self::start), which leaves a retry to its time unless it is wanted `at_once`.
    pub(crate) fn call(&self, hub: &Arc<Hub>, definition: Arc<Object>, at_once: bool) {
        if !set_restarts(hub, &definition, true) {
            return;
        }
        let mut register = self.register.lock();
        if let Some(agent) = register.sole(&definition.name) {
            agent.status.lock().channel = definition;
            return agent.mailbox.send(Event::StartChannel { at_once });
        }
        let duty = Duty::begin(hub, &mut register, definition, Role::Sole);
        drop(register);
        self.thread().runtime.spawn(calling::run(duty));
    }

    pub(crate) fn statuses(&self) -> Vec<AgentStatus> {
        let register = self.register.lock();
        register.agents.values().map(|agent| agent.status.lock().clone()).collect()
    }

    /// Sends an order to one agent.
    pub(crate) fn tell(&self, number: u64, order: Event) {
        if let Some(agent) = self.register.lock().agents.get(&number) {
            agent.status.lock().is_stopping |= matches!(order, Event::StopChannel { .. });
            agent.mailbox.send(order);
        }
    }

    fn thread(&self) -> &Thread {
        self.thread.get().expect("it starts before any socket or command")
    }
}

/// Saves whether a sender is to start with the queue manager. Returns false if it is stopped.
fn set_restarts(hub: &Hub, channel: &Object, restarts: bool) -> bool {
    hub.call(|engine, _| {
        let may_run = !engine.is_channel_stopped(&channel.name);
        if may_run && matches!(channel.kind, Kind::Sender | Kind::Server) {
            engine.save_channel(&ChannelKey::sender(&channel.name), |saved| {
                saved.restarts = restarts
            });
        }
        may_run
    })
}

impl channel::Host for Hub {
    fn call<T>(&self, call: impl FnOnce(&mut Engine, Time) -> T) -> T {
        Hub::call(self, call)
    }

    fn get(
        &self,
        connection: ConnectionId,
        hobj: Hobj,
        request: &GetRequest,
    ) -> Result<Got, Reason> {
        let mut supply = Supply::NOTHING;
        loop {
            let got = self.call(|engine, now| {
                supply.give_to(engine)?;
                engine.get(now, connection, hobj, request)
            });
            match got? {
                Got::Need(need) => supply = self.meet(need),
                got => return Ok(got),
            }
        }
    }

    fn principal(&self, user: &str) -> Principal {
        self.security.alternate(user)
    }

    fn log(&self, id: &str, text: &str) {
        self.log.write(id, text);
    }
}
