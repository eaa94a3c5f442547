//! The rules table of runmqdlq: which letters each rule matches, and what it does with them.

mod parameters;
mod parser;

use std::time::Duration;

use client::Wait;
use inspection::office::Delivery;
use mqi::{Descriptor, Name, headers::DeadLetterHeader};
use wildmatch::WildMatch;

pub(super) use parser::parse;

pub(super) struct Table {
    pub(super) control: Control,
    /// There is at least one.
    pub(super) rules: Vec<Rule>,
}

/// The table's optional first entry.
pub(super) struct Control {
    pub(super) queue: Option<String>,
    pub(super) queue_manager: Option<String>,
    pub(super) retry_interval: Duration,
    /// How long to stay when there is nothing to do.
    pub(super) wait: Wait,
}

pub(super) struct Rule {
    pub(super) line: usize,
    patterns: Vec<Pattern>,
    action: Action,
    /// `PUTAUT(CTX)`.
    as_sender: bool,
    pub(super) attempts: u32,
}

type TextField = fn(&Descriptor, &DeadLetterHeader) -> String;
type NumberField = fn(&Descriptor, &DeadLetterHeader) -> i32;

enum Pattern {
    Text(TextField, WildMatch),
    Number(NumberField, i32),
}

enum Action {
    Discard,
    Ignore,
    Retry,
    Forward { queue: Place, queue_manager: Place, keeps_header: bool },
}

/// The name of a queue or of a queue manager.
#[derive(Clone, Copy)]
enum Place {
    Named(Name),
    /// `&DESTQ` or `&DESTQM`.
    Destination,
    /// `&REPLYQ` or `&REPLYQM`.
    Reply,
}

/// What a rule does with one letter.
pub(super) enum Order {
    Discard,
    Ignore,
    Deliver(Delivery),
}

impl Default for Control {
    fn default() -> Self {
        let retry_interval = Duration::from_secs(60);
        Self { queue: None, queue_manager: None, retry_interval, wait: Wait::Forever }
    }
}

impl Rule {
    /// What to do with a letter, if the rule matches it.
    pub(super) fn order(
        &self,
        descriptor: &Descriptor,
        header: &DeadLetterHeader,
    ) -> Option<Order> {
        let matches = self.patterns.iter().all(|pattern| match pattern {
            Pattern::Text(field, wanted) => wanted.matches(&field(descriptor, header)),
            Pattern::Number(field, wanted) => field(descriptor, header) == *wanted,
        });
        let as_sender = self.as_sender;
        matches.then(|| match self.action {
            Action::Discard => Order::Discard,
            Action::Ignore => Order::Ignore,
            Action::Retry => Order::Deliver(Delivery { as_sender, ..Delivery::again(header) }),
            Action::Forward { queue, queue_manager, keeps_header } => Order::Deliver(Delivery {
                queue: queue.choose(header.dest_q_name, descriptor.reply_to_q),
                queue_manager: queue_manager
                    .choose(header.dest_q_mgr_name, descriptor.reply_to_q_mgr),
                keeps_header,
                as_sender,
            }),
        })
    }
}

impl Place {
    fn choose(self, destination: Name, reply: Name) -> Name {
        match self {
            Self::Named(name) => name,
            Self::Destination => destination,
            Self::Reply => reply,
        }
    }
}
