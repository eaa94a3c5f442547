//! The short way to say where a queue manager is.

use std::{fmt, path::PathBuf};

use crate::Settings;

/// A queue manager, and the way to it. [`Settings`] can say more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// One on this machine, through its Unix socket.
    Local {
        /// The queue manager's data folder.
        data_dir: PathBuf,
    },
    /// One that has a listener, on a socket that is not shared.
    Tcp {
        /// `host:port`, or anything else that [`Settings::hosts`] takes.
        address: String,
        /// A server-connection channel.
        channel: String,
        /// The name that the queue manager must have; empty or `*` for any.
        queue_manager: String,
    },
}

impl From<&Target> for Settings {
    fn from(target: &Target) -> Self {
        match target {
            Target::Local { data_dir } => Self::local(data_dir),
            Target::Tcp { address, channel, queue_manager } => Self::hosts(address)
                .channel(channel)
                .queue_manager(queue_manager)
                .sharing_conversations(0),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Settings::from(self).fmt(formatter)
    }
}
