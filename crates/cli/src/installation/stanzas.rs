//! dspmqinf, addmqinf and rmvmqinf: a queue manager's stanza in `mqs.ini`, apart from its data.

use std::path::Path;

use anyhow::{Result, bail};
use server::maintenance;

use crate::{
    queue_manager::QueueManager,
    refusal::Refusal,
    root::{self, INSTALLATION, Root},
    terminal::say,
};

const STANZA: &str = "QueueManager";
const KEYS: [&str; 6] =
    ["Name", "Directory", "Prefix", "DataPath", "InstallationName", "EphemeralPrefix"];

const BAD_LOCATION: u8 = 1;
const NO_STANZA: u8 = 44;
const STANZA_EXISTS: u8 = 45;
const KEY_MISSING: u8 = 46;

#[derive(clap::Args)]
pub(crate) struct Subject {
    /// The queue manager
    #[arg(value_name = "QMGR")]
    name: String,
    /// The kind of stanza
    #[arg(short = 's', value_parser = [STANZA], ignore_case = true)]
    stanza: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct DisplayArguments {
    #[command(flatten)]
    subject: Subject,
    /// Show the stanza, or the addmqinf command that makes it
    #[arg(short = 'o', value_parser = ["stanza", "command"], default_value = "stanza")]
    output: String,
}

#[derive(clap::Args)]
pub(crate) struct AddArguments {
    /// The kind of stanza
    #[arg(short = 's', value_parser = [STANZA], ignore_case = true)]
    stanza: Option<String>,
    /// Name and Prefix, and if need be Directory and DataPath
    #[arg(short = 'v', value_name = "KEY=VALUE", value_parser = setting)]
    settings: Vec<(&'static str, String)>,
}

fn setting(text: &str) -> Result<(&'static str, String), String> {
    let (key, value) = text.split_once('=').unwrap_or_default();
    let key = KEYS.into_iter().find(|known| known.eq_ignore_ascii_case(key));
    let key = key.filter(|_| !value.is_empty() && !value.contains(char::is_control));
    key.map(|key| (key, value.to_owned()))
        .ok_or_else(|| format!("it must be KEY=VALUE, with one of {}", KEYS.join(", ")))
}

pub(crate) fn display(root: &Root, arguments: &DisplayArguments) -> Result<()> {
    let queue_manager = find(root, &arguments.subject)?;
    let mut settings = vec![
        ("Name", queue_manager.name.clone()),
        ("Directory", queue_manager.folder_name()),
        ("Prefix", queue_manager.prefix().display().to_string()),
    ];
    let data_path = queue_manager.location.data_path.as_ref();
    settings.extend(data_path.map(|path| ("DataPath", path.display().to_string())));
    if arguments.output == "command" {
        let words = settings.iter().map(|(key, value)| format!(" -v {key}={}", for_shell(value)));
        say(format_args!("addmqinf -s {STANZA}{}", words.collect::<String>()));
    } else {
        say(format_args!("{STANZA}:"));
        settings.push(("InstallationName", INSTALLATION.into()));
        settings.iter().for_each(|(key, value)| say(format_args!("   {key}={value}")));
    }
    Ok(())
}

pub(crate) fn add(root: &Root, arguments: &AddArguments) -> Result<()> {
    let get = |wanted| {
        let mut settings = arguments.settings.iter();
        settings.rfind(|(key, _)| *key == wanted).map(|(_, value)| value.as_str())
    };
    let (Some(name), Some(_)) = (get("Name"), get("Prefix")) else {
        bail!(Refusal::Coded(KEY_MISSING, "AMQ7265E: Give -v Name= and -v Prefix=.".into()));
    };
    root::check_name(name)?;
    let mut queue_manager = QueueManager::new(root.path(), name);
    let bad_location = |error| Refusal::Coded(BAD_LOCATION, format!("AMQ7001E: {error:#}"));
    queue_manager.locate(get).map_err(bad_location)?;
    queue_manager.location.prefix.take_if(|prefix| Path::new(prefix) == root.path());

    let mut registry = root.lock()?;
    if registry.find(name)?.is_some() {
        bail!(Refusal::Coded(STANZA_EXISTS, format!("AMQ7264E: mqs.ini already lists {name}.")));
    }
    // dltmqm deletes the folder of whatever is listed, so it must be this queue manager's own.
    let checked = queue_manager.config().and_then(|config| Ok(maintenance::identify(&config)?));
    checked.map_err(bad_location)?;
    registry.finish_creation(&queue_manager, false)?;
    say(format_args!("Configuration information added."));
    Ok(())
}

pub(crate) fn remove(root: &Root, subject: &Subject) -> Result<()> {
    // Locking makes the root, which a mistyped --data should not do.
    find(root, subject)?;
    let mut registry = root.lock()?;
    let queue_manager = find(root, subject)?;
    queue_manager.expect_ended()?;
    registry.finish_deletion(&queue_manager)?;
    say(format_args!("Configuration information removed."));
    Ok(())
}

fn find(root: &Root, Subject { name, .. }: &Subject) -> Result<QueueManager> {
    root::check_name(name)?;
    let found = root.list()?.into_iter().find(|listed| listed.name == *name);
    let text = || format!("AMQ7271E: mqs.ini in {} does not list {name}.", root.path().display());
    Ok(found.ok_or_else(|| Refusal::Coded(NO_STANZA, text()))?)
}

fn for_shell(value: &str) -> String {
    let is_plain = value.chars().all(|c| c.is_alphanumeric() || "/._%-".contains(c));
    if is_plain { value.to_owned() } else { format!("'{}'", value.replace('\'', r"'\''")) }
}
