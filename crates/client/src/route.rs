//! Turns settings into the list of sockets to try.

use std::{env, fmt, path::PathBuf, time::Duration};

use discovery::{
    Address, Channel, LocalAddress, OutboundSni, RevocationChecks, RevocationSource, Tcp,
};
use mqi::{Chars, MESSAGE_BYTES_MAX, Reason, charset::Charset};
use tls::{Ciphers, RevocationSettings, Source};

use crate::{
    Event, Settings,
    error::Failure,
    local,
    settings::{Place, field},
};

const KEY_RESET_BYTES_MIN: u32 = 32 * 1024;

/// All that makes one socket what it is.
#[derive(Clone, PartialEq)]
pub(crate) struct Route {
    pub(crate) end: End,
    pub(crate) channel: Chars<20>,
    pub(crate) heartbeat_seconds: u64,
    pub(crate) message_bytes_max: usize,
    pub(crate) conversations: u32,
    pub(crate) ccsid: i32,
    pub(crate) claimed_user: String,
}

#[derive(Clone, PartialEq)]
pub(crate) enum End {
    Local(local::Door),
    Remote(Box<Remote>),
}

#[derive(Clone, PartialEq)]
pub(crate) struct Remote {
    pub(crate) address: Address,
    pub(crate) local_addresses: Vec<LocalAddress>,
    pub(crate) tcp: Tcp,
    pub(crate) keep_alive: Option<Duration>,
    pub(crate) tls: Option<Protection>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Protection {
    pub(crate) ciphers: Ciphers,
    pub(crate) store: Source,
    pub(crate) label: Option<String>,
    pub(crate) peer_name: Option<String>,
    pub(crate) sni: OutboundSni,
    pub(crate) key_reset_bytes: Option<u32>,
    pub(crate) revocation: RevocationSettings,
    /// Those of a channel table, when they need not answer.
    pub(crate) optional_responders: Vec<String>,
}

/// The channel definitions to try, in order.
pub(crate) struct Ways {
    pub(crate) channels: Vec<Channel>,
    /// The name to give in MQCONN.
    pub(crate) queue_manager: String,
    pub(crate) found: Option<discovery::Found>,
}

impl Settings {
    pub(crate) async fn ways(&self, queue_manager: Option<&str>) -> Result<Ways, Failure> {
        let configuration = &self.configuration;
        // The queue manager's own heartbeat and size then decide, since the offers always give way.
        let yielding = Channel {
            heartbeat: Duration::from_secs(1),
            message_bytes_max: MESSAGE_BYTES_MAX as u32,
            ..Channel::default()
        };
        let mut channel = match &self.place {
            Place::Discovered => {
                let found =
                    discovery::find(queue_manager.unwrap_or_default(), configuration).await?;
                let (channels, queue_manager) =
                    (found.channels.clone(), found.queue_manager.clone());
                return Ok(Ways { channels, queue_manager, found: Some(found) });
            }
            Place::Local(_) => yielding,
            Place::Channel(channel) => (**channel).clone(),
            Place::Hosts(hosts) => {
                let addresses = Address::list_with_port(hosts, configuration.tcp.default_port);
                let addresses =
                    addresses.map_err(|error| Failure::because(Reason::CD_ERROR, error))?;
                let is_secure =
                    self.security.key_store.is_some() || self.security.trust_store.is_some();
                let cipher = is_secure.then(|| "ANY_TLS12_OR_HIGHER".to_owned());
                Channel { addresses, cipher, ..yielding }
            }
        };
        channel.unsupported.extend_from_slice(&configuration.unsupported);
        let queue_manager = queue_manager.unwrap_or_default().to_owned();
        Ok(Ways { channels: vec![channel], queue_manager, found: None })
    }

    /// One for each address of `channel`.
    pub(crate) fn routes(&self, channel: &Channel) -> Result<Vec<Route>, Failure> {
        let heartbeat = self.heartbeat.unwrap_or(channel.heartbeat);
        let user = || env::var("USER").or_else(|_| env::var("LOGNAME")).unwrap_or_default();
        let ccsid = self.ccsid.or(self.configuration.ccsid).unwrap_or(Charset::LATIN_1.ccsid());
        let name = self.channel.as_ref().unwrap_or(&channel.name);
        let route = Route {
            end: End::Local(PathBuf::new().into()),
            channel: field(name, Reason::UNKNOWN_CHANNEL_NAME)?,
            heartbeat_seconds: heartbeat.as_millis().div_ceil(1000).try_into().unwrap_or(u64::MAX),
            message_bytes_max: match self
                .message_bytes_max
                .unwrap_or(channel.message_bytes_max as usize)
            {
                0 => MESSAGE_BYTES_MAX,
                bytes => bytes,
            },
            conversations: self.conversations.unwrap_or(channel.sharing_conversations),
            ccsid: ccsid.into(),
            claimed_user: self.security.claimed_user.clone().unwrap_or_else(user),
        };
        if let Place::Local(door) = &self.place {
            let (end, channel) = (End::Local(door.clone()), local::CHANNEL.into());
            return Ok(vec![Route { end, channel, conversations: 0, ..route }]);
        }
        channel.check()?;
        if channel.addresses.is_empty() {
            let cause =
                format_args!("the channel {name} has no address. Give it a connection name");
            return Err(Failure::because(Reason::CD_ERROR, cause));
        }
        let local_addresses = match &self.local_address {
            Some(text) => {
                LocalAddress::list(text).map_err(|it| Failure::because(Reason::CD_ERROR, it))?
            }
            None if channel.local_addresses.is_empty() => {
                self.configuration.local_addresses.clone()
            }
            None => channel.local_addresses.clone(),
        };
        let tls = self.protection(channel)?;
        let remote = |address: &Address| Remote {
            address: address.clone(),
            local_addresses: local_addresses.clone(),
            tcp: self.configuration.tcp.clone(),
            keep_alive: channel.keep_alive,
            tls: tls.clone(),
        };
        let ends = channel.addresses.iter().map(|address| End::Remote(Box::new(remote(address))));
        Ok(ends.map(|end| Route { end, ..route.clone() }).collect())
    }

