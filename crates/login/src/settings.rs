//! What `qm.ini` says about logins.

use std::path::PathBuf;

/// Whose tokens are accepted, and whose certificates. The default accepts no token.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// One for each `AuthToken` and `JWKS` stanza.
    pub issuers: Vec<Issuer>,
    /// A PEM file of the authorities that vouch for JWKS endpoints, in place of the system's.
    pub https_key_store: Option<PathBuf>,
    /// The same for LDAP servers. If it has a private key, `SECCOMM(YES)` offers its certificate.
    pub ldap_key_store: Option<PathBuf>,
}

/// A signer of tokens.
#[derive(Clone, Debug)]
pub struct Issuer {
    /// What the `iss` claim must be. With none, the signature alone shows who issued a token.
    pub name: Option<String>,
    /// What the `aud` claim must hold.
    pub audience: Option<String>,
    /// The claim that names the user. With none, a token cannot be adopted.
    pub user_claim: Option<String>,
    /// Whether the user has the groups of the local user with the same name.
    pub has_local_groups: bool,
    /// Where its keys are.
    pub keys: Vec<KeySource>,
}

/// A place that holds keys for checking signatures.
#[derive(Clone, Debug)]
pub enum KeySource {
    /// Certificates and public keys.
    Pem {
        /// The file.
        path: PathBuf,
        /// The `friendlyName`s of those to use, or none for all.
        labels: Vec<String>,
    },
    /// A file that holds one shared secret.
    Secret(PathBuf),
    /// The HTTPS address of a JSON Web Key Set.
    Endpoint(String),
}
