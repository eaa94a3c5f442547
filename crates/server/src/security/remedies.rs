//! Puts refusals into words, each with the narrowest MQSC that would allow what was refused.

use std::net::IpAddr;

use admin::{PRIVILEGED_USERS, describe_rule, mqsc::quote, removal_of_rule};
use engine::{Engine, Principal, Refusal, profile};
use mqi::consts::*;
use objects::{Kind, Namespace, Object, is_valid_name};

use super::Denial;
use crate::hub::Hub;

/// Names are compared with at most this many others, since the engine is locked meanwhile.
const NAMES_COMPARED: usize = 2000;

/// A stand-in for a user that is not privileged.
const ORDINARY_USER: &str = "app";

impl Hub {
    /// Explains a call or a command that lacked a right.
    pub(crate) fn refuse_call(&self, refusal: &Refusal) {
        let Refusal { caller, user, object_type, profile, topic, missing } = refusal;
        let type_row = Kind::Authority.attribute(MQIACF_OBJECT_TYPE);
        let type_word = type_row.and_then(|row| row.word(*object_type)).unwrap_or("QMGR");
        let rights = missing.words().join(",");
        let object = match (topic, profile.as_str()) {
            (Some(topic), _) => format!("the topic {topic:?}"),
            (None, profile::SELF) if *object_type == MQOT_Q_MGR => "the queue manager".to_owned(),
            (None, profile::CLASS) => format!("the type {type_word}"),
            (None, name) => format!("{type_word} {name:?}"),
        };
        let mut denial =
            Denial::new("AMQ8077W", format_args!("user {user:?} lacks {rights} on {object}"));
        let misspelt = self.call(|engine, _| {
            let mut entities = (engine.objects(Namespace::Authority, "").take(NAMES_COMPARED))
                .map(|record| record.text(MQCACF_ENTITY_NAME));
            entities
                .find(|entity| entity != user && entity.eq_ignore_ascii_case(user))
                .map(str::to_owned)
        });
        if let Some(entity) = misspelt {
            denial = denial.advise(format_args!(
                "There are records for {entity:?}, which differs only in case."
            ));
        }
        let mut profile = profile.clone();
        // The base topic's rights are on every topic, so one object for this topic is narrower.
        if let Some(topic) = topic.as_ref().filter(|_| profile == "SYSTEM.BASE.TOPIC") {
            let root: Vec<_> =
                topic.split('/').take_while(|level| !matches!(*level, "#" | "+")).collect();
            let (name, root) = (root.join(".").to_ascii_uppercase(), root.join("/"));
            if !root.is_empty() {
                profile = self.call(|engine, _| unused_topic_name(engine, name));
                denial = denial.advise(format_args!(
                    "DEFINE TOPIC({}) TOPICSTR({})",
                    quote(&profile),
                    quote(&root)
                ));
            }
        }
        let named = if *object_type == MQOT_Q_MGR {
            String::new()
        } else {
            format!(" PROFILE({})", quote(&profile))
        };
        // A new record is more specific than a generic one, and would hide the rights that it gives.
        let held = self.call(|engine, _| engine.own_rights(user, *object_type, &profile));
        let rights = (*missing | held).words().join(",");
        let grant = format!(
            "SET AUTHREC{named} OBJTYPE({type_word}) PRINCIPAL({}) AUTHADD({rights})",
            quote(user)
        );
        self.refuse(&caller.standing, denial.advise(grant));
    }
}

/// Explains a name that was not found, if it differs from one only in case.
pub(crate) fn other_case(engine: &Engine, namespace: Namespace, name: &str) -> Option<Denial> {
    let first = name.get(..1)?;
    let starts = [first.to_ascii_uppercase(), first.to_ascii_lowercase()];
    let mut alike =
        starts.iter().flat_map(|start| engine.objects(namespace, start).take(NAMES_COMPARED));
    let found =
        &alike.find(|object| object.name != name && object.name.eq_ignore_ascii_case(name))?.name;
    let cause = format_args!("there is no {name:?}, and {found:?} differs from it only in case");
    let advice = "Use that spelling. MQSC puts a name in capitals unless it is in single quotes.";
    Some(
        Denial::new(if namespace == Namespace::Channel { "AMQ9519E" } else { "AMQ8147E" }, cause)
            .advise(advice),
    )
}

