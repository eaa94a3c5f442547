//! One queue manager as the commands see it: its folders, its `qm.ini` and its state.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use client::{Target, blocking::Connection};
use server::{Config, Server, State};
use store::{Layout, LogSettings};

use crate::{ini::Ini, refusal::Refusal};

/// The unit of `LogFilePages`.
pub(crate) const LOG_PAGE_BYTES: u64 = 4096;

/// A link in a log folder outside the root, to the data folder of the log's queue manager.
pub(crate) const LOG_OWNER_LINK: &str = "owner";

/// A queue manager in a data root.
pub(crate) struct QueueManager {
    pub(crate) name: String,
    pub(crate) is_default: bool,
    /// What crtmqm or dltmqm has begun and not finished.
    pub(crate) transition: Option<Transition>,
    root: PathBuf,
}

/// A change that takes several steps, during which the queue manager cannot be used.
#[derive(Clone, Copy)]
pub(crate) enum Transition {
    Creating,
    Deleting,
}

impl Transition {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Creating => "Creating",
            Self::Deleting => "Deleting",
        }
    }

    pub(crate) fn parse(word: &str) -> Result<Self> {
        let known = [Self::Creating, Self::Deleting].into_iter().find(|known| known.word() == word);
        known.with_context(|| format!("State={word} has no meaning"))
    }
}

impl QueueManager {
    /// `name` must be valid.
    pub(crate) fn new(root: &Path, name: &str) -> Self {
        Self { name: name.to_owned(), is_default: false, transition: None, root: root.to_owned() }
    }

    /// The name without its `.` and `/`, so that it is one folder and never `..`. No name holds the
    /// characters that replace them, so no two names share a folder.
    pub(crate) fn folder_name(&self) -> String {
        self.name.replace('.', "!").replace('/', "&")
    }

    pub(crate) fn data_dir(&self) -> PathBuf {
        self.root.join("qmgrs").join(self.folder_name())
    }

    /// Where the log is unless `qm.ini` says otherwise.
    pub(crate) fn usual_log_dir(&self) -> PathBuf {
        self.root.join("log").join(self.folder_name())
    }

    pub(crate) fn ini_path(&self) -> PathBuf {
        self.data_dir().join("qm.ini")
    }

    pub(crate) fn ini(&self) -> Result<Ini> {
        let path = self.ini_path();
        Ini::load(&path)?.with_context(|| format!("{} is missing", path.display()))
    }

    /// The folders, as `ini` gives them. A relative `LogPath` is inside the root, so that a root
    /// can be moved or copied whole.
    pub(crate) fn layout(&self, ini: &Ini) -> Layout {
        let log_path = ini.get("Log", "LogPath").filter(|path| !path.is_empty());
        let log_dir = log_path.map_or_else(|| self.usual_log_dir(), |path| self.root.join(path));
        Layout { data_dir: self.data_dir(), log_dir }
    }

    /// The folders, for finding a running server. That needs the data folder alone, so a mistake
    /// in `qm.ini` does not prevent it.
    pub(crate) fn running_layout(&self) -> Layout {
        Layout { data_dir: self.data_dir(), log_dir: self.usual_log_dir() }
    }

    /// What a server needs to know, from `qm.ini`.
    pub(crate) fn config(&self) -> Result<Config> {
        let ini = self.ini()?;
        let usual = LogSettings::default();
        let pages = ini.number::<u32>("Log", "LogFilePages")?;
        let log = LogSettings {
            segment_bytes: pages.map_or(usual.segment_bytes, |n| u64::from(n) * LOG_PAGE_BYTES),
            primary: ini.number("Log", "LogPrimaryFiles")?.unwrap_or(usual.primary),
            secondary: ini.number("Log", "LogSecondaryFiles")?.unwrap_or(usual.secondary),
            is_linear: match ini.get("Log", "LogType").map(str::to_ascii_uppercase).as_deref() {
                None | Some("CIRCULAR") => false,
                Some("LINEAR") => true,
                Some(_) => {
                    bail!("LogType in {} must be CIRCULAR or LINEAR", self.ini_path().display())
                }
            },
        };
        Ok(Config::new(&self.name, self.layout(&ini), log))
    }

    /// As [`config`](Self::config), unless the queue manager is being created or deleted.
    pub(crate) fn usable_config(&self) -> Result<Config> {
        self.state().and_then(|_| self.config())
    }

    pub(crate) fn state(&self) -> Result<State> {
        if self.transition.is_some() {
            bail!(Refusal::Incomplete(self.name.clone()));
        }
        Ok(server::state(&self.running_layout())?)
    }

    /// Whether a server has the queue manager, even one that is starting or ending.
    pub(crate) fn is_active(&self) -> Result<bool> {
        Ok(matches!(self.state()?, State::Starting | State::Running | State::Quiescing))
    }

    pub(crate) fn expect_ended(&self) -> Result<()> {
        match self.state()? {
            State::Starting | State::Running => bail!(Refusal::Running(self.name.clone())),
            State::Quiescing => bail!(Refusal::Ending(self.name.clone())),
            _ => Ok(()),
        }
    }

    /// Runs the queue manager in this process, with no listeners yet.
    pub(crate) fn start(&self, echo_log: bool) -> Result<Server> {
        self.expect_ended()?;
        Server::start(Config { echo_log, ..self.config()? }).or_else(|error| {
            // Another process may have started it in the meantime.
            self.expect_ended()?;
            Err(error).with_context(|| format!("queue manager {} cannot start", self.name))
        })
    }

    /// Connects through the queue manager's Unix socket.
    pub(crate) fn connect(&self, application: &str) -> Result<Connection> {
        let target = Target::Local { data_dir: self.data_dir() };
        Connection::connect(&target, application).or_else(|error| match self.state()? {
            State::Starting | State::Running => {
                Err(error).with_context(|| format!("cannot connect to queue manager {}", self.name))
            }
            State::Quiescing => bail!(Refusal::Ending(self.name.clone())),
            _ => bail!(Refusal::NotRunning(self.name.clone())),
        })
    }
}
