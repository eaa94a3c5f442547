//! Decides whom a connection runs as: by its password, its channel and the channel's rules.

use std::{net::IpAddr, sync::Arc, time::Duration};

use admin::{Applicant, Rules, describe_rule, mqsc::quote};
use engine::Principal;
use login::{Account, Proof, Refused};
use mqi::consts::*;
use objects::{Kind, Namespace, Object};
use tokio::{
    task::spawn_blocking,
    time::{sleep, timeout},
};

use super::{Denial, remedies};
use crate::{hub::Hub, link::Peer};

const HOST_LOOKUP_TIMEOUT: Duration = Duration::from_secs(5);

/// One MQCONN, and what its socket has shown.
pub(crate) struct Attempt {
    pub(crate) peer: Peer,
    /// `None` for a local caller.
    pub(crate) channel: Option<Arc<Object>>,
    /// The user that the client says that it is.
    pub(crate) claimed: String,
    pub(crate) offer: Offer,
    pub(crate) certificate: Option<Certificate>,
}

/// What a client has sent to prove who it is.
pub(crate) enum Offer {
    Nothing,
    Readable(Proof),
    /// IBM's clients scramble a password, unless they are brought not to.
    Scrambled,
}

/// The names in a certificate that the TLS handshake has verified, as RFC 2253 writes them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Certificate {
    pub(crate) subject: String,
    pub(crate) issuer: String,
}

/// Whom a connection runs as.
pub(crate) struct Admitted {
    pub(crate) principal: Principal,
    /// How that was decided.
    pub(crate) grounds: String,
}

/// The queue manager's settings, read once for each attempt.
pub(super) struct Policy {
    /// The AUTHINFO that CONNAUTH names.
    pub(super) passwords: Option<Arc<Object>>,
    pub(super) rules: Rules,
    has_rules: bool,
    pub(super) looks_up_hosts: bool,
}

/// It takes as long as a password check does, and FAILDLAY more if that fails.
pub(crate) async fn log_in(hub: &Hub, attempt: &Attempt) -> Result<Admitted, Denial> {
    let policy = Policy::read(hub, attempt.channel.as_deref())?;
    match (attempt.peer, &attempt.channel) {
        (Peer::Tcp(address), Some(channel)) => {
            by_channel(hub, &policy, attempt, channel, address.ip()).await
        }
        (Peer::Local { user, .. }, _) => local(hub, &policy, attempt, user).await,
        (Peer::Tcp(_), None) => unreachable!("a socket has a channel once it has negotiated"),
    }
}

/// The web server always checks a proof, whatever CHCKCLNT says. A user who is listed with no
/// password has none to give.
pub(crate) async fn log_in_to_web(hub: &Hub, proof: &Proof) -> Result<Principal, Denial> {
    let passwords = Policy::read(hub, None)?.passwords;
    let passwords = passwords.unwrap_or_else(|| Object::new(Kind::OsPasswords, "").into());
    let denial = match hub.security.directory.verify(&passwords, proof).await {
        Ok(Some(account)) => return Ok(hub.security.principal(account.user, account.groups)),
        Ok(None) => {
            Denial::new("AMQ5534E", "the user has no password, and the web server needs one")
                .advise("Give it one with `quaymaster user add`.")
        }
        Err(refused) => failed(refused),
    };
    sleep(Duration::from_secs(passwords.int(MQIA_AUTHENTICATION_FAIL_DELAY) as u64)).await;
    Err(denial)
}

/// A user whom a certificate has proved.
pub(crate) async fn user_of_web(hub: &Hub, user: String) -> Result<Principal, Denial> {
    let passwords = Policy::read(hub, None)?.passwords;
    let groups =
        hub.security.directory.groups(passwords.as_deref(), &user).await.map_err(failed)?;
    Ok(hub.security.principal(user, groups))
}

async fn local(
    hub: &Hub,
    policy: &Policy,
    attempt: &Attempt,
    uid: u32,
) -> Result<Admitted, Denial> {
    let check = policy.check(MQIA_CHECK_LOCAL_BINDING);
    let proved = prove(hub, policy, attempt, check).await?;
    let has_proof = proved.is_some();
    let (account, grounds) = match proved.filter(|_| policy.adopts()) {
        Some(account) => (account, "by its password"),
        None => (hub.security.directory.local_account(uid).await, "by its account"),
    };
    let principal = hub.security.principal(account.user, account.groups);
    if !has_proof && is_required(check, &principal) {
        return Err(policy.password_needed("CHCKLOCL", &principal));
    }
    Ok(Admitted { principal, grounds: grounds.to_owned() })
}

