//! Statistics, accounting and the monitoring topics.

use engine::*;
use mqi::{
    consts::*,
    pcf::{Parameter, Value},
    *,
};
use objects::{Kind, Object};

use crate::{
    events::{read, read_on},
    rig::*,
};

const STATISTICS: &str = "SYSTEM.ADMIN.STATISTICS.QUEUE";
const ACCOUNTING: &str = "SYSTEM.ADMIN.ACCOUNTING.QUEUE";
const MONITOR: &str = "$SYS/MQ/INFO/QMGR/QM1/Monitor";

fn rig_with(switches: &[(i32, i32)], queues: impl IntoIterator<Item = Object>) -> Rig {
    let own = switches.iter().fold(queue_manager(), |own, &(id, value)| own.with(id, value));
    let quiet =
        |name| local(name).with(MQIA_STATISTICS_Q, MQMON_OFF).with(MQIA_ACCOUNTING_Q, MQMON_OFF);
    let model = Object::new(Kind::ModelQueue, "SYSTEM.NDURABLE.MODEL.QUEUE");
    Rig::new([own, quiet(STATISTICS), quiet(ACCOUNTING), model].into_iter().chain(queues))
}

fn groups(message: &pcf::Message) -> Vec<pcf::Message> {
    let group = |parameter: &Parameter| match &parameter.value {
        Value::Group(members) => Some(pcf::Message::command(MQCMD_NONE, members.clone())),
        _ => None,
    };
    message.parameters.iter().filter_map(group).collect()
}

#[track_caller]
fn expect<const N: usize>(message: &pcf::Message, values: [(i32, Value); N]) {
    for (id, value) in values {
        assert_eq!(message.get(id), Some(&value), "parameter {id}");
    }
}

fn text_of(message: &pcf::Message, id: i32) -> String {
    let Some(Value::Text(text)) = message.get(id) else { panic!("{id} is not text") };
    text.clone()
}

/// Puts of 3 and 5 bytes and a persistent one of 2, a browse, three gets and one that fails.
fn work(rig: &mut Rig, app: App) {
    rig.put(app, Descriptor::default(), "one");
    rig.put(app, Descriptor::default(), "three");
    rig.put(app, persistent(), "pp");
    rig.pass(250);
    rig.get(app, GetOptions::BROWSE_FIRST).unwrap();
    rig.drain(app);
}

fn expect_work(message: &pcf::Message) {
    expect(
        message,
        [
            (MQIAMO_PUTS, Value::Ints(vec![2, 1])),
            (MQIAMO64_PUT_BYTES, Value::Longs(vec![8, 2])),
            (MQIAMO_GETS, Value::Ints(vec![2, 1])),
            (MQIAMO_GETS_FAILED, Value::Int(1)),
            (MQIAMO64_BROWSE_BYTES, Value::Longs(vec![3, 0])),
        ],
    );
}

fn subscribe(rig: &mut Rig, topic: &str) -> App {
    let connection = rig.connect();
    let request =
        SubscribeRequest::new(SubscribeOptions::CREATE | SubscribeOptions::MANAGED, topic);
    let subscribed = rig.engine.subscribe(rig.now, connection, &request).unwrap();
    App { connection, hobj: subscribed.managed.unwrap().hobj }
}

fn retained(rig: &mut Rig, topic: &str) -> pcf::Message {
    let app = subscribe(rig, topic);
    let [message] = read_on(rig, app).try_into().unwrap();
    rig.engine.disconnect(rig.now, app.connection);
    message
}

