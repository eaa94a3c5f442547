//! Arrival, delivery, expiry and exception reports.

use engine::*;
use mqi::{GetOptions as G, PutOptions as P, consts::*, *};

use crate::{rig::*, steps::*};

fn new() -> (Rig, App) {
    let mut rig = Rig::furnished([local("Q"), local("REPLY")]);
    let app = rig.app("Q");
    (rig, app)
}

fn feedback(rig: &mut Rig) -> Vec<i32> {
    rig.take_all("REPLY").iter().map(|(report, _)| report.feedback).collect()
}

#[test]
fn a_report_is_the_queue_managers_own_message_about_the_original() {
    let (mut rig, app) = new();
    let original = |report| Descriptor {
        msg_id: id(1),
        correl_id: id(2),
        priority: 7,
        expiry: 50,
        ..asking(MQRO_COA | report)
    };
    rig.put(app, original(0), "x");
    rig.put(
        app,
        original(MQRO_PASS_MSG_ID | MQRO_PASS_CORREL_ID | MQRO_PASS_DISCARD_AND_EXPIRY),
        "x",
    );
    let [(plain, _), (passed, _)] = rig.take_all("REPLY").try_into().unwrap();
    let expected = Descriptor {
        msg_type: MQMT_REPORT,
        report: MQRO_NONE,
        feedback: MQFB_COA,
        correl_id: id(1),
        priority: 7,
        persistence: MQPER_PERSISTENT,
        expiry: MQEI_UNLIMITED,
        reply_to_q: Name::BLANK,
        reply_to_q_mgr: "QM1".into(),
        put_appl_type: MQAT_QMGR,
        put_appl_name: "QM1".into(),
        ..plain.clone()
    };
    assert_eq!(plain, expected);
    assert!(plain.msg_id.0.starts_with(b"AMQ QM1"));
    assert_eq!((passed.msg_id, passed.correl_id, passed.expiry), (id(1), id(2), 50));
}

#[test]
fn a_report_carries_no_data_a_hundred_bytes_or_all() {
    let (mut rig, app) = new();
    for report in [MQRO_COD, MQRO_COD_WITH_DATA, MQRO_COD_WITH_FULL_DATA] {
        rig.put(app, asking(report), &"x".repeat(150));
    }
    rig.drain(app);
    let sizes = rig
        .take_all("REPLY")
        .into_iter()
        .map(|(report, data)| (data.len(), report.original_length));
    assert_eq!(Vec::from_iter(sizes), [(0, 150), (100, 150), (150, 150)]);
}

#[test]
fn arrival_and_delivery_reports_share_the_fate_of_their_unit_of_work() {
    for_each_recovery(|recovery| {
        let (mut rig, app) = new();
        let put = |rig: &mut Rig| {
            rig.put_with(app, &mut asking(MQRO_COA | MQRO_COD), P::SYNCPOINT, "x").unwrap()
        };
        put(&mut rig);
        assert_eq!(feedback(&mut rig), []);
        rig.backout(app);
        put(&mut rig);
        rig.commit(app);
        rig.get(app, G::BROWSE_FIRST).unwrap();
        rig.get(app, G::SYNCPOINT).unwrap();
        rig.restart_from(recovery);
        assert_eq!(feedback(&mut rig), [MQFB_COA]);
        assert_eq!(rig.texts("Q"), ["x"]);
        rig.restart_from(recovery);
        assert_eq!(feedback(&mut rig), [MQFB_COD]);
    });
}

#[test]
fn an_expiry_report_is_made_once_at_the_discard_and_outside_the_getters_unit() {
    for_each_recovery(|recovery| {
        let (mut rig, app) = new();
        for _ in 0..2 {
            rig.put(app, Descriptor { expiry: 1, ..asking(MQRO_EXPIRATION | MQRO_COD) }, "x");
            rig.put(app, persistent(), "lasting");
        }
        rig.pass(100);
        rig.restart_from(recovery);
        assert_eq!(feedback(&mut rig), []);
        let app = rig.app("Q");
        assert_eq!(rig.get(app, G::SYNCPOINT).unwrap(), "lasting");
        rig.backout(app);
        assert_eq!(rig.depth("REPLY"), 1);
        rig.sweep();
        rig.restart_from(recovery);
        rig.sweep();
        assert_eq!(feedback(&mut rig), [MQFB_EXPIRATION; 2]);
    });
}

