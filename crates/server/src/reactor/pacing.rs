//! Spaces out the turns of a crowded socket thread, for as long as that gets more calls done.
//!
//! A turn is all that the thread does between two waits. With a pause before it, a turn finds many
//! calls, and answers those of one socket in one write. That lowers their cost, but makes each wait.
//! Applications can gain by it only where processors are short, and not always there. So on a busy
//! machine the thread now and then tries the other way for a period, and compares the rates.

use std::{
    cell::{Cell, RefCell},
    thread,
    time::{Duration, Instant},
};

use super::idleness::Idleness;

/// How far apart paced turns start.
const TURN_INTERVAL: Duration = Duration::from_micros(500);
/// The time over which a rate is measured.
const PERIOD: Duration = Duration::from_millis(40);

/// A crowd has at least this many callers in a period, and this many calls a second.
const CROWD_CALLERS_MIN: u32 = 12;
const CROWD_RATE_MIN: f64 = 20_000.0;

/// How many times as many calls pacing must get done.
const GAIN_MIN: f64 = 1.05;
/// Pacing is in use in the upper half of the score, so one odd trial does not overturn many.
const SCORE_MAX: u8 = 3;
/// The periods between trials, which double while the trials agree.
const SPACING_MIN: u32 = 2;
const SPACING_MAX: u32 = 64;

thread_local! {
    static TURN: Cell<Calls> = Cell::default();
    static IDLENESS: RefCell<Idleness> = RefCell::default();
    static PACER: RefCell<Pacer> = RefCell::new(Pacer::new(Instant::now()));
}

/// Notes a call in this thread's turn.
pub(crate) fn count_call(socket: usize, conversation: u32) {
    const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    let caller = (socket as u64) << 32 | u64::from(conversation);
    let bit = caller.wrapping_mul(GOLDEN_RATIO) >> (u64::BITS - u64::BITS.ilog2());
    TURN.set(TURN.get().and(Calls { count: 1, callers: 1 << bit }));
}

/// Notes a pushed message, which counts as a call since a consumer that reads ahead makes few.
pub(crate) fn count_delivery() {
    TURN.set(TURN.get().and(Calls { count: 1, callers: 0 }));
}

/// To be called when the thread has nothing left to do.
pub(super) fn end_turn() {
    let now = Instant::now();
    let is_busy = || IDLENESS.with_borrow_mut(|idleness| idleness.is_busy(now));
    thread::sleep(PACER.with_borrow_mut(|pacer| pacer.pause_after(TURN.take(), now, is_busy)));
}

struct Pacer {
    period: Period,
    turn_began: Instant,
    /// Rises with each trial that pacing wins, and falls with each that it loses.
    score: u8,
    spacing: u32,
    periods_since_trial: u32,
}

struct Period {
    began: Instant,
    is_paced: bool,
    /// If this is a trial, the rate of the period before it.
    rival: Option<f64>,
    calls: Calls,
}

#[derive(Clone, Copy, Default)]
struct Calls {
    count: u64,
    /// Each sets a bit. Some share one, so a crowd may need a few more.
    callers: u64,
}

impl Pacer {
    fn new(now: Instant) -> Self {
        Self {
            period: Period::new(now, false, None),
            turn_began: now,
            score: 0,
            spacing: SPACING_MIN,
            periods_since_trial: 0,
        }
    }

    fn pause_after(
        &mut self,
        turn: Calls,
        now: Instant,
        is_busy: impl FnOnce() -> bool,
    ) -> Duration {
        self.period.calls = self.period.calls.and(turn);
        if now >= self.period.began + PERIOD {
            self.period = self.next_period(now, is_busy);
        }
        if !self.period.is_paced {
            return Duration::ZERO;
        }
        self.turn_began = now.max(self.turn_began + TURN_INTERVAL);
        self.turn_began - now
    }

    fn next_period(&mut self, now: Instant, is_busy: impl FnOnce() -> bool) -> Period {
        let Period { began, is_paced, rival, calls } = self.period;
        let rate = calls.count as f64 / (now - began).as_secs_f64();
        let has_crowd = calls.callers.count_ones() >= CROWD_CALLERS_MIN && now < began + 2 * PERIOD;
        // Pacing itself may leave a machine idle.
        let may_pace = has_crowd && rate >= CROWD_RATE_MIN && (is_paced || is_busy());
        match rival {
            Some(rival) if has_crowd => {
                self.judge(if is_paced { rate / rival } else { rival / rate });
            }
            // The load ended during the trial.
            Some(_) => self.periods_since_trial = 0,
            None if may_pace => {
                self.periods_since_trial += 1;
                if self.periods_since_trial >= self.spacing {
                    return Period::new(now, !is_paced, Some(rate));
                }
            }
            // The next crowd may be of another kind, and is not paced for long on this one's score.
            None if self.is_in_favour() => self.spacing = SPACING_MIN,
            None => {}
        }
        Period::new(now, may_pace && self.is_in_favour(), None)
    }

    fn is_in_favour(&self) -> bool {
        self.score > SCORE_MAX / 2
    }

