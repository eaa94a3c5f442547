//! The process that runs the jobs of one file, and changes them on command.

mod commands;
mod definition;
mod job;
mod metrics;
mod process;
mod remote;
mod running;
mod saving;
mod slot;
mod status;
mod work;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    sync::Arc,
};

pub use commands::{Answer, Command};
pub(crate) use definition::{RunnerDefinition, STATE_FOLDERS};
pub(crate) use job::{Job, Stop};
use parking_lot::Mutex;
pub use process::run;
pub use status::{Report, State, Status};
use tokio::time::{Instant, timeout_at};
pub use work::Kind;
pub(crate) use work::Work;

use self::{
    running::{Running, states},
    slot::Slot,
};
use crate::{
    Definitions, Host, Problem, Source,
    endpoint::{Condition, DynamicEndpoints, Endpoint, EndpointDefinition},
    file::read_text,
    http::Listeners,
    log::{Log, one_line},
    passwords::Passwords,
    transfer,
};

const ENDPOINTS: &str = "endpoints";

/// What all of a runner's jobs share.
pub(crate) struct Services {
    pub(crate) host: Host,
    pub(crate) passwords: Passwords,
    pub(crate) log: Log,
    pub(crate) folder: PathBuf,
    pub(crate) dynamic_endpoints: DynamicEndpoints,
    pub(crate) listeners: Listeners,
}

struct Runner {
    services: Arc<Services>,
    definition: RunnerDefinition,
    /// Held through each change, so that they come one at a time. A status needs no turn. It is
    /// true once the runner has ended.
    turn: tokio::sync::Mutex<bool>,
    running: Mutex<Running>,
}

impl Services {
    fn new(host: Host, passwords: Passwords, log: Log, folder: PathBuf) -> Self {
        Self {
            host,
            passwords,
            log,
            folder,
            dynamic_endpoints: DynamicEndpoints::default(),
            listeners: Listeners::default(),
        }
    }

    fn endpoint(&self, name: &str, definition: EndpointDefinition) -> Arc<Endpoint> {
        let folder = self.folder.join(ENDPOINTS).join(name);
        Endpoint::new(name, definition, &self.host, &self.passwords, &self.log, &folder)
    }
}

impl Runner {
    fn new(definitions: &Definitions, services: Arc<Services>) -> Self {
        let running = Running {
            source: definitions.source.clone(),
            written: BTreeMap::new(),
            endpoints: BTreeMap::new(),
            jobs: BTreeMap::new(),
        };
        let definition = definitions.runner.clone();
        Self { services, definition, turn: Default::default(), running: Mutex::new(running) }
    }

    async fn obey(&self, command: Command) -> Answer {
        let mut problems = Vec::new();
        let outcome = match command {
            Command::Status => Ok(Vec::new()),
            command => self.change(command, &mut problems).await,
        };
        let (error, changes) = (outcome.clone().err(), outcome.unwrap_or_default());
        changes.iter().for_each(|change| self.services.log.info(change));
        Answer { error, problems, changes, status: self.status() }
    }

    async fn change(
        &self,
        command: Command,
        problems: &mut Vec<Problem>,
    ) -> Result<Vec<String>, String> {
        let has_ended = self.turn.lock().await;
        match command {
            _ if *has_ended => Err("the runner is ending".into()),
            Command::Status => Ok(Vec::new()),
            Command::Start { names } => self.switch(&names, true).await,
            Command::Stop { names } => self.switch(&names, false).await,
            Command::Save => self.save(),
            Command::Apply { name, text } => {
                let path = self.running.lock().source.path.clone();
                let definitions;
                (definitions, *problems) = Source { name, path, text }.check();
                let definitions =
                    definitions.ok_or("nothing was applied, because of the errors")?;
                if definitions.runner != self.definition {
                    return Err("nothing was applied: a change to [runner] needs a restart".into());
                }
                Ok(self.install(definitions).await)
            }
        }
    }

    /// Makes `new` the running configuration, and says what changed. Only the jobs that it touches
    /// are stopped. An administrative state that a command set stands, unless the text's changed.
    async fn install(&self, mut new: Definitions) -> Vec<String> {
        let written = states(&new);
        let (changes, stale_endpoints, stale_jobs) = self.running.lock().compare(&mut new);
        let stops = stale_jobs.iter().map(|name| {
            let goes_on = new.jobs.get(name).is_some_and(|job| job.is_enabled);
            (name.clone(), if goes_on { Stop::ToRestart } else { Stop::ForGood })
        });
        self.stop_jobs(stops.collect()).await;
        transfer::hand_down(&new, &self.services);
        if !stale_endpoints.is_empty() {
            self.services.dynamic_endpoints.clear().await;
        }
        for name in &stale_endpoints {
            let old = self.running.lock().endpoints.remove(name);
            if let Some((_, endpoint)) = old {
                endpoint.disable().await;
            }
        }
        for (name, entry) in new.endpoints {
            if !self.running.lock().endpoints.contains_key(&name) {
                let endpoint = self.services.endpoint(&name, entry.definition.clone());
                if !entry.is_enabled {
                    endpoint.disable().await;
                }
                endpoint.keep();
                self.running.lock().endpoints.insert(name, (entry, endpoint));
            }
        }
        let mut running = self.running.lock();
        (running.source, running.written) = (new.source, written);
        running.jobs.retain(|name, slot| {
            new.jobs
                .get(name)
                .is_some_and(|it| it.definition.kind() == slot.entry.definition.kind())
        });
        for (name, entry) in new.jobs {
            let is_new = !running.jobs.contains_key(&name);
            let slot = running.jobs.entry(name.clone()).or_insert_with(|| Slot::new(entry.clone()));
            slot.entry = entry;
            if is_new || stale_jobs.contains(&name) {
                running.start(&name, &self.services);
            }
        }
        changes
    }

