//! `quaymaster flows`: runs a flows file, and operates its runner.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use flows::{Answer, Definitions, Host, Listed, Report, Severity, Source, Status};

use crate::{
    root::Root,
    terminal::{print_line, report, say},
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run the flows and transfers of a file, in the foreground
    Run { file: PathBuf },
    /// Report every mistake in a file, with its line
    Check { file: PathBuf },
    /// Show the state of each endpoint, flow and transfer
    Status {
        file: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Start flows, transfers or endpoints
    Start(Selection),
    /// Stop flows, transfers or endpoints, once their work in hand is done
    Stop(Selection),
    /// Change the running configuration, without dropping work in flight
    Apply {
        /// The file that is being run
        file: PathBuf,
        /// The new configuration [default: FILE, as it is now]
        new: Option<PathBuf>,
    },
    /// Write the running configuration to its file
    Save { file: PathBuf },
    /// List the queues that an endpoint can use, or the messages in one as files
    List {
        file: PathBuf,
        endpoint: String,
        /// A generic name such as 'ABC*', a queue, or 'QUEUE\file', where file may hold * and ?
        #[arg(default_value = "*")]
        path: String,
    },
    /// Print the endpoints of a .policyxml or a DataPower .cfg as a flows file
    Import { file: PathBuf },
    /// Print an endpoint as an MQEndpoint policy
    Export { file: PathBuf, endpoint: String },
}

#[derive(clap::Args)]
pub(crate) struct Selection {
    file: PathBuf,
    /// Write endpoints.NAME for an endpoint that has a flow's name [default: every flow and
    /// transfer]
    names: Vec<String>,
}

pub(crate) fn run(root: &Root, command: &Command) -> Result<ExitCode> {
    let host = host(root)?;
    let send = |file, command: flows::Command| answered(command.send(&read(file)?, &host)?);
    match command {
        Command::Run { file } => {
            let definitions = checked(file)?;
            let census = definitions.census();
            let on_ready = || say(format_args!("Running {}: {census}", file.display()));
            flows::run(definitions, host, on_ready)?;
        }
        Command::Check { file } => {
            say(format_args!("{} is valid: {}", file.display(), checked(file)?.census()));
        }
        Command::Status { file, json } => show(&send(file, flows::Command::Status)?.status, *json)?,
        Command::Start(Selection { file, names }) => {
            send(file, flows::Command::Start { names: names.clone() })?;
        }
        Command::Stop(Selection { file, names }) => {
            send(file, flows::Command::Stop { names: names.clone() })?;
        }
        Command::Apply { file, new } => {
            let Source { name, text, .. } = read(new.as_ref().unwrap_or(file))?;
            if send(file, flows::Command::Apply { name, text })?.changes.is_empty() {
                say(format_args!("Nothing has changed."));
            }
        }
        Command::Save { file } => _ = send(file, flows::Command::Save)?,
        Command::List { file, endpoint, path } => list(&checked(file)?, &host, endpoint, path)?,
        Command::Import { file } => {
            let (text, problems) =
                flows::convert(file).with_context(|| format!("cannot read {}", file.display()))?;
            problems.iter().for_each(|problem| report(format_args!("{problem}")));
            ensure!(
                problems.iter().all(|it| it.severity == Severity::Warning),
                "{} has errors",
                file.display()
            );
            print_line(format_args!("{}", text.trim_end()))?;
        }
        Command::Export { file, endpoint } => {
            let (policy, lost) = checked(file)?.export(endpoint).map_err(anyhow::Error::msg)?;
            if !lost.is_empty() {
                report(format_args!("A policy has no place for: {}", lost.join(", ")));
            }
            print_line(format_args!("{}", policy.trim_end()))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn host(root: &Root) -> Result<Host> {
    let data_root = root.path().to_owned();
    let root = Root::locate(Some(data_root.clone()))?;
    let find_local = move |name: &str| {
        let found = root.choose(Some(name).filter(|name| !name.is_empty()));
        let found = found.map_err(|error| format!("{error:#}"))?;
        Ok(if found.is_foreign { found.public_dir() } else { found.data_dir() })
    };
    Ok(Host { data_root, find_local: Arc::new(find_local) })
}

fn read(file: &Path) -> Result<Source> {
    Source::read(file).with_context(|| format!("cannot read {}", file.display()))
}

/// Prints every problem, and fails if any is an error.
fn checked(file: &Path) -> Result<Definitions> {
    let (definitions, problems) = read(file)?.check();
    problems.iter().for_each(|problem| report(format_args!("{problem}")));
    definitions.with_context(|| format!("{} has errors", file.display()))
}

fn answered(answer: Answer) -> Result<Answer> {
    answer.problems.iter().for_each(|problem| report(format_args!("{problem}")));
    answer.changes.iter().for_each(|change| say(format_args!("{change}")));
    if let Some(error) = &answer.error {
        bail!("{error}");
    }
    Ok(answer)
}

fn list(definitions: &Definitions, host: &Host, endpoint: &str, path: &str) -> Result<()> {
    let mut printed = Ok(());
    let outcome = flows::list(definitions, host, endpoint, path, &mut |entry| {
        printed = match entry {
            Listed::Folder { name, may_put, may_get } => {
                let [put, get] = [(may_put, "put"), (may_get, "get")]
                    .map(|(may, word)| if may { word } else { "-" });
                print_line(format_args!("{put:3} {get:3}  {name}"))
            }
            Listed::File { path, bytes } => print_line(format_args!("{bytes:12}  {path}")),
        };
        printed.is_ok()
    });
    outcome.map_err(anyhow::Error::msg)?;
    Ok(printed?)
}

fn show(status: &Status, is_json: bool) -> Result<()> {
    if is_json {
        return Ok(print_line(format_args!("{}", serde_json::to_string_pretty(status)?))?);
    }
    let all = || status.endpoints.iter().chain(&status.jobs);
    let width = all().map(|(name, _)| name.chars().count()).max().unwrap_or_default();
    for (name, Report { kind, state, reason, counts, .. }) in all() {
        let kind = kind.map_or("endpoint", flows::Kind::word);
        let counts: Vec<_> = counts.iter().map(|(name, count)| format!("{name}={count}")).collect();
        print_line(format_args!(
            "{kind:8}  {name:width$}  {:8}  {}",
            state.word(),
            counts.join(" ")
        ))?;
        if let Some(reason) = reason {
            print_line(format_args!("{:10}{reason}", ""))?;
        }
    }
    if !status.is_saved {
        print_line(format_args!("What is running differs from the file: apply it, or save."))?;
    }
    Ok(print_line(format_args!("Logs are in {}", status.state_folder))?)
}
