//! An endpoint: the connections to one queue manager, and whether they can be made.

mod definition;
mod dynamic;
mod health;
mod lease;
mod security;
mod settings;

use std::{
    collections::{HashMap, VecDeque},
    fmt,
    path::Path,
    sync::{Arc, Weak},
    time::Duration,
};

pub(crate) use definition::{Backout, DEFAULT_CHANNEL, EndpointDefinition, RECONNECT_OPTIONS, Way};
pub(crate) use dynamic::DynamicEndpoints;
pub(crate) use health::Condition;
pub(crate) use lease::{ENDINGS, Lease, Opening};
use mqi::Reason;
use parking_lot::Mutex;
pub(crate) use settings::Cargo;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, sleep, timeout},
};

use self::{
    health::Health,
    lease::{Signs, Slot},
};
use crate::{
    Host,
    log::Log,
    meters::{Counter, Gauge, Meters},
    passwords::Passwords,
};

/// The application's name for connections that belong to no one job.
pub(crate) const SHARED_APPLICATION: &str = "quaymaster flows";
/// How long to wait for a connection when the limit is reached.
const SLOT_WAIT: Duration = Duration::from_secs(30);
const CHORE_INTERVAL: Duration = Duration::from_millis(250);

pub(crate) struct Endpoint {
    pub(crate) name: String,
    pub(crate) definition: EndpointDefinition,
    host: Host,
    passwords: Passwords,
    health: Arc<Health>,
    slots: Arc<Semaphore>,
    /// Each with the time of its return. The latest is used first, so that the others can age.
    idle: Mutex<VecDeque<(Lease, Instant)>>,
    open: Gauge,
    connects: Counter,
}

/// Why an endpoint gave no connection.
#[derive(Clone, Debug)]
pub(crate) struct Down {
    endpoint: String,
    pub(crate) reason: Reason,
    cause: String,
}

impl Endpoint {
    /// Its logs go in `folder`.
    pub(crate) fn new(
        name: &str,
        definition: EndpointDefinition,
        host: &Host,
        passwords: &Passwords,
        log: &Log,
        folder: &Path,
    ) -> Arc<Self> {
        let health = Health::new(&definition, log.about(format_args!("endpoint {name}")), folder);
        Arc::new(Self {
            name: name.to_owned(),
            host: host.clone(),
            passwords: passwords.clone(),
            slots: Arc::new(Semaphore::new(definition.connections_max)),
            idle: Mutex::default(),
            open: health.meters.gauge("connections", "Connections that are open"),
            connects: health.meters.counter("connects", "Connections that were made"),
            health: Arc::new(health),
            definition,
        })
    }

    /// Makes one attempt to connect, unless an idle connection will do.
    ///
    /// A uniform cluster spreads the connections of each `application`, so a job that waits for
    /// messages gives its own name. The definition's `application_name` beats it.
    pub(crate) async fn connect(&self, application: &str) -> Result<Lease, Down> {
        self.obtain(application, Cargo::Messages).await
    }

    /// The same, but always a new connection, which is not to be given back.
    pub(crate) async fn connect_for_files(&self, application: &str) -> Result<Lease, Down> {
        self.obtain(application, Cargo::Files).await
    }

    async fn obtain(&self, application: &str, cargo: Cargo) -> Result<Lease, Down> {
        let application = self.definition.application_name.as_deref().unwrap_or(application);
        let deadline = Instant::now() + SLOT_WAIT;
        loop {
            self.check_state()?;
            if cargo == Cargo::Messages
                && let Some(lease) = self.take_idle(application)
            {
                return Ok(lease);
            }
            if self.slots.available_permits() == 0 {
                let oldest = self.idle.lock().pop_front();
                if let Some((lease, _)) = oldest {
                    lease.disconnect().await;
                }
            }
            // A connection that comes back keeps its slot, so the idle ones are looked at again.
            let slot = timeout(Duration::from_millis(20), Arc::clone(&self.slots).acquire_owned());
            if let Ok(Ok(permit)) = slot.await {
                return self.dial(application, cargo, permit).await;
            }
            if Instant::now() > deadline {
                let cause = "all of its connections are in use. Raise total_connection_limit";
                return Err(self.down(Reason::MAX_CONNS_LIMIT_REACHED, cause));
            }
        }
    }

