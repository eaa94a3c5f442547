//! One row of the attribute table, and the values that it allows.

use std::ops::RangeInclusive;

use borsh::{BorshDeserialize, BorshSerialize};

use crate::{AddressPattern, PeerName, object::is_name_character};

const LIST_ITEMS_MAX: usize = 16;

/// The value of an attribute. Enumerations and flags are integers, as in PCF.
///
/// Only a topic string may have trailing blanks, and blank text is empty. The numbers of the
/// variants are part of the disk format.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[allow(missing_docs)]
#[borsh(use_discriminant = true)]
#[repr(u8)]
pub enum Value {
    Int(i32) = 0,
    Text(String) = 1,
    Ints(Vec<i32>) = 2,
    Texts(Vec<String>) = 3,
    Bytes(Vec<u8>) = 4,
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self::Int(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.trim_end_matches(' ').to_owned())
    }
}

/// What an attribute holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A number in its range, or one of its words.
    Int,
    /// One of its words.
    Enum,
    /// One of its words, written by itself: `SHARE` or `NOSHARE`.
    Flag,
    /// Any of its words, each of which is a bit.
    Bits,
    /// Text.
    Text,
    /// A byte string, written in hex.
    Bytes,
    /// Several numbers.
    IntList,
    /// Several of its words.
    EnumList,
    /// Several texts.
    TextList,
}

/// What the text of an attribute stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Anything, or the attribute is not text.
    Free,
    /// The name of another object, or blank.
    Name,
    /// A name in which `*` may stand anywhere, or blank.
    NamePattern,
    /// An [`AddressPattern`].
    Address,
    /// A [`PeerName`] pattern.
    PeerName,
    /// A secret, which must never be shown.
    Password,
}

/// Who gives an attribute its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It is the object's name.
    Name,
    /// An administrator.
    Settable,
    /// The queue manager.
    ReadOnly,
    /// It is a parameter of a command, and is not stored.
    Parameter,
}

/// A row of the attribute table.
#[derive(Debug, PartialEq, Eq)]
pub struct Attribute {
    /// Its name in MQSC.
    pub keyword: &'static str,
    /// Its PCF parameter id and MQINQ selector.
    pub id: i32,
    /// What it holds.
    pub shape: Shape,
    /// What its text stands for.
    pub content: Content,
    /// Who sets it.
    pub access: Access,
    /// The values that have names.
    pub words: Vec<(&'static str, i32)>,
    /// Its value in a new queue manager's default object.
    pub default: Value,
    /// The most bytes in its text, or in each text of a list.
    pub length_max: Option<usize>,
    /// The numbers allowed beside its words. For a list of texts, how many it may have.
    pub range: Option<RangeInclusive<i32>>,
}

/// Why a value does not suit an attribute.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Invalid {
    /// The value is of another shape.
    #[error("it is the wrong type of value")]
    Shape,
    /// The number is outside the range.
    #[error("it must be from {} to {}", .0.start(), .0.end())]
    Range(RangeInclusive<i32>),
    /// The value is none of the words.
    #[error("it must be one of {}", .0.join(", "))]
    Word(Vec<&'static str>),
    /// The text is too long.
    #[error("it must be at most {0} bytes long")]
    Length(usize),
    /// The text cannot be the name of an object.
    #[error("a name holds only the characters A-Z a-z 0-9 . / _ %")]
    Name,
    /// The text could not be written in a script.
    #[error("it must not hold a line break or another control character")]
    Control,
    /// The text is not a pattern of the right sort, for this reason.
    #[error("{0}")]
    Pattern(String),
    /// The list is too long.
    #[error("it must have at most {0} items")]
    Count(usize),
}

impl Attribute {
    /// The name of a value.
    pub fn word(&self, number: i32) -> Option<&'static str> {
        self.words.iter().find(|&&(_, named)| named == number).map(|&(word, _)| word)
    }

    /// The value of an upper-case name.
    pub fn number(&self, word: &str) -> Option<i32> {
        self.words.iter().find(|&&(name, _)| name == word).map(|&(_, number)| number)
    }

    /// Checks a value against the row's type and limits.
    pub fn check(&self, value: &Value) -> Result<(), Invalid> {
        match (self.shape, value) {
            (Shape::Int | Shape::Enum | Shape::Flag, Value::Int(number)) => {
                self.check_number(*number)
            }
            (Shape::Bits, Value::Int(_)) => Ok(()),
            (Shape::IntList | Shape::EnumList, Value::Ints(numbers)) => {
                check_count(numbers.len(), LIST_ITEMS_MAX.max(self.words.len()))?;
                numbers.iter().try_for_each(|&number| self.check_number(number))
            }
            (Shape::Text, Value::Text(text)) => self.check_text(text),
            (Shape::TextList, Value::Texts(texts)) => {
                let count_max = self.range.as_ref().map(|counts| *counts.end() as usize);
                check_count(texts.len(), count_max.unwrap_or(LIST_ITEMS_MAX))?;
                texts.iter().try_for_each(|text| self.check_text(text))
            }
            (Shape::Bytes, Value::Bytes(bytes)) => self.check_length(bytes.len()),
            _ => Err(Invalid::Shape),
        }
    }

    fn check_number(&self, number: i32) -> Result<(), Invalid> {
        if self.word(number).is_some() {
            return Ok(());
        }
        if !matches!(self.shape, Shape::Int | Shape::IntList) {
            return Err(Invalid::Word(self.words.iter().map(|&(word, _)| word).collect()));
        }
        let range = self.range.clone().unwrap_or(0..=999_999_999);
        if range.contains(&number) { Ok(()) } else { Err(Invalid::Range(range)) }
    }

    fn check_text(&self, text: &str) -> Result<(), Invalid> {
        self.check_length(text.len())?;
        if text.contains(|character: char| character.is_control() && character != '\t') {
            return Err(Invalid::Control);
        }
        match self.content {
            Content::Address => _ = AddressPattern::parse(text).map_err(Invalid::Pattern)?,
            Content::PeerName => _ = PeerName::pattern(text).map_err(Invalid::Pattern)?,
            _ => {}
        }
        let allowed = |byte| match self.content {
            Content::Name => is_name_character(byte),
            Content::NamePattern => is_name_character(byte) || byte == b'*',
            _ => true,
        };
        if text.bytes().all(allowed) { Ok(()) } else { Err(Invalid::Name) }
    }

    fn check_length(&self, length: usize) -> Result<(), Invalid> {
        match self.length_max {
            Some(max) if length > max => Err(Invalid::Length(max)),
            _ => Ok(()),
        }
    }
}

fn check_count(count: usize, count_max: usize) -> Result<(), Invalid> {
    if count > count_max { Err(Invalid::Count(count_max)) } else { Ok(()) }
}
