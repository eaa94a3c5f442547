//! Making, starting and ending a queue manager.

use std::{future::poll_fn, net::SocketAddr, path::PathBuf, sync::Arc, time::Duration};

use engine::{COMMAND_QUEUE, ClusterSettings, Engine, Tuning};
use jiff::tz::TimeZone;
use mqi::consts::{MQIACH_LISTENER_CONTROL, MQSVC_CONTROL_MANUAL};
use objects::{Namespace, Object};
use replication::GroupStatus;
use store::{Disk, Layout, LogSettings};
use tokio::{
    runtime::Handle,
    signal::unix::{Signal, SignalKind, signal},
};

use crate::{
    Availability, Diagnostics, Error, Portal, SecuritySettings, State,
    administration::{CommandServer, Services},
    availability::{SharedWill, shared},
    channels, clusters, descriptors,
    error_log::ErrorLog,
    housekeeping,
    hub::{self, Hub, Phase},
    listeners::Listeners,
    memory, monitoring,
    reactor::{Pool, Reactor, Threads},
    requests,
    security::tls,
    status,
    storage::{self, Recovered, Storage, Writer},
};

/// How long sockets get to send their last replies when the queue manager ends.
const FAREWELL: Duration = Duration::from_secs(5);

/// Which queue manager, and where.
#[derive(Clone, Debug)]
pub struct Config {
    /// Its name.
    pub name: String,
    /// Its folders.
    pub layout: Layout,
    /// The folder that holds `mqs.ini`, which its services are told of.
    pub data_root: PathBuf,
    /// A folder for a socket that every account on the machine may connect to.
    pub public_dir: Option<PathBuf>,
    /// The size of its log.
    pub log: LogSettings,
    /// The memory that it is to keep within, in place of that of its control group or its machine.
    pub memory_bytes: Option<u64>,
    /// Whether the error log is also printed on standard output.
    pub echo_log: bool,
    /// Whether what is defined to start with the queue manager does so.
    pub start_services: bool,
    /// Its error log and first-failure files.
    pub diagnostics: Diagnostics,
    /// Who may come in, beyond what its objects say.
    pub security: SecuritySettings,
    /// Whether it has other instances.
    pub availability: Availability,
    /// The cluster over which its applications are balanced.
    pub uniform_cluster: Option<String>,
}

impl Config {
    /// With the usual settings for all but the log.
    pub fn new(name: &str, layout: Layout, log: LogSettings) -> Self {
        let (name, diagnostics) = (name.to_owned(), Diagnostics::default());
        Self {
            name,
            data_root: layout.data_dir.clone(),
            public_dir: None,
            layout,
            log,
            memory_bytes: None,
            echo_log: false,
            start_services: true,
            security: SecuritySettings::default(),
            availability: Availability::Single,
            uniform_cluster: None,
            diagnostics,
        }
    }
}

/// Makes a queue manager with these objects, the queue manager's own among them.
pub fn create(config: &Config, objects: Vec<Object>) -> Result<(), Error> {
    create_with(config, objects, |state| state)
}

/// As [`create`], for a replicated instance. Its objects count only if it founds its group.
pub fn create_replica(config: &Config, objects: Vec<Object>) -> Result<(), Error> {
    let id = u64::from_ne_bytes(hub::random());
    create_with(config, objects, |state| replication::first_state(id, &state))
}

fn create_with(
    config: &Config,
    objects: Vec<Object>,
    wrap: impl FnOnce(Vec<u8>) -> Vec<u8>,
) -> Result<(), Error> {
    let (mut engine, now) = (Engine::new(Tuning::default()), hub::now());
    for object in objects {
        let name = object.name.clone();
        engine.define(now, object, false).map_err(|reason| Error::Definition { name, reason })?;
    }
    store::create(Arc::new(Disk), &config.layout, &config.log, &wrap(engine.snapshot().state()))?;
    // The disk may be full by the first start.
    status::report(&config.layout, State::EndedImmediately);
    Ok(())
}

/// A running queue manager. Dropping it ends it at once, in order.
pub struct Server {
    portal: Portal,
    /// What uses the portal, and ends before the queue manager does.
    guests: Vec<Box<dyn Send>>,
    layout: Layout,
    control: Reactor,
    listeners: Arc<Listeners>,
    services: Arc<Services>,
    start_services: bool,
    signals: Signals,
    /// Sockets stop before the log does.
    running: Option<(Threads, Writer)>,
    ending: (State, Phase),
    will: SharedWill,
}

pub(crate) struct Signals {
    terminate: Signal,
    interrupt: Signal,
    quiesce: Signal,
    immediate: Signal,
}

impl Server {
    /// Recovers the queue manager and serves local commands. No TCP port is open yet.
    pub(crate) fn recover(config: Config, log: ErrorLog) -> Result<Self, Error> {
        let recovered = storage::recover(&config, &log)?;
        Self::launch(config, log, recovered)
    }

