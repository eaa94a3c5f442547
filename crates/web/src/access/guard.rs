//! What keeps other sites, and the content of messages, from acting in a user's browser, and
//! strangers from holding memory and sockets.

use std::time::Duration;

use axum::{
    body::to_bytes,
    extract::Request,
    http::{HeaderValue, StatusCode, header::CACHE_CONTROL},
    middleware::Next,
    response::{IntoResponse, Response},
};
use tokio::time::timeout;

use crate::error::{Error, Result};

const LOGIN_BYTES_MAX: usize = 16 << 10;
const LOGIN_TIMEOUT: Duration = Duration::from_secs(10);

/// A page of another site cannot send this header without leave, which is never given.
const CSRF_HEADER: &str = "ibm-mq-rest-csrf-token";

const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
         font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; \
         frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-frame-options", "DENY"),
];

pub(crate) async fn guard(request: Request, next: Next) -> Response {
    // IBM asks for no header at a login. Its JSON is something that no form can send either.
    let is_login =
        request.method() == "POST" && request.uri().path().split('/').skip(4).eq(["login"]);
    let mut response =
        if request.method().is_safe() || is_login || request.headers().contains_key(CSRF_HEADER) {
            next.run(request).await
        } else {
            let message = format_args!("A {} needs the header {CSRF_HEADER}.", request.method());
            Error::new(StatusCode::FORBIDDEN, "MQWB0100E", message, "Send it, with any value.")
                .into_response()
        };
    let headers = response.headers_mut();
    for (name, value) in HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

/// For the routes that read a body before they know who sent it.
pub(crate) async fn limit_stranger(request: Request, next: Next) -> Result {
    let (parts, body) = request.into_parts();
    let status = match timeout(LOGIN_TIMEOUT, to_bytes(body, LOGIN_BYTES_MAX)).await {
        Ok(Ok(body)) => return Ok(next.run(Request::from_parts(parts, body.into())).await),
        Ok(Err(_)) => StatusCode::PAYLOAD_TOO_LARGE,
        Err(_) => StatusCode::REQUEST_TIMEOUT,
    };
    let message = format!(
        "A login has at most {LOGIN_BYTES_MAX} bytes, and must arrive within {} seconds.",
        LOGIN_TIMEOUT.as_secs()
    );
    Err(Error::new(status, "MQWB0107E", message, "Send only the user and the password."))
}
