//! What a put checks and fills in.

use bytes::Bytes;
use engine::*;
use mqi::{PutOptions as P, consts::*, *};
use objects::{Kind, Object};

use crate::rig::*;

#[test]
fn a_bad_put_gives_its_reason_and_changes_nothing() {
    let mut rig = Rig::new([local("Q").with(MQIA_MAX_MSG_LENGTH, 4)]);
    let app = rig.app("Q");
    let plain = Descriptor::default;
    for (mut descriptor, options, text, reason) in [
        (plain(), P::SYNCPOINT | P::NO_SYNCPOINT, "", Reason::OPTIONS_ERROR),
        (plain(), P::NO_CONTEXT | P::DEFAULT_CONTEXT, "", Reason::OPTIONS_ERROR),
        (plain(), P::SET_ALL_CONTEXT, "", Reason::NOT_OPEN_FOR_SET_ALL),
        (plain(), P::PASS_ALL_CONTEXT, "", Reason::NOT_OPEN_FOR_PASS_ALL),
        (plain(), P::SYNCPOINT, "12345", Reason::MSG_TOO_BIG_FOR_Q),
        (Descriptor { priority: -2, ..plain() }, P::empty(), "", Reason::PRIORITY_ERROR),
        (Descriptor { expiry: 0, ..plain() }, P::empty(), "", Reason::EXPIRY_ERROR),
        (Descriptor { persistence: 3, ..plain() }, P::empty(), "", Reason::PERSISTENCE_ERROR),
        (Descriptor { msg_type: 0, ..plain() }, P::empty(), "", Reason::MSG_TYPE_ERROR),
        (Descriptor { feedback: -1, ..plain() }, P::empty(), "", Reason::FEEDBACK_ERROR),
        (
            Descriptor { msg_type: MQMT_REQUEST, ..plain() },
            P::empty(),
            "",
            Reason::MISSING_REPLY_TO_Q,
        ),
    ] {
        assert_eq!(rig.put_with(app, &mut descriptor, options, text), Err(reason));
    }
    assert_eq!((rig.depth("Q"), rig.engine.commit(rig.now, app.connection)), (0, Status::OK));
}

#[test]
fn the_default_context_replaces_the_callers() {
    let mut rig = Rig::new([local("Q")]);
    let app = rig.app("Q");
    rig.now = Time(1_798_761_599_987);
    let mut put = Descriptor { user_identifier: "mqm".into(), ..Descriptor::default() };
    rig.put_with(app, &mut put, P::empty(), "x").unwrap();
    let context =
        format!("{} {} {} {}", put.user_identifier, put.put_appl_name, put.put_date, put.put_time);
    assert_eq!(context, "app tests 20261231 23595998");
    assert!(put.msg_id.0.starts_with(b"AMQ QM1         "));
}

#[test]
fn context_passes_from_the_last_message_got() {
    let mut rig = Rig::new([local("IN"), local("OUT")]);
    let connection = rig.connect();
    let all = EVERYTHING | OpenOptions::SAVE_ALL_CONTEXT | OpenOptions::SET_ALL_CONTEXT;
    let [input, output] = ["IN", "OUT"].map(|name| rig.open_on(connection, name, all).unwrap());
    let pass = |rig: &mut Rig| {
        let (mut descriptor, data) = (Descriptor::default(), Bytes::new());
        let options = P::PASS_ALL_CONTEXT;
        let request =
            PutRequest { context: input.hobj, ..PutRequest::new(&mut descriptor, options, data) };
        rig.engine.put(rig.now, connection, output.hobj, request).map(|_| descriptor)
    };
    let mut original = Descriptor { user_identifier: "alice".into(), ..Descriptor::default() };
    rig.put_with(input, &mut original, P::SET_ALL_CONTEXT, "x").unwrap();
    assert_eq!(pass(&mut rig), Err(Reason::CONTEXT_NOT_AVAILABLE));
    rig.get(input, GetOptions::empty()).unwrap();
    let passed = pass(&mut rig).unwrap();
    assert_eq!((passed.user_identifier, passed.put_date), ("alice".into(), Chars::BLANK));
}

