//! Asks an OCSP responder, and believes only a fresh answer from the CA or its delegate.

use std::time::Duration;

use jiff::{Timestamp, civil::DateTime, tz::Offset};
use openssl::{
    asn1::Asn1GeneralizedTimeRef,
    error::ErrorStack,
    hash::MessageDigest,
    nid::Nid,
    ocsp::{OcspCertId, OcspCertStatus, OcspFlag, OcspRequest, OcspResponse, OcspResponseStatus},
    stack::Stack,
    x509::{X509, store::X509StoreBuilder},
};

use super::{SKEW, Status, cache::Fetched, http};
use crate::{aside, handshake::reasons};

const ANSWER_BYTES_MAX: usize = 256 << 10;
/// The greatest age of an answer that does not say how long it holds.
const UNDATED_SECONDS_MAX: u32 = 3600;

pub(super) fn responders(certificate: &X509) -> Vec<String> {
    let access = certificate.authority_info().into_iter().flatten();
    (access.filter(|entry| entry.method().nid() == Nid::AD_OCSP))
        .filter_map(|entry| entry.location().uri().map(str::to_owned))
        .collect()
}

/// The question about the first certificate of a chain.
pub(super) fn request(chain: &[X509]) -> Result<Vec<u8>, String> {
    let build = || {
        let mut request = OcspRequest::new()?;
        request.add_id(id(chain)?)?;
        request.to_der()
    };
    build().map_err(|errors| format!("could not be asked ({})", reasons(&errors)))
}

pub(super) async fn ask(
    url: &str,
    request: Vec<u8>,
    chain: &[X509],
    timeout: Duration,
) -> Fetched<Status> {
    let answer = http::fetch(url, Some(request), ANSWER_BYTES_MAX, timeout).await?;
    let chain = chain.to_vec();
    aside(move || judge(&answer, &chain)).await.map_err(|error| error.to_string())?
}

/// SHA-1 only names the issuer here, and is the one digest that every responder knows.
fn id(chain: &[X509]) -> Result<OcspCertId, ErrorStack> {
    OcspCertId::from_cert(MessageDigest::sha1(), &chain[0], &chain[1])
}

fn judge(answer: &[u8], chain: &[X509]) -> Fetched<Status> {
    let malformed = |_| "sent something that is not an OCSP answer";
    let response = OcspResponse::from_der(answer).map_err(malformed)?;
    if response.status() != OcspResponseStatus::SUCCESSFUL {
        return Err(format!("declined to answer (status {})", response.status().as_raw()));
    }
    let response = response.basic().map_err(malformed)?;
    let verify = || {
        let (mut issuers, mut trusted) = (Stack::new()?, X509StoreBuilder::new()?);
        for issuer in &chain[1..] {
            issuers.push(issuer.clone())?;
            trusted.add_cert(issuer.clone())?;
        }
        response.verify(&issuers, &trusted.build(), OcspFlag::NO_EXPLICIT)
    };
    verify().map_err(|errors| {
        format!("sent an answer that neither the CA nor its delegate signed ({})", reasons(&errors))
    })?;
    let found = id(chain).ok().and_then(|id| response.find_status(&id));
    let found = found.ok_or("answered about another certificate")?;
    let end = found.next_update().map(timestamp);
    let age_max = end.is_none().then_some(UNDATED_SECONDS_MAX);
    match found.status {
        OcspCertStatus::REVOKED => {
            let at = found.revocation_time.unwrap_or(found.this_update);
            Ok((Status::Revoked(timestamp(at)), end))
        }
        _ if found.check_validity(SKEW.as_secs() as u32, age_max).is_err() => {
            Err(format!("sent a stale answer, dated {}", timestamp(found.this_update)))
        }
        OcspCertStatus::GOOD => Ok((Status::Good, end)),
        _ => Err("does not know it".to_owned()),
    }
}

/// The bindings give this kind of time only as text. One that cannot be read counts as long past.
fn timestamp(time: &Asn1GeneralizedTimeRef) -> Timestamp {
    let time = DateTime::strptime("%b %e %H:%M:%S%.f %Y GMT", time.to_string());
    time.and_then(|time| Offset::UTC.to_timestamp(time)).unwrap_or(Timestamp::UNIX_EPOCH)
}
