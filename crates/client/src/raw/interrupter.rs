//! Ends a wait from another thread.

use std::sync::Arc;

use tokio::sync::watch;

/// Ends one [`get_any`](super::AsyncConnection::get_any): the one that waits now, or else the next.
/// Its clones are the same interrupter.
#[derive(Clone, Debug, Default)]
pub struct Interrupter(Arc<watch::Sender<bool>>);

impl Interrupter {
    /// One that has not been used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Interrupts. It does not block, and any thread may call it.
    pub fn interrupt(&self) {
        self.0.send_replace(true);
    }

    /// Takes back an interruption that no wait has met yet, and returns whether there was one.
    pub fn take(&self) -> bool {
        self.0.send_replace(false)
    }

    pub(crate) fn is_raised(&self) -> bool {
        *self.0.borrow()
    }

    pub(crate) async fn raised(&self) {
        _ = self.0.subscribe().wait_for(|&is_raised| is_raised).await.is_ok();
    }
}
