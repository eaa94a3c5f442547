//! Counts and times what ends while the run is measuring.

use std::time::Duration;

use anyhow::Result;
use hdrhistogram::Histogram;
use parking_lot::Mutex;
use tokio::time::Instant;

const SIGNIFICANT_DIGITS: u8 = 3;

pub(super) struct Meter {
    pub(super) start: Instant,
    pub(super) end: Instant,
    pub(super) latencies_us: Mutex<Histogram<u64>>,
}

impl Meter {
    pub(super) fn new(start: Instant, length: Duration) -> Result<Self> {
        let latencies_us = Mutex::new(Histogram::new(SIGNIFICANT_DIGITS)?);
        Ok(Self { start, end: start + length, latencies_us })
    }

    /// Notes that a trip or a message has just ended.
    pub(super) fn record(&self, began: Instant) -> Result<()> {
        let now = Instant::now();
        if (self.start..self.end).contains(&now) {
            self.latencies_us.lock().record((now - began).as_micros().try_into()?)?;
        }
        Ok(())
    }
}