#[test]
fn a_unit_of_work_stops_growing_at_maxumsgs() {
    let limit = Object::new(Kind::QueueManager, "QM1").with(MQIA_MAX_UNCOMMITTED_MSGS, 2);
    let mut rig = Rig::new([local("Q"), limit]);
    let app = rig.app("Q");
    (0..3).for_each(|_| rig.put(app, persistent(), "x"));
    let results = [(); 3].map(|()| rig.get(app, GetOptions::SYNCPOINT).err());
    assert_eq!(results, [None, None, Some(Reason::SYNCPOINT_LIMIT_REACHED)]);
    rig.engine.disconnect(rig.now, app.connection);
    assert_eq!(rig.depth("Q"), 1, "MQDISC commits");
}

#[test]
fn an_unseen_failure_of_a_persistent_put_spoils_the_commit() {
    let mut rig = Rig::new([local("Q").with(MQIA_MAX_Q_DEPTH, 1)]);
    let app = rig.app("Q");
    for _ in 0..2 {
        _ = rig.put_with(app, &mut persistent(), P::SYNCPOINT | P::ASYNC_RESPONSE, "x");
    }
    assert_eq!(rig.engine.commit(rig.now, app.connection).reason, Reason::BACKED_OUT);
    assert_eq!(rig.depth("Q"), 0);
    let (status, object) = (Status::failed(Reason::Q_FULL), "Q".into());
    let expected = AsyncPuts { status, object, succeeded: 1, warned: 0, failed: 1 };
    assert_eq!(rig.engine.take_async_puts(app.connection), expected);
    assert_eq!(rig.engine.take_async_puts(app.connection), AsyncPuts::default());
}

#[test]
fn a_failed_non_persistent_put_does_not_spoil_the_commit() {
    let mut rig = Rig::new([local("Q").with(MQIA_MAX_Q_DEPTH, 1)]);
    let app = rig.app("Q");
    for _ in 0..2 {
        _ = rig.put_with(app, &mut Descriptor::default(), P::SYNCPOINT | P::ASYNC_RESPONSE, "x");
    }
    assert_eq!((rig.engine.commit(rig.now, app.connection), rig.depth("Q")), (Status::OK, 1));
}

#[test]
fn mqput1_makes_no_dynamic_queue_and_a_reply_queue_need_not_exist() {
    let mut rig = Rig::furnished([local("Q")]);
    let connection = rig.connect();
    let refusals = ["TEMPORARY", "Q"].map(|name| {
        let mut descriptor = Descriptor { reply_to_q: "MISSING".into(), ..persistent() };
        let request = PutRequest::new(&mut descriptor, P::empty(), Bytes::new());
        rig.engine
            .put1(rig.now, connection, &OpenRequest::queue(name, OpenOptions::OUTPUT), request)
            .err()
    });
    assert_eq!(refusals, [Some(Reason::Q_TYPE_ERROR), None]);
    assert_eq!(rig.take_all("Q")[0].0.reply_to_q_mgr.text(), "QM1");
}

#[test]
fn every_report_option_needs_a_reply_queue() {
    let mut rig = Rig::new([local("Q")]);
    let app = rig.app("Q");
    for report in [MQRO_EXCEPTION, MQRO_EXPIRATION, MQRO_COA, MQRO_COD, MQRO_PAN, MQRO_NAN] {
        let refused = rig.put_with(app, &mut Descriptor { report, ..persistent() }, P::empty(), "");
        assert_eq!(refused, Err(Reason::MISSING_REPLY_TO_Q), "{report:#x}");
    }
}

#[test]
fn a_put_to_a_full_queue_is_never_dead_lettered() {
    let mut rig = Rig::furnished([local("Q").with(MQIA_MAX_Q_DEPTH, 0)]);
    rig.use_dead_letter_queue();
    let app = rig.app("Q");
    assert_eq!((rig.send(app, P::empty(), "x"), rig.depth("DLQ")), (Err(Reason::Q_FULL), 0));
}

#[test]
fn a_commit_or_a_disconnection_that_backs_out_is_a_warning() {
    let endings: [fn(&mut Rig, ConnectionId) -> Status; 2] = [
        |rig, connection| rig.engine.commit(rig.now, connection),
        |rig, connection| rig.engine.disconnect(rig.now, connection).0,
    ];
    for end in endings {
        let mut rig = Rig::new([local("Q").with(MQIA_MAX_Q_DEPTH, 1)]);
        let app = rig.app("Q");
        for _ in 0..2 {
            _ = rig.send(app, P::SYNCPOINT | P::ASYNC_RESPONSE, "x");
        }
        assert_eq!(end(&mut rig, app.connection), Status::warning(Reason::BACKED_OUT));
        assert_eq!(rig.depth("Q"), 0);
    }
}
