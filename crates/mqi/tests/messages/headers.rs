//! Walking headers, and the headers that the queue manager writes.

use mqi::{
    Descriptor, Id, Name, Reason,
    consts::*,
    headers::{self, Body, Chain, Content, DeadLetterHeader, HEADERS_MAX, Kind, TriggerMessage},
};
use proptest::prelude::*;

use crate::sample::*;

#[track_caller]
fn check(message: &Message, kinds: &[Kind], body: &Message, fault: Option<Reason>) {
    let Message { descriptor, data } = message;
    assert_eq!(Chain::new(descriptor, data).map(|header| header.kind).collect::<Vec<_>>(), kinds);
    let (offset, content) = (data.len() - body.data.len(), Content::of(&body.descriptor));
    assert_eq!(headers::body(descriptor, data), Body { offset, content, fault });
}

fn in_group(descriptor: &mut Descriptor) {
    descriptor.group_id = Id([7; 24]);
    descriptor.msg_seq_number = 3;
    descriptor.msg_flags = MQMF_MSG_IN_GROUP;
}

fn extended(message: Message, ccsid: i32, encoding: i32) -> Message {
    message.under(("MQHMDE", "MDE ", 2), ccsid, encoding, |writer| {
        writer.bytes(&[7; 24]);
        writer.list(&[3, 0, MQMF_MSG_IN_GROUP, -1]);
    })
}

fn take_extension(Message { mut descriptor, data }: Message) -> Result<Message, Reason> {
    headers::take_extension(&mut descriptor, data).map(|data| Message { descriptor, data })
}

#[test]
fn each_header_is_read_as_the_one_before_it_says() {
    check(&hello(), &[], &hello(), None);
    let message = extended(hello().rfh2(&[USR]).dead_letter(37, BIG), 1208, LITTLE);
    let kinds = [Kind::Transmission, Kind::Extension, Kind::DeadLetter, Kind::Rfh2];
    check(&message.transmission(500, LITTLE), &kinds, &hello(), None);
}

#[test]
fn headers_of_the_common_shape_are_passed_by_their_length() {
    for (kind, names, length) in [
        (Kind::Rfh, ("MQHRF", "RFH ", 1), 40),
        (Kind::Distribution, ("MQHDIST", "DH  ", 1), 48),
        (Kind::Reference, ("MQHREF", "RMH ", 1), 108),
        (Kind::Work, ("MQHWIH", "WIH ", 1), 120),
        (Kind::EmbeddedPcf, ("MQHEPCF", "EPH ", 1), 68),
        (Kind::Cics, ("MQCICS", "CIH ", 2), 180),
        (Kind::Ims, ("MQIMS", "IIH ", 1), 84),
    ] {
        let message = hello().under(names, 1208, LITTLE, |writer| writer.zeros(length - 32));
        check(&message, &[kind], &hello(), None);
    }
}

#[test]
fn a_part_may_inherit_the_character_set_of_its_header() {
    let inheriting = message("MQSTR", MQCCSI_INHERIT, BIG, b"x").rfh2_in(500, BIG, 1208, &[]);
    check(&inheriting, &[Kind::Rfh2], &message("MQSTR", 500, BIG, b"x"), None);
    let bridged = hello().under(("MQIMS", "IIH ", 1), 500, BIG, |writer| writer.zeros(52));
    check(&bridged, &[Kind::Ims], &message("MQSTR", 500, BIG, b"hello"), None);
}

#[test]
fn a_format_padded_with_nuls_still_announces_its_header() {
    let message = hello().rfh2(&[USR]).with(|descriptor| descriptor.format.0 = *b"MQHRF2\0\0");
    check(&message, &[Kind::Rfh2], &hello(), None);
}

#[test]
fn a_malformed_header_is_the_start_of_the_body() {
    let short = hello().dead_letter(819, BIG).cut(171);
    check(&short.clone().rfh2(&[]), &[Kind::Rfh2], &short, Some(Reason::DLH_ERROR));
    let endless = hello().rfh2(&[]).patched(8, &[0; 4]);
    check(&endless, &[], &endless, Some(Reason::RFH_ERROR));
}

#[test]
fn the_chain_has_a_bound() {
    let innermost = hello().rfh2(&[]);
    let message = (0..HEADERS_MAX).fold(innermost.clone(), |inner, _| inner.rfh2(&[]));
    check(&message, &[Kind::Rfh2; HEADERS_MAX], &innermost, Some(Reason::HEADER_ERROR));
}

#[test]
fn a_report_carries_the_headers_and_100_bytes() {
    for (length, kept) in [(0, 0), (100, 100), (101, 100)] {
        let original = message("MQSTR", 1208, BIG, &vec![b'x'; length]).rfh2(&[USR]);
        let expected = message("MQSTR", 1208, BIG, &vec![b'x'; kept]).rfh2(&[USR]);
        let most = headers::report_length(&original.descriptor, &original.data);
        assert_eq!(original.data.slice(..most.min(original.data.len())), expected.data);
    }
}

