//! `/messaging/qmgr/NAME`: one message for each request, on a connection of its own.

use std::{sync::Arc, time::Duration};

use axum::{
    Extension, Json, Router,
    extract::{DefaultBodyLimit, FromRequest, Request},
    http::{HeaderMap, StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use bytes::Bytes;
use client::{Connection, Get, Message, Outgoing, Queue, raw};
use inspection::body::{Body, TEXT};
use mqi::{
    Descriptor, GetMessageOptions, GetOptions, Id, MatchOptions, Name, ObjectDescriptor,
    OpenOptions, Reason, Token, VariableString, consts::*,
};
use objects::is_valid_name;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Version,
    descriptor::{self, MESSAGE_ID, append, correlation_text, id_text, read_correlation, read_id},
};
use crate::{
    App,
    access::{Caller, Purpose},
    error::{Error, Path, Query, Result},
};

const WAIT_MAX: Duration = Duration::from_secs(3600);
const LISTED_MAX: usize = 100_000;
/// Enough of a message for the MQRFH2 of JMS.
const HEAD_BYTES: usize = 4096;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Choice {
    message_id: Option<String>,
    correlation_id: Option<String>,
    /// In milliseconds.
    wait: Option<u64>,
    limit: Option<usize>,
}

/// They need a [`Version`], and the [`Purpose`] for which a caller's role is chosen.
pub(crate) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/queue/{queue}/message", post(put).get(browse).delete(take))
        .route("/queue/{queue}/messagelist", get(list))
        .route("/topic/{*topic}", post(publish))
        .layer(DefaultBodyLimit::max(mqi::MESSAGE_BYTES_MAX))
}

async fn put(
    caller: Caller,
    (Extension(purpose), Extension(version)): (Extension<Purpose>, Extension<Version>),
    Path((name, queue)): Path<(String, String)>,
    request: Request,
) -> Result {
    caller.expect_here(&name)?;
    let mut connection = caller.connect(purpose).await?;
    let sent = async {
        // The body is read only for a caller who may put it.
        let queue = open(&mut connection, &queue, OpenOptions::OUTPUT).await?;
        Result::Ok(connection.send(&queue, &outgoing(request, version).await?).await?)
    };
    let (sent, mut headers) = (sent.await, resolved(&name));
    _ = connection.disconnect().await;
    append(&mut headers, MESSAGE_ID, &id_text(sent?, version));
    Ok((StatusCode::CREATED, headers).into_response())
}

async fn publish(
    caller: Caller,
    (Extension(purpose), Extension(version)): (Extension<Purpose>, Extension<Version>),
    Path((name, path)): Path<(String, String)>,
    request: Request,
) -> Result {
    caller.expect_here(&name)?;
    let topic =
        path.strip_suffix("/message").ok_or_else(|| Error::bad("its path must end in /message"))?;
    let mut connection = caller.connect(purpose).await?;
    let published =
        async { Result::Ok(connection.publish(topic, &outgoing(request, version).await?).await?) };
    let published = published.await;
    _ = connection.disconnect().await;
    published.map(|()| (StatusCode::CREATED, resolved(&name)).into_response())
}

async fn browse(
    caller: Caller,
    Extension(version): Extension<Version>,
    Extension(purpose): Extension<Purpose>,
    Path((name, queue)): Path<(String, String)>,
    Query(choice): Query<Choice>,
) -> Result {
    receive(&caller, purpose, (&name, &queue), (&choice, GetOptions::BROWSE_FIRST), version).await
}

async fn take(
    caller: Caller,
    Extension(version): Extension<Version>,
    Extension(purpose): Extension<Purpose>,
    Path((name, queue)): Path<(String, String)>,
    Query(choice): Query<Choice>,
) -> Result {
    receive(&caller, purpose, (&name, &queue), (&choice, GetOptions::SYNCPOINT), version).await
}

/// A caller that hangs up while it waits has its get backed out, and so loses nothing.
async fn receive(
    caller: &Caller,
    purpose: Purpose,
    (name, queue): (&str, &str),
    (choice, manner): (&Choice, GetOptions),
    version: Version,
) -> Result {
    caller.expect_here(name)?;
    let get = choice.get(version)?.with(manner);
    let is_browsing = get.options.contains(GetOptions::BROWSE_FIRST);
    let options = if is_browsing { OpenOptions::BROWSE } else { OpenOptions::INPUT_SHARED };
    let mut connection = caller.connect(purpose).await?;
    let got = async {
        let queue = select(&mut connection, queue, options, &choice.selector(version)?).await?;
        let message = connection.receive(&queue, &get).await?;
        Result::Ok(connection.commit().await.map(|()| message)?)
    };
    let got = got.await;
    tokio::spawn(connection.disconnect());
    Ok(match got? {
        Some(message) => (resolved(name), present(&message, version)).into_response(),
        None => (StatusCode::NO_CONTENT, resolved(name)).into_response(),
    })
}

async fn list(
    caller: Caller,
    (Extension(purpose), Extension(version)): (Extension<Purpose>, Extension<Version>),
    Path((name, queue)): Path<(String, String)>,
    Query(choice): Query<Choice>,
) -> Result<Json<Value>> {
    caller.expect_here(&name)?;
    let (mut get, limit) =
        (choice.get(version)?, choice.limit.unwrap_or(LISTED_MAX).min(LISTED_MAX));
    let (mut connection, mut messages) = (caller.connect(purpose).await?, Vec::new());
    let listed = async {
        let selector = choice.selector(version)?;
        let queue = select(&mut connection, &queue, OpenOptions::BROWSE, &selector).await?;
        get.options = GetOptions::BROWSE_NEXT;
        while messages.len() < limit
            && let Some((message, _)) = peek(&connection, &queue, &get, HEAD_BYTES).await?
        {
            let mut entry = json!({
                "messageId": id_text(message.descriptor.msg_id, version),
                "format": Body::of(&message.descriptor, &message.data).content.format.text(),
            });
            correlation_text(&message, version)
                .into_iter()
                .for_each(|id| entry["correlationId"] = id.into());
            messages.push(entry);
        }
        Result::Ok(())
    };
    let listed = listed.await;
    _ = connection.disconnect().await;
    listed.map(|()| Json(json!({"messages": messages})))
}

