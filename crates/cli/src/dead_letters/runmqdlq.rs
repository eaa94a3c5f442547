//! runmqdlq: applies a rules table to each message that is on a dead-letter queue, or arrives.

use std::{
    collections::VecDeque,
    io,
    time::{Duration, Instant},
};

use anyhow::Result;
use client::Wait;
use inspection::office::{self, Fate, Letter, Office};
use mqi::{GetOptions, Token};

use super::rules::{self, Order, Table};
use crate::{
    access::Access,
    root::Root,
    terminal::{report, say},
};

const APPLICATION: &str = "runmqdlq";

/// The queue manager marks each letter that has been seen, so none is met twice or passed over.
const UNSEEN: GetOptions = GetOptions::UNMARKED_BROWSE_MSG.union(GetOptions::MARK_BROWSE_HANDLE);

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The dead-letter queue [default: the table's INPUTQ, or else the DEADQ]
    queue: Option<String>,
    /// The queue manager [default: the table's INPUTQM, or else the default one]
    #[arg(value_name = "QMGR")]
    queue_manager: Option<String>,
    #[command(flatten)]
    access: Access,
}

/// How far a letter has come through the table.
#[derive(Clone, Copy, Default)]
struct Progress {
    rule: usize,
    failures: u32,
}

struct Handler<'a> {
    table: &'a Table,
    office: Office,
    /// All wait equally long, so the first is the next that is due.
    retries: VecDeque<(Instant, Token, Progress)>,
    removed: u64,
    left: u64,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<()> {
    let login = arguments.access.login()?;
    let table = rules::parse(io::stdin().lock())?;
    let given = |name: &Option<String>| name.clone().filter(|name| !name.trim().is_empty());
    let queue = given(&arguments.queue).or(table.control.queue.clone());
    let queue_manager = given(&arguments.queue_manager).or(table.control.queue_manager.clone());
    let connection =
        arguments.access.connect_as(login, root, queue_manager.as_deref(), APPLICATION)?;
    let office = Office::open(connection, queue.as_deref(), true)?;
    say(format_args!("AMQ8708I: Dead-letter handler started on INPUTQ({}).", office.name()));
    let mut handler =
        Handler { table: &table, office, retries: VecDeque::new(), removed: 0, left: 0 };
    let served = handler.serve();
    let (removed, left) = (handler.removed, handler.left + handler.retries.len() as u64);
    say(format_args!("AMQ8709I: Dead-letter handler ending: {removed} removed, {left} left."));
    match served {
        Err(error) if error.downcast_ref().is_some_and(office::is_ending) => Ok(()),
        other => other.and_then(|()| handler.office.close()),
    }
}

impl Handler<'_> {
    fn serve(&mut self) -> Result<()> {
        loop {
            while let Some(letter) =
                self.office.browse(GetOptions::BROWSE_NEXT | UNSEEN, Wait::No)?
            {
                self.handle(&letter, Progress::default())?;
                self.retry_one()?;
            }
            while self.retry_one()? {}
            let until_retry = self.retries.front().map(|(due, ..)| {
                due.saturating_duration_since(Instant::now()) + Duration::from_millis(1)
            });
            // From the start: a letter may have come, or been committed, behind the cursor.
            let wait = until_retry.map_or(self.table.control.wait, Wait::For);
            match self.office.browse(GetOptions::BROWSE_FIRST | UNSEEN, wait)? {
                Some(letter) => self.handle(&letter, Progress::default())?,
                None if until_retry.is_none() => return Ok(()),
                None => {}
            }
        }
    }

    /// Whether one was due.
    fn retry_one(&mut self) -> Result<bool> {
        let due = self.retries.pop_front_if(|(due, ..)| *due <= Instant::now());
        let Some((_, token, progress)) = due else { return Ok(false) };
        if let Some(letter) = self.office.find(token)? {
            self.handle(&letter, progress)?;
        }
        Ok(true)
    }

    /// Tries the rules that match, in order, until one succeeds or is to be tried again later.
    fn handle(&mut self, letter: &Letter, from: Progress) -> Result<()> {
        let (descriptor, token) = (&letter.message.descriptor, letter.message.token);
        let id = descriptor.msg_id;
        let Some(header) = &letter.header else {
            report(format_args!("Message {id} has no dead-letter header, so it is left."));
            self.left += 1;
            return Ok(());
        };
        for (index, rule) in self.table.rules.iter().enumerate().skip(from.rule) {
            let fate = match rule.order(descriptor, header) {
                None => continue,
                Some(Order::Ignore) => break,
                Some(Order::Discard) => self.office.discard(token)?,
                Some(Order::Deliver(delivery)) => self.office.deliver(letter, &delivery)?,
            };
            let Fate::Stays(why) = fate else {
                self.removed += u64::from(matches!(fate, Fate::Done));
                return Ok(());
            };
            let failures = 1 + if index == from.rule { from.failures } else { 0 };
            if failures < rule.attempts {
                let due = Instant::now() + self.table.control.retry_interval;
                self.retries.push_back((due, token, Progress { rule: index, failures }));
                return Ok(());
            }
            let line = rule.line;
            report(format_args!(
                "Message {id}: attempt {failures} of the rule on line {line} was its last: {why}."
            ));
        }
        self.left += 1;
        Ok(())
    }
}
