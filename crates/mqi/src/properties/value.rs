//! The typed value of a property.

use std::borrow::Cow;

use super::markup::{Element, unescape};

/// The numbers that JMS clients write without saying so.
const UNTYPED_INTEGERS: [&str; 7] =
    ["jms.Dlv", "jms.Exp", "jms.Pri", "jms.Seq", "jms.Tms", "mqext.Dly", "mqext.Dtm"];

/// What a property holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    /// `xsi:nil='true'`.
    Null,
    /// `dt='boolean'`.
    Boolean(bool),
    /// `dt='i1'`, `'i2'`, `'i4'`, `'i8'` or `'int'`.
    Integer(i64),
    /// `dt='r4'`.
    Float(f32),
    /// `dt='r8'`.
    Double(f64),
    /// `dt='string'`, or no type.
    Text(Cow<'a, str>),
    /// `dt='bin.hex'`.
    Bytes(Cow<'a, [u8]>),
}

impl<'a> Value<'a> {
    /// The text, if that is what this is.
    pub fn into_text(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The same value, no longer tied to its message.
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Boolean(truth) => Value::Boolean(truth),
            Self::Integer(number) => Value::Integer(number),
            Self::Float(number) => Value::Float(number),
            Self::Double(number) => Value::Double(number),
            Self::Text(text) => Value::Text(text.into_owned().into()),
            Self::Bytes(bytes) => Value::Bytes(bytes.into_owned().into()),
        }
    }

    /// The value of the property `name`, unless its text does not fit its type.
    pub(super) fn new(name: &str, Element { tag, text }: Element<'a>) -> Option<Self> {
        if matches!(tag.attribute(b"xsi:nil"), Some(b"true" | b"1")) {
            return Some(Self::Null);
        }
        let untyped: &[u8] = if UNTYPED_INTEGERS.contains(&name) { b"i8" } else { b"string" };
        let data_type = tag.attribute(b"dt").unwrap_or(untyped);
        let is = |name: &str| data_type.eq_ignore_ascii_case(name.as_bytes());
        if is("string") {
            return Some(Self::Text(unescape(text)));
        }
        let word = str::from_utf8(text).ok()?.trim_ascii();
        if ["i4", "i8", "i2", "i1", "int"].into_iter().any(is) {
            word.parse().ok().map(Self::Integer)
        } else if is("boolean") {
            match word {
                "1" | "true" => Some(Self::Boolean(true)),
                "0" | "false" => Some(Self::Boolean(false)),
                _ => None,
            }
        } else if is("r4") {
            word.parse().ok().map(Self::Float)
        } else if is("r8") {
            word.parse().ok().map(Self::Double)
        } else if is("bin.hex") {
            bytes_from_hex(word).map(|bytes| Self::Bytes(bytes.into()))
        } else {
            None
        }
    }
}

/// The bytes that pairs of hex digits stand for, in either case.
pub fn bytes_from_hex(hex: &str) -> Option<Vec<u8>> {
    let (pairs, []) = hex.as_bytes().as_chunks() else { return None };
    let digit = |byte| char::from(byte).to_digit(16).map(|digit| digit as u8);
    pairs.iter().map(|&[high, low]| Some(digit(high)? << 4 | digit(low)?)).collect()
}
