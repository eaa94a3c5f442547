//! Starts a queue manager in this process, as its `qm.ini` and its automatic configuration say.

pub(crate) mod auto_cluster;
pub(crate) mod auto_config;
mod diagnostics;
mod logins;
pub(crate) mod replication;
mod security;
mod stanzas;
mod tls;
pub(crate) mod web;

use std::{fmt::Display, ops::RangeInclusive, str::FromStr};

use anyhow::{Context, Result, bail};
use ini::Ini;
use server::{Availability, Config, Instance, Server, State};

use self::{
    auto_cluster::AutoCluster,
    auto_config::Scripts,
    web::{Plan, Served},
};
use crate::{control::instances, queue_manager::QueueManager, root::Root};

/// The id of a warning about `qm.ini` or a script, in the error log.
const WARNING: &str = "AMQ5776W";

#[derive(Clone, Copy)]
pub(crate) struct Manner {
    pub(crate) echo_log: bool,
    pub(crate) start_services: bool,
    pub(crate) permits_standby: bool,
}

/// An instance that may have to wait before it is the active one.
pub(crate) struct Starting<'a> {
    queue_manager: &'a QueueManager,
    instance: Instance,
    web: Plan,
    scripts: Scripts,
    pub(crate) warnings: Vec<String>,
}

/// A server with no listeners yet.
pub(crate) struct Started {
    pub(crate) server: Server,
    pub(crate) web: Plan,
    scripts: Scripts,
    warnings: Vec<String>,
}

/// Everything is read and checked before the server starts, so a mistake changes nothing.
pub(crate) fn start<'a>(
    root: &Root,
    queue_manager: &'a QueueManager,
    manner: Manner,
) -> Result<Starting<'a>> {
    start_with(root, queue_manager, manner, |_| {})
}

/// The same, with changes to what `qm.ini` says.
pub(crate) fn start_with<'a>(
    root: &Root,
    queue_manager: &'a QueueManager,
    manner: Manner,
    adjust: impl FnOnce(&mut Config),
) -> Result<Starting<'a>> {
    let Manner { echo_log, start_services, permits_standby } = manner;
    instances::check_start(queue_manager, permits_standby)?;
    let mut warnings = Vec::new();
    let (mut config, scripts, web) =
        read(root, queue_manager, &mut warnings).with_context(|| failed(queue_manager))?;
    adjust(&mut config);
    let availability = match config.availability {
        Availability::Replicated(_) if permits_standby => {
            bail!("a replicated queue manager has no standby, so leave out -x")
        }
        _ if permits_standby => Availability::Shared,
        configured => configured,
    };
    let instance = Instance::start(Config { echo_log, start_services, availability, ..config });
    let instance = instance.or_else(|error| explain(queue_manager, error))?;
    let scripts = if start_services { scripts } else { scripts.without_starts() };
    let web = if start_services { web } else { Plan::default() };
    Ok(Starting { queue_manager, instance, web, scripts, warnings })
}

impl Starting<'_> {
    /// What it is until it becomes active, unless it need not wait.
    pub(crate) fn waits_as(&self) -> Option<State> {
        self.instance.waits_as()
    }

    /// Waits until it is the active instance. Gives `None` if it is ended first.
    pub(crate) fn activate(self) -> Result<Option<Started>> {
        let Self { queue_manager, instance, web, scripts, warnings } = self;
        let server = instance.activate().or_else(|error| explain(queue_manager, error))?;
        Ok(server.map(|server| Started { server, web, scripts, warnings }))
    }
}

fn failed(queue_manager: &QueueManager) -> String {
    format!("queue manager {} cannot start", queue_manager.name)
}

fn explain<T>(queue_manager: &QueueManager, error: server::Error) -> Result<T> {
    if error.is_locked() {
        // Another process has started it in the meantime.
        queue_manager.expect_ended()?;
    }
    Err(error).with_context(|| failed(queue_manager))
}

