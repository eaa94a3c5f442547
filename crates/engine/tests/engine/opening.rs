//! Names, options and the lives of dynamic queues.

use engine::*;
use mqi::{OpenOptions as O, consts::*, *};
use objects::{Kind, Namespace, Object};

use crate::rig::*;

fn model(definition: i32) -> Object {
    Object::new(Kind::ModelQueue, "MODEL")
        .with(MQIA_DEFINITION_TYPE, definition)
        .with(MQIA_SHAREABILITY, MQQA_SHAREABLE)
}

#[test]
fn a_bad_open_gives_its_reason() {
    let mut rig = Rig::new([
        local("Q"),
        alias("TO.NOTHING", "MISSING"),
        alias("TO.ALIAS", "TO.NOTHING"),
        alias("TO.MODEL", "MODEL"),
        model(MQQDT_TEMPORARY_DYNAMIC),
        Object::new(Kind::RemoteQueue, "REMOTE"),
    ]);
    let connection = rig.connect();
    for (name, options, reason) in [
        ("q", O::OUTPUT, Reason::UNKNOWN_OBJECT_NAME),
        ("Q", O::FAIL_IF_QUIESCING, Reason::OPTIONS_ERROR),
        ("Q", O::INPUT_SHARED | O::INPUT_EXCLUSIVE, Reason::OPTIONS_ERROR),
        ("Q", O::OUTPUT | O::SAVE_ALL_CONTEXT, Reason::OPTIONS_ERROR),
        ("Q", O::BROWSE | O::SET_ALL_CONTEXT, Reason::OPTIONS_ERROR),
        ("Q", O::INPUT_SHARED | O::CO_OP, Reason::OPTIONS_ERROR),
        ("Q", O::OUTPUT | O::BIND_ON_OPEN | O::BIND_NOT_FIXED, Reason::OPTIONS_ERROR),
        ("Q", O::OUTPUT | O::BIND_ON_OPEN | O::BIND_ON_GROUP, Reason::OPTIONS_ERROR),
        ("Q", O::BROWSE | O::READ_AHEAD | O::NO_READ_AHEAD, Reason::OPTIONS_ERROR),
        ("Q", O::BROWSE | O::PASS_IDENTITY_CONTEXT, Reason::OPTIONS_ERROR),
        ("Q", O::BROWSE | O::NO_MULTICAST, Reason::OPTIONS_ERROR),
        ("TO.MODEL", O::OUTPUT, Reason::ALIAS_BASE_Q_TYPE_ERROR),
        ("TO.NOTHING", O::OUTPUT, Reason::UNKNOWN_ALIAS_BASE_Q),
        ("TO.ALIAS", O::OUTPUT, Reason::ALIAS_BASE_Q_TYPE_ERROR),
        ("REMOTE", O::BROWSE, Reason::OPTION_NOT_VALID_FOR_TYPE),
    ] {
        assert_eq!(
            rig.open_on(connection, name, options).err(),
            Some(reason),
            "{name} {options:?}"
        );
    }
}

#[test]
fn exclusive_input_keeps_out_only_other_input() {
    let mut rig = Rig::new([local("Q"), alias("A", "Q")]);
    let connection = rig.connect();
    let owner = rig.open_on(connection, "A", O::INPUT_EXCLUSIVE).unwrap();
    assert_eq!(rig.open_on(connection, "Q", O::INPUT_SHARED).err(), Some(Reason::OBJECT_IN_USE));
    rig.open_on(connection, "Q", O::BROWSE | O::OUTPUT).unwrap();
    rig.engine.close(rig.now, connection, owner.hobj, CloseOptions::empty()).unwrap();
    rig.open_on(connection, "Q", O::INPUT_AS_Q_DEF).unwrap();
    assert_eq!(rig.open_on(connection, "Q", O::INPUT_EXCLUSIVE).err(), Some(Reason::OBJECT_IN_USE));
}

