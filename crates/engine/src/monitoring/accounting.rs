//! Accounting: what one connection did.

use mqi::{consts::*, pcf::Value};

use super::{
    Disconnection, ObjectCall,
    counts::{Counts, Meters, QueueMeter, total},
    fields::Fields,
    reports::Form,
    switches::interval_ms,
};
use crate::{ConnectionId, Engine, Time, timers::Timer};

static FORM: Form = Form {
    queue: "SYSTEM.ADMIN.ACCOUNTING.QUEUE",
    message_type: MQCFT_ACCOUNTING,
    commands: [MQCMD_ACCOUNTING_MQI, MQCMD_ACCOUNTING_Q],
    group: (MQGACF_Q_ACCOUNTING_DATA, queue_fields),
};

pub(crate) struct Account {
    pub(super) meters: Meters,
    /// The queue manager's ACCTQ, as it applies to this connection.
    pub(super) queues: i32,
    pub(super) due: Time,
    connected: Time,
    /// How many intervals have been reported.
    sequence: i32,
}

impl Engine {
    /// Begins a new connection's account, unless nothing that it does could be counted.
    pub(crate) fn open_account(&mut self, now: Time, connection: ConnectionId) {
        let (queue_manager, caller) =
            (&self.catalog.queue_manager, &mut self.connections[connection.0]);
        let may_choose = queue_manager.int(MQIA_ACCOUNTING_CONN_OVERRIDE) == MQMON_ENABLED;
        let options = if may_choose { caller.identity.options } else { 0 };
        let calls = options & MQCNO_ACCOUNTING_MQI_DISABLED == 0
            && (options & MQCNO_ACCOUNTING_MQI_ENABLED != 0
                || queue_manager.int(MQIA_ACCOUNTING_MQI) == MQMON_ON);
        let queues = match queue_manager.int(MQIA_ACCOUNTING_Q) {
            MQMON_NONE => MQMON_NONE,
            _ if options & MQCNO_ACCOUNTING_Q_DISABLED != 0 => MQMON_OFF,
            _ if options & MQCNO_ACCOUNTING_Q_ENABLED != 0 => MQMON_ON,
            setting => setting,
        };
        if calls || queues != MQMON_NONE {
            let meters =
                Meters { since: now, calls: calls.then(Box::default), ..Meters::default() };
            let due = now.after_ms(interval_ms(queue_manager, MQIA_ACCOUNTING_INTERVAL));
            caller.account = Some(Account { meters, queues, due, connected: now, sequence: 0 });
            self.timers.set(due, Timer::Accounting(connection));
        }
    }

    /// Reports a connection that has lasted for ACCTINT since its last report.
    pub(crate) fn end_accounting_interval(&mut self, now: Time, connection: ConnectionId) {
        self.report_account(now, connection, Fields::default());
        let interval_ms = interval_ms(&self.catalog.queue_manager, MQIA_ACCOUNTING_INTERVAL);
        if let Some(account) = &mut self.connections[connection.0].account {
            account.due = now.after_ms(interval_ms);
            self.timers.set(account.due, Timer::Accounting(connection));
        }
    }

    pub(crate) fn close_account(
        &mut self,
        now: Time,
        connection: ConnectionId,
        how: Disconnection,
    ) {
        let Some(account) = &self.connections[connection.0].account else { return };
        self.timers.cancel(account.due, Timer::Accounting(connection));
        if !account.is_empty() {
            let ending = Fields::default()
                .moment([MQCAMO_DISC_DATE, MQCAMO_DISC_TIME], now, &self.zone())
                .int(MQIAMO_DISC_TYPE, how as i32);
            self.report_account(now, connection, ending);
            // Its two messages are there once MQDISC returns, and they cannot pile up unsent.
            self.send_report(now);
            self.send_report(now);
        }
        self.connections[connection.0].account = None;
    }

    fn report_account(&mut self, now: Time, connection: ConnectionId, ending: Fields) {
        let zone = self.zone();
        let caller = &mut self.connections[connection.0];
        let Some(account) = &mut caller.account else { return };
        if account.is_empty() {
            account.meters.since = now;
            return;
        }
        let calls = account.meters.calls.is_some().then(Box::default);
        let fresh = Meters { since: now, calls, ..Meters::default() };
        let (meters, identity) = (std::mem::replace(&mut account.meters, fresh), &caller.identity);
        let whose = (Fields::default()
            .with(MQBACF_CONNECTION_ID, Value::Bytes(caller.id.0.into())))
        .int(MQIACF_SEQUENCE_NUMBER, account.sequence)
        .padded(MQCACF_APPL_NAME, &identity.application.text(), MQ_APPL_NAME_LENGTH)
        .int(MQIACF_PROCESS_ID, identity.process_and_thread.0)
        .int(MQIACF_THREAD_ID, identity.process_and_thread.1)
        .padded(MQCACF_USER_IDENTIFIER, &identity.principal.user, MQ_USER_ID_LENGTH)
        .client(&identity.channel, &identity.address);
        let began = Fields::default().moment(
            [MQCAMO_CONN_DATE, MQCAMO_CONN_TIME],
            account.connected,
            &zone,
        );
        account.sequence = account.sequence.saturating_add(1);
        self.queue_report(now, &FORM, meters, whose, |_| began.and(ending));
    }
}

impl Account {
    fn is_empty(&self) -> bool {
        self.meters.calls.is_none() && self.meters.queues.is_empty()
    }
}

fn queue_fields(meter: &QueueMeter) -> Fields {
    let counts @ Counts { puts, gets, browses, waits_us, .. } = &meter.counts;
    (Fields::default().count(MQIAMO_OPENS, total(counts.successes(ObjectCall::Open))))
        .count(MQIAMO_CLOSES, total(counts.successes(ObjectCall::Close)))
        .counts(MQIAMO_PUT_MIN_BYTES, puts.bytes.least)
        .counts(MQIAMO_PUT_MAX_BYTES, puts.bytes.most)
        .counts(MQIAMO_GET_MIN_BYTES, gets.bytes.least)
        .counts(MQIAMO_GET_MAX_BYTES, gets.bytes.most)
        .counts(MQIAMO_BROWSE_MIN_BYTES, browses.bytes.least)
        .counts(MQIAMO_BROWSE_MAX_BYTES, browses.bytes.most)
        .longs(MQIAMO64_Q_TIME_MIN, waits_us.least)
        .longs(MQIAMO64_Q_TIME_AVG, waits_us.averages())
        .longs(MQIAMO64_Q_TIME_MAX, waits_us.most)
}
