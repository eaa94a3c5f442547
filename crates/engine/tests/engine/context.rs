//! The context options of a put, and the alternate user.

use bytes::Bytes;
use engine::*;
use mqi::{OpenOptions as O, PutOptions as P, *};

use crate::rig::*;

/// Puts with the context of `source` on offer. Returns the user and the application recorded.
fn put(rig: &mut Rig, app: App, options: P, source: App) -> Result<String, Reason> {
    let mut descriptor = Descriptor {
        user_identifier: "claimed".into(),
        put_appl_name: "claimed".into(),
        ..persistent()
    };
    let request = PutRequest {
        context: source.hobj,
        ..PutRequest::new(&mut descriptor, options, Bytes::new())
    };
    rig.engine.put(rig.now, app.connection, app.hobj, request)?;
    Ok(format!("{}/{}", descriptor.user_identifier, descriptor.put_appl_name))
}

/// With a handle that has saved the context `saved/saved`.
fn with_source() -> (Rig, App) {
    let mut rig = Rig::new([local("IN"), local("OUT")]);
    let connection = rig.connect();
    let source = rig
        .open_on(connection, "IN", EVERYTHING | O::SAVE_ALL_CONTEXT | O::SET_ALL_CONTEXT)
        .unwrap();
    let mut descriptor = Descriptor {
        user_identifier: "saved".into(),
        put_appl_name: "saved".into(),
        ..persistent()
    };
    for _ in 0..2 {
        rig.put_with(source, &mut descriptor, P::SET_ALL_CONTEXT, "x").unwrap();
    }
    rig.get(source, GetOptions::empty()).unwrap();
    (rig, source)
}

#[test]
fn each_option_takes_identity_and_origin_from_its_own_place() {
    let (mut rig, source) = with_source();
    let app = rig.open_on(source.connection, "OUT", O::OUTPUT | O::SET_ALL_CONTEXT).unwrap();
    for (options, expected) in [
        (P::DEFAULT_CONTEXT, "app/tests"),
        (P::NO_CONTEXT, "/"),
        (P::PASS_IDENTITY_CONTEXT, "saved/tests"),
        (P::PASS_ALL_CONTEXT, "saved/saved"),
        (P::SET_IDENTITY_CONTEXT, "claimed/tests"),
        (P::SET_ALL_CONTEXT, "claimed/claimed"),
    ] {
        assert_eq!(put(&mut rig, app, options, source).unwrap(), expected);
    }
}

#[test]
fn a_put_may_use_only_what_its_open_asked_for_or_implies() {
    let (mut rig, source) = with_source();
    let puts = [
        P::PASS_IDENTITY_CONTEXT,
        P::PASS_ALL_CONTEXT,
        P::SET_IDENTITY_CONTEXT,
        P::SET_ALL_CONTEXT,
    ];
    for (open, reasons) in [
        (O::empty(), [2094, 2093, 2096, 2095]),
        (O::PASS_IDENTITY_CONTEXT, [0, 2093, 2096, 2095]),
        (O::PASS_ALL_CONTEXT, [0, 0, 2096, 2095]),
        (O::SET_IDENTITY_CONTEXT, [0, 2093, 0, 2095]),
    ] {
        let app = rig.open_on(source.connection, "OUT", O::OUTPUT | open).unwrap();
        assert_eq!(
            puts.map(|options| put(&mut rig, app, options, source).err().unwrap_or_default().0),
            reasons
        );
    }
}

#[test]
fn passing_needs_a_handle_that_saves_context_and_did_not_last_browse() {
    let (mut rig, source) = with_source();
    let app = rig.open_on(source.connection, "OUT", EVERYTHING | O::PASS_ALL_CONTEXT).unwrap();
    for unfit in [app, App { hobj: Hobj(98), ..app }] {
        assert_eq!(
            put(&mut rig, app, P::PASS_ALL_CONTEXT, unfit),
            Err(Reason::CONTEXT_HANDLE_ERROR)
        );
    }
    rig.get(source, GetOptions::BROWSE_FIRST).unwrap();
    assert_eq!(put(&mut rig, app, P::PASS_ALL_CONTEXT, source), Err(Reason::CONTEXT_NOT_AVAILABLE));
}

#[test]
fn the_alternate_user_counts_only_with_its_option() {
    let (mut rig, source) = with_source();
    let connection = source.connection;
    let target = |options| OpenRequest {
        alternate: engine::Principal {
            user: "deputy".into(),
            groups: vec![engine::ADMINISTRATOR.into()],
        },
        ..OpenRequest::queue("OUT", O::OUTPUT | options)
    };
    for (open, put1, user) in [
        (O::ALTERNATE_USER_AUTHORITY, P::ALTERNATE_USER_AUTHORITY, "deputy"),
        (O::empty(), P::empty(), "app"),
    ] {
        let app = App {
            connection,
            hobj: rig.engine.open(rig.now, connection, &target(open)).unwrap().hobj,
        };
        assert_eq!(put(&mut rig, app, P::empty(), source), Ok(format!("{user}/tests")));
        assert_eq!(
            put(&mut rig, app, P::ALTERNATE_USER_AUTHORITY, source),
            Err(Reason::OPTIONS_ERROR)
        );
        let mut descriptor = persistent();
        let request = PutRequest::new(&mut descriptor, put1, Bytes::new());
        rig.engine.put1(rig.now, connection, &target(O::empty()), request).unwrap();
        assert_eq!(descriptor.user_identifier.text(), user);
    }
}
