//! The events that commands cause.

use admin::Host;
use engine::{GetRequest, Got, Identity, OpenRequest};
use mqi::{
    GetOptions, Id, Name, OpenOptions, Reason,
    consts::*,
    pcf::{self, Message, Parameter, Value},
};

use crate::harness::QueueManager;

const CONFIGURATION: &str = "SYSTEM.ADMIN.CONFIG.EVENT";
const COMMAND: &str = "SYSTEM.ADMIN.COMMAND.EVENT";

fn run(queue_manager: &QueueManager, commands: &[&str]) {
    for command in commands {
        assert_eq!(queue_manager.run(command)[0].failure, None, "{command}");
    }
}

/// Takes a queue's messages, each with its CorrelId.
fn take(queue_manager: &QueueManager, queue: &str) -> Vec<(Id, Message)> {
    let mut taken = Vec::new();
    queue_manager.lock(&mut |engine, now| {
        let connection = engine.connect(now, &Name::BLANK, Identity::privileged()).unwrap();
        let input = OpenRequest::queue(queue, OpenOptions::INPUT_AS_Q_DEF);
        let hobj = engine.open(now, connection, &input).unwrap().hobj;
        let request = GetRequest::new(GetOptions::empty());
        while let Ok(Got::Message(delivery)) = engine.get(now, connection, hobj, &request) {
            let (descriptor, data) = delivery.content();
            let message = Message::decode(&data, pcf::ENCODING, pcf::CCSID).unwrap();
            taken.push((descriptor.correl_id, message));
        }
        engine.disconnect(now, connection);
    });
    taken
}

fn text(text: &str) -> Value {
    Value::Text(text.into())
}

#[test]
fn an_objects_life_is_reported_and_a_failed_command_is_not() {
    let queue_manager = QueueManager::new();
    run(&queue_manager, &["DEFINE QLOCAL(UNSEEN)", "ALTER QMGR CONFIGEV(ENABLED)"]);
    assert_eq!(take(&queue_manager, CONFIGURATION).len(), 2);
    run(&queue_manager, &["DEFINE QLOCAL(Q) MAXDEPTH(1)", "ALTER QLOCAL(Q) MAXDEPTH(2)"]);
    assert!(queue_manager.run("DEFINE QLOCAL(Q)")[0].failure.is_some());
    run(&queue_manager, &["DELETE QLOCAL(Q)"]);

    let events = take(&queue_manager, CONFIGURATION);
    let summary = events.iter().map(|(_, event)| {
        (event.status.reason, event.sequence, event.last, event.get(MQIA_MAX_Q_DEPTH).cloned())
    });
    let depth = |depth| Some(Value::Int(depth));
    let expected = [
        (Reason::CONFIG_CREATE_OBJECT, 1, true, depth(1)),
        (Reason::CONFIG_CHANGE_OBJECT, 1, false, depth(1)),
        (Reason::CONFIG_CHANGE_OBJECT, 2, true, depth(2)),
        (Reason::CONFIG_DELETE_OBJECT, 1, true, depth(2)),
    ];
    assert_eq!(summary.collect::<Vec<_>>(), expected);
    assert!(events[1].0 == events[2].0 && events[0].0 != events[1].0);

    run(&queue_manager, &["ALTER QMGR CONFIGEV(DISABLED)", "DELETE QLOCAL(UNSEEN)"]);
    assert_eq!(take(&queue_manager, CONFIGURATION).len(), 2);
}

#[test]
fn a_refresh_chooses_by_type_name_and_age() {
    let mut queue_manager = QueueManager::new();
    let refused = queue_manager.run("REFRESH QMGR TYPE(CONFIGEV) OBJECT(QMGR)");
    assert_eq!(refused[0].failure, Some(Reason::CF_EVENTS_DISABLED));
    run(&queue_manager, &["DEFINE QLOCAL(A.OLD)", "DEFINE QALIAS(A.ALIAS)"]);
    queue_manager.act("wait 600");
    run(&queue_manager, &["DEFINE QLOCAL(A.NEW)", "ALTER QMGR CONFIGEV(ENABLED)"]);
    take(&queue_manager, CONFIGURATION);
    for (choice, names) in [
        ("OBJECT(QUEUE) NAME(A.*)", &["A.ALIAS", "A.NEW", "A.OLD"][..]),
        ("OBJECT(QLOCAL) NAME(A.*)", &["A.NEW", "A.OLD"]),
        ("OBJECT(QUEUE) INCLINT(5)", &["A.NEW"]),
    ] {
        run(&queue_manager, &[&format!("REFRESH QMGR TYPE(CONFIGEV) {choice}")]);
        let events = take(&queue_manager, CONFIGURATION);
        let found: Vec<_> =
            events.iter().filter_map(|(_, e)| e.get(MQCA_Q_NAME).cloned()).collect();
        assert_eq!(found, names.iter().map(|name| text(name)).collect::<Vec<_>>());
        assert_eq!(events.iter().position(|(_, event)| event.last), Some(names.len() - 1));
    }
}

