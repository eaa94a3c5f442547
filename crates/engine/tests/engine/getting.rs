//! What a plain get returns, in what order, and what that does to the depth.

use engine::*;
use mqi::{GetOptions as G, OpenOptions as O, PutOptions as P, consts::*, *};
use objects::Namespace;

use crate::rig::*;

fn new() -> (Rig, App) {
    let mut rig = Rig::new([local("Q")]);
    let app = rig.app("Q");
    (rig, app)
}

#[test]
fn the_order_is_by_priority_up_to_9_unless_the_queue_is_fifo() {
    for (sequence, expected) in [(MQMDS_PRIORITY, [9, 12, 5, 0]), (MQMDS_FIFO, [0, 9, 12, 5])] {
        let (mut rig, app) = new();
        rig.alter("Q", MQIA_MSG_DELIVERY_SEQUENCE, sequence);
        let warnings = [0, 9, 12, 5].map(|priority| {
            rig.put_with(app, &mut Descriptor { priority, ..persistent() }, P::empty(), "x")
                .unwrap()
                .warning
                .0
        });
        assert_eq!(warnings, [0, 0, 2049, 0]);
        assert_eq!(Vec::from_iter(rig.take_all("Q").iter().map(|(got, _)| got.priority)), expected);
    }
}

#[test]
fn every_id_that_is_asked_for_must_match_and_a_given_id_is_kept() {
    let (mut rig, app) = new();
    for (text, correl_id) in [("a", id(2)), ("b", id(3))] {
        rig.put(
            app,
            Descriptor { msg_id: id(1), correl_id, backout_count: 7, ..persistent() },
            text,
        );
    }
    for (options, msg_id, expected) in [
        (MatchOptions::MSG_ID | MatchOptions::CORREL_ID, id(1), Ok("b".into())),
        (MatchOptions::MSG_ID | MatchOptions::CORREL_ID, Id::NONE, Ok("b".into())),
        (MatchOptions::MSG_ID | MatchOptions::CORREL_ID, id(4), Err(Reason::NO_MSG_AVAILABLE)),
        (MatchOptions::MSG_ID, id(1), Ok("a".into())),
        (MatchOptions::from_bits_retain(0x4000), id(1), Err(Reason::MATCH_OPTIONS_ERROR)),
    ] {
        let fields = Descriptor { msg_id, correl_id: id(3), ..persistent() };
        let request = Criteria::new(options, &fields, Token::NONE)
            .map(|criteria| GetRequest { criteria, ..GetRequest::new(G::BROWSE_FIRST) });
        assert_eq!(request.and_then(|request| text(rig.request(app, &request))), expected);
    }
    assert_eq!(rig.take(app, G::empty()).unwrap().descriptor().backout_count, 0);
}

#[test]
fn a_get_needs_a_handle_that_was_opened_for_it() {
    let (mut rig, app) = new();
    for (open, options, reason) in [
        (O::BROWSE, G::empty(), Reason::NOT_OPEN_FOR_INPUT),
        (O::INPUT_SHARED, G::BROWSE_FIRST, Reason::NOT_OPEN_FOR_BROWSE),
        (O::INPUT_SHARED, G::MSG_UNDER_CURSOR, Reason::NOT_OPEN_FOR_BROWSE),
        (EVERYTHING, G::SYNCPOINT_IF_PERSISTENT | G::COMPLETE_MSG, Reason::OPTIONS_ERROR),
        (EVERYTHING, G::WAIT | G::SET_SIGNAL, Reason::OPTIONS_ERROR),
    ] {
        let app = rig.open_on(app.connection, "Q", open).unwrap();
        assert_eq!(rig.get(app, options), Err(reason));
    }
}

#[test]
fn nothing_is_under_a_cursor_that_is_new_or_whose_message_has_gone_and_nobody_waits_for_it() {
    let (mut rig, app) = new();
    let other = rig.app("Q");
    rig.put(app, persistent(), "taken");
    rig.put(app, Descriptor { expiry: 1, ..persistent() }, "expiring");
    let under_cursor = |rig: &mut Rig| rig.get(app, G::MSG_UNDER_CURSOR | G::WAIT).err();
    assert_eq!(under_cursor(&mut rig), Some(Reason::NO_MSG_UNDER_CURSOR));
    rig.get(app, G::BROWSE_NEXT).unwrap();
    rig.get(other, G::BROWSE_FIRST | G::LOCK).unwrap();
    assert_eq!(under_cursor(&mut rig), Some(Reason::NO_MSG_UNDER_CURSOR));
    rig.get(other, G::MSG_UNDER_CURSOR).unwrap();
    assert_eq!(under_cursor(&mut rig), Some(Reason::NO_MSG_UNDER_CURSOR));
    assert_eq!(rig.get(app, G::BROWSE_NEXT).unwrap(), "expiring");
    rig.pass(100);
    assert_eq!(under_cursor(&mut rig), Some(Reason::NO_MSG_UNDER_CURSOR));
}

