//! Which files the error log has, what goes into each, and how large they grow.

use std::{path::PathBuf, time::Duration};

/// The settings of the error log and of first-failure files.
#[derive(Clone, Debug)]
pub struct Diagnostics {
    /// Every message is offered to each of these.
    pub logs: Vec<LogFiles>,
    /// The most bytes in a first-failure file.
    pub failure_bytes_max: usize,
    /// How many first-failure files are kept.
    pub failure_files_max: usize,
    /// How the log is printed, if it is.
    pub echo: Echo,
}

/// The error log on standard output.
#[derive(Clone, Debug, Default)]
pub struct Echo {
    /// How a message is written.
    pub format: LogFormat,
    /// The ids of messages that are left out.
    pub excluded: Vec<String>,
}

/// A set of files such as `AMQERR01.LOG` to `AMQERR03.LOG`, of which the first is the newest.
#[derive(Clone, Debug)]
pub struct LogFiles {
    /// Where they are, if not in the queue manager's `errors` folder.
    pub folder: Option<PathBuf>,
    /// What comes before the number in their names.
    pub prefix: String,
    /// How a message is written.
    pub format: LogFormat,
    /// The size that no file passes.
    pub bytes_max: u64,
    /// How many files are kept.
    pub count: u8,
    /// The last letters of the ids that are written.
    pub severities: String,
    /// The numbers of messages that are never written.
    pub excluded: Vec<u16>,
    /// The numbers of messages that are written once in an interval, whatever their text.
    pub suppressed: Vec<u16>,
    /// How long repeats are counted before the count is written. Zero writes every message.
    pub interval: Duration,
}

/// How a message is written. Either way it takes one line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LogFormat {
    /// The time, the id and the text.
    #[default]
    Text,
    /// An object with the field names that IBM's log collectors expect.
    Json,
}

impl LogFiles {
    /// Every severity, from the least to the most severe.
    pub const SEVERITIES: &str = "IWEST";

    /// The `AMQERR` files of this format, with their usual limits.
    pub fn new(format: LogFormat) -> Self {
        Self {
            folder: None,
            prefix: "AMQERR".into(),
            format,
            bytes_max: 32 << 20,
            count: 3,
            severities: Self::SEVERITIES.into(),
            excluded: Vec::new(),
            suppressed: Vec::new(),
            interval: Duration::from_secs(30),
        }
    }
}

impl Default for Diagnostics {
    fn default() -> Self {
        Self {
            logs: [LogFormat::Text, LogFormat::Json].map(LogFiles::new).into(),
            failure_bytes_max: 64 << 10,
            failure_files_max: 10,
            echo: Echo::default(),
        }
    }
}
