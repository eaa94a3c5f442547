//! `quaymaster browse`: prints messages and leaves them on their queue.

use anyhow::{Context, Result};
use client::Get;
use mqi::{GetOptions, OpenOptions};

use super::{Destination, output::Output};
use crate::{root::Root, terminal::report};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    destination: Destination,
    /// Print at most this many messages [default: all]
    #[arg(short = 'n', long, value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Write the exact bytes, headers included, with no line break after them
    #[arg(long)]
    raw: bool,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<()> {
    let destination = &arguments.destination;
    let mut output = Output::new(arguments.raw)?;
    let (mut connection, queue) = destination.open(root, "browse", OpenOptions::BROWSE)?;
    let options = GetOptions::BROWSE_NEXT | GetOptions::FAIL_IF_QUIESCING;
    let next = Get { options, ..Get::default() };
    let mut count = 0;
    while arguments.count.is_none_or(|wanted| count < wanted)
        && let Some(message) = connection.get(&queue, &next).map_err(|e| destination.explain(e))?
    {
        output.write(&message.descriptor, &message.data).context("cannot write a message")?;
        count += 1;
    }
    if count == 0 {
        report(format_args!("There are no messages on {}.", queue.name()));
    }
    Ok(connection.disconnect()?)
}
