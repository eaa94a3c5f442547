//! Reads the value of an attribute, as its row of the table directs.

use mqi::consts::MQCA_TOPIC_STRING;
use objects::{Attribute, Shape, Value};

use super::lexer::{Item, Parameter};
use crate::Failure;

/// The value that `parameter` gives to `attribute`. Its limits are not checked here.
pub(super) fn read(attribute: &Attribute, parameter: &Parameter) -> Result<Value, Failure> {
    let error = |advice| parameter.error(format!("{}: {advice}.", attribute.keyword));
    match attribute.shape {
        Shape::Flag => {
            parameter.expect_bare()?;
            let word = Item { text: parameter.keyword.clone(), quoted: false };
            scalar(attribute, &word).map_err(error)
        }
        Shape::IntList | Shape::EnumList => {
            let numbers = parameter.list()?.iter().map(|item| number(attribute, item));
            numbers.collect::<Result<_, _>>().map(Value::Ints).map_err(error)
        }
        Shape::TextList => {
            let texts = parameter.list()?.iter().map(text);
            let mut texts: Vec<_> = texts.collect::<Result<_, _>>().map_err(error)?;
            // A blank in the middle keeps the place of an exit that takes no data.
            while texts.pop_if(|text| text.is_empty()).is_some() {}
            Ok(Value::Texts(texts))
        }
        _ => scalar(attribute, parameter.item()?).map_err(error),
    }
}

/// One value of an attribute, or one item of a list. The error is advice.
pub(super) fn scalar(attribute: &Attribute, item: &Item) -> Result<Value, String> {
    match attribute.shape {
        Shape::Text if attribute.id == MQCA_TOPIC_STRING => topic(item).map(Value::Text),
        Shape::Text | Shape::TextList => text(item).map(Value::Text),
        Shape::Bytes => bytes(&item.text).map(Value::Bytes),
        _ => number(attribute, item).map(Value::Int),
    }
}

/// Text, without its trailing blanks. The error is advice.
pub(super) fn text(item: &Item) -> Result<String, String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "./_%*".contains(c);
    // A service's inserts, such as +MQ_SERVER_PID+, are written without quotes too.
    let has_inserts = item.text.matches('+').count().is_multiple_of(2);
    if item.quoted || item.text.chars().all(|c| is_plain(c) || c == '+' && has_inserts) {
        Ok(item.text.trim_end_matches(' ').to_owned())
    } else {
        Err("put single quotes round a value with characters other than A-Z 0-9 . / _ %".into())
    }
}

/// A topic string, whose trailing blanks count unless it has nothing else. The error is advice.
pub(super) fn topic(item: &Item) -> Result<String, String> {
    text(item).map(|trimmed| if trimmed.is_empty() { trimmed } else { item.text.clone() })
}

fn number(attribute: &Attribute, item: &Item) -> Result<i32, String> {
    let word = item.text.trim().to_ascii_uppercase();
    if let Some(number) = attribute.number(&word) {
        return Ok(number);
    }
    let mut choices: Vec<_> = attribute.words.iter().map(|&(word, _)| word).collect();
    if matches!(attribute.shape, Shape::Int | Shape::IntList) {
        use std::num::IntErrorKind::{NegOverflow, PosOverflow};
        match word.parse::<i32>() {
            Ok(number) => return Ok(number),
            // No range reaches so far, so the check of the range will say what is allowed.
            Err(error) if *error.kind() == PosOverflow => return Ok(i32::MAX),
            Err(error) if *error.kind() == NegOverflow => return Ok(i32::MIN),
            Err(_) => choices.insert(0, "a whole number"),
        }
    }
    Err(format!("the value must be {}", choices.join(" or ")))
}

pub(super) fn bytes(digits: &str) -> Result<Vec<u8>, String> {
    hex::decode(digits).map_err(|_| "the value must be pairs of hexadecimal digits".into())
}
