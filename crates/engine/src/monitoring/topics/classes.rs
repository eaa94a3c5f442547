//! The table of what is published. A class, a type and an element are numbered by their place.
//!
//! Collectors make the names of their metrics from the elements' descriptions, so those are IBM's
//! to the letter.

use mqi::consts::{
    MQIAMO_MONITOR_DELTA as DELTA, MQIAMO_MONITOR_HUNDREDTHS as HUNDREDTHS,
    MQIAMO_MONITOR_MB as MB, MQIAMO_MONITOR_MICROSEC as MICROSEC,
    MQIAMO_MONITOR_PERCENT as PERCENT, MQIAMO_MONITOR_UNIT as UNIT,
};

use crate::{
    monitoring::{
        ObjectCall::*,
        Subscribing::*,
        counts::{Counts, total},
    },
    queue::Queue,
};

/// What the engine cannot measure. A value that is `None` is not published. Shares are in
/// hundredths of a percent.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Machine {
    /// A share of all processors' time.
    pub user_cpu: Option<u64>,
    pub system_cpu: Option<u64>,
    pub own_user_cpu: Option<u64>,
    pub own_system_cpu: Option<u64>,
    /// The load averages of 1, 5 and 15 minutes, in hundredths.
    pub load: [Option<u64>; 3],
    pub memory_bytes: Option<u64>,
    /// A share of that.
    pub free_memory: Option<u64>,
    pub own_memory_bytes: Option<u64>,
    /// The bytes of the data's file system, and how many of them are used.
    pub data_disk: Option<(u64, u64)>,
    pub log_disk: Option<(u64, u64)>,
    pub failure_files: Option<u64>,
    /// How much of the log a restart would read.
    pub log_bytes: Option<u64>,
    pub log_bytes_max: Option<u64>,
    /// A share of the primary log.
    pub primary_log_use: Option<u64>,
    /// The average time of a write.
    pub log_write_us: Option<u64>,
}

pub(super) struct Sample<'a> {
    pub(super) counts: &'a Counts,
    pub(super) machine: &'a Machine,
    pub(super) queue: Option<&'a Queue>,
}

pub(super) struct Class {
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    pub(super) is_for_queues: bool,
    pub(super) types: &'static [Type],
}

pub(super) struct Type {
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    pub(super) elements: &'static [Element],
}

