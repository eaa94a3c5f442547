//! The real channel logic between two simulated queue managers, with faults at every step.
//!
//! A seed chooses the channel's attributes and the order in which everything happens: puts, gets,
//! each end's turns, each flow's departure and arrival, and each write to either log.

mod node;
mod world;

use self::world::{Fault, Side, World};

/// A promise that a channel broke.
#[derive(Debug, thiserror::Error)]
pub enum Breach {
    /// A queue manager would not start, though its disk was sound.
    #[error("a queue manager did not recover: {0}")]
    Unrecovered(#[from] server::Error),
    /// A message was lost, doubled or reordered.
    #[error("{queue} gave message {found} when {due:?} was due")]
    Wrong {
        /// The queue.
        queue: &'static str,
        /// The number in the message.
        found: u32,
        /// The next that was sent there, if any.
        due: Option<u32>,
    },
    /// The channel needs an administrator.
    #[error("the channel halted: {0}")]
    Halted(channel::Ending),
    /// With no more faults, it did not finish.
    #[error("messages are missing or stuck: {0}")]
    Stuck(String),
}

/// Enough for several batches, and for the numbers to wrap.
const FEW_MESSAGES: u32 = 6;

/// Runs a short workload once for each of its steps and each kind of fault, which strikes there.
/// Returns how many faults that was. With `is_hasty`, flows do not wait for the log, which must fail.
pub fn at_every_step(seed: u64, is_hasty: bool) -> Result<u64, Breach> {
    let mut faults = 0;
    for steps in 0.. {
        for fault in Fault::ALL {
            let mut world = World::new(seed, FEW_MESSAGES)?;
            world.is_hasty = is_hasty;
            if !world.run(steps)? {
                return Ok(faults);
            }
            world.strike(fault)?;
            world.finish()?;
            faults += 1;
        }
    }
    Ok(faults)
}

/// Strikes one channel again and again, often before it has recovered from the last fault.
pub fn at_random(seed: u64, faults: u64) -> Result<(), Breach> {
    let mut world = World::new(seed, u32::MAX)?;
    for _ in 0..faults {
        let longest = if world.rng.bool() { 10 } else { 100 };
        let (steps, fault) = (world.rng.usize(..longest), world.rng.choice(Fault::ALL));
        world.run(steps)?;
        world.strike(fault.expect("there are faults"))?;
    }
    world.finish()
}

/// Puts the sender or else the receiver back to an earlier state, and gives what the channel then
/// does. It must halt, having moved nothing.
pub fn after_a_restore(seed: u64, restores_sender: bool) -> Result<(), Breach> {
    let (mut backup, mut world) =
        (World::new(seed, FEW_MESSAGES)?, World::new(seed, FEW_MESSAGES)?);
    for world in [&mut backup, &mut world] {
        world.wrap_late();
        world.run(usize::MAX)?;
    }
    world.extend(FEW_MESSAGES);
    world.run(usize::MAX)?;
    world.take_over(backup, if restores_sender { Side::Sending } else { Side::Receiving })?;
    world.extend(1);
    world.run(usize::MAX).map(drop)
}
