//! Finds the part of a message that a person wants to read.

use std::borrow::Cow;

use mqi::{
    Descriptor, Format,
    charset::Charset,
    codec::{ByteOrder, Form, Reader},
    consts::*,
};

const RFH2: Format = Format::literal(MQFMT_RF_HEADER_2);
pub(super) const TEXT: Format = Format::literal(MQFMT_STRING);
pub(super) const UTF_8: i32 = 1208;

/// Some of a message's bytes, and what they are.
#[derive(Clone, Copy)]
pub(super) struct Body<'a> {
    format: Format,
    encoding: i32,
    ccsid: i32,
    pub(super) bytes: &'a [u8],
}

impl<'a> Body<'a> {
    /// What follows the MQRFH2 headers, in which JMS puts its properties. A header that cannot be
    /// read counts as body, so that nothing is hidden by mistake.
    pub(super) fn of(descriptor: &Descriptor, bytes: &'a [u8]) -> Self {
        let Descriptor { format, encoding, ccsid, .. } = *descriptor;
        let mut body = Self { format: format.normalized(), encoding, ccsid, bytes };
        while let Some(next) = body.after_header() {
            body = next;
        }
        body
    }

    fn after_header(&self) -> Option<Self> {
        let form = Form::new(self.encoding, self.ccsid).filter(|_| self.format == RFH2)?;
        let mut reader = Reader::new(self.bytes, form);
        reader.version(MQRFH_STRUC_ID, MQRFH_VERSION_2).ok()?;
        let length = reader.count("length").ok()?;
        let (encoding, ccsid) = (reader.read().ok()?, reader.read().ok()?);
        let format = reader.read::<Format>().ok()?.normalized();
        let ccsid = if ccsid == MQCCSI_INHERIT { self.ccsid } else { ccsid };
        let is_whole = length >= MQRFH_STRUC_LENGTH_FIXED_2 as usize;
        Some(Self {
            format,
            encoding,
            ccsid,
            bytes: self.bytes.get(length..).filter(|_| is_whole)?,
        })
    }

    /// The body in UTF-8, if it is text. Text in a character set that cannot be converted is left
    /// as it is.
    pub(super) fn text(&self) -> Option<Cow<'a, [u8]>> {
        let converted = || self.convert().map(|text| Cow::Owned(text.into_bytes()));
        (self.format == TEXT).then(|| converted().unwrap_or(Cow::Borrowed(self.bytes)))
    }

    fn convert(&self) -> Option<String> {
        if matches!(self.ccsid, 1200 | 13488 | 17584) {
            return self.convert_utf_16();
        }
        let charset =
            Charset::new(self.ccsid).filter(|c| c.is_ebcdic() || *c == Charset::LATIN_1)?;
        let mut latin_1 = self.bytes.to_vec();
        charset.decode(&mut latin_1);
        let text: String = latin_1.into_iter().map(char::from).collect();
        // These pages have the euro where ISO 8859-1 has its currency sign.
        Some(if (1140..=1149).contains(&self.ccsid) { text.replace('¤', "€") } else { text })
    }

    fn convert_utf_16(&self) -> Option<String> {
        let (order, bytes) = match self.bytes {
            [0xfe, 0xff, rest @ ..] => (ByteOrder::Big, rest),
            [0xff, 0xfe, rest @ ..] => (ByteOrder::Little, rest),
            bytes => (Form::new(self.encoding, UTF_8)?.order, bytes),
        };
        let mut reader = Reader::new(bytes, Form { order, ..Form::NATIVE });
        String::from_utf16(&reader.list(bytes.len().div_ceil(2)).ok()?).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
        assert_eq!(text(TEXT, 1252, b"5\x80"), Some(b"5\x80".into()));
    }
}
