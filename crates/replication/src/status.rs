//! The state of a group, as one instance sees it.

use borsh::{BorshDeserialize, BorshSerialize};

/// What an instance does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum Role {
    /// It leads, and accepts applications.
    Active,
    /// It follows the active instance.
    Replica,
    /// It is not in touch with an active instance.
    #[default]
    Unknown,
}

/// The state of one instance.
#[derive(Clone, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct InstanceStatus {
    /// Its name.
    pub name: String,
    /// Where it is reached.
    pub address: String,
    /// What it does.
    pub role: Role,
    /// Whether it could take over now.
    pub is_in_sync: bool,
    /// Whether it answers the instance that gave this status.
    pub is_connected: bool,
    /// How much of the active instance's log it lacks, if that is known.
    pub backlog_bytes: Option<u64>,
}

/// The state of a group. The active instance's is exact, and a replica's is a moment older.
#[derive(Clone, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct GroupStatus {
    /// The name of the instance that gave it.
    pub local: String,
    /// The number of the last election that this instance knows of.
    pub term: u64,
    /// The index of the last entry that it knows a majority to have.
    pub committed: u64,
    /// Every instance, this one too.
    pub instances: Vec<InstanceStatus>,
}

impl GroupStatus {
    /// The instance that gave it.
    pub fn own(&self) -> Option<&InstanceStatus> {
        self.instances.iter().find(|instance| instance.name == self.local)
    }

    /// The instance that accepts applications.
    pub fn active(&self) -> Option<&InstanceStatus> {
        self.instances.iter().find(|instance| instance.role == Role::Active)
    }

    /// How many instances are in sync.
    pub fn in_sync(&self) -> usize {
        self.instances.iter().filter(|instance| instance.is_in_sync).count()
    }
}
