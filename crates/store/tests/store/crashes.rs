//! Power cuts, kills and I/O errors, at every I/O of a script and at random.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use store::Error;
use store::sim::Fault;

use crate::fixture::{Fixture, KIB};
use crate::model::Step::{self, *};
use crate::model::{Model, Stop};

/// Makes, reuses and deletes segments and page files.
const SCRIPT: &[Step] = &[
    Append(100),
    Append(0),
    Sync,
    Append(9 * KIB),
    Sync,
    MarkIdle,
    Append(300 * KIB),
    Cut,
    Append(50),
    Sync,
    Checkpoint { added: 3, dropped: 0 },
    Append(520 * KIB),
    PrepareSegment,
    Cut,
    Checkpoint { added: 1, dropped: 2 },
    Append(480 * KIB),
    Sync,
    Append(70),
    MarkIdle,
];

/// Reaches into the next segment, whose name an interrupted process may have left unsynced.
const AFTERWARDS: &[Step] = &[Append(248 * KIB), Sync];

/// Strikes each I/O of the script in turn, and hands every aftermath to `check`.
pub(crate) fn at_every_io(
    fault: Fault,
    seed: u64,
    prepare: impl Fn(&mut Model),
    check: impl Fn(&mut Model) -> Result<(), Stop>,
) -> Result<(), (u64, Stop)> {
    for io in 0.. {
        let mut model = Model::new(seed << 32 | io);
        prepare(&mut model);
        model.fixture.disk.inject(io, fault);
        model.run_into_fault(SCRIPT).map_err(|stop| (io, stop))?;
        if model.fixture.disk.is_fault_pending() {
            assert!(io > 60, "the script does too little to be a test");
            break;
        }
        model.fixture.disk.restart();
        check(&mut model).map_err(|stop| (io, stop))?;
    }
    Ok(())
}

/// Recovers, and then cuts the power, to show that what recovery found was durable.
pub(crate) fn recovers_for_good(model: &mut Model) -> Result<(), Stop> {
    model.run(AFTERWARDS)?;
    model.fixture.disk.cut_power();
    model.run(&[])
}

#[test]
fn a_power_cut_at_any_io_loses_no_promise() {
    for seed in 0..6 {
        at_every_io(Fault::PowerCut, seed, |_| {}, recovers_for_good).unwrap();
    }
}

#[test]
fn what_survives_a_kill_also_survives_a_later_power_cut() {
    for seed in 0..3 {
        at_every_io(Fault::Kill, seed, |_| {}, recovers_for_good).unwrap();
    }
}

#[test]
fn an_error_at_any_io_loses_no_promise() {
    for seed in 0..3 {
        at_every_io(Fault::Error, seed, |_| {}, recovers_for_good).unwrap();
    }
}

#[test]
fn a_power_cut_at_any_io_of_recovery_loses_no_promise() {
    // The last round is the one in which recovery finishes first, wherever the script was struck.
    for first_fault in [Fault::PowerCut, Fault::Kill] {
        for recovery_io in 0.. {
            let was_struck = Cell::new(false);
            let interrupt_recovery = |model: &mut Model| {
                model.fixture.disk.inject(recovery_io, Fault::PowerCut);
                model.run_into_fault(&[])?;
                was_struck.set(was_struck.get() || !model.fixture.disk.is_fault_pending());
                model.fixture.disk.restart();
                recovers_for_good(model)
            };
            at_every_io(first_fault, recovery_io, |_| {}, interrupt_recovery).unwrap();
            if !was_struck.get() {
                break;
            }
        }
    }
}

#[test]
fn the_crash_test_fails_without_any_one_kind_of_sync() {
    let kinds = [".log", "segment.new", "/log/QM1", ".pages", "/pages", "checkpoint.new", "s/QM1"];
    for suffix in kinds {
        let drop_syncs = |model: &mut Model| {
            model.fixture.disk.ignore_syncs(move |path| path.to_str().unwrap().ends_with(suffix));
        };
        let outcome = at_every_io(Fault::PowerCut, 0, drop_syncs, recovers_for_good);
        match outcome {
            Err((_, Stop::Broken(promise))) => println!("{suffix}: {promise}"),
            Err((_, Stop::Store(Error::Damaged { .. } | Error::Missing { .. }))) => {}
            other => panic!("without syncs of {suffix}, the outcome was {other:?}"),
        }
    }
}

#[test]
fn creation_is_complete_or_can_be_repeated() {
    for seed in 0..10 {
        for io in 0.. {
            let fixture = Fixture::blank(seed << 32 | io);
            fixture.disk.inject(io, Fault::PowerCut);
            let created = fixture.create(b"first").is_ok();
            fixture.disk.cut_power();
            if fixture.recovery().is_err() {
                assert!(!created, "seed {seed}: a store was lost");
                fixture.create(b"first").unwrap();
            }
            assert_eq!(fixture.recovery().unwrap().state(), b"first");
            assert!(fixture.records().is_empty());
            if created {
                break;
            }
        }
    }
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => (0..200usize).prop_map(Append),
        // Around the ends of blocks, where a batch has no room for a further fragment.
        3 => (1..64usize, 0..100usize).prop_map(|(blocks, less)| Append(blocks * 4 * KIB - less)),
        1 => (0..600 * KIB).prop_map(Append),
        4 => Just(Sync),
        1 => Just(MarkIdle),
        2 => Just(Cut),
        2 => (0..5u64, 0..5usize).prop_map(|(added, dropped)| Checkpoint { added, dropped }),
        1 => Just(PrepareSegment),
    ]
}

fn fault() -> impl Strategy<Value = Fault> {
    prop_oneof![Just(Fault::PowerCut), Just(Fault::Kill), Just(Fault::Error)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1414),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_series_of_faults_loses_no_promise(
        seed: u64,
        lives in prop::collection::vec(
            (prop::collection::vec(step(), 0..25), 0..60u64, fault(), 4..7u64),
            1..6,
        ),
    ) {
        let mut model = Model::new(seed);
        for (steps, io, fault, segment_size) in lives {
            model.fixture.settings.segment_bytes = segment_size * 64 * KIB as u64;
            model.fixture.disk.inject(io, fault);
            model.run_into_fault(&steps).unwrap();
            model.fixture.disk.restart();
        }
        recovers_for_good(&mut model).unwrap();
    }
}