    /// Waits as the retry settings say after so many failures in a row. The wait ends early if the
    /// endpoint comes up or is started. Without automatic retry, nothing else ends it.
    pub(crate) async fn await_retry(&self, failures: u32) {
        let mut condition = self.health.condition.subscribe();
        let is_disabled = *condition.borrow_and_update() == Condition::Disabled;
        let delay = self.definition.retry.delay(failures).filter(|_| !is_disabled);
        let revival = async {
            while condition.changed().await.is_ok()
                && !matches!(*condition.borrow(), Condition::Up | Condition::Idle)
            {}
        };
        match delay {
            Some(delay) => _ = timeout(delay, revival).await,
            None => revival.await,
        }
    }

    /// Keeps a connection for the next user. It must have no uncommitted work.
    pub(crate) fn give_back(&self, lease: Lease) {
        if lease.is_usable() && self.is_enabled() {
            self.idle.lock().push_back((lease, Instant::now()));
        }
    }

    pub(crate) fn condition(&self) -> Condition {
        self.health.condition.borrow().clone()
    }

    pub(crate) fn is_enabled(&self) -> bool {
        *self.health.condition.borrow() != Condition::Disabled
    }

    pub(crate) fn meters(&self) -> &Meters {
        &self.health.meters
    }

    /// Also has an endpoint that is down tried again at once.
    pub(crate) fn enable(&self) {
        if self.condition() != Condition::Up {
            self.health.condition.send_replace(Condition::Idle);
        }
    }

    /// Ends the idle connections. The others are for their holders to end.
    pub(crate) async fn disable(&self) {
        self.health.condition.send_replace(Condition::Disabled);
        let idle = std::mem::take(&mut *self.idle.lock());
        for (lease, _) in idle {
            _ = timeout(Duration::from_secs(2), lease.disconnect()).await;
        }
    }

    /// Keeps the initial connections open and ends the stale ones, for as long as it is in use.
    pub(crate) fn keep(self: &Arc<Self>) {
        tokio::spawn(keep(Arc::downgrade(self)));
    }

    fn check_state(&self) -> Result<(), Down> {
        let cause = match &*self.health.condition.borrow() {
            Condition::Disabled => "it is disabled. `flows start` enables it".to_owned(),
            Condition::Down(cause) if !self.definition.retry.is_automatic => {
                format!("{cause}. auto_retry is off, so it waits for `flows start`")
            }
            _ => return Ok(()),
        };
        Err(self.down(Reason::Q_MGR_NOT_AVAILABLE, cause))
    }

    fn take_idle(&self, application: &str) -> Option<Lease> {
        let mut idle = self.idle.lock();
        idle.retain(|(lease, _)| lease.is_usable());
        let index = idle.iter().rposition(|(lease, _)| lease.application == application)?;
        idle.remove(index).map(|(lease, _)| lease)
    }

    async fn dial(
        &self,
        application: &str,
        cargo: Cargo,
        permit: OwnedSemaphorePermit,
    ) -> Result<Lease, Down> {
        let fail = |reason, cause: String| {
            self.health.fail(cause.clone());
            self.down(reason, cause)
        };
        let signs = Arc::<Signs>::default();
        let (health, listener) = (Arc::clone(&self.health), Arc::clone(&signs));
        let settings = (self.definition.settings(&self.host, &self.passwords, cargo))
            .map_err(|cause| fail(Reason::Q_MGR_NOT_AVAILABLE, cause))?
            .application_name(application)
            .on_event(move |event| {
                if !listener.is_departure(event) {
                    health.hear(event);
                }
                listener.hear(event);
            });
        let connection = Box::pin(settings.connect()).await;
        let connection = connection.map_err(|error| fail(error.reason(), error.explanation()))?;
        let (application, _slot) = (application.to_owned(), Slot::new(permit, self.open.clone()));
        let mut lease = Lease {
            connection,
            queues: HashMap::new(),
            application,
            signs,
            next_probe: None,
            _slot,
        };
        // A queue manager that is ending still admits its administrator.
        if lease.details().sharing_conversations == 0
            && let Err(error) = lease.probe().await
        {
            lease.disconnect().await;
            return Err(fail(error.reason(), error.explanation()));
        }
        self.connects.inc();
        self.health.succeed(lease.queue_manager());
        Ok(lease)
    }

