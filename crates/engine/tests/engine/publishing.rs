//! What each subscriber is sent, and what happens when one cannot take it.

use engine::*;
use mqi::{GetOptions as G, PutOptions as P, SubscribeOptions as S, consts::*, *};
use objects::Object;

use crate::{rig::*, steps::*};

fn full(name: &str) -> Object {
    local(name).with(MQIA_MAX_Q_DEPTH, 0)
}

#[test]
fn each_copy_has_a_new_id_the_subscriptions_correl_id_and_the_topic() {
    let mut rig = Rig::furnished([local("Q"), subscription("ADMIN", "a/+", "Q")]);
    let (subscriber, queue) = (rig.subscribe(&named("", MANAGED, "#")).unwrap(), rig.app("Q"));
    let publisher = rig.publisher("a/b");
    rig.put(publisher, Descriptor { msg_id: id(1), correl_id: id(2), ..persistent() }, "x");
    let copies = [subscriber.queue, queue].map(|app| rig.take(app, G::empty()).unwrap().message);
    let [managed, provided] = copies.each_ref().map(|copy| &copy.descriptor);
    assert_eq!((managed.correl_id, provided.correl_id), (subscriber.id, id(2)));
    assert!(managed.msg_id != provided.msg_id && managed.msg_id != id(1));
    assert!(managed.is_persistent());
    assert_eq!(properties::topic(managed, copies[0].data.front()).unwrap(), "a/b");
}

#[test]
fn having_no_subscriber_is_a_warning_only_on_request() {
    let mut rig = Rig::furnished([]);
    let publisher = rig.publisher("a");
    assert_eq!(rig.send(publisher, P::empty(), "x"), Ok(Reason::NONE));
    assert_eq!(rig.send(publisher, P::WARN_IF_NO_SUBS_MATCHED, "x"), Ok(Reason::NO_SUBS_MATCHED));
    rig.listen("a");
    assert_eq!(rig.send(publisher, P::WARN_IF_NO_SUBS_MATCHED, "x"), Ok(Reason::NONE));
}

#[test]
fn a_selector_and_no_local_each_keep_out_their_own() {
    let mut rig = Rig::furnished([]);
    let request = SubscribeRequest { selector: "n > 1".into(), ..named("", MANAGED, "a") };
    let (choosy, own) = (rig.subscribe(&request).unwrap().queue, rig.listen("a"));
    let (other, publisher) = (rig.listen("a"), rig.publisher_on(own.connection, "a"));
    (1..=2).for_each(|number| rig.put_number(publisher, number));
    rig.send(publisher, P::NOT_OWN_SUBS, "foreign").unwrap();
    assert_eq!(rig.drain(choosy), ["2"]);
    assert_eq!(rig.drain(own), ["1", "2"]);
    assert_eq!(rig.drain(other), ["1", "2", "foreign"]);
}

#[test]
fn only_the_highest_level_within_reach_gets_a_publication() {
    let mut rig = Rig::furnished([]);
    let levels = [0, 1, 1, 5].map(|level| {
        rig.subscribe(&SubscribeRequest { level, ..named("", MANAGED, "a") }).unwrap().queue
    });
    let App { connection, hobj } = rig.publisher("a");
    for (level, expected) in [(9, [0, 0, 0, 1]), (4, [0, 1, 1, 0]), (0, [1, 0, 0, 0])] {
        let descriptor = &mut persistent();
        let request = PutRequest { level, ..PutRequest::new(descriptor, P::empty(), "x".into()) };
        rig.engine.put(rig.now, connection, hobj, request).unwrap();
        assert_eq!(levels.map(|queue| rig.drain(queue).len()), expected, "level {level}");
    }
}

#[test]
fn overlapping_subscriptions_of_a_group_get_one_copy() {
    let mut rig = Rig::furnished([local("Q")]);
    let queue = rig.app("Q");
    for string in ["a/#", "a/+"] {
        let request = SubscribeRequest {
            destination: queue.hobj,
            correl_id: id(1),
            ..named("", S::CREATE | S::GROUP_SUB | S::SET_CORREL_ID, string)
        };
        rig.subscribe_on(queue.connection, &request).unwrap();
    }
    rig.publish("a/b", P::empty(), "x");
    assert_eq!(rig.drain(queue), ["x"]);
}

