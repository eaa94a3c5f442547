//! TLS between the instances of one queue manager, which share a key.
//!
//! The key file is PEM: a private key, its certificate, and any other certificates that are to be
//! trusted while the key is changed. Both ends must present one of those very certificates.

use std::{io, pin::Pin};

use openssl::{
    asn1::Asn1Time,
    bn::{BigNum, MsbOption},
    ec::{EcGroup, EcKey},
    error::ErrorStack,
    hash::MessageDigest,
    nid::Nid,
    pkey::PKey,
    ssl::{Ssl, SslContext, SslMethod, SslVerifyMode, SslVersion},
    x509::{X509, X509Name},
};
use tokio::net::TcpStream;

/// A connection between two instances.
pub type GroupStream = tokio_openssl::SslStream<TcpStream>;

/// What an instance proves itself with, and whom it trusts.
#[derive(Clone, Debug)]
pub struct GroupKey(SslContext);

impl GroupKey {
    /// The contents of a new key file.
    pub fn generate() -> io::Result<Vec<u8>> {
        let key = PKey::from_ec_key(EcKey::generate(&*EcGroup::from_curve_name(
            Nid::X9_62_PRIME256V1,
        )?)?)?;
        let (mut name, mut serial) = (X509Name::builder()?, BigNum::new()?);
        name.append_entry_by_text("CN", "Quaymaster replication")?;
        serial.rand(127, MsbOption::ONE, false)?;
        let (name, mut draft) = (name.build(), X509::builder()?);
        draft.set_version(2)?;
        draft.set_serial_number(&*serial.to_asn1_integer()?)?;
        draft.set_subject_name(&name)?;
        draft.set_issuer_name(&name)?;
        draft.set_not_before(&*Asn1Time::days_from_now(0)?)?;
        // RFC 5280's way to say that it has no end.
        draft.set_not_after(&*Asn1Time::from_str("99991231235959Z")?)?;
        draft.set_pubkey(&key)?;
        draft.sign(&key, MessageDigest::sha256())?;
        Ok([key.private_key_to_pem_pkcs8()?, draft.build().to_pem()?].concat())
    }

    /// Reads a key file's contents. `suite` narrows TLS 1.3 to one cipher suite.
    pub fn parse(pem: &[u8], suite: Option<&str>) -> io::Result<Self> {
        let pem = pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem);
        let invalid = |problem| io::Error::new(io::ErrorKind::InvalidData, problem);
        // With no callback, OpenSSL would ask the terminal for a password.
        let key = PKey::private_key_from_pem_callback(pem, |_| Ok(0))
            .map_err(|_| invalid("it holds no private key in PEM without a password"))?;
        let trusted = X509::stack_from_pem(pem).unwrap_or_default();
        let own =
            trusted.iter().find(|it| it.public_key().is_ok_and(|public| public.public_eq(&key)));
        let own = own.ok_or_else(|| invalid("it holds no certificate for its private key"))?;

        let mut context = SslContext::builder(SslMethod::tls())?;
        context.set_min_proto_version(Some(SslVersion::TLS1_3))?;
        suite.map(|suite| context.set_ciphersuites(suite)).transpose()?;
        context.set_certificate(own)?;
        context.set_private_key(&key)?;
        context.set_num_tickets(0)?;
        context.set_read_ahead(true);
        // Trust is in the certificate itself, so neither an issuer nor a wrong clock has a say.
        let demand = SslVerifyMode::PEER | SslVerifyMode::FAIL_IF_NO_PEER_CERT;
        context.set_verify_callback(demand, move |_, peer| {
            let presented = peer.chain().and_then(|chain| chain.get(0));
            presented.is_some_and(|presented| trusted.iter().any(|known| **known == *presented))
        });
        Ok(Self(context.build()))
    }

    /// The handshake of the instance that called.
    pub async fn connect(&self, socket: TcpStream) -> io::Result<GroupStream> {
        let mut stream = self.wrap(socket)?;
        Pin::new(&mut stream).connect().await.map_err(refused)?;
        Ok(stream)
    }

    /// The handshake of the instance that was called.
    pub async fn accept(&self, socket: TcpStream) -> io::Result<GroupStream> {
        let mut stream = self.wrap(socket)?;
        Pin::new(&mut stream).accept().await.map_err(refused)?;
        Ok(stream)
    }

    fn wrap(&self, socket: TcpStream) -> Result<GroupStream, ErrorStack> {
        GroupStream::new(Ssl::new(&self.0)?, socket)
    }
}

fn refused(error: openssl::ssl::Error) -> io::Error {
    match error.into_io_error() {
        Ok(error) => error,
        Err(error) if error.ssl_error().is_none() => io::ErrorKind::ConnectionReset.into(),
        Err(_) => io::Error::new(
            io::ErrorKind::PermissionDenied,
            "the TLS handshake failed; give every instance the same key file and CipherSpec",
        ),
    }
}
