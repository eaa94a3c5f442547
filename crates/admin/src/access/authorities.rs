//! AUTHREC: the rights of one user or group under one profile.

use std::{collections::BTreeSet, sync::Arc};

use engine::{Engine, Time};
use mqi::{Reason, consts::*};
use objects::{Kind, Namespace, Object, Value, attributes_of, is_valid_name};

use super::{NOT_ENFORCED, profile, rights};
use crate::{
    ADMINISTRATOR, Account, Arguments, Failure, Host, ObjectType, Outcome, Query, Row, definitions,
};

/// The profile of the queue manager itself.
const SELF: &str = "self";
/// The profile that holds the right to create objects of a type.
const CLASS: &str = "@class";

const ATTRIBUTES: [i32; 5] = [
    MQCACF_AUTH_PROFILE_NAME,
    MQIACF_OBJECT_TYPE,
    MQCACF_ENTITY_NAME,
    MQIACF_ENTITY_TYPE,
    MQIACF_AUTHORIZATION_LIST,
];

/// What tells one record from another.
#[derive(Clone, Copy)]
struct Key<'a> {
    object_type: i32,
    profile: &'a str,
    account: Account,
    entity: &'a str,
}

pub(crate) fn set(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let keys = keys(arguments)?;
    let mut warnings = vec![NOT_ENFORCED.to_owned()];
    let added = listed_rights(arguments, MQIACF_AUTH_ADD_AUTHS, &mut warnings);
    let removed = listed_rights(arguments, MQIACF_AUTH_REMOVE_AUTHS, &mut warnings);
    if added.is_none() && removed.is_none() {
        return Err(refusal(
            Reason::CF_AUTH_VALUE_MISSING,
            "Give AUTHADD, AUTHRMV or both.".into(),
        ));
    }
    let (added, removed) = (added.unwrap_or_default(), removed.unwrap_or_default());
    for Key { account, entity, .. } in &keys {
        if *entity != ADMINISTRATOR && !host.knows(*account, entity) {
            let noun = if *account == Account::User { "user" } else { "group" };
            warnings.push(format!("This host has no {noun} '{entity}'."));
        }
    }
    host.engine(|engine, now| {
        warnings.extend(missing_object(engine, keys[0]));
        for &key in &keys {
            // The right to create belongs to the type, whatever profile it is given with.
            let is_here = |right: &i32| key.profile == CLASS || *right != MQAUTH_CREATE;
            update(engine, now, key, &removed, added.iter().copied().filter(is_here))?;
            if added.union(&removed).any(|right| !is_here(right)) {
                let [removed, added] =
                    [&removed, &added].map(|rights| rights & &[MQAUTH_CREATE].into());
                update(engine, now, Key { profile: CLASS, ..key }, &removed, added.into_iter())?;
            }
        }
        Ok(Outcome::done(8862, "Authority record set.").warn(warnings))
    })
}

pub(crate) fn delete(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let names: BTreeSet<_> = keys(arguments)?.into_iter().map(Key::name).collect();
    host.engine(|engine, now| {
        let (held, absent): (Vec<_>, Vec<_>) =
            names.iter().partition(|name| engine.object(Namespace::Authority, name).is_some());
        if !absent.is_empty() && !arguments.ignores_state() {
            let message = "AMQ8459I: Authority record not found. DISPLAY AUTHREC lists them.";
            return Err(Failure::NoStatus { message, reason: Reason::CF_NONE_FOUND });
        }
        for name in held {
            definitions::remove(engine, now, Namespace::Authority, name, false)?;
        }
        Ok(Outcome::done(8863, "Authority record deleted."))
    })
}

