//! `quaymaster dev`: an ordinary queue manager in the foreground, with objects to begin with.

mod children;
mod cluster;
mod replicas;
mod users;

use std::{
    fs,
    io::{self, IsTerminal},
    net::{SocketAddr, ToSocketAddrs},
    path::{Path, PathBuf},
};

use admin::{
    Command, Reply,
    mqsc::{self, Entry, Script, Statement},
};
use anyhow::{Context, Result, anyhow};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ini::Ini;
use rustix::process::{Signal, set_parent_process_death_signal};

pub(crate) use self::users::{give_roles, is_insecure, relax, set_passwords};
use crate::{
    command_client::CommandClient,
    control::{
        crtmqm::{self, LISTENER},
        instances,
    },
    queue_manager::QueueManager,
    refusal::Refusal,
    root::Root,
    startup::{
        self, Manner, Started,
        web::{Port, Served},
    },
    terminal::{report, say},
};

const OBJECTS: &str = include_str!("../../data/dev.mqsc");
pub(crate) const DEAD_LETTER_QUEUE: &str = "DEV.DEAD.LETTER.QUEUE";
/// Begins the line that says that the port is open.
const LISTENING: &str = "Listening on";

/// Where `qm.ini` counts the commands of [`OBJECTS`] that have run.
const STANZA: &str = "Dev";
const COMMANDS_RUN: &str = "CommandsRun";
/// Names a file that has that stanza for all the instances of a replicated queue manager.
const NOTES_KEY: &str = "Notes";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The queue manager's name
    #[arg(long, value_name = "QMGR", default_value = "QM1")]
    name: String,
    /// Where to accept clients. Port 0 takes any free port
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:1414", value_parser = address)]
    listen: SocketAddr,
    /// Where to serve the console and the REST API, or off [default: 127.0.0.1:9443]
    #[arg(long, value_name = "HOST:PORT", value_parser = Port::parse)]
    web: Option<Port>,
    /// Where to serve metrics, or off [default: 127.0.0.1:9157]
    #[arg(long, value_name = "HOST:PORT", value_parser = Port::parse)]
    metrics: Option<Port>,
    /// An MQSC script to run at each start, before the port opens. May be repeated
    #[arg(long, value_name = "FILE")]
    mqsc: Vec<PathBuf>,
    /// Run a uniform cluster of this many, QM1 and on, at consecutive ports, and write its CCDT
    #[arg(long, value_name = "MEMBERS", value_parser = clap::value_parser!(u16).range(2..=16))]
    cluster: Option<u16>,
    /// Replicate it among this many instances, at consecutive ports
    #[arg(long, value_name = "INSTANCES", conflicts_with = "cluster",
          value_parser = PossibleValuesParser::new(["3", "5"]).try_map(|count| count.parse::<u16>()))]
    replicas: Option<u16>,
    /// End when the process that started this one does
    #[arg(long, hide = true)]
    member: bool,
    /// What to add to the ports of the console and the metrics
    #[arg(long, hide = true, default_value_t)]
    port_shift: u16,
}

/// A command of a `--mqsc` script.
struct Step<'a> {
    path: &'a Path,
    statement: Statement,
}

impl Arguments {
    /// What gives one of several queue managers its own ports for the console and the metrics.
    fn web_flags(&self, index: u16) -> impl Iterator<Item = String> {
        let given = [("web", self.web), ("metrics", self.metrics)].into_iter();
        let given = given.filter_map(|(flag, port)| Some(format!("--{flag}={}", port?)));
        given.chain([format!("--port-shift={index}")])
    }
}

impl Step<'_> {
    fn starts_listener(&self) -> bool {
        let command = self.statement.text.as_deref().map(mqsc::parse);
        matches!(command, Ok(Ok(Command::Operate(start))) if start.operation.name == "START LISTENER")
    }
}

/// Prefers IPv4, which is what Java clients try first for `localhost`.
fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let addresses = text.to_socket_addrs().into_iter().flatten();
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or("it must be an address such as 127.0.0.1:1414")
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<()> {
    // A mistyped file name should be found before anything is created.
    let mut steps = Vec::new();
    for path in &arguments.mqsc {
        let script = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        steps.extend(statements(&script).map(|statement| Step { path, statement }));
    }
    if let Some(count) = arguments.cluster {
        return cluster::run(root, arguments, count);
    } else if let Some(count) = arguments.replicas {
        return replicas::run(root, arguments, count);
    } else if arguments.member {
        set_parent_process_death_signal(Some(Signal::TERM))?;
    }
    // A script's own listener must neither open early nor take the port from ours.
    let (late, early): (Vec<_>, Vec<_>) = steps.iter().partition(|step| step.starts_listener());

    let queue_manager = find_or_create(root, &arguments.name, None)?;
    instances::check_start(&queue_manager, false)?;
    let is_insecure = is_insecure()?;
    set_passwords(&queue_manager)?;
    let manner = Manner { echo_log: true, start_services: true, permits_standby: false };
    let adjust = |config: &mut server::Config| relax(&mut config.security, is_insecure);
    let Some(mut started) =
        startup::start_with(root, &queue_manager, manner, adjust)?.activate()?
    else {
        return Ok(());
    };
    let mut client = CommandClient::connect(&queue_manager, "quaymaster dev")?;
    furnish(&queue_manager, &mut client, is_insecure)?;
    started.configure(&queue_manager)?;
    let mut failures = run_steps(&mut client, &early)?;
    let served = serve_web(&mut started, arguments)?;
    let address = (started.server.listen(LISTENER, arguments.listen))
        .map_err(|error| anyhow!("{error} with --listen"))?;
    failures += run_steps(&mut client, &late)?;
    client.disconnect()?;
    let (server, warnings) = started.open(&queue_manager)?;
    warnings.iter().for_each(|warning| report(format_args!("Warning: {warning}")));
    if failures > 0 {
        report(format_args!("Warning: {failures} of {} MQSC commands failed.", steps.len()));
    }
    if let Some(address) = served.web {
        say(format_args!("Console on {}", served.login_link.unwrap_or(web::console_url(address))));
    }
    served.metrics.inspect(|address| say(format_args!("Metrics on http://{address}/metrics")));
    say(format_args!("{LISTENING} {address}"));
    Ok(server.run()?)
}

