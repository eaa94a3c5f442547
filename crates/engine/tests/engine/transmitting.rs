//! Names that lead to other queue managers, and the batches of channels.

use engine::*;
use mqi::{
    Descriptor, GetOptions, MessageFlags, Name, OpenOptions, PutOptions, Reason,
    consts::*,
    headers::{Content, TransmissionHeader},
};
use objects::{Kind, Object};

use crate::rig::*;

fn transmission(name: &str) -> Object {
    local(name).with(MQIA_USAGE, MQUS_TRANSMISSION)
}

fn remote(name: &str, queue: &str, queue_manager: &str, through: &str) -> Object {
    (Object::new(Kind::RemoteQueue, name).with(MQCA_REMOTE_Q_NAME, queue))
        .with(MQCA_REMOTE_Q_MGR_NAME, queue_manager)
        .with(MQCA_XMIT_Q_NAME, through)
}

fn writer(rig: &mut Rig, name: &str) -> App {
    let connection = rig.connect();
    rig.open_on(connection, name, OpenOptions::OUTPUT).unwrap()
}

/// The next message on a transmission queue: its own descriptor, its header and its data.
fn next(rig: &mut Rig, queue: &str) -> (Descriptor, TransmissionHeader, Vec<u8>) {
    let app = rig.app(queue);
    let (outer, whole) =
        delivery(rig.request(app, &GetRequest::new(GetOptions::empty()))).unwrap().content();
    let (header, data) = TransmissionHeader::take(Content::of(&outer), &whole).unwrap();
    (outer, header, data.to_vec())
}

#[test]
fn names_resolve_to_a_transmission_queue_or_say_why_not() {
    let objects = [
        local("Q"),
        transmission("QM2"),
        transmission("X"),
        remote("NAMESAKE", "T", "QM2", ""),
        remote("CHOSEN", "T", "QM2", "X"),
        remote("ALIASED", "T", "FAR", ""),
        remote("FAR", "", "QM3", "X"),
        remote("ME", "", "QM1", "X"),
        remote("SELF", "T", "QM1", "X"),
        remote("LOST", "T", "QM2", "MISSING"),
        remote("PLAIN", "T", "QM2", "Q"),
        remote("ODD", "T", "QM2", "A"),
        remote("PING", "", "PONG", ""),
        remote("PONG", "", "PING", ""),
        alias("A", "ALIASED"),
    ];
    let check = |rig: &Rig, (name, queue_manager): (&str, &str), expected: Result<&str, Reason>| {
        let request = OpenRequest {
            queue_manager: queue_manager.into(),
            ..OpenRequest::queue(name, OpenOptions::OUTPUT)
        };
        let found = rig.engine.trace(rig.now, &request, false).map(|trace| {
            let holder = &trace.definitions.last().unwrap().name;
            match trace.terminus {
                Terminus::Remote { queue, queue_manager, .. } => {
                    format!("{queue} at {queue_manager} by {holder}")
                }
                _ => holder.clone(),
            }
        });
        assert_eq!(
            found.as_deref().map_err(|reason| *reason),
            expected,
            "{name} at {queue_manager}"
        );
    };
    let rig = Rig::new(objects.clone());
    for (names, expected) in [
        (("NAMESAKE", ""), Ok("T at QM2 by QM2")),
        (("CHOSEN", "QM1"), Ok("T at QM2 by X")),
        (("A", "ME"), Ok("T at QM3 by X")),
        (("ANY", "QM2"), Ok("ANY at QM2 by QM2")),
        (("ANY", "FAR"), Ok("ANY at QM3 by X")),
        (("Q", "ME"), Ok("Q")),
        (("ANY", "OTHER"), Err(Reason::UNKNOWN_REMOTE_Q_MGR)),
        (("ANY", "CHOSEN"), Err(Reason::UNKNOWN_REMOTE_Q_MGR)),
        (("ANY", "PING"), Err(Reason::UNKNOWN_REMOTE_Q_MGR)),
        (("SELF", ""), Err(Reason::UNKNOWN_REMOTE_Q_MGR)),
        (("FAR", ""), Err(Reason::REMOTE_Q_NAME_ERROR)),
        (("LOST", ""), Err(Reason::UNKNOWN_XMIT_Q)),
        (("PLAIN", ""), Err(Reason::XMIT_Q_USAGE_ERROR)),
        (("ODD", ""), Err(Reason::XMIT_Q_TYPE_ERROR)),
    ] {
        check(&rig, names, expected);
    }
    for (default, expected) in [
        ("X", Ok("ANY at OTHER by X")),
        ("MISSING", Err(Reason::UNKNOWN_DEF_XMIT_Q)),
        ("A", Err(Reason::DEF_XMIT_Q_TYPE_ERROR)),
        ("Q", Err(Reason::DEF_XMIT_Q_USAGE_ERROR)),
    ] {
        let rig = Rig::of(queue_manager().with(MQCA_DEF_XMIT_Q_NAME, default), objects.clone());
        check(&rig, ("ANY", "OTHER"), expected);
    }
}

