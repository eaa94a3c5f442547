//! The events that applications' calls cause.

use engine::*;
use mqi::{consts::*, pcf::Value, *};
use objects::{Kind, Namespace, Object};

use crate::rig::*;

const PERFORMANCE: &str = "SYSTEM.ADMIN.PERFM.EVENT";
const QUEUE_MANAGER: &str = "SYSTEM.ADMIN.QMGR.EVENT";

/// Takes all the PCF messages from an open queue.
pub(crate) fn read_on(rig: &mut Rig, app: App) -> Vec<pcf::Message> {
    let request = GetRequest::new(GetOptions::NO_PROPERTIES);
    let next = || {
        let (descriptor, data) = delivery(rig.request(app, &request)).ok()?.content();
        Some(pcf::Message::decode(&data, descriptor.encoding, descriptor.ccsid).unwrap())
    };
    std::iter::from_fn(next).collect()
}

pub(crate) fn read(rig: &mut Rig, queue: &str) -> Vec<pcf::Message> {
    let app = rig.app(queue);
    read_on(rig, app)
}

fn reasons(rig: &mut Rig, queue: &str) -> Vec<Reason> {
    read(rig, queue).iter().map(|event| event.status.reason).collect()
}

fn enabled(switch: i32) -> Object {
    queue_manager().with(switch, MQEVR_ENABLED)
}

fn watched() -> Object {
    local("Q").with(MQIA_MAX_Q_DEPTH, 5).with(MQIA_Q_DEPTH_HIGH_EVENT, MQEVR_ENABLED)
}

fn try_put(rig: &mut Rig, app: App) -> Result<Sent, Reason> {
    rig.put_with(app, &mut Descriptor::default(), PutOptions::empty(), "text")
}

#[test]
fn depth_events_come_once_and_enable_each_other() {
    let mut rig = Rig::new([enabled(MQIA_PERFORMANCE_EVENT), local(PERFORMANCE), watched()]);
    let app = rig.app("Q");
    for _ in 0..2 {
        rig.pass(3000);
        assert_eq!((0..7).filter(|_| try_put(&mut rig, app).is_ok()).count(), 5);
        rig.drain(app);
    }
    let events = read(&mut rig, PERFORMANCE);
    let summary = |event: &pcf::Message| {
        let ids =
            [MQIA_TIME_SINCE_RESET, MQIA_HIGH_Q_DEPTH, MQIA_MSG_ENQ_COUNT, MQIA_MSG_DEQ_COUNT];
        (event.status.reason, ids.map(|id| event.get(id).cloned()))
    };
    let expected = [
        (Reason::Q_DEPTH_HIGH, [3, 4, 4, 0]),
        (Reason::Q_FULL, [0, 5, 1, 0]),
        (Reason::Q_DEPTH_LOW, [0, 5, 0, 4]),
        (Reason::Q_DEPTH_HIGH, [3, 4, 4, 1]),
        (Reason::Q_FULL, [0, 5, 1, 0]),
        (Reason::Q_DEPTH_LOW, [0, 5, 0, 4]),
    ];
    let expected = expected.map(|(reason, counts)| (reason, counts.map(|n| Some(Value::Int(n)))));
    assert_eq!(events.iter().map(summary).collect::<Vec<_>>(), expected);
}

#[test]
fn an_event_outlives_a_backout_and_its_switches_a_restart() {
    for_each_recovery(|recovery| {
        let events = local(PERFORMANCE).with(MQIA_DEF_PERSISTENCE, MQPER_PERSISTENT);
        let queue = watched().with(MQIA_MAX_Q_DEPTH, 1);
        let mut rig = Rig::new([enabled(MQIA_PERFORMANCE_EVENT), events, queue]);
        let app = rig.app("Q");
        rig.put_with(app, &mut persistent(), PutOptions::SYNCPOINT, "text").unwrap();
        rig.restart_from(recovery);
        assert_eq!(
            (rig.depth("Q"), reasons(&mut rig, PERFORMANCE)),
            (0, vec![Reason::Q_DEPTH_HIGH])
        );
        let queue = rig.engine.object(Namespace::Queue, "Q").unwrap();
        let switches = [MQIA_Q_DEPTH_HIGH_EVENT, MQIA_Q_DEPTH_LOW_EVENT].map(|id| queue.int(id));
        assert_eq!(switches, [MQEVR_DISABLED, MQEVR_ENABLED]);
    });
}

#[test]
fn the_service_interval_runs_only_while_messages_wait() {
    let queue = (local("Q").with(MQIA_Q_SERVICE_INTERVAL, 1000))
        .with(MQIA_Q_SERVICE_INTERVAL_EVENT, MQQSIE_HIGH);
    let mut rig = Rig::new([enabled(MQIA_PERFORMANCE_EVENT), local(PERFORMANCE), queue]);
    let app = rig.app("Q");
    let (high, ok) = (Reason::Q_SERVICE_INTERVAL_HIGH, Reason::Q_SERVICE_INTERVAL_OK);
    let steps = [
        (5000, "put", None),
        (1000, "put", None),
        (1, "put", Some(high)),
        (0, "get", None),
        (1000, "get", Some(ok)),
        (1001, "get", Some(high)),
    ];
    for (index, (ms, call, expected)) in steps.into_iter().enumerate() {
        rig.pass(ms);
        match call {
            "put" => rig.put(app, Descriptor::default(), "text"),
            _ => _ = rig.get(app, GetOptions::empty()).unwrap(),
        }
        assert_eq!(reasons(&mut rig, PERFORMANCE), Vec::from_iter(expected), "step {index}");
    }
}

