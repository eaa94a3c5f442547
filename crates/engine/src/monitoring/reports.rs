//! What statistics and accounting messages have in common, and their sending, one at a time.

use std::{collections::btree_map::IntoValues, iter::Peekable};

use jiff::tz::TimeZone;
use mqi::consts::*;

use super::{
    ObjectCall,
    counts::{Counts, Meters, QueueMeter, total},
    fields::Fields,
    sending::message,
};
use crate::{Engine, QueueId, Time, calls::COMMAND_LEVEL, time::in_zone, timers::Timer};

/// As in IBM MQ.
const QUEUES_A_MESSAGE: usize = 100;

/// What tells statistics from accounting.
pub(super) struct Form {
    pub(super) queue: &'static str,
    /// `MQCFT_*`.
    pub(super) message_type: i32,
    /// `MQCMD_*` of the message about calls, and of those about queues.
    pub(super) commands: [i32; 2],
    /// The id of a queue's group, and what that has beside the common fields.
    pub(super) group: (i32, fn(&QueueMeter) -> Fields),
}

/// The part of an ended interval that is still to be sent.
pub(super) struct Report {
    form: &'static Form,
    heading: Fields,
    calls: Option<Fields>,
    queues: Peekable<IntoValues<QueueId, Box<QueueMeter>>>,
}

impl Engine {
    /// Sends one statistics or accounting message, if any is waiting, and returns whether more are.
    pub fn send_report(&mut self, now: Time) -> bool {
        let more = self.send_next_report(now);
        self.settle(now);
        more
    }

    /// Sends one, and leaves the next to a later tick so that applications get their turn.
    pub(crate) fn continue_reports(&mut self, now: Time) {
        if self.send_next_report(now) {
            self.timers.set(now.after_ms(1), Timer::Reports);
        }
    }

    /// `whose` says whom the report is about, and `calls` ends the message about calls.
    pub(super) fn queue_report(
        &mut self,
        now: Time,
        form: &'static Form,
        meters: Meters,
        whose: Fields,
        calls: impl FnOnce(&Counts) -> Fields,
    ) {
        if meters.calls.is_none() && meters.queues.is_empty() {
            return;
        }
        let zone = self.zone();
        let heading = (self.own_name())
            .moment([MQCAMO_START_DATE, MQCAMO_START_TIME], meters.since, &zone)
            .moment([MQCAMO_END_DATE, MQCAMO_END_TIME], now, &zone)
            .int(MQIA_COMMAND_LEVEL, COMMAND_LEVEL)
            .and(whose);
        let calls = meters.calls.map(|counts| calls(&counts).and(call_fields(&counts)));
        let queues = meters.queues.into_values().peekable();
        self.monitoring.unsent.push_back(Report { form, heading, calls, queues });
        self.timers.set(now, Timer::Reports);
    }

    pub(super) fn own_name(&self) -> Fields {
        Fields::default().name(MQCA_Q_MGR_NAME, &self.catalog.queue_manager.name)
    }

    fn send_next_report(&mut self, now: Time) -> bool {
        let Some(mut report) = self.monitoring.unsent.pop_front() else { return false };
        let (form, zone) = (report.form, self.zone());
        let (command, body) = match report.calls.take() {
            Some(calls) => (form.commands[0], calls),
            None => {
                let meters: Vec<_> = report.queues.by_ref().take(QUEUES_A_MESSAGE).collect();
                let count = Fields::default().count(MQIAMO_OBJECT_COUNT, meters.len() as u64);
                let add = |fields: Fields, meter: Box<QueueMeter>| {
                    fields.group(form.group.0, queue_fields(&meter, form.group.1(&meter), &zone))
                };
                (form.commands[1], meters.into_iter().fold(count, add))
            }
        };
        let message = message(form.message_type, command, report.heading.clone().and(body));
        if report.queues.peek().is_some() {
            self.monitoring.unsent.push_front(report);
        }
        let descriptor = self.own_descriptor(now, MQFMT_ADMIN);
        self.send_to_queue(now, form.queue, descriptor, &message);
        !self.monitoring.unsent.is_empty()
    }
}

