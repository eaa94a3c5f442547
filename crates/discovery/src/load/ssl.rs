//! The `SSL` stanza of `mqclient.ini`, and its variables.

use std::time::Duration;

use tls::Strictness;

use super::sources::{Sources, read};
use crate::{
    Error, OutboundSni, RevocationChecks, Tls,
    spelling::{flag, number, word},
};

const SSL: &str = "SSL";
const RSA_BITS_MIN: u32 = 2048;

/// Those that have no effect are here too, so that they are not taken for misspellings.
const KEYS: [&str; 19] = [
    "AllowOutboundSNI",
    "AllowTLSV1",
    "AllowTLSV13",
    "CDPCheckExtensions",
    "CertificateLabel",
    "CertificateValPolicy",
    "ClientRevocationChecks",
    "EncryptionPolicySuiteB",
    "MinimumRSAKeySize",
    "OCSPAuthentication",
    "OCSPCheckExtensions",
    "OCSPTimeout",
    "OutboundSNI",
    "SSLCryptoHardware",
    "SSLFipsRequired",
    "SSLHTTPProxyName",
    "SSLKeyRepository",
    "SSLKeyRepositoryPassword",
    "SSLKeyResetCount",
];

pub(super) fn load(sources: &Sources) -> Result<Tls, Error> {
    sources.check_spelling(SSL, &KEYS)?;
    let (key, either) = (|key| sources.key(SSL, key), |name, key| sources.either(name, SSL, key));
    let mut tls = Tls {
        key_repository: either("MQSSLKEYR", "SSLKeyRepository").map(|path| path.bare().into()),
        key_repository_password: either("MQKEYRPWD", "SSLKeyRepositoryPassword")
            .map(|password| password.text.into()),
        certificate_label: either("MQCERTLABL", "CertificateLabel")
            .map(|label| label.bare().to_owned()),
        unsupported: unsupported(sources)?,
        ..Tls::default()
    };
    read(key("OutboundSNI"), &mut tls.outbound_sni, |text| {
        word(text, &[("CHANNEL", OutboundSni::Channel), ("HOSTNAME", OutboundSni::Hostname)])
    })?;
    read(key("OCSPAuthentication"), &mut tls.ocsp_authentication, |text| {
        use Strictness::*;
        word(text, &[("REQUIRED", Required), ("WARN", Warn), ("OPTIONAL", Optional)])
    })?;
    read(key("OCSPCheckExtensions"), &mut tls.ocsp_extensions, flag)?;
    read(key("CDPCheckExtensions"), &mut tls.cdp_extensions, flag)?;
    read(either("MQSSLRESET", "SSLKeyResetCount"), &mut tls.key_reset_bytes, |text| {
        number(text, 0..=999_999_999)
    })?;
    let usual = tls.ocsp_timeout;
    read(key("OCSPTimeout"), &mut tls.ocsp_timeout, |text| {
        number(text, 0..=300).map(|seconds| match seconds {
            0 => usual,
            _ => Duration::from_secs(seconds),
        })
    })?;
    read(key("ClientRevocationChecks"), &mut tls.revocation_checks, |text| {
        use RevocationChecks::*;
        word(text, &[("REQUIRED", Required), ("OPTIONAL", Optional), ("DISABLED", Disabled)])
    })?;
    Ok(tls)
}

fn unsupported(sources: &Sources) -> Result<Vec<String>, Error> {
    type IsAsked = fn(&str) -> Result<bool, String>;
    let either = |name, key| sources.either(name, SSL, key);
    let wishes: [(_, _, IsAsked); 6] = [
        ("FIPS mode", either("MQSSLFIPS", "SSLFipsRequired"), flag),
        ("Suite B", either("MQSUITEB", "EncryptionPolicySuiteB"), |text| {
            Ok(!text.eq_ignore_ascii_case("NONE"))
        }),
        ("cryptographic hardware", either("MQSSLCRYP", "SSLCryptoHardware"), |_| Ok(true)),
        ("strict RFC 5280 checks", either("MQCERTVPOL", "CertificateValPolicy"), |text| {
            word(text, &[("ANY", false), ("NONE", false), ("RFC5280", true)])
        }),
        ("RSA keys above 2048 bits alone", sources.key(SSL, "MinimumRSAKeySize"), |text| {
            Ok(number(text, 0..=16_384)? > RSA_BITS_MIN)
        }),
        (
            "a password encrypted by runmqicred",
            either("MQKEYRPWD", "SSLKeyRepositoryPassword"),
            |text| Ok(text.starts_with("<MQI>!")),
        ),
    ];
    let mut unsupported = Vec::new();
    for (wish, setting, is_asked) in wishes {
        if let Some(setting) = setting
            && setting.parse(is_asked)?
        {
            unsupported.push(format!("{wish}, by {}", setting.describe()));
        }
    }
    Ok(unsupported)
}
