//! Groups, segments and logical order.

use engine::*;
use mqi::{GetOptions as G, PutOptions as P, consts::*, *};

use crate::{rig::*, steps::*};

const MEMBER: i32 = MQMF_MSG_IN_GROUP;
const LAST: i32 = MQMF_LAST_MSG_IN_GROUP;
const SEGMENT: i32 = MQMF_SEGMENT;
const LAST_SEGMENT: i32 = MQMF_LAST_SEGMENT;

fn new() -> (Rig, App) {
    let mut rig = Rig::furnished([local("Q")]);
    let app = rig.app("Q");
    (rig, app)
}

fn flagged(msg_flags: i32) -> Descriptor {
    Descriptor { msg_flags, ..persistent() }
}

/// An item whose place its putter chose.
fn item(group: u8, msg_seq_number: i32, offset: i32, flags: i32) -> Descriptor {
    Descriptor { group_id: id(group), msg_seq_number, offset, ..flagged(flags) }
}

fn drain(rig: &mut Rig, app: App, options: G) -> Vec<String> {
    std::iter::from_fn(|| rig.get(app, options).ok()).collect()
}

#[test]
fn logical_order_numbers_the_items() {
    let (mut rig, app) = new();
    let mut groups = vec![Id::NONE];
    for (flags, expected) in [
        (0, (0, 1, 0)),
        (MQMF_SEGMENTATION_ALLOWED, (1, 1, 0)),
        (MEMBER, (2, 1, 0)),
        (MEMBER | SEGMENT, (2, 2, 0)),
        (MEMBER | LAST_SEGMENT, (2, 2, 3)),
        (LAST, (2, 3, 0)),
        (LAST, (3, 1, 0)),
    ] {
        let mut put = item(9, 9, 9, flags);
        rig.put_with(app, &mut put, P::LOGICAL_ORDER, "abc").unwrap();
        groups.push(put.group_id);
        groups.dedup();
        assert_eq!((groups.len() - 1, put.msg_seq_number, put.offset), expected);
    }
    assert!(!groups.contains(&id(9)));
}

#[test]
fn breaking_off_fails_in_logical_order_and_is_a_warning_just_after_it() {
    let fleeting = Descriptor { persistence: MQPER_NOT_PERSISTENT, ..flagged(MEMBER) };
    for (first, second, options, fault) in [
        (MEMBER, flagged(0), P::empty(), Reason::INCOMPLETE_GROUP),
        (SEGMENT, flagged(0), P::empty(), Reason::INCOMPLETE_MSG),
        (MEMBER | SEGMENT, flagged(0), P::empty(), Reason::INCOMPLETE_MSG),
        (MEMBER | SEGMENT, flagged(LAST | SEGMENT), P::empty(), Reason::INCOMPLETE_MSG),
        (MEMBER, fleeting, P::empty(), Reason::INCONSISTENT_PERSISTENCE),
        (MEMBER, flagged(MEMBER), P::SYNCPOINT, Reason::INCONSISTENT_UOW),
    ] {
        let (mut rig, app) = new();
        rig.put_with(app, &mut flagged(first), P::LOGICAL_ORDER, "x").unwrap();
        let outcomes = [P::LOGICAL_ORDER, P::empty()].map(|order| {
            rig.put_with(app, &mut second.clone(), options | order, "x").map(|sent| sent.warning)
        });
        assert_eq!(outcomes, [Err(fault), Ok(fault)]);
    }
    for (flags, warning) in [(MEMBER, Reason::INCOMPLETE_GROUP), (SEGMENT, Reason::INCOMPLETE_MSG)]
    {
        let (mut rig, app) = new();
        rig.put_with(app, &mut flagged(flags), P::LOGICAL_ORDER, "x").unwrap();
        assert_eq!(rig.close(app, CloseOptions::empty()), Ok(warning));
    }
}

#[test]
fn an_impossible_item_is_refused() {
    let (mut rig, app) = new();
    for (mut descriptor, text, reason) in [
        (item(1, 0, 0, MEMBER), "x", Reason::MSG_SEQ_NUMBER_ERROR),
        (item(1, 1, -1, SEGMENT), "x", Reason::OFFSET_ERROR),
        (item(1, 1, 0, SEGMENT), "", Reason::SEGMENT_LENGTH_ZERO),
        (flagged(0x800), "x", Reason::MSG_FLAGS_ERROR),
    ] {
        assert_eq!(rig.put_with(app, &mut descriptor, P::empty(), text), Err(reason));
    }
}

