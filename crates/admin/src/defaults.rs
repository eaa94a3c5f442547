//! The objects that a new queue manager starts with.

use objects::{Kind, Object};

use crate::{
    Command,
    access::channel_rules,
    mqsc::{self, Entry, Script},
};

const SCRIPT: &str = include_str!("../data/default-objects.mqsc");

/// The queue manager object, which comes first, and the default and system objects.
pub fn default_objects(queue_manager_name: &str) -> Vec<Object> {
    let mut objects = vec![Object::new(Kind::QueueManager, queue_manager_name)];
    for entry in Script::new(SCRIPT.as_bytes()).flatten() {
        let Entry::Command(statement) = entry else { continue };
        match statement.text.and_then(|text| mqsc::parse(&text)) {
            Ok(Command::Define { definition, .. }) => {
                let object = Object::new(definition.kind, &definition.name);
                objects.push(definition.settings.apply(object));
            }
            Ok(Command::Operate(rule)) => objects.extend(channel_rules::rule(&rule)),
            other => panic!("line {} of the default objects gave {other:?}", statement.line),
        }
    }
    objects
}
