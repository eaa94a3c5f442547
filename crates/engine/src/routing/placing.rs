//! Plans a message's way onto a queue: defaults, limits, segments and its streamed copy.

use mqi::{Descriptor, MessageFlags, Name, Reason, consts::*};

use super::{Destination, Plan, Report};
use crate::{Data, Engine, Message, QueueId, follow_up::FollowUp};

/// The queue manager cuts segments at multiples of this, so that no character is split.
pub(super) const SEGMENT_ALIGNMENT: usize = 16;

impl Engine {
    /// Plans a put. Returns a warning, or [`Reason::NONE`].
    pub(crate) fn plan(
        &mut self,
        plan: &mut Plan,
        destination: &Destination,
        mut descriptor: Descriptor,
        data: Data,
    ) -> Result<Reason, Reason> {
        self.apply_defaults(destination, &mut descriptor)?;
        self.plan_resolved(plan, destination, descriptor, data)
    }

    /// [`plan`](Self::plan), for a descriptor that has been given its defaults.
    pub(crate) fn plan_resolved(
        &mut self,
        plan: &mut Plan,
        destination: &Destination,
        mut descriptor: Descriptor,
        data: Data,
    ) -> Result<Reason, Reason> {
        match destination {
            Destination::Queue(route) => {
                self.plan_on(plan, route.last, descriptor, data).map(|()| Reason::NONE)
            }
            Destination::Remote(remote) if remote.cluster.is_some() && remote.channel.is_none() => {
                let chosen = self.choose(destination, false)?;
                self.plan_resolved(plan, &chosen, descriptor, data)
            }
            Destination::Remote(remote) => {
                self.plan_transmission(plan, remote, descriptor, data).map(|()| Reason::NONE)
            }
            Destination::Topic { string, .. } => {
                cap_expiry(&mut descriptor, self.topics.settings(string).expiry_max);
                self.plan_publication(plan, string, descriptor, data)
            }
        }
    }

    /// Plans a put that the queue manager makes for itself, with no more right than any application.
    pub(crate) fn plan_to_name(
        &mut self,
        plan: &mut Plan,
        (name, queue_manager): (&Name, &Name),
        descriptor: Descriptor,
        data: Data,
    ) -> Result<(), Reason> {
        let destination = self.destination(name, queue_manager, false)?;
        plan.attempt(|plan| self.plan(plan, &destination, descriptor, data)).map(drop)
    }

    /// Replaces "as the destination says" with what it says, if it is taking puts.
    pub(crate) fn apply_defaults(
        &self,
        destination: &Destination,
        descriptor: &mut Descriptor,
    ) -> Result<(), Reason> {
        let named = destination.route().map(|route| self.follow(route)).transpose()?;
        if destination.route().is_some_and(|route| self.is_inhibited_between(route)) {
            return Err(Reason::PUT_INHIBITED);
        }
        let (priority, persistence, expiry_max) = match (named, destination) {
            (Some((first, _)), _) if first.settings.put_inhibited => {
                return Err(Reason::PUT_INHIBITED);
            }
            _ if let Some(queue) = destination.advertised_queue() => {
                (queue.int(MQIA_DEF_PRIORITY), queue.int(MQIA_DEF_PERSISTENCE), None)
            }
            (Some((first, _)), _) => {
                let settings = &first.settings;
                (settings.default_priority, settings.default_persistence, settings.expiry_max)
            }
            (None, Destination::Topic { string, .. }) => {
                let settings = self.topics.settings(string);
                (settings.default_priority, settings.default_persistence, settings.expiry_max)
            }
            (None, Destination::Queue(_) | Destination::Remote(_)) => {
                unreachable!("a queue has a route")
            }
        };
        if descriptor.priority == MQPRI_PRIORITY_AS_Q_DEF {
            descriptor.priority = priority;
        }
        if descriptor.persistence == MQPER_PERSISTENCE_AS_Q_DEF {
            descriptor.persistence = persistence;
        }
        if descriptor.ccsid == MQCCSI_Q_MGR {
            descriptor.ccsid = self.catalog.limits.ccsid;
        }
        self.resolve_reply_queue(descriptor);
        descriptor.backout_count = 0;
        cap_expiry(descriptor, expiry_max);
        Ok(())
    }

