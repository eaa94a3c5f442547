//! One queue manager as the commands see it: its folders, its `qm.ini` and its state.

use std::{
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use client::{Login, Target, blocking::Connection};
use ini::Ini;
use mqi::Reason;
use replication::GroupStatus;
use server::{Config, State};
use store::{Layout, LogSettings};

use crate::refusal::Refusal;

/// The unit of `LogFilePages`.
pub(crate) const LOG_PAGE_BYTES: u64 = 4096;

/// A link in a log folder outside the root, to the data folder of the log's queue manager.
pub(crate) const LOG_OWNER_LINK: &str = "owner";

pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// A queue manager in a data root.
pub(crate) struct QueueManager {
    pub(crate) name: String,
    pub(crate) is_default: bool,
    /// What crtmqm or dltmqm has begun and not finished.
    pub(crate) transition: Option<Transition>,
    pub(crate) location: Location,
    /// Set if its files are another account's, so that only its public socket can be reached.
    pub(crate) is_foreign: bool,
    /// Whom to connect as, in place of this account.
    pub(crate) login: Option<Login>,
    root: PathBuf,
}

/// The folder in the root that has the public socket of each queue manager.
pub(crate) const SOCKETS: &str = "sockets";

/// What `mqs.ini` says of where a queue manager is, if that is not the usual place.
#[derive(Default)]
pub(crate) struct Location {
    /// Stands for the root.
    pub(crate) prefix: Option<PathBuf>,
    /// The name of its folder in `qmgrs`.
    directory: Option<String>,
    /// Its folder, wherever that is.
    pub(crate) data_path: Option<PathBuf>,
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
        let (name, root) = (name.to_owned(), root.to_owned());
        Self {
            name,
            is_default: false,
            transition: None,
            location: Location::default(),
            is_foreign: false,
            login: None,
            root,
        }
    }

    /// Takes its location from the keys of a `QueueManager` stanza.
    pub(crate) fn locate<'a>(
        &mut self,
        get: impl Fn(&'static str) -> Option<&'a str>,
    ) -> Result<()> {
        let path = |key| {
            let path = get(key).map(PathBuf::from);
            ensure!(
                path.as_deref().is_none_or(Path::is_absolute),
                "{key} must be an absolute path"
            );
            Ok(path)
        };
        let directory = get("Directory").map(str::to_owned);
        let is_one_name = |name: &str| Path::new(name).file_name() == Some(name.as_ref());
        ensure!(
            directory.as_deref().is_none_or(is_one_name),
            "Directory must be one folder's name"
        );
        self.location =
            Location { prefix: path("Prefix")?, directory, data_path: path("DataPath")? };
        Ok(())
    }

    pub(crate) fn prefix(&self) -> &Path {
        self.location.prefix.as_deref().unwrap_or(&self.root)
    }

    /// The name without its `.` and `/`, so that it is one folder and never `..`. No name holds the
    /// characters that replace them, so no two names share a folder.
    pub(crate) fn folder_name(&self) -> String {
        let usual = || self.name.replace('.', "!").replace('/', "&");
        self.location.directory.clone().unwrap_or_else(usual)
    }

    pub(crate) fn data_dir(&self) -> PathBuf {
        let usual = || self.prefix().join("qmgrs").join(self.folder_name());
        self.location.data_path.clone().unwrap_or_else(usual)
    }

    /// Whether its folder is where crtmqm puts one in this root.
    pub(crate) fn is_in_root(&self) -> bool {
        self.data_dir() == Self::new(&self.root, &self.name).data_dir()
    }

    /// Where the log is unless `qm.ini` says otherwise.
    pub(crate) fn usual_log_dir(&self) -> PathBuf {
        self.root.join("log").join(Self::new(&self.root, &self.name).folder_name())
    }

    /// The folder of the socket that other accounts may connect to.
    pub(crate) fn public_dir(&self) -> PathBuf {
        self.root.join(SOCKETS).join(Self::new(&self.root, &self.name).folder_name())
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
        let log_dir =
            log_path.map_or_else(|| self.usual_log_dir(), |path| self.prefix().join(path));
        Layout { data_dir: self.data_dir(), log_dir }
    }

    /// The folders, for finding a running server. That needs the data folder alone, so a mistake
    /// in `qm.ini` does not prevent it.
    pub(crate) fn running_layout(&self) -> Layout {
        Layout { data_dir: self.data_dir(), log_dir: self.usual_log_dir() }
    }

    /// What a server needs to know, from `qm.ini`.
    pub(crate) fn config(&self) -> Result<Config> {
        self.config_from(&self.ini()?)
    }

    pub(crate) fn config_from(&self, ini: &Ini) -> Result<Config> {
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
        Ok(Config {
            data_root: self.root.clone(),
            public_dir: Some(self.public_dir()),
            ..Config::new(&self.name, self.layout(ini), log)
        })
    }

    /// As [`config`](Self::config), unless the queue manager is being created or deleted.
    pub(crate) fn usable_config(&self) -> Result<Config> {
        self.state().and_then(|_| self.config())
    }

    pub(crate) fn state(&self) -> Result<State> {
        if self.transition.is_some() {
            bail!(Refusal::Incomplete(self.name.clone()));
        }
        Ok(server::instance_state(&self.running_layout(), &self.root, &self.public_dir())?)
    }

    /// The state of its group, if it is replicated and an instance runs here.
    pub(crate) fn group(&self) -> Result<Option<GroupStatus>> {
        Ok(server::group_status(&self.public_dir())?)
    }

    /// Whether a server has the queue manager, even one that is starting or ending.
    pub(crate) fn is_active(&self) -> Result<bool> {
        Ok(self.state()?.is_alive())
    }

    pub(crate) fn expect_ended(&self) -> Result<()> {
        match self.state()? {
            State::Quiescing => bail!(Refusal::Ending(self.name.clone())),
            state if state.is_alive() || state == State::Elsewhere => {
                bail!(Refusal::Running(self.name.clone()))
            }
            _ => Ok(()),
        }
    }

    /// Waits for the end of a recovery, before which a server cannot be reached.
    pub(crate) fn await_instance(&self) -> Result<State> {
        loop {
            match self.state()? {
                State::Starting => thread::sleep(POLL_INTERVAL),
                State::Elsewhere => bail!(Refusal::NotActive(self.name.clone())),
                state if state.is_alive() => return Ok(state),
                _ => bail!(Refusal::NotRunning(self.name.clone())),
            }
        }
    }

    /// As [`await_instance`](Self::await_instance), and the instance must be the active one.
    pub(crate) fn await_running(&self) -> Result<()> {
        match self.await_instance()? {
            State::Standby | State::Replica => bail!(Refusal::NotActive(self.name.clone())),
            _ => Ok(()),
        }
    }

    /// The folder of the Unix socket that this account may use.
    pub(crate) fn socket_dir(&self) -> PathBuf {
        if self.is_foreign { self.public_dir() } else { self.data_dir() }
    }

    /// Connects through the queue manager's Unix socket.
    pub(crate) fn connect(&self, application: &str) -> Result<Connection> {
        let data_dir = self.socket_dir();
        let connected = match &self.login {
            Some(login) => client::Settings::local(&data_dir)
                .application_name(application)
                .login(login.clone())
                .connect_blocking(),
            None => Connection::connect(&Target::Local { data_dir }, application),
        };
        let state = |reason| match self.is_foreign {
            true if reason == Reason::Q_MGR_NOT_AVAILABLE => Ok(State::EndedNormally),
            true => Ok(State::Running),
            false => self.state(),
        };
        connected.or_else(|error| match state(error.reason())? {
            State::Starting | State::Running => {
                Err(error).with_context(|| format!("cannot connect to queue manager {}", self.name))
            }
            State::Quiescing => bail!(Refusal::Ending(self.name.clone())),
            State::Standby | State::Replica | State::Elsewhere => {
                bail!(Refusal::NotActive(self.name.clone()))
            }
            _ => bail!(Refusal::NotRunning(self.name.clone())),
        })
    }
}
