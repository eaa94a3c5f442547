//! Sizes, offsets and bytes that other programs depend on, which a round trip cannot vouch for.

use bytes::Bytes;
use mqi::{
    codec::{Field, Form, Writer},
    *,
};
use wire::*;

use crate::{agreed, decode, encode, segments};

fn hex(text: &str) -> Vec<u8> {
    let digits: Vec<u32> = text.chars().filter_map(|digit| digit.to_digit(16)).collect();
    digits.chunks(2).map(|pair| (pair[0] << 4 | pair[1]) as u8).collect()
}

fn written(value: &impl Field) -> Vec<u8> {
    let mut bytes = Vec::new();
    Writer::new(&mut bytes, Form::NATIVE).write(value);
    bytes
}

fn reply(status: Status, verb: Verb) -> Frame {
    Frame::reply(Conversation::Plain, 0, status, 2, verb)
}

fn got(data: &[u8], message_length: usize) -> Verb {
    let get = Get::new(Descriptor::default(), GetMessageOptions::default(), 0);
    Verb::Get(Box::new(Get { data: Bytes::copy_from_slice(data), message_length, ..get }))
}

#[test]
fn each_version_of_a_structure_has_its_size() {
    fn check<T: Field>(sizes: &[usize], make: impl Fn(i32) -> T) {
        for (version, size) in (1..).zip(sizes) {
            assert_eq!(written(&make(version)).len(), *size, "{}", std::any::type_name::<T>());
        }
    }
    check(&[168, 200, 336, 400], |version| ObjectDescriptor { version, ..Default::default() });
    check(&[128, 152, 176], |version| PutMessageOptions { version, ..Default::default() });
    check(&[72, 80, 100, 112], |version| GetMessageOptions { version, ..Default::default() });
    check(&[224, 272], |version| StatusReport { version, ..Default::default() });
    check(&[312], |_| SubscriptionDescriptor::default());
    check(&[16], |_| SubscriptionRequestOptions::default());
    check(&[196], |_| SubscriptionExtension::default());
    check(&[240], |_| InitialData::default());
    check(&[132], |_| UserId::new("app"));
    check(&[260, 332, 332, 332, 332, 460, 472], |step| {
        Connect::new(Name::BLANK, Chars::BLANK, 8 + step as u8)
    });
}

#[test]
fn strings_follow_their_structure_padded_and_in_order() {
    let object_string = VariableString::new("a/bé");
    let bytes = written(&ObjectDescriptor { version: 4, object_string, ..Default::default() });
    assert_eq!(bytes[336..356], hex("00000000 90010000 00000000 05000000 b8040000"));
    assert_eq!(bytes[360..364], 408_i32.to_le_bytes());
    assert_eq!(bytes[400..], *b"a/b\xc3\xa9\0\0\0");
}

#[test]
fn a_refusal_is_little_endian_in_the_callers_character_set() {
    let refusal = Frame::refusal(Conversation::Plain, StatusCode::NO_CHANNEL);
    let mut bytes = Vec::new();
    Encoder::answering(Form::new(0x111, 500).unwrap()).encode(&refusal, &mut bytes);
    let header = "e3e2c840 00000024 02 05 0a 00 0000000000000000 22020000 f401 0000";
    assert_eq!(bytes, hex(&format!("{header} 08000000 01000000")));
}

#[test]
fn calls_and_replies_are_padded_only_on_a_shared_socket() {
    let put = Verb::Put(Box::new(Put::new(Descriptor::default(), Default::default(), "x".into())));
    let call = Body::Call(Call { handle: 2, verb: put });
    let size = |frame: Frame| encode(&frame, &agreed()).len();
    assert_eq!(size(Frame::new(Conversation::FIRST, 0, call.clone())), 36 + 512 + 4);
    assert_eq!(size(Frame::new(Conversation::Plain, 0, call)), 28 + 512 + 1);
    assert_eq!(size(reply(Status::OK, got(b"x", 1))), 28 + 456 + 1);
    let shared = Frame { conversation: Conversation::FIRST, ..reply(Status::OK, got(b"x", 1)) };
    assert_eq!(size(shared), 36 + 456 + 4);
}

