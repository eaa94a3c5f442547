//! XA branches: every transition, and what connections and restarts do to them.

use engine::{XaError::*, *};
use mqi::{GetOptions as G, PutOptions as P, consts::*, *};
use objects::Namespace;

use crate::{rig::*, steps::*};

/// A call that names a branch.
#[derive(Clone, Copy, Debug)]
enum Call {
    Start(XaStart),
    End(XaEnd),
    Prepare,
    Commit,
    CommitOnePhase,
    Rollback,
    Forget,
}

const START: Call = Call::Start(XaStart::New);
const JOIN: Call = Call::Start(XaStart::Join);
const RESUME: Call = Call::Start(XaStart::Resume);
const END: Call = Call::End(XaEnd::Success);
const FAIL: Call = Call::End(XaEnd::Fail);
const SUSPEND: Call = Call::End(XaEnd::Suspend);
use Call::{Commit, CommitOnePhase, Forget, Prepare, Rollback};

fn call(rig: &mut Rig, app: App, call: Call) -> Result<(), XaError> {
    let (engine, now, connection, xid) = (&mut rig.engine, rig.now, app.connection, &xid(1));
    match call {
        Call::Start(how) => engine.xa_start(connection, xid, how),
        Call::End(how) => engine.xa_end(connection, xid, how),
        Prepare => engine.xa_prepare(now, connection, xid),
        Commit => engine.xa_commit(now, connection, xid, false),
        CommitOnePhase => engine.xa_commit(now, connection, xid, true),
        Rollback => engine.xa_rollback(now, connection, xid),
        Forget => engine.xa_forget(connection, xid),
    }
}

#[track_caller]
fn run(rig: &mut Rig, app: App, calls: &[Call]) {
    for &next in calls {
        assert_eq!(call(rig, app, next), Ok(()), "{next:?}");
    }
}

fn enlisted(rig: &mut Rig) -> App {
    let app = rig.app("Q");
    rig.engine.xa_open(app.connection, true).unwrap();
    app
}

/// A branch has got `old` from the queue and put `new`, and then `calls` were made.
fn after(calls: &[Call]) -> (Rig, App) {
    let mut rig = Rig::furnished([local("Q")]);
    let app = enlisted(&mut rig);
    rig.put(app, persistent(), "old");
    run(&mut rig, app, &[START]);
    rig.get(app, G::SYNCPOINT).unwrap();
    rig.send(app, P::SYNCPOINT, "new").unwrap();
    run(&mut rig, app, calls);
    (rig, app)
}

#[test]
fn each_call_in_each_state_has_its_outcome() {
    const OK: Option<XaError> = None;
    const PROTO: Option<XaError> = Some(Protocol);
    const DUPID: Option<XaError> = Some(DuplicateXid);
    const NOTA: Option<XaError> = Some(UnknownXid);
    const RB: Option<XaError> = Some(RolledBack);
    let calls =
        [START, JOIN, RESUME, END, SUSPEND, Prepare, Commit, CommitOnePhase, Rollback, Forget];
    let states: [(&[Call], _); 6] = [
        (&[], [PROTO, PROTO, PROTO, OK, OK, PROTO, PROTO, PROTO, OK, PROTO]),
        (&[SUSPEND], [DUPID, PROTO, OK, OK, PROTO, PROTO, PROTO, PROTO, OK, PROTO]),
        (&[END], [DUPID, OK, PROTO, PROTO, PROTO, OK, PROTO, OK, OK, PROTO]),
        (&[FAIL], [DUPID, RB, PROTO, PROTO, PROTO, RB, PROTO, RB, OK, PROTO]),
        (&[END, Prepare], [DUPID, PROTO, PROTO, PROTO, PROTO, PROTO, OK, PROTO, OK, PROTO]),
        (&[END, CommitOnePhase], [OK, NOTA, NOTA, NOTA, NOTA, NOTA, NOTA, NOTA, NOTA, NOTA]),
    ];
    for (state, outcomes) in states {
        for (next, outcome) in calls.into_iter().zip(outcomes) {
            let (mut rig, app) = after(state);
            assert_eq!(call(&mut rig, app, next).err(), outcome, "{next:?} after {state:?}");
        }
    }
}

#[test]
fn only_a_commit_keeps_the_work_and_a_restart_changes_no_outcome() {
    let endings: [(&[Call], _); 7] = [
        (&[END, CommitOnePhase], "new"),
        (&[SUSPEND, RESUME, END, JOIN, END, Prepare, Commit], "new"),
        (&[END, Prepare, Rollback], "old"),
        (&[END, Rollback], "old"),
        (&[FAIL, Rollback], "old"),
        (&[END], "old"),
        (&[], "old"),
    ];
    for_each_recovery(|recovery| {
        for (calls, left) in endings {
            let (mut rig, _) = after(calls);
            rig.restart_from(recovery);
            assert_eq!(
                (rig.texts("Q"), rig.engine.in_doubt()),
                (vec![left.into()], vec![]),
                "{calls:?}"
            );
        }
    });
}

