//! The client's end.

use std::{pin::Pin, sync::Arc};

use openssl::ssl::{Ssl, SslContext, SslOptions, SslVerifyMode};
use tokio::io::{AsyncRead, AsyncWrite};

use super::{Failure, Session, SharedNotes, Stream, context, present, verify};
use crate::{Ciphers, KeyStore, StoreError};

/// Starts handshakes, trusting the CAs of one key store.
#[derive(Clone)]
pub struct Connector {
    context: SslContext,
    store: Arc<KeyStore>,
    label: Option<String>,
}

impl Connector {
    /// Offers these ciphers, and the certificate with this label if the server asks for one.
    pub fn new(
        store: Arc<KeyStore>,
        ciphers: &Ciphers,
        label: Option<&str>,
    ) -> Result<Self, StoreError> {
        let label = label.map(|label| store.label(label)).transpose()?.map(str::to_owned);
        let mut context = context(&store, ciphers)?;
        // A second handshake could bring another certificate than the one that was checked.
        context.set_options(SslOptions::NO_RENEGOTIATION);
        Ok(Self { context: context.build(), store, label })
    }

    /// Makes a handshake, with no time limit. `server_name` is a host name or
    /// [`sni::encode`](crate::sni::encode) of a channel.
    ///
    /// As with IBM's clients, the server's certificate need not name its host. Under TLS 1.3, a
    /// server that refuses this end's certificate says so only at the first read.
    pub async fn connect<S: AsyncRead + AsyncWrite + Unpin>(
        &self,
        socket: S,
        server_name: Option<&str>,
    ) -> Result<(Stream<S>, Session), Failure> {
        let notes = SharedNotes::default();
        let mut ssl = Ssl::new(&self.context)?;
        if let Some(name) = server_name {
            if name.contains('\0') {
                return Err(Failure::Other(format!("{name:?} is not a server name")));
            }
            ssl.set_hostname(name)?;
        }
        if let Some(label) = &self.label {
            (self.store.identity(label).and_then(|identity| Ok(present(&mut ssl, identity)?)))
                .map_err(|cause| Failure::OwnCertificate(label.clone(), cause))?;
            notes.lock().label = Some(label.clone());
        }
        verify(&mut ssl, SslVerifyMode::PEER, &notes);
        let mut stream = Stream::new(ssl, socket)?;
        if let Err(error) = Pin::new(&mut stream).connect().await {
            return Err(Failure::of_handshake(&error, stream.ssl(), &mut notes.lock()));
        }
        let session = Session::of(stream.ssl(), self.label.clone())?;
        Ok((stream, session))
    }
}
