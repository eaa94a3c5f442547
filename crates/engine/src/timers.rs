//! Work that falls due with time.

use std::collections::BTreeSet;

use crate::{ConnectionId, Engine, PageId, QueueId, Time, queue::Position};

/// The most messages or timers that one call deals with, so that the lock is soon free again.
const STEPS_MAX: usize = 512;
/// How long a timer whose page could not be read waits before the next try.
const RETRY_MS: u64 = 60_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Timer {
    /// A co-operative browse mark lapses.
    Unmark(QueueId, Position),
    /// A delayed message is due.
    Deliver(QueueId, Position),
    /// A message that was backed out has rested.
    Redeliver(QueueId, Position),
    /// A message that was backed out needs its page, to be moved or else to rest.
    BackedOut(QueueId, Position),
    /// The last run may have ended before it moved a message.
    MovePoison(QueueId, Position),
    LoadRetained,
    EndSubscription(mqi::Id),
    Statistics,
    Accounting(ConnectionId),
    /// Statistics or accounting messages are waiting to be sent.
    Reports,
}

#[derive(Default)]
pub(crate) struct Timers(BTreeSet<(Time, Timer)>);

impl Timers {
    pub(crate) fn set(&mut self, due: Time, timer: Timer) {
        if due != Time::NEVER {
            self.0.insert((due, timer));
        }
    }

    pub(crate) fn cancel(&mut self, due: Time, timer: Timer) {
        self.0.remove(&(due, timer));
    }

    /// Makes a timer that was set for `due` ring at the next tick.
    pub(crate) fn advance(&mut self, due: &mut Time, timer: Timer) {
        self.cancel(std::mem::take(due), timer);
        self.set(*due, timer);
    }

    pub(crate) fn has_backed_out(&self, due: Time, queue: QueueId) -> bool {
        let [first, last] =
            [Position::MIN, Position::MAX].map(|at| (due, Timer::BackedOut(queue, at)));
        self.0.range(first..=last).next().is_some()
    }

    fn set_back(&mut self, ms: u64) {
        let moved = std::mem::take(&mut self.0).into_iter().map(|(mut due, timer)| {
            // These two are due at a time of day, which is stored and which applications see.
            if !matches!(timer, Timer::Deliver(..) | Timer::EndSubscription(_)) {
                due.set_back(ms);
            }
            (due, timer)
        });
        self.0 = moved.collect();
    }

    fn pop_due(&mut self, now: Time) -> Option<Timer> {
        self.0.first().filter(|(due, _)| *due <= now)?;
        self.0.pop_first().map(|(_, timer)| timer)
    }
}

/// A timer that needs a page. Load it, and give this to [`Engine::resume`]. Failing that, the
/// timer rings again in a minute.
pub struct Stalled {
    /// The page.
    pub page: PageId,
    timer: Timer,
    retry_at: Time,
}

/// How far [`Engine::sweep`] got.
#[derive(Debug, PartialEq, Eq)]
pub enum Sweep {
    /// The queue has no expired message left.
    Done,
    /// Call again.
    More,
    /// Load this page and call again.
    Need(PageId),
}

impl Engine {
    /// When [`tick`](Self::tick) next has something to do.
    pub fn next_timer(&self) -> Time {
        self.timers.0.first().map_or(Time::NEVER, |&(due, _)| due)
    }

    /// Does some or all of what is due.
    pub fn tick(&mut self, now: Time) -> Option<Stalled> {
        let mut stalled = None;
        for _ in 0..STEPS_MAX {
            let Some(timer) = self.timers.pop_due(now) else { break };
            if let Err(page) = self.ring(now, timer) {
                let retry_at = now.after_ms(RETRY_MS);
                self.timers.set(retry_at, timer);
                stalled = Some(Stalled { page, timer, retry_at });
                break;
            }
        }
        self.settle(now);
        stalled
    }

    /// Makes a timer whose page has been loaded the first that the next tick deals with.
    pub fn resume(&mut self, mut stalled: Stalled) {
        self.timers.advance(&mut stalled.retry_at, stalled.timer);
    }

    /// Notes that the clock has been set back, so that the intervals under way last no longer for
    /// it. Expiry and delivery times stay as they are. No timer may be [stalled](Stalled).
    pub fn clock_set_back(&mut self, ms: u64) {
        self.timers.set_back(ms);
        self.set_monitoring_back(ms);
        self.set_clusters_back(ms);
        for queue in self.queues.values_mut() {
            queue.claims.set_back(ms);
            queue.triggered_at.set_back(ms);
            queue.served_at.set_back(ms);
        }
    }

    fn ring(&mut self, now: Time, timer: Timer) -> Result<(), PageId> {
        match timer {
            Timer::Unmark(id, position) => {
                if self.queues.get_mut(&id).is_some_and(|q| q.claims.lapse(position, now)) {
                    self.announce(id, position);
                }
            }
            Timer::Deliver(queue, position) => self.end_delay(now, queue, position)?,
            Timer::Redeliver(queue, position) => self.end_rest(queue, position),
            Timer::BackedOut(queue, position) => self.move_or_rest(now, queue, position)?,
            Timer::MovePoison(queue, position) => _ = self.move_if_poison(now, queue, position)?,
            Timer::LoadRetained => self.retained_page_needed().map_or(Ok(()), Err)?,
            Timer::EndSubscription(id) => self.expire_subscription(now, &id),
            Timer::Statistics => self.end_statistics_interval(now),
            Timer::Accounting(connection) => self.end_accounting_interval(now, connection),
            Timer::Reports => self.continue_reports(now),
        }
        Ok(())
    }

    /// The queues that may hold expired messages.
    pub fn queues_to_sweep(&self, now: Time) -> Vec<QueueId> {
        let expiring = self.queues.values().filter(|queue| queue.messages.expired(now).is_some());
        expiring.map(|queue| queue.id).collect()
    }

    /// Discards some of a queue's expired messages. A get discards those that it meets.
    pub fn sweep(&mut self, now: Time, id: QueueId) -> Sweep {
        let mut progress = Sweep::More;
        for _ in 0..STEPS_MAX {
            match self.queues.get(&id).and_then(|queue| queue.messages.expired(now)) {
                Some(Ok(position)) => self.expire(now, id, position),
                other => {
                    progress = other.and_then(Result::err).map_or(Sweep::Done, Sweep::Need);
                    break;
                }
            }
        }
        self.settle(now);
        progress
    }
}
