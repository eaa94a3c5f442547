//! Command events, and the configuration events of a refresh.

use std::sync::Arc;

use engine::{Time, object_type};
use jiff::{civil::DateTime, tz::TimeZone};
use mqi::{
    Reason,
    consts::*,
    pcf::{Parameter, Value},
};
use objects::{Content, Kind, Namespace, Object};

use crate::{Arguments, Command, Failure, Host, ObjectType, Outcome, Subject, mqsc};

/// The engine is locked for this many objects at a time, so that applications go on meanwhile.
const OBJECTS_A_TURN: usize = 16;

/// Reports a command that succeeded, if CMDEV was or is now set to.
///
/// `code` and `parameters` are those of its message, and `setting` is CMDEV before it ran.
pub(crate) fn report_command(
    host: &dyn Host,
    command: &Command,
    (code, mut parameters): (i32, Vec<Parameter>),
    setting: i32,
) {
    let (reason, code) = match code {
        MQCMD_ESCAPE => (Reason::COMMAND_MQSC, code_of(command)),
        _ => (Reason::COMMAND_PCF, code),
    };
    let only_shows = matches!(command, Command::Display(_) | Command::DisplayInDoubt(_))
        && code != MQCMD_RESET_Q_STATS;
    let asks = |setting| setting == MQEVR_ENABLED || setting == MQEVR_NO_DISPLAY && !only_shows;
    if !asks(setting) && !asks(host.engine(|engine, _| command_setting(engine))) {
        return;
    }
    parameters.retain(|parameter| parameter.id != MQIACF_ESCAPE_TYPE && !is_password(parameter.id));
    for parameter in parameters.iter_mut().filter(|one| one.id == MQCACF_ESCAPE_TEXT) {
        if let Value::Text(text) = &parameter.value {
            let value = Value::Text(mqsc::hide_passwords(text));
            *parameter = Parameter { id: MQCACF_COMMAND_MQSC, value };
        }
    }
    host.engine(|engine, now| engine.report_command(now, code, reason, parameters));
}

pub(crate) fn command_setting(engine: &engine::Engine) -> i32 {
    engine.queue_manager().int(MQIA_COMMAND_EVENT)
}

/// REFRESH QMGR TYPE(CONFIGEV).
pub(crate) fn refresh(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let (queue_manager, now) = host.engine(|engine, now| (Arc::clone(engine.queue_manager()), now));
    if queue_manager.int(MQIA_CONFIGURATION_EVENT) == MQEVR_DISABLED {
        let problem = "Configuration events are off. Use ALTER QMGR CONFIGEV(ENABLED).".into();
        return Err(Failure::Definition { reason: Reason::CF_EVENTS_DISABLED, problem });
    }
    let mut namespaces: Vec<_> = Kind::ALL.iter().map(|kind| kind.namespace()).collect();
    namespaces.sort_unstable();
    namespaces.dedup();
    let mut objects = Vec::new();
    for namespace in namespaces {
        host.engine(|engine, _| objects.extend(engine.objects(namespace, "").cloned()));
    }
    objects.retain(|object| is_chosen(object, arguments, now));
    let (count, mut set) = (objects.len(), None);
    for (turn, first) in objects.chunks(OBJECTS_A_TURN).zip((0..).step_by(OBJECTS_A_TURN)) {
        host.engine(|engine, now| {
            for (object, index) in turn.iter().zip(first..) {
                engine.report_definition(now, object, &mut set, (index, count));
            }
        });
    }
    Ok(Outcome::done(8724, format_args!("Configuration events generated: {count}.")))
}

fn is_chosen(object: &Object, arguments: &Arguments, now: Time) -> bool {
    let Some(own_type) = object_type(object) else { return false };
    let is_of_type = match arguments.given.get(MQIACF_OBJECT_TYPE) {
        None => true,
        Some(_) => match arguments.int(MQIACF_OBJECT_TYPE) {
            MQOT_ALL => true,
            MQOT_LOCAL_Q => object.kind == Kind::LocalQueue,
            MQOT_MODEL_Q => object.kind == Kind::ModelQueue,
            MQOT_ALIAS_Q => object.kind == Kind::AliasQueue,
            MQOT_REMOTE_Q => object.kind == Kind::RemoteQueue,
            wanted => wanted == own_type,
        },
    };
    let name = match object.kind.namespace() {
        Namespace::ChannelRule => object.text(MQCACH_CHANNEL_NAME),
        Namespace::Authority => object.text(MQCACF_AUTH_PROFILE_NAME),
        _ => &object.name,
    };
    let pattern = arguments.text(MQCACF_OBJECT_NAME);
    let is_named =
        pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start));
    let minutes = arguments.int(MQIACF_REFRESH_INTERVAL) as u64;
    is_of_type
        && is_named
        && (minutes == 0 || altered(object).is_some_and(|at| at.0 + minutes * 60_000 >= now.0))
}

fn altered(object: &Object) -> Option<Time> {
    let [date, time] = [MQCA_ALTERATION_DATE, MQCA_ALTERATION_TIME].map(|id| object.text(id));
    let utc = DateTime::strptime("%Y-%m-%d %H.%M.%S", format!("{date} {time}")).ok()?;
    Some(Time(TimeZone::UTC.to_timestamp(utc).ok()?.as_millisecond().try_into().ok()?))
}

fn is_password(id: i32) -> bool {
    let mut attributes = Kind::ALL.iter().filter_map(|kind| kind.attribute(id));
    attributes.any(|attribute| attribute.content == Content::Password)
}

/// The PCF command that does the same.
fn code_of(command: &Command) -> i32 {
    let codes = |namespace| &ObjectType::of(namespace).pcf;
    match command {
        Command::Define { definition, .. } => codes(definition.kind.namespace()).create,
        Command::Alter(definition) => codes(definition.kind.namespace()).change,
        Command::Delete { namespace, .. } => codes(*namespace).delete,
        Command::Display(query) => match query.subject {
            Subject::Objects(object_type) => object_type.pcf.inquire[0],
            Subject::Status(inquiry) => inquiry.pcf[0],
        },
        Command::Operate(arguments) => arguments.operation.code,
        Command::BySubscriptionId { command, .. } => code_of(command),
        Command::DisplayInDoubt(_) | Command::Resolve { .. } => MQCMD_ESCAPE,
    }
}
