//! Streaming queues.

use mqi::{PutOptions as P, consts::*, *};
use objects::Object;

use crate::{rig::*, steps::*};

fn streaming(name: &str, to: &str) -> Object {
    local(name).with(MQCA_STREAM_QUEUE_NAME, to)
}

#[test]
fn the_copy_shares_the_unit_of_work_and_has_no_expiry_or_reports() {
    for_each_recovery(|recovery| {
        let mut rig = Rig::new([streaming("Q", "COPY"), local("COPY"), local("REPLY")]);
        let app = rig.app("Q");
        let mut original = Descriptor { expiry: 50, ..asking(MQRO_COA) };
        rig.put_with(app, &mut original, P::empty(), "x").unwrap();
        rig.send(app, P::SYNCPOINT, "uncommitted").unwrap();
        rig.restart_from(recovery);
        let [(copy, _)] = rig.take_all("COPY").try_into().unwrap();
        assert_eq!((copy.msg_id, copy.expiry, copy.report), (original.msg_id, MQEI_UNLIMITED, 0));
        assert_eq!((rig.depth("Q"), rig.depth("REPLY")), (1, 1));
    });
}

#[test]
fn a_failed_copy_fails_the_put_only_with_mustdup() {
    let mut rig = Rig::new([streaming("Q", "FULL"), local("FULL").with(MQIA_MAX_Q_DEPTH, 0)]);
    let app = rig.app("Q");
    assert_eq!(rig.send(app, P::empty(), "kept"), Ok(Reason::NONE));
    rig.alter("Q", MQIA_STREAM_QUEUE_QOS, MQST_MUST_DUP);
    assert_eq!(rig.send(app, P::empty(), "refused"), Err(Reason::Q_FULL));
    assert_eq!(rig.drain(app), ["kept"]);
}

#[test]
fn a_refused_original_leaves_no_copy() {
    let mut rig = Rig::new([streaming("Q", "COPY").with(MQIA_MAX_Q_DEPTH, 0), local("COPY")]);
    let app = rig.app("Q");
    assert_eq!((rig.send(app, P::empty(), "x"), rig.depth("COPY")), (Err(Reason::Q_FULL), 0));
}

#[test]
fn a_copy_is_not_streamed_again_even_through_a_topic() {
    let mut rig = Rig::furnished([
        streaming("Q", "OUT"),
        streaming("R", "Q"),
        topic("T", "a"),
        alias("OUT", "T").with(MQIA_BASE_TYPE, MQOT_TOPIC),
        subscription("S", "a", "R"),
    ]);
    let app = rig.app("Q");
    rig.put(app, persistent(), "x");
    assert_eq!((rig.depth("Q"), rig.depth("R")), (1, 1));
}
