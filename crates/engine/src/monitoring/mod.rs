//! What the queue manager tells monitoring tools: events, statistics, accounting and the
//! `$SYS/MQ` topics. All are PCF messages that it puts for itself.
//!
//! One that cannot be put is lost, and fails no call. Its put is never the cause of an event.

mod accounting;
mod channels;
mod counting;
mod counts;
mod events;
mod fields;
mod reports;
mod sending;
mod statistics;
mod switches;
mod topics;

use std::collections::{BTreeSet, VecDeque};

pub(crate) use accounting::Account;
pub use channels::BatchCounts;
pub(crate) use counts::{Deed, Disconnection, ObjectCall, Size, Subscribing};
pub use events::{Author, ChannelEvent, object_type};
pub(crate) use events::{Event, Thresholds};
use jiff::tz::TimeZone;
pub(crate) use switches::Switches;
pub use topics::{Machine, Round};
pub(crate) use topics::{Watchers, is_reserved};

use crate::{Engine, QueueId, Time};

/// None of it survives a restart.
#[derive(Default)]
pub(crate) struct Monitoring {
    /// All puts, and all gets.
    pub(crate) traffic: (u64, u64),
    zone: Option<TimeZone>,
    /// Who sent the command that is running.
    commander: Author,
    /// The queues that have STATQ(ON) or ACCTQ(ON).
    pub(crate) counted_queues: BTreeSet<QueueId>,
    statistics: statistics::Interval,
    channels: channels::ChannelMeters,
    published: counts::Meters,
    unsent: VecDeque<reports::Report>,
    has_reported_stop: bool,
}

impl Engine {
    /// Sets the zone of the dates and times in monitoring messages, which is otherwise UTC.
    pub fn set_time_zone(&mut self, zone: TimeZone) {
        self.monitoring.zone = Some(zone);
    }

    /// Ends the statistics and every account, since the queue manager is ending. Call
    /// [`send_report`](Self::send_report) until it has sent them all.
    pub fn end_monitoring(&mut self, now: Time) {
        for connection in self.connections.iter().map(|(slot, _)| slot).collect::<Vec<_>>() {
            self.close_account(now, crate::ConnectionId(connection), Disconnection::QueueManager);
        }
        self.end_statistics_interval(now);
    }

    pub(crate) fn begin_monitoring(&mut self, now: Time) {
        self.begin_statistics_interval(now);
        self.begin_published_interval(now);
    }

    pub(crate) fn set_monitoring_back(&mut self, ms: u64) {
        self.monitoring.statistics.due.set_back(ms);
        self.monitoring.published.since.set_back(ms);
        let accounts = self.connections.iter_mut().filter_map(|(_, it)| it.account.as_mut());
        accounts.for_each(|account| account.due.set_back(ms));
    }

    fn zone(&self) -> TimeZone {
        self.monitoring.zone.clone().unwrap_or(TimeZone::UTC)
    }
}
