//! Logins by token: finds the issuer that signed one.

mod jwt;
mod key_files;
mod key_set;
mod signature;

use std::path::{Path, PathBuf};

use self::{jwt::Jwt, key_set::Endpoint, signature::Key};
use crate::{Issuer, KeySource, Refused, network::Dialer, quoted, watched::Watched};

pub(crate) struct Tokens {
    issuers: Vec<(Issuer, Vec<Keys>)>,
    dialer: Dialer,
}

/// What a valid token says.
pub(crate) struct Bearer {
    pub(crate) user: Option<String>,
    pub(crate) has_local_groups: bool,
}

/// What is known of one [`KeySource`].
enum Keys {
    File(KeySource, Watched<Result<Vec<Key>, Refused>>),
    Endpoint(Endpoint),
}

impl KeySource {
    /// Reads a file's keys, or checks the form of an address, so that a mistake shows at the start.
    pub fn check(&self) -> Result<(), Refused> {
        self.read().map(drop)
    }

    fn read(&self) -> Result<Vec<Key>, Refused> {
        let (place, keys) = match self {
            Self::Pem { path, labels } => (path.as_path(), key_files::public_keys(path, labels)),
            Self::Secret(path) => (path.as_path(), key_files::secret(path)),
            Self::Endpoint(address) => {
                (Path::new("the Endpoint"), key_set::parse_address(address).map(|_| Vec::new()))
            }
        };
        keys.map_err(|problem| {
            let cause = format!("Keys for tokens cannot come from {}: {problem}.", place.display());
            Refused::new(cause, "Correct it, or its stanza in qm.ini.")
        })
    }
}

impl Tokens {
    pub(crate) fn new(issuers: Vec<Issuer>, key_store: Option<PathBuf>) -> Self {
        let keys = |source: &KeySource| match source {
            KeySource::Pem { path, .. } | KeySource::Secret(path) => {
                Keys::File(source.clone(), Watched::new(path.clone()))
            }
            KeySource::Endpoint(address) => Keys::Endpoint(Endpoint::new(address.clone())),
        };
        let with_keys = |issuer: Issuer| {
            let keys = issuer.keys.iter().map(keys).collect();
            (issuer, keys)
        };
        Self {
            issuers: issuers.into_iter().map(with_keys).collect(),
            dialer: Dialer::new(key_store),
        }
    }

    pub(crate) async fn verify(&self, token: &str) -> Result<Bearer, Refused> {
        let jwt = Jwt::parse(token)?;
        // An issuer that is named decides alone, so that no other can sign in its name.
        let is_named =
            self.issuers.iter().any(|(issuer, _)| issuer.name.as_deref() == jwt.issuer());
        let name = jwt.issuer().filter(|_| is_named);
        let (mut has_issuer, mut trouble) = (false, None);
        for (issuer, sources) in &self.issuers {
            if issuer.name.as_deref() != name {
                continue;
            }
            has_issuer = true;
            for source in sources {
                match self.has_signer(source, &jwt).await {
                    Ok(true) => {
                        let has_local_groups = issuer.has_local_groups;
                        return Ok(Bearer { user: jwt.user(issuer)?, has_local_groups });
                    }
                    Ok(false) => {}
                    Err(refused) => trouble = Some(refused),
                }
            }
        }
        Err(trouble.unwrap_or_else(|| match has_issuer {
            true => Refused::new(
                "The token's signature was not made with any key of its issuer.",
                "Check that the AuthToken or JWKS stanza of qm.ini has the issuer's present keys.",
            ),
            false => Refused::new(
                format!(
                    "The token's issuer, {}, is not trusted.",
                    quoted(jwt.issuer().unwrap_or(""))
                ),
                "If it should be, add an AuthToken or JWKS stanza for it to qm.ini, and restart.",
            ),
        }))
    }

    pub(crate) fn forget(&self) {
        self.dialer.forget();
        for source in self.issuers.iter().flat_map(|(_, sources)| sources) {
            match source {
                Keys::File(_, keys) => keys.forget(),
                Keys::Endpoint(endpoint) => endpoint.forget(),
            }
        }
    }

    async fn has_signer(&self, source: &Keys, jwt: &Jwt<'_>) -> Result<bool, Refused> {
        match source {
            Keys::File(source, keys) => match &*keys.get(|_| source.read()) {
                Ok(keys) => Ok(keys.iter().any(|key| jwt.is_signed_by(key))),
                Err(refused) => Err(refused.clone()),
            },
            Keys::Endpoint(endpoint) => {
                let id = jwt.header("kid");
                Ok(endpoint.keys(&self.dialer, id).await?.iter().any(|listed| {
                    (id.is_none() || listed.id.as_deref() == id)
                        && listed
                            .algorithm
                            .as_deref()
                            .is_none_or(|only| Some(only) == jwt.header("alg"))
                        && jwt.is_signed_by(&listed.key)
                }))
            }
        }
    }
}
