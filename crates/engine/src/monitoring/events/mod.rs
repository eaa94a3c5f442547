//! Events. A call raises one, and it is put once the call's own changes are complete, outside
//! any unit of work.

mod authority;
mod channels;
mod configuration;
mod lifecycle;
mod performance;
mod refusals;

pub use channels::ChannelEvent;
pub use configuration::{Author, object_type};
use mqi::{Descriptor, Id, Reason, Status, consts::*, pcf};
pub(crate) use performance::Thresholds;

use super::{fields::Fields, sending::message};
use crate::{Engine, Time, follow_up::FollowUp};

#[derive(Clone, Copy)]
enum Category {
    QueueManager,
    Performance,
    Channel,
    Configuration,
    Command,
}

pub(crate) struct Event {
    queue: &'static str,
    /// It is shared by the events of one set.
    correl_id: Id,
    message: pcf::Message,
}

impl Event {
    fn new(category: Category, reason: Reason, fields: Fields) -> Self {
        let (queue, command, version) = match category {
            Category::QueueManager => ("SYSTEM.ADMIN.QMGR.EVENT", MQCMD_Q_MGR_EVENT, 1),
            Category::Performance => ("SYSTEM.ADMIN.PERFM.EVENT", MQCMD_PERFM_EVENT, 1),
            Category::Channel => ("SYSTEM.ADMIN.CHANNEL.EVENT", MQCMD_CHANNEL_EVENT, 1),
            Category::Configuration => ("SYSTEM.ADMIN.CONFIG.EVENT", MQCMD_CONFIG_EVENT, 2),
            Category::Command => ("SYSTEM.ADMIN.COMMAND.EVENT", MQCMD_COMMAND_EVENT, 3),
        };
        let status = Status::warning(reason);
        let message = pcf::Message { version, status, ..message(MQCFT_EVENT, command, fields) };
        Self { queue, correl_id: Id::NONE, message }
    }

    /// The event as the one at `index` among `count`.
    fn in_set(mut self, correl_id: Id, index: usize, count: usize) -> Self {
        (self.message.sequence, self.message.last) = (index as i32 + 1, index + 1 == count);
        Self { correl_id, ..self }
    }
}

impl Engine {
    pub(crate) fn send_event(&mut self, now: Time, event: &Event) {
        let descriptor = self.own_descriptor(now, MQFMT_EVENT);
        let descriptor = Descriptor { correl_id: event.correl_id, ..descriptor };
        self.send_to_queue(now, event.queue, descriptor, &event.message);
    }

    fn raise(&mut self, event: Event) {
        self.follow_ups.push_back(FollowUp::Event(Box::new(event)));
    }

    /// Whether one of the queue manager's switches for events is anything but DISABLED.
    fn is_enabled(&self, switch: i32) -> bool {
        self.catalog.queue_manager.int(switch) != MQEVR_DISABLED
    }
}