#[test]
fn a_dead_letter_header_is_written_and_read_in_any_form() {
    let header = DeadLetterHeader {
        reason: Reason::Q_FULL,
        dest_q_name: "ORDERS".into(),
        dest_q_mgr_name: "QM1".into(),
        next: Content::of(&hello().descriptor),
        put_appl_type: MQAT_QMGR,
        put_appl_name: "mover".into(),
        put_date: "20261231".into(),
        put_time: "23595999".into(),
        ..DeadLetterHeader::default()
    };
    let dead = hello().after(|descriptor, data| header.clone().prepend(descriptor, data));
    assert_eq!(dead, hello().dead_letter(1208, LITTLE));

    let Message { mut descriptor, data } = hello().dead_letter(37, BIG);
    assert_eq!(DeadLetterHeader::take(&mut descriptor, &data), Ok((header, hello().data)));
    assert_eq!(descriptor, hello().descriptor);
    assert_eq!(DeadLetterHeader::take(&mut descriptor, &data), Err(Reason::DLH_ERROR));
}

#[test]
fn a_dead_segment_is_a_whole_message_until_it_is_taken_back() {
    let segment = hello().with(|md| (md.msg_flags, md.offset) = (MQMF_SEGMENT, 4096));
    let dead = segment.after(|md, data| DeadLetterHeader::default().prepend(md, data));
    assert_eq!((dead.descriptor.msg_flags, dead.descriptor.offset), (0, 0));
    assert_eq!(dead.after(|md, data| DeadLetterHeader::take(md, &data).unwrap().1), segment);
}

#[test]
fn an_extension_is_added_only_when_it_says_something() {
    assert_eq!(hello().after(headers::add_extension), hello());
    assert_eq!(headers::extension_length(&hello().descriptor), 0);
    let grouped = hello().with(in_group);
    assert_eq!(grouped.after(headers::add_extension), extended(hello(), 1208, LITTLE));
    assert_eq!(headers::extension_length(&grouped.descriptor), 72);
}

#[test]
fn an_extension_on_a_put_is_honoured_kept_as_data_or_refused() {
    let put = extended(hello(), 500, BIG);
    assert_eq!(take_extension(put.clone()), Ok(hello().with(in_group)));
    for data in [hello(), put.clone().with(in_group), put.clone().patched(7, &[3])] {
        assert_eq!(take_extension(data.clone()), Ok(data));
    }
    for bad in [put.clone().cut(71), put.clone().patched(0, b"X"), put.patched(11, &[76])] {
        assert_eq!(take_extension(bad), Err(Reason::MDE_ERROR));
    }
}

#[test]
fn a_trigger_message_has_a_binary_and_a_character_form() {
    let trigger = TriggerMessage {
        q_name: "ORDERS".into(),
        trigger_data: "data".into(),
        appl_type: MQAT_UNIX,
        appl_id: "/bin/app\0junk".into(),
        user_data: "user".into(),
        ..TriggerMessage::default()
    };
    let data = trigger.encode();
    assert_eq!((data.len(), &data[168..176]), (684, &b"\x06\0\0\0/bin"[..]));
    let mut descriptor = Descriptor::default();
    assert_eq!(TriggerMessage::decode(&descriptor, &data), Err(Reason::TM_ERROR));
    TriggerMessage::CONTENT.describe(&mut descriptor);
    assert_eq!(TriggerMessage::decode(&descriptor, &data), Ok(trigger.clone()));
    assert_eq!(TriggerMessage::decode(&descriptor, &data[..683]), Err(Reason::TM_ERROR));

    let characters = trigger.to_characters(&Name::new("QM1"));
    let expected =
        format!("TMC    2{:96}{:68}{:384}{:128}{:48}", "ORDERS", "data", "/bin/app", "user", "QM1");
    assert_eq!(characters, expected.as_bytes());
    let read = TriggerMessage { appl_type: 0, appl_id: "/bin/app".into(), ..trigger };
    assert_eq!(TriggerMessage::from_characters(&characters), Ok((read, Name::new("QM1"))));
    assert_eq!(TriggerMessage::from_characters(&characters[..731]), Err(Reason::TMC_ERROR));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn headers_tile_the_start_of_any_data(message in damaged(chains())) {
        let Message { descriptor, data } = &message;
        let mut end = 0;
        for header in Chain::new(descriptor, data) {
            prop_assert_eq!(header.offset, end);
            end = header.end();
        }
        prop_assert!(end <= data.len());
        prop_assert_eq!(headers::body(descriptor, data).offset, end);
    }

    #[test]
    fn any_message_comes_back_from_under_a_header(message in damaged(chains())) {
        let dead = message.after(|md, data| DeadLetterHeader::default().prepend(md, data));
        prop_assert_eq!(&dead.after(|md, data| DeadLetterHeader::take(md, &data).unwrap().1), &message);
        let grouped = message.with(in_group);
        prop_assert_eq!(take_extension(grouped.after(headers::add_extension)), Ok(grouped));
    }

    #[test]
    fn a_damaged_extension_loses_no_data(put in damaged(Just(extended(hello(), 819, BIG)))) {
        if let Ok(taken) = take_extension(put.clone()) {
            prop_assert!(taken == put || taken.data == put.data[72..]);
        }
    }
}