#[test]
fn each_refusal_is_reported_only_under_its_own_switch() {
    let cases = [
        (MQIA_INHIBIT_EVENT, &[Reason::PUT_INHIBITED, Reason::GET_INHIBITED][..]),
        (
            MQIA_LOCAL_EVENT,
            &[
                Reason::UNKNOWN_OBJECT_NAME,
                Reason::UNKNOWN_ALIAS_BASE_Q,
                Reason::ALIAS_BASE_Q_TYPE_ERROR,
            ],
        ),
        (MQIA_REMOTE_EVENT, &[Reason::UNKNOWN_REMOTE_Q_MGR]),
        (MQIA_AUTHORITY_EVENT, &[Reason::NOT_AUTHORIZED]),
        (MQIA_CHANNEL_EVENT, &[]),
    ];
    for (switch, expected) in cases {
        let shut = local("SHUT").with(MQIA_INHIBIT_PUT, 1).with(MQIA_INHIBIT_GET, 1);
        let others = [alias("LOST", "NONE"), alias("TWICE", "LOST"), shut];
        let mut rig = Rig::new([enabled(switch), local(QUEUE_MANAGER)].into_iter().chain(others));
        let app = rig.app("SHUT");
        try_put(&mut rig, app).unwrap_err();
        rig.get(app, GetOptions::empty()).unwrap_err();
        for name in ["NONE", "LOST", "TWICE"] {
            rig.open_on(app.connection, name, OpenOptions::OUTPUT).unwrap_err();
        }
        rig.engine.connect(rig.now, &mqi::Name::BLANK, engine::Identity::default()).unwrap_err();
        let remote = OpenRequest {
            queue_manager: "FAR".into(),
            ..OpenRequest::queue("Q", OpenOptions::OUTPUT)
        };
        let descriptor = &mut Descriptor::default();
        let request = PutRequest::new(descriptor, PutOptions::empty(), "text".into());
        rig.engine.put1(rig.now, app.connection, &remote, request).unwrap_err();
        assert_eq!(reasons(&mut rig, QUEUE_MANAGER), expected);
    }
}

#[test]
fn an_event_that_cannot_be_put_fails_no_call_and_causes_no_other() {
    let full =
        local("EVENTS").with(MQIA_MAX_Q_DEPTH, 1).with(MQIA_Q_DEPTH_HIGH_EVENT, MQEVR_ENABLED);
    for target in ["EVENTS", "MISSING"] {
        let switches = enabled(MQIA_PERFORMANCE_EVENT).with(MQIA_LOCAL_EVENT, MQEVR_ENABLED);
        let queues = [alias(PERFORMANCE, target), local(QUEUE_MANAGER), full.clone(), watched()];
        let mut rig = Rig::new([switches].into_iter().chain(queues));
        let app = rig.app("Q");
        (0..5).for_each(|_| rig.put(app, Descriptor::default(), "text"));
        assert_eq!(rig.drain(app).len(), 5);
        let kept = (target == "EVENTS").then_some(Reason::Q_DEPTH_HIGH);
        assert_eq!(reasons(&mut rig, "EVENTS"), Vec::from_iter(kept));
        assert_eq!(rig.depth(QUEUE_MANAGER), 0);
    }
}

#[test]
fn an_event_queue_may_be_the_alias_of_a_topic_and_the_stop_is_reported_once() {
    let mut rig = Rig::new([
        alias(QUEUE_MANAGER, "EVENTS").with(MQIA_BASE_TYPE, MQOT_TOPIC),
        Object::new(Kind::Topic, "EVENTS").with(MQCA_TOPIC_STRING, "events"),
        local("COPY"),
        (Object::new(Kind::Subscription, "S").with(MQCA_TOPIC_STRING, "events"))
            .with(MQCACF_DESTINATION, "COPY"),
    ]);
    let reader = rig.app("COPY");
    rig.engine.report_start(rig.now);
    rig.engine.quiesce(rig.now);
    (0..2).for_each(|_| rig.engine.report_stop(rig.now));
    let [start, stop] = &read_on(&mut rig, reader)[..] else { panic!("two events are due") };
    assert_eq!(start.status.reason, Reason::Q_MGR_ACTIVE);
    assert_eq!(stop.get(MQIACF_REASON_QUALIFIER), Some(&Value::Int(MQRQ_Q_MGR_QUIESCING)));
}

#[test]
fn mqset_is_reported_as_a_pair() {
    let events = "SYSTEM.ADMIN.CONFIG.EVENT";
    let mut rig = Rig::new([enabled(MQIA_CONFIGURATION_EVENT), local(events), local("Q")]);
    let app = rig.app("Q");
    rig.engine.set(rig.now, app.connection, app.hobj, &[MQIA_INHIBIT_PUT], &[1], &[]).unwrap();
    let [before, after] = &read(&mut rig, events)[..] else { panic!("two events are due") };
    for (event, last, inhibited) in [(before, false, 0), (after, true, 1)] {
        assert_eq!((event.last, event.get(MQIA_INHIBIT_PUT)), (last, Some(&Value::Int(inhibited))));
        assert_eq!(event.get(MQIACF_EVENT_ORIGIN), Some(&Value::Int(MQEVO_MQSET)));
        assert_eq!(event.get(MQCACF_EVENT_USER_ID), Some(&Value::Text("app".into())));
    }
}