#[test]
fn gets_and_browses_in_logical_order_finish_each_group_before_the_next() {
    for_each_recovery(|recovery| {
        let (mut rig, app) = new();
        for (descriptor, text) in [
            (item(2, 2, 0, LAST), "y2"),
            (item(1, 1, 0, MEMBER), "x1"),
            (persistent(), "alone"),
            (item(1, 2, 3, LAST | LAST_SEGMENT), "x2b"),
            (item(3, 2, 0, LAST), "headless"),
            (item(2, 1, 0, MEMBER), "y1"),
            (item(1, 2, 0, LAST | SEGMENT), "x2a"),
        ] {
            rig.put(app, descriptor, text);
        }
        rig.restart_from(recovery);
        let app = rig.app("Q");
        for options in [G::BROWSE_NEXT, G::empty()] {
            assert_eq!(
                drain(&mut rig, app, G::LOGICAL_ORDER | options),
                ["x1", "x2a", "x2b", "alone", "y1", "y2"]
            );
        }
        assert_eq!(rig.get(app, G::BROWSE_NEXT), Err(Reason::INCONSISTENT_BROWSE));
    });
}

#[test]
fn a_get_within_a_group_must_agree_with_the_one_before() {
    let (mut rig, app) = new();
    rig.put(app, item(1, 1, 0, MEMBER), "first");
    rig.put(app, item(1, 2, 0, LAST), "second");
    rig.put(app, Descriptor { correl_id: id(5), ..persistent() }, "other");
    rig.get(app, G::LOGICAL_ORDER).unwrap();
    assert_eq!(rig.get(app, G::LOGICAL_ORDER | G::SYNCPOINT), Err(Reason::INCONSISTENT_UOW));
    assert_eq!(
        text(rig.request(app, &by_correl_id(G::LOGICAL_ORDER, id(5)))),
        Err(Reason::MATCH_OPTIONS_ERROR)
    );
    let other = delivery(rig.request(app, &by_correl_id(G::empty(), id(5)))).unwrap();
    assert_eq!((other.warning, rig.depth("Q")), (Reason::INCOMPLETE_GROUP, 1));
}

#[test]
fn a_backout_returns_putter_and_getter_to_their_places() {
    let (mut rig, app) = new();
    for (flags, text, commit) in [(MEMBER, "1", true), (LAST, "undone", false), (LAST, "2", true)] {
        rig.put_with(app, &mut flagged(flags), P::LOGICAL_ORDER | P::SYNCPOINT, text).unwrap();
        if commit { rig.commit(app) } else { rig.backout(app) }
    }
    for (expected, commit) in [("1", true), ("2", false), ("2", true)] {
        assert_eq!(rig.get(app, G::LOGICAL_ORDER | G::SYNCPOINT).unwrap(), expected);
        if commit { rig.commit(app) } else { rig.backout(app) }
    }
}

#[test]
fn an_incomplete_group_is_passed_over_until_its_last_gap_is_filled() {
    let whole = G::LOGICAL_ORDER | G::ALL_MSGS_AVAILABLE;
    for_each_recovery(|recovery| {
        let (mut rig, app) = new();
        rig.put(app, item(1, 1, 0, MEMBER), "1");
        rig.put(app, item(1, 3, 0, LAST), "3");
        rig.put(app, persistent(), "alone");
        rig.restart_from(recovery);
        let [app, browser] = ["Q"; 2].map(|name| rig.app(name));
        assert_eq!(drain(&mut rig, browser, whole | G::BROWSE_NEXT), ["alone"]);
        assert_eq!(drain(&mut rig, app, whole), ["alone"]);
        rig.wait(app, whole | G::BROWSE_FIRST);
        rig.put(browser, item(1, 2, 0, MEMBER), "2");
        assert_eq!(rig.handed(app, whole | G::BROWSE_FIRST).unwrap(), "1");
        assert_eq!(drain(&mut rig, browser, whole | G::BROWSE_NEXT), NOTHING);
        assert_eq!(drain(&mut rig, app, whole), ["1", "2", "3"]);
    });
}

