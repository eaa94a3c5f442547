//! Turns the text of one command into a [`Command`].

use mqi::{Id, consts::*};
use objects::{Access, Kind, Namespace};

use super::{
    COMMAND_BYTES_MAX, display, in_doubt,
    lexer::{self, Parameter},
    parameters::Parameters,
    value, vocabulary,
};
use crate::{
    Arguments, Command, Definition, Existing, Failure, Inquiry, ObjectType, Operation, Subject,
    command::check_name, spelling,
};

/// The attributes of Windows' LU62, NETBIOS and SPX listeners, which its dumps hold. They are
/// dropped, since such a listener never starts.
const OTHER_TRANSPORTS: [&str; 7] =
    ["ADAPTER", "COMMANDS", "LOCLNAME", "NTBNAMES", "SESSIONS", "SOCKET", "TPNAME"];

/// Reads one command, whose lines have been joined.
pub fn parse(text: &str) -> Result<Command, Failure> {
    if text.len() > COMMAND_BYTES_MAX {
        let advice = format!("A command may be at most {COMMAND_BYTES_MAX} bytes long.");
        return Err(lexer::syntax_error(text, "", advice));
    }
    let mut parameters = lexer::split(text)?.into_iter();
    let (verb, word, object) = read_head(&mut parameters)?;
    let is_this = |known: &(&str, &str, &str)| (known.0, known.1) == (verb, word);
    if let Some((.., feature)) = vocabulary::UNSUPPORTED.into_iter().find(is_this) {
        return Err(Failure::Unsupported(feature.into()));
    }
    let rest = Parameters::new(parameters)?;
    if let Some(operation) = operation(verb, word) {
        return operate(operation, object, rest);
    }
    if let Some(inquiry) = Inquiry::named(word) {
        return display::parse(Subject::Status(inquiry), None, &object, rest);
    }
    let objects = |namespace| Subject::objects(namespace);
    match (verb, word, vocabulary::object_type(word)) {
        ("DISPLAY", "INDOUBT", _) => in_doubt::parse_display(&object, rest),
        (_, "INDOUBT", _) => in_doubt::parse_resolve(&object, rest),
        (_, "QCLUSTER", _) => display::parse(
            objects(Namespace::Queue),
            Some((MQIA_Q_TYPE, MQQT_CLUSTER)),
            &object,
            rest,
        ),
        (_, _, None) => {
            let clustered = Some((MQIA_TOPIC_TYPE, MQTOPT_CLUSTER));
            display::parse(objects(Namespace::Topic), clustered, &object, rest)
        }
        ("DISPLAY", _, Some((object_type, kind))) => {
            display::parse(Subject::Objects(object_type), kind.and_then(queue_type), &object, rest)
        }
        (_, _, Some((object_type, kind))) => {
            change(verb, Target { object_type, kind, object }, rest)
        }
    }
}

pub(super) fn operation(verb: &str, word: &str) -> Option<&'static Operation> {
    Operation::all().iter().find(|operation| operation.name.split_once(' ') == Some((verb, word)))
}

/// The object that a command defines, alters or deletes.
struct Target<'a> {
    object_type: &'static ObjectType,
    /// `None` if another parameter has to tell.
    kind: Option<Kind>,
    /// The type and the name, as they were written.
    object: Parameter<'a>,
}

/// The verb and the object type in their full spellings, and the parameter that holds the type.
fn read_head<'a>(
    parameters: &mut impl Iterator<Item = Parameter<'a>>,
) -> Result<(&'static str, &'static str, Parameter<'a>), Failure> {
    let advice = |start: &str, typed: &str, known: &[&'static str]| {
        let suggestion = spelling::suggestion(typed, known.iter().copied());
        format!("AMQ8426I: {start} one of: {}.{suggestion}", known.join(", "))
    };
    let (verbs, begins) = (vocabulary::verbs(), "A command begins with");
    let first =
        parameters.next().ok_or_else(|| lexer::syntax_error("", "", advice(begins, "", &verbs)))?;
    let verb = verbs.iter().find(|&&known| known == vocabulary::full_verb(&first.keyword));
    let verb = *verb.ok_or_else(|| first.error(advice(begins, &first.keyword, &verbs)))?;
    first.expect_bare()?;
    let (types, follows) = (vocabulary::types(verb), format!("{verb} is followed by"));
    let object = parameters.next().ok_or_else(|| first.error(advice(&follows, "", &types)))?;
    match types.iter().find(|&&known| known == vocabulary::full_type(&object.keyword)) {
        Some(word) => Ok((verb, word, object)),
        None => Err(object.error(advice(&follows, &object.keyword, &types))),
    }
}

/// The selector that `DISPLAY QLOCAL` and its like imply.
fn queue_type(kind: Kind) -> Option<(i32, i32)> {
    Some((MQIA_Q_TYPE, kind.attribute(MQIA_Q_TYPE)?.number(kind.keyword())?))
}

fn operate<'a>(
    operation: &'static Operation,
    object: Parameter<'a>,
    mut rest: Parameters<'a>,
) -> Result<Command, Failure> {
    match operation.parameters().next().filter(|first| first.access == Access::Name) {
        Some(name) if object.items.is_some() => {
            rest.restore(Parameter { keyword: name.keyword.into(), ..object })?
        }
        _ => object.expect_bare()?,
    }
    let allowed = operation.parameters();
    let given = rest.settings(operation.name, allowed.clone(), allowed)?;
    Arguments::new(operation, given).map(Command::Operate)
}

