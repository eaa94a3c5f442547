//! The second half of a get: handing over the message that the search found.

use std::sync::Arc;

use mqi::{GetOptions, MESSAGE_BYTES_MAX, OpenOptions, Reason, properties::View};

use super::{
    get_options::BROWSE,
    order::{Call, Progress},
};
use crate::{
    Delivery, Engine, GetRequest, Got, Message, Need, PageId, Position, QueueId, Time,
    handle::HandleId,
    monitoring::{Deed, Size},
    routing::{Plan, Report},
};

/// The segments of a logical message after its first.
type Segments = Vec<(Position, Arc<Message>)>;

impl Engine {
    /// Gets or browses a resident message. Returns `None` if it had to be removed instead.
    pub(super) fn deliver(
        &mut self,
        now: Time,
        id: HandleId,
        queue: QueueId,
        position: Position,
        request: &GetRequest,
    ) -> Result<Option<Got>, Reason> {
        let options = request.options;
        let entry = self.queues[&queue]
            .messages
            .get(position)
            .and_then(Result::ok)
            .expect("it was just found");
        let (message, visible_at) = (Arc::clone(&entry.message), entry.visible_at);
        if message.expires_at <= now {
            self.expire(now, queue, position);
            return Ok(None);
        } else if !options.intersects(BROWSE)
            && self.move_if_poison(now, queue, position) == Ok(true)
        {
            return Ok(None);
        }
        let call = Call {
            logical: options.contains(GetOptions::LOGICAL_ORDER),
            syncpoint: options.contains(GetOptions::SYNCPOINT)
                || options.contains(GetOptions::SYNCPOINT_IF_PERSISTENT)
                    && message.descriptor.is_persistent(),
        };
        let at_risk = request.reads_ahead
            && message.descriptor.is_persistent()
            && !options.intersects(BROWSE);
        if (call.syncpoint || at_risk) && !request.may_syncpoint {
            return Ok(Some(Got::Withheld));
        } else if message.data.len() > request.shared_bytes_max
            && (options.intersects(BROWSE) || !message.data.rest().is_empty())
        {
            return Ok(Some(Got::Need(Need::Room(message.data.len()))));
        }
        self.connections[id.connection.0].wait_for(visible_at);
        let (segments, joining_warning) =
            match self.later_segments(id, queue, position, &message, options)? {
                Ok(found) => found,
                Err(page) => return Ok(Some(Got::Need(Need::Page(page)))),
            };
        let (named, holder) = self.follow(self.handle(id).route().expect("a get has a queue"))?;
        let mut delivery = Delivery {
            token: position.token(queue),
            queue: holder.name,
            sender: holder.senders.get(&position).cloned(),
            warning: joining_warning,
            rest: segments.iter().map(|(_, segment)| Arc::clone(segment)).collect(),
            view: View::new(options, named.settings.property_control),
            short_descriptor: request.short_descriptor,
            backout_count: holder.messages.backout_count(position),
            expiry: message.expiry_left(now),
            message,
        };
        delivery.warning = delivery.truncation(request).unwrap_or(delivery.warning);
        let last = delivery.rest.last().unwrap_or(&delivery.message);
        let progress = Progress::after(&last.descriptor, last.data.len(), call);
        if delivery.warning == Reason::TRUNCATED_MSG_FAILED {
            // The application will ask again, perhaps with BROWSE_NEXT, and must see this message.
            if options.contains(GetOptions::BROWSE_FIRST) {
                self.handle_mut(id).cursor = None;
            }
        } else if options.intersects(BROWSE) {
            let size = Size { bytes: delivery.stored_length(), ..Size::of(&delivery.message) };
            self.count(id.connection, Some(queue), Deed::Browsed(size));
            self.browse(now, id, queue, position, progress, options);
        } else {
            let warning =
                self.remove(now, id, queue, (position, &delivery.message), &segments, call)?;
            if delivery.warning == Reason::NONE {
                delivery.warning = warning;
            }
            self.advance(id.connection, id.hobj, call.syncpoint, |orders| {
                orders.getting = progress
            });
        }
        Ok(Some(Got::Message(delivery)))
    }

