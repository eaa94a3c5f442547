//! Who an endpoint connects as, and its TLS.

use std::path::PathBuf;

use client::{Login, OutboundSni, RevocationChecks, Settings, Strictness};
use tls::{Ciphers, PeerName};

use super::definition::Way;
use crate::{file::Table, passwords::Passwords};

#[derive(Clone, Debug)]
pub(crate) struct Identity {
    pub(crate) user: Option<String>,
    pub(crate) password_alias: Option<String>,
    /// An alias for `user:password`.
    pub(crate) security_identity: Option<String>,
    /// The name that is claimed, with no proof.
    pub(crate) username: Option<String>,
    /// Whether that name goes in `AlternateUserId`, as against `UserIdentifier`.
    pub(crate) is_alternate: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Tls {
    pub(crate) cipher: Option<String>,
    pub(crate) key_store: Option<PathBuf>,
    key_store_password_alias: Option<String>,
    trust_store: Option<PathBuf>,
    pub(crate) certificate_label: Option<String>,
    pub(crate) peer_name: Option<String>,
    outbound_sni: Option<OutboundSni>,
    ocsp_extensions: Option<bool>,
    ocsp_authentication: Option<Strictness>,
    cdp_extensions: Option<bool>,
    revocation_checks: Option<RevocationChecks>,
}

impl Identity {
    pub(super) fn read(table: Table<'_>) -> Self {
        let [user, alias, both] =
            ["user", "password_alias", "security_identity"].map(|key| table.get(key));
        match [user, alias, both].map(|item| item.is_given()) {
            [true, _, true] | [_, true, true] => both.error("replaces user and password_alias"),
            [true, false, _] => user.warning("has no password_alias, so the endpoint stays down"),
            [false, true, _] => alias.warning("has no user, so the endpoint stays down"),
            _ => {}
        }
        Self {
            user: user.string(),
            password_alias: alias.alias(),
            security_identity: both.alias(),
            username: table.get("username").parse(|name| {
                let fits = (1..=12).contains(&name.chars().count());
                fits.then(|| name.to_owned()).ok_or("it must have 1 to 12 characters")
            }),
            is_alternate: table.get("alternate_user").flag().unwrap_or(true),
        }
    }

    pub(super) fn apply(
        &self,
        mut settings: Settings,
        passwords: &Passwords,
    ) -> Result<Settings, String> {
        if let Some(name) = &self.username {
            settings = settings.claimed_user(name);
            if self.is_alternate {
                settings = settings.alternate_user(name);
            }
        }
        let login = match (&self.security_identity, &self.user, &self.password_alias) {
            (Some(alias), ..) => match passwords.resolve(alias)?.expose().split_once(':') {
                Some((user, password)) => Login::new(user, password),
                None => return Err(format!("the alias {alias:?} must hold user:password")),
            },
            (_, Some(user), Some(alias)) => Login::new(user, passwords.resolve(alias)?.expose()),
            (_, Some(_), None) => return Err("it has a user and no password_alias".into()),
            (_, None, Some(_)) => return Err("it has a password_alias and no user".into()),
            (_, None, None) => return Ok(settings),
        };
        Ok(settings.login(login.ok_or("a user and a password must be Latin-1, and not empty")?))
    }
}

impl Tls {
    pub(super) fn read(table: Table<'_>, way: Option<&Way>) -> Self {
        let refusals = [
            ("permit_ssl_v3", "SSL 3 is broken"),
            ("permit_insecure_servers", "a server must renegotiate securely"),
        ];
        for (item, cause) in refusals.map(|(key, cause)| (table.get(key), cause)) {
            if item.flag() == Some(true) {
                item.warning(format_args!("is not honoured, since {cause}"));
            }
        }
        let [cipher, key_store, peer_name] =
            ["cipher", "key_store", "peer_name"].map(|key| table.get(key));
        let tls = Self {
            cipher: cipher.parse(|name| Ciphers::from_list(name).map(|_| name.to_owned())),
            key_store: key_store.path(),
            key_store_password_alias: table.get("key_store_password_alias").alias(),
            trust_store: table.get("trust_store").path(),
            certificate_label: table.get("certificate_label").string(),
            peer_name: peer_name.parse(|name| PeerName::pattern(name).map(|_| name.to_owned())),
            outbound_sni: (table.get("outbound_sni"))
                .choice(&[("channel", OutboundSni::Channel), ("hostname", OutboundSni::Hostname)]),
            ocsp_extensions: table.get("ocsp_check_extensions").flag(),
            ocsp_authentication: table.get("ocsp_authentication").choice(&[
                ("required", Strictness::Required),
                ("warn", Strictness::Warn),
                ("optional", Strictness::Optional),
            ]),
            cdp_extensions: table.get("cdp_check_extensions").flag(),
            revocation_checks: table.get("client_revocation_checks").choice(&[
                ("required", RevocationChecks::Required),
                ("optional", RevocationChecks::Optional),
                ("disabled", RevocationChecks::Disabled),
            ]),
        };
        let has_store = tls.key_store.is_some() || tls.trust_store.is_some();
        if matches!(way, Some(Way::Hosts(_))) && !has_store {
            if cipher.is_given() {
                cipher.warning("needs a key_store or a trust_store, so the endpoint stays down");
            } else if peer_name.is_given() {
                peer_name.error("needs TLS. Add a key_store or a trust_store");
            }
        }
        tls
    }

    pub(crate) fn is_on(&self) -> bool {
        self.cipher.is_some() || self.key_store.is_some() || self.trust_store.is_some()
    }

    pub(super) fn apply(
        &self,
        settings: Settings,
        passwords: &Passwords,
    ) -> Result<Settings, String> {
        let alias = self.key_store_password_alias.as_deref();
        let password = alias.map(|alias| passwords.resolve(alias)).transpose()?;
        let mut it = password.into_iter().fold(settings, Settings::key_store_password);
        it = self.cipher.iter().fold(it, Settings::cipher);
        it = self.key_store.iter().fold(it, Settings::key_store);
        it = self.trust_store.iter().fold(it, Settings::trust_store);
        it = self.certificate_label.iter().fold(it, Settings::certificate_label);
        it = self.peer_name.iter().fold(it, Settings::peer_name);
        it = self.outbound_sni.into_iter().fold(it, Settings::outbound_sni);
        it = self.ocsp_extensions.into_iter().fold(it, Settings::ocsp_extensions);
        it = self.ocsp_authentication.into_iter().fold(it, Settings::ocsp_authentication);
        it = self.cdp_extensions.into_iter().fold(it, Settings::cdp_extensions);
        Ok(self.revocation_checks.into_iter().fold(it, Settings::revocation_checks))
    }
}
