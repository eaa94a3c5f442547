//! The `SSL` stanza of `qm.ini`.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ini::Ini;
use server::TlsSettings;
use tls::{Ciphers, Protocol};

use super::{Settings, items, number, place};

const STANZA: &str = "SSL";

/// Those that are honoured, and those for the channels that a queue manager starts.
const KNOWN: [&str; 13] = [
    "AllowedCipherSpecs",
    "AllowOutboundSNI",
    "AllowTLSV13",
    "CDPCheckExtensions",
    "CRLFile",
    "HTTPSKeyStore",
    "LDAPKeyStore",
    "MinimumRSAKeySize",
    "OCSPAuthentication",
    "OCSPCheckExtensions",
    "OCSPTimeout",
    "OutboundSNI",
    "TrustStore",
];

/// Those that have no effect, and whose neglect weakens nothing.
const INERT: [(&str, &str); 5] = [
    ("AllowSSLV3", "SSL 3 is always refused"),
    ("AllowTLSV1", "TLS 1.0 is always refused"),
    ("AllowWeakCipherSpec", "broken ciphers are always refused"),
    ("PeerCertChainValidation", "a peer may always send the CAs between itself and the root"),
    ("SSLHTTPProxyName", "OCSP responders are called directly"),
];

pub(super) fn read(ini: &Ini, warnings: &mut Vec<String>) -> Result<TlsSettings> {
    let read = check_keys(ini, warnings).and_then(|()| settings(&|key| ini.get(STANZA, key)));
    read.with_context(|| format!("{} is wrong", place(ini, STANZA)))
}

/// A misspelt key could leave a protection off, so it is an error.
fn check_keys(ini: &Ini, warnings: &mut Vec<String>) -> Result<()> {
    for (key, _) in ini.stanzas(STANZA).flat_map(|stanza| stanza.settings()) {
        if let Some((_, why)) = INERT.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)) {
            warnings.push(format!("{key} in the {STANZA} stanza has no effect: {why}."));
        } else if !KNOWN.iter().any(|name| name.eq_ignore_ascii_case(key)) {
            bail!("{key} is not one of its keys, which are {}", KNOWN.join(", "));
        }
    }
    Ok(())
}

fn settings(get: Settings) -> Result<TlsSettings> {
    let mut settings = TlsSettings::default();
    if let Some(names) = get("AllowedCipherSpecs") {
        settings.ciphers = Ciphers::from_list(names)?;
    }
    if !flag(get, "AllowTLSV13", true)? {
        settings.ciphers = settings.ciphers.without(Protocol::Tls13);
    }
    ensure!(!settings.ciphers.specs().is_empty(), "AllowTLSV13 rules out all AllowedCipherSpecs");
    settings.rsa_bits_min = number(get, "MinimumRSAKeySize", 1..=16_384)?.unwrap_or_default();
    settings.trust = get("TrustStore").map(PathBuf::from);

    let revocation = &mut settings.revocation;
    if let Some(value) = get("OCSPAuthentication") {
        revocation.strictness =
            value.parse().map_err(|rule| anyhow!("OCSPAuthentication={value}: {rule}"))?;
    }
    revocation.ocsp_extensions = flag(get, "OCSPCheckExtensions", revocation.ocsp_extensions)?;
    revocation.cdp_extensions = flag(get, "CDPCheckExtensions", revocation.cdp_extensions)?;
    revocation.crl_files = items(get("CRLFile").unwrap_or_default()).map(PathBuf::from).collect();
    // As with IBM, 0 means the default.
    if let Some(seconds @ 1..) = number(get, "OCSPTimeout", 0..=300)? {
        revocation.timeout = Duration::from_secs(seconds);
    }
    Ok(settings)
}

fn flag(get: Settings, key: &str, default: bool) -> Result<bool> {
    match get(key).map(str::to_ascii_uppercase).as_deref() {
        None => Ok(default),
        Some("Y" | "YES" | "T" | "TRUE") => Ok(true),
        Some("N" | "NO" | "F" | "FALSE") => Ok(false),
        Some(value) => bail!("{key}={value} must be YES or NO"),
    }
}
