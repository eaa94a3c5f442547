//! CHLAUTH: who may use a channel, and as which user.

use std::sync::Arc;

use engine::{Engine, Time};
use mqi::{Reason, consts::*};
use objects::{Kind, Namespace, Object, Value};

use super::{NOT_ENFORCED, profile};
use crate::{Arguments, Failure, Host, Outcome, Query, Row, definitions};

const ADDRESS: i32 = MQCACH_CONNECTION_NAME;
const PROFILE: i32 = MQCACH_CHANNEL_NAME;
const TYPE: i32 = MQIACF_CHLAUTH_TYPE;

/// What DISPLAY shows unasked: all that says what a rule does.
pub(crate) const SHOWN: [i32; 12] = [
    TYPE,
    ADDRESS,
    MQCACH_CONNECTION_NAME_LIST,
    MQCACH_CLIENT_USER_ID,
    MQCACH_MCA_USER_ID,
    MQCA_REMOTE_Q_MGR_NAME,
    MQCACH_SSL_PEER_NAME,
    MQCA_SSL_CERT_ISSUER_NAME,
    MQCACH_MCA_USER_ID_LIST,
    MQIACH_USER_SOURCE,
    MQIA_CHECK_CLIENT_BINDING,
    MQIACH_WARNING,
];

/// Every type of rule has these.
const COMMON: [i32; 7] = [
    PROFILE,
    TYPE,
    MQCA_CHLAUTH_DESC,
    MQCA_CUSTOM,
    MQIACH_WARNING,
    MQCA_ALTERATION_DATE,
    MQCA_ALTERATION_TIME,
];

/// What one TYPE of rule is made of.
#[derive(Clone, Copy)]
enum Form {
    /// A profile has one such rule, which lists what it blocks in this attribute.
    Block(i32),
    /// A profile has one for each value of these attributes, of which the first is required.
    Map(&'static [i32]),
}

impl Form {
    fn of(rule_type: i32) -> Option<Self> {
        Some(match rule_type {
            MQCAUT_BLOCKUSER => Self::Block(MQCACH_MCA_USER_ID_LIST),
            MQCAUT_BLOCKADDR => Self::Block(MQCACH_CONNECTION_NAME_LIST),
            MQCAUT_SSLPEERMAP => {
                Self::Map(&[MQCACH_SSL_PEER_NAME, MQCA_SSL_CERT_ISSUER_NAME, ADDRESS])
            }
            MQCAUT_ADDRESSMAP => Self::Map(&[ADDRESS]),
            MQCAUT_USERMAP => Self::Map(&[MQCACH_CLIENT_USER_ID, ADDRESS]),
            MQCAUT_QMGRMAP => Self::Map(&[MQCA_REMOTE_Q_MGR_NAME, ADDRESS]),
            _ => return None,
        })
    }

    fn required(self) -> i32 {
        match self {
            Self::Block(list) => list,
            Self::Map(key) => key[0],
        }
    }

