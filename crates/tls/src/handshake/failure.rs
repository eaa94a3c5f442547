//! Why a handshake failed, in words that say what to change.

use jiff::Timestamp;
use openssl::{
    error::ErrorStack,
    pkey::Id,
    ssl::{self, SslRef},
    x509::X509StoreContextRef,
};

use super::Notes;
use crate::{
    StoreError,
    certificate::{name, subject, timestamp},
};

/// OpenSSL's `X509_V_ERR_*`, which the bindings do not name.
const NOT_YET_VALID: i32 = 9;
const EXPIRED: i32 = 10;
const SELF_SIGNED: i32 = 18;
const NO_TRUSTED_ISSUER: [i32; 4] = [2, 19, 20, 21];
const WRONG_PURPOSE: i32 = 26;

const OFFERS_SHOWN_MAX: usize = 6;
/// A stranger chooses the names in its certificate.
const NAME_SHOWN_MAX: usize = 256;

/// Why a handshake failed. "It" is the peer.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The two ends have no version of TLS in common.
    #[error("it offered no allowed version of TLS. SSL 3, TLS 1.0 and TLS 1.1 are always refused")]
    Protocol,
    /// The two ends have no cipher in common.
    #[error("it offered {offered}, but no cipher that is allowed and suits {certificate}")]
    Cipher {
        /// The first few of the peer's cipher suites.
        offered: String,
        /// This end's certificate and its kind of key.
        certificate: String,
    },
    /// The peer's certificate, or one above it, is not sound.
    #[error("the certificate '{subject}' {problem}")]
    PeerCertificate {
        /// The certificate at fault.
        subject: String,
        /// What is wrong with it.
        problem: String,
    },
    /// This end has no usable certificate with the label.
    #[error("the certificate {0:?} cannot be shown: {1}")]
    OwnCertificate(String, StoreError),
    /// The peer broke off with an alert.
    #[error("it refused the handshake ({alert}){hint}")]
    Refused {
        /// OpenSSL's name for the alert.
        alert: String,
        /// A sentence on the likely cause, if one is known.
        hint: String,
    },
    /// The peer closed the socket, or the socket failed.
    #[error("it closed the socket during the handshake{0}")]
    Closed(String),
    /// Anything else, in OpenSSL's words.
    #[error("{0}")]
    Other(String),
}

impl Failure {
    pub(super) fn of_certificate(chain: &X509StoreContextRef) -> Self {
        let error = chain.error();
        let Some(certificate) = chain.current_cert() else { return Self::Other(error.to_string()) };
        let problem = match error.as_raw() {
            EXPIRED => format!("expired at {}", timestamp(certificate.not_after())),
            NOT_YET_VALID => format!("is not valid until {}", timestamp(certificate.not_before())),
            SELF_SIGNED => "is not trusted: it is self-signed, and not in the key store".to_owned(),
            code if NO_TRUSTED_ISSUER.contains(&code) => format!(
                "is not trusted: the key store lacks its issuer, '{:.NAME_SHOWN_MAX$}', or the \
                 root above that",
                name(certificate.issuer_name())
            ),
            WRONG_PURPOSE => "has a key usage that does not allow this end of TLS".to_owned(),
            _ => format!("is refused: {error}"),
        };
        let subject = format!("{:.NAME_SHOWN_MAX$}", subject(certificate));
        Self::PeerCertificate { subject, problem }
    }

    pub(super) fn of_handshake(error: &ssl::Error, ssl: &SslRef, notes: &mut Notes) -> Self {
        if let Some(failure) = notes.failure.take() {
            return failure;
        }
        let own = format!("the certificate {:?}", notes.label.as_deref().unwrap_or_default());
        let hint = match ssl.certificate().map(|shown| (timestamp(shown.not_after()), shown)) {
            Some((end, _)) if end < Timestamp::now() => {
                format!(". It was shown {own}, which expired at {end}")
            }
            Some((_, shown)) => {
                format!(". It may not trust '{}', which issued {own}", name(shown.issuer_name()))
            }
            None => String::new(),
        };
        let Some(reason) = error.ssl_error().map(reasons) else { return Self::Closed(hint) };
        let says = |words: &[&str]| words.iter().any(|word| reason.contains(word));
        if says(&["alert"]) {
            let hint = if says(&["certificate", "unknown ca"]) { hint } else { String::new() };
            Self::Refused { alert: reason, hint }
        } else if says(&["unsupported protocol", "version too low"]) {
            Self::Protocol
        } else if says(&["no shared cipher"]) {
            let kind = match ssl.private_key().map(|key| key.id()) {
                Some(Id::RSA) => "an RSA",
                Some(Id::EC) => "an ECDSA",
                _ => "another kind of",
            };
            let certificate = format!("{own}, which has {kind} key");
            Self::Cipher { offered: abridged(&notes.offered), certificate }
        } else if says(&["unexpected eof"]) {
            Self::Closed(hint)
        } else {
            Self::Other(reason)
        }
    }
}

impl From<ErrorStack> for Failure {
    fn from(errors: ErrorStack) -> Self {
        Self::Other(reasons(&errors))
    }
}

fn abridged(offered: &[&str]) -> String {
    match offered.split_at_checked(OFFERS_SHOWN_MAX) {
        _ if offered.is_empty() => "only unknown or broken ciphers".to_owned(),
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => offered.join(", "),
    }
}

/// OpenSSL's reasons, without its codes and source lines.
pub(crate) fn reasons(errors: &ErrorStack) -> String {
    let mut reasons: Vec<_> = errors.errors().iter().filter_map(|error| error.reason()).collect();
    reasons.dedup();
    if reasons.is_empty() { "no reason given".to_owned() } else { reasons.join(", ") }
}
