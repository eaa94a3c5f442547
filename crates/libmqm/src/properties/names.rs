//! The names of properties: as applications write them, and in full.

use mqi::{Reason, consts::*};

use super::root;
use crate::fault::ensure;

/// The short names of the properties that JMS and publish/subscribe define.
const SYNONYMS: [(&str, &str); 19] = [
    ("JMSCorrelationID", "jms.Cid"),
    ("JMSDeliveryMode", "jms.Dlv"),
    ("JMSDestination", "jms.Dst"),
    ("JMSExpiration", "jms.Exp"),
    ("JMSPriority", "jms.Pri"),
    ("JMSReplyTo", "jms.Rto"),
    ("JMSTimestamp", "jms.Tms"),
    ("JMSType", "mcd.Type"),
    ("JMSXGroupID", "jms.Gid"),
    ("JMSXGroupSeq", "jms.Seq"),
    ("MQIsRetained", "mqps.Ret"),
    ("MQPubFormat", "mqps.Fmt"),
    ("MQPubLevel", "mqps.Pbl"),
    ("MQPubOptions", "mqps.Pub"),
    ("MQPubSeqNum", "mqpse.Seq"),
    ("MQPubStrIntData", "mqpse.Sid"),
    ("MQPubTime", "mqpse.Pts"),
    ("MQSubUserData", "mqps.Sud"),
    ("MQTopicString", "mqps.Top"),
];

/// The words of selectors, which could not select a property of the same name.
const RESERVED: [&str; 11] =
    ["AND", "BETWEEN", "ESCAPE", "FALSE", "IN", "IS", "LIKE", "NOT", "NULL", "OR", "TRUE"];

/// One name, or all that start alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Pattern {
    /// A full name.
    Exact(String),
    /// What came before the `%`.
    Prefix(String),
}

impl Pattern {
    pub(crate) fn new(given: &str) -> Result<Self, Reason> {
        match given.strip_suffix('%') {
            Some(prefix) if prefix.contains('%') => Err(Reason::PROPERTY_NAME_ERROR),
            Some(prefix) => Ok(Self::Prefix(prefix.into())),
            None => full(given).map(Self::Exact),
        }
    }

    pub(crate) fn matches(&self, name: &str) -> bool {
        match self {
            Self::Exact(exact) => name == exact,
            Self::Prefix(prefix) => name.starts_with(prefix) || short(name).starts_with(prefix),
        }
    }
}

/// The full name, if it is one that a folder can hold.
pub(crate) fn full(given: &str) -> Result<String, Reason> {
    let length_max = MQ_MAX_PROPERTY_NAME_LENGTH as usize;
    ensure((1..=length_max).contains(&given.len()), Reason::PROPERTY_NAME_LENGTH_ERR)?;
    let is_markup = |c: char| c.is_whitespace() || c.is_control() || "<>/&'\"=%".contains(c);
    let is_sound = !given.contains(is_markup) && !given.split('.').any(str::is_empty);
    ensure(is_sound, Reason::PROPERTY_NAME_ERROR)?;
    Ok(match SYNONYMS.iter().find(|(short, _)| *short == given) {
        Some((_, full)) => (*full).into(),
        None if given.contains('.') => given.into(),
        None => format!("usr.{given}"),
    })
}

/// The further rules for a name that is set, unless its handle was made without validation.
pub(crate) fn validate(given: &str) -> Result<(), Reason> {
    let is_identifier = |part: &str| {
        !part.starts_with(|c: char| c.is_ascii_digit() || c == '-')
            && part.chars().all(|c| c.is_alphanumeric() || !c.is_ascii() || "_$-".contains(c))
    };
    let is_reserved = RESERVED.iter().any(|word| word.eq_ignore_ascii_case(given))
        || given.starts_with("Body.")
        || given.starts_with("Root.") && root::field(given).is_none();
    ensure(given.split('.').all(is_identifier) && !is_reserved, Reason::PROPERTY_NAME_ERROR)
}

/// The name that an inquiry returns.
pub(crate) fn short(name: &str) -> &str {
    let synonym = SYNONYMS.iter().find(|(_, full)| *full == name).map(|(short, _)| *short);
    synonym.or(name.strip_prefix("usr.").filter(|rest| !rest.contains('.'))).unwrap_or(name)
}
