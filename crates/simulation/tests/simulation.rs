//! A few thousand crashes, and the proof that the checker can fail.

use std::path::Path;

use simulation::{
    Failure, Tally, at_every_io, at_random,
    group::{self, GroupTally, Trial},
};
use store::sim::Fault;

fn check_every_io(fault: Fault) {
    for seed in 1..=2 {
        let tally = at_every_io(seed, fault, |_| ())
            .unwrap_or_else(|failure| panic!("seed {seed}: {failure}"));
        assert!(
            tally.crashes > 100 && tally.in_recovery > 10,
            "the workload does too little: {tally:?}"
        );
    }
}

#[test]
fn a_power_cut_at_any_io_loses_nothing_acknowledged() {
    check_every_io(Fault::PowerCut);
}

#[test]
fn a_kill_at_any_io_and_then_a_power_cut_lose_nothing_acknowledged() {
    check_every_io(Fault::Kill);
}

#[test]
fn a_failure_of_any_write_or_sync_loses_nothing_acknowledged() {
    check_every_io(Fault::Error);
}

#[test]
fn random_crashes_full_disks_and_flipped_bits_lose_nothing_silently() {
    let mut tally = Tally::default();
    for seed in 0..30 {
        tally += at_random(seed).unwrap_or_else(|failure| panic!("seed {seed}: {failure}"));
    }
    assert!(tally.crashes >= 1500 && tally.flips_reported > 0, "{tally:?}");
}

#[test]
fn the_checker_fails_when_any_kind_of_sync_is_removed() {
    type Chosen = fn(&Path) -> bool;
    let kinds: [(&str, Chosen); 4] = [
        ("segments", |path| path.extension().is_some_and(|extension| extension == "log")),
        ("page files", |path| path.extension().is_some_and(|extension| extension == "pages")),
        ("checkpoints", |path| path.ends_with("checkpoint.new")),
        ("the data folder", |path| path.ends_with("data")),
    ];
    for (kind, chosen) in kinds {
        let fails =
            |seed| at_every_io(seed, Fault::PowerCut, |disk| disk.ignore_syncs(chosen)).is_err();
        assert!((1..=3).any(fails), "syncs of {kind} were not missed");
    }
}

#[test]
fn a_group_loses_nothing_through_partitions_pauses_power_cuts_and_damage() {
    let mut tally = GroupTally::default();
    for seed in 2..4 {
        let outcome = group::random_faults(Trial::new(seed), 20);
        tally += outcome.unwrap_or_else(|failure| panic!("seed {seed}: {failure}"));
    }
    assert!(tally.leaders > 8 && tally.commits > 200, "{tally:?}");
}

#[test]
fn the_checker_fails_when_the_wait_for_a_majority_is_removed() {
    let fails = |seed| {
        let outcome =
            group::random_faults(Trial { waits_for_majority: false, ..Trial::new(seed) }, 20);
        matches!(outcome, Err(Failure::Wrong { .. }))
    };
    assert!((0..10).any(fails));
}

#[test]
fn a_group_with_every_instance_damaged_stops_and_changes_nothing() {
    group::every_instance_damaged(Trial::new(0)).unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn wiped_instances_neither_vote_nor_form_a_new_group() {
    group::majority_wiped(Trial::new(0)).unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn a_damaged_last_write_is_not_voted_away() {
    let mut tally = GroupTally::default();
    for seed in 0..4 {
        tally += group::last_write_damaged(seed)
            .unwrap_or_else(|failure| panic!("seed {seed}: {failure}"));
    }
    assert!(tally.torn_writes > 0, "{tally:?}");
}