#[test]
fn a_message_keeps_its_descriptor_behind_a_header_with_the_first_definitions_defaults() {
    let mut rig = Rig::new([
        transmission("QM2"),
        remote("R", "T", "QM2", "").with(MQIA_DEF_PRIORITY, 2),
        alias("A", "R").with(MQIA_DEF_PRIORITY, 6),
        remote("ANSWERS", "REPLIES", "QM1.FAST", ""),
    ]);
    let app = writer(&mut rig, "A");
    let msg_flags = MessageFlags::MSG_IN_GROUP.bits();
    let mut sent =
        Descriptor { reply_to_q: "ANSWERS".into(), report: MQRO_COA, msg_flags, ..persistent() };
    let put = rig.put_with(app, &mut sent, PutOptions::empty(), "x").unwrap();
    assert_eq!((put.resolved, put.remote), ("T".into(), Some("QM2".into())));
    let (outer, TransmissionHeader { descriptor: inner, .. }, data) = next(&mut rig, "QM2");
    assert_eq!((outer.correl_id, outer.report, outer.priority), (sent.msg_id, 0, 6));
    assert_eq!(
        (inner.msg_id, inner.group_id, inner.report, data),
        (sent.msg_id, sent.group_id, MQRO_COA, b"x".into())
    );
    assert_eq!([inner.reply_to_q, inner.reply_to_q_mgr], ["REPLIES", "QM1.FAST"].map(Name::new));

    let inhibited = remote("R", "T", "QM2", "").with(MQIA_INHIBIT_PUT, MQQA_PUT_INHIBITED);
    rig.engine.define(rig.now, inhibited, false).unwrap();
    assert_eq!(rig.put_with(app, &mut sent, PutOptions::empty(), "x"), Err(Reason::PUT_INHIBITED));
    rig.engine.define(rig.now, remote("R", "OTHER", "QM2", ""), true).unwrap();
    assert_eq!(rig.put_with(app, &mut sent, PutOptions::empty(), "x"), Err(Reason::OBJECT_CHANGED));
}

#[test]
fn a_message_is_cut_to_fit_with_its_headers_and_reports_its_expiry_without_them() {
    let mut rig = Rig::new([
        transmission("QM2").with(MQIA_MAX_MSG_LENGTH, 600),
        remote("R", "T", "QM2", ""),
        local("REPLY"),
    ]);
    let (app, long) = (writer(&mut rig, "R"), "x".repeat(200));
    assert_eq!(
        rig.put_with(app, &mut persistent(), PutOptions::empty(), &long),
        Err(Reason::MSG_TOO_BIG_FOR_Q)
    );
    rig.put(app, Descriptor { msg_flags: MQMF_SEGMENTATION_ALLOWED, ..persistent() }, &long);
    let parts = [(); 3]
        .map(|()| next(&mut rig, "QM2"))
        .map(|(_, header, data)| (header.descriptor.offset, data.len()));
    assert_eq!(parts, [(0, 96), (96, 96), (192, 8)]);

    let report = MQRO_EXPIRATION_WITH_FULL_DATA;
    rig.put(
        app,
        Descriptor { expiry: 1, report, reply_to_q: "REPLY".into(), ..persistent() },
        "late",
    );
    rig.pass(200);
    rig.sweep();
    let replies = rig.app("REPLY");
    assert_eq!(rig.drain(replies), ["late"]);
}

#[test]
fn naming_another_queue_manager_takes_a_right_on_its_transmission_queue() {
    let mut rig = Rig::new([transmission("QM2"), local("Q")]);
    let stranger = Identity {
        principal: Principal { user: "app".into(), groups: Vec::new() },
        ..Identity::default()
    };
    assert_eq!(
        rig.engine.demand_put_to(&stranger.into(), (&"Q".into(), &"QM2".into())),
        Err(Reason::NOT_AUTHORIZED)
    );
    assert_eq!(rig.engine.take_refusals()[0].profile, "QM2");
}

