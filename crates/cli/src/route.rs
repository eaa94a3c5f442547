//! `quaymaster route`: the path that a message would take, and where it would stop.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use objects::is_valid_name;
use server::{Hop, trace_route};

use crate::{
    queue_manager::QueueManager,
    root::Root,
    terminal::{Printable, say},
};

const NAME_LENGTH_MAX: usize = 48;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The queue that an application would open
    queue: String,
    /// The queue manager that it would name with the queue, as a reply does
    #[arg(long, value_name = "QMGR")]
    at: Option<String>,
    /// The queue manager that it is connected to [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "QMGR")]
    name: Option<String>,
}

/// Follows the message through the queue managers that run here. It fails if the message would stop.
pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<ExitCode> {
    let mut to = (arguments.queue.clone(), arguments.at.clone().unwrap_or_default());
    for name in [Some(&arguments.queue), arguments.at.as_ref()].into_iter().flatten() {
        ensure!(
            is_valid_name(name, NAME_LENGTH_MAX),
            "{name:?} is not a name: use up to 48 of A-Z a-z 0-9 . / _ %"
        );
    }
    let mut here = root.choose(arguments.name.as_deref())?;
    here.await_running()?;
    let mut hop = trace_route(&here.running_layout(), &to.0, &to.1, false)?;
    let mut passed = Vec::new();
    loop {
        print(&here.name);
        hop.steps.iter().for_each(|step| print(&format!("  {step}")));
        passed.push((here.name.clone(), to));
        to = match (hop.obstacle, hop.onward) {
            (Some(obstacle), _) => return Ok(stops(&here.name, &obstacle)),
            (None, Some(onward)) => onward,
            (None, None) => return Ok(ends(&format!("It arrives on {}.", here.name))),
        };
        let Some(next) = next_hop(root, hop.partner.as_ref(), &to)? else {
            let (queue, queue_manager) = &to;
            return Ok(ends(&match hop.partner {
                Some((partner, _)) => format!(
                    "It goes on to {partner}. There, run: quaymaster route {queue} --at {queue_manager}"
                ),
                None => format!(
                    "It goes on towards {queue} at {queue_manager}. The channel has yet to reach its partner."
                ),
            }));
        };
        (here, hop) = next;
        if passed.contains(&(here.name.clone(), to.clone())) {
            return Ok(stops(&here.name, "It would go round in a circle for ever."));
        }
    }
}

/// Asks the channel's partner, if that is a queue manager of this data root and is running.
fn next_hop(
    root: &Root,
    partner: Option<&(String, String)>,
    to: &(String, String),
) -> Result<Option<(QueueManager, Hop)>> {
    let Some((name, id)) = partner else { return Ok(None) };
    let Some(namesake) = root.list()?.into_iter().find(|one| one.name == *name) else {
        return Ok(None);
    };
    let hop = trace_route(&namesake.running_layout(), &to.0, &to.1, true).ok();
    Ok(hop.filter(|hop| hop.id == *id).map(|hop| (namesake, hop)))
}

fn print(line: &str) {
    say(format_args!("{}", Printable(line.as_bytes())));
}

fn ends(line: &str) -> ExitCode {
    print(line);
    ExitCode::SUCCESS
}

fn stops(queue_manager: &str, why: &str) -> ExitCode {
    print(&format!("It stops at {queue_manager}. {why}"));
    ExitCode::FAILURE
}