    fn has(self, id: i32) -> bool {
        let mapping = [MQIACH_USER_SOURCE, MQCACH_MCA_USER_ID, MQIA_CHECK_CLIENT_BINDING];
        COMMON.contains(&id)
            || match self {
                Self::Block(list) => id == list,
                Self::Map(key) => key.contains(&id) || mapping.contains(&id),
            }
    }
}

pub(crate) fn set(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let (rule, form) = read(arguments)?;
    let action = arguments.int(MQIACF_ACTION);
    host.engine(|engine, now| {
        match (action, engine.object(Namespace::ChannelRule, &rule.name), form) {
            (MQACT_REMOVEALL, ..) => remove_all(engine, now, &rule),
            (MQACT_REMOVE, None, _) => Err(not_found()),
            (MQACT_REMOVE | MQACT_ADD, Some(old), Form::Block(list)) => {
                let unlisted =
                    arguments.given.iter().filter(|&(id, _)| id != list && id != MQIACF_ACTION);
                let kept = unlisted
                    .fold(Object::clone(old), |kept, (id, value)| kept.with(id, value.clone()));
                change_list(engine, now, kept, list, rule.texts(list), action == MQACT_ADD)
            }
            (MQACT_REMOVE, ..) => {
                definitions::remove(engine, now, Namespace::ChannelRule, &rule.name, false)
            }
            (MQACT_ADD, Some(_), _) => Err(Failure::NoStatus {
                message: "AMQ8883E: The channel authentication record exists. Add ACTION(REPLACE).",
                reason: Reason::CF_CHLAUTH_ALREADY_EXISTS,
            }),
            _ => definitions::keep(engine, now, rule, false),
        }
    })?;
    let warning = matches!(action, MQACT_ADD | MQACT_REPLACE).then_some(NOT_ENFORCED);
    Ok(Outcome::done(8877, "Channel authentication record set.").warn(warning))
}

pub(crate) fn rows(host: &dyn Host, query: &Query) -> Result<Vec<Row>, Failure> {
    let (wanted, matching) = (query.pattern.as_str(), query.selector(MQIACH_MATCH));
    if matching == Some(MQMATCH_RUNCHECK) {
        return Err(Failure::Unsupported("MATCH(RUNCHECK)".into()));
    }
    let rules: Vec<_> =
        host.engine(|engine, _| engine.objects(Namespace::ChannelRule, "").cloned().collect());
    let is_named = |rule: &&Arc<Object>| match matching {
        Some(MQMATCH_EXACT) => rule.text(PROFILE) == wanted,
        Some(MQMATCH_ALL) => profile::fits(rule.text(PROFILE), wanted),
        _ => profile::fits(wanted, rule.text(PROFILE)),
    };
    let row = |rule: &Arc<Object>| {
        let form = Form::of(rule.int(TYPE))?;
        let maps_user = rule.int(MQIACH_USER_SOURCE) == MQUSRC_MAP;
        let values = (Kind::ChannelRule.attributes().iter())
            .filter(|row| form.has(row.id) && (row.id != MQCACH_MCA_USER_ID || maps_user))
            .map(|attribute| (attribute, rule.value(attribute).clone()));
        Some(Row { values: values.collect(), handles: Vec::new() })
    };
    Ok(rules.iter().filter(is_named).filter_map(row).collect())
}

/// The rule that a command describes.
pub(crate) fn rule(arguments: &Arguments) -> Result<Object, Failure> {
    read(arguments).map(|(rule, _)| rule)
}

fn read(arguments: &Arguments) -> Result<(Object, Form), Failure> {
    let refuse = |reason, problem: String| Err(Failure::Definition { reason, problem });
    let (rule_type, action) = (arguments.int(TYPE), arguments.int(MQIACF_ACTION));
    let Some(form) = Form::of(rule_type) else {
        return refuse(Reason::CF_CHLAUTH_TYPE_ERROR, "TYPE(ALL) is only for DISPLAY.".into());
    };
    let mut rule = Object::new(Kind::ChannelRule, "");
    for (id, value) in arguments.given.iter().filter(|&(id, _)| id != MQIACF_ACTION) {
        let parameter = arguments.parameter(id);
        if !form.has(id) && *value != parameter.default {
            let word = arguments.parameter(TYPE).word(rule_type).unwrap_or_default();
            let problem = format!("A rule of TYPE({word}) takes no {}.", parameter.keyword);
            return refuse(Reason::CF_WRONG_CHLAUTH_TYPE, problem);
        }
        rule.set(id, value.clone());
    }
    let required = arguments.parameter(form.required());
    let is_stored = matches!(action, MQACT_ADD | MQACT_REPLACE);
    let source = matches!(form, Form::Map(_) if is_stored).then(|| rule.int(MQIACH_USER_SOURCE));
    if action != MQACT_REMOVEALL && *rule.value(required) == required.default {
        return Err(Failure::Missing(required));
    } else if rule.text(PROFILE).is_empty()
        || rule_type == MQCAUT_BLOCKADDR && rule.text(PROFILE) != "*"
    {
        let problem = "A rule needs a channel's name, and one of TYPE(BLOCKADDR) needs '*'.".into();
        return refuse(Reason::CF_CHLAUTH_NAME_ERROR, problem);
    } else if source
        .is_some_and(|source| (source == MQUSRC_MAP) == rule.text(MQCACH_MCA_USER_ID).is_empty())
    {
        let problem =
            "USERSRC(MAP), which is the default, needs an MCAUSER, and no other takes one.";
        return refuse(Reason::CF_CHLAUTH_USERSRC_ERROR, problem.into());
    } else if source.is_some_and(|source| source != MQUSRC_NOACCESS)
        && rule.int(MQIACH_WARNING) == MQWARN_YES
    {
        let problem = "WARN(YES) is for a rule that blocks, such as USERSRC(NOACCESS).".into();
        return refuse(Reason::CF_CHLAUTH_WARN_ERROR, problem);
    }
    rule.name = prefix(&rule);
    if let Form::Map(key) = form {
        rule.name += &key.iter().map(|&id| rule.text(id)).collect::<Vec<_>>().join("\n");
    }
    Ok((rule, form))
}

/// The start of a rule's name. Names are part of the disk format.
fn prefix(rule: &Object) -> String {
    format!("{}\n{}\n", rule.text(PROFILE), rule.int(TYPE))
}

/// Adds to or takes from what a blocking rule lists. A rule that lists nothing goes.
fn change_list(
    engine: &mut Engine,
    now: Time,
    rule: Object,
    list: i32,
    given: &[String],
    add: bool,
) -> Result<(), Failure> {
    let mut items = rule.texts(list).to_vec();
    if !add && given.iter().any(|item| !items.contains(item)) {
        return Err(not_found());
    }
    items.retain(|item| !given.contains(item));
    items.extend(given.iter().filter(|_| add).cloned());
    if items.is_empty() {
        return definitions::remove(engine, now, Namespace::ChannelRule, &rule.name, false);
    }
    let (attribute, items) =
        (rule.kind.attribute(list).expect("a rule has it"), Value::Texts(items));
    attribute.check(&items).map_err(|invalid| Failure::Value { attribute, invalid })?;
    definitions::keep(engine, now, rule.with(list, items), false)
}

fn remove_all(engine: &mut Engine, now: Time, like: &Object) -> Result<(), Failure> {
    let rules: Vec<_> = engine.objects(Namespace::ChannelRule, &prefix(like)).cloned().collect();
    if rules.is_empty() {
        return Err(not_found());
    }
    (rules.iter()).try_for_each(|rule| {
        definitions::remove(engine, now, Namespace::ChannelRule, &rule.name, false)
    })
}

fn not_found() -> Failure {
    Failure::NoStatus {
        message: "AMQ8884E: Channel authentication record not found.",
        reason: Reason::CF_CHLAUTH_NOT_FOUND,
    }
}
