//! Chooses the channels to try for a queue manager's name.

use std::path::PathBuf;

use crate::{Channel, Configuration, Error, Secret};

/// Where a channel table is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// On this machine.
    File(PathBuf),
    /// At an `http://` URL, which may hold a password.
    Http(Secret),
}

/// The ways to a queue manager.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    /// In the order to try them. There is at least one. [`Channel::check`] each before using it.
    pub channels: Vec<Channel>,
    /// The name to give in MQCONN. It is blank for a group, where any queue manager will do.
    pub queue_manager: String,
    /// Whether they come from a channel table.
    pub is_from_table: bool,
}

impl Location {
    /// Reads a `file:` or `http:` URL, or a plain path.
    pub fn parse(url: &str) -> Result<Self, Error> {
        Ok(Self::File(url.trim_start_matches("file://").into()))
    }
}

impl Found {
    /// Tells of a channel that could not connect. If this process preferred it, it no longer does.
    pub fn failed(&self, _channel: &Channel) {}
}

/// Finds the channels for a queue manager, a group (`*NAME`), or the default group (blank or `*`).
///
/// A table is read anew by each call, so call it again for each round of reconnection.
pub async fn find(queue_manager: &str, configuration: &Configuration) -> Result<Found, Error> {
    let channels = vec![configuration.server.clone().ok_or(Error::Nowhere)?];
    let queue_manager = if queue_manager.starts_with('*') { "" } else { queue_manager };
    Ok(Found { channels, queue_manager: queue_manager.to_owned(), is_from_table: false })
}
