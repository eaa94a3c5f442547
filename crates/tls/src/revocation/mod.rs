//! Whether a peer's certificate has been revoked, by OCSP and by CRL.
//!
//! Only a certificate that the handshake has verified is asked about, so a stranger cannot choose
//! the addresses that are called.

mod cache;
mod crl;
mod http;
mod ocsp;

use std::{path::PathBuf, str::FromStr, sync::Arc, time::Duration};

use jiff::{SignedDuration, Timestamp};
use openssl::x509::X509;

pub use self::http::download;
use self::{cache::Cache, crl::List};
use crate::{Peer, aside, certificate::subject, store::Stamp};

/// How far two clocks may differ.
const SKEW: SignedDuration = SignedDuration::from_mins(5);
/// The most addresses of one kind that are tried for a certificate.
const ADDRESSES_MAX: usize = 10;
const ANSWERS_KEPT_MAX: usize = 10_000;
const LISTS_KEPT_MAX: usize = 32;

/// What to do when nobody can say whether a certificate is revoked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strictness {
    /// Refuse the peer.
    #[default]
    Required,
    /// Admit it, with a warning.
    Warn,
    /// Admit it.
    Optional,
}

/// Whom to ask. The defaults are IBM's, but for a shorter time limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RevocationSettings {
    /// What no answer means.
    pub strictness: Strictness,
    /// Whether to ask the OCSP responders that a certificate names.
    pub ocsp_extensions: bool,
    /// The responders for a peer's own certificate, if it names none or those are not asked.
    pub ocsp_urls: Vec<String>,
    /// Whether to fetch the CRLs that a certificate names.
    pub cdp_extensions: bool,
    /// Files of CRLs, in PEM or DER. They are read again whenever they change.
    pub crl_files: Vec<PathBuf>,
    /// For each request, from the name lookup to the last byte.
    pub timeout: Duration,
}

/// Why a peer is refused, or admitted with a warning.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RevocationError {
    /// Its certificate, or that of a CA above it, is revoked.
    #[error("the certificate '{subject}' was revoked at {at}, according to {witness}")]
    Revoked {
        /// The certificate.
        subject: String,
        /// When it was revoked.
        at: Timestamp,
        /// The responder or the CRL that says so.
        witness: String,
    },
    /// Somebody was asked, and nobody gave a usable answer.
    #[error("it is not known whether the certificate '{subject}' is revoked: {reasons}")]
    Unknown {
        /// The certificate.
        subject: String,
        /// What went wrong with each responder and CRL.
        reasons: String,
    },
}

