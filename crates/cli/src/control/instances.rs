//! The rules by which strmqm and endmqm treat a queue manager that has several instances.

use std::thread;

use anyhow::{Result, bail};
use replication::GroupStatus;
use server::{State, shared};

use crate::{
    queue_manager::{POLL_INTERVAL, QueueManager},
    refusal::Refusal,
    startup,
};

const ACTIVE_PERMITS_STANDBY: u8 = 31;
const ACTIVE_PERMITS_NONE: u8 = 43;
const STANDBY_EXISTS: u8 = 47;
const CANNOT_SWITCH: u8 = 77;
const STANDBY_NOT_ENDED: u8 = 90;

/// Fails unless an instance may start here, as the active one or to wait.
pub(crate) fn check_start(queue_manager: &QueueManager, permits_standby: bool) -> Result<()> {
    if server::is_restart() {
        return Ok(());
    }
    let (name, layout) = (&queue_manager.name, queue_manager.running_layout());
    // One that has only just taken the lock has yet to say who it is.
    let is_unannounced = || {
        anyhow::Ok(queue_manager.state()? == State::Starting && shared::active(&layout)?.is_none())
    };
    while permits_standby && is_unannounced()? {
        thread::sleep(POLL_INTERVAL);
    }
    let elsewhere = queue_manager.state()? == State::Elsewhere;
    let Some(active) = shared::active(&layout)?.filter(|_| elsewhere) else {
        return queue_manager.expect_ended();
    };
    let (code, advice) = match shared::standby(&layout)? {
        _ if !active.permits_standby => {
            (ACTIVE_PERMITS_NONE, "It was started without -x, and permits no standby.".into())
        }
        _ if !permits_standby => (ACTIVE_PERMITS_STANDBY, "Use -x to start a standby.".into()),
        Some(standby) => {
            (STANDBY_EXISTS, format!("It already has a standby, on {}.", standby.host))
        }
        None if server::state(&layout)? == State::Quiescing => bail!(Refusal::Ending(name.clone())),
        None => return Ok(()),
    };
    let text = format!("AMQ7279E: Queue manager {name} is running on {}. {advice}", active.host);
    bail!(Refusal::Coded(code, text))
}

/// `endmqm -s`: fails unless this is the active instance, and another can carry on without it.
pub(super) fn check_switch(queue_manager: &QueueManager, state: State) -> Result<()> {
    let obstacle = match fresh_status(queue_manager)? {
        _ if matches!(state, State::Standby | State::Replica) => {
            Some("this is not the active instance".into())
        }
        Some(group) => (server::check_successor(&queue_manager.public_dir(), None).err())
            .map(|error| error.to_string())
            .or_else(|| loss_of_majority(&group)),
        None => shared::standby(&queue_manager.running_layout())?
            .is_none()
            .then(|| "there is no standby instance".into()),
    };
    refuse(queue_manager, obstacle, (CANNOT_SWITCH, "AMQ7276E"), "-s")
}

/// `endmqm -x`: fails unless this instance is waiting, and the others can do without it.
pub(super) fn check_withdrawal(queue_manager: &QueueManager, state: State) -> Result<()> {
    let obstacle = match state {
        State::Standby => None,
        State::Replica => fresh_status(queue_manager)?.as_ref().and_then(loss_of_majority),
        _ => Some("there is no standby instance or replica here".into()),
    };
    refuse(queue_manager, obstacle, (STANDBY_NOT_ENDED, "AMQ7290E"), "-x")
}

/// `endmqm` with neither.
pub(super) fn check_end(queue_manager: &QueueManager, state: State) -> Result<()> {
    if state == State::Standby {
        let text = format!(
            "AMQ7280E: This is the standby instance of {}. End it with -x, or end the queue \
             manager on the active instance's machine.",
            queue_manager.name
        );
        bail!(Refusal::Coded(STANDBY_NOT_ENDED, text));
    }
    Ok(shared::dismiss_standby(&queue_manager.running_layout())?)
}

/// The group as it is since this command began. An instance asks after the others at every second
/// heartbeat, so without a wait it would count on one that the command before this has just ended.
fn fresh_status(queue_manager: &QueueManager) -> Result<Option<GroupStatus>> {
    if queue_manager.group()?.is_none() {
        return Ok(None);
    }
    thread::sleep(5 * startup::replication::heartbeat(queue_manager.ini().ok().as_ref()));
    queue_manager.group()
}

fn loss_of_majority(group: &GroupStatus) -> Option<String> {
    let (is_in_sync, all) = (group.own().is_some_and(|own| own.is_in_sync), group.instances.len());
    let others = (group.instances.iter())
        .filter(|it| it.name != group.local && it.is_in_sync && it.is_connected)
        .count();
    (is_in_sync && others <= all / 2)
        .then(|| format!("only {others} of {all} instances would be left in sync"))
}

fn refuse(
    queue_manager: &QueueManager,
    obstacle: Option<String>,
    (code, id): (u8, &str),
    flag: &str,
) -> Result<()> {
    let Some(obstacle) = obstacle else { return Ok(()) };
    let name = &queue_manager.name;
    let text = format!(
        "{id}: Queue manager {name} goes on running, because {obstacle}. To end it anyway, leave out {flag}."
    );
    bail!(Refusal::Coded(code, text))
}
