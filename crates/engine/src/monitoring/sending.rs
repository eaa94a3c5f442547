//! Puts the queue manager's own PCF messages.

use bytes::Bytes;
use mqi::{Descriptor, Format, Name, Reason, consts::*, pcf};

use super::fields::Fields;
use crate::{
    Engine, Time,
    routing::{Destination, Plan},
};

/// A message that is complete in itself.
pub(super) fn message(message_type: i32, command: i32, fields: Fields) -> pcf::Message {
    let header = pcf::Message::command(command, fields.0);
    pcf::Message { message_type, version: MQCFH_VERSION_3, ..header }
}

impl Engine {
    /// Its priority and persistence are left to the destination.
    pub(super) fn own_descriptor(&mut self, now: Time, format: &str) -> Descriptor {
        let mut descriptor = Descriptor {
            format: Format::new(format),
            encoding: pcf::ENCODING,
            ccsid: pcf::CCSID,
            msg_id: self.new_message_id(),
            ..Descriptor::default()
        };
        self.sign(now, &mut descriptor);
        descriptor
    }

    /// Puts a message on a queue or through an alias, or else loses it.
    pub(super) fn send_to_queue(
        &mut self,
        now: Time,
        queue: &str,
        descriptor: Descriptor,
        message: &pcf::Message,
    ) {
        _ = (self.destination(&Name::new(queue), &Name::BLANK, false))
            .and_then(|to| self.send_own(now, &to, descriptor, message.encode().into()));
    }

    pub(super) fn send_own(
        &mut self,
        now: Time,
        destination: &Destination,
        mut descriptor: Descriptor,
        data: Bytes,
    ) -> Result<(), Reason> {
        self.apply_defaults(destination, &mut descriptor)?;
        let memory = &self.memory;
        if memory.disk_full
            && (descriptor.is_persistent() || memory.unpaged_bytes >= memory.ceiling_bytes)
        {
            return Err(Reason::Q_SPACE_NOT_AVAILABLE);
        }
        let mut plan = Plan::new(now);
        plan.manner.events = false;
        self.plan_resolved(&mut plan, destination, descriptor, data)?;
        self.carry_out(plan, None);
        Ok(())
    }
}