/// Its description, its `MQIAMO_MONITOR_*` unit, and its value.
type Element = (&'static str, i32, fn(&Sample) -> Option<u64>);

impl Class {
    pub(super) fn topic(&self, root: &str, queue: &str, of_type: &Type) -> String {
        match self.is_for_queues {
            true => format!("{root}/{}/{queue}/{}", self.name, of_type.name),
            false => format!("{root}/{}/{}", self.name, of_type.name),
        }
    }
}

fn megabytes(bytes: u64) -> u64 {
    bytes >> 20
}

fn free((size, used): (u64, u64)) -> u64 {
    (u128::from(size.saturating_sub(used)) * 10_000 / u128::from(size.max(1))) as u64
}

#[rustfmt::skip]
pub(super) static CLASSES: [Class; 4] = [
    Class { name: "CPU", description: "Processors and memory", is_for_queues: false, types: &[
        Type { name: "SystemSummary", description: "The whole machine", elements: &[
            ("User CPU time percentage", PERCENT, |s| s.machine.user_cpu),
            ("System CPU time percentage", PERCENT, |s| s.machine.system_cpu),
            ("CPU load - one minute average", HUNDREDTHS, |s| s.machine.load[0]),
            ("CPU load - five minute average", HUNDREDTHS, |s| s.machine.load[1]),
            ("CPU load - fifteen minute average", HUNDREDTHS, |s| s.machine.load[2]),
            ("RAM free percentage", PERCENT, |s| s.machine.free_memory),
            ("RAM total bytes", MB, |s| s.machine.memory_bytes.map(megabytes)),
        ] },
        Type { name: "QMgrSummary", description: "This queue manager's share", elements: &[
            ("User CPU time - percentage estimate for queue manager", PERCENT, |s| s.machine.own_user_cpu),
            ("System CPU time - percentage estimate for queue manager", PERCENT, |s| s.machine.own_system_cpu),
            ("RAM total bytes - estimate for queue manager", MB, |s| s.machine.own_memory_bytes.map(megabytes)),
        ] },
    ] },
    Class { name: "DISK", description: "Disk space and the log", is_for_queues: false, types: &[
        Type { name: "SystemSummary", description: "Diagnostic files", elements: &[
            ("MQ errors file system - bytes in use", MB, |s| s.machine.data_disk.map(|disk| megabytes(disk.1))),
            ("MQ errors file system - free space", PERCENT, |s| s.machine.data_disk.map(free)),
            ("MQ FDC file count", UNIT, |s| s.machine.failure_files),
        ] },
        Type { name: "QMgrSummary", description: "This queue manager's data", elements: &[
            ("Queue Manager file system - bytes in use", MB, |s| s.machine.data_disk.map(|disk| megabytes(disk.1))),
            ("Queue Manager file system - free space", PERCENT, |s| s.machine.data_disk.map(free)),
        ] },
        Type { name: "Log", description: "This queue manager's log", elements: &[
            ("Log - bytes in use", UNIT, |s| s.machine.log_bytes),
            ("Log - bytes max", UNIT, |s| s.machine.log_bytes_max),
            ("Log file system - bytes in use", UNIT, |s| s.machine.log_disk.map(|disk| disk.1)),
            ("Log file system - bytes max", UNIT, |s| s.machine.log_disk.map(|disk| disk.0)),
            ("Log file system - free space", PERCENT, |s| s.machine.log_disk.map(free)),
            ("Log - write latency", MICROSEC, |s| s.machine.log_write_us),
            ("Log - current primary space in use", PERCENT, |s| s.machine.primary_log_use),
        ] },
    ] },
    Class { name: "STATMQI", description: "The calls of all applications", is_for_queues: false, types: &[
        Type { name: "CONNDISC", description: "Connecting and disconnecting", elements: &[
            ("MQCONN/MQCONNX count", DELTA, |s| Some(s.counts.connects)),
            ("Failed MQCONN/MQCONNX count", DELTA, |s| Some(s.counts.connect_failures)),
            ("Concurrent connections - high water mark", UNIT, |s| Some(s.counts.most_connections)),
            ("MQDISC count", DELTA, |s| Some(total(s.counts.disconnects))),
        ] },
        Type { name: "OPENCLOSE", description: "Opening and closing", elements: &[
            ("MQOPEN count", DELTA, |s| Some(total(s.counts.successes(Open)))),
            ("Failed MQOPEN count", DELTA, |s| Some(total(s.counts.failures(Open)))),
            ("MQCLOSE count", DELTA, |s| Some(total(s.counts.successes(Close)))),
            ("Failed MQCLOSE count", DELTA, |s| Some(total(s.counts.failures(Close)))),
        ] },
        Type { name: "INQSET", description: "Inquiring and setting", elements: &[
            ("MQINQ count", DELTA, |s| Some(total(s.counts.successes(Inquire)))),
            ("Failed MQINQ count", DELTA, |s| Some(total(s.counts.failures(Inquire)))),
            ("MQSET count", DELTA, |s| Some(total(s.counts.successes(Set)))),
            ("Failed MQSET count", DELTA, |s| Some(total(s.counts.failures(Set)))),
        ] },
        Type { name: "PUT", description: "Putting", elements: &[
            ("Interval total MQPUT/MQPUT1 count", DELTA, |s| Some(total(s.counts.puts.bytes.messages))),
            ("Interval total MQPUT/MQPUT1 byte count", DELTA, |s| Some(total(s.counts.puts.bytes.sum))),
            ("Non-persistent message MQPUT count", DELTA, |s| Some(s.counts.puts.by_put[0])),
            ("Persistent message MQPUT count", DELTA, |s| Some(s.counts.puts.by_put[1])),
            ("Failed MQPUT count", DELTA, |s| Some(s.counts.puts.put_failures)),
            ("Non-persistent message MQPUT1 count", DELTA, |s| Some(s.counts.puts.by_put1[0])),
            ("Persistent message MQPUT1 count", DELTA, |s| Some(s.counts.puts.by_put1[1])),
            ("Failed MQPUT1 count", DELTA, |s| Some(s.counts.puts.put1_failures)),
            ("Put non-persistent messages - byte count", DELTA, |s| Some(s.counts.puts.bytes.sum[0])),
            ("Put persistent messages - byte count", DELTA, |s| Some(s.counts.puts.bytes.sum[1])),
        ] },
        Type { name: "GET", description: "Getting and browsing", elements: &[
            ("Interval total destructive get- count", DELTA, |s| Some(total(s.counts.gets.bytes.messages))),
            ("Interval total destructive get - byte count", DELTA, |s| Some(total(s.counts.gets.bytes.sum))),
            ("Non-persistent message destructive get - count", DELTA, |s| Some(s.counts.gets.bytes.messages[0])),
            ("Persistent message destructive get - count", DELTA, |s| Some(s.counts.gets.bytes.messages[1])),
            ("Failed MQGET - count", DELTA, |s| Some(s.counts.gets.failures)),
            ("Got non-persistent messages - byte count", DELTA, |s| Some(s.counts.gets.bytes.sum[0])),
            ("Got persistent messages - byte count", DELTA, |s| Some(s.counts.gets.bytes.sum[1])),
            ("Non-persistent message browse - count", DELTA, |s| Some(s.counts.browses.bytes.messages[0])),
            ("Persistent message browse - count", DELTA, |s| Some(s.counts.browses.bytes.messages[1])),
            ("Failed browse count", DELTA, |s| Some(s.counts.browses.failures)),
            ("Non-persistent message browse - byte count", DELTA, |s| Some(s.counts.browses.bytes.sum[0])),
            ("Persistent message browse - byte count", DELTA, |s| Some(s.counts.browses.bytes.sum[1])),
            ("Expired message count", DELTA, |s| Some(s.counts.expired)),
            ("Purged queue count", DELTA, |s| Some(s.counts.purges)),
        ] },
        Type { name: "SYNCPOINT", description: "Committing and backing out", elements: &[
            ("Commit count", DELTA, |s| Some(s.counts.commits)),
            ("Rollback count", DELTA, |s| Some(s.counts.backouts)),
        ] },
        Type { name: "SUBSCRIBE", description: "Subscribing", elements: &[
            ("Create durable subscription count", DELTA, |s| Some(s.counts.subscribes[1][Create as usize])),
            ("Alter durable subscription count", DELTA, |s| Some(s.counts.subscribes[1][Alter as usize])),
            ("Resume durable subscription count", DELTA, |s| Some(s.counts.subscribes[1][Resume as usize])),
            ("Create non-durable subscription count", DELTA, |s| Some(s.counts.subscribes[0][Create as usize])),
            ("Failed create/alter/resume subscription count", DELTA, |s| Some(s.counts.subscribe_failures)),
            ("MQSUBRQ count", DELTA, |s| Some(s.counts.requests)),
            ("Failed MQSUBRQ count", DELTA, |s| Some(s.counts.request_failures)),
        ] },
        Type { name: "PUBLISH", description: "Publishing", elements: &[
            ("Topic MQPUT/MQPUT1 interval total", DELTA, |s| Some(total(s.counts.publications.bytes.messages))),
            ("Interval total topic bytes put", DELTA, |s| Some(total(s.counts.publications.bytes.sum))),
            ("Published to subscribers - message count", DELTA, |s| Some(total(s.counts.copies))),
            ("Published to subscribers - byte count", DELTA, |s| Some(total(s.counts.copy_bytes))),
            ("Non-persistent - topic MQPUT/MQPUT1 count", DELTA, |s| Some(s.counts.publications.bytes.messages[0])),
            ("Persistent - topic MQPUT/MQPUT1 count", DELTA, |s| Some(s.counts.publications.bytes.messages[1])),
            ("Failed topic MQPUT/MQPUT1 count", DELTA, |s| Some(s.counts.publications.put_failures + s.counts.publications.put1_failures)),
        ] },
    ] },
    Class { name: "STATQ", description: "The use of one queue", is_for_queues: true, types: &[
        Type { name: "OPENCLOSE", description: "Opening and closing", elements: &[
            ("MQOPEN count", DELTA, |s| Some(total(s.counts.successes(Open)))),
            ("MQCLOSE count", DELTA, |s| Some(total(s.counts.successes(Close)))),
        ] },
        Type { name: "INQSET", description: "Inquiring and setting", elements: &[
            ("MQINQ count", DELTA, |s| Some(total(s.counts.successes(Inquire)))),
            ("MQSET count", DELTA, |s| Some(total(s.counts.successes(Set)))),
        ] },
        Type { name: "PUT", description: "Putting", elements: &[
            ("MQPUT/MQPUT1 count", DELTA, |s| Some(total(s.counts.puts.bytes.messages))),
            ("MQPUT byte count", DELTA, |s| Some(total(s.counts.puts.bytes.sum))),
            ("MQPUT non-persistent message count", DELTA, |s| Some(s.counts.puts.by_put[0])),
            ("MQPUT persistent message count", DELTA, |s| Some(s.counts.puts.by_put[1])),
            ("rolled back MQPUT count", DELTA, |s| Some(s.counts.undone_puts)),
            ("MQPUT1 non-persistent message count", DELTA, |s| Some(s.counts.puts.by_put1[0])),
            ("MQPUT1 persistent message count", DELTA, |s| Some(s.counts.puts.by_put1[1])),
            ("non-persistent byte count", DELTA, |s| Some(s.counts.puts.bytes.sum[0])),
            ("persistent byte count", DELTA, |s| Some(s.counts.puts.bytes.sum[1])),
        ] },
        Type { name: "GET", description: "Getting and browsing", elements: &[
            ("MQGET count", DELTA, |s| Some(total(s.counts.gets.bytes.messages))),
            ("MQGET byte count", DELTA, |s| Some(total(s.counts.gets.bytes.sum))),
            ("destructive MQGET non-persistent message count", DELTA, |s| Some(s.counts.gets.bytes.messages[0])),
            ("destructive MQGET persistent message count", DELTA, |s| Some(s.counts.gets.bytes.messages[1])),
            ("rolled back MQGET count", DELTA, |s| Some(s.counts.undone_gets)),
            ("destructive MQGET non-persistent byte count", DELTA, |s| Some(s.counts.gets.bytes.sum[0])),
            ("destructive MQGET persistent byte count", DELTA, |s| Some(s.counts.gets.bytes.sum[1])),
            ("MQGET browse non-persistent message count", DELTA, |s| Some(s.counts.browses.bytes.messages[0])),
            ("MQGET browse persistent message count", DELTA, |s| Some(s.counts.browses.bytes.messages[1])),
            ("MQGET browse non-persistent byte count", DELTA, |s| Some(s.counts.browses.bytes.sum[0])),
            ("MQGET browse persistent byte count", DELTA, |s| Some(s.counts.browses.bytes.sum[1])),
            ("destructive MQGET fails", DELTA, |s| Some(s.counts.gets.failures)),
            ("destructive MQGET fails with MQRC_NO_MSG_AVAILABLE", DELTA, |s| Some(s.counts.gets.misses)),
            ("MQGET browse fails", DELTA, |s| Some(s.counts.browses.failures)),
            ("MQGET browse fails with MQRC_NO_MSG_AVAILABLE", DELTA, |s| Some(s.counts.browses.misses)),
        ] },
        Type { name: "GENERAL", description: "Depth, waiting time and handles", elements: &[
            ("messages expired", DELTA, |s| Some(s.counts.expired)),
            ("queue purged count", DELTA, |s| Some(s.counts.purges)),
            ("average queue time", MICROSEC, |s| Some(total(s.counts.waits_us.sum) / total(s.counts.waits_us.messages).max(1))),
            ("Queue depth", UNIT, |s| Some(s.queue?.depth.total() as u64)),
            ("open input count", UNIT, |s| Some(s.queue?.opens.input as u64)),
            ("open output count", UNIT, |s| Some(s.queue?.opens.output as u64)),
        ] },
    ] },
];
