//! PCF messages, as the command server receives and answers them.

use admin::{Inquiry, ObjectType, Query, Subject, pcf};
use mqi::{
    Descriptor, Format, Reason, Status,
    consts::*,
    pcf::{Message, Parameter, Value},
};

use crate::harness::QueueManager;

fn command<const N: usize>(code: i32, parameters: [(i32, Value); N]) -> Message {
    Message::command(code, parameters.map(|(id, value)| Parameter { id, value }).into())
}

fn text(text: &str) -> Value {
    Value::Text(text.into())
}

fn escape_replies(change: impl FnOnce(&mut Descriptor, &mut Message)) -> Vec<Message> {
    let (mut descriptor, data) = admin::escape("DISPLAY CHANNEL(SYSTEM.AUTO.*)");
    let mut message = pcf::decode(&descriptor, &data).unwrap();
    change(&mut descriptor, &mut message);
    QueueManager::new().answer(&descriptor, &message.encode())
}

#[track_caller]
fn check(expected: Reason, change: impl FnOnce(&mut Descriptor, &mut Message)) {
    let replies = escape_replies(change);
    assert_eq!(replies[0].status, Status::failed(expected));
    assert!(replies.last().unwrap().last);
}

#[test]
fn each_object_has_a_reply_and_the_last_is_flagged() {
    let headers: Vec<_> = (escape_replies(|_, _| {}).iter())
        .map(|reply| (reply.message_type, reply.command, reply.sequence, reply.last))
        .collect();
    assert_eq!(
        headers,
        [(MQCFT_RESPONSE, MQCMD_ESCAPE, 1, false), (MQCFT_RESPONSE, MQCMD_ESCAPE, 2, true)]
    );
}

#[test]
fn a_malformed_message_gets_an_error_reply() {
    check(Reason::CF_MD_FORMAT_ERROR, |descriptor, _| descriptor.format = Format::new("MQSTR"));
    check(Reason::CF_CCSID_ERROR, |descriptor, _| descriptor.ccsid = 1200);
    check(Reason::CF_ENCODING_ERROR, |descriptor, _| descriptor.encoding = 0);
    check(Reason::CF_CFH_LENGTH_ERROR, |descriptor, _| descriptor.encoding = 0x111);
    check(Reason::CF_CFH_TYPE_ERROR, |_, message| message.message_type = MQCFT_RESPONSE);
    check(Reason::CF_CFH_VERSION_ERROR, |_, message| message.version = 4);
    check(Reason::CF_CFH_MSG_SEQ_NUMBER_ERR, |_, message| message.sequence = 2);
    check(Reason::CF_CFH_CONTROL_ERROR, |_, message| message.last = false);
    check(Reason::CF_CFH_COMMAND_ERROR, |_, message| message.command = MQCMD_ARCHIVE_LOG);
    check(Reason::CF_CFH_COMMAND_ERROR, |_, message| message.command = MQCMD_NONE);
    check(Reason::CF_PARM_COUNT_TOO_SMALL, |_, message| message.parameters.truncate(1));
    check(Reason::CF_PARM_COUNT_TOO_BIG, |_, message| message.parameters.extend_from_within(..));
    check(Reason::CF_ESCAPE_TYPE_ERROR, |_, message| message.parameters[0].value = Value::Int(2));
}

