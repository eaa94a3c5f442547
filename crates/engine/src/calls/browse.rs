//! A handle's browse cursor, lock and marks.

use mqi::GetOptions;

use super::{get_options::UNMARK, order::Progress};
use crate::{Engine, Position, QueueId, Time, handle::HandleId, queue::Marker, timers::Timer};

/// Where a handle's browsing has reached. The messages that it names may have gone since.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    /// The last message browsed.
    pub(super) at: Position,
    /// BROWSE_NEXT goes on from here: `at`, or in logical order the start of its group.
    pub(super) anchor: Position,
    pub(super) logical: bool,
    pub(super) open: Option<Progress>,
}

impl Engine {
    /// Moves the cursor to a message, and locks or marks it as `options` say.
    pub(super) fn browse(
        &mut self,
        now: Time,
        id: HandleId,
        queue: QueueId,
        at: Position,
        open: Option<Progress>,
        options: GetOptions,
    ) {
        self.unlock(id);
        self.unmark(id, queue, at, options);
        let handle = self.handle_mut(id);
        handle.context = None;
        if !options.contains(GetOptions::BROWSE_MSG_UNDER_CURSOR) {
            let logical = options.contains(GetOptions::LOGICAL_ORDER);
            let within = handle
                .cursor
                .filter(|old| old.open.is_some() && options.contains(GetOptions::BROWSE_NEXT));
            let anchor = within.map_or(at, |old| old.anchor);
            handle.cursor = Some(Cursor { at, anchor, logical, open: open.filter(|_| logical) });
        }
        if options.contains(GetOptions::LOCK) {
            handle.locked = Some(at);
            self.queue_mut(queue).claims.lock(at, id);
        }
        if options.contains(GetOptions::MARK_BROWSE_HANDLE) {
            self.queue_mut(queue).claims.mark(at, Marker::Handle(id), Time::NEVER);
        } else if options.contains(GetOptions::MARK_BROWSE_CO_OP) {
            let until = self.catalog.limits.mark_ms.map_or(Time::NEVER, |ms| now.after_ms(ms));
            self.queue_mut(queue).claims.mark(at, Marker::CoOp, until);
            self.timers.set(until, Timer::Unmark(queue, at));
        }
    }

    /// Removes the mark that `options` names, if any.
    pub(super) fn unmark(
        &mut self,
        id: HandleId,
        queue: QueueId,
        at: Position,
        options: GetOptions,
    ) {
        let marker = match options & UNMARK {
            GetOptions::UNMARK_BROWSE_CO_OP => Marker::CoOp,
            GetOptions::UNMARK_BROWSE_HANDLE => Marker::Handle(id),
            _ => return,
        };
        if self.queue_mut(queue).claims.unmark(at, marker) {
            self.announce(queue, at);
        }
    }

    /// Frees a handle's lock, and returns whether it had one.
    pub(super) fn unlock(&mut self, id: HandleId) -> bool {
        let handle = self.handle_mut(id);
        let Some((position, route)) = handle.locked.take().zip(handle.route()) else {
            return false;
        };
        let held = self.queues.get_mut(&route.last).is_some_and(|q| q.claims.unlock(position, id));
        if held {
            self.announce(route.last, position);
        }
        held
    }
}
