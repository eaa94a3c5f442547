//! `/admin/action/qmgr/NAME/mqsc`: one command, as text or as JSON.

use admin::{Command, Failure, Outcome, Selection, json as mqsc_json, mqsc};
use axum::{
    Json,
    http::{HeaderMap, StatusCode},
    response::IntoResponse,
};
use mqi::{Reason, consts::*};
use serde_json::{Map, Value, json};

use super::gateway;
use crate::{
    access::{Caller, Purpose},
    aside,
    error::{Body, Error, Path, Result},
};

/// One element of `commandResponse`.
pub(super) enum Answer {
    /// Text, with the reason if the command failed.
    Said(String, Option<Reason>),
    Found(Map<String, Value>),
}

/// A command, and the form in which its answer is wanted.
pub(super) struct Order {
    pub(super) text: String,
    pub(super) command: Command,
    pub(super) wants_json: bool,
}

pub(super) async fn run(
    caller: Caller,
    Path(name): Path<String>,
    headers: HeaderMap,
    Body(mut request): Body<Map<String, Value>>,
) -> Result {
    let is_remote = gateway::is_remote(&caller, &headers, &name)?;
    if !is_remote {
        add_channel_type(&caller, &mut request).await;
    }
    let (text, wants_json) = match request.get("type").and_then(Value::as_str) {
        Some("runCommand") => {
            let text = request.get("parameters").and_then(|it| it["command"].as_str());
            (one_command(text.ok_or_else(|| Error::bad("parameters.command is missing"))?)?, false)
        }
        Some("runCommandJSON") => (mqsc_json::mqsc(&request).map_err(Error::bad)?, true),
        _ => return Err(Error::bad("type must be runCommand or runCommandJSON")),
    };
    let answers = match Order::new(text, wants_json) {
        Ok(order) if is_remote => gateway::run(&caller, &name, &order).await?,
        Ok(order) => run_here(&caller, order).await?,
        Err(failure) => vec![failure.into()],
    };
    Ok(aside(move || Json(response(answers, wants_json)).into_response()).await)
}

/// What a DISPLAY finds first. A failure is the request's.
pub(super) async fn first_row(caller: &Caller, text: &str) -> Result<Map<String, Value>> {
    first(run_here(caller, Order::new(text.to_owned(), true).map_err(Error::bad)?).await?)
}

pub(super) fn first(answers: Vec<Answer>) -> Result<Map<String, Value>> {
    match answers.into_iter().next() {
        Some(Answer::Found(row)) => Ok(row),
        Some(Answer::Said(text, Some(reason))) => {
            let is_denied = reason == Reason::NOT_AUTHORIZED;
            let status = if is_denied { StatusCode::FORBIDDEN } else { StatusCode::BAD_GATEWAY };
            Err(Error::new(status, "MQWB0108E", text, "See the queue manager's log.")
                .because(reason))
        }
        _ => Ok(Map::new()),
    }
}

impl Order {
    pub(super) fn new(text: String, wants_json: bool) -> std::result::Result<Self, Failure> {
        Ok(Self { command: mqsc::parse(&text)?, text, wants_json })
    }

    pub(super) fn purpose(&self) -> Purpose {
        if self.command.is_harmless() { Purpose::Look } else { Purpose::Change }
    }
}

impl From<Failure> for Answer {
    fn from(failure: Failure) -> Self {
        Self::Said(failure.to_string(), Some(failure.reason()))
    }
}

async fn run_here(caller: &Caller, order: Order) -> Result<Vec<Answer>> {
    let identity = caller.identity(order.purpose())?;
    let outcome = match caller.app.portal.command(identity, &order.text).await {
        Ok(outcome) => outcome,
        Err(failure) => return Ok(vec![failure.into()]),
    };
    let present = move || match (&outcome, order.command) {
        (Outcome::Found { .. } | Outcome::InDoubt(_), command) if order.wants_json => {
            let selection = if let Command::Display(query) = command {
                query.selection
            } else {
                Selection::All
            };
            mqsc_json::objects(&outcome, &selection).into_iter().map(Answer::Found).collect()
        }
        _ => mqsc::describe(&outcome).into_iter().map(|text| Answer::Said(text, None)).collect(),
    };
    Ok(aside(present).await)
}

/// MQSC wants the CHLTYPE of a channel that it alters. Programs send only what is to change.
async fn add_channel_type(caller: &Caller, request: &mut Map<String, Value>) -> Option<()> {
    let is = |key: &str, word| {
        request.get(key).and_then(Value::as_str).is_some_and(|it| it.eq_ignore_ascii_case(word))
    };
    let name = request
        .get("name")?
        .as_str()
        .filter(|_| is("command", "alter") && is("qualifier", "channel"))?;
    let display = format!("DISPLAY CHANNEL({}) CHLTYPE", mqsc::quote(name));
    let parameters = request.get_mut("parameters")?.as_object_mut()?;
    if !parameters.keys().any(|key| key.eq_ignore_ascii_case("chltype")) {
        let kind = first_row(caller, &display).await.ok()?.remove("chltype")?;
        parameters.insert("chltype".into(), kind);
    }
    Some(())
}

/// It may be continued over several lines, as in a script.
fn one_command(text: &str) -> Result<String> {
    if !text.contains(['\n', '\r']) {
        return Ok(text.to_owned());
    }
    let entries = mqsc::Script::new(text.as_bytes()).flatten();
    let mut statements = entries.filter_map(|entry| match entry {
        mqsc::Entry::Command(statement) => Some(statement.text),
        _ => None,
    });
    match (statements.next(), statements.next()) {
        (Some(text), None) => text.map_err(Error::bad),
        _ => {
            Err(Error::bad("parameters.command must hold one command. End a line with + to go on"))
        }
    }
}

/// A command that fails is still a request that succeeds.
fn response(answers: Vec<Answer>, wants_json: bool) -> Value {
    let has_failed = answers.iter().any(|answer| matches!(answer, Answer::Said(_, Some(_))));
    let element = |answer| {
        let (key, value, failure) = match answer {
            Answer::Found(row) => ("parameters", row.into(), None),
            Answer::Said(text, failure) => {
                (if wants_json { "message" } else { "text" }, json!([text]), failure)
            }
        };
        let (completion, reason) = failure.map_or((MQCC_OK, 0), |reason| (MQCC_FAILED, reason.0));
        let mut element = json!({"completionCode": completion, "reasonCode": reason});
        element[key] = value;
        element
    };
    let (completion, reason) =
        if has_failed { (MQCC_FAILED, Reason::CF_COMMAND_FAILED.0) } else { (MQCC_OK, 0) };
    let mut response = json!({"overallCompletionCode": completion, "overallReasonCode": reason});
    response["commandResponse"] = answers.into_iter().map(element).collect();
    response
}
