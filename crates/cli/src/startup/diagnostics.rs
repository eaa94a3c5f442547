//! The `QMErrorLog` and `DiagnosticMessages` stanzas.

use std::{ops::RangeInclusive, path::PathBuf, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use ini::Ini;
use server::{Diagnostics, LogFiles, LogFormat};

use super::{Settings, items, number, place, replace_inserts};
use crate::queue_manager::QueueManager;

const ERROR_LOG: &str = "QMErrorLog";
const SERVICE: &str = "DiagnosticMessages";
const FILE_BYTES: RangeInclusive<u64> = 32 << 10..=2 << 30;

pub(super) fn read(
    ini: &Ini,
    queue_manager: &QueueManager,
    warnings: &mut Vec<String>,
) -> Result<Diagnostics> {
    let mut diagnostics = error_log(&|key| ini.get(ERROR_LOG, key))
        .with_context(|| format!("{} is wrong", place(ini, ERROR_LOG)))?;
    let mut names = Vec::new();
    for name in ini.stanzas(SERVICE).map(|stanza| stanza.get("Name")) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    for name in names {
        // A later stanza of the same name changes the keys that it has.
        let parts = || ini.stanzas(SERVICE).filter(move |stanza| stanza.get("Name") == name);
        let get = |key: &str| parts().filter_map(|stanza| stanza.get(key)).last();
        if let Some(other) = get("Service").filter(|kind| !kind.eq_ignore_ascii_case("File")) {
            warnings.push(format!("Service={other} in {SERVICE} has no effect: only File has."));
            continue;
        }
        let files = file_service(&get, queue_manager)
            .with_context(|| format!("{} is wrong", place(ini, SERVICE)))?;
        diagnostics.logs.retain(|other| {
            (&other.folder, &other.prefix, other.format)
                != (&files.folder, &files.prefix, files.format)
        });
        diagnostics.logs.push(files);
    }
    Ok(diagnostics)
}

fn error_log(get: Settings) -> Result<Diagnostics> {
    let usual = Diagnostics::default();
    let logs = usual.logs.into_iter().map(|log| limited(log, get, "ErrorLogSize", "ErrorLogFiles"));
    Ok(Diagnostics {
        echo: server::Echo::default(),
        logs: logs.collect::<Result<_>>()?,
        failure_bytes_max: number(get, "FDCSize", 1024..=1 << 30)?
            .unwrap_or(usual.failure_bytes_max),
        failure_files_max: number(get, "FDCFiles", 1..=1000)?.unwrap_or(usual.failure_files_max),
    })
}

fn file_service(get: Settings, queue_manager: &QueueManager) -> Result<LogFiles> {
    let mut files = LogFiles::new(match get("Format").map(str::to_ascii_lowercase).as_deref() {
        None | Some("text") => LogFormat::Text,
        Some("json") => LogFormat::Json,
        Some(_) => bail!("Format must be text or json"),
    });
    if let Some(prefix) = get("FilePrefix") {
        ensure!(!prefix.contains('/'), "FilePrefix must not hold a /; FilePath names the folder");
        files.prefix = prefix.to_owned();
    }
    if let Some(path) = get("FilePath") {
        let (data_dir, root) = (queue_manager.data_dir(), queue_manager.prefix());
        let folder = PathBuf::from(replace_inserts(path, |name| match name {
            "MQ_Q_MGR_DATA_PATH" => data_dir.to_str(),
            "MQ_DATA_PATH" => root.to_str(),
            _ => None,
        }));
        ensure!(folder.is_absolute(), "FilePath must be an absolute path");
        files.folder = Some(folder).filter(|folder| *folder != data_dir.join("errors"));
    }
    if let Some(list) = get("Severities") {
        files.severities = items(list).map(severities).collect::<Result<_>>()?;
    }
    limited(files, get, "FileSize", "FileCount")
}

/// Applies the keys that both stanzas have.
fn limited(usual: LogFiles, get: Settings, size_key: &str, count_key: &str) -> Result<LogFiles> {
    let interval = number(get, "SuppressInterval", 0..=86_400)?.map(Duration::from_secs);
    Ok(LogFiles {
        bytes_max: number(get, size_key, FILE_BYTES)?.unwrap_or(usual.bytes_max),
        count: number(get, count_key, 1..=99)?.unwrap_or(usual.count),
        excluded: message_numbers(get, "ExcludeMessage")?,
        suppressed: message_numbers(get, "SuppressMessage")?,
        interval: interval.unwrap_or(usual.interval),
        ..usual
    })
}

fn message_numbers(get: Settings, key: &str) -> Result<Vec<u16>> {
    let numbers = items(get(key).unwrap_or_default()).map(|id| {
        let number = id.trim_matches(char::is_alphabetic).parse();
        number.ok().with_context(|| format!("{id} in {key} must be a number such as 9001"))
    });
    numbers.collect()
}

/// The letters for `E`, `error`, `20` or, with all that are more severe, `E+`.
fn severities(item: &str) -> Result<&'static str> {
    let word = item.trim_end_matches('+').to_ascii_lowercase();
    let least = match word.as_str() {
        "i" | "information" | "0" => 0,
        "w" | "warning" | "10" => 1,
        "e" | "error" | "20" | "30" => 2,
        "s" | "stop" | "40" => 3,
        "t" | "system" | "50" => 4,
        _ => bail!("{item} in Severities must be one of I, W, E, S and T, with or without a +"),
    };
    let from_least = &LogFiles::SEVERITIES[least..];
    Ok(if item.ends_with('+') { from_least } else { &from_least[..1] })
}
