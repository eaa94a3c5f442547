//! AUTHREC: the rights of one user or group under one profile.

use std::{collections::BTreeSet, sync::Arc};

use engine::{
    Engine, Principal, Rights, Time,
    profile::{self, CLASS, SELF},
};
use mqi::{Reason, consts::*};
use objects::{Kind, Namespace, Object, Value, attributes_of, is_valid_name};

use crate::{
    ADMINISTRATOR, Account, Arguments, Definition, Failure, Host, ObjectType, Outcome, Query, Row,
    definitions,
};

const CREATE: Rights = Rights::of(&[MQAUTH_CREATE]);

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
    let mut warnings = Vec::new();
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
            warnings.push(format!("No {noun} is known here as '{entity}'."));
        }
    }
    host.engine(|engine, now| {
        warnings.extend(missing_object(engine, keys[0]));
        for &key in &keys {
            // The right to create belongs to the type, whatever profile it is given with.
            let elsewhere = if key.profile == CLASS { Rights::NONE } else { CREATE };
            update(engine, now, key, removed - elsewhere, added - elsewhere)?;
            if !((added | removed) & elsewhere).is_empty() {
                update(
                    engine,
                    now,
                    Key { profile: CLASS, ..key },
                    removed & CREATE,
                    added & CREATE,
                )?;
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

/// Gives an ordinary user every right on an object that it has made.
pub(crate) fn grant_to_creator(
    engine: &mut Engine,
    now: Time,
    creator: &Principal,
    made: &Definition,
) -> Result<(), Failure> {
    let object_type = type_number(made.kind.namespace());
    if creator.is_privileged() || object_type == MQOT_NONE {
        return Ok(());
    }
    let key =
        Key { object_type, profile: &made.name, account: Account::User, entity: &creator.user };
    update(
        engine,
        now,
        key,
        Rights::NONE,
        Rights::named(object_type, MQAUTH_ALL).unwrap_or_default(),
    )
}

/// The OBJTYPE of a namespace's objects.
pub(super) fn type_number(namespace: Namespace) -> i32 {
    match namespace {
        Namespace::ClientChannel => MQOT_CLNTCONN_CHANNEL,
        namespace => ObjectType::of(namespace).number,
    }
}

/// ENTAUTH: all that a user or a group may do to one object.
pub(crate) fn held(host: &dyn Host, query: &Query) -> Result<Vec<Row>, Failure> {
    let given = |id| {
        if let Some(Value::Text(text)) = query.selectors.get(&id) {
            Some(text.clone())
        } else {
            None
        }
    };
    let (entity, is_group) =
        match (given(MQCACF_PRINCIPAL_ENTITY_NAMES), given(MQCACF_GROUP_ENTITY_NAMES)) {
            (None, None) => (
                given(MQCACF_ENTITY_NAME),
                query.selector(MQIACF_ENTITY_TYPE) == Some(MQZAET_GROUP),
            ),
            (user, group) => (user.clone().or(group), user.is_none()),
        };
    let object_type = query
        .selector(MQIACF_OBJECT_TYPE)
        .filter(|&given| given == MQOT_Q_MGR || !query.pattern.is_empty());
    let Some((entity, object_type)) = entity.zip(object_type) else {
        let problem =
            "Give a PRINCIPAL or a GROUP, an OBJTYPE and, but for the queue manager, an OBJNAME."
                .into();
        return Err(refusal(Reason::CF_PARM_MISSING, problem));
    };
    let who = match is_group {
        true => Principal { user: String::new(), groups: vec![entity.clone()] },
        false => host
            .principal(&entity)
            .map_err(|problem| refusal(Reason::CF_UNKNOWN_USER_ID, problem))?,
    };
    let (own, of_type) = host.engine(|engine, _| {
        (engine.rights(&who, object_type, &query.pattern), engine.rights(&who, object_type, CLASS))
    });
    let rights =
        own & Rights::named(object_type, MQAUTH_ALL).unwrap_or_default() | of_type & CREATE;
    let values = vec![
        (MQCACF_OBJECT_NAME, query.pattern.as_str().into()),
        (MQCACF_ENTITY_NAME, Value::Text(entity)),
        (MQIACF_ENTITY_TYPE, if is_group { MQZAET_GROUP } else { MQZAET_PRINCIPAL }.into()),
        (MQIACF_OBJECT_TYPE, object_type.into()),
        (MQIACF_AUTHORIZATION_LIST, list(rights)),
    ];
    Ok(vec![Row::of(query.subject.attributes(), values)])
}

fn list(rights: Rights) -> Value {
    Value::Ints(if rights.is_empty() { vec![MQAUTH_NONE] } else { rights.iter().collect() })
}

/// Deletes the records whose profile is exactly this object's name.
pub(crate) fn delete_for(engine: &mut Engine, now: Time, object: &Object) -> Result<(), Failure> {
    let prefix = Key::prefix(type_number(object.kind.namespace()), &object.name);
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
fn listed_rights(arguments: &Arguments, id: i32, warnings: &mut Vec<String>) -> Option<Rights> {
    let object_type = arguments.int(MQIACF_OBJECT_TYPE);
    let word = |id, number| arguments.parameter(id).word(number).unwrap_or_default();
    let mut rights = Rights::NONE;
    for &right in arguments.ints(id) {
        match Rights::named(object_type, right) {
            Some(expanded) => rights = rights | expanded,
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
    removed: Rights,
    added: Rights,
) -> Result<(), Failure> {
    let name = key.name();
    let held = engine.object(Namespace::Authority, &name);
    let rights = match held.and_then(|record| record.get(MQIACF_AUTHORIZATION_LIST)) {
        Some(Value::Ints(rights)) => (Rights::of(rights) - removed) | added,
        _ => added,
    };
    let record = Object::new(Kind::Authority, &name)
        .with(MQCACF_AUTH_PROFILE_NAME, key.profile)
        .with(MQIACF_OBJECT_TYPE, key.object_type)
        .with(MQCACF_ENTITY_NAME, key.entity)
        .with(MQIACF_ENTITY_TYPE, key.entity_type())
        .with(MQIACF_AUTHORIZATION_LIST, list(rights));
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
