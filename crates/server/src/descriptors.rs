//! Keeps sockets from taking the file descriptors that the store, the error log and logins need.
//!
//! Linux gives out the lowest number that is free. So no count is kept: a socket whose number is
//! near the limit is closed at once, which leaves those numbers to files.

use std::os::fd::{AsFd, AsRawFd};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::security::Denial;

/// Every thread that opens files holds a few at most.
const RESERVE_MAX: u64 = 256;

/// What a socket is for, which decides how near the limit it may come.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    /// To wait for its turn to log in.
    Waiting,
    Ordinary,
    /// For the owner of the data, who must be able to see what is wrong.
    Owner,
}

/// No descriptor can be spared for a socket.
#[derive(Debug, thiserror::Error)]
#[error("nearly all of the process's {limit} file descriptors are in use")]
pub(crate) struct Exhausted {
    limit: u64,
}

/// The usual soft limit of 1024 descriptors is too few for a server. Failing to raise it is no
/// reason not to start.
pub(crate) fn raise_limit() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
}

/// Whether a new socket may stay open. The limit is read each time, since `prlimit` can change it.
pub(crate) fn check(socket: impl AsFd, purpose: Purpose) -> Result<(), Exhausted> {
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let reserve = (limit / 4).min(RESERVE_MAX);
    let left_to_others = match purpose {
        Purpose::Waiting => limit / 2,
        Purpose::Ordinary => reserve,
        Purpose::Owner => reserve * 3 / 4,
    };
    let number = socket.as_fd().as_raw_fd() as u64;
    if number < limit - left_to_others { Ok(()) } else { Err(Exhausted { limit }) }
}

impl From<Exhausted> for Denial {
    fn from(exhausted: Exhausted) -> Self {
        Self::new("AMQ9513E", exhausted).advise(format_args!(
            "Raise the limit, with LimitNOFILE in systemd, --ulimit nofile for a container or \
             `ulimit -n`, or at once with `prlimit --pid {} --nofile=NUMBER`.",
            std::process::id()
        ))
    }
}