async fn by_channel(
    hub: &Hub,
    policy: &Policy,
    attempt: &Attempt,
    channel: &Object,
    address: IpAddr,
) -> Result<Admitted, Denial> {
    let check = policy.check(MQIA_CHECK_CLIENT_BINDING);
    let host = match policy.looks_up_hosts && policy.rules.name_hosts() {
        true => host_name(address).await?,
        false => None,
    };
    let certificate = attempt.certificate.as_ref().map(|names| (&*names.subject, &*names.issuer));
    let applicant = Applicant {
        address: Some(address),
        host: host.as_deref(),
        user: None,
        queue_manager: None,
        certificate,
    };
    let no_access = |rule: &Object| {
        let has_proof = !matches!(attempt.offer, Offer::Nothing);
        advised(hub, remedies::no_access(rule, &channel.name, address, has_proof))
    };
    // A caller that is blocked whoever it is may not even try a password.
    if let Some(rule) = policy.rules.blocking_everyone(&applicant) {
        return Err(no_access(rule));
    }
    let proved = prove(hub, policy, attempt, check).await?;
    let adopted = proved.as_ref().filter(|_| policy.adopts()).map(|account| &*account.user);
    let (warnings, rule) =
        policy.rules.mapping(&Applicant { user: adopted.or(Some(&attempt.claimed)), ..applicant });
    warnings.into_iter().for_each(|rule| warn(hub, "AMQ9787W", channel, address, rule));
    let source = rule.map_or(MQUSRC_CHANNEL, |rule| rule.int(MQIACH_USER_SOURCE));
    let own_user = Some(channel.text(MQCACH_MCA_USER_ID)).filter(|user| !user.is_empty());
    let (user, how) = match (rule, adopted, own_user, &proved) {
        (Some(rule), ..) if source == MQUSRC_NOACCESS => return Err(no_access(rule)),
        (Some(rule), ..) if source == MQUSRC_MAP => {
            (rule.text(MQCACH_MCA_USER_ID), "by the rule's MCAUSER")
        }
        (_, Some(user), ..) => (user, "by its password"),
        (_, _, Some(user), _) => (user, "by the channel's MCAUSER"),
        // Even with ADOPTCTX(NO), a name that was proved beats one that was only claimed.
        (.., Some(account)) => (&*account.user, "by its password"),
        _ if policy.has_rules && check != MQCHK_NONE => {
            return Err(remedies::unproved(
                &channel.name,
                address,
                &hub.security.alternate(&attempt.claimed),
            ));
        }
        _ => (&*attempt.claimed, "by its own claim"),
    };
    let groups = match proved.as_ref().filter(|account| account.user == user) {
        Some(account) => account.groups.clone(),
        None => hub
            .security
            .directory
            .groups(policy.passwords.as_deref(), user)
            .await
            .map_err(failed)?,
    };
    let principal = hub.security.principal(user.to_owned(), groups);
    match policy.rules.blocking_user(&principal) {
        Some(blocker) if blocker.int(MQIACH_WARNING) == MQWARN_YES => {
            warn(hub, "AMQ9786W", channel, address, blocker)
        }
        Some(blocker) => return Err(remedies::blocked_user(blocker, &channel.name, &principal)),
        None => {}
    }
    if proved.is_none() {
        if let Some(rule) =
            rule.filter(|rule| is_required(rule.int(MQIA_CHECK_CLIENT_BINDING), &principal))
        {
            let advice = match check {
                MQCHK_NONE => "No password is checked while CONNAUTH is off, so turn that on.",
                _ => "Send a user and a password.",
            };
            return Err(Denial::new(
                "AMQ9791E",
                format_args!("a password is required by {}", describe_rule(rule)),
            )
            .advise(advice));
        } else if is_required(check, &principal) {
            return Err(policy.password_needed("CHCKCLNT", &principal));
        }
    }
    let under = rule.map(|rule| format!(", under {}", describe_rule(rule))).unwrap_or_default();
    Ok(Admitted { principal, grounds: format!("{how}{under}") })
}

