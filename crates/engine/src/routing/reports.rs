//! Messages that the queue manager makes about other messages: reports and dead letters.

use bytes::Bytes;
use mqi::{
    Chars, Descriptor, Name, Reason,
    consts::*,
    headers::{DeadLetterHeader, report_length},
};

use super::Plan;
use crate::{Data, Engine, Message, Time};

/// A kind of report: its feedback, and its options for no data, some data and all of it.
#[derive(Clone, Copy)]
pub(crate) struct Report {
    feedback: i32,
    plain: i32,
    with_data: i32,
    with_full_data: i32,
}

impl Report {
    pub(crate) const ARRIVAL: Self = Self {
        feedback: MQFB_COA,
        plain: MQRO_COA,
        with_data: MQRO_COA_WITH_DATA,
        with_full_data: MQRO_COA_WITH_FULL_DATA,
    };
    pub(crate) const DELIVERY: Self = Self {
        feedback: MQFB_COD,
        plain: MQRO_COD,
        with_data: MQRO_COD_WITH_DATA,
        with_full_data: MQRO_COD_WITH_FULL_DATA,
    };
    pub(crate) const EXPIRY: Self = Self {
        feedback: MQFB_EXPIRATION,
        plain: MQRO_EXPIRATION,
        with_data: MQRO_EXPIRATION_WITH_DATA,
        with_full_data: MQRO_EXPIRATION_WITH_FULL_DATA,
    };
    /// Every option that asks the queue manager for a report.
    pub(crate) const ALL: i32 = MQRO_EXCEPTION_WITH_FULL_DATA
        | MQRO_EXPIRATION_WITH_FULL_DATA
        | MQRO_COA_WITH_FULL_DATA
        | MQRO_COD_WITH_FULL_DATA;

    /// In a stored descriptor: its sender may not put on the reply queue. No put can set this bit, and no
    /// get shows it. It is part of the disk format.
    pub(crate) const BARRED: i32 = 0x1000_0000;

    pub(crate) fn exception(reason: Reason) -> Self {
        Self {
            feedback: reason.0,
            plain: MQRO_EXCEPTION,
            with_data: MQRO_EXCEPTION_WITH_DATA,
            with_full_data: MQRO_EXCEPTION_WITH_FULL_DATA,
        }
    }
}

impl Engine {
    /// Plans a report, if the message asks for it. One that can be neither delivered nor
    /// dead-lettered is dropped.
    pub(crate) fn plan_report(&mut self, plan: &mut Plan, kind: Report, message: &Message) {
        let original = &message.descriptor;
        let asks = |options: i32| original.report & options == options;
        if !asks(kind.plain) {
            return;
        }
        let data = match () {
            _ if asks(kind.with_full_data) => message.data.clone(),
            _ if asks(kind.with_data) => {
                let length = report_length(original, message.data.front());
                message.data.slice(0..length.min(message.data.len()))
            }
            _ => Data::default(),
        };
        let inherits = asks(MQRO_PASS_DISCARD_AND_EXPIRY);
        let mut report = Descriptor {
            report: if inherits { original.report & MQRO_DISCARD_MSG } else { MQRO_NONE },
            msg_type: MQMT_REPORT,
            expiry: match inherits {
                true if kind.feedback == MQFB_EXPIRATION => EXPIRY_REPORT_TENTHS,
                true => message.expiry_left(plan.now),
                false => MQEI_UNLIMITED,
            },
            feedback: kind.feedback,
            msg_id: if asks(MQRO_PASS_MSG_ID) { original.msg_id } else { self.new_message_id() },
            correl_id: if asks(MQRO_PASS_CORREL_ID) { original.correl_id } else { original.msg_id },
            reply_to_q: Name::BLANK,
            reply_to_q_mgr: Name::BLANK,
            original_length: message.data.len() as i32,
            ..original.clone()
        };
        self.sign(plan.now, &mut report);
        let to = (&original.reply_to_q, &original.reply_to_q_mgr);
        _ = plan.aside(|plan| match asks(Report::BARRED) {
            true if report.report & MQRO_DISCARD_MSG != 0 => Ok(()),
            // Without the sender's data, which a replay of dead letters would deliver.
            true => {
                self.plan_dead_letter(plan, to, Reason::NOT_AUTHORIZED, report, Data::default())
            }
            false => self.plan_or_dead_letter(plan, to, report, data),
        });
    }

    pub(crate) fn plan_or_dead_letter(
        &mut self,
        plan: &mut Plan,
        to: (&Name, &Name),
        descriptor: Descriptor,
        data: Data,
    ) -> Result<(), Reason> {
        match self.plan_to_name(plan, to, descriptor.clone(), data.clone()) {
            Err(_) if descriptor.report & MQRO_DISCARD_MSG != 0 => Ok(()),
            Err(reason) => self.plan_dead_letter(plan, to, reason, descriptor, data),
            Ok(()) => Ok(()),
        }
    }

    /// Puts a message that could not be delivered to `(queue, queue manager)` on the dead-letter queue.
    pub fn dead_letter(
        &mut self,
        now: Time,
        to: (&Name, &Name),
        reason: Reason,
        descriptor: Descriptor,
        data: Bytes,
    ) -> Result<(), Reason> {
        let mut plan = Plan::new(now);
        self.plan_dead_letter(&mut plan, to, reason, descriptor, data.into())?;
        self.carry_out(plan, None);
        self.settle(now);
        Ok(())
    }

    /// Plans a message's move to the dead-letter queue, and the exception report that it asks for.
    pub(crate) fn plan_dead_letter(
        &mut self,
        plan: &mut Plan,
        (queue, queue_manager): (&Name, &Name),
        reason: Reason,
        mut descriptor: Descriptor,
        data: Data,
    ) -> Result<(), Reason> {
        let dead_letter_queue = Name::new(self.catalog.queue_manager.text(MQCA_DEAD_LETTER_Q_NAME));
        let original = Message::new(plan.now, descriptor.clone(), data.clone());
        let (put_date, put_time) = self.stamps.at(plan.now);
        let header = DeadLetterHeader {
            reason,
            dest_q_name: *queue,
            dest_q_mgr_name: if queue_manager.is_blank() {
                self.catalog.name
            } else {
                *queue_manager
            },
            put_appl_type: MQAT_QMGR,
            put_appl_name: Chars::new(&self.catalog.queue_manager.name),
            put_date,
            put_time,
            ..DeadLetterHeader::default()
        };
        let data = data
            .with_headers(&mut descriptor, |descriptor, front| header.prepend(descriptor, front));
        plan.aside(|plan| {
            // A copy that failed in its turn would come back here.
            plan.manner.streams = false;
            match self.destination(&dead_letter_queue, &Name::BLANK, false)? {
                queue @ super::Destination::Queue(_) => self.plan(plan, &queue, descriptor, data),
                _ => Err(Reason::Q_TYPE_ERROR),
            }
        })?;
        self.plan_report(plan, Report::exception(reason), &original);
        Ok(())
    }

    /// Gives a message the queue manager's own origin context.
    pub(crate) fn sign(&mut self, now: Time, descriptor: &mut Descriptor) {
        descriptor.put_appl_type = MQAT_QMGR;
        descriptor.put_appl_name = Chars::new(&self.catalog.queue_manager.name);
        (descriptor.put_date, descriptor.put_time) = self.stamps.at(now);
        descriptor.appl_origin_data = Chars::BLANK;
    }
}

/// An expiry report that inherits its message's expiry has none left, so it is given a minute.
const EXPIRY_REPORT_TENTHS: i32 = 600;
