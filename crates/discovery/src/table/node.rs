//! JSON values that know their line, so that an error can name it.

use std::{collections::BTreeMap, fmt::Display};

use serde_json::value::RawValue;

use crate::spelling;

/// What is wrong, and where.
pub(super) struct Fault {
    pub(super) line: usize,
    pub(super) cause: String,
}

/// A value, not yet parsed.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    document: &'a str,
    /// A part of `document`.
    source: &'a str,
    key: &'static str,
}

/// The members of an object. Keys ignore case, and `null` is the same as absent.
pub(super) struct Object<'a> {
    node: Node<'a>,
    members: Vec<Node<'a>>,
    /// The keys that are not known, nor like any that is.
    pub(super) strangers: Vec<String>,
}

impl<'a> Node<'a> {
    pub(super) fn root(document: &'a str) -> Result<Self, Fault> {
        match serde_json::from_str::<&RawValue>(document) {
            Ok(value) => Ok(Self { document, source: value.get(), key: "the table" }),
            Err(error) => {
                let message = error.to_string();
                let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
                let column = error.column();
                let cause = format!("it is not JSON or a binary table: {cause} at column {column}");
                Err(Fault { line: error.line().max(1), cause })
            }
        }
    }

    /// `rule` continues a sentence about the value.
    pub(super) fn fault(&self, rule: impl Display) -> Fault {
        self.fault_here(format!("{} {rule}", self.key))
    }

    pub(super) fn fault_here(&self, cause: String) -> Fault {
        let offset = self.source.as_ptr().addr() - self.document.as_ptr().addr();
        Fault { line: 1 + self.document[..offset].matches('\n').count(), cause }
    }

    /// A string, a number or a boolean, as text with no blanks around it.
    pub(super) fn text(&self) -> Result<String, Fault> {
        match self.source.as_bytes()[0] {
            b'{' | b'[' => Err(self.fault("must be a single value, with no brackets")),
            b'"' => match serde_json::from_str::<String>(self.source) {
                Ok(text) => Ok(text.trim().to_owned()),
                Err(_) => Err(self.fault("holds a \\u escape that is no character")),
            },
            _ => Ok(self.source.to_owned()),
        }
    }

    pub(super) fn parse<T>(&self, parse: impl Fn(&str) -> Result<T, String>) -> Result<T, Fault> {
        parse(&self.text()?).map_err(|rule| self.fault(format!("{rule}, not {:.80}", self.source)))
    }

    /// The items of an array. Anything else is taken for an array of one.
    pub(super) fn items(&self) -> Vec<Self> {
        match serde_json::from_str::<Vec<&RawValue>>(self.source) {
            Ok(items) => items.iter().map(|item| Self { source: item.get(), ..*self }).collect(),
            Err(_) => vec![*self],
        }
    }

    /// `elsewhere` names the place of a key that belongs in another object.
    pub(super) fn object(
        &self,
        known: &[&'static str],
        elsewhere: impl Fn(&str) -> Option<&'static str>,
    ) -> Result<Object<'a>, Fault> {
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(self.source)
            .map_err(|_| self.fault("must be an object, in { }"))?;
        let mut object = Object { node: *self, members: Vec::new(), strangers: Vec::new() };
        for (key, value) in members {
            let node = Self { source: value.get(), ..*self };
            if let Some(key) = known.iter().find(|name| name.eq_ignore_ascii_case(key.trim())) {
                object.members.extend((node.source != "null").then_some(Self { key, ..node }));
            } else if let Some(place) = elsewhere(&key) {
                return Err(node.fault_here(format!("{key:?} belongs in \"{place}\"")));
            } else if let Some(meant) = spelling::meant(&key, known.iter().copied()) {
                return Err(node.fault_here(format!("{key:?} is not a key: write \"{meant}\"")));
            } else {
                object.strangers.push(format!("{key:.64}"));
            }
        }
        Ok(object)
    }
}

impl<'a> Object<'a> {
    pub(super) fn get(&self, key: &str) -> Option<Node<'a>> {
        self.members.iter().find(|member| member.key == key).copied()
    }

    pub(super) fn require(&self, key: &str) -> Result<Node<'a>, Fault> {
        self.get(key).ok_or_else(|| self.node.fault(format!("needs \"{key}\"")))
    }

    /// Text that is not blank.
    pub(super) fn text(&self, key: &str) -> Result<Option<String>, Fault> {
        let text = self.get(key).map(|node| node.text()).transpose()?;
        Ok(text.filter(|text| !text.is_empty()))
    }

    /// Sets `field`, if the key is there.
    pub(super) fn read<T>(
        &self,
        key: &str,
        field: &mut T,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<(), Fault> {
        self.get(key).map_or(Ok(()), |node| node.parse(parse).map(|value| *field = value))
    }

    pub(super) fn items(&self, key: &str) -> Vec<Node<'a>> {
        self.get(key).map(|node| node.items()).unwrap_or_default()
    }
}
