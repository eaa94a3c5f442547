//! runmqchl and runmqchi. The server runs every channel itself, so these only ask it to.

use std::{thread, time::Duration};

use admin::{Inquiry, Query, Subject, mqsc::quote};
use anyhow::{Context, Result, bail, ensure};
use mqi::consts::*;

use crate::{command_client::CommandClient, root::Root, terminal::say};

const LOOK_INTERVAL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub(crate) struct RunArguments {
    /// The channel: a sender, a server or a requester
    #[arg(short = 'c')]
    channel: String,
    /// The queue manager [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "QMGR")]
    name: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct InitiatorArguments {
    /// Accepted, with no effect: every initiation queue is served
    #[arg(short = 'q')]
    queue: Option<String>,
    /// The queue manager [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "QMGR")]
    name: Option<String>,
    /// Accepted, with no effect
    #[arg(short = 'r')]
    quiet: bool,
}

/// Starts a channel, and waits until it ends or fails.
pub(crate) fn run(root: &Root, RunArguments { channel, name }: &RunArguments) -> Result<()> {
    let mut client = CommandClient::connect(&root.choose(name.as_deref())?, "runmqchl")?;
    for reply in client.run(&format!("START CHANNEL({})", quote(channel)))? {
        ensure!(reply.failure.is_none(), "{}", reply.text);
        say(format_args!("{}", reply.text));
    }
    let statuses = Inquiry::named("CHSTATUS").context("channels have no status")?;
    let query = Query::new(Subject::Status(statuses), channel)?;
    loop {
        match client.rows(&query)?.first().and_then(|row| row.int(MQIACH_CHANNEL_STATUS)) {
            None | Some(MQCHS_STOPPED) => break,
            Some(MQCHS_RETRYING) => {
                bail!(
                    "AMQ9999E: channel {channel} failed, and will try again. `quaymaster explain` says why"
                )
            }
            Some(_) => thread::sleep(LOOK_INTERVAL),
        }
    }
    say(format_args!("Channel {channel} has ended."));
    client.disconnect()
}

pub(crate) fn initiate(root: &Root, arguments: &InitiatorArguments) -> Result<()> {
    let queue_manager = root.choose(arguments.name.as_deref())?;
    queue_manager.await_running()?;
    say(format_args!("{} has its own channel initiator, which is running.", queue_manager.name));
    Ok(())
}
