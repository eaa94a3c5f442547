//! Transactions, XA and the pool.

use std::time::Duration;

use client::{Get, Outgoing, PoolLimits, Vote, blocking::Pool, raw::XaResult};
use mqi::{OpenOptions, Reason, Xid};

use crate::server::{PATIENCE, QUEUE, Server, eventually, fails, open, texts};

#[test]
fn a_transaction_counts_only_if_it_is_committed() {
    let server = Server::start();
    let (mut connection, mut watcher) = (server.connect(), server.connect());
    let (queue, watched) = (open(&mut connection, QUEUE), open(&mut watcher, QUEUE));
    let mut transaction = connection.transaction();
    transaction.send(&queue, &Outgoing::text("kept")).unwrap();
    assert!(texts(&mut watcher, &watched).is_empty());
    transaction.commit().unwrap();

    let mut transaction = connection.transaction();
    transaction.receive(&queue, &Get::default()).unwrap().unwrap();
    transaction.send(&queue, &Outgoing::text("dropped")).unwrap();
    drop(transaction);
    // Its own connection makes no further call.
    let back = watcher.receive(&watched, &Get::within(PATIENCE)).unwrap().unwrap();
    assert_eq!((back.text().unwrap().as_str(), back.descriptor.backout_count), ("kept", 1));

    let mut outer = connection.transaction();
    outer.send(&queue, &Outgoing::text("outer")).unwrap();
    outer.transaction().send(&queue, &Outgoing::text("inner")).unwrap();
    fails(outer.commit(), Reason::BACKED_OUT, "within it");
    connection.send(&queue, &Outgoing::text("outside")).unwrap();
    assert_eq!(texts(&mut watcher, &watched), ["outside"]);
}

#[test]
fn prepared_branches_outlive_a_crash_and_a_dropped_one_is_rolled_back() {
    let mut server = Server::start();
    let xid = |number: u8| Xid { format_id: 1, global: vec![number], branch: vec![1] };
    let mut connection = server.connect();
    let queue = open(&mut connection, QUEUE);
    let message = |number: u8| Outgoing::text(number.to_string()).persistent(true);
    connection.xa_start(&xid(99)).unwrap().send(&queue, &message(99)).unwrap();
    let unknown = connection.xa_prepare(&xid(99)).unwrap_err();
    assert_eq!(unknown.xa_result(), Some(XaResult::UNKNOWN_XID));
    for number in 0..18 {
        let mut branch = connection.xa_start(&xid(number)).unwrap();
        branch.send(&queue, &message(number)).unwrap();
        branch.end().unwrap();
        match number {
            17 => connection.xa_commit_one_phase(&xid(number)).unwrap(),
            _ => assert_eq!(connection.xa_prepare(&xid(number)).unwrap(), Vote::Prepared),
        }
    }
    server.dev.kill();
    server.restart();

    let mut connection = server.connect();
    let mut in_doubt = connection.xa_recover().unwrap();
    in_doubt.sort();
    assert_eq!(in_doubt, (0..17).map(xid).collect::<Vec<_>>());
    connection.xa_commit(&in_doubt[0]).unwrap();
    in_doubt[1..].iter().for_each(|xid| connection.xa_rollback(xid).unwrap());
    let queue = open(&mut connection, QUEUE);
    assert_eq!(texts(&mut connection, &queue), ["0", "17"]);
}

#[test]
fn a_pool_lends_clean_connections_up_to_its_total() {
    let server = Server::start();
    let limits = PoolLimits {
        initial: 2,
        total: 3,
        idle_timeout: None,
        wait: Some(Duration::from_millis(20)),
    };
    let pool = Pool::open(server.settings().sharing_conversations(1), limits.clone()).unwrap();
    assert_eq!(pool.idle(), 2);
    let mut lent: Vec<_> = (0..3).map(|_| pool.take().unwrap()).collect();
    fails(pool.take(), Reason::MAX_CONNS_LIMIT_REACHED, "all 3");

    let mut first = lent.pop().unwrap();
    let id = first.details().connection_id;
    let queue = first.open(QUEUE, OpenOptions::INPUT_EXCLUSIVE | OpenOptions::OUTPUT).unwrap();
    first.send(&queue, &Outgoing::text("unfinished").with(mqi::PutOptions::SYNCPOINT)).unwrap();
    drop(first);
    let mut again = pool.take().unwrap();
    assert_eq!(again.details().connection_id, id);
    fails(again.send(&queue, &Outgoing::text("stale")), Reason::HOBJ_ERROR, "another connection");
    again.commit().unwrap();
    let queue = again.open(QUEUE, OpenOptions::INPUT_EXCLUSIVE).unwrap();
    assert!(texts(&mut again, &queue).is_empty());

    server.mqsc("STOP CHANNEL(DEV.APP.SVRCONN) MODE(FORCE)");
    eventually(|| again.commit().is_err());
    drop(again);
    server.await_output("START CHANNEL(DEV.APP.SVRCONN)", "AMQ8018I");
    pool.take().unwrap().commit().unwrap();
    pool.close();
    fails(pool.take(), Reason::HCONN_ERROR, "closed");

    let idle_timeout = Some(Duration::from_millis(20));
    let pool =
        Pool::open(server.settings(), PoolLimits { initial: 1, idle_timeout, ..limits }).unwrap();
    drop([pool.take().unwrap(), pool.take().unwrap(), pool.take().unwrap()]);
    eventually(|| pool.idle() == 1);
}
