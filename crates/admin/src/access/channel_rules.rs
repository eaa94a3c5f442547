//! CHLAUTH: who may use a channel, and as which user.

use std::sync::Arc;

use engine::{Engine, Time, profile};
use mqi::{Reason, consts::*};
use objects::{AddressPattern, Attribute, Kind, Namespace, Object, Value};

use super::screening::{Applicant, Rules};
use crate::{
    Arguments, Failure, Host, Outcome, Query, Row, definitions,
    mqsc::{self, quote},
};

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
    Ok(Outcome::done(8877, "Channel authentication record set."))
}

pub(crate) fn rows(host: &dyn Host, query: &Query) -> Result<Vec<Row>, Failure> {
    let (wanted, matching) = (query.pattern.as_str(), query.selector(MQIACH_MATCH));
    let rules: Vec<_> =
        host.engine(|engine, _| engine.objects(Namespace::ChannelRule, "").cloned().collect());
    let is_named = |rule: &&Arc<Object>| match matching {
        Some(MQMATCH_EXACT) => rule.text(PROFILE) == wanted,
        Some(MQMATCH_ALL) => profile::fits(rule.text(PROFILE), wanted),
        _ => profile::fits(wanted, rule.text(PROFILE)),
    };
    Ok(rules.iter().filter(is_named).map(|rule| row(rule, |_| true)).collect())
}

/// MATCH(RUNCHECK): the record that would decide for the caller that the query describes.
pub(crate) fn run_check(host: &dyn Host, query: &Query) -> Result<Outcome, Failure> {
    let given = |id| {
        if let Some(Value::Text(text)) = query.selectors.get(&id) {
            Some(text.as_str())
        } else {
            None
        }
    };
    let (user, queue_manager) = (given(MQCACH_CLIENT_USER_ID), given(MQCA_REMOTE_Q_MGR_NAME));
    let Some(place) = given(ADDRESS).filter(|_| {
        user.is_some() != queue_manager.is_some() && !profile::is_generic(&query.pattern)
    }) else {
        let problem =
            "MATCH(RUNCHECK) needs a channel's name, an ADDRESS, and either CLNTUSER or QMNAME."
                .into();
        return Err(Failure::Definition { reason: Reason::CF_CHLAUTH_RUNCHECK_ERROR, problem });
    };
    let address = place.parse().ok();
    let certificate = given(MQCACH_SSL_PEER_NAME)
        .map(|subject| (subject, given(MQCA_SSL_CERT_ISSUER_NAME).unwrap_or_default()));
    let applicant = Applicant {
        address,
        host: address.is_none().then_some(place),
        user,
        queue_manager,
        certificate,
    };
    let (rules, blocker, channel) = host.engine(|engine, _| {
        let blocker = address.and_then(|address| Rules::blocking_address(engine, address));
        (
            Rules::for_channel(engine, &query.pattern),
            blocker,
            engine.object(Namespace::Channel, &query.pattern).cloned(),
        )
    });
    let mapping = rules.mapping(&applicant).1;
    let source = mapping.map_or(MQUSRC_CHANNEL, |rule| rule.int(MQIACH_USER_SOURCE));
    let users = [mapping.filter(|_| source == MQUSRC_MAP), channel.as_ref()]
        .map(|found| found.map(|one| one.text(MQCACH_MCA_USER_ID)));
    let runs_as =
        users.into_iter().chain([user]).flatten().find(|user| !user.is_empty()).unwrap_or_default();
    let who = host
        .principal(runs_as)
        .map_err(|problem| Failure::Definition { reason: Reason::CF_UNKNOWN_USER_ID, problem })?;
    let blockers =
        [blocker.as_ref(), rules.blocking_user(&who).filter(|_| source != MQUSRC_NOACCESS)];
    let blocker = blockers.into_iter().flatten().find(|rule| rule.int(MQIACH_WARNING) == MQWARN_NO);
    Ok(match blocker.or(mapping) {
        Some(rule) => Outcome::Found {
            subject: query.subject,
            rows: vec![row(rule, |attribute| query.shows(attribute))],
        },
        None => Outcome::done(
            9783,
            format_args!(
                "No rule applies. If it is let in, the caller will run as {}.",
                quote(runs_as)
            ),
        ),
    })
}

/// What a rule matches and does, as MQSC says it.
pub fn describe_rule(rule: &Object) -> String {
    let is_telling = |row: &Attribute| {
        SHOWN.contains(&row.id)
            && (row.id == TYPE || row.id == MQIACH_USER_SOURCE || *rule.value(row) != row.default)
    };
    format!("CHLAUTH({}) {}", quote(rule.text(PROFILE)), mqsc::settings(&row(rule, is_telling)))
}

/// The command that removes a mapping rule.
pub fn removal_of_rule(rule: &Object) -> String {
    let key = if let Some(Form::Map(key)) = Form::of(rule.int(TYPE)) { key } else { &[] };
    let is_key = |row: &Attribute| {
        row.id == TYPE || key.contains(&row.id) && *rule.value(row) != row.default
    };
    format!(
        "SET CHLAUTH({}) {} ACTION(REMOVE)",
        quote(rule.text(PROFILE)),
        mqsc::settings(&row(rule, is_key))
    )
}

/// Those of the `wanted` attributes that a rule of its type has.
fn row(rule: &Object, wanted: impl Fn(&Attribute) -> bool) -> Row {
    let (form, maps_user) = (Form::of(rule.int(TYPE)), rule.int(MQIACH_USER_SOURCE) == MQUSRC_MAP);
    let values = (Kind::ChannelRule.attributes().iter())
        .filter(|row| {
            form.is_some_and(|form| form.has(row.id)) && (row.id != MQCACH_MCA_USER_ID || maps_user)
        })
        .filter(|row| wanted(row))
        .map(|attribute| (attribute, rule.value(attribute).clone()));
    Row { values: values.collect(), handles: Vec::new() }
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
    let is_host =
        |text: &String| matches!(AddressPattern::parse(text), Ok(AddressPattern::Host(_)));
    if rule.texts(MQCACH_CONNECTION_NAME_LIST).iter().any(is_host) {
        let problem =
            "ADDRLIST takes only addresses. To block a host by name, use TYPE(ADDRESSMAP).".into();
        return refuse(Reason::CF_ADDRESS_ERROR, problem);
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
