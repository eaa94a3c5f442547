//! When a trigger message is made, and what is in it.

use mqi::{GetOptions as G, PutOptions as P, consts::*, headers::TriggerMessage, *};
use objects::{Kind, Namespace, Object};

use crate::{rig::*, steps::*};

struct Scene {
    rig: Rig,
    monitor: App,
    producer: App,
}

fn triggered(kind: i32) -> Object {
    (local("Q").with(MQIA_TRIGGER_CONTROL, MQTC_ON).with(MQIA_TRIGGER_TYPE, kind))
        .with(MQCA_INITIATION_Q_NAME, "INITQ")
        .with(MQCA_PROCESS_NAME, "P")
}

impl Scene {
    fn new(queue: Object) -> Self {
        let process = (Object::new(Kind::Process, "P").with(MQCA_APPL_ID, "run"))
            .with(MQCA_ENV_DATA, "env")
            .with(MQCA_USER_DATA, "user");
        let mut rig = Rig::furnished([queue, process, local("INITQ").with(MQIA_DEF_PRIORITY, 4)]);
        Self { monitor: rig.app("INITQ"), producer: rig.producer("Q"), rig }
    }

    /// The trigger messages since the last call.
    fn count(&mut self) -> usize {
        self.rig.drain(self.monitor).len()
    }

    fn put(&mut self, options: P) -> usize {
        self.rig.send(self.producer, options, "x").unwrap();
        self.count()
    }
}

#[test]
fn the_message_names_the_queue_and_copies_the_process() {
    let Scene { mut rig, monitor, producer } =
        Scene::new(triggered(MQTT_FIRST).with(MQCA_TRIGGER_DATA, "data"));
    rig.put(producer, persistent(), "x");
    let (descriptor, data) = rig.take(monitor, G::empty()).unwrap().content();
    let expected = TriggerMessage {
        q_name: "Q".into(),
        process_name: "P".into(),
        trigger_data: "data".into(),
        appl_type: MQAT_UNIX,
        appl_id: "run".into(),
        env_data: "env".into(),
        user_data: "user".into(),
        ..TriggerMessage::default()
    };
    assert_eq!(TriggerMessage::decode(&descriptor, &data), Ok(expected));
    assert_eq!((descriptor.is_persistent(), descriptor.priority), (false, 4));
}

#[test]
fn each_type_fires_at_its_own_depth() {
    for (kind, expected) in [
        (MQTT_FIRST, [1, 0, 0]),
        (MQTT_EVERY, [1; 3]),
        (MQTT_DEPTH, [0, 1, 0]),
        (MQTT_NONE, [0; 3]),
    ] {
        let mut scene = Scene::new(triggered(kind).with(MQIA_TRIGGER_DEPTH, 2));
        assert_eq!([(); 3].map(|()| scene.put(P::empty())), expected, "type {kind}");
    }
}

#[test]
fn any_unmet_condition_stops_it() {
    let first = || triggered(MQTT_FIRST);
    for queue in [
        first().with(MQIA_TRIGGER_CONTROL, MQTC_OFF),
        first().with(MQIA_TRIGGER_MSG_PRIORITY, 1),
        first().with(MQIA_INHIBIT_GET, MQQA_GET_INHIBITED),
        first().with(MQCA_PROCESS_NAME, "MISSING"),
        first().with(MQCA_PROCESS_NAME, ""),
    ] {
        assert_eq!(Scene::new(queue.clone()).put(P::empty()), 0, "{queue:?}");
    }
    let channel = first().with(MQCA_PROCESS_NAME, "").with(MQIA_USAGE, MQUS_TRANSMISSION);
    assert_eq!(Scene::new(channel).put(P::empty()), 1, "a transmission queue needs no process");
}

#[test]
fn messages_below_trigmpri_do_not_count_but_expired_ones_do() {
    let mut scene = Scene::new(triggered(MQTT_FIRST).with(MQIA_TRIGGER_MSG_PRIORITY, 5));
    let counts = [4, 5, 9].map(|priority| {
        scene.rig.put(scene.producer, Descriptor { priority, expiry: 1, ..persistent() }, "x");
        scene.rig.pass(100);
        scene.count()
    });
    assert_eq!(counts, [0, 1, 0]);
}

#[test]
fn a_server_holds_off_all_but_every_and_triggers_again_if_it_leaves_work() {
    for (kind, while_open, at_close) in [(MQTT_FIRST, 0, 1), (MQTT_DEPTH, 0, 1), (MQTT_EVERY, 1, 0)]
    {
        let mut scene = Scene::new(triggered(kind));
        let [one, two] = ["Q"; 2].map(|name| scene.rig.app(name));
        assert_eq!(scene.put(P::empty()), while_open);
        scene.rig.abandon(one);
        assert_eq!(scene.count(), 0);
        scene.rig.get(two, G::SYNCPOINT).unwrap();
        scene.rig.abandon(two);
        assert_eq!(scene.count(), at_close, "type {kind}");
    }
}