/// Deletes the records whose profile is exactly this object's name.
pub(crate) fn delete_for(engine: &mut Engine, now: Time, object: &Object) -> Result<(), Failure> {
    let object_type = match object.kind.namespace() {
        Namespace::ClientChannel => MQOT_CLNTCONN_CHANNEL,
        namespace => ObjectType::of(namespace).number,
    };
    let prefix = Key::prefix(object_type, &object.name);
    let records: Vec<_> = engine.objects(Namespace::Authority, &prefix).cloned().collect();
    (records.iter()).try_for_each(|record| {
        definitions::remove(engine, now, Namespace::Authority, &record.name, false)
    })
}

pub(crate) fn rows(host: &dyn Host, query: &Query) -> Result<Vec<Row>, Failure> {
    let (records, own): (Vec<_>, _) = host.engine(|engine, _| {
        let records = engine.objects(Namespace::Authority, "").cloned().collect();
        (records, engine.queue_manager().name.clone())
    });
    let (wanted, options) = (canonical(&query.pattern), query.selector(MQIACF_AUTH_OPTIONS));
    let is_named = |record: &&Arc<Object>| {
        let own = record.text(MQCACF_AUTH_PROFILE_NAME);
        match options.unwrap_or(0) {
            _ if wanted.is_empty() || own == wanted => true,
            options if options & MQAUTHOPT_NAME_EXPLICIT != 0 => false,
            options if options & MQAUTHOPT_NAME_AS_WILDCARD != 0 => profile::fits(wanted, own),
            _ => {
                profile::covers(own, wanted) || wanted.ends_with('*') && profile::fits(wanted, own)
            }
        }
    };
    let is_for_entity = |record: &&Arc<Object>| {
        let lists = [
            (MQCACF_PRINCIPAL_ENTITY_NAMES, MQZAET_PRINCIPAL),
            (MQCACF_GROUP_ENTITY_NAMES, MQZAET_GROUP),
        ];
        lists.into_iter().all(|(id, entity_type)| {
            query.selectors.get(&id).is_none_or(|entity| {
                record.int(MQIACF_ENTITY_TYPE) == entity_type
                    && record.get(MQCACF_ENTITY_NAME) == Some(entity)
            })
        })
    };
    let row = |record: &Arc<Object>| {
        let values = ATTRIBUTES.into_iter().filter_map(|id| Some((id, record.get(id)?.clone())));
        let mut row = Row::of(Kind::Authority.attributes(), values.collect());
        // A PCF reply repeats the options, and names the queue manager.
        if let Some(options) = options {
            let echoes = [own.as_str().into(), options.into()];
            row.values.extend(attributes_of("AUTHREC/PCF").iter().zip(echoes));
        }
        row
    };
    Ok(records.iter().filter(is_named).filter(is_for_entity).map(row).collect())
}

impl Key<'_> {
    fn prefix(object_type: i32, profile: &str) -> String {
        format!("{object_type:04} {profile} ")
    }

    fn entity_type(self) -> i32 {
        if self.account == Account::User { MQZAET_PRINCIPAL } else { MQZAET_GROUP }
    }

    /// The record's name, which is part of the disk format.
    fn name(self) -> String {
        format!(
            "{}{} {}",
            Self::prefix(self.object_type, self.profile),
            self.entity_type(),
            self.entity
        )
    }
}

