//! The instances, the passing of time, and the things that can happen to them.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use fastrand::Rng;
use parking_lot::{Mutex, MutexGuard};
use replication::{End, GroupStatus, Instance, Role, Settings, first_state};
use store::sim::{Fault, SimDisk};
use tokio::{
    runtime::{Builder, Runtime},
    task::JoinHandle,
    time::{advance, sleep},
};

use super::{
    Trial,
    history::History,
    host::{SimHost, Surroundings},
    instance,
};
use crate::{
    Failure,
    machine::{LOG, Machine, NAME, layout},
};

const TICK: Duration = Duration::from_millis(10);

pub(super) struct World {
    pub(super) rng: Rng,
    pub(super) nodes: Vec<Node>,
    surroundings: Arc<Mutex<Surroundings>>,
    waits_for_majority: bool,
}

pub(super) struct Node {
    pub(super) name: String,
    pub(super) disk: SimDisk,
    process: Option<Process>,
    /// Whether its disk has been told to fail, so that the end of its process is no surprise.
    is_doomed: bool,
}

struct Process {
    runtime: Runtime,
    life: JoinHandle<End>,
    /// The instances that it was told of when it started.
    knows: Vec<String>,
    paused_for: Option<Duration>,
}

impl World {
    /// With a group that has formed.
    pub(super) fn new(trial: Trial) -> Result<Self, Failure> {
        let mut rng = Rng::with_seed(trial.seed);
        let surroundings = Arc::new(Mutex::new(Surroundings {
            rng: rng.fork(),
            listening: Default::default(),
            cuts: BTreeSet::new(),
            stalled: BTreeSet::new(),
            history: History::default(),
        }));
        let mut world = Self {
            rng,
            nodes: Vec::new(),
            surroundings,
            waits_for_majority: trial.waits_for_majority,
        };
        for number in 0..trial.instances {
            let disk = world.new_disk()?;
            world.nodes.push(Node {
                name: format!("{number}"),
                disk,
                process: None,
                is_doomed: false,
            });
        }
        world.heal()?;
        Ok(world)
    }

