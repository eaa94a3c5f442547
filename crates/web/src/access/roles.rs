//! IBM's three roles, and who has each.

use std::fmt;

use engine::Principal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Admin,
    Reader,
    User,
}

/// Who has each role, beside the members of the group that is named for it. A privileged user has
/// MQWebAdmin and MQWebUser.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// MQWebAdmin.
    pub admins: Holders,
    /// MQWebAdminRO.
    pub readers: Holders,
    /// MQWebUser.
    pub users: Holders,
}

/// Users by name, and groups as `@name`.
#[derive(Clone, Debug, Default)]
pub struct Holders(pub Vec<String>);

impl Role {
    /// Its key in the `Web` stanza.
    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Admin => "Admins",
            Self::Reader => "Readers",
            Self::User => "Users",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Admin => "MQWebAdmin",
            Self::Reader => "MQWebAdminRO",
            Self::User => "MQWebUser",
        })
    }
}

impl Roles {
    pub(crate) fn of(&self, who: &Principal) -> Vec<Role> {
        let all =
            [(Role::Admin, &self.admins), (Role::Reader, &self.readers), (Role::User, &self.users)];
        let has = |(role, holders): &(Role, &Holders)| {
            holders.include(who)
                || who.groups.contains(&role.to_string())
                || *role != Role::Reader && who.is_privileged()
        };
        all.into_iter().filter(has).map(|(role, _)| role).collect()
    }
}

impl Holders {
    fn include(&self, who: &Principal) -> bool {
        self.0.iter().any(|name| match name.strip_prefix('@') {
            Some(group) => who.groups.iter().any(|own| own == group),
            None => *name == who.user,
        })
    }
}
