//! The client against a scripted server, which can misbehave as a real one will not.

mod peer;
mod shared;

use std::{error::Error as _, time::Duration};

use bytes::Bytes;
use client::{Get, Queue, Target, Values, Wait, blocking::Connection};
use mqi::{consts::*, *};
use peer::check;
use wire::{Body, Conversation, Flags, Frame, Kind, StatusCode, Verb};

fn connect_and_open(target: &Target) -> (Connection, Queue) {
    let mut connection = Connection::connect(target, "test").unwrap();
    let queue = connection.open("Q", OpenOptions::OUTPUT).unwrap();
    (connection, queue)
}

fn waiting() -> Get {
    Get { wait: Wait::Forever, ..Get::default() }
}

#[test]
fn the_largest_message_goes_there_and_back() {
    let data: Bytes = (0..peer::MESSAGE_BYTES_MAX).map(|at| (at % 251) as u8).collect();
    check(
        |peer| {
            peer.accept_and_open(300);
            let Verb::Put(mut put) = peer.call() else { panic!() };
            put.descriptor.msg_id = Id([1; 24]);
            peer.reply(Status::OK, Verb::Put(put.clone()));
            let Verb::Get(mut get) = peer.call() else { panic!() };
            assert_eq!((get.descriptor.msg_id, get.options.wait_interval), (Id([1; 24]), 1500));
            assert_eq!(get.options.options, GetOptions::WAIT);
            (get.descriptor, get.message_length) = (put.descriptor, put.data_length);
            peer.reply(Status::OK, Verb::Get(Box::new(wire::Get { data: put.data, ..*get })));
            peer.fail(Kind::MQGET, Reason::NO_MSG_AVAILABLE);
            peer.echo(Kind::MQDISC, Status::OK);
            assert!(peer.receive().unwrap().flags.contains(Flags::CLOSE_CHANNEL));
        },
        |target| {
            let (mut connection, queue) = connect_and_open(target);
            let mut descriptor = Descriptor::default();
            connection.put(&queue, &mut descriptor, PutOptions::empty(), data.clone()).unwrap();
            let wait = Duration::from_millis(1500).into();
            let get = Get { msg_id: descriptor.msg_id, wait, ..Get::default() };
            let message = connection.get(&queue, &get).unwrap().unwrap();
            assert!(message.data == data && message.descriptor == descriptor);
            assert_eq!(connection.get(&queue, &get).unwrap(), None);
            connection.disconnect().unwrap();
        },
    );
}

#[test]
fn a_model_queue_gives_its_new_name_and_attributes() {
    check(
        |peer| {
            peer.accept(300);
            let Verb::Open(mut open) = peer.call() else { panic!() };
            open.object.object_name = "AMQ.1".into();
            peer.reply(Status::OK, Verb::Open(open));
            let Verb::Inquire(mut asked) = peer.call() else { panic!() };
            assert!(asked.integer_room == 1 && asked.character_room >= 48);
            (asked.integers, asked.characters) = (vec![3], b"AMQ.1".into());
            peer.reply(Status::OK, Verb::Inquire(asked));
        },
        |target| {
            let (mut connection, queue) = connect_and_open(target);
            assert_eq!((queue.name(), connection.queue_manager()), ("AMQ.1", "QM1"));
            let values = connection.inquire(&queue, &[MQCA_Q_NAME, MQIA_CURRENT_Q_DEPTH]).unwrap();
            assert_eq!(values, Values { integers: vec![3], characters: b"AMQ.1".into() });
        },
    );
}

#[test]
fn a_failure_names_the_call_and_leaves_the_connection_usable() {
    check(
        |peer| {
            peer.accept(300);
            peer.fail(Kind::MQOPEN, Reason::UNKNOWN_OBJECT_NAME);
            peer.echo(Kind::MQCMIT, Status::warning(Reason::BACKED_OUT));
            assert_eq!(peer.receive(), None, "dropping must not send MQDISC, which commits");
        },
        |target| {
            let mut connection = Connection::connect(target, "test").unwrap();
            assert_eq!(
                connection.open("Q", OpenOptions::OUTPUT).unwrap_err().to_string(),
                "MQOPEN on Q failed with reason 2085 (MQRC_UNKNOWN_OBJECT_NAME)"
            );
            assert_eq!(connection.commit().unwrap_err().reason(), Reason::BACKED_OUT);
        },
    );
}

