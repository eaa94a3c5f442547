//! What may come next in a command that is being typed, and help on any command.

use objects::{Access, Attribute, Kind, Namespace, Shape};

use super::{parser::operation, vocabulary};
use crate::{Inquiry, Subject};

/// What can complete the last word of a line.
#[derive(Debug, PartialEq, Eq)]
pub enum Completion {
    /// One of these.
    Words(Vec<String>),
    /// The name of one of these objects.
    Name(Namespace),
}

/// Where the last word of `line` starts, and what may stand there.
pub fn complete(line: &str) -> (usize, Completion) {
    let is_separator = |character: char| " \t,(".contains(character);
    let start = line.rfind(is_separator).map_or(0, |separator| separator + 1);
    let (before, typed) = (line[..start].to_ascii_uppercase(), line[start..].to_ascii_uppercase());
    let words: Vec<_> = before.split(is_separator).filter(|word| !word.is_empty()).collect();
    let open = before.rsplit_once('(').filter(|(_, inside)| !inside.contains(')'));
    let owner =
        open.and_then(|(outside, _)| outside.trim_end().rsplit([' ', '\t', ',', ')']).next());
    let choices = match (&words[..], owner) {
        ([], _) => vocabulary::verbs().into_iter().map(|verb| format!("{verb} ")).collect(),
        ([verb], _) => strings(vocabulary::types(vocabulary::full_verb(verb))),
        ([_, word], Some(_)) => match namespace(vocabulary::full_type(word)) {
            Some(namespace) => return (start, Completion::Name(namespace)),
            None => Vec::new(),
        },
        ([verb, word, ..], None) => {
            parameters(verb, word, &before).flat_map(spellings(verb)).collect()
        }
        ([verb, word, ..], Some("WHERE")) => {
            strings(parameters(verb, word, &before).map(|attribute| attribute.keyword))
        }
        ([verb, word, ..], Some(owner)) => {
            let attribute = parameters(verb, word, &before).find(|row| row.keyword == owner);
            strings(attribute.into_iter().flat_map(|row| &row.words).map(|&(word, _)| word))
        }
    };
    let mut choices: Vec<_> = choices.into_iter().filter(|word| word.starts_with(&typed)).collect();
    choices.sort_unstable();
    choices.dedup();
    (start, Completion::Words(choices))
}

/// Help on a verb, on a verb and a type, or with no words on MQSC as a whole.
pub fn help(topic: &str) -> String {
    let topic = topic.to_ascii_uppercase();
    let mut words = topic.split([' ', '\t', '(']).filter(|word| !word.is_empty());
    let verb = vocabulary::full_verb(words.next().unwrap_or_default());
    let (types, word) =
        (vocabulary::types(verb), vocabulary::full_type(words.next().unwrap_or_default()));
    if types.is_empty() {
        return format!(
            "A command begins with one of: {}.\nHELP DEFINE QLOCAL lists that command's parameters. \
             Tab completes a word, and END leaves.",
            vocabulary::verbs().join(", ")
        );
    } else if !types.contains(&word) {
        return format!("{verb} is followed by one of: {}.", types.join(", "));
    }
    let mut lines: Vec<_> = parameters(verb, word, &topic).map(usage).collect();
    lines.sort_unstable();
    lines.dedup();
    format!("{verb} {word} takes:\n   {}", lines.join("\n   "))
}

/// The attributes that a command takes. `text` may narrow them, with a CHLTYPE or an AUTHTYPE.
pub(crate) fn parameters(
    verb: &str,
    word: &str,
    text: &str,
) -> impl Iterator<Item = &'static Attribute> + use<> {
    let (verb, word) = (vocabulary::full_verb(verb), vocabulary::full_type(word));
    let attributes: Vec<_> =
        match (operation(verb, word), Inquiry::named(word), vocabulary::object_type(word)) {
            (Some(operation), ..) => operation.parameters().collect(),
            (_, Some(inquiry), _) => Subject::Status(inquiry).attributes().collect(),
            (_, _, Some((object_type, kind))) if verb != "DELETE" => {
                let is_told = |kind: &Kind| text.contains(&format!("TYPE({})", kind.keyword()));
                let kind = kind.or_else(|| object_type.kinds().find(is_told));
                (object_type.kinds().filter(|one| kind.is_none_or(|kind| kind == *one)))
                    .flat_map(Kind::attributes)
                    .filter(|attribute| verb == "DISPLAY" || attribute.access == Access::Settable)
                    .collect()
            }
            _ => Vec::new(),
        };
    attributes.into_iter().filter(|attribute| attribute.access != Access::Name)
}

/// The objects that a type's name is one of.
fn namespace(word: &str) -> Option<Namespace> {
    match word {
        "QSTATUS" | "QSTATS" => Some(Namespace::Queue),
        "CHSTATUS" | "CHLAUTH" => Some(Namespace::Channel),
        "LSSTATUS" => Some(Namespace::Listener),
        "SVSTATUS" => Some(Namespace::Service),
        "SBSTATUS" => Some(Namespace::Subscription),
        _ => vocabulary::object_type(word).map(|(object_type, _)| object_type.namespace),
    }
}

fn spellings(verb: &str) -> impl Fn(&Attribute) -> Vec<String> + use<> {
    let is_shown = vocabulary::full_verb(verb) == "DISPLAY";
    move |attribute| match attribute.shape {
        _ if is_shown => strings([attribute.keyword, "ALL", "WHERE("]),
        Shape::Flag => strings(attribute.words.iter().map(|&(word, _)| word)),
        _ => vec![format!("{}(", attribute.keyword)],
    }
}

fn usage(attribute: &Attribute) -> String {
    let mut values = strings(attribute.words.iter().map(|&(word, _)| word));
    match (attribute.shape, &attribute.range, attribute.length_max) {
        (Shape::Flag, ..) => return values.join(" | "),
        (Shape::Int, Some(range), _) => values.push(format!("{}..{}", range.start(), range.end())),
        (Shape::Int | Shape::IntList, ..) => values.push("number".into()),
        (Shape::Text | Shape::TextList, _, Some(length)) => {
            values.push(format!("'up to {length} bytes'"))
        }
        (Shape::Text | Shape::TextList, ..) => values.push("'text'".into()),
        (Shape::Bytes, ..) => values.push("hex".into()),
        (Shape::Enum | Shape::EnumList | Shape::Bits, ..) => {}
    }
    let is_list = matches!(attribute.shape, Shape::IntList | Shape::EnumList | Shape::TextList);
    format!("{}({}{})", attribute.keyword, values.join(" | "), if is_list { ", ..." } else { "" })
}

fn strings<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    words.into_iter().map(str::to_owned).collect()
}
