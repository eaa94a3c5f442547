//! Certificate revocation lists: where they are, and what they prove.

use std::{path::PathBuf, sync::Arc, time::Duration};

use jiff::Timestamp;
use openssl::x509::{CrlStatus, X509, X509Crl};
use parking_lot::Mutex;
use x509_parser::{
    extensions::{DistributionPointName, GeneralName, IssuingDistributionPoint, ParsedExtension},
    oid_registry::OID_X509_EXT_DELTA_CRL_INDICATOR,
    parse_x509_certificate, parse_x509_crl,
};

use super::{SKEW, Status, cache::Fetched, http};
use crate::{aside, certificate::timestamp, store::read_limited};

const LIST_BYTES_MAX: usize = 16 << 20;
const BEGIN: &str = "-----BEGIN X509 CRL-----";
const NOT_A_LIST: &str = "is not a CRL";

pub(super) struct List {
    crl: X509Crl,
    scope: Scope,
    /// The CA whose signature on it has been checked, since that is slow for a long list.
    signer: Mutex<Option<X509>>,
}

/// The certificates whose absence from a list means something.
#[derive(Default)]
struct Scope {
    /// A delta, a list for some reasons or for other issuers, or one that is not understood.
    is_partial: bool,
    /// Whether it is only for CAs, or only for others.
    for_authorities: Option<bool>,
    /// If it is one of several, the distribution points that it stands for.
    points: Option<Vec<String>>,
}

pub(super) fn distribution_points(certificate: &X509) -> Vec<String> {
    let mut urls = Vec::new();
    for point in certificate.crl_distribution_points().into_iter().flatten() {
        let names = point.distpoint().and_then(|name| name.fullname()).into_iter().flatten();
        urls.extend(names.filter_map(|name| name.uri().map(str::to_owned)));
    }
    urls
}

pub(super) async fn fetch(url: &str, timeout: Duration) -> Fetched<Arc<[List]>> {
    let bytes = http::fetch(url, None, LIST_BYTES_MAX, timeout).await?;
    aside(move || parse(&bytes)).await.map_err(|error| error.to_string())?
}

pub(super) async fn read(path: PathBuf) -> Fetched<Arc<[List]>> {
    let read = move || match read_limited(&path, LIST_BYTES_MAX) {
        Ok(bytes) => parse(&bytes),
        Err(error) => Err(format!("cannot be read ({error})")),
    };
    aside(read).await.map_err(|error| error.to_string())?
}

/// What the lists say of the first certificate of a chain; `None` if its issuer signed none.
pub(super) async fn status(lists: Arc<[List]>, chain: &[X509]) -> Option<Result<Status, String>> {
    let (certificate, issuer) = (chain[0].clone(), chain[1].clone());
    let judge = move || {
        let signed = lists.iter().filter(|list| list.is_signed_by(&issuer));
        signed.map(|list| list.status(&certificate)).max_by_key(|status| match status {
            Err(_) => 0,
            Ok(Status::Good) => 1,
            Ok(Status::Revoked(_)) => 2,
        })
    };
    aside(judge).await.unwrap_or_else(|error| Some(Err(error.to_string())))
}

pub(super) fn none_from_issuer() -> Result<Status, String> {
    Err("has no list that the certificate's issuer signed".to_owned())
}

fn parse(bytes: &[u8]) -> Fetched<Arc<[List]>> {
    let crls = match str::from_utf8(bytes).ok().filter(|text| text.contains(BEGIN)) {
        Some(text) => (text.split(BEGIN).skip(1))
            .map(|rest| X509Crl::from_pem(format!("{BEGIN}{rest}").as_bytes()))
            .collect(),
        None => vec![X509Crl::from_der(bytes)],
    };
    let lists = crls.into_iter().map(|crl| List::new(crl.ok()?));
    let lists: Arc<[List]> = lists.collect::<Option<_>>().ok_or(NOT_A_LIST)?;
    let end = lists.iter().filter_map(|list| list.crl.next_update()).map(timestamp).min();
    Ok((lists, end))
}

impl List {
    fn new(crl: X509Crl) -> Option<Self> {
        let der = crl.to_der().ok()?;
        let mut scope = Scope::default();
        for extension in parse_x509_crl(&der).ok()?.1.extensions() {
            match extension.parsed_extension() {
                ParsedExtension::IssuingDistributionPoint(point) => scope.narrow(point),
                _ => {
                    scope.is_partial |=
                        extension.critical || extension.oid == OID_X509_EXT_DELTA_CRL_INDICATOR;
                }
            }
        }
        Some(Self { crl, scope, signer: Mutex::default() })
    }

    fn is_signed_by(&self, issuer: &X509) -> bool {
        let mut signer = self.signer.lock();
        if signer.as_ref() != Some(issuer)
            && self.crl.issuer_name().try_cmp(issuer.subject_name()).is_ok_and(|by| by.is_eq())
            && issuer.public_key().and_then(|key| self.crl.verify(&key)).unwrap_or(false)
        {
            *signer = Some(issuer.clone());
        }
        signer.as_ref() == Some(issuer)
    }

    fn status(&self, certificate: &X509) -> Result<Status, String> {
        let (now, issued) = (Timestamp::now(), timestamp(self.crl.last_update()));
        if let CrlStatus::Revoked(entry) = self.crl.get_by_cert(certificate) {
            return Ok(Status::Revoked(timestamp(entry.revocation_date())));
        }
        match self.crl.next_update().map(timestamp) {
            Some(end) if end < now - SKEW => Err(format!("expired at {end}")),
            None => Err("does not say when it expires".to_owned()),
            _ if issued > now + SKEW => Err(format!("is not valid until {issued}")),
            _ if !self.scope.covers(certificate) => {
                Err("is not a full list for this certificate".to_owned())
            }
            _ => Ok(Status::Good),
        }
    }
}

impl Scope {
    fn narrow(&mut self, point: &IssuingDistributionPoint) {
        self.is_partial |= point.only_some_reasons.is_some()
            || point.indirect_crl
            || point.only_contains_attribute_certs;
        self.for_authorities = (point.only_contains_ca_certs || point.only_contains_user_certs)
            .then_some(point.only_contains_ca_certs);
        let url = |name: &GeneralName| match name {
            GeneralName::URI(url) => Some((*url).to_owned()),
            _ => None,
        };
        self.points = point.distribution_point.as_ref().map(|name| match name {
            DistributionPointName::FullName(names) => names.iter().filter_map(url).collect(),
            DistributionPointName::NameRelativeToCRLIssuer(_) => Vec::new(),
        });
    }

    fn covers(&self, certificate: &X509) -> bool {
        let is_authority = || {
            let der = certificate.to_der().ok()?;
            Some(parse_x509_certificate(&der).ok()?.1.is_ca())
        };
        let is_named = |points: &Vec<String>| {
            distribution_points(certificate).iter().any(|point| points.contains(point))
        };
        !self.is_partial
            && self.for_authorities.is_none_or(|wanted| is_authority() == Some(wanted))
            && self.points.as_ref().is_none_or(is_named)
    }
}
