//! Who may do what. Applications, commands and local callers all pass these checks.
//!
//! A right is checked when a handle is opened, so a change to it affects only later opens.

mod checks;
pub mod profile;
mod records;
mod rights;

use std::sync::Arc;

pub(crate) use records::Authorities;
pub use rights::Rights;

use crate::Identity;

/// What the owner of the data is called, whatever the account's name. This user, and the members of
/// the group of the same name, have every right.
pub const ADMINISTRATOR: &str = "mqm";

/// A user, and the groups that it was in when it connected.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Principal {
    /// The user.
    pub user: String,
    /// Its groups.
    pub groups: Vec<String>,
}

/// A call or a command that lacked a right.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// Who was calling.
    pub caller: Arc<Identity>,
    /// The user who lacked the right: the caller's own, or an alternate.
    pub user: String,
    /// `MQOT_*`.
    pub object_type: i32,
    /// The narrowest profile that would cover the object.
    pub profile: String,
    /// For a topic, its string.
    pub topic: Option<String>,
    /// What was lacking.
    pub missing: Rights,
}

impl Principal {
    /// The one with every right.
    pub fn administrator() -> Self {
        Self { user: ADMINISTRATOR.to_owned(), groups: Vec::new() }
    }

    /// Whether it has every right.
    pub fn is_privileged(&self) -> bool {
        self.user == ADMINISTRATOR || self.groups.iter().any(|group| group == ADMINISTRATOR)
    }
}
