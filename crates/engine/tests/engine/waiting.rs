//! Who is woken, and with what.

use engine::*;
use mqi::{GetOptions as G, consts::*, *};

use crate::rig::*;

fn wait(rig: &mut Rig, app: App, request: GetRequest) {
    let request = GetRequest { options: request.options | G::WAIT, ..request };
    assert!(matches!(rig.request(app, &request), Ok(Got::Waiting)));
}

fn woken(rig: &mut Rig) -> Vec<(ConnectionId, Result<String, Reason>)> {
    rig.wakeups().into_iter().map(|wakeup| (wakeup.connection, text(wakeup.result))).collect()
}

#[test]
fn a_message_goes_to_one_who_asked_for_its_id_then_to_any_taker_then_to_all_browsers() {
    let mut rig = Rig::new([local("Q")]);
    let [browser, second_browser, any, exact, producer] = [(); 5].map(|()| rig.app("Q"));
    wait(&mut rig, browser, GetRequest::new(G::BROWSE_NEXT));
    wait(&mut rig, second_browser, GetRequest::new(G::BROWSE_NEXT));
    wait(&mut rig, any, GetRequest::new(G::empty()));
    wait(&mut rig, exact, by_correl_id(G::empty(), id(1)));
    for expected in [&[exact][..], &[any], &[browser, second_browser]] {
        rig.put(producer, Descriptor { correl_id: id(1), ..persistent() }, "x");
        let expected: Vec<_> =
            expected.iter().map(|app| (app.connection, Ok("x".into()))).collect();
        assert_eq!(woken(&mut rig), expected);
    }
}

#[test]
fn a_connection_is_woken_for_one_handle_at_a_time() {
    let mut rig = Rig::new([local("Q")]);
    let (producer, one) = (rig.app("Q"), rig.app("Q"));
    let two = rig.open_on(one.connection, "Q", EVERYTHING).unwrap();
    wait(&mut rig, one, GetRequest::new(G::SYNCPOINT));
    wait(&mut rig, two, GetRequest::new(G::SYNCPOINT));
    for (priority, text) in [(1, "low"), (8, "high")] {
        let mut descriptor = Descriptor { priority, ..persistent() };
        rig.put_with(producer, &mut descriptor, PutOptions::SYNCPOINT, text).unwrap();
    }
    rig.engine.commit(rig.now, producer.connection);
    assert_eq!(woken(&mut rig), [(one.connection, Ok("high".into()))]);
}

#[test]
fn a_waiter_with_too_small_a_buffer_does_not_keep_the_message_from_the_next() {
    let mut rig = Rig::new([local("Q")]);
    let [small, large, producer] = [(); 3].map(|()| rig.app("Q"));
    wait(&mut rig, small, GetRequest { buffer_bytes: 0, ..GetRequest::new(G::empty()) });
    wait(&mut rig, large, GetRequest::new(G::empty()));
    rig.put(producer, persistent(), "x");
    assert_eq!((woken(&mut rig).len(), rig.depth("Q")), (2, 0));
}

#[test]
fn inhibiting_and_quiescing_end_waits() {
    let mut rig = Rig::new([local("Q"), local("R")]);
    let [inhibited, polite, stubborn] = ["Q", "R", "R"].map(|name| rig.app(name));
    wait(&mut rig, inhibited, GetRequest::new(G::empty()));
    wait(&mut rig, polite, GetRequest::new(G::FAIL_IF_QUIESCING));
    wait(&mut rig, stubborn, GetRequest::new(G::empty()));

    let setter = rig.app("Q");
    rig.engine
        .set(rig.now, setter.connection, setter.hobj, &[MQIA_INHIBIT_GET], &[1], &[])
        .unwrap();
    assert_eq!(woken(&mut rig), [(inhibited.connection, Err(Reason::GET_INHIBITED))]);
    rig.engine.quiesce(rig.now);
    assert_eq!(woken(&mut rig), [(polite.connection, Err(Reason::Q_MGR_QUIESCING))]);
    assert_eq!(
        rig.engine.connect(rig.now, &Name::BLANK, Identity::privileged()),
        Err(Reason::Q_MGR_QUIESCING)
    );
}

#[test]
fn a_browse_that_locks_is_woken_alone_like_a_get() {
    let mut rig = Rig::new([local("Q")]);
    let [browser, locker, second_locker, producer] = [(); 4].map(|()| rig.app("Q"));
    wait(&mut rig, browser, GetRequest::new(G::BROWSE_NEXT));
    wait(&mut rig, locker, GetRequest::new(G::BROWSE_NEXT | G::LOCK));
    wait(&mut rig, second_locker, GetRequest::new(G::BROWSE_NEXT | G::LOCK));
    rig.put(producer, persistent(), "x");
    assert_eq!(woken(&mut rig), [(locker.connection, Ok("x".into()))]);
}
