//! Queues on other queue managers: the transmission queue that leads to one, and the message that
//! is put there.

use std::sync::Arc;

use mqi::{
    Chars, Descriptor, Id, MessageFlags, Name, Reason, consts::*, headers::TransmissionHeader,
};
use objects::{Kind, Object};

use super::{
    Destination, Plan, Report, Route,
    destination::Path,
    placing::{SEGMENT_ALIGNMENT, segments},
};
use crate::{
    Data, Engine, Message,
    clusters::{Clustered, Sought},
    queue::Queue,
};

/// An MQXQH and an MQMDE.
const HEADERS_BYTES: usize = TransmissionHeader::BYTES + MQMDE_LENGTH_2 as usize;

/// What is wrong with a transmission queue: it is missing, is not local, or has another usage.
type Faults = [Reason; 3];
const NAMED: Faults =
    [Reason::UNKNOWN_XMIT_Q, Reason::XMIT_Q_TYPE_ERROR, Reason::XMIT_Q_USAGE_ERROR];
const DEFAULT: Faults =
    [Reason::UNKNOWN_DEF_XMIT_Q, Reason::DEF_XMIT_Q_TYPE_ERROR, Reason::DEF_XMIT_Q_USAGE_ERROR];

/// A queue elsewhere.
#[derive(Clone, Debug)]
pub(crate) struct Remote {
    /// It ends at the transmission queue.
    pub(crate) route: Route,
    pub(crate) queue: Name,
    pub(crate) queue_manager: Name,
    /// The channel that is to take the message, if several share the transmission queue.
    pub(crate) channel: Option<Chars<20>>,
    /// The ApplOriginData of the descriptor that the message has on the transmission queue.
    pub(crate) origin: Chars<4>,
    pub(crate) cluster: Option<Clustered>,
}

impl Remote {
    /// The queue and the queue manager that lead here again. `first` begins the route.
    pub(crate) fn names(&self, first: &Queue) -> (Name, Name) {
        match first.object.kind {
            Kind::LocalQueue => (self.queue, self.queue_manager),
            _ if names_queue_manager(&first.object) => (self.queue, first.name),
            _ => (first.name, Name::BLANK),
        }
    }
}

/// The CorrelId of the messages that are for one channel, on a shared transmission queue.
pub fn channel_correl_id(channel: &str) -> Id {
    Id(Chars::new(channel).0)
}

/// Whether a definition is a queue manager alias.
pub(crate) fn names_queue_manager(definition: &Object) -> bool {
    definition.kind == Kind::RemoteQueue && definition.text(MQCA_REMOTE_Q_NAME).is_empty()
}

impl Engine {
    /// Follows the local definition of a remote queue, which is the end of `path`.
    pub(super) fn follow_definition(
        &self,
        mut path: Path,
        definition: &Object,
    ) -> Result<Destination, Reason> {
        let [queue, queue_manager] =
            [MQCA_REMOTE_Q_NAME, MQCA_REMOTE_Q_MGR_NAME].map(|id| Name::new(definition.text(id)));
        if queue.is_blank() {
            return Err(Reason::REMOTE_Q_NAME_ERROR);
        }
        let way = match queue_manager.is_blank() {
            true => self.way_through_cluster(&path, Sought::Queue, (queue, queue_manager))?,
            false => {
                self.way_to(&mut path, queue, queue_manager, definition.text(MQCA_XMIT_Q_NAME))?
            }
        };
        way.ok_or(Reason::UNKNOWN_REMOTE_Q_MGR)
    }

