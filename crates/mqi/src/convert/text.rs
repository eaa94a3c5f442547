//! Exact conversion of text between character sets, by way of Unicode.

use std::borrow::Cow;

use encoding_rs::{Encoding, GB18030, GBK, SHIFT_JIS, UTF_16BE, UTF_16LE};

use crate::code_page::CodePage;
use crate::{Reason, codec::ByteOrder, headers::byte_order};

/// The CCSIDs of UTF-16 whose byte order is that of the message's integers.
pub(super) const UTF_16_BY_ENCODING: [i32; 3] = [1200, 13488, 17584];

/// What the EBCDIC newline, 0x15, is in Unicode.
const NEXT_LINE: char = '\u{85}';

/// The most bytes that a character has in any set.
const CHARACTER_BYTES_MAX: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CharacterSet {
    Utf8,
    Utf16(ByteOrder),
    SingleByte(&'static CodePage),
    MultiByte(&'static Encoding),
}

/// Which of its two numbers keeps a character set from being known.
pub(super) enum Unknown {
    Ccsid,
    Order,
}

impl CharacterSet {
    pub(super) fn new(ccsid: i32, encoding: i32) -> Result<Self, Unknown> {
        Ok(match ccsid {
            1208 => Self::Utf8,
            1201 => Self::Utf16(ByteOrder::Big),
            1202 => Self::Utf16(ByteOrder::Little),
            932 | 943 => Self::MultiByte(SHIFT_JIS),
            936 | 1386 => Self::MultiByte(GBK),
            1392 | 5488 => Self::MultiByte(GB18030),
            _ if UTF_16_BY_ENCODING.contains(&ccsid) => {
                Self::Utf16(byte_order(encoding).ok_or(Unknown::Order)?)
            }
            _ => Self::SingleByte(CodePage::find(ccsid).ok_or(Unknown::Ccsid)?),
        })
    }

    pub(super) fn is_utf_16(self) -> bool {
        matches!(self, Self::Utf16(_))
    }

    pub(super) fn is_ebcdic(self) -> bool {
        matches!(self, Self::SingleByte(page) if page.is_ebcdic())
    }

    /// The byte that pads a field. It is never part of a longer character, other than in UTF-16.
    pub(super) fn blank(self) -> u8 {
        if self.is_ebcdic() { 0x40 } else { b' ' }
    }

    /// `field` without the blanks that pad it.
    pub(super) fn trim(self, field: &[u8]) -> &[u8] {
        let last = field.iter().rposition(|&byte| byte != self.blank());
        &field[..last.map_or(0, |last| last + 1)]
    }

    /// Appends `bytes` in the `target` set. After an error, some of them may have been appended.
    pub(super) fn convert(
        self,
        bytes: &[u8],
        target: Self,
        output: &mut Vec<u8>,
    ) -> Result<(), Reason> {
        if self == target {
            output.extend_from_slice(bytes);
            return Ok(());
        }
        let mut text = self.decode(bytes).ok_or(Reason::NOT_CONVERTED)?;
        // IBM's default, NL_TO_LF: outside EBCDIC, nothing takes NEXT_LINE for the end of a line.
        if self.is_ebcdic() && !target.is_ebcdic() && text.contains(NEXT_LINE) {
            text = text.replace(NEXT_LINE, "\n").into();
        }
        target.encode(&text, output).ok_or(Reason::NOT_CONVERTED)
    }

    /// The length of `bytes` without a last character that is not complete.
    pub(super) fn whole_characters(self, bytes: &[u8]) -> usize {
        let mut lengths = (0..=bytes.len()).rev().take(CHARACTER_BYTES_MAX);
        let is_whole = |&length: &usize| {
            matches!(self, Self::SingleByte(_)) || self.decode(&bytes[..length]).is_some()
        };
        lengths.find(is_whole).unwrap_or(bytes.len())
    }

    fn decode(self, bytes: &[u8]) -> Option<Cow<'_, str>> {
        let (encoding, bytes) = match (self, bytes) {
            (Self::Utf8, _) => return str::from_utf8(bytes).ok().map(Cow::Borrowed),
            (Self::SingleByte(page), _) => {
                return bytes.iter().map(|&byte| page.character(byte)).collect();
            }
            (Self::MultiByte(encoding), _) => (encoding, bytes),
            // A byte order mark overrides the declared order, and is not part of the text.
            (Self::Utf16(_), [0xfe, 0xff, text @ ..]) => (UTF_16BE, text),
            (Self::Utf16(_), [0xff, 0xfe, text @ ..]) => (UTF_16LE, text),
            (Self::Utf16(ByteOrder::Big), _) => (UTF_16BE, bytes),
            (Self::Utf16(ByteOrder::Little), _) => (UTF_16LE, bytes),
        };
        encoding.decode_without_bom_handling_and_without_replacement(bytes)
    }

    fn encode(self, text: &str, output: &mut Vec<u8>) -> Option<()> {
        output.reserve(text.len());
        match self {
            Self::Utf8 => output.extend_from_slice(text.as_bytes()),
            Self::Utf16(ByteOrder::Big) => {
                output.extend(text.encode_utf16().flat_map(u16::to_be_bytes))
            }
            Self::Utf16(ByteOrder::Little) => {
                output.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
            }
            Self::SingleByte(page) => {
                for character in text.chars() {
                    output.push(page.byte(character)?);
                }
            }
            Self::MultiByte(encoding) => {
                // These encoders substitute without saying so, such as a backslash for a yen sign.
                let (bytes, ..) = encoding.encode(text);
                self.decode(&bytes).filter(|read_back| read_back == text)?;
                output.extend_from_slice(&bytes);
            }
        }
        Some(())
    }
}
