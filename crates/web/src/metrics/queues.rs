//! Every local queue.

use engine::{Principal, QueueStatus, Time};
use mqi::consts::*;
use server::Portal;

use super::page::{
    Kind::{Counter, Gauge},
    Metric, Page, labels, or_dash,
};

struct Queue {
    status: QueueStatus,
    now: Time,
    file_bytes: u64,
}

#[rustfmt::skip]
const METRICS: [Metric<Queue>; 15] = [
    (Gauge, "queue_depth", "Messages on the queue", |it| Some(it.status.depth as f64)),
    (Gauge, "queue_attribute_max_depth", "MAXDEPTH", |it| Some(it.depth_max())),
    (Gauge, "queue_depth_percent", "The depth as a share of MAXDEPTH", Queue::percent_full),
    (Gauge, "queue_oldest_message_age", "Seconds", |it| it.age(it.status.oldest).or(Some(0.0))),
    (Gauge, "queue_uncommitted_messages", "Puts and gets in open units of work", |it| Some(it.status.uncommitted as f64)),
    (Gauge, "queue_input_handles", "Handles that are open to get", |it| Some(it.status.inputs as f64)),
    (Gauge, "queue_output_handles", "Handles that are open to put", |it| Some(it.status.outputs as f64)),
    (Counter, "queue_mqput_mqput1_count", "Messages put", |it| Some(it.status.activity.puts.total as f64)),
    (Counter, "queue_mqget_count", "Messages got", |it| Some(it.status.activity.gets.total as f64)),
    (Gauge, "queue_time_since_put", "Seconds", |it| it.age(it.status.activity.puts.last)),
    (Gauge, "queue_time_since_get", "Seconds", |it| it.age(it.status.activity.gets.last)),
    (Gauge, "queue_qtime_short", "Microseconds on the queue, lately", |it| Some(it.status.activity.wait_us?[0] as f64)),
    (Gauge, "queue_qtime_long", "The same over a longer time", |it| Some(it.status.activity.wait_us?[1] as f64)),
    (Gauge, "queue_qfile_current_size", "Megabytes in its pages on disk", |it| Some(it.file_bytes as f64 / 1_048_576.0)),
    (Gauge, "queue_qfile_max_size", "MAXFSIZE, in megabytes", |it| Some(admin::file_size_max(&it.status.object).into())),
];

pub(super) fn write(page: &mut Page, portal: &Portal, now: Time) {
    let (mut queues, page_bytes) = (Vec::new(), portal.page_bytes());
    portal.read_queues(&Principal::administrator(), |status| {
        let object = &status.object;
        let labels = labels(&[
            ("queue", &object.name),
            ("usage", if object.int(MQIA_USAGE) == MQUS_TRANSMISSION { "XMITQ" } else { "NORMAL" }),
            ("description", or_dash(object.text(MQCA_Q_DESC))),
            ("cluster", object.text(MQCA_CLUSTER_NAME)),
        ]);
        let file_bytes = page_bytes.get(&status.id).copied().unwrap_or_default();
        queues.push((labels, Queue { status, now, file_bytes }));
    });
    page.write(&METRICS, &queues);
}

impl Queue {
    fn depth_max(&self) -> f64 {
        self.status.object.int(MQIA_MAX_Q_DEPTH).into()
    }

    fn percent_full(&self) -> Option<f64> {
        (self.depth_max() > 0.0).then(|| 100.0 * self.status.depth as f64 / self.depth_max())
    }

    fn age(&self, time: Option<Time>) -> Option<f64> {
        Some((self.now.0.saturating_sub(time?.0) / 1000) as f64)
    }
}