#[test]
fn statistics_come_at_the_interval_for_the_queues_that_were_used() {
    let switches = [
        (MQIA_STATISTICS_MQI, MQMON_ON),
        (MQIA_STATISTICS_Q, MQMON_ON),
        (MQIA_STATISTICS_INTERVAL, 10),
    ];
    let mut rig = rig_with(&switches, [local("Q"), alias("A", "Q"), local("IDLE")]);
    let app = rig.app("A");
    work(&mut rig, app);
    rig.engine.disconnect(rig.now, app.connection);
    rig.pass(9749);
    assert_eq!(rig.depth(STATISTICS), 0);
    (0..2).for_each(|_| rig.pass(1));

    let [calls, queues] = read(&mut rig, STATISTICS).try_into().unwrap();
    expect_work(&calls);
    expect(&calls, [(MQIAMO_DISCS, Value::Ints(vec![1, 0, 0])), (MQIAMO_COMMITS, Value::Int(0))]);
    let [queue] = groups(&queues).try_into().unwrap();
    expect_work(&queue);
    expect(
        &queue,
        [
            (MQCA_Q_NAME, Value::Text("Q".into())),
            (MQIAMO_Q_MIN_DEPTH, Value::Int(0)),
            (MQIAMO_Q_MAX_DEPTH, Value::Int(3)),
            (MQIAMO64_AVG_Q_TIME, Value::Longs(vec![250_000; 2])),
        ],
    );
}

#[test]
fn a_queue_chooses_for_itself_unless_the_queue_manager_says_none() {
    for (setting, expected) in [(MQMON_ON, "ON QMGR"), (MQMON_OFF, "ON"), (MQMON_NONE, "")] {
        let choices = [("ON", MQMON_ON), ("OFF", MQMON_OFF), ("QMGR", MQMON_Q_MGR)];
        let queues = choices.map(|(name, choice)| local(name).with(MQIA_STATISTICS_Q, choice));
        let mut rig = rig_with(&[(MQIA_STATISTICS_Q, setting)], queues);
        choices.iter().for_each(|(name, _)| _ = rig.app(name));
        rig.pass(1_800_000);
        let counted = read(&mut rig, STATISTICS).into_iter().flat_map(|one| groups(&one));
        let names: Vec<_> = counted.map(|queue| text_of(&queue, MQCA_Q_NAME)).collect();
        assert_eq!(names.join(" "), expected);
    }
}

#[test]
fn many_queues_are_reported_a_hundred_to_a_tick() {
    let names: Vec<_> = (0..250).map(|number| format!("Q{number}")).collect();
    let mut rig = rig_with(&[(MQIA_STATISTICS_Q, MQMON_ON)], names.iter().map(|name| local(name)));
    names.iter().for_each(|name| _ = rig.app(name));
    for (ms, queues) in [(1_800_000, 100), (1, 100), (1, 50)] {
        rig.pass(ms);
        let [message] = read(&mut rig, STATISTICS).try_into().unwrap();
        assert_eq!(groups(&message).len(), queues);
    }
}

#[test]
fn a_connection_is_accounted_for_at_the_interval_and_when_it_ends() {
    let switches = [
        (MQIA_ACCOUNTING_MQI, MQMON_ON),
        (MQIA_ACCOUNTING_Q, MQMON_ON),
        (MQIA_ACCOUNTING_INTERVAL, 10),
    ];
    let mut rig = rig_with(&switches, [local("Q")]);
    let app = rig.app("Q");
    work(&mut rig, app);
    [10_000, 1].into_iter().for_each(|ms| rig.pass(ms));
    rig.engine.abandon(rig.now, app.connection);
    rig.pass(60_000);

    let [calls, queues, last] = read(&mut rig, ACCOUNTING).try_into().unwrap();
    expect_work(&calls);
    expect_work(&groups(&queues)[0]);
    expect(&groups(&queues)[0], [(MQIAMO_PUT_MIN_BYTES, Value::Ints(vec![3, 2]))]);
    assert_eq!(calls.get(MQIAMO_DISC_TYPE), None);
    expect(
        &last,
        [
            (MQIACF_SEQUENCE_NUMBER, Value::Int(1)),
            (MQIAMO_DISC_TYPE, Value::Int(MQDISCONNECT_IMPLICIT)),
            (MQIAMO_PUTS, Value::Ints(vec![0, 0])),
        ],
    );
}

#[test]
fn an_application_chooses_accounting_only_if_acctcono_lets_it() {
    for (setting, expected) in [(MQMON_ENABLED, 2), (MQMON_DISABLED, 0)] {
        let mut rig = rig_with(&[(MQIA_ACCOUNTING_CONN_OVERRIDE, setting)], [local("Q")]);
        let options = MQCNO_ACCOUNTING_MQI_ENABLED | MQCNO_ACCOUNTING_Q_ENABLED;
        let identity = Identity { options, ..Identity::privileged() };
        let connection = rig.engine.connect(rig.now, &Name::BLANK, identity).unwrap();
        rig.open_on(connection, "Q", EVERYTHING).unwrap();
        rig.engine.disconnect(rig.now, connection);
        assert_eq!(rig.depth(ACCOUNTING), expected);
    }
}

