//! Channel statistics: what each message channel carried in an interval.

use std::collections::BTreeMap;

use mqi::consts::*;
use objects::{Kind, Object};

use super::{fields::Fields, sending::message};
use crate::{Engine, Partner, Time, calls::COMMAND_LEVEL};

/// As in IBM MQ.
const CHANNELS_A_MESSAGE: usize = 100;

/// What one batch carried.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct BatchCounts {
    pub messages: u64,
    pub bytes: u64,
    /// Whether it reached the batch size.
    pub is_full: bool,
    /// How often a put was tried again.
    pub put_retries: u64,
}

#[derive(Default)]
pub(super) struct ChannelMeter {
    channel_type: i32,
    address: String,
    messages: u64,
    bytes: u64,
    /// Incomplete and full.
    batches: [u64; 2],
    put_retries: u64,
}

/// By channel and partner.
pub(super) type ChannelMeters = BTreeMap<(String, String), ChannelMeter>;

impl Engine {
    /// Counts a batch, if STATCHL is on for its channel.
    pub fn count_batch(&mut self, channel: &Object, partner: &Partner, counts: BatchCounts) {
        let own = &self.catalog.queue_manager;
        let overall = own.int(MQIA_STATISTICS_CHANNEL);
        let setting = match channel.kind {
            Kind::ClusterSender if own.int(MQIA_STATISTICS_AUTO_CLUSSDR) != MQMON_Q_MGR => {
                own.int(MQIA_STATISTICS_AUTO_CLUSSDR)
            }
            _ => channel.int(MQIA_STATISTICS_CHANNEL),
        };
        let setting = if setting == MQMON_Q_MGR { overall } else { setting };
        if overall == MQMON_NONE || setting == MQMON_OFF {
            return;
        }
        let key = (channel.name.clone(), partner.name.clone());
        let meter = self.monitoring.channels.entry(key).or_default();
        meter.channel_type = channel.int(MQIACH_CHANNEL_TYPE);
        meter.address.clone_from(&partner.address);
        meter.messages += counts.messages;
        meter.bytes += counts.bytes;
        meter.batches[usize::from(counts.is_full)] += 1;
        meter.put_retries += counts.put_retries;
    }

    /// Sends the counts of the interval that began at `since`, and starts them again.
    pub(super) fn send_channel_statistics(&mut self, now: Time, since: Time) {
        let meters: Vec<_> = std::mem::take(&mut self.monitoring.channels).into_iter().collect();
        for some in meters.chunks(CHANNELS_A_MESSAGE) {
            let zone = self.zone();
            let heading = (self.own_name())
                .moment([MQCAMO_START_DATE, MQCAMO_START_TIME], since, &zone)
                .moment([MQCAMO_END_DATE, MQCAMO_END_TIME], now, &zone)
                .int(MQIA_COMMAND_LEVEL, COMMAND_LEVEL)
                .count(MQIAMO_OBJECT_COUNT, some.len() as u64);
            let fields = some.iter().fold(heading, |all, ((channel, partner), meter)| {
                all.group(MQGACF_CHL_STATISTICS_DATA, fields(channel, partner, meter))
            });
            let descriptor = self.own_descriptor(now, MQFMT_ADMIN);
            let message = message(MQCFT_STATISTICS, MQCMD_STATISTICS_CHANNEL, fields);
            self.send_to_queue(now, super::statistics::QUEUE, descriptor, &message);
        }
    }
}

fn fields(channel: &str, partner: &str, meter: &ChannelMeter) -> Fields {
    let [incomplete, full] = meter.batches;
    (Fields::default().client(channel, &meter.address))
        .int(MQIACH_CHANNEL_TYPE, meter.channel_type)
        .name(MQCA_REMOTE_Q_MGR_NAME, partner)
        .count(MQIAMO_MSGS, meter.messages)
        .long(MQIAMO64_BYTES, meter.bytes)
        .count(MQIAMO_FULL_BATCHES, full)
        .count(MQIAMO_INCOMPLETE_BATCHES, incomplete)
        .count(MQIAMO_AVG_BATCH_SIZE, meter.messages / (incomplete + full).max(1))
        .count(MQIAMO_PUT_RETRIES, meter.put_retries)
}
