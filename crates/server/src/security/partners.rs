//! Decides whom a channel from another queue manager runs as: by its rules and its MCAUSER.

use std::net::IpAddr;

use admin::{Applicant, describe_rule};
use engine::Principal;
use mqi::consts::*;
use objects::Object;

use super::{
    Certificate, Denial,
    login::{Policy, failed, host_name, warn},
    remedies,
};
use crate::hub::Hub;

/// Applies a channel's rules to a caller. Returns `None` if neither they nor it name a user.
pub(crate) async fn admit_partner(
    hub: &Hub,
    channel: &Object,
    (queue_manager, address): (&str, IpAddr),
    certificate: Option<Certificate>,
) -> Result<Option<Principal>, Denial> {
    let policy = Policy::read(hub, Some(channel))?;
    let host = match policy.looks_up_hosts && policy.rules.name_hosts() {
        true => host_name(address).await?,
        false => None,
    };
    let (warnings, rule) = policy.rules.mapping(&Applicant {
        address: Some(address),
        host: host.as_deref(),
        user: None,
        queue_manager: Some(queue_manager),
        certificate: certificate.as_ref().map(|names| (&*names.subject, &*names.issuer)),
    });
    warnings.into_iter().for_each(|rule| warn(hub, "AMQ9787W", channel, address, rule));
    match rule.map(|rule| (rule, rule.int(MQIACH_USER_SOURCE))) {
        Some((rule, MQUSRC_NOACCESS)) if rule.int(MQIACF_CHLAUTH_TYPE) == MQCAUT_QMGRMAP => {
            let cause = format_args!("it is blocked by {}", describe_rule(rule));
            Err(Denial::new("AMQ9777E", cause).advise(admin::removal_of_rule(rule)))
        }
        Some((rule, MQUSRC_NOACCESS)) => {
            Err(remedies::no_access(rule, &channel.name, address, false))
        }
        Some((rule, MQUSRC_MAP)) => {
            principal(hub, &policy, rule.text(MQCACH_MCA_USER_ID)).await.map(Some)
        }
        _ => own_user(hub, channel).await,
    }
}

/// The user in a channel's MCAUSER, if it has one.
pub(crate) async fn own_user(hub: &Hub, channel: &Object) -> Result<Option<Principal>, Denial> {
    match channel.text(MQCACH_MCA_USER_ID) {
        "" => Ok(None),
        user => principal(hub, &Policy::read(hub, None)?, user).await.map(Some),
    }
}

async fn principal(hub: &Hub, policy: &Policy, user: &str) -> Result<Principal, Denial> {
    let groups = hub.security.directory.groups(policy.passwords.as_deref(), user).await;
    Ok(hub.security.principal(user.to_owned(), groups.map_err(failed)?))
}
