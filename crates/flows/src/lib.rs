//! Endpoints, message flows and file transfers. It reaches queue managers through the client alone.
//!
//! A [`Source`] is checked into [`Definitions`], which [`run`] runs. A [`Command`] reaches that
//! runner from another process.

mod database;
mod endpoint;
mod file;
mod flow;
mod http;
mod import;
mod log;
mod meters;
mod passwords;
mod runner;
mod transfer;

use std::{fmt, io, path::PathBuf, sync::Arc};

pub use file::{Definitions, Problem, Severity, Source};
pub use import::convert;
pub use runner::{Answer, Command, Kind, Report, State, Status, run};

pub use transfer::{Listed, list};

/// Gives the folder with the socket of a local queue manager. An empty name is the default one's.
pub type FindLocal = dyn Fn(&str) -> Result<PathBuf, String> + Send + Sync;

/// What a runner needs to know of its machine.
#[derive(Clone)]
pub struct Host {
    /// A runner keeps its state under this, unless its file says otherwise.
    pub data_root: PathBuf,
    /// It is asked at each attempt to connect.
    pub find_local: Arc<FindLocal>,
}

/// Why a runner cannot be run or reached.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Another process has the state folder.
    #[error("{0} is already being run. Use `quaymaster flows apply` to change what it does")]
    AlreadyRunning(String),
    /// No process has it.
    #[error("{0} is not being run. Start it with `quaymaster flows run`")]
    NotRunning(String),
    /// The system refused something.
    #[error("cannot {action}")]
    Io {
        /// What was tried.
        action: String,
        /// Why it failed.
        source: io::Error,
    },
}

impl Error {
    pub(crate) fn io(action: impl fmt::Display, source: io::Error) -> Self {
        Self::Io { action: action.to_string(), source }
    }
}
