//! What an administrator can ask for, whatever the syntax.

use std::{collections::BTreeMap, sync::Arc};

use engine::Identity;
use mqi::Id;
use objects::{Attribute, Content, Kind, Namespace, Object, Value, is_valid_name};

use crate::{
    Arguments, Doubt, Failure, Host, ObjectType, Outcome, Query, Resolution, Subject,
    TransactionNumber,
    access::{authorities, commands},
    definitions, pubsub, transactions,
};

/// What is shown for a password that is set.
pub(crate) const HIDDEN_PASSWORD: &str = "********";

/// One administration command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    /// Creates an object. What it leaves out comes from `like`, or else from the default object.
    Define {
        /// The object, and the attributes given.
        definition: Definition,
        /// An object of the same kind to copy.
        like: Option<String>,
        /// What to do if the name is taken.
        existing: Existing,
    },
    /// Changes the attributes given, and keeps the others.
    Alter(Definition),
    /// Shows objects, records or status.
    Display(Query),
    /// Deletes an object.
    Delete {
        /// The set of names that it is in.
        namespace: Namespace,
        /// The kind that it must be, if the command says.
        kind: Option<Kind>,
        /// Its name.
        name: String,
        /// Whether its messages may go with it.
        purge: bool,
        /// Whether it is a success that there is no such object.
        ignore_state: bool,
        /// Whether its own authority records go with it.
        authorities: bool,
    },
    /// Any command of the table of operations.
    Operate(Arguments),
    /// Alters or deletes the subscription that has this id.
    BySubscriptionId {
        /// Its SUBID.
        id: Id,
        /// What to do to it. The name in this is empty.
        command: Box<Command>,
    },
    /// Shows XA branches that wait for their transaction manager.
    DisplayInDoubt(Doubt),
    /// Settles one such branch.
    Resolve {
        /// The branch.
        number: TransactionNumber,
        /// What becomes of it.
        resolution: Resolution,
    },
}

impl Command {
    /// Whether it only looks. RESET QSTATS shows something too, but changes it.
    pub fn is_harmless(&self) -> bool {
        match self {
            Self::Display(Query { subject: Subject::Status(inquiry), .. }) => {
                inquiry.verb == "DISPLAY"
            }
            Self::Display(_) | Self::DisplayInDoubt(_) => true,
            _ => false,
        }
    }

    /// Carries out the command, if `caller` may. It may block, so the engine must not be locked.
    pub fn execute(&self, host: &dyn Host, caller: &Arc<Identity>) -> Result<Outcome, Failure> {
        if caller.principal.is_privileged() {
            return self.carry_out(host, caller);
        }
        host.engine(|engine, _| commands::authorize(engine, caller, self))
            .map_err(|_| Failure::NotAuthorized)?;
        self.carry_out(host, caller).map_err(|mut failure| {
            // The caller may have no right to know of the name that would be suggested.
            if let Failure::NotFound { nearest, .. } | Failure::ChannelNotFound { nearest, .. } =
                &mut failure
            {
                *nearest = None;
            }
            failure
        })
    }