#[test]
fn a_prepared_branch_holds_its_messages_through_restarts_until_anybody_ends_it() {
    for_each_recovery(|first| {
        for_each_recovery(|second| {
            for (ending, left, backouts) in [(Commit, "new", 0), (Rollback, "old", 1)] {
                let (mut rig, app) = after(&[END, Prepare]);
                assert_eq!(rig.engine.gate(app.connection), rig.engine.forced());
                let before = rig.engine.in_doubt();
                rig.abandon(app);
                rig.restart_from(first);
                rig.restart_from(second);
                assert_eq!((rig.engine.in_doubt(), before[0].messages), (before.clone(), 2));
                assert_eq!(
                    rig.engine.delete(Namespace::Queue, "Q", true),
                    Err(Reason::Q_NOT_EMPTY)
                );
                let (app, waiter) = (enlisted(&mut rig), rig.app("Q"));
                assert_eq!(rig.engine.xa_recover(app.connection), [xid(1)]);
                rig.wait(waiter, G::BROWSE_FIRST);
                run(&mut rig, app, &[ending]);
                assert_eq!(rig.handed(waiter, G::BROWSE_FIRST).unwrap(), left);
                rig.restart_from(second);
                let counts: Vec<_> =
                    rig.take_all("Q").iter().map(|(got, _)| got.backout_count).collect();
                assert_eq!((counts, rig.engine.in_doubt()), (vec![backouts], vec![]));
            }
        });
    });
}

#[test]
fn a_branch_of_non_persistent_messages_is_still_in_doubt_after_a_restart() {
    for_each_recovery(|recovery| {
        let (mut rig, app) = after(&[Rollback, START]);
        rig.put_with(app, &mut Descriptor::default(), P::SYNCPOINT, "lost").unwrap();
        run(&mut rig, app, &[END, Prepare]);
        rig.restart_from(recovery);
        let (app, other) = (enlisted(&mut rig), rig.app("Q"));
        rig.send(other, P::SYNCPOINT, "another unit's").unwrap();
        run(&mut rig, app, &[Commit]);
        assert_eq!(rig.texts("Q"), ["old"]);
    });
}

#[test]
fn an_administrators_decision_is_reported_until_it_is_forgotten() {
    for_each_recovery(|recovery| {
        for (committed, left) in [(true, "new"), (false, "old")] {
            let (mut rig, _) = after(&[END, Prepare]);
            let number = rig.engine.in_doubt()[0].number;
            assert_eq!(rig.engine.forget_in_doubt(number), Err(Protocol));
            assert_eq!(rig.engine.resolve_in_doubt(rig.now, number + 1, true), Err(UnknownXid));
            rig.engine.resolve_in_doubt(rig.now, number, committed).unwrap();
            assert_eq!(rig.engine.resolve_in_doubt(rig.now, number, true), Err(Protocol));
            rig.restart_from(recovery);

            let (app, heuristic) = (enlisted(&mut rig), Some(committed));
            assert_eq!(
                rig.engine.in_doubt(),
                [InDoubt { number, xid: xid(1), messages: 0, heuristic }]
            );
            for next in [Commit, Rollback] {
                assert_eq!(call(&mut rig, app, next), Err(Heuristic { committed }));
            }
            assert_eq!(call(&mut rig, app, START), Err(DuplicateXid));
            run(&mut rig, app, &[Forget]);
            rig.restart_from(recovery);
            assert_eq!((rig.texts("Q"), rig.engine.in_doubt()), (vec![left.into()], vec![]));
        }
    });
}

#[test]
fn a_branch_that_did_nothing_is_finished_by_its_prepare() {
    let (mut rig, app) = after(&[Rollback, START, END]);
    assert_eq!(
        [Prepare, Commit].map(|next| call(&mut rig, app, next)),
        [Err(ReadOnly), Err(UnknownXid)]
    );
}

#[test]
fn local_and_global_work_do_not_mix() {
    let (mut rig, app) = after(&[]);
    let refused = Status::failed(Reason::ENVIRONMENT_ERROR);
    assert_eq!(rig.engine.commit(rig.now, app.connection), refused);
    assert_eq!(rig.engine.backout(rig.now, app.connection), refused);
    assert_eq!(rig.engine.xa_open(app.connection, false), Err(Protocol));
    run(&mut rig, app, &[Rollback]);
    assert_eq!(rig.send(app, P::SYNCPOINT, "x"), Err(Reason::SYNCPOINT_NOT_AVAILABLE));
    assert_eq!(rig.get(app, G::SYNCPOINT), Err(Reason::SYNCPOINT_NOT_AVAILABLE));
    assert_eq!(rig.engine.xa_start(app.connection, &Xid::default(), XaStart::New), Err(Invalid));

    let local = rig.app("Q");
    assert_eq!(call(&mut rig, local, START), Err(Protocol));
    rig.get(local, G::SYNCPOINT).unwrap();
    rig.engine.xa_open(local.connection, true).unwrap();
    assert_eq!(call(&mut rig, local, START), Err(Outside));
}