#[test]
fn pcf_and_mqsc_make_the_same_objects() {
    let (by_pcf, by_mqsc) = (QueueManager::new(), QueueManager::new());
    let local = (MQIA_Q_TYPE, Value::Int(MQQT_LOCAL));
    let sender = (MQIACH_CHANNEL_TYPE, Value::Int(MQCHT_SENDER));
    #[rustfmt::skip]
    let pairs = [
        ("DEFINE QLOCAL(A) MAXDEPTH(7)",
         command(MQCMD_CREATE_Q, [(MQCA_Q_NAME, text("A")), local.clone(), (MQIA_MAX_Q_DEPTH, Value::Int(7))])),
        ("DEFINE QLOCAL(B) LIKE(A)",
         command(MQCMD_COPY_Q, [(MQCACF_FROM_Q_NAME, text("A")), (MQCACF_TO_Q_NAME, text("B")), local.clone()])),
        ("ALTER QLOCAL(B) DESCR('b')",
         command(MQCMD_CHANGE_Q, [(MQCA_Q_NAME, text("B")), local, (MQCA_Q_DESC, text("b"))])),
        ("DELETE QLOCAL(A)", command(MQCMD_DELETE_Q, [(MQCA_Q_NAME, text("A"))])),
        ("ALTER QMGR DEADQ(B)", command(MQCMD_CHANGE_Q_MGR, [(MQCA_DEAD_LETTER_Q_NAME, text("B"))])),
        ("DEFINE CHANNEL(C) CHLTYPE(SDR) CONNAME(H) XMITQ(B) MSGEXIT(E)",
         command(MQCMD_CREATE_CHANNEL, [
             (MQCACH_CHANNEL_NAME, text("C")), sender, (MQCACH_CONNECTION_NAME, text("H")),
             (MQCACH_XMIT_Q_NAME, text("B")), (MQCACH_MSG_EXIT_NAME, text("E")),
         ])),
        ("STOP CHANNEL(C)", command(MQCMD_STOP_CHANNEL, [(MQCACH_CHANNEL_NAME, text("C"))])),
        ("SET AUTHREC PROFILE(B) OBJTYPE(QUEUE) GROUP(G) AUTHADD(PUT)",
         command(MQCMD_SET_AUTH_REC, [
             (MQCACF_AUTH_PROFILE_NAME, text("B")), (MQIACF_OBJECT_TYPE, Value::Int(MQOT_Q)),
             (MQCACF_GROUP_ENTITY_NAMES, Value::Texts(vec!["G".into()])),
             (MQIACF_AUTH_ADD_AUTHS, Value::Ints(vec![MQAUTH_OUTPUT])),
         ])),
    ];
    for (mqsc, message) in pairs {
        let before = by_mqsc.definitions();
        assert_eq!(by_mqsc.run(mqsc)[0].failure, None, "{mqsc}");
        assert_eq!(by_pcf.send(&message)[0].status, Status::OK, "{mqsc}");
        assert!(
            by_mqsc.definitions() != before && by_pcf.definitions() == by_mqsc.definitions(),
            "{mqsc}"
        );
    }
}

#[test]
fn a_failure_names_its_parameter_and_is_followed_by_a_summary() {
    let create = |extra: (i32, Value)| {
        let local = (MQIA_Q_TYPE, Value::Int(MQQT_LOCAL));
        let id = extra.0;
        let replies = QueueManager::new()
            .send(&command(MQCMD_CREATE_Q, [(MQCA_Q_NAME, text("A")), local, extra]));
        assert_eq!(replies[0].get(MQIACF_PARAMETER_ID), Some(&Value::Int(id)));
        assert_eq!((replies[1].status.reason, replies[1].last), (Reason::CF_COMMAND_FAILED, true));
        replies[0].status.reason
    };
    assert_eq!(create((MQIA_DEF_PRIORITY, Value::Int(10))), Reason::CF_ATTR_VALUE_ERROR);
    assert_eq!(create((MQIA_CURRENT_Q_DEPTH, Value::Int(1))), Reason::CF_CFIN_PARM_ID_ERROR);
    assert_eq!(create((MQIA_MAX_Q_DEPTH, text("1"))), Reason::CF_CFST_PARM_ID_ERROR);
    assert_eq!(create((MQCA_Q_NAME, text("B"))), Reason::CF_CFST_DUPLICATE_PARM);
    assert_eq!(create((MQCA_Q_DESC, text("one\nDELETE"))), Reason::CF_ATTR_VALUE_ERROR);
}

#[test]
fn an_inquiry_filters_and_selects() {
    let queue_manager = QueueManager::new();
    queue_manager.run("DEFINE QLOCAL(A.1) MAXDEPTH(1)");
    queue_manager.run("DEFINE QLOCAL(A.2) MAXDEPTH(2)");
    let wanted = Value::Ints(vec![MQIA_CURRENT_Q_DEPTH, MQCA_STORAGE_CLASS]);
    let filter = (MQIA_MAX_Q_DEPTH, Value::IntFilter(MQCFOP_GREATER, 1));
    let inquiry =
        command(MQCMD_INQUIRE_Q, [(MQCA_Q_NAME, text("A.*")), (MQIACF_Q_ATTRS, wanted), filter]);
    let [reply] = &queue_manager.send(&inquiry)[..] else { panic!("one queue matches") };
    let ids: Vec<_> = reply.parameters.iter().map(|parameter| parameter.id).collect();
    assert_eq!(ids, [MQCA_Q_NAME, MQIA_Q_TYPE, MQIA_CURRENT_Q_DEPTH, MQIA_MAX_Q_DEPTH]);
    assert_eq!(reply.get(MQCA_Q_NAME), Some(&text("A.2")));
}

