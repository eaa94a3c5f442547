//! verify: reads every checksum, and says what to do about any damage.

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Result, bail};
use server::{
    Config,
    maintenance::{self, Finding, Part, Verdict},
};

use super::{backup::Backup, with_bar};
use crate::{root::Root, terminal::say};

/// The exit code for damage, as opposed to a failure to look.
const DAMAGED: u8 = 3;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The queue manager [default: the default one, or the only one]
    #[arg(value_name = "QMGR")]
    name: Option<String>,
    /// Verify the backup in this folder instead
    #[arg(long, value_name = "DIR", conflicts_with = "name")]
    backup: Option<PathBuf>,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<ExitCode> {
    let backup = arguments.backup.as_deref().map(Backup::open).transpose()?;
    let config = match &backup {
        Some(backup) => backup.config.clone(),
        None => root.choose(arguments.name.as_deref())?.usable_config()?,
    };
    let Verdict { pages, records, findings } = verdict(&config)?;
    findings.iter().for_each(|finding| say(format_args!("{finding}")));
    match backup {
        Some(backup) if !findings.is_empty() || records != backup.records => {
            say(format_args!("This backup is not as it was made, and cannot be restored."));
        }
        _ if findings.is_empty() => {
            say(format_args!(
                "No damage in the checkpoint, {pages} pages or {records} log records."
            ));
            return Ok(ExitCode::SUCCESS);
        }
        _ => say(format_args!("{}", remedy(&config, &findings))),
    }
    Ok(DAMAGED.into())
}

/// Verifies files that were just written.
pub(super) fn expect_intact(config: &Config) -> Result<()> {
    if let Some(finding) = verdict(config)?.findings.first() {
        bail!("what was written cannot be read back, so check that disk. {finding}");
    }
    Ok(())
}

fn verdict(config: &Config) -> Result<Verdict> {
    Ok(with_bar("Verifying", |progress| maintenance::verify(config, progress))?)
}

fn remedy(config: &Config, findings: &[Finding]) -> String {
    let name = &config.name;
    let has = |wanted: fn(&Part) -> bool| findings.iter().any(|finding| wanted(&finding.part));
    if !has(|part| matches!(part, Part::Checkpoint | Part::Log | Part::Queue(_))) {
        format!("No message is affected. Run: rcdmqimg -m {name} -t all '*'")
    } else if config.log.is_linear && !has(|part| *part == Part::Log) {
        format!("To rebuild the files from their images, run: rcrmqobj -m {name} -t all '*'")
    } else if has(|part| *part == Part::Checkpoint) {
        "Put the checkpoint back, or restore a backup.".into()
    } else {
        format!("Restore a backup, or keep what is intact with: quaymaster salvage {name}")
    }
}
