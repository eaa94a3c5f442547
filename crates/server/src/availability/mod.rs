//! A queue manager with several instances, of which one at a time is active.
//!
//! | Kind | The instances share | An instance waits for |
//! |---|---|---|
//! | Multi-instance | The folders | The store's lock |
//! | Replicated | Nothing | An election |

mod desk;
mod links;
mod replicated;
mod restart;
pub mod shared;

use std::{net::SocketAddr, sync::Arc};

use tls::GroupKey;
use tokio::runtime::Handle;

pub use desk::{check_successor, group_status, switch_over};
pub(crate) use desk::{is_running_here, process_id};
pub use restart::is_restart;

use self::{desk::Desk, replicated::Member, shared::Standby};
use crate::{
    Config, Error, Server, State,
    error_log::ErrorLog,
    lifecycle::{self, Signals},
    reactor::Threads,
};

/// How a queue manager outlives its machine.
#[derive(Clone, Debug, Default)]
pub enum Availability {
    /// It does not.
    #[default]
    Single,
    /// A standby on another machine may take over its folders.
    Shared,
    /// Its log is replicated.
    Replicated(Box<Replication>),
}

/// An instance's place in a replicated queue manager.
#[derive(Clone, Debug)]
pub struct Replication {
    /// The group. Each address is `HOST:PORT`.
    pub group: replication::Settings,
    /// Where this instance accepts the others.
    pub listen: SocketAddr,
    /// What the instances know each other by.
    pub key: GroupKey,
}

/// A process of a queue manager, which may have to wait before it is the active one.
pub struct Instance {
    config: Config,
    log: ErrorLog,
    wait: Option<(Wait, Background)>,
}

enum Wait {
    Lock(Standby),
    Election(Member),
}

/// The thread that serves a waiting instance, and that goes on replicating once it is active.
struct Background {
    runtime: Handle,
    signals: Signals,
    threads: Threads,
}

impl Instance {
    /// Makes the process a standby or a replica, if it cannot be active at once.
    pub fn start(config: Config) -> Result<Self, Error> {
        let log = lifecycle::prepare_process(&config)?;
        let wait = match &config.availability {
            Availability::Shared if store::is_locked(&config.layout)? => {
                let standby = Standby::enrol(&config)?;
                let background = Background::start("standby")?;
                Desk::open(&config)?.serve(&background.runtime, None)?;
                log.write(
                    "AMQ8060I",
                    format_args!("Queue manager '{}' started as a standby instance.", config.name),
                );
                Some((Wait::Lock(standby), background))
            }
            Availability::Replicated(replication) => {
                let background = Background::start("replication")?;
                let member = Member::join(&config, replication, &log, &background.runtime)?;
                Some((Wait::Election(member), background))
            }
            Availability::Single | Availability::Shared => None,
        };
        Ok(Self { config, log, wait })
    }

    /// What it is until it becomes active, unless it need not wait.
    pub fn waits_as(&self) -> Option<State> {
        self.wait.as_ref().map(|(wait, _)| match wait {
            Wait::Lock(_) => State::Standby,
            Wait::Election(_) => State::Replica,
        })
    }

    /// Waits for its turn, recovers the queue manager and serves local commands. No TCP port is
    /// open to applications yet. Gives `None` if it is ended first.
    pub fn activate(self) -> Result<Option<Server>, Error> {
        let Self { config, log, wait } = self;
        let Some((wait, Background { runtime, mut signals, threads })) = wait else {
            return Server::recover(config, log).map(Some);
        };
        let server = match wait {
            Wait::Lock(standby) => standby.take_over(config, log, &runtime, &mut signals)?,
            Wait::Election(member) => member.take_over(config, log, &runtime, &mut signals)?,
        };
        // The threads serve the process until it ends, and must not hold that up.
        threads.detach();
        Ok(server.map(|server| server.with_signals(signals)))
    }
}

impl Background {
    fn start(name: &str) -> Result<Self, Error> {
        let mut threads = Threads::default();
        let runtime = threads.start(name, "disk", DISK_THREADS_MAX)?;
        let signals = Signals::catch(&runtime).map_err(Error::system("catch signals"))?;
        Ok(Self { runtime, signals, threads })
    }
}

/// The log, a checkpoint, a segment, the scrub, and a reader and a name lookup for each instance.
const DISK_THREADS_MAX: usize = 32;

/// What a replicated instance's [`Server`] leaves for the moment when it is deposed.
#[derive(Default)]
pub(crate) struct Will {
    /// Stops the programs that must not outlive the active instance.
    pub(crate) stop_services: Option<Box<dyn FnOnce() + Send>>,
    /// Set once it has been told to end, so that it does not start again.
    pub(crate) ending: Option<State>,
}

pub(crate) type SharedWill = Arc<parking_lot::Mutex<Will>>;
