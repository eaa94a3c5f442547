//! The tasks that keep a queue manager in its clusters. They begin when it first has one.

mod reader;
mod senders;

use std::{sync::Arc, time::Duration};

use cluster::Letter;
use engine::{CLUSTER_COMMAND_QUEUE, CLUSTER_PUBLICATION_QUEUE, Delivery, OpenRequest};
use mqi::{OpenOptions, Reason};
use tokio::time::{sleep, timeout};

use self::{reader::Reader, senders::Senders};
use crate::{hub::Hub, link::Departure, mailbox::News};

const TENDING_INTERVAL: Duration = Duration::from_secs(1);
/// Changes that come faster than this are told together.
const TENDING_PAUSE: Duration = Duration::from_millis(10);
const BALANCING_INTERVAL: Duration = Duration::from_millis(250);
const ANSWER_INTERVAL: Duration = Duration::from_millis(5);
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

pub(crate) async fn run(hub: Arc<Hub>) {
    while !hub.is_clustered() {
        hub.clusters_stirred.notified().await;
    }
    tokio::spawn(serve(Arc::clone(&hub), CLUSTER_COMMAND_QUEUE, take_letter));
    tokio::spawn(serve(Arc::clone(&hub), CLUSTER_PUBLICATION_QUEUE, take_publication));
    if hub.call(|engine, _| engine.uniform_cluster().is_some()) {
        tokio::spawn(balance(Arc::clone(&hub)));
    }
    let senders = Senders::watch(&hub);
    loop {
        let chores = hub.call(|engine, now| engine.tend_clusters(now));
        chores.warnings.iter().for_each(|warning| hub.log.write("AMQ9430W", warning));
        senders.attend_to(&chores);
        sleep(TENDING_PAUSE).await;
        _ = timeout(TENDING_INTERVAL, hub.clusters_stirred.notified()).await;
    }
}

/// Waits until the full repositories have answered what they were asked for a call, or are too late.
pub(crate) async fn answered(hub: &Hub, request: &OpenRequest) {
    while hub.call(|engine, now| engine.awaits_clusters(now, request)) {
        sleep(ANSWER_INTERVAL).await;
    }
}

/// What is done with each message on a queue, in a unit of work of its own.
type Take = fn(&Hub, &Reader, &Delivery) -> Result<(), Reason>;

async fn drain(hub: &Arc<Hub>, queue: &str, take: Take) -> Result<(), Reason> {
    let reader = Reader::open(hub, queue, OpenOptions::INPUT_SHARED)?;
    loop {
        take(hub, &reader, &reader.receive().await?)?;
        hub.call(|engine, now| engine.commit(now, reader.connection));
        tokio::task::yield_now().await;
    }
}

async fn serve(hub: Arc<Hub>, queue: &'static str, take: Take) {
    while let Err(reason) = drain(&hub, queue, take).await {
        hub.log.write(
            "AMQ9511E",
            format_args!("The messages on {queue} are held up by reason {reason}."),
        );
        sleep(RETRY_INTERVAL).await;
    }
}

fn take_letter(hub: &Hub, _: &Reader, arrival: &Delivery) -> Result<(), Reason> {
    match Letter::decode(&arrival.message.data.joined()) {
        Ok(letter) => hub.call(|engine, now| engine.receive_letter(now, letter)),
        Err(why) => {
            let sender = arrival.message.descriptor.put_appl_name;
            let line = format_args!(
                "A message from {sender:?} on {CLUSTER_COMMAND_QUEUE} was discarded: {why}."
            );
            hub.log.write("AMQ9413E", line);
        }
    }
    Ok(())
}

fn take_publication(hub: &Hub, reader: &Reader, arrival: &Delivery) -> Result<(), Reason> {
    hub.call(|engine, now| engine.publish_from_member(now, reader.connection, arrival))
}

async fn balance(hub: Arc<Hub>) {
    loop {
        for (order, connections) in hub.call(|engine, now| engine.balance(now)) {
            let departure = Departure::ordered(&order.target, order.is_forced);
            connections.into_iter().for_each(|id| hub.tell(id, News::Move(departure)));
        }
        sleep(BALANCING_INTERVAL).await;
    }
}
