//! A parsed selector and its evaluation. A truth that is unknown is `None`, and as a value, null.

use mqi::properties::Value;

use crate::{
    message::Message,
    name::Name,
    operator::{Arithmetic, Comparison},
    pattern::Pattern,
};

pub(crate) enum Expression {
    Literal(Value<'static>),
    Name(Name),
    /// The first operand, and what is done to it from left to right.
    Arithmetic(Box<Self>, Vec<(Arithmetic, Self)>),
    Compare(Comparison, Box<[Self; 2]>),
    /// The value, and its lower and upper bounds.
    Between {
        operands: Box<[Self; 3]>,
        negated: bool,
    },
    /// The texts are sorted.
    In {
        name: Name,
        texts: Vec<String>,
        negated: bool,
    },
    Like {
        name: Name,
        pattern: Pattern,
        negated: bool,
    },
    IsNull {
        name: Name,
        negated: bool,
    },
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    Boolean,
    Number,
    Text,
    Bytes,
}

impl Expression {
    /// A comparison. A literal is first put into the form in which the descriptor holds it.
    pub(crate) fn compare(left: Self, comparison: Comparison, right: Self) -> Self {
        let operands = match (left, right) {
            (Self::Name(name), Self::Literal(literal))
            | (Self::Literal(literal), Self::Name(name))
                if comparison.is_equality() =>
            {
                let (name, literal) = name.align(literal);
                [Self::Name(name), Self::Literal(literal)]
            }
            (left, right) => [left, right],
        };
        Self::Compare(comparison, operands.into())
    }

    /// An `IN` list, which agrees with `=` on what a literal means.
    pub(crate) fn list(name: Name, mut texts: Vec<String>, negated: bool) -> Self {
        if !name.needs_alignment() {
            texts.sort_unstable();
            return Self::In { name, texts, negated };
        }
        let comparison = if negated { Comparison::NotEqual } else { Comparison::Equal };
        let comparisons = texts.into_iter().map(|text| {
            let literal = Self::Literal(Value::Text(text.into()));
            Self::compare(Self::Name(name.clone()), comparison, literal)
        });
        if negated { Self::All(comparisons.collect()) } else { Self::Any(comparisons.collect()) }
    }

    /// Its type, unless that depends on the message.
    pub(crate) fn known_type(&self) -> Option<Type> {
        Some(match self {
            Self::Name(_) | Self::Literal(Value::Null) => return None,
            Self::Literal(Value::Text(_)) => Type::Text,
            Self::Literal(Value::Bytes(_)) => Type::Bytes,
            Self::Literal(Value::Integer(_) | Value::Float(_) | Value::Double(_))
            | Self::Arithmetic(..) => Type::Number,
            _ => Type::Boolean,
        })
    }

    /// How often, at worst, an evaluation passes over a message's headers.
    pub(crate) fn passes(&self) -> usize {
        let sum = |operands: &[Self]| operands.iter().map(Self::passes).sum();
        match self {
            Self::Literal(_) => 0,
            Self::Name(_) | Self::In { .. } | Self::IsNull { .. } => 1,
            Self::Like { pattern, .. } => 1 + pattern.passes(),
            Self::Arithmetic(first, rest) => {
                rest.iter().fold(first.passes(), |passes, (_, operand)| passes + operand.passes())
            }
            Self::Compare(_, operands) => sum(&operands[..]),
            Self::Between { operands, .. } => sum(&operands[..]),
            Self::Not(condition) => condition.passes(),
            Self::All(conditions) | Self::Any(conditions) => sum(conditions),
        }
    }

    pub(crate) fn truth(&self, message: Message<'_>) -> Option<bool> {
        match self {
            Self::Literal(_) | Self::Name(_) | Self::Arithmetic(..) => match self.value(message) {
                Value::Boolean(truth) => Some(truth),
                _ => None,
            },
            Self::Compare(comparison, operands) => {
                let [left, right] = operands.each_ref().map(|operand| operand.value(message));
                comparison.apply(&left, &right)
            }
            Self::Between { operands, negated } => {
                between(operands.each_ref().map(|operand| operand.value(message)), *negated)
            }
            Self::In { name, texts, negated } => test_text(name.value(message), |text| {
                texts.binary_search_by(|listed| listed.as_str().cmp(text)).is_ok() != *negated
            }),
            Self::Like { name, pattern, negated } => {
                test_text(name.value(message), |text| pattern.matches(text) != *negated)
            }
            Self::IsNull { name, negated } => {
                Some((name.value(message) == Value::Null) != *negated)
            }
            Self::Not(condition) => condition.truth(message).map(|truth| !truth),
            Self::All(conditions) => decide(false, conditions.iter().map(|one| one.truth(message))),
            Self::Any(conditions) => decide(true, conditions.iter().map(|one| one.truth(message))),
        }
    }

    fn value<'a>(&'a self, message: Message<'a>) -> Value<'a> {
        match self {
            Self::Literal(Value::Text(text)) => Value::Text(text.as_ref().into()),
            Self::Literal(Value::Bytes(bytes)) => Value::Bytes(bytes.as_ref().into()),
            Self::Literal(scalar) => scalar.clone(),
            Self::Name(name) => name.value(message),
            Self::Arithmetic(first, rest) => {
                rest.iter().fold(first.value(message), |left, (operator, right)| {
                    operator.apply(&left, &right.value(message))
                })
            }
            _ => self.truth(message).map_or(Value::Null, Value::Boolean),
        }
    }
}

/// `AND`, which one false operand decides, or `OR`, which one true operand decides.
fn decide(decisive: bool, truths: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut undecided = Some(!decisive);
    for truth in truths {
        match truth {
            Some(truth) if truth == decisive => return Some(decisive),
            Some(_) => {}
            None => undecided = None,
        }
    }
    undecided
}

/// JMS defines both forms by comparisons, so both are false of a value that is not a number.
fn between([value, low, high]: [Value<'_>; 3], negated: bool) -> Option<bool> {
    use Comparison::{AtLeast, AtMost, Greater, Less};
    if negated {
        decide(true, [Less.apply(&value, &low), Greater.apply(&value, &high)])
    } else {
        decide(false, [AtLeast.apply(&value, &low), AtMost.apply(&value, &high)])
    }
}

fn test_text(value: Value<'_>, test: impl FnOnce(&str) -> bool) -> Option<bool> {
    match value {
        Value::Null => None,
        Value::Text(text) => Some(test(&text)),
        _ => Some(false),
    }
}