#[test]
fn names_come_in_one_reply_even_if_there_are_none() {
    let names = |pattern| {
        let replies = QueueManager::new()
            .send(&command(MQCMD_INQUIRE_PROCESS_NAMES, [(MQCA_PROCESS_NAME, text(pattern))]));
        assert_eq!((replies.len(), replies[0].status), (1, Status::OK));
        replies[0].get(MQCACF_PROCESS_NAMES).cloned().unwrap()
    };
    assert_eq!(names("*"), Value::Texts(vec!["SYSTEM.DEFAULT.PROCESS".into()]));
    assert_eq!(names("NONE*"), Value::Texts(Vec::new()));
}

#[test]
fn every_inquiry_gives_through_pcf_what_it_gives_directly() {
    let mut queue_manager = QueueManager::new();
    queue_manager.run("SET AUTHREC OBJTYPE(QMGR) GROUP(G) AUTHADD(CONNECT)");
    queue_manager.run("DEFINE SUB(S) TOPICSTR('a/b') DESTCLAS(MANAGED)");
    queue_manager.run("DEFINE CHANNEL(C) CHLTYPE(CLUSRCVR) CLUSTER(K)");
    queue_manager.run("STOP CHANNEL(C)");
    queue_manager.run("START LISTENER");
    queue_manager.run("DEFINE SERVICE(V) SERVTYPE(SERVER) STARTCMD(X)");
    queue_manager.run("START SERVICE(V)");
    queue_manager.act("open a/b");
    let objects = ObjectType::all().iter().map(Subject::Objects);
    for subject in objects.chain(Inquiry::all().iter().map(Subject::Status)) {
        let mut query =
            Query::new(subject, if subject.keyword() == "TPSTATUS" { "#" } else { "*" }).unwrap();
        if subject.keyword() == "ENTAUTH" {
            query.choose(MQCACF_ENTITY_NAME, "app".into());
            query.choose(MQIACF_OBJECT_TYPE, MQOT_Q_MGR.into());
        }
        let Ok(admin::Outcome::Found { rows, .. }) =
            admin::Command::Display(query.clone()).execute(&queue_manager, &queue_manager.caller)
        else {
            panic!("{} finds nothing", subject.keyword());
        };
        let by_ids = |row: admin::Row| {
            Vec::from_iter(row.values.into_iter().map(|(a, v)| (a.id, v)).filter(|(id, _)| *id > 0))
        };
        let replies = queue_manager.send(&pcf::inquiry(&query)).into_iter();
        let sent: Vec<_> = replies.map(|reply| by_ids(pcf::row(subject, reply))).collect();
        assert_eq!(sent, Vec::from_iter(rows.into_iter().map(by_ids)), "{}", subject.keyword());
    }
}

#[test]
fn times_are_shown_in_the_zone_of_the_host() {
    let mut queue_manager = QueueManager::new();
    queue_manager.zone = jiff::tz::TimeZone::fixed(jiff::tz::offset(-5));
    for command in ["DISPLAY QMGR ALTDATE ALTTIME", "DISPLAY QMSTATUS STARTDA STARTTI"] {
        let text = &queue_manager.run(command)[0].text;
        assert!(text.contains("(2026-01-01)") && text.contains("(22.04.05)"), "{text}");
    }
}

#[test]
fn the_reply_to_a_huge_faulty_command_fits_the_smallest_reply_queue() {
    let huge = "X".repeat(30_000);
    for command in [
        huge.repeat(2),
        format!("DEFINE QLOCAL({huge})"),
        format!("ALTER QMGR {huge}"),
        format!("ALTER QMGR DESCR('{huge}') NONSENSE"),
        format!("DISPLAY QUEUE(*) WHERE({huge} EQ 1)"),
        format!("DEFINE CHANNEL(A) CHLTYPE({huge})"),
        format!("DISPLAY SUB({huge})"),
    ] {
        let [reply] = &QueueManager::new().run(&command)[..] else { panic!("one reply is due") };
        assert!(reply.failure.is_some() && reply.text.len() < 4000, "{:.200}", reply.text);
    }
}
