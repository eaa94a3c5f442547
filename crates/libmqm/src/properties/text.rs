//! Text in the character set that an application names.

use mqi::{Descriptor, Format, Reason, consts::*};

pub(crate) const UTF_8: i32 = 1208;

/// The special CCSIDs all stand for the application's own, in which names and values are UTF-8.
pub(crate) fn real_ccsid(ccsid: i32) -> i32 {
    if ccsid <= 0 { UTF_8 } else { ccsid }
}

pub(crate) fn decode(bytes: Vec<u8>, ccsid: i32, encoding: i32) -> Option<String> {
    String::from_utf8(convert(bytes, real_ccsid(ccsid), UTF_8, encoding)?).ok()
}

pub(crate) fn encode(text: &str, ccsid: i32, encoding: i32) -> Option<Vec<u8>> {
    convert(text.into(), UTF_8, real_ccsid(ccsid), encoding)
}

fn convert(bytes: Vec<u8>, from: i32, to: i32, encoding: i32) -> Option<Vec<u8>> {
    if from == to {
        return Some(bytes);
    }
    let format = Format::literal(MQFMT_STRING);
    let mut descriptor = Descriptor { format, ccsid: from, encoding, ..Descriptor::default() };
    let (text, reason) =
        mqi::convert(&mut descriptor, bytes.into(), to, encoding, usize::MAX, false);
    (reason == Reason::NONE).then(|| text.into())
}