    fn down(&self, reason: Reason, cause: impl Into<String>) -> Down {
        Down { endpoint: self.name.clone(), reason, cause: cause.into() }
    }

    /// Those that are being made count too.
    pub(crate) fn connections(&self) -> usize {
        self.definition.connections_max - self.slots.available_permits()
    }

    /// Ends the connections, beyond the initial ones, that have been idle for the cache timeout.
    pub(crate) async fn close_stale(&self) {
        self.probe_idle().await;
        let idle = std::mem::take(&mut *self.idle.lock());
        let (usable, spent): (VecDeque<_>, _) =
            idle.into_iter().partition(|(it, _)| it.is_usable());
        *self.idle.lock() = usable;
        for (lease, _) in spent {
            lease.disconnect().await;
        }
        let Some(limit) = self.definition.cache_timeout else { return };
        while self.connections() > self.definition.initial_connections {
            let stale = self.idle.lock().pop_front_if(|(_, since)| since.elapsed() >= limit);
            let Some((lease, _)) = stale else { return };
            lease.disconnect().await;
        }
    }

    async fn probe_idle(&self) {
        let now = Instant::now();
        let take_due = || {
            let mut idle = self.idle.lock();
            let index = idle
                .iter()
                .position(|(it, _)| it.is_usable() && it.next_probe.is_some_and(|at| at < now))?;
            idle.remove(index)
        };
        while let Some((mut lease, since)) = take_due() {
            if let Err(error) = lease.probe().await {
                self.health.fail(error.explanation());
            }
            let mut idle = self.idle.lock();
            let index = idle.partition_point(|(_, other)| *other <= since);
            idle.insert(index, (lease, since));
        }
    }

    async fn open_initial(&self) -> Result<(), Down> {
        let application = self.definition.application_name.as_deref().unwrap_or(SHARED_APPLICATION);
        // When only some connections broke, a new one shows that the endpoint is up.
        let is_in_doubt =
            || self.connections() > 0 && matches!(self.condition(), Condition::Down(_));
        while self.connections() < self.definition.initial_connections || is_in_doubt() {
            self.check_state()?;
            let Ok(permit) = Arc::clone(&self.slots).try_acquire_owned() else { break };
            self.give_back(self.dial(application, Cargo::Messages, permit).await?);
        }
        Ok(())
    }
}

async fn keep(endpoint: Weak<Endpoint>) {
    // The connections that jobs make as they start count among the initial ones.
    sleep(Duration::from_millis(10)).await;
    let (mut failures, mut next_attempt) = (0, Instant::now());
    while let Some(endpoint) = endpoint.upgrade() {
        endpoint.close_stale().await;
        if !matches!(endpoint.condition(), Condition::Down(_)) {
            (failures, next_attempt) = (0, Instant::now());
        }
        if Instant::now() >= next_attempt && endpoint.open_initial().await.is_err() {
            failures += 1;
            let delay = endpoint.definition.retry.delay(failures);
            next_attempt = Instant::now() + delay.unwrap_or_default();
        }
        drop(endpoint);
        sleep(CHORE_INTERVAL).await;
    }
}

impl fmt::Display for Down {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "endpoint {} is down: {}", self.endpoint, self.cause)
    }
}
