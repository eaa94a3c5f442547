//! Makes many connections to one queue manager.

use anyhow::{Result, ensure};
use client::{Connection, Reconnect, Settings};

use crate::{access::Access, root::Root};

const APPLICATION: &str = "quaymaster bench";

pub(super) struct Connector {
    settings: Settings,
    queue_manager: String,
}

impl Connector {
    /// Connects once as any command does, which explains a failure and gives each warning once.
    pub(super) fn find(
        root: &Root,
        access: &Access,
        name: Option<&str>,
        message_bytes: usize,
    ) -> Result<Self> {
        let login = access.login()?;
        let first = access.connect_as(login.clone(), root, name, APPLICATION)?;
        let (queue_manager, limit) = (first.queue_manager().to_owned(), first.message_bytes_max());
        first.disconnect()?;
        ensure!(
            message_bytes <= limit,
            "the channel carries at most {limit} bytes. Raise MAXMSGL at both of its ends"
        );
        let settings = match access.client {
            true => Settings::from_environment()?.queue_manager(name.unwrap_or_default()),
            false => Settings::local(root.choose(name)?.socket_dir()),
        };
        let settings = login.into_iter().fold(settings, Settings::login);
        let settings = settings.application_name(APPLICATION).reconnect(Reconnect::Disabled);
        Ok(Self { settings: settings.sharing_conversations(1), queue_manager })
    }

    /// Each has a socket of its own.
    pub(super) async fn connect(&self) -> Result<Connection> {
        let connection = self.settings.connect().await?;
        ensure!(
            connection.queue_manager() == self.queue_manager,
            "connections reach both {} and {}. Choose one with -m",
            self.queue_manager,
            connection.queue_manager()
        );
        Ok(connection)
    }
}
