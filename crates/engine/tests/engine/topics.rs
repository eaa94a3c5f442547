//! Which subscribers a topic string reaches, and what topic objects pass down.

use engine::*;
use mqi::{GetOptions as G, PutOptions as P, SubscribeOptions as S, consts::*, *};
use objects::Namespace;

use crate::{rig::*, steps::*};

/// Checks a pattern against both live and retained publications, which are matched apart.
#[track_caller]
fn check(mut rig: Rig, scheme: S, pattern: &str, matching: &[&str], others: &[&str]) {
    let request = SubscribeRequest::new(MANAGED | scheme, pattern);
    let early = rig.subscribe(&request).unwrap();
    matching.iter().chain(others).for_each(|string| rig.publish(string, P::RETAIN, string));
    assert_eq!(rig.drain(early.queue), matching, "{pattern}");
    let (late, mut sorted) = (rig.subscribe(&request).unwrap(), matching.to_vec());
    sorted.sort_unstable();
    assert_eq!(rig.drain(late.queue), sorted, "{pattern}, retained");
}

#[test]
fn a_topic_wildcard_stands_for_whole_levels() {
    let check = |pattern, matching: &[&str], others: &[&str]| {
        check(Rig::furnished([]), S::empty(), pattern, matching, others);
    };
    check("USA/#", &["USA", "USA/", "USA/a/b"], &["USAF", "usa", "/USA"]);
    check("#/Results", &["Results", "a/b/Results"], &["Results/a"]);
    check("a/#/#/b", &["a/b", "a/x/y/b"], &["a/b/c"]);
    check("a/+/c", &["a/b/c", "a//c", "a/#/c"], &["a/c", "a/b/b/c"]);
    check("a+/#b", &["a+/#b"], &["ab/b", "a+/xb"]);
    check("a/b", &["a/b"], &["a/+", "a/#", "a/b/", "a/b "]);
    check("a*", &["a*"], &["ab"]);
}

#[test]
fn a_character_wildcard_ignores_levels() {
    let check = |pattern, matching: &[&str], others: &[&str]| {
        check(Rig::furnished([]), S::WILDCARD_CHAR, pattern, matching, others);
    };
    check("*", &["a", "a/b"], &[]);
    check("a/b*d", &["a/bd", "a/b/c/d"], &["a/b", "x/a/bd"]);
    check("a?c", &["a/c", "aéc"], &["ac", "abbc"]);
    check("%*%?%%", &["*?%"], &["ab%"]);
    check("a/#", &["a/#"], &["a/b"]);
    for pattern in ["a%b", "a%"] {
        let request = SubscribeRequest::new(MANAGED | S::WILDCARD_CHAR, pattern);
        assert_eq!(Rig::furnished([]).subscribe(&request).err(), Some(Reason::TOPIC_STRING_ERROR));
    }
}

#[test]
fn a_pattern_that_could_be_slow_to_match_is_refused() {
    for (scheme, start, part, most) in
        [(S::WILDCARD_CHAR, "*", "a", 256), (S::empty(), "#", "/a", 32)]
    {
        let subscribe = |count: usize| {
            let pattern = format!("{}{start}{}", "a/".repeat(300), part.repeat(count));
            Rig::furnished([]).subscribe(&SubscribeRequest::new(MANAGED | scheme, &pattern)).err()
        };
        assert_eq!([most, most + 1].map(subscribe), [None, Some(Reason::TOPIC_STRING_ERROR)]);
    }
}

#[test]
fn block_hides_a_subtree_from_wildcards_that_start_above_it() {
    let rig = || Rig::furnished([topic("T", "a/b").with(MQIA_WILDCARD_OPERATION, MQTA_BLOCK)]);
    check(rig(), S::empty(), "#", &["a", "a/c"], &["a/b", "a/b/c"]);
    check(rig(), S::empty(), "a/+/c", &["a/x/c"], &["a/b/c"]);
    check(rig(), S::empty(), "a/b/#", &["a/b", "a/b/c"], &[]);
    check(rig(), S::WILDCARD_CHAR, "a/*", &["a/c"], &["a/b/c"]);
}

#[test]
fn an_object_and_a_string_are_always_joined_by_a_slash() {
    let mut rig = Rig::furnished([topic("DEV", "dev/")]);
    let connection = rig.connect();
    let too_long = "x".repeat(10_240);
    for (object, string, expected) in [
        ("DEV", "x", Ok("dev//x")),
        ("DEV", "", Ok("dev/")),
        ("", "x", Ok("x")),
        ("", "", Err(Reason::UNKNOWN_OBJECT_NAME)),
        ("MISSING", "x", Err(Reason::UNKNOWN_OBJECT_NAME)),
        ("DEV", &too_long, Err(Reason::TOPIC_STRING_ERROR)),
    ] {
        let request = OpenRequest {
            object_type: MQOT_TOPIC,
            topic_string: string.into(),
            ..OpenRequest::queue(object, OpenOptions::OUTPUT)
        };
        let opened = rig.engine.open(rig.now, connection, &request);
        assert_eq!(opened.map(|opened| opened.topic.unwrap()), expected.map(Into::into));
    }
}

