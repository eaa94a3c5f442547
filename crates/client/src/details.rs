//! What a connection has reached.

use std::time::Duration;

use mqi::Id;

use crate::Reconnect;

/// Where a connection is, and the terms that were agreed. A reconnection may change any of it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Details {
    /// The queue manager's name.
    pub queue_manager: String,
    /// Its QMID, which no other queue manager has.
    pub queue_manager_id: String,
    /// `host(port)`, or the data folder of a local connection.
    pub address: String,
    /// The channel.
    pub channel: String,
    /// What `DISPLAY CONN` knows the connection by.
    pub connection_id: Id,
    /// The tag that was given or generated, or zeros.
    pub connection_tag: [u8; 128],
    /// The most data that the channel carries in one message.
    pub message_bytes_max: usize,
    /// The heartbeat interval.
    pub heartbeat: Option<Duration>,
    /// The most connections that may share the socket; 0 with the protocol that has no sharing.
    pub sharing_conversations: u32,
    /// The application's character set.
    pub ccsid: i32,
    /// The level of the protocol.
    pub protocol_level: u8,
    /// Whether the socket is under TLS.
    pub uses_tls: bool,
    /// What happens after a break. It is never `Default`.
    pub reconnect: Reconnect,
}
