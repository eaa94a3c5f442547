//! A multi-instance queue manager: an active instance and a standby, on folders that both reach.
//!
//! The store's lock decides which is active, and its [fence](store::Fence) stops one that has lost
//! the lock. The files here only tell each instance, and the commands, of the other.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use store::{Disk, Fence, FileSystem, Layout};
use tokio::{
    runtime::Handle,
    time::{sleep, timeout},
};

use crate::{
    Availability, Config, Error, Server, error_log::ErrorLog, hub::Hub, lifecycle::Signals, storage,
};

/// Each says who the instance is, for as long as its lock is held.
const ACTIVE_FILE: &str = "active.id";
const STANDBY_FILE: &str = "standby.id";
const STANDBY_LOCK: &str = "standby.lock";
/// Exists once the queue manager as a whole has been told to end.
const ENDING_FILE: &str = "ending";

const LOCK_POLL: Duration = Duration::from_millis(20);
const FENCE_POLL: Duration = Duration::from_millis(500);

/// One instance of a multi-instance queue manager.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holder {
    /// Its machine.
    pub host: String,
    /// Whether it was started with `-x`.
    pub permits_standby: bool,
    /// Its data root, which tells two instances on one machine apart.
    root: PathBuf,
}

impl Holder {
    fn here(data_root: &Path, permits_standby: bool) -> Self {
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        let root = fs::canonicalize(data_root).unwrap_or_else(|_| data_root.to_owned());
        Self { host, permits_standby, root: root.to_string_lossy().into_owned().into() }
    }

    /// Whether it was started on this machine, from this data root.
    pub fn is_in(&self, data_root: &Path) -> bool {
        *self == Self::here(data_root, self.permits_standby)
    }

    fn read(path: &Path) -> Option<Self> {
        let text = fs::read_to_string(path).ok()?;
        let [host, permits, root] = text.splitn(3, '\n').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Self { host: host.into(), permits_standby: permits.parse().ok()?, root: root.into() })
    }

    fn write(&self, path: &Path) -> Result<(), Error> {
        let draft = path.with_extension("draft");
        let text = format!("{}\n{}\n{}", self.host, self.permits_standby, self.root.display());
        (fs::write(&draft, text).and_then(|()| fs::rename(draft, path)))
            .map_err(Error::file("write", path))
    }
}

/// The active instance, if there is one and its folders may be shared.
pub fn active(layout: &Layout) -> Result<Option<Holder>, Error> {
    Ok(store::is_locked(layout)?
        .then(|| Holder::read(&layout.data_dir.join(ACTIVE_FILE)))
        .flatten())
}

/// The standby, if there is one.
pub fn standby(layout: &Layout) -> Result<Option<Holder>, Error> {
    let lock = layout.data_dir.join(STANDBY_LOCK);
    let is_locked = Disk::is_locked(&lock).map_err(Error::file("test the lock on", lock))?;
    Ok(is_locked.then(|| Holder::read(&layout.data_dir.join(STANDBY_FILE))).flatten())
}

/// Has any standby end, where it would have taken over. Call it before the active instance is ended.
pub fn dismiss_standby(layout: &Layout) -> Result<(), Error> {
    let path = layout.data_dir.join(ENDING_FILE);
    match active(layout)? {
        Some(Holder { permits_standby: true, .. }) => {
            fs::write(&path, "").map_err(Error::file("write", path))
        }
        _ => Ok(()),
    }
}

/// Says who has the store, which this process has just locked.
pub(crate) fn announce(config: &Config) -> Result<(), Error> {
    let (folder, permits) =
        (&config.layout.data_dir, matches!(config.availability, Availability::Shared));
    _ = fs::remove_file(folder.join(ENDING_FILE));
    // A full disk must not prevent a start, and then no name is better than the last one's.
    _ = fs::remove_file(folder.join(ACTIVE_FILE));
    let holder = Holder::here(&config.data_root, permits);
    match permits {
        true => holder.write(&folder.join(ACTIVE_FILE)),
        false if folder.starts_with(&config.data_root) => Ok(()),
        false => holder.write(&folder.join(ACTIVE_FILE)).or(Ok(())),
    }
}

/// Ends an instance that has been superseded, even if it writes nothing, so that its clients move.
pub(crate) async fn watch(hub: Arc<Hub>, fence: Fence) {
    loop {
        sleep(FENCE_POLL).await;
        let fence = fence.clone();
        if let Ok(Err(error)) = tokio::task::spawn_blocking(move || fence.check()).await {
            storage::stop_process(&hub.log, error);
        }
    }
}

/// The one place for a standby.
pub(super) struct Standby {
    _lock: Box<dyn Send + Sync>,
}

impl Standby {
    pub(super) fn enrol(config: &Config) -> Result<Self, Error> {
        let folder = &config.layout.data_dir;
        let lock = Disk.try_lock(&folder.join(STANDBY_LOCK));
        let lock = lock.and_then(|lock| lock.ok_or(io::ErrorKind::ResourceBusy.into()));
        let standby = Self { _lock: lock.map_err(Error::file("become the standby in", folder))? };
        Holder::here(&config.data_root, true).write(&folder.join(STANDBY_FILE))?;
        Ok(standby)
    }

    pub(super) fn take_over(
        self,
        config: Config,
        log: ErrorLog,
        runtime: &Handle,
        signals: &mut Signals,
    ) -> Result<Option<Server>, Error> {
        let ending = config.layout.data_dir.join(ENDING_FILE);
        loop {
            // In this order, an end is never taken for a failure. A file server that is away may
            // come back, so an error means only that the lock cannot be had yet.
            let is_free = store::is_locked(&config.layout).is_ok_and(|is_locked| !is_locked);
            if ending.exists()
                || runtime
                    .block_on(async { !is_free && timeout(LOCK_POLL, signals.any()).await.is_ok() })
            {
                log.write(
                    "AMQ8061I",
                    format_args!("The standby instance of '{}' ended.", config.name),
                );
                return Ok(None);
            } else if is_free {
                match Server::recover(config.clone(), log.clone()) {
                    Err(error) if error.is_locked() => std::thread::sleep(LOCK_POLL),
                    Err(error) => {
                        log.write(
                            "AMQ8063E",
                            format_args!("The standby instance cannot take over: {error}."),
                        );
                        return Err(error);
                    }
                    Ok(server) => {
                        log.write("AMQ8062I", "The standby instance has taken over.");
                        return Ok(Some(server));
                    }
                }
            }
        }
    }
}
