//! The server's end.

use std::{pin::Pin, sync::Arc};

use openssl::{
    error::ErrorStack,
    ex_data::Index,
    ssl::{
        ClientHelloResponse, NameType, SniError, Ssl, SslAlert, SslContext, SslOptions, SslRef,
        SslVerifyMode,
    },
};
use tokio::io::{AsyncRead, AsyncWrite};

use super::{Failure, Session, SharedNotes, Stream, context, present, verify};
use crate::{Ciphers, KeyStore, StoreError, sni};

/// `SSL_OP_ALLOW_CLIENT_RENEGOTIATION`, which the bindings do not name.
const ALLOW_CLIENT_RENEGOTIATION: SslOptions = SslOptions::from_bits_retain(1 << 8);
/// With more CAs than this, naming them would make a message that Java refuses as too long.
const NAMED_AUTHORITIES_MAX: usize = 100;

/// Answers handshakes with the certificates of one key store.
#[derive(Clone)]
pub struct Acceptor {
    context: SslContext,
    store: Arc<KeyStore>,
    asks_for_certificates: bool,
}

/// A connection's leave to renegotiate under TLS 1.2. Without it, an attempt ends the connection.
#[derive(Clone)]
pub struct Renegotiation(SharedNotes);

type Chooser = Box<dyn Fn(Option<&str>) -> String + Send + Sync>;

/// What the context's callbacks need of one connection.
struct Connection {
    notes: SharedNotes,
    choose: Chooser,
}

impl Acceptor {
    /// Allows these ciphers, and prefers them in this order.
    pub fn new(store: Arc<KeyStore>, ciphers: &Ciphers) -> Result<Self, StoreError> {
        let mut context = context(&store, ciphers)?;
        context.set_options(SslOptions::CIPHER_SERVER_PREFERENCE | ALLOW_CLIENT_RENEGOTIATION);
        if store.trusted.len() <= NAMED_AUTHORITIES_MAX {
            store.trusted.iter().try_for_each(|authority| context.add_client_ca(authority))?;
        }
        context.set_client_hello_callback(on_hello);
        let keys = Arc::clone(&store);
        context.set_servername_callback(move |ssl, _| on_server_name(ssl, &keys));
        Ok(Self { context: context.build(), store, asks_for_certificates: true })
    }

    /// For a web server whose users have no certificates. Their browsers would offer a choice.
    pub fn asking_for_no_certificates(self) -> Self {
        Self { asks_for_certificates: false, ..self }
    }

    /// The store that it was made from.
    pub fn store(&self) -> &Arc<KeyStore> {
        &self.store
    }

    /// Answers a handshake, with no time limit. A client certificate is asked for, and must be
    /// sound if one comes.
    ///
    /// `choose` is given the channel that the client names, if it names one, and returns the label
    /// of the certificate to show.
    pub async fn accept<S: AsyncRead + AsyncWrite + Unpin>(
        &self,
        socket: S,
        choose: impl Fn(Option<&str>) -> String + Send + Sync + 'static,
    ) -> Result<(Stream<S>, Session, Renegotiation), Failure> {
        let notes = SharedNotes::default();
        let mut ssl = Ssl::new(&self.context)?;
        ssl.set_ex_data(slot(), Connection { notes: Arc::clone(&notes), choose: Box::new(choose) });
        // Asking only once means that a renegotiation cannot change who the peer is.
        let asking = SslVerifyMode::PEER | SslVerifyMode::CLIENT_ONCE;
        verify(
            &mut ssl,
            if self.asks_for_certificates { asking } else { SslVerifyMode::NONE },
            &notes,
        );
        let mut stream = Stream::new(ssl, socket)?;
        if let Err(error) = Pin::new(&mut stream).accept().await {
            return Err(Failure::of_handshake(&error, stream.ssl(), &mut notes.lock()));
        }
        notes.lock().is_established = true;
        let session = Session::of(stream.ssl(), notes.lock().label.clone())?;
        Ok((stream, session, Renegotiation(notes)))
    }
}

impl Renegotiation {
    /// Allows one renegotiation. Returns false if one was allowed already, and has not happened.
    pub fn allow_one(&self) -> bool {
        !std::mem::replace(&mut self.0.lock().may_renegotiate, true)
    }
}

fn slot() -> Index<Ssl, Connection> {
    static SLOT: std::sync::LazyLock<Index<Ssl, Connection>> =
        std::sync::LazyLock::new(|| Ssl::new_ex_index().expect("OpenSSL has memory for an index"));
    *SLOT
}

fn on_hello(ssl: &mut SslRef, alert: &mut SslAlert) -> Result<ClientHelloResponse, ErrorStack> {
    let mut notes = ssl.ex_data(slot()).ok_or_else(ErrorStack::get)?.notes.lock();
    if !notes.is_established {
        let bytes = ssl.client_hello_ciphers().unwrap_or_default();
        if let Ok(lists) = ssl.bytes_to_cipher_list(bytes, false) {
            notes.offered = lists.suites.iter().filter_map(|suite| suite.standard_name()).collect();
        }
    } else if !std::mem::take(&mut notes.may_renegotiate) {
        *alert = SslAlert::NO_RENEGOTIATION;
        return Err(ErrorStack::get());
    }
    Ok(ClientHelloResponse::SUCCESS)
}

/// OpenSSL calls this for every hello, with or without a name.
fn on_server_name(ssl: &mut SslRef, store: &KeyStore) -> Result<(), SniError> {
    let connection = ssl.ex_data(slot()).ok_or(SniError::ALERT_FATAL)?;
    let notes = Arc::clone(&connection.notes);
    if notes.lock().label.is_some() {
        return Ok(());
    }
    let channel = ssl.servername(NameType::HOST_NAME).and_then(sni::decode);
    let wanted = (connection.choose)(channel.as_deref());
    let shown = store.label(&wanted).and_then(|label| {
        present(ssl, store.identity(label)?)?;
        Ok(label.to_owned())
    });
    match shown {
        Ok(label) => notes.lock().label = Some(label),
        Err(cause) => {
            notes.lock().failure = Some(Failure::OwnCertificate(wanted, cause));
            return Err(SniError::ALERT_FATAL);
        }
    }
    Ok(())
}
