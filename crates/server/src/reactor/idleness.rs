//! Whether the machine has processors to spare.

use std::{
    fs,
    num::NonZero,
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

/// A busy machine is idle for less than this share of the time of the cores that we may use.
const IDLE_SHARE_MAX: f64 = 0.2;

pub(super) static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// The last reading.
#[derive(Default)]
pub(super) struct Idleness(Option<(Instant, Duration)>);

impl Idleness {
    /// Whether the machine has been busy since this was last asked. `false` if that is not known.
    pub(super) fn is_busy(&mut self, now: Instant) -> bool {
        self.note(now, idle_time(), *CORES)
    }

    fn note(&mut self, now: Instant, idle: Option<Duration>, cores: usize) -> bool {
        let last = std::mem::replace(&mut self.0, idle.map(|idle| (now, idle)));
        last.zip(idle).is_some_and(|((then, before), idle)| {
            idle.saturating_sub(before) < (now - then).mul_f64(IDLE_SHARE_MAX * cores as f64)
        })
    }
}

/// That of all the machine's cores together, since it started.
fn idle_time() -> Option<Duration> {
    let uptime = fs::read_to_string("/proc/uptime").ok()?;
    Duration::try_from_secs_f64(uptime.split_whitespace().nth(1)?.parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_machine_is_busy_only_between_two_readings_with_little_idle_time() {
        let (mut idleness, start) = (Idleness::default(), Instant::now());
        let readings = [Some(0), Some(700), Some(1600), None, Some(1600), Some(1600)];
        let verdicts = (0..).zip(readings).map(|(second, idle)| {
            idleness.note(start + Duration::from_secs(second), idle.map(Duration::from_millis), 4)
        });
        assert!(verdicts.eq([false, true, false, false, false, true]));
    }

    #[test]
    fn linux_gives_its_idle_time() {
        assert!(idle_time().is_some());
    }
}
