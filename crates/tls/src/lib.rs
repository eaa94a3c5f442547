//! TLS for both ends of a channel, on OpenSSL.
//!
//! A [`KeyStore`] and a list of [`CipherSpec`]s make an [`Acceptor`] or a [`Connector`]. Their
//! handshake proves that the peer's certificate is trusted and in date, and no more. The caller
//! then checks the peer's name, and asks [`Revocation`] about it before it acts on anything read.

mod aside;
mod certificate;

pub mod development;
mod group;
mod handshake;
mod revocation;
pub mod sni;
mod store;
#[cfg(test)]
mod tests;

pub use aside::aside;
pub use certificate::Peer;

pub use group::{GroupKey, GroupStream};
pub use handshake::{Acceptor, Connector, Failure, Renegotiation, Session, Stream};
pub use objects::{CipherError, CipherSpec, Ciphers, PeerName, Protocol};
pub use revocation::{Revocation, RevocationError, RevocationSettings, Strictness, download};
pub use store::{KeyStore, NOTICE, Reloader, Source, StoreError};

/// The first byte that a TLS client sends.
pub const FIRST_BYTE: u8 = 0x16;
