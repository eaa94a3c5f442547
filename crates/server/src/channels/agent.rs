//! One channel instance: what commands see of it, and the orders that it is given.

use std::{
    future::poll_fn,
    pin::pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use admin::AgentStatus;
use channel::Ending;
use engine::{
    ChannelEvent, ChannelKey, ConnectionId, Engine, Identity, Principal, SavedChannel,
    UnconfirmedBatch,
};
use mqi::{Name, consts::*};
use objects::{Kind, Object};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::Register;
use crate::{
    hub::{self, Hub, Phase},
    mailbox::{Address, Event, Mailbox},
    security::Denial,
};

/// How long an agent that is asked to stop may take over its last batch.
const QUIESCE_TIMEOUT: Duration = Duration::from_secs(30);
/// The same, when the queue manager is ending at once.
const ENDING_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It makes calls or it sends, so its channel can have no other such agent.
    Sole,
    /// It receives from a caller.
    Receiving,
}

pub(super) struct Agent {
    pub(super) number: u64,
    pub(super) channel: String,
    pub(super) role: Role,
    pub(super) status: Mutex<AgentStatus>,
    pub(super) mailbox: Arc<Mailbox>,
}

/// An agent, as its own task holds it. Dropping it takes the agent off the register.
pub(super) struct Duty {
    pub(super) hub: Arc<Hub>,
    pub(super) agent: Arc<Agent>,
    registration: usize,
    /// The time by which it must have stopped, if it has been told to.
    pub(super) stop_by: Option<Instant>,
    /// It has been called for since it last looked at its queue, and whether to try at once.
    pub(super) call: Option<bool>,
    /// The queue manager is ending.
    pub(super) is_leaving: bool,
    /// Its socket must close, since its keys are out of date.
    pub(super) has_old_keys: bool,
}

/// An agent's connection to the engine. Dropping it backs out all but a batch in doubt.
pub(super) struct Connected {
    hub: Arc<Hub>,
    pub(super) id: ConnectionId,
}

impl Agent {
    /// Every change of an agent's `MQCHS_*` comes through here.
    pub(super) fn enter(&self, hub: &Hub, state: i32) {
        self.status.lock().state = state;
        if self.definition().kind == Kind::ClusterSender {
            hub.call(|engine, _| engine.note_cluster_sender(&self.channel, state));
        }
    }

    pub(super) fn definition(&self) -> Arc<Object> {
        Arc::clone(&self.status.lock().channel)
    }
}

impl Duty {
    pub(super) fn begin(
        hub: &Arc<Hub>,
        register: &mut Register,
        channel: Arc<Object>,
        role: Role,
    ) -> Self {
        register.last_number += 1;
        let agent = Arc::new(Agent {
            number: register.last_number,
            channel: channel.name.clone(),
            role,
            status: Mutex::new(AgentStatus::new(register.last_number, channel, hub::now())),
            mailbox: Arc::default(),
        });
        register.agents.insert(agent.number, Arc::clone(&agent));
        // As a socket does, so that the queue manager tells it of its end, and waits for it.
        let mut registration = 0;
        hub.sockets.send_if_modified(|sockets| {
            registration = sockets.mailboxes.insert(Arc::clone(&agent.mailbox));
            agent.mailbox.send(Event::Phase(sockets.phase));
            false
        });
        let hub = Arc::clone(hub);
        Self {
            hub,
            agent,
            registration,
            stop_by: None,
            call: None,
            is_leaving: false,
            has_old_keys: false,
        }
    }

    pub(super) fn enter(&self, state: i32) {
        self.agent.enter(&self.hub, state);
    }

    /// Takes in the orders that have come. The engine's wake-ups come this way too.
    pub(super) fn read_orders(&mut self, context: &Context) {
        while let Poll::Ready(event) = self.agent.mailbox.poll_next(context) {
            let grace = match event {
                Event::StopChannel { force: true } => Duration::ZERO,
                Event::StopChannel { force: false } | Event::Phase(Phase::Quiescing) => {
                    QUIESCE_TIMEOUT
                }
                Event::Phase(Phase::Ending { .. }) => ENDING_TIMEOUT,
                Event::StartChannel { at_once } => {
                    self.call = self.call.max(Some(at_once));
                    continue;
                }
                Event::KeysChanged => {
                    self.has_old_keys = true;
                    continue;
                }
                Event::Phase(Phase::Running) | Event::Conversation(..) | Event::Spooled => continue,
            };
            let deadline = Instant::now() + grace;
            self.stop_by = Some(self.stop_by.map_or(deadline, |earlier| earlier.min(deadline)));
            self.is_leaving |= matches!(event, Event::Phase(_));
            self.call = None;
        }
    }

    /// Does work that holds no messages, and so can be given up at any moment.
    pub(super) async fn unless_stopped<T>(
        &mut self,
        work: impl Future<Output = Result<T, Ending>>,
    ) -> Result<T, Ending> {
        let mut work = pin!(work);
        poll_fn(|context| {
            self.read_orders(context);
            if self.stop_by.is_some() {
                Poll::Ready(Err(Ending::Stopped))
            } else {
                work.as_mut().poll(context)
            }
        })
        .await
    }

