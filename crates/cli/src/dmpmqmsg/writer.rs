//! Writes messages in the file format. It is all printable ASCII, whatever a message holds.

use std::io::{self, Write};

use mqi::Descriptor;

use super::{
    Item,
    fields::{self, ESCAPE, EXACT_COMMENT, Field, LENGTH_COMMENT},
};
use crate::messages::details::dotted;

/// A shorter run of characters among other bytes is not worth a line of its own.
const TEXT_RUN_MIN: usize = 4;

/// The letters of `-d`.
#[derive(Clone)]
pub(super) struct Style {
    columns: bool,
    strings: bool,
    application_text: bool,
    pub(super) no_heading: bool,
    index: bool,
    no_descriptor: bool,
    pub(super) summary: bool,
    /// The bytes in a line of hex.
    width: usize,
}

impl Style {
    pub(super) fn parse(letters: &str) -> Result<Self, String> {
        let (letters, width) = letters.split_once('w').unwrap_or((letters, "25"));
        let (width, more) = width.split_at(width.bytes().take_while(u8::is_ascii_digit).count());
        let letters = [letters, more].concat();
        if let Some(unknown) = letters.chars().find(|&letter| !"aAcCHiMNpstT".contains(letter)) {
            return Err(format!("-d has no option {unknown}"));
        }
        let width = width.parse().ok().filter(|width| (1..=10_000).contains(width));
        Ok(Self {
            columns: letters.contains('a'),
            strings: letters.contains(['A', 'p', 't']),
            application_text: letters.contains('c'),
            no_heading: letters.contains('H'),
            index: letters.contains('i'),
            no_descriptor: letters.contains('N'),
            summary: letters.contains(['s', 'C', 'M', 'T']),
            width: width.ok_or("-dw needs a width from 1 to 10000")?,
        })
    }

    pub(super) fn write(&self, output: &mut impl Write, index: u64, item: &Item) -> io::Result<()> {
        if self.index {
            writeln!(output, "* Index {index}")?;
        }
        if self.no_descriptor {
            writeln!(output, "N")?;
        } else {
            self.write_descriptor(output, item.descriptor.clone())?;
        }
        writeln!(output, "{LENGTH_COMMENT}{}", item.data.len())?;
        if item.data.is_empty() {
            writeln!(output, "X ")?;
        } else if self.strings {
            self.write_mixed(output, &item.data)?;
        } else {
            self.write_hex(output, &item.data)?;
        }
        writeln!(output)
    }

    fn write_descriptor(&self, output: &mut impl Write, mut of: Descriptor) -> io::Result<()> {
        let unused = if self.application_text { ["AIX", "AOX"] } else { ["AID", "AOD"] };
        writeln!(output, "A VER 2")?;
        for name in fields::NAMES.into_iter().filter(|name| !unused.contains(name)) {
            match fields::field(&mut of, name).expect("each name has a field") {
                Field::Number(number) => writeln!(output, "A {name} {number}")?,
                Field::Hex(bytes) => writeln!(output, "A {name} {}", hex::encode_upper(bytes))?,
                Field::Text(bytes) => {
                    let text = dotted(bytes.split(|&byte| byte == 0).next().unwrap_or_default());
                    writeln!(output, "A {name} {text}")?;
                    if text.as_bytes() != bytes {
                        writeln!(output, "{EXACT_COMMENT}{name} {}", hex::encode_upper(bytes))?;
                    }
                }
            }
        }
        Ok(())
    }

    fn write_hex(&self, output: &mut impl Write, data: &[u8]) -> io::Result<()> {
        data.chunks(self.width).try_for_each(|bytes| {
            let (digits, width) = (hex::encode_upper(bytes), 2 * self.width);
            match self.columns {
                true => writeln!(output, "X {digits:<width$}  <{}>", dotted(bytes)),
                false => writeln!(output, "X {digits}"),
            }
        })
    }

    fn write_mixed(&self, output: &mut impl Write, data: &[u8]) -> io::Result<()> {
        let is_text = |byte: &u8| matches!(byte, b' '..=b'~');
        let (mut written, mut position) = (0, 0);
        for run in data.chunk_by(|a, b| is_text(a) == is_text(b)) {
            if is_text(&run[0]) && run.len() >= TEXT_RUN_MIN.min(data.len()) {
                self.write_hex(output, &data[written..position])?;
                run.chunks(2 * self.width).try_for_each(|text| write_string(output, text))?;
                written = position + run.len();
            }
            position += run.len();
        }
        self.write_hex(output, &data[written..])
    }
}

fn write_string(output: &mut impl Write, text: &[u8]) -> io::Result<()> {
    let mut line = b"S \"".to_vec();
    for &byte in text {
        line.extend([b'"', ESCAPE].contains(&byte).then_some(ESCAPE));
        line.push(byte);
    }
    line.extend(b"\"\n");
    output.write_all(&line)
}
