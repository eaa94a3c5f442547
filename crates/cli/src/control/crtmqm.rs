//! crtmqm: creates a queue manager.
//!
//! `mqs.ini` says `State=Creating` until the last step. Nothing can use the queue manager before
//! then, so a second attempt may delete whatever an interrupted one left.

use std::{
    fs, io,
    os::unix,
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use clap::value_parser;
use mqi::consts::*;
use objects::{Kind, Object, Value};
use server::Config;
use store::LogSettings;

use super::dltmqm;
use crate::{
    ini::Ini,
    queue_manager::{LOG_OWNER_LINK, LOG_PAGE_BYTES, QueueManager, Transition},
    refusal::Refusal,
    root::{self, Registry, Root},
    terminal::say,
};

/// The listener that `-p` defines.
pub(crate) const LISTENER: &str = "SYSTEM.LISTENER.TCP.1";

#[derive(clap::Args, Default)]
#[command(after_help = "The log's options may have one hyphen, as in -lp 10.")]
pub(crate) struct Arguments {
    /// The name: up to 48 of A-Z a-z 0-9 . / _ %
    #[arg(value_name = "QMGR")]
    pub(crate) name: String,
    /// A description
    #[arg(short = 'c', value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) description: Option<String>,
    /// The name of the dead-letter queue
    #[arg(short = 'u', value_name = "QUEUE")]
    pub(crate) dead_letter_queue: Option<String>,
    /// Make it the default queue manager
    #[arg(short = 'q')]
    pub(crate) make_default: bool,
    /// Define a listener on this port, which starts with the queue manager
    #[arg(short = 'p', value_parser = value_parser!(u16).range(1..))]
    pub(crate) port: Option<u16>,
    #[command(flatten)]
    pub(crate) log: LogArguments,
}

#[derive(clap::Args, Default)]
pub(crate) struct LogArguments {
    /// Use a circular log, as is the default
    #[arg(long = "lc")]
    circular: bool,
    /// Use a linear log, which keeps media images and manages itself. -lla is the same
    #[arg(long = "ll", alias = "lla", conflicts_with = "circular")]
    linear: bool,
    #[arg(long = "lln", hide = true)]
    archived: bool,
    /// The number of primary log files [default: 3]
    #[arg(long = "lp", value_name = "FILES", value_parser = value_parser!(u32).range(2..=510))]
    primary: Option<u32>,
    /// The number of secondary log files [default: 2]
    #[arg(long = "ls", value_name = "FILES", value_parser = value_parser!(u32).range(1..=509))]
    secondary: Option<u32>,
    /// The size of a log file, in pages of 4 KiB [default: 4096]
    #[arg(long = "lf", value_name = "PAGES", value_parser = value_parser!(u64).range(64..=65535))]
    pages: Option<u64>,
    /// The folder in which to make the log's folder [default: log, in the data folder]
    #[arg(long = "ld", value_name = "DIR")]
    parent: Option<PathBuf>,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<()> {
    let (queue_manager, object_count) = create(root, arguments)?;
    say(format_args!("Queue manager '{}' created.", queue_manager.name));
    say(format_args!("Directory '{}' created.", queue_manager.data_dir().display()));
    say(format_args!("Default objects statistics : {object_count} created. 0 replaced. 0 failed."));
    say(format_args!("Setup completed."));
    Ok(())
}

/// Creates the queue manager, and counts its objects.
pub(crate) fn create(root: &Root, arguments: &Arguments) -> Result<(QueueManager, usize)> {
    let name = &arguments.name;
    root::check_name(name)?;
    let queue_manager = QueueManager::new(root.path(), name);
    let objects = objects(arguments)?;
    let object_count = objects.len() - 1;
    let ini = ini(&queue_manager, &arguments.log)?;
    install(root, &queue_manager, &ini, arguments.make_default, |config| {
        Ok(server::create(config, objects)?)
    })?;
    Ok((queue_manager, object_count))
}

/// Adds a queue manager to the root, with the store that `make_store` gives it. Nothing that is
/// there already is overwritten.
pub(crate) fn install(
    root: &Root,
    queue_manager: &QueueManager,
    ini: &Ini,
    make_default: bool,
    make_store: impl FnOnce(&Config) -> Result<()>,
) -> Result<()> {
    let name = &queue_manager.name;
    let mut registry = root.lock()?;
    match registry.find(name)? {
        Some(left_over) if left_over.transition.is_some() => {
            dltmqm::delete(&mut registry, &left_over)?;
        }
        Some(_) => bail!(Refusal::Exists(name.clone())),
        None => {}
    }
    let layout = queue_manager.layout(ini);
    expect_vacant(&layout.data_dir)?;
    expect_vacant(&layout.log_dir)?;
    registry.begin(queue_manager, Transition::Creating)?;
    let made = make_folders(queue_manager, ini).and_then(|()| make_store(&queue_manager.config()?));
    made.inspect_err(|_| abandon(&mut registry, queue_manager))?;
    registry.finish_creation(queue_manager, make_default)
}

fn objects(arguments: &Arguments) -> Result<Vec<Object>, Refusal> {
    let mut objects = admin::default_objects(&arguments.name);
    for (flag, id, text) in [
        ("-c", MQCA_Q_MGR_DESC, &arguments.description),
        ("-u", MQCA_DEAD_LETTER_Q_NAME, &arguments.dead_letter_queue),
    ] {
        let Some(value) = text.as_deref().map(Value::from) else { continue };
        let attribute = Kind::QueueManager.attribute(id).expect("the table has this attribute");
        attribute.check(&value).map_err(|invalid| {
            Refusal::Argument(format!("The value of {flag} is not allowed: {invalid}."))
        })?;
        objects[0].set(id, value);
    }
    objects.extend(arguments.port.map(|port| {
        Object::new(Kind::Listener, LISTENER)
            .with(MQIACH_PORT, i32::from(port))
            .with(MQIACH_LISTENER_CONTROL, MQSVC_CONTROL_Q_MGR)
    }));
    Ok(objects)
}

fn ini(queue_manager: &QueueManager, log: &LogArguments) -> Result<Ini> {
    if log.archived {
        let text = "There is no log archiving, so -lln cannot be used. Use -lla and backups.";
        bail!(Refusal::Argument(text.into()));
    }
    let log_path = log_path(queue_manager, log.parent.as_deref())?;
    let usual = LogSettings::default();
    let mut ini = Ini::new(queue_manager.ini_path());
    ini.add("Log")
        .set("LogPrimaryFiles", log.primary.unwrap_or(usual.primary))
        .set("LogSecondaryFiles", log.secondary.unwrap_or(usual.secondary))
        .set("LogFilePages", log.pages.unwrap_or(usual.segment_bytes / LOG_PAGE_BYTES))
        .set("LogType", if log.linear { "LINEAR" } else { "CIRCULAR" })
        .set("LogPath", log_path);
    Ok(ini)
}

/// The value of `LogPath` for a log in `parent`, or else in the root.
pub(crate) fn log_path(queue_manager: &QueueManager, parent: Option<&Path>) -> Result<String> {
    let parent = parent.map_or_else(|| Ok("log".into()), path::absolute)?;
    match parent.join(queue_manager.folder_name()).to_str() {
        Some(path) if !path.contains(char::is_control) => Ok(path.to_owned()),
        _ => bail!(Refusal::Argument("The value of -ld must be one line of UTF-8 text.".into())),
    }
}

/// dltmqm will delete the folder, so it must hold nothing that is somebody else's.
pub(crate) fn expect_vacant(folder: &Path) -> Result<()> {
    match fs::read_dir(folder).map(|mut entries| entries.next()) {
        Ok(None) => Ok(()),
        Ok(Some(_)) => bail!("{} already holds files; move them away first", folder.display()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error).with_context(|| format!("cannot use {}", folder.display())),
    }
}

/// `qm.ini` comes before the log, because it is how a later deletion finds the log.
fn make_folders(queue_manager: &QueueManager, ini: &Ini) -> Result<()> {
    let layout = queue_manager.layout(ini);
    root::create_private_folder(&layout.data_dir)?;
    ini.save()?;
    root::create_private_folder(&layout.log_dir)?;
    if layout.log_dir != queue_manager.usual_log_dir() {
        let link = layout.log_dir.join(LOG_OWNER_LINK);
        unix::fs::symlink(&layout.data_dir, &link)
            .with_context(|| format!("cannot create {}", link.display()))?;
    }
    Ok(())
}

/// If tidying up fails too, `State=Creating` stays, and the next crtmqm or dltmqm does it.
fn abandon(registry: &mut Registry, queue_manager: &QueueManager) {
    _ = dltmqm::delete(registry, queue_manager);
}
