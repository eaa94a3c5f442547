//! MQINQ and MQSET.

use engine::*;
use mqi::{OpenOptions as O, PutOptions as P, consts::*, *};
use objects::{Kind, Object, Value};

use crate::rig::*;

fn inquire(rig: &mut Rig, app: App, selectors: &[i32]) -> Result<Inquired, Reason> {
    rig.engine.inquire(app.connection, app.hobj, selectors)
}

fn set(rig: &mut Rig, app: App, selectors: &[i32], integers: &[i32]) -> Result<(), Reason> {
    rig.engine.set(rig.now, app.connection, app.hobj, selectors, integers, &[])
}

#[test]
fn a_selector_of_another_type_of_queue_is_a_warning_and_any_other_an_error() {
    let mut rig = Rig::new([local("Q"), alias("A", "Q").with(MQIA_DEF_PRIORITY, 3)]);
    let app = rig.app("A");
    let answer =
        inquire(&mut rig, app, &[MQIA_CURRENT_Q_DEPTH, MQCA_PROCESS_NAME, MQIA_DEF_PRIORITY]);
    let warning = Reason::SELECTOR_NOT_FOR_TYPE;
    assert_eq!(answer, Ok(Inquired { integers: vec![-1, 3], characters: vec![b'*'; 48], warning }));
    for selector in [MQIA_MAX_HANDLES, -1, 1999] {
        assert_eq!(inquire(&mut rig, app, &[selector]), Err(Reason::SELECTOR_ERROR));
    }
    let producer = rig.producer("Q");
    assert_eq!(inquire(&mut rig, producer, &[]), Err(Reason::NOT_OPEN_FOR_INQUIRE));
    assert_eq!(set(&mut rig, producer, &[], &[]), Err(Reason::NOT_OPEN_FOR_SET));
}

#[test]
fn a_process_and_a_namelist_open_only_for_inquiry() {
    let names = Value::Texts(vec!["A".into(), "B".into()]);
    let mut rig = Rig::new([
        Object::new(Kind::Process, "X").with(MQCA_APPL_ID, "run"),
        Object::new(Kind::Namelist, "X").with(MQCA_NAMES, names),
    ]);
    let connection = rig.connect();
    for (object_type, selectors, integer, text) in [
        (MQOT_PROCESS, [MQIA_APPL_TYPE, MQCA_APPL_ID], MQAT_UNIX, format!("{:256}", "run")),
        (MQOT_NAMELIST, [MQIA_NAME_COUNT, MQCA_NAMES], 2, format!("{:48}{:48}", "A", "B")),
    ] {
        let request = |options| OpenRequest { object_type, ..OpenRequest::queue("X", options) };
        let refused = rig.engine.open(rig.now, connection, &request(O::OUTPUT));
        assert_eq!(refused.err(), Some(Reason::OPTION_NOT_VALID_FOR_TYPE));
        let hobj = rig.engine.open(rig.now, connection, &request(O::INQUIRE)).unwrap().hobj;
        let answer = inquire(&mut rig, App { connection, hobj }, &selectors).unwrap();
        assert_eq!((answer.integers, answer.characters), (vec![integer], text.into_bytes()));
    }
}

#[test]
fn a_set_changes_everything_or_nothing_and_lasts() {
    for_each_recovery(|recovery| {
        let mut rig = Rig::new([local("Q")]);
        let app = rig.app("Q");
        for (second, value, reason) in [
            (MQIA_MAX_Q_DEPTH, 1, Reason::SELECTOR_ERROR),
            (MQIA_TRIGGER_DEPTH, 0, Reason::TRIGGER_DEPTH_ERROR),
        ] {
            assert_eq!(set(&mut rig, app, &[MQIA_INHIBIT_GET, second], &[1, value]), Err(reason));
        }
        set(&mut rig, app, &[MQIA_INHIBIT_PUT], &[1]).unwrap();
        rig.restart_from(recovery);
        let app = rig.app("Q");
        assert_eq!(rig.send(app, P::empty(), "x"), Err(Reason::PUT_INHIBITED));
        assert_eq!(rig.get(app, GetOptions::empty()), Err(Reason::NO_MSG_AVAILABLE));
    });
}

#[test]
fn not_even_an_administrator_can_inhibit_the_command_queue() {
    let mut rig = Rig::new([local(COMMAND_QUEUE)]);
    let identity = Identity { administrator: true, ..Identity::privileged() };
    let connection = rig.engine.connect(rig.now, &Name::BLANK, identity).unwrap();
    let app = rig.open_on(connection, COMMAND_QUEUE, O::SET).unwrap();
    for selector in [MQIA_INHIBIT_GET, MQIA_INHIBIT_PUT] {
        assert_eq!(set(&mut rig, app, &[selector], &[1]), Err(Reason::INHIBIT_VALUE_ERROR));
        assert_eq!(set(&mut rig, app, &[selector], &[0]), Ok(()));
    }
}

#[test]
fn a_browser_is_not_counted_as_open_for_input() {
    let mut rig = Rig::new([local("Q")]);
    let app = rig.app("Q");
    rig.open_on(app.connection, "Q", O::BROWSE | O::OUTPUT).unwrap();
    let counts = inquire(&mut rig, app, &[MQIA_OPEN_INPUT_COUNT, MQIA_OPEN_OUTPUT_COUNT]);
    assert_eq!(counts.unwrap().integers, [1, 2]);
}
