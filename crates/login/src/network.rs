//! Connections to LDAP servers and JWKS endpoints.

use std::{
    fs,
    net::{IpAddr, SocketAddr, ToSocketAddrs},
    path::{Path, PathBuf},
    pin::Pin,
    sync::Arc,
};

use openssl::{
    pkey::PKey,
    ssl::{SslConnector, SslMethod, SslVersion},
    x509::{X509, X509VerifyResult, store::X509StoreBuilder},
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tokio_openssl::SslStream;
use zeroize::Zeroizing;

use crate::{gate::Gate, watched::Watched};

/// What went wrong, as the end of a sentence.
pub(crate) type Problem = Box<dyn std::error::Error + Send + Sync>;

pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Protection {
    None,
    /// TLS, in which only the server has a certificate.
    Server,
    /// TLS, offering the key store's own certificate if it has one.
    Mutual,
}

/// Connects to the servers that one key store vouches for.
pub(crate) struct Dialer {
    lookups: Gate,
    key_store: Option<PathBuf>,
    /// Without and with a certificate of our own.
    connectors: [Arc<Watched<Result<SslConnector, String>>>; 2],
}

impl Dialer {
    /// With no key store, the system's authorities are trusted.
    pub(crate) fn new(key_store: Option<PathBuf>) -> Self {
        let watched = |()| Arc::new(Watched::new(key_store.clone().unwrap_or_default()));
        let connectors = [(); 2].map(watched);
        Self { lookups: Gate::new("The resolver", 4), key_store, connectors }
    }

    /// The caller sets the time limit.
    pub(crate) async fn connect(
        &self,
        host: &str,
        port: u16,
        protection: Protection,
    ) -> Result<Box<dyn Stream>, Problem> {
        let socket = TcpStream::connect(&self.resolve(host, port).await?[..]).await?;
        socket.set_nodelay(true)?;
        if protection == Protection::None {
            return Ok(Box::new(socket));
        }
        let connector = self.connector(protection == Protection::Mutual).await?;
        let mut stream = SslStream::new(connector.configure()?.into_ssl(host)?, socket)?;
        match (Pin::new(&mut stream).connect().await, stream.ssl().verify_result()) {
            (Ok(()), _) => Ok(Box::new(stream)),
            (Err(error), X509VerifyResult::OK) => Err(format!("TLS failed: {error}").into()),
            (Err(_), verdict) => Err(format!("its certificate is not trusted: {verdict}").into()),
        }
    }

    pub(crate) fn forget(&self) {
        self.connectors.iter().for_each(|connector| connector.forget());
    }

    async fn resolve(&self, host: &str, port: u16) -> Result<Vec<SocketAddr>, Problem> {
        if let Ok(address) = host.parse::<IpAddr>() {
            return Ok(vec![(address, port).into()]);
        }
        let name = (host.to_owned(), port);
        let found = self.lookups.run(move || name.to_socket_addrs()).await;
        Ok(found.map_err(|_| "its name could not be looked up in time")??.collect())
    }

    /// Reading the system's authorities takes tens of milliseconds, so it is done on a thread.
    async fn connector(&self, is_mutual: bool) -> Result<SslConnector, Problem> {
        let (watched, path) =
            (self.connectors[usize::from(is_mutual)].clone(), self.key_store.clone());
        let make = move |_: &Path| {
            make_connector(path.as_deref(), is_mutual).map_err(|problem| match &path {
                Some(path) => format!("the key store {} is unfit: {problem}", path.display()),
                None => format!("the system's certificates cannot be read: {problem}"),
            })
        };
        let made = self.lookups.run(move || watched.get(make)).await;
        Ok(Result::clone(&*made.map_err(|_| "the key store could not be read in time")?)?)
    }
}

fn make_connector(key_store: Option<&Path>, is_mutual: bool) -> Result<SslConnector, Problem> {
    let mut builder = SslConnector::builder(SslMethod::tls_client())?;
    builder.set_min_proto_version(Some(SslVersion::TLS1_2))?;
    let Some(path) = key_store else {
        // The built-in OpenSSL does not know where this system keeps them.
        builder.set_ca_file(openssl_probe::probe().cert_file.ok_or("there are none")?)?;
        return Ok(builder.build());
    };
    let pem = Zeroizing::new(fs::read(path)?);
    let certificates = X509::stack_from_pem(&pem)?;
    if certificates.is_empty() {
        return Err("it has no certificate in PEM".into());
    }
    if is_mutual && String::from_utf8_lossy(&pem).contains("PRIVATE KEY-----") {
        let key = PKey::private_key_from_pem_passphrase(&pem, b"")
            .map_err(|_| "its private key is damaged or has a password")?;
        let is_own = |found: &&X509| found.public_key().is_ok_and(|public| public.public_eq(&key));
        let own = certificates.iter().find(is_own).ok_or("its private key has no certificate")?;
        builder.set_certificate(own)?;
        builder.set_private_key(&key)?;
    }
    let mut trusted = X509StoreBuilder::new()?;
    certificates.into_iter().try_for_each(|certificate| trusted.add_cert(certificate))?;
    builder.set_cert_store(trusted.build());
    Ok(builder.build())
}
