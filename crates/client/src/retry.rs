//! When to try again to connect, and when to say so.

use std::time::Duration;

use tokio::time::Instant;

use crate::{Error, Event};

/// How to repeat an attempt to connect that has failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Retry {
    short: Duration,
    long: Option<(u32, Duration)>,
    limit: Option<u32>,
    reporting_interval: Duration,
}

impl Retry {
    /// Tries again at this interval, for ever, and reports every failure.
    pub fn every(interval: Duration) -> Self {
        Self { short: interval, long: None, limit: None, reporting_interval: Duration::ZERO }
    }

    /// Changes to a long interval after this many retries. With 0 it never changes.
    pub fn slowing_after(self, retries: u32, long_interval: Duration) -> Self {
        Self { long: (retries > 0).then_some((retries, long_interval)), ..self }
    }

    /// Gives up after this many retries.
    pub fn limit(self, retries: u32) -> Self {
        Self { limit: Some(retries), ..self }
    }

    /// Reports the same error no more often than this.
    pub fn reporting_interval(self, reporting_interval: Duration) -> Self {
        Self { reporting_interval, ..self }
    }

    /// The wait after so many failures, unless it is time to give up.
    pub(crate) fn delay(&self, failures: u32) -> Option<Duration> {
        let long = self.long.filter(|&(retries, _)| failures > retries);
        let delay = long.map_or(self.short, |(_, interval)| interval);
        self.limit.is_none_or(|limit| failures <= limit).then_some(delay)
    }
}

/// Counts failed attempts, and holds back the reports that repeat.
#[derive(Default)]
pub(crate) struct Attempts {
    pub(crate) failures: u32,
    reported: Option<(String, Instant)>,
    held_back: u32,
}

impl Attempts {
    pub(crate) fn report(
        &mut self,
        retry: Option<&Retry>,
        error: Error,
        delay: Duration,
        now: Instant,
    ) -> Option<Event> {
        let quiet = retry.map_or(Duration::ZERO, |retry| retry.reporting_interval);
        let text = error.explanation();
        if self.reported.as_ref().is_some_and(|(last, at)| *last == text && now - *at < quiet) {
            self.held_back += 1;
            return None;
        }
        self.reported = Some((text, now));
        let held_back = std::mem::take(&mut self.held_back);
        Some(Event::Retrying { error, attempts: self.failures, delay, held_back })
    }
}

#[cfg(test)]
mod tests {
    use mqi::Reason;

    use super::*;
    use crate::error::Failure;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn short_intervals_give_way_to_long_ones_until_the_limit() {
        let retry = Retry::every(SECOND).slowing_after(2, 9 * SECOND).limit(3);
        let delays = [1, 2, 3, 4].map(|failures| retry.delay(failures).map(|it| it.as_secs()));
        assert_eq!(delays, [Some(1), Some(1), Some(9), None]);
        assert_eq!(Retry::every(SECOND).slowing_after(0, 9 * SECOND).delay(99), Some(SECOND));
    }

    #[test]
    fn only_the_same_error_is_held_back_and_only_for_the_interval() {
        let retry = Retry::every(SECOND).reporting_interval(10 * SECOND);
        let (mut attempts, start) = (Attempts::default(), Instant::now());
        let held = [(0, 2538), (5, 2538), (9, 2538), (10, 2538), (11, 2035)].map(|(at, code)| {
            let error = Failure::from(Reason(code)).of("MQCONN", "QM1");
            match attempts.report(Some(&retry), error, SECOND, start + at * SECOND) {
                Some(Event::Retrying { held_back, .. }) => Some(held_back),
                _ => None,
            }
        });
        assert_eq!(held, [Some(0), None, None, Some(2), Some(0)]);
    }
}
