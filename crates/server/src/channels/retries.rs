//! How long a sender waits between attempts.

use std::time::Duration;

use mqi::consts::*;
use objects::Object;

/// The first wait after a partner has gone, which doubles until it reaches SHORTTMR.
const FIRST_WAIT: Duration = Duration::from_millis(250);

/// The attempts since the channel last ran.
#[derive(Default)]
pub(super) struct Retries {
    /// Those before the first that SHORTRTY counts. A partner that is only restarting is then
    /// found in seconds.
    early: u32,
    counted: u32,
}

impl Retries {
    /// The short and the long retries that are left.
    pub(super) fn left(&self, channel: &Object) -> (u32, u32) {
        let [short, long] =
            [MQIACH_SHORT_RETRY, MQIACH_LONG_RETRY].map(|id| channel.int(id) as u32);
        (
            short.saturating_sub(self.counted),
            long.saturating_sub(self.counted.saturating_sub(short)),
        )
    }

    /// The wait before the next attempt, if one is left.
    pub(super) fn next(&mut self, channel: &Object, is_partner_away: bool) -> Option<Duration> {
        let interval = match self.left(channel) {
            (0, 0) => return None,
            (0, _) => MQIACH_LONG_TIMER,
            _ => MQIACH_SHORT_TIMER,
        };
        let wait = Duration::from_secs(channel.int(interval) as u64).max(FIRST_WAIT);
        let early = FIRST_WAIT.saturating_mul(1 << self.early.min(31));
        if is_partner_away && interval == MQIACH_SHORT_TIMER && early < wait {
            self.early += 1;
            return Some(early);
        }
        self.counted = self.counted.saturating_add(1);
        Some(wait)
    }
}

#[cfg(test)]
mod tests {
    use objects::Kind;

    use super::*;

    #[test]
    fn waits_double_up_to_the_short_interval_and_then_run_out() {
        let channel = (Object::new(Kind::Sender, "C").with(MQIACH_SHORT_RETRY, 2))
            .with(MQIACH_SHORT_TIMER, 1)
            .with(MQIACH_LONG_RETRY, 1)
            .with(MQIACH_LONG_TIMER, 9);
        let waits = |is_partner_away| {
            let mut retries = Retries::default();
            std::iter::from_fn(|| retries.next(&channel, is_partner_away))
                .map(|wait| wait.as_millis())
                .collect::<Vec<_>>()
        };
        assert_eq!(waits(true), [250, 500, 1000, 1000, 9000]);
        assert_eq!(waits(false), [1000, 1000, 9000]);
    }
}
