//! Cursors, locks, marks, tokens and buffers that are too small.

use engine::*;
use mqi::{GetOptions as G, *};

use crate::rig::*;

fn with_messages(texts: &[&str]) -> (Rig, App, App) {
    let mut rig = Rig::new([local("Q")]);
    let (app, other) = (rig.app("Q"), rig.app("Q"));
    texts.iter().for_each(|text| rig.put(app, persistent(), text));
    rig.checkpoint();
    (rig, app, other)
}

#[test]
fn options_that_contradict_each_other_are_refused() {
    let (mut rig, app, _) = with_messages(&["a"]);
    for options in [
        G::BROWSE_FIRST | G::BROWSE_NEXT,
        G::SYNCPOINT | G::NO_SYNCPOINT,
        G::SYNCPOINT | G::BROWSE_FIRST,
        G::SYNCPOINT | G::SYNCPOINT_IF_PERSISTENT,
        G::NO_SYNCPOINT | G::SYNCPOINT_IF_PERSISTENT,
        G::BROWSE_MSG_UNDER_CURSOR | G::MSG_UNDER_CURSOR,
        G::BROWSE_NEXT | G::MSG_UNDER_CURSOR,
        G::SYNCPOINT | G::LOCK,
        G::SYNCPOINT | G::UNLOCK,
        G::SYNCPOINT_IF_PERSISTENT | G::BROWSE_NEXT,
        G::SYNCPOINT_IF_PERSISTENT | G::UNLOCK,
        G::UNLOCK | G::BROWSE_FIRST,
        G::LOCK,
        G::UNLOCK | G::WAIT,
        G::MARK_SKIP_BACKOUT,
    ] {
        assert_eq!(rig.get(app, options), Err(Reason::OPTIONS_ERROR), "{options:?}");
    }
}

#[test]
fn a_lock_hides_a_message_from_other_handles_until_it_is_freed() {
    let (mut rig, app, other) = with_messages(&["a", "b"]);
    assert_eq!(rig.get(app, G::BROWSE_FIRST | G::LOCK).unwrap(), "a");
    assert_eq!(rig.drain(other), ["b"]);
    assert!(matches!(rig.request(other, &GetRequest::new(G::WAIT)), Ok(Got::Waiting)));
    let unlock = GetRequest::new(G::UNLOCK);
    assert!(matches!(rig.request(app, &unlock), Ok(Got::Done(Reason::NONE))));
    assert_eq!(text(rig.wakeups().remove(0).result).unwrap(), "a");
    assert!(matches!(rig.request(app, &unlock), Ok(Got::Done(Reason::NO_MSG_LOCKED))));
    assert_eq!(rig.get(app, G::MSG_UNDER_CURSOR), Err(Reason::NO_MSG_UNDER_CURSOR));
}

#[test]
fn a_small_buffer_leaves_the_message_and_the_cursor_unless_truncation_is_accepted() {
    let (mut rig, app, _) = with_messages(&["long", "next"]);
    let mut small = |options| {
        let request = GetRequest { buffer_bytes: 2, ..GetRequest::new(options) };
        let got = delivery(rig.request(app, &request)).unwrap();
        (got.content().1, got.warning)
    };
    assert_eq!(small(G::BROWSE_NEXT), ("long".into(), Reason::TRUNCATED_MSG_FAILED));
    assert_eq!(small(G::BROWSE_NEXT), ("long".into(), Reason::TRUNCATED_MSG_FAILED));
    assert_eq!(small(G::empty()), ("long".into(), Reason::TRUNCATED_MSG_FAILED));
    assert_eq!(small(G::ACCEPT_TRUNCATED_MSG), ("long".into(), Reason::TRUNCATED_MSG_ACCEPTED));
    assert_eq!(rig.drain(app), ["next"]);
}

#[test]
fn a_token_finds_its_message_once() {
    let (mut rig, app, other) = with_messages(&["a", "b", "c"]);
    rig.get(app, G::BROWSE_NEXT).unwrap();
    let mut request = GetRequest::new(G::empty());
    request.criteria.token =
        delivery(rig.request(app, &GetRequest::new(G::BROWSE_NEXT))).unwrap().token;
    assert_eq!(text(rig.request(other, &request)).unwrap(), "b");
    assert_eq!(text(rig.request(other, &request)), Err(Reason::NO_MSG_AVAILABLE));
    assert_eq!(rig.get(app, G::BROWSE_NEXT).unwrap(), "c");
}

#[test]
fn a_co_operative_mark_ends_with_a_backout_or_with_time() {
    let (mut rig, consumer, _) = with_messages(&["a", "b"]);
    let connection = rig.connect();
    let [one, two] = [(); 2]
        .map(|()| rig.open_on(connection, "Q", OpenOptions::BROWSE | OpenOptions::CO_OP).unwrap());
    let next = G::BROWSE_FIRST | G::UNMARKED_BROWSE_MSG | G::MARK_BROWSE_CO_OP;
    assert_eq!([rig.get(one, next).unwrap(), rig.get(two, next).unwrap()], ["a", "b"]);
    rig.now.0 += 1000;
    rig.get(consumer, G::SYNCPOINT).unwrap();
    rig.engine.backout(rig.now, consumer.connection);
    assert_eq!(rig.get(two, next).unwrap(), "a");

    assert!(matches!(rig.request(one, &GetRequest::new(next | G::WAIT)), Ok(Got::Waiting)));
    rig.pass(4000);
    assert_eq!(text(rig.wakeups().remove(0).result).unwrap(), "b");
}

#[test]
fn an_empty_buffer_learns_the_length_and_only_a_get_removes_the_message() {
    let (mut rig, app, _) = with_messages(&["long"]);
    for (options, depth) in [(G::BROWSE_FIRST, 1), (G::empty(), 0)] {
        let request =
            GetRequest { buffer_bytes: 0, ..GetRequest::new(options | G::ACCEPT_TRUNCATED_MSG) };
        let got = delivery(rig.request(app, &request)).unwrap();
        assert_eq!(
            (got.warning, got.content().1.len(), rig.depth("Q")),
            (Reason::TRUNCATED_MSG_ACCEPTED, 4, depth)
        );
    }
}

#[test]
fn each_handle_browses_by_itself_in_delivery_order_and_by_the_match_fields() {
    let (mut rig, app, _) = with_messages(&[]);
    let other = rig.open_on(app.connection, "Q", OpenOptions::BROWSE).unwrap();
    for (priority, correl_id, text) in [(1, 1, "low"), (5, 2, "middle"), (9, 1, "high")] {
        rig.put(app, Descriptor { priority, correl_id: id(correl_id), ..persistent() }, text);
    }
    let browsed = [(app, Id::NONE), (other, id(1)), (app, Id::NONE), (other, id(1))]
        .map(|(app, id)| text(rig.request(app, &by_correl_id(G::BROWSE_NEXT, id))).unwrap());
    assert_eq!(browsed, ["high", "high", "middle", "low"]);
}

#[test]
fn a_browse_under_the_cursor_does_not_wait() {
    let (mut rig, app, _) = with_messages(&[]);
    let options = G::BROWSE_MSG_UNDER_CURSOR | G::WAIT;
    assert_eq!(rig.get(app, options), Err(Reason::NO_MSG_UNDER_CURSOR));
}