    fn protection(&self, channel: &Channel) -> Result<Option<Protection>, Failure> {
        let (own, file) = (&self.security, &self.configuration.tls);
        let peer_name = own.peer_name.clone().or(channel.peer_name.clone());
        let Some(cipher) = own.cipher.as_ref().or(channel.cipher.as_ref()) else {
            let cause = "a peer name is given, but no cipher to turn TLS on. Give \
                         ANY_TLS12_OR_HIGHER";
            return peer_name
                .map_or(Ok(None), |_| Err(Failure::because(Reason::SSL_CONFIG_ERROR, cause)));
        };
        if !file.unsupported.is_empty() {
            let (channel, wants) = (channel.name.clone(), file.unsupported.join(" and "));
            return Err(discovery::Error::Unsupported { channel, wants }.into());
        }
        let ciphers = Ciphers::from_list(cipher)
            .map_err(|error| Failure::because(Reason::UNSUPPORTED_CIPHER_SUITE, error))?;
        let path =
            [&own.key_store, &file.key_repository, &own.trust_store].into_iter().flatten().next();
        let Some(path) = path else {
            let cause = "TLS needs a key store with the queue manager's CA. Name one in the program, \
                         or in MQSSLKEYR";
            return Err(Failure::because(Reason::KEY_REPOSITORY_ERROR, cause));
        };
        let password = own.key_store_password.as_ref().or(file.key_repository_password.as_ref());
        let labels = [&own.certificate_label, &channel.certificate_label, &file.certificate_label];
        let mut protection = Protection {
            ciphers,
            store: Source {
                path: path.clone(),
                password: password.map(|it| it.expose().to_owned()).unwrap_or_default(),
                trust: own.trust_store.clone(),
            },
            label: labels.into_iter().flatten().next().cloned(),
            peer_name,
            sni: own.outbound_sni.unwrap_or(file.outbound_sni),
            key_reset_bytes: match own.key_reset_bytes.unwrap_or(file.key_reset_bytes) {
                0 => None,
                bytes => Some(bytes.max(KEY_RESET_BYTES_MIN)),
            },
            revocation: RevocationSettings {
                strictness: own.ocsp_authentication.unwrap_or(file.ocsp_authentication),
                ocsp_extensions: own.ocsp_extensions.unwrap_or(file.ocsp_extensions),
                ocsp_urls: own.ocsp_responders.iter().map(|url| url.expose().to_owned()).collect(),
                cdp_extensions: own.cdp_extensions.unwrap_or(file.cdp_extensions),
                crl_files: own.crl_files.clone(),
                timeout: file.ocsp_timeout,
            },
            optional_responders: Vec::new(),
        };
        self.add_responders(channel, &mut protection)?;
        Ok(Some(protection))
    }

    fn add_responders(
        &self,
        channel: &Channel,
        protection: &mut Protection,
    ) -> Result<(), Failure> {
        use {RevocationChecks::*, RevocationSource::*};

        let checks =
            self.security.revocation_checks.unwrap_or(self.configuration.tls.revocation_checks);
        for source in &channel.revocation {
            match (source, checks) {
                (_, Disabled) => {}
                (Ocsp(url), Required) => protection.revocation.ocsp_urls.push(url.clone()),
                (Ocsp(url), Optional) => protection.optional_responders.push(url.clone()),
                (Ldap(server), _) => {
                    let fact = format!(
                        "the channel table wants CRLs from the LDAP server {server}, which this \
                         client cannot ask"
                    );
                    if checks == Required {
                        let cause = format_args!(
                            "{fact}. Name an OCSP responder there, or set \
                             ClientRevocationChecks=OPTIONAL"
                        );
                        return Err(Failure::because(Reason::SSL_INITIALIZATION_ERROR, cause));
                    }
                    self.listener.tell(Event::Warning(fact));
                }
            }
        }
        Ok(())
    }
}

impl Route {
    pub(crate) fn key_reset_bytes(&self) -> Option<u32> {
        let End::Remote(remote) = &self.end else { return None };
        remote.tls.as_ref()?.key_reset_bytes
    }
}

impl fmt::Display for Route {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.end {
            End::Local(door) => write!(formatter, "{}", door.data_dir.display()),
            End::Remote(remote) => write!(formatter, "{}", remote.address),
        }
    }
}