    pub(crate) fn launch(
        config: Config,
        log: ErrorLog,
        recovered: Recovered,
    ) -> Result<Self, Error> {
        let (Recovered { mut engine, pages, storage, replayed }, name) = (recovered, &config.name);
        let (group, fence) = match &storage {
            Storage::Own(_, fence) => (None, fence.clone()),
            Storage::Group(group, _) => (Some(group.clone()), None),
        };
        engine.seed_ids(u32::from_ne_bytes(hub::random()));
        engine.set_time_zone(TimeZone::system());
        engine.set_cluster_settings(ClusterSettings {
            host_name: rustix::system::uname().nodename().to_string_lossy().into_owned(),
            uniform: config.uniform_cluster.clone(),
        });
        engine.start(hub::now());
        let hub = Arc::new(Hub::new(engine, pages, group, log, &config)?);
        housekeeping::load_retained(&hub);
        let writer = Writer::start(&hub, storage)?;

        hub.call(|engine, now| engine.report_start(now));

        let mut threads = Threads::default();
        let pool = Pool::start(&hub, &mut threads)?;
        let control = Reactor::start(&hub, "control", &mut threads)?;
        let logins = Reactor::start(&hub, "logins", &mut threads)?;
        hub.security.runtime.get_or_init(|| logins.runtime);
        hub.channels.run_on(Reactor::start(&hub, "channels", &mut threads)?);
        let signals = Signals::catch(&control.runtime).map_err(Error::system("catch signals"))?;
        let listeners = Arc::new(Listeners::new(&control, pool));
        let services = Services::new(&hub, &config);
        let commands = CommandServer::open(&control, (&listeners, &services), &config);
        let commands =
            commands.map_err(|reason| Error::Definition { name: COMMAND_QUEUE.into(), reason })?;
        let portal = Portal::new(&control, &commands.host, &listeners, &config);
        control.runtime.spawn(commands.run());
        control.runtime.spawn(housekeeping::run_timers(Arc::clone(&hub)));
        control.runtime.spawn(housekeeping::sweep_expired(Arc::clone(&hub)));
        control.runtime.spawn(memory::give_back_gaps());
        control.runtime.spawn(monitoring::publish(Arc::clone(&hub), config.clone()));
        control.runtime.spawn(hub.log.clone().count_repeats());
        control.runtime.spawn(tls::watch(Arc::clone(&hub)));
        if let Some(fence) = fence {
            control.runtime.spawn(shared::watch(Arc::clone(&hub), fence));
        }
        requests::serve(&control, &listeners, &config.layout.data_dir)?;
        listeners.start_local(&config.layout.data_dir, 0o600)?;
        if let Some(Err(error)) =
            config.public_dir.as_deref().map(|dir| listeners.start_public(dir))
        {
            hub.log
                .write("AMQ9218E", format_args!("Other accounts cannot connect locally: {error}."));
        }

        status::report(&config.layout, State::Running);
        hub.log.write(
            "AMQ8003I",
            format_args!("Queue manager '{name}' started, replaying {replayed} log records."),
        );
        Ok(Self {
            portal,
            guests: Vec::new(),
            layout: config.layout,
            control,
            listeners,
            services,
            start_services: config.start_services,
            signals,
            running: Some((threads, writer)),
            ending: (State::EndedImmediately, Phase::Ending { reconnect: true }),
            will: SharedWill::default(),
        })
    }

    /// Heeds the signals that have come since the instance began to wait, too.
    pub(crate) fn with_signals(mut self, signals: Signals) -> Self {
        self.signals = signals;
        self
    }

    /// Makes it the active instance of a group, which goes on however this one ends.
    pub(crate) fn with_will(mut self, will: SharedWill) -> Self {
        let services = Arc::clone(&self.services);
        will.lock().stop_services = Some(Box::new(move || services.stop_with_queue_manager()));
        self.control.hub.sockets.send_modify(|sockets| sockets.invites_reconnection = true);
        self.will = will;
        self
    }

    /// The state of its group, if it is replicated.
    pub fn group_status(&self) -> Option<GroupStatus> {
        self.control.hub.group.as_ref().map(|group| group.replica.status())
    }

    /// Starts the channels, listeners and services that start with the queue manager, and returns the failures.
    pub fn start_programs(&self) -> Vec<Error> {
        if !self.start_services {
            return Vec::new();
        }
        let hub = &self.control.hub;
        self.control.runtime.spawn(channels::initiate(Arc::clone(hub)));
        let listeners: Vec<_> =
            hub.call(|engine, _| engine.objects(Namespace::Listener, "").cloned().collect());
        let failures = (listeners.iter())
            .filter(|listener| listener.int(MQIACH_LISTENER_CONTROL) != MQSVC_CONTROL_MANUAL)
            .filter(|listener| !self.listeners.is_running(&listener.name))
            .filter_map(|listener| self.listeners.start(listener).err())
            .inspect(|error| hub.log.write("AMQ9218E", format_args!("The {error}.")))
            .chain(self.services.start_with_queue_manager())
            .collect();
        // Only now, so that no member sends applications to a port that is not yet open.
        self.control.runtime.spawn(clusters::run(Arc::clone(hub)));
        failures
    }

