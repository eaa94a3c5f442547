//! `chkmqhealthy`, `chkmqstarted` and `chkmqready`, which answer by their exit codes.

use std::{
    net::{Ipv4Addr, TcpStream},
    process::ExitCode,
    time::Duration,
};

use anyhow::Result;
use server::State;

use crate::{root::Root, terminal::say};

const STANDBY: u8 = 10;
const REPLICA: u8 = 20;

#[derive(Clone, Copy)]
pub(crate) enum Probe {
    Healthy,
    Started,
    Ready,
}

pub(crate) fn run(root: &Root, probe: Probe) -> Result<ExitCode> {
    let queue_manager = root.choose(None)?;
    let state = queue_manager.state()?;
    let (code, words) = match (probe, state) {
        _ if !state.is_alive() => (1, "is not running"),
        (Probe::Started, State::Replica) => {
            match queue_manager
                .group()?
                .is_some_and(|it| it.own().is_some_and(|own| own.is_in_sync))
            {
                true => (0, "is a replica, in sync"),
                false => (1, "is a replica, not yet in sync"),
            }
        }
        (Probe::Healthy | Probe::Started, _) => (0, "has started"),
        (Probe::Ready, State::Standby) => (STANDBY, "is a standby"),
        (Probe::Ready, State::Replica) => (REPLICA, "is a replica"),
        // The port opens only after the configuration has run.
        (Probe::Ready, State::Running) if accepts() => (0, "is ready"),
        (Probe::Ready, _) => (1, "does not accept connections"),
    };
    say(format_args!("{} {words}.", queue_manager.name));
    Ok(code.into())
}

fn accepts() -> bool {
    let address = (Ipv4Addr::LOCALHOST, super::PORT).into();
    TcpStream::connect_timeout(&address, Duration::from_secs(2)).is_ok()
}
