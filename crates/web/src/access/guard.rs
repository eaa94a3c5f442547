//! What keeps other sites, and the content of messages, from acting in a user's browser.

use axum::{
    extract::Request,
    http::{HeaderValue, StatusCode, header::CACHE_CONTROL},
    middleware::Next,
    response::{IntoResponse, Response},
};

use crate::error::Error;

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
