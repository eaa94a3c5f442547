//! The authority records, in the form that a check consults.

use std::collections::BTreeMap;

use mqi::consts::*;
use objects::{Object, Value};

use super::{Principal, Rights, profile};

/// By entity type and object type, and then by the entity's name.
#[derive(Default)]
pub(crate) struct Authorities(BTreeMap<(i32, i32), BTreeMap<String, Grants>>);

/// One entity's rights on one type of object.
#[derive(Default)]
struct Grants {
    exact: BTreeMap<String, Rights>,
    /// The most specific first.
    generic: BTreeMap<(Vec<u8>, String), Rights>,
}

impl Authorities {
    pub(crate) fn insert(&mut self, record: &Object) {
        let rights = match record.get(MQIACF_AUTHORIZATION_LIST) {
            Some(Value::Ints(rights)) => Rights::of(rights),
            _ => Rights::NONE,
        };
        let (grants, name) =
            (self.grants(record), record.text(MQCACF_AUTH_PROFILE_NAME).to_owned());
        match profile::is_generic(&name) {
            true => grants.generic.insert((profile::vagueness(&name), name), rights),
            false => grants.exact.insert(name, rights),
        };
    }

    pub(crate) fn remove(&mut self, record: &Object) {
        let (grants, name) = (self.grants(record), record.text(MQCACF_AUTH_PROFILE_NAME));
        grants.exact.remove(name);
        grants.generic.remove(&(profile::vagueness(name), name.to_owned()));
    }

    /// For the user and for each group only the most specific profile counts, and these add up.
    pub(super) fn of(&self, who: &Principal, object_type: i32, name: &str) -> Rights {
        let groups = who.groups.iter().map(|group| (MQZAET_GROUP, group));
        let held = [(MQZAET_PRINCIPAL, &who.user)].into_iter().chain(groups).filter_map(
            |(entity_type, entity)| self.0.get(&(entity_type, object_type))?.get(entity)?.on(name),
        );
        held.fold(Rights::NONE, |all, rights| all | rights)
    }

    fn grants(&mut self, record: &Object) -> &mut Grants {
        let entities =
            self.0.entry((record.int(MQIACF_ENTITY_TYPE), record.int(MQIACF_OBJECT_TYPE)));
        entities.or_default().entry(record.text(MQCACF_ENTITY_NAME).to_owned()).or_default()
    }
}

impl Grants {
    fn on(&self, name: &str) -> Option<Rights> {
        let covers = |((_, generic), _): &(&(_, String), _)| {
            name != profile::CLASS && profile::covers(generic, name)
        };
        self.exact.get(name).or_else(|| Some(self.generic.iter().find(covers)?.1)).copied()
    }
}
