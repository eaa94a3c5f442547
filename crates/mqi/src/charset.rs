//! The character sets in which a peer may write the text fields of its structures.
//!
//! This is not conversion of message data. Names and formats use only characters that all
//! ASCII-based sets share, so those sets pass through unchanged. A single-byte EBCDIC page maps one
//! to one onto the ISO 8859-1 that [`Chars`](crate::Chars) holds.

use std::fmt;

/// A character set that structures can be read and written in.
#[derive(Clone, Copy)]
pub struct Charset {
    ccsid: u16,
    page: Option<&'static Page>,
}

impl Charset {
    /// ISO 8859-1, CCSID 819.
    pub const LATIN_1: Self = Self { ccsid: 819, page: None };

    /// International EBCDIC, CCSID 500.
    pub const EBCDIC: Self = Self::ebcdic(500).unwrap();

    /// The set with this CCSID, if it is based on ASCII or is a known EBCDIC page.
    pub fn new(ccsid: i32) -> Option<Self> {
        let ccsid = u16::try_from(ccsid).ok()?;
        if is_ascii_based(ccsid) { Some(Self { ccsid, page: None }) } else { Self::ebcdic(ccsid) }
    }

    /// The set's number.
    pub const fn ccsid(self) -> u16 {
        self.ccsid
    }

    /// Whether this is an EBCDIC page.
    pub const fn is_ebcdic(self) -> bool {
        self.page.is_some()
    }

    /// Turns `text` from this set into ISO 8859-1.
    #[inline]
    pub fn decode(self, text: &mut [u8]) {
        if let Some(page) = self.page {
            translate(text, &page.to_latin_1);
        }
    }

    /// Turns `text` from ISO 8859-1 into this set.
    #[inline]
    pub fn encode(self, text: &mut [u8]) {
        if let Some(page) = self.page {
            translate(text, &page.from_latin_1);
        }
    }

    const fn ebcdic(ccsid: u16) -> Option<Self> {
        let mut row = 0;
        while row < PAGES.len() {
            if PAGES[row].ccsid == ccsid {
                return Some(Self { ccsid, page: Some(&PAGES[row]) });
            }
            row += 1;
        }
        None
    }
}

impl PartialEq for Charset {
    fn eq(&self, other: &Self) -> bool {
        self.ccsid == other.ccsid
    }
}

impl Eq for Charset {}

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

fn translate(text: &mut [u8], table: &[u8; 256]) {
    for byte in text {
        *byte = table[usize::from(*byte)];
    }
}

/// One line for each page: four digits of CCSID, a blank, and in hex what
/// `iconv -f IBMnnn` makes of the bytes 0 to 255. The euro sign and the overline, which
/// ISO 8859-1 lacks, stand as the currency sign and the macron that they displaced.
const TABLE: &[u8] = include_bytes!("ebcdic.txt");
const LINE_BYTES: usize = 4 + 1 + 2 * 256 + 1;

static PAGES: [Page; TABLE.len() / LINE_BYTES] = {
    let mut pages = [const { Page::parse(0) }; _];
    let mut row = 1;
    while row < pages.len() {
        pages[row] = Page::parse(row * LINE_BYTES);
        row += 1;
    }
    pages
};

struct Page {
    ccsid: u16,
    to_latin_1: [u8; 256],
    from_latin_1: [u8; 256],
}

impl Page {
    const fn parse(line: usize) -> Self {
        const fn digit(at: usize) -> u8 {
            (TABLE[at] as char).to_digit(16).unwrap() as u8
        }
        let mut page = Self { ccsid: 0, to_latin_1: [0; 256], from_latin_1: [0; 256] };
        let mut at = line;
        while TABLE[at] != b' ' {
            page.ccsid = page.ccsid * 10 + digit(at) as u16;
            at += 1;
        }
        let mut ebcdic = 0;
        while ebcdic < 256 {
            let latin_1 = digit(at + 1 + 2 * ebcdic) << 4 | digit(at + 2 + 2 * ebcdic);
            page.to_latin_1[ebcdic] = latin_1;
            page.from_latin_1[latin_1 as usize] = ebcdic as u8;
            ebcdic += 1;
        }
        page
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_page_is_lossless_and_spells_names_alike() {
        for page in &PAGES {
            let charset = Charset::new(page.ccsid.into()).unwrap();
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
        for ccsid in [-1, 0, 930, 1200, 65_536 + 819] {
            assert_eq!(Charset::new(ccsid), None);
        }
    }
}
