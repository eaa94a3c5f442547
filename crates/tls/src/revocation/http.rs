//! One HTTP request, within a time and a size.
//!
//! OCSP answers and CRLs are signed, so they travel over plain HTTP. Redirects are not followed.

use std::{
    error::Error,
    net::{SocketAddr, ToSocketAddrs},
    pin::pin,
    time::Duration,
};

use bytes::Bytes;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::{Request, StatusCode, Uri, client::conn::http1, header};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

use crate::aside;

/// Gets an `http:` URL, with Basic authentication if there is a `user:password`.
///
/// The error continues a sentence about the server.
pub async fn download(
    url: &str,
    login: Option<&[u8]>,
    bytes_max: usize,
    timeout: Duration,
) -> Result<Bytes, String> {
    ask(url, login, None, bytes_max, timeout).await
}

/// Gets a URL, or posts an OCSP request to it. The error continues a sentence about the server.
pub(super) async fn fetch(
    url: &str,
    ocsp_request: Option<Vec<u8>>,
    bytes_max: usize,
    timeout: Duration,
) -> Result<Bytes, String> {
    ask(url, None, ocsp_request, bytes_max, timeout).await
}

async fn ask(
    url: &str,
    login: Option<&[u8]>,
    ocsp_request: Option<Vec<u8>>,
    bytes_max: usize,
    timeout: Duration,
) -> Result<Bytes, String> {
    let url = (url.parse::<Uri>().ok().filter(|url| url.scheme_str() == Some("http")))
        .ok_or("is not at an http:// address")?;
    match tokio::time::timeout(timeout, exchange(&url, login, ocsp_request, bytes_max)).await {
        Ok(Ok(body)) => Ok(body),
        Ok(Err(error)) if error.is::<LengthLimitError>() => {
            Err(format!("sent more than {bytes_max} bytes"))
        }
        Ok(Err(error)) => Err(format!("gave no answer ({error})")),
        Err(_) => Err(format!("gave no answer within {timeout:?}")),
    }
}

/// A URL for the log: quoted, cut short, and with no password.
pub(super) fn shown(url: &str) -> String {
    let url = match (url.split_once("://"), url.rsplit_once('@')) {
        (Some((scheme, _)), Some((_, rest))) => format!("{scheme}://{rest}"),
        _ => url.to_owned(),
    };
    format!("{:?}", format!("{url:.256}"))
}

async fn exchange(
    url: &Uri,
    login: Option<&[u8]>,
    ocsp_request: Option<Vec<u8>>,
    bytes_max: usize,
) -> Result<Bytes, Box<dyn Error + Send + Sync>> {
    let host = url.host().unwrap_or_default();
    let place = format!("{host}:{}", url.port_u16().unwrap_or(80));
    let addresses: Vec<SocketAddr> = match place.parse() {
        Ok(address) => vec![address],
        Err(_) => aside(move || place.to_socket_addrs()).await??.collect(),
    };
    let socket = TcpStream::connect(&addresses[..]).await?;
    let target = url.path_and_query().map_or("/", |target| target.as_str());
    let mut request = match ocsp_request {
        Some(_) => Request::post(target).header(header::CONTENT_TYPE, "application/ocsp-request"),
        None => Request::get(target),
    };
    if let Some(login) = login.map(openssl::base64::encode_block) {
        request = request.header(header::AUTHORIZATION, format!("Basic {login}"));
    }
    let authority = url.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"));
    let request = (request.header(header::HOST, authority).header(header::CONNECTION, "close"))
        .body(Full::new(Bytes::from(ocsp_request.unwrap_or_default())))?;
    let (mut sender, connection) = http1::handshake(TokioIo::new(socket)).await?;
    let mut answer = pin!(async move {
        let response = sender.send_request(request).await?;
        if response.status() != StatusCode::OK {
            return Err(format!("HTTP status {}", response.status().as_u16()).into());
        }
        Ok(Limited::new(response.into_body(), bytes_max).collect().await?.to_bytes())
    });
    tokio::select! {
        body = &mut answer => body,
        // The answer learns of any failure, and may have data still to collect.
        _ = connection => answer.await,
    }
}
