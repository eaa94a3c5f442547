//! Gives the monitoring topics their beat, and ends monitoring with the queue manager.

mod gauges;

use std::{sync::Arc, thread, time::Duration};

use tokio::{
    task::spawn_blocking,
    time::{Instant, MissedTickBehavior, interval_at},
};

use self::gauges::Gauges;
use crate::{Config, hub::Hub};

/// As in IBM MQ.
const INTERVAL: Duration = Duration::from_secs(10);

pub(crate) async fn publish(hub: Arc<Hub>, config: Config) {
    let mut gauges = Gauges::new(config);
    let mut beat = interval_at(Instant::now() + INTERVAL, INTERVAL);
    beat.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        beat.tick().await;
        let Some(mut round) = hub.call(|engine, now| engine.begin_round(now)) else {
            gauges.forget();
            continue;
        };
        let hub = Arc::clone(&hub);
        // A file system may be slow to answer, and a round may be for thousands of queues.
        let task = spawn_blocking(move || {
            let machine = gauges.read(&hub);
            while hub.call(|engine, now| engine.publish_round(now, &mut round, &machine)) {
                thread::yield_now();
            }
            gauges
        });
        // A task fails only if the queue manager is ending.
        let Ok(returned) = task.await else { return };
        gauges = returned;
    }
}

/// Sends the last statistics and accounting messages. The log must still be running.
pub(crate) fn end(hub: &Hub) {
    hub.call(|engine, now| engine.end_monitoring(now));
    while hub.call(|engine, now| engine.send_report(now)) {}
}
