//! The settings for who the application is, and for TLS.

use std::path::PathBuf;

use discovery::{OutboundSni, PasswordProtection, RevocationChecks, Secret};
use mqi::{Chars, Reason};
use tls::Strictness;

use super::{Settings, field};
use crate::{Login, error::Failure};

#[derive(Clone, Debug, Default)]
pub(crate) struct Security {
    pub(crate) claimed_user: Option<String>,
    alternate_user: Option<String>,
    pub(crate) password_protection: Option<PasswordProtection>,
    pub(crate) cipher: Option<String>,
    pub(crate) key_store: Option<PathBuf>,
    pub(crate) key_store_password: Option<Secret>,
    pub(crate) trust_store: Option<PathBuf>,
    pub(crate) certificate_label: Option<String>,
    pub(crate) peer_name: Option<String>,
    pub(crate) outbound_sni: Option<OutboundSni>,
    pub(crate) key_reset_bytes: Option<u32>,
    pub(crate) ocsp_extensions: Option<bool>,
    pub(crate) cdp_extensions: Option<bool>,
    pub(crate) ocsp_authentication: Option<Strictness>,
    /// A URL may hold a password.
    pub(crate) ocsp_responders: Vec<Secret>,
    pub(crate) crl_files: Vec<PathBuf>,
    pub(crate) revocation_checks: Option<RevocationChecks>,
}

impl Settings {
    /// A user and a password, or a token.
    pub fn login(self, login: Login) -> Self {
        Self { login: Some(login), ..self }
    }

    /// Whether a password or a token may travel without TLS. By default, only within this machine.
    pub fn password_protection(mut self, protection: PasswordProtection) -> Self {
        self.security.password_protection = Some(protection);
        self
    }

    /// The user that the client claims to be, with no proof. The default is `USER` or `LOGNAME`.
    pub fn claimed_user(mut self, user: impl Into<String>) -> Self {
        self.security.claimed_user = Some(user.into());
        self
    }

    /// The user whose rights are checked at each open, put and subscription that names no other.
    /// The connection's own user needs the right `altusr`.
    pub fn alternate_user(mut self, user: impl Into<String>) -> Self {
        self.security.alternate_user = Some(user.into());
        self
    }

    /// Turns TLS on, with a CipherSpec or an alias such as `ANY_TLS13`.
    pub fn cipher(mut self, name: impl Into<String>) -> Self {
        self.security.cipher = Some(name.into());
        self
    }

    /// A PEM or PKCS#12 file or a folder, with the CAs to trust and any key of the client's own.
    /// After [`hosts`](Self::hosts) it turns TLS on, by default with `ANY_TLS12_OR_HIGHER`.
    pub fn key_store(mut self, path: impl Into<PathBuf>) -> Self {
        self.security.key_store = Some(path.into());
        self
    }

    /// For a PKCS#12 file or an encrypted key.
    pub fn key_store_password(mut self, password: impl Into<Secret>) -> Self {
        self.security.key_store_password = Some(password.into());
        self
    }

    /// A further file or folder of certificates to trust.
    pub fn trust_store(mut self, path: impl Into<PathBuf>) -> Self {
        self.security.trust_store = Some(path.into());
        self
    }

    /// The client's own certificate. The default is the one labelled `ibmwebspheremq` and the
    /// user's name, or else the store's only one.
    pub fn certificate_label(mut self, label: impl Into<String>) -> Self {
        self.security.certificate_label = Some(label.into());
        self
    }

    /// The pattern that the subject of the queue manager's certificate must match, as in `SSLPEER`.
    pub fn peer_name(mut self, pattern: impl Into<String>) -> Self {
        self.security.peer_name = Some(pattern.into());
        self
    }

    /// Whether the handshake names the channel, which is the default, or the host.
    pub fn outbound_sni(mut self, name: OutboundSni) -> Self {
        self.security.outbound_sni = Some(name);
        self
    }

    /// Renews the keys after this many bytes in both directions, and at least 32 KiB. It needs
    /// TLS 1.3. With 0, the default, they are never renewed.
    pub fn key_reset_bytes(mut self, bytes: u32) -> Self {
        self.security.key_reset_bytes = Some(bytes);
        self
    }

    /// Whether to ask the OCSP responders that a certificate names. By default they are asked.
    pub fn ocsp_extensions(mut self, are_asked: bool) -> Self {
        self.security.ocsp_extensions = Some(are_asked);
        self
    }

    /// Whether to fetch the CRLs that a certificate names. By default they are not fetched.
    pub fn cdp_extensions(mut self, are_fetched: bool) -> Self {
        self.security.cdp_extensions = Some(are_fetched);
        self
    }

    /// What it means when nobody can say whether a certificate is revoked. By default, a refusal.
    pub fn ocsp_authentication(mut self, strictness: Strictness) -> Self {
        self.security.ocsp_authentication = Some(strictness);
        self
    }

    /// Adds an OCSP responder, for a certificate that names none.
    pub fn ocsp_responder(mut self, url: impl Into<Secret>) -> Self {
        self.security.ocsp_responders.push(url.into());
        self
    }

    /// Adds a file of CRLs.
    pub fn crl_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.security.crl_files.push(path.into());
        self
    }

    /// What to do with the revocation servers that a channel table names.
    pub fn revocation_checks(mut self, checks: RevocationChecks) -> Self {
        self.security.revocation_checks = Some(checks);
        self
    }

    /// The alternate user for a call that has `given` one or, if that is blank, has not.
    pub(crate) fn stand_in(&self, given: Chars<12>) -> Result<Option<Chars<12>>, Failure> {
        let user = self.security.alternate_user.as_ref().filter(|_| given.is_blank());
        user.map(|user| field(user, Reason::USER_ID_NOT_AVAILABLE)).transpose()
    }
}
