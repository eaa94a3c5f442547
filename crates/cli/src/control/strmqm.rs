//! strmqm: starts a server process, waits until it is ready, and leaves it running.
//!
//! The server tells strmqm how its start went through a pipe: lines for the user, and then
//! one of [`OUTCOMES`]. If the pipe closes before that line, the server's exit code is strmqm's.

use std::{
    env,
    fs::File,
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    process::{Command, ExitCode, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use objects::Kind;
use server::{Server, State};

use super::instances;
use crate::{
    queue_manager::QueueManager,
    refusal::{self, Convention},
    root::{self, Root},
    startup::{self, Manner},
    terminal::{report, say},
};

/// What the server waits as, the line that says so, what strmqm then prints, and its exit code.
const OUTCOMES: [(Option<State>, &str, &str, u8); 3] = [
    (None, "ready", "started", 0),
    (
        Some(State::Standby),
        "standby",
        "started as a standby instance. The active instance is running elsewhere",
        30,
    ),
    (
        Some(State::Replica),
        "replica",
        "started as a replica. One instance is elected to be active",
        94,
    ),
];

/// In `errors/`. It takes what the server cannot log itself, such as a panic.
const STANDARD_ERROR_FILE: &str = "stderr.log";

#[derive(clap::Args)]
#[command(after_help = "--ns may have one hyphen.")]
pub(crate) struct Arguments {
    /// The queue manager [default: the default one, or the only one]
    #[arg(value_name = "QMGR")]
    name: Option<String>,
    /// Start no listeners and no services
    #[arg(long = "ns")]
    no_services: bool,
    /// Reset the default objects, and end again
    #[arg(short = 'c')]
    reset: bool,
    /// Permit a standby instance, or become one if another instance is active
    #[arg(short = 'x', conflicts_with = "reset")]
    standby: bool,
    /// Print only errors
    #[arg(short = 'z')]
    quiet: bool,
}

impl Arguments {
    fn tell(&self, line: &str) {
        if !self.quiet {
            say(format_args!("{line}"));
        }
    }
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<ExitCode> {
    let queue_manager = root.choose(arguments.name.as_deref())?;
    let name = &queue_manager.name;
    instances::check_start(&queue_manager, arguments.standby)?;
    // This finds a missing data folder, such as an unmounted one, before anything is made there.
    queue_manager.config()?;
    arguments.tell(&format!("Queue manager '{name}' starting."));
    if arguments.reset {
        return reset(root, &queue_manager, arguments).map(|()| ExitCode::SUCCESS);
    }

    let errors = queue_manager.data_dir().join("errors");
    root::create_private_folder(&errors)?;
    let path = errors.join(STANDARD_ERROR_FILE);
    let standard_error = (File::options().create(true).append(true).open(&path))
        .with_context(|| format!("cannot open {}", path.display()))?;
    let mut child = Command::new(env::current_exe().context("cannot find this program")?)
        .arg0("quaymaster")
        .args(["serve", name, "--data"])
        .arg(root.path())
        .args(arguments.no_services.then_some("--ns"))
        .args(arguments.standby.then_some("-x"))
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(standard_error)
        .spawn()
        .context("cannot start the server process")?;

    let pipe = child.stdout.take().expect("a pipe was asked for");
    for line in BufReader::new(pipe).lines() {
        let line = line.context("cannot hear from the server process")?;
        if let Some(&(_, _, text, code)) = OUTCOMES.iter().find(|(_, word, ..)| *word == line) {
            arguments.tell(&format!("Queue manager '{name}' {text}."));
            return Ok(code.into());
        }
        report(format_args!("{line}"));
    }
    let status = child.wait()?;
    match status.code().and_then(|code| u8::try_from(code).ok()) {
        Some(code @ 1..) => Ok(code.into()),
        _ => bail!("the server ended as it started ({status}); see {}", errors.display()),
    }
}

/// Runs the queue manager in this process, for as long as it takes to replace the default objects.
fn reset(root: &Root, queue_manager: &QueueManager, arguments: &Arguments) -> Result<()> {
    let manner = Manner { echo_log: false, start_services: false, permits_standby: false };
    let is_replicated =
        queue_manager.ini()?.get(startup::replication::LOCAL_STANZA, "Name").is_some();
    ensure!(
        !is_replicated,
        "-c cannot be used on a replicated queue manager; use DEFINE with REPLACE"
    );
    let started = startup::start(root, queue_manager, manner)?.activate()?;
    let server = started.context("it was ended before it had started")?.server;
    let mut objects = admin::default_objects(&queue_manager.name);
    objects.retain(|object| object.kind != Kind::QueueManager);
    let count = objects.len();
    let failures = server.replace_objects(objects);
    drop(server);
    failures.iter().for_each(|failure| report(format_args!("{failure}")));
    let (replaced, failed) = (count - failures.len(), failures.len());
    arguments.tell(&format!(
        "Default objects statistics : 0 created. {replaced} replaced. {failed} failed."
    ));
    ensure!(failures.is_empty(), "some default objects could not be reset");
    arguments.tell(&format!("Queue manager '{}' ended.", queue_manager.name));
    Ok(())
}

/// The server process.
pub(crate) fn serve(root: &Root, arguments: &Arguments) -> Result<ExitCode> {
    match start(root, arguments) {
        Ok(server) => {
            server.map(Server::run).transpose()?;
            Ok(ExitCode::SUCCESS)
        }
        Err(error) => {
            // strmqm has gone if the instance had to wait.
            let text = refusal::describe(&error);
            say(format_args!("{text}"));
            report(format_args!("{text}"));
            Ok(Convention::Control.failure(error.downcast_ref()))
        }
    }
}

/// Gives `None` if the instance is ended before it is active.
fn start(root: &Root, arguments: &Arguments) -> Result<Option<Server>> {
    // In a session of its own, it outlives the terminal and does not get that terminal's Ctrl-C.
    if !server::is_restart() {
        rustix::process::setsid().context("cannot leave the terminal's session")?;
    }
    let queue_manager = root.choose(arguments.name.as_deref())?;
    let (start_services, permits_standby) = (!arguments.no_services, arguments.standby);
    let manner = Manner { echo_log: false, start_services, permits_standby };
    let starting = startup::start(root, &queue_manager, manner)?;
    let waits_as = starting.waits_as();
    if waits_as.is_some() {
        conclude(waits_as, &starting.warnings);
    }
    let Some(mut started) = starting.activate()? else { return Ok(None) };
    started.configure(&queue_manager)?;
    let (server, warnings) = started.open(&queue_manager)?;
    if waits_as.is_none() {
        conclude(None, &warnings);
    }
    Ok(Some(server))
}

/// Lets strmqm return.
fn conclude(waits_as: Option<State>, warnings: &[String]) {
    warnings.iter().for_each(|warning| say(format_args!("Warning: {warning}")));
    let outcome = OUTCOMES.iter().filter(|(state, ..)| *state == waits_as);
    outcome.for_each(|(_, word, ..)| say(format_args!("{word}")));
}