/// Asks about certificates, and remembers the answers.
pub struct Revocation {
    answers: Cache<(String, Vec<u8>), Status>,
    lists: Cache<Origin, Arc<[List]>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Origin {
    Url(String),
    File(Stamp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Good,
    Revoked(Timestamp),
}

/// What the witnesses have said of one certificate so far.
struct Inquiry {
    subject: String,
    is_good: bool,
    doubts: Vec<String>,
}

impl Revocation {
    /// Checks each certificate of a peer's chain but the root. Returns a warning to log, if any.
    pub async fn check(
        &self,
        peer: &Peer,
        settings: &RevocationSettings,
    ) -> Result<Option<RevocationError>, RevocationError> {
        let mut warning = None;
        for depth in 0..peer.chain.len() - 1 {
            let Inquiry { subject, is_good, doubts } =
                self.inquire(&peer.chain[depth..], depth == 0, settings).await?;
            if !is_good && !doubts.is_empty() {
                let unknown = RevocationError::Unknown { subject, reasons: doubts.join("; ") };
                match settings.strictness {
                    Strictness::Required => return Err(unknown),
                    Strictness::Warn => warning = warning.or(Some(unknown)),
                    Strictness::Optional => {}
                }
            }
        }
        Ok(warning)
    }

    /// Forgets every answer.
    pub fn forget(&self) {
        self.answers.clear();
        self.lists.clear();
    }

    /// Asks about the first certificate of a chain: every file, then responders until one answers,
    /// then distribution points if none did.
    async fn inquire(
        &self,
        chain: &[X509],
        is_leaf: bool,
        settings: &RevocationSettings,
    ) -> Result<Inquiry, RevocationError> {
        let mut inquiry = Inquiry { subject: subject(&chain[0]), is_good: false, doubts: vec![] };
        for path in &settings.crl_files {
            let status = match self.read(path.clone()).await {
                Ok(lists) => crl::status(lists, chain).await,
                Err(reason) => Some(Err(reason)),
            };
            // A file need not have a CRL from the root for the CAs below it.
            if let Some(status) = status.or_else(|| is_leaf.then(crl::none_from_issuer)) {
                inquiry.hear(format!("the CRL file {path:?}"), status)?;
            }
        }
        let mut responders = ocsp::responders(&chain[0]);
        responders.retain(|_| settings.ocsp_extensions);
        if responders.is_empty() && is_leaf {
            responders.clone_from(&settings.ocsp_urls);
        }
        for url in responders.iter().take(ADDRESSES_MAX) {
            let status = self.ask(url, chain, settings.timeout).await;
            if inquiry.hear(format!("the OCSP responder {}", http::shown(url)), status)? {
                return Ok(inquiry);
            }
        }
        let points = crl::distribution_points(&chain[0]);
        for url in points.iter().filter(|_| settings.cdp_extensions).take(ADDRESSES_MAX) {
            let fetch = crl::fetch(url, settings.timeout);
            let status = match self.lists.get(Origin::Url(url.clone()), fetch).await {
                Ok(lists) => crl::status(lists, chain).await.unwrap_or_else(crl::none_from_issuer),
                Err(reason) => Err(reason),
            };
            if inquiry.hear(format!("the CRL at {}", http::shown(url)), status)? {
                break;
            }
        }
        Ok(inquiry)
    }

    async fn ask(&self, url: &str, chain: &[X509], timeout: Duration) -> Result<Status, String> {
        let request = ocsp::request(chain)?;
        let key = (url.to_owned(), request.clone());
        self.answers.get(key, ocsp::ask(url, request, chain, timeout)).await
    }

    async fn read(&self, path: PathBuf) -> Result<Arc<[List]>, String> {
        let files = [path.clone()];
        let stamp = aside(|| Stamp::of(files)).await.map_err(|error| error.to_string())?;
        self.lists.get(Origin::File(stamp), crl::read(path)).await
    }
}

impl Inquiry {
    /// Returns whether the witness gave an answer.
    fn hear(
        &mut self,
        witness: String,
        status: Result<Status, String>,
    ) -> Result<bool, RevocationError> {
        match &status {
            Ok(Status::Good) => self.is_good = true,
            Ok(Status::Revoked(at)) => {
                let subject = self.subject.clone();
                return Err(RevocationError::Revoked { subject, at: *at, witness });
            }
            Err(reason) => self.doubts.push(format!("{witness} {reason}")),
        }
        Ok(status.is_ok())
    }
}

impl Default for Revocation {
    fn default() -> Self {
        Self { answers: Cache::new(ANSWERS_KEPT_MAX), lists: Cache::new(LISTS_KEPT_MAX) }
    }
}

impl Default for RevocationSettings {
    fn default() -> Self {
        Self {
            strictness: Strictness::Required,
            ocsp_extensions: true,
            ocsp_urls: Vec::new(),
            cdp_extensions: false,
            crl_files: Vec::new(),
            timeout: Duration::from_secs(10),
        }
    }
}

impl FromStr for Strictness {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_uppercase().as_str() {
            "REQUIRED" => Ok(Self::Required),
            "WARN" => Ok(Self::Warn),
            "OPTIONAL" => Ok(Self::Optional),
            _ => Err("it must be REQUIRED, WARN or OPTIONAL"),
        }
    }
}
