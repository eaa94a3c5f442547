//! Which rights each command needs.

use std::sync::Arc;

use engine::{Engine, Identity, Rights, full_topic, profile};
use mqi::{Reason, consts::*};
use objects::{Access, Kind, Namespace, Object};

use super::authorities::type_number;
use crate::{Arguments, Command, Definition, Existing, Row, Subject};

const CHANGE: Rights = Rights::of(&[MQAUTH_CHANGE]);
const DISPLAY: Rights = Rights::of(&[MQAUTH_DISPLAY]);

/// Refuses a command that its sender may not run. A DISPLAY of several things is not refused, and
/// leaves out those that [`may_see`] denies.
pub(crate) fn authorize(
    engine: &mut Engine,
    caller: &Arc<Identity>,
    command: &Command,
) -> Result<(), Reason> {
    let mut demand = |object_type, name: &str, right| {
        engine.demand(caller, object_type, name, Rights::of(&[right]))
    };
    match command {
        Command::Define { definition, like, existing } => {
            define(engine, caller, definition, like.as_deref(), *existing)
        }
        Command::Alter(definition) if definition.kind == Kind::Subscription => {
            subscription(engine, caller, &definition.name, Some((definition, None)))
        }
        Command::Alter(Definition { kind, name, .. }) => {
            demand(type_number(kind.namespace()), name, MQAUTH_CHANGE)
        }
        Command::Delete { namespace: Namespace::Subscription, name, .. } => {
            subscription(engine, caller, name, None)
        }
        Command::Delete { namespace, name, .. } => {
            demand(type_number(*namespace), name, MQAUTH_DELETE)
        }
        Command::Display(query) => match guard(query.subject) {
            Guard::QueueManager => demand(MQOT_Q_MGR, "", MQAUTH_DISPLAY),
            // Rows are reset before they can be left out, so every one must be allowed.
            Guard::Objects(_) if query.subject.keyword() == "QSTATS" => {
                let queues = engine.queue_statuses(query.pattern.trim_end_matches('*'));
                let names: Vec<_> = queues
                    .map(|queue| queue.object)
                    .filter(|queue| query.names(&queue.name))
                    .collect();
                names.iter().try_for_each(|queue| {
                    engine.demand(caller, MQOT_Q, &queue.name, DISPLAY | CHANGE)
                })
            }
            Guard::Objects(_) | Guard::Topics => Ok(()),
        },
        Command::Operate(arguments) => operate(engine, caller, arguments),
        // The command within is checked once its subscription has been found.
        Command::BySubscriptionId { .. } => Ok(()),
        Command::DisplayInDoubt(_) => demand(MQOT_Q_MGR, "", MQAUTH_DISPLAY),
        Command::Resolve { .. } => demand(MQOT_Q_MGR, "", MQAUTH_CHANGE),
    }
}

/// Whether a row may be shown. With `insist`, a denial is noted as a refusal.
pub(crate) fn may_see(
    engine: &mut Engine,
    caller: &Arc<Identity>,
    subject: Subject,
    row: &Row,
    insist: bool,
) -> bool {
    let (who, name) = (&caller.principal, row.text(subject.name_attribute().id));
    let is_client = row.int(MQIACH_CHANNEL_TYPE) == Some(MQCHT_CLNTCONN);
    match guard(subject) {
        Guard::QueueManager => true,
        Guard::Topics if insist => engine.demand_on_topic(caller, name, DISPLAY).is_ok(),
        Guard::Topics => (DISPLAY - engine.topic_rights(who, name)).is_empty(),
        Guard::Objects(object_type) => {
            match if is_client { MQOT_CLNTCONN_CHANNEL } else { object_type } {
                object_type if insist => engine.demand(caller, object_type, name, DISPLAY).is_ok(),
                object_type => (DISPLAY - engine.rights(who, object_type, name)).is_empty(),
            }
        }
    }
}

/// On what the right to display a subject is held.
enum Guard {
    QueueManager,
    /// The object of this type that each row names.
    Objects(i32),
    Topics,
}

fn guard(subject: Subject) -> Guard {
    match (subject, subject.keyword()) {
        (_, "QMGR" | "SUB") => Guard::QueueManager,
        (Subject::Objects(object_type), _) => Guard::Objects(object_type.number),
        (_, "QSTATUS" | "QSTATS") => Guard::Objects(MQOT_Q),
        (_, "CHSTATUS") => Guard::Objects(MQOT_CHANNEL),
        (_, "LSSTATUS") => Guard::Objects(MQOT_LISTENER),
        (_, "SVSTATUS") => Guard::Objects(MQOT_SERVICE),
        (_, "TPSTATUS") => Guard::Topics,
        _ => Guard::QueueManager,
    }
}

