//! Which faults strike a group, and what must be true afterwards.

use std::{
    collections::BTreeMap,
    ops::AddAssign,
    path::{Path, PathBuf},
    time::Duration,
};

use store::{FileSystem, sim::Fault};

use super::world::World;
use crate::{Failure, machine::layout};

/// One run.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    /// Chooses the faults and the work.
    pub seed: u64,
    /// Three or five.
    pub instances: usize,
    /// Without it, a leader acknowledges what is on its own disk, and the checks should fail.
    pub waits_for_majority: bool,
}

/// What happened to a group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GroupTally {
    /// Faults of every kind.
    pub faults: u64,
    /// Leaders whose data was checked.
    pub leaders: u64,
    /// Batches that were acknowledged.
    pub commits: u64,
    /// Checkpoints that were sent whole to an instance.
    pub copies: u64,
    /// How often an instance found that it was damaged.
    pub damage_found: u64,
    /// How often one found that its last write was torn.
    pub torn_writes: u64,
}

impl AddAssign for GroupTally {
    fn add_assign(&mut self, other: Self) {
        self.faults += other.faults;
        self.leaders += other.leaders;
        self.commits += other.commits;
        self.copies += other.copies;
        self.damage_found += other.damage_found;
        self.torn_writes += other.torn_writes;
    }
}

impl Trial {
    /// With five instances for one seed in four.
    pub fn new(seed: u64) -> Self {
        Self { seed, instances: if seed % 4 == 3 { 5 } else { 3 }, waits_for_majority: true }
    }
}

/// Strikes a group with faults that overlap, heals it, and has each instance lead and be checked.
pub fn random_faults(trial: Trial, faults: u64) -> Result<GroupTally, Failure> {
    let mut world = World::new(trial)?;
    let first_unlucky = world.rng.usize(..trial.instances);
    let mut seeds = world.rng.fork();
    for _ in 0..faults {
        // How many numbers a fault uses depends on the group's state, which must not change the next.
        world.rng = seeds.fork();
        // Only a minority ever loses data.
        let unlucky = (first_unlucky + world.rng.usize(..trial.instances / 2)) % trial.instances;
        strike(&mut world, unlucky)?;
        pass_up_to(&mut world, 4000)?;
        if world.rng.u8(..3) > 0 {
            world.mend();
            pass_up_to(&mut world, 3000)?;
        }
    }
    world.heal()?;
    for index in 0..trial.instances {
        // One with a damaged page gives way again, and gets its turn once it is rebuilt.
        world.wait("each instance's turn to lead", Duration::from_secs(60), |world| {
            world.hand_over(index);
            world.leader() == Some(index)
        })?;
    }
    let tally = world.surroundings().history.tally;
    Ok(GroupTally { faults, ..tally })
}

fn pass_up_to(world: &mut World, milliseconds: u64) -> Result<(), Failure> {
    let time = Duration::from_millis(world.rng.u64(..milliseconds));
    world.pass(time)
}

fn strike(world: &mut World, unlucky: usize) -> Result<(), Failure> {
    let (count, any) = (world.nodes.len(), world.rng.usize(..world.nodes.len()));
    let strikes_leader = world.rng.bool();
    let victim = world.leader().filter(|_| strikes_leader).unwrap_or(any);
    match world.rng.u8(..17) {
        0 | 1 => world.isolate(victim),
        2 => (0..count).for_each(|other| world.cut(victim, other)),
        3 => (0..count).for_each(|other| world.cut(other, victim)),
        4 => {
            for _ in 0..8 {
                world.surroundings().cuts.clear();
                for _ in 0..count {
                    let (from, to) = (world.rng.usize(..count), world.rng.usize(..count));
                    world.cut(from, to);
                }
                pass_up_to(world, 1200)?;
            }
        }
        5 | 6 => world.pause(victim),
        7 => world.kill(victim),
        8 => world.doom(victim, Fault::PowerCut),
        9 => world.doom(victim, Fault::Error),
        10 => (0..count).for_each(|index| world.cut_power(index)),
        11 => {
            world.surroundings().stalled.insert(world.nodes[victim].name.clone());
            pass_up_to(world, 9000)?;
        }
        12 => world.hand_over(any),
        13 | 14 => {
            if stop_quietly(world, unlucky)? {
                let files = stored_files(world, unlucky);
                world.rng.choice(files).into_iter().for_each(|file| damage(world, unlucky, &file));
            }
        }
        15 => wipe(world, unlucky)?,
        _ => {
            // Another machine takes its place. The others hear of it as they are restarted.
            wipe(world, unlucky)?;
            world.nodes[unlucky].name.push('+');
        }
    }
    Ok(())
}

/// Damage to the last write cannot be told from tearing, so this lets the log vouch for it first.
/// Gives `false` if the instance was in no state to do that.
fn stop_quietly(world: &mut World, index: usize) -> Result<bool, Failure> {
    world.mend();
    world.isolate(index);
    world.pass(Duration::from_millis(400))?;
    let before = world.nodes[index].disk.io_count();
    world.pass(Duration::from_millis(200))?;
    world.kill(index);
    Ok(world.nodes[index].disk.io_count() == before)
}