#[test]
fn reports_count_against_maxumsgs() {
    let (mut rig, app) = new();
    rig.define(queue_manager().with(MQIA_MAX_UNCOMMITTED_MSGS, 2)).unwrap();
    rig.put_with(app, &mut asking(MQRO_COA), P::SYNCPOINT, "x").unwrap();
    assert_eq!(rig.send(app, P::SYNCPOINT, "x"), Err(Reason::SYNCPOINT_LIMIT_REACHED));
}

#[test]
fn a_report_with_nowhere_to_go_is_dead_lettered_or_dropped_and_the_put_stands() {
    let (mut rig, app) = new();
    let to = |queue: &str| Descriptor { reply_to_q: queue.into(), ..asking(MQRO_COA_WITH_DATA) };
    rig.put(app, to("MISSING"), "dropped");
    rig.use_dead_letter_queue();
    rig.define(local(COMMAND_QUEUE)).unwrap();
    rig.put(app, to("MISSING"), "kept");
    rig.put(app, to(COMMAND_QUEUE), "command");
    assert_eq!(
        rig.dead_letters(),
        ["2085 MISSING kept", "2035 SYSTEM.ADMIN.COMMAND.QUEUE command"]
    );
    assert_eq!(rig.depth("Q"), 3);
}

#[test]
fn a_publication_is_reported_for_each_copy_and_a_failed_local_put_not_at_all() {
    let (mut rig, app) = new();
    rig.use_dead_letter_queue();
    let (publisher, asks) = (rig.publisher("a"), || asking(MQRO_COD | MQRO_EXCEPTION));
    rig.put(publisher, asks(), "unheard");
    rig.define(subscription("S", "a", "Q")).unwrap();
    rig.alter("Q", MQIA_INHIBIT_PUT, MQQA_PUT_INHIBITED);
    assert_eq!(rig.put_with(app, &mut asks(), P::empty(), "x"), Err(Reason::PUT_INHIBITED));
    let listeners = [rig.listen("a"), rig.listen("a")];
    rig.put(publisher, asks(), "x");
    assert_eq!(listeners.map(|listener| rig.drain(listener)), [["x"], ["x"]]);
    assert_eq!(feedback(&mut rig), [Reason::PUT_INHIBITED.0, MQFB_COD, MQFB_COD]);
}

#[test]
fn a_transmission_queue_is_neither_arrival_nor_delivery() {
    let mut rig = Rig::new([local("Q").with(MQIA_USAGE, MQUS_TRANSMISSION), local("REPLY")]);
    let app = rig.app("Q");
    rig.put(app, asking(MQRO_COA | MQRO_COD), "x");
    assert_eq!((rig.drain(app).len(), rig.depth("REPLY")), (1, 0));
}

#[test]
fn a_delivery_report_counts_against_maxumsgs_and_an_expiry_report_does_not() {
    let (mut rig, app) = new();
    rig.define(queue_manager().with(MQIA_MAX_UNCOMMITTED_MSGS, 3)).unwrap();
    rig.put(app, Descriptor { expiry: 1, ..asking(MQRO_EXPIRATION) }, "expiring");
    [MQRO_COD, 0, 0].into_iter().for_each(|report| rig.put(app, asking(report), "x"));
    rig.pass(100);
    let refusals = [(); 3].map(|()| rig.get(app, G::SYNCPOINT).err());
    assert_eq!(refusals, [None, None, Some(Reason::SYNCPOINT_LIMIT_REACHED)]);
}

#[test]
fn a_report_with_data_keeps_the_properties() {
    let (mut rig, app) = new();
    let mut descriptor = asking(MQRO_COA_WITH_DATA);
    let data = properties::with_folder(&mut descriptor, &"x".into(), "<usr><n>one</n></usr>");
    let request = PutRequest::new(&mut descriptor, P::empty(), data);
    rig.engine.put(rig.now, app.connection, app.hobj, request).unwrap();
    let [(report, data)] = rig.take_all("REPLY").try_into().unwrap();
    assert_eq!(properties::get(&report, &data, "n"), Some(properties::Value::Text("one".into())));
}