    /// Defines these objects, in place of any of the same names, and returns the failures.
    pub fn replace_objects(&self, objects: impl IntoIterator<Item = Object>) -> Vec<Error> {
        let hub = &self.control.hub;
        let failures = objects.into_iter().filter_map(|object| {
            let name = object.name.clone();
            let defined = hub.call(|engine, now| engine.define(now, object, true));
            defined.err().map(|reason| Error::Definition { name, reason })
        });
        let failures = failures.collect();
        let lsn = hub.call(|engine, _| engine.forced());
        let durable = poll_fn(|context| self.control.gatekeeper.poll_durable(lsn, context));
        self.control.runtime.block_on(durable);
        failures
    }

    /// The way in for a web server in this process.
    pub fn portal(&self) -> &Portal {
        &self.portal
    }

    /// Keeps something for as long as the queue manager serves.
    pub fn host(&mut self, guest: impl Send + 'static) {
        self.guests.push(Box::new(guest));
    }

    /// Writes a line in the error log.
    pub fn log(&self, id: &str, text: &str) {
        self.control.hub.log.write(id, text);
    }

    /// Prints a line among those of the error log, if that is printed.
    pub fn announce(&self, text: &str) {
        self.control.hub.log.announce(text);
    }

    /// Whether any listener is running.
    pub fn is_listening(&self) -> bool {
        !self.listeners.running().is_empty()
    }

    /// Starts a listener at another address than that of its definition.
    pub fn listen(&self, listener_name: &str, address: SocketAddr) -> Result<SocketAddr, Error> {
        self.listeners.start_at(listener_name, address)
    }

    /// Serves until a signal ends the queue manager.
    ///
    /// SIGUSR1 waits for applications to disconnect and SIGUSR2 does not. Nor do SIGTERM and SIGINT,
    /// which also leave clients to reconnect, since a restart usually follows.
    pub fn run(mut self) -> Result<(), Error> {
        let (hub, signals) = (&self.control.hub, &mut self.signals);
        let mut sockets = hub.sockets.subscribe();
        let last = Phase::Ending { reconnect: false };
        self.ending = self.control.runtime.block_on(async {
            loop {
                tokio::select! {
                    _ = signals.terminate.recv() => break self.ending,
                    _ = signals.interrupt.recv() => break self.ending,
                    _ = signals.immediate.recv() => break (State::EndedImmediately, last),
                    _ = signals.quiesce.recv() => {}
                    _ = sockets.wait_for(|all| all.phase == Phase::Quiescing && all.mailboxes.is_empty()) => {
                        break (State::EndedNormally, last);
                    }
                }
                self.will.lock().ending = Some(State::EndedNormally);
                status::report(&self.layout, State::Quiescing);
                self.services.stop_with_queue_manager();
                // One step, so that a client that has heard of it finds the engine quiescing too.
                hub.call(|engine, now| {
                    hub.enter(Phase::Quiescing);
                    engine.quiesce(now);
                    engine.report_stop(now);
                });
            }
        });
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.guests.clear();
        let ((state, phase), hub) = (self.ending, &self.control.hub);
        self.will.lock().ending = Some(state);
        if hub.group.is_some() {
            // Clients that reconnect must not find a port here that no longer answers.
            self.listeners
                .running()
                .iter()
                .for_each(|it| _ = self.listeners.stop(&it.definition.name));
        }
        self.services.stop_with_queue_manager();
        hub.call(|engine, now| engine.report_stop(now));
        hub.enter(phase);
        self.control.runtime.block_on(async {
            let mut sockets = hub.sockets.subscribe();
            _ = tokio::time::timeout(FAREWELL, sockets.wait_for(|all| all.mailboxes.is_empty()))
                .await;
        });
        monitoring::end(hub);
        self.running = None;
        hub.log.flush();
        hub.log.write("AMQ8004I", format_args!("Queue manager '{}' ended.", hub.name));
        status::report(&self.layout, state);
    }
}

impl Signals {
    /// Waits for one of them, and gives how an instance with no applications has then ended.
    pub(crate) async fn any(&mut self) -> State {
        tokio::select! {
            _ = self.quiesce.recv() => State::EndedNormally,
            _ = self.terminate.recv() => State::EndedImmediately,
            _ = self.interrupt.recv() => State::EndedImmediately,
            _ = self.immediate.recv() => State::EndedImmediately,
        }
    }

    pub(crate) fn catch(runtime: &Handle) -> std::io::Result<Self> {
        let _runtime = runtime.enter();
        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
            interrupt: signal(SignalKind::interrupt())?,
            quiesce: signal(SignalKind::user_defined1())?,
            immediate: signal(SignalKind::user_defined2())?,
        })
    }
}

/// What every instance does first, whether it will be active or not.
pub(crate) fn prepare_process(config: &Config) -> Result<ErrorLog, Error> {
    descriptors::raise_limit();
    memory::limit_what_is_kept();
    let Config { name, layout, diagnostics, echo_log, .. } = config;
    let log = ErrorLog::open(name, &layout.data_dir, diagnostics, *echo_log)?;
    log.capture_panics();
    Ok(log)
}