    /// Leaves the register, unless it has been called for again. A later call finds no agent.
    pub(super) async fn retire(&mut self) -> bool {
        let hub = Arc::clone(&self.hub);
        poll_fn(|context| {
            let mut register = hub.channels.register.lock();
            self.read_orders(context);
            let is_wanted = self.call.is_some() && !self.is_leaving;
            if is_wanted {
                (self.stop_by, self.agent.status.lock().is_stopping) = (None, false);
            } else {
                register.agents.remove(&self.agent.number);
            }
            Poll::Ready(!is_wanted)
        })
        .await
    }

    /// Connects as `user`, or else with every right.
    pub(super) fn connect(
        &self,
        user: Option<Principal>,
        address: &str,
    ) -> Result<Connected, Ending> {
        let channel = self.agent.channel.clone();
        let principal = user.unwrap_or_else(Principal::administrator);
        self.agent.status.lock().user.clone_from(&principal.user);
        let identity = Identity {
            standing: format!("{address} on channel {channel:?}, running as {:?}", principal.user),
            principal,
            application: "channel agent".into(),
            application_type: MQAT_QMGR,
            process_and_thread: (std::process::id() as i32, self.agent.number as i32),
            address: address.split('(').next().unwrap_or_default().to_owned(),
            channel,
            ..Identity::default()
        };
        let mailbox = Arc::clone(&self.agent.mailbox);
        let connected =
            self.hub.connect(&Name::BLANK, identity, Address { mailbox, conversation: 0 });
        Ok(Connected { hub: Arc::clone(&self.hub), id: connected.map_err(Ending::Engine)?.0 })
    }

    /// Logs why a socket ended and what comes next, and raises the event.
    pub(super) fn report(&self, ending: &Ending, qualifier: i32, sequel: &str) {
        let AgentStatus { channel, partner, .. } = self.agent.status.lock().clone();
        let (id, name) = (ending.message_id(), &channel.name);
        let doubt = match ending {
            Ending::Disagreement(_) => String::new(),
            _ => describe_doubt(
                name,
                &self.hub.call(|engine, _| engine.saved_channel(&ChannelKey::sender(name))),
            ),
        };
        let with = if partner.name.is_empty() {
            String::new()
        } else {
            format!(" with {:?}", partner.name)
        };
        self.hub
            .log
            .write(id, format_args!("Channel '{name}'{with} ended: {ending}.{doubt}{sequel}"));
        if id.ends_with('E') {
            self.hub
                .security
                .refusals
                .keep(format!("channel '{name}'{with}"), Denial::new(id, ending));
        }
        let message_number = id[3..7].parse().ok().filter(|_| qualifier != MQRQ_CHANNEL_STOPPED_OK);
        let event =
            ChannelEvent::Stopped { qualifier, message_number: message_number.unwrap_or(0) };
        self.hub.call(|engine, now| engine.report_channel(now, &channel, &partner.address, event));
        self.agent.status.lock().trouble = id.ends_with('E').then(|| ending.to_string());
    }

    /// [`report`](Self::report), for an agent that will not try again.
    pub(super) fn report_last(&self, ending: &Ending) {
        let is_fault = ending.message_id().ends_with('E');
        self.report(
            ending,
            if is_fault { MQRQ_CHANNEL_STOPPED_ERROR } else { MQRQ_CHANNEL_STOPPED_OK },
            "",
        );
    }
}

/// Sentences about the batch that a sender has in doubt, if it has one.
fn describe_doubt(
    channel: &str,
    SavedChannel { committed, doubt, partner, .. }: &SavedChannel,
) -> String {
    let Some(UnconfirmedBatch { mark, messages, .. }) = doubt else { return String::new() };
    format!(
        " {messages} messages are in doubt: {:?} has either number {} (batch {:016X}) or number {} \
         (batch {:016X}). The channel settles that when it next connects. If it never will, RESOLVE \
         CHANNEL('{channel}') ACTION(BACKOUT) loses nothing, but repeats the batch if it did arrive.",
        partner.name, committed.sequence, committed.luwid, mark.sequence, mark.luwid
    )
}

impl Drop for Duty {
    fn drop(&mut self) {
        self.hub.channels.register.lock().agents.remove(&self.agent.number);
        self.hub.sockets.send_if_modified(|sockets| {
            sockets.mailboxes.remove(self.registration);
            sockets.phase != Phase::Running
        });
    }
}

impl Drop for Connected {
    fn drop(&mut self) {
        self.hub.disconnect(self.id, Engine::abandon);
    }
}

impl From<Denial> for Ending {
    fn from(Denial { id, cause, remedy }: Denial) -> Self {
        let cause = [cause].into_iter().chain(remedy).collect::<Vec<_>>().join(". ");
        Self::Link { id, cause: cause.replace(".. ", ". ").trim_end_matches('.').to_owned() }
    }
}
