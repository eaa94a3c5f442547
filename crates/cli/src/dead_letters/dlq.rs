//! `quaymaster dlq`: lists, shows, replays and discards dead letters.

use std::{collections::BTreeMap, process::ExitCode};

use anyhow::{Result, ensure};
use client::Wait;
use inspection::office::{Fate, Letter, Office};
use mqi::{GetOptions, Id, Token, symbols};
use selector::Selector;
use wildmatch::WildMatch;

use super::summary::{Row, Summary};
use crate::{
    messages::{details, queue_name, selector_text},
    root::Root,
    terminal::{report, say},
};

const NO_MESSAGE: u8 = 3;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Count the dead letters by reason and destination
    List {
        #[command(flatten)]
        choice: Choice,
        /// List each one, with its message id
        #[arg(long)]
        each: bool,
        /// Write each line as JSON
        #[arg(long)]
        json: bool,
    },
    /// Show dead letters in full
    Show {
        #[command(flatten)]
        choice: Choice,
        /// Write each as one line of JSON
        #[arg(long)]
        json: bool,
    },
    /// Put dead letters on the queues that they were meant for, without their header
    Replay {
        #[command(flatten)]
        choice: Choice,
        /// Put them on this queue instead
        #[arg(long, value_name = "QUEUE", value_parser = queue_name)]
        to: Option<String>,
    },
    /// Delete dead letters
    Discard {
        #[command(flatten)]
        choice: Choice,
    },
}

/// Which letters. One must meet every condition.
#[derive(clap::Args)]
pub(crate) struct Choice {
    /// Only those with these message ids, as `dlq list --each` shows them
    #[arg(value_name = "ID", value_parser = message_id)]
    ids: Vec<Id>,
    /// Only those with this reason, such as 2053 or MQRC_Q_FULL
    #[arg(long, value_parser = reason)]
    reason: Option<i32>,
    /// Only those meant for this queue. * and ? are wildcards
    #[arg(long, value_name = "QUEUE")]
    destination: Option<String>,
    /// Only those that match this selector
    #[arg(long, value_parser = selector_text)]
    selector: Option<String>,
    /// No more than this many
    #[arg(short = 'n', long, value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Every one. To replay or discard, give this or a condition
    #[arg(long, conflicts_with_all = ["ids", "reason", "destination", "selector", "count"])]
    all: bool,
    /// The dead-letter queue [default: the queue manager's DEADQ]
    #[arg(long, value_parser = queue_name)]
    queue: Option<String>,
    /// The queue manager [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "QMGR")]
    queue_manager: Option<String>,
}

fn message_id(text: &str) -> Result<Id, &'static str> {
    let mut id = Id::NONE;
    let decoded = hex::decode_to_slice(text.strip_prefix("ID:").unwrap_or(text), &mut id.0);
    decoded.map(|()| id).map_err(|_| "a message id is 48 hex digits")
}

fn reason(text: &str) -> Result<i32, &'static str> {
    let named = |prefix| symbols::value(&format!("{prefix}{}", text.to_ascii_uppercase()));
    let code = text.parse().ok().or_else(|| ["", "MQRC_", "MQFB_"].into_iter().find_map(named));
    code.ok_or("it must be a reason or feedback code, or the name of one")
}

pub(crate) fn run(root: &Root, command: &Command) -> Result<ExitCode> {
    match command {
        Command::List { choice, each, json } => {
            let (mut office, mut summary) = (choice.open(root, false)?, Summary::default());
            choice.visit(&mut office, |_, letter| {
                if *each {
                    Row::of(letter).print(*json)?
                } else {
                    summary.add(Row::of(letter))
                }
                Ok(())
            })?;
            summary.print(*json)?;
            office.close().map(|()| ExitCode::SUCCESS)
        }
        Command::Show { choice, json } => {
            let mut office = choice.open(root, false)?;
            let count = choice.visit(&mut office, |number, Letter { message, .. }| {
                Ok(details::print(number, &message.descriptor, &message.data, *json)?)
            })?;
            office.close().map(|()| choice.exit_code(count))
        }
        Command::Replay { choice, to } => {
            choice.change(root, "Replayed", |office, token| office.replay(token, to.as_deref()))
        }
        Command::Discard { choice } => choice.change(root, "Discarded", Office::discard),
    }
}

impl Choice {
    fn open(&self, root: &Root, takes: bool) -> Result<Office> {
        let connection = root.choose(self.queue_manager.as_deref())?.connect("quaymaster dlq")?;
        Office::open(connection, self.queue.as_deref(), takes)
    }

    /// Gives each chosen letter to `visit` with its number, and counts them.
    fn visit(
        &self,
        office: &mut Office,
        mut visit: impl FnMut(u64, &Letter) -> Result<()>,
    ) -> Result<u64> {
        let selector = Selector::parse(self.selector.as_deref().unwrap_or_default())?;
        let destination = self.destination.as_deref().map(WildMatch::new);
        let is_chosen = |letter: &Letter| {
            let header = letter.header.as_ref();
            (self.ids.is_empty() || self.ids.contains(&letter.message.descriptor.msg_id))
                && self.reason.is_none_or(|reason| header.is_some_and(|h| h.reason.0 == reason))
                && (destination.as_ref())
                    .is_none_or(|name| header.is_some_and(|h| name.matches(&h.dest_q_name.text())))
                && selector.as_ref().is_none_or(|selector| letter.is_selected_by(selector))
        };
        let mut count = 0;
        while Some(count) != self.count
            && let Some(letter) = office.browse(GetOptions::BROWSE_NEXT, Wait::No)?
        {
            if is_chosen(&letter) {
                count += 1;
                visit(count, &letter)?;
            }
        }
        if count == 0 {
            let which = if self.has_condition() { "such " } else { "" };
            report(format_args!("There are no {which}messages on {}.", office.name()));
        }
        Ok(count)
    }

    /// The letters are chosen first, so that one that dies again is not met again.
    fn change(
        &self,
        root: &Root,
        verb: &str,
        mut change: impl FnMut(&mut Office, Token) -> Result<Fate>,
    ) -> Result<ExitCode> {
        ensure!(
            self.all || self.has_condition(),
            "say which: give message ids, --reason, --destination, --selector, --count or --all"
        );
        let (mut office, mut tokens) = (self.open(root, true)?, Vec::new());
        let chosen = self.visit(&mut office, |_, letter| {
            tokens.push(letter.message.token);
            Ok(())
        })?;
        let (mut done, mut refusals) = (0_u64, BTreeMap::<_, u64>::new());
        let changed = tokens.into_iter().try_for_each(|token| {
            match change(&mut office, token)? {
                Fate::Done => done += 1,
                Fate::Gone => {}
                Fate::Stays(why) => *refusals.entry(why).or_default() += 1,
            }
            anyhow::Ok(())
        });
        say(format_args!("{verb} {done} of {chosen}."));
        for (why, count) in &refusals {
            report(format_args!("{count} left on {}: {why}.", office.name()));
        }
        changed.and_then(|()| office.close())?;
        Ok(if refusals.is_empty() { self.exit_code(chosen) } else { ExitCode::FAILURE })
    }

    fn has_condition(&self) -> bool {
        let Self { ids, reason, destination, selector, count, .. } = self;
        !ids.is_empty()
            || reason.is_some()
            || count.is_some()
            || destination.is_some()
            || selector.is_some()
    }

    fn exit_code(&self, chosen: u64) -> ExitCode {
        if chosen == 0 && self.has_condition() { NO_MESSAGE.into() } else { ExitCode::SUCCESS }
    }
}
