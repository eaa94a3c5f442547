//! An instance of a replicated queue manager: a replica until it is elected.

use std::{io, process, sync::Arc, time::Duration};

use engine::Tuning;
use replication::{Candidacy, End, Host, Invalid, Link, Machine, Notice, Pending, Replica};
use store::{Disk, FileSystem, Layout};
use tls::GroupKey;
use tokio::{runtime::Handle, time::sleep};

use super::{Replication, SharedWill, desk::Desk, links, restart::Restart};
use crate::{
    Config, Error, Server, State,
    error_log::ErrorLog,
    hub,
    lifecycle::Signals,
    status,
    storage::{self, Group, Mirror, Recovered, Storage},
};

/// How long an instance that is ending has to finish by itself, once it can commit no more.
const LAST_WORDS: Duration = Duration::from_secs(1);

pub(super) struct Member {
    replica: Replica,
    candidacy: Candidacy,
    will: SharedWill,
}

/// What replication is given of this process.
struct Process {
    name: String,
    key: GroupKey,
    log: ErrorLog,
    runtime: Handle,
}

impl Member {
    pub(super) fn join(
        config: &Config,
        replication: &Replication,
        log: &ErrorLog,
        runtime: &Handle,
    ) -> Result<Self, Error> {
        let Replication { group, listen, key } = replication.clone();
        let (name, instance) = (config.name.clone(), group.name.clone());
        let host = Process { name, key: key.clone(), log: log.clone(), runtime: runtime.clone() };
        let (replica, candidacy) = runtime.block_on(Replica::open(group, Arc::new(host)))?;
        links::listen(runtime, listen, key, &replica, log)?;
        status::report(&config.layout, State::Replica);
        let desk = Desk::open(config)?;
        let (restart, will) = (Restart::prepare(desk.socket())?, SharedWill::default());
        desk.serve(runtime, Some(replica.clone()))?;
        runtime.spawn(log.clone().count_repeats());
        runtime.spawn(end_with(
            replica.clone(),
            restart,
            Arc::clone(&will),
            config.layout.clone(),
            log.clone(),
        ));
        log.write(
            "AMQ3200I",
            format_args!("Instance '{instance}' of '{}' started as a replica.", config.name),
        );
        Ok(Self { replica, candidacy, will })
    }

    pub(super) fn take_over(
        self,
        config: Config,
        log: ErrorLog,
        runtime: &Handle,
        signals: &mut Signals,
    ) -> Result<Option<Server>, Error> {
        let Self { replica, candidacy, will } = self;
        let won = runtime.block_on(async {
            tokio::select! {
                won = candidacy.win() => Ok(won),
                state = signals.any() => Err(state),
            }
        });
        let (machine, leadership, space) = match won {
            Ok(won) => won,
            Err(state) => {
                will.lock().ending = Some(state);
                log.write("AMQ8004I", format_args!("Queue manager '{}' ended.", config.name));
                status::report(&config.layout, state);
                return Ok(None);
            }
        };
        log.write("AMQ3201I", "This instance has been elected, and is now the active one.");
        let (engine, pages) = (Mirror::engine(machine), leadership.pages());
        let storage =
            Storage::Group(Group { replica, leadership, runtime: runtime.clone() }, space);
        let recovered = Recovered { engine, pages, storage, replayed: 0 };
        Ok(Some(Server::launch(config, log, recovered)?.with_will(will)))
    }
}

/// A deposed leader's engine is ahead of the log, and its connections wait for replies that must
/// never come. Running the program anew drops them all, whatever any thread is doing.
async fn end_with(
    replica: Replica,
    restart: Restart,
    will: SharedWill,
    layout: Layout,
    log: ErrorLog,
) {
    let cause = match replica.ended().await {
        End::Restart(cause) => cause,
        End::Failure(cause) => storage::stop_process(&log, cause),
    };
    let super::Will { stop_services, ending } = std::mem::take(&mut *will.lock());
    if let Some(state) = ending {
        sleep(LAST_WORDS).await;
        status::report(&layout, state);
        process::exit(0);
    }
    log.write("AMQ3202W", format_args!("This instance is restarting as a replica: {cause}."));
    stop_services.into_iter().for_each(|stop| stop());
    log.flush();
    status::report(&layout, State::Replica);
    storage::stop_process(&log, format_args!("it cannot restart: {}", restart.run()));
}

impl Host for Process {
    fn disk(&self) -> Arc<dyn FileSystem> {
        Arc::new(Disk)
    }

    fn connect<'a>(&'a self, address: &'a str) -> Pending<'a, io::Result<Box<dyn Link>>> {
        Box::pin(links::connect(&self.key, address))
    }

    fn run_blocking(&self, job: Box<dyn FnOnce() + Send>) {
        self.runtime.spawn_blocking(job);
    }

    fn restore(&self, state: &[u8]) -> Result<Box<dyn Machine>, Invalid> {
        Mirror::restore(&self.name, Tuning::default(), state)
    }

    fn random(&self) -> u64 {
        u64::from_ne_bytes(hub::random())
    }

    fn notify(&self, notice: Notice) {
        let id = match notice {
            Notice::Connected(_) => "AMQ3203I",
            Notice::Unreachable { .. } => "AMQ3204W",
            Notice::AwaitingFormation => "AMQ3205I",
            Notice::Following(_) => "AMQ3206I",
            Notice::Voters(_) => "AMQ3207I",
            Notice::Damaged(_) => "AMQ3208E",
            Notice::Copied => "AMQ3209I",
            Notice::DiskFull(_) => "AMQ7463E",
            Notice::Torn(_) => "AMQ7229W",
        };
        self.log.write(id, notice);
    }
}
