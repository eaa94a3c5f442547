//! A clock that is set back: intervals keep their lengths, and times of day stay as they are.

use engine::*;
use mqi::{GetOptions as G, consts::*, *};
use objects::extensions::BACKOUT_DELAY;

use crate::{rig::*, steps::*};

const HOUR_MS: u64 = 3_600_000;

fn set_back(rig: &mut Rig, ms: u64) {
    rig.now.0 -= ms;
    rig.engine.clock_set_back(ms);
}

#[test]
fn a_rest_after_a_backout_keeps_its_length() {
    let mut rig = Rig::new([local("Q").with(BACKOUT_DELAY, 100)]);
    let app = rig.app("Q");
    rig.put(app, persistent(), "again");
    rig.get(app, G::SYNCPOINT).unwrap();
    rig.engine.backout(rig.now, app.connection);
    set_back(&mut rig, HOUR_MS);
    rig.pass(99);
    assert_eq!(rig.drain(app), NOTHING);
    rig.pass(1);
    assert_eq!(rig.drain(app), ["again"]);
}

#[test]
fn a_co_operative_mark_lapses_on_time() {
    let own = queue_manager().with(MQIA_MSG_MARK_BROWSE_INTERVAL, 100);
    let mut rig = Rig::of(own, [local("Q")]);
    let connection = rig.connect();
    let app = rig.open_on(connection, "Q", EVERYTHING | OpenOptions::CO_OP).unwrap();
    let next = G::BROWSE_FIRST | G::UNMARKED_BROWSE_MSG | G::MARK_BROWSE_CO_OP;
    rig.put(app, persistent(), "marked");
    rig.get(app, next).unwrap();
    set_back(&mut rig, HOUR_MS);
    rig.pass(99);
    assert_eq!(rig.get(app, next), Err(Reason::NO_MSG_AVAILABLE));
    rig.pass(1);
    assert_eq!(rig.get(app, next).unwrap(), "marked");
}

#[test]
fn statistics_and_accounts_come_at_their_intervals() {
    let queues = ["SYSTEM.ADMIN.STATISTICS.QUEUE", "SYSTEM.ADMIN.ACCOUNTING.QUEUE"];
    let own = (queue_manager().with(MQIA_STATISTICS_MQI, MQMON_ON))
        .with(MQIA_ACCOUNTING_MQI, MQMON_ON)
        .with(MQIA_STATISTICS_INTERVAL, 10)
        .with(MQIA_ACCOUNTING_INTERVAL, 10);
    let mut rig = Rig::of(own, queues.map(local).into_iter().chain([local("Q")]));
    let (stays, leaves) = (rig.app("Q"), rig.app("Q"));
    rig.put(stays, persistent(), "counted");
    set_back(&mut rig, HOUR_MS);
    // Its timer must go with it.
    rig.engine.abandon(rig.now, leaves.connection);
    rig.pass(9999);
    assert_eq!(queues.map(|queue| rig.depth(queue)), [0, 1]);
    (0..3).for_each(|_| rig.pass(1));
    assert_eq!(queues.map(|queue| rig.depth(queue)), [1, 2]);
}

#[test]
fn a_delayed_message_still_waits_for_its_time_of_day() {
    let mut rig = Rig::furnished([local("Q")]);
    let (app, descriptor) = (rig.app("Q"), &mut persistent());
    let request = PutRequest::new(descriptor, PutOptions::empty(), "due".into());
    let request = PutRequest { delay_ms: 100, ..request };
    rig.engine.put(rig.now, app.connection, app.hobj, request).unwrap();
    set_back(&mut rig, HOUR_MS);
    rig.pass(HOUR_MS + 99);
    assert_eq!(rig.drain(app), NOTHING);
    rig.pass(1);
    assert_eq!(rig.drain(app), ["due"]);
}
