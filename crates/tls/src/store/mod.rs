//! Key stores: private keys with their certificates, each under a label, and the CAs to trust.

mod formats;
mod reloader;
mod source;

use std::{collections::BTreeMap, io, path::PathBuf};

use jiff::{SignedDuration, Timestamp};
use openssl::{
    error::ErrorStack,
    pkey::{PKey, Private},
    x509::{X509, X509VerifyResult},
};

pub use reloader::Reloader;
pub use source::Source;
pub(crate) use source::{Stamp, read_limited};

use crate::certificate::{subject, timestamp};

/// How long before a certificate expires the warnings begin.
pub const NOTICE: SignedDuration = SignedDuration::from_hours(30 * 24);
/// The most CAs between a certificate and its root.
pub(crate) const CHAIN_MAX: usize = 8;

/// Why a key store cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// Nothing is at the path.
    #[error("there is no key store at {0:?}, with or without .p12 or .pem after it")]
    Missing(PathBuf),
    /// A file or folder cannot be read.
    #[error("{0:?} cannot be read: {1}")]
    Unreadable(PathBuf, io::Error),
    /// It is in IBM's own format.
    #[error(
        "{0:?} is in IBM's CMS format, which cannot be read. Convert it where IBM MQ is installed: \
         runmqakm -keydb -convert -db key.kdb -stashed -new_db key.p12 -new_format pkcs12"
    )]
    Cms(PathBuf),
    /// It is in one of Java's old formats.
    #[error(
        "{0:?} is a JKS or JCEKS store, which cannot be read. Convert it: keytool -importkeystore \
         -srckeystore key.jks -destkeystore key.p12 -deststoretype pkcs12"
    )]
    Jks(PathBuf),
    /// The password does not open it.
    #[error("the password for {0:?} is wrong or missing. Stash files are not read")]
    Password(PathBuf),
    /// It is damaged, or no key store.
    #[error("{0:?} is not a usable PEM or PKCS#12 file: {1}")]
    Malformed(PathBuf, String),
    /// A key has no certificate.
    #[error("the private key in {0:?} belongs to none of the certificates with it")]
    Unpaired(PathBuf),
    /// No key has the label.
    #[error("the key store has no private key labelled {wanted:?}. Its labels are {labels:?}")]
    NoLabel {
        /// The label asked for.
        wanted: String,
        /// Those that there are.
        labels: Vec<String>,
    },
    /// No CipherSpec is left.
    #[error("no CipherSpec is allowed")]
    NoCipher,
    /// OpenSSL will not use what it was given.
    #[error("OpenSSL refused it: {}", crate::handshake::reasons(.0))]
    Refused(#[from] ErrorStack),
}

/// A private key, its certificate, and the CAs that are sent with it.
pub(crate) struct Identity {
    pub(crate) key: PKey<Private>,
    pub(crate) certificate: X509,
    pub(crate) issuers: Vec<X509>,
}

/// What a key store held when it was read. Every certificate that has no key there is trusted.
#[derive(Default)]
pub struct KeyStore {
    identities: BTreeMap<String, Identity>,
    pub(crate) trusted: Vec<X509>,
}

impl KeyStore {
    /// Reads the files. This blocks, and a password makes it slow.
    pub fn load(source: &Source) -> Result<Self, StoreError> {
        let mut store = Self::default();
        for part in source.parts()? {
            let mut contents = formats::Contents::default();
            for file in &part.files {
                contents.read(file, &source.password)?;
            }
            for (label, key) in contents.keys.into_iter().filter(|_| part.label.is_some()) {
                let label = label.or(part.label.clone()).unwrap_or_default();
                // A renewed certificate may lie beside the old one.
                let own = (contents.certificates.iter().enumerate())
                    .filter(|(_, found)| found.public_key().is_ok_and(|half| half.public_eq(&key)))
                    .max_by_key(|(_, found)| timestamp(found.not_after()));
                let (at, _) = own.ok_or_else(|| StoreError::Unpaired(part.path.clone()))?;
                let identity = Identity {
                    key,
                    certificate: contents.certificates.remove(at),
                    issuers: vec![],
                };
                if store.identities.insert(label.clone(), identity).is_some() {
                    let fault = format!("two private keys have the label {label:?}");
                    return Err(StoreError::Malformed(part.path, fault));
                }
            }
            store.trusted.append(&mut contents.certificates);
        }
        store.trusted.sort();
        store.trusted.dedup();
        for identity in store.identities.values_mut() {
            identity.issuers = issuers(&identity.certificate, &store.trusted);
        }
        // Comparing keys of different kinds leaves errors on this thread's queue.
        ErrorStack::get();
        Ok(store)
    }

    /// The labels of its private keys, in alphabetical order.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.identities.keys().map(String::as_str)
    }

    /// A label as the store spells it. Case counts only between labels that differ in nothing else,
    /// since Java's keytool turns them to lower case.
    pub fn label(&self, wanted: &str) -> Result<&str, StoreError> {
        (self.labels().find(|label| *label == wanted))
            .or_else(|| self.labels().find(|label| label.eq_ignore_ascii_case(wanted)))
            .ok_or_else(|| StoreError::NoLabel {
                wanted: wanted.to_owned(),
                labels: self.labels().map(str::to_owned).collect(),
            })
    }

    /// A sentence for each certificate that has expired or will within 30 days.
    pub fn expiry_warnings(&self, now: Timestamp) -> Vec<String> {
        let own = (self.identities.iter())
            .map(|(label, own)| (format!("The certificate labelled {label:?}"), &own.certificate));
        let trusted = (self.trusted.iter())
            .map(|trusted| (format!("The trusted certificate '{}'", subject(trusted)), trusted));
        let warn = |(what, certificate): (String, &X509)| {
            let end = timestamp(certificate.not_after());
            let verb = if end < now { "expired" } else { "expires" };
            (end.duration_since(now) < NOTICE).then(|| format!("{what} {verb} at {end}."))
        };
        own.chain(trusted).filter_map(warn).collect()
    }

    /// When each of its own certificates ends, by label.
    pub fn expiries(&self) -> Vec<(String, Timestamp)> {
        let end = |(label, own): (&String, &Identity)| {
            (label.clone(), timestamp(own.certificate.not_after()))
        };
        self.identities.iter().map(end).collect()
    }

    /// Whether one of the certificates that it trusts is in a peer's chain.
    pub fn vouches_for(&self, peer: &crate::Peer) -> bool {
        peer.chain.iter().any(|certificate| self.trusted.contains(certificate))
    }

    pub(crate) fn identity(&self, label: &str) -> Result<&Identity, StoreError> {
        Ok(&self.identities[self.label(label)?])
    }
}

/// The CAs above a certificate, as far as they are at hand, without the root.
fn issuers(certificate: &X509, known: &[X509]) -> Vec<X509> {
    let issued = |issuer: &X509, subject: &X509| issuer.issued(subject) == X509VerifyResult::OK;
    let above = |below: &&X509| {
        let candidates = known.iter().filter(|issuer| issued(issuer, below));
        let newest = candidates.max_by_key(|issuer| timestamp(issuer.not_after()));
        newest.filter(|issuer| !issued(issuer, issuer))
    };
    std::iter::successors(above(&certificate), above).take(CHAIN_MAX).cloned().collect()
}