    pub(super) fn surroundings(&self) -> MutexGuard<'_, Surroundings> {
        self.surroundings.lock()
    }

    /// As `crtmqm -lr` leaves it.
    pub(super) fn new_disk(&mut self) -> Result<SimDisk, Failure> {
        let (disk, state) = (
            SimDisk::new(self.rng.u64(..)),
            first_state(self.rng.u64(..), &Machine::first_state()),
        );
        store::create(Arc::new(disk.clone()), &layout(), &LOG, &state)
            .map_err(server::Error::from)?;
        Ok(disk)
    }

    fn names(&self) -> Vec<String> {
        self.nodes.iter().map(|node| node.name.clone()).collect()
    }

    /// Starts or resumes an instance.
    pub(super) fn start(&mut self, index: usize) {
        let (knows, node) = (self.names(), &mut self.nodes[index]);
        if let Some(Process { runtime, paused_for, .. }) = &mut node.process {
            return paused_for
                .take()
                .into_iter()
                .for_each(|pause| runtime.block_on(advance(pause)));
        }
        let settings = Settings {
            queue_manager: NAME.into(),
            name: node.name.clone(),
            instances: knows
                .iter()
                .map(|name| Instance { name: name.clone(), address: name.clone() })
                .collect(),
            layout: layout(),
            log: LOG,
            heartbeat: Settings::HEARTBEAT,
            timeout: Settings::TIMEOUT,
            // Small, so that one that is away is sent entries from the disk, or else a copy.
            retained_bytes: 256 << 10,
            cached_bytes: 16 << 10,
        };
        let host = SimHost {
            name: node.name.clone(),
            disk: node.disk.clone(),
            surroundings: Arc::clone(&self.surroundings),
        };
        let runtime = Builder::new_current_thread().enable_time().start_paused(true).build();
        let runtime = runtime.expect("it needs nothing of the system");
        let life = runtime.spawn(instance::live(host, settings, self.waits_for_majority));
        node.process = Some(Process { runtime, life, knows, paused_for: None });
    }

    /// What was not synced stays in the cache, unless the power has been cut.
    pub(super) fn kill(&mut self, index: usize) {
        let node = &mut self.nodes[index];
        self.surroundings.lock().listening.remove(&node.name);
        (node.process, node.is_doomed) = (None, false);
        node.disk.restart();
    }

    pub(super) fn cut_power(&mut self, index: usize) {
        self.kill(index);
        self.nodes[index].disk.cut_power();
    }

    /// Strikes one of the instance's next I/Os.
    pub(super) fn doom(&mut self, index: usize, fault: Fault) {
        self.nodes[index].disk.inject(self.rng.u64(..30), fault);
        self.nodes[index].is_doomed = true;
    }

    pub(super) fn pause(&mut self, index: usize) {
        self.nodes[index]
            .process
            .iter_mut()
            .for_each(|process| _ = process.paused_for.get_or_insert_default());
    }

    pub(super) fn cut(&self, from: usize, to: usize) {
        self.surroundings()
            .cuts
            .insert((self.nodes[from].name.clone(), self.nodes[to].name.clone()));
    }

    pub(super) fn isolate(&self, index: usize) {
        for other in 0..self.nodes.len() {
            self.cut(index, other);
            self.cut(other, index);
        }
    }

    pub(super) fn hand_over(&self, to: usize) {
        for (replica, runtime) in self.surroundings().listening.values() {
            let (replica, to) = (replica.clone(), self.nodes[to].name.clone());
            runtime.spawn(async move { replica.hand_over(Some(&to)).await });
        }
    }

    /// The instance that last acknowledged anything.
    pub(super) fn leader(&self) -> Option<usize> {
        let serving = self.surroundings().history.serving.clone()?;
        self.nodes.iter().position(|node| node.name == serving)
    }

    pub(super) fn pass(&mut self, time: Duration) -> Result<(), Failure> {
        for _ in 0..time.as_millis() / TICK.as_millis() {
            (0..self.nodes.len()).try_for_each(|index| self.step(index))?;
            self.surroundings().history.failure.take().map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    fn step(&mut self, index: usize) -> Result<(), Failure> {
        let Node { process: Some(process), is_doomed, .. } = &mut self.nodes[index] else {
            return Ok(());
        };
        if let Some(pause) = &mut process.paused_for {
            *pause += TICK;
            return Ok(());
        }
        process.runtime.block_on(async { sleep(TICK).await });
        if !process.life.is_finished() {
            return Ok(());
        }
        match process.runtime.block_on(&mut process.life) {
            Ok(End::Failure(cause)) if !*is_doomed => return Err(Failure::Stopped(cause)),
            Ok(End::Failure(_)) => self.kill(index),
            Ok(End::Restart(_)) => {
                self.kill(index);
                self.start(index);
            }
            Err(error) => std::panic::resume_unwind(error.into_panic()),
        }
        Ok(())
    }

    /// Lets time pass until `holds`, or fails with what was awaited.
    pub(super) fn wait(
        &mut self,
        what: &str,
        limit: Duration,
        mut holds: impl FnMut(&mut Self) -> bool,
    ) -> Result<(), Failure> {
        const ROUND: Duration = Duration::from_millis(100);
        for _ in 0..limit.as_millis() / ROUND.as_millis() {
            if holds(self) {
                return Ok(());
            }
            self.pass(ROUND)?;
        }
        Err(Failure::Stuck(format!("{what}: {:#?}", self.statuses())))
    }

    fn statuses(&self) -> Vec<GroupStatus> {
        let listening = self.surroundings().listening.clone();
        listening.values().map(|(replica, _)| replica.status()).collect()
    }

    /// Ends every fault that can be ended.
    pub(super) fn mend(&mut self) {
        self.surroundings().cuts.clear();
        self.surroundings().stalled.clear();
        for index in 0..self.nodes.len() {
            let (names, node) = (self.names(), &self.nodes[index]);
            if node.is_doomed || node.process.as_ref().is_some_and(|process| process.knows != names)
            {
                self.kill(index);
            }
            self.start(index);
        }
    }

    /// Mends, and demands service with every instance in sync.
    pub(super) fn heal(&mut self) -> Result<(), Failure> {
        self.mend();
        self.surroundings().history.serving = None;
        let is_whole = |status: &GroupStatus| {
            status.own().is_some_and(|own| own.role == Role::Active)
                && status.in_sync() == status.instances.len()
        };
        self.wait("service, with all in sync", Duration::from_secs(40), |world| {
            world.leader().is_some() && world.statuses().iter().any(is_whole)
        })
    }
}

impl Drop for World {
    /// The replicas and their surroundings refer to each other.
    fn drop(&mut self) {
        (0..self.nodes.len()).for_each(|index| self.kill(index));
    }
}
