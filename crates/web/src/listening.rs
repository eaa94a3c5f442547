//! Accepts sockets, within limits, and serves HTTP on each.

use std::{
    collections::HashMap,
    io,
    net::{self, IpAddr},
    sync::Arc,
    time::Duration,
};

use axum::Router;
use hyper::{Request, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    time::{sleep, timeout},
};
use tower_service::Service;

use crate::App;

/// For each port.
const SOCKETS_MAX: usize = 2048;
const SOCKETS_FROM_ONE_ADDRESS_MAX: usize = 512;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// For a request's headers, and so also for an idle socket.
const HEADER_TIMEOUT: Duration = Duration::from_secs(60);
/// A socket of the metrics port has one request, so that one that reads nothing gives its page up.
const SCRAPE_TIMEOUT: Duration = Duration::from_secs(60);
/// What a request's line and headers may take. A token may be long.
const HEADER_BYTES_MAX: usize = 64 << 10;
/// An accept fails when descriptors run out, and would fail again at once.
const ACCEPT_RETRY: Duration = Duration::from_secs(1);

const USE_HTTPS: &[u8] = b"HTTP/1.1 400 Bad Request\r\nconnection: close\r\n\
content-type: text/plain\r\n\r\nThis port speaks HTTPS. Begin the address with https://\n";

/// What a socket has shown. Each of its requests carries it.
#[derive(Clone)]
pub(crate) struct Visitor {
    pub(crate) address: IpAddr,
    /// The common name in its certificate, which was found sound.
    pub(crate) certified_user: Option<String>,
}

#[derive(Clone, Default)]
struct Census(Arc<Mutex<(usize, HashMap<IpAddr, usize>)>>);

/// One socket's place in the census.
struct Seat(Census, IpAddr);

pub(crate) fn serve(
    app: &Arc<App>,
    socket: net::TcpListener,
    routes: Router,
    uses_tls: bool,
) -> io::Result<()> {
    socket.set_nonblocking(true)?;
    let (socket, app, census) =
        (TcpListener::from_std(socket)?, Arc::clone(app), Census::default());
    tokio::spawn(async move {
        loop {
            let Ok((stream, from)) = socket.accept().await else {
                sleep(ACCEPT_RETRY).await;
                continue;
            };
            let address = from.ip().to_canonical();
            if !app.portal.may_keep(format_args!("{address} on the web server"), &stream) {
                continue;
            }
            let Some(seat) = census.enter(address) else {
                let remedy = "Have its programs close or reuse their connections.";
                app.portal.refuse(
                    format_args!("{address} on the web server"),
                    "too many sockets are open",
                    remedy,
                );
                continue;
            };
            _ = stream.set_nodelay(true);
            let (app, routes) = (Arc::clone(&app), routes.clone());
            tokio::spawn(async move {
                let visitor = Visitor { address, certified_user: None };
                if !uses_tls {
                    _ = timeout(SCRAPE_TIMEOUT, converse(stream, visitor, routes, false)).await;
                } else if let Ok(Some((stream, visitor))) =
                    timeout(HANDSHAKE_TIMEOUT, secure(&app, stream, visitor)).await
                {
                    converse(stream, visitor, routes, true).await;
                }
                drop(seat);
            });
        }
    });
    Ok(())
}

async fn secure(
    app: &Arc<App>,
    mut stream: TcpStream,
    visitor: Visitor,
) -> Option<(tls::Stream<TcpStream>, Visitor)> {
    let mut first = [0; 2048];
    stream.peek(&mut first).await.ok().filter(|&length| length > 0)?;
    if first[0] != tls::FIRST_BYTE {
        // To close with the request unread would reset the socket before the answer arrives.
        _ = stream.try_read(&mut first);
        _ = stream.write_all(USE_HTTPS).await;
        return None;
    }
    let (stream, certified_user) = crate::certificate::accept(app, stream, visitor.address).await?;
    Some((stream, Visitor { certified_user, ..visitor }))
}

/// A request's future is dropped if its socket closes first.
async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    visitor: Visitor,
    routes: Router,
    keeps_alive: bool,
) {
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(visitor.clone());
        routes.clone().call(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .keep_alive(keeps_alive)
        .header_read_timeout(HEADER_TIMEOUT)
        .max_buf_size(HEADER_BYTES_MAX);
    _ = http.serve_connection(TokioIo::new(stream), service).await;
}

impl Census {
    fn enter(&self, address: IpAddr) -> Option<Seat> {
        let (total, each) = &mut *self.0.lock();
        if *total >= SOCKETS_MAX || each.get(&address) >= Some(&SOCKETS_FROM_ONE_ADDRESS_MAX) {
            return None;
        }
        *total += 1;
        *each.entry(address).or_default() += 1;
        Some(Seat(self.clone(), address))
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let (total, each) = &mut *self.0.0.lock();
        *total -= 1;
        if let Some(count @ 2..) = each.remove(&self.1) {
            each.insert(self.1, count - 1);
        }
    }
}