fn read(
    root: &Root,
    queue_manager: &QueueManager,
    warnings: &mut Vec<String>,
) -> Result<(Config, Scripts, Plan)> {
    let mut ini = queue_manager.ini()?;
    auto_config::overlay(&mut ini, warnings)?;
    stanzas::check(&ini, warnings)?;
    stanzas::check_root(&root.ini()?)?;
    let diagnostics = diagnostics::read(&ini, queue_manager, warnings)?;
    let security = security::read(&ini, &queue_manager.data_dir(), warnings)?;
    let web = Plan::read(&ini, &queue_manager.data_dir(), &security.tls)?;
    let cluster = AutoCluster::read(&ini, warnings);
    let scripts = Scripts::read(&ini, &queue_manager.name, cluster.as_ref(), warnings)?;
    let uniform_cluster = cluster.map(|cluster| cluster.name);
    let mut config =
        Config { diagnostics, security, uniform_cluster, ..queue_manager.config_from(&ini)? };
    config.memory_bytes = memory_bytes(&ini)?;
    if let Some(replication) = replication::read(&ini, &config, warnings)? {
        config.availability = Availability::Replicated(Box::new(replication));
    }
    Ok((config, scripts, web))
}

fn memory_bytes(ini: &Ini) -> Result<Option<u64>> {
    const STANZA: &str = "TuningParameters";
    let limit = number::<u64>(&|key| ini.get(STANZA, key), "MemoryLimitMB", 16..=999_999_999);
    Ok(limit.with_context(|| format!("{} is wrong", place(ini, STANZA)))?.map(|limit| limit << 20))
}

impl Started {
    /// Runs the MQSC of the automatic configuration, but for its START commands.
    pub(crate) fn configure(&mut self, queue_manager: &QueueManager) -> Result<()> {
        self.scripts.run_definitions(queue_manager, &mut self.warnings)
    }

    /// Opens the ports of the web server and the metrics, unless that has been done.
    pub(crate) fn serve_web(&mut self, wants_link: bool) -> Result<Served> {
        std::mem::take(&mut self.web).serve(&mut self.server, wants_link, &mut self.warnings)
    }

    /// Opens the ports, and returns all that the user should be warned of.
    pub(crate) fn open(mut self, queue_manager: &QueueManager) -> Result<(Server, Vec<String>)> {
        self.serve_web(false)?;
        self.scripts.run_starts(queue_manager, &mut self.warnings)?;
        let Self { server, mut warnings, .. } = self;
        warnings.iter().for_each(|warning| server.log(WARNING, warning));
        warnings.extend(server.start_programs().iter().map(ToString::to_string));
        Ok((server, warnings))
    }
}

/// Gives the value of a key in one stanza.
type Settings<'a> = &'a dyn Fn(&str) -> Option<&'a str>;

fn number<T>(get: Settings, key: &str, range: RangeInclusive<T>) -> Result<Option<T>>
where
    T: FromStr + PartialOrd + Display,
{
    let parse = |value: &str| {
        value.parse().ok().filter(|number| range.contains(number)).with_context(|| {
            format!(
                "{key}={value} must be a whole number from {} to {}",
                range.start(),
                range.end()
            )
        })
    };
    get(key).map(parse).transpose()
}

/// The values of a key that lists several, with commas between them.
fn items(value: &str) -> impl Iterator<Item = &str> {
    value.split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// Replaces each `+NAME+` that `value_of` knows, in one pass.
fn replace_inserts<'a>(text: &str, value_of: impl Fn(&str) -> Option<&'a str>) -> String {
    let (mut replaced, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('+') {
        let insert = after.split_once('+').and_then(|(name, rest)| Some((value_of(name)?, rest)));
        let (value, after) = insert.unwrap_or(("+", after));
        replaced.extend([before, value]);
        rest = after;
    }
    replaced + rest
}

/// Where a setting is, for a message.
fn place(ini: &Ini, stanza: &str) -> String {
    let overlay = ini.get(auto_config::STANZA, auto_config::INI_KEY);
    let overlay = overlay.map(|path| format!(" or in {path}")).unwrap_or_default();
    format!("the {stanza} stanza in {}{overlay}", ini.path().display())
}
