//! `put`, `get` and `browse`: messages from the shell.

pub(crate) mod browse;
pub(crate) mod details;
pub(crate) mod get;
mod output;
mod property;
pub(crate) mod put;

use anyhow::{Result, anyhow};
use client::{Queue, blocking::Connection};
use mqi::{ObjectDescriptor, OpenOptions, Reason, VariableString};
use objects::{Namespace, is_valid_name};

use crate::{access::Access, root::Root};

/// The queue that a command uses.
#[derive(clap::Args)]
struct Destination {
    /// The queue. Case matters
    #[arg(value_parser = queue_name)]
    queue: String,
    /// The queue manager [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "QMGR")]
    queue_manager: Option<String>,
    #[command(flatten)]
    access: Access,
}

pub(crate) fn queue_name(name: &str) -> Result<String, &'static str> {
    let is_valid = is_valid_name(name, Namespace::Queue.name_length_max());
    if is_valid { Ok(name.into()) } else { Err("a name is 1 to 48 of A-Z a-z 0-9 . / _ %") }
}

/// Checks a selector here, where the error can say what is wrong with it.
pub(crate) fn selector_text(text: &str) -> Result<String, selector::Error> {
    selector::Selector::parse(text).map(|_| text.to_owned())
}

impl Destination {
    fn open(&self, root: &Root, verb: &str, options: OpenOptions) -> Result<(Connection, Queue)> {
        self.open_selecting(root, verb, options, None)
    }

    fn open_selecting(
        &self,
        root: &Root,
        verb: &str,
        options: OpenOptions,
        selector: Option<&str>,
    ) -> Result<(Connection, Queue)> {
        let object = ObjectDescriptor {
            object_name: self.queue.as_str().into(),
            selection_string: selector.map(VariableString::new).unwrap_or_default(),
            ..ObjectDescriptor::default()
        };
        let (name, application) = (self.queue_manager.as_deref(), format!("quaymaster {verb}"));
        let mut connection = self.access.connect(root, name, &application)?;
        let queue = connection.open_object(object, options | OpenOptions::FAIL_IF_QUIESCING);
        Ok((connection, queue.map_err(|error| self.explain(error))?))
    }

    /// Adds a remedy to the refusals that a newcomer is likely to meet.
    fn explain(&self, error: client::Error) -> anyhow::Error {
        let queue = &self.queue;
        let remedy = match error.reason() {
            Reason::UNKNOWN_OBJECT_NAME => format!(
                "No queue has this name, and case matters. To make one, give runmqsc the command \
                 DEFINE QLOCAL('{queue}')."
            ),
            Reason::Q_FULL => "Get some messages, or raise the queue's MAXDEPTH.".into(),
            Reason::MSG_TOO_BIG_FOR_Q | Reason::MSG_TOO_BIG_FOR_Q_MGR => {
                "Raise the MAXMSGL of the queue and of the queue manager.".into()
            }
            Reason::PUT_INHIBITED => "The queue has PUT(DISABLED).".into(),
            Reason::GET_INHIBITED => "The queue has GET(DISABLED).".into(),
            Reason::OBJECT_IN_USE => "Another application has the queue to itself.".into(),
            Reason::PERSISTENT_NOT_ALLOWED => "A temporary queue needs --non-persistent.".into(),
            _ => return error.into(),
        };
        anyhow!("{error}. {remedy}")
    }
}
