//! The events of the queue manager's start and stop, and those of channels.

use mqi::{Reason, consts::*};

use super::{Category, Event, Fields, channels::stop_fields};
use crate::{Engine, Time};

impl Engine {
    /// Reports that the queue manager has started.
    pub fn report_start(&mut self, now: Time) {
        let event = (Category::QueueManager, Reason::Q_MGR_ACTIVE);
        self.report(now, MQIA_START_STOP_EVENT, event, Fields::default());
    }

    /// Reports that it is ending, unless that has been reported.
    pub fn report_stop(&mut self, now: Time) {
        if !std::mem::replace(&mut self.monitoring.has_reported_stop, true) {
            let how = if self.quiescing { MQRQ_Q_MGR_QUIESCING } else { MQRQ_Q_MGR_STOPPING };
            let event = (Category::QueueManager, Reason::Q_MGR_NOT_ACTIVE);
            self.report(now, MQIA_START_STOP_EVENT, event, qualified(how));
        }
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.monitoring.has_reported_stop
    }

    /// Reports a STOP CHANNEL. `address` is the one that the command named, or empty.
    pub fn report_channel_stopped(&mut self, now: Time, channel: &str, address: &str) {
        let fields = stop_fields(MQRQ_CHANNEL_STOPPED_DISABLED, 0).client(channel, address);
        let event = (Category::Channel, Reason::CHANNEL_STOPPED_BY_USER);
        self.report(now, MQIA_CHANNEL_EVENT, event, fields);
    }

    pub(super) fn report(
        &mut self,
        now: Time,
        switch: i32,
        (category, reason): (Category, Reason),
        fields: Fields,
    ) {
        if self.is_enabled(switch) {
            self.raise(Event::new(category, reason, self.own_name().and(fields)));
            self.settle(now);
        }
    }
}

fn qualified(qualifier: i32) -> Fields {
    Fields::default().int(MQIACF_REASON_QUALIFIER, qualifier)
}