#[test]
fn expiry_runs_from_the_put_and_an_expired_message_counts_until_a_get_meets_it() {
    let (mut rig, app) = new();
    rig.put_with(app, &mut Descriptor { expiry: 10, ..persistent() }, P::SYNCPOINT, "x").unwrap();
    rig.pass(999);
    rig.commit(app);
    assert_eq!(rig.take(app, G::BROWSE_FIRST).unwrap().descriptor().expiry, 1);
    rig.pass(1);
    assert_eq!(rig.depth("Q"), 1);
    assert_eq!((rig.get(app, G::BROWSE_FIRST), rig.depth("Q")), (Err(Reason::NO_MSG_AVAILABLE), 0));
}

#[test]
fn the_depth_moves_at_the_call_and_a_backout_may_pass_maxdepth() {
    let (mut rig, app) = new();
    rig.alter("Q", MQIA_MAX_Q_DEPTH, 1);
    rig.send(app, P::SYNCPOINT, "first").unwrap();
    assert_eq!(rig.send(app, P::empty(), "x"), Err(Reason::Q_FULL));
    assert_eq!(rig.get(app, G::SYNCPOINT), Err(Reason::NO_MSG_AVAILABLE));
    rig.commit(app);
    rig.get(app, G::SYNCPOINT).unwrap();
    rig.put(app, persistent(), "second");
    rig.backout(app);
    assert_eq!(rig.depth("Q"), 2);
    assert_eq!(rig.drain(app), ["first", "second"]);
}

#[test]
fn closing_a_handle_leaves_its_work_open_and_the_queue_undeletable() {
    let (mut rig, app) = new();
    rig.send(app, P::SYNCPOINT, "x").unwrap();
    assert_eq!(rig.engine.clear("Q"), Err(Reason::OBJECT_IN_USE));
    assert_eq!(rig.close(app, CloseOptions::DELETE), Err(Reason::OPTION_NOT_VALID_FOR_TYPE));
    rig.close(app, CloseOptions::empty()).unwrap();
    assert_eq!(rig.engine.clear("Q"), Err(Reason::Q_NOT_EMPTY));
    assert_eq!(rig.engine.delete(Namespace::Queue, "Q", true), Err(Reason::Q_NOT_EMPTY));
    rig.commit(app);
    assert_eq!(rig.engine.delete(Namespace::Queue, "Q", false), Err(Reason::Q_NOT_EMPTY));
    assert_eq!(rig.texts("Q"), ["x"]);
}

#[test]
fn syncpoint_if_persistent_leaves_only_the_persistent_one_to_back_out() {
    let (mut rig, app) = new();
    for (descriptor, text) in [(Descriptor::default(), "fleeting"), (persistent(), "persistent")] {
        rig.put(app, descriptor, text);
        rig.get(app, G::SYNCPOINT_IF_PERSISTENT).unwrap();
    }
    rig.backout(app);
    assert_eq!(rig.drain(app), ["persistent"]);
}

#[test]
fn the_first_definitions_propctl_decides_whether_properties_are_seen() {
    let hiding = alias("HIDING", "Q").with(MQIA_PROPERTY_CONTROL, MQPROP_NONE);
    let mut rig = Rig::new([local("Q"), hiding]);
    let [plain, hiding] = ["Q", "HIDING"].map(|name| rig.app(name));
    rig.put_number(plain, 1);
    for (app, options, seen) in [
        (plain, G::empty(), true),
        (plain, G::NO_PROPERTIES, false),
        (hiding, G::empty(), false),
        (hiding, G::PROPERTIES_FORCE_MQRFH2, true),
    ] {
        let (descriptor, _) = rig.take(app, G::BROWSE_FIRST | options).unwrap().content();
        assert_eq!(descriptor.format.text() == "MQHRF2", seen, "{options:?}");
    }
}

#[test]
fn expiry_runs_on_a_transmission_queue() {
    let mut rig = Rig::new([local("Q").with(MQIA_USAGE, MQUS_TRANSMISSION)]);
    let app = rig.app("Q");
    rig.put(app, Descriptor { expiry: 10, ..persistent() }, "x");
    rig.pass(400);
    assert_eq!(rig.take(app, G::BROWSE_FIRST).unwrap().descriptor().expiry, 6);
    rig.pass(600);
    assert_eq!(rig.get(app, G::empty()), Err(Reason::NO_MSG_AVAILABLE));
}

#[test]
fn a_backout_undoes_a_change_of_depth_and_a_commit_or_a_browse_makes_none() {
    type Step = fn(&mut Rig, App);
    let put: Step = |rig, app| _ = rig.send(app, P::SYNCPOINT, "x").unwrap();
    let get: Step = |rig, app| _ = rig.get(app, G::SYNCPOINT).unwrap();
    let browse: Step = |rig, app| _ = rig.get(app, G::BROWSE_FIRST).unwrap();
    let (mut rig, app) = new();
    let steps = [put, Rig::backout, put, Rig::commit, browse, get, Rig::backout, get, Rig::commit];
    let depths = steps.map(|step| {
        step(&mut rig, app);
        rig.depth("Q")
    });
    assert_eq!(depths, [1, 0, 1, 1, 1, 0, 1, 0, 0]);
}