    fn carry_out(&self, host: &dyn Host, caller: &Arc<Identity>) -> Result<Outcome, Failure> {
        match self {
            Self::Define { definition, like, existing } => host.engine(|engine, now| {
                let is_new = engine.object(definition.kind.namespace(), &definition.name).is_none();
                let outcome =
                    definitions::define(engine, now, definition, like.as_deref(), *existing)?;
                if is_new {
                    authorities::grant_to_creator(engine, now, &caller.principal, definition)?;
                }
                Ok(outcome)
            }),
            Self::Alter(definition) => {
                host.engine(|engine, now| definitions::alter(engine, now, definition))
            }
            Self::Display(query) => query.run(host, caller),
            Self::Delete { namespace, kind, name, purge, ignore_state, authorities } => {
                match host.engine(|engine, _| definitions::find(engine, *namespace, name).cloned())
                {
                    Err(_) if *ignore_state => {
                        Ok(Outcome::unchanged(ObjectType::of(*namespace).noun, name))
                    }
                    found => found.and_then(|object| {
                        definitions::expect_kind(&object, kind.unwrap_or(object.kind))?;
                        definitions::delete(host, &object, *purge, *authorities)
                    }),
                }
            }
            Self::Operate(arguments) => arguments.run(host),
            Self::BySubscriptionId { id, command } => {
                let mut command = Self::clone(command);
                match (
                    &mut command,
                    host.engine(|engine, _| pubsub::subscription_name(engine, *id)),
                ) {
                    (Self::Delete { ignore_state: true, .. }, Err(_)) => {
                        return Ok(Outcome::unchanged("Subscription", &id.to_string()));
                    }
                    (Self::Delete { name, .. } | Self::Alter(Definition { name, .. }), found) => {
                        *name = found?;
                    }
                    _ => return Err(Failure::Unsupported("SUBID in this command".into())),
                }
                command.execute(host, caller)
            }
            Self::DisplayInDoubt(doubt) => {
                host.engine(|engine, _| transactions::display(engine, *doubt))
            }
            Self::Resolve { number, resolution } => {
                host.engine(|engine, now| transactions::resolve(engine, now, *number, *resolution))
            }
        }
    }

    /// The same command, for the subscription with this id if there is one.
    pub(crate) fn by_id(self, id: Option<Id>) -> Self {
        match id {
            Some(id) => Self::BySubscriptionId { id, command: Box::new(self) },
            None => self,
        }
    }
}

/// An object and some of its attributes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    /// The type of the object.
    pub kind: Kind,
    /// Its name, which is empty for the queue manager.
    pub name: String,
    /// The attributes given.
    pub settings: Settings,
    /// Whether to go ahead even though applications that have the object open are affected.
    pub force: bool,
}

/// What a definition does to an object of the same name and kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// Nothing, and the command fails.
    Fail,
    /// Nothing, and the command succeeds.
    Keep,
    /// It replaces all its attributes. Messages stay.
    Replace,
}

impl Existing {
    pub(crate) fn chosen(replace: bool, ignore_state: bool) -> Self {
        match (replace, ignore_state) {
            (true, _) => Self::Replace,
            (false, true) => Self::Keep,
            (false, false) => Self::Fail,
        }
    }
}

/// Values for attributes, each of which has been checked against its row of the table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings(BTreeMap<i32, Value>);

impl Settings {
    /// Adds a value, if the attribute allows it.
    pub fn insert(&mut self, attribute: &'static Attribute, value: Value) -> Result<(), Failure> {
        attribute.check(&value).map_err(|invalid| Failure::Value { attribute, invalid })?;
        self.0.insert(attribute.id, value);
        Ok(())
    }

    /// The value given for an attribute.
    pub fn get(&self, id: i32) -> Option<&Value> {
        self.0.get(&id)
    }

    /// Each value, with its attribute's id.
    pub fn iter(&self) -> impl Iterator<Item = (i32, &Value)> {
        self.0.iter().map(|(&id, value)| (id, value))
    }

    /// `object`, with these values in place of its own. A password's stand-in leaves it as it is.
    pub fn apply(&self, object: Object) -> Object {
        let kind = object.kind;
        let given = self
            .iter()
            .filter(|&(id, value)| !kind.attribute(id).is_some_and(|row| is_stand_in(row, value)));
        given.fold(object, |object, (id, value)| object.with(id, value.clone()))
    }
}

/// Whether a value is the asterisks that a dump or a display has in place of a password.
pub(crate) fn is_stand_in(attribute: &Attribute, value: &Value) -> bool {
    let is_asterisks = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte == b'*');
    attribute.content == Content::Password
        && matches!(value, Value::Text(text) if is_asterisks(text))
}

/// Checks the name of an object.
pub(crate) fn check_name(namespace: Namespace, name: &str) -> Result<(), Failure> {
    let length_max = namespace.name_length_max();
    let is_free_text = namespace == Namespace::Subscription;
    if name.len() > length_max {
        Err(Failure::NameLength { length_max })
    } else if is_valid_name(name, length_max)
        || is_free_text && !name.is_empty() && !name.contains(char::is_control)
    {
        Ok(())
    } else {
        Err(Failure::Name(name.to_owned()))
    }
}
