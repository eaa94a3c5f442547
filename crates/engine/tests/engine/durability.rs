//! What waits for the log, what a restart keeps, and what is read from pages.

use engine::*;
use mqi::{consts::*, *};
use objects::{Kind, Namespace, Object};

use crate::rig::*;

#[test]
fn nobody_is_shown_a_message_before_its_commit_is_durable() {
    let mut rig = Rig::new([local("Q")]);
    let (producer, consumer) = (rig.app("Q"), rig.app("Q"));
    let before = rig.engine.forced();
    rig.put_with(producer, &mut Descriptor::default(), PutOptions::SYNCPOINT, "quick").unwrap();
    rig.put_with(producer, &mut persistent(), PutOptions::SYNCPOINT, "kept").unwrap();
    assert_eq!(rig.engine.gate(producer.connection), before, "an uncommitted put need not wait");

    rig.engine.commit(rig.now, producer.connection);
    let commit = rig.engine.gate(producer.connection);
    assert!(commit > before);
    assert_eq!(rig.get(consumer, GetOptions::BROWSE_FIRST).unwrap(), "quick");
    assert_eq!(rig.engine.gate(consumer.connection), commit);
}

#[test]
fn a_log_that_clears_a_queue_under_uncommitted_work_is_refused() {
    let mut rig = Rig::new([local("Q")]);
    let app = rig.app("Q");
    rig.put_with(app, &mut persistent(), PutOptions::SYNCPOINT, "open").unwrap();
    let mut records = Vec::new();
    rig.engine.take_records(&mut records);
    let Some(&Record::Put { queue, .. }) = records.last() else { panic!("{records:?}") };
    assert!(matches!(rig.engine.replay(Record::Clear { queue }), Err(Corrupt::Inconsistent(_))));
}

#[test]
fn a_log_whose_counters_would_overflow_is_refused() {
    for record in [Record::Start { run: u64::MAX }, Record::LeaseIds { below_block: u64::MAX }] {
        let mut engine = Engine::new(Tuning::default());
        assert!(matches!(engine.replay(record), Err(Corrupt::Inconsistent(_))));
        engine.start(Time(0));
    }
}

#[test]
fn non_persistent_work_writes_nothing() {
    let mut rig = Rig::new([local("Q"), Object::new(Kind::ModelQueue, "MODEL")]);
    for name in ["Q", "MODEL"] {
        let app = rig.app(name);
        rig.put_with(app, &mut Descriptor::default(), PutOptions::SYNCPOINT, "a").unwrap();
        rig.engine.commit(rig.now, app.connection);
        assert_eq!(rig.drain(app), ["a"]);
        rig.engine.abandon(rig.now, app.connection);
    }
    let mut records = Vec::new();
    rig.engine.take_records(&mut records);
    assert_eq!(records, []);
}

#[test]
fn a_long_unit_of_work_is_made_to_wait_for_the_log() {
    let mut rig = Rig::new([local("Q")]);
    let app = rig.app("Q");
    let before = rig.engine.gate(app.connection);
    rig.put_with(app, &mut persistent(), PutOptions::SYNCPOINT, &"x".repeat(1 << 20)).unwrap();
    assert!(rig.engine.gate(app.connection) > before);
}

#[test]
fn a_restart_reads_only_the_pages_that_gets_need() {
    let mut rig = Rig::new([local("Q")]);
    let app = rig.app("Q");
    (1..=100).for_each(|n| rig.put(app, Descriptor { correl_id: id(n), ..persistent() }, "x"));
    rig.checkpoint();
    rig.restart();
    let app = rig.app("Q");
    assert_eq!((rig.depth("Q"), rig.pages_read), (100, 0));

    let needed =
        rig.engine.get(rig.now, app.connection, app.hobj, &GetRequest::new(GetOptions::empty()));
    assert!(matches!(needed, Ok(Got::Need(Need::Page(_)))));
    assert_eq!(rig.depth("Q"), 100, "a need changes nothing");

    // One block of the index, and then one page.
    rig.request(app, &by_correl_id(GetOptions::empty(), id(50))).unwrap();
    assert!((2..=3).contains(&rig.pages_read), "{}", rig.pages_read);
    rig.pages_read = 0;
    let missing = rig.request(app, &by_correl_id(GetOptions::empty(), id(200)));
    assert_eq!((missing.err(), rig.pages_read), (Some(Reason::NO_MSG_AVAILABLE), 1));
}

