//! Writes commands and attributes as MQSC.

use objects::{Attribute, Kind, Namespace, Shape, Value};

use super::{
    in_doubt,
    vocabulary::{OPERATORS, namespace_keyword, type_keyword},
};
use crate::{Command, Definition, Existing, Query, Selection};

/// Whether text is written to be parsed again, or only to be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    Quoted,
    Plain,
}

/// The command on one line, which [`parse`](super::parse) turns back into the same command.
pub fn print(command: &Command) -> String {
    let mut words = Vec::new();
    let flag = |wanted: bool, word: &str| wanted.then(|| word.to_owned());
    match command {
        Command::Define { definition, like, existing } => {
            words.extend(definition_words("DEFINE", definition));
            words.extend(like.as_ref().map(|like| format!("LIKE({})", quote(like))));
            words.extend(flag(*existing == Existing::Replace, "REPLACE"));
            words.extend(flag(*existing == Existing::Keep, "IGNSTATE(YES)"));
        }
        Command::Alter(definition) => words.extend(definition_words("ALTER", definition)),
        Command::Display(query) => words.extend(query_words(query)),
        Command::Delete { namespace, kind, name, purge, ignore_state } => {
            words.push(head("DELETE", *namespace, *kind, name));
            words.extend(flag(*purge, "PURGE"));
            words.extend(flag(*ignore_state, "IGNSTATE(YES)"));
        }
        Command::Clear(name) => {
            words.push(head("CLEAR", Namespace::Queue, Some(Kind::LocalQueue), name));
        }
        Command::ClearRetained(topic) => {
            words.push(format!("CLEAR TOPICSTR({}) CLRTYPE(RETAINED)", quote(topic)));
        }
        Command::BySubscriptionId { id, command } => {
            words.extend([print(command), format!("SUBID({})", hex(&id.0))]);
        }
        Command::DisplayInDoubt(doubt) => words.push(in_doubt::print_display(*doubt)),
        Command::Resolve { number, resolution } => {
            words.push(in_doubt::print_resolve(*number, *resolution));
        }
        Command::SetListening { name, listening, ignore_state } => {
            let verb = if *listening { "START" } else { "STOP" };
            words.push(head(verb, Namespace::Listener, None, name));
            words.extend(flag(*ignore_state, "IGNSTATE(YES)"));
        }
    }
    words.join(" ")
}

fn head(verb: &str, namespace: Namespace, kind: Option<Kind>, name: &str) -> String {
    let object_type = match (namespace, kind) {
        (Namespace::QueueManager, _) => return format!("{verb} QMGR"),
        (Namespace::Subscription, _) if name.is_empty() => return format!("{verb} SUB"),
        (Namespace::Queue, Some(kind)) => type_keyword(kind),
        _ => namespace_keyword(namespace),
    };
    format!("{verb} {object_type}({})", quote(name))
}

fn definition_words(verb: &str, definition: &Definition) -> Vec<String> {
    let kind = definition.kind;
    let mut words = vec![head(verb, kind.namespace(), Some(kind), &definition.name)];
    if kind.namespace() == Namespace::Channel {
        words.push(format!("CHLTYPE({})", type_keyword(kind)));
    }
    words.extend(kind.attributes().iter().filter_map(|attribute| {
        Some(setting(attribute, definition.settings.get(attribute.id)?, Quoting::Quoted))
    }));
    words.extend(definition.force.then(|| "FORCE".to_owned()));
    words
}

fn query_words(query: &Query) -> Vec<String> {
    let find = |id: i32| query.namespace.attributes().find(|attribute| attribute.id == id);
    let mut words = vec![head("DISPLAY", query.namespace, None, &query.pattern)];
    if let Some(filter) = &query.filter
        && let Some(attribute) = find(filter.id)
        && let Some((operator, _)) = OPERATORS.iter().find(|(_, known)| *known == filter.operator)
    {
        let operand = text(attribute, &filter.value, Quoting::Quoted);
        words.push(format!("WHERE({} {operator} {operand})", attribute.keyword));
    }
    let selectors = query.selectors.iter();
    words.extend(selectors.filter_map(|(&id, v)| Some(setting(find(id)?, v, Quoting::Quoted))));
    match &query.selection {
        Selection::All => words.push("ALL".to_owned()),
        Selection::Only(ids) => {
            let others = ids.iter().filter(|id| !query.selectors.contains_key(id));
            words.extend(others.filter_map(|&id| Some(find(id)?.keyword.to_owned())));
        }
    }
    words
}

/// `KEYWORD(value)`, or the bare word of a flag.
pub(super) fn setting(attribute: &Attribute, value: &Value, quoting: Quoting) -> String {
    let text = text(attribute, value, quoting);
    if attribute.shape == Shape::Flag { text } else { format!("{}({text})", attribute.keyword) }
}

fn text(attribute: &Attribute, value: &Value, quoting: Quoting) -> String {
    let number = |&number: &i32| attribute.word(number).map_or(number.to_string(), str::to_owned);
    let string = |text: &str| {
        let text = if text.is_empty() { " " } else { text };
        if quoting == Quoting::Quoted { quote(text) } else { text.to_owned() }
    };
    match value {
        Value::Int(one) => number(one),
        Value::Ints(numbers) => numbers.iter().map(number).collect::<Vec<_>>().join(","),
        Value::Text(text) => string(text),
        Value::Texts(texts) if texts.is_empty() => string(""),
        Value::Texts(texts) => texts.iter().map(|text| string(text)).collect::<Vec<_>>().join(","),
        Value::Bytes(bytes) => hex(bytes),
    }
}

pub(super) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02X}")).collect()
}

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