    fn judge(&mut self, gain: f64) {
        let score = match gain >= GAIN_MIN {
            true => SCORE_MAX.min(self.score + 1),
            false => self.score.saturating_sub(1),
        };
        self.spacing = match score == self.score {
            true => SPACING_MAX.min(2 * self.spacing),
            false => SPACING_MIN,
        };
        (self.score, self.periods_since_trial) = (score, 0);
    }
}

impl Period {
    fn new(began: Instant, is_paced: bool, rival: Option<f64>) -> Self {
        Self { began, is_paced, rival, calls: Calls::default() }
    }
}

impl Calls {
    fn and(self, more: Self) -> Self {
        Self { count: self.count + more.count, callers: self.callers | more.callers }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The callers, and their calls in a turn of 200 µs and in one that has been paced.
    type Load = (usize, [usize; 2]);

    const SHORT_OF_PROCESSORS: Load = (64, [10, 30]);
    const QUICK_TO_CALL_AGAIN: Load = (24, [16, 16]);
    const LITTLE_GAIN: Load = (64, [10, 26]);
    const STEADY: Load = (1000, [10, 25]);
    const FEW_APPLICATIONS: Load = (8, [16, 16]);
    const LIGHT: Load = (1000, [1, 2]);

    struct Thread {
        pacer: Pacer,
        now: Instant,
        pause: Duration,
        calls: usize,
        is_busy: bool,
    }

    impl Thread {
        fn new() -> Self {
            let now = Instant::now();
            Self { pacer: Pacer::new(now), now, pause: Duration::ZERO, calls: 0, is_busy: true }
        }

        /// The share of the time in which turns were paced.
        fn serve(&mut self, (callers, calls): Load, seconds: u64) -> f64 {
            let length = Duration::from_secs(seconds);
            let (end, mut paced) = (self.now + length, Duration::ZERO);
            while self.now < end {
                let (turn, is_paced) =
                    (self.pause + Duration::from_micros(200), !self.pause.is_zero());
                assert!(turn <= TURN_INTERVAL);
                self.now += turn;
                paced += turn * u32::from(is_paced);
                for _ in 0..calls[usize::from(is_paced)] {
                    self.calls += 1;
                    // Sixteen threads take sockets in turn.
                    count_call(16 * (self.calls % callers), 1);
                }
                self.pause = self.pacer.pause_after(TURN.take(), self.now, || self.is_busy);
            }
            paced.div_duration_f64(length)
        }
    }

    #[test]
    fn turns_are_paced_only_where_that_gets_more_done() {
        assert!(Thread::new().serve(SHORT_OF_PROCESSORS, 60) > 0.97);
        for load in [QUICK_TO_CALL_AGAIN, LITTLE_GAIN, STEADY] {
            assert!(Thread::new().serve(load, 60) < 0.03, "{load:?}");
        }
    }

    #[test]
    fn with_no_crowd_there_is_not_even_a_trial() {
        for load in [FEW_APPLICATIONS, LIGHT] {
            assert!(Thread::new().serve(load, 10) < f64::EPSILON, "{load:?}");
        }
    }

    #[test]
    fn nor_is_there_one_with_processors_to_spare() {
        let mut thread = Thread { is_busy: false, ..Thread::new() };
        assert!(thread.serve(SHORT_OF_PROCESSORS, 10) < f64::EPSILON);
    }

    #[test]
    fn a_trial_that_runs_into_a_lull_is_not_judged() {
        let now = Instant::now();
        let mut pacer = Pacer { period: Period::new(now, false, Some(1e5)), ..Pacer::new(now) };
        pacer.pause_after(Calls { count: 100, callers: u64::MAX }, now + 10 * PERIOD, || true);
        assert_eq!(pacer.score, 0);
    }

    #[test]
    fn one_odd_trial_does_not_overturn_many() {
        let mut thread = Thread::new();
        thread.serve(SHORT_OF_PROCESSORS, 10);
        thread.pacer.judge(0.5);
        assert!(thread.pacer.is_in_favour());
    }

    #[test]
    fn after_a_lull_another_crowd_is_soon_judged_for_itself() {
        let mut thread = Thread::new();
        thread.serve(SHORT_OF_PROCESSORS, 20);
        thread.serve(LIGHT, 1);
        assert!(thread.serve(STEADY, 1) < 0.4);
    }

    #[test]
    fn a_change_of_load_is_followed_within_three_seconds() {
        let mut thread = Thread::new();
        for (load, is_paced) in [(STEADY, false), (SHORT_OF_PROCESSORS, true)].repeat(2) {
            thread.serve(load, 3);
            assert_eq!(thread.serve(load, 1) > 0.5, is_paced, "{load:?}");
            thread.serve(load, 20);
        }
    }

    #[test]
    fn pacing_ends_with_the_crowd() {
        let mut thread = Thread::new();
        thread.serve(SHORT_OF_PROCESSORS, 20);
        assert!(thread.serve(FEW_APPLICATIONS, 1) < 0.1);
    }
}