#[test]
fn ids_and_tokens_are_not_repeated_after_a_crash_or_when_the_clock_goes_back() {
    let mut rig = Rig::new([local("Q")]);
    let (mut prefixes, mut tokens) = (Vec::new(), Vec::new());
    for _ in 0..3 {
        let app = rig.app("Q");
        rig.put(app, Descriptor::default(), "x");
        let got = delivery(rig.request(app, &GetRequest::new(GetOptions::empty()))).unwrap();
        tokens.push(got.token.0);
        let ids = (0..300).map(|_| rig.engine.reserve_ids()).chain([got.message.descriptor.msg_id]);
        prefixes.extend(ids.map(|id| id.0[..21].to_vec()));
        rig.now.0 -= 60_000;
        rig.crash(rig.engine.gate(app.connection));
    }
    prefixes.sort();
    prefixes.dedup();
    tokens.dedup();
    assert_eq!((prefixes.len(), tokens.len()), (3 * 301, 3));
}

#[test]
fn ids_differ_by_seed_and_rise_from_run_to_run_whatever_the_seed() {
    let next_run = |rig: &mut Rig, seed| {
        rig.seed = seed;
        rig.restart();
        let app = rig.app("Q");
        rig.put(app, Descriptor::default(), "x");
        let got = delivery(rig.request(app, &GetRequest::new(GetOptions::empty()))).unwrap();
        got.message.descriptor.msg_id.0
    };
    let seeds = [u32::MAX, 1 << 24, 1, 0];

    let neighbours = seeds.map(|seed| next_run(&mut Rig::new([local("Q")]), seed));
    assert!(neighbours.is_sorted_by(|one, other| one > other), "{neighbours:x?}");

    let mut rig = Rig::new([local("Q")]);
    let runs = seeds.map(|seed| next_run(&mut rig, seed));
    assert!(runs.is_sorted_by(|earlier, later| earlier < later), "{runs:x?}");
}

#[test]
fn a_queue_cleared_or_deleted_during_a_checkpoint_stays_empty() {
    for delete in [false, true] {
        let mut rig = Rig::new([local("Q")]);
        let app = rig.app("Q");
        (0..10).for_each(|_| rig.put(app, persistent(), "old"));
        rig.engine.abandon(rig.now, app.connection);
        rig.step_checkpoint();
        if delete {
            rig.engine.delete(Namespace::Queue, "Q", true).unwrap();
            rig.engine.define(rig.now, local("Q"), false).unwrap();
        } else {
            rig.engine.clear("Q").unwrap();
        }
        let app = rig.app("Q");
        rig.put(app, persistent(), "new");
        rig.step_checkpoint();
        rig.restart();
        let app = rig.app("Q");
        assert_eq!(rig.drain(app), ["new"]);
    }
}

#[test]
fn only_permanent_dynamic_queues_survive_a_restart() {
    let model = |name, definition| {
        Object::new(Kind::ModelQueue, name).with(MQIA_DEFINITION_TYPE, definition)
    };
    let mut rig =
        Rig::new([model("P", MQQDT_PERMANENT_DYNAMIC), model("T", MQQDT_TEMPORARY_DYNAMIC)]);
    let (permanent, _temporary) = (rig.app("P"), rig.app("T"));
    rig.put(permanent, persistent(), "kept");
    rig.checkpoint();
    rig.restart();
    let names: Vec<_> =
        rig.engine.objects(Namespace::Queue, "AMQ.").map(|q| q.name.clone()).collect();
    assert_eq!(names.len(), 1);
    let app = rig.app(&names[0]);
    assert_eq!(rig.drain(app), ["kept"]);
}
