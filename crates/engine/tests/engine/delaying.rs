//! Delivery delay.

use engine::*;
use mqi::{GetOptions as G, PutOptions as P, consts::*, *};
use objects::Namespace;

use crate::{rig::*, steps::*};

fn new() -> (Rig, App) {
    let mut rig = Rig::furnished([local("Q"), local("REPLY")]);
    let app = rig.app("Q");
    (rig, app)
}

fn delay(
    rig: &mut Rig,
    app: App,
    mut descriptor: Descriptor,
    options: P,
    delay_ms: u64,
) -> Result<Sent, Reason> {
    let request = PutRequest {
        delay_ms,
        ..PutRequest::new(&mut descriptor, options, delay_ms.to_string().into())
    };
    rig.engine.put(rig.now, app.connection, app.hobj, request)
}

#[test]
fn a_persistent_message_arrives_once_and_on_time_whatever_restarts_come_between() {
    for_each_recovery(|recovery| {
        let (mut rig, app) = new();
        for delay_ms in [3000, 1000, 2000] {
            delay(&mut rig, app, persistent(), P::empty(), delay_ms).unwrap();
        }
        delay(&mut rig, app, Descriptor::default(), P::empty(), 1500).unwrap();
        delay(&mut rig, app, persistent(), P::SYNCPOINT, 1600).unwrap();
        for (ms, due) in [(999, &NOTHING[..]), (1, &["1000"]), (5000, &["2000", "3000"]), (0, &[])]
        {
            rig.restart_from(recovery);
            rig.pass(ms);
            rig.restart_from(recovery);
            assert_eq!(rig.texts("Q"), due);
        }
        assert_eq!(rig.depth(STAGING_QUEUE), 0);
    });
}

#[test]
fn a_crash_in_the_middle_of_the_move_neither_loses_nor_doubles_it() {
    for lost in 0..=3 {
        let (mut rig, app) = new();
        delay(&mut rig, app, persistent(), P::empty(), 10).unwrap();
        rig.pass(10);
        rig.crash(Lsn(rig.engine.forced().0 - lost));
        rig.pass(0);
        assert_eq!(rig.texts("Q"), ["10"], "{lost} records lost");
    }
}

#[test]
fn the_delay_runs_from_the_put_but_waits_for_the_commit() {
    let (mut rig, app) = new();
    let waiter = rig.app("Q");
    rig.wait(waiter, G::empty());
    delay(&mut rig, app, asking(MQRO_COA), P::SYNCPOINT, 10).unwrap();
    rig.pass(10);
    assert_eq!((rig.handed(waiter, G::empty()), rig.depth("REPLY")), (None, 0));
    rig.commit(app);
    rig.pass(0);
    assert_eq!((rig.handed(waiter, G::empty()), rig.depth("REPLY")), (Some("10".into()), 1));
}

#[test]
fn the_queues_limits_apply_when_it_is_sent_and_not_when_it_is_due() {
    let (mut rig, app) = new();
    delay(&mut rig, app, persistent(), P::empty(), 10).unwrap();
    rig.alter("Q", MQIA_MAX_Q_DEPTH, 0);
    assert_eq!(delay(&mut rig, app, persistent(), P::empty(), 20), Err(Reason::Q_FULL));
    rig.pass(20);
    assert_eq!(rig.drain(app), ["10"]);
}

#[test]
fn expiry_runs_during_the_delay() {
    let (mut rig, app) = new();
    for expiry in [5, 30] {
        delay(&mut rig, app, Descriptor { expiry, ..asking(MQRO_EXPIRATION) }, P::empty(), 1000)
            .unwrap();
    }
    rig.pass(1000);
    let [(survivor, _)] = rig.take_all("Q").try_into().unwrap();
    assert_eq!((survivor.expiry, rig.depth("REPLY")), (20, 1));
}

#[test]
fn one_whose_queue_has_gone_waits_for_a_dead_letter_queue() {
    let (mut rig, app) = new();
    delay(&mut rig, app, persistent(), P::empty(), 10).unwrap();
    rig.abandon(app);
    rig.engine.delete(Namespace::Queue, "Q", false).unwrap();
    rig.pass(10);
    assert_eq!(rig.depth(STAGING_QUEUE), 1);
    rig.use_dead_letter_queue();
    rig.pass(60_000);
    assert_eq!(rig.dead_letters(), ["2085 Q 10"]);
}

#[test]
fn a_publication_is_for_those_who_had_subscribed_when_it_was_sent() {
    for_each_recovery(|recovery| {
        let (mut rig, _) = new();
        rig.use_dead_letter_queue();
        rig.subscribe(&named("EARLY", DURABLE, "a")).unwrap();
        rig.listen("a");
        let publisher = rig.publisher("a");
        delay(&mut rig, publisher, persistent(), P::empty(), 10).unwrap();
        rig.restart_from(recovery);
        let queues =
            ["EARLY", "LATE"].map(|name| rig.subscribe(&named(name, DURABLE, "a")).unwrap().queue);
        rig.pass(10);
        assert_eq!(queues.map(|queue| rig.drain(queue).len()), [1, 0]);
        assert_eq!((rig.depth(STAGING_QUEUE), rig.depth("DLQ")), (0, 0));
    });
}

#[test]
fn one_whose_page_could_not_be_read_is_tried_again() {
    let (mut rig, app) = new();
    delay(&mut rig, app, persistent(), P::empty(), 10).unwrap();
    rig.restart_from(Recovery::Checkpoint);
    rig.now.0 += 10;
    assert!(rig.engine.tick(rig.now).is_some());
    rig.pass(59_999);
    assert_eq!(rig.depth("Q"), 0);
    rig.pass(1);
    assert_eq!(rig.texts("Q"), ["10"]);
}

#[test]
fn the_staging_queues_depth_limits_how_many_wait() {
    let (mut rig, app) = new();
    rig.alter(STAGING_QUEUE, MQIA_MAX_Q_DEPTH, 1);
    delay(&mut rig, app, persistent(), P::empty(), 10).unwrap();
    assert_eq!(delay(&mut rig, app, persistent(), P::empty(), 20), Err(Reason::Q_FULL));
    rig.pass(10);
    delay(&mut rig, app, persistent(), P::empty(), 20).unwrap();
}

#[test]
fn one_that_leaves_the_staging_queue_early_takes_its_timer_along() {
    let (mut rig, app) = new();
    let before = rig.engine.next_timer();
    delay(&mut rig, app, Descriptor { expiry: 1, ..persistent() }, P::empty(), 200).unwrap();
    rig.pass(100);
    rig.sweep();
    assert_eq!((rig.depth(STAGING_QUEUE), rig.engine.next_timer()), (0, before));
}
