//! Turns the text of one command into a [`Command`].

use mqi::{Id, consts::*};
use objects::{Access, Attribute, Kind, Namespace, Shape};

use super::{
    COMMAND_BYTES_MAX, display, in_doubt,
    lexer::{self, Parameter},
    parameters::Parameters,
    value, vocabulary,
};
use crate::{Command, Definition, Existing, Failure, Settings, command::check_name};

/// Reads one command, whose lines have been joined.
pub fn parse(text: &str) -> Result<Command, Failure> {
    if text.len() > COMMAND_BYTES_MAX {
        let advice = format!("A command may be at most {COMMAND_BYTES_MAX} bytes long.");
        return Err(lexer::syntax_error(text, advice));
    }
    let mut parameters = lexer::split(text)?.into_iter();
    let (verb, object_type, object) = read_head(&mut parameters)?;
    match (verb, object_type) {
        ("CLEAR", "TOPICSTR") => return clear_retained(&object, Parameters::new(parameters)?),
        ("DISPLAY", "INDOUBT") => {
            return in_doubt::parse_display(&object, Parameters::new(parameters)?);
        }
        ("RESOLVE", "INDOUBT") => {
            return in_doubt::parse_resolve(&object, Parameters::new(parameters)?);
        }
        _ => {}
    }
    let unsupported = || Failure::Unsupported(format!("the MQSC command {verb} {object_type}"));
    let namespace = vocabulary::namespace(object_type).ok_or_else(unsupported)?;
    let mut rest = Parameters::new(parameters)?;
    let by_id = namespace == Namespace::Subscription && verb != "DEFINE" && object.items.is_none();
    let id = by_id.then(|| subscription_id(&object, &mut rest)).transpose()?;
    let subject = Subject { namespace, kind: vocabulary::kind(object_type), id, object };
    let chosen = |command| match id {
        Some(id) => Command::BySubscriptionId { id, command: Box::new(command) },
        None => command,
    };
    match (verb, namespace) {
        ("DEFINE", _) => define(&subject, rest),
        ("ALTER", _) => definition(&subject, rest).map(Command::Alter).map(chosen),
        ("DISPLAY", _) => display::parse(&subject, rest).map(Command::Display),
        ("DELETE", _) => delete(&subject, rest).map(chosen),
        ("CLEAR", _) => rest.finish().and_then(|()| subject.name()).map(Command::Clear),
        ("START" | "STOP", Namespace::Listener) => set_listening(&subject, rest, verb == "START"),
        _ => Err(unsupported()),
    }
}

/// What a command acts on.
pub(super) struct Subject<'a> {
    pub(super) namespace: Namespace,
    /// `None` for `QUEUE` and `CHANNEL`, which stand for several kinds.
    pub(super) kind: Option<Kind>,
    /// The SUBID that stands in for the name of a subscription.
    pub(super) id: Option<Id>,
    /// The type and the name, as they were written.
    pub(super) object: Parameter<'a>,
}

impl Subject<'_> {
    fn name(&self) -> Result<String, Failure> {
        match self.namespace {
            Namespace::QueueManager => self.object.expect_bare().map(|()| String::new()),
            _ if self.id.is_some() => Ok(String::new()),
            namespace => read_name(namespace, &self.object),
        }
    }
}

/// The verb and the object type in their full spellings, and the parameter that holds the type.
fn read_head<'a>(
    parameters: &mut impl Iterator<Item = Parameter<'a>>,
) -> Result<(&'static str, &'static str, Parameter<'a>), Failure> {
    let verbs = || {
        let verbs: Vec<_> = vocabulary::verbs().collect();
        format!("AMQ8426I: A command begins with one of: {}.", verbs.join(", "))
    };
    let first = parameters.next().ok_or_else(|| lexer::syntax_error("", verbs()))?;
    let (verb, types) = vocabulary::verb(&first.keyword).ok_or_else(|| first.error(verbs()))?;
    first.expect_bare()?;
    let advice = || format!("AMQ8426I: {verb} is followed by one of: {}.", types.join(", "));
    let object = parameters.next().ok_or_else(|| first.error(advice()))?;
    match types.iter().find(|&&known| known == vocabulary::full_type(&object.keyword)) {
        Some(object_type) => Ok((verb, object_type, object)),
        None => Err(object.error(advice())),
    }
}

/// The text of a name, which may yet turn out to be invalid.
pub(super) fn read_text(namespace: Namespace, parameter: &Parameter) -> Result<String, Failure> {
    let item = parameter.item()?;
    if namespace == Namespace::Subscription {
        return value::text(item).map_err(|advice| parameter.error(format!("SUB: {advice}.")));
    }
    if item.text.matches('+').count() >= 2 {
        return Err(Failure::Unsupported("inserts such as +QMNAME+".into()));
    }
    let advice = "A name holds only the characters A-Z a-z 0-9 . / _ %";
    value::text(item).map_err(|_| parameter.error(advice))
}

fn read_name(namespace: Namespace, parameter: &Parameter) -> Result<String, Failure> {
    let name = read_text(namespace, parameter)?;
    check_name(namespace, &name)?;
    Ok(name)
}

fn subscription_id(object: &Parameter, rest: &mut Parameters) -> Result<Id, Failure> {
    let parameter = (rest.take("SUBID"))
        .ok_or_else(|| object.error("Choose a subscription by SUB(name) or by SUB SUBID(id)."))?;
    let id = value::bytes(&parameter.item()?.text).ok().and_then(|bytes| bytes.try_into().ok());
    id.map(Id).ok_or_else(|| parameter.error("A SUBID has 48 hexadecimal digits."))
}

