//! `quaymaster bench`: a load on queues of its own, with every message checked.

mod body;
mod connector;
mod meter;
mod party;
mod plan;
mod queues;
mod remedy;
mod report;
mod schedule;
mod window;

use std::{num::NonZero, sync::Arc, thread};

use anyhow::{Result, anyhow, ensure};
use futures_util::future::try_join_all;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{
    signal::unix::{SignalKind, signal},
    task::JoinSet,
    time::sleep_until,
};

use self::{
    connector::Connector,
    party::{Party, Shared},
    plan::Plan,
    queues::Queues,
};
use crate::{access::Access, refusal, root::Root, terminal::report};

/// For the program's own files, and for the connections that make and delete the queues.
const SPARE_DESCRIPTORS: u64 = 32;
/// A queue manager limits the sockets that have not logged in yet.
const CONNECTING_MAX: usize = 32;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The queue manager [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "QMGR")]
    queue_manager: Option<String>,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    plan: Plan,
    /// The threads of this program [default: one for every two cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<()> {
    let plan = &arguments.plan;
    plan.check()?;
    allow_descriptors(plan.connections() as u64 + SPARE_DESCRIPTORS)?;
    let name = arguments.queue_manager.as_deref();
    let connector = Connector::find(root, &arguments.access, name, plan.size as usize)?;
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(arguments.threads.map_or(cores.div_ceil(2), usize::from))
        .enable_all()
        .build()?;
    let shared = runtime.block_on(with_queues(plan, &connector))?;
    report::print(plan, &shared.meter, arguments.json)
}

/// Deletes the queues however the load ends.
async fn with_queues(plan: &Plan, connector: &Connector) -> Result<Arc<Shared>> {
    let mut signals = [
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
        signal(SignalKind::hangup())?,
    ];
    let mut interruption = async || {
        let [interrupt, terminate, hangup] = &mut signals;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
        anyhow!("interrupted")
    };
    let mut queues = Queues::new()?;
    let outcome = tokio::select! {
        outcome = load(plan, connector, &mut queues) => outcome,
        error = interruption() => Err(error),
    };
    let removal = tokio::select! {
        removal = queues.remove(connector) => removal,
        error = interruption() => Err(error),
    };
    let removal = removal.map_err(|error| error.context(queues.leftovers()));
    match (outcome.map_err(|error| remedy::add(error, plan)), removal) {
        (Err(error), Err(removal)) => {
            report(format_args!("{}", refusal::describe(&removal)));
            Err(error)
        }
        (outcome, removal) => removal.and(outcome),
    }
}

async fn load(plan: &Plan, connector: &Connector, queues: &mut Queues) -> Result<Arc<Shared>> {
    let mut owner = queues.create(connector, plan).await?;
    let mut senders = connect(plan, connector, queues.names()).await?;
    let mut receivers = senders.split_off(plan.senders as usize);
    let idlers = receivers.split_off(plan.receivers());

    let shared = Arc::new(Shared::new(plan)?);
    let mut sending: JoinSet<_> =
        senders.into_iter().map(|party| party.send(Arc::clone(&shared))).collect();
    let mut receiving: JoinSet<_> =
        receivers.into_iter().map(|party| party.receive(Arc::clone(&shared))).collect();
    let announcing = async {
        sleep_until(shared.meter.start).await;
        report(format_args!("Measuring for {:?}.", plan.seconds));
        sleep_until(shared.meter.end).await;
        report(format_args!("Checking, and deleting the queues."));
        Ok(())
    };
    // Whoever is done stays connected, so that no disconnection is measured.
    let mut done = tokio::select! {
        done = async { tokio::try_join!(gather(&mut sending), announcing) } => done?.0,
        Some(early) = receiving.join_next() => {
            early??;
            return Err(anyhow!("a receiver got an empty message that this program did not send"));
        }
    };
    owner.dismiss_receivers(plan).await?;
    done.extend(gather(&mut receiving).await?);
    owner.check_empty().await?;
    let parties = done.into_iter().chain(idlers);
    gather(&mut parties.map(Party::disconnect).collect()).await?;
    owner.disconnect().await?;
    Ok(shared)
}

/// The senders, then the receivers, then those that stay idle.
async fn connect(plan: &Plan, connector: &Connector, names: &[String]) -> Result<Vec<Party>> {
    let mut parties = Vec::new();
    let mut seats = plan.seats().peekable();
    while seats.peek().is_some() {
        let batch = seats.by_ref().take(CONNECTING_MAX);
        let batch = batch.map(|seat| Party::join(connector, seat, names));
        parties.extend(try_join_all(batch).await?);
    }
    Ok(parties)
}

/// Stops at the first failure.
async fn gather<T: 'static>(tasks: &mut JoinSet<Result<T>>) -> Result<Vec<T>> {
    let mut outputs = Vec::new();
    while let Some(output) = tasks.join_next().await {
        outputs.push(output??);
    }
    Ok(outputs)
}

fn allow_descriptors(needed: u64) -> Result<()> {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let allowed = maximum.unwrap_or(u64::MAX);
    ensure!(
        needed <= allowed,
        "that takes {needed} file descriptors, and `ulimit -Hn` allows {allowed}"
    );
    Ok(setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum })?)
}
