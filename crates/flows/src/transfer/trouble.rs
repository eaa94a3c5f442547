//! Why a transfer cannot go on.

use std::{fmt, io};

use mqi::Reason;

#[derive(Debug)]
pub(super) enum Trouble {
    Messages(client::Error),
    Files(io::Error),
    /// Anything else that is worth another try.
    Passing(String),
    /// Only a person can mend it.
    Lasting(String),
}

impl From<client::Error> for Trouble {
    fn from(error: client::Error) -> Self {
        Self::Messages(error)
    }
}

impl From<io::Error> for Trouble {
    fn from(error: io::Error) -> Self {
        Self::Files(error)
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Messages(error) => {
                write!(formatter, "{}{}", error.explanation(), remedy(error.reason()))
            }
            Self::Files(error) if error.kind() == io::ErrorKind::NotFound => {
                write!(formatter, "{error}. Create or mount what is missing")
            }
            Self::Files(error) => error.fmt(formatter),
            Self::Passing(cause) | Self::Lasting(cause) => formatter.write_str(cause),
        }
    }
}

pub(super) fn remedy(reason: Reason) -> &'static str {
    match reason {
        Reason::NOT_AUTHORIZED => ". `quaymaster explain` gives the command that would allow it",
        Reason::UNKNOWN_OBJECT_NAME => ". Define the queue, or correct its name",
        Reason::Q_FULL => ". Have the queue read, or raise its MAXDEPTH",
        Reason::SYNCPOINT_LIMIT_REACHED => ". Raise the queue manager's MAXUMSGS",
        Reason::NO_SUBS_MATCHED => ". Files wait until the topic has a subscriber",
        _ => "",
    }
}
