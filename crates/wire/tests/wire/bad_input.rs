//! Each way in which a peer can break the protocol has its own error.

use bytes::Bytes;
use mqi::{Descriptor, ObjectDescriptor, ObjectRecord, OpenOptions, codec};
use wire::*;

use crate::{agreed, decode, decoder, encode, feed, segments};

/// Where things are in a put on a plain socket.
const KIND: usize = 9;
const DESCRIPTOR: usize = 28 + 16;
const DATA_LENGTH: usize = DESCRIPTOR + 364 + 128;

fn call(conversation: Conversation, verb: Verb) -> Frame {
    Frame::new(conversation, 0, Body::Call(Call { handle: 2, verb }))
}

fn put(conversation: Conversation, length: usize) -> Frame {
    let data = Bytes::from(vec![7; length]);
    call(
        conversation,
        Verb::Put(Box::new(Put::new(Descriptor::default(), Default::default(), data))),
    )
}

fn put_segments(length: usize) -> Vec<Vec<u8>> {
    segments(&put(Conversation::Plain, length), &agreed())
}

fn patched(mut bytes: Vec<u8>, at: usize, patch: &[u8]) -> Vec<u8> {
    bytes[at..][..patch.len()].copy_from_slice(patch);
    bytes
}

#[track_caller]
fn check(bytes: &[u8], expected: Error) {
    assert_eq!(decode(bytes, &agreed()), Err(expected));
}

#[test]
fn other_protocols_are_refused_on_their_first_bytes() {
    check(b"GET / HT", Error::NotASegment);
    check(b"\x16\x03\x01\x02\x00\x01\x00\x01", Error::Tls);
}

#[test]
fn a_segments_length_is_judged_before_its_body_arrives() {
    check(b"TSH \0\0\0\x1b", Error::SegmentTooShort { length: 27 });
    check(b"TSHM\0\0\0\x23", Error::SegmentTooShort { length: 35 });
    check(b"TSH \0\0\x04\x01", Error::SegmentTooLong { length: 1025, limit: 1024 });
    let before_negotiation = Decoder::new().decode(b"TSH \0\0\x7f\xec");
    assert_eq!(before_negotiation, Err(Error::SegmentTooLong { length: 32_748, limit: 4096 }));
}

#[test]
fn senseless_fields_are_named() {
    let malformed = |cause| Error::Malformed { kind: Kind::MQPUT, cause };
    for (at, patch, expected) in [
        (8, &[3][..], Error::ByteOrder(3)),
        (KIND, &[0x44], Error::UnknownKind(Kind(0x44))),
        (11, &[2], Error::Compressed),
        (DESCRIPTOR, b"XX", malformed(codec::Error::Identifier("MD  "))),
        (DESCRIPTOR + 4, &[3], malformed(codec::Error::Version("MD  ", 3))),
        (DATA_LENGTH, &[0xff; 4], malformed(codec::Error::Value("data length", -1))),
        (4, &[0, 0, 0, 100], malformed(codec::Error::Truncated)),
        (DATA_LENGTH, &[21], Error::DataLength { declared: 21, received: 20 }),
        (DATA_LENGTH, &[16], Error::DataLength { declared: 16, received: 20 }),
    ] {
        check(&patched(put_segments(20).concat(), at, patch), expected);
    }
}

#[test]
fn a_message_above_the_agreed_size_is_refused_at_its_first_segment() {
    assert_eq!(decode(&put_segments(10_000).concat(), &agreed()).map(|it| it.len()), Ok(1));
    check(&put_segments(10_001)[0], Error::MessageTooLong { length: 10_001, limit: 10_000 });
}

#[test]
fn a_split_message_must_have_the_length_that_it_declares() {
    let mut lacking = put_segments(3000);
    lacking.remove(1);
    check(&lacking.concat(), Error::DataLength { declared: 3000, received: 3000 - 996 });

    let parts = put_segments(3000);
    let endless = [&parts[0][..], &parts[1], &parts[1], &parts[1]].concat();
    check(&endless, Error::DataLength { declared: 3000, received: 484 + 3 * 996 });
}

#[test]
fn segments_must_come_in_order() {
    let parts = put_segments(3000);
    check(&parts[1], Error::NotBegun(Kind::MQPUT));
    check(&[&parts[0][..], &parts[0]].concat(), Error::Interrupted(Kind::MQPUT));
    let other_type = patched(parts[1].clone(), KIND, &[Kind::MQPUT1.0]);
    check(&[&parts[0][..], &other_type].concat(), Error::Interrupted(Kind::MQPUT1));
}

#[test]
fn unfinished_transmissions_are_few_and_can_be_forgotten() {
    let mut decoder = decoder(&agreed());
    let begin = |decoder: &mut Decoder, id| {
        feed(decoder, [&segments(&put(Conversation::Shared(id), 3000), &agreed())[0][..]])
    };
    for id in 1..=4 {
        assert_eq!(begin(&mut decoder, id), Ok(Vec::new()));
    }
    decoder.forget(Conversation::Shared(2));
    assert_eq!(begin(&mut decoder, 5), Ok(Vec::new()));
    assert_eq!(begin(&mut decoder, 6), Err(Error::TooManyUnfinished(4)));
}

#[test]
fn calls_can_be_kept_small_until_a_connection_is_made() {
    let too_long = |length| Err(Error::CallTooLong { kind: Kind::MQPUT, length, limit: 1000 });
    let (mut decoder, parts) = (decoder(&agreed()), put_segments(3000));
    decoder.limit_calls(Some(1000));
    assert_eq!(feed(&mut decoder, [&parts[0][..]]), too_long(3512));
    decoder.limit_calls(None);
    assert_eq!(feed(&mut decoder, [&parts.concat()[..]]), Ok(vec![put(Conversation::Plain, 3000)]));
}

#[test]
fn structures_cannot_go_on_for_ever() {
    let object_records = vec![ObjectRecord::default(); 11_000];
    let list = ObjectDescriptor { version: 2, object_records, ..ObjectDescriptor::default() };
    let open = Verb::Open(Box::new(Open::new(list, OpenOptions::OUTPUT)));
    let outcome = decode(&encode(&call(Conversation::Plain, open), &agreed()), &agreed());
    assert!(matches!(outcome, Err(Error::CallTooLong { limit: 0x10_0000, .. })), "{outcome:?}");
}

#[test]
fn a_count_is_held_against_the_bytes_present() {
    let inquire = call(Conversation::Plain, Verb::Inquire(Attributes::default()));
    let bytes = patched(encode(&inquire, &agreed()), 44, &i32::MAX.to_le_bytes());
    check(&bytes, Error::Malformed { kind: Kind::MQINQ, cause: codec::Error::Truncated });
}

#[test]
fn secrets_are_not_shown() {
    let secret = || Secret(b"hunter2".to_vec());
    let shown = format!(
        "{:?} {:?} {:?}",
        UserId { password: Secret("hunter2".into()), ..UserId::new("app") },
        Credentials { password: secret(), token: secret(), ..Credentials::default() },
        Body::SecurityData(secret()),
    );
    assert_eq!(shown.matches("<secret>").count(), 4);
    assert!(!shown.contains("hunter2") && !shown.contains("104, 117"), "{shown}");
}
