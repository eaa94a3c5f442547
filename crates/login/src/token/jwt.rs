//! The form and the claims of a JSON Web Token (RFC 7519).

use std::time::{SystemTime, UNIX_EPOCH};

use base64ct::{Base64UrlUnpadded, Encoding};
use serde_json::Value;

use super::signature::{Algorithm, Key};
use crate::{Issuer, Refused, is_account_name, quoted};

/// IBM's limit.
const LENGTH_MAX: usize = 8192;
/// How far an issuer's clock may be ahead, since a token is often used as soon as it is made.
const EARLY_SECONDS_MAX: f64 = 60.0;
const TYPES: [&str; 4] = ["JWT", "at+jwt", "application/jwt", "application/at+jwt"];

/// A token of the right form. Nothing that it says is yet known to be true.
pub(super) struct Jwt<'a> {
    header: Value,
    claims: Value,
    algorithm: Algorithm,
    signed: &'a str,
    signature: Vec<u8>,
}

impl<'a> Jwt<'a> {
    pub(super) fn parse(token: &'a str) -> Result<Self, Refused> {
        let unfit = |cause: &str| {
            let remedy = "Send a JWT that is signed with HS, RS, PS or ES 256, 384 or 512.";
            Refused::new(format!("The token {cause}."), remedy)
        };
        if token.len() > LENGTH_MAX {
            return Err(unfit(&format!("has over {LENGTH_MAX} characters")));
        }
        let bytes = |part| Base64UrlUnpadded::decode_vec(part).ok();
        let object = |part| serde_json::from_slice(&bytes(part)?).ok().filter(Value::is_object);
        let split = || {
            let (signed, signature) = token.rsplit_once('.')?;
            let (header, claims) = signed.split_once('.')?;
            Some((object(header)?, object(claims)?, signed, bytes(signature)?))
        };
        let (header, claims, signed, signature) = split().ok_or_else(|| unfit("is not a JWT"))?;
        let name = header["alg"].as_str().unwrap_or_default();
        let algorithm = Algorithm::named(name)
            .ok_or_else(|| unfit(&format!("has the algorithm {}", quoted(name))))?;
        let is_known = |found: &str| TYPES.iter().any(|known| known.eq_ignore_ascii_case(found));
        if !header.get("typ").is_none_or(|found| found.as_str().is_some_and(is_known)) {
            return Err(unfit("has a typ that is not JWT"));
        }
        if header.get("crit").is_some() {
            return Err(unfit("needs an extension, named in its crit header"));
        }
        Ok(Self { header, claims, algorithm, signed, signature })
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.header[name].as_str()
    }

    pub(super) fn issuer(&self) -> Option<&str> {
        self.claims["iss"].as_str()
    }

    pub(super) fn is_signed_by(&self, key: &Key) -> bool {
        self.algorithm.verifies(key, self.signed.as_bytes(), &self.signature)
    }

    /// Checks the claims of a token that `issuer` signed, and gives its user if any is to be read.
    pub(super) fn user(&self, issuer: &Issuer) -> Result<Option<String>, Refused> {
        self.check_times()?;
        if let Some(audience) = &issuer.audience {
            let found = &self.claims["aud"];
            if found != audience && !found.as_array().into_iter().flatten().any(|a| a == audience) {
                return Err(Refused::new(
                    format!("The token's aud claim lacks {}.", quoted(audience)),
                    "Get a token that is meant for this queue manager, or change Audience in qm.ini.",
                ));
            }
        }
        let Some(claim) = &issuer.user_claim else { return Ok(None) };
        let user = self.claims[claim].as_str().filter(|name| is_account_name(name));
        user.map(|name| Some(name.to_owned())).ok_or_else(|| {
            Refused::new(
                format!(
                    "The token's {claim} claim is missing, or is no name of 1 to 64 characters."
                ),
                "Have the issuer add that claim, or change UserClaim in qm.ini.",
            )
        })
    }

    fn check_times(&self) -> Result<(), Refused> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        let start = self.claims.get("nbf").map_or(Some(0.0), Value::as_f64);
        let cause = match (start, self.claims["exp"].as_f64()) {
            (None, _) | (_, None) => {
                let cause = "The token has no exp claim, or a time in it is not a number.";
                return Err(Refused::new(cause, "Have the issuer give each token an expiry time."));
            }
            (_, Some(end)) if end <= now => format!("expired {:.0} seconds ago", now - end),
            (Some(start), _) if start > now + EARLY_SECONDS_MAX => {
                format!("is not valid for another {:.0} seconds", start - now)
            }
            _ => return Ok(()),
        };
        let remedy = "Get a new token for each connection, and check both machines' clocks.";
        Err(Refused::new(format!("The token {cause}."), remedy))
    }
}