fn queue_fields(meter: &QueueMeter, own: Fields, zone: &TimeZone) -> Fields {
    let queue = in_zone(&meter.object, zone);
    (Fields::default().name(MQCA_Q_NAME, &queue.name))
        .padded(MQCA_CREATION_DATE, queue.text(MQCA_CREATION_DATE), MQ_CREATION_DATE_LENGTH)
        .text(MQCA_CREATION_TIME, queue.text(MQCA_CREATION_TIME))
        .int(MQIA_Q_TYPE, MQQT_LOCAL)
        .int(MQIA_DEFINITION_TYPE, queue.int(MQIA_DEFINITION_TYPE))
        .and(message_fields(&meter.counts))
        .and(own)
}

fn message_fields(Counts { puts, gets, browses, .. }: &Counts) -> Fields {
    (Fields::default().counts(MQIAMO_PUTS, puts.by_put))
        .count(MQIAMO_PUTS_FAILED, puts.put_failures)
        .counts(MQIAMO_PUT1S, puts.by_put1)
        .count(MQIAMO_PUT1S_FAILED, puts.put1_failures)
        .longs(MQIAMO64_PUT_BYTES, puts.bytes.sum)
        .counts(MQIAMO_GETS, gets.bytes.messages)
        .count(MQIAMO_GETS_FAILED, gets.failures)
        .longs(MQIAMO64_GET_BYTES, gets.bytes.sum)
        .counts(MQIAMO_BROWSES, browses.bytes.messages)
        .count(MQIAMO_BROWSES_FAILED, browses.failures)
        .longs(MQIAMO64_BROWSE_BYTES, browses.bytes.sum)
}

fn call_fields(counts: &Counts) -> Fields {
    use ObjectCall::*;
    let topics = &counts.publications;
    // IBM counts an MQPUT1 among the opens.
    let mut opens = counts.successes(Open);
    opens[MQOT_Q as usize] += total(counts.puts.by_put1);
    opens[MQOT_TOPIC as usize] += total(topics.by_put1);
    (Fields::default().counts(MQIAMO_OPENS, opens))
        .counts(MQIAMO_OPENS_FAILED, counts.failures(Open))
        .counts(MQIAMO_CLOSES, counts.successes(Close))
        .counts(MQIAMO_CLOSES_FAILED, counts.failures(Close))
        .counts(MQIAMO_INQS, counts.successes(Inquire))
        .counts(MQIAMO_INQS_FAILED, counts.failures(Inquire))
        .counts(MQIAMO_SETS, counts.successes(Set))
        .counts(MQIAMO_SETS_FAILED, counts.failures(Set))
        .and(message_fields(counts))
        .count(MQIAMO_COMMITS, counts.commits)
        .count(MQIAMO_COMMITS_FAILED, counts.commit_failures)
        .count(MQIAMO_BACKOUTS, counts.backouts)
        .counts(MQIAMO_SUBS_DUR, counts.subscribes[1])
        .counts(MQIAMO_SUBS_NDUR, counts.subscribes[0])
        .count(MQIAMO_SUBS_FAILED, counts.subscribe_failures)
        .count(MQIAMO_SUBRQS, counts.requests)
        .count(MQIAMO_SUBRQS_FAILED, counts.request_failures)
        .counts(MQIAMO_TOPIC_PUTS, topics.by_put)
        .count(MQIAMO_TOPIC_PUTS_FAILED, topics.put_failures)
        .counts(MQIAMO_TOPIC_PUT1S, topics.by_put1)
        .count(MQIAMO_TOPIC_PUT1S_FAILED, topics.put1_failures)
        .longs(MQIAMO64_TOPIC_PUT_BYTES, topics.bytes.sum)
}