/// The account that the client's password or token proves, if it sent one and they are checked.
async fn prove(
    hub: &Hub,
    policy: &Policy,
    attempt: &Attempt,
    check: i32,
) -> Result<Option<Account>, Denial> {
    let Some(passwords) = policy.passwords.as_ref().filter(|_| check != MQCHK_NONE) else {
        return Ok(None);
    };
    let refused = match &attempt.offer {
        Offer::Nothing => return Ok(None),
        Offer::Scrambled => return Err(advised(hub, remedies::unreadable())),
        Offer::Readable(proof) => match hub.security.directory.verify(passwords, proof).await {
            Ok(account) => return Ok(account),
            Err(refused) => refused,
        },
    };
    sleep(Duration::from_secs(passwords.int(MQIA_AUTHENTICATION_FAIL_DELAY) as u64)).await;
    Err(failed(refused))
}

pub(super) fn failed(Refused { cause, remedy }: Refused) -> Denial {
    Denial::new("AMQ5534E", cause.trim_end_matches('.')).advise(remedy)
}

fn advised(hub: &Hub, denial: Denial) -> Denial {
    hub.security.settings.advice_for_strangers.iter().fold(denial, Denial::advise)
}

fn is_required(check: i32, who: &Principal) -> bool {
    check == MQCHK_REQUIRED || check == MQCHK_REQUIRED_ADMIN && who.is_privileged()
}

pub(super) fn warn(hub: &Hub, id: &str, channel: &Object, address: IpAddr, rule: &Object) {
    let (channel, rule) = (&channel.name, describe_rule(rule));
    hub.log.write(
        id,
        format_args!("{address} on channel {channel:?} would have been blocked by {rule}."),
    );
}

/// Anybody can give their own address any name, so the name counts only if it leads back there.
pub(super) async fn host_name(address: IpAddr) -> Result<Option<String>, Denial> {
    let lookup = spawn_blocking(move || {
        let name = dns_lookup::lookup_addr(&address).ok()?;
        dns_lookup::lookup_host(&name).ok()?.any(|found| found == address).then_some(name)
    });
    timeout(HOST_LOOKUP_TIMEOUT, lookup).await.ok().and_then(Result::ok).ok_or_else(|| {
        Denial::new(
            "AMQ9788E",
            "a rule names hosts, and the lookup of this one's name took too long",
        )
        .advise("Mend the name service, or give addresses in the channel's rules.")
    })
}

impl Policy {
    pub(super) fn read(hub: &Hub, channel: Option<&Object>) -> Result<Self, Denial> {
        hub.call(|engine, _| {
            let own = engine.queue_manager();
            let name = own.text(MQCA_CONN_AUTH);
            let passwords = engine.object(Namespace::AuthInfo, name);
            let passwords = passwords
                .filter(|found| matches!(found.kind, Kind::OsPasswords | Kind::LdapPasswords));
            if passwords.is_none() && !name.is_empty() {
                return Err(Denial::new(
                    "AMQ5529E",
                    format_args!("CONNAUTH names {name}, which is no AUTHINFO for passwords"),
                )
                .advise(format_args!("DEFINE AUTHINFO({}) AUTHTYPE(IDPWOS)", quote(name))));
            }
            Ok(Self {
                passwords: passwords.cloned(),
                rules: channel
                    .map(|channel| Rules::for_channel(engine, &channel.name))
                    .unwrap_or_default(),
                has_rules: own.int(MQIA_CHLAUTH_RECORDS) == MQCHLA_ENABLED,
                looks_up_hosts: own.int(MQIA_REVERSE_DNS_LOOKUP) == MQRDNS_ENABLED,
            })
        })
    }

    /// CHCKCLNT or CHCKLOCL.
    fn check(&self, id: i32) -> i32 {
        self.passwords.as_ref().map_or(MQCHK_NONE, |passwords| passwords.int(id))
    }

    fn adopts(&self) -> bool {
        self.passwords
            .as_ref()
            .is_some_and(|passwords| passwords.int(MQIA_ADOPT_CONTEXT) == MQADPCTX_YES)
    }

    fn password_needed(&self, keyword: &str, who: &Principal) -> Denial {
        let (name, kind) =
            self.passwords.as_ref().map_or(("", ""), |found| (&found.name, found.kind.keyword()));
        Denial::new(
            "AMQ5540E",
            format_args!(
                "user {:?} needs a password, by the {keyword} of AUTHINFO({name})",
                who.user
            ),
        )
        .advise("Send a user and a password. Or, to ask nobody for one:")
        .advise(format_args!(
            "ALTER AUTHINFO({}) AUTHTYPE({kind}) {keyword}(OPTIONAL)",
            quote(name)
        ))
    }
}
