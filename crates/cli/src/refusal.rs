//! The failures that scripts tell apart, with the message ids and exit codes that they expect.

use std::{path::PathBuf, process::ExitCode};

/// Why a command cannot act on a queue manager.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("AMQ8110E: Queue manager {0} already exists.")]
    Exists(String),

    #[error(
        "AMQ8118E: Queue manager {name} does not exist in {}. `quaymaster dspmq` lists those that \
         do, and --data chooses another folder.",
        root.display()
    )]
    Unknown { name: String, root: PathBuf },

    #[error(
        "AMQ8118E: There is no queue manager in {}. Run `quaymaster dev` to make one, or choose \
         another folder with --data.",
        .0.display()
    )]
    NoneAtAll(PathBuf),

    #[error("AMQ8118E: There is no default queue manager. Name one of these: {}.", .0.join(", "))]
    NoDefault(Vec<String>),

    #[error("AMQ7048E: '{0}' is not a valid name. Use 1 to 48 of A-Z a-z 0-9 . / _ %")]
    InvalidName(String),

    #[error("AMQ7048E: No queue manager is named {0}.")]
    NotListed(String),

    #[error(
        "AMQ8146E: Queue manager {0} is not running. Start it with strmqm or `quaymaster dev`."
    )]
    NotRunning(String),

    #[error(
        "AMQ8478E: This is not the active instance of queue manager {0}. `dspmq -x -o all` shows \
         which is."
    )]
    NotActive(String),

    #[error("AMQ8041E: Queue manager {0} is running. End it with endmqm first.")]
    Running(String),

    #[error("AMQ8156E: Queue manager {0} is ending. Wait until dspmq shows that it has ended.")]
    Ending(String),

    #[error(
        "AMQ8041E: Queue manager {0} is being created or deleted. If that was interrupted, run \
         crtmqm or dltmqm again."
    )]
    Incomplete(String),

    #[error(
        "AMQ7044E: Queue manager {0} has a circular log, and so no media images. Use `quaymaster \
         verify` to learn how to recover it."
    )]
    NotLinear(String),

    #[error("AMQ7005E: {0}")]
    Argument(String),

    /// One that only one command has, with its exit code.
    #[error("{1}")]
    Coded(u8, String),
}

/// A family of exit codes.
#[derive(Clone, Copy)]
pub(crate) enum Convention {
    /// Quaymaster's own commands.
    Unix,
    /// crtmqm and its kin, which share one numbering.
    Control,
    /// runmqsc and runmqtrm, which say only how far they got.
    Run,
    /// dspmqinf and its kin, which differ from crtmqm only in their code for misuse.
    Stanza,
    /// amqsput and its kin.
    Sample,
}

impl Convention {
    /// The exit code for a command line that makes no sense.
    pub(crate) fn misuse(self) -> ExitCode {
        ExitCode::from(match self {
            Self::Unix => 2,
            Self::Control => 36,
            Self::Run => 20,
            Self::Stanza => 39,
            Self::Sample => 99,
        })
    }

    /// The exit code for a refusal, or for any other error.
    pub(crate) fn failure(self, refusal: Option<&Refusal>) -> ExitCode {
        use Refusal::*;
        ExitCode::from(match (self, refusal) {
            (Self::Stanza, _) => return Self::Control.failure(refusal),
            (Self::Unix | Self::Sample, _) => 1,
            (Self::Run, _) => 20,
            (Self::Control, Some(Incomplete(_))) => 3,
            (Self::Control, Some(Running(_))) => 5,
            (Self::Control, Some(Exists(_))) => 8,
            (Self::Control, Some(Unknown { .. } | NoneAtAll(_) | NoDefault(_))) => 16,
            (Self::Control, Some(Argument(_))) => 36,
            (Self::Control, Some(NotRunning(_) | NotActive(_))) => 40,
            (Self::Control, Some(Ending(_))) => 49,
            (Self::Control, Some(NotLinear(_))) => 68,
            (Self::Control, Some(Coded(code, _))) => *code,
            (Self::Control, None) => 71,
            (Self::Control, Some(InvalidName(_) | NotListed(_))) => 72,
        })
    }
}

/// An error and its causes on one line. A cause that its effect has already quoted is left out.
pub(crate) fn describe(error: &anyhow::Error) -> String {
    let mut text = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    if error.is::<Refusal>() { text } else { format!("Error: {text}") }
}
