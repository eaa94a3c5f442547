//! The value of a property, as C has it, and its conversion to other types.

use std::fmt;

use mqi::{Reason, consts::*, properties::bytes_from_hex};

use super::text;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Null,
    Boolean(bool),
    Bytes(Vec<u8>),
    /// With its size in bytes.
    Integer(i64, usize),
    Float(f32),
    Double(f64),
    Text(String),
}

/// Each type of integer, with its size.
const INTEGERS: [(i32, usize); 4] =
    [(MQTYPE_INT8, 1), (MQTYPE_INT16, 2), (MQTYPE_INT32, 4), (MQTYPE_INT64, 8)];

impl Value {
    pub(crate) fn decode(
        kind: i32,
        mut bytes: Vec<u8>,
        ccsid: i32,
        encoding: i32,
    ) -> Result<Self, Reason> {
        match kind {
            MQTYPE_BYTE_STRING => return Ok(Self::Bytes(bytes)),
            MQTYPE_STRING => {
                let text = text::decode(bytes, ccsid, encoding);
                return text.map(Self::Text).ok_or(Reason::SOURCE_CCSID_ERROR);
            }
            _ if is_big_endian(encoding) => bytes.reverse(),
            _ => {}
        }
        let value = match kind {
            MQTYPE_NULL => bytes.is_empty().then_some(Self::Null),
            MQTYPE_BOOLEAN => (bytes.len() == 4).then(|| Self::Boolean(bytes != [0; 4])),
            MQTYPE_FLOAT32 => bytes.try_into().ok().map(f32::from_le_bytes).map(Self::Float),
            MQTYPE_FLOAT64 => bytes.try_into().ok().map(f64::from_le_bytes).map(Self::Double),
            _ => {
                let size = integer_size(kind).ok_or(Reason::PROPERTY_TYPE_ERROR)?;
                (bytes.len() == size).then(|| {
                    let mut wide = [0; 8];
                    wide[8 - size..].copy_from_slice(&bytes);
                    Self::Integer(i64::from_le_bytes(wide) >> (64 - 8 * size), size)
                })
            }
        };
        value.ok_or(Reason::BUFFER_LENGTH_ERROR)
    }

    /// `None` for text that the character set lacks.
    pub(crate) fn encode(&self, ccsid: i32, encoding: i32) -> Option<Vec<u8>> {
        let mut number = match self {
            Self::Text(text) => return text::encode(text, ccsid, encoding),
            Self::Bytes(bytes) => return Some(bytes.clone()),
            Self::Null => Vec::new(),
            Self::Boolean(truth) => i32::from(*truth).to_le_bytes().into(),
            Self::Integer(number, size) => number.to_le_bytes()[..*size].into(),
            Self::Float(number) => number.to_le_bytes().into(),
            Self::Double(number) => number.to_le_bytes().into(),
        };
        if is_big_endian(encoding) {
            number.reverse();
        }
        Some(number)
    }

    /// Its `MQTYPE_*`.
    pub(crate) fn kind(&self) -> i32 {
        match self {
            Self::Null => MQTYPE_NULL,
            Self::Boolean(_) => MQTYPE_BOOLEAN,
            Self::Bytes(_) => MQTYPE_BYTE_STRING,
            Self::Integer(_, size) => {
                INTEGERS.iter().find(|row| row.1 == *size).map_or(MQTYPE_INT64, |row| row.0)
            }
            Self::Float(_) => MQTYPE_FLOAT32,
            Self::Double(_) => MQTYPE_FLOAT64,
            Self::Text(_) => MQTYPE_STRING,
        }
    }

    /// An integer of this size, if it fits.
    pub(crate) fn integer(number: i64, size: usize) -> Option<Self> {
        let spare_bits = 64 - 8 * size;
        (number << spare_bits >> spare_bits == number).then_some(Self::Integer(number, size))
    }

