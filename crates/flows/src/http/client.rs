//! Makes requests, and keeps a connection for the next. It follows no redirection and uses no proxy.

use std::{error::Error, path::PathBuf, pin::Pin, time::Duration};

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::{
    Request, Response,
    client::conn::http1::{self, SendRequest},
};
use hyper_util::rt::TokioIo;
use openssl::ssl::SslConnector;
use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    time::Instant,
};
use url::{Origin, Url};

/// Servers end idle connections, some after five seconds. A request that crossed that would fail,
/// and could not safely be repeated.
const IDLE_MAX: Duration = Duration::from_secs(2);

type Sender = SendRequest<Full<Bytes>>;
type Failure = Box<dyn Error + Send + Sync>;

/// The client of one step, which its flow's instances share.
#[derive(Default)]
pub(crate) struct Client {
    trust_store: Option<PathBuf>,
    key_store: Option<PathBuf>,
    /// Made when it is first needed, and again after a handshake fails.
    connector: Mutex<Option<SslConnector>>,
    idle: Mutex<Vec<(Origin, Sender, Instant)>>,
}

impl Client {
    pub(crate) fn new(trust_store: Option<PathBuf>, key_store: Option<PathBuf>) -> Self {
        Self { trust_store, key_store, ..Self::default() }
    }

    pub(crate) async fn send(
        &self,
        url: &Url,
        request: Request<Full<Bytes>>,
        body_bytes_max: usize,
    ) -> Result<Response<Bytes>, Failure> {
        let origin = url.origin();
        let mut sender = match self.take_idle(&origin) {
            Some(sender) => sender,
            None => self.connect(url).await?,
        };
        if sender.ready().await.is_err() {
            sender = self.connect(url).await?;
        }
        let (head, body) = sender.send_request(request).await?.into_parts();
        let body = Limited::new(body, body_bytes_max).collect().await.map_err(|error| {
            match error.is::<http_body_util::LengthLimitError>() {
                true => {
                    format!("the response is longer than maximum_size, {body_bytes_max}").into()
                }
                false => error,
            }
        })?;
        self.idle.lock().push((origin, sender, Instant::now()));
        Ok(Response::from_parts(head, body.to_bytes()))
    }

    fn take_idle(&self, origin: &Origin) -> Option<Sender> {
        let mut idle = self.idle.lock();
        idle.retain(|(_, sender, since)| !sender.is_closed() && since.elapsed() < IDLE_MAX);
        let index = idle.iter().rposition(|(known, ..)| known == origin)?;
        Some(idle.swap_remove(index).1)
    }

    async fn connect(&self, url: &Url) -> Result<Sender, Failure> {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let socket = TcpStream::connect((host, url.port_or_known_default().unwrap_or(80))).await?;
        socket.set_nodelay(true)?;
        if url.scheme() != "https" {
            return handshake(socket).await;
        }
        let known = self.connector.lock().take();
        let connector = match known {
            Some(connector) => connector,
            None => super::tls_connector(self.trust_store.as_deref(), self.key_store.as_deref())?,
        };
        let mut stream =
            tokio_openssl::SslStream::new(connector.configure()?.into_ssl(host)?, socket)?;
        if let Err(error) = Pin::new(&mut stream).connect().await {
            return Err(match stream.ssl().verify_result() {
                openssl::x509::X509VerifyResult::OK => error.into(),
                verdict => format!("its certificate is refused: {verdict}. See trust_store").into(),
            });
        }
        *self.connector.lock() = Some(connector);
        handshake(stream).await
    }
}

async fn handshake(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
) -> Result<Sender, Failure> {
    let builder = http1::Builder::new().title_case_headers(true).clone();
    let (sender, connection) = builder.handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    Ok(sender)
}
