//! Comparison and arithmetic, with Java's numeric promotion.

use std::{cmp::Ordering, ops};

use mqi::properties::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    pub(crate) const ALL: [(&str, Self); 6] = [
        ("=", Self::Equal),
        ("<>", Self::NotEqual),
        ("<", Self::Less),
        ("<=", Self::AtMost),
        (">", Self::Greater),
        (">=", Self::AtLeast),
    ];

    /// Whether it applies to values that have no order.
    pub(crate) fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }

    /// Unknown if either side is null, and false if the two cannot be compared in this way.
    pub(crate) fn apply(self, left: &Value<'_>, right: &Value<'_>) -> Option<bool> {
        Some(match (left, right) {
            (Value::Null, _) | (_, Value::Null) => return None,
            (Value::Boolean(_), Value::Boolean(_))
            | (Value::Text(_), Value::Text(_))
            | (Value::Bytes(_), Value::Bytes(_)) => {
                self.is_equality() && (left == right) == (self == Self::Equal)
            }
            _ => Numbers::promote(left, right).is_some_and(|pair| self.accepts(pair.order())),
        })
    }

    /// There is no order where a side is NaN.
    fn accepts(self, order: Option<Ordering>) -> bool {
        order.map_or(
            self == Self::NotEqual,
            match self {
                Self::Equal => Ordering::is_eq,
                Self::NotEqual => Ordering::is_ne,
                Self::Less => Ordering::is_lt,
                Self::AtMost => Ordering::is_le,
                Self::Greater => Ordering::is_gt,
                Self::AtLeast => Ordering::is_ge,
            },
        )
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Arithmetic {
    /// Null if either side is not a number, or if integers overflow or are divided by zero.
    pub(crate) fn apply(self, left: &Value<'_>, right: &Value<'_>) -> Value<'static> {
        match Numbers::promote(left, right) {
            Some(Numbers::Integers(left, right)) => {
                self.exact(left, right).map_or(Value::Null, Value::Integer)
            }
            Some(Numbers::Floats(left, right)) => Value::Float(self.approximate(left, right)),
            Some(Numbers::Doubles(left, right)) => Value::Double(self.approximate(left, right)),
            None => Value::Null,
        }
    }

    fn exact(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Divide => left.checked_div(right),
        }
    }

    fn approximate<T>(self, left: T, right: T) -> T
    where
        T: ops::Add<Output = T>
            + ops::Sub<Output = T>
            + ops::Mul<Output = T>
            + ops::Div<Output = T>,
    {
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
        }
    }
}

/// Two numbers in the wider of their types.
enum Numbers {
    Integers(i64, i64),
    Floats(f32, f32),
    Doubles(f64, f64),
}

impl Numbers {
    fn promote(left: &Value<'_>, right: &Value<'_>) -> Option<Self> {
        let double = |value: &Value<'_>| match *value {
            Value::Integer(number) => Some(number as f64),
            Value::Float(number) => Some(number.into()),
            Value::Double(number) => Some(number),
            _ => None,
        };
        Some(match (left, right) {
            (&Value::Integer(left), &Value::Integer(right)) => Self::Integers(left, right),
            (&Value::Integer(left), &Value::Float(right)) => Self::Floats(left as f32, right),
            (&Value::Float(left), &Value::Integer(right)) => Self::Floats(left, right as f32),
            (&Value::Float(left), &Value::Float(right)) => Self::Floats(left, right),
            _ => Self::Doubles(double(left)?, double(right)?),
        })
    }

    fn order(self) -> Option<Ordering> {
        match self {
            Self::Integers(left, right) => left.partial_cmp(&right),
            Self::Floats(left, right) => left.partial_cmp(&right),
            Self::Doubles(left, right) => left.partial_cmp(&right),
        }
    }
}
