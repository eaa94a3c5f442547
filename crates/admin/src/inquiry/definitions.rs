//! The rows of objects' definitions.

use std::sync::Arc;

use engine::{Engine, MOMENTS, in_zone};
use mqi::consts::*;
use objects::{Access, Attribute, Content, Kind, Namespace, Object, Shape, Value};

use crate::{Host, ObjectType, Query, Row, command::HIDDEN_PASSWORD, pubsub};

/// The engine is locked for this many objects at a time, so that applications go on meanwhile.
const OBJECTS_A_TURN: usize = 256;

/// The objects that the query's name matches, with only the attributes that it needs.
pub(crate) fn definitions(host: &dyn Host, object_type: &ObjectType, query: &Query) -> Vec<Row> {
    let mut objects = host.engine(|engine, _| named(engine, object_type, &query.pattern));
    if object_type.namespace == Namespace::Channel {
        objects.sort_by(|left, right| left.name.cmp(&right.name));
    }
    let wanted = |kind: Kind| -> Vec<_> {
        kind.attributes().iter().filter(|attribute| query.shows(attribute)).collect()
    };
    let wanted: Vec<_> = object_type.kinds().map(|kind| (kind, wanted(kind))).collect();
    let wanted = |object: &Object| {
        &wanted.iter().find(|(kind, _)| *kind == object.kind).expect("it is of this type").1
    };
    let is_resolved = query.selectors.get(&MQIA_DISPLAY_TYPE) != Some(&MQDOPT_DEFINED.into());
    let mut rows = Vec::with_capacity(objects.len());
    for turn in objects.chunks(OBJECTS_A_TURN) {
        let live: Vec<_> = host.engine(|engine, _| {
            turn.iter().map(|object| live_values(engine, object, wanted(object))).collect()
        });
        rows.extend(turn.iter().zip(live).map(|(object, live)| {
            let mut view = in_zone(object, host.time_zone());
            if object.kind == Kind::Subscription {
                view = pubsub::displayed(&view, is_resolved);
            }
            row(&view, wanted(object), live)
        }));
    }
    rows.extend(super::clusters::objects(host, object_type.namespace, query));
    rows
}

/// An attribute's stored value, as anybody may see it.
fn shown(object: &Object, attribute: &Attribute) -> Value {
    match object.value(attribute) {
        value if attribute.content == Content::Password && *value != attribute.default => {
            HIDDEN_PASSWORD.into()
        }
        value => value.clone(),
    }
}

fn named(engine: &Engine, object_type: &ObjectType, pattern: &str) -> Vec<Arc<Object>> {
    let namespaces = object_type.namespaces();
    match pattern.strip_suffix('*') {
        _ if object_type.namespace == Namespace::QueueManager => {
            vec![engine.queue_manager().clone()]
        }
        Some(prefix) => {
            namespaces.flat_map(|within| engine.objects(within, prefix)).cloned().collect()
        }
        None => namespaces.filter_map(|within| engine.object(within, pattern)).cloned().collect(),
    }
}

/// The values that the engine works out.
fn live_values(engine: &Engine, object: &Object, wanted: &[&Attribute]) -> Vec<(i32, Value)> {
    let is_live = |attribute: &&&Attribute| {
        attribute.access == Access::ReadOnly
            && (attribute.shape == Shape::Int || object.kind == Kind::QueueManager)
            && !MOMENTS.as_flattened().contains(&attribute.id)
    };
    // A dynamic queue that has just gone was empty and unused.
    let value =
        |attribute: &&Attribute| Some((attribute.id, engine.attribute(object, attribute.id)?));
    wanted.iter().filter(is_live).filter_map(value).collect()
}

fn row(object: &Object, wanted: &[&'static Attribute], mut live: Vec<(i32, Value)>) -> Row {
    let values = wanted.iter().map(|&attribute| {
        let value = match live.iter().position(|(id, _)| *id == attribute.id) {
            Some(index) => live.swap_remove(index).1,
            None if attribute.access == Access::Name => Value::Text(object.name.clone()),
            None => shown(object, attribute),
        };
        (attribute, value)
    });
    Row { values: values.collect(), handles: Vec::new() }
}
