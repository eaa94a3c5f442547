//! Which queue manager to connect to, and how to reach it.

use std::{fmt, path::PathBuf};

use mqi::Reason;
use tokio::net::{TcpStream, UnixStream};

use crate::{
    error::Failure,
    link::Socket,
    local::{self, SocketPath},
};

/// A queue manager, and the way to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// One on this machine, through its Unix socket.
    Local {
        /// The queue manager's data folder.
        data_dir: PathBuf,
    },
    /// One that has a listener.
    Tcp {
        /// `host:port`.
        address: String,
        /// A server-connection channel.
        channel: String,
        /// The name that the queue manager must have; empty or `*` for any.
        queue_manager: String,
    },
}

impl Target {
    /// The channel and the queue manager to ask for.
    pub(crate) fn names(&self) -> (&str, &str) {
        match self {
            Self::Local { .. } => (local::CHANNEL, ""),
            Self::Tcp { channel, queue_manager, .. } => (channel, queue_manager),
        }
    }

    pub(crate) async fn open(&self) -> Result<Box<dyn Socket>, Failure> {
        match self {
            Self::Local { data_dir } => {
                let failure = |error| Failure::caused(Reason::Q_MGR_NOT_AVAILABLE, error);
                let socket = SocketPath::new(data_dir).map_err(failure)?;
                Ok(Box::new(UnixStream::connect(&socket.path).await.map_err(failure)?))
            }
            Self::Tcp { address, .. } => {
                let failure = |error| Failure::caused(Reason::HOST_NOT_AVAILABLE, error);
                let stream = TcpStream::connect(address).await.map_err(failure)?;
                stream.set_nodelay(true).map_err(failure)?;
                Ok(Box::new(stream))
            }
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local { data_dir } => {
                write!(formatter, "the queue manager in {}", data_dir.display())
            }
            Self::Tcp { address, channel, .. } => {
                write!(formatter, "channel {channel} at {address}")
            }
        }
    }
}