#[test]
fn a_message_cut_to_its_buffer_keeps_its_full_length() {
    for length in [5, 3001] {
        let cut = got(&vec![1; length], 50_000_000);
        let frame = reply(Status::warning(Reason::TRUNCATED_MSG_FAILED), cut);
        assert_eq!(decode(&encode(&frame, &agreed()), &agreed()), Ok(vec![frame]));
    }
}

#[test]
fn every_segment_of_a_delivered_message_says_where_it_belongs() {
    let message = AsyncMessage {
        handle: 2,
        message_index: 3,
        global_index: 4,
        selection_index: 5,
        reason: Reason::NONE,
        message_length: 1601,
        token: Token::NONE,
        status: (MessageFlags::MSG_IN_GROUP | MessageFlags::LAST_MSG_IN_GROUP).into(),
        resolved_queue: "Q".into(),
        descriptor_version: 1,
        descriptor: Descriptor::default(),
        data: vec![9; 1601].into(),
    };
    let frame =
        Frame::new(Conversation::FIRST, Frame::ONE_WAY, Body::AsyncMessage(Box::new(message)));
    let parts = segments(&frame, &agreed());
    assert_eq!(parts.iter().map(|part| part[18]).collect::<Vec<_>>(), [0x10, 0x00, 0x20]);
    for (part, rest) in parts.iter().zip(["5c020000 0000", "c4030000 0100", "21000000 0200"]) {
        assert_eq!(part[36..60], hex(&format!("01000000 02000000 03000000 04000000 {rest} 0500")));
    }
    assert_eq!(parts[0][36 + 52..36 + 64], *b"\x21\0\x02Q \0\0\0MD  ");
}

#[test]
fn leftovers_in_the_padding_of_an_xid_are_not_part_of_it() {
    let bytes = hex("54534820 00000038 02 a2 30 00 0000000000000000 22020000 3303 0000
         00000038 00000000 00000004 01000000  07000000 02 01 6162 63 dddddd");
    let xid = Xid { format_id: 7, global: b"ab".into(), branch: b"c".into() };
    let verb = XaVerb::Branch(BranchVerb::End, xid);
    let end = Body::XaCall(XaCall { flags: XaFlags::SUCCESS, resource_manager: 1, verb });
    assert_eq!(decode(&bytes, &agreed()), Ok(vec![Frame::new(Conversation::Plain, 0, end)]));
}

#[test]
fn credentials_have_room_for_a_token_only_from_level_17() {
    let credentials = Credentials { user: b"app".into(), ..Credentials::default() };
    let frame = Frame::new(Conversation::Plain, 0, Body::Credentials(credentials));
    for (level, offset) in [(16, 24), (17, 32)] {
        let agreed = Agreed { level, ..agreed() };
        let bytes = encode(&frame, &agreed);
        assert_eq!(bytes[28 + offset..], *b"app\0");
        assert_eq!(decode(&bytes, &agreed), Ok(vec![frame.clone()]));
    }
}

#[test]
fn the_reply_to_mqsubrq_suits_the_clients_generation() {
    let frame = reply(Status::OK, Verb::SubscriptionRequest(SubscriptionRequest::default()));
    for (product, offset) in [("MQJB09010000", 8), ("MQJB09030000", 8), ("MQJB10000100", 4)] {
        let bytes = encode(&frame, &Agreed { peer: Product(product.into()), ..agreed() });
        assert_eq!(bytes[44 + offset..][..4], *b"SRO ", "{product}");
        assert_eq!(decode(&bytes, &agreed()), Ok(vec![frame.clone()]));
    }
}

#[test]
fn no_policy_is_given_only_where_there_is_room_for_it() {
    for (policy_room, expected) in [(10_240, 216), (215, 0)] {
        let mut protection = Protection { policy_room, ..Protection::default() };
        protection.set_no_policy(&"Q".into());
        assert_eq!(protection.policy.len(), expected);
    }
}

#[test]
fn group_and_segment_flags_become_characters_and_bits() {
    for (flags, characters, bits) in
        [(0, "   ", 0x01), (0x0b, "GSA", 0x17), (0x1e, "LL ", 0x29), (0x14, "LL ", 0x29)]
    {
        let flags = MessageFlags::from_bits_retain(flags);
        let mut options = GetMessageOptions { version: 2, ..GetMessageOptions::default() };
        options.set_status(flags);
        assert_eq!(written(&options)[76..79], *characters.as_bytes());
        assert_eq!(MessageStatus::from(flags).bits(), bits);
    }
}