#[test]
fn segments_are_joined_only_when_all_are_there_and_from_the_first() {
    let (mut rig, app) = new();
    rig.put(app, item(1, 1, 4, LAST_SEGMENT), "ef");
    rig.put(app, item(1, 1, 0, SEGMENT), "ab");
    for options in [G::COMPLETE_MSG, G::ALL_SEGMENTS_AVAILABLE] {
        assert_eq!(rig.get(app, options), Err(Reason::NO_MSG_AVAILABLE));
    }
    rig.put(app, item(1, 1, 2, SEGMENT), "cd");
    rig.get(app, G::BROWSE_FIRST).unwrap();
    assert_eq!(
        rig.get(app, G::MSG_UNDER_CURSOR | G::COMPLETE_MSG),
        Err(Reason::INVALID_MSG_UNDER_CURSOR)
    );
    let small = GetRequest { buffer_bytes: 5, ..GetRequest::new(G::COMPLETE_MSG) };
    assert_eq!(delivery(rig.request(app, &small)).unwrap().warning, Reason::TRUNCATED_MSG_FAILED);
    assert_eq!(rig.get(app, G::COMPLETE_MSG | G::SYNCPOINT).unwrap(), "abcdef");
    rig.backout(app);
    assert_eq!((rig.get(app, G::COMPLETE_MSG).unwrap(), rig.depth("Q")), ("abcdef".into(), 0));
}

#[test]
fn joining_stops_with_a_warning_where_the_character_set_or_the_encoding_changes() {
    let last = || item(1, 1, 2, LAST_SEGMENT);
    for (last, warning) in [
        (Descriptor { ccsid: 500, ..last() }, Reason::INCONSISTENT_CCSIDS),
        (Descriptor { encoding: 785, ..last() }, Reason::INCONSISTENT_ENCODINGS),
    ] {
        let (mut rig, app) = new();
        rig.put(app, item(1, 1, 0, SEGMENT), "ab");
        rig.put(app, last, "cd");
        let joined = rig.take(app, G::COMPLETE_MSG).unwrap();
        assert_eq!((joined.warning, joined.content().1, rig.depth("Q")), (warning, "ab".into(), 1));
    }
}

#[test]
fn the_queue_manager_cuts_at_multiples_of_16_and_may_pass_maxdepth() {
    let mut rig = Rig::new([local("Q").with(MQIA_MAX_MSG_LENGTH, 40).with(MQIA_MAX_Q_DEPTH, 1)]);
    let app = rig.app("Q");
    rig.put(app, flagged(MQMF_SEGMENTATION_ALLOWED), &"x".repeat(70));
    assert_eq!(rig.depth("Q"), 3);
    let shape = |(got, data): (Descriptor, bytes::Bytes)| {
        (got.offset, data.len(), got.msg_flags & LAST_SEGMENT != 0)
    };
    let segments: Vec<_> = rig.take_all("Q").into_iter().map(shape).collect();
    assert_eq!(segments, [(0, 32, false), (32, 32, false), (64, 6, true)]);
}

#[test]
fn a_message_larger_than_the_page_cache_is_joined_even_if_each_segment_is_too() {
    let whole: String = (0..4000).map(|number| format!("{number:04}")).collect();
    for_each_recovery(|recovery| {
        for segment_bytes in [160, 640, 4000] {
            let mut rig = Rig::new([local("Q").with(MQIA_MAX_MSG_LENGTH, segment_bytes)]);
            let app = rig.app("Q");
            rig.put(app, flagged(MQMF_SEGMENTATION_ALLOWED), &whole);
            rig.restart_from(recovery);
            let app = rig.app("Q");
            assert!(rig.get(app, G::COMPLETE_MSG).unwrap() == whole, "{segment_bytes}");
            rig.crash(Lsn(rig.engine.forced().0 - 1));
            let app = rig.app("Q");
            assert!(rig.get(app, G::COMPLETE_MSG).unwrap() == whole, "a crash cut it in two");
        }
    });
}

#[test]
fn a_getter_is_warned_when_it_changes_syncpoint_or_closes_part_way() {
    for (flags, second, unfinished) in [
        (MEMBER, item(1, 2, 0, MEMBER), Reason::INCOMPLETE_GROUP),
        (SEGMENT, item(1, 1, 1, SEGMENT), Reason::INCOMPLETE_MSG),
    ] {
        let (mut rig, app) = new();
        rig.put(app, item(1, 1, 0, flags), "x");
        rig.put(app, second, "x");
        rig.get(app, G::LOGICAL_ORDER).unwrap();
        assert_eq!(rig.take(app, G::SYNCPOINT).unwrap().warning, Reason::INCONSISTENT_UOW);
        rig.backout(app);
        assert_eq!(rig.close(app, CloseOptions::empty()), Ok(unfinished));
    }
}
