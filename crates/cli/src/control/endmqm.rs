//! endmqm: ends a queue manager.

use std::{thread, time::Duration};

use anyhow::{Result, bail};
use server::{Ending, State};

use crate::{refusal::Refusal, root::Root, terminal::say};

const POLL_INTERVAL: Duration = Duration::from_millis(20);
const POLLS_PER_REMINDER: u32 = 250;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The queue manager
    #[arg(value_name = "QMGR")]
    name: String,
    /// End once applications have disconnected, and return at once. This is the default
    #[arg(short = 'c', group = "manner")]
    controlled: bool,
    /// End once applications have disconnected, and wait for that
    #[arg(short = 'w', group = "manner")]
    wait: bool,
    /// End now, backing out uncommitted work
    #[arg(short = 'i', group = "manner")]
    immediate: bool,
    /// Kill the server. The next start recovers from the log
    #[arg(short = 'p', group = "manner")]
    preemptive: bool,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<()> {
    let queue_manager = root.choose(Some(&arguments.name))?;
    let name = &queue_manager.name;
    // A server cannot be reached until it has recovered.
    while queue_manager.state()? == State::Starting {
        thread::sleep(POLL_INTERVAL);
    }
    if !queue_manager.is_active()? {
        bail!(Refusal::NotRunning(name.clone()));
    }
    let ending = match arguments {
        Arguments { immediate: true, .. } => Ending::Immediate,
        Arguments { preemptive: true, .. } => Ending::Preemptive,
        _ => Ending::Quiesce,
    };
    let quiesces = ending == Ending::Quiesce;
    server::request_end(&queue_manager.running_layout(), ending)?;
    if quiesces && !arguments.wait {
        say(format_args!(
            "Quiesce request accepted. Queue manager '{name}' will end when its applications \
             have disconnected."
        ));
        return Ok(());
    }
    say(format_args!("Queue manager '{name}' ending."));
    let mut polls = 0;
    while queue_manager.is_active()? {
        thread::sleep(POLL_INTERVAL);
        polls += 1;
        if polls % POLLS_PER_REMINDER == 0 {
            say(format_args!("Waiting for queue manager '{name}' to end."));
        }
    }
    say(format_args!("Queue manager '{name}' ended."));
    Ok(())
}
