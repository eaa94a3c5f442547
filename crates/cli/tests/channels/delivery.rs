//! What becomes of messages: those that arrive, and those that cannot.

use bytes::Bytes;
use client::Outgoing;
use mqi::{
    Descriptor, Name, ObjectDescriptor, PutOptions, Reason, consts::*, headers::DeadLetterHeader,
};

use crate::{
    network::{Node, pair},
    sandbox::Sandbox,
};

fn put_to(node: &Node, queue: &str, mut descriptor: Descriptor, data: impl Into<Bytes>) {
    let object = ObjectDescriptor {
        object_name: queue.into(),
        object_q_mgr_name: "B".into(),
        ..ObjectDescriptor::default()
    };
    node.connect().put1(object, &mut descriptor, PutOptions::NO_SYNCPOINT, data.into()).unwrap();
}

fn persistent() -> Descriptor {
    Descriptor { persistence: MQPER_PERSISTENT, ..Descriptor::default() }
}

/// Why the next dead letter is one, and where it was going.
fn dead_letter(node: &Node) -> (Reason, Name) {
    let mut letter = node.get("DEV.DEAD.LETTER.QUEUE");
    let (header, _) = DeadLetterHeader::take(&mut letter.descriptor, &letter.data).unwrap();
    (header.reason, header.dest_q_name)
}

#[test]
fn a_message_with_nowhere_to_go_holds_up_only_those_behind_it_until_there_is_a_dead_letter_queue() {
    let sandbox = Sandbox::new();
    let (a, b) = pair(&sandbox, "", "");
    a.put("R", "ahead");
    put_to(&a, "MISSING", Descriptor::default(), "not persistent, so dropped");
    put_to(&a, "MISSING", Descriptor { report: MQRO_DISCARD_MSG, ..persistent() }, "discarded");
    put_to(&a, "MISSING", persistent(), "stuck");
    a.put("R", "behind");
    a.mqsc("START CHANNEL(TO.B)");
    b.receives("ahead");
    assert!(a.logs("AMQ9527E").contains("2085"));
    assert!(b.logs("AMQ9511E").contains("queue \"MISSING\""));
    a.has_depth("B", 2);
    b.has_depth("Q", 0);
    b.mqsc("ALTER QMGR DEADQ(DEV.DEAD.LETTER.QUEUE)");
    b.receives("behind");
    assert_eq!(dead_letter(&b), (Reason::UNKNOWN_OBJECT_NAME, "MISSING".into()));
    b.has_depth("DEV.DEAD.LETTER.QUEUE", 0);
}

#[test]
fn a_queue_that_is_shallower_than_a_batch_is_retried_and_loses_no_order() {
    let sandbox = Sandbox::new();
    let (a, b) = pair(&sandbox, "", "MRRTY(999999) MRTMR(20)");
    b.mqsc("ALTER QLOCAL(Q) MAXDEPTH(2); ALTER QMGR DEADQ(DEV.DEAD.LETTER.QUEUE)");
    a.put("R", "1 2 3 4 5 6 7");
    a.mqsc("START CHANNEL(TO.B)");
    b.channel_shows("TO.B", "STATUS(PAUSED)");
    b.receives("1 2 3 4 5 6 7");

    b.mqsc("ALTER CHANNEL(TO.B) CHLTYPE(RCVR) MRRTY(2); STOP CHANNEL(TO.B) STATUS(INACTIVE)");
    a.logs("the channel was stopped there");
    a.put("R", "8 9 10");
    assert_eq!(dead_letter(&b), (Reason::Q_FULL, "Q".into()));
    b.receives("8 9");
}

#[test]
fn a_sender_converts_text_and_sets_aside_what_it_cannot_send() {
    let sandbox = Sandbox::new();
    let (a, b) = pair(&sandbox, "CONVERT(YES)", "MAXMSGL(1000)");
    b.mqsc("ALTER QMGR CCSID(819)");
    a.mqsc("ALTER QMGR DEADQ(DEV.DEAD.LETTER.QUEUE); START CHANNEL(TO.B)");
    let text = Descriptor { format: MQFMT_STRING.into(), ccsid: 1208, ..persistent() };
    put_to(&a, "Q", text.clone(), vec![b'x'; 1000]);
    put_to(&a, "Q", Descriptor { format: "OWN".into(), ..text.clone() }, "unknown");
    a.connect().send_to("B", &Outgoing::text("no header").persistent(true)).unwrap();
    put_to(&a, "Q", Descriptor { expiry: 6000, priority: 7, ..text }, "é");
    let arrived = b.get("Q");
    let Descriptor { ccsid, priority, expiry, reply_to_q_mgr, .. } = arrived.descriptor;
    assert_eq!(
        (&arrived.data[..], ccsid, priority, reply_to_q_mgr),
        (&b"\xe9"[..], 819, 7, "A".into())
    );
    assert!((1..=6000).contains(&expiry));
    let reasons = [(); 3].map(|()| dead_letter(&a).0);
    assert_eq!(
        reasons,
        [Reason::MSG_TOO_BIG_FOR_CHANNEL, Reason::FORMAT_ERROR, Reason(MQFB_XMIT_Q_MSG_ERROR)]
    );
}

#[test]
fn a_message_larger_than_the_log_crosses_whole_and_outlasts_a_kill() {
    let sandbox = Sandbox::new();
    let limit = "MAXMSGL(104857600)";
    let (a, mut b) = pair(&sandbox, limit, limit);
    a.mqsc(&format!("ALTER QMGR {limit}; ALTER QLOCAL(B) {limit}; START CHANNEL(TO.B)"));
    b.mqsc(&format!("ALTER QMGR {limit}; ALTER QLOCAL(Q) {limit}"));
    let body = Bytes::from((0..251).collect::<Vec<u8>>().repeat(100_000));
    put_to(&a, "Q", persistent(), body.clone());
    a.channel_shows("TO.B", "LSTSEQNO(1)");
    b.kill();
    b.start();
    assert!(b.get("Q").data == body);
}
