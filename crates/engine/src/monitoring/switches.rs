//! The queue manager's attributes that turn monitoring on, read once for each change.

use mqi::consts::*;
use objects::Object;

#[derive(Clone, Copy)]
pub(crate) struct Switches {
    pub(crate) performance: bool,
    pub(super) statistics: StatisticsSwitches,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct StatisticsSwitches {
    pub(super) calls: bool,
    /// `MQMON_*`.
    pub(super) queues: i32,
    pub(super) interval_ms: u64,
}

impl Switches {
    pub(crate) fn of(queue_manager: &Object) -> Self {
        Self {
            performance: queue_manager.int(MQIA_PERFORMANCE_EVENT) == MQEVR_ENABLED,
            statistics: StatisticsSwitches {
                calls: queue_manager.int(MQIA_STATISTICS_MQI) == MQMON_ON,
                queues: queue_manager.int(MQIA_STATISTICS_Q),
                interval_ms: interval_ms(queue_manager, MQIA_STATISTICS_INTERVAL),
            },
        }
    }
}

pub(super) fn interval_ms(queue_manager: &Object, id: i32) -> u64 {
    queue_manager.int(id).max(1) as u64 * 1000
}

/// Whether a queue is counted, given its STATQ or ACCTQ and the queue manager's.
pub(super) fn is_on(queue: i32, queue_manager: i32) -> bool {
    match queue {
        MQMON_Q_MGR => queue_manager == MQMON_ON,
        own => own == MQMON_ON && queue_manager != MQMON_NONE,
    }
}
