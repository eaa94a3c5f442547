//! Which channel authentication record applies to a caller. The server and MATCH(RUNCHECK) both
//! ask here.

use std::{cmp::Reverse, net::IpAddr, sync::Arc};

use engine::{Engine, Principal, profile};
use mqi::consts::*;
use objects::{AddressPattern, Namespace, Object, PeerName};

/// In USERLIST, every privileged user.
pub const PRIVILEGED_USERS: &str = "*MQADMIN";

/// The records that can apply to one channel. There are none while CHLAUTH is disabled.
#[derive(Clone, Debug, Default)]
pub struct Rules(Vec<Arc<Object>>);

/// What is known of a caller.
#[derive(Clone, Debug)]
pub struct Applicant<'a> {
    /// Where it is.
    pub address: Option<IpAddr>,
    /// Its host's name, if that was looked up.
    pub host: Option<&'a str>,
    /// The user that a client has proved or claimed to be.
    pub user: Option<&'a str>,
    /// The name of a calling queue manager.
    pub queue_manager: Option<&'a str>,
    /// Its certificate's subject and issuer.
    pub certificate: Option<(&'a str, &'a str)>,
}

impl Rules {
    /// Those in force for a channel.
    pub fn for_channel(engine: &Engine, channel: &str) -> Self {
        let is_enabled = engine.queue_manager().int(MQIA_CHLAUTH_RECORDS) == MQCHLA_ENABLED;
        let all = engine.objects(Namespace::ChannelRule, "").take_while(|_| is_enabled);
        Self(
            all.filter(|rule| profile::fits(rule.text(MQCACH_CHANNEL_NAME), channel))
                .cloned()
                .collect(),
        )
    }

    /// The BLOCKADDR record that lists an address. It applies before the channel is known.
    pub fn blocking_address(engine: &Engine, address: IpAddr) -> Option<Arc<Object>> {
        let is_enabled = engine.queue_manager().int(MQIA_CHLAUTH_RECORDS) == MQCHLA_ENABLED;
        let lists = |text: &String| {
            AddressPattern::parse(text).is_ok_and(|pattern| pattern.matches(address))
        };
        (engine.objects(Namespace::ChannelRule, "*\n").filter(|_| is_enabled))
            .find(|rule| rule.texts(MQCACH_CONNECTION_NAME_LIST).iter().any(lists))
            .cloned()
    }

    /// Whether any of them names a host, so that the caller's name must be looked up.
    pub fn name_hosts(&self) -> bool {
        self.0.iter().any(|rule| matches!(address(rule), Some(AddressPattern::Host(_))))
    }

    /// The one mapping rule that applies, and before it those with WARN(YES) that would have.
    ///
    /// The best profile wins; then SSLPEERMAP, USERMAP or QMGRMAP, and ADDRESSMAP in that order; then
    /// the most specific value.
    pub fn mapping(&self, applicant: &Applicant) -> (Vec<&Arc<Object>>, Option<&Arc<Object>>) {
        let mut ranked: Vec<_> = (self.0.iter())
            .filter_map(|rule| Some((Reverse((profile_rank(rule), fit(rule, applicant)?)), rule)))
            .collect();
        ranked.sort_by(|left, right| left.0.cmp(&right.0));
        let mut rules: Vec<_> = ranked.into_iter().map(|(_, rule)| rule).collect();
        let first = rules.iter().position(|rule| rule.int(MQIACH_WARNING) != MQWARN_YES);
        let applied = first.map(|first| rules[first]);
        rules.truncate(first.unwrap_or(rules.len()));
        (rules, applied)
    }

    /// The rule that refuses the applicant, if no choice of user could bring another to apply.
    pub fn blocking_everyone(&self, applicant: &Applicant) -> Option<&Arc<Object>> {
        let rule = self
            .mapping(applicant)
            .1
            .filter(|rule| rule.int(MQIACH_USER_SOURCE) == MQUSRC_NOACCESS)?;
        let is_rival = |other: &Arc<Object>| {
            other.int(MQIACF_CHLAUTH_TYPE) == MQCAUT_USERMAP
                && profile_rank(other) >= profile_rank(rule)
        };
        (!self.0.iter().any(is_rival)).then_some(rule)
    }

    /// The BLOCKUSER record that lists a user. Only that of the best profile counts.
    pub fn blocking_user(&self, who: &Principal) -> Option<&Arc<Object>> {
        let blockers =
            self.0.iter().filter(|rule| rule.int(MQIACF_CHLAUTH_TYPE) == MQCAUT_BLOCKUSER);
        let lists =
            |user: &String| *user == who.user || user == PRIVILEGED_USERS && who.is_privileged();
        blockers
            .max_by_key(|rule| profile_rank(rule))
            .filter(|rule| rule.texts(MQCACH_MCA_USER_ID_LIST).iter().any(lists))
    }
}

/// Greater for the more specific profile.
fn profile_rank(rule: &Object) -> (bool, Reverse<Vec<u8>>) {
    let name = rule.text(MQCACH_CHANNEL_NAME);
    (!profile::is_generic(name), Reverse(profile::vagueness(name)))
}

fn address(rule: &Object) -> Option<AddressPattern> {
    AddressPattern::parse(rule.text(MQCACH_CONNECTION_NAME)).ok()
}

/// How specific a mapping rule is, if it fits the applicant.
fn fit(rule: &Object, applicant: &Applicant) -> Option<impl Ord + use<>> {
    let place = address(rule)?;
    let is_there = match &place {
        AddressPattern::Any => true,
        AddressPattern::Host(name) => {
            applicant.host.is_some_and(|host| profile::fits(name, &host.to_ascii_lowercase()))
        }
        numbers => applicant.address.is_some_and(|address| numbers.matches(address)),
    };
    let (mut names, mut partner) = (Vec::new(), None);
    let rank = match rule.int(MQIACF_CHLAUTH_TYPE) {
        MQCAUT_SSLPEERMAP => {
            let (subject, issuer) = applicant.certificate?;
            for (id, name) in [(MQCACH_SSL_PEER_NAME, subject), (MQCA_SSL_CERT_ISSUER_NAME, issuer)]
            {
                let pattern = PeerName::pattern(rule.text(id)).ok()?;
                pattern
                    .matches(&PeerName::of_certificate(name))
                    .then(|| names.push(pattern.precision()))?;
            }
            3
        }
        MQCAUT_USERMAP => (applicant.user? == rule.text(MQCACH_CLIENT_USER_ID)).then_some(2)?,
        MQCAUT_QMGRMAP => {
            let pattern = rule.text(MQCA_REMOTE_Q_MGR_NAME);
            partner = Some((!profile::is_generic(pattern), Reverse(profile::vagueness(pattern))));
            profile::fits(pattern, applicant.queue_manager?).then_some(2)?
        }
        MQCAUT_ADDRESSMAP => 1,
        _ => return None,
    };
    is_there.then(|| (rank, names, partner, place.precision()))
}
