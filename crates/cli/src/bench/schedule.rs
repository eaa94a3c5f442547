//! When a sender sends.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

pub(super) struct Schedule {
    origin: Instant,
    end: Instant,
    /// Of all senders together. They take turns at even intervals.
    rate: Option<u32>,
    senders: u32,
    turn: u64,
    /// By how much the timer was last late, which is no fault of the queue manager's.
    overslept: Duration,
}

impl Schedule {
    pub(super) fn new(origin: Instant, end: Instant, rate: Option<u32>, place: (u32, u32)) -> Self {
        let (sender, senders) = place;
        Self { origin, end, rate, senders, turn: sender.into(), overslept: Duration::ZERO }
    }

    /// Waits for the next turn, and gives the time that its latency counts from. For a sender that
    /// is behind, that is when it should have sent: a stall counts against every turn it held up.
    pub(super) async fn next(&mut self) -> Option<Instant> {
        let now = Instant::now();
        let Some(rate) = self.rate else { return (now < self.end).then_some(now) };
        let due = self.origin + Duration::from_secs(self.turn) / rate;
        self.turn += u64::from(self.senders);
        if now.max(due) >= self.end {
            return None;
        }
        if now < due {
            sleep_until(due).await;
            self.overslept = due.elapsed();
        }
        Some((due + self.overslept).min(Instant::now()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_stall_counts_against_every_turn_that_it_held_up() {
        let (origin, ms) = (Instant::now(), Duration::from_millis);
        let mut schedule = Schedule::new(origin, origin + ms(100), Some(100), (1, 2));
        let mut turns = Vec::new();
        while let Some(began) = schedule.next().await {
            turns.push(((began - origin).as_millis(), began.elapsed().as_millis()));
            if turns.len() == 1 {
                tokio::time::sleep(ms(45)).await;
            }
        }
        assert_eq!(turns, [(10, 0), (30, 25), (50, 5), (70, 0), (90, 0)]);
    }
}
