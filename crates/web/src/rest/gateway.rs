//! Commands for another queue manager, which travel over channels as `runmqsc -w` sends them.

use std::time::Duration;

use admin::{COMMAND_QUEUE, Command, Reply, json, pcf};
use axum::http::{HeaderMap, StatusCode};
use client::Get;
use mqi::{
    CloseOptions, Completion, Name, ObjectDescriptor, OpenOptions, PutOptions, Reason, consts::*,
};
use serde_json::{Map, Value};

use super::mqsc::{self, Answer, Order};
use crate::{
    access::Caller,
    error::{Error, Result},
};

const HEADER: &str = "ibm-mq-rest-gateway-qmgr";
/// For each reply.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Whether a request is for another queue manager, through this one.
pub(super) fn is_remote(caller: &Caller, headers: &HeaderMap, target: &str) -> Result<bool> {
    let gateway = headers.get(HEADER).map(|name| String::from_utf8_lossy(name.as_bytes()));
    caller.expect_here(gateway.as_deref().unwrap_or(target))?;
    if !objects::is_valid_name(target, MQ_Q_NAME_LENGTH as usize) {
        return Err(Error::bad(format_args!("\"{target:.60}\" cannot be a queue manager's name")));
    }
    Ok(caller.expect_here(target).is_err())
}

pub(super) async fn first_row(
    caller: &Caller,
    target: &str,
    text: &str,
) -> Result<Map<String, Value>> {
    mqsc::first(run(caller, target, &Order::new(text.to_owned(), true).map_err(Error::bad)?).await?)
}

pub(super) async fn run(caller: &Caller, target: &str, order: &Order) -> Result<Vec<Answer>> {
    let query = match &order.command {
        Command::Display(query) if order.wants_json => query,
        _ => {
            let replies = exchange(caller, target, order, admin::escape(&order.text).1).await?;
            return Ok(replies.iter().filter_map(said).collect());
        }
    };
    let replies =
        exchange(caller, target, order, pcf::inquiry(&query.unfiltered()).encode()).await?;
    let answer = |reply: mqi::pcf::Message| match reply.status.completion {
        Completion::Failed => said(&reply),
        _ => {
            let row = query.sift(pcf::row(query.subject, reply))?;
            Some(Answer::Found(json::row(&row, &query.selection)))
        }
    };
    Ok(replies.into_iter().filter_map(answer).collect())
}

/// A failure of PCF has no words, and is followed by a reply that only says again that it failed.
fn said(reply: &mqi::pcf::Message) -> Option<Answer> {
    match (Reply::read(reply), reply.status.reason) {
        (Ok(Reply { text, failure }), _) => Some(Answer::Said(text, failure)),
        (_, Reason::CF_COMMAND_FAILED) if reply.sequence > 1 => None,
        (_, reason) => {
            Some(Answer::Said(format!("AMQ8101E: It failed with reason {reason}."), Some(reason)))
        }
    }
}

async fn exchange(
    caller: &Caller,
    target: &str,
    order: &Order,
    data: Vec<u8>,
) -> Result<Vec<mqi::pcf::Message>> {
    let mut connection = caller.connect(order.purpose()).await?;
    let queue = connection.open(admin::REPLY_MODEL_QUEUE, OpenOptions::INPUT_EXCLUSIVE).await?;
    let mut descriptor = pcf::request_descriptor();
    // Nobody would hear of a command that ran after its sender had given up.
    descriptor.expiry = TIMEOUT.as_secs() as i32 * 10;
    descriptor.report = MQRO_DISCARD_MSG | MQRO_PASS_DISCARD_AND_EXPIRY;
    descriptor.reply_to_q = Name::new(queue.name());
    let (object_name, object_q_mgr_name) = (Name::new(COMMAND_QUEUE), Name::new(target));
    let object = ObjectDescriptor { object_name, object_q_mgr_name, ..ObjectDescriptor::default() };
    let mut replies = Vec::new();
    let outcome = async {
        connection.put1(object, &mut descriptor, PutOptions::NO_SYNCPOINT, data.into()).await?;
        let get = Get::within(TIMEOUT).correlated_with(descriptor.msg_id).converted();
        loop {
            let message = connection.receive(&queue, &get).await?.ok_or_else(|| silent(target))?;
            let reply = pcf::decode(&message.descriptor, &message.data).map_err(|fault| {
                let message = format_args!("The answer of {target} cannot be read: {fault}.");
                Error::new(StatusCode::BAD_GATEWAY, "MQWB0111E", message, "See its log.")
            })?;
            if replies.push_mut(reply).last {
                return Ok(());
            }
        }
    };
    let outcome = outcome.await;
    _ = connection.close(queue, CloseOptions::DELETE_PURGE).await;
    _ = connection.disconnect().await;
    outcome.map(|()| replies)
}

fn silent(target: &str) -> Error {
    let message = format_args!(
        "{target} did not answer in {} seconds. The command may have run.",
        TIMEOUT.as_secs()
    );
    let action = format_args!(
        "Check the channels in both directions with `quaymaster route`, and that {target} lets the \
         receiving channel put commands."
    );
    Error::new(StatusCode::GATEWAY_TIMEOUT, "MQWB0111E", message, action)
        .because(Reason::NO_MSG_AVAILABLE)
}
