//! endmqm: ends a queue manager.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use server::{Ending, State};

use super::instances;
use crate::{
    queue_manager::{POLL_INTERVAL, QueueManager},
    root::Root,
    terminal::{report, say},
};

const POLLS_PER_REMINDER: u32 = 250;
const ANSWER_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
#[command(after_help = "--tp may have one hyphen, as in -tp 30.")]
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
    /// Leave clients that can reconnect to do so
    #[arg(short = 'r')]
    reconnect: bool,
    /// Wait for the end, and after this long go on as -i does
    #[arg(short = 't', value_name = "SECONDS", group = "limit")]
    target: Option<u32>,
    /// Wait for the end. After three quarters of this time go on as -i does, and after all as -p
    #[arg(long = "tp", value_name = "SECONDS", group = "limit")]
    deadline: Option<u32>,
    /// Print only errors
    #[arg(short = 'z')]
    quiet: bool,
    /// End the active instance alone, so that the standby or a replica takes over
    #[arg(short = 's', conflicts_with = "standby")]
    switch: bool,
    /// End the standby, or a replica that the others can do without
    #[arg(short = 'x')]
    standby: bool,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<()> {
    let queue_manager = root.choose(Some(&arguments.name))?;
    let name = &queue_manager.name;
    let state = queue_manager.await_instance()?;
    match arguments {
        Arguments { switch: true, .. } => instances::check_switch(&queue_manager, state)?,
        Arguments { standby: true, .. } => instances::check_withdrawal(&queue_manager, state)?,
        _ => instances::check_end(&queue_manager, state)?,
    }
    let is_waiting = matches!(state, State::Standby | State::Replica);
    let ending = match arguments {
        Arguments { immediate: true, .. } => Ending::Immediate,
        Arguments { preemptive: true, .. } => Ending::Preemptive,
        _ => Ending::Quiesce,
    };
    let layout = queue_manager.running_layout();
    // One that does not answer must still be ended. If it is killed, its clients reconnect anyway.
    if (arguments.reconnect || arguments.switch)
        && !is_waiting
        && ending != Ending::Preemptive
        && let Err(error) = server::invite_reconnection(&layout, ANSWER_TIMEOUT)
    {
        report(format_args!("Warning: -r may have no effect: {error}"));
    }
    server::request_instance_end(&layout, &queue_manager.public_dir(), state, ending)?;
    let escalations = arguments.escalations();
    if ending == Ending::Quiesce && !arguments.wait && !is_waiting && escalations.is_empty() {
        arguments.tell(&format!(
            "Quiesce request accepted. Queue manager '{name}' will end when its applications \
             have disconnected."
        ));
        return Ok(());
    }
    let subject = if is_waiting || arguments.switch {
        "This instance of queue manager"
    } else {
        "Queue manager"
    };
    arguments.tell(&format!("{subject} '{name}' ending."));
    await_end(&queue_manager, arguments, escalations)?;
    arguments.tell(&format!("{subject} '{name}' ended."));
    Ok(())
}

fn await_end(
    queue_manager: &QueueManager,
    arguments: &Arguments,
    mut escalations: Vec<(Duration, Ending)>,
) -> Result<()> {
    let (start, mut polls) = (Instant::now(), 0);
    while let Some(state) = Some(queue_manager.state()?).filter(|state| state.is_alive()) {
        if let Some((_, ending)) = escalations.pop_if(|(after, _)| start.elapsed() >= *after) {
            // It cannot be reached if it has all but ended.
            _ = server::request_instance_end(
                &queue_manager.running_layout(),
                &queue_manager.public_dir(),
                state,
                ending,
            );
        }
        thread::sleep(POLL_INTERVAL);
        polls += 1;
        if polls % POLLS_PER_REMINDER == 0 {
            arguments.tell(&format!("Waiting for queue manager '{}' to end.", queue_manager.name));
        }
    }
    Ok(())
}

impl Arguments {
    /// When to press harder, the last step first.
    fn escalations(&self) -> Vec<(Duration, Ending)> {
        let seconds = |count: u32| Duration::from_secs(count.into());
        match (self.target.map(seconds), self.deadline.map(seconds)) {
            (Some(target), _) => vec![(target, Ending::Immediate)],
            (_, Some(end)) => vec![(end, Ending::Preemptive), (end * 3 / 4, Ending::Immediate)],
            _ => Vec::new(),
        }
    }

    fn tell(&self, line: &str) {
        if !self.quiet {
            say(format_args!("{line}"));
        }
    }
}