/// One for each user and group that the command names, of which there is at least one.
fn keys(arguments: &Arguments) -> Result<Vec<Key<'_>>, Failure> {
    let object_type = arguments.int(MQIACF_OBJECT_TYPE);
    let profile = match canonical(arguments.text(MQCACF_AUTH_PROFILE_NAME)) {
        CLASS => CLASS,
        _ if object_type == MQOT_Q_MGR => SELF,
        "" => return Err(Failure::Missing(arguments.parameter(MQCACF_AUTH_PROFILE_NAME))),
        // An object may have this name, in its own case.
        SELF => arguments.text(MQCACF_AUTH_PROFILE_NAME),
        profile if is_valid_name(&profile.replace(['*', '?'], "."), usize::MAX) => profile,
        _ => {
            let problem = "A PROFILE is an object's name, in which * ** and ? may stand.".into();
            return Err(refusal(Reason::CF_PROFILE_NAME_ERROR, problem));
        }
    };
    let lists = [
        (Account::User, MQCACF_PRINCIPAL_ENTITY_NAMES),
        (Account::Group, MQCACF_GROUP_ENTITY_NAMES),
    ];
    let keys: Vec<_> = (lists.into_iter())
        .flat_map(|(account, id)| {
            arguments.texts(id).iter().map(move |entity| Key {
                object_type,
                profile,
                account,
                entity,
            })
        })
        .collect();
    if keys.is_empty() || keys.iter().any(|key| key.entity.is_empty()) {
        let problem =
            "Say whom the record is for, with PRINCIPAL('user') or GROUP('group').".into();
        return Err(refusal(Reason::CF_ENTITY_NAME_MISSING, problem));
    }
    Ok(keys)
}

/// Dumps write the two special profiles in either case.
fn canonical(profile: &str) -> &str {
    [SELF, CLASS]
        .into_iter()
        .find(|special| profile.eq_ignore_ascii_case(special))
        .unwrap_or(profile)
}

/// A right that the type does not have would allow nothing, so it is only warned of.
fn listed_rights(
    arguments: &Arguments,
    id: i32,
    warnings: &mut Vec<String>,
) -> Option<BTreeSet<i32>> {
    let object_type = arguments.int(MQIACF_OBJECT_TYPE);
    let word = |id, number| arguments.parameter(id).word(number).unwrap_or_default();
    let mut rights = BTreeSet::new();
    for &right in arguments.ints(id) {
        match rights::expand(object_type, right) {
            Some(expanded) => rights.extend(expanded),
            None => warnings.push(format!(
                "A {} has no right {}, so that is left out.",
                word(MQIACF_OBJECT_TYPE, object_type),
                word(id, right)
            )),
        }
    }
    arguments.given.get(id).map(|_| rights)
}

fn update(
    engine: &mut Engine,
    now: Time,
    key: Key,
    removed: &BTreeSet<i32>,
    added: impl Iterator<Item = i32>,
) -> Result<(), Failure> {
    let name = key.name();
    let held = engine.object(Namespace::Authority, &name);
    let mut rights: BTreeSet<_> =
        match held.and_then(|record| record.get(MQIACF_AUTHORIZATION_LIST)) {
            Some(Value::Ints(rights)) => rights.iter().copied().collect(),
            _ => BTreeSet::new(),
        };
    rights.retain(|right| *right != MQAUTH_NONE && !removed.contains(right));
    rights.extend(added);
    if rights.is_empty() {
        rights.insert(MQAUTH_NONE);
    }
    let record = Object::new(Kind::Authority, &name)
        .with(MQCACF_AUTH_PROFILE_NAME, key.profile)
        .with(MQIACF_OBJECT_TYPE, key.object_type)
        .with(MQCACF_ENTITY_NAME, key.entity)
        .with(MQIACF_ENTITY_TYPE, key.entity_type())
        .with(MQIACF_AUTHORIZATION_LIST, Value::Ints(rights.into_iter().collect()));
    definitions::keep(engine, now, record, false)
}

/// IBM MQ refuses such a record. A mistake in the name is as plain from a warning, and a script
/// that defines the object later still works.
fn missing_object(engine: &Engine, Key { object_type, profile, .. }: Key) -> Option<String> {
    let known = ObjectType::all().iter().find(|known| known.number == object_type)?;
    let is_exact = !profile::is_generic(profile) && profile != CLASS && object_type != MQOT_Q_MGR;
    (is_exact && engine.object(known.namespace, profile).is_none())
        .then(|| format!("{} {profile} does not exist.", known.noun))
}

fn refusal(reason: Reason, problem: String) -> Failure {
    Failure::Definition { reason, problem }
}
