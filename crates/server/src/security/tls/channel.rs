//! Whether a handshake, or the lack of one, meets a channel's demands.
//!
//! The channel is certain only once the caller names it inside TLS, so all of this comes after the
//! handshake.

use admin::TlsStatus;
use mqi::consts::*;
use objects::{Object, PeerName};
use tls::{Ciphers, Peer, Protocol, Session};
use wire::StatusCode;

use super::{Denial, Secured};
use crate::security::Certificate;

/// The error has what to tell the caller. IBM's clients make 2397 of both codes.
pub(crate) fn check_channel(
    channel: &Object,
    secured: Option<&Secured>,
) -> Result<(), (StatusCode, Denial)> {
    let session = secured.map(|secured| &secured.session);
    check_cipher(channel, session).map_err(|denial| (StatusCode::CIPHER_SPEC, denial))?;
    let Some(secured) = secured else { return Ok(()) };
    (secured.objection.clone().map_or(Ok(()), Err))
        .and_then(|()| check_label(channel, &secured.session))
        .and_then(|()| check_peer(channel, secured.session.peer.as_ref()))
        .map_err(|denial| (StatusCode::PEER_NAME, denial))
}

impl Secured {
    /// The names for SSLPEER and CHLAUTH to match.
    pub(crate) fn certificate(&self) -> Option<Certificate> {
        certificate(&self.session)
    }

    pub(crate) fn status(&self) -> TlsStatus {
        status(&self.session)
    }
}

fn certificate(session: &Session) -> Option<Certificate> {
    let peer = session.peer.as_ref()?;
    Some(Certificate { subject: full_name(peer), issuer: peer.issuer.clone() })
}

pub(super) fn status(session: &Session) -> TlsStatus {
    let Certificate { subject, issuer } = certificate(session).unwrap_or_default();
    TlsStatus {
        protocol: match session.cipher.protocol {
            Protocol::Tls12 => MQSECPROT_TLSV12,
            Protocol::Tls13 => MQSECPROT_TLSV13,
        },
        cipher: session.cipher.name,
        subject,
        issuer,
        key_resets: 0,
        last_key_reset: None,
    }
}

/// IBM counts the serial number as a part of the name.
fn full_name(peer: &Peer) -> String {
    format!("SERIALNUMBER={},{}", peer.serial_number, peer.subject)
}

fn alter(channel: &Object, keyword: &str, value: &str) -> String {
    format!(
        "ALTER CHANNEL('{}') CHLTYPE({}) {keyword}({value})",
        channel.name,
        channel.kind.keyword()
    )
}

pub(super) fn check_cipher(channel: &Object, session: Option<&Session>) -> Result<(), Denial> {
    let demand = |cipher| alter(channel, "SSLCIPH", cipher);
    match (channel.text(MQCACH_SSL_CIPHER_SPEC), session) {
        ("", None) if channel.text(MQCACH_SSL_PEER_NAME).is_empty() => Ok(()),
        ("", None) => Err(Denial::new(
            "AMQ9635E",
            "the channel has an SSLPEER, but no SSLCIPH to turn TLS on",
        )
        .advise(demand("ANY_TLS12_OR_HIGHER"))),
        ("", Some(_)) => {
            Err(Denial::new("AMQ9635E", "it used TLS, and the channel has no SSLCIPH")
                .advise(demand("ANY_TLS12_OR_HIGHER")))
        }
        (name, session) => {
            let ciphers: Ciphers = name.parse().map_err(|error| Denial::new("AMQ9635E", error))?;
            let in_java = match ciphers.specs() {
                [only] => only.standard_name(),
                _ => format!("*{}", name.trim_start_matches("ANY_").replace('_', "")),
            };
            let advice =
                format!("Give the client that CipherSpec: in Java, the cipher suite {in_java}.");
            let Some(Session { cipher, .. }) = session else {
                let cause = format_args!("it did not use TLS, and the channel has SSLCIPH({name})");
                return Err(Denial::new("AMQ9639E", cause).advise(advice));
            };
            if ciphers.specs().contains(cipher) {
                return Ok(());
            }
            let cause = format_args!(
                "it used {} of {}, and the channel has SSLCIPH({name})",
                cipher.name, cipher.protocol
            );
            Err(Denial::new("AMQ9631E", cause).advise(advice + " Or:").advise(demand(cipher.name)))
        }
    }
}

fn check_label(channel: &Object, session: &Session) -> Result<(), Denial> {
    let (wanted, shown) =
        (channel.text(MQCA_CERT_LABEL), session.label.as_deref().unwrap_or_default());
    if wanted.is_empty() || wanted.eq_ignore_ascii_case(shown) {
        return Ok(());
    }
    let cause = format_args!(
        "its handshake did not name the channel, so it was shown the certificate {shown:?} and not \
         the channel's, {wanted:?}"
    );
    Err(Denial::new("AMQ9673E", cause)
        .advise("Use a client that sends the channel's name, with OutboundSNI=CHANNEL. Or:")
        .advise(alter(channel, "CERTLABL", "' '")))
}

pub(super) fn check_peer(channel: &Object, peer: Option<&Peer>) -> Result<(), Denial> {
    let wanted = channel.text(MQCACH_SSL_PEER_NAME);
    let Some(peer) = peer else {
        let demand = match channel.int(MQIACH_SSL_CLIENT_AUTH) {
            _ if !wanted.is_empty() => "an SSLPEER",
            MQSCA_OPTIONAL => return Ok(()),
            _ => "SSLCAUTH(REQUIRED)",
        };
        let cause = format_args!("it sent no certificate, and the channel has {demand}");
        let denial = Denial::new("AMQ9637E", cause).advise(
            "Give the client a certificate from a CA that is in the queue manager's key store. \
             Java holds back any other.",
        );
        return Err(match wanted {
            "" => denial.advise("Or:").advise(alter(channel, "SSLCAUTH", "OPTIONAL")),
            _ => denial,
        });
    };
    let pattern = PeerName::pattern(wanted).map_err(|fault| {
        Denial::new("AMQ9640E", format_args!("the channel's SSLPEER cannot be read: {fault}"))
    })?;
    if pattern.matches(&PeerName::of_certificate(&full_name(peer))) {
        return Ok(());
    }
    let cause = format_args!(
        "its certificate is '{}', and the channel has SSLPEER('{wanted}')",
        peer.subject
    );
    Err(Denial::new("AMQ9636E", cause).advise(
        "Give the client a certificate that matches, or widen SSLPEER. For several names, clear it \
         and set a CHLAUTH rule of TYPE(SSLPEERMAP) for each.",
    ))
}
