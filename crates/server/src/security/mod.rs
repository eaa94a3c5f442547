//! Who may come in and as whom, and the record of those who were turned away.

mod events;
mod login;
mod partners;
mod refusals;
mod remedies;
mod strangers;
pub(crate) mod tls;

use std::{fs, os::unix::fs::MetadataExt, sync::OnceLock};

use ::login::Directory;
use engine::{ADMINISTRATOR, Principal};
use nix::unistd::{Uid, User};
use objects::Object;
use tokio::runtime::Handle;

pub use self::refusals::Refusal;
pub(crate) use self::{
    events::Visitor,
    login::{Admitted, Attempt, Certificate, Offer, log_in, log_in_to_web, user_of_web},
    partners::{admit_partner, own_user},
    refusals::{Denial, Refusals},
    remedies::{blocked_address, other_case},
    strangers::Stranger,
};
use crate::{Config, Error};

/// What `qm.ini` says about security.
#[derive(Clone, Debug, Default)]
pub struct SecuritySettings {
    /// `PasswordProtection=optional`: any peer may send its password without TLS.
    pub clear_passwords: bool,
    /// A further remedy for a caller whose address is blocked, or whose password came scrambled.
    pub advice_for_strangers: Option<String>,
    /// `MaxChannels`: the most sockets on all channels together.
    pub channels_max: Option<usize>,
    /// Whose tokens, and which LDAP servers, are trusted.
    pub logins: ::login::Settings,
    /// The `SSL` stanza.
    pub tls: tls::TlsSettings,
}

pub(crate) struct Security {
    pub(crate) settings: SecuritySettings,
    pub(crate) directory: Directory,
    pub(crate) tls: tls::Tls,
    pub(crate) refusals: Refusals,
    pub(crate) strangers: strangers::Strangers,
    /// Logins have threads of their own, so that a slow one holds up no socket and no disk read.
    pub(crate) runtime: OnceLock<Handle>,
    /// The account that owns the data.
    owner: Option<String>,
}

impl Security {
    pub(crate) fn new(config: &Config) -> Result<Self, Error> {
        let data_dir = &config.layout.data_dir;
        let owner = fs::metadata(data_dir).map_err(Error::file("read", data_dir))?.uid();
        Ok(Self {
            settings: config.security.clone(),
            directory: Directory::new(data_dir, config.security.logins.clone()),
            tls: tls::Tls::new(config.security.tls.clone(), data_dir.clone()),
            refusals: Refusals::default(),
            strangers: Default::default(),
            runtime: OnceLock::new(),
            owner: User::from_uid(Uid::from_raw(owner)).ok().flatten().map(|owner| owner.name),
        })
    }

    /// The user that an application asks to act as.
    pub(crate) fn alternate(&self, user: &str) -> Principal {
        self.principal(user.to_owned(), self.directory.local_groups(user))
    }

    /// A user with the groups that CONNAUTH's source gives it. This blocks.
    pub(crate) fn look_up(
        &self,
        passwords: Option<&Object>,
        user: &str,
    ) -> Result<Principal, String> {
        let groups = self.runtime().block_on(self.directory.groups(passwords, user));
        Ok(self.principal(user.to_owned(), groups.map_err(|refused| refused.cause)?))
    }

    pub(crate) fn runtime(&self) -> &Handle {
        self.runtime.get().expect("it starts before any socket or command")
    }

    /// The owner of the data is privileged, whatever its account is called.
    fn principal(&self, user: String, mut groups: Vec<String>) -> Principal {
        if self.owner.as_ref() == Some(&user) {
            groups.push(ADMINISTRATOR.to_owned());
        }
        Principal { user, groups }
    }
}
