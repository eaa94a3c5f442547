//! Notices when the time of day is set. The engine's times are times of day; those of sockets,
//! channels and logins are not, and need no notice.

use std::time::{Duration, Instant};

use engine::Time;

/// Less than this is drift, or a thread that was held up between its two readings.
const STEP_MIN: Duration = Duration::from_secs(1);

/// How far the clock was set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Forward(Duration),
    Back(Duration),
}

/// The last readings of the time of day, and of a clock that cannot be set.
#[derive(Default)]
pub(crate) struct Steps(Option<(Time, Instant)>);

impl Steps {
    /// Takes the next readings.
    pub(crate) fn since_last(&mut self, time: Time, steady: Instant) -> Option<Step> {
        let (last_time, last_steady) = self.0.replace((time, steady))?;
        let expected = Duration::from_millis(last_time.0) + (steady - last_steady);
        let actual = Duration::from_millis(time.0);
        let size = actual.abs_diff(expected);
        let step = if actual < expected { Step::Back(size) } else { Step::Forward(size) };
        (size >= STEP_MIN).then_some(step)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_is_what_the_steady_clock_does_not_account_for() {
        let (mut steps, start, seconds) = (Steps::default(), Instant::now(), Duration::from_secs);
        for (time_ms, steady_s, step) in [
            (9_000_000, 0, None),
            (9_060_200, 60, None),
            (5_461_200, 61, Some(Step::Back(seconds(3600)))),
            (5_462_200, 62, None),
            (5_468_200, 63, Some(Step::Forward(seconds(5)))),
        ] {
            assert_eq!(steps.since_last(Time(time_ms), start + seconds(steady_s)), step);
        }
    }
}
