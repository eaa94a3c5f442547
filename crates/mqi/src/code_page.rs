//! The single-byte character sets. A page is read from its table when it is first used.

use std::sync::{LazyLock, OnceLock};

/// `data/README.md` describes the columns.
const TABLE: &str = include_str!("../data/code_pages.tsv");

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| TABLE.lines().skip(1).map(Row::new).collect());

const EURO: char = '€';
const CURRENCY_SIGN: u8 = 0xa4;

const MALFORMED: &str = "the table of code pages is part of the program, and is tested";

struct Row {
    ccsids: Vec<i32>,
    base: Option<i32>,
    differences: &'static str,
    page: OnceLock<Box<CodePage>>,
}

impl Row {
    fn new(line: &'static str) -> Self {
        let cell = |column| line.split('\t').nth(column).unwrap_or_default();
        let ccsids = cell(0).split(',').map(|ccsid| ccsid.parse().expect(MALFORMED)).collect();
        Self { ccsids, base: cell(2).parse().ok(), differences: cell(3), page: OnceLock::new() }
    }

    fn characters(&self) -> [Option<char>; 256] {
        let mut characters = match self.base {
            Some(base) => CodePage::find(base).expect(MALFORMED).characters,
            None => std::array::from_fn(|byte| Some(char::from(byte as u8))),
        };
        for run in self.differences.split_whitespace() {
            let (start, codes) = run.split_once(':').expect(MALFORMED);
            let start = usize::from_str_radix(start, 16).expect(MALFORMED);
            for (character, code) in characters[start..].iter_mut().zip(codes.split(',')) {
                *character = u32::from_str_radix(code, 16).ok().and_then(char::from_u32);
            }
        }
        characters
    }
}

/// A one-to-one mapping between bytes and characters.
#[derive(PartialEq, Eq)]
pub(crate) struct CodePage {
    characters: [Option<char>; 256],
    /// The bytes of the characters up to U+00FF, which most text consists of.
    latin_1: [Option<u8>; 256],
    /// The rest, sorted.
    others: Vec<(char, u8)>,
}

impl CodePage {
    pub(crate) fn find(ccsid: i32) -> Option<&'static Self> {
        let row = ROWS.iter().find(|row| row.ccsids.contains(&ccsid))?;
        Some(row.page.get_or_init(|| Box::new(Self::new(row.characters()))))
    }

    pub(crate) fn is_ebcdic(&self) -> bool {
        self.byte(' ') == Some(0x40)
    }

    pub(crate) fn character(&self, byte: u8) -> Option<char> {
        self.characters[usize::from(byte)]
    }

    pub(crate) fn byte(&self, character: char) -> Option<u8> {
        self.latin_1.get(character as usize).copied().unwrap_or_else(|| {
            let at = self.others.binary_search_by_key(&character, |&(other, _)| other).ok()?;
            Some(self.others[at].1)
        })
    }

    /// Whether the page has the characters of ISO 8859-1, but for a euro sign in place of the
    /// currency sign.
    pub(crate) fn is_western(&self) -> bool {
        matches!(self.others[..], [] | [(EURO, _)])
    }

    /// Turns the text of a western page into ISO 8859-1, where the euro sign stands as the
    /// currency sign that it displaced.
    pub(crate) fn decode_western(&self, text: &mut [u8]) {
        for byte in text {
            let latin_1 = self.character(*byte).and_then(|character| character.try_into().ok());
            *byte = latin_1.unwrap_or(CURRENCY_SIGN);
        }
    }

    /// The reverse of [`Self::decode_western`].
    pub(crate) fn encode_western(&self, text: &mut [u8]) {
        for byte in text {
            *byte = self.byte(char::from(*byte)).or_else(|| self.byte(EURO)).expect(MALFORMED);
        }
    }

    fn new(characters: [Option<char>; 256]) -> Self {
        let mut page = Self { characters, latin_1: [None; 256], others: Vec::new() };
        for (byte, character) in (0..=u8::MAX).zip(characters) {
            let Some(character) = character else { continue };
            match page.latin_1.get_mut(character as usize) {
                Some(entry) => *entry = Some(byte),
                None => page.others.push((character, byte)),
            }
        }
        page.others.sort_unstable();
        page
    }
}