#[test]
fn nodisplay_leaves_out_inquiries() {
    for (setting, codes) in [
        ("ENABLED", &[MQCMD_CHANGE_Q_MGR, MQCMD_INQUIRE_Q_MGR, MQCMD_CREATE_Q][..]),
        ("NODISPLAY", &[MQCMD_CHANGE_Q_MGR, MQCMD_CREATE_Q]),
        ("DISABLED", &[]),
    ] {
        let queue_manager = QueueManager::new();
        run(&queue_manager, &[&format!("ALTER QMGR CMDEV({setting})"), "DIS QMGR", "DEF QL(Q)"]);
        assert!(queue_manager.run("DELETE QLOCAL(NONE)")[0].failure.is_some());
        let code = |(_, event): (Id, Message)| match event.get(MQGACF_COMMAND_CONTEXT) {
            Some(Value::Group(members)) => members.last().unwrap().value.clone(),
            other => panic!("the context is {other:?}"),
        };
        let found: Vec<_> = take(&queue_manager, COMMAND).into_iter().map(code).collect();
        assert_eq!(found, codes.iter().copied().map(Value::Int).collect::<Vec<_>>());
    }
}

#[test]
fn no_event_holds_a_password() {
    let queue_manager = QueueManager::new();
    run(
        &queue_manager,
        &[
            "ALTER QMGR CMDEV(ENABLED) CONFIGEV(ENABLED)",
            "DEFINE CHANNEL(C) CHLTYPE(CLNTCONN) CONNAME(HOST) PASSWORD('secret1')",
            "ALTER CHANNEL(C) CHLTYPE(CLNTCONN) password , ('secret)2')",
            "REFRESH QMGR TYPE(CONFIGEV) OBJECT(ALL) NAME(C)",
        ],
    );
    let parameters = [
        (MQCACH_CHANNEL_NAME, text("C")),
        (MQIACH_CHANNEL_TYPE, Value::Int(MQCHT_CLNTCONN)),
        (MQCACH_PASSWORD, text("secret3")),
    ];
    let parameters = parameters.map(|(id, value)| Parameter { id, value }).into();
    queue_manager.send(&Message::command(MQCMD_CHANGE_CHANNEL, parameters));
    for (queue, count) in [(COMMAND, 5), (CONFIGURATION, 8)] {
        let events = take(&queue_manager, queue);
        assert_eq!(events.len(), count);
        assert!(!format!("{events:?}").contains("secret"), "{events:?}");
    }
}

#[test]
fn stop_channel_is_an_event() {
    let queue_manager = QueueManager::new();
    run(&queue_manager, &["ALTER QMGR CHLEV(EXCEPTION)", "STOP CHANNEL(SYSTEM.DEF.SVRCONN)"]);
    let [(_, event)] = take(&queue_manager, "SYSTEM.ADMIN.CHANNEL.EVENT").try_into().unwrap();
    assert_eq!(event.status.reason, Reason::CHANNEL_STOPPED_BY_USER);
    assert_eq!(event.get(MQCACH_CHANNEL_NAME), Some(&text("SYSTEM.DEF.SVRCONN")));
}

#[test]
fn a_reset_writes_the_statistics_and_begins_again() {
    let mut queue_manager = QueueManager::new();
    run(&queue_manager, &["DEFINE QLOCAL(Q)", "ALTER QMGR STATMQI(ON)"]);
    queue_manager.act("put Q");
    run(&queue_manager, &["RESET QMGR TYPE(STATISTICS)"; 2]);
    let messages = take(&queue_manager, "SYSTEM.ADMIN.STATISTICS.QUEUE");
    let puts: Vec<_> = messages.iter().filter_map(|(_, one)| one.get(MQIAMO_PUT1S)).collect();
    assert_eq!(puts, [&Value::Ints(vec![1, 0]), &Value::Ints(vec![0, 0])]);
}
