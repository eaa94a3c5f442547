//! Turns an endpoint's definition into the client's settings.

use std::fmt;

use client::{
    Settings,
    discovery::{Configuration, Environment},
};

use super::{EndpointDefinition, Way};
use crate::{Host, passwords::Passwords};

/// What a connection is to carry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cargo {
    Messages,
    Files,
}

impl Cargo {
    /// Unless `maximum_message_size` is given: DataPower's default, or whatever the channel carries.
    fn bytes_max(self) -> usize {
        match self {
            Self::Messages => 1 << 20,
            Self::Files => mqi::MESSAGE_BYTES_MAX,
        }
    }
}

impl EndpointDefinition {
    /// They make one attempt to connect. Passwords and `mqclient.ini` are read now.
    pub(crate) fn settings(
        &self,
        host: &Host,
        passwords: &Passwords,
        cargo: Cargo,
    ) -> Result<Settings, String> {
        let configuration =
            || Configuration::load(&Environment::current()).map_err(|error| error.to_string());
        let mut it = match &self.way {
            Way::Local(name) => Settings::local((host.find_local)(name)?),
            Way::Folder(folder) => Settings::local(folder),
            Way::Hosts(_) => Settings::hosts(self.way.to_string()).configuration(configuration()?),
            Way::Table(None) => Settings::discover(configuration()?),
            Way::Table(table) => Settings::discover(Configuration {
                table: table.clone(),
                server: None,
                ..configuration()?
            }),
        };
        it = (it.message_bytes_max(self.message_bytes_max.unwrap_or(cargo.bytes_max())))
            .sharing_conversations(self.conversations)
            .ccsid(self.ccsid)
            .oldest_structures(self.has_oldest_structures)
            .reconnect(self.reconnect);
        it = self.queue_manager.iter().fold(it, Settings::queue_manager);
        it = self.channel.iter().fold(it, Settings::channel);
        it = self.heartbeat.into_iter().fold(it, Settings::heartbeat);
        it = self.local_address.iter().fold(it, Settings::local_address);
        it = self.password_protection.into_iter().fold(it, Settings::password_protection);
        self.tls.apply(self.identity.apply(it, passwords)?, passwords)
    }
}

impl fmt::Display for Way {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(name) => write!(formatter, "local {name}"),
            Self::Folder(folder) => write!(formatter, "local {}", folder.display()),
            Self::Hosts(addresses) => {
                let addresses: Vec<_> = addresses.iter().map(ToString::to_string).collect();
                formatter.write_str(&addresses.join(","))
            }
            Self::Table(Some(table)) => write!(formatter, "channel table {table}"),
            Self::Table(None) => formatter.write_str("the environment's channels"),
        }
    }
}