    /// For `MQIMPO_CONVERT_TYPE`. Numbers may widen, and anything may become text or come from it.
    pub(crate) fn converted(self, kind: i32) -> Result<Self, Reason> {
        let is_known = kind.count_ones() == 1 && (MQTYPE_NULL..=MQTYPE_STRING).contains(&kind);
        match (self, kind, integer_size(kind)) {
            (value, ..) if kind == MQTYPE_AS_SET || kind == value.kind() => Ok(value),
            _ if !is_known => Err(Reason::PROPERTY_TYPE_ERROR),
            (Self::Null, ..) | (_, MQTYPE_NULL, _) => Err(Reason::PROP_CONV_NOT_SUPPORTED),
            (value, MQTYPE_STRING, _) => Ok(Self::Text(value.to_string())),
            (Self::Text(text), ..) => {
                Self::parse(text.trim(), kind).ok_or(Reason::PROP_NUMBER_FORMAT_ERROR)
            }
            (Self::Boolean(truth), _, Some(size)) => Ok(Self::Integer(truth.into(), size)),
            (Self::Integer(number, from), _, Some(to)) if from < to => {
                Ok(Self::Integer(number, to))
            }
            (Self::Float(number), MQTYPE_FLOAT64, _) => Ok(Self::Double(number.into())),
            _ => Err(Reason::PROP_CONV_NOT_SUPPORTED),
        }
    }

    fn parse(text: &str, kind: i32) -> Option<Self> {
        let is = |word: &str| text.eq_ignore_ascii_case(word);
        match kind {
            MQTYPE_BOOLEAN if is("true") || is("1") => Some(Self::Boolean(true)),
            MQTYPE_BOOLEAN if is("false") || is("0") => Some(Self::Boolean(false)),
            MQTYPE_BYTE_STRING => bytes_from_hex(text).map(Self::Bytes),
            MQTYPE_FLOAT32 => text.parse().ok().map(Self::Float),
            MQTYPE_FLOAT64 => text.parse().ok().map(Self::Double),
            _ => Self::integer(text.parse().ok()?, integer_size(kind)?),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Java reads these too, and has its own word for infinity.
        let float = |text: String| text.replace("inf", "Infinity").replace('e', "E");
        formatter.write_str(&match self {
            Self::Null => String::new(),
            Self::Boolean(truth) => if *truth { "TRUE" } else { "FALSE" }.into(),
            Self::Bytes(bytes) => hex::encode_upper(bytes),
            Self::Integer(number, _) => number.to_string(),
            Self::Float(number) => float(format!("{number:?}")),
            Self::Double(number) => float(format!("{number:?}")),
            Self::Text(text) => text.clone(),
        })
    }
}

fn integer_size(kind: i32) -> Option<usize> {
    INTEGERS.iter().find(|row| row.0 == kind).map(|row| row.1)
}

fn is_big_endian(encoding: i32) -> bool {
    encoding & MQENC_INTEGER_MASK == MQENC_INTEGER_NORMAL
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_keep_their_sign_in_either_byte_order() {
        let value = Value::decode(MQTYPE_INT16, vec![0xff, 0xfe], 0, 273).unwrap();
        assert_eq!(value, Value::Integer(-2, 2));
        assert_eq!(value.encode(0, MQENC_NATIVE).unwrap(), [0xfe, 0xff]);
        assert_eq!(Value::decode(MQTYPE_INT32, vec![1], 0, 546), Err(Reason::BUFFER_LENGTH_ERROR));
    }

    #[test]
    fn conversions_never_lose_a_digit() {
        let text = |text: &str| Value::Text(text.into());
        for (from, kind, to) in [
            (Value::Integer(7, 1), MQTYPE_INT64, Ok(Value::Integer(7, 8))),
            (Value::Integer(7, 8), MQTYPE_INT8, Err(Reason::PROP_CONV_NOT_SUPPORTED)),
            (text("127"), MQTYPE_INT8, Ok(Value::Integer(127, 1))),
            (text("128"), MQTYPE_INT8, Err(Reason::PROP_NUMBER_FORMAT_ERROR)),
            (Value::Double(1e300), MQTYPE_STRING, Ok(text("1E300"))),
            (Value::Double(0.5), MQTYPE_FLOAT32, Err(Reason::PROP_CONV_NOT_SUPPORTED)),
            (text("1"), 3, Err(Reason::PROPERTY_TYPE_ERROR)),
        ] {
            assert_eq!(from.converted(kind), to);
        }
    }
}
