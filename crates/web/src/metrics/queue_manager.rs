//! The queue manager as a whole, its log and its certificates.

use std::sync::Arc;

use admin::Row;
use jiff::Timestamp;
use mqi::consts::*;
use server::{Portal, Readings};
use tls::KeyStore;

use super::{
    page::{
        Kind::{Counter, Gauge},
        Metric, Page, labels, or_dash,
    },
    statuses::{number, rows},
};

struct Whole {
    readings: Readings,
    status: Row,
    listeners: usize,
    in_doubt: usize,
    dead_letters: Option<f64>,
}

#[rustfmt::skip]
const METRICS: [Metric<Whole>; 22] = [
    (Gauge, "qmgr_status", "2 is running and 3 quiescing", |it| number(&it.status, "STATUS")),
    (Gauge, "qmgr_uptime", "Seconds", |it| Some((it.readings.now.0.saturating_sub(it.readings.facts.started.0) / 1000) as f64)),
    (Gauge, "qmgr_connection_count", "Connections", |it| number(&it.status, "CONNS")),
    (Gauge, "qmgr_channel_initiator_status", "2 is running", |it| number(&it.status, "CHINIT")),
    (Gauge, "qmgr_command_server_status", "2 is running", |it| number(&it.status, "CMDSERV")),
    (Gauge, "qmgr_active_listeners", "Listeners that are running", |it| Some(it.listeners as f64)),
    (Gauge, "qmgr_indoubt_transactions", "XA branches that wait for their outcome", |it| Some(it.in_doubt as f64)),
    (Gauge, "qmgr_dead_letters", "Messages on the DEADQ", |it| it.dead_letters),
    (Counter, "qmgr_refusals_total", "Callers and calls that were refused", |it| Some(it.readings.refusals as f64)),
    (Counter, "qmgr_interval_mqput_mqput1_total_count", "Messages put", |it| Some(it.readings.traffic.0 as f64)),
    (Counter, "qmgr_interval_destructive_get_total_count", "Messages got", |it| Some(it.readings.traffic.1 as f64)),
    (Counter, "qmgr_log_writes_total", "Batches that the log has synced", |it| Some(it.readings.log_writes.0 as f64)),
    (Counter, "qmgr_log_write_seconds_total", "The time that they took", |it| Some(it.readings.log_writes.1 as f64 / 1e6)),
    (Gauge, "qmgr_log_write_latency_seconds", "The average time of recent syncs", |it| Some(it.readings.log_latency.as_secs_f64())),
    (Gauge, "qmgr_log_in_use_bytes", "What a restart would read", |it| Some(it.readings.facts.active_log_bytes as f64)),
    (Gauge, "qmgr_log_max_bytes", "The primary and secondary log", Whole::log_bytes),
    (Counter, "qmgr_checkpoints_total", "Checkpoints", |it| Some(it.readings.facts.checkpoints as f64)),
    (Gauge, "qmgr_log_file_system_max_bytes", "The size of the log's file system", |it| Some(it.readings.facts.log_disk_bytes.0 as f64)),
    (Gauge, "qmgr_log_file_system_in_use_bytes", "How much of it is used", |it| Some(it.readings.facts.log_disk_bytes.1 as f64)),
    (Gauge, "qmgr_log_file_system_free_space_percentage", "How much is free", |it| free(it.readings.facts.log_disk_bytes)),
    (Gauge, "qmgr_queue_manager_file_system_in_use_bytes", "How much of the data's is used", |it| Some(it.readings.facts.data_disk_bytes.1 as f64)),
    (Gauge, "qmgr_queue_manager_file_system_free_space_percentage", "How much is free", |it| free(it.readings.facts.data_disk_bytes)),
];

const CERTIFICATES: [Metric<Timestamp>; 1] = [(
    Gauge,
    "qmgr_certificate_expiry_timestamp_seconds",
    "When a certificate of its own expires",
    |end| Some(end.as_second() as f64),
)];

pub(super) fn write(
    page: &mut Page,
    portal: &Portal,
    readings: &Readings,
    stores: &[(&str, Option<Arc<KeyStore>>)],
) {
    let in_doubt =
        admin::mqsc::parse("DISPLAY INDOUBT").and_then(|command| portal.inspect(&command));
    let dead_letter_queue = readings.definition.text(MQCA_DEAD_LETTER_Q_NAME);
    let dead_letters = (!dead_letter_queue.is_empty())
        .then(|| rows(portal, &format!("DISPLAY QSTATUS('{dead_letter_queue}')")));
    let whole = Whole {
        dead_letters: dead_letters.and_then(|rows| number(rows.first()?, "CURDEPTH")),
        readings: readings.clone(),
        status: rows(portal, "DISPLAY QMSTATUS ALL").pop().unwrap_or_default(),
        listeners: rows(portal, "DISPLAY LSSTATUS(*)").len(),
        in_doubt: if let Ok(admin::Outcome::InDoubt(branches)) = in_doubt {
            branches.len()
        } else {
            0
        },
    };
    let description = or_dash(readings.definition.text(MQCA_Q_MGR_DESC));
    page.write(
        &METRICS,
        &[(
            labels(&[("description", description), ("hostname", &readings.facts.host_name)]),
            whole,
        )],
    );

    let mut expiries = Vec::new();
    for (user, store) in stores {
        let own = store.iter().flat_map(|store| store.expiries());
        expiries
            .extend(own.map(|(label, end)| (labels(&[("used_by", user), ("label", &label)]), end)));
    }
    page.write(&CERTIFICATES, &expiries);
}

impl Whole {
    fn log_bytes(&self) -> Option<f64> {
        let facts = &self.readings.facts;
        Some(
            f64::from(facts.primary_segments + facts.secondary_segments)
                * facts.segment_bytes as f64,
        )
    }
}

fn free((size, used): (u64, u64)) -> Option<f64> {
    (size > 0).then(|| 100.0 * (size - used) as f64 / size as f64)
}
