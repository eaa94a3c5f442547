//! The one-way messages that a sender has on their way. It bounds the depth of the queues.

use std::collections::HashMap;

use parking_lot::Mutex;
use tokio::{sync::Semaphore, time::Instant};

const MESSAGES_MAX: u32 = 16;

pub(super) struct Window {
    room: Semaphore,
    /// By sequence number, the time that its latency counts from.
    unreceived: Mutex<HashMap<u64, Instant>>,
}

impl Window {
    pub(super) fn new() -> Self {
        Self { room: Semaphore::new(MESSAGES_MAX as usize), unreceived: Mutex::default() }
    }

    pub(super) async fn await_room(&self) {
        self.take_room(1).await;
    }

    /// Nothing can be sent afterwards.
    pub(super) async fn await_all(&self) {
        self.take_room(MESSAGES_MAX).await;
    }

    pub(super) fn sent(&self, sequence: u64, began: Instant) {
        self.unreceived.lock().insert(sequence, began);
    }

    /// `None` if it was never sent, or has been received before.
    pub(super) fn received(&self, sequence: u64) -> Option<Instant> {
        let began = self.unreceived.lock().remove(&sequence)?;
        self.room.add_permits(1);
        Some(began)
    }

    async fn take_room(&self, messages: u32) {
        self.room.acquire_many(messages).await.expect("it is never closed").forget();
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_message_is_awaited_until_it_comes_and_comes_only_once() {
        let (window, now) = (Window::new(), Instant::now());
        window.await_room().now_or_never().unwrap();
        window.sent(7, now);
        assert_eq!(window.await_all().now_or_never(), None);
        assert_eq!([8, 7, 7].map(|sequence| window.received(sequence)), [None, Some(now), None]);
        assert_eq!(window.await_all().now_or_never(), Some(()));
    }
}
