//! MQSC's verbs, object types and synonyms.

use std::{collections::BTreeSet, sync::LazyLock};

use objects::{Kind, Namespace};

use crate::{Inquiry, ObjectType, Operation, Operator};

const VERB_SYNONYMS: [(&str, &str); 5] =
    [("ALT", "ALTER"), ("DEF", "DEFINE"), ("DIS", "DISPLAY"), ("REF", "REFRESH"), ("STA", "START")];

const TYPE_SYNONYMS: [(&str, &str); 14] = [
    ("CHI", "CHINIT"),
    ("CHL", "CHANNEL"),
    ("CHS", "CHSTATUS"),
    ("LSTR", "LISTENER"),
    ("NL", "NAMELIST"),
    ("PRO", "PROCESS"),
    ("Q", "QUEUE"),
    ("QA", "QALIAS"),
    ("QC", "QCLUSTER"),
    ("QL", "QLOCAL"),
    ("QM", "QMODEL"),
    ("QR", "QREMOTE"),
    ("QS", "QSTATUS"),
    ("SEC", "SECURITY"),
];

/// The commands that are in none of the tables, and that the parser knows by name.
const OTHERS: [(&str, &str); 4] = [
    ("DISPLAY", "INDOUBT"),
    ("DISPLAY", "QCLUSTER"),
    ("DISPLAY", "TCLUSTER"),
    ("RESOLVE", "INDOUBT"),
];

/// The commands that are valid MQSC and cannot be carried out, each with what it would need.
pub(super) const UNSUPPORTED: [(&str, &str, &str); 6] = [
    ("DELETE", "POLICY", "message protection policies"),
    ("DISPLAY", "AUTHSERV", "authority services"),
    ("DISPLAY", "POLICY", "message protection policies"),
    ("PURGE", "CHANNEL", "MQTT or AMQP channels"),
    ("SET", "LOG", "archiving of the log"),
    ("SET", "POLICY", "message protection policies"),
];

pub(super) const OPERATORS: [(&str, Operator); 12] = [
    ("EQ", Operator::Equal),
    ("NE", Operator::NotEqual),
    ("LT", Operator::Less),
    ("GT", Operator::Greater),
    ("LE", Operator::NotGreater),
    ("GE", Operator::NotLess),
    ("LK", Operator::Like),
    ("NL", Operator::NotLike),
    ("CT", Operator::Contains),
    ("EX", Operator::Excludes),
    ("CTG", Operator::ContainsGeneric),
    ("EXG", Operator::ExcludesGeneric),
];

/// Every verb, with every type that it applies to.
static COMMANDS: LazyLock<BTreeSet<(&str, &str)>> = LazyLock::new(|| {
    let mut commands = BTreeSet::from(OTHERS);
    commands.extend(UNSUPPORTED.map(|(verb, object_type, _)| (verb, object_type)));
    commands.extend(Operation::all().iter().filter_map(|row| row.name.split_once(' ')));
    commands.extend(Inquiry::all().iter().map(|inquiry| (inquiry.verb, inquiry.keyword)));
    for object_type in ObjectType::all() {
        commands.insert(("DISPLAY", object_type.keyword));
        let verbs = ["ALTER", "DISPLAY", "DEFINE", "DELETE"];
        let verbs = &verbs[..if object_type.namespace == Namespace::QueueManager { 2 } else { 4 }];
        for word in object_type.kinds().map(type_keyword) {
            commands.extend(verbs.iter().map(|&verb| (verb, word)));
        }
    }
    commands
});

pub(super) fn verbs() -> Vec<&'static str> {
    let mut verbs: Vec<_> = COMMANDS.iter().map(|&(verb, _)| verb).collect();
    verbs.dedup();
    verbs
}

/// The types that a verb applies to.
pub(super) fn types(verb: &str) -> Vec<&'static str> {
    COMMANDS.iter().filter(|(known, _)| *known == verb).map(|&(_, word)| word).collect()
}

pub(crate) fn is_command(verb: &str, word: &str) -> bool {
    types(full_verb(verb)).contains(&full_type(word))
}

pub(super) fn full_verb(word: &str) -> &str {
    VERB_SYNONYMS.iter().find(|(short, _)| *short == word).map_or(word, |(_, full)| full)
}

pub(super) fn full_type(word: &str) -> &str {
    TYPE_SYNONYMS.iter().find(|(short, _)| *short == word).map_or(word, |(_, full)| full)
}

pub(super) fn full_attribute(word: &str) -> &str {
    if word == "TARGQ" { "TARGET" } else { word }
}

/// The word that follows DEFINE for a kind. Only queues have one for each kind.
pub(super) fn type_keyword(kind: Kind) -> &'static str {
    match kind.namespace() {
        Namespace::Queue => kind.keyword(),
        namespace => ObjectType::of(namespace).keyword,
    }
}

/// The type that a word names, and its kind if the word tells.
pub(super) fn object_type(word: &str) -> Option<(&'static ObjectType, Option<Kind>)> {
    ObjectType::all().iter().find_map(|object_type| {
        let is_told = object_type.subtype == 0 || object_type.namespace == Namespace::Queue;
        let kind = object_type.kinds().find(|kind| is_told && kind.keyword() == word);
        (kind.is_some() || object_type.keyword == word).then_some((object_type, kind))
    })
}
