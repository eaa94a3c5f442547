//! The stanzas that say whose tokens, and whose LDAP servers, are trusted.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use ini::{Ini, Stanza};
use login::{Issuer, KeySource, Settings};

use super::place;

/// PEM needs no password, so `KeyStorePwdFile` has no effect.
const AUTH_TOKEN_KEYS: [&str; 4] = ["KeyStore", "KeyStorePwdFile", "CertLabel", "SecretFile"];
const JWKS_KEYS: [&str; 1] = ["Endpoint"];
const COMMON_KEYS: [&str; 4] = ["IssuerName", "Audience", "UserClaim", "AllowOSGroups"];

/// A relative path is inside `data_dir`.
pub(super) fn read(ini: &Ini, data_dir: &Path) -> Result<Settings> {
    let mut issuers = Vec::new();
    for stanza in ini.all().filter(|stanza| !stanza.is_empty()) {
        let issuer = if stanza.is("AuthToken") {
            auth_token(stanza, data_dir)
        } else if stanza.is("JWKS") {
            jwks(stanza)
        } else {
            continue;
        };
        issuers.push(issuer.with_context(|| format!("{} is wrong", place(ini, stanza.name())))?);
    }
    let key_store = |key| Some(data_dir.join(ini.get("SSL", key).filter(|path| !path.is_empty())?));
    Ok(Settings {
        issuers,
        https_key_store: key_store("HTTPSKeyStore"),
        ldap_key_store: key_store("LDAPKeyStore"),
    })
}

fn auth_token(stanza: &Stanza, data_dir: &Path) -> Result<Issuer> {
    let path = |key| value(stanza, key).map(|path| data_dir.join(path));
    let labels = stanza.settings().filter(|(key, _)| key.eq_ignore_ascii_case("CertLabel"));
    let labels = labels.map(|(_, label)| label.to_owned()).collect();
    let public = path("KeyStore").map(|path| KeySource::Pem { path, labels });
    let keys: Vec<_> =
        public.into_iter().chain(path("SecretFile").map(KeySource::Secret)).collect();
    ensure!(!keys.is_empty(), "it needs a KeyStore or a SecretFile");
    issuer(stanza, &AUTH_TOKEN_KEYS, keys)
}

fn jwks(stanza: &Stanza) -> Result<Issuer> {
    let address = value(stanza, "Endpoint").context("it needs an Endpoint")?;
    ensure!(value(stanza, "IssuerName").is_some(), "it needs an IssuerName");
    issuer(stanza, &JWKS_KEYS, vec![KeySource::Endpoint(address)])
}

fn issuer(stanza: &Stanza, own_keys: &[&str], keys: Vec<KeySource>) -> Result<Issuer> {
    // A misspelt or empty `Audience` would otherwise admit more tokens than was meant.
    let known = [own_keys, &COMMON_KEYS].concat();
    for (key, value) in stanza.settings() {
        let is_known = known.iter().any(|known| known.eq_ignore_ascii_case(key));
        ensure!(is_known, "{key} is none of {}", known.join(", "));
        ensure!(!value.is_empty(), "{key} has no value");
    }
    keys.iter().try_for_each(KeySource::check)?;
    let has_local_groups = match stanza.get("AllowOSGroups").map(str::to_ascii_uppercase).as_deref()
    {
        Some("YES" | "Y") => true,
        Some("NO" | "N") | None => false,
        Some(_) => bail!("AllowOSGroups must be YES or NO"),
    };
    Ok(Issuer {
        name: value(stanza, "IssuerName"),
        audience: value(stanza, "Audience"),
        user_claim: value(stanza, "UserClaim"),
        has_local_groups,
        keys,
    })
}

fn value(stanza: &Stanza, key: &str) -> Option<String> {
    stanza.get(key).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn settings(text: &str) -> Result<Settings> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("secret"), [b'x'; 32]).unwrap();
        fs::write(folder.path().join("qm.ini"), text).unwrap();
        read(&Ini::load(&folder.path().join("qm.ini"))?.unwrap(), folder.path())
    }

    #[test]
    fn each_stanza_is_an_issuer() {
        let text = "AuthToken:\nSecretFile=secret\nallowosgroups=y\nSSL:\nHTTPSKeyStore=/ca.pem\n\
                    JWKS:\nEndpoint=https://a/keys\nIssuerName=a\nAudience=qm\nUserClaim=sub";
        let Settings { issuers, https_key_store, ldap_key_store } = settings(text).unwrap();
        assert_eq!((https_key_store, ldap_key_store), (Some("/ca.pem".into()), None));
        let [first, second] = &issuers[..] else { panic!("{issuers:?}") };
        assert!(first.has_local_groups && first.name.is_none() && !second.has_local_groups);
        let texts = [&second.name, &second.audience, &second.user_claim].map(Option::as_deref);
        assert_eq!(texts, [Some("a"), Some("qm"), Some("sub")]);
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, cause) in [
            ("AuthToken:\nUserClaim=sub", "needs a KeyStore"),
            ("AuthToken:\nKeyStore=secret", "not PEM"),
            ("AuthToken:\nSecretFile=missing", "No such file"),
            ("AuthToken:\nSecretFile=secret\nAudiance=qm", "Audiance is none of"),
            ("AuthToken:\nSecretFile=secret\nAudience=", "Audience has no value"),
            ("AuthToken:\nSecretFile=secret\nAllowOSGroups=1", "YES or NO"),
            ("JWKS:\nEndpoint=https://a/keys", "needs an IssuerName"),
            ("JWKS:\nEndpoint=http://a/keys\nIssuerName=a", "must be https://"),
        ] {
            let said = format!("{:#}", settings(text).unwrap_err());
            assert!(said.contains(cause), "{said}");
        }
    }
}