/// `name` may be `queue@qmgr`.
pub(crate) async fn open(
    connection: &mut Connection,
    name: &str,
    options: OpenOptions,
) -> Result<Queue> {
    select(connection, name, options, "").await
}

/// An empty `selector` chooses every message.
async fn select(
    connection: &mut Connection,
    name: &str,
    options: OpenOptions,
    selector: &str,
) -> Result<Queue> {
    let (queue, queue_manager) = name.split_once('@').unwrap_or((name, ""));
    let is_name = |name| is_valid_name(name, MQ_Q_NAME_LENGTH as usize);
    if !is_name(queue) || !queue_manager.is_empty() && !is_name(queue_manager) {
        return Err(Error::bad(format_args!("\"{name:.100}\" cannot be a queue's name")));
    }
    let mut object = ObjectDescriptor {
        object_name: Name::new(queue),
        object_q_mgr_name: Name::new(queue_manager),
        // With no name for a new queue, a model cannot be opened. A message would be lost in it.
        dynamic_q_name: Name::BLANK,
        ..ObjectDescriptor::default()
    };
    if !selector.is_empty() {
        (object.version, object.selection_string) = (MQOD_VERSION_4, VariableString::new(selector));
    }
    Ok(connection.open_object(object, options | OpenOptions::FAIL_IF_QUIESCING).await?)
}

/// Browses the first bytes of a message, and gives its whole length too.
pub(crate) async fn peek(
    connection: &Connection,
    queue: &Queue,
    get: &Get,
    bytes: usize,
) -> Result<Option<(Message, usize)>> {
    let mut options = GetMessageOptions {
        version: MQGMO_VERSION_3,
        options: get.options
            | GetOptions::ACCEPT_TRUNCATED_MSG
            | GetOptions::PROPERTIES_FORCE_MQRFH2,
        msg_token: get.token,
        ..GetMessageOptions::default()
    };
    options.match_options.set(MatchOptions::MSG_TOKEN, get.token != Token::NONE);
    let wanted =
        Descriptor { msg_id: get.msg_id, correl_id: get.correl_id, ..Descriptor::default() };
    let mut call = raw::Get::new(wanted, options, bytes);
    match connection.raw().get(queue.handle(), &mut call).await {
        Err(error) if error.reason() == Reason::NO_MSG_AVAILABLE => Ok(None),
        Err(error) => Err(error.into()),
        Ok(_) => {
            let raw::Get { descriptor, data, options, message_length, .. } = call;
            Ok(Some((
                Message { descriptor, data, token: options.msg_token, warning: None },
                message_length,
            )))
        }
    }
}

impl Choice {
    /// The descriptor holds only the start of a long correlation id, which others may share.
    fn selector(&self, version: Version) -> Result<String> {
        let Some(given) = &self.correlation_id else { return Ok(String::new()) };
        Ok(match read_correlation(given, version)? {
            (id, Some(text)) if text.len() > id.0.len() => {
                format!("JMSCorrelationID = '{}'", text.replace('\'', "''"))
            }
            _ => String::new(),
        })
    }

    fn get(&self, version: Version) -> Result<Get> {
        let wait = Duration::from_millis(self.wait.unwrap_or(0));
        if wait > WAIT_MAX {
            return Err(Error::bad(format_args!("wait may be at most {}", WAIT_MAX.as_millis())));
        }
        let message = self.message_id.as_deref().map(read_id).transpose()?;
        let correlation =
            self.correlation_id.as_deref().map(|text| read_correlation(text, version));
        let correlation = correlation.transpose()?.map(|(id, _)| id);
        // To the MQI that would mean any message.
        if [message, correlation].contains(&Some(Id::NONE)) {
            return Err(Error::bad("an id of all zeros chooses no message. Leave it out"));
        }
        let get = if wait.is_zero() { Get::default() } else { Get::within(wait) };
        Ok(get
            .with_id(message.unwrap_or_default())
            .correlated_with(correlation.unwrap_or_default()))
    }
}

async fn outgoing(request: Request, version: Version) -> Result<Outgoing> {
    let headers = request.headers().clone();
    descriptor::outgoing(&headers, Bytes::from_request(request, &()).await?, version)
}

/// Text is given in UTF-8. Anything else is given as it is, with what is needed to read it.
fn present(message: &Message, version: Version) -> Response {
    let (mut headers, body) =
        (descriptor::headers(message, version), Body::of(&message.descriptor, &message.data));
    if body.content.format.normalized() == TEXT
        && let Ok(text) = message.text()
    {
        return (headers, [(CONTENT_TYPE, "text/plain;charset=utf-8")], text).into_response();
    }
    append(&mut headers, "ibm-mq-md-format", &body.content.format.text());
    append(&mut headers, "ibm-mq-md-codedCharSetId", &body.content.ccsid.to_string());
    (headers, message.data.slice_ref(body.bytes)).into_response()
}

fn resolved(name: &str) -> HeaderMap {
    let mut headers = HeaderMap::new();
    append(&mut headers, "ibm-mq-resolved-qmgr", name);
    headers
}
