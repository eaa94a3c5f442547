//! Defines, alters, deletes and clears objects. A command that fails changes nothing.

use std::sync::Arc;

use engine::{Engine, Time};
use mqi::{Reason, consts::*};
use objects::{Kind, Namespace, Object};

use crate::{
    Arguments, Definition, Existing, Failure, Host, ObjectType, Outcome, Program,
    access::authorities,
    operation::{channels, programs},
    pubsub, safeguards, spelling,
};

const BUSY: &str = "Applications must close it, and commit or back out their work on it, first.";

/// A name that is not found is compared with at most this many others of each case.
const NAMES_COMPARED: usize = 1000;

/// Pairs of attributes of which at most one may be set.
const RIVALS: [[i32; 2]; 2] =
    [[MQCA_CLUSTER_NAME, MQCA_CLUSTER_NAMELIST], [MQCA_REPOSITORY_NAME, MQCA_REPOSITORY_NAMELIST]];

pub(crate) fn define(
    engine: &mut Engine,
    now: Time,
    definition: &Definition,
    like: Option<&str>,
    existing: Existing,
) -> Result<Outcome, Failure> {
    let Definition { kind, ref name, .. } = *definition;
    let (namespace, object_type) = (kind.namespace(), ObjectType::of(kind.namespace()));
    if let Some(object) = engine.object(namespace, name) {
        expect_kind(object, kind)?;
        match existing {
            Existing::Fail => return Err(Failure::Exists { namespace, name: name.clone() }),
            Existing::Keep => return Ok(Outcome::unchanged(object_type.noun, name)),
            Existing::Replace => {}
        }
    }
    let base = match model(engine, kind, like)? {
        Some(model) => Object::like(kind, name, model),
        None => Object::new(kind, name),
    };
    // A dump without -a leaves the blanks out of the default channels.
    let is_default = kind.default_object() == Some(name);
    let is_unsaid = |&&id: &&i32| {
        !is_default && definition.settings.get(id).is_none() && base.text(id).is_empty()
    };
    if let Some(attribute) =
        required(kind).iter().find(is_unsaid).and_then(|&id| kind.attribute(id))
    {
        return Err(Failure::Missing(attribute));
    }
    store(engine, now, definition, base, (object_type.messages.created, "created"))
}

pub(crate) fn alter(
    engine: &mut Engine,
    now: Time,
    definition: &Definition,
) -> Result<Outcome, Failure> {
    let namespace = definition.kind.namespace();
    let current = match namespace {
        Namespace::QueueManager => engine.queue_manager(),
        _ => find(engine, namespace, &definition.name)?,
    };
    expect_kind(current, definition.kind)?;
    let base = Object::clone(current);
    store(engine, now, definition, base, (ObjectType::of(namespace).messages.changed, "changed"))
}

/// Deletes an object, with its messages if `purge`, and its own authority records if `with_records`.
pub(crate) fn delete(
    host: &dyn Host,
    object: &Object,
    purge: bool,
    with_records: bool,
) -> Result<Outcome, Failure> {
    let (namespace, name) = (object.kind.namespace(), &object.name);
    safeguards::check_deletion(object)?;
    // A cluster-sender outlives the definition that introduced it.
    let has_history = namespace == Namespace::Channel && object.kind != Kind::ClusterSender;
    let remedy = match namespace {
        Namespace::Listener if programs::is_running(host, Program::Listener, name) => {
            Some("Use STOP LISTENER first.")
        }
        Namespace::Service if programs::is_running(host, Program::Service, name) => {
            Some("Use STOP SERVICE first.")
        }
        Namespace::Channel
            if host.channel_instances().iter().any(|one| one.channel.name == *name)
                || has_history && host.agents().iter().any(|one| one.channel.name == *name) =>
        {
            Some("Use STOP CHANNEL first.")
        }
        _ => None,
    };
    if let Some(remedy) = remedy {
        return Err(refusal(Reason::OBJECT_IN_USE, namespace, name, remedy));
    }
    host.engine(|engine, now| {
        // If a cluster-receiver is defined again, every member's sender still has its numbers.
        if has_history && object.kind != Kind::ClusterReceiver {
            channels::check_not_in_doubt(engine, name)?;
            engine.forget_channel(name);
        }
        remove(engine, now, namespace, name, purge)?;
        if with_records { authorities::delete_for(engine, now, object) } else { Ok(()) }
    })?;
    let ObjectType { noun, messages, .. } = ObjectType::of(namespace);
    Ok(Outcome::done(messages.deleted, format_args!("{noun} {name} deleted.")))
}

pub(crate) fn clear(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let name = arguments.text(MQCA_Q_NAME);
    host.engine(|engine, _| {
        expect_kind(find(engine, Namespace::Queue, name)?, Kind::LocalQueue)?;
        engine.clear(name).map_err(|reason| refusal(reason, Namespace::Queue, name, BUSY))
    })?;
    Ok(Outcome::done(8022, format_args!("Queue {name} cleared.")))
}

/// Stores an object or a record. Every command that does so comes here.
pub(crate) fn keep(
    engine: &mut Engine,
    now: Time,
    object: Object,
    force: bool,
) -> Result<(), Failure> {
    let namespace = object.kind.namespace();
    let before = engine.object(namespace, &object.name).cloned();
    engine.define(now, object.clone(), force).map_err(|reason| {
        let remedy = "This change affects applications that have it open: end them, or add FORCE.";
        pubsub::explain(engine, &object, reason)
            .unwrap_or_else(|| refusal(reason, namespace, &object.name, remedy))
    })?;
    let after = engine.object(namespace, &object.name).cloned();
    engine.report_change(now, before.as_ref(), after.as_ref());
    Ok(())
}

