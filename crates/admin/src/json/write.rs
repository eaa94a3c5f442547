//! Answers, and the attribute table itself, as JSON. Keys are MQSC's keywords in lower case.

use engine::InDoubt;
use objects::{Access, Attribute, Kind, Shape, Value, extensions::is_extension};
use serde_json::{Map, Value as Json, json};

use crate::{ObjectType, Outcome, Row, Selection, TransactionNumber, mqsc::own_spelling};

/// One object for each thing that a command found. `selection` is what it asked to see.
pub fn objects(outcome: &Outcome, selection: &Selection) -> Vec<Map<String, Json>> {
    match outcome {
        Outcome::Done { .. } => Vec::new(),
        Outcome::Found { rows, .. } => rows.iter().map(|found| row(found, selection)).collect(),
        Outcome::InDoubt(branches) => branches.iter().map(branch).collect(),
    }
}

/// Some clients refuse an attribute that IBM MQ lacks. So one of ours is shown only if it was asked
/// for by name, or has been set.
pub fn row(row: &Row, selection: &Selection) -> Map<String, Json> {
    let is_shown = |(attribute, value): &&(&Attribute, Value)| match attribute.access {
        Access::Parameter => false,
        _ if !is_extension(attribute.id) || *selection != Selection::All => true,
        access => access == Access::Settable && *value != attribute.default,
    };
    let entries =
        row.values.iter().filter(is_shown).map(|(attribute, value)| entry(attribute, value));
    let mut object: Map<_, _> = entries.collect();
    if !row.handles.is_empty() {
        let handles = row.handles.iter().map(|handle| Json::from(self::row(handle, selection)));
        object.insert("objects".into(), handles.collect());
    }
    object
}

/// For each kind of object that can be defined or altered, what a form needs to know of it.
pub fn schema() -> Json {
    let describe = |attribute: &Attribute| {
        json!({
            "keyword": attribute.keyword,
            "shape": format!("{:?}", attribute.shape),
            "content": format!("{:?}", attribute.content),
            "settable": attribute.access == Access::Settable,
            "words": attribute.words.iter().map(|(word, _)| *word).collect::<Vec<_>>(),
            "default": entry(attribute, &attribute.default).1,
            "lengthMax": attribute.length_max,
            "range": attribute.range.as_ref().map(|range| [range.start(), range.end()]),
        })
    };
    let kind = |object_type: &ObjectType, kind: Kind| {
        let attributes = kind.attributes().iter();
        let attributes =
            attributes.filter(|it| !matches!(it.access, Access::Name | Access::Parameter));
        json!({
            "type": object_type.keyword,
            "kind": kind.keyword(),
            "nameKeyword": object_type.name_attribute().keyword,
            "nameLengthMax": kind.namespace().name_length_max(),
            "defaultObject": kind.default_object(),
            "attributes": attributes.map(describe).collect::<Vec<_>>(),
        })
    };
    ObjectType::all().iter().flat_map(|it| it.kinds().map(move |one| kind(it, one))).collect()
}

fn entry(attribute: &Attribute, value: &Value) -> (String, Json) {
    let number = |&number: &i32| attribute.word(number).map_or(number.into(), Json::from);
    let mut key = attribute.keyword;
    let value = match value {
        Value::Int(count @ 1..) if key == "UNCOM" => (*count).into(),
        _ if let Some(text) = own_spelling(attribute, value) => text.trim().into(),
        Value::Int(flag) if attribute.shape == Shape::Flag => {
            let word = attribute.word(*flag).unwrap_or(key);
            let is_denied = word.strip_prefix("NO") == Some(key);
            // As in CURRENT and SAVED.
            key = if is_denied { key } else { word };
            if is_denied { "NO" } else { "YES" }.into()
        }
        Value::Int(bits) if attribute.shape == Shape::Bits => {
            let set = attribute.words.iter().filter(|(_, bit)| bits & bit != 0);
            set.map(|&(word, _)| word).collect()
        }
        Value::Int(one) => number(one),
        Value::Ints(numbers) => numbers.iter().map(number).collect(),
        Value::Text(text) => text.as_str().into(),
        Value::Texts(texts) => texts.clone().into(),
        Value::Bytes(bytes) => hex::encode_upper(bytes).into(),
    };
    (key.to_ascii_lowercase(), value)
}

fn branch(branch: &InDoubt) -> Map<String, Json> {
    let state = match branch.heuristic {
        None => "PREPARED",
        Some(true) => "COMMITTED",
        Some(false) => "BACKEDOUT",
    };
    let entries = [
        ("trannum", TransactionNumber(branch.number).to_string().into()),
        ("state", state.into()),
        ("messages", branch.messages.into()),
        ("formatid", branch.xid.format_id.into()),
        ("gtrid", hex::encode_upper(&branch.xid.global).into()),
        ("bqual", hex::encode_upper(&branch.xid.branch).into()),
    ];
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}