/// The command line beats `qm.ini`, and that beats the usual ports.
fn serve_web(started: &mut Started, arguments: &Arguments) -> Result<Served> {
    let plan = &mut started.web;
    let choose = |given: Option<Port>, stored: Option<Port>, usual| {
        given
            .or(stored.is_none().then(|| Port::usual(usual)))
            .map(|port| port.shifted(arguments.port_shift))
            .or(stored)
    };
    plan.web = choose(arguments.web, plan.web, web::WEB_PORT);
    plan.metrics = choose(arguments.metrics, plan.metrics, web::METRICS_PORT);
    give_roles(&mut plan.settings.roles);
    // Output that is not a terminal's may be kept in a log, which is no place for a secret.
    started.serve_web(io::stdout().is_terminal())
}

/// With the name of an `instance`, it is made as a replica.
fn find_or_create(root: &Root, name: &str, instance: Option<&str>) -> Result<QueueManager> {
    let mut arguments = crtmqm::Arguments {
        name: name.to_owned(),
        dead_letter_queue: Some(DEAD_LETTER_QUEUE.to_owned()),
        ..crtmqm::Arguments::default()
    };
    arguments.log.instance = instance.map(str::to_owned);
    match crtmqm::create(root, &arguments) {
        Ok((created, _)) => {
            say(format_args!("Queue manager '{name}' created in {}", root.path().display()));
            Ok(created)
        }
        Err(error) if matches!(error.downcast_ref(), Some(Refusal::Exists(_))) => {
            root.choose(Some(name))
        }
        Err(error) => Err(error),
    }
}

/// The file that has the [`STANZA`] of what has been done.
fn notes(queue_manager: &QueueManager) -> Result<Ini> {
    let ini = queue_manager.ini()?;
    let Some(path) = ini.get(STANZA, NOTES_KEY).map(PathBuf::from) else { return Ok(ini) };
    Ok(Ini::load(&path)?.unwrap_or_else(|| Ini::new(path)))
}

/// Gives a queue manager the objects for development, and lets `app` in.
pub(crate) fn furnish(
    queue_manager: &QueueManager,
    client: &mut CommandClient,
    is_insecure: bool,
) -> Result<()> {
    define_objects(queue_manager, client)?;
    users::admit_app(queue_manager, client, is_insecure)
}

fn define_objects(queue_manager: &QueueManager, client: &mut CommandClient) -> Result<()> {
    let mut ini = notes(queue_manager)?;
    let already_run = ini.number(STANZA, COMMANDS_RUN)?.unwrap_or(0);
    let statements: Vec<_> = statements(OBJECTS.as_bytes()).collect();
    if already_run >= statements.len() {
        return Ok(());
    }
    for statement in &statements[already_run..] {
        // A queue manager that crtmqm made may use one of the names for something else.
        for reply in replies(client, statement)?.iter().filter(|reply| reply.failure.is_some()) {
            report(format_args!("Warning: {}", reply.text));
        }
    }
    ini.find_or_add(STANZA, |_| true).set(COMMANDS_RUN, statements.len());
    Ok(ini.save()?)
}

/// Counts the commands that fail. They do not stop the start, because a DEFINE without REPLACE
/// fails at every start but the first.
fn run_steps(client: &mut CommandClient, steps: &[&Step]) -> Result<usize> {
    let mut failures = 0;
    for Step { path, statement } in steps {
        let replies = replies(client, statement)?;
        failures += usize::from(replies.iter().any(|reply| reply.failure.is_some()));
        for reply in replies.iter().filter(|reply| reply.failure.is_some() || reply.has_warning()) {
            report(format_args!("{}:{}: {}", path.display(), statement.line, reply.text));
        }
    }
    Ok(failures)
}

fn statements(script: &[u8]) -> impl Iterator<Item = Statement> {
    let entries = Script::new(script).flatten().take_while(|entry| !matches!(entry, Entry::End(_)));
    entries.filter_map(|entry| if let Entry::Command(found) = entry { Some(found) } else { None })
}

fn replies(client: &mut CommandClient, statement: &Statement) -> Result<Vec<Reply>> {
    match &statement.text {
        Ok(text) => client.run(text),
        Err(failure) => Ok(vec![failure.clone().into()]),
    }
}
