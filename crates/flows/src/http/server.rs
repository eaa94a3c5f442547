//! Accepts sockets, and gives their requests to a handler.

use std::{convert::Infallible, pin::pin, sync::Arc, time::Duration};

use bytes::Bytes;
use http_body_util::Full;
use hyper::{
    Request, StatusCode,
    body::Incoming,
    header::{CONTENT_TYPE, HeaderValue, X_CONTENT_TYPE_OPTIONS},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
    sync::{Semaphore, watch},
    time::{sleep, timeout},
};

const SOCKETS_MAX: u32 = 500;
const HEAD_BYTES_MAX: usize = 64 << 10;
/// For a handshake, and for the head of each request.
const HEAD_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) type Response = hyper::Response<Full<Bytes>>;

/// Dropping it closes the port. Requests that have begun are still answered.
pub(crate) struct Server {
    _open: watch::Sender<()>,
}

/// Bounds the sockets of some servers.
#[derive(Clone)]
pub(crate) struct Sockets(Arc<Semaphore>);

impl Default for Sockets {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(SOCKETS_MAX as usize)))
    }
}

impl Sockets {
    pub(super) async fn await_none(&self) {
        _ = self.0.acquire_many(SOCKETS_MAX).await;
    }
}

impl Server {
    /// With an acceptor comes the label of its certificate.
    pub(crate) fn start<F: Future<Output = Response> + Send + 'static>(
        listener: TcpListener,
        tls: Option<(tls::Acceptor, String)>,
        sockets: Sockets,
        handler: impl Fn(Request<Incoming>) -> F + Clone + Send + Sync + 'static,
    ) -> Self {
        let (open, mut closed) = watch::channel(());
        let signal = closed.clone();
        let accept = async move {
            while let Ok(permit) = Arc::clone(&sockets.0).acquire_owned().await {
                let Ok((socket, _)) = listener.accept().await else {
                    sleep(Duration::from_millis(100)).await;
                    continue;
                };
                _ = socket.set_nodelay(true);
                let (tls, handler, signal) = (tls.clone(), handler.clone(), signal.clone());
                tokio::spawn(async move {
                    let _permit = permit;
                    let Some((acceptor, label)) = tls else {
                        return converse(socket, handler, signal).await;
                    };
                    let handshake = acceptor.accept(socket, move |_| label.clone());
                    if let Ok(Ok((stream, ..))) = timeout(HEAD_TIMEOUT, handshake).await {
                        converse(stream, handler, signal).await;
                    }
                });
            }
        };
        tokio::spawn(async move {
            tokio::select! { () = accept => {}, _ = closed.changed() => {} }
        });
        Self { _open: open }
    }
}

async fn converse<F: Future<Output = Response>>(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    handler: impl Fn(Request<Incoming>) -> F,
    mut closed: watch::Receiver<()>,
) {
    let service = service_fn(move |request| {
        let response = handler(request);
        async { Ok::<_, Infallible>(response.await) }
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(HEAD_BYTES_MAX);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        _ = connection.as_mut() => return,
        _ = closed.changed() => connection.as_mut().graceful_shutdown(),
    }
    _ = connection.await;
}

pub(crate) fn response(status: StatusCode, content_type: &str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    let headers = response.headers_mut();
    headers.extend(HeaderValue::from_str(content_type).map(|value| (CONTENT_TYPE, value)));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

pub(crate) fn refusal(status: StatusCode, text: &str) -> Response {
    response(status, "text/plain; charset=utf-8", format!("{text}\n"))
}
