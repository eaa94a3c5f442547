//! Which objects and attributes a DISPLAY asks for.

use std::{
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use engine::Engine;
use mqi::consts::*;
use objects::{Access, Attribute, Namespace, Object, Shape, Value};

use crate::{Outcome, Snapshot, pubsub};

/// A request to see objects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Query {
    /// The set of names to look in.
    pub namespace: Namespace,
    /// A name, or the start of one followed by `*`.
    pub pattern: String,
    /// Values that an object must have, such as its type. Text may be generic, as the name may.
    pub selectors: BTreeMap<i32, Value>,
    /// A further condition.
    pub filter: Option<Filter>,
    /// The attributes to show.
    pub selection: Selection,
}

/// The attributes to show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    /// Every one.
    All,
    /// The name, the type or SUBID, and those with these ids.
    Only(BTreeSet<i32>),
}

/// A condition on one attribute. An object without that attribute does not meet it.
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

impl Query {
    /// The objects that match, or `None` if none does.
    pub(crate) fn run(&self, engine: &Engine) -> Option<Outcome> {
        let candidates: Vec<_> = match (self.namespace, self.pattern.strip_suffix('*')) {
            (Namespace::QueueManager, _) => vec![engine.queue_manager()],
            (namespace, Some(prefix)) => engine.objects(namespace, prefix).collect(),
            (namespace, None) => engine.object(namespace, &self.pattern).into_iter().collect(),
        };
        let mut selection = self.selection.clone();
        if let Selection::Only(ids) = &mut selection {
            ids.extend(self.selectors.keys());
            ids.extend(self.filter.as_ref().map(|filter| filter.id));
        }
        let objects: Vec<_> = (candidates.into_iter())
            .map(|object| self.view(object))
            .filter(|object| self.admits(engine, object))
            .map(|object| Snapshot::take(engine, &object, &selection))
            .collect();
        (!objects.is_empty()).then_some(Outcome::Found { objects, selection })
    }

    fn view(&self, object: &Arc<Object>) -> Arc<Object> {
        if self.namespace != Namespace::Subscription {
            return Arc::clone(object);
        }
        let as_defined = self.selectors.get(&MQIA_DISPLAY_TYPE) == Some(&MQDOPT_DEFINED.into());
        pubsub::displayed(object, !as_defined)
    }

    fn admits(&self, engine: &Engine, object: &Object) -> bool {
        let selected = self.selectors.iter().all(|(&id, wanted)| {
            engine.attribute(object, id).is_some_and(|value| is_like(&value, wanted))
        });
        selected
            && self.filter.as_ref().is_none_or(|filter| {
                engine.attribute(object, filter.id).is_some_and(|value| filter.admits(&value))
            })
    }
}

impl Selection {
    /// Whether an attribute is shown.
    pub fn includes(&self, attribute: &Attribute) -> bool {
        let Self::Only(ids) = self else { return true };
        attribute.access == Access::Name
            || matches!(
                attribute.id,
                MQIA_Q_TYPE | MQIACH_CHANNEL_TYPE | MQIA_TOPIC_TYPE | MQBACF_SUB_ID
            )
            || ids.contains(&attribute.id)
    }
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
                matches!(shape, Shape::IntList | Shape::EnumList | Shape::TextList)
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
    fn admits(&self, value: &Value) -> bool {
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

fn is_like(value: &Value, pattern: &Value) -> bool {
    if let (Value::Text(text), Value::Text(pattern)) = (value, pattern)
        && let Some(prefix) = pattern.strip_suffix('*')
    {
        return text.starts_with(prefix);
    }
    value == pattern
}

fn items(list: &Value) -> Vec<Value> {
    match list {
        Value::Ints(numbers) => numbers.iter().copied().map(Value::Int).collect(),
        Value::Texts(texts) => texts.iter().cloned().map(Value::Text).collect(),
        _ => Vec::new(),
    }
}