    async fn switch(&self, names: &[String], is_enabled: bool) -> Result<Vec<String>, String> {
        let (jobs, endpoints) = self.running.lock().resolve(names)?;
        let mut changes = Vec::new();
        let verb = if is_enabled { "started" } else { "stopped" };
        // The users of an endpoint let go of their connections by stopping.
        let mut users = BTreeSet::new();
        for (name, slot) in &mut self.running.lock().jobs {
            if jobs.contains(name) {
                slot.entry.is_enabled = is_enabled;
                changes.push(format!("{} {name} {verb}", slot.entry.definition.kind().word()));
            } else if !is_enabled && endpoints.iter().any(|it| slot.entry.uses.contains(&it.name)) {
                users.insert(name.clone());
            }
        }
        if !is_enabled {
            let stops = jobs.iter().map(|name| (name.clone(), Stop::ForGood));
            let restarts = users.iter().map(|name| (name.clone(), Stop::ToRestart));
            self.stop_jobs(stops.chain(restarts).collect()).await;
        }
        for endpoint in endpoints {
            if is_enabled {
                endpoint.enable()
            } else {
                endpoint.disable().await
            }
            changes.push(format!("endpoint {} {verb}", endpoint.name));
        }
        let mut running = self.running.lock();
        jobs.union(&users).for_each(|name| running.start(name, &self.services));
        Ok(changes)
    }

    async fn stop_jobs(&self, stops: Vec<(String, Stop)>) {
        let signal = |(name, stop): &(String, Stop)| {
            Some((name.clone(), self.running.lock().jobs.get_mut(name)?.signal(*stop)?))
        };
        let tasks: Vec<_> = stops.iter().filter_map(signal).collect();
        let deadline = Instant::now() + self.definition.stop_timeout;
        for (name, mut task) in tasks {
            if timeout_at(deadline, &mut task).await.is_err() {
                self.services.log.warning(format_args!(
                    "{name} did not stop within stop_timeout, so its uncommitted work is backed out"
                ));
                task.abort();
                _ = task.await;
            }
            self.running.lock().jobs.entry(name).and_modify(Slot::mark_stopped);
        }
    }

    async fn end(&self) {
        let mut has_ended = self.turn.lock().await;
        *has_ended = true;
        let stops = self.running.lock().jobs.keys().map(|it| (it.clone(), Stop::ForGood)).collect();
        self.stop_jobs(stops).await;
        self.services.listeners.drain().await;
        self.services.dynamic_endpoints.clear().await;
        let endpoints = std::mem::take(&mut self.running.lock().endpoints);
        for (_, endpoint) in endpoints.into_values() {
            endpoint.disable().await;
        }
    }

    fn save(&self) -> Result<Vec<String>, String> {
        let mut running = self.running.lock();
        let path = running.source.path.clone();
        let failed = |error| format!("cannot write {}: {error}", path.display());
        let text =
            saving::with_switches(&running.source.text, &running.switches()).map_err(failed)?;
        saving::replace(&path, &text).map_err(failed)?;
        let states = running.states().map(|it| ((it.section, it.name.to_owned()), it.is_enabled));
        (running.written, running.source.text) = (states.collect(), text);
        Ok(vec![format!("saved {}", path.display())])
    }

    fn status(&self) -> Status {
        let running = self.running.lock();
        let endpoints = (running.endpoints.iter())
            .map(|(name, (entry, endpoint))| (name.clone(), report(endpoint, &entry.summary)));
        let dynamic = self.services.dynamic_endpoints.all().into_iter();
        let endpoints =
            endpoints.chain(dynamic.map(|it| (it.name.clone(), report(&it, "dynamic"))));
        let is_stored = read_text(&running.source.path).is_ok_and(|it| it == running.source.text);
        Status {
            file: running.source.path.display().to_string(),
            state_folder: self.services.folder.display().to_string(),
            process: std::process::id(),
            is_saved: is_stored && running.switches().is_empty(),
            endpoints: endpoints.collect(),
            jobs: running.jobs.iter().map(|(name, slot)| (name.clone(), slot.report())).collect(),
        }
    }
}

fn report(endpoint: &Endpoint, summary: &str) -> Report {
    let (state, reason) = match endpoint.condition() {
        Condition::Idle => (State::Idle, None),
        Condition::Up => (State::Up, None),
        Condition::Down(cause) => (State::Down, Some(one_line(&cause))),
        Condition::Disabled => (State::Down, Some("it is disabled".into())),
    };
    let (summary, counts) = (summary.to_owned(), endpoint.meters().values());
    Report { kind: None, summary, enabled: endpoint.is_enabled(), state, reason, counts }
}
