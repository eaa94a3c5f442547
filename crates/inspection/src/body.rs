//! Finds the part of a message that a person wants to read.

use std::borrow::Cow;

use bytes::Bytes;
use mqi::{
    Descriptor, Format, Reason,
    consts::*,
    headers::{self, Chain, Content, Kind},
};

/// The format of text.
pub const TEXT: Format = Format::literal(MQFMT_STRING);
/// Its CCSID.
pub const UTF_8: i32 = 1208;

/// Some of a message's bytes, and what they are. A header that cannot be read counts as body, so
/// that nothing is hidden by mistake.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    /// Their format, character set and encoding.
    pub content: Content,
    /// The bytes.
    pub bytes: &'a [u8],
}

impl<'a> Body<'a> {
    /// What follows the MQRFH2 headers, in which JMS puts its properties.
    pub fn of(descriptor: &Descriptor, bytes: &'a [u8]) -> Self {
        match Chain::new(descriptor, bytes).take_while(|header| header.kind == Kind::Rfh2).last() {
            Some(header) => Self { content: header.next, bytes: &bytes[header.end()..] },
            None => Self { content: Content::of(descriptor), bytes },
        }
    }

    /// What follows the headers of every kind.
    pub fn after_headers(descriptor: &Descriptor, bytes: &'a [u8]) -> Self {
        let body = headers::body(descriptor, bytes);
        Self { content: body.content, bytes: &bytes[body.offset..] }
    }

    /// The body in UTF-8, if it is text. Text that cannot be converted exactly is left as it is.
    pub fn text(&self) -> Option<Cow<'a, [u8]>> {
        let converted = || self.convert().map_or(Cow::Borrowed(self.bytes), Cow::Owned);
        (self.content.format.normalized() == TEXT).then(converted)
    }

    fn convert(&self) -> Option<Vec<u8>> {
        let data = (self.content.ccsid != UTF_8).then(|| Bytes::copy_from_slice(self.bytes))?;
        let mut descriptor = Descriptor::default();
        self.content.describe(&mut descriptor);
        let (text, reason) =
            mqi::convert(&mut descriptor, data, UTF_8, MQENC_NATIVE, usize::MAX, false);
        (reason == Reason::NONE).then(|| text.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RFH2: Format = Format::literal(MQFMT_RF_HEADER_2);

    fn text(format: Format, ccsid: i32, bytes: &[u8]) -> Option<Vec<u8>> {
        let descriptor = Descriptor { format, ccsid, encoding: 0x111, ..Descriptor::default() };
        Body::of(&descriptor, bytes).text().map(Cow::into_owned)
    }

    fn header(length: i32, ccsid: i32, format: &[u8; 8]) -> Vec<u8> {
        let numbers = [2, length, 0x111, ccsid].map(i32::to_be_bytes);
        [b"RFH ", numbers.as_flattened(), format, &[0; 8], b"\0\0\0\x04<a/>"].concat()
    }

    #[test]
    fn every_header_is_passed_over() {
        let message = [header(44, -2, b"MQHRF2  "), header(44, 819, b"MQSTR   "), vec![0xe9]];
        assert_eq!(text(RFH2, UTF_8, &message.concat()), Some("é".into()));
    }

    #[test]
    fn a_header_with_an_impossible_length_is_not() {
        for length in [-4, 0, 32, 48] {
            assert_eq!(text(RFH2, UTF_8, &header(length, -2, b"MQSTR   ")), None, "{length}");
        }
    }

    #[test]
    fn text_is_converted_exactly_or_not_at_all() {
        assert_eq!(text(TEXT, 1140, b"\xf5\x9f"), Some("5€".into()));
        assert_eq!(text(TEXT, 1200, b"\x005\x20\xac"), Some("5€".into()));
        assert_eq!(text(TEXT, 1200, b"\xff\xfe5\0"), Some("5".into()));
        assert_eq!(text(TEXT, 1200, b"\x005\x20"), Some(b"\x005\x20".into()));
        assert_eq!(text(TEXT, 1252, b"5\x80"), Some("5€".into()));
        assert_eq!(text(TEXT, 9999, b"5\x80"), Some(b"5\x80".into()));
    }
}
