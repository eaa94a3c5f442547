//! Reads the parameters of DISPLAY: a generic name, selectors, WHERE and the attributes wanted.

use std::collections::{BTreeMap, BTreeSet};

use mqi::consts::*;
use objects::{Attribute, Kind, Namespace, Shape, Value};

use super::{
    lexer::{Item, Parameter},
    parameters::Parameters,
    parser::{Subject, is_named, read_text, unknown_attribute},
    value, vocabulary,
};
use crate::{Failure, Filter, Query, Selection, command::check_name};

/// The attributes that choose objects when they are given a value, as in `TYPE(QLOCAL)`.
const SELECTORS: [i32; 11] = [
    MQIA_Q_TYPE,
    MQIA_BASE_TYPE,
    MQCA_CLUSTER_NAME,
    MQCA_CLUSTER_NAMELIST,
    MQIACH_CHANNEL_TYPE,
    MQIACH_XMIT_PROTOCOL_TYPE,
    MQIA_TOPIC_TYPE,
    MQBACF_SUB_ID,
    MQIACF_DURABLE_SUBSCRIPTION,
    MQIACF_SUB_TYPE,
    MQIA_DISPLAY_TYPE,
];

/// What `DISPLAY SUB SUMMARY` adds to the name and the id.
const SUBSCRIPTION_SUMMARY: [i32; 5] = [
    MQCA_TOPIC_STRING,
    MQCACF_DESTINATION,
    MQCACF_DESTINATION_Q_MGR,
    MQIACF_DURABLE_SUBSCRIPTION,
    MQIACF_SUB_TYPE,
];

/// These each ask for a part of the queue manager's attributes. All of them are shown.
const QUEUE_MANAGER_GROUPS: [&str; 5] = ["CHINIT", "CLUSTER", "EVENT", "PUBSUB", "SYSTEM"];

pub(super) fn parse(subject: &Subject, mut rest: Parameters) -> Result<Query, Failure> {
    let namespace = subject.namespace;
    let pattern = read_pattern(subject)?;
    let filter = rest.take("WHERE").map(|clause| read_filter(namespace, &clause)).transpose()?;
    let mut all = rest.flag("ALL")?;
    let mut ids = BTreeSet::new();
    match namespace {
        Namespace::QueueManager => {
            for group in QUEUE_MANAGER_GROUPS {
                all |= rest.flag(group)?;
            }
        }
        // This adds the queues that clusters advertise, and there are none.
        Namespace::Queue | Namespace::Topic => _ = rest.flag("CLUSINFO")?,
        Namespace::Subscription if rest.flag("SUMMARY")? => ids.extend(SUBSCRIPTION_SUMMARY),
        _ => {}
    }

    let mut selectors: BTreeMap<_, _> = subject.kind.and_then(queue_type).into_iter().collect();
    selectors.extend(subject.id.map(|id| (MQBACF_SUB_ID, Value::Bytes(id.0.into()))));
    for parameter in rest.rest() {
        let attribute = find(namespace, &parameter.keyword).ok_or_else(|| {
            let object_type = vocabulary::namespace_keyword(namespace);
            unknown_attribute(&parameter, object_type, namespace.attributes())
        })?;
        if parameter.items.is_none() {
            ids.insert(attribute.id);
        } else if let Some(value) = read_selector(attribute, &parameter)?
            && selectors.insert(attribute.id, value.clone()).is_some_and(|first| first != value)
        {
            return Err(parameter.error("The command has already given another type."));
        }
    }
    let all = all || (ids.is_empty() && (subject.id.is_some() || !pattern.ends_with('*')));
    let selection = if all { Selection::All } else { Selection::Only(ids) };
    Ok(Query { namespace, pattern, selectors, filter, selection })
}

