//! rcdmqimg and rcrmqobj: media images of a linear log, and recovery from them.
//!
//! Every checkpoint records the images by itself. So rcdmqimg only has work where an image is
//! missing or damaged, as rcrmqobj has where a file is.

use std::{process::ExitCode, sync::Arc};

use anyhow::{Result, bail};
use server::maintenance::{self, Mended};
use store::Direction;

use super::with_bar;
use crate::{
    refusal::Refusal,
    root::Root,
    terminal::{report, say},
};

/// IBM's exit code for an object that is damaged.
const STILL_DAMAGED: u8 = 132;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The queue manager [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "QMGR")]
    queue_manager: Option<String>,
    /// Print errors only
    #[arg(short = 'z')]
    quiet: bool,
    /// The type of object: all, q, ql, qmgr or another of IBM's names
    #[arg(short = 't', value_name = "TYPE", value_parser = parse_type)]
    scope: Scope,
    /// The object's name, which may end in *
    #[arg(value_name = "NAME", default_value = "*")]
    pattern: String,
}

#[derive(clap::Args)]
pub(crate) struct RecordArguments {
    /// Name the oldest log file that is needed
    #[arg(short = 'l')]
    name_oldest: bool,
    #[command(flatten)]
    objects: Arguments,
}

/// The checkpoint holds every definition, so only local queues have files of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Definitions,
    Messages,
}

pub(crate) fn record(root: &Root, arguments: &RecordArguments) -> Result<ExitCode> {
    let code = run(root, &arguments.objects, Direction::ToImage)?;
    if arguments.name_oldest {
        let config = root.choose(arguments.objects.queue_manager.as_deref())?.config()?;
        let (file, _) = store::inspect(Arc::new(store::Disk), &config.layout)?.log()?.place();
        let file = file.display();
        say(format_args!("AMQ7467I: The oldest log file that a restart needs is {file}."));
        say(format_args!("AMQ7468I: The oldest log file that media recovery needs is {file}."));
    }
    Ok(code)
}

pub(crate) fn recreate(root: &Root, arguments: &Arguments) -> Result<ExitCode> {
    run(root, arguments, Direction::FromImage)
}

fn run(root: &Root, arguments: &Arguments, direction: Direction) -> Result<ExitCode> {
    let config = root.choose(arguments.queue_manager.as_deref())?.usable_config()?;
    if !config.log.is_linear {
        bail!(Refusal::NotLinear(config.name));
    }
    let tell = |subject: &str, files: usize| match (direction, files) {
        _ if arguments.quiet => {}
        (Direction::ToImage, 0) => say(format_args!("The media image of {subject} is up to date.")),
        (Direction::ToImage, _) => {
            say(format_args!("AMQ7086I: Media image of {subject} recorded."))
        }
        (Direction::FromImage, 0) => say(format_args!("No damage in {subject}.")),
        (Direction::FromImage, _) => say(format_args!("AMQ7085I: Recreated {subject}.")),
    };
    tell("the definitions", maintenance::mend_checkpoint(&config, direction)?.into());
    if arguments.scope == Scope::Definitions {
        return Ok(ExitCode::SUCCESS);
    }
    let is_chosen = |name: &str| match arguments.pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => name == arguments.pattern,
    };
    let queues = with_bar("Reading", |progress| {
        maintenance::mend_queues(&config, direction, is_chosen, progress)
    })?;
    if queues.is_empty() && !arguments.quiet {
        say(format_args!("No queue named {} has messages outside the log.", arguments.pattern));
    }
    let mut code = ExitCode::SUCCESS;
    for (name, Mended { files, beyond_repair }) in queues {
        if beyond_repair.is_empty() {
            tell(&format!("queue {name}"), files);
        }
        for damage in beyond_repair {
            report(format_args!(
                "AMQ7472E: Queue {name} and its media image are both damaged: {damage}. Restore a \
                 backup, or run quaymaster salvage."
            ));
            code = STILL_DAMAGED.into();
        }
    }
    Ok(code)
}

fn parse_type(word: &str) -> Result<Scope, &'static str> {
    match word {
        "all" | "*" | "queue" | "q" | "qlocal" | "ql" => Ok(Scope::Messages),
        "qmgr" | "catalog" | "ctlg" | "qalias" | "qa" | "qremote" | "qr" | "qmodel" | "qm"
        | "authinfo" | "channel" | "chl" | "clntconn" | "clcn" | "listener" | "lstr"
        | "namelist" | "nl" | "process" | "prcs" | "service" | "srvc" | "topic" | "top" => {
            Ok(Scope::Definitions)
        }
        _ => Err("use all, q, ql, qmgr or the name of another type of object"),
    }
}
