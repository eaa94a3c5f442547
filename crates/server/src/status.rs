//! How other processes learn a queue manager's state, and ask it to end.

use std::{
    fs,
    io::{self, Write},
    os::unix::net::UnixStream,
    path::Path,
};

use rustix::process::{Pid, Signal, kill_process};
use store::Layout;

use crate::{
    Error,
    availability::{self, shared},
};

/// Holds the last state that the queue manager reported. The lock says whether it still runs.
const STATUS_FILE: &str = "status";

/// What `dspmq` shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum State {
    Starting,
    Running,
    Quiescing,
    /// The process here waits for the lock of a multi-instance queue manager.
    Standby,
    /// The process here follows the active instance of a replicated queue manager.
    Replica,
    /// Another machine, or another data root, has the active instance.
    Elsewhere,
    EndedNormally,
    EndedImmediately,
    EndedPreemptively,
    EndedUnexpectedly,
}

/// How to end a queue manager.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// When its applications have disconnected.
    Quiesce,
    /// Now, backing out what is uncommitted.
    Immediate,
    /// By killing it. The next start recovers from the log.
    Preemptive,
}

const WORDS: [(State, &str); 7] = [
    (State::Replica, "replica"),
    (State::Starting, "starting"),
    (State::Running, "running"),
    (State::Quiescing, "quiescing"),
    (State::EndedNormally, "ended normally"),
    (State::EndedImmediately, "ended immediately"),
    (State::EndedPreemptively, "ended preemptively"),
];

impl State {
    /// Whether a process of this data root has the queue manager.
    pub fn is_alive(self) -> bool {
        matches!(
            self,
            Self::Starting | Self::Running | Self::Quiescing | Self::Standby | Self::Replica
        )
    }
}

/// The state of the queue manager whose data is at `layout`.
pub fn state(layout: &Layout) -> Result<State, Error> {
    // In this order, one that ends in between is never taken to have ended unexpectedly.
    reported_state(layout, store::is_locked(layout)?)
}

/// As [`state`], for the instance of one data root. `public_dir` has its socket.
pub fn instance_state(
    layout: &Layout,
    data_root: &Path,
    public_dir: &Path,
) -> Result<State, Error> {
    let is_here = availability::is_running_here(public_dir);
    Ok(match shared::active(layout)? {
        Some(active) if active.is_in(data_root) => state(layout)?,
        _ if is_here && shared::standby(layout)?.is_some_and(|it| it.is_in(data_root)) => {
            State::Standby
        }
        Some(_) => State::Elsewhere,
        // A replica has no lock while it restarts, or waits to be rebuilt.
        None if is_here => reported_state(layout, true)?,
        None => state(layout)?,
    })
}

fn reported_state(layout: &Layout, alive: bool) -> Result<State, Error> {
    let path = layout.data_dir.join(STATUS_FILE);
    let reported = match fs::read_to_string(&path) {
        Ok(text) => WORDS.iter().find(|(_, word)| *word == text.trim()).map(|&(state, _)| state),
        // As IBM shows one that has never run.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Some(State::EndedImmediately),
        Err(error) => return Err(Error::file("read", path)(error)),
    };
    Ok(match reported {
        Some(state) if state.is_alive() == alive => state,
        _ if alive => State::Starting,
        _ => State::EndedUnexpectedly,
    })
}

/// Asks an active instance that never had to wait.
fn request_end(layout: &Layout, ending: Ending) -> Result<(), Error> {
    // The kernel names the process behind the socket, so a stale file can never misdirect a signal.
    let process = client::local::with_socket_path(&layout.data_dir, |path| {
        Ok(rustix::net::sockopt::socket_peercred(UnixStream::connect(path)?)?.pid)
    });
    let process = process.map_err(Error::file("reach the queue manager in", &layout.data_dir))?;
    if ending == Ending::Preemptive {
        report(layout, State::EndedPreemptively);
    }
    signal(process, ending)
}

/// Asks the instance of one data root to end, and returns without waiting for it.
pub fn request_instance_end(
    layout: &Layout,
    public_dir: &Path,
    state: State,
    ending: Ending,
) -> Result<(), Error> {
    let Some(process) = availability::process_id(public_dir) else {
        return request_end(layout, ending);
    };
    if ending == Ending::Preemptive && state != State::Standby {
        report(layout, State::EndedPreemptively);
    }
    signal(process, ending)
}

fn signal(process: Pid, ending: Ending) -> Result<(), Error> {
    let signal = match ending {
        Ending::Quiesce => Signal::USR1,
        Ending::Immediate => Signal::USR2,
        Ending::Preemptive => Signal::KILL,
    };
    kill_process(process, signal)
        .map_err(|errno| Error::system("signal the queue manager")(errno.into()))
}

/// Replaces the file in one step. A full disk has no room for that, and the commands still need to
/// know the state, so then the file is overwritten where it lies. Every word is padded to one length.
pub(crate) fn report(layout: &Layout, state: State) {
    let word = WORDS.iter().find(|(named, _)| *named == state).map_or("", |&(_, word)| word);
    let path = layout.data_dir.join(STATUS_FILE);
    let draft = path.with_extension("new");
    let line = format!("{word:31}\n");
    _ = (fs::write(&draft, &line).and_then(|()| fs::rename(draft, &path)))
        .or_else(|_| fs::File::options().write(true).open(&path)?.write_all(line.as_bytes()));
}
