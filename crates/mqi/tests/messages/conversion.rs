//! Conversion on a get: strings, headers, PCF, and the warnings.

use mqi::{Reason, codec::Writer, consts::*, convert, headers};
use proptest::{prelude::*, sample::select};

use crate::sample::*;

/// A CCSID and an encoding.
type Form = (i32, i32);

const HOST: Form = (500, 785);
const LINUX: Form = (1208, LITTLE);
const LATIN: Form = (819, BIG);
const ROOMY: (usize, bool) = (1 << 20, false);

fn get(
    stored: &Message,
    (ccsid, encoding): Form,
    (bytes, accept): (usize, bool),
) -> (Message, Reason) {
    let Message { mut descriptor, data } = stored.clone();
    let (data, reason) = convert(&mut descriptor, data, ccsid, encoding, bytes, accept);
    (Message { descriptor, data }, reason)
}

#[track_caller]
fn check(stored: &Message, form: Form, buffer: (usize, bool), expected: &Message, reason: Reason) {
    assert_eq!(get(stored, form, buffer), (expected.clone(), reason));
}

fn string((ccsid, encoding): Form, bytes: &[u8]) -> Message {
    message("MQSTR", ccsid, encoding, bytes)
}

fn built(format: &str, (ccsid, encoding): Form, write: impl FnOnce(&mut Writer<'_>)) -> Message {
    message(format, ccsid, encoding, &written(ccsid, encoding, write))
}

fn greeting(form: Form) -> Message {
    built("MQSTR", form, |writer| writer.text(b"[hello]"))
}

fn write_pcf(writer: &mut Writer<'_>) {
    let own_ccsid = writer.form().charset.ccsid().into();
    writer.list(&[MQCFT_EVENT, 36, 3, 44, 1, 1, 1, 2035, 9]);
    writer.list(&[
        MQCFT_GROUP,
        16,
        1,
        2,
        MQCFT_INTEGER,
        16,
        2,
        7,
        MQCFT_INTEGER_LIST,
        24,
        3,
        2,
        8,
        9,
    ]);
    writer.list(&[MQCFT_INTEGER_FILTER, 20, 4, MQCFOP_LESS, 5]);
    for start in [[MQCFT_INTEGER64, 24, 5, 0], [MQCFT_INTEGER64_LIST, 24, 6, 1]] {
        writer.list(&start);
        writer.write(&(1_i64 << 40));
    }
    for start in [
        &[MQCFT_STRING, 28, 7, MQCCSI_DEFAULT, 6][..],
        &[MQCFT_STRING_FILTER, 32, 8, MQCFOP_LIKE, own_ccsid, 6],
        &[MQCFT_STRING_LIST, 32, 9, MQCCSI_DEFAULT, 2, 3],
    ] {
        writer.list(start);
        writer.text(b"QM1Q  \0\0");
    }
    for start in [&[MQCFT_BYTE_STRING, 20, 10, 3][..], &[MQCFT_BYTE_STRING_FILTER, 24, 11, 2, 3]] {
        writer.list(start);
        writer.bytes(b"abc\0");
    }
}

/// One message of each built-in format.
fn built_in_formats(form @ (ccsid, encoding): Form) -> Vec<Message> {
    let under =
        |names, rest: fn(&mut Writer<'_>)| greeting(form).under(names, ccsid, encoding, rest);
    let bridge = |names, rest: fn(&mut Writer<'_>)| under(names, rest).patched(12, &[0; 8]);
    vec![
        greeting(form),
        built("MQCMD1", form, |writer| writer.text(b"DISPLAY")),
        built("MQCMD2", form, |writer| writer.text(b"DISPLAY")),
        built("MQPCF", form, write_pcf),
        built("MQADMIN", form, write_pcf),
        built("MQEVENT", form, write_pcf),
        built("MQTRIG", form, |writer| {
            writer.write(&headers::TriggerMessage {
                trigger_data: "data".into(),
                appl_type: MQAT_UNIX,
                user_data: "user".into(),
                ..<_>::default()
            });
        }),
        built("MQIMSVS", form, |writer| {
            writer.list(&[4_u16, 0, 7, 1]);
            writer.text(b"PAY");
        }),
        greeting(form).dead_letter(ccsid, encoding).transmission(ccsid, encoding),
        greeting(form).rfh2_in(ccsid, encoding, 1208, &[USR]).rfh2_in(
            ccsid,
            encoding,
            1200,
            &[MCD],
        ),
        under(("MQHRF", "RFH ", 1), |writer| padded(writer, "name value", 16)),
        under(("MQHEPCF", "EPH ", 1), write_pcf),
        under(("MQHMDE", "MDE ", 2), |writer| {
            writer.bytes(&[b'G'; 24]);
            writer.list(&[1, 2, 3, 4]);
        }),
        under(("MQHDIST", "DH  ", 1), |writer| {
            writer.list(&[MQPMRF_MSG_ID | MQPMRF_FEEDBACK, 1, 48, 144]);
            padded(writer, "ORDERS", 96);
            writer.bytes(&[b'M'; 24]);
            writer.write(&258);
        }),
        under(("MQHREF", "RMH ", 1), |writer| {
            padded(writer, "FILE", 8);
            writer.bytes(&[b'I'; 24]);
            writer.list(&[0, 0, 4, 108, 0, 0, 4, 112, 1, 2, 3]);
            writer.text(b"from/to/");
        }),
        under(("MQHWIH", "WIH ", 1), |writer| {
            padded(writer, "SERVICE", 40);
            writer.bytes(&[b'T'; 16]);
            padded(writer, "", 32);
        }),
        bridge(("MQIMS", "IIH ", 1), |writer| {
            padded(writer, "LTERM", 32);
            writer.bytes(&[b'T'; 16]);
            writer.text(b" 0C ");
        }),
        bridge(("MQCICS", "CIH ", 2), |writer| {
            writer.list(&[1; 11]);
            writer.bytes(b"facility");
            writer.text(&[b'x'; 80]);
            writer.list(&[2; 4]);
        }),
    ]
}

#[test]
fn every_built_in_format_is_converted() {
    for (from, to) in [(HOST, LINUX), (LINUX, HOST), (HOST, (37, BIG)), (LATIN, (819, LITTLE))] {
        for (stored, expected) in built_in_formats(from).iter().zip(built_in_formats(to)) {
            check(stored, to, ROOMY, &expected, Reason::NONE);
        }
    }
}

#[test]
fn there_is_no_warning_when_there_is_nothing_to_convert() {
    let binary = |form: Form, bytes: &[u8]| message("", form.0, form.1, bytes);
    let under_header = binary(HOST, b"\xff").dead_letter(1208, LITTLE);
    for stored in [binary(LINUX, b"\xff"), string(LINUX, b"\xff"), binary(HOST, b""), under_header]
    {
        check(&stored, LINUX, ROOMY, &stored, Reason::NONE);
    }
    let truncated = Reason::TRUNCATED_MSG_ACCEPTED;
    check(&binary(HOST, b"\xff"), LINUX, (0, true), &binary(HOST, b""), truncated);
    check(
        &string((930, BIG), b"x"),
        (930, LITTLE),
        ROOMY,
        &string((930, LITTLE), b"x"),
        Reason::NONE,
    );
}

#[test]
fn what_cannot_be_converted_comes_back_intact_with_a_warning() {
    for (stored, form, reason) in [
        (message("", 819, BIG, b"x"), LINUX, Reason::FORMAT_ERROR),
        (message("OURS", 819, BIG, b"x"), LINUX, Reason::FORMAT_ERROR),
        (message("MQHRF2", 819, BIG, b"x"), LINUX, Reason::FORMAT_ERROR),
        (built("MQPCF", HOST, write_pcf).cut(99), LINUX, Reason::FORMAT_ERROR),
        (string(LINUX, "5 €".as_bytes()), HOST, Reason::NOT_CONVERTED),
        (built("MQPCF", HOST, write_pcf), (1200, BIG), Reason::NOT_CONVERTED),
        (string((930, BIG), b"x"), LINUX, Reason::SOURCE_CCSID_ERROR),
        (hello(), (930, BIG), Reason::TARGET_CCSID_ERROR),
        (string((1200, 0), b"\0x"), LINUX, Reason::SOURCE_INTEGER_ENC_ERROR),
        (hello(), (1200, 0), Reason::TARGET_INTEGER_ENC_ERROR),
    ] {
        check(&stored, form, ROOMY, &stored, reason);
    }
}

#[test]
fn a_message_that_outgrows_its_buffer_is_left_alone_or_cut() {
    let stored = string(LATIN, b"\xe9\xe9\xe9");
    check(&stored, LINUX, (6, false), &string(LINUX, "ééé".as_bytes()), Reason::NONE);
    check(&stored, LINUX, (5, false), &stored, Reason::CONVERTED_MSG_TOO_BIG);
    check(
        &stored,
        LINUX,
        (5, true),
        &string(LINUX, "éé".as_bytes()),
        Reason::TRUNCATED_MSG_ACCEPTED,
    );
    check(&stored, LINUX, (2, false), &stored.clone().cut(2), Reason::TRUNCATED_MSG_FAILED);
    let (emoji, wide) = (string(LINUX, "a😀".as_bytes()), (1200, BIG));
    check(&emoji, wide, (5, true), &string(wide, b"\0a"), Reason::TRUNCATED_MSG_ACCEPTED);
}

#[test]
fn a_fixed_field_may_grow_into_its_padding_and_no_further() {
    let named =
        |form: Form, name: &[u8]| greeting(form).dead_letter(form.0, form.1).patched(128, name);
    let fitting = named(LINUX, "é".repeat(14).as_bytes());
    check(&named(LATIN, &[0xe9; 14]), LINUX, ROOMY, &fitting, Reason::NONE);
    let stored = named(LATIN, &[0xe9; 15]);
    check(&stored, LINUX, ROOMY, &stored, Reason::CONVERTED_STRING_TOO_BIG);
}

#[test]
fn pcf_strings_grow_with_their_text() {
    let pcf = |form, text: &[u8], length: i32, strings: &[u8]| {
        built("MQPCF", form, |writer| {
            writer.list(&[MQCFT_USER, 36, 1, 0, 1, 1, 0, 0, 2]);
            writer.list(&[MQCFT_STRING, 20 + length, 1, 0, length]);
            writer.bytes(text);
            writer.list(&[MQCFT_STRING_LIST, 24 + 2 * length, 2, 0, 2, length]);
            writer.bytes(&[text, strings].concat());
        })
    };
    let expected = pcf(LINUX, "éééé".as_bytes(), 8, b"a       ");
    check(&pcf(LATIN, &[0xe9; 4], 4, b"a   "), LINUX, ROOMY, &expected, Reason::NONE);
}

#[test]
fn each_part_is_described_as_it_is_returned() {
    let binary = |ccsid| message("", ccsid, BIG, b"\xff");
    let inheriting = binary(MQCCSI_INHERIT).dead_letter(500, BIG);
    check(&inheriting, LINUX, ROOMY, &binary(500).dead_letter(1208, LITTLE), Reason::FORMAT_ERROR);

    let mixed = greeting(HOST).dead_letter(1208, LITTLE);
    check(&mixed, LINUX, ROOMY, &greeting(LINUX).dead_letter(1208, LITTLE), Reason::NONE);

    let bridged = binary(500).under(("MQIMS", "IIH ", 1), 500, BIG, |writer| writer.zeros(52));
    let expected = bridged.clone().dead_letter(1208, LITTLE);
    check(&bridged.dead_letter(37, BIG), LINUX, ROOMY, &expected, Reason::FORMAT_ERROR);
}

#[test]
fn utf_16_follows_its_mark_or_else_the_encoding() {
    let (big, little) = ((1200, BIG), (1200, LITTLE));
    check(&string(big, b"\0a"), little, ROOMY, &string(little, b"a\0"), Reason::NONE);
    check(&string(big, b"\xff\xfea\0"), LINUX, ROOMY, &string(LINUX, b"a"), Reason::NONE);
    let expected = string(little, b"a\0").rfh2_in(819, LITTLE, 1208, &[USR]);
    check(&string(LINUX, b"a").rfh2(&[USR]), little, ROOMY, &expected, Reason::NONE);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_data_fits_its_buffer_and_keeps_its_body_after_a_warning(
        stored in damaged(prop_oneof![chains(), select(built_in_formats(LATIN))]),
        form in select(&[HOST, LINUX, (1200, BIG), (943, 0), (367, BIG), (870, LITTLE)]),
        buffer in (0..1000_usize, any::<bool>()),
    ) {
        prop_assert!(get(&stored, form, buffer).0.data.len() <= buffer.0);
        let (got, reason) = get(&stored, form, ROOMY);
        let body = |message: &Message| {
            let body = headers::body(&message.descriptor, &message.data);
            (body.content.ccsid, message.data.slice(body.offset..))
        };
        prop_assert!(reason == Reason::NONE || body(&got) == body(&stored));
    }

    #[test]
    fn text_comes_back_from_any_set_that_takes_it(
        text in "[ -~\n]{0,8}[é€¥Ж日ｶ😀]{0,2}",
        ccsid in select(&[37, 819, 850, 943, 1025, 1148, 1200, 1202, 1252, 1386, 5488]),
        encoding in select(&[BIG, LITTLE]),
    ) {
        let stored = string(LINUX, text.as_bytes());
        let (there, _) = get(&stored, (ccsid, encoding), ROOMY);
        check(&there, LINUX, ROOMY, &stored, Reason::NONE);
    }
}
