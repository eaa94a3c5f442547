//! Checks every character set against the `iconv` program, which must be installed.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use mqi::{Reason, charset::Charset, convert};

use crate::sample::*;

/// Where glibc departs from IBM's definition of a page, as ICU and OpenJDK both give it.
#[rustfmt::skip]
const CORRECTIONS: [(i32, u8, char); 15] = [
    (278, 0x71, '\\'), (278, 0xe0, 'É'),
    (285, 0xa1, '¯'),
    (424, 0x78, '‗'), (424, 0x8f, '±'), (424, 0xb3, '•'), (424, 0xbc, '‾'),
    (870, 0xb0, '˙'),
    (871, 0x4a, 'Þ'), (871, 0xc0, 'þ'),
    (875, 0x6a, '|'), (875, 0x74, '\u{a0}'), (875, 0xdd, '\u{387}'),
    (1026, 0x9d, '¸'), (1026, 0xbc, '¯'),
];

/// Leaves out what cannot be converted.
fn iconv(from: &str, to: &str, input: &[u8]) -> Vec<u8> {
    let mut command = Command::new("iconv");
    command.args(["-c", "-f", from, "-t", to]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().expect("these tests need the iconv program");
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap().stdout
}

fn converted(bytes: &[u8], from: i32, to: i32) -> Option<Vec<u8>> {
    let Message { mut descriptor, data } = message("MQSTR", from, BIG, bytes);
    match convert(&mut descriptor, data, to, BIG, usize::MAX, false) {
        (data, Reason::NONE) => Some(data.into()),
        (data, reason) => {
            assert_eq!((&data[..], reason), (bytes, Reason::NOT_CONVERTED), "{from} to {to}");
            None
        }
    }
}

fn check_page(ccsid: i32, name: &str) {
    // NUL is the same in every page, and keeps letters from combining with accents.
    let separated: Vec<u8> = (1..=u8::MAX).flat_map(|byte| [byte, 0]).collect();
    let texts = String::from_utf8(iconv(name, "UTF-8", &separated)).unwrap();
    let texts: Vec<_> = texts.split_terminator('\0').collect();
    assert_eq!(texts.len(), 255, "iconv does not know {name}");
    let is_ebcdic = texts[0x40 - 1] == " ";
    for (byte, text) in (1..=u8::MAX).zip(texts) {
        let correction = CORRECTIONS.iter().find(|row| (row.0, row.1) == (ccsid, byte));
        let character = correction.map(|row| row.2).or(text.chars().next());
        if let Some(charset) = Charset::new(ccsid).filter(|charset| charset.is_ebcdic()) {
            let mut field = [byte];
            charset.decode(&mut field);
            let latin_1 = character.map(|sign| if sign == '€' { '¤' } else { sign });
            assert_eq!(Some(char::from(field[0])), latin_1, "{byte:#x} in a field in {ccsid}");
        }
        let utf_8 = character.map(|character| character.to_string().into_bytes());
        let expected = if is_ebcdic && byte == 0x15 { Some(b"\n".to_vec()) } else { utf_8.clone() };
        assert_eq!(converted(&[byte], ccsid, 1208), expected, "{byte:#x} in {ccsid}");
        if let Some(utf_8) = utf_8 {
            assert_eq!(converted(&utf_8, 1208, ccsid), Some(vec![byte]), "{byte:#x} in {ccsid}");
        }
    }
}

#[test]
fn every_single_byte_page_agrees_with_iconv() {
    for row in include_str!("../../data/code_pages.tsv").lines().skip(1) {
        let cells: Vec<_> = row.split('\t').collect();
        cells[0].split(',').for_each(|ccsid| check_page(ccsid.parse().unwrap(), cells[1]));
    }
}

#[test]
fn the_wider_sets_agree_with_iconv() {
    for (ccsids, name, text) in [
        (&[1200, 1201, 13488, 17584][..], "UTF-16BE", "a€日😀"),
        (&[1202], "UTF-16LE", "a€日😀"),
        (&[932, 943], "CP932", "A\\~ 振込 ｶﾅ ひらがな 表① 髙"),
        (&[936, 1386], "GBK", "A 汇款 銀行 €"),
        (&[1392, 5488], "GB18030", "A 汇款 € ß 😀"),
    ] {
        let bytes = iconv("UTF-8", name, text.as_bytes());
        for &ccsid in ccsids {
            assert_eq!(converted(text.as_bytes(), 1208, ccsid).as_ref(), Some(&bytes), "{ccsid}");
            assert_eq!(converted(&bytes, ccsid, 1208), Some(text.into()), "{ccsid}");
        }
    }
}

#[test]
fn the_ebcdic_newline_becomes_a_line_feed_outside_ebcdic() {
    assert_eq!(converted(b"\x15\x25", 1047, 819).unwrap(), b"\n\n");
    assert_eq!(converted(b"\x15\x25", 1047, 37).unwrap(), b"\x15\x25");
    assert_eq!(converted(b"\n\x85", 819, 1047).unwrap(), b"\x25\x15");
}

#[test]
fn nothing_is_ever_substituted() {
    for (text, ccsid) in [("€", 819), ("€", 37), ("é", 367), ("¥", 943), ("−", 943), ("😀", 1386)]
    {
        assert_eq!(converted(text.as_bytes(), 1208, ccsid), None, "{text} to {ccsid}");
    }
    for (bytes, ccsid) in [
        (&b"a\xff"[..], 1208),
        (b"\0a\0", 1200),
        (b"\xd8\0\0a", 1200),
        (b"a\x81", 943),
        (b"\x81", 1252),
    ] {
        assert_eq!(converted(bytes, ccsid, 5488), None, "{bytes:x?} from {ccsid}");
    }
}
