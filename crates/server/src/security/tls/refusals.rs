//! The remedy for each way in which a handshake or a certificate can fail.

use tls::{Failure, Peer, RevocationError, StoreError};

use super::Denial;

pub(super) const BAD_CERTIFICATE: &str = "AMQ9633E";

pub(super) fn of_store(error: &StoreError) -> Denial {
    let denial = Denial::new("AMQ9660E", format_args!("it asked for TLS, but {error}"));
    match error {
        StoreError::Missing(_) => denial
            .advise("Name a PEM or PKCS#12 store in the queue manager's SSLKEYR.")
            .advise("For development, `quaymaster tls dev-ca DIR` makes one."),
        StoreError::Password(_) => denial.advise("Give it in the queue manager's KEYRPWD."),
        _ => denial,
    }
}

pub(super) fn of_handshake(failure: Failure) -> Denial {
    let denial = |id| Denial::new(id, format_args!("the TLS handshake failed: {failure}"));
    match failure {
        Failure::Protocol | Failure::Cipher { .. } => denial("AMQ9616E")
            .advise("Let the client choose: in Java, its cipher suite is then *TLS12ORHIGHER."),
        Failure::PeerCertificate { .. } => denial(BAD_CERTIFICATE)
            .advise("The client needs a current certificate from a CA that is in the key store."),
        Failure::OwnCertificate(..) => denial("AMQ9645E")
            .advise("Correct the CERTLABL of the channel or the queue manager, or the key store."),
        Failure::Refused { .. } | Failure::Closed(_) => denial("AMQ9665E"),
        Failure::Other(_) => denial("AMQ9620E"),
    }
}

pub(super) fn of_revocation(error: &RevocationError) -> Denial {
    match error {
        RevocationError::Revoked { .. } => {
            Denial::new(BAD_CERTIFICATE, error).advise("The client needs a new certificate.")
        }
        RevocationError::Unknown { .. } => Denial::new("AMQ9716E", error).advise(
            "Mend that source. OCSPAuthentication=WARN in the SSL stanza of qm.ini would admit \
             callers when there is no answer, revoked or not.",
        ),
    }
}

pub(super) fn small_key(peer: &Peer, bits_min: u32) -> Denial {
    let cause = format_args!(
        "the certificate '{}', or a CA above it, has an RSA key of fewer than the {bits_min} bits \
         that MinimumRSAKeySize demands",
        peer.subject
    );
    Denial::new(BAD_CERTIFICATE, cause)
}
