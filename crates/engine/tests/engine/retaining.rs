//! Retained publications and MQSUBRQ.

use engine::*;
use mqi::{GetOptions as G, PutOptions as P, SubscribeOptions as S, consts::*, *};
use objects::Namespace;

use crate::{rig::*, steps::*};

fn retained(rig: &mut Rig) -> Vec<String> {
    let listener = rig.listen("#");
    rig.drain(listener)
}

#[test]
fn each_topic_keeps_its_last_committed_retained_publication() {
    for_each_recovery(|recovery| {
        let mut rig = Rig::furnished([]);
        for (string, text) in [("a", "old"), ("a", "a"), ("b", "b"), ("c", "c"), ("d", "d")] {
            rig.publish(string, P::RETAIN, text);
        }
        rig.publish("a", P::empty(), "not retained");
        rig.publish("b", P::RETAIN | P::SYNCPOINT, "uncommitted");
        rig.engine.clear_retained(rig.now, "c");
        let publisher = rig.publisher("d");
        rig.put_with(publisher, &mut Descriptor::default(), P::RETAIN, "fleeting").unwrap();
        assert_eq!(retained(&mut rig), ["a", "b", "fleeting"]);
        rig.restart_from(recovery);
        assert_eq!(retained(&mut rig), ["a", "b"]);
        assert_eq!(rig.depth(RETAINED_QUEUE), 2);
    });
}

#[test]
fn the_newest_is_kept_whatever_the_order_of_the_queue() {
    for_each_recovery(|recovery| {
        let mut rig = Rig::furnished([local(RETAINED_QUEUE)]);
        let publisher = rig.publisher("a");
        for (priority, text) in [(1, "old"), (8, "new")] {
            let mut descriptor = Descriptor { priority, ..persistent() };
            rig.put_with(publisher, &mut descriptor, P::RETAIN, text).unwrap();
        }
        rig.restart_from(recovery);
        assert_eq!(retained(&mut rig), ["new"]);
    });
}

#[test]
fn a_crash_before_the_old_one_is_discarded_still_leaves_one() {
    let mut rig = Rig::furnished([]);
    rig.publish("a", P::RETAIN, "old");
    rig.checkpoint();
    rig.publish("a", P::RETAIN, "new");
    rig.crash(Lsn(rig.engine.forced().0 - 1));
    assert_eq!((retained(&mut rig), rig.depth(RETAINED_QUEUE)), (vec!["new".into()], 1));
}

#[test]
fn clearing_takes_wildcards() {
    let mut rig = Rig::furnished([]);
    ["a", "a/b", "ab"].into_iter().for_each(|string| rig.publish(string, P::RETAIN, string));
    rig.engine.clear_retained(rig.now, "a/#");
    assert_eq!(retained(&mut rig), ["ab"]);
}

#[test]
fn only_a_new_subscription_that_wants_it_is_sent_one_and_it_is_marked() {
    let mut rig = Rig::furnished([]);
    let early = rig.listen("a");
    rig.publish("a", P::RETAIN, "x");
    let late = rig.subscribe(&named("S", DURABLE, "a")).unwrap().queue;
    let marked = [early, late].map(|queue| {
        let Message { descriptor, data, .. } = &*rig.take(queue, G::empty()).unwrap().message;
        properties::get(descriptor, data.front(), "mqps.Ret")
            == Some(properties::Value::Boolean(true))
    });
    assert_eq!(marked, [false, true]);
    rig.abandon(late);
    for request in [
        named("S", DURABLE, "a"),
        named("", MANAGED | S::NEW_PUBLICATIONS_ONLY, "a"),
        SubscribeRequest { selector: "n = 1".into(), ..named("", MANAGED, "a") },
    ] {
        let subscriber = rig.subscribe(&request).unwrap();
        assert_eq!(rig.drain(subscriber.queue), NOTHING, "{request:?}");
    }
}

#[test]
fn a_subscriber_on_request_gets_only_what_it_asks_for() {
    let mut rig = Rig::furnished([]);
    let subscriber = rig.subscribe(&named("", MANAGED | S::PUBLICATIONS_ON_REQUEST, "+")).unwrap();
    let ask = |rig: &mut Rig, app: App| {
        rig.engine.request_publications(rig.now, app.connection, app.hobj)
    };
    assert_eq!(ask(&mut rig, subscriber.subscription), Err(Reason::NO_RETAINED_MSG));
    ["a", "b", "c/d"].into_iter().for_each(|string| rig.publish(string, P::RETAIN, string));
    assert_eq!(rig.drain(subscriber.queue), NOTHING);
    assert_eq!(ask(&mut rig, subscriber.subscription), Ok(2));
    assert_eq!(rig.drain(subscriber.queue), ["a", "b"]);
    assert_eq!(ask(&mut rig, subscriber.queue), Err(Reason::HOBJ_ERROR));
}

#[test]
fn a_publication_that_cannot_be_retained_reaches_nobody() {
    let mut rig = Rig::furnished([local(RETAINED_QUEUE).with(MQIA_MAX_Q_DEPTH, 1)]);
    let listener = rig.listen("#");
    let [first, second] = ["a", "b"].map(|string| rig.publisher(string));
    let results = [first, second, first].map(|app| rig.send(app, P::RETAIN, "x").err());
    assert_eq!(results, [None, Some(Reason::PUT_NOT_RETAINED), None]);
    assert_eq!(rig.drain(listener).len(), 2);
}

#[test]
fn a_subscription_that_cannot_take_them_all_is_not_made() {
    let mut rig = Rig::furnished([local("Q").with(MQIA_MAX_Q_DEPTH, 1)]);
    ["a", "b"].into_iter().for_each(|string| rig.publish(string, P::RETAIN, string));
    assert_eq!(rig.define(subscription("ALL", "#", "Q")), Err(Reason::RETAINED_NOT_DELIVERED));
    assert_eq!((rig.names(Namespace::Subscription, "A").len(), rig.depth("Q")), (0, 0));
}

#[test]
fn a_retained_publication_expires() {
    let mut rig = Rig::furnished([]);
    let publisher = rig.publisher("a");
    rig.put_with(publisher, &mut Descriptor { expiry: 10, ..persistent() }, P::RETAIN, "x")
        .unwrap();
    rig.pass(400);
    let listener = rig.listen("a");
    assert_eq!(rig.take(listener, G::empty()).unwrap().descriptor().expiry, 6);
    rig.pass(600);
    assert_eq!(retained(&mut rig), NOTHING);
    rig.sweep();
    assert_eq!(rig.depth(RETAINED_QUEUE), 0);
}

#[test]
fn a_temporary_queue_cannot_stand_in_for_a_deleted_system_queue() {
    let mut rig = Rig::furnished([]);
    rig.engine.delete(Namespace::Queue, RETAINED_QUEUE, false).unwrap();
    let publisher = rig.publisher("a");
    let request = OpenRequest {
        dynamic_name: RETAINED_QUEUE.into(),
        ..OpenRequest::queue("TEMPORARY", EVERYTHING)
    };
    rig.engine.open(rig.now, publisher.connection, &request).unwrap();
    let sent = rig.send(publisher, P::RETAIN, "x");
    rig.restart();
    assert_eq!(sent, Err(Reason::PUT_NOT_RETAINED));
}
