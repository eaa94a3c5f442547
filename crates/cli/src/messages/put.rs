//! `quaymaster put`: each argument, file or line of input becomes one message.

use std::{
    ffi::OsString,
    fs::File,
    io::{self, BufRead, IsTerminal, Read},
    iter,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use client::{Outgoing, Property};
use inspection::body::{TEXT, UTF_8};
use mqi::{Descriptor, Format, MESSAGE_BYTES_MAX, OpenOptions, PutOptions, Reason, consts::*};

use super::{Destination, property};
use crate::{root::Root, terminal::report};

/// Enough to see that input is too long for a message, even with a line break after it.
const READ_BYTES_MAX: u64 = MESSAGE_BYTES_MAX as u64 + 2;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    destination: Destination,
    /// The messages [default: one for each line of standard input]
    text: Vec<OsString>,
    /// Put a whole file as one message. May be repeated
    #[arg(long, conflicts_with = "text")]
    file: Vec<PathBuf>,
    /// Do not keep the messages over a restart
    #[arg(long)]
    non_persistent: bool,
    /// From 0 to 9, which is got first [default: the queue's]
    #[arg(long, value_parser = clap::value_parser!(i32).range(0..=9))]
    priority: Option<i32>,
    /// Set a property, such as colour=red or size:int=3. May be repeated
    #[arg(long, value_name = "NAME[:TYPE]=VALUE", value_parser = property::parse)]
    property: Vec<(String, Property)>,
    /// Convert the text to this character set [default: UTF-8]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    ccsid: Option<u16>,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<()> {
    let destination = &arguments.destination;
    let (mut connection, queue) = destination.open(root, "put", OpenOptions::OUTPUT)?;
    let mut put = |data: Vec<u8>| {
        ensure!(data.len() <= MESSAGE_BYTES_MAX, "it is longer than {MESSAGE_BYTES_MAX} bytes");
        let result = connection.send(&queue, &outgoing(arguments, data)?);
        result.map_err(|error| destination.explain(error))
    };
    let mut count = 0_u64;
    for data in messages(arguments) {
        data.and_then(&mut put).with_context(|| match count {
            0 => "cannot put the first message".to_owned(),
            _ => format!("stopped at message {}, after putting those before it", count + 1),
        })?;
        count += 1;
    }
    let plural = if count == 1 { "" } else { "s" };
    report(format_args!("Put {count} message{plural} on {}.", queue.name()));
    Ok(connection.disconnect()?)
}

fn outgoing(arguments: &Arguments, data: Vec<u8>) -> Result<Outgoing> {
    let is_text = str::from_utf8(&data).is_ok() && !data.contains(&0);
    let mut descriptor = Descriptor {
        format: if is_text { TEXT } else { Format::BLANK },
        ccsid: UTF_8,
        persistence: if arguments.non_persistent { MQPER_NOT_PERSISTENT } else { MQPER_PERSISTENT },
        priority: arguments.priority.unwrap_or(MQPRI_PRIORITY_AS_Q_DEF),
        ..Descriptor::default()
    };
    let mut body = Bytes::from(data);
    if let Some(ccsid) = arguments.ccsid {
        ensure!(is_text, "--ccsid converts UTF-8 text, which this is not");
        body = encode(&mut descriptor, body, ccsid.into())?;
    }
    let mut message = Outgoing::bytes(body).with(PutOptions::NO_SYNCPOINT);
    message.descriptor = descriptor;
    let properties = arguments.property.iter();
    Ok(properties.fold(message, |message, (name, value)| message.property(name, value.clone())))
}

/// Converts text exactly or not at all.
fn encode(descriptor: &mut Descriptor, text: Bytes, ccsid: i32) -> Result<Bytes> {
    let convert = |descriptor: &mut Descriptor, data, ccsid| {
        let (data, reason) = mqi::convert(descriptor, data, ccsid, MQENC_NATIVE, usize::MAX, false);
        ensure!(reason == Reason::NONE, "it cannot be converted to CCSID {ccsid}: reason {reason}");
        Ok(data)
    };
    let encoded = convert(descriptor, text.clone(), ccsid)?;
    let is_exact = convert(&mut descriptor.clone(), encoded.clone(), UTF_8)? == text;
    ensure!(is_exact, "CCSID {ccsid} lacks one of its characters");
    Ok(encoded)
}

fn messages(arguments: &Arguments) -> Box<dyn Iterator<Item = Result<Vec<u8>>> + '_> {
    if !arguments.text.is_empty() {
        return Box::new(arguments.text.iter().map(|text| Ok(text.as_bytes().to_vec())));
    }
    if !arguments.file.is_empty() {
        return Box::new(arguments.file.iter().map(|path| read_file(path)));
    }
    if io::stdin().is_terminal() {
        report(format_args!("Type one message on each line. Ctrl-D ends."));
    }
    Box::new(iter::from_fn(|| read_line().transpose()))
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    let mut data = Vec::new();
    File::open(path)
        .and_then(|file| file.take(READ_BYTES_MAX).read_to_end(&mut data))
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(data)
}

pub(crate) fn read_line() -> Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    let length = (io::stdin().lock().take(READ_BYTES_MAX).read_until(b'\n', &mut line))
        .context("cannot read standard input")?;
    if line.pop_if(|last| *last == b'\n').is_some() {
        line.pop_if(|last| *last == b'\r');
    }
    Ok((length > 0).then_some(line))
}
