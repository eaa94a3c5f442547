//! Why text is not a selector.

use std::fmt;

use mqi::Reason;

use crate::{DEPTH_MAX, LENGTH_MAX};

/// How much of the selector an error repeats, in characters.
const EXCERPT_LENGTH: usize = 20;

/// What is wrong with a selector, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    fault: Fault,
    place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Place {
    /// Counted from 1.
    character: usize,
    excerpt: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("unexpected character")]
    Character,
    #[error("the quote is never closed")]
    OpenQuote,
    #[error("the number is malformed or out of range")]
    Number,
    #[error("a byte string needs one or more pairs of hex digits")]
    ByteString,
    #[error("a part of the name is empty")]
    EmptyName,
    #[error("the descriptor has no such field")]
    Field,
    #[error("values of different types are compared")]
    UnlikeTypes,
    #[error("the pattern ends with its escape character")]
    OpenEscape,
    #[error("the selector nests more than {DEPTH_MAX} deep")]
    TooDeep,
    #[error("the selector is longer than {LENGTH_MAX} bytes")]
    TooLong,
    #[error("the selector is false for every message")]
    AlwaysFalse,
}

impl Error {
    /// The reason code for the call that gave the selector.
    pub fn reason(&self) -> Reason {
        match self.fault {
            Fault::AlwaysFalse => Reason::SELECTOR_ALWAYS_FALSE,
            Fault::TooLong => Reason::SELECTION_STRING_ERROR,
            _ => Reason::SELECTOR_SYNTAX_ERROR,
        }
    }

    pub(crate) fn whole(fault: Fault) -> Self {
        Self { fault, place: None }
    }

    pub(crate) fn at(text: &str, offset: usize, fault: Fault) -> Self {
        let (before, after) = text.split_at(offset);
        let excerpt = after.chars().take(EXCERPT_LENGTH).collect();
        Self { fault, place: Some(Place { character: before.chars().count() + 1, excerpt }) }
    }
}

/// One line, with control characters escaped, such as `expected a number at character 7: "'x'"`.
impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fault = self.fault;
        match &self.place {
            None => write!(formatter, "{fault}"),
            Some(place) if place.excerpt.is_empty() => write!(formatter, "{fault} at the end"),
            Some(Place { character, excerpt }) => {
                write!(formatter, "{fault} at character {character}: {excerpt:?}")
            }
        }
    }
}

impl std::error::Error for Error {}
