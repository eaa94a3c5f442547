//! The handshake, and what its two ends have in common.

mod acceptor;
mod connector;
mod failure;

use std::sync::Arc;

use openssl::{
    error::ErrorStack,
    ssl::{
        SslContextBuilder, SslMethod, SslMode, SslOptions, SslRef, SslSessionCacheMode,
        SslVerifyMode, SslVersion,
    },
    x509::X509Ref,
};
use parking_lot::Mutex;

pub use acceptor::{Acceptor, Renegotiation};
pub use connector::Connector;
pub use failure::Failure;
pub(crate) use failure::reasons;

use crate::{
    CipherSpec, Ciphers, KeyStore, Peer, Protocol, StoreError,
    store::{CHAIN_MAX, Identity},
};

/// 112 bits: RSA keys of at least 2048 bits, and no signatures with SHA-1 or MD5.
const SECURITY_LEVEL: u32 = 2;

/// A socket under TLS. A write that is not ready must be repeated with at least the same bytes.
pub type Stream<S> = tokio_openssl::SslStream<S>;

/// What a handshake settled.
#[derive(Clone, Debug)]
pub struct Session {
    /// The cipher, and with it the protocol.
    pub cipher: CipherSpec,
    /// `None` for a client that sent no certificate.
    pub peer: Option<Peer>,
    /// The label of this end's certificate; `None` for a client that has none.
    pub label: Option<String>,
}

/// What the callbacks learn during a handshake.
#[derive(Default)]
struct Notes {
    label: Option<String>,
    /// The cipher suites in the client's hello.
    offered: Vec<&'static str>,
    /// A better account than OpenSSL's own.
    failure: Option<Failure>,
    is_established: bool,
    may_renegotiate: bool,
}

type SharedNotes = Arc<Mutex<Notes>>;

fn context(store: &KeyStore, ciphers: &Ciphers) -> Result<SslContextBuilder, StoreError> {
    let mut context = SslContextBuilder::new(SslMethod::tls())?;
    let [old, new] = [Protocol::Tls12, Protocol::Tls13].map(|which| ciphers.openssl_list(which));
    let (least, most) = match (old.is_empty(), new.is_empty()) {
        (true, true) => return Err(StoreError::NoCipher),
        (true, false) => (SslVersion::TLS1_3, SslVersion::TLS1_3),
        (false, true) => (SslVersion::TLS1_2, SslVersion::TLS1_2),
        (false, false) => (SslVersion::TLS1_2, SslVersion::TLS1_3),
    };
    context.set_security_level(SECURITY_LEVEL);
    context.set_min_proto_version(Some(least))?;
    context.set_max_proto_version(Some(most))?;
    context.set_ciphersuites(&new)?;
    if !old.is_empty() {
        context.set_cipher_list(&old)?;
    }
    // No session is resumed, so every connection's certificate is checked afresh.
    context.set_session_cache_mode(SslSessionCacheMode::OFF);
    context.set_num_tickets(0)?;
    // The protocol inside has lengths of its own, and IBM's clients just close the socket.
    context.set_options(SslOptions::NO_TICKET | SslOptions::IGNORE_UNEXPECTED_EOF);
    context.set_mode(
        SslMode::ENABLE_PARTIAL_WRITE
            | SslMode::ACCEPT_MOVING_WRITE_BUFFER
            | SslMode::RELEASE_BUFFERS
            | SslMode::NO_AUTO_CHAIN,
    );
    context.set_read_ahead(true);
    context.set_verify_depth(CHAIN_MAX as u32);
    for certificate in &store.trusted {
        context.cert_store_mut().add_cert(certificate.clone())?;
    }
    Ok(context)
}

fn present(ssl: &mut SslRef, identity: &Identity) -> Result<(), ErrorStack> {
    ssl.set_certificate(&identity.certificate)?;
    ssl.set_private_key(&identity.key)?;
    identity.issuers.iter().try_for_each(|issuer| ssl.add_chain_cert(issuer.clone()))
}

/// Has the peer's certificate verified, and notes what is wrong with it.
fn verify(ssl: &mut SslRef, mode: SslVerifyMode, notes: &SharedNotes) {
    let notes = Arc::clone(notes);
    ssl.set_verify_callback(mode, move |is_sound, chain| {
        if !is_sound {
            notes.lock().failure = Some(Failure::of_certificate(chain));
        }
        is_sound
    });
}

impl Session {
    fn of(ssl: &SslRef, label: Option<String>) -> Result<Self, Failure> {
        let cipher =
            ssl.current_cipher().and_then(|cipher| CipherSpec::from_openssl(cipher.name()));
        let chain = ssl.verified_chain().into_iter().flatten().map(X509Ref::to_owned);
        Ok(Self {
            cipher: cipher.ok_or_else(|| Failure::Other("it settled on no known cipher".into()))?,
            peer: Peer::new(chain.collect()),
            label,
        })
    }
}
