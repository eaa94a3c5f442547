//! One instance of a group, from the opening of its store until it leads or ends.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use openraft::{ServerState, async_runtime::WatchReceiver};
use parking_lot::Mutex;
use store::Space;
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use crate::{
    End, GroupStatus, Host, InstanceStatus, Invalid, Leadership, Machine, Notice, Role, Settings,
    context::Context,
    format::{Leader, NodeId, Standing},
    network::{self, Network},
    raft::{self, Metrics, Raft},
    steering::{self, Report, Survey, View},
    storage::{Checkpoints, Follower, Health, Log, Opening, Seat, scrub},
};

/// No application is served by fewer voters.
const VOTERS_MIN: usize = 3;

/// Why an instance's store cannot be opened.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each is described by its text")]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(
        "the stored data has a replication record that this version cannot use ({0}). Use the \
         version that last ran the queue manager"
    )]
    Format(#[from] io::Error),
    #[error("{0}")]
    Machine(#[from] Invalid),
}

/// One instance of a group. Its tasks last as long as the runtime that opened it.
#[derive(Clone)]
pub struct Replica {
    context: Arc<Context>,
    core: watch::Receiver<Option<Arc<Core>>>,
}

/// An instance whose store is in use.
pub(crate) struct Core {
    pub(crate) context: Arc<Context>,
    pub(crate) id: NodeId,
    is_new: bool,
    pub(crate) raft: Raft,
    pub(crate) log: Log,
    pub(crate) checkpoints: Arc<Checkpoints>,
    pub(crate) seat: Arc<Seat>,
    pub(crate) health: Arc<Health>,
    /// Its own if it leads, and otherwise the leader's.
    pub(crate) view: Mutex<Option<View>>,
    pub(crate) is_handing_over: AtomicBool,
    /// Whether it may lack a write that it confirmed.
    pub(crate) is_in_doubt: AtomicBool,
}

impl Replica {
    /// Opens the store and joins the group. A damaged store is no error: it is left as it is until
    /// the others have a leader, and is then rebuilt.
    pub async fn open(settings: Settings, host: Arc<dyn Host>) -> Result<(Self, Candidacy), Error> {
        let context = Context::new(settings, host);
        let opening = match with_store(&context, Opening::read).await {
            Ok(opening) => Some(opening),
            Err(Error::Store(error)) => {
                let damage = error.into_damage()?;
                let layout = &context.settings.layout;
                // A whole folder is missing when its file system is not mounted.
                if [&layout.data_dir, &layout.log_dir].contains(&&damage.file) {
                    return Err(store::Error::Missing { file: damage.file }.into());
                }
                context.notify(Notice::Damaged(damage.to_string()));
                None
            }
            Err(error) => return Err(error),
        };
        let member = opening.as_ref().and_then(|opening| opening.header.member());
        *context.survey.group.lock() = member.map(|member| member.group);
        Survey::start(&context);
        let (started, core) = watch::channel(None);
        let (space_found, space) = tokio::sync::oneshot::channel();
        let starting = Arc::clone(&context);
        tokio::spawn(async move {
            let (core, space) = match start(&starting, opening).await {
                Ok(started) => started,
                Err(error) => starting.fail(error).await,
            };
            _ = space_found.send((Arc::clone(&core), space));
            started.send_replace(Some(core));
        });
        Ok((Self { context, core }, Candidacy(space)))
    }

    /// Answers a request that came from another instance, which has proved who it is.
    pub async fn answer(&self, request: &[u8]) -> Vec<u8> {
        let core = self.core.borrow().clone();
        network::answer(core.as_deref(), request).await
    }

    /// Waits until the instance cannot go on in this process.
    pub async fn ended(&self) -> End {
        self.context.ended().await
    }

    /// Has the instance of this name, or else the best one, take over. The error is a cause.
    pub async fn hand_over(&self, to: Option<&str>) -> Result<(), String> {
        let core = self.core.borrow().clone();
        core.ok_or(NOT_ACTIVE)?.hand_over(to).await
    }

    /// Whether [`hand_over`](Self::hand_over) would find a successor now.
    pub fn check_successor(&self, to: Option<&str>) -> Result<(), String> {
        let core = self.core.borrow().clone();
        core.ok_or(NOT_ACTIVE)?.successor(to).map(drop)
    }

    /// The group as this instance sees it.
    pub fn status(&self) -> GroupStatus {
        let (Context { settings, survey, .. }, core) = (&*self.context, self.core.borrow().clone());
        let metrics = core.as_ref().map(|core| core.metrics());
        let view = core.and_then(|core| core.view.lock().clone()).filter(|view| view.has_majority);
        let instances = settings.instances.iter().map(|instance| {
            let seat =
                view.iter().flat_map(|view| &view.seats).find(|seat| seat.name == instance.name);
            InstanceStatus {
                name: instance.name.clone(),
                address: instance.address.clone(),
                role: match seat.filter(|seat| seat.is_connected).zip(view.as_ref()) {
                    Some((seat, view)) if seat.id == view.leader => Role::Active,
                    Some(_) => Role::Replica,
                    None => Role::Unknown,
                },
                is_in_sync: seat.is_some_and(|seat| seat.is_in_sync()),
                is_connected: instance.name == settings.name
                    || survey.report(&instance.name).is_some(),
                backlog_bytes: seat.and_then(|seat| seat.backlog_bytes),
            }
        });
        GroupStatus {
            local: settings.name.clone(),
            term: metrics.as_ref().map_or(0, |metrics| metrics.current_term),
            committed: metrics.and_then(|metrics| metrics.local_committed).map_or(0, |id| id.index),
            instances: instances.collect(),
        }
    }
}

/// An instance's one chance to lead before it restarts.
pub struct Candidacy(tokio::sync::oneshot::Receiver<(Arc<Core>, Space)>);

impl Candidacy {
    /// Waits until the instance leads, has committed an entry of its own and has applied all before
    /// it. If the instance [ends](Replica::ended) first, this never returns.
    pub async fn win(self) -> (Box<dyn Machine>, Leadership, Space) {
        if let Ok((core, space)) = self.0.await {
            let mut watched = core.raft.metrics();
            let mut leader = ready_leader(&watched.borrow_watched());
            while leader.is_none() && watched.changed().await.is_ok() {
                leader = ready_leader(&watched.borrow_watched());
            }
            if let Some(leader) = leader
                && let Some(machine) = core.seat.lend().await
            {
                return (machine, Leadership::begin(core, leader), space);
            }
        }
        std::future::pending().await
    }
}

fn ready_leader(metrics: &Metrics) -> Option<Leader> {
    let (leader, voters) =
        (metrics.vote.leader_id, metrics.committed_membership_config.get_joint_config());
    let is_ready = metrics.state == ServerState::Leader
        && metrics.last_applied.is_some_and(|applied| applied.leader_id == leader)
        && voters.iter().all(|voters| voters.len() >= VOTERS_MIN);
    is_ready.then(|| Leader::of(&leader))
}

const NOT_ACTIVE: &str = "this is not the active instance";

async fn with_store(
    context: &Arc<Context>,
    job: impl FnOnce(&dyn Host, &Settings) -> Result<Opening, Error> + Send + 'static,
) -> Result<Opening, Error> {
    let shared = Arc::clone(context);
    context.blocking(move || job(&*shared.host, &shared.settings)).await
}

/// Gets a store that can take part: by waiting to be rebuilt if there is none, or by founding the
/// group if that falls to this instance.
async fn prepare(context: &Arc<Context>, opening: Option<Opening>) -> Result<Opening, Error> {
    let Context { settings, survey, .. } = &**context;
    let Some(opening) = opening else {
        while survey.view().is_none() {
            sleep(settings.heartbeat).await;
        }
        return with_store(context, Opening::empty).await;
    };
    if !matches!(opening.header.standing, Standing::New) {
        return Ok(opening);
    }
    context.notify(Notice::AwaitingFormation);
    // Every instance must be new. Otherwise two that were wiped could outvote the one with the data.
    while settings.others().all(|other| other.name > settings.name) {
        let reports: Vec<_> = settings.others().map(|other| survey.report(&other.name)).collect();
        if reports.iter().flatten().any(|report| report.is_member) {
            break;
        } else if reports.iter().all(|report| report.as_ref().is_some_and(|report| report.is_new)) {
            return with_store(context, |host, settings| opening.found(host, settings)).await;
        }
        sleep(settings.heartbeat / 2).await;
    }
    Ok(opening)
}

async fn start(
    context: &Arc<Context>,
    opening: Option<Opening>,
) -> Result<(Arc<Core>, Space), Invalid> {
    let Opening { header, entries, machine, store } = prepare(context, opening).await?;
    let is_in_doubt = store.torn.is_some() && header.member().is_some();
    let (space, health) = (store.log.space(), Health::recall(context).await);
    let log = Log::start(context, entries, store.log);
    tokio::spawn(scrub(Arc::clone(&health), store.pages.clone()));
    let checkpoints =
        Arc::new(Checkpoints::new(context, &header, &log, store.checkpointer, store.pages));
    let seat = Arc::new(Seat::new(machine));
    let follower = Follower {
        context: Arc::clone(context),
        log: log.clone(),
        checkpoints: Arc::clone(&checkpoints),
        seat: Arc::clone(&seat),
        applied: checkpoints.applied(),
    };
    let network = Network {
        context: Arc::clone(context),
        checkpoints: Arc::clone(&checkpoints),
        health: Arc::clone(&health),
    };
    let config = Arc::new(raft::config(&context.settings, is_in_doubt).validate()?);
    let core = Arc::new(Core {
        context: Arc::clone(context),
        id: header.id,
        is_new: matches!(header.standing, Standing::New),
        raft: Raft::new(header.id, config, network, log.clone(), follower).await?,
        log,
        checkpoints,
        seat,
        health,
        view: Mutex::default(),
        is_handing_over: AtomicBool::new(false),
        is_in_doubt: AtomicBool::new(is_in_doubt),
    });
    if is_in_doubt {
        tokio::spawn(steering::doubt::settle(Arc::clone(&core)));
    }
    tokio::spawn(steering::steer(Arc::clone(&core)));
    Ok((core, space))
}

impl Core {
    pub(crate) fn metrics(&self) -> Metrics {
        self.raft.metrics().borrow_watched().clone()
    }

    pub(crate) fn report(&self) -> Report {
        let group = self.checkpoints.group();
        Report {
            id: self.id,
            is_new: self.is_new && group.is_none(),
            is_member: group.is_some(),
            is_damaged: self.health.is_damaged(),
            last: self.log.last(),
            view: self.own_view().filter(|view| view.has_majority),
        }
    }

    fn own_view(&self) -> Option<View> {
        self.view.lock().clone().filter(|view| view.leader == self.id)
    }

    fn successor(&self, name: Option<&str>) -> Result<NodeId, String> {
        self.own_view().ok_or(NOT_ACTIVE)?.successor(name)
    }

    /// Returns when the successor has committed an entry, for which it may need this instance.
    pub(crate) async fn hand_over(&self, name: Option<&str>) -> Result<(), String> {
        let successor = self.successor(name)?;
        self.is_handing_over.store(true, Ordering::SeqCst);
        _ = self.raft.trigger().transfer_leader(successor).await;
        match timeout(self.context.settings.timeout, self.succession()).await {
            Ok(()) => Ok(()),
            Err(_) => Err("the replica did not take over, so there will be an election".into()),
        }
    }

    /// Waits until another instance's entry has been applied.
    pub(crate) async fn succession(&self) {
        let is_succeeded = |metrics: &Metrics| {
            metrics.last_applied.is_some_and(|applied| applied.leader_id.node_id != self.id)
        };
        _ = self.raft.wait(None).metrics(is_succeeded, "succession").await;
    }
}
