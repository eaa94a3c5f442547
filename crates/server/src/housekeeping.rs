//! Gives the engine its ticks, and discards expired messages that no get has met.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use engine::{Need, QueueId, Sweep};
use tokio::time::{sleep, timeout};

use crate::{
    clock::{Step, Steps},
    hub::{self, Hub},
    storage::Supply,
};

/// As in IBM MQ.
const SWEEP_INTERVAL: Duration = Duration::from_secs(300);
/// The engine's times are those of the wall clock, which may be set during a sleep.
const SLEEP_MAX: Duration = Duration::from_secs(1);

pub(crate) async fn run_timers(hub: Arc<Hub>) {
    let (mut supplied, mut steps) = (None, Steps::default());
    loop {
        if supplied.is_none()
            && let Some(step) = steps.since_last(hub::now(), Instant::now())
        {
            follow_clock(&hub, step);
        }
        let (stalled, wait_ms) = hub.call(|engine, now| {
            // The engine tries a timer again later if its page cannot be read.
            if let Some((stalled, supply)) = supplied.take()
                && Supply::give_to(supply, engine).is_ok()
            {
                engine.resume(stalled);
            }
            (engine.tick(now), engine.next_timer().0.saturating_sub(now.0))
        });
        if let Some(stalled) = stalled {
            let supply = hub.meet(Need::Page(stalled.page));
            supplied = Some((stalled, supply));
            tokio::task::yield_now().await;
            continue;
        }
        _ = timeout(Duration::from_millis(wait_ms).min(SLEEP_MAX), hub.timer_set.notified()).await;
    }
}

/// A step forward only ends intervals early, which does no harm.
fn follow_clock(hub: &Hub, step: Step) {
    let (way, size, effect) = match step {
        Step::Forward(size) => ("forward", size, "sooner"),
        Step::Back(size) => {
            hub.call(|engine, _| engine.clock_set_back(size.as_millis() as u64));
            ("back", size, "later")
        }
    };
    let line = format_args!(
        "The clock was set {way} by {:.0} s. Messages that are already queued expire, and delayed \
         ones arrive, that much {effect}.",
        size.as_secs_f64()
    );
    hub.log.write("AMQ6090W", line);
}

/// Reads the retained publications, which must be in memory before anybody subscribes.
pub(crate) fn load_retained(hub: &Hub) {
    while let Some(page) = hub.call(|engine, _| engine.retained_page_needed()) {
        let supply = hub.meet(Need::Page(page));
        if hub.call(|engine, _| supply.give_to(engine)).is_err() {
            return;
        }
    }
}

pub(crate) async fn sweep_expired(hub: Arc<Hub>) {
    loop {
        sleep(SWEEP_INTERVAL).await;
        for queue in hub.call(|engine, now| engine.queues_to_sweep(now)) {
            sweep(&hub, queue).await;
        }
    }
}

async fn sweep(hub: &Hub, queue: QueueId) {
    let mut supply = Supply::NOTHING;
    loop {
        supply = match hub
            .call(|engine, now| supply.give_to(engine).map(|()| engine.sweep(now, queue)))
        {
            Ok(Sweep::More) => Supply::NOTHING,
            Ok(Sweep::Need(page)) => {
                let mut outcome = hub.meet_within(Need::Page(page), 0);
                loop {
                    match outcome {
                        Ok(supply) => break supply,
                        Err(bytes) => {
                            let _claim = hub.budget.claim(bytes).await;
                            outcome = hub.meet_within(Need::Page(page), bytes);
                        }
                    }
                }
            }
            Ok(Sweep::Done) | Err(_) => return,
        };
        tokio::task::yield_now().await;
    }
}
