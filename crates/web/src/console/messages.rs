//! A queue's messages, page by page, and dead letters. A message is known by its token.

use axum::{
    Json,
    http::{StatusCode, header::CONTENT_DISPOSITION},
    response::IntoResponse,
};
use client::Get;
use inspection::{
    body::Body as Content,
    decode::decode,
    office::{Fate, Office},
};
use mqi::{GetOptions, OpenOptions, Token, consts::MQ_Q_NAME_LENGTH};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    access::{Caller, Purpose},
    aside,
    error::{Body, Error, Path, Query, Result},
    rest::messaging::{open, peek},
};

const PAGE_MAX: usize = 200;
/// How much of each message a page has.
const SHOWN_BYTES: usize = 32 << 10;
const LETTERS_MAX: usize = 1000;

#[derive(Deserialize)]
pub(super) struct Page {
    /// The tokens of the page before, with commas between them. This one begins after the last that
    /// is still there. If all have been got, so has everything before them, as a rule, and it
    /// begins at the head.
    #[serde(default)]
    after: String,
    limit: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Replay,
    Discard,
}

#[derive(Deserialize)]
pub(super) struct Settlement {
    action: Action,
    tokens: Vec<String>,
    /// A queue to replay to, in place of each letter's own destination.
    to: Option<String>,
}

/// No cursor is kept between requests, so an open console keeps no queue in use.
pub(super) async fn page(
    caller: Caller,
    Path(queue): Path<String>,
    Query(page): Query<Page>,
) -> Result<Json<Value>> {
    let earlier = page.after.split(',').filter(|it| !it.is_empty()).map(token);
    let earlier = earlier.rev().take(PAGE_MAX).collect::<Result<Vec<_>>>()?;
    let limit = page.limit.unwrap_or(25).min(PAGE_MAX);
    let mut connection = caller.connect(Purpose::Look).await?;
    let read = async {
        let queue = open(&mut connection, &queue, OpenOptions::BROWSE).await?;
        for token in earlier {
            let find = Get { options: GetOptions::BROWSE_FIRST, token, ..Get::default() };
            if peek(&connection, &queue, &find, 0).await?.is_some() {
                break;
            }
        }
        let (next, mut messages) = (Get::default().with(GetOptions::BROWSE_NEXT), Vec::new());
        while messages.len() < limit
            && let Some((message, length)) = peek(&connection, &queue, &next, SHOWN_BYTES).await?
        {
            let is_cut = length > message.data.len();
            let shown = if is_cut { whole_characters(&message.data) } else { &message.data };
            let mut entry = decode(&message.descriptor, shown);
            entry["token"] = hex::encode(message.token.0).into();
            (entry["length"], entry["truncated"]) = (length.into(), is_cut.into());
            messages.push(entry);
        }
        let has_more =
            messages.len() == limit && peek(&connection, &queue, &next, 0).await?.is_some();
        Result::Ok(json!({"messages": messages, "more": has_more}))
    };
    let read = read.await;
    _ = connection.disconnect().await;
    read.map(Json)
}

/// The whole body, as a file to save.
pub(super) async fn download(
    caller: Caller,
    Path((queue, wanted)): Path<(String, String)>,
) -> Result {
    let find = Get { options: GetOptions::BROWSE_FIRST, token: token(&wanted)?, ..Get::default() };
    let mut connection = caller.connect(Purpose::Look).await?;
    let found = async {
        let queue = open(&mut connection, &queue, OpenOptions::BROWSE).await?;
        peek(&connection, &queue, &find, mqi::MESSAGE_BYTES_MAX).await
    };
    let found = found.await;
    _ = connection.disconnect().await;
    let gone = || {
        Error::new(
            StatusCode::NOT_FOUND,
            "MQWB0037E",
            "The message has left the queue.",
            "Browse again.",
        )
    };
    let (message, _) = found?.ok_or_else(gone)?;
    let body =
        message.data.slice_ref(Content::after_headers(&message.descriptor, &message.data).bytes);
    let disposition = format!("attachment; filename=\"{}.bin\"", message.descriptor.msg_id);
    Ok(([(CONTENT_DISPOSITION, disposition)], body).into_response())
}

/// Replays or discards messages, each in a unit of work of its own, and says what became of each.
pub(super) async fn settle(
    caller: Caller,
    Path(queue): Path<String>,
    Body(request): Body<Settlement>,
) -> Result<Json<Value>> {
    let tokens = request.tokens.iter().map(|it| token(it)).collect::<Result<Vec<_>>>()?;
    if tokens.len() > LETTERS_MAX {
        return Err(Error::bad(format_args!("it may name at most {LETTERS_MAX} messages")));
    } else if request
        .to
        .as_ref()
        .is_some_and(|to| !objects::is_valid_name(to, MQ_Q_NAME_LENGTH as usize))
    {
        return Err(Error::bad("to cannot be a queue's name"));
    }
    let settings = caller.settings(Purpose::Change)?;
    let work = move || {
        let mut office = Office::open(settings.connect_blocking()?, Some(&queue), true)?;
        let mut fates = Vec::new();
        for token in tokens {
            let fate = match request.action {
                Action::Replay => office.replay(token, request.to.as_deref())?,
                Action::Discard => office.discard(token)?,
            };
            fates.push(match fate {
                Fate::Done => json!({"fate": "done"}),
                Fate::Gone => json!({"fate": "gone"}),
                Fate::Stays(why) => json!({"fate": "stays", "why": why}),
            });
        }
        office.close().map(|()| fates)
    };
    let fates = aside(work).await.map_err(|error| match error.downcast::<client::Error>() {
        Ok(error) => error.into(),
        Err(error) => Error::bad(error),
    });
    Ok(Json(fates?.into()))
}

/// To the MQI, a token of zeros would mean any message.
fn token(text: &str) -> Result<Token> {
    let mut token = Token::NONE;
    match hex::decode_to_slice(text, &mut token.0) {
        Ok(()) if token != Token::NONE => Ok(token),
        _ => Err(Error::bad("a message's token has 32 hex digits")),
    }
}

/// Without a last character of UTF-8, which may have been cut.
fn whole_characters(bytes: &[u8]) -> &[u8] {
    let tail = bytes.iter().rev().take(4).position(|byte| byte & 0xC0 != 0x80);
    &bytes[..bytes.len() - tail.map_or(0, |index| index + 1)]
}