fn stored_files(world: &World, index: usize) -> Vec<PathBuf> {
    let is_stored = |file: &PathBuf| {
        file.ends_with("checkpoint")
            || file.extension().is_some_and(|kind| kind == "log" || kind == "pages")
    };
    world.nodes[index].disk.files().into_iter().filter(is_stored).collect()
}

fn damage(world: &mut World, index: usize, file: &Path) {
    let (disk, rng) = (&world.nodes[index].disk, &mut world.rng);
    let is_lost = rng.u8(..4) == 0;
    let flip = |bytes: &mut Vec<u8>| {
        let used: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at] != 0).collect();
        rng.choice(used).into_iter().for_each(|at| bytes[at] ^= 1 << rng.u8(..8));
    };
    let outcome = if is_lost { disk.remove(file) } else { disk.tamper(file, flip) };
    outcome.expect("the file was listed");
}

fn wipe(world: &mut World, index: usize) -> Result<(), Failure> {
    world.kill(index);
    world.nodes[index].disk = world.new_disk()?;
    Ok(())
}

/// Fails if the group serves anybody within a long while.
fn expect_no_service(world: &mut World) -> Result<(), Failure> {
    world.surroundings().history.serving = None;
    world.mend();
    world.pass(Duration::from_secs(15))?;
    world
        .leader()
        .map_or(Ok(()), |_| Err(Failure::Stuck("the group was to stop, and serves".into())))
}

/// With no sound majority the group must stop, and leave its files as they are for a salvage.
pub fn every_instance_damaged(trial: Trial) -> Result<(), Failure> {
    let mut world = World::new(trial)?;
    world.pass(Duration::from_secs(2))?;
    for index in 0..trial.instances {
        world.kill(index);
        let (disk, checkpoint) = (&world.nodes[index].disk, layout().data_dir.join("checkpoint"));
        disk.tamper(&checkpoint, |bytes| bytes[50 + index] ^= 1).expect("there is a checkpoint");
    }
    let writes = |world: &World| world.nodes.iter().map(|node| node.disk.io_count()).sum::<u64>();
    let before = writes(&world);
    expect_no_service(&mut world)?;
    (writes(&world) == before)
        .then_some(())
        .ok_or(Failure::Stuck("damaged files were changed".into()))
}

/// Wiped instances must neither form a new group nor vote, even with one that has the data.
pub fn majority_wiped(trial: Trial) -> Result<(), Failure> {
    let mut world = World::new(trial)?;
    world.pass(Duration::from_secs(2))?;
    (0..=trial.instances / 2).try_for_each(|index| wipe(&mut world, index))?;
    world.pass(Duration::from_millis(200))?;
    expect_no_service(&mut world)
}

/// Of three, only the leader and one follower have a commit. Both stop, and the follower's copy is
/// damaged. It must not elect the third, and so lose the commit, before the leader is back.
pub fn last_write_damaged(seed: u64) -> Result<GroupTally, Failure> {
    let mut world = World::new(Trial { instances: 3, ..Trial::new(seed) })?;
    let leader = world.leader().expect("the group has formed");
    let (follower, third) = ((leader + 1) % 3, (leader + 2) % 3);
    world.isolate(third);
    pass_a_commit(&mut world)?;
    let before = segments(&world, follower);
    pass_a_commit(&mut world)?;
    world.kill(leader);
    world.kill(follower);
    let last_change = segments(&world, follower).into_iter().rev().find_map(|(file, bytes)| {
        let earlier = before.get(&file)?;
        let at = bytes.iter().zip(earlier).rposition(|(now, then)| now != then && *now != 0)?;
        Some((file, at))
    });
    if let Some((file, at)) = last_change {
        let disk = &world.nodes[follower].disk;
        disk.tamper(&file, |bytes| bytes[at] ^= 1).expect("the file was listed");
    }
    world.surroundings().cuts.clear();
    world.start(follower);
    world.pass(Duration::from_secs(6))?;
    world.heal()?;
    let tally = world.surroundings().history.tally;
    Ok(tally)
}

fn pass_a_commit(world: &mut World) -> Result<(), Failure> {
    let commits = |world: &World| world.surroundings().history.tally.commits;
    let before = commits(world);
    for _ in 0..1000 {
        world.pass(Duration::from_millis(10))?;
        if commits(world) > before {
            return Ok(());
        }
    }
    Err(Failure::Stuck("nothing is committed".into()))
}

fn segments(world: &World, index: usize) -> BTreeMap<PathBuf, Vec<u8>> {
    let read = |file: PathBuf| {
        let (disk, mut contents) = (&world.nodes[index].disk, Vec::new());
        disk.tamper(&file, |bytes| contents.clone_from(bytes)).expect("the file was listed");
        (file, contents)
    };
    let is_segment = |file: &PathBuf| file.extension().is_some_and(|kind| kind == "log");
    stored_files(world, index).into_iter().filter(is_segment).map(read).collect()
}
