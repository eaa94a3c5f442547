//! `[runner]`: the settings of the process as a whole.

use std::{
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
    time::Duration,
};

use super::remote::Control;
use crate::{Host, Source, file::Table, http::read_address, passwords::Passwords};

/// In the data root, for the runners whose files name no folder.
pub(crate) const STATE_FOLDERS: &str = "flows";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RunnerDefinition {
    state: Option<PathBuf>,
    pub(crate) passwords: Passwords,
    pub(super) stop_timeout: Duration,
    pub(super) metrics: Option<SocketAddr>,
    pub(super) control: Option<Control>,
}

impl RunnerDefinition {
    pub(crate) fn read(table: Table<'_>) -> Self {
        let stop_timeout = table.get("stop_timeout").seconds(0.0..=86_400.0);
        Self {
            metrics: read_address(table.get("metrics"), Ipv4Addr::LOCALHOST),
            control: table.get("control").table().and_then(Control::read),
            state: table.get("state").path(),
            passwords: Passwords { file: table.get("passwords").path() },
            stop_timeout: stop_timeout.unwrap_or(Self::default().stop_timeout),
        }
    }

    /// The folder for logs, journals and the socket for commands. Each file has its own.
    pub(crate) fn state_folder(&self, source: &Source, host: &Host) -> PathBuf {
        self.state.clone().unwrap_or_else(|| {
            let digest = openssl::sha::sha256(source.path.as_os_str().as_encoded_bytes());
            let stem = source.path.file_stem().unwrap_or_default().to_string_lossy();
            host.data_root.join(STATE_FOLDERS).join(format!("{stem}-{}", hex::encode(&digest[..6])))
        })
    }
}

impl Default for RunnerDefinition {
    fn default() -> Self {
        Self {
            metrics: None,
            control: None,
            state: None,
            passwords: Passwords::default(),
            stop_timeout: Duration::from_secs(90),
        }
    }
}