    /// Finds the transmission queue for a queue manager, through any aliases of it. Returns `None`
    /// if it is this one.
    pub(super) fn way_to<'a>(
        &'a self,
        path: &mut Path,
        queue: Name,
        mut queue_manager: Name,
        mut chosen: &'a str,
    ) -> Result<Option<Destination>, Reason> {
        let holder = loop {
            if self.catalog.is_here(&queue_manager) {
                return Ok(None);
            } else if !chosen.is_empty() {
                break self.transmission_queue(chosen, NAMED)?;
            }
            let namesake = self.catalog.queue(&queue_manager.text());
            match namesake.filter(|id| !path.contains(id)).map(|id| &self.queues[&id]) {
                Some(alias) if names_queue_manager(&alias.object) => {
                    path.push(alias.id);
                    queue_manager = Name::new(alias.object.text(MQCA_REMOTE_Q_MGR_NAME));
                    chosen = alias.object.text(MQCA_XMIT_Q_NAME);
                }
                Some(other) if other.object.kind == Kind::RemoteQueue => {
                    return Err(Reason::UNKNOWN_REMOTE_Q_MGR);
                }
                Some(other) => break self.transmission_queue(&other.object.name, NAMED)?,
                None if let Some(way) = self.way_through_cluster(
                    path,
                    Sought::QueueManager,
                    (queue, queue_manager),
                )? =>
                {
                    return Ok(Some(way));
                }
                None => match self.catalog.queue_manager.text(MQCA_DEF_XMIT_Q_NAME) {
                    "" => return Err(Reason::UNKNOWN_REMOTE_Q_MGR),
                    default => break self.transmission_queue(default, DEFAULT)?,
                },
            }
        };
        path.push(holder.id);
        Ok(Some(Destination::Remote(Arc::new(Remote {
            route: self.route_along(path)?,
            queue: queue.normalized(),
            queue_manager: queue_manager.normalized(),
            channel: None,
            origin: Chars::BLANK,
            cluster: None,
        }))))
    }

    fn transmission_queue(
        &self,
        name: &str,
        [missing, not_local, other_usage]: Faults,
    ) -> Result<&Queue, Reason> {
        let queue = &self.queues[&self.catalog.queue(name).ok_or(missing)?];
        match queue.object.kind {
            Kind::LocalQueue if queue.settings.transmits => Ok(queue),
            Kind::LocalQueue => Err(other_usage),
            _ => Err(not_local),
        }
    }

    /// Fills in a blank ReplyToQMgr: from a reply alias if ReplyToQ names one, or with this one.
    pub(super) fn resolve_reply_queue(&self, descriptor: &mut Descriptor) {
        if !descriptor.reply_to_q_mgr.is_blank() {
            return;
        }
        descriptor.reply_to_q_mgr = self.catalog.name;
        if !descriptor.reply_to_q.is_blank()
            && let Some(id) = self.catalog.queue(&descriptor.reply_to_q.text())
            && let alias = &self.queues[&id].object
            && alias.kind == Kind::RemoteQueue
            && !alias.text(MQCA_REMOTE_Q_NAME).is_empty()
        {
            descriptor.reply_to_q = Name::new(alias.text(MQCA_REMOTE_Q_NAME));
            let queue_manager = alias.text(MQCA_REMOTE_Q_MGR_NAME);
            if !queue_manager.is_empty() {
                descriptor.reply_to_q_mgr = Name::new(queue_manager);
            }
        }
    }

    /// Plans a put to a transmission queue, in segments if the message allows and needs them.
    pub(crate) fn plan_transmission(
        &mut self,
        plan: &mut Plan,
        remote: &Remote,
        mut descriptor: Descriptor,
        data: Data,
    ) -> Result<(), Reason> {
        if descriptor.report & Report::BARRED != 0 {
            // The queue manager that would send them cannot tell what the sender may do here.
            descriptor.report &= !(Report::ALL | Report::BARRED);
        }
        remote.channel.iter().for_each(|channel| self.want_cluster_sender(&channel.text()));
        let holder = &self.queues[&remote.route.last].settings;
        let bytes_max = holder.message_bytes_max.min(self.catalog.limits.message_bytes);
        let room = bytes_max.saturating_sub(HEADERS_BYTES) / SEGMENT_ALIGNMENT * SEGMENT_ALIGNMENT;
        let may_split = descriptor.flags().contains(MessageFlags::SEGMENTATION_ALLOWED) && room > 0;
        if !may_split || data.len() + HEADERS_BYTES <= bytes_max {
            return self.plan_wrapped(plan, remote, descriptor, &data);
        } else if data.len() / room >= self.catalog.limits.uncommitted {
            return Err(Reason::SYNCPOINT_LIMIT_REACHED);
        }
        // The segments of a message must all reach one member of a cluster.
        let remote = &Remote { origin: Chars::BLANK, ..remote.clone() };
        segments(&descriptor, &data, room)
            .try_for_each(|(descriptor, data)| self.plan_wrapped(plan, remote, descriptor, &data))
    }

    fn plan_wrapped(
        &mut self,
        plan: &mut Plan,
        remote: &Remote,
        mut inner: Descriptor,
        data: &Data,
    ) -> Result<(), Reason> {
        let mut outer = Descriptor {
            report: inner.report & !MQRO_ACCEPT_UNSUP_IF_XMIT_MASK,
            msg_id: self.new_message_id(),
            correl_id: remote.channel.map_or(inner.msg_id, |name| channel_correl_id(&name.text())),
            group_id: Id::NONE,
            msg_seq_number: 1,
            offset: 0,
            msg_flags: MQMF_NONE,
            original_length: MQOL_UNDEFINED,
            ..inner.clone()
        };
        TransmissionHeader::CONTENT.describe(&mut outer);
        self.sign(plan.now, &mut outer);
        outer.appl_origin_data = remote.origin;
        let data = data.with_headers(&mut inner, |inner, front| {
            let (remote_q_name, remote_q_mgr_name) = (remote.queue, remote.queue_manager);
            TransmissionHeader { remote_q_name, remote_q_mgr_name, descriptor: inner.clone() }
                .prepend(front)
        });
        self.plan_on(plan, remote.route.last, outer, data)
    }
}

impl Message {
    /// The header of a message on a transmission queue, and the message that it carries.
    pub(crate) fn unwrapped(&self) -> Result<(TransmissionHeader, Self), Reason> {
        let content = mqi::headers::Content::of(&self.descriptor);
        let (header, front) = TransmissionHeader::take(content, self.data.front())?;
        let descriptor = Descriptor { expiry: self.descriptor.expiry, ..header.descriptor.clone() };
        let data = Data::new(front, self.data.rest().clone());
        Ok((header, Self { descriptor, data, ..*self }))
    }
}