#[test]
fn each_attribute_comes_from_the_nearest_object_that_sets_it() {
    for_each_recovery(|recovery| {
        let mut rig = Rig::furnished([]);
        rig.define(topic("LEAF", "a/b/c").with(MQIA_DEF_PRIORITY, 7)).unwrap();
        rig.define(topic("GONE", "a/b").with(MQIA_DEF_PRIORITY, 1)).unwrap();
        rig.define(topic("TOP", "a").with(MQIA_TOPIC_DEF_PERSISTENCE, MQPER_PERSISTENT)).unwrap();
        rig.define(topic("SYSTEM.BASE.TOPIC", "").with(MQIA_DEF_PRIORITY, 3)).unwrap();
        rig.engine.delete(Namespace::Topic, "GONE", false).unwrap();
        rig.restart_from(recovery);
        let listener = rig.listen("#");
        for (string, expected) in [("a/b/c/d", (7, 1)), ("a/b", (3, 1)), ("ab", (3, 0))] {
            let publisher = rig.publisher(string);
            rig.put(publisher, Descriptor::default(), "x");
            let descriptor = rig.take(listener, G::empty()).unwrap().descriptor();
            assert_eq!((descriptor.priority, descriptor.persistence), expected, "{string}");
        }
    });
}

#[test]
fn inhibits_are_inherited_until_an_object_lifts_them() {
    let mut rig = Rig::furnished([
        (topic("SHUT", "a").with(MQIA_INHIBIT_PUB, MQTA_PUB_INHIBITED))
            .with(MQIA_INHIBIT_SUB, MQTA_SUB_INHIBITED)
            .with(MQIA_DURABLE_SUB, MQSUB_DURABLE_INHIBITED),
        (topic("OPEN", "a/b").with(MQIA_INHIBIT_PUB, MQTA_PUB_ALLOWED))
            .with(MQIA_INHIBIT_SUB, MQTA_SUB_ALLOWED),
    ]);
    let [shut, open] = ["a/x", "a/b/x"].map(|string| rig.publisher(string));
    assert_eq!(rig.send(shut, P::empty(), "x"), Err(Reason::PUT_INHIBITED));
    assert_eq!(rig.send(open, P::empty(), "x"), Ok(Reason::NONE));
    for (options, string, refusal) in [
        (MANAGED, "a/#", Some(Reason::SUB_INHIBITED)),
        (DURABLE, "a/b/#", Some(Reason::DURABILITY_NOT_ALLOWED)),
        (MANAGED, "a/b/#", None),
    ] {
        assert_eq!(rig.subscribe(&named("S", options, string)).err(), refusal);
    }
}

#[test]
fn a_topic_object_keeps_its_string_to_itself() {
    let mut rig = Rig::furnished([topic("T", "a")]);
    assert_eq!(rig.define(topic("T", "b")), Err(Reason::TOPIC_NOT_ALTERABLE));
    assert_eq!(rig.define(topic("U", "a")), Err(Reason::CF_TOPICSTR_ALREADY_EXISTS));
}

#[test]
fn an_alias_publishes_with_its_own_defaults_and_the_lowest_cap() {
    let to_topic = |name, target| alias(name, target).with(MQIA_BASE_TYPE, MQOT_TOPIC);
    let mut rig = Rig::furnished([
        topic("T", "a").with(MQIA_CAP_EXPIRY, 50).with(MQIA_DEF_PRIORITY, 2),
        to_topic("IN", "T").with(MQIA_DEF_PRIORITY, 6),
        to_topic("BROKEN", "MISSING"),
    ]);
    let (listener, producer) = (rig.listen("a"), rig.producer("IN"));
    let sent = rig.put_with(producer, &mut persistent(), P::empty(), "x").unwrap();
    let descriptor = rig.take(listener, G::empty()).unwrap().descriptor();
    assert_eq!((sent.resolved, descriptor.priority, descriptor.expiry), (Name::BLANK, 6, 50));

    let mut open = |name, options| rig.open_on(producer.connection, name, options).err();
    assert_eq!(open("IN", OpenOptions::BROWSE), Some(Reason::OPTION_NOT_VALID_FOR_TYPE));
    assert_eq!(open("BROKEN", OpenOptions::OUTPUT), Some(Reason::UNKNOWN_ALIAS_BASE_Q));
    assert_eq!(rig.define(subscription("LOOP", "a", "IN")), Err(Reason::INVALID_DESTINATION));
}
