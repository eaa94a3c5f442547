//! dspmqtrn and rsvmqtrn: show and settle XA branches that wait for their transaction manager.

use std::process::ExitCode;

use admin::{Command, Doubt, Reply, Resolution, TransactionNumber, mqsc};
use anyhow::Result;
use clap::ArgAction;
use mqi::Reason;

use crate::{
    command_client::CommandClient,
    root::Root,
    terminal::{report, say},
};

const NOT_RESOLVED: u8 = 32;
const NOT_KNOWN: u8 = 85;
const NONE_FOUND: u8 = 102;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(crate) struct DisplayArguments {
    /// The queue manager [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "QMGR")]
    name: Option<String>,
    /// Show those that are prepared. This is the default
    #[arg(short = 'e')]
    prepared: bool,
    /// Show those that rsvmqtrn ended, and that are not forgotten yet
    #[arg(short = 'h')]
    heuristic: bool,
    /// Show both
    #[arg(short = 'a')]
    all: bool,
    /// Print help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action").required(true))]
pub(crate) struct ResolveArguments {
    /// The queue manager [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "QMGR")]
    name: Option<String>,
    /// Commit it
    #[arg(short = 'c', group = "action")]
    commit: bool,
    /// Back it out
    #[arg(short = 'b', group = "action")]
    backout: bool,
    /// Forget one that was committed or backed out by this command
    #[arg(short = 'f', group = "action")]
    forget: bool,
    /// The transaction's number, as dspmqtrn shows it
    #[arg(value_name = "TRANSACTION")]
    number: TransactionNumber,
}

pub(crate) fn display(root: &Root, arguments: &DisplayArguments) -> Result<ExitCode> {
    let doubt = match arguments {
        DisplayArguments { all: true, .. }
        | DisplayArguments { prepared: true, heuristic: true, .. } => Doubt::All,
        DisplayArguments { heuristic: true, .. } => Doubt::Heuristic,
        _ => Doubt::Prepared,
    };
    let command = Command::DisplayInDoubt(doubt);
    let failure = run(root, arguments.name.as_deref(), "dspmqtrn", &command)?;
    Ok(failure.map_or(ExitCode::SUCCESS, |_| NONE_FOUND.into()))
}

pub(crate) fn resolve(root: &Root, arguments: &ResolveArguments) -> Result<ExitCode> {
    let resolution = match arguments {
        ResolveArguments { commit: true, .. } => Resolution::Commit,
        ResolveArguments { backout: true, .. } => Resolution::Backout,
        _ => Resolution::Forget,
    };
    let command = Command::Resolve { number: arguments.number, resolution };
    Ok(match run(root, arguments.name.as_deref(), "rsvmqtrn", &command)? {
        None => ExitCode::SUCCESS,
        Some(Reason::UNKNOWN_OBJECT_NAME) => NOT_KNOWN.into(),
        Some(_) => NOT_RESOLVED.into(),
    })
}

/// Prints the replies to a command, and returns why it failed if it did.
fn run(
    root: &Root,
    name: Option<&str>,
    application: &str,
    command: &Command,
) -> Result<Option<Reason>> {
    let mut client = CommandClient::connect(&root.choose(name)?, application)?;
    let replies = client.run(&mqsc::print(command))?;
    for Reply { text, failure, .. } in &replies {
        // That there is nothing to show is an answer, and scripts look for it among the others.
        let is_error = failure.is_some() && matches!(command, Command::Resolve { .. });
        (if is_error { report } else { say })(format_args!("{text}"));
    }
    client.disconnect()?;
    Ok(replies.iter().find_map(|reply| reply.failure))
}
