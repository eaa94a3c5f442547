//! `quaymaster get`: takes messages from a queue, each only once it has been written out.

use std::{process::ExitCode, time::Duration};

use anyhow::{Context, Result};
use clap::value_parser;
use client::{Get, Wait};
use mqi::{GetOptions, OpenOptions};

use super::{Destination, output::Output};
use crate::{root::Root, terminal::report};

const NO_MESSAGE: u8 = 3;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    destination: Destination,
    /// Get at most this many messages
    #[arg(short = 'n', long, default_value_t = 1, value_parser = value_parser!(u64).range(1..))]
    count: u64,
    /// Get messages until there are none
    #[arg(long, conflicts_with = "count")]
    all: bool,
    /// Wait this long for each message
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    wait: Option<Duration>,
    /// Write the exact bytes, headers included, with no line break after them
    #[arg(long)]
    raw: bool,
}

pub(crate) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("it must be a number of seconds, such as 5 or 0.5")
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<ExitCode> {
    let destination = &arguments.destination;
    let mut output = Output::new(arguments.raw)?;
    let (mut connection, queue) = destination.open(root, "get", OpenOptions::INPUT_SHARED)?;
    let get = Get {
        options: GetOptions::SYNCPOINT | GetOptions::FAIL_IF_QUIESCING,
        wait: arguments.wait.map_or(Wait::No, Wait::For),
        ..Get::default()
    };
    let mut count = 0;
    while (arguments.all || count < arguments.count)
        && let Some(message) = connection.get(&queue, &get).map_err(|e| destination.explain(e))?
    {
        let written = output.write(&message.descriptor, &message.data).and_then(|()| output.sync());
        if written.is_err() {
            connection.backout()?;
        }
        written
            .with_context(|| format!("cannot write a message, so it stays on {}", queue.name()))?;
        connection.commit().context("the last message written may still be on the queue")?;
        count += 1;
    }
    connection.disconnect()?;
    if count == 0 {
        report(format_args!("There are no messages on {}.", queue.name()));
    }
    Ok(if count == 0 && !arguments.all { NO_MESSAGE.into() } else { ExitCode::SUCCESS })
}
