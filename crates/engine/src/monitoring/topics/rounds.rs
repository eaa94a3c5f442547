//! Publishes the counts of one interval, a few topics at a time.

use mqi::consts::*;
use objects::Kind;

use super::{
    Machine, as_level,
    classes::{CLASSES, Sample},
};
use crate::{
    Engine, QueueId, Time,
    monitoring::{
        counts::{Counts, Meters},
        sending::message,
    },
    routing::Destination,
};

/// Each may have five publications.
const QUEUES_A_TURN: usize = 32;

/// An interval that has ended, and how much of it has been published.
pub struct Round {
    meters: Meters,
    length_us: u64,
    /// The last queue that was published, once the queue manager's own topics have been.
    last: Option<String>,
}

impl Engine {
    /// Ends the interval of the monitoring topics, if anybody subscribes to them.
    pub fn begin_round(&mut self, now: Time) -> Option<Round> {
        let meters = std::mem::take(&mut self.monitoring.published);
        self.begin_published_interval(now);
        let length_us = now.0.saturating_sub(meters.since.0).saturating_mul(1000);
        (!self.subscriptions.watchers.is_empty()).then_some(Round { meters, length_us, last: None })
    }

    /// Publishes a part of a round, and returns whether there is more.
    pub fn publish_round(&mut self, now: Time, round: &mut Round, machine: &Machine) -> bool {
        let idle = Counts::default();
        if round.last.is_none() {
            let counts = round.meters.calls.as_deref().unwrap_or(&idle);
            self.publish_counts(now, round.length_us, counts, machine, None);
        }
        let last = round.last.take().unwrap_or_default();
        let mut names: Vec<_> =
            self.subscriptions.watchers.after(&last).take(QUEUES_A_TURN).cloned().collect();
        for name in &names {
            let id = self.catalog.queue(name);
            if let Some(id) = id.filter(|id| self.queues[id].object.kind == Kind::LocalQueue) {
                let counts = round.meters.queues.get(&id).map_or(&idle, |meter| &meter.counts);
                self.publish_counts(now, round.length_us, counts, machine, Some(id));
            }
        }
        self.settle(now);
        let has_more = names.len() == QUEUES_A_TURN;
        round.last = names.pop().or(Some(last));
        has_more
    }

    pub(crate) fn begin_published_interval(&mut self, now: Time) {
        let calls = (!self.subscriptions.watchers.is_empty()).then(|| self.fresh_counts());
        self.monitoring.published = Meters { since: now, calls, ..Meters::default() };
    }

    fn publish_counts(
        &mut self,
        now: Time,
        length_us: u64,
        counts: &Counts,
        machine: &Machine,
        id: Option<QueueId>,
    ) {
        let (root, queue) = (self.monitor_root(), id.map(|id| &self.queues[&id]));
        let (sample, mut publications) = (Sample { counts, machine, queue }, Vec::new());
        let name = queue.map(|queue| queue.object.name.as_str());
        let classes = (0..).zip(&CLASSES).filter(|(_, class)| class.is_for_queues == id.is_some());
        for (class_number, class) in classes {
            for (type_number, of_type) in (0..).zip(class.types) {
                let topic = class.topic(&root, &as_level(name.unwrap_or_default()), of_type);
                if self.subscriptions.matching(&topic).next().is_none() {
                    continue;
                }
                let mut fields = (self.own_name().int(MQIAMO_MONITOR_CLASS, class_number))
                    .int(MQIAMO_MONITOR_TYPE, type_number)
                    .long(MQIAMO64_MONITOR_INTERVAL, length_us);
                if let Some(name) = name {
                    fields = fields.name(MQCA_Q_NAME, name).int(MQIACF_OBJECT_TYPE, MQOT_Q);
                }
                for (number, (_, _, read)) in (0..).zip(of_type.elements) {
                    fields = read(&sample).into_iter().fold(fields, |all, n| all.long(number, n));
                }
                publications.push((topic, message(MQCFT_STATISTICS, MQCMD_NONE, fields)));
            }
        }
        for (topic, message) in publications {
            let to = Destination::Topic { string: topic.into(), alias: None };
            let descriptor = self.publication_descriptor(now);
            _ = self.send_own(now, &to, descriptor, message.encode().into());
        }
    }
}
