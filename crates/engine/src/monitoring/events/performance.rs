//! Queue depth and service interval events. Each turns itself off, and its opposites on.

use std::sync::Arc;

use mqi::{Reason, consts::*};
use objects::Object;

use super::{Category, Event};
use crate::{Engine, QueueId, Record, Time};

const HIGH: i32 = MQIA_Q_DEPTH_HIGH_EVENT;
const LOW: i32 = MQIA_Q_DEPTH_LOW_EVENT;
const FULL: i32 = MQIA_Q_DEPTH_MAX_EVENT;
const SERVICE: i32 = MQIA_Q_SERVICE_INTERVAL_EVENT;

/// The performance events that a queue has enabled.
#[derive(Clone, Copy, Default)]
pub(crate) struct Thresholds {
    /// Percentages of MAXDEPTH.
    high: Option<u8>,
    low: Option<u8>,
    full: bool,
    /// `MQQSIE_*`.
    service: i32,
    service_ms: u32,
}

impl Thresholds {
    /// The event queues themselves have none.
    pub(crate) fn of(queue: &Object) -> Self {
        if queue.name.starts_with("SYSTEM.ADMIN.") && queue.name.ends_with(".EVENT") {
            return Self::default();
        }
        let is_enabled = |switch| queue.int(switch) == MQEVR_ENABLED;
        Self {
            high: is_enabled(HIGH).then(|| queue.int(MQIA_Q_DEPTH_HIGH_LIMIT) as u8),
            low: is_enabled(LOW).then(|| queue.int(MQIA_Q_DEPTH_LOW_LIMIT) as u8),
            full: is_enabled(FULL),
            service: queue.int(SERVICE),
            service_ms: queue.int(MQIA_Q_SERVICE_INTERVAL) as u32,
        }
    }

    fn is_late(self, since: Time, now: Time) -> bool {
        since.after_ms(self.service_ms.into()) < now
    }
}

impl Engine {
    /// Looks at a queue on which a put was just recorded.
    pub(crate) fn watch_put(&mut self, now: Time, id: QueueId) {
        let queue = &self.queues[&id];
        let (limits, depth_max) = (queue.settings.thresholds, queue.settings.depth_max as u64);
        let (depth, is_late) = (queue.depth.total() as u64, limits.is_late(queue.served_at, now));
        if limits.high.is_some_and(|percent| depth * 100 >= depth_max * u64::from(percent)) {
            self.report_performance(now, id, Reason::Q_DEPTH_HIGH);
        }
        if limits.service == MQQSIE_HIGH && is_late {
            self.report_performance(now, id, Reason::Q_SERVICE_INTERVAL_HIGH);
        }
    }

    /// The same for a get. The queue had been waiting for one since `served_at`.
    pub(crate) fn watch_get(&mut self, now: Time, id: QueueId, served_at: Time) {
        let queue = &self.queues[&id];
        let (limits, depth_max) = (queue.settings.thresholds, queue.settings.depth_max as u64);
        let depth = queue.depth.total() as u64;
        if limits.low.is_some_and(|percent| depth * 100 <= depth_max * u64::from(percent)) {
            self.report_performance(now, id, Reason::Q_DEPTH_LOW);
        }
        match (limits.service, limits.is_late(served_at, now)) {
            (MQQSIE_HIGH, true) => {
                self.report_performance(now, id, Reason::Q_SERVICE_INTERVAL_HIGH)
            }
            (MQQSIE_OK, false) => self.report_performance(now, id, Reason::Q_SERVICE_INTERVAL_OK),
            _ => {}
        }
    }

    /// A queue was too full to take a put.
    pub(crate) fn watch_full(&mut self, now: Time, id: QueueId) {
        if self.queues.get(&id).is_some_and(|queue| queue.settings.thresholds.full) {
            self.report_performance(now, id, Reason::Q_FULL);
        }
    }

    fn report_performance(&mut self, now: Time, id: QueueId, reason: Reason) {
        let (on, off) = (MQEVR_ENABLED, MQEVR_DISABLED);
        let switches: &[_] = match reason {
            Reason::Q_DEPTH_HIGH => &[(HIGH, off), (LOW, on), (FULL, on)],
            Reason::Q_DEPTH_LOW => &[(LOW, off), (HIGH, on), (FULL, on)],
            Reason::Q_FULL => &[(FULL, off), (LOW, on)],
            Reason::Q_SERVICE_INTERVAL_HIGH => &[(SERVICE, MQQSIE_OK)],
            _ => &[(SERVICE, MQQSIE_HIGH)],
        };
        let queue = self.queue_mut(id);
        let turnover = queue.activity.reset(now, queue.depth.total());
        let mut object = Object::clone(&queue.object);
        switches.iter().for_each(|&(switch, value)| object.set(switch, value));
        let fields = (self.own_name().name(MQCA_BASE_OBJECT_NAME, &object.name))
            .count(MQIA_TIME_SINCE_RESET, now.0.saturating_sub(turnover.since.0) / 1000)
            .count(MQIA_HIGH_Q_DEPTH, turnover.high_depth as u64)
            .count(MQIA_MSG_ENQ_COUNT, turnover.puts)
            .count(MQIA_MSG_DEQ_COUNT, turnover.gets);
        self.record(Record::Define { object: Arc::new(object), queue: Some(id) });
        self.raise(Event::new(Category::Performance, reason, fields));
    }
}
