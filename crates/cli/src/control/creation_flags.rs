//! crtmqm's flags.

use std::path::{self, Path, PathBuf};

use clap::value_parser;

use crate::startup::replication::instance_name;

#[derive(clap::Args, Default)]
#[command(disable_help_flag = true, after_help = "Long options may have one hyphen, as in -lp 10.")]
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
    /// The default transmission queue
    #[arg(short = 'd', value_name = "QUEUE")]
    pub(crate) transmission_queue: Option<String>,
    /// The most handles that one connection may have open
    #[arg(short = 'h', value_name = "COUNT")]
    pub(crate) handles_max: Option<i32>,
    /// The trigger interval
    #[arg(short = 't', value_name = "MILLISECONDS")]
    pub(crate) trigger_interval: Option<i32>,
    /// The most messages in one unit of work
    #[arg(short = 'x', value_name = "COUNT")]
    pub(crate) uncommitted_max: Option<i32>,
    /// Print only errors
    #[arg(short = 'z')]
    pub(crate) quiet: bool,
    /// The group whose members may run applications. Only the owner of the data connects locally
    #[arg(short = 'g', value_name = "GROUP", value_parser = one_line)]
    pub(crate) application_group: Option<String>,
    /// Whom authority is given to. This is only recorded
    #[arg(long = "oa", value_parser = ["group", "user", "UserExternal"], ignore_case = true)]
    pub(crate) authority_mode: Option<String>,
    /// The folder in which to make the data's folder [default: qmgrs, in the data folder]
    #[arg(long = "md", value_name = "DIR", value_parser = absolute)]
    pub(crate) data_parent: Option<String>,
    /// An MQSC script, or a folder of .mqsc files, to run at every start
    #[arg(long = "ic", value_name = "PATH", value_parser = existing)]
    pub(crate) scripts: Option<String>,
    /// Settings for qm.ini, or a folder of .ini files, to read at every start
    #[arg(long = "ii", value_name = "PATH", value_parser = existing)]
    pub(crate) settings: Option<String>,
    /// A value for the insert +NAME+ in those scripts. May be repeated
    #[arg(long = "iv", value_name = "NAME=VALUE", value_parser = variable)]
    pub(crate) variables: Vec<(String, String)>,
    #[command(flatten)]
    pub(crate) log: LogArguments,
    /// Print help
    #[arg(long, action = clap::ArgAction::Help)]
    pub(crate) help: Option<bool>,
}

#[derive(clap::Args, Default)]
pub(crate) struct LogArguments {
    /// Use a circular log, as is the default
    #[arg(long = "lc")]
    pub(super) circular: bool,
    /// Use a linear log, which keeps media images and manages itself. -lla is the same
    #[arg(long = "ll", alias = "lla", conflicts_with = "circular")]
    pub(super) linear: bool,
    #[arg(long = "lln", hide = true)]
    pub(super) archived: bool,
    /// Make it the instance of this name of a replicated queue manager
    #[arg(long = "lr", value_name = "INSTANCE", value_parser = instance_name)]
    pub(crate) instance: Option<String>,
    /// The number of primary log files [default: 3]
    #[arg(long = "lp", value_name = "FILES", value_parser = value_parser!(u32).range(2..=510))]
    pub(super) primary: Option<u32>,
    /// The number of secondary log files [default: 2]
    #[arg(long = "ls", value_name = "FILES", value_parser = value_parser!(u32).range(1..=509))]
    pub(super) secondary: Option<u32>,
    /// The size of a log file, in pages of 4 KiB [default: 4096]
    #[arg(long = "lf", value_name = "PAGES", value_parser = value_parser!(u64).range(64..=65535))]
    pub(crate) pages: Option<u64>,
    /// The folder in which to make the log's folder [default: log, in the data folder]
    #[arg(long = "ld", value_name = "DIR")]
    pub(super) parent: Option<PathBuf>,
}

/// It has to be a value in `qm.ini`.
fn one_line(text: &str) -> Result<String, String> {
    if text.contains(char::is_control) {
        Err("it must be one line".into())
    } else {
        Ok(text.into())
    }
}

fn absolute(text: &str) -> Result<String, String> {
    let path = path::absolute(text).map_err(|error| error.to_string())?;
    one_line(path.to_str().ok_or("its full path must be UTF-8 text")?)
}

fn existing(text: &str) -> Result<String, String> {
    Path::new(text).metadata().map_err(|error| error.to_string()).and_then(|_| absolute(text))
}

fn variable(text: &str) -> Result<(String, String), String> {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
    };
    let (name, value) =
        text.split_once('=').filter(|(name, _)| is_name(name)).ok_or("it must be NAME=VALUE")?;
    Ok((name.to_owned(), one_line(value)?))
}
