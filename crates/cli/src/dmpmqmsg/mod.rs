//! dmpmqmsg: copies or moves messages between queues and files, in IBM's file format.
//!
//! A message leaves its queue in the unit of work that puts it on another, and only after the
//! file has it on disk. So an interruption can leave it in both the queue and the file, never in
//! neither.

mod arguments;
mod fields;
mod files;
mod queues;
mod reader;
mod selection;
mod writer;

use std::{thread, time::Duration};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use inspection::decode::timestamp;
use mqi::{Descriptor, Reason, headers::DeadLetterHeader};

pub(crate) use self::arguments::Arguments;
use self::{
    arguments::Origin,
    files::{Sink, Source},
    queues::Queues,
    writer::Style,
};
use crate::{root::Root, terminal::report};

/// A message on its way.
struct Item {
    descriptor: Descriptor,
    data: Bytes,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    messages: u64,
    bytes: usize,
}

struct Transfer<'a> {
    arguments: &'a Arguments,
    summarizes: bool,
    source: Option<Source>,
    queues: Option<Queues>,
    sink: Option<Sink>,
    read: Tally,
    written: Tally,
    /// What `read` and `written` were at the last commit.
    settled: (Tally, Tally),
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<()> {
    let mut transfer = Transfer::open(root, arguments)?;
    let moved = transfer.move_all();
    let (read, written) = transfer.settled;
    if !arguments.quiet {
        let files_read = transfer.source.as_ref().map_or(0, |source| source.opened);
        let files_written = transfer.sink.as_ref().map_or(0, |sink| sink.opened);
        read.report("Read   ", files_read);
        written.report("Written", files_written);
    }
    // After an error, the connection is dropped, and that backs out the unfinished unit.
    moved.with_context(|| match transfer.source {
        Some(_) if read.messages > 0 => {
            format!("stopped; -r {}.. loads the rest", read.messages + 1)
        }
        _ => format!("stopped after writing {} messages", written.messages),
    })?;
    transfer.queues.map_or(Ok(()), Queues::close)
}

impl<'a> Transfer<'a> {
    /// The file to write comes last, so that it is not replaced by a command that cannot run.
    fn open(root: &Root, arguments: &'a Arguments) -> Result<Self> {
        let style = Style::parse(&arguments.display.concat()).map_err(anyhow::Error::msg)?;
        let (origin, target) = arguments.ends()?;
        let login = arguments.access.login()?;
        let mut heading =
            format!("* Written by Quaymaster's dmpmqmsg at {:.0}\n", jiff::Timestamp::now());
        let source = match origin {
            Origin::File(name) => {
                target.map_or(Ok(()), |(target, _)| files::expect_different(name, target))?;
                Some(Source::open(name)?)
            }
            Origin::Queue { .. } => None,
        };
        let uses_queues = source.is_none() || !arguments.outputs.is_empty();
        let queues =
            uses_queues.then(|| Queues::open(root, arguments, origin, login)).transpose()?;
        if let (Some(queues), Origin::Queue { name, .. }) = (&queues, origin) {
            heading += &format!("* Qmgr  = {}\n* Queue = {name}\n", queues.queue_manager());
        }
        let summarizes = style.summary;
        let sink = target.map(|(name, existing)| Sink::open(name, existing, style, heading));
        let (sink, none) = (sink.transpose()?, Tally::default());
        let settled = (none, none);
        Ok(Self { arguments, summarizes, source, queues, sink, read: none, written: none, settled })
    }

    fn move_all(&mut self) -> Result<()> {
        let Arguments { selection, delay, .. } = self.arguments;
        while !selection.ends_at(self.read.messages)
            && let Some(item) = self.next()?
        {
            self.read.add(&item);
            if !selection.takes(self.read.messages, &item) {
                continue;
            }
            let index = self.read.messages;
            self.write(item).with_context(|| format!("at message {index}"))?;
            let unsettled = self.written.messages - self.settled.1.messages;
            if delay.is_some() || unsettled >= self.arguments.batch_messages() {
                self.settle()?;
            }
            delay.map(Duration::from_millis).into_iter().for_each(thread::sleep);
        }
        self.settle()
    }

    fn next(&mut self) -> Result<Option<Item>> {
        if let Some(source) = &mut self.source {
            return source.next();
        }
        let browse = |queues: &mut Option<Queues>, seconds| {
            queues.as_mut().map_or(Ok(None), |queues| queues.browse(Duration::from_secs(seconds)))
        };
        match browse(&mut self.queues, 0)? {
            None if self.arguments.wait > 0 => {
                self.settle()?;
                browse(&mut self.queues, self.arguments.wait)
            }
            found => Ok(found),
        }
    }

    fn write(&mut self, item: Item) -> Result<()> {
        let item = self.transform(item)?;
        if let Some(queues) = &mut self.queues {
            if !queues.claim()? {
                return Ok(());
            }
            queues.put(&item)?;
        }
        let index = self.read.messages;
        self.sink.as_mut().map_or(Ok(()), |sink| sink.write(index, &item))?;
        if self.summarizes {
            let Descriptor { msg_id, correl_id, format, put_date, put_time, .. } = &item.descriptor;
            let (length, time) = (item.data.len(), timestamp(put_date, put_time));
            report(format_args!("{index:>6} {length:>9} {format:<8} {time} {msg_id} {correl_id}"));
        }
        self.written.add(&item);
        Ok(())
    }

    fn transform(&self, Item { mut descriptor, mut data }: Item) -> Result<Item> {
        if self.arguments.strip {
            while let Ok((_, rest)) = DeadLetterHeader::take(&mut descriptor, &data) {
                data = rest;
            }
        }
        if let Some((ccsid, encoding)) = self.arguments.conversion {
            let reason;
            (data, reason) =
                mqi::convert(&mut descriptor, data, ccsid, encoding, usize::MAX, false);
            // What has no format is not text, and is meant to stay as it is.
            let is_expected = [Reason::NONE, Reason::FORMAT_ERROR].contains(&reason);
            ensure!(is_expected, "it cannot be converted: reason {reason}");
        }
        Ok(Item { descriptor, data })
    }

    fn settle(&mut self) -> Result<()> {
        self.sink.as_mut().map_or(Ok(()), Sink::sync)?;
        self.queues.as_mut().map_or(Ok(()), Queues::commit)?;
        self.settled = (self.read, self.written);
        Ok(())
    }
}

impl Tally {
    fn add(&mut self, item: &Item) {
        self.messages += 1;
        self.bytes += item.data.len();
    }

    fn report(self, label: &str, files: u64) {
        let Self { messages, bytes } = self;
        report(format_args!(
            "{label} - Files:{files:>4}  Messages:{messages:>6}  Bytes:{bytes:>10}"
        ));
    }
}