fn read_pattern(subject: &Subject) -> Result<String, Failure> {
    if subject.namespace == Namespace::QueueManager {
        return subject.object.expect_bare().map(|()| String::new());
    }
    if subject.id.is_some() {
        return Ok("*".into());
    }
    let pattern = read_text(subject.namespace, &subject.object)?;
    let stem = pattern.strip_suffix('*').unwrap_or(&pattern);
    if stem.contains('*') && subject.namespace != Namespace::Subscription {
        return Err(subject.object.error("A generic name has one *, at its end."));
    }
    if pattern != "*" {
        check_name(subject.namespace, stem)?;
    }
    Ok(pattern)
}

/// The selector that `DISPLAY QLOCAL` and its like imply.
fn queue_type(kind: Kind) -> Option<(i32, Value)> {
    Some((MQIA_Q_TYPE, kind.attribute(MQIA_Q_TYPE)?.default.clone()))
}

fn find(namespace: Namespace, keyword: &str) -> Option<&'static Attribute> {
    let keyword = match (namespace, keyword) {
        (Namespace::Channel, "TYPE") => "CHLTYPE",
        (Namespace::Queue, "QTYPE") => "TYPE",
        _ => keyword,
    };
    namespace.attributes().find(|attribute| is_named(attribute, keyword))
}

/// The value that objects must have, or `None` for `ALL`.
fn read_selector(attribute: &Attribute, parameter: &Parameter) -> Result<Option<Value>, Failure> {
    let keyword = &parameter.keyword;
    if !SELECTORS.contains(&attribute.id) {
        let advice = format!("To choose by value, write WHERE({keyword} EQ value).");
        return Err(parameter.error(advice));
    }
    let item = parameter.item()?;
    // SUBTYPE(USER) leaves out only the subscriptions of other queue managers, and there are none.
    if attribute.shape == Shape::Enum && item.text == "ALL"
        || attribute.id == MQIACF_SUB_TYPE && item.text == "USER"
    {
        return Ok(None);
    }
    let value = operand(attribute, item);
    value.map(Some).map_err(|advice| parameter.error(format!("{keyword}: {advice}.")))
}

fn read_filter(namespace: Namespace, clause: &Parameter) -> Result<Filter, Failure> {
    let Some([keyword, operator, item]) = clause.items.as_deref() else {
        let advice = "it takes an attribute, an operator and a value, as in WHERE(CURDEPTH GT 0)";
        return Err(Failure::Filter(advice.into()));
    };
    let attribute = find(namespace, &keyword.text).ok_or_else(|| {
        let object_type = vocabulary::namespace_keyword(namespace);
        Failure::Filter(format!("a {object_type} has no attribute {:.48}", keyword.text))
    })?;
    let error = |advice| Failure::Filter(format!("for {}, {advice}", attribute.keyword));
    let suitable = vocabulary::OPERATORS.iter().filter(|(_, known)| known.suits(attribute.shape));
    let Some(&(word, operator)) = suitable.clone().find(|(word, _)| *word == operator.text) else {
        let words: Vec<_> = suitable.map(|&(word, _)| word).collect();
        return Err(error(format!("the operator must be one of {}", words.join(", "))));
    };
    let value = operand(attribute, item).map_err(error)?;
    if operator.is_generic() && !matches!(&value, Value::Text(text) if text.ends_with('*')) {
        return Err(error(format!("{word} takes a value that ends in *")));
    }
    Ok(Filter { id: attribute.id, operator, value })
}

/// A value to compare an attribute with. The error is advice.
fn operand(attribute: &Attribute, item: &Item) -> Result<Value, String> {
    match (attribute.shape, item.text.as_str()) {
        (Shape::Flag, "YES") => Ok(Value::Int(1)),
        (Shape::Flag, "NO") => Ok(Value::Int(0)),
        (_, word) if attribute.id == MQIA_Q_TYPE => {
            let text = vocabulary::full_type(word).to_owned();
            value::scalar(attribute, &Item { text, quoted: item.quoted })
        }
        _ => value::scalar(attribute, item),
    }
}
