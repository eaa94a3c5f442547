//! The queue manager as a web server in the same process sees it.
//!
//! That server decides whom a request runs as. Its commands and connections then pass the checks
//! that any application's do.

use std::{
    collections::BTreeMap,
    fmt::Display,
    future::poll_fn,
    io,
    os::fd::AsFd,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use admin::{Command, Facts, Failure, Host as _, Outcome, Request};
use engine::{COMMAND_QUEUE, Identity, Principal, QueueId, QueueStatus, Rights, Time};
use login::Proof;
use mqi::consts::*;
use objects::{Namespace, Object};
use replication::GroupStatus;
use tls::KeyStore;
use tokio::task::spawn_blocking;

use crate::{
    Config, Refusal,
    administration::Host,
    descriptors::{self, Purpose},
    listeners::Listeners,
    reactor::Reactor,
    security::{self, Denial},
};

/// How many queues are read each time that the engine's lock is taken.
const QUEUES_AT_A_TIME: usize = 128;

/// A handle on a running queue manager.
#[derive(Clone)]
pub struct Portal {
    control: Reactor,
    host: Arc<Host>,
    listeners: Arc<Listeners>,
    data_dir: PathBuf,
    public_dir: Option<PathBuf>,
}

/// The queue manager's own numbers at one moment.
#[derive(Clone, Debug)]
pub struct Readings {
    /// That moment.
    pub now: Time,
    /// Its definition.
    pub definition: Arc<Object>,
    /// Its process and files.
    pub facts: Facts,
    /// The puts and the gets since it started.
    pub traffic: (u64, u64),
    /// The batches that the log has synced, and the microseconds that they took.
    pub log_writes: (u64, u64),
    /// The average time of the recent ones.
    pub log_latency: Duration,
    /// How many callers and calls have been refused.
    pub refusals: u64,
}

impl Portal {
    pub(crate) fn new(
        control: &Reactor,
        host: &Arc<Host>,
        listeners: &Arc<Listeners>,
        config: &Config,
    ) -> Self {
        let (host, listeners) = (Arc::clone(host), Arc::clone(listeners));
        Self {
            control: control.clone(),
            host,
            listeners,
            data_dir: config.layout.data_dir.clone(),
            public_dir: config.public_dir.clone(),
        }
    }

    /// The queue manager's name.
    pub fn name(&self) -> String {
        self.control.hub.name.to_string()
    }

    /// Its folder.
    pub fn data_dir(&self) -> &Path {
        &self.data_dir
    }

    /// Writes a line in the error log.
    pub fn log(&self, id: &str, text: impl Display) {
        self.control.hub.log.write(id, text);
    }

    /// Logs a refusal, and keeps it for `explain`.
    pub fn refuse(&self, who: impl Display, cause: impl Display, remedy: impl Display) {
        self.control.hub.refuse(who, Denial::new("AMQ5540E", cause).advise(remedy));
    }

    /// Whether a descriptor can be spared for a new socket. A refusal of `who` is logged.
    pub fn may_keep(&self, who: impl Display, socket: impl AsFd) -> bool {
        let checked = descriptors::check(socket, Purpose::Ordinary);
        checked.map_err(|exhausted| self.control.hub.refuse(who, exhausted.into())).is_ok()
    }

    /// The latest refusals, the latest first.
    pub fn refusals(&self) -> Vec<Refusal> {
        self.control.hub.security.refusals.all()
    }

    /// Checks a password or a token as CONNAUTH says. A refusal of `who` is logged.
    pub async fn log_in(&self, who: String, proof: Proof) -> Option<Principal> {
        let hub = Arc::clone(&self.control.hub);
        let login = self.control.hub.security.runtime().spawn(async move {
            security::log_in_to_web(&hub, &proof).await.map_err(|it| hub.refuse(who, it)).ok()
        });
        login.await.ok()?
    }

    /// Finds the groups of a user who has been proved in another way.
    pub async fn look_up(&self, who: String, user: String) -> Option<Principal> {
        let hub = Arc::clone(&self.control.hub);
        let lookup = self.control.hub.security.runtime().spawn(async move {
            security::user_of_web(&hub, user).await.map_err(|it| hub.refuse(who, it)).ok()
        });
        lookup.await.ok()?
    }

    /// The settings for one connection, which runs as `identity`.
    pub fn admit(&self, identity: Identity) -> io::Result<client::Settings> {
        Ok(client::Settings::local_socket(&self.data_dir, self.listeners.admit(identity)?))
    }

    /// Runs one MQSC command as if `sender` had connected and put it on the command queue.
    pub async fn command(&self, sender: Identity, text: &str) -> Result<Outcome, Failure> {
        let (hub, sender) = (&self.control.hub, Arc::new(sender));
        let allowed = hub.call(|engine, _| {
            engine.demand(&sender, MQOT_Q_MGR, "", Rights::of(&[MQAUTH_CONNECT]))?;
            engine.demand_put(&sender, COMMAND_QUEUE)
        });
        allowed.map_err(|_| Failure::NotAuthorized)?;
        let (mut descriptor, data) = admin::escape(text);
        (descriptor.put_appl_name, descriptor.put_appl_type) =
            (sender.application, sender.application_type);
        let host = Arc::clone(&self.host);
        let answer = spawn_blocking(move || host.run(Request::decode(&descriptor, &data), &sender));
        let answer = answer.await.expect("a panic ends the process");
        let lsn = hub.call(|engine, _| engine.forced());
        poll_fn(|context| self.control.gatekeeper.poll_durable(lsn, context)).await;
        answer.into_result()
    }

    /// Runs a DISPLAY for the queue manager itself: it needs no right and raises no event. This
    /// blocks.
    pub fn inspect(&self, command: &Command) -> Result<Outcome, Failure> {
        assert!(command.is_harmless(), "only a command that looks may pass the others by");
        command.execute(&*self.host, &Arc::new(Identity::privileged()))
    }

    /// Gives `each` every local queue that `who` may display, in order of name. Applications are
    /// served in between.
    pub fn read_queues(&self, who: &Principal, mut each: impl FnMut(QueueStatus)) {
        let (mut last, display) = (String::new(), Rights::of(&[MQAUTH_DISPLAY]));
        loop {
            let queues: Vec<_> = self.control.hub.call(|engine, _| {
                let with_verdict = |queue: QueueStatus| {
                    ((display - engine.rights(who, MQOT_Q, &queue.object.name)).is_empty(), queue)
                };
                engine
                    .queue_statuses_after(&last)
                    .take(QUEUES_AT_A_TIME)
                    .map(with_verdict)
                    .collect()
            });
            let Some((_, queue)) = queues.last() else { return };
            last.clone_from(&queue.object.name);
            queues.into_iter().filter(|(may_see, _)| *may_see).for_each(|(_, queue)| each(queue));
        }
    }

    /// The disk space that each queue's pages take.
    pub fn page_bytes(&self) -> BTreeMap<QueueId, u64> {
        self.host.page_bytes()
    }

    /// Every channel that is defined.
    pub fn channels(&self) -> Vec<Arc<Object>> {
        self.control.hub.call(|engine, _| engine.objects(Namespace::Channel, "").cloned().collect())
    }

    /// The queue manager's own numbers.
    pub fn readings(&self) -> Readings {
        let hub = &self.control.hub;
        let (now, definition, traffic) =
            hub.call(|engine, now| (now, Arc::clone(engine.queue_manager()), engine.traffic()));
        let (facts, log_writes) = (self.host.facts(), hub.durability.writes());
        let (log_latency, refusals) = (hub.durability.latency(), hub.security.refusals.count());
        Readings { now, definition, facts, traffic, log_writes, log_latency, refusals }
    }

    /// Its instances, if it is replicated. This blocks.
    pub fn group(&self) -> Option<GroupStatus> {
        crate::group_status(self.public_dir.as_ref()?).ok()?
    }

    /// The key store of its channels, if it has one.
    pub async fn key_store(&self) -> Option<Arc<KeyStore>> {
        security::tls::store(&self.control.hub).await
    }
}
