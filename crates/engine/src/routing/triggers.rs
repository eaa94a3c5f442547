//! Trigger messages, which tell a trigger monitor that a queue has work and nobody to do it.

use mqi::{Chars, Descriptor, Name, consts::*, headers::TriggerMessage};
use objects::{Namespace, Object};

use super::{Destination, Plan};
use crate::{Engine, Position, QueueId, Time, follow_up::FollowUp, queue::Queue, unit::UnitId};

/// The settings of a queue whose trigger is on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Trigger {
    /// `MQTT_*`.
    kind: i32,
    /// How many qualifying messages it takes.
    depth: usize,
    /// The last lane whose messages qualify.
    lane: usize,
    initiation_queue: Name,
}

impl Trigger {
    pub(crate) fn of(queue: &Object) -> Option<Self> {
        let kind = queue.int(MQIA_TRIGGER_TYPE);
        let on = queue.int(MQIA_TRIGGER_CONTROL) == MQTC_ON && kind != MQTT_NONE;
        on.then(|| Self {
            kind,
            depth: if kind == MQTT_DEPTH { queue.int(MQIA_TRIGGER_DEPTH) as usize } else { 1 },
            lane: Position::lane_of(queue.int(MQIA_TRIGGER_MSG_PRIORITY)),
            initiation_queue: Name::new(queue.text(MQCA_INITIATION_Q_NAME)),
        })
    }
}

impl Engine {
    /// Looks at a put that was just recorded. Its trigger message comes when its unit ends.
    pub(super) fn trigger_for_put(
        &mut self,
        now: Time,
        id: QueueId,
        position: Position,
        unit: Option<UnitId>,
    ) {
        let queue = &self.queues[&id];
        let Some(trigger) =
            queue.settings.trigger.filter(|trigger| position.lane() <= trigger.lane)
        else {
            return;
        };
        let interval_ms = self.catalog.limits.trigger_interval_ms;
        let due = match trigger.kind {
            MQTT_EVERY => true,
            MQTT_FIRST if queue.triggered_at.after_ms(interval_ms) <= now => true,
            _ => queue.depth.through(trigger.lane) == trigger.depth,
        };
        if due && self.can_trigger(queue, trigger) {
            self.set_off(now, id, trigger, unit);
        }
    }

    /// Triggers for the messages that a queue already has, after a change that may allow it.
    pub(crate) fn trigger_for_backlog(&mut self, now: Time, id: QueueId) {
        let Some(queue) = self.queues.get(&id) else { return };
        if let Some(trigger) = queue.settings.trigger
            && queue.depth.through(trigger.lane) >= trigger.depth
            && self.can_trigger(queue, trigger)
        {
            self.set_off(now, id, trigger, None);
        }
    }

    /// The application that was serving a queue has closed it.
    pub(crate) fn trigger_for_close(&mut self, now: Time, id: QueueId) {
        let trigger = self.queues.get(&id).and_then(|queue| queue.settings.trigger);
        if trigger.is_some_and(|trigger| trigger.kind != MQTT_EVERY) {
            self.trigger_for_backlog(now, id);
        }
    }

    /// A queue has become able to take trigger messages.
    pub(crate) fn trigger_for_monitor(&mut self, now: Time, initiation_queue: QueueId) {
        let waits = |id: &&QueueId| {
            let trigger = self.queues[id].settings.trigger;
            trigger
                .and_then(|trigger| self.initiation_queue(trigger))
                .is_some_and(|queue| queue.id == initiation_queue)
        };
        for id in self.triggered_queues.iter().filter(waits).copied().collect::<Vec<_>>() {
            self.trigger_for_backlog(now, id);
        }
    }

    pub(crate) fn send_trigger_message(&mut self, now: Time, id: QueueId) {
        let Some(Queue { name, object, .. }) = self.queues.get(&id) else { return };
        if self.is_for_initiator(&self.queues[&id]) {
            return self.call_channel_of(&std::sync::Arc::clone(object));
        }
        let process_name = object.text(MQCA_PROCESS_NAME);
        let mut trigger = TriggerMessage {
            q_name: *name,
            process_name: process_name.into(),
            trigger_data: object.text(MQCA_TRIGGER_DATA).into(),
            ..TriggerMessage::default()
        };
        if let Some(process) = self.object(Namespace::Process, process_name) {
            trigger.appl_type = process.int(MQIA_APPL_TYPE);
            trigger.appl_id = Chars::new(process.text(MQCA_APPL_ID));
            trigger.env_data = Chars::new(process.text(MQCA_ENV_DATA));
            trigger.user_data = Chars::new(process.text(MQCA_USER_DATA));
        }
        let to = Name::new(object.text(MQCA_INITIATION_Q_NAME));
        let msg_id = self.new_message_id();
        let mut descriptor =
            Descriptor { persistence: MQPER_NOT_PERSISTENT, msg_id, ..Descriptor::default() };
        TriggerMessage::CONTENT.describe(&mut descriptor);
        self.sign(now, &mut descriptor);
        let mut plan = Plan::new(now);
        plan.manner.triggers = false;
        if self
            .plan_or_dead_letter(
                &mut plan,
                (&to, &Name::BLANK),
                descriptor,
                trigger.encode().into(),
            )
            .is_ok()
        {
            self.carry_out(plan, None);
        }
    }

    fn can_trigger(&self, queue: &Queue, trigger: Trigger) -> bool {
        let process = queue.object.text(MQCA_PROCESS_NAME);
        (trigger.kind == MQTT_EVERY || queue.opens.input == 0)
            && !queue.settings.get_inhibited
            && (self.object(Namespace::Process, process).is_some()
                || queue.settings.transmits && process.is_empty())
            && (self.is_for_initiator(queue)
                || self.initiation_queue(trigger).is_some_and(|monitor| {
                    monitor.opens.input > 0
                        && !monitor.settings.put_inhibited
                        && !monitor.settings.get_inhibited
                }))
    }

    /// The queue manager's own channel initiator serves every transmission queue whose initiation
    /// queue no other program is reading.
    fn is_for_initiator(&self, queue: &Queue) -> bool {
        let name = Name::new(queue.object.text(MQCA_INITIATION_Q_NAME));
        queue.settings.transmits
            && matches!(self.destination(&name, &Name::BLANK, false),
                Ok(Destination::Queue(route)) if self.queues[&route.last].opens.input == 0)
    }

    fn initiation_queue(&self, trigger: Trigger) -> Option<&Queue> {
        match self.destination(&trigger.initiation_queue, &Name::BLANK, false) {
            Ok(Destination::Queue(route)) => self.queues.get(&route.last),
            _ => None,
        }
    }

    fn set_off(&mut self, now: Time, id: QueueId, trigger: Trigger, unit: Option<UnitId>) {
        self.queue_mut(id).triggered_at = now;
        match unit.and_then(|unit| self.units.get_mut(&unit)) {
            // Another application's put may have counted on this one's trigger.
            Some(unit) => unit.triggers.push((id, trigger.kind != MQTT_EVERY)),
            None => self.follow_ups.push_back(FollowUp::Trigger(id)),
        }
        if trigger.kind == MQTT_DEPTH {
            let object =
                Object::clone(&self.queues[&id].object).with(MQIA_TRIGGER_CONTROL, MQTC_OFF);
            self.record(crate::Record::Define { object: object.into(), queue: Some(id) });
        }
    }
}
