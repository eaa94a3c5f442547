//! Statistics: what all applications did in an interval.

use mqi::consts::*;

use super::{
    Switches,
    counts::{Counts, Meters, QueueMeter},
    fields::Fields,
    reports::Form,
};
use crate::{Engine, Time, timers::Timer};

pub(super) const QUEUE: &str = "SYSTEM.ADMIN.STATISTICS.QUEUE";

static FORM: Form = Form {
    queue: QUEUE,
    message_type: MQCFT_STATISTICS,
    commands: [MQCMD_STATISTICS_MQI, MQCMD_STATISTICS_Q],
    group: (MQGACF_Q_STATISTICS_DATA, queue_fields),
};

#[derive(Default)]
pub(super) struct Interval {
    pub(super) meters: Meters,
    pub(super) due: Time,
}

impl Engine {
    /// Begins a new interval. Ticks send the old one's messages, or
    /// [`send_report`](Self::send_report) does so sooner.
    pub fn end_statistics_interval(&mut self, now: Time) {
        let meters = self.begin_statistics_interval(now);
        self.send_channel_statistics(now, meters.since);
        self.queue_report(now, &FORM, meters, Fields::default(), call_fields);
    }

    /// Ends the interval if the queue manager's attributes for it have changed.
    pub(crate) fn heed_statistics_switches(&mut self, now: Time, before: Switches) {
        if before.statistics != self.catalog.switches.statistics {
            self.end_statistics_interval(now);
        }
    }

    /// Returns the counts of the one before.
    pub(super) fn begin_statistics_interval(&mut self, now: Time) -> Meters {
        let switches = self.catalog.switches.statistics;
        let calls = switches.calls.then(|| self.fresh_counts());
        let due = now.after_ms(switches.interval_ms);
        let fresh = Interval { meters: Meters { since: now, calls, ..Meters::default() }, due };
        let ended = std::mem::replace(&mut self.monitoring.statistics, fresh);
        self.timers.cancel(ended.due, Timer::Statistics);
        self.timers.set(due, Timer::Statistics);
        ended.meters
    }

    pub(super) fn fresh_counts(&self) -> Box<Counts> {
        let mut counts = Box::<Counts>::default();
        counts.most_connections = self.connections.len() as u64;
        counts
    }
}

fn call_fields(counts: &Counts) -> Fields {
    (Fields::default().count(MQIAMO_CONNS, counts.connects))
        .count(MQIAMO_CONNS_FAILED, counts.connect_failures)
        .count(MQIAMO_CONNS_MAX, counts.most_connections)
        .counts(MQIAMO_DISCS, counts.disconnects)
        .count(MQIAMO_MSGS_EXPIRED, counts.expired)
        .count(MQIAMO_MSGS_PURGED, counts.purged)
        .counts(MQIAMO_PUBLISH_MSG_COUNT, counts.copies)
        .longs(MQIAMO64_PUBLISH_MSG_BYTES, counts.copy_bytes)
}

fn queue_fields(meter: &QueueMeter) -> Fields {
    (Fields::default().count(MQIAMO_Q_MIN_DEPTH, meter.least_depth as u64))
        .count(MQIAMO_Q_MAX_DEPTH, meter.most_depth as u64)
        .longs(MQIAMO64_AVG_Q_TIME, meter.counts.waits_us.averages())
        .count(MQIAMO_MSGS_EXPIRED, meter.counts.expired)
        .count(MQIAMO_MSGS_PURGED, meter.counts.purged)
}