#[test]
fn it_appears_when_the_unit_ends_and_except_for_every_even_on_a_backout() {
    for (kind, on_backout) in [(MQTT_FIRST, 1), (MQTT_DEPTH, 1), (MQTT_EVERY, 0)] {
        for (commit, expected) in [(true, 1), (false, on_backout)] {
            let mut scene = Scene::new(triggered(kind));
            assert_eq!(scene.put(P::SYNCPOINT), 0);
            (if commit { Rig::commit } else { Rig::backout })(&mut scene.rig, scene.producer);
            assert_eq!(scene.count(), expected, "type {kind}");
        }
    }
}

#[test]
fn an_uncommitted_put_counts_and_so_does_its_trigger_in_the_unit() {
    let mut scene = Scene::new(triggered(MQTT_FIRST));
    scene.rig.define(queue_manager().with(MQIA_MAX_UNCOMMITTED_MSGS, 2)).unwrap();
    assert_eq!([P::SYNCPOINT, P::empty()].map(|options| scene.put(options)), [0, 0]);
    assert_eq!(
        scene.rig.send(scene.producer, P::SYNCPOINT, "x"),
        Err(Reason::SYNCPOINT_LIMIT_REACHED)
    );
}

#[test]
fn first_fires_again_once_trigint_has_passed() {
    let mut scene = Scene::new(triggered(MQTT_FIRST));
    scene.rig.define(queue_manager().with(MQIA_TRIGGER_INTERVAL, 1000)).unwrap();
    let counts = [0, 999, 1, 1].map(|ms| {
        scene.rig.pass(ms);
        scene.put(P::empty())
    });
    assert_eq!(counts, [1, 0, 1, 0]);
}

#[test]
fn a_change_that_allows_it_triggers_for_what_is_waiting() {
    for (queue, id, off, on) in [
        ("Q", MQIA_TRIGGER_CONTROL, MQTC_OFF, MQTC_ON),
        ("Q", MQIA_TRIGGER_MSG_PRIORITY, 5, 0),
        ("Q", MQIA_INHIBIT_GET, MQQA_GET_INHIBITED, MQQA_GET_ALLOWED),
        ("INITQ", MQIA_INHIBIT_PUT, MQQA_PUT_INHIBITED, MQQA_PUT_ALLOWED),
    ] {
        let mut scene = Scene::new(triggered(MQTT_FIRST));
        scene.rig.alter(queue, id, off);
        assert_eq!(scene.put(P::empty()), 0);
        scene.rig.alter(queue, id, on);
        assert_eq!(scene.count(), 1, "{queue} {id}");
    }
}

#[test]
fn a_monitor_that_starts_is_told_once_of_each_waiting_queue() {
    for_each_recovery(|recovery| {
        let Scene { mut rig, monitor, producer } = Scene::new(triggered(MQTT_EVERY));
        rig.abandon(monitor);
        (0..3).for_each(|_| rig.put(producer, persistent(), "x"));
        assert_eq!(rig.depth("INITQ"), 0);
        rig.restart_from(recovery);
        let [monitor, _second] = ["INITQ"; 2].map(|name| rig.app(name));
        assert_eq!(rig.drain(monitor).len(), 1);
    });
}

#[test]
fn depth_turns_the_trigger_off_for_good() {
    for_each_recovery(|recovery| {
        let mut scene = Scene::new(triggered(MQTT_DEPTH));
        assert_eq!(scene.put(P::empty()), 1);
        scene.rig.restart_from(recovery);
        let queue = scene.rig.engine.object(Namespace::Queue, "Q").unwrap();
        assert_eq!(queue.int(MQIA_TRIGGER_CONTROL), MQTC_OFF);
        assert_eq!(scene.rig.texts("INITQ"), NOTHING);
    });
}

#[test]
fn one_that_cannot_be_put_is_dead_lettered_and_none_causes_another() {
    let mut scene = Scene::new(triggered(MQTT_EVERY).with(MQCA_INITIATION_Q_NAME, "Q"));
    scene.monitor = scene.rig.app("Q");
    assert_eq!(scene.put(P::empty()), 2, "the message and one trigger");
    scene.rig.use_dead_letter_queue();
    scene.rig.alter("Q", MQIA_MAX_Q_DEPTH, 1);
    assert_eq!(scene.put(P::empty()), 1);
    assert!(matches!(&scene.rig.dead_letters()[..], [one] if one.starts_with("2053 Q TM  ")));
}
