//! dltmqm: deletes a queue manager, and nothing else.
//!
//! `mqs.ini` says `State=Deleting` until the last step, so half a queue manager is never started,
//! and an interrupted deletion can be repeated.

use std::{
    fs::{self, File},
    io,
    path::Path,
    sync::Arc,
};

use anyhow::{Context, Result, bail};
use ini::Ini;
use server::State;
use store::Layout;

use crate::{
    queue_manager::{LOG_OWNER_LINK, QueueManager, Transition},
    refusal::Refusal,
    root::{Registry, Root},
    terminal::{report, say},
};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The queue manager
    #[arg(value_name = "QMGR")]
    name: String,
    /// Print only errors
    #[arg(short = 'z')]
    quiet: bool,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<()> {
    let name = &arguments.name;
    // Locking makes the root, which a mistyped --data should not do.
    let found = root.choose(Some(name))?;
    // A standby has no lock on the store, and nor has a replica that waits to be rebuilt.
    if found.state().is_ok_and(|state| matches!(state, State::Standby | State::Replica)) {
        bail!(Refusal::Running(name.clone()));
    }
    let mut registry = root.lock()?;
    delete(&mut registry, &root.choose(Some(name))?)?;
    if !arguments.quiet {
        say(format_args!("Queue manager '{name}' deleted."));
    }
    Ok(())
}

/// Deletes a queue manager, or what is left of one.
pub(super) fn delete(registry: &mut Registry, queue_manager: &QueueManager) -> Result<()> {
    let path = queue_manager.ini_path();
    let ini = Ini::load(&path)?;
    // `mqs.ini` can be edited to name any folder.
    if ini.is_none() && !queue_manager.is_in_root() {
        if fs::remove_dir(queue_manager.data_dir()).is_err() && queue_manager.data_dir().exists() {
            report(format_args!("Warning: {} is missing, so its folder was kept.", path.display()));
        }
        return registry.finish_deletion(queue_manager);
    }
    let layout = queue_manager.layout(&ini.unwrap_or_else(|| Ini::new(path)));
    let _lock = match store::lock(Arc::new(store::Disk), &layout) {
        Ok(lock) => Some(lock),
        Err(store::Error::Missing { .. }) => None,
        Err(store::Error::Locked { .. }) => bail!(Refusal::Running(queue_manager.name.clone())),
        Err(error) => bail!(error),
    };
    registry.begin(queue_manager, Transition::Deleting)?;
    // The log goes first, while `qm.ini` still says where it is.
    if layout.log_dir == queue_manager.usual_log_dir() {
        remove_folder(&layout.log_dir)?;
    } else {
        remove_distant_log(&layout)
            .with_context(|| format!("cannot delete the log in {}", layout.log_dir.display()))?;
    }
    remove_folder(&queue_manager.public_dir())?;
    remove_folder(&layout.data_dir)?;
    registry.finish_deletion(queue_manager)
}

/// Removes a folder for good, so that a power cut cannot bring it back once `mqs.ini` has changed.
fn remove_folder(folder: &Path) -> Result<()> {
    let removed = fs::remove_dir_all(folder)
        .and_then(|()| folder.parent().map_or(Ok(()), |parent| File::open(parent)?.sync_all()));
    match removed {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.with_context(|| format!("cannot delete {}", folder.display())),
    }
}

/// `LogPath` can be edited to name any folder, and a copied `qm.ini` names the original's log. So
/// only log files go, and only from a folder whose link names this queue manager.
fn remove_distant_log(layout: &Layout) -> io::Result<()> {
    let Layout { data_dir, log_dir } = layout;
    let link = log_dir.join(LOG_OWNER_LINK);
    if fs::canonicalize(&link).is_ok_and(|owner| fs::canonicalize(data_dir).ok() == Some(owner)) {
        for entry in fs::read_dir(log_dir)? {
            let entry = entry?;
            if entry.file_name().to_str().is_some_and(store::is_log_file) {
                let is_folder = entry.file_type()?.is_dir();
                (if is_folder { fs::remove_dir_all } else { fs::remove_file })(entry.path())?;
            }
        }
        fs::remove_file(link)?;
    }
    if fs::remove_dir(log_dir).is_err() && log_dir.exists() {
        let folder = log_dir.display();
        report(format_args!("Warning: {folder} was kept: it is not this queue manager's alone."));
    }
    Ok(())
}