#[test]
fn a_batch_in_doubt_is_hidden_from_everybody_until_it_is_resolved() {
    for_each_recovery(|recovery| {
        for (committed, left) in [(true, &["3"][..]), (false, &["1", "2", "3"])] {
            let mut rig = Rig::new([transmission("X")]);
            let (app, key, mark) =
                (rig.app("X"), ChannelKey::sender("C"), Mark { sequence: 2, luwid: 9 });
            ["1", "2", "3"].into_iter().for_each(|text| rig.put(app, persistent(), text));
            rig.engine.claim_channel(rig.now, app.connection, &key).unwrap();
            (0..2).for_each(|_| _ = rig.get(app, GetOptions::SYNCPOINT).unwrap());
            rig.engine.prepare_batch(app.connection, &key, mark, 2).unwrap();
            rig.engine.abandon(rig.now, app.connection);
            rig.restart_from(recovery);
            let app = rig.app("X");
            assert_eq!(rig.get(app, GetOptions::BROWSE_FIRST).as_deref(), Ok("3"));
            assert_eq!(rig.engine.in_doubt(), [], "it is no transaction manager's");
            rig.engine.resolve_batch(rig.now, &key, committed);
            rig.restart_from(recovery);
            let (app, saved) = (rig.app("X"), rig.engine.saved_channel(&key));
            assert_eq!(rig.drain(app), left);
            assert_eq!((saved.doubt, saved.committed == mark), (None, committed));
        }
    });
}

#[test]
fn an_end_waits_for_a_write_of_its_own_before_it_says_where_it_stands() {
    let (mut rig, key) = (Rig::new([]), ChannelKey::sender("C"));
    for connection in [rig.connect(), rig.connect()] {
        let before = rig.engine.forced();
        rig.engine.claim_channel(rig.now, connection, &key).unwrap();
        assert!(rig.engine.forced() > before);
    }
}

#[test]
fn a_receiver_that_has_been_replaced_commits_nothing() {
    let mut rig = Rig::new([local("Q")]);
    let (old, new) = (rig.app("Q"), rig.app("Q"));
    let key = ChannelKey { channel: "C".into(), partner: "QM2".into() };
    let receive = |rig: &mut Rig, app: App, text| {
        rig.put_with(app, &mut persistent(), PutOptions::SYNCPOINT, text).unwrap();
        rig.engine
            .commit_batch(rig.now, app.connection, &key, |saved| saved.committed.sequence += 1)
            .map(drop)
    };
    [old, new]
        .into_iter()
        .for_each(|app| rig.engine.claim_channel(rig.now, app.connection, &key).unwrap());
    assert_eq!(receive(&mut rig, old, "late"), Err(Reason::OBJECT_IN_USE));
    assert_eq!(receive(&mut rig, new, "again"), Ok(()));
    rig.restart();
    let app = rig.app("Q");
    assert_eq!(
        (rig.drain(app), rig.engine.saved_channel(&key).committed.sequence),
        (vec!["again".to_owned()], 1)
    );
}

/// An MQRFH2 with no folders, which says that it has so many bytes and what follows it.
fn empty_rfh2(length: i32, format: &str) -> Vec<u8> {
    let numbers = [2, length, MQENC_NATIVE, 1208].map(i32::to_ne_bytes).concat();
    let last = [0, 1208].map(i32::to_ne_bytes).concat();
    [&b"RFH "[..], &numbers, format.as_bytes(), &last].concat()
}

#[test]
fn a_channel_brings_neither_broken_properties_nor_a_trigger_message_behind_them() {
    let mut rig = Rig::new([local("Q")]);
    let connection = rig.connect();
    for (length, behind, expected) in [
        (36, MQFMT_STRING, Ok(())),
        (36, MQFMT_TRIGGER, Err(Reason::NOT_AUTHORIZED)),
        (400, MQFMT_STRING, Err(Reason::RFH_ERROR)),
    ] {
        let descriptor = Descriptor { format: MQFMT_RF_HEADER_2.into(), ..Descriptor::default() };
        let header = TransmissionHeader {
            remote_q_name: "Q".into(),
            remote_q_mgr_name: Name::BLANK,
            descriptor,
        };
        let data = empty_rfh2(length, behind).into();
        let arrival = &mut Arrival { header, data, syncpoint: false };
        assert_eq!(rig.engine.put_arrival(rig.now, connection, arrival, None, true), expected);
    }
}
