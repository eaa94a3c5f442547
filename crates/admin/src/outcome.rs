//! What a command did or found, before it is put into any syntax.

use std::sync::Arc;

use engine::{Engine, InDoubt};
use objects::{Access, Attribute, Namespace, Object, Value};

use crate::{Resolution, Selection};

/// The result of a command that succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Something was done to one object.
    Done {
        /// What was done.
        action: Action,
        /// The set of names that the object is in.
        namespace: Namespace,
        /// Its name.
        name: String,
        /// What the administrator must know about the result, one sentence or two each.
        warnings: Vec<String>,
    },
    /// One object or more matched a query.
    Found {
        /// The objects, in the order of their names.
        objects: Vec<Snapshot>,
        /// The attributes to show.
        selection: Selection,
    },
    /// One XA branch or more, in the order of their numbers.
    InDoubt(Vec<InDoubt>),
    /// An XA branch was settled.
    Resolved(Resolution),
}

/// What was done to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Action {
    Created,
    Changed,
    Deleted,
    Cleared,
    Started,
    Stopped,
    /// It was as the command wanted already.
    Nothing,
}

/// An object as it was at one moment.
///
/// The definition is shared with the engine, so that little is copied while the engine is locked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    /// The definition.
    pub object: Arc<Object>,
    live: Vec<(i32, Value)>,
}

impl Snapshot {
    pub(crate) fn take(engine: &Engine, object: &Arc<Object>, selection: &Selection) -> Self {
        let live = (object.kind.attributes().iter())
            .filter(|attribute| attribute.access == Access::ReadOnly)
            .filter(|attribute| selection.includes(attribute))
            .filter_map(|attribute| Some((attribute.id, engine.attribute(object, attribute.id)?)))
            .collect();
        Self { object: Arc::clone(object), live }
    }

    /// The selected attributes and their values, in the order of the table.
    pub fn values(
        &self,
        selection: &Selection,
    ) -> impl Iterator<Item = (&'static Attribute, Value)> {
        let attributes = self.object.kind.attributes().iter();
        attributes.filter(|attribute| selection.includes(attribute)).filter_map(|attribute| {
            let value = match attribute.access {
                Access::Name => Value::from(self.object.name.as_str()),
                Access::ReadOnly => self.live.iter().find(|(id, _)| *id == attribute.id)?.1.clone(),
                _ => self.object.get(attribute.id)?.clone(),
            };
            Some((attribute, value))
        })
    }
}