#[test]
fn the_metadata_leads_to_every_publication_and_logs_nothing() {
    let mut rig = rig_with(&[], [local("A/B")]);
    let (logged, mut types) = (rig.engine.forced(), Vec::new());
    for class in groups(&retained(&mut rig, &format!("{MONITOR}/METADATA/CLASSES"))) {
        for of_type in groups(&retained(&mut rig, &text_of(&class, MQCA_TOPIC_STRING))) {
            types.push(retained(&mut rig, &text_of(&of_type, MQCA_TOPIC_STRING)));
        }
    }
    assert_eq!((types.len(), rig.engine.forced()), (18, logged));
    assert!(rig.engine.begin_round(rig.now).is_none());

    let topic = |elements| text_of(elements, MQCA_TOPIC_STRING).replace("%s", "A&B");
    let readers: Vec<_> = types.iter().map(|one| subscribe(&mut rig, &topic(one))).collect();
    let app = rig.app("A/B");
    work(&mut rig, app);
    let mut round = rig.engine.begin_round(rig.now).unwrap();
    let machine = Machine { memory_bytes: Some(3 << 20), ..Machine::default() };
    assert!(!rig.engine.publish_round(rig.now, &mut round, &machine));

    let mut values = Vec::new();
    for (elements, reader) in types.iter().zip(readers) {
        let [publication] = read_on(&mut rig, reader).try_into().unwrap();
        expect(&publication, [(MQIAMO64_MONITOR_INTERVAL, Value::Long(250_000))]);
        for (id, element) in (0..).zip(groups(elements)) {
            values.push((text_of(&element, MQCAMO_MONITOR_DESC), publication.get(id).cloned()));
        }
    }
    for (description, value) in [
        ("RAM total bytes", Some(3)),
        ("RAM free percentage", None),
        ("Interval total MQPUT/MQPUT1 byte count", Some(10)),
        ("MQPUT persistent message count", Some(1)),
        ("destructive MQGET fails with MQRC_NO_MSG_AVAILABLE", Some(1)),
        ("average queue time", Some(250_000)),
    ] {
        assert!(values.contains(&(description.into(), value.map(Value::Long))), "{description}");
    }
}

#[test]
fn a_round_reaches_each_of_many_queues_once() {
    let names: Vec<_> = (0..64).map(|number| format!("Q{number}")).collect();
    let mut rig = rig_with(&[], names.iter().map(|name| local(name)));
    let readers: Vec<_> = names
        .iter()
        .map(|name| subscribe(&mut rig, &format!("{MONITOR}/STATQ/{name}/#")))
        .collect();
    let mut round = rig.engine.begin_round(rig.now).unwrap();
    while rig.engine.publish_round(rig.now, &mut round, &Machine::default()) {}
    readers.into_iter().for_each(|reader| assert_eq!(read_on(&mut rig, reader).len(), 5));
}

#[test]
fn applications_cannot_publish_under_the_system_topic() {
    let topic = Object::new(Kind::Topic, "T").with(MQCA_TOPIC_STRING, "$SYS/MQ");
    let mut rig = rig_with(&[], [topic, alias("A", "T").with(MQIA_BASE_TYPE, MQOT_TOPIC)]);
    let (connection, refused) = (rig.connect(), Some(Reason::ADMIN_TOPIC_STRING_ERROR));
    assert_eq!(rig.open_on(connection, "A", OpenOptions::OUTPUT).err(), refused);
    for (string, expected) in [(MONITOR, refused), ("$SYS/MQTT", None)] {
        let request = OpenRequest {
            object_type: MQOT_TOPIC,
            topic_string: string.into(),
            ..OpenRequest::queue("", OpenOptions::OUTPUT)
        };
        assert_eq!(rig.engine.open(rig.now, connection, &request).err(), expected);
    }
}
