//! A channel under faults, and the proof that its checker can fail.

use channel::Ending;
use simulation::channels::{Breach, after_a_restore, at_every_step, at_random};

#[test]
fn a_fault_at_any_step_of_a_batch_loses_doubles_and_reorders_nothing() {
    let faults = at_every_step(1, false).unwrap_or_else(|breach| panic!("{breach}"));
    assert!(faults > 200, "the workload does too little: {faults}");
}

#[test]
fn fault_after_fault_loses_doubles_and_reorders_nothing() {
    for seed in 0..6 {
        at_random(seed, 80).unwrap_or_else(|breach| panic!("seed {seed}: {breach}"));
    }
}

#[test]
fn an_end_that_is_restored_from_a_backup_halts_the_channel() {
    for (restores_sender, diagnosis) in [(true, "B is ahead"), (false, "B is behind")] {
        match after_a_restore(3, restores_sender) {
            Err(Breach::Halted(Ending::Disagreement(found))) => {
                assert!(found.to_string().contains(diagnosis), "{found}")
            }
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn the_checker_fails_when_flows_do_not_wait_for_the_log() {
    let outcome = at_every_step(1, true);
    assert!(matches!(outcome, Err(Breach::Wrong { .. } | Breach::Halted(_))), "{outcome:?}");
}
