//! The commands that a runner takes, and their way to it through its socket.

use std::{
    fs,
    io::{self, Read, Write},
    net::Shutdown,
    os::unix::{fs::PermissionsExt, net::UnixStream},
    path::Path,
    sync::Arc,
    time::Duration,
};

use client::local::{SOCKET, with_socket_path};
use serde::{Deserialize, Serialize};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::UnixListener,
    time::sleep,
};

use super::{Runner, Status};
use crate::{Error, Host, Problem, Source, file::FILE_BYTES_MAX};

const COMMAND_BYTES_MAX: u64 = 2 * FILE_BYTES_MAX;

/// What a runner can be asked. It travels as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
pub enum Command {
    /// Changes nothing.
    Status,
    /// Enables jobs or endpoints.
    Start {
        /// With none, every job.
        #[serde(default)]
        names: Vec<String>,
    },
    /// Disables jobs or endpoints, once their work in hand is done.
    Stop {
        /// With none, every job.
        #[serde(default)]
        names: Vec<String>,
    },
    /// Makes this the running configuration.
    Apply {
        /// What problems call the text.
        #[serde(default)]
        name: String,
        /// A whole flows file.
        text: String,
    },
    /// Writes the running configuration to the runner's file.
    Save,
}

/// The answer to a [`Command`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    /// Why the command was refused.
    pub error: Option<String>,
    /// Those of a configuration that was to be applied.
    pub problems: Vec<Problem>,
    /// What was done.
    pub changes: Vec<String>,
    /// How things stand afterwards.
    pub status: Status,
}

impl Command {
    /// Has the runner of a file carry this out.
    pub fn send(&self, source: &Source, host: &Host) -> Result<Answer, Error> {
        let folder = source.runner().state_folder(source, host);
        let mut socket = with_socket_path(&folder, |path| UnixStream::connect(path)).map_err(
            |error| match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused => {
                    Error::NotRunning(source.name.clone())
                }
                _ => Error::io(format_args!("reach the runner in {}", folder.display()), error),
            },
        )?;
        let mut exchange = || {
            socket.write_all(&serde_json::to_vec(self)?)?;
            socket.shutdown(Shutdown::Write)?;
            let mut answer = Vec::new();
            socket.read_to_end(&mut answer)?;
            io::Result::Ok(serde_json::from_slice(&answer)?)
        };
        exchange().map_err(|error| Error::io("get an answer from the runner", error))
    }
}

/// The caller holds the folder's lock, so a socket that is there is a dead runner's.
pub(super) fn bind(folder: &Path) -> io::Result<UnixListener> {
    _ = fs::remove_file(folder.join(SOCKET));
    let listener = with_socket_path(folder, |path| UnixListener::bind(path))?;
    fs::set_permissions(folder.join(SOCKET), fs::Permissions::from_mode(0o600))?;
    Ok(listener)
}

pub(super) async fn serve(runner: Arc<Runner>, listener: UnixListener) {
    loop {
        let Ok((mut socket, _)) = listener.accept().await else {
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let runner = Arc::clone(&runner);
        tokio::spawn(async move {
            let mut request = Vec::new();
            (&mut socket).take(COMMAND_BYTES_MAX).read_to_end(&mut request).await?;
            let answer = runner.obey(serde_json::from_slice(&request)?).await;
            socket.write_all(&serde_json::to_vec(&answer)?).await
        });
    }
}
