//! The character sets in which a peer may write the text fields of its structures.
//!
//! This is not conversion of message data. Names and formats use only characters that all
//! ASCII-based sets share, so those sets pass through unchanged. A western EBCDIC page maps one
//! to one onto the ISO 8859-1 that [`Chars`](crate::Chars) holds.

use std::fmt;

use crate::code_page::CodePage;

/// A character set that structures can be read and written in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Charset {
    ccsid: u16,
    is_ebcdic: bool,
}

impl Charset {
    /// ISO 8859-1, CCSID 819.
    pub const LATIN_1: Self = Self { ccsid: 819, is_ebcdic: false };

    /// International EBCDIC, CCSID 500.
    pub const EBCDIC: Self = Self { ccsid: 500, is_ebcdic: true };

    /// The set with this CCSID, if it is based on ASCII or is a western EBCDIC page.
    pub fn new(ccsid: i32) -> Option<Self> {
        let ccsid = u16::try_from(ccsid).ok()?;
        if is_ascii_based(ccsid) {
            return Some(Self { ccsid, is_ebcdic: false });
        }
        let page = CodePage::find(ccsid.into())?;
        (page.is_ebcdic() && page.is_western()).then_some(Self { ccsid, is_ebcdic: true })
    }

    /// The set's number.
    pub const fn ccsid(self) -> u16 {
        self.ccsid
    }

    /// Whether this is an EBCDIC page.
    pub const fn is_ebcdic(self) -> bool {
        self.is_ebcdic
    }

    /// Turns `text` from this set into ISO 8859-1.
    #[inline]
    pub fn decode(self, text: &mut [u8]) {
        if let Some(page) = self.page() {
            page.decode_western(text);
        }
    }

    /// Turns `text` from ISO 8859-1 into this set.
    #[inline]
    pub fn encode(self, text: &mut [u8]) {
        if let Some(page) = self.page() {
            page.encode_western(text);
        }
    }

    #[inline]
    fn page(self) -> Option<&'static CodePage> {
        if self.is_ebcdic { CodePage::find(self.ccsid.into()) } else { None }
    }
}

impl fmt::Debug for Charset {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Charset({})", self.ccsid)
    }
}

fn is_ascii_based(ccsid: u16) -> bool {
    let pc = matches!(ccsid, 437 | 720 | 737 | 775 | 850 | 852 | 855..=858 | 860..=869 | 874 | 878);
    let iso = matches!(ccsid, 367 | 813 | 819 | 912..=916 | 920..=923 | 1051 | 1089 | 1124);
    let windows = matches!(ccsid, 1250..=1258 | 5346..=5354);
    let japanese = matches!(ccsid, 932 | 942 | 943 | 954 | 5050 | 33722);
    let korean = matches!(ccsid, 949 | 970 | 1363);
    let chinese = matches!(ccsid, 950 | 964 | 1370 | 1381 | 1383 | 1386 | 1392 | 5488);
    ccsid == 1208 || iso || pc || windows || japanese || korean || chinese
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_page_is_lossless_and_spells_names_alike() {
        let sets = (0..=u16::MAX.into()).filter_map(Charset::new);
        let pages: Vec<_> = sets.filter(|charset| charset.is_ebcdic()).collect();
        assert_eq!(pages.len(), 21);
        for charset in pages {
            let all: [u8; 256] = std::array::from_fn(|byte| byte as u8);
            let mut text = all;
            charset.decode(&mut text);
            charset.encode(&mut text);
            assert_eq!(text, all, "{charset:?}");

            let mut name = *b"TSH a.9_/%";
            charset.encode(&mut name);
            assert_eq!(name, *b"\xe3\xe2\xc8\x40\x81\x4b\xf9\x6d\x61\x6c", "{charset:?}");
        }
    }

    #[test]
    fn national_characters_differ_by_page() {
        for (ccsid, expected) in [(37, 0xa2), (273, 0xc4), (500, b'['), (1208, 0x4a)] {
            let mut text = [0x4a];
            Charset::new(ccsid).unwrap().decode(&mut text);
            assert_eq!(text, [expected], "{ccsid}");
        }
    }

    #[test]
    fn other_sets_are_unknown() {
        for ccsid in [-1, 0, 875, 930, 1200, 65_536 + 819] {
            assert_eq!(Charset::new(ccsid), None);
        }
    }
}
