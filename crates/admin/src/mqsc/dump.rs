//! Writes definitions and records as the script that makes them again.

use std::collections::BTreeMap;

use mqi::consts::*;
use objects::{Access, Attribute, Content, Kind, Namespace, Value, extensions};

use super::{
    print::{Quoting, head, setting},
    vocabulary::type_keyword,
};
use crate::{ObjectType, Row, Subject, definitions::required};

/// Lines are continued after this many characters, well inside the limit of a script.
const LINE_CHARACTERS: usize = 1000;

/// A command in parts, which can be laid out in more than one way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dumped {
    /// The verb, the type and the name.
    pub head: String,
    /// Each attribute, and whether it is only for information.
    pub items: Vec<(String, bool)>,
}

/// The commands for rows of one subject, as [`Selection::All`](crate::Selection::All) gives them.
///
/// Unless `all`, an attribute is left out if it has the default value both in a new queue manager
/// and in `defaults`, this one's default objects. So the order of the commands cannot matter.
pub fn dump<'a>(
    subject: Subject,
    rows: impl Iterator<Item = &'a Row>,
    defaults: &[Row],
    all: bool,
) -> Vec<Dumped> {
    let Subject::Objects(object_type) = subject else {
        return rows.map(|row| record(subject, row)).collect();
    };
    let name = object_type.name_attribute().id;
    let defaults: BTreeMap<_, _> = (defaults.iter())
        .filter_map(|row| Some((kind(object_type, row)?, row)))
        .filter(|(kind, row)| kind.default_object() == Some(row.text(name)))
        .collect();
    let kept = rows.filter(|row| !is_transient(row));
    kept.filter_map(|row| {
        let kind = kind(object_type, row)?;
        Some(definition(kind, row, defaults.get(&kind).copied(), all))
    })
    .collect()
}

impl Dumped {
    /// One attribute on each line.
    pub fn lines(&self) -> String {
        let mut lines = vec![fold(&self.head)];
        let last = self.items.iter().rposition(|(_, is_comment)| !is_comment);
        for (item, is_comment) in &self.items[..last.map_or(0, |last| last + 1)] {
            lines.push(match is_comment {
                true => format!("*  {}", one_line(item)),
                false => format!("   {}", fold(item)),
            });
        }
        self.guarded(lines.join(" +\n"))
    }

    /// All on one line, unless that would be too long.
    pub fn line(&self) -> String {
        self.guarded(fold(&format!("{} {}", self.head, self.settings().join(" "))))
    }

    /// The name on one line, and the attributes on the next.
    pub fn two_lines(&self) -> String {
        self.guarded(format!("{} +\n   {}", fold(&self.head), fold(&self.settings().join(" "))))
    }

    /// Whether MQSC can say it. An application can make a subscription that no command could.
    pub fn is_expressible(&self) -> bool {
        let mut parts = self.settings().into_iter().chain([self.head.as_str()]);
        parts.all(|part| {
            !part.contains(|character: char| character.is_control() && character != '\t')
        })
    }

    fn settings(&self) -> Vec<&str> {
        self.items
            .iter()
            .filter(|(_, is_comment)| !is_comment)
            .map(|(item, _)| item.as_str())
            .collect()
    }

    fn guarded(&self, command: String) -> String {
        match self.is_expressible() {
            true => command,
            false => format!("* MQSC cannot say this: {}", one_line(&self.head)),
        }
    }
}

fn kind(object_type: &ObjectType, row: &Row) -> Option<Kind> {
    match object_type.subtype {
        0 => object_type.kinds().next(),
        id => object_type.kind(row.int(id)?),
    }
}

/// Whether an object goes when its application does, or comes with its subscription.
fn is_transient(row: &Row) -> bool {
    let is_local = row.int(MQIA_Q_TYPE) == Some(MQQT_LOCAL);
    let is_temporary = row.int(MQIA_DEFINITION_TYPE) == Some(MQQDT_TEMPORARY_DYNAMIC);
    is_local && (is_temporary || row.text(MQCA_Q_NAME).starts_with("SYSTEM.MANAGED."))
        || row.int(MQIACF_DURABLE_SUBSCRIPTION) == Some(MQSUB_DURABLE_NO)
}

fn definition(kind: Kind, row: &Row, default: Option<&Row>, all: bool) -> Dumped {
    let object_type = ObjectType::of(kind.namespace());
    let is_managed = row.int(MQIACF_DESTINATION_CLASS) == Some(MQDC_MANAGED);
    let is_usual = |attribute: &Attribute, value: &Value| {
        let own_default = default.and_then(|default| default.get(attribute.id));
        *value == attribute.default && own_default.is_none_or(|own| own == value)
    };
    let mut items = Vec::new();
    for (attribute, value) in &row.values {
        let id = attribute.id;
        let is_needed = id == object_type.subtype || required(kind).contains(&id);
        let is_wanted =
            is_needed || !is_usual(attribute, value) || all && !extensions::is_extension(id);
        if attribute.access == Access::Name || id == MQIA_Q_TYPE || !is_wanted {
            continue;
        }
        let is_comment = attribute.access != Access::Settable
            || attribute.content == Content::Password && *value != attribute.default
            || is_managed && id == MQCACF_DESTINATION;
        items.push((setting(attribute, value, Quoting::Quoted), is_comment));
    }
    let is_own = kind.namespace() == Namespace::QueueManager;
    let (verb, ending) = if is_own { ("ALTER", "FORCE") } else { ("DEFINE", "REPLACE") };
    items.push((ending.to_owned(), false));
    Dumped {
        head: head(verb, type_keyword(kind), row.text(object_type.name_attribute().id)),
        items,
    }
}

/// SET CHLAUTH or SET AUTHREC.
fn record(subject: Subject, row: &Row) -> Dumped {
    let quoted = |attribute: &Attribute, value| setting(attribute, value, Quoting::Quoted);
    let is_user = row.int(MQIACF_ENTITY_TYPE) == Some(MQZAET_PRINCIPAL);
    let mut items: Vec<_> = (row.values.iter())
        .filter_map(|(attribute, value)| {
            let keyword = match attribute.id {
                MQCACH_CHANNEL_NAME | MQIACF_ENTITY_TYPE => return None,
                MQCACF_ENTITY_NAME if is_user => "PRINCIPAL",
                MQCACF_ENTITY_NAME => "GROUP",
                MQIACF_AUTHORIZATION_LIST => "AUTHADD",
                _ if *value == "".into() => return None,
                _ => return Some((quoted(attribute, value), attribute.access == Access::ReadOnly)),
            };
            Some((quoted(attribute, value).replacen(attribute.keyword, keyword, 1), false))
        })
        .collect();
    if subject.keyword() == "AUTHREC" {
        return Dumped { head: "SET AUTHREC".to_owned(), items };
    }
    items.push(("ACTION(REPLACE)".to_owned(), false));
    Dumped { head: head("SET", subject.keyword(), row.text(MQCACH_CHANNEL_NAME)), items }
}

/// Continues long text on further lines, each of which keeps its first character.
fn fold(text: &str) -> String {
    let mut folded = String::new();
    for (index, character) in text.chars().enumerate() {
        if index > 0 && index % LINE_CHARACTERS == 0 {
            // A + skips blanks, and after a - a * would begin a comment.
            folded += if character == '*' { "+\n " } else { "-\n" };
        }
        folded.push(character);
    }
    folded
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
