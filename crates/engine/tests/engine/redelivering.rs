//! The backout count, and what BOMOVE and BODELAY do with it.

use engine::*;
use mqi::{GetOptions as G, consts::*, *};
use objects::{Object, extensions::*};

use crate::rig::*;

fn with_threshold(threshold: i32) -> Object {
    local("Q").with(MQIA_BACKOUT_THRESHOLD, threshold).with(MQCA_BACKOUT_REQ_Q_NAME, "BACKOUT")
}

fn with_message(queue: Object) -> (Rig, App) {
    let mut rig = Rig::furnished([queue, local("BACKOUT")]);
    let app = rig.app("Q");
    rig.put(app, persistent(), "poison");
    (rig, app)
}

/// Gets a message and backs out. Returns the count that it had.
fn fail(rig: &mut Rig, app: App) -> Option<i32> {
    let got = rig.take(app, G::SYNCPOINT).ok()?;
    rig.backout(app);
    Some(got.descriptor().backout_count)
}

#[test]
fn without_bomove_the_count_only_rises_and_survives_a_restart() {
    for_each_recovery(|recovery| {
        let (mut rig, app) = with_message(with_threshold(3));
        assert_eq!([(); 4].map(|()| fail(&mut rig, app)), [0, 1, 2, 3].map(Some));
        rig.get(app, G::BROWSE_FIRST).unwrap();
        rig.get(app, G::SYNCPOINT).unwrap();
        rig.abandon(app);
        rig.restart_from(recovery);
        let app = rig.app("Q");
        assert_eq!((fail(&mut rig, app), rig.depth("BACKOUT")), (Some(5), 0));
    });
}

#[test]
fn bomove_moves_it_at_the_threshold_before_a_waiting_get_can_have_it() {
    for_each_recovery(|recovery| {
        let (mut rig, app) = with_message(with_threshold(2).with(BACKOUT_MOVE, 1));
        fail(&mut rig, app);
        rig.restart_from(recovery);
        let [app, waiter] = ["Q"; 2].map(|name| rig.app(name));
        let original = rig.take(app, G::SYNCPOINT).unwrap().descriptor();
        rig.wait(waiter, G::empty());
        rig.backout(app);
        assert_eq!(rig.handed(waiter, G::empty()), None);
        rig.restart_from(recovery);
        let [(moved, _)] = rig.take_all("BACKOUT").try_into().unwrap();
        assert_eq!((moved, rig.depth("Q")), (Descriptor { backout_count: 0, ..original }, 0));
    });
}

#[test]
fn messages_that_are_moved_together_keep_their_order_even_from_pages() {
    for paged in [0, 5, 10] {
        let (mut rig, app) = with_message(with_threshold(1).with(BACKOUT_MOVE, 1));
        rig.drain(app);
        let texts: Vec<_> = (0..10).map(|number| number.to_string()).collect();
        for (count, text) in (1..).zip(&texts) {
            rig.put(app, persistent(), text);
            rig.get(app, G::SYNCPOINT).unwrap();
            if count == paged {
                rig.checkpoint();
            }
        }
        rig.backout(app);
        rig.pass(0);
        assert_eq!(rig.texts("BACKOUT"), texts);
    }
}

#[test]
fn a_crash_at_any_record_of_the_move_leaves_it_in_one_place() {
    for lost in 0..=3 {
        let (mut rig, app) = with_message(with_threshold(1).with(BACKOUT_MOVE, 1));
        fail(&mut rig, app);
        rig.crash(Lsn(rig.engine.forced().0 - lost));
        assert_eq!([rig.texts("Q"), rig.texts("BACKOUT")].concat(), ["poison"], "{lost} lost");
        assert_eq!(rig.depth("Q") + rig.depth("BACKOUT"), 0);
    }
}

#[test]
fn with_no_backout_queue_it_is_dead_lettered_and_with_neither_it_stays() {
    let (mut rig, app) = with_message(with_threshold(1).with(BACKOUT_MOVE, 1));
    rig.alter("BACKOUT", MQIA_INHIBIT_PUT, MQQA_PUT_INHIBITED);
    assert_eq!([(); 2].map(|()| fail(&mut rig, app)), [Some(0), Some(1)]);
    rig.use_dead_letter_queue();
    assert_eq!(fail(&mut rig, app), None);
    assert_eq!(rig.dead_letters(), ["2362 Q poison"]);
}

#[test]
fn bodelay_doubles_up_to_bodelmax_and_later_messages_overtake() {
    let (mut rig, app) =
        with_message(local("Q").with(BACKOUT_DELAY, 100).with(BACKOUT_DELAY_MAX, 500));
    for rest_ms in [100, 200, 400, 500, 500] {
        fail(&mut rig, app).unwrap();
        rig.checkpoint();
        rig.put(app, persistent(), "later");
        rig.pass(rest_ms - 1);
        assert_eq!((rig.drain(app), rig.depth("Q")), (vec!["later".into()], 1));
        rig.wait(app, G::BROWSE_FIRST);
        rig.pass(1);
        assert_eq!(rig.handed(app, G::BROWSE_FIRST).unwrap(), "poison");
    }
}

#[test]
fn a_paged_message_is_moved_without_a_rest_and_rests_if_it_cannot_be_moved() {
    for (inhibit, moved) in [(MQQA_PUT_ALLOWED, 1), (MQQA_PUT_INHIBITED, 0)] {
        let (mut rig, app) =
            with_message(with_threshold(1).with(BACKOUT_MOVE, 1).with(BACKOUT_DELAY, 100));
        rig.alter("BACKOUT", MQIA_INHIBIT_PUT, inhibit);
        rig.checkpoint();
        fail(&mut rig, app);
        rig.pass(0);
        assert_eq!((rig.depth("BACKOUT"), fail(&mut rig, app)), (moved, None));
        rig.pass(100);
        assert_eq!(rig.drain(app).len(), 1 - moved);
    }
}

#[test]
fn the_count_does_not_stop_at_255() {
    let (mut rig, app) = with_message(local("Q"));
    assert_eq!((0..=300).filter_map(|_| fail(&mut rig, app)).max(), Some(300));
}

#[test]
fn a_restart_ends_the_rest() {
    for_each_recovery(|recovery| {
        let (mut rig, app) = with_message(local("Q").with(BACKOUT_DELAY, 100));
        fail(&mut rig, app);
        rig.restart_from(recovery);
        let app = rig.app("Q");
        assert_eq!(fail(&mut rig, app), Some(1));
    });
}

#[test]
fn a_resting_message_that_is_cleared_does_not_return() {
    let (mut rig, app) = with_message(local("Q").with(BACKOUT_DELAY, 100));
    fail(&mut rig, app);
    rig.abandon(app);
    rig.engine.clear("Q").unwrap();
    rig.pass(100);
    assert_eq!((rig.texts("Q").len(), rig.depth("Q")), (0, 0));
}
