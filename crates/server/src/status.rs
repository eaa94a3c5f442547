//! How other processes learn a queue manager's state, and ask it to end.

use std::{
    fs,
    io::{self, Write},
    os::unix::net::UnixStream,
};

use rustix::process::{Signal, kill_process};
use store::Layout;

use crate::Error;

/// Holds the last state that the queue manager reported. The lock says whether it still runs.
const STATUS_FILE: &str = "status";

/// What `dspmq` shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum State {
    Starting,
    Running,
    Quiescing,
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

const WORDS: [(State, &str); 6] = [
    (State::Starting, "starting"),
    (State::Running, "running"),
    (State::Quiescing, "quiescing"),
    (State::EndedNormally, "ended normally"),
    (State::EndedImmediately, "ended immediately"),
    (State::EndedPreemptively, "ended preemptively"),
];

impl State {
    fn is_alive(self) -> bool {
        matches!(self, Self::Starting | Self::Running | Self::Quiescing)
    }
}

/// The state of the queue manager whose data is at `layout`.
pub fn state(layout: &Layout) -> Result<State, Error> {
    // In this order, one that ends in between is never taken to have ended unexpectedly.
    let alive = store::is_locked(layout)?;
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

/// Asks a running queue manager to end, and returns without waiting for it.
pub fn request_end(layout: &Layout, ending: Ending) -> Result<(), Error> {
    // The kernel names the process behind the socket, so a stale file can never misdirect a signal.
    let process = client::local::with_socket_path(&layout.data_dir, |path| {
        Ok(rustix::net::sockopt::socket_peercred(UnixStream::connect(path)?)?.pid)
    });
    let process = process.map_err(Error::file("reach the queue manager in", &layout.data_dir))?;
    let signal = match ending {
        Ending::Quiesce => Signal::USR1,
        Ending::Immediate => Signal::USR2,
        Ending::Preemptive => Signal::KILL,
    };
    if ending == Ending::Preemptive {
        report(layout, State::EndedPreemptively);
    }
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
