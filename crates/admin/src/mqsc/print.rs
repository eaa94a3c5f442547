//! Writes commands and attributes as MQSC.

use hex::encode_upper as hex;
use objects::{Access, Attribute, Namespace, Shape, Value};

use super::{
    in_doubt,
    vocabulary::{OPERATORS, type_keyword},
};
use crate::{
    Arguments, Command, Definition, Existing, ObjectType, Query, Row, Selection, Subject,
    query::Naming,
};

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
        Command::Delete { namespace, kind, name, purge, ignore_state, authorities } => {
            words.push(head(
                "DELETE",
                kind.map_or(ObjectType::of(*namespace).keyword, type_keyword),
                name,
            ));
            words.extend(flag(*namespace == Namespace::ClientChannel, "CHLTABLE(CLNTTBL)"));
            words.extend(flag(*purge, "PURGE"));
            words.extend(flag(*ignore_state, "IGNSTATE(YES)"));
            words.extend(flag(!authorities, "AUTHREC(NO)"));
        }
        Command::Operate(arguments) => words.extend(operation_words(arguments)),
        Command::BySubscriptionId { id, command } => {
            words.extend([print(command), format!("SUBID({})", hex(id.0))]);
        }
        Command::DisplayInDoubt(doubt) => words.push(in_doubt::print_display(*doubt)),
        Command::Resolve { number, resolution } => {
            words.push(in_doubt::print_resolve(*number, *resolution));
        }
    }
    words.join(" ")
}

pub(super) fn head(verb: &str, word: &str, name: &str) -> String {
    match word {
        "QMGR" => format!("{verb} {word}"),
        "SUB" if name.is_empty() => format!("{verb} {word}"),
        _ => format!("{verb} {word}({})", quote(name)),
    }
}

fn operation_words(Arguments { operation, given }: &Arguments) -> Vec<String> {
    let mut words = vec![operation.name.to_owned()];
    for attribute in operation.parameters() {
        match given.get(attribute.id) {
            Some(value) if attribute.access == Access::Name => {
                words[0] += &format!("({})", text(attribute, value, Quoting::Quoted))
            }
            Some(value) => words.push(setting(attribute, value, Quoting::Quoted)),
            None => {}
        }
    }
    words
}

fn definition_words(verb: &str, definition: &Definition) -> Vec<String> {
    let kind = definition.kind;
    let mut words = vec![head(verb, type_keyword(kind), &definition.name)];
    let subtype = kind.attribute(ObjectType::of(kind.namespace()).subtype);
    let subtype = subtype.filter(|attribute| attribute.access == Access::Settable);
    words.extend(subtype.map(|attribute| setting(attribute, &attribute.default, Quoting::Quoted)));
    words.extend(kind.attributes().iter().filter_map(|attribute| {
        Some(setting(attribute, definition.settings.get(attribute.id)?, Quoting::Quoted))
    }));
    words.extend(definition.force.then(|| "FORCE".to_owned()));
    words
}

fn query_words(query: &Query) -> Vec<String> {
    let (subject, pattern) = (query.subject, &query.pattern);
    let find = |id: i32| subject.attribute(id);
    let verb = if let Subject::Status(inquiry) = subject { inquiry.verb } else { "DISPLAY" };
    let mut words = vec![match subject.naming() {
        Naming::Nothing => format!("{verb} {}", subject.keyword()),
        Naming::Profile => format!(
            "{verb} {} {}({})",
            subject.keyword(),
            subject.name_attribute().keyword,
            quote(pattern)
        ),
        _ => format!("{verb} {}({})", subject.keyword(), quote(pattern)),
    }];
    if let Some(filter) = &query.filter
        && let Some(attribute) = find(filter.id)
        && let Some((operator, _)) = OPERATORS.iter().find(|(_, known)| *known == filter.operator)
    {
        let operand = text(attribute, &filter.value, Quoting::Quoted);
        words.push(format!("WHERE({} {operator} {operand})", attribute.keyword));
    }
    let selectors = query.selectors.iter();
    words.extend(selectors.filter_map(|(&id, v)| Some(setting(find(id)?, v, Quoting::Quoted))));
    words.extend(query.with_clusters.then(|| "CLUSINFO".to_owned()));
    match &query.selection {
        Selection::All => words.push("ALL".to_owned()),
        Selection::Only(ids) => {
            let others = ids.iter().filter(|id| !query.selectors.contains_key(id));
            words.extend(others.filter_map(|&id| Some(find(id)?.keyword.to_owned())));
        }
    }
    words
}

/// A row's values, as a command would give them.
pub(crate) fn settings(row: &Row) -> String {
    let each =
        row.values.iter().map(|(attribute, value)| setting(attribute, value, Quoting::Quoted));
    each.collect::<Vec<_>>().join(" ")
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
        Value::Int(bits) if attribute.shape == Shape::Bits && *bits != 0 => {
            let set = attribute.words.iter().filter(|&&(_, bit)| bits & bit != 0);
            set.map(|&(word, _)| word).collect::<Vec<_>>().join(",")
        }
        Value::Int(one) => number(one),
        Value::Ints(numbers) => numbers.iter().map(number).collect::<Vec<_>>().join(","),
        Value::Text(text) => string(text),
        Value::Texts(texts) if texts.is_empty() => string(""),
        Value::Texts(texts) => texts.iter().map(|text| string(text)).collect::<Vec<_>>().join(","),
        Value::Bytes(bytes) => hex(bytes),
    }
}

/// Text as a value, which stays one whatever it holds.
pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
