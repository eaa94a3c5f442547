//! The two sides of negotiation, against each other and against offers like those of IBM's clients.

use std::time::Duration;

use mqi::codec::Form;
use wire::*;

use crate::{decode, encode};

fn terms() -> Terms {
    Terms {
        queue_manager: "QM1".into(),
        queue_manager_id: "QM1_2026-01-01_00.00.00".into(),
        message_bytes_max: 4_194_304,
        heartbeat_seconds: 300,
        conversations_max: 10,
        plain_gets: true,
        passwords: Passwords::Scrambled,
        random: [7; 12],
    }
}

/// What a JMS client would offer if it knew the terms.
fn java() -> Proposal {
    let mut proposal = Proposal::new("APP".into(), "*".into());
    let offer = &mut proposal.offer;
    offer.product = Product("MQJM10000100".into());
    offer.message_size = 4_194_304;
    offer.heartbeat_interval = 300;
    offer.conversations = 999_999_999;
    offer.capabilities3 |= Capabilities3::PLAIN_GETS;
    offer.protection_algorithms[..2].copy_from_slice(&[1, 0]);
    proposal
}

fn answer(change: impl Fn(&mut InitialData), terms: &Terms) -> Result<Answer, Refusal> {
    let mut offer = java().offer;
    change(&mut offer);
    negotiate(&offer, Form::NATIVE, 1, terms)
}

/// Every answer of the server, and the terms that the client ends with.
fn run(mut proposal: Proposal, terms: &Terms) -> (Vec<Answer>, Agreed) {
    let mut answers = Vec::new();
    loop {
        let answer = negotiate(&proposal.offer, Form::NATIVE, answers.len() as u32 + 1, terms);
        let answer = answer.unwrap();
        let flags = answer.clone().into_frame(Conversation::Plain).flags;
        let verdict = proposal.consider(&answer.data, flags, answer.agreed.form).unwrap();
        answers.push(answer);
        if let Verdict::Agreed(agreed) = verdict {
            return (answers, agreed);
        }
    }
}

#[test]
fn both_ends_reach_the_same_terms() {
    let (answers, client) = run(Proposal::new("APP".into(), "QM1".into()), &terms());
    let [first, second] = &answers[..] else { panic!("{answers:?}") };
    assert_eq!(first.data.errors1, Errors1::MESSAGE_SIZE | Errors1::HEARTBEAT);
    assert_eq!(client.message_bytes, 4_194_304);
    assert_eq!(client.heartbeat, Some(Duration::from_secs(300)));
    assert!(!client.is_shared() && client.plain_gets);
    assert_eq!(second.agreed, Agreed { peer: Product::CLIENT, passwords_readable: true, ..client });
}

#[test]
fn fewer_conversations_need_no_counter_offer() {
    let answer = answer(|_| {}, &terms()).unwrap();
    assert!(answer.accepted && answer.agreed.plain_gets);
    assert_eq!((answer.agreed.conversations, answer.data.queue_manager), (10, "QM1".into()));
}

#[test]
fn each_changed_value_is_marked() {
    #[track_caller]
    fn check(change: fn(&mut InitialData), marked: Errors1, holds: fn(&InitialData) -> bool) {
        let answer = answer(change, &terms()).unwrap();
        assert_eq!((answer.data.errors1, answer.accepted), (marked, marked.is_empty()));
        assert!(holds(&answer.data), "{answer:?}");
    }
    let none = Errors1::empty();
    check(|it| it.level = 18, Errors1::LEVEL, |it| it.level == 17);
    check(|it| it.level = 13, none, |it| it.level == 13);
    check(|it| it.ccsid = 1200, Errors1::CCSID, |it| it.ccsid == 819);
    check(|it| it.ccsid = 1208, none, |it| it.ccsid == 1208);
    check(|it| it.message_size = -1, Errors1::MESSAGE_SIZE, |it| it.message_size == 4_194_304);
    check(|it| it.message_size = 100, none, |it| it.message_size == 100);
    check(|it| it.heartbeat_interval = 1, Errors1::HEARTBEAT, |it| it.heartbeat_interval == 300);
    check(|it| it.heartbeat_interval = 0, none, |it| it.heartbeat_interval == 0);
    check(|it| it.conversations = -5, none, |it| it.conversations == 0);
    check(|it| it.transmission_size = 4096, none, |it| it.transmission_size == 4096);
    check(
        |it| it.transmission_size = i32::MAX,
        Errors1::TRANSMISSION_SIZE,
        |it| it.transmission_size == 32_748,
    );
}

#[test]
fn compression_and_unwanted_capabilities_are_declined() {
    let change = |offer: &mut InitialData| {
        offer.header_compression[0] = 8;
        offer.message_compression[0] = 2;
        offer.capabilities3 |= Capabilities3::MESSAGE_PROPERTIES;
    };
    let Answer { accepted, data, agreed } =
        answer(change, &Terms { plain_gets: false, ..terms() }).unwrap();
    assert!(!accepted && !agreed.plain_gets);
    assert_eq!(data.errors2, Errors2::HEADER_COMPRESSION | Errors2::MESSAGE_COMPRESSION);
    assert_eq!((data.header_compression, data.message_compression[0]), ([0, 255], 0));
    assert_eq!(data.refused3, Capabilities3::MESSAGE_PROPERTIES | Capabilities3::PLAIN_GETS);
    assert_eq!(data.capabilities3, Capabilities3::CONNECTION_TAGS);
}

