//! What a message handle holds.

use mqi::{Descriptor, Reason, consts::*};

use super::{Property, names::Pattern, root};

#[derive(Default)]
pub(crate) struct Message {
    pub(crate) properties: Vec<Property>,
    pub(crate) descriptor: Descriptor,
    /// The fields of the descriptor that the application has set.
    pub(crate) fields_set: Vec<root::Field>,
    pub(crate) skips_validation: bool,
    cursor: Cursor,
}

/// Where the last inquiry ended.
#[derive(Clone, Copy, Default)]
enum Cursor {
    #[default]
    Unset,
    On(usize),
    /// Its property was deleted, and this is the one that followed.
    Before(usize),
}

impl Message {
    /// Takes on a message that was got.
    pub(crate) fn receive(&mut self, descriptor: &Descriptor, properties: Vec<Property>) {
        let (descriptor, skips_validation) = (descriptor.clone(), self.skips_validation);
        *self = Self { properties, descriptor, skips_validation, ..Self::default() };
    }

    /// The position of the property that an inquiry with these `MQIMPO_*` options means.
    pub(crate) fn find(&self, pattern: &Pattern, options: i32) -> Result<usize, Reason> {
        let start = match (options & (MQIMPO_INQ_NEXT | MQIMPO_INQ_PROP_UNDER_CURSOR), self.cursor)
        {
            (MQIMPO_INQ_PROP_UNDER_CURSOR, _) => return self.under_cursor(),
            (MQIMPO_INQ_FIRST, _) | (MQIMPO_INQ_NEXT, Cursor::Unset) => 0,
            (MQIMPO_INQ_NEXT, Cursor::Before(at)) => at,
            // A search for another name starts afresh.
            (MQIMPO_INQ_NEXT, Cursor::On(at)) if !pattern.matches(&self.properties[at].name) => 0,
            (MQIMPO_INQ_NEXT, Cursor::On(at)) => at + 1,
            _ => return Err(Reason::OPTIONS_ERROR),
        };
        (start..self.properties.len())
            .find(|&at| pattern.matches(&self.properties[at].name))
            .ok_or(Reason::PROPERTY_NOT_AVAILABLE)
    }

    pub(crate) fn move_cursor(&mut self, at: usize) {
        self.cursor = Cursor::On(at);
    }

    pub(crate) fn under_cursor(&self) -> Result<usize, Reason> {
        match self.cursor {
            Cursor::On(at) => Ok(at),
            _ => Err(Reason::PROPERTY_NOT_AVAILABLE),
        }
    }

    /// Sets a property as these `MQSMPO_*` options say.
    pub(crate) fn set(&mut self, property: Property, options: i32) -> Result<(), Reason> {
        let holds = |group: &str, name: &str| {
            name.strip_prefix(group).is_some_and(|rest| rest.starts_with('.'))
        };
        let clashes =
            |it: &Property| holds(&it.name, &property.name) || holds(&property.name, &it.name);
        if self.properties.iter().any(clashes) {
            return Err(Reason::MIXED_CONTENT_NOT_ALLOWED);
        }
        let same = self.properties.iter().position(|it| it.name == property.name);
        match (options, same) {
            (MQSMPO_SET_FIRST, Some(at)) => self.properties[at] = property,
            (MQSMPO_SET_FIRST | MQSMPO_APPEND_PROPERTY, _) => self.properties.push(property),
            (MQSMPO_SET_PROP_UNDER_CURSOR, _) => {
                let at = self.under_cursor()?;
                self.properties[at] = property;
            }
            (MQSMPO_SET_PROP_AFTER_CURSOR, _) => {
                self.properties.insert(self.under_cursor()? + 1, property);
            }
            (MQSMPO_SET_PROP_BEFORE_CURSOR, _) => {
                let at = self.under_cursor()?;
                self.properties.insert(at, property);
                self.cursor = Cursor::On(at + 1);
            }
            _ => return Err(Reason::OPTIONS_ERROR),
        }
        Ok(())
    }

    pub(crate) fn delete(&mut self, at: usize) {
        self.properties.remove(at);
        self.cursor = match self.cursor {
            Cursor::On(cursor) if cursor == at => Cursor::Before(at),
            Cursor::On(cursor) if cursor > at => Cursor::On(cursor - 1),
            Cursor::Before(cursor) if cursor > at => Cursor::Before(cursor - 1),
            earlier => earlier,
        };
    }

    pub(crate) fn delete_all(&mut self, pattern: &Pattern) {
        self.properties.retain(|property| !pattern.matches(&property.name));
        self.cursor = Cursor::Unset;
    }
}
