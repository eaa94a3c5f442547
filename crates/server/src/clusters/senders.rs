//! Starts the cluster-senders that have messages, and finds other ways for those that are down.

use std::{sync::Arc, time::Duration};

use engine::{CLUSTER_TRANSMISSION_QUEUE, ChannelKey, ClusterChores, channel_correl_id};
use mqi::{GetOptions, OpenOptions, consts::*};
use tokio::{
    sync::Notify,
    time::{Instant, sleep, timeout},
};

use super::Reader;
use crate::{hub::Hub, mailbox::Event};

/// A sender may end for want of messages just as a transaction commits one.
const INSPECTION_INTERVAL: Duration = Duration::from_secs(5);
const INSPECTION_PAUSE: Duration = Duration::from_millis(100);
/// Reallocation reads all that waits for a sender. With no news, as after RESOLVE CHANNEL, it is
/// repeated this seldom.
const REALLOCATION_INTERVAL: Duration = Duration::from_secs(60);

pub(super) struct Senders {
    hub: Arc<Hub>,
    news: Arc<Notify>,
}

impl Senders {
    pub(super) fn watch(hub: &Arc<Hub>) -> Self {
        let news = Arc::<Notify>::default();
        tokio::spawn(inspect_for_ever(Arc::clone(hub), Arc::clone(&news)));
        Self { hub: Arc::clone(hub), news }
    }

    pub(super) fn attend_to(&self, chores: &ClusterChores) {
        for name in chores.start.union(&chores.retry) {
            start(&self.hub, name, chores.retry.contains(name));
        }
        if chores.reallocate {
            self.news.notify_one();
        }
    }
}

/// Starts a sender, or gives one that is retrying its latest definition. Returns whether it has one.
fn start(hub: &Arc<Hub>, name: &str, at_once: bool) -> bool {
    let definition = hub.call(|engine, _| engine.cluster_sender(name));
    definition.map(|definition| hub.channels.call(hub, definition, at_once)).is_some()
}

fn stop(hub: &Hub, name: &str) {
    for agent in hub.channels.statuses().iter().filter(|agent| agent.channel.name == name) {
        hub.channels.tell(agent.number, Event::StopChannel { force: false });
    }
}

async fn inspect_for_ever(hub: Arc<Hub>, news: Arc<Notify>) {
    let (mut has_news, mut reallocated_at) = (true, Instant::now());
    loop {
        let reallocates = has_news || reallocated_at.elapsed() >= REALLOCATION_INTERVAL;
        inspect(&hub, reallocates).await;
        if reallocates {
            reallocated_at = Instant::now();
        }
        sleep(INSPECTION_PAUSE).await;
        has_news = timeout(INSPECTION_INTERVAL, news.notified()).await.is_ok();
    }
}

async fn inspect(hub: &Arc<Hub>, reallocates: bool) {
    // Without that queue there are no messages, and each put says what is wrong.
    let Ok(reader) = Reader::open(hub, CLUSTER_TRANSMISSION_QUEUE, OpenOptions::BROWSE) else {
        return;
    };
    for (name, state) in hub.call(|engine, _| engine.cluster_senders()) {
        if reallocates && [MQCHS_RETRYING, MQCHS_STOPPED].contains(&state) {
            reallocate(hub, &reader, &name).await;
        }
        match state {
            MQCHS_INACTIVE if has_work(hub, &reader, &name).await => _ = start(hub, &name, false),
            // Its member has left, and it has nothing more to deliver.
            MQCHS_RETRYING if !start(hub, &name, false) && !has_work(hub, &reader, &name).await => {
                stop(hub, &name)
            }
            _ => {}
        }
    }
    if reallocates {
        for name in hub.call(|engine, _| engine.former_cluster_senders()) {
            reallocate(hub, &reader, &name).await;
        }
    }
}

async fn reallocate(hub: &Hub, reader: &Reader, name: &str) {
    let mut which = GetOptions::BROWSE_FIRST;
    while let Some(waiting) = reader.browse(which, channel_correl_id(name)).await {
        hub.call(|engine, now| engine.reallocate(now, waiting.token));
        which = GetOptions::BROWSE_NEXT;
        tokio::task::yield_now().await;
    }
}

async fn has_work(hub: &Hub, reader: &Reader, name: &str) -> bool {
    hub.call(|engine, _| engine.saved_channel(&ChannelKey::sender(name)).doubt.is_some())
        || reader.browse(GetOptions::BROWSE_FIRST, channel_correl_id(name)).await.is_some()
}
