//! runmqlsr and endmqlsr. The port belongs to the server, which holds it for as long as runmqlsr
//! stays connected.

use std::{net::ToSocketAddrs, process::ExitCode};

use anyhow::{Context, Result};
use clap::value_parser;
use server::Lease;

use crate::{root::Root, terminal::say};

const ENDED_BY_ENDMQLSR: u8 = 4;

#[derive(clap::Args)]
pub(crate) struct RunArguments {
    /// The queue manager [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "QMGR")]
    name: Option<String>,
    /// The transport
    #[arg(short = 't', value_parser = ["tcp"], ignore_case = true)]
    transport: String,
    /// The port
    #[arg(short = 'p', default_value_t = 1414, value_parser = value_parser!(u16).range(1..))]
    port: u16,
    /// The address to listen on [default: all]
    #[arg(short = 'i', value_name = "HOST")]
    host: Option<String>,
    /// Accepted, with no effect: the backlog is the system's largest
    #[arg(short = 'b')]
    backlog: Option<u32>,
    /// Accepted, with no effect
    #[arg(short = 'r')]
    quiet: bool,
}

#[derive(clap::Args)]
pub(crate) struct EndArguments {
    /// The queue manager [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "QMGR")]
    name: Option<String>,
    /// Wait until the ports are closed, as it always does
    #[arg(short = 'w')]
    wait: bool,
}

pub(crate) fn run(root: &Root, arguments: &RunArguments) -> Result<ExitCode> {
    let queue_manager = root.choose(arguments.name.as_deref())?;
    queue_manager.await_running()?;
    let host = arguments.host.as_deref().map(resolve).transpose()?.unwrap_or_default();
    let lease = Lease::take(&queue_manager.running_layout(), &host, arguments.port)?;
    say(format_args!("Listening on {}", lease.address));
    if lease.hold() {
        say(format_args!("The listener was ended by endmqlsr."));
        return Ok(ENDED_BY_ENDMQLSR.into());
    }
    say(format_args!("The listener ended with queue manager {}.", queue_manager.name));
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn end(root: &Root, arguments: &EndArguments) -> Result<()> {
    let queue_manager = root.choose(arguments.name.as_deref())?;
    let count = match queue_manager.await_running() {
        Ok(()) => server::end_listeners(&queue_manager.running_layout())?,
        Err(_) if !queue_manager.is_active()? => 0,
        Err(error) => return Err(error),
    };
    say(format_args!("Listeners ended for queue manager '{}': {count}.", queue_manager.name));
    Ok(())
}

fn resolve(host: &str) -> Result<String> {
    let addresses = (host, 0).to_socket_addrs().into_iter().flatten();
    let address = addresses.min_by_key(|address| address.is_ipv6());
    Ok(address.with_context(|| format!("{host} has no address"))?.ip().to_string())
}
