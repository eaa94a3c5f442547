//! What an instance is told of itself and its group.

use std::time::Duration;

use store::{Layout, LogSettings};

/// One instance of the group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instance {
    /// Its name, which no other instance has.
    pub name: String,
    /// Where the [`Host`](crate::Host) reaches it.
    pub address: String,
}

/// What an instance is told of itself and its group.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Instances of other queue managers are refused.
    pub queue_manager: String,
    /// This instance's name.
    pub name: String,
    /// Every instance, this one too. While it leads, it makes these the group's members.
    pub instances: Vec<Instance>,
    /// The store's folders.
    pub layout: Layout,
    /// The size of its log.
    pub log: LogSettings,
    /// How often the leader shows that it is alive. At most an eighth of `timeout`.
    pub heartbeat: Duration,
    /// After this much silence from the leader, another is elected.
    pub timeout: Duration,
    /// The most log that is kept for an instance that is away. Beyond it, that one is sent a copy.
    pub retained_bytes: u64,
    /// How much of the log that has been applied stays in memory, for instances that are behind.
    pub cached_bytes: u64,
}

impl Settings {
    /// The usual `heartbeat`.
    pub const HEARTBEAT: Duration = Duration::from_millis(100);
    /// The usual `timeout`.
    pub const TIMEOUT: Duration = Duration::from_secs(2);
    /// The usual `retained_bytes`.
    pub const RETAINED_BYTES: u64 = 256 << 20;
    /// The usual `cached_bytes`.
    pub const CACHED_BYTES: u64 = 4 << 20;

    pub(crate) fn others(&self) -> impl Iterator<Item = &Instance> {
        self.instances.iter().filter(|instance| instance.name != self.name)
    }

    pub(crate) fn address_of(&self, name: &str) -> Option<&str> {
        let instance = self.instances.iter().find(|instance| instance.name == name)?;
        Some(&instance.address)
    }
}
