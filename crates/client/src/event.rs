//! What happens to a connection outside its calls.

use std::{fmt, sync::Arc, time::Duration};

use mqi::Reason;

use crate::Error;

/// News of a connection, for [`Settings::on_event`](crate::Settings::on_event).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A uniform cluster has asked the application to move. [`Reconnecting`](Self::Reconnecting)
    /// follows, and [`Reconnected`](Self::Reconnected) says where it arrived.
    Moving {
        /// Where it was asked to go.
        queue_manager: String,
        /// Whether a transaction was open, and is backed out. Its next call fails with 2003.
        is_backed_out: bool,
    },
    /// The connection broke, and is being made again.
    Reconnecting(Error),
    /// An attempt to connect or reconnect failed, and another will follow.
    Retrying {
        /// Why it failed.
        error: Error,
        /// How many attempts have failed so far.
        attempts: u32,
        /// The time until the next.
        delay: Duration,
        /// How many equal errors the reporting interval has held back since the last event.
        held_back: u32,
    },
    /// The connection works again, and its handles are open.
    Reconnected {
        /// The queue manager that it has reached.
        queue_manager: String,
    },
    /// The connection is broken for good.
    Lost(Error),
    /// The queue manager (2161) or the channel (2202) is stopping, and wants applications to end.
    Quiescing(Reason),
    /// The connection goes on in spite of this, such as a revocation check that got no answer.
    Warning(String),
}

type Callback = dyn Fn(&Event) + Send + Sync;

#[derive(Clone, Default)]
pub(crate) struct Listener(pub(crate) Option<Arc<Callback>>);

impl Listener {
    pub(crate) fn tell(&self, event: Event) {
        if let Some(listener) = &self.0 {
            listener(&event);
        }
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if self.0.is_some() { "Some(..)" } else { "None" })
    }
}
