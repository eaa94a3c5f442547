//! WHERE, and the filters of PCF.

use std::cmp::Ordering;

use objects::{Shape, Value};

/// A condition on one attribute. A row without that attribute does not meet it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    /// The attribute's id.
    pub id: i32,
    /// The comparison.
    pub operator: Operator,
    /// What the attribute, or each item of it, is compared with.
    pub value: Value,
}

/// How a filter compares. The "like" and "generic" operators take text that ends in `*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Operator {
    Less,
    Greater,
    Equal,
    NotEqual,
    NotGreater,
    NotLess,
    Like,
    NotLike,
    Contains,
    Excludes,
    ContainsGeneric,
    ExcludesGeneric,
}

impl Operator {
    /// Whether the operator means anything for an attribute of this shape.
    pub fn suits(self, shape: Shape) -> bool {
        use Operator::*;
        match self {
            Equal | NotEqual => {
                !matches!(shape, Shape::IntList | Shape::EnumList | Shape::TextList)
            }
            Less | Greater | NotGreater | NotLess => matches!(shape, Shape::Int | Shape::Text),
            Like | NotLike => shape == Shape::Text,
            Contains | Excludes => {
                matches!(shape, Shape::Bits | Shape::IntList | Shape::EnumList | Shape::TextList)
            }
            ContainsGeneric | ExcludesGeneric => shape == Shape::TextList,
        }
    }

    /// Whether the operator takes text that ends in `*`.
    pub fn is_generic(self) -> bool {
        matches!(self, Self::Like | Self::NotLike | Self::ContainsGeneric | Self::ExcludesGeneric)
    }
}

impl Filter {
    pub(super) fn admits(&self, value: &Value) -> bool {
        let wanted = &self.value;
        let order = || compare(value, wanted);
        match self.operator {
            Operator::Equal => value == wanted,
            Operator::NotEqual => value != wanted,
            Operator::Less => order().is_some_and(Ordering::is_lt),
            Operator::Greater => order().is_some_and(Ordering::is_gt),
            Operator::NotGreater => order().is_some_and(Ordering::is_le),
            Operator::NotLess => order().is_some_and(Ordering::is_ge),
            Operator::Like => is_like(value, wanted),
            Operator::NotLike => !is_like(value, wanted),
            Operator::Contains => items(value).contains(wanted),
            Operator::Excludes => !items(value).contains(wanted),
            Operator::ContainsGeneric => items(value).iter().any(|item| is_like(item, wanted)),
            Operator::ExcludesGeneric => !items(value).iter().any(|item| is_like(item, wanted)),
        }
    }
}

fn compare(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => Some(left.cmp(right)),
        (Value::Text(left), Value::Text(right)) => Some(left.cmp(right)),
        _ => None,
    }
}

pub(super) fn is_like(value: &Value, pattern: &Value) -> bool {
    if let (Value::Text(text), Value::Text(pattern)) = (value, pattern)
        && let Some(prefix) = pattern.strip_suffix('*')
    {
        return text.starts_with(prefix);
    }
    value == pattern
}

fn items(list: &Value) -> Vec<Value> {
    match list {
        Value::Int(bits) => (0..i32::BITS).map(|bit| Value::Int(bits & 1 << bit)).collect(),
        Value::Ints(numbers) => numbers.iter().copied().map(Value::Int).collect(),
        Value::Texts(texts) => texts.iter().cloned().map(Value::Text).collect(),
        _ => Vec::new(),
    }
}
