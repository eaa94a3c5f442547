//! crtmqm: creates a queue manager.
//!
//! `mqs.ini` says `State=Creating` until the last step. Nothing can use the queue manager before
//! then, so a second attempt may delete whatever an interrupted one left.

use std::{
    fs, io,
    os::unix,
    path::{self, Path},
};

use anyhow::{Context, Result, bail};
use ini::Ini;
use mqi::consts::*;
use objects::{Kind, Object, Value};
use server::Config;
use store::LogSettings;

pub(crate) use super::creation_flags::Arguments;
use super::{creation_flags::LogArguments, dltmqm};
use crate::{
    queue_manager::{LOG_OWNER_LINK, LOG_PAGE_BYTES, QueueManager, Transition},
    refusal::Refusal,
    root::{self, Registry, Root},
    startup::{auto_config, replication},
    terminal::say,
};

/// The listener that `-p` defines.
pub(crate) const LISTENER: &str = "SYSTEM.LISTENER.TCP.1";

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<()> {
    let (queue_manager, object_count) = create(root, arguments)?;
    if arguments.quiet {
        return Ok(());
    }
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
    let mut queue_manager = QueueManager::new(root.path(), name);
    let data_parent = arguments.data_parent.as_deref().map(Path::new);
    queue_manager.location.data_path =
        data_parent.map(|parent| parent.join(queue_manager.folder_name()));
    let objects = objects(arguments)?;
    let object_count = objects.len() - 1;
    let defaults = root.ini()?;
    let mut ini = log_stanza(&queue_manager, &arguments.log, &defaults)?;
    add_other_stanzas(&mut ini, arguments, &defaults);
    install(root, &queue_manager, &ini, arguments.make_default, |config| {
        let create =
            if arguments.log.instance.is_some() { server::create_replica } else { server::create };
        Ok(create(config, objects)?)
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
    let text = |text: &Option<String>| text.as_deref().map(Value::from);
    for (flag, id, value) in [
        ("-c", MQCA_Q_MGR_DESC, text(&arguments.description)),
        ("-u", MQCA_DEAD_LETTER_Q_NAME, text(&arguments.dead_letter_queue)),
        ("-d", MQCA_DEF_XMIT_Q_NAME, text(&arguments.transmission_queue)),
        ("-h", MQIA_MAX_HANDLES, arguments.handles_max.map(Value::from)),
        ("-t", MQIA_TRIGGER_INTERVAL, arguments.trigger_interval.map(Value::from)),
        ("-x", MQIA_MAX_UNCOMMITTED_MSGS, arguments.uncommitted_max.map(Value::from)),
    ] {
        let Some(value) = value else { continue };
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

/// A new `qm.ini`. What no flag gives comes from `LogDefaults` in `mqs.ini`.
fn log_stanza(queue_manager: &QueueManager, log: &LogArguments, defaults: &Ini) -> Result<Ini> {
    if log.archived {
        let text = "There is no log archiving, so -lln cannot be used. Use -lla and backups.";
        bail!(Refusal::Argument(text.into()));
    }
    let default = |key| defaults.get("LogDefaults", key);
    let parent = log.parent.as_deref().or(default("LogDefaultPath").map(Path::new));
    let usual = LogSettings::default();
    let number = |given: Option<u64>, key, usual| {
        anyhow::Ok(given.or(defaults.number("LogDefaults", key)?).unwrap_or(usual))
    };
    let mut ini = Ini::new(queue_manager.ini_path());
    let stanza = ini.add("Log");
    for (key, given, usual) in [
        ("LogPrimaryFiles", log.primary.map(u64::from), usual.primary.into()),
        ("LogSecondaryFiles", log.secondary.map(u64::from), usual.secondary.into()),
        ("LogFilePages", log.pages, usual.segment_bytes / LOG_PAGE_BYTES),
    ] {
        stanza.set(key, number(given, key, usual)?);
    }
    let log_type = default("LogType").filter(|_| !log.circular).unwrap_or("CIRCULAR");
    stanza.set("LogType", if log.linear { "LINEAR" } else { log_type });
    stanza.set("LogPath", log_path(queue_manager, parent)?);
    Ok(ini)
}

fn add_other_stanzas(ini: &mut Ini, arguments: &Arguments, defaults: &Ini) {
    for (template, name) in
        [("DiagnosticMessagesTemplate", "DiagnosticMessages"), ("ApiExitTemplate", "ApiExitLocal")]
    {
        for template in defaults.stanzas(template) {
            template.settings().fold(ini.add(name), |stanza, (key, value)| stanza.set(key, value));
        }
    }
    let flags = [
        (auto_config::STANZA, auto_config::MQSC_KEY, &arguments.scripts),
        (auto_config::STANZA, auto_config::INI_KEY, &arguments.settings),
        (replication::LOCAL_STANZA, "Name", &arguments.log.instance),
        ("Service", "SecurityPolicy", &arguments.authority_mode),
        ("RestrictedMode", "ApplicationGroup", &arguments.application_group),
    ];
    let given =
        flags.into_iter().filter_map(|(stanza, key, value)| Some((stanza, key, value.as_ref()?)));
    let variables = arguments
        .variables
        .iter()
        .map(|(name, value)| (auto_config::VARIABLES, name.as_str(), value));
    for (stanza, key, value) in given.chain(variables) {
        ini.find_or_add(stanza, |_| true).set(key, value);
    }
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