    /// Returns a warning, or [`Reason::NONE`].
    fn remove(
        &mut self,
        now: Time,
        id: HandleId,
        queue: QueueId,
        (position, message): (Position, &Arc<Message>),
        segments: &Segments,
        call: Call,
    ) -> Result<Reason, Reason> {
        self.check_room_in_unit(id.connection, call.syncpoint)?;
        let handle = self.handle_mut(id);
        let warning = handle
            .orders
            .getting
            .map_or(Ok(Reason::NONE), |open| open.check_get(&message.descriptor, call))?;
        if handle.options.contains(OpenOptions::SAVE_ALL_CONTEXT) {
            handle.context = Some(Box::new(message.descriptor.clone()));
        }
        let mut plan = Plan::new(now);
        for (position, part) in
            [(position, message)].into_iter().chain(segments.iter().map(|(at, part)| (*at, part)))
        {
            plan.take(queue, position);
            if part.descriptor.report != 0 && !self.queues[&queue].settings.transmits {
                self.plan_report(&mut plan, Report::DELIVERY, part);
            }
        }
        let mut size = Size::of(message);
        size.bytes += segments.iter().map(|(_, part)| part.data.len()).sum::<usize>();
        let waited_ms = now.0.saturating_sub(message.put_at.0);
        self.count(id.connection, Some(queue), Deed::Got { size, waited_ms });
        self.monitoring.traffic.1 += 1;
        let holder = self.queue_mut(queue);
        holder.activity.got(now, message.put_at);
        let served_at = std::mem::replace(&mut holder.served_at, now);
        self.connections[id.connection.0].requests.note_get();
        self.carry_out_for(id.connection, plan, call.syncpoint);
        if self.catalog.switches.performance {
            self.watch_get(now, queue, served_at);
        }
        Ok(warning)
    }

    /// Keeps the awaited segments that are now in memory. Finding the first segment again may need
    /// a page that pushes them out.
    pub(super) fn gather(&mut self, id: HandleId, queue: QueueId) {
        let handle = self.connections[id.connection.0].handle_mut(id.hobj);
        let gathered = &mut handle.expect("the handle was checked").gathered;
        for (&position, segment) in gathered.iter_mut().filter(|(_, segment)| segment.is_none()) {
            let entry = self.queues[&queue].messages.get(position).and_then(Result::ok);
            *segment = entry.map(|entry| Arc::clone(&entry.message));
        }
    }

    /// With COMPLETE_MSG, the segments to join to the one at `first`, and any warning.
    ///
    /// The handle keeps those that it has seen while a page is fetched, since together they may be
    /// more than the cache holds.
    fn later_segments(
        &mut self,
        id: HandleId,
        queue: QueueId,
        first: Position,
        message: &Message,
        options: GetOptions,
    ) -> Result<Result<(Segments, Reason), PageId>, Reason> {
        if !options.contains(GetOptions::COMPLETE_MSG) {
            return Ok(Ok((Vec::new(), Reason::NONE)));
        } else if message.descriptor.offset != 0 {
            return Err(Reason::INVALID_MSG_UNDER_CURSOR);
        }
        let mut seen = std::mem::take(&mut self.handle_mut(id).gathered);
        let messages = &self.queues[&queue].messages;
        let positions = messages.items.segments(first).ok_or(Reason::INVALID_MSG_UNDER_CURSOR)?;
        let (mut segments, mut bytes) = (Segments::new(), message.data.len());
        let mut warning = Reason::NONE;
        let mut later = positions.into_iter().skip(1);
        while let Some(position) = later.next() {
            let found = messages.get(position).ok_or(Reason::INVALID_MSG_UNDER_CURSOR)?;
            let segment = match seen
                .remove(&position)
                .flatten()
                .map_or_else(|| found.map(|entry| Arc::clone(&entry.message)), Ok)
            {
                Ok(segment) => segment,
                Err(page) => {
                    let read = segments.into_iter().map(|(at, segment)| (at, Some(segment)));
                    let unread = [position].into_iter().chain(later).map(|at| (at, None));
                    self.handle_mut(id).gathered = read.chain(unread).collect();
                    return Ok(Err(page));
                }
            };
            bytes += segment.data.len();
            if bytes > MESSAGE_BYTES_MAX {
                return Err(Reason::DATA_LENGTH_ERROR);
            } else if segment.descriptor.ccsid != message.descriptor.ccsid {
                warning = Reason::INCONSISTENT_CCSIDS;
                break;
            } else if segment.descriptor.encoding != message.descriptor.encoding {
                warning = Reason::INCONSISTENT_ENCODINGS;
                break;
            }
            segments.push((position, segment));
        }
        // The segments may have been committed apart.
        self.connections[id.connection.0].wait_for(self.journal.forced);
        Ok(Ok((segments, warning)))
    }

    /// Discards a resident message whose time is up. The caller need not wait for the record: if a
    /// crash loses it, the message is still expired.
    pub(crate) fn expire(&mut self, now: Time, queue: QueueId, position: Position) {
        self.count_overall(Deed::Expired);
        self.count_on(queue, Deed::Expired);
        let mut plan = Plan::new(now);
        plan.take(queue, position);
        if let Some(Ok(entry)) = self.queues[&queue].messages.get(position) {
            let message = Arc::clone(&entry.message);
            let carried = self.queues[&queue].settings.transmits.then(|| message.unwrapped().ok());
            let carried = carried.flatten().map(|(_, carried)| carried);
            self.plan_report(&mut plan, Report::EXPIRY, carried.as_ref().unwrap_or(&message));
        }
        self.carry_out(plan, None);
    }
}
