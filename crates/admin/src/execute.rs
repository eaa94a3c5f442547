//! Carries out commands. A command that fails changes nothing.

use std::sync::Arc;

use engine::{Engine, Time};
use mqi::Reason;
use objects::{Kind, Namespace, Object};

use crate::{
    Action, Command, Definition, Existing, Failure, Outcome, pubsub, safeguards, transactions,
};

/// What a command needs from the process that runs the engine.
///
/// These are called while the engine is locked, so they must not wait for it. An error is a whole
/// sentence for the administrator.
pub trait Host {
    /// Opens the port of a listener that is not running.
    fn start_listener(&mut self, listener: &Object) -> Result<(), String>;

    /// Closes the port of a running listener.
    fn stop_listener(&mut self, name: &str) -> Result<(), String>;

    /// Whether a listener is running.
    fn is_listening(&self, name: &str) -> bool;
}

impl Command {
    /// Carries out the command.
    pub fn execute(
        &self,
        engine: &mut Engine,
        host: &mut dyn Host,
        now: Time,
    ) -> Result<Outcome, Failure> {
        match self {
            Self::Define { definition, like, existing } => {
                define(engine, now, definition, like.as_deref(), *existing)
            }
            Self::Alter(definition) => alter(engine, now, definition),
            Self::Display(query) => {
                query.run(engine).ok_or_else(|| not_found(engine, query.namespace, &query.pattern))
            }
            Self::Delete { namespace, name, ignore_state: true, .. }
                if engine.object(*namespace, name).is_none() =>
            {
                Ok(done(Action::Nothing, *namespace, name))
            }
            Self::Delete { namespace, kind, name, purge, .. } => {
                let object = Arc::clone(find(engine, *namespace, name)?);
                expect_kind(&object, kind.unwrap_or(object.kind))?;
                delete(engine, host, &object, *purge)
            }
            Self::Clear(name) => clear(engine, name),
            Self::ClearRetained(topic) => Ok(pubsub::clear_retained(engine, now, topic)),
            Self::BySubscriptionId { id, command } => {
                let mut command = Self::clone(command);
                match (&mut command, pubsub::subscription_name(engine, *id)) {
                    (Self::Delete { ignore_state: true, .. }, Err(_)) => {
                        return Ok(done(Action::Nothing, Namespace::Subscription, &id.to_string()));
                    }
                    (Self::Delete { name, .. } | Self::Alter(Definition { name, .. }), found) => {
                        *name = found?;
                    }
                    _ => return Err(Failure::Unsupported("SUBID in this command".into())),
                }
                command.execute(engine, host, now)
            }
            Self::DisplayInDoubt(doubt) => transactions::display(engine, *doubt),
            Self::Resolve { number, resolution } => {
                transactions::resolve(engine, now, *number, *resolution)
            }
            Self::SetListening { name, listening, ignore_state } => {
                let listener = find(engine, Namespace::Listener, name)?;
                set_listening(host, listener, *listening, *ignore_state)
            }
        }
    }
}

