//! Runs this program anew in the same process, with the same arguments.
//!
//! The instance's socket is passed on as standard input. So the instance never seems to have ended,
//! and a command that calls meanwhile is answered a moment later.

use std::{
    env, io,
    os::{
        fd::{AsFd, OwnedFd},
        unix::{net::UnixListener, process::CommandExt},
    },
    process::Command,
};

use super::desk::SOCKET;
use crate::Error;

pub(super) struct Restart(Command);

impl Restart {
    /// The program's path is taken now, since an upgrade may replace the file.
    pub(super) fn prepare(socket: &UnixListener) -> Result<Self, Error> {
        let prepared = env::current_exe().and_then(|program| {
            let (mut command, mut arguments) = (Command::new(program), env::args_os());
            command.arg0(arguments.next().unwrap_or_default()).args(arguments);
            command.stdin(OwnedFd::from(socket.try_clone()?));
            Ok(Self(command))
        });
        prepared.map_err(Error::system("prepare for a restart"))
    }

    /// Returns only if it fails.
    pub(super) fn run(mut self) -> io::Error {
        self.0.exec()
    }
}

/// Whether this process is a replicated instance that has restarted itself.
pub fn is_restart() -> bool {
    inherited_socket().is_some()
}

pub(super) fn inherited_socket() -> Option<UnixListener> {
    let socket = UnixListener::from(io::stdin().as_fd().try_clone_to_owned().ok()?);
    socket.local_addr().ok()?.as_pathname()?.ends_with(SOCKET).then_some(socket)
}
