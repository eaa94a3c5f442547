//! strmqm: starts a server process, waits until it is ready, and leaves it running.
//!
//! The server tells strmqm how its start went through a pipe: lines for the user, and then
//! [`READY`]. If the pipe closes before that line, the server's exit code is strmqm's.

use std::{
    env,
    fs::File,
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    process::{Command, ExitCode, Stdio},
};

use anyhow::{Context, Result, bail};
use server::Server;

use crate::{
    refusal::{self, Convention},
    root::{self, Root},
    terminal::{report, say},
};

const READY: &str = "ready";

/// In `errors/`. It takes what the server cannot log itself, such as a panic.
const STANDARD_ERROR_FILE: &str = "stderr.log";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The queue manager [default: the default one, or the only one]
    #[arg(value_name = "QMGR")]
    name: Option<String>,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<ExitCode> {
    let queue_manager = root.choose(arguments.name.as_deref())?;
    let name = &queue_manager.name;
    queue_manager.expect_ended()?;
    // This finds a missing data folder, such as an unmounted one, before anything is made there.
    queue_manager.config()?;
    say(format_args!("Queue manager '{name}' starting."));

    let errors = queue_manager.data_dir().join("errors");
    root::create_private_folder(&errors)?;
    let path = errors.join(STANDARD_ERROR_FILE);
    let standard_error = (File::options().create(true).append(true).open(&path))
        .with_context(|| format!("cannot open {}", path.display()))?;
    let mut child = Command::new(env::current_exe().context("cannot find this program")?)
        .arg0("quaymaster")
        .args(["serve", name, "--data"])
        .arg(root.path())
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(standard_error)
        .spawn()
        .context("cannot start the server process")?;

    let pipe = child.stdout.take().expect("a pipe was asked for");
    for line in BufReader::new(pipe).lines() {
        let line = line.context("cannot hear from the server process")?;
        if line == READY {
            say(format_args!("Queue manager '{name}' started."));
            return Ok(ExitCode::SUCCESS);
        }
        report(format_args!("{line}"));
    }
    let status = child.wait()?;
    match status.code().and_then(|code| u8::try_from(code).ok()) {
        Some(code @ 1..) => Ok(code.into()),
        _ => bail!("the server ended as it started ({status}); see {}", errors.display()),
    }
}

/// The server process.
pub(crate) fn serve(root: &Root, arguments: &Arguments) -> Result<ExitCode> {
    match start(root, arguments) {
        Ok(server) => {
            say(format_args!("{READY}"));
            server.run()?;
            Ok(ExitCode::SUCCESS)
        }
        Err(error) => {
            say(format_args!("{}", refusal::describe(&error)));
            Ok(Convention::Control.failure(error.downcast_ref()))
        }
    }
}

fn start(root: &Root, arguments: &Arguments) -> Result<Server> {
    // In a session of its own, it outlives the terminal and does not get that terminal's Ctrl-C.
    rustix::process::setsid().context("cannot leave the terminal's session")?;
    let server = root.choose(arguments.name.as_deref())?.start(false)?;
    for error in server.start_listeners() {
        say(format_args!("Warning: {error}"));
    }
    Ok(server)
}