    /// Plans a put to a local queue, if the queue takes it.
    pub(super) fn plan_on(
        &mut self,
        plan: &mut Plan,
        id: QueueId,
        mut descriptor: Descriptor,
        data: Data,
    ) -> Result<(), Reason> {
        let queue = &self.queues[&id];
        let settings = &queue.settings;
        let bytes_max = settings.message_bytes_max.min(self.catalog.limits.message_bytes);
        let may_split = descriptor.flags().contains(MessageFlags::SEGMENTATION_ALLOWED)
            && bytes_max >= SEGMENT_ALIGNMENT;
        if settings.put_inhibited {
            return Err(Reason::PUT_INHIBITED);
        } else if descriptor.is_persistent() && settings.temporary && !settings.managed {
            return Err(Reason::PERSISTENT_NOT_ALLOWED);
        } else if data.len() > settings.message_bytes_max && !may_split {
            return Err(Reason::MSG_TOO_BIG_FOR_Q);
        } else if data.len() > bytes_max && !may_split {
            return Err(Reason::MSG_TOO_BIG_FOR_Q_MGR);
        } else if plan.depth_of(queue) >= settings.depth_max {
            if plan.manner.events && self.catalog.switches.performance {
                self.follow_ups.push_back(FollowUp::Full(id));
            }
            return Err(Reason::Q_FULL);
        }
        cap_expiry(&mut descriptor, settings.expiry_max);
        if data.len() <= bytes_max {
            return self.plan_arrival(plan, id, descriptor, data);
        }
        let segment_bytes = bytes_max - bytes_max % SEGMENT_ALIGNMENT;
        if data.len() / segment_bytes >= self.catalog.limits.uncommitted {
            return Err(Reason::SYNCPOINT_LIMIT_REACHED);
        }
        segments(&descriptor, &data, segment_bytes)
            .try_for_each(|(descriptor, data)| self.plan_arrival(plan, id, descriptor, data))
    }

    /// Plans a message's arrival on a queue that has agreed to take it, and what that causes.
    pub(super) fn plan_arrival(
        &mut self,
        plan: &mut Plan,
        id: QueueId,
        descriptor: Descriptor,
        data: Data,
    ) -> Result<(), Reason> {
        let settings = &self.queues[&id].settings;
        let (stream, transmits) = (settings.stream, settings.transmits);
        let mut message = Message::new(plan.now, descriptor, data);
        message.volatile = settings.temporary;
        if let Some(until) = plan.manner.delay_until {
            return self.plan_delay(plan, id, message, until);
        }
        if let Some((name, must)) = stream.filter(|_| plan.manner.streams) {
            let streamed = self.plan_stream(plan, &name, &message);
            if must {
                streamed?;
            }
        }
        if !transmits {
            self.plan_report(plan, Report::ARRIVAL, &message);
        }
        plan.place(id, message, None);
        Ok(())
    }

    /// The copy never expires and asks for no reports, which would confuse the sender.
    fn plan_stream(
        &mut self,
        plan: &mut Plan,
        name: &Name,
        message: &Message,
    ) -> Result<(), Reason> {
        let original = &message.descriptor;
        let report = original.report & !(Report::ALL | MQRO_DISCARD_MSG);
        let copy = Descriptor { expiry: MQEI_UNLIMITED, report, ..original.clone() };
        plan.aside(|plan| {
            plan.manner.streams = false;
            self.plan_to_name(plan, (name, &Name::BLANK), copy, message.data.clone())
        })
    }
}

fn cap_expiry(descriptor: &mut Descriptor, cap: Option<i32>) {
    if let Some(cap) = cap.filter(|&cap| descriptor.expiry < 0 || descriptor.expiry > cap) {
        descriptor.expiry = cap;
    }
}

/// Cuts a message, which may itself be a segment.
pub(super) fn segments(
    whole: &Descriptor,
    data: &Data,
    segment_bytes: usize,
) -> impl Iterator<Item = (Descriptor, Data)> {
    let flags = whole.flags();
    let ends_message =
        !flags.contains(MessageFlags::SEGMENT) || flags.contains(MessageFlags::LAST_SEGMENT);
    (0..data.len()).step_by(segment_bytes).map(move |start| {
        let end = data.len().min(start + segment_bytes);
        let mut flags = flags | MessageFlags::SEGMENT;
        flags.set(MessageFlags::LAST_SEGMENT, ends_message && end == data.len());
        let descriptor = Descriptor {
            offset: whole.offset.saturating_add(start as i32),
            msg_flags: flags.bits(),
            original_length: (end - start) as i32,
            ..whole.clone()
        };
        (descriptor, data.slice(start..end))
    })
}