#[test]
fn what_cannot_be_sent_faithfully_is_not_sent() {
    let mut foreign = None;
    check(|peer| peer.accept_and_open(300), |target| foreign = Some(connect_and_open(target).1));
    check(
        |peer| {
            peer.accept_and_open(300);
            assert_eq!(peer.receive(), None);
        },
        |target| {
            let (mut connection, queue) = connect_and_open(target);
            let long = connection.open(&"Q".repeat(49), OpenOptions::OUTPUT);
            assert_eq!(long.unwrap_err().reason(), Reason::OBJECT_NAME_ERROR);
            for (queue, options, length, reason) in [
                (
                    &queue,
                    PutOptions::empty(),
                    peer::MESSAGE_BYTES_MAX + 1,
                    Reason::DATA_LENGTH_ERROR,
                ),
                (
                    &queue,
                    PutOptions::ASYNC_RESPONSE | PutOptions::SYNC_RESPONSE,
                    1,
                    Reason::OPTIONS_ERROR,
                ),
                (&foreign.unwrap(), PutOptions::empty(), 1, Reason::HOBJ_ERROR),
            ] {
                let data = vec![0; length].into();
                let put = connection.put(queue, &mut Descriptor::default(), options, data);
                assert_eq!(put.unwrap_err().reason(), reason);
            }
        },
    );
}

#[test]
fn a_refused_channel_gives_its_reason() {
    check(
        |peer| {
            peer.receive();
            peer.send(&Frame::refusal(Conversation::Plain, StatusCode::NO_CHANNEL));
        },
        |target| {
            let error = Connection::connect(target, "test").unwrap_err();
            assert_eq!(error.reason(), Reason::UNKNOWN_CHANNEL_NAME);
        },
    );
}

#[test]
fn a_queue_manager_that_is_not_running_is_not_available() {
    let folder = tempfile::tempdir().unwrap();
    let error = Connection::connect(&Target::Local { data_dir: folder.path().into() }, "test");
    assert_eq!(error.unwrap_err().reason(), Reason::Q_MGR_NOT_AVAILABLE);
}

#[test]
fn heartbeats_are_answered_and_silence_ends_the_connection() {
    check(
        |peer| {
            peer.accept_and_open(1);
            peer.call();
            peer.send(&Frame::heartbeat_request(Conversation::Plain));
            assert_eq!(peer.receive().unwrap().body, Body::Heartbeat);
            assert_eq!(peer.receive(), None);
        },
        |target| {
            let (mut connection, queue) = connect_and_open(target);
            let error = connection.get(&queue, &waiting()).unwrap_err();
            assert_eq!(error.reason(), Reason::CONNECTION_BROKEN);
            let cause = error.source().unwrap().to_string();
            assert_eq!(cause, "the queue manager did not respond for 2 seconds");
        },
    );
}

#[test]
fn a_reply_to_another_call_breaks_the_connection() {
    check(
        |peer| {
            peer.accept(300);
            peer.call();
            peer.reply(Status::OK, Verb::Backout);
            assert_eq!(peer.receive(), None);
        },
        |target| {
            let mut connection = Connection::connect(target, "test").unwrap();
            assert_eq!(connection.commit().unwrap_err().reason(), Reason::CONNECTION_BROKEN);
            assert_eq!(connection.backout().unwrap_err().reason(), Reason::CONNECTION_BROKEN);
        },
    );
}

#[test]
fn an_abandoned_call_ends_the_connection() {
    let (arrived, arrival) = tokio::sync::oneshot::channel();
    let abandon = async |target: &Target| {
        let mut connection = client::Connection::connect(target, "test").await.unwrap();
        let queue = connection.open("Q", OpenOptions::INPUT_SHARED).await.unwrap();
        let get = waiting();
        tokio::select! {
            got = connection.get(&queue, &get) => panic!("{got:?}"),
            _ = arrival => {}
        }
        assert_eq!(connection.commit().await.unwrap_err().reason(), Reason::CONNECTION_BROKEN);
    };
    check(
        |peer| {
            peer.accept_and_open(300);
            arrived.send(peer.call()).unwrap();
            assert_eq!(peer.receive(), None);
        },
        |target| {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.unwrap().block_on(abandon(target));
        },
    );
}
