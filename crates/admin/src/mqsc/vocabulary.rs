//! MQSC's verbs, object types and synonyms, including those that cannot be carried out yet.

use objects::{Kind, Namespace};

use crate::Operator;

/// Each verb, its synonyms, and the types that it applies to.
#[rustfmt::skip]
const VERBS: &[(&str, &[&str], &str)] = &[
    ("ALTER", &["ALT"], "AUTHINFO CHANNEL COMMINFO LISTENER NAMELIST PROCESS QALIAS QLOCAL QMGR \
                         QMODEL QREMOTE SERVICE SUB TOPIC"),
    ("CLEAR", &[], "QLOCAL TOPICSTR"),
    ("DEFINE", &["DEF"], "AUTHINFO CHANNEL COMMINFO LISTENER NAMELIST PROCESS QALIAS QLOCAL \
                          QMODEL QREMOTE SERVICE SUB TOPIC"),
    ("DELETE", &[], "AUTHINFO AUTHREC CHANNEL COMMINFO LISTENER NAMELIST POLICY PROCESS QALIAS \
                     QLOCAL QMODEL QREMOTE SERVICE SUB TOPIC"),
    ("DISPLAY", &["DIS"], "APSTATUS AUTHINFO AUTHREC AUTHSERV CHANNEL CHLAUTH CHSTATUS CLUSQMGR \
                           COMMINFO CONN ENTAUTH INDOUBT LISTENER LSSTATUS NAMELIST POLICY PROCESS \
                           PUBSUB QALIAS QCLUSTER QLOCAL QMGR QMODEL QMSTATUS QREMOTE QSTATUS \
                           QUEUE SBSTATUS SERVICE SUB SVSTATUS TCLUSTER TOPIC TPSTATUS"),
    ("PING", &[], "CHANNEL QMGR"),
    ("PURGE", &[], "CHANNEL"),
    ("REFRESH", &["REF"], "CLUSTER QMGR SECURITY"),
    ("RESET", &[], "CHANNEL CLUSTER QMGR QSTATS"),
    ("RESOLVE", &[], "CHANNEL INDOUBT"),
    ("RESUME", &[], "QMGR"),
    ("SET", &[], "AUTHREC CHLAUTH LOG POLICY"),
    ("START", &["STA"], "CHANNEL CHINIT LISTENER SERVICE"),
    ("STOP", &[], "CHANNEL CONN LISTENER SERVICE"),
    ("SUSPEND", &[], "QMGR"),
];

const TYPE_SYNONYMS: &[(&str, &str)] = &[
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

pub(super) fn verbs() -> impl Iterator<Item = &'static str> {
    VERBS.iter().map(|&(verb, ..)| verb)
}

/// The full spelling of a verb, and the types that it applies to.
pub(super) fn verb(word: &str) -> Option<(&'static str, Vec<&'static str>)> {
    let row = VERBS.iter().find(|(verb, synonyms, _)| *verb == word || synonyms.contains(&word));
    row.map(|&(verb, _, types)| (verb, types.split(' ').collect()))
}

pub(super) fn full_type(word: &str) -> &str {
    TYPE_SYNONYMS.iter().find(|(short, _)| *short == word).map_or(word, |(_, full)| full)
}

pub(super) fn full_attribute(word: &str) -> &str {
    if word == "TARGQ" { "TARGET" } else { word }
}

/// The word for a kind: an object type, or for a channel its CHLTYPE.
pub(crate) fn type_keyword(kind: Kind) -> &'static str {
    match kind {
        Kind::QueueManager => "QMGR",
        Kind::LocalQueue => "QLOCAL",
        Kind::ModelQueue => "QMODEL",
        Kind::AliasQueue => "QALIAS",
        Kind::RemoteQueue => "QREMOTE",
        Kind::ServerConnection => "SVRCONN",
        Kind::Listener => "LISTENER",
        Kind::Topic => "TOPIC",
        Kind::Subscription => "SUB",
        Kind::Process => "PROCESS",
        Kind::Namelist => "NAMELIST",
    }
}

/// The object type that stands for every kind in a namespace.
pub(super) fn namespace_keyword(namespace: Namespace) -> &'static str {
    match namespace {
        Namespace::QueueManager => "QMGR",
        Namespace::Queue => "QUEUE",
        Namespace::Channel => "CHANNEL",
        Namespace::Listener => "LISTENER",
        Namespace::Topic => "TOPIC",
        Namespace::Subscription => "SUB",
        Namespace::Process => "PROCESS",
        Namespace::Namelist => "NAMELIST",
    }
}

pub(super) fn kind(keyword: &str) -> Option<Kind> {
    Kind::ALL.iter().copied().find(|&kind| type_keyword(kind) == keyword)
}

/// The namespace of an object type, if objects of that type can exist.
pub(super) fn namespace(keyword: &str) -> Option<Namespace> {
    let mut namespaces = Kind::ALL.iter().map(|kind| kind.namespace());
    (kind(keyword).map(Kind::namespace))
        .or_else(|| namespaces.find(|&namespace| namespace_keyword(namespace) == keyword))
}
