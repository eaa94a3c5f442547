//! Reads messages from the file format.

use std::io::{BufRead, Read};

use anyhow::{Context, Result, bail, ensure};
use mqi::{Descriptor, MESSAGE_BYTES_MAX};

use super::{
    Item,
    fields::{self, ESCAPE, EXACT_COMMENT, Field, LENGTH_COMMENT},
};

/// The largest message, in one line of hex.
const LINE_BYTES_MAX: u64 = 2 * MESSAGE_BYTES_MAX as u64 + 16;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) struct Reader<R> {
    input: R,
    /// The file's name, for errors.
    name: String,
    line: Vec<u8>,
    line_number: u64,
    /// Whether `line` begins the next message, and is yet to be used.
    is_held: bool,
}

#[derive(Default)]
struct Draft {
    descriptor: Descriptor,
    /// The fields that have been given.
    names: Vec<String>,
    /// `None` until its first line.
    data: Option<Vec<u8>>,
    stated_length: usize,
}

impl<R: BufRead> Reader<R> {
    pub(super) fn new(input: R, name: String) -> Self {
        Self { input, name, line: Vec::new(), line_number: 0, is_held: false }
    }

    pub(super) fn next(&mut self) -> Result<Option<Item>> {
        self.read_item()
            .with_context(|| format!("line {} of {} is wrong", self.line_number, self.name))
    }

    fn read_item(&mut self) -> Result<Option<Item>> {
        let mut draft = Draft::default();
        while std::mem::take(&mut self.is_held) || self.read_line()? {
            let line = self.line.trim_ascii_start();
            if draft.data.is_some() && matches!(line.first(), Some(b'A' | b'N')) {
                self.is_held = true;
                break;
            }
            draft.add(line)?;
        }
        let Draft { descriptor, names, data, stated_length } = draft;
        if names.is_empty() {
            return Ok(None);
        }
        let data = data.context("the file ends before its last message's data")?;
        ensure!(
            self.is_held || data.len() >= stated_length,
            "the file is cut short: its last message has {} of {stated_length} bytes. If you \
             shortened the message, delete its `{LENGTH_COMMENT}` line",
            data.len()
        );
        Ok(Some(Item { descriptor, data: data.into() }))
    }

    fn read_line(&mut self) -> Result<bool> {
        self.line.clear();
        let length = (&mut self.input).take(LINE_BYTES_MAX).read_until(b'\n', &mut self.line)?;
        self.line_number += u64::from(length > 0);
        ensure!((length as u64) < LINE_BYTES_MAX, "it is longer than any message");
        self.line.pop_if(|last| *last == b'\n');
        self.line.pop_if(|last| *last == b'\r');
        if self.line.starts_with(BYTE_ORDER_MARK) {
            self.line.drain(..BYTE_ORDER_MARK.len());
        }
        // Else a file with such line ends would be one comment, and load nothing.
        ensure!(
            !(self.line.starts_with(b"*") && self.line.trim_ascii_end().contains(&b'\r')),
            "its lines end in CR alone; save the file with LF or CRLF"
        );
        Ok(length > 0)
    }
}

impl Draft {
    fn add(&mut self, line: &[u8]) -> Result<()> {
        match line {
            [] => {}
            [b'*', ..] => self.add_comment(&String::from_utf8_lossy(line))?,
            [b'N', rest @ ..] if rest.trim_ascii().is_empty() => self.note("N")?,
            [b'A', b' ', rest @ ..] => self.add_field(rest.trim_ascii_start())?,
            [kind @ (b'X' | b'S' | b'T')] => self.add_data(*kind, &[])?,
            [kind @ (b'X' | b'S' | b'T'), b' ', rest @ ..] => self.add_data(*kind, rest)?,
            _ => bail!("it must begin with *, or with A, N, X, S or T and a blank, in ASCII"),
        }
        Ok(())
    }

    fn add_comment(&mut self, line: &str) -> Result<()> {
        if let Some(Ok(length)) = line.strip_prefix(LENGTH_COMMENT).map(|n| n.trim().parse()) {
            self.stated_length = length;
        } else if let Some((name, digits)) =
            line.strip_prefix(EXACT_COMMENT).and_then(|rest| rest.split_once(' '))
            && let Some(Field::Text(bytes)) = fields::field(&mut self.descriptor, name)
        {
            hex::decode_to_slice(digits.trim(), bytes)
                .context("it must give the whole field in hex")?;
        }
        Ok(())
    }

    fn note(&mut self, name: &str) -> Result<()> {
        ensure!(
            self.names.iter().all(|seen| seen != name),
            "{name} comes twice with no data between"
        );
        self.names.push(name.to_owned());
        Ok(())
    }

    fn add_field(&mut self, line: &[u8]) -> Result<()> {
        let mut parts = line.splitn(2, |&byte| byte == b' ');
        let name = String::from_utf8_lossy(parts.next().unwrap_or_default());
        let value = parts.next().unwrap_or_default().trim_ascii_end();
        self.note(&name)?;
        let too_long = |room: usize| format!("{name} holds no more than {room} bytes");
        match fields::field(&mut self.descriptor, &name) {
            None if name == "VER" => {}
            None => bail!("there is no field {name}"),
            Some(Field::Number(number)) => {
                let parsed = String::from_utf8_lossy(value).trim().parse().ok();
                *number = parsed.with_context(|| format!("{name} must be a whole number"))?;
            }
            Some(Field::Text(bytes)) => {
                ensure!(value.len() <= bytes.len(), too_long(bytes.len()));
                bytes.fill(b' ');
                bytes[..value.len()].copy_from_slice(value);
            }
            Some(Field::Hex(bytes)) => {
                let value = from_hex(value.trim_ascii())?;
                ensure!(value.len() <= bytes.len(), too_long(bytes.len()));
                bytes.fill(0);
                bytes[..value.len()].copy_from_slice(&value);
            }
        }
        Ok(())
    }

    fn add_data(&mut self, kind: u8, text: &[u8]) -> Result<()> {
        ensure!(!self.names.is_empty(), "a message must begin with A lines, or with N");
        let data = self.data.get_or_insert_default();
        match (kind, text.trim_ascii_start()) {
            (b'X', _) => {
                let digits = text.split(|&byte| byte == b'<').next().unwrap_or_default();
                data.extend(from_hex(digits.trim_ascii())?);
            }
            (b'S', [b'"', quoted @ ..]) => unquote(quoted, data)?,
            (b'S', bare) => data.extend(bare),
            _ => data.extend(text.iter().chain(b"\n")),
        }
        ensure!(data.len() <= MESSAGE_BYTES_MAX, "the message is over {MESSAGE_BYTES_MAX} bytes");
        Ok(())
    }
}

fn from_hex(digits: &[u8]) -> Result<Vec<u8>> {
    hex::decode(digits).ok().context("it must have pairs of hex digits")
}

fn unquote(mut rest: &[u8], data: &mut Vec<u8>) -> Result<()> {
    loop {
        rest = match rest {
            [b'"', after @ ..] if after.trim_ascii().is_empty() => return Ok(()),
            [ESCAPE, byte @ (b'"' | ESCAPE), after @ ..] => {
                data.push(*byte);
                after
            }
            [b'"' | ESCAPE, ..] => bail!("inside the quotes, write ~\" for \" and ~~ for ~"),
            [byte, after @ ..] => {
                data.push(*byte);
                after
            }
            [] => bail!("its closing quote is missing"),
        };
    }
}
