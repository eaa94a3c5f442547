//! Shared sockets: the bytes that IBM's Java client sends, and the signs of life.

use std::{sync::mpsc, time::Duration};

use client::{Event, Get, Login, Outgoing};
use mqi::{CloseOptions, Descriptor, Id, OpenOptions, Reason, Status, Token};
use wire::*;

use crate::peer::{Peer, check_tcp};

/// A segment's identifier, length, type, flags and, in a conversation, request id; and then some
/// of what follows its header, by offset.
type Layout = (&'static str, usize, u8, u8, u8, &'static [(usize, &'static [u8])]);

#[rustfmt::skip]
const JAVA: [Layout; 17] = [
    // The first offer is big-endian, and the rest are in the queue manager's byte order.
    ("TSH ", 268, 0x01, 0x31, 0, &[
        (0, b"ID  \x11\x26\0\0"), (12, b"\0\0\x7f\xec\x06\x40\0\0"), (24, b"SYSTEM.DEF.SVRCONN  "),
        (44, b"\x51\0\x03\x33QM1 "), (96, b"\0\0\0\x01\0\x8a\0\0\0\xff\0\xff"), (128, b"\0\0\0\x0a\x28\0"),
    ]),
    ("TSHM", 276, 0x01, 0x31, 0, &[(96, b"\x2c\x01\0\0\x8a\0"), (132, b"\x20\0"), (160, b"QM1_ID ")]),
    ("TSHM", 168, 0x08, 0x30, 0, &[(0, b"UID ANN "), (28, b"ann ")]),
    ("TSHM", 80, 0x0a, 0x30, 0, &[(0, b"CAUT\x01\0\0\0\x03\0\0\0\x08\0\0\0"), (32, b"apppassword\0")]),
    ("TSHM", 524, 0x81, 0x30, 0, &[
        (0, b"\0\0\x02\x0c"), (16, b"QM1 "), (128, b"\x07\0\0\0\0\0\0\0FCNO\x04\0\0\0"),
        (404, b"\0\0\0\0\xff\xff\xff\xff\0\0\0\0"),
    ]),
    ("TSHC", 48, 0x0c, 0x30, 0, &[(0, b"\x03\0\0\0\0\0\0\0\x01\0\0\0\x01\0\0\0\x02\0\0\0")]),
    ("TSHM", 80, 0x0a, 0x30, 0, &[]),
    ("TSHM", 524, 0x81, 0x30, 0, &[]),
    ("TSHM", 52, 0x82, 0x30, 0, &[(0, b"\0\0\0\x34")]),
    ("TSHC", 48, 0x0c, 0x30, 0, &[(0, b"\x03\0\0\0\0\0\0\0\x02\0\0\0\0\0\0\0\0\0\0\0")]),
    ("TSHM", 540, 0x83, 0x30, 0, &[
        (0, b"\0\0\x2a\x1c"), (16, b"OD  \x04\0\0\0"),
        (420, b"FOPA\x02\0\0\0\x54\0\0\0\xff\xff\xff\xff\xff\xff\xff\xff\0\0\0\0\0\0\0\0"), (500, b"\0\x28\0\0"),
    ]),
    ("TSHM", 556, 0x86, 0x30, 0, &[
        (12, b"\x02\0\0\0MD  \x02\0\0\0"), (380, b"PMO "), (388, b"\x04\x20\x02\0"),
        (508, b"\x05\0\0\0hello\0\0\0"),
    ]),
    ("TSHM", 148, 0x0e, 0x30, 1, &[
        (0, b"\x01\0\0\0\x02\0\0\0\0\0\0\0\x01\0\0\0"), (32, b"\x18\0\0\0\0\0\0\0\x01\0\x02\0"), (60, b"\x03\0\0\0"),
    ]),
    ("TSHM", 76, 0x0e, 0x31, 3, &[(32, b"\x0e\0\0\0\0\0\0\0")]),
    ("TSHM", 56, 0x84, 0x30, 0, &[(0, b"\0\0\0\x38\0\0\0\0\0\0\0\0\x02\0\0\0\0\0\0\0")]),
    ("TSHM", 52, 0x82, 0x30, 0, &[]),
    ("TSHC", 48, 0x0c, 0x38, 0, &[(0, b"\x01\0\0\0\0\0\0\0\x02\0\0\0")]),
];

fn check_layout(index: usize, segment: &[u8]) {
    let (identifier, length, kind, flags, request_id, contents) = JAVA[index];
    let (header, body) = segment.split_at(if identifier == "TSHM" { 36 } else { 28 });
    let common = &header[header.len() - 20..];
    let (order, rest) = match index {
        0 => (1, b"\0\0\x01\x11\x03\x33\0\0"),
        _ => (2, b"\x11\x01\0\0\x33\x03\0\0"),
    };
    assert_eq!((&header[..4], segment.len()), (identifier.as_bytes(), length), "segment {index}");
    assert_eq!(common, [&[order, kind, flags][..], &[0; 9], rest].concat(), "segment {index}");
    assert!(identifier != "TSHM" || header[12..16] == [0, 0, 0, request_id], "segment {index}");
    for &(offset, bytes) in contents {
        assert_eq!(&body[offset..][..bytes.len()], bytes, "segment {index}, offset {offset}");
    }
}

/// Sends a message just as the client withdraws its request.
fn cross_the_withdrawal(peer: &mut Peer) {
    peer.receive();
    peer.receive();
    let message = AsyncMessage {
        handle: 2,
        message_index: 1,
        global_index: 1,
        selection_index: 1,
        reason: Reason::NONE,
        message_length: 4,
        token: Token::NONE,
        status: MessageStatus::PRESENT,
        resolved_queue: "Q".into(),
        descriptor_version: 2,
        descriptor: Descriptor::default(),
        data: "late".into(),
    };
    peer.send(&Frame::new(
        Conversation::FIRST,
        Frame::ONE_WAY,
        Body::AsyncMessage(Box::new(message)),
    ));
    let checked = Notification { handle: 2, code: Notice::CHECKED, value: 0 };
    peer.send(&Frame::new(Conversation::FIRST, 3, Body::Notification(checked)));
}

#[test]
fn segments_have_the_layouts_of_ibms_java_client() {
    check_tcp(
        |peer| {
            peer.accept(300);
            peer.receive();
            let started = SocketAction::new(Action::CONVERSATION_STARTED, 3);
            peer.send(&Frame::new(Conversation::Shared(3), 0, Body::SocketAction(started)));
            peer.admit();
            peer.echo(Kind::MQDISC, Status::OK);
            peer.receive();
            peer.echo(Kind::MQOPEN, Status::OK);
            peer.echo(Kind::MQPUT, Status::OK);
            cross_the_withdrawal(peer);
            peer.echo(Kind::MQCLOSE, Status::OK);
            peer.echo(Kind::MQDISC, Status::OK);
            while peer.receive().is_some() {}
            assert_eq!(peer.heard.len(), JAVA.len());
            peer.heard.iter().enumerate().for_each(|(index, bytes)| check_layout(index, bytes));
        },
        |settings| {
            let login = Login::new("app", "password").unwrap();
            let settings = settings.queue_manager("QM1").claimed_user("ann").login(login);
            let mut connection = settings.connect_blocking().unwrap();
            settings.connect_blocking().unwrap().disconnect().unwrap();
            let queue = connection.open("Q", OpenOptions::OUTPUT).unwrap();
            connection.send(&queue, &Outgoing::text("hello")).unwrap();
            let get = Get::within(Duration::from_millis(1)).correlated_with(Id([1; 24]));
            assert_eq!(connection.receive(&queue, &get).unwrap().unwrap().data, "late");
            connection.close(queue, CloseOptions::empty()).unwrap();
            connection.disconnect().unwrap();
        },
    );
}

#[test]
fn an_idle_client_asks_for_heartbeats_and_leaves_a_peer_that_stops_answering() {
    check_tcp(
        |peer| {
            peer.accept(1);
            let question = Some(Frame::heartbeat_request(Conversation::Socket));
            assert_eq!(peer.receive(), question);
            peer.send(&Frame::heartbeat_request(Conversation::Socket));
            assert_eq!(peer.receive(), Some(Frame::heartbeat_answer(Conversation::Socket)));
            assert_eq!(peer.receive(), question);
            assert_eq!(peer.receive(), None);
        },
        |settings| {
            let (sender, events) = mpsc::channel();
            let settings = settings.on_event(move |event| _ = sender.send(event.clone()));
            let _connection = settings.connect_blocking().unwrap();
            let Ok(Event::Lost(error)) = events.recv() else { panic!() };
            assert!(error.explanation().ends_with("did not respond for 2 seconds"), "{error:?}");
        },
    );
}
