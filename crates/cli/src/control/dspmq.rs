//! dspmq: lists queue managers, one on each line.

use std::{
    env,
    io::{self, Write},
};

use anyhow::{Result, bail};
use server::State;

use crate::{
    queue_manager::{QueueManager, Transition},
    refusal::{self, Refusal},
    root::{INSTALLATION, Root},
    terminal::report,
};

/// Scripts cut the status from column 59.
const NAME_COLUMN_WIDTH: usize = 58;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// List only this queue manager
    #[arg(short = 'm', value_name = "QMGR")]
    name: Option<String>,
    /// Print states in capitals, for scripts
    #[arg(short = 'n')]
    capitals: bool,
    /// What to show. May be repeated
    #[arg(short = 'o', value_name = "WHAT", ignore_case = true, default_value = "status")]
    details: Vec<Detail>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Detail {
    All,
    Status,
    Default,
    Standby,
    Installation,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<()> {
    let mut queue_managers = root.list()?;
    if let Some(name) = &arguments.name {
        queue_managers.retain(|queue_manager| queue_manager.name == *name);
        if queue_managers.is_empty() {
            bail!(Refusal::NotListed(name.clone()));
        }
    }
    for queue_manager in &queue_managers {
        let name = format!("QMNAME({})", queue_manager.name);
        let details = details(queue_manager, arguments)?.join(" ");
        writeln!(io::stdout(), "{name:NAME_COLUMN_WIDTH$}{details}")?;
    }
    Ok(())
}

fn details(queue_manager: &QueueManager, arguments: &Arguments) -> Result<Vec<String>> {
    let wanted = |detail| arguments.details.iter().any(|&d| d == detail || d == Detail::All);
    let item = |keyword: &str, word: &str| {
        format!("{keyword}({})", if arguments.capitals { word.to_uppercase() } else { word.into() })
    };
    let mut items = Vec::new();
    if wanted(Detail::Status) {
        items.push(item("STATUS", status(queue_manager)));
    }
    if wanted(Detail::Default) {
        items.push(item("DEFAULT", if queue_manager.is_default { "yes" } else { "no" }));
    }
    if wanted(Detail::Standby) {
        items.push(item("STANDBY", "Not permitted"));
    }
    if wanted(Detail::Installation) {
        let program = env::current_exe()?;
        items.push(format!("INSTNAME({INSTALLATION})"));
        items.push(format!("INSTPATH({})", program.parent().unwrap_or(&program).display()));
        items.push(format!("INSTVER({})", env!("CARGO_PKG_VERSION")));
    }
    Ok(items)
}

fn status(queue_manager: &QueueManager) -> &'static str {
    match (queue_manager.transition, queue_manager.state()) {
        (Some(Transition::Creating), _) => "Being created",
        (Some(Transition::Deleting), _) => "Being deleted",
        (None, Ok(State::Starting)) => "Starting",
        (None, Ok(State::Running)) => "Running",
        (None, Ok(State::Quiescing)) => "Quiescing",
        (None, Ok(State::EndedNormally)) => "Ended normally",
        (None, Ok(State::EndedImmediately)) => "Ended immediately",
        (None, Ok(State::EndedPreemptively)) => "Ended pre-emptively",
        (None, Ok(State::EndedUnexpectedly)) => "Ended unexpectedly",
        // One queue manager's trouble should not hide the others.
        (None, Err(error)) => {
            report(format_args!("{}", refusal::describe(&error)));
            "Status not available"
        }
    }
}