fn change(verb: &str, target: Target, mut rest: Parameters) -> Result<Command, Failure> {
    let (namespace, object) = (target.object_type.namespace, &target.object);
    let by_id = namespace == Namespace::Subscription && verb != "DEFINE" && object.items.is_none();
    let id = by_id.then(|| subscription_id(object, &mut rest)).transpose()?;
    let name = match namespace {
        Namespace::QueueManager => object.expect_bare().map(|()| String::new())?,
        _ if by_id => String::new(),
        _ => read_name(namespace, object)?,
    };
    let command = match verb {
        "DEFINE" => {
            let like = rest.take("LIKE").map(|like| read_name(namespace, &like)).transpose()?;
            let existing = Existing::chosen(rest.switch("REPLACE")?, rest.yes("IGNSTATE")?);
            Command::Define { definition: definition(&target, name, rest)?, like, existing }
        }
        "ALTER" => Command::Alter(definition(&target, name, rest)?),
        _ => delete(&target, name, rest)?,
    };
    Ok(command.by_id(id))
}

/// The text of a name, which may yet turn out to be invalid.
pub(super) fn read_text(parameter: &Parameter) -> Result<String, Failure> {
    let item = parameter.item()?;
    if item.text.matches('+').count() >= 2 {
        let advice = "An insert such as +QMNAME+ is replaced only in a script given to crtmqm -ic.";
        return Err(parameter.error(advice));
    }
    value::text(item)
        .map_err(|_| parameter.error("A name holds only the characters A-Z a-z 0-9 . / _ %"))
}

/// The same, for a name that may be any text.
pub(super) fn read_free_text(parameter: &Parameter) -> Result<String, Failure> {
    value::text(parameter.item()?)
        .map_err(|advice| parameter.error(format!("{}: {advice}.", parameter.keyword)))
}

fn read_name(namespace: Namespace, parameter: &Parameter) -> Result<String, Failure> {
    let read = if namespace == Namespace::Subscription { read_free_text } else { read_text };
    let name = read(parameter)?;
    check_name(namespace, &name).map(|()| name)
}

fn subscription_id(object: &Parameter, rest: &mut Parameters) -> Result<Id, Failure> {
    let parameter = (rest.take("SUBID"))
        .ok_or_else(|| object.error("Choose a subscription by SUB(name) or by SUB SUBID(id)."))?;
    let id = value::bytes(&parameter.item()?.text).ok().and_then(|bytes| bytes.try_into().ok());
    id.map(Id).ok_or_else(|| parameter.error("A SUBID has 48 hexadecimal digits."))
}

fn definition(target: &Target, name: String, mut rest: Parameters) -> Result<Definition, Failure> {
    let kind = target.kind.map_or_else(|| told_kind(target, &mut rest), Ok)?;
    let force = rest.flag("FORCE")?;
    if kind == Kind::Listener {
        OTHER_TRANSPORTS.iter().for_each(|keyword| _ = rest.take(keyword));
    }
    let settable = kind.attributes().iter().filter(|row| row.access == Access::Settable);
    let settings = rest.settings(kind.keyword(), settable, kind.attributes().iter())?;
    Ok(Definition { kind, name, settings, force })
}

/// The kind that CHLTYPE or AUTHTYPE gives.
fn told_kind(
    Target { object_type, object, .. }: &Target,
    rest: &mut Parameters,
) -> Result<Kind, Failure> {
    let attribute = Subject::Objects(object_type).attribute(object_type.subtype);
    let attribute =
        attribute.expect("a type with several kinds has an attribute that tells them apart");
    let keyword = attribute.keyword;
    let Some(parameter) = rest.take(keyword) else {
        let example = object_type.kinds().next().map_or("", Kind::keyword);
        return Err(match rest.take("TYPE") {
            Some(misspelt) => misspelt.error(format!("Here the type is spelt {keyword}.")),
            None => {
                object.error(format!("The type must follow, for example {keyword}({example})."))
            }
        });
    };
    let value = value::read(attribute, &parameter)?;
    let mut kinds = object_type.kinds();
    let kind =
        kinds.find(|kind| kind.attribute(attribute.id).is_some_and(|row| row.default == value));
    kind.ok_or_else(|| Failure::Unsupported("MQTT channels".into()))
}

fn delete(target: &Target, name: String, mut rest: Parameters) -> Result<Command, Failure> {
    let (mut namespace, kind) = (target.object_type.namespace, target.kind);
    let purge = kind == Some(Kind::LocalQueue) && rest.switch("PURGE")?;
    let ignore_state = rest.yes("IGNSTATE")?;
    let authorities = rest.choice("AUTHREC", &[("YES", true), ("NO", false)])?.unwrap_or(true);
    if namespace == Namespace::Channel {
        let tables = [("QMGRTBL", Namespace::Channel), ("CLNTTBL", Namespace::ClientChannel)];
        namespace = rest.choice("CHLTABLE", &tables)?.unwrap_or(namespace);
    }
    rest.finish()?;
    Ok(Command::Delete { namespace, kind, name, purge, ignore_state, authorities })
}