/// `wanted`, unless a right on that name might reach another topic than the one that it is for.
fn unused_topic_name(engine: &Engine, wanted: String) -> String {
    let is_fit = |name: &String| {
        is_valid_name(name, MQ_TOPIC_NAME_LENGTH as usize)
            && !name.starts_with("SYSTEM.")
            && engine.object(Namespace::Topic, name).is_none()
    };
    let others = (1..).map(|number| format!("NEW.TOPIC.{number}"));
    [wanted].into_iter().chain(others).find(is_fit).expect("the numbers do not end")
}

pub(crate) fn blocked_address(rule: &Object) -> Denial {
    Denial::new("AMQ9775E", format_args!("its address is blocked by {}", describe_rule(rule)))
        .advise("Take the address out of that list, with ACTION(REMOVE).")
}

pub(super) fn no_access(
    rule: &Object,
    channel: &str,
    address: IpAddr,
    has_password: bool,
) -> Denial {
    let denial = Denial::new("AMQ9777E", format_args!("it is blocked by {}", describe_rule(rule)));
    let is_outranked = rule.text(MQCACH_CHANNEL_NAME) != channel
        || rule.int(MQIACF_CHLAUTH_TYPE) == MQCAUT_ADDRESSMAP;
    if !is_outranked {
        return denial.advise(removal_of_rule(rule));
    }
    let check = if has_password { " CHCKCLNT(REQUIRED)" } else { "" };
    denial.advise(format_args!(
        "SET CHLAUTH({}) TYPE(ADDRESSMAP) ADDRESS('{address}') USERSRC(CHANNEL){check} ACTION(REPLACE)",
        quote(channel)
    ))
}

pub(super) fn blocked_user(rule: &Object, channel: &str, who: &Principal) -> Denial {
    let user = &who.user;
    let privileged = if who.is_privileged() { ", who is privileged," } else { "" };
    let cause = format_args!("user {user:?}{privileged} is blocked by {}", describe_rule(rule));
    let is_kept =
        |listed: &&String| *listed != user && !(who.is_privileged() && *listed == PRIVILEGED_USERS);
    let others: Vec<_> = rule
        .texts(MQCACH_MCA_USER_ID_LIST)
        .iter()
        .filter(is_kept)
        .map(|other| quote(other))
        .collect();
    let others = if others.is_empty() { quote("nobody") } else { others.join(",") };
    Denial::new("AMQ9776E", cause).advise(format_args!(
        "SET CHLAUTH({}) TYPE(BLOCKUSER) USERLIST({others}) ACTION(REPLACE)",
        quote(channel)
    ))
}

/// `who` is the user that the caller claimed to be.
pub(super) fn unproved(channel: &str, address: IpAddr, who: &Principal) -> Denial {
    let runs_as =
        if who.is_privileged() || who.user.is_empty() { ORDINARY_USER } else { &who.user };
    let matched = match who.user.as_str() {
        "" => "TYPE(ADDRESSMAP)".to_owned(),
        user => format!("TYPE(USERMAP) CLNTUSER({})", quote(user)),
    };
    Denial::new("AMQ5540E", "it gave no password, and neither an MCAUSER nor a rule says who it is")
        .advise("Send the password of a user that `quaymaster user add` has made. Or, to trust that address:")
        .advise(format_args!(
            "SET CHLAUTH({}) {matched} ADDRESS('{address}') USERSRC(MAP) MCAUSER({}) ACTION(REPLACE)",
            quote(channel),
            quote(runs_as)
        ))
}

pub(super) fn unreadable() -> Denial {
    Denial::new("AMQ5534E", "its password came without TLS, scrambled in a way that only IBM can read")
        .advise("Use TLS: give the channel an SSLCIPH, such as ANY_TLS12_OR_HIGHER, and the client a cipher suite.")
        .advise("Or let passwords cross the network in clear: add PasswordProtection=optional to the Channels stanza of qm.ini, and restart.")
}