fn define(
    engine: &mut Engine,
    caller: &Arc<Identity>,
    definition: &Definition,
    like: Option<&str>,
    existing: Existing,
) -> Result<(), Reason> {
    let Definition { kind, ref name, .. } = *definition;
    if kind == Kind::Subscription {
        return subscription(
            engine,
            caller,
            name,
            Some((definition, like.or(kind.default_object()))),
        );
    }
    let object_type = type_number(kind.namespace());
    if existing == Existing::Replace && engine.object(kind.namespace(), name).is_some() {
        engine.demand(caller, object_type, name, CHANGE)?;
    } else {
        engine.demand(caller, object_type, profile::CLASS, Rights::of(&[MQAUTH_CREATE]))?;
    }
    // A copy has its model's passwords.
    let wanted = |model: &Object| if model.has_password() { DISPLAY | CHANGE } else { DISPLAY };
    match like
        .or(kind.default_object())
        .and_then(|model| engine.object(kind.namespace(), model))
        .cloned()
    {
        Some(model) => engine.demand(caller, object_type, &model.name, wanted(&model)),
        None => Ok(()),
    }
}

/// Needs control of the topic that the subscription has, and of the one that it is to have. It
/// must be one to which the caller could subscribe, and its queue one to which it could put.
fn subscription(
    engine: &mut Engine,
    caller: &Arc<Identity>,
    name: &str,
    change: Option<(&Definition, Option<&str>)>,
) -> Result<(), Reason> {
    let control = Rights::of(&[MQAUTH_CONTROL]);
    let old = engine.object(Namespace::Subscription, name).cloned();
    if let Some(old) = &old {
        engine.demand_on_topic(caller, full_topic(old), control)?;
    }
    let Some((definition, like)) = change else { return Ok(()) };
    let base = like.map_or(old, |like| engine.object(Namespace::Subscription, like).cloned());
    let new = definition
        .settings
        .apply(base.map_or_else(|| Object::new(Kind::Subscription, name), Arc::unwrap_or_clone));
    let topic = engine
        .topic_string(new.text(MQCA_TOPIC_NAME), new.text(MQCA_TOPIC_STRING))
        .unwrap_or_default();
    engine.demand_on_topic(caller, &topic, control | Rights::of(&[MQAUTH_SUBSCRIBE]))?;
    if !new.text(MQCACF_APPL_IDENTITY_DATA).is_empty()
        || definition.settings.get(MQBACF_ACCOUNTING_TOKEN).is_some()
    {
        engine.demand(caller, MQOT_Q_MGR, "", Rights::of(&[MQAUTH_SET_IDENTITY_CONTEXT]))?;
    }
    match new.int(MQIACF_DESTINATION_CLASS) {
        MQDC_MANAGED => Ok(()),
        _ => {
            let [queue, queue_manager] =
                [MQCACF_DESTINATION, MQCACF_DESTINATION_Q_MGR].map(|id| new.text(id).into());
            engine.demand_put_to(caller, (&queue, &queue_manager))
        }
    }
}

fn operate(
    engine: &mut Engine,
    caller: &Arc<Identity>,
    arguments: &Arguments,
) -> Result<(), Reason> {
    let named =
        arguments.operation.parameters().next().filter(|first| first.access == Access::Name);
    let name = named.map_or("", |parameter| arguments.text(parameter.id));
    let (object_type, right) = match arguments.operation.name.split_once(' ').unwrap_or_default() {
        (_, "TOPICSTR") => {
            return engine.demand_on_topic(caller, name, Rights::of(&[MQAUTH_CLEAR]));
        }
        (_, "QLOCAL") => (MQOT_Q, MQAUTH_CLEAR),
        ("RESET" | "RESOLVE", "CHANNEL") => (MQOT_CHANNEL, MQAUTH_CONTROL_EXTENDED),
        (_, "CHANNEL") => (MQOT_CHANNEL, MQAUTH_CONTROL),
        (_, "LISTENER") => (MQOT_LISTENER, MQAUTH_CONTROL),
        (_, "SERVICE") => (MQOT_SERVICE, MQAUTH_CONTROL),
        ("PING", _) => (MQOT_Q_MGR, MQAUTH_DISPLAY),
        _ => (MQOT_Q_MGR, MQAUTH_CHANGE),
    };
    let name = if object_type == MQOT_Q_MGR { "" } else { name };
    engine.demand(caller, object_type, name, Rights::of(&[right]))
}
