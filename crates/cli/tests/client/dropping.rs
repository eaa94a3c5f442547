//! Futures that are dropped just as their message, or their reply, is on its way.

use std::{future::poll_fn, pin::pin, task::Poll, time::Duration};

use client::{
    Connection, Get, Outgoing, Pool, PoolLimits, Queue, Reconnect, Retry, Wait,
    raw::{XaCall, XaFlags, XaVerb},
};
use mqi::{CloseOptions, OpenOptions, PutOptions, Reason};
use wire::Kind;

use crate::{
    messaging::on_every_socket,
    relay::Relay,
    server::{PATIENCE, QUEUE, Server, fails, open, texts},
};

/// On one thread, no reply is read while a future is being polled.
fn run(work: impl Future<Output = ()>) {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work);
}

/// Lets a call be sent, and drops it.
async fn abandon(call: impl Future) {
    let mut call = pin!(call);
    assert!(poll_fn(|context| Poll::Ready(call.as_mut().poll(context).is_pending())).await);
}

fn persistent(text: &str) -> Outgoing {
    Outgoing::text(text).persistent(true)
}

async fn filled(connection: &mut Connection) -> Queue {
    let options = OpenOptions::OUTPUT | OpenOptions::INPUT_SHARED | OpenOptions::BROWSE;
    let queue = connection.open(QUEUE, options).await.unwrap();
    for text in ["one", "two"] {
        connection.send(&queue, &persistent(text)).await.unwrap();
    }
    queue
}

/// Empties the queue, once no other connection has it open or has work on it.
fn left(server: &Server) -> Vec<String> {
    server.await_output("DISPLAY QSTATUS(DEV.QUEUE.1) IPPROCS", "IPPROCS(0)");
    server.await_output("DISPLAY QSTATUS(DEV.QUEUE.1) UNCOM", "UNCOM(NO)");
    let mut connection = server.connect();
    let queue = open(&mut connection, QUEUE);
    texts(&mut connection, &queue)
}

#[test]
fn a_persistent_message_outlives_a_dropped_get_and_whatever_follows() {
    on_every_socket(|server, settings| {
        for sequel in ["disconnect", "drop", "close", "transaction", "get", "receive"] {
            run(async {
                let mut connection = settings.connect().await.unwrap();
                let (queue, get) = (filled(&mut connection).await, Get::default());
                match sequel {
                    "get" => abandon(connection.get(&queue, &get)).await,
                    "close" => abandon(connection.messages(&queue, get.clone()).next()).await,
                    _ => abandon(connection.receive(&queue, &get)).await,
                }
                match sequel {
                    "disconnect" => connection.disconnect().await.unwrap(),
                    "close" => connection.close(queue, CloseOptions::empty()).await.unwrap(),
                    "transaction" => {
                        let mut transaction = connection.transaction();
                        transaction.send(&queue, &persistent("three")).await.unwrap();
                        transaction.commit().await.unwrap();
                    }
                    "receive" => {
                        let message = connection.receive(&queue, &get).await.unwrap().unwrap();
                        assert_eq!(
                            (&*message.data, message.descriptor.backout_count),
                            (&b"one"[..], 0)
                        );
                    }
                    _ => {}
                }
            });
            let expected: &[_] = match sequel {
                "transaction" => &["one", "two", "three"],
                "receive" => &["two"],
                _ => &["one", "two"],
            };
            assert_eq!(left(server), expected, "{sequel}");
        }
    });
}

#[test]
fn a_group_is_returned_or_stays_wherever_its_call_is_dropped() {
    let server = Server::start();
    for polls in 1..6 {
        let mut is_returned = false;
        run(async {
            let mut connection = server.settings().connect().await.unwrap();
            let queue = connection.open(QUEUE, OpenOptions::OUTPUT | OpenOptions::INPUT_SHARED);
            let queue = queue.await.unwrap();
            connection.send_group(&queue, &[persistent("one"), persistent("two")]).await.unwrap();
            let (mut call, mut count) = (pin!(connection.receive_group(&queue, Wait::No)), 0);
            is_returned = poll_fn(|context| {
                count += 1;
                match call.as_mut().poll(context) {
                    Poll::Pending if count < polls => Poll::Pending,
                    outcome => Poll::Ready(outcome.map(Result::unwrap).is_ready()),
                }
            })
            .await;
        });
        assert_eq!(left(&server).len(), if is_returned { 0 } else { 2 }, "{polls}");
    }
}

#[test]
fn a_receive_commits_none_of_the_applications_work_and_a_new_browse_starts_at_the_head() {
    let server = Server::start();
    run(async {
        let mut connection = server.settings().connect().await.unwrap();
        let queue = filled(&mut connection).await;
        for _ in 0..2 {
            let mut browse = connection.browse(&queue, Get::default());
            assert_eq!(browse.next().await.unwrap().unwrap().data, "one");
            abandon(browse.next()).await;
        }
        connection.send(&queue, &persistent("undone").with(PutOptions::SYNCPOINT)).await.unwrap();
        connection.receive(&queue, &Get::default()).await.unwrap().unwrap();
        connection.backout().await.unwrap();
    });
    assert_eq!(left(&server), ["two"]);
}

#[test]
fn a_break_loses_no_persistent_message_and_a_dropped_commit_is_not_taken_for_done() {
    let server = Server::start();
    let relay = Relay::to(server.dev.address);
    let retry = Retry::every(Duration::from_millis(20));
    let settings = relay.settings().reconnect(Reconnect::Enabled).retry(retry);
    let mut connection = settings.connect_blocking().unwrap();
    let queue = open(&mut connection, QUEUE);
    connection.send(&queue, &persistent("one")).unwrap();
    relay.plan().cut_at = Some(Kind(Kind::MQGET.0 + 0x10));
    assert_eq!(connection.receive(&queue, &Get::within(PATIENCE)).unwrap().unwrap().data, "one");

    run(async {
        let mut connection = settings.connect().await.unwrap();
        let queue = filled(&mut connection).await;
        connection.send(&queue, &persistent("m").with(PutOptions::SYNCPOINT)).await.unwrap();
        abandon(connection.commit()).await;
        let again = connection.commit().await;
        assert!(fails(again, Reason::CALL_INTERRUPTED, "").is_outcome_unknown());
        connection.commit().await.unwrap();
    });
}

#[test]
fn a_borrower_inherits_nothing_and_loses_nothing() {
    let server = Server::start();
    server.mqsc("ALTER QLOCAL(DEV.QUEUE.2) PUT(DISABLED)");
    run(async {
        let pool = Pool::open(server.settings(), PoolLimits::default()).await.unwrap();
        let mut first = pool.take().await.unwrap();
        let doomed = Outgoing::text("m").persistent(false).unconfirmed();
        first.send_to("DEV.QUEUE.2", &doomed).await.unwrap();
        let queue = filled(&mut first).await;
        abandon(first.receive(&queue, &Get::default())).await;
        drop(first);

        let mut second = pool.take().await.unwrap();
        second.confirm().await.unwrap();
        let verb = XaVerb::Open("QM1".into());
        second
            .raw()
            .xa(XaCall { flags: XaFlags::empty(), resource_manager: 0, verb })
            .await
            .unwrap();
        drop(second);
        assert_eq!(pool.idle(), 0);
    });
    assert_eq!(left(&server), ["one", "two"]);
}
