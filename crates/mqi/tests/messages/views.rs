//! What getters see of properties.

use mqi::{GetOptions, Reason, consts::*, headers, properties::View};
use proptest::prelude::*;

use crate::sample::*;

const AS_Q_DEF: GetOptions = GetOptions::WAIT;
const CONTROLS: [i32; 5] =
    [MQPROP_COMPATIBILITY, MQPROP_NONE, MQPROP_ALL, MQPROP_FORCE_MQRFH2, MQPROP_V6COMPAT];

#[track_caller]
fn check(options: GetOptions, propctl: i32, stored: &Message, expected: &Message) {
    let view = View::new(options, propctl);
    assert_eq!(&stored.after(|descriptor, data| view.apply(descriptor, data)), expected);
    assert_eq!(view.length(&stored.descriptor, &stored.data), expected.data.len());
}

#[test]
fn compatibility_shows_all_properties_if_any_is_one_of_jms() {
    let choices = CONTROLS.map(|propctl| (GetOptions::PROPERTIES_COMPATIBILITY, propctl));
    for (options, propctl) in choices.into_iter().chain([(AS_Q_DEF, MQPROP_COMPATIBILITY)]) {
        for name in ["mcd", "jms", "usr", "mqext"] {
            let stored = hello().rfh2(&[MQPS, &format!("<{name}><a>1</a></{name}>")]);
            check(options, propctl, &stored, &stored);
        }
        let others = [MQPS, "<f content='properties'><a>1</a></f>", "<usr></usr>", "<jms/>"];
        check(options, propctl, &hello().rfh2(&others), &hello());
    }
}

#[test]
fn the_queue_decides_when_the_getter_does_not() {
    let stored = hello().rfh2(&[MQPS]);
    for propctl in [MQPROP_ALL, MQPROP_FORCE_MQRFH2, MQPROP_V6COMPAT] {
        check(AS_Q_DEF, propctl, &stored, &stored);
    }
    check(AS_Q_DEF, MQPROP_NONE, &hello().rfh2(&[MCD, USR]), &hello());
}

#[test]
fn the_getter_overrides_the_queue() {
    for propctl in CONTROLS {
        let stored = hello().rfh2(&[MQPS]);
        check(GetOptions::PROPERTIES_FORCE_MQRFH2, propctl, &stored, &stored);
        check(GetOptions::PROPERTIES_FORCE_MQRFH2, propctl, &hello(), &hello());
        check(GetOptions::NO_PROPERTIES, propctl, &hello().rfh2(&[MCD, USR]), &hello());
    }
}

#[test]
fn options_that_need_a_handle_or_conflict_are_refused() {
    assert_eq!(View::check(AS_Q_DEF | GetOptions::NO_PROPERTIES), Ok(()));
    assert_eq!(View::check(GetOptions::PROPERTIES_IN_HANDLE), Err(Reason::HMSG_ERROR));
    let both = GetOptions::NO_PROPERTIES | GetOptions::PROPERTIES_FORCE_MQRFH2;
    assert_eq!(View::check(both), Err(Reason::OPTIONS_ERROR));
}

#[test]
fn other_folders_and_headers_stay() {
    for (stored, expected) in [
        (hello().rfh2(&[MCD, PSC, USR]), hello().rfh2(&[PSC])),
        (hello().rfh2(&[PSC]).rfh2(&[USR]), hello().rfh2(&[PSC])),
        (hello().rfh2(&[USR]).rfh2(&[PSC]), hello().rfh2(&[PSC])),
        (hello().rfh2(&[USR]).dead_letter(500, BIG), hello().dead_letter(500, BIG)),
        (hello().rfh2(&[USR]).transmission(819, BIG), hello().transmission(819, BIG)),
    ] {
        check(GetOptions::NO_PROPERTIES, MQPROP_ALL, &stored, &expected);
    }
}

#[test]
fn the_usual_gets_do_not_copy() {
    let stored = hello().rfh2(&[USR]).rfh2(&[MCD]);
    for view in [View::All, View::Compatible, View::None] {
        let seen = stored.after(|descriptor, data| view.apply(descriptor, data));
        assert_eq!(seen.data.as_ptr_range().end, stored.data.as_ptr_range().end, "{view:?}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_length_is_foretold_and_the_body_untouched(stored in prop_oneof![chains(), damaged(chains())]) {
        let body = |message: &Message| {
            let body = headers::body(&message.descriptor, &message.data);
            (body.content, message.data.slice(body.offset..))
        };
        for view in [View::All, View::Compatible, View::None] {
            let seen = stored.after(|descriptor, data| view.apply(descriptor, data));
            prop_assert_eq!(view.length(&stored.descriptor, &stored.data), seen.data.len());
            prop_assert_eq!(body(&seen), body(&stored));
            prop_assert_eq!(seen.after(|descriptor, data| view.apply(descriptor, data)), seen);
        }
    }
}