#[test]
fn the_last_worker_takes_an_unprepared_branch_with_it_even_by_mqdisc() {
    for calls in [&[][..], &[SUSPEND], &[END]] {
        let (mut rig, app) = after(calls);
        rig.engine.disconnect(rig.now, app.connection);
        assert_eq!(rig.texts("Q"), ["old"], "{calls:?}");
    }
}

#[test]
fn a_worker_that_goes_spoils_a_shared_branch_unless_it_had_finished() {
    for (calls, outcome, left) in
        [(&[END][..], Ok(()), &["new", "joined"][..]), (&[], Err(RolledBack), &["old"])]
    {
        let (mut rig, first) = after(&[END]);
        let second = enlisted(&mut rig);
        run(&mut rig, second, &[JOIN]);
        rig.send(second, P::SYNCPOINT, "joined").unwrap();
        assert_eq!(call(&mut rig, first, Prepare), Err(Protocol));
        run(&mut rig, second, calls);
        rig.abandon(second);
        assert_eq!(call(&mut rig, first, CommitOnePhase), outcome);
        assert_eq!(rig.texts("Q"), left);
    }
}

#[test]
fn an_unseen_failure_of_a_persistent_put_spoils_the_branch() {
    let (mut rig, app) = after(&[]);
    rig.alter("Q", MQIA_INHIBIT_PUT, MQQA_PUT_INHIBITED);
    rig.send(app, P::SYNCPOINT | P::ASYNC_RESPONSE, "x").unwrap_err();
    assert_eq!([END, Prepare].map(|next| call(&mut rig, app, next)), [Err(RolledBack); 2]);
    assert_eq!(rig.texts("Q"), ["old"]);
}

#[test]
fn a_rollback_returns_a_handle_to_its_place_in_a_group() {
    for ending in [&[END, Rollback][..], &[END, Prepare, Rollback]] {
        let mut rig = Rig::furnished([local("Q")]);
        let app = enlisted(&mut rig);
        for (text, msg_flags) in
            [("a", MQMF_MSG_IN_GROUP), ("b", MQMF_MSG_IN_GROUP), ("c", MQMF_LAST_MSG_IN_GROUP)]
        {
            let mut descriptor = Descriptor { msg_flags, ..persistent() };
            rig.put_with(app, &mut descriptor, P::LOGICAL_ORDER, text).unwrap();
        }
        for (expected, calls) in [("a", &[END, CommitOnePhase][..]), ("b", ending), ("b", ending)] {
            run(&mut rig, app, &[START]);
            assert_eq!(rig.get(app, G::SYNCPOINT | G::LOGICAL_ORDER).unwrap(), expected);
            run(&mut rig, app, calls);
        }
    }
}

#[test]
fn a_prepared_publication_is_retained_and_delivered_once_it_commits() {
    for_each_recovery(|recovery| {
        let (mut rig, app) = after(&[Rollback, START]);
        rig.subscribe(&named("S", DURABLE, "a")).unwrap();
        let publisher = rig.publisher_on(app.connection, "a");
        rig.send(publisher, P::SYNCPOINT | P::RETAIN, "x").unwrap();
        run(&mut rig, app, &[END, Prepare]);
        rig.restart_from(recovery);
        let app = enlisted(&mut rig);
        run(&mut rig, app, &[Commit]);
        rig.pass(0);
        let queues = [rig.subscribe(&named("S", DURABLE, "a")).unwrap().queue, rig.listen("a")];
        assert_eq!(queues.map(|queue| rig.drain(queue)), [["x"], ["x"]]);
    });
}

#[test]
fn a_connection_may_leave_only_so_many_branches_unprepared() {
    let mut rig = Rig::furnished([local("Q")]);
    let (id, other) = (enlisted(&mut rig).connection, enlisted(&mut rig).connection);
    let numbered = |number: u16| Xid { global: number.to_le_bytes().into(), ..xid(0) };
    let engine = &mut rig.engine;
    for number in 0..1000 {
        engine.xa_start(id, &numbered(number), XaStart::New).unwrap();
        engine.xa_end(id, &numbered(number), XaEnd::Success).unwrap();
    }
    engine.xa_start(other, &numbered(1000), XaStart::New).unwrap();
    assert_eq!(engine.xa_start(id, &numbered(1000), XaStart::Join), Err(TooMany));
    assert_eq!(engine.xa_start(id, &numbered(1001), XaStart::New), Err(TooMany));
    engine.xa_start(id, &numbered(0), XaStart::Join).unwrap();
    engine.xa_rollback(rig.now, id, &numbered(0)).unwrap();
    engine.xa_start(id, &numbered(1001), XaStart::New).unwrap();
}
