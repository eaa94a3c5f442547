//! A refused request, in the form that IBM's REST API gives it. The sentences are ours.

use std::fmt::Display;

use axum::{
    Json,
    extract::{
        FromRequest, FromRequestParts,
        rejection::{BytesRejection, JsonRejection, PathRejection, QueryRejection},
    },
    http::{HeaderValue, Method, StatusCode, Uri, header::WWW_AUTHENTICATE},
    response::{IntoResponse, Response},
};
use mqi::Reason;
use serde_json::json;

#[derive(Debug)]
pub(crate) struct Error {
    status: StatusCode,
    id: &'static str,
    message: String,
    action: String,
    reason: Option<Reason>,
    /// It has a program send its password, and a browser ask for one.
    has_challenge: bool,
}

pub(crate) type Result<T = Response> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(
        status: StatusCode,
        id: &'static str,
        message: impl Display,
        action: impl Display,
    ) -> Self {
        let (message, action) = (message.to_string(), action.to_string());
        Self { status, id, message, action, reason: None, has_challenge: false }
    }

    /// The request's own form is wrong.
    pub(crate) fn bad(cause: impl Display) -> Self {
        let action = "Correct it, as /ibmmq/rest/openapi.yaml describes, and send it again.";
        Self::new(
            StatusCode::BAD_REQUEST,
            "MQWB0107E",
            format_args!("The request is wrong: {cause}."),
            action,
        )
    }

    pub(crate) fn unknown_queue_manager(name: &str, own: &str) -> Self {
        let message = format_args!("The queue manager {name:?} is not here.");
        let action = format_args!(
            "This server is that of {own}, and names are case-sensitive. For MQSC on another, send \
             the header ibm-mq-rest-gateway-qmgr: {own}"
        );
        Self::new(StatusCode::NOT_FOUND, "MQWB0009E", message, action)
            .because(Reason::Q_MGR_NAME_ERROR)
    }

    pub(crate) fn because(self, reason: Reason) -> Self {
        Self { reason: Some(reason), ..self }
    }

    pub(crate) fn challenging(self, has_challenge: bool) -> Self {
        Self { has_challenge, ..self }
    }
}

impl From<client::Error> for Error {
    fn from(error: client::Error) -> Self {
        let reason = error.reason();
        let (status, id, action) = match reason {
            Reason::NOT_AUTHORIZED => (
                StatusCode::FORBIDDEN,
                "MQWB0108E",
                "`quaymaster explain` gives the command that would allow it.",
            ),
            Reason::UNKNOWN_OBJECT_NAME
            | Reason::UNKNOWN_REMOTE_Q_MGR
            | Reason::UNKNOWN_ALIAS_BASE_Q => {
                (StatusCode::NOT_FOUND, "MQWB0037E", "Check the name, which is case-sensitive.")
            }
            Reason::MSG_TOO_BIG_FOR_Q
            | Reason::MSG_TOO_BIG_FOR_Q_MGR
            | Reason::DATA_LENGTH_ERROR => {
                (StatusCode::PAYLOAD_TOO_LARGE, "MQWB0111E", "Send less, or raise MAXMSGL.")
            }
            Reason::Q_FULL
            | Reason::Q_SPACE_NOT_AVAILABLE
            | Reason::PUT_INHIBITED
            | Reason::GET_INHIBITED
            | Reason::OBJECT_IN_USE
            | Reason::PUBLICATION_FAILURE
            | Reason::Q_MGR_QUIESCING
            | Reason::Q_MGR_STOPPING
            | Reason::CONNECTION_BROKEN => {
                (StatusCode::SERVICE_UNAVAILABLE, "MQWB0111E", "Try again when that has changed.")
            }
            _ => (
                StatusCode::BAD_REQUEST,
                "MQWB0111E",
                "`quaymaster mqrc` explains the reason code.",
            ),
        };
        Self::new(status, id, format_args!("{}.", error.explanation()), action).because(reason)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        let message = format_args!("The server lacks a resource: {error}.");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "MQWB0111E", message, "Try again later.")
    }
}

macro_rules! from_rejections {
    ($($rejection:ty),+) => {$(
        impl From<$rejection> for Error {
            fn from(rejection: $rejection) -> Self {
                let status = match rejection.status() {
                    StatusCode::UNPROCESSABLE_ENTITY => StatusCode::BAD_REQUEST,
                    status => status,
                };
                Self { status, ..Self::bad(rejection.body_text()) }
            }
        }
    )+};
}

from_rejections!(BytesRejection, JsonRejection, PathRejection, QueryRejection);

/// axum's extractors, refusing in our form.
#[derive(FromRequest)]
#[from_request(via(Json), rejection(Error))]
pub(crate) struct Body<T>(pub(crate) T);

#[derive(FromRequestParts)]
#[from_request(via(axum::extract::Path), rejection(Error))]
pub(crate) struct Path<T>(pub(crate) T);

#[derive(FromRequestParts)]
#[from_request(via(axum::extract::Query), rejection(Error))]
pub(crate) struct Query<T>(pub(crate) T);

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let Self { status, id, message, action, reason, has_challenge } = self;
        // IBM documents messageId, and sends msgId.
        let mut error = json!({
            "type": "rest",
            "msgId": id,
            "messageId": id,
            "message": format!("{id}: {message}"),
            "explanation": message,
            "action": action,
        });
        if let Some(reason) = reason {
            (error["completionCode"], error["reasonCode"]) = (2.into(), reason.0.into());
        }
        let mut response = (status, Json(json!({"error": [error]}))).into_response();
        if has_challenge {
            let challenge =
                HeaderValue::from_static("Basic realm=\"Quaymaster\", charset=\"UTF-8\"");
            response.headers_mut().insert(WWW_AUTHENTICATE, challenge);
        }
        response
    }
}

pub(crate) async fn no_such_resource(uri: Uri) -> Error {
    let message = format_args!("Nothing is at {:.200}.", uri.path());
    Error::new(
        StatusCode::NOT_FOUND,
        "MQWB0116E",
        message,
        "/ibmmq/rest/openapi.yaml lists the resources.",
    )
}

pub(crate) async fn no_such_method(method: Method) -> Error {
    let message = format_args!("This resource does not take {method}.");
    Error::new(
        StatusCode::METHOD_NOT_ALLOWED,
        "MQWB0116E",
        message,
        "Use a method of the Allow header.",
    )
}
