//! When the faults strike, and what must be true afterwards.

use std::{ops::AddAssign, path::Path};

use engine::Lsn;
use store::sim::{Fault, SimDisk};

use crate::{
    applications::{Applications, Dice, inspect},
    ledger::Ledger,
    machine::{Machine, QUEUES, Stop},
};

/// Enough to reuse a segment, and for several checkpoints.
const SHORT_WORKLOAD: usize = 120;
/// How many crashes one disk sees in a random run.
const CRASHES_A_DISK: usize = 50;

/// What was done to the queue manager.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Power cuts, kills, failed I/Os and full disks.
    pub crashes: u64,
    /// Those of them that struck a recovery.
    pub in_recovery: u64,
    /// Flipped bits.
    pub flips: u64,
    /// Those of them that were reported. The others fell where nothing was kept.
    pub flips_reported: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.crashes += other.crashes;
        self.in_recovery += other.in_recovery;
        self.flips += other.flips;
        self.flips_reported += other.flips_reported;
    }
}

/// A promise that was broken.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// It would not start, or could not read its messages, though its disk was sound.
    #[error("it did not recover: {0}")]
    Unrecovered(#[from] Stop),
    /// An instance ended, though its disk was sound.
    #[error("an instance stopped: {0}")]
    Stopped(String),
    /// A group did not get to where it should have.
    #[error("the group did not reach {0}")]
    Stuck(String),
    /// It holds something that its applications' answers rule out.
    #[error("it holds {found}\nbut promised {promised}")]
    Wrong {
        /// What it holds.
        found: String,
        /// What it would hold if only acknowledged changes had happened.
        promised: String,
    },
}

struct World {
    disk: SimDisk,
    ledger: Ledger,
    dice: Dice,
    /// How much of the log was durable when the last run ended.
    durable: Lsn,
    tally: Tally,
}

impl World {
    fn new(seed: u64, disk_seed: u64) -> Result<Self, Failure> {
        let disk = SimDisk::new(disk_seed);
        Machine::create(&disk)?;
        Ok(Self {
            disk,
            ledger: Ledger::new(&QUEUES),
            dice: Dice::new(seed),
            durable: Lsn(0),
            tally: Tally::default(),
        })
    }

    /// Recovers, and holds the result against the ledger.
    fn recover(&mut self) -> Result<Machine, Failure> {
        let mut machine = Machine::recover(&self.disk)?;
        let found = inspect(&mut machine)?;
        self.ledger.settle(self.durable, &found).map_err(|promised| Failure::Wrong {
            found: format!("{found:?}"),
            promised: format!("{promised:?}"),
        })?;
        Ok(machine)
    }

    /// Returns whether a fault stopped it.
    fn work(&mut self, machine: &mut Machine, steps: usize) -> bool {
        let mut applications = Applications::new(machine, &mut self.ledger, &mut self.dice);
        let stopped = (0..steps).try_for_each(|_| applications.step()).is_err();
        self.durable = machine.durable;
        stopped
    }

    /// Starts a recovery that a fault may strike in its turn. Returns whether one did.
    fn interrupt_recovery(&mut self, io: u64, fault: Fault) -> bool {
        self.disk.inject(io, fault);
        drop(Machine::recover(&self.disk));
        let struck = !self.disk.is_fault_pending();
        self.disk.restart();
        self.tally +=
            Tally { crashes: struck.into(), in_recovery: struck.into(), ..Tally::default() };
        struck
    }

    /// Flips a bit on a quiet disk. It must be reported, or else make no difference.
    fn flip_a_bit(&mut self) -> Result<(), Failure> {
        let mut machine = self.recover()?;
        self.work(&mut machine, 30);
        machine.go_idle()?;
        self.durable = machine.durable;
        drop(machine);
        self.disk.restart();
        let rng = &mut self.dice.rng;
        let file = rng.choice(
            self.disk
                .files()
                .into_iter()
                .filter(|file| !file.ends_with("store.lock"))
                .collect::<Vec<_>>(),
        );
        let flipped = self.disk.tamper(&file.expect("a store has files"), |bytes| {
            let at = rng.usize(..bytes.len());
            bytes[at] ^= 1 << rng.u8(..8);
        });
        flipped.expect("the file was listed");
        self.tally.flips += 1;
        match self.recover() {
            Err(Failure::Unrecovered(Stop::Store(_))) => self.tally.flips_reported += 1,
            result => drop(result?),
        }
        Ok(())
    }
}

/// Runs one short workload again and again, with `fault` at each of its I/Os in turn, and then at
/// some I/O of the recovery. `prepare` may sabotage each new disk.
pub fn at_every_io(seed: u64, fault: Fault, prepare: impl Fn(&SimDisk)) -> Result<Tally, Failure> {
    let mut tally = Tally::default();
    for io in 0.. {
        let mut world = World::new(seed, seed << 20 | io)?;
        prepare(&world.disk);
        let mut machine = world.recover()?;
        world.disk.inject(io, fault);
        world.work(&mut machine, SHORT_WORKLOAD);
        if world.disk.is_fault_pending() {
            break;
        }
        drop(machine);
        world.disk.restart();
        world.tally.crashes += 1;
        world.interrupt_recovery(io % 12, Fault::PowerCut);
        world.recover()?;
        tally += world.tally;
    }
    Ok(tally)
}

/// Runs one disk through a series of random faults, and ends by flipping a bit on it.
pub fn at_random(seed: u64) -> Result<Tally, Failure> {
    const FAULTS: [Fault; 4] = [Fault::PowerCut, Fault::PowerCut, Fault::Kill, Fault::Error];
    let mut world = World::new(seed, seed)?;
    let mut rng = fastrand::Rng::with_seed(!seed);
    let root = Path::new("/disk");
    for _ in 0..CRASHES_A_DISK {
        let mut machine = world.recover()?;
        match rng.usize(..=FAULTS.len()) {
            kind if kind < FAULTS.len() => world.disk.inject(rng.u64(..25), FAULTS[kind]),
            _ => world.disk.set_capacity(root, world.disk.used_bytes(root) + rng.u64(..20_000)),
        }
        let stopped = world.work(&mut machine, SHORT_WORKLOAD);
        drop(machine);
        if stopped {
            world.disk.restart()
        } else {
            world.disk.cut_power()
        }
        world.disk.set_capacity(root, u64::MAX);
        world.tally.crashes += 1;
        while rng.u8(..3) == 0
            && world.interrupt_recovery(rng.u64(..12), FAULTS[rng.usize(..FAULTS.len())])
        {}
    }
    world.flip_a_bit()?;
    Ok(world.tally)
}
