//! Runners of flows and transfers. They publish their status, and take commands from a queue.

use std::time::Duration;

use axum::{Json, http::StatusCode};
use client::{Get, Outgoing};
use mqi::OpenOptions;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    access::{Caller, Purpose},
    error::{Body, Error, Path, Query, Result},
    rest::messaging::open,
};

const PUBLICATIONS_MAX: usize = 200;
const STATUS_BYTES_MAX: usize = 4 << 20;
/// A runner that is down must not obey an old command when it returns.
const COMMAND_LIFE: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
pub(super) struct Search {
    /// It may have wildcards.
    topic: String,
}

/// The commands that cannot change a runner's configuration.
#[derive(Deserialize, Serialize)]
#[serde(tag = "command", rename_all = "lowercase")]
pub(super) enum Command {
    Start { names: Vec<String> },
    Stop { names: Vec<String> },
}

/// The retained statuses on a topic. Any other publication is left out.
pub(super) async fn list(caller: Caller, Query(search): Query<Search>) -> Result<Json<Value>> {
    let mut connection = caller.connect(Purpose::Look).await?;
    let read = async {
        let (queue, mut statuses) = (connection.subscribe(&search.topic).await?, Vec::new());
        for _ in 0..PUBLICATIONS_MAX {
            let Some(message) = connection.receive(&queue, &Get::default()).await? else { break };
            if message.data.len() <= STATUS_BYTES_MAX
                && let Ok(text) = message.text()
                && let Ok(status) = serde_json::from_str::<Value>(&text)
                && status["jobs"].is_object()
                && status["endpoints"].is_object()
            {
                statuses.push(status);
            }
        }
        Result::Ok(statuses.into())
    };
    let read = read.await;
    _ = connection.disconnect().await;
    read.map(Json)
}

/// It asks for no reply, which the runner might lack the authority to put. The next status tells.
pub(super) async fn command(
    caller: Caller,
    Path(queue): Path<String>,
    Body(command): Body<Command>,
) -> Result<StatusCode> {
    let (Command::Start { names } | Command::Stop { names }) = &command;
    // To a runner that would mean all of them.
    if names.is_empty() {
        return Err(Error::bad("names must hold a flow, a transfer or an endpoint"));
    }
    let message = Outgoing::text(json!(command).to_string());
    let message = message.persistent(false).expires_after(COMMAND_LIFE);
    let mut connection = caller.connect(Purpose::Change).await?;
    let sent = async {
        let queue = open(&mut connection, &queue, OpenOptions::OUTPUT).await?;
        Result::Ok(connection.send(&queue, &message).await?)
    };
    let sent = sent.await;
    _ = connection.disconnect().await;
    sent.map(|_| StatusCode::ACCEPTED)
}