#[test]
fn an_alias_gives_the_defaults_and_any_inhibit_applies() {
    let defaults = alias("A", "Q").with(MQIA_DEF_PRIORITY, 7).with(MQIA_DEF_PERSISTENCE, 1);
    let mut rig = Rig::new([local("Q"), defaults]);
    let app = rig.app("A");
    rig.put(app, Descriptor::default(), "x");
    let got = delivery(rig.request(app, &GetRequest::new(GetOptions::empty()))).unwrap();
    assert_eq!(
        (got.queue, got.descriptor().priority, got.descriptor().persistence),
        ("Q".into(), 7, 1)
    );

    rig.engine.define(rig.now, local("Q").with(MQIA_INHIBIT_GET, 1), false).unwrap();
    assert_eq!(rig.get(app, GetOptions::empty()), Err(Reason::GET_INHIBITED));
    let inquired =
        rig.engine.inquire(app.connection, app.hobj, &[MQIA_CURRENT_Q_DEPTH, MQIA_Q_TYPE]).unwrap();
    assert_eq!(
        (inquired.integers, inquired.warning),
        (vec![-1, MQQT_ALIAS], Reason::SELECTOR_NOT_FOR_TYPE)
    );
}

#[test]
fn a_forced_change_invalidates_open_handles() {
    let mut rig = Rig::new([local("Q"), local("R"), alias("A", "Q")]);
    let app = rig.app("A");
    assert_eq!(rig.engine.define(rig.now, alias("A", "R"), false), Err(Reason::OBJECT_IN_USE));
    rig.engine.define(rig.now, alias("A", "R"), true).unwrap();
    assert_eq!(rig.get(app, GetOptions::empty()), Err(Reason::OBJECT_CHANGED));
}

#[test]
fn a_temporary_queue_goes_with_its_creator_even_under_uncommitted_work() {
    let mut rig = Rig::new([model(MQQDT_TEMPORARY_DYNAMIC)]);
    let creator = rig.app("MODEL");
    let name = rig.engine.objects(Namespace::Queue, "AMQ.").next().unwrap().name.clone();
    let other = rig.app(&name);
    let refused = rig.put_with(other, &mut persistent(), PutOptions::empty(), "x");
    assert_eq!(refused, Err(Reason::PERSISTENT_NOT_ALLOWED));
    rig.put_with(other, &mut Descriptor::default(), PutOptions::SYNCPOINT, "x").unwrap();
    assert!(matches!(rig.request(other, &GetRequest::new(GetOptions::WAIT)), Ok(Got::Waiting)));

    rig.engine.abandon(rig.now, creator.connection);
    assert_eq!(rig.wakeups().remove(0).result.err(), Some(Reason::Q_DELETED));
    rig.checkpoint();
    assert_eq!(rig.engine.commit(rig.now, other.connection), Status::OK);
    assert_eq!(rig.get(other, GetOptions::empty()), Err(Reason::Q_DELETED));
    assert_eq!(
        rig.engine.close(rig.now, other.connection, other.hobj, CloseOptions::empty()),
        Ok(Reason::NONE)
    );
    assert_eq!(
        rig.open_on(other.connection, &name, O::OUTPUT).err(),
        Some(Reason::UNKNOWN_OBJECT_NAME)
    );
}

#[test]
fn a_permanent_dynamic_queue_is_deleted_only_when_that_loses_nothing_unasked() {
    let mut rig = Rig::new([local("Q"), model(MQQDT_PERMANENT_DYNAMIC)]);
    let (app, predefined) = (rig.app("MODEL"), rig.app("Q"));
    let close = |rig: &mut Rig, app: App, options| {
        rig.engine.close(rig.now, app.connection, app.hobj, options)
    };
    assert_eq!(
        close(&mut rig, predefined, CloseOptions::DELETE),
        Err(Reason::OPTION_NOT_VALID_FOR_TYPE)
    );
    rig.put_with(app, &mut persistent(), PutOptions::SYNCPOINT, "x").unwrap();
    assert_eq!(close(&mut rig, app, CloseOptions::DELETE_PURGE), Err(Reason::Q_NOT_EMPTY));
    rig.engine.commit(rig.now, app.connection);
    assert_eq!(close(&mut rig, app, CloseOptions::DELETE), Err(Reason::Q_NOT_EMPTY));
    assert_eq!(close(&mut rig, app, CloseOptions::DELETE_PURGE), Ok(Reason::NONE));
    assert_eq!(rig.engine.objects(Namespace::Queue, "AMQ.").count(), 0);
}