#[test]
fn each_way_with_passwords_has_its_levels() {
    for (passwords, announced, working, first_algorithm, readable) in [
        (Passwords::Scrambled, &[17][..], 17, 1, false),
        (Passwords::Unprotected, &[17], 17, 0, true),
        (Passwords::LowLevel, &[12, 12], 12, 1, true),
        (Passwords::LowLevelAtAcceptance, &[17, 12], 17, 1, true),
    ] {
        let (answers, _) = run(java(), &Terms { passwords, ..terms() });
        let levels: Vec<u8> = answers.iter().map(|answer| answer.data.level).collect();
        let Answer { data, agreed, .. } = answers.last().unwrap();
        assert_eq!(
            (&levels[..], agreed.level, data.protection_algorithms[0], agreed.passwords_readable),
            (announced, working, first_algorithm, readable),
            "{passwords:?}"
        );
    }
}

#[test]
fn an_ebcdic_caller_is_answered_in_ebcdic() {
    for (offered, heard, answered) in [(273, 273, 273), (930, 500, 500)] {
        let offer = InitialData { ccsid: offered, ..java().offer };
        let answer = negotiate(&offer, Form::new(0x111, heard).unwrap(), 1, &terms()).unwrap();
        assert_eq!(answer.agreed.form, Form::new(0x222, answered).unwrap());
        assert_eq!(answer.accepted, i32::from(offered) == answered);
    }
}

#[test]
fn ebcdic_text_is_read_behind_ascii_identifiers() {
    for (ccsid, answered) in [(37_u16, 37), (930, 819)] {
        let mut proposal = java();
        proposal.offer.ccsid = ccsid;
        let ebcdic = Agreed { form: Form::new(0x222, 37).unwrap(), ..Agreed::default() };
        let mut bytes = encode(&proposal.frame(), &ebcdic);
        bytes[..4].copy_from_slice(b"TSH ");
        bytes[24..26].copy_from_slice(&ccsid.to_le_bytes());
        bytes[28..32].copy_from_slice(b"ID  ");

        let mut decoder = Decoder::new();
        let frame = decoder.decode(&bytes).unwrap().1.unwrap();
        let Body::InitialData(offer) = frame.body else { panic!("{frame:?}") };
        assert_eq!(offer.channel.text(), "APP");
        assert_eq!(negotiate(&offer, decoder.form(), 1, &terms()).unwrap().data.ccsid, answered);
    }
}

#[test]
fn the_answer_is_as_long_as_the_offer() {
    for (length, tail) in [(44, ""), (102, ""), (160, ""), (208, ""), (240, "newer")] {
        let offer = Box::new(InitialData { length, tail: tail.into(), ..java().offer });
        let sent = Frame::new(Conversation::Plain, 0, Body::InitialData(offer));
        let heard = decode(&encode(&sent, &Agreed::default()), &Agreed::default()).unwrap();
        let Body::InitialData(offer) = &heard[0].body else { panic!("{heard:?}") };
        let answer = negotiate(offer, Form::NATIVE, 1, &terms()).unwrap();
        assert_eq!((answer.accepted, answer.agreed.is_shared()), (true, length > 128));
        let bytes = encode(&answer.clone().into_frame(Conversation::Plain), &answer.agreed);
        assert_eq!(bytes[28 + length..], *tail.as_bytes());
    }
}

#[test]
fn callers_that_cannot_be_served_are_refused() {
    let sender = answer(|it| it.capabilities1 = Capabilities1::SEQUENCE_NUMBERS, &terms());
    assert_eq!(sender.map_err(Refusal::status_code), Err(StatusCode(2)));
    assert_eq!(answer(|it| it.level = 2, &terms()), Err(Refusal::Level(2)));
    assert_eq!(
        answer(|it| it.transmission_size = 36, &terms()),
        Err(Refusal::TransmissionSize(36))
    );
    let stubborn = InitialData { level: 99, ..java().offer };
    assert_eq!(negotiate(&stubborn, Form::NATIVE, 4, &terms()), Err(Refusal::NoAgreement));
}

#[test]
fn a_client_takes_no_terms_beyond_its_offer() {
    let check = |change: fn(&mut InitialData), what| {
        let mut data = answer(|_| {}, &terms()).unwrap().data;
        change(&mut data);
        let verdict = java().consider(&data, Flags::empty(), Form::NATIVE);
        assert_eq!(verdict, Err(Error::Unacceptable(what)));
    };
    check(|it| it.level = 18, "protocol level");
    check(|it| it.transmission_size = 8, "transmission size");
    check(|it| it.transmission_size = 1 << 20, "transmission size");
    check(|it| it.message_size = i32::MAX, "message size");
    check(|it| (it.errors1, it.ccsid) = (Errors1::CCSID, 930), "character set");
}
