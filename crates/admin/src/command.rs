//! What an administrator can ask for, whatever the syntax.

use std::collections::BTreeMap;

use mqi::Id;
use objects::{Attribute, Content, Kind, Namespace, Object, Value, is_valid_name};

use crate::{Doubt, Failure, Query, Resolution, TransactionNumber};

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
    /// Shows objects.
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
    },
    /// Discards the messages of the local queue with this name.
    Clear(String),
    /// Discards the retained publications of the topics that match this string.
    ClearRetained(String),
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
    /// Starts or stops a listener.
    SetListening {
        /// The listener's name.
        name: String,
        /// Whether to start it.
        listening: bool,
        /// Whether it is a success that it is so already.
        ignore_state: bool,
    },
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

/// Values for attributes, each of which has been checked against its row of the table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings(BTreeMap<i32, Value>);

impl Settings {
    /// Adds a value, if the attribute allows it.
    pub fn insert(&mut self, attribute: &Attribute, value: Value) -> Result<(), Failure> {
        let keyword = attribute.keyword;
        // Nothing can protect a stored password yet, and nothing would use one.
        if attribute.content == Content::Password && value != Value::from("") {
            return Err(Failure::Password { keyword });
        }
        attribute.check(&value).map_err(|invalid| Failure::Value { keyword, invalid })?;
        self.0.insert(attribute.id, value);
        Ok(())
    }

    /// The value given for an attribute.
    pub fn get(&self, id: i32) -> Option<&Value> {
        self.0.get(&id)
    }

    /// `object`, with these values in place of its own.
    pub fn apply(&self, object: Object) -> Object {
        self.0.iter().fold(object, |object, (&id, value)| object.with(id, value.clone()))
    }
}

/// Checks the name of an object.
pub(crate) fn check_name(namespace: Namespace, name: &str) -> Result<(), Failure> {
    let length_max = namespace.name_length_max();
    let is_free_text = namespace == Namespace::Subscription;
    if name.len() > length_max {
        Err(Failure::NameLength { length_max })
    } else if is_valid_name(name, length_max) || is_free_text && !name.is_empty() {
        Ok(())
    } else {
        Err(Failure::Name(name.to_owned()))
    }
}

/// What messages call an object of a namespace.
pub(crate) fn noun(namespace: Namespace) -> &'static str {
    match namespace {
        Namespace::QueueManager => "Queue manager",
        Namespace::Queue => "Queue",
        Namespace::Channel => "Channel",
        Namespace::Listener => "Listener",
        Namespace::Topic => "Topic",
        Namespace::Subscription => "Subscription",
        Namespace::Process => "Process",
        Namespace::Namelist => "Namelist",
    }
}