#[test]
fn a_queue_managers_name_must_match_in_case_unless_it_is_blank_or_generic() {
    let mut rig = Rig::new([]);
    let refusals = ["QM1", "", "*ANY", "qm1"]
        .map(|name| rig.engine.connect(rig.now, &name.into(), Identity::privileged()).err());
    assert_eq!(refusals, [None, None, None, Some(Reason::Q_MGR_NAME_ERROR)]);
}

#[test]
fn a_name_ends_at_a_nul_and_resolves_only_for_messages() {
    let mut rig = Rig::new([local("Q"), alias("A", "Q")]);
    let connection = rig.connect();
    for (queue_manager, options, expected) in [
        ("", O::OUTPUT, Ok("Q".into())),
        ("QM1\0junk", O::BROWSE, Ok("Q".into())),
        ("", O::INQUIRE, Ok(Name::BLANK)),
        ("QM2", O::OUTPUT, Err(Reason::UNKNOWN_REMOTE_Q_MGR)),
    ] {
        let request = OpenRequest {
            queue_manager: queue_manager.into(),
            ..OpenRequest::queue("A\0junk", options)
        };
        assert_eq!(
            rig.engine.open(rig.now, connection, &request).map(|opened| opened.resolved),
            expected
        );
    }
}

#[test]
fn a_subscription_counts_against_maxhands() {
    let mut rig = Rig::furnished([local("Q"), queue_manager().with(MQIA_MAX_HANDLES, 2)]);
    let connection = rig.listen("a").connection;
    assert_eq!(rig.open_on(connection, "Q", O::OUTPUT).err(), Some(Reason::HANDLE_NOT_AVAILABLE));
}

#[test]
fn the_queue_managers_name_is_resolved_first_and_names_come_back_padded() {
    let mut rig = Rig::new([local("Q"), model(MQQDT_TEMPORARY_DYNAMIC)]);
    let connection = rig.connect();
    let mut open = |queue_manager: &str, name| {
        let request = OpenRequest {
            queue_manager: queue_manager.into(),
            dynamic_name: "MADE\0junk".into(),
            ..OpenRequest::queue(name, O::OUTPUT)
        };
        let opened = rig.engine.open(rig.now, connection, &request);
        opened.map(|opened| opened.resolved.0.to_vec())
    };
    let padded = |name: &str| Ok(format!("{name:48}").into_bytes());
    assert_eq!(open("QM1", "Q\0junk"), padded("Q"));
    assert_eq!(open("QM1", "MODEL"), padded("MADE"));
    assert_eq!(open("QM1", "MISSING"), Err(Reason::UNKNOWN_OBJECT_NAME));
    assert_eq!(open("QM2", "MISSING"), Err(Reason::UNKNOWN_REMOTE_Q_MGR));
}

#[test]
fn a_temporary_queue_refuses_a_message_that_its_default_makes_persistent() {
    let mut rig = Rig::new([model(MQQDT_TEMPORARY_DYNAMIC).with(MQIA_DEF_PERSISTENCE, 1)]);
    let app = rig.app("MODEL");
    let refused = rig.put_with(app, &mut Descriptor::default(), PutOptions::empty(), "x");
    assert_eq!(refused, Err(Reason::PERSISTENT_NOT_ALLOWED));
}

#[test]
fn purging_spares_a_predefined_queue_and_an_empty_one_with_an_uncommitted_get() {
    let mut rig = Rig::new([local("Q"), model(MQQDT_PERMANENT_DYNAMIC)]);
    for (name, reason) in [("Q", Reason::OPTION_NOT_VALID_FOR_TYPE), ("MODEL", Reason::Q_NOT_EMPTY)]
    {
        let app = rig.app(name);
        rig.put(app, persistent(), "x");
        rig.get(app, GetOptions::SYNCPOINT).unwrap();
        assert_eq!(rig.close(app, CloseOptions::DELETE_PURGE), Err(reason));
    }
}