/// Deletes an object or a record. Every command that does so comes here.
pub(crate) fn remove(
    engine: &mut Engine,
    now: Time,
    namespace: Namespace,
    name: &str,
    purge: bool,
) -> Result<(), Failure> {
    let before = engine.object(namespace, name).cloned();
    engine.delete(namespace, name, purge).map_err(|reason| {
        let remedy = match reason {
            _ if name.starts_with("SYSTEM.MANAGED.") => "It goes when its subscription is deleted.",
            Reason::Q_NOT_EMPTY if !purge => "Add PURGE to delete its messages with it.",
            _ => BUSY,
        };
        refusal(reason, namespace, name, remedy)
    })?;
    engine.report_change(now, before.as_ref(), None);
    Ok(())
}

pub(crate) fn find<'a>(
    engine: &'a Engine,
    namespace: Namespace,
    name: &str,
) -> Result<&'a Arc<Object>, Failure> {
    engine.object(namespace, name).ok_or_else(|| not_found(engine, namespace, name))
}

/// The commonest mistake is to forget the quotes round a name, and the next to mistype it.
pub(crate) fn not_found(engine: &Engine, namespace: Namespace, name: &str) -> Failure {
    // Only names that start alike are compared, since the engine is locked meanwhile.
    let starts = name.get(..1).into_iter().flat_map(|s| [s.to_uppercase(), s.to_lowercase()]);
    let starts: Vec<_> = starts.filter(|_| !name.ends_with('*')).collect();
    let alike =
        starts.iter().flat_map(|start| engine.objects(namespace, start).take(NAMES_COMPARED));
    let nearest = spelling::nearest(name, alike.map(|object| object.name.as_str()));
    Failure::NotFound { namespace, name: name.to_owned(), nearest: nearest.map(str::to_owned) }
}

pub(crate) fn expect_kind(object: &Object, wanted: Kind) -> Result<(), Failure> {
    if object.kind == wanted {
        return Ok(());
    }
    Err(Failure::WrongType { name: object.name.clone(), found: object.kind, wanted })
}

/// The object that a new one copies. If the default object has been deleted, there is none.
fn model<'a>(
    engine: &'a Engine,
    kind: Kind,
    like: Option<&str>,
) -> Result<Option<&'a Arc<Object>>, Failure> {
    let Some(like) = like else {
        let default = kind.default_object().and_then(|name| engine.object(kind.namespace(), name));
        return Ok(default.filter(|default| default.kind == kind));
    };
    let model = find(engine, kind.namespace(), like)?;
    if model.kind != kind {
        let name = like.to_owned();
        return Err(Failure::LikeWrongType { name, found: model.kind, wanted: kind });
    }
    Ok(Some(model))
}

/// What a definition must give, if only as a blank, unless it has it from the object that it copies.
pub(crate) fn required(kind: Kind) -> &'static [i32] {
    match kind {
        Kind::Sender => &[MQCACH_CONNECTION_NAME, MQCACH_XMIT_Q_NAME],
        Kind::Server => &[MQCACH_XMIT_Q_NAME],
        Kind::Requester | Kind::ClusterSender | Kind::ClientConnection => &[MQCACH_CONNECTION_NAME],
        _ => &[],
    }
}

fn store(
    engine: &mut Engine,
    now: Time,
    definition: &Definition,
    base: Object,
    (message, participle): (u16, &str),
) -> Result<Outcome, Failure> {
    let object = definition.settings.apply(base);
    safeguards::check_definition(&object)?;
    safeguards::check_tls(&object)?;
    pubsub::check_definition(&object)?;
    check_rivals(&object)?;
    let warnings = safeguards::warnings(&object, &definition.settings);
    let sentence =
        format!("{} {} {participle}.", ObjectType::of(object.kind.namespace()).noun, object.name);
    keep(engine, now, object, definition.force)?;
    Ok(Outcome::done(message, sentence).warn(warnings))
}

fn check_rivals(object: &Object) -> Result<(), Failure> {
    let Some(pair) = RIVALS.iter().find(|pair| pair.iter().all(|&id| !object.text(id).is_empty()))
    else {
        return Ok(());
    };
    let [one, other] = pair.map(|id| object.kind.attribute(id).map_or("", |row| row.keyword));
    let reason = match pair[0] {
        MQCA_CLUSTER_NAME => Reason::CF_CLUSTER_NAME_CONFLICT,
        _ => Reason::CF_REPOS_NAME_CONFLICT,
    };
    let problem = format!("{one} and {other} cannot both be set. Make one of them ' '.");
    Err(Failure::Definition { reason, problem })
}

fn refusal(reason: Reason, namespace: Namespace, name: &str, remedy: &'static str) -> Failure {
    match reason {
        Reason::OBJECT_IN_USE => Failure::InUse { namespace, name: name.to_owned(), remedy },
        Reason::Q_NOT_EMPTY => Failure::NotEmpty { name: name.to_owned(), remedy },
        Reason::SUBSCRIPTION_IN_USE => Failure::SubscriptionInUse(name.to_owned()),
        _ => Failure::Refused(reason),
    }
}
