//! Why no channel was found.

use std::{io, path::PathBuf};

use mqi::Reason;

/// Why no channel was found.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An environment variable makes no sense.
    #[error("{name} is wrong: {cause}")]
    Variable {
        /// The variable.
        name: &'static str,
        /// What is wrong, and what would be right.
        cause: String,
    },
    /// A line of a file makes no sense.
    #[error("line {line} of {file} is wrong: {cause}")]
    Line {
        /// Its path or its URL.
        file: String,
        /// Counted from 1.
        line: usize,
        /// What is wrong, and what would be right.
        cause: String,
    },
    /// A binary channel table is damaged.
    #[error("{file} is damaged at byte {offset}: {cause}; copy it again, in binary mode")]
    Damaged {
        /// Its path or its URL.
        file: String,
        /// Counted from 0.
        offset: usize,
        /// What is wrong.
        cause: String,
    },
    /// A file cannot be read.
    #[error("cannot read {file}: {cause}")]
    Unreadable {
        /// Its path or its URL.
        file: String,
        /// What the system said.
        cause: io::Error,
    },
    /// A channel table's URL cannot be used, or its server gave no table.
    #[error("the channel table {url} {cause}")]
    Url {
        /// With no password.
        url: String,
        /// The rest of the sentence.
        cause: String,
    },
    /// Nothing says where queue managers are.
    #[error(
        "nothing says where the queue manager is: set MQSERVER to CHANNEL/TCP/host(port), \
         or MQCCDTURL to a channel table"
    )]
    Nowhere,
    /// The channel table has no channel for the name.
    #[error("{table} has no channel for the queue manager {name:?}; it has channels for: {known}")]
    NoChannel {
        /// Its path or its URL.
        table: String,
        /// The queue manager or the group.
        name: String,
        /// The names that it does have.
        known: String,
    },
    /// A channel asks for protection that cannot be given.
    #[error(
        "the channel {channel} asks for {wants}, which this client does not support; \
         remove that from the client's settings"
    )]
    Unsupported {
        /// Its name.
        channel: String,
        /// What it asks for.
        wants: String,
    },
}

impl From<ini::Error> for Error {
    fn from(error: ini::Error) -> Self {
        let name = |path: PathBuf| path.display().to_string();
        match error {
            ini::Error::Line(path, line, cause) => {
                Self::Line { file: name(path), line, cause: cause.to_owned() }
            }
            ini::Error::Read(path, cause) | ini::Error::Write(path, cause) => {
                Self::Unreadable { file: name(path), cause }
            }
            ini::Error::Number(path, setting) => {
                Self::Unreadable { file: name(path), cause: io::Error::other(setting) }
            }
        }
    }
}

impl Error {
    /// What MQCONN reports for it.
    pub fn reason(&self) -> Reason {
        match self {
            Self::Nowhere | Self::NoChannel { .. } | Self::Variable { name: "MQSERVER", .. } => {
                Reason::Q_MGR_NAME_ERROR
            }
            Self::Url { .. } => Reason::CCDT_URL_ERROR,
            Self::Unsupported { .. } => Reason::CHANNEL_CONFIG_ERROR,
            Self::Variable { .. } => Reason::ENVIRONMENT_ERROR,
            Self::Line { .. } | Self::Damaged { .. } | Self::Unreadable { .. } => {
                Reason::CLIENT_CONN_ERROR
            }
        }
    }
}
