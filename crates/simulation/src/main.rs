//! Runs the simulation for as many crashes as asked.

use std::process::ExitCode;

use clap::Parser;
use indicatif::ProgressBar;
use simulation::{
    Failure, Tally, at_every_io, at_random, channels,
    group::{GroupTally, Trial, random_faults},
};
use store::sim::Fault;

/// One seed in this many also strikes every I/O of its workload.
const EXHAUSTIVE_EVERY: u64 = 50;
const FAULTS_A_GROUP: u64 = 25;

/// Crashes the real engine and store on a simulated disk, and checks what they recover.
#[derive(Parser)]
struct Arguments {
    /// Stop after this many crashes.
    #[arg(long, default_value_t = 1_000_000)]
    crashes: u64,
    /// Simulate replicated queue managers instead, and stop after this many faults.
    #[arg(long, conflicts_with = "crashes")]
    group_faults: Option<u64>,
    /// The first seed. Give the one that a failure names to repeat it.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Strike a channel between two queue managers instead.
    #[arg(long)]
    channels: bool,
}

fn name_at_panic(seed: u64) {
    std::panic::set_hook(Box::new(move |panic| eprintln!("Seed {seed}: {panic}")));
}

fn run_groups(faults: u64, first_seed: u64) -> ExitCode {
    let (mut tally, bar) = (GroupTally::default(), ProgressBar::new(faults));
    for seed in (first_seed..).take(faults.div_ceil(FAULTS_A_GROUP) as usize) {
        name_at_panic(seed);
        match random_faults(Trial::new(seed), FAULTS_A_GROUP) {
            Ok(more) => tally += more,
            Err(failure) => {
                bar.finish_and_clear();
                eprintln!("Seed {seed}: {failure}");
                return ExitCode::FAILURE;
            }
        }
        bar.set_position(tally.faults);
    }
    bar.finish_and_clear();
    let GroupTally { faults, leaders, commits, copies, damage_found, .. } = tally;
    println!(
        "{faults} faults, {leaders} leaders and {commits} commits: nothing was lost, doubled or reordered."
    );
    println!("Damage was found {damage_found} times, and {copies} copies were sent.");
    ExitCode::SUCCESS
}

fn run(seed: u64) -> Result<Tally, Failure> {
    name_at_panic(seed);
    let mut tally = at_random(seed)?;
    if seed.is_multiple_of(EXHAUSTIVE_EVERY) {
        for fault in [Fault::PowerCut, Fault::Kill, Fault::Error] {
            tally += at_every_io(seed, fault, |_| ())?;
        }
    }
    Ok(tally)
}

fn strike_channels(faults_max: u64, first_seed: u64) -> ExitCode {
    const FAULTS_A_SEED: u64 = 200;
    let (bar, mut seed) = (ProgressBar::new(faults_max), first_seed);
    while bar.position() < faults_max {
        std::panic::set_hook(Box::new(move |panic| eprintln!("Seed {seed}: {panic}")));
        let outcome =
            channels::at_random(seed, FAULTS_A_SEED).and_then(|()| match seed % EXHAUSTIVE_EVERY {
                0 => channels::at_every_step(seed, false),
                _ => Ok(0),
            });
        match outcome {
            Ok(more) => bar.inc(FAULTS_A_SEED + more),
            Err(breach) => {
                bar.finish_and_clear();
                eprintln!("Seed {seed}: {breach}");
                return ExitCode::FAILURE;
            }
        }
        seed += 1;
    }
    let faults = bar.position();
    bar.finish_and_clear();
    println!("{faults} crashes, cuts and stops: nothing was lost, doubled or reordered.");
    ExitCode::SUCCESS
}

fn main() -> ExitCode {
    let Arguments { crashes, group_faults, mut seed, channels } = Arguments::parse();
    if channels {
        return strike_channels(crashes, seed);
    } else if let Some(faults) = group_faults {
        return run_groups(faults, seed);
    }
    let mut tally = Tally::default();
    let bar = ProgressBar::new(crashes);
    while tally.crashes < crashes {
        match run(seed) {
            Ok(more) => tally += more,
            Err(failure) => {
                bar.finish_and_clear();
                eprintln!("Seed {seed}: {failure}");
                return ExitCode::FAILURE;
            }
        }
        bar.set_position(tally.crashes);
        seed += 1;
    }
    bar.finish_and_clear();
    let Tally { crashes, in_recovery, flips, flips_reported } = tally;
    println!(
        "{crashes} crashes, {in_recovery} of them in recovery: nothing was lost, doubled or reordered."
    );
    println!(
        "{flips} flipped bits: {flips_reported} were reported, and the others changed nothing."
    );
    ExitCode::SUCCESS
}
