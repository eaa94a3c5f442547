//! The definition of one object.

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};

use crate::{Access, Attribute, Content, Kind, Value};

/// A named object and the values of its attributes.
///
/// Only values that were set are held. Any other is the table's default, so a stored definition
/// gains a new attribute with no migration, and a default in the table must never change.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Object {
    /// Its type.
    pub kind: Kind,
    /// Its name, unique in its kind's namespace.
    pub name: String,
    values: BTreeMap<i32, Value>,
}

impl Object {
    /// An object with the table's defaults.
    pub fn new(kind: Kind, name: &str) -> Self {
        Self { kind, name: name.to_owned(), values: BTreeMap::new() }
    }

    /// An object with the values of `model` for the attributes that an administrator can set.
    pub fn like(kind: Kind, name: &str, model: &Self) -> Self {
        let mut object = Self::new(kind, name);
        for attribute in kind.attributes().iter().filter(|a| a.access == Access::Settable) {
            if let Some(value) = model.get(attribute.id) {
                object.set(attribute.id, value.clone());
            }
        }
        object
    }

    /// The stored value of an attribute, or `None` if this kind has no such attribute.
    ///
    /// The name, and values that change as messages flow, are not stored: the engine gives those.
    pub fn get(&self, id: i32) -> Option<&Value> {
        self.values.get(&id).or_else(|| Some(&self.kind.attribute(id)?.default))
    }

    /// [`get`](Self::get), for an attribute that is known to be of this kind.
    pub fn value<'a>(&'a self, attribute: &'a Attribute) -> &'a Value {
        self.values.get(&attribute.id).unwrap_or(&attribute.default)
    }

    /// The value of an integer attribute, or 0 if this kind has none with that id.
    pub fn int(&self, id: i32) -> i32 {
        match self.get(id) {
            Some(Value::Int(number)) => *number,
            _ => 0,
        }
    }

    /// The value of a text attribute, or "" if this kind has none with that id.
    pub fn text(&self, id: i32) -> &str {
        match self.get(id) {
            Some(Value::Text(text)) => text,
            _ => "",
        }
    }

    /// The value of a list of texts, or none if this kind has none with that id.
    pub fn texts(&self, id: i32) -> &[String] {
        match self.get(id) {
            Some(Value::Texts(texts)) => texts,
            _ => &[],
        }
    }

    /// Whether any of its passwords is set.
    pub fn has_password(&self) -> bool {
        let mut attributes = self.kind.attributes().iter();
        attributes.any(|row| row.content == Content::Password && self.values.contains_key(&row.id))
    }

    /// Stores a value, which the caller has [checked](crate::Attribute::check).
    pub fn set(&mut self, id: i32, value: impl Into<Value>) {
        let value = value.into();
        if self.kind.attribute(id).is_some_and(|attribute| attribute.default == value) {
            self.values.remove(&id);
        } else {
            self.values.insert(id, value);
        }
    }

    /// Takes from an earlier definition the values that the engine keeps under negative ids,
    /// unless this one has its own.
    pub fn keep_private_values(&mut self, earlier: &Self) {
        for (&id, value) in earlier.values.range(..0) {
            self.values.entry(id).or_insert_with(|| value.clone());
        }
    }

    /// [`set`](Self::set), for building a definition in one expression.
    pub fn with(mut self, id: i32, value: impl Into<Value>) -> Self {
        self.set(id, value);
        self
    }
}

/// Whether `name` has from 1 to `length_max` characters, all of them `A-Z a-z 0-9 . / _ %`.
pub fn is_valid_name(name: &str, length_max: usize) -> bool {
    (1..=length_max).contains(&name.len()) && name.bytes().all(is_name_character)
}

pub(crate) fn is_name_character(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"./_%".contains(&byte)
}
