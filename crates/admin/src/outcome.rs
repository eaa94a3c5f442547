//! What a command did or found, before it is put into any syntax.

use engine::InDoubt;
use objects::{Attribute, Value};

use crate::Subject;

/// The result of a command that succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Something was done.
    Done {
        /// What, as runmqsc says it.
        message: String,
        /// What the administrator must know about the result, one sentence or two each.
        warnings: Vec<String>,
    },
    /// One thing or more matched a query.
    Found {
        /// What sort of thing they are.
        subject: Subject,
        /// The things, in the order of their names.
        rows: Vec<Row>,
    },
    /// One XA branch or more, in the order of their numbers.
    InDoubt(Vec<InDoubt>),
}

/// The attributes of one object, record or status.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Row {
    /// In the order of the table.
    pub values: Vec<(&'static Attribute, Value)>,
    /// For a connection, what it has open.
    pub handles: Vec<Row>,
}

impl Outcome {
    /// `number` is that of the message's id.
    pub(crate) fn done(number: u16, sentence: impl std::fmt::Display) -> Self {
        Self::Done { message: format!("AMQ{number}I: {sentence}"), warnings: Vec::new() }
    }

    /// It was as the command wanted already.
    pub(crate) fn unchanged(noun: &str, name: &str) -> Self {
        let message = format!("{noun} {name}: nothing needed to be done.");
        Self::Done { message, warnings: Vec::new() }
    }

    pub(crate) fn warn(mut self, more: impl IntoIterator<Item = impl Into<String>>) -> Self {
        if let Self::Done { warnings, .. } = &mut self {
            warnings.extend(more.into_iter().map(Into::into));
        }
        self
    }
}

impl Row {
    /// Those of `attributes` that have a value among `values`, which are by id.
    pub(crate) fn of(
        attributes: impl IntoIterator<Item = &'static Attribute>,
        mut values: Vec<(i32, Value)>,
    ) -> Self {
        let take = |attribute: &'static Attribute| {
            let index = values.iter().position(|(id, _)| *id == attribute.id)?;
            Some((attribute, values.swap_remove(index).1))
        };
        Self { values: attributes.into_iter().filter_map(take).collect(), handles: Vec::new() }
    }

    /// The value of the attribute with this id.
    pub fn get(&self, id: i32) -> Option<&Value> {
        self.values.iter().find(|(attribute, _)| attribute.id == id).map(|(_, value)| value)
    }

    /// The value of a text attribute, or "" if there is none.
    pub fn text(&self, id: i32) -> &str {
        if let Some(Value::Text(text)) = self.get(id) { text } else { "" }
    }

    /// The value of an integer attribute.
    pub fn int(&self, id: i32) -> Option<i32> {
        if let Some(Value::Int(number)) = self.get(id) { Some(*number) } else { None }
    }
}