fn define(subject: &Subject, mut rest: Parameters) -> Result<Command, Failure> {
    let like = rest.take("LIKE").map(|like| read_name(subject.namespace, &like)).transpose()?;
    let existing = match (rest.switch("REPLACE")?, rest.yes("IGNSTATE")?) {
        (true, _) => Existing::Replace,
        (false, true) => Existing::Keep,
        (false, false) => Existing::Fail,
    };
    Ok(Command::Define { definition: definition(subject, rest)?, like, existing })
}

fn definition(subject: &Subject, mut rest: Parameters) -> Result<Definition, Failure> {
    let name = subject.name()?;
    let kind = subject.kind.map_or_else(|| channel_kind(subject, &mut rest), Ok)?;
    let force = rest.flag("FORCE")?;
    let mut values = Vec::new();
    for parameter in rest.rest() {
        let attribute = settable(kind, &parameter)?;
        values.push((attribute, value::read(attribute, &parameter)?));
    }
    // Limits come second, so that a command with faults of both sorts counts as a syntax error.
    let mut settings = Settings::default();
    for (attribute, value) in values {
        settings.insert(attribute, value)?;
    }
    Ok(Definition { kind, name, settings, force })
}

fn channel_kind(subject: &Subject, rest: &mut Parameters) -> Result<Kind, Failure> {
    let Some(parameter) = rest.take("CHLTYPE") else {
        return Err(match rest.take("TYPE") {
            Some(misspelt) => misspelt.error("A channel's type is spelt CHLTYPE."),
            None => subject.object.error("The type must follow, for example CHLTYPE(SVRCONN)."),
        });
    };
    let attribute = (Namespace::Channel.attributes())
        .find(|attribute| attribute.id == MQIACH_CHANNEL_TYPE)
        .expect("the table gives channels a type");
    value::read(attribute, &parameter)?;
    let word = parameter.item()?.text.trim().to_ascii_uppercase();
    vocabulary::kind(&word)
        .ok_or_else(|| Failure::Unsupported(format!("channels with CHLTYPE({word})")))
}

/// Whether `keyword` is how MQSC names `attribute`.
pub(super) fn is_named(attribute: &Attribute, keyword: &str) -> bool {
    attribute.keyword == vocabulary::full_attribute(keyword)
        || (attribute.shape == Shape::Flag && attribute.number(keyword).is_some())
}

fn settable(kind: Kind, parameter: &Parameter) -> Result<&'static Attribute, Failure> {
    let keyword = &parameter.keyword;
    match kind.attributes().iter().find(|attribute| is_named(attribute, keyword)) {
        Some(attribute) if attribute.access == Access::Settable => Ok(attribute),
        Some(_) => Err(parameter.error(format!("{keyword} can be displayed, but not set."))),
        None => {
            let attributes = kind.attributes().iter().filter(|a| a.access == Access::Settable);
            Err(unknown_attribute(parameter, vocabulary::type_keyword(kind), attributes))
        }
    }
}

/// A syntax error that lists the attributes that there are.
pub(super) fn unknown_attribute(
    parameter: &Parameter,
    object_type: &str,
    attributes: impl Iterator<Item = &'static Attribute>,
) -> Failure {
    let mut keywords: Vec<_> = attributes.map(|attribute| attribute.keyword).collect();
    keywords.sort_unstable();
    keywords.dedup();
    let rows: Vec<_> = keywords.chunks(8).map(|row| row.join(" ")).collect();
    parameter.error(format!(
        "AMQ8427I: {} is not an attribute of a {object_type}. These are:\n   {}",
        parameter.keyword,
        rows.join("\n   ")
    ))
}

fn delete(subject: &Subject, mut rest: Parameters) -> Result<Command, Failure> {
    let Subject { namespace, kind, .. } = *subject;
    let name = subject.name()?;
    let purge = kind == Some(Kind::LocalQueue) && rest.switch("PURGE")?;
    let ignore_state = rest.yes("IGNSTATE")?;
    // There are no authority records to keep or delete.
    rest.yes("AUTHREC")?;
    if namespace == Namespace::Channel
        && let Some(table) = rest.take("CHLTABLE")
    {
        match table.item()?.text.as_str() {
            "QMGRTBL" => {}
            "CLNTTBL" => return Err(Failure::Unsupported("the client channel table".into())),
            _ => return Err(table.error("CHLTABLE must be QMGRTBL or CLNTTBL.")),
        }
    }
    rest.finish()?;
    Ok(Command::Delete { namespace, kind, name, purge, ignore_state })
}

fn clear_retained(object: &Parameter, mut rest: Parameters) -> Result<Command, Failure> {
    let topic = value::topic(object.item()?)
        .map_err(|advice| object.error(format!("TOPICSTR: {advice}.")))?;
    if topic.len() > MQ_TOPIC_STR_LENGTH as usize {
        return Err(Failure::NameLength { length_max: MQ_TOPIC_STR_LENGTH as usize });
    }
    rest.choice("CLRTYPE", &[("RETAINED", ())])?;
    rest.choice("SCOPE", &[("LOCAL", ())])?;
    rest.finish().map(|()| Command::ClearRetained(topic))
}

fn set_listening(
    subject: &Subject,
    mut rest: Parameters,
    listening: bool,
) -> Result<Command, Failure> {
    let name = match Kind::Listener.default_object() {
        Some(default) if listening && subject.object.items.is_none() => default.to_owned(),
        _ => subject.name()?,
    };
    let ignore_state = rest.yes("IGNSTATE")?;
    rest.finish()?;
    Ok(Command::SetListening { name, listening, ignore_state })
}
