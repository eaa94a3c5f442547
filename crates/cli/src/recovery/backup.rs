//! backup and restore.
//!
//! A backup is a folder with `qm.ini`, the password file, a store of its own and `backup.ini`. That
//! is written last, after the rest has been read back, and a folder without it is no backup.

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use ini::Ini;
use login::PasswordFile;
use server::{Config, maintenance};
use store::{Layout, LogSettings};

use super::{verify::expect_intact, with_bar};
use crate::{
    control::crtmqm,
    queue_manager::QueueManager,
    root::{self, Root},
    terminal::say,
};

const LABEL_FILE: &str = "backup.ini";
const STANZA: &str = "Backup";
/// Small, since the unused end of the last segment is part of the backup.
const SEGMENT_BYTES: u64 = 4 << 20;

#[derive(clap::Args)]
pub(crate) struct BackupArguments {
    /// The queue manager, which may be running
    #[arg(value_name = "QMGR")]
    name: String,
    /// A new or empty folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

#[derive(clap::Args)]
pub(crate) struct RestoreArguments {
    /// The backup
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The folder in which to make the log's folder [default: as in the original]
    #[arg(long = "ld", value_name = "DIR")]
    log_parent: Option<PathBuf>,
}

/// A complete backup.
pub(super) struct Backup {
    pub(super) config: Config,
    pub(super) records: u64,
    time: String,
}

impl Backup {
    pub(super) fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(LABEL_FILE);
        let label = Ini::load(&path)?.with_context(|| {
            let folder = folder.display();
            format!("{folder} has no {LABEL_FILE}, so it is not a backup, or not a complete one")
        })?;
        let lacks = |key| format!("{} lacks {key}", path.display());
        let text = |key| label.get(STANZA, key).with_context(|| lacks(key));
        root::check_name(text("Name")?)?;
        Ok(Self {
            config: config_in(folder, text("Name")?),
            records: label.number(STANZA, "LogRecords")?.with_context(|| lacks("LogRecords"))?,
            time: text("Time")?.to_owned(),
        })
    }
}

pub(crate) fn back_up(root: &Root, arguments: &BackupArguments) -> Result<()> {
    let queue_manager = root.choose(Some(&arguments.name))?;
    let (original, name) = (queue_manager.usable_config()?, &queue_manager.name);
    let folder = path::absolute(&arguments.folder)?;
    crtmqm::expect_vacant(&folder)?;
    root::create_private_folder(&folder)?;
    let (backup, time) = (config_in(&folder, name), jiff::Timestamp::now());

    let write = || {
        queue_manager.ini()?.moved_to(folder.join("qm.ini")).save()?;
        PasswordFile::in_folder(&queue_manager.data_dir()).copy_to(&folder)?;
        let records =
            with_bar("Copying", |progress| maintenance::back_up(&original, &backup, progress))?;
        expect_intact(&backup)?;
        let mut label = Ini::new(folder.join(LABEL_FILE));
        (label.add(STANZA).set("Name", name))
            .set("Time", format_args!("{time:.0}"))
            .set("LogRecords", records);
        anyhow::Ok(label.save()?)
    };
    write()
        .with_context(|| format!("the backup failed, and {} can be deleted", folder.display()))?;
    say(format_args!("Queue manager '{name}' backed up in {}, and verified.", folder.display()));
    Ok(())
}

pub(crate) fn restore(root: &Root, arguments: &RestoreArguments) -> Result<()> {
    let Backup { config: backup, records, time } = Backup::open(&arguments.folder)?;
    let queue_manager = QueueManager::new(root.path(), &backup.name);
    let path = arguments.folder.join("qm.ini");
    let ini = Ini::load(&path)?.with_context(|| format!("{} is missing", path.display()))?;
    let mut ini = ini.moved_to(queue_manager.ini_path());
    if let Some(parent) = &arguments.log_parent {
        let log_path = crtmqm::log_path(&queue_manager, Some(parent))?;
        ini.find_or_add("Log", |_| true).set("LogPath", log_path);
    }
    crtmqm::install(root, &queue_manager, &ini, false, |restored| {
        with_bar("Copying", |progress| maintenance::restore(&backup, records, restored, progress))?;
        PasswordFile::in_folder(&arguments.folder).copy_to(&queue_manager.data_dir())?;
        expect_intact(restored)
    })?;
    say(format_args!(
        "Queue manager '{}' restored as it was at {time}, and verified.",
        backup.name
    ));
    say(format_args!("Messages that were got since then will be delivered again."));
    Ok(())
}

fn config_in(folder: &Path, name: &str) -> Config {
    let layout = Layout { data_dir: folder.to_owned(), log_dir: folder.join("log") };
    Config::new(
        name,
        layout,
        LogSettings { segment_bytes: SEGMENT_BYTES, ..LogSettings::default() },
    )
}
