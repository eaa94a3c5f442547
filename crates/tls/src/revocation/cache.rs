//! Answers, kept for a while. Callers that want the same one share a single request.

use std::{collections::HashMap, hash::Hash, sync::Arc, time::Duration};

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::Instant;

/// However long an answer says that it holds, a revocation is noticed within this.
const LIFE_MAX: Duration = Duration::from_secs(300);
/// So that those who waited for a request that failed do not each make it again.
const FAILURE_LIFE: Duration = Duration::from_secs(2);

/// An answer and the end of its validity, if it has one; or why there is none.
pub(super) type Fetched<V> = Result<(V, Option<Timestamp>), String>;

type Slot<V> = Arc<tokio::sync::Mutex<Option<(Instant, Result<V, String>)>>>;

pub(super) struct Cache<K, V> {
    slots: Mutex<HashMap<K, Slot<V>>>,
    capacity: usize,
}

impl<K: Eq + Hash, V: Clone> Cache<K, V> {
    pub(super) fn new(capacity: usize) -> Self {
        Self { slots: Mutex::default(), capacity }
    }

    /// Runs `fetch` only if no answer is at hand.
    pub(super) async fn get(
        &self,
        key: K,
        fetch: impl Future<Output = Fetched<V>>,
    ) -> Result<V, String> {
        let slot = self.slot(key);
        let mut slot = slot.lock().await;
        if let Some((_, kept)) = slot.as_ref().filter(|(end, _)| Instant::now() < *end) {
            return kept.clone();
        }
        let fetched = fetch.await;
        let life = match &fetched {
            Ok((_, None)) => LIFE_MAX,
            Ok((_, Some(end))) => Duration::try_from(end.duration_since(Timestamp::now()))
                .map_or(FAILURE_LIFE, |left| left.min(LIFE_MAX)),
            Err(_) => FAILURE_LIFE,
        };
        slot.insert((Instant::now() + life, fetched.map(|(value, _)| value))).1.clone()
    }

    pub(super) fn clear(&self) {
        self.slots.lock().clear();
    }

    fn slot(&self, key: K) -> Slot<V> {
        let mut slots = self.slots.lock();
        if slots.len() >= self.capacity && !slots.contains_key(&key) {
            // Half of them go, whichever come first.
            let mut keep = true;
            slots.retain(|_, _| {
                keep = !keep;
                keep
            });
        }
        Arc::clone(slots.entry(key).or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn it_keeps_no_more_than_its_capacity_and_nothing_past_its_end() {
        let cache = Cache::new(4);
        for key in 0..20 {
            cache.get(key, async { Ok((key, None)) }).await.unwrap();
            assert!(cache.slots.lock().len() <= 4);
        }
        assert_eq!(cache.get(19, async { Ok((0, None)) }).await, Ok(19));

        let brief = Duration::from_millis(200);
        cache.get(50, async { Ok((1, Some(Timestamp::now() + brief))) }).await.unwrap();
        tokio::time::sleep(2 * brief).await;
        assert_eq!(cache.get(50, async { Ok((2, None)) }).await, Ok(2));
    }
}
