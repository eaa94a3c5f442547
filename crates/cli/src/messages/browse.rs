//! `quaymaster browse`: prints messages and leaves them on their queue.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use clap::value_parser;
use client::Get;
use mqi::{GetOptions, OpenOptions};

use super::{Destination, details, output::Output, selector_text};
use crate::{root::Root, terminal::report};

/// How many messages a terminal is shown at a time, in brief and in detail.
const PAGE_MESSAGES: u64 = 20;
const PAGE_MESSAGES_IN_DETAIL: u64 = 1;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    destination: Destination,
    /// Print at most this many messages [default: all]
    #[arg(short = 'n', long, value_parser = value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Pass over this many messages first
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    skip: u64,
    /// Only the messages that match, such as "colour = 'red' AND JMSPriority > 4"
    #[arg(long, value_parser = selector_text)]
    selector: Option<String>,
    /// Show each message's descriptor, headers and properties too
    #[arg(long, group = "form")]
    details: bool,
    /// Write each message in full, as one line of JSON
    #[arg(long, group = "form")]
    json: bool,
    /// Write the exact bytes, headers included, with no line break after them
    #[arg(long, group = "form")]
    raw: bool,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<()> {
    let Arguments { destination, count, skip, selector, .. } = arguments;
    let mut output = Output::new(arguments.raw)?.without_headers();
    let (mut connection, queue) =
        destination.open_selecting(root, "browse", OpenOptions::BROWSE, selector.as_deref())?;
    let options = GetOptions::BROWSE_NEXT | GetOptions::FAIL_IF_QUIESCING;
    let next = Get { options: options | GetOptions::PROPERTIES_FORCE_MQRFH2, ..Get::default() };
    let (mut number, mut shown) = (0, 0);
    while let Some(message) = connection.get(&queue, &next).map_err(|e| destination.explain(e))? {
        number += 1;
        if number <= *skip {
            continue;
        }
        if Some(shown) == *count || !arguments.goes_on_after(shown)? {
            report(format_args!("There are more. --skip {} continues from here.", number - 1));
            break;
        }
        let written = match arguments.details || arguments.json {
            true => details::print(number, &message.descriptor, &message.data, arguments.json),
            false => output.write(&message.descriptor, &message.data),
        };
        written.context("cannot write a message")?;
        shown += 1;
    }
    if shown == 0 {
        let which = if selector.is_some() || *skip > 0 { "such " } else { "" };
        report(format_args!("There are no {which}messages on {}.", queue.name()));
    }
    Ok(connection.disconnect()?)
}

impl Arguments {
    /// After each page, asks a person who is there to be asked.
    fn goes_on_after(&self, shown: u64) -> io::Result<bool> {
        let page = if self.details { PAGE_MESSAGES_IN_DETAIL } else { PAGE_MESSAGES };
        let ends_page = self.count.is_none() && shown > 0 && shown.is_multiple_of(page);
        if !(ends_page && io::stdin().is_terminal() && io::stdout().is_terminal()) {
            return Ok(true);
        }
        report(format_args!("-- Enter shows more; q and Enter ends --"));
        let mut answer = String::new();
        Ok(io::stdin().read_line(&mut answer)? > 0 && answer.trim().is_empty())
    }
}
