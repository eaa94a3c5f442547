//! The life of a channel that this queue manager starts: it calls, runs, and tries again.

use std::{future::poll_fn, pin::pin, sync::Arc, task::Poll, time::Duration};

use channel::{Ending, Outlook};
use discovery::Address;
use mqi::consts::*;
use objects::{Kind, Namespace, Object};
use tokio::time::sleep;
use wire::{StatusCode, transfer::Flow};

use super::{agent::Duty, dial, pump::carry, retries::Retries, set_restarts};
use crate::{hub::Hub, security::own_user};

/// How often a cluster-sender tries once its retries are used up. Nobody is there to start it.
const CLUSTER_RETRY: Duration = Duration::from_secs(60);

pub(super) async fn run(mut duty: Duty) {
    loop {
        serve(&mut duty).await;
        if !duty.is_leaving {
            set_restarts(&duty.hub, &duty.agent.definition(), false);
        }
        duty.enter(MQCHS_INACTIVE);
        if duty.retire().await {
            return;
        }
    }
}

/// Runs the channel until it has finished, is stopped or has no retries left.
async fn serve(duty: &mut Duty) {
    let (mut retries, mut reported) = (Retries::default(), None);
    duty.enter(MQCHS_BINDING);
    while let Some(channel) = definition(duty) {
        duty.agent.status.lock().retries_left = retries.left(&channel);
        let ending = attempt(duty, &channel).await;
        if std::mem::take(&mut duty.agent.status.lock().progress).is_running {
            (retries, reported) = (Retries::default(), None);
        }
        let is_partner_away = matches!(
            ending,
            Ending::Link { id: "AMQ9202E" | "AMQ9208E" | "AMQ9209E" | "AMQ9528W", .. }
                | Ending::Closed
                | Ending::Silent(_)
                | Ending::Refused {
                    code: StatusCode::QUEUE_MANAGER_ENDING
                        | StatusCode::STANDBY
                        | StatusCode::NO_CHANNEL
                        | StatusCode::CHANNEL_STOPPED,
                    ..
                }
        );
        let wait = match (ending.outlook(), channel.kind) {
            (Outlook::Finished, _) | (_, Kind::Requester) => return duty.report_last(&ending),
            _ if duty.stop_by.is_some() => return duty.report_last(&ending),
            (_, Kind::ClusterSender) => {
                retries.next(&channel, is_partner_away).or(Some(CLUSTER_RETRY))
            }
            (Outlook::Retry, _) => retries.next(&channel, is_partner_away),
            (Outlook::Halt, _) => None,
        };
        let Some(wait) = wait else {
            duty.report(&ending, MQRQ_CHANNEL_STOPPED_ERROR, " It is stopped until START CHANNEL.");
            duty.call = None;
            return duty.hub.call(|engine, _| engine.set_channel_stopped(&channel.name, true));
        };
        if reported.as_ref() != Some(&ending) {
            duty.report(&ending, MQRQ_CHANNEL_STOPPED_RETRY, " It will try again.");
            reported = Some(ending);
        }
        duty.agent.status.lock().retries_left = retries.left(&channel);
        duty.enter(MQCHS_RETRYING);
        if !rest(duty, wait).await {
            return;
        }
    }
}

/// The definition for the next attempt, unless the channel has been stopped or deleted.
fn definition(duty: &mut Duty) -> Option<Arc<Object>> {
    duty.call = None;
    let mut channel = duty.agent.definition();
    if channel.kind != Kind::ClusterSender {
        channel =
            duty.hub.call(|engine, _| engine.object(Namespace::Channel, &channel.name).cloned())?;
        duty.agent.status.lock().channel = Arc::clone(&channel);
    }
    set_restarts(&duty.hub, &channel, true).then_some(channel)
}

/// Returns whether to try again.
async fn rest(duty: &mut Duty, wait: Duration) -> bool {
    let mut alarm = pin!(sleep(wait));
    poll_fn(|context| {
        duty.read_orders(context);
        match duty.stop_by {
            Some(_) => Poll::Ready(false),
            None if duty.call == Some(true) => Poll::Ready(true),
            None => alarm.as_mut().poll(context).map(|()| true),
        }
    })
    .await
}

/// Tries each address in turn, until the channel runs with one of them.
async fn attempt(duty: &mut Duty, channel: &Arc<Object>) -> Ending {
    let mut endings = Vec::new();
    for address in match dial::addresses(channel) {
        Ok(addresses) => addresses,
        Err(ending) => return ending,
    } {
        let ending = call(duty, channel, &address).await.unwrap_or_else(|ending| ending);
        let has_run = duty.agent.status.lock().progress.is_running;
        if has_run || ending.outlook() != Outlook::Retry || ending == Ending::Closed {
            return ending;
        }
        endings.push(ending);
    }
    most_telling(endings)
}

async fn call(duty: &mut Duty, channel: &Arc<Object>, address: &Address) -> Result<Ending, Ending> {
    let hub = Arc::clone(&duty.hub);
    let socket = duty.unless_stopped(dial::connect(&hub, channel, address)).await?;
    duty.enter(if channel.kind == Kind::Requester { MQCHS_REQUESTING } else { MQCHS_BINDING });
    let meeting = duty.unless_stopped(dial::negotiate(&hub, channel, socket)).await?;
    let user = match channel.kind {
        Kind::Requester => own_user(&hub, channel).await?,
        _ => None,
    };
    Ok(carry(duty, meeting, user).await)
}

/// A refusal says more than an address that did not answer, or one that is only a standby.
fn most_telling(endings: Vec<Ending>) -> Ending {
    let is_dull = |ending: &Ending| {
        matches!(
            ending,
            Ending::Link { id: "AMQ9202E", .. } | Ending::Refused { code: StatusCode::STANDBY, .. }
        )
    };
    endings.into_iter().min_by_key(is_dull).unwrap_or(Ending::Closed)
}

/// Has the partner send some data back, and returns its name. This blocks.
pub(crate) fn ping(
    hub: &Arc<Hub>,
    channel: &Arc<Object>,
    data_bytes: usize,
) -> Result<String, Ending> {
    let ping = Flow::Ping((0..data_bytes).map(|index| index as u8).collect());
    let one = async |address| {
        let socket = dial::connect(hub, channel, &address).await?;
        let mut meeting = dial::negotiate(hub, channel, socket).await?;
        let answer = meeting.line.ask(ping.clone()).await?;
        meeting.line.close(vec![Flow::Close { code: None, value: 0 }]).await;
        match answer == ping {
            true => Ok(meeting.theirs.queue_manager.text().into_owned()),
            false => Err(Ending::unexpected(&answer)),
        }
    };
    hub.channels.thread().runtime.block_on(async {
        let mut endings = Vec::new();
        for address in dial::addresses(channel)? {
            match one(address).await {
                Ok(partner) => return Ok(partner),
                Err(ending) => endings.push(ending),
            }
        }
        Err(most_telling(endings))
    })
}
