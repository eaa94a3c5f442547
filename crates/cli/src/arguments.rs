//! The command line, including IBM's flags of two letters and being called through a link.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::Parser;

use crate::{control, dev, messages, recovery, refusal::Convention, runmqsc, runmqtrm, tools};

/// An open queue manager for IBM MQ clients.
#[derive(Parser)]
#[command(
    name = "quaymaster",
    version,
    args_override_self = true,
    after_help = "To begin, run: quaymaster dev"
)]
pub(crate) struct Arguments {
    /// The folder that holds the queue managers [default: $QUAYMASTER_DATA, else
    /// $MQ_OVERRIDE_DATA_PATH, else ~/.local/share/quaymaster]
    #[arg(long, global = true, value_name = "DIR", display_order = 100)]
    pub(crate) data: Option<PathBuf>,

    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run a queue manager for development in the foreground, creating it if need be
    Dev(dev::Arguments),
    /// Put messages on a queue
    Put(messages::put::Arguments),
    /// Take messages from a queue and print them
    Get(messages::get::Arguments),
    /// Print the messages on a queue, and leave them there
    Browse(messages::browse::Arguments),
    /// Create a queue manager
    Crtmqm(control::crtmqm::Arguments),
    /// Start a queue manager in the background
    Strmqm(control::strmqm::Arguments),
    /// End a queue manager
    Endmqm(control::endmqm::Arguments),
    /// Delete a queue manager and its messages
    Dltmqm(control::dltmqm::Arguments),
    /// List the queue managers and their states
    Dspmq(control::dspmq::Arguments),
    /// Run MQSC commands
    Runmqsc(runmqsc::Arguments),
    /// Start the programs of triggered queues
    Runmqtrm(runmqtrm::Arguments),
    /// List the XA transactions that are in doubt
    Dspmqtrn(control::transactions::DisplayArguments),
    /// Commit, back out or forget an XA transaction that is in doubt
    Rsvmqtrn(control::transactions::ResolveArguments),
    /// Read every checksum of a queue manager or a backup
    Verify(recovery::verify::Arguments),
    /// Copy a queue manager, even while it runs
    Backup(recovery::backup::BackupArguments),
    /// Make a queue manager from a backup
    Restore(recovery::backup::RestoreArguments),
    /// Keep what is intact of a damaged queue manager, and list what is lost
    Salvage(recovery::Named),
    /// Record the media images that are missing from a linear log
    Rcdmqimg(recovery::media::RecordArguments),
    /// Rebuild damaged files from their media images
    Rcrmqobj(recovery::media::Arguments),
    /// Print the recovery log
    Dmpmqlog(recovery::dmpmqlog::Arguments),
    #[command(flatten)]
    Tool(tools::Tool),
    /// The process that strmqm leaves running
    #[command(hide = true)]
    Serve(control::strmqm::Arguments),
}

/// The commands that have IBM's names, and so its exit codes.
const IBM_COMMANDS: [(&str, Convention); 12] = [
    ("crtmqm", Convention::Control),
    ("strmqm", Convention::Control),
    ("endmqm", Convention::Control),
    ("dltmqm", Convention::Control),
    ("dspmq", Convention::Control),
    ("dspmqtrn", Convention::Control),
    ("rsvmqtrn", Convention::Control),
    ("rcdmqimg", Convention::Control),
    ("rcrmqobj", Convention::Control),
    ("dmpmqlog", Convention::Control),
    ("runmqsc", Convention::Run),
    ("runmqtrm", Convention::Run),
];

/// The flags of several letters after one hyphen, by command.
const LONG_FLAGS: [(&str, &[&str]); 3] = [
    (
        "crtmqm",
        &[
            "-lc", "-ll", "-lla", "-lln", "-lr", "-lp", "-ls", "-ld", "-lf", "-md", "-oa", "-ic",
            "-ii", "-iv",
        ],
    ),
    ("strmqm", &["-ns"]),
    ("endmqm", &["-tp"]),
];

impl Arguments {
    /// Reads the command line, or prints help or a complaint and gives the code to exit with.
    pub(crate) fn read(mut words: Vec<OsString>) -> Result<Self, ExitCode> {
        let link = words.first().and_then(|program| Path::new(program).file_name());
        if let Some((command, _)) = link.and_then(ibm_command) {
            words.splice(..1, ["quaymaster".into(), command.into()]);
        }
        let command = command_word(&words).and_then(|word| ibm_command(word));
        if let Some((name, _)) = command {
            lengthen_flags(name, &mut words);
        }
        Self::try_parse_from(words).map_err(|error| {
            // If even this cannot be printed, the exit code is all that is left to say.
            _ = error.print();
            let convention = command.map_or(Convention::Unix, |(_, convention)| convention);
            if error.use_stderr() { convention.misuse() } else { ExitCode::SUCCESS }
        })
    }
}

impl Command {
    pub(crate) fn convention(&self) -> Convention {
        match self {
            Self::Dev(_) | Self::Put(_) | Self::Get(_) | Self::Browse(_) => Convention::Unix,
            Self::Verify(_) | Self::Backup(_) | Self::Restore(_) | Self::Salvage(_) => {
                Convention::Unix
            }
            Self::Runmqsc(_) | Self::Runmqtrm(_) => Convention::Run,
            Self::Tool(tool) => tool.convention(),
            _ => Convention::Control,
        }
    }
}

pub(crate) fn ibm_commands() -> impl Iterator<Item = (&'static str, Convention)> {
    IBM_COMMANDS.into_iter().chain(tools::IBM_TOOLS)
}

fn ibm_command(word: &std::ffi::OsStr) -> Option<(&'static str, Convention)> {
    ibm_commands().find(|(name, _)| word == *name)
}

/// The first word after the program's name and any `--data DIR`.
fn command_word(words: &[OsString]) -> Option<&OsString> {
    match words.get(1)? {
        flag if flag == "--data" => words.get(3),
        flag if flag.as_encoded_bytes().starts_with(b"--data=") => words.get(2),
        word => Some(word),
    }
}

/// clap would read `-lp` as `-l -p`, so it is given `--lp`.
fn lengthen_flags(command: &str, words: &mut [OsString]) {
    let Some((_, flags)) = LONG_FLAGS.iter().find(|(name, _)| *name == command) else { return };
    let mut is_description = false;
    for word in words {
        if let Some(flag) = flags.iter().find(|flag| word == **flag && !is_description) {
            *word = format!("-{flag}").into();
        }
        is_description = command == "crtmqm" && word == "-c";
    }
}