fn define(
    engine: &mut Engine,
    now: Time,
    definition: &Definition,
    like: Option<&str>,
    existing: Existing,
) -> Result<Outcome, Failure> {
    let Definition { kind, ref name, .. } = *definition;
    let namespace = kind.namespace();
    if let Some(object) = engine.object(namespace, name) {
        expect_kind(object, kind)?;
        match existing {
            Existing::Fail => return Err(Failure::Exists { namespace, name: name.clone() }),
            Existing::Keep => return Ok(done(Action::Nothing, namespace, name)),
            Existing::Replace => {}
        }
    }
    let base = match model(engine, kind, like)? {
        Some(model) => Object::like(kind, name, model),
        None => Object::new(kind, name),
    };
    store(engine, now, definition, base, Action::Created)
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

fn alter(engine: &mut Engine, now: Time, definition: &Definition) -> Result<Outcome, Failure> {
    let current = match definition.kind {
        Kind::QueueManager => engine.queue_manager(),
        kind => find(engine, kind.namespace(), &definition.name)?,
    };
    expect_kind(current, definition.kind)?;
    let base = Object::clone(current);
    store(engine, now, definition, base, Action::Changed)
}

fn store(
    engine: &mut Engine,
    now: Time,
    definition: &Definition,
    base: Object,
    action: Action,
) -> Result<Outcome, Failure> {
    let object = definition.settings.apply(base);
    safeguards::check_definition(&object)?;
    pubsub::check_definition(&object)?;
    let warnings = safeguards::warnings(&object, &definition.settings);
    let (namespace, name) = (object.kind.namespace(), object.name.clone());
    engine.define(now, object.clone(), definition.force).map_err(|reason| {
        let remedy = "This change affects applications that have it open: end them, or add FORCE.";
        pubsub::explain(engine, &object, reason)
            .unwrap_or_else(|| refusal(reason, namespace, &name, remedy))
    })?;
    Ok(Outcome::Done { action, namespace, name, warnings })
}

fn delete(
    engine: &mut Engine,
    host: &dyn Host,
    object: &Object,
    purge: bool,
) -> Result<Outcome, Failure> {
    let (namespace, name) = (object.kind.namespace(), &object.name);
    safeguards::check_deletion(object)?;
    if namespace == Namespace::Listener && host.is_listening(name) {
        return Err(refusal(Reason::OBJECT_IN_USE, namespace, name, "Use STOP LISTENER first."));
    }
    engine.delete(namespace, name, purge).map_err(|reason| {
        let remedy = match reason {
            _ if name.starts_with("SYSTEM.MANAGED.") => "It goes when its subscription is deleted.",
            Reason::Q_NOT_EMPTY if !purge => "Add PURGE to delete its messages with it.",
            _ => BUSY,
        };
        refusal(reason, namespace, name, remedy)
    })?;
    Ok(done(Action::Deleted, namespace, name))
}

fn clear(engine: &mut Engine, name: &str) -> Result<Outcome, Failure> {
    expect_kind(find(engine, Namespace::Queue, name)?, Kind::LocalQueue)?;
    engine.clear(name).map_err(|reason| refusal(reason, Namespace::Queue, name, BUSY))?;
    Ok(done(Action::Cleared, Namespace::Queue, name))
}

fn set_listening(
    host: &mut dyn Host,
    listener: &Object,
    listening: bool,
    ignore_state: bool,
) -> Result<Outcome, Failure> {
    let name = &listener.name;
    let action = match (host.is_listening(name), listening) {
        (false, true) => host.start_listener(listener).map(|()| Action::Started),
        (true, false) => host.stop_listener(name).map(|()| Action::Stopped),
        _ if ignore_state => Ok(Action::Nothing),
        (true, true) => return Err(Failure::ListenerRunning(name.clone())),
        (false, false) => return Err(Failure::ListenerStopped(name.clone())),
    };
    Ok(done(action.map_err(Failure::Listener)?, Namespace::Listener, name))
}

fn find<'a>(
    engine: &'a Engine,
    namespace: Namespace,
    name: &str,
) -> Result<&'a Arc<Object>, Failure> {
    engine.object(namespace, name).ok_or_else(|| not_found(engine, namespace, name))
}

/// Forgetting the quotes round a name is the commonest mistake in MQSC, so this looks for it.
fn not_found(engine: &Engine, namespace: Namespace, name: &str) -> Failure {
    let other_case = (engine.objects(namespace, ""))
        .find(|object| object.name != name && object.name.eq_ignore_ascii_case(name))
        .map(|object| object.name.clone());
    Failure::NotFound { namespace, name: name.to_owned(), other_case }
}

fn expect_kind(object: &Object, wanted: Kind) -> Result<(), Failure> {
    if object.kind == wanted {
        return Ok(());
    }
    Err(Failure::WrongType { name: object.name.clone(), found: object.kind, wanted })
}

const BUSY: &str = "Applications must close it, and commit or back out their work on it, first.";

fn refusal(reason: Reason, namespace: Namespace, name: &str, remedy: &'static str) -> Failure {
    match reason {
        Reason::OBJECT_IN_USE => Failure::InUse { namespace, name: name.to_owned(), remedy },
        Reason::Q_NOT_EMPTY => Failure::NotEmpty { name: name.to_owned(), remedy },
        Reason::SUBSCRIPTION_IN_USE => Failure::SubscriptionInUse(name.to_owned()),
        _ => Failure::Refused(reason),
    }
}

fn done(action: Action, namespace: Namespace, name: &str) -> Outcome {
    Outcome::Done { action, namespace, name: name.to_owned(), warnings: Vec::new() }
}
