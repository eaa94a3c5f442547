//! Running counts of what queues, publishers and subscribers do.

use crate::Time;

/// The averages of waiting time give the latest message one part in this many.
const RECENT_WEIGHT: u64 = 8;
const LASTING_WEIGHT: u64 = 64;

/// How often something has happened, and when it last did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    /// How often.
    pub total: u64,
    /// When last.
    pub last: Option<Time>,
}

/// A queue's traffic since the queue manager started. Work counts whether or not it is committed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Activity {
    /// Messages that arrived.
    pub puts: Count,
    /// Messages that applications took.
    pub gets: Count,
    /// The microseconds that messages waited to be got: a recent average and a lasting one.
    pub wait_us: Option<[u64; 2]>,
    /// The part of this since it was last reset.
    pub turnover: Turnover,
}

/// What RESET QSTATS and performance events report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Turnover {
    /// When counting began.
    pub since: Time,
    /// Messages that arrived.
    pub puts: u64,
    /// Messages that applications took.
    pub gets: u64,
    /// The greatest depth.
    pub high_depth: usize,
}

impl Count {
    pub(crate) fn add(&mut self, now: Time) {
        *self = Self { total: self.total + 1, last: Some(now) };
    }
}

impl Activity {
    /// Counts a put, which has left the queue at `depth`.
    pub(crate) fn put(&mut self, now: Time, depth: usize) {
        self.puts.add(now);
        self.turnover.puts += 1;
        self.turnover.high_depth = self.turnover.high_depth.max(depth);
    }

    pub(crate) fn got(&mut self, now: Time, put_at: Time) {
        self.gets.add(now);
        self.turnover.gets += 1;
        let waited = now.0.saturating_sub(put_at.0).saturating_mul(1000);
        let [recent, lasting] = self.wait_us.unwrap_or([waited; 2]);
        let blend =
            |average: u64, weight: u64| average - average.div_ceil(weight) + waited / weight;
        self.wait_us = Some([blend(recent, RECENT_WEIGHT), blend(lasting, LASTING_WEIGHT)]);
    }

    /// Ends the present turnover, and begins another at `depth`.
    pub(crate) fn reset(&mut self, now: Time, depth: usize) -> Turnover {
        let fresh = Turnover { since: now, high_depth: depth, ..Turnover::default() };
        let ended = std::mem::replace(&mut self.turnover, fresh);
        Turnover { high_depth: ended.high_depth.max(depth), ..ended }
    }
}