#[test]
fn the_delivery_setting_decides_whose_failure_fails_the_put() {
    const FAILS: Result<Reason, Reason> = Err(Reason::PUBLICATION_FAILURE);
    for (persistence, delivery, durability, expected) in [
        (MQPER_PERSISTENT, MQDLV_AS_PARENT, S::DURABLE, FAILS),
        (MQPER_PERSISTENT, MQDLV_AS_PARENT, S::empty(), Ok(Reason::NONE)),
        (MQPER_PERSISTENT, MQDLV_ALL, S::empty(), FAILS),
        (MQPER_PERSISTENT, MQDLV_ALL_AVAIL, S::DURABLE, Ok(Reason::NONE)),
        (MQPER_NOT_PERSISTENT, MQDLV_AS_PARENT, S::DURABLE, Ok(Reason::NONE)),
        (MQPER_NOT_PERSISTENT, MQDLV_ALL_DUR, S::DURABLE, FAILS),
    ] {
        let top =
            topic("T", "a").with(MQIA_PM_DELIVERY, delivery).with(MQIA_NPM_DELIVERY, delivery);
        let mut rig = Rig::furnished([top, full("FULL")]);
        let (healthy, stuck) = (rig.listen("a"), rig.app("FULL"));
        let request =
            SubscribeRequest { destination: stuck.hobj, ..named("S", S::CREATE | durability, "a") };
        rig.subscribe_on(stuck.connection, &request).unwrap();
        let (publisher, mut descriptor) =
            (rig.publisher("a"), Descriptor { persistence, ..persistent() });
        let sent = rig.put_with(publisher, &mut descriptor, P::RETAIN, "x");
        assert_eq!(sent.map(|sent| sent.warning), expected);
        let copies = usize::from(expected.is_ok());
        assert_eq!((rig.drain(healthy).len(), rig.depth(RETAINED_QUEUE)), (copies, copies));
    }
}

#[test]
fn a_refused_copy_is_dead_lettered_if_the_topic_allows() {
    let strict = topic("T", "a/strict").with(MQIA_USE_DEAD_LETTER_Q, MQUSEDLQ_NO);
    let mut rig = Rig::furnished([strict, full("FULL"), subscription("S", "a/#", "FULL")]);
    rig.use_dead_letter_queue();
    let [lenient, strict] = ["a", "a/strict"].map(|string| rig.publisher(string));
    assert_eq!(rig.send(lenient, P::empty(), "x"), Ok(Reason::NONE));
    assert_eq!(rig.send(strict, P::empty(), "y"), Err(Reason::PUBLICATION_FAILURE));
    assert_eq!(rig.dead_letters(), ["2053 FULL x"]);
}

#[test]
fn copies_for_one_queue_count_together_against_its_maxdepth() {
    let subscriptions = ["A", "B", "C"].map(|name| subscription(name, "a", "Q"));
    let mut rig =
        Rig::furnished([local("Q").with(MQIA_MAX_Q_DEPTH, 2)].into_iter().chain(subscriptions));
    rig.use_dead_letter_queue();
    rig.publish("a", P::empty(), "x");
    assert_eq!((rig.depth("Q"), rig.dead_letters()), (2, vec!["2053 Q x".into()]));
}

#[test]
fn copies_belong_to_the_publishers_unit_of_work() {
    for_each_recovery(|recovery| {
        let mut rig = Rig::furnished([local("Q"), subscription("ADMIN", "a", "Q")]);
        let subscriber = rig.subscribe(&named("S", DURABLE, "a")).unwrap();
        let publisher = rig.publisher("a");
        rig.send(publisher, P::SYNCPOINT, "backed out").unwrap();
        assert_eq!(rig.drain(subscriber.queue), NOTHING);
        rig.backout(publisher);
        rig.send(publisher, P::SYNCPOINT, "committed").unwrap();
        rig.commit(publisher);
        rig.send(publisher, P::SYNCPOINT, "open").unwrap();
        rig.restart_from(recovery);
        let subscriber = rig.subscribe(&named("S", DURABLE, "a")).unwrap();
        assert_eq!(rig.drain(subscriber.queue), ["committed"]);
        assert_eq!(rig.texts("Q"), ["committed"]);
    });
}

#[test]
fn a_crash_at_any_record_leaves_every_subscriber_a_copy_or_none() {
    let names = ["A", "B", "C"];
    let outcomes = (0..=4).map(|lost| {
        let objects =
            names.into_iter().flat_map(|name| [local(name), subscription(name, "a", name)]);
        let mut rig = Rig::furnished(objects);
        rig.publish("a", P::empty(), "x");
        rig.crash(Lsn(rig.engine.forced().0 - lost));
        names.map(|name| rig.depth(name))
    });
    assert_eq!(Vec::from_iter(outcomes), [[1; 3], [0; 3], [0; 3], [0; 3], [0; 3]]);
}

#[test]
fn a_copy_expires_like_any_message() {
    let mut rig = Rig::furnished([]);
    let (listener, publisher) = (rig.listen("a"), rig.publisher("a"));
    for expiry in [10, 30] {
        rig.put(publisher, Descriptor { expiry, ..persistent() }, "x");
    }
    rig.pass(1000);
    assert_eq!(rig.take(listener, G::empty()).unwrap().descriptor().expiry, 20);
    assert_eq!(rig.drain(listener), NOTHING);
}

#[test]
fn a_copy_has_the_publishers_persistence_whatever_its_queues_default() {
    for persistence in [MQPER_NOT_PERSISTENT, MQPER_PERSISTENT] {
        let queue = local("Q").with(MQIA_DEF_PERSISTENCE, 1 - persistence);
        let mut rig = Rig::furnished([queue, subscription("S", "a", "Q")]);
        let publisher = rig.publisher("a");
        rig.put(publisher, Descriptor { persistence, ..persistent() }, "x");
        assert_eq!(rig.take_all("Q")[0].0.persistence, persistence);
    }
}
