//! MQCHARV, and the strings and records that follow a structure at offsets that it gives.

use std::borrow::Cow;

use crate::{
    charset::Charset,
    codec::{Error, Field, Reader, Writer, padding},
    consts::*,
};

const UTF_8: i32 = 1208;

/// MQCHARV: a string of any length, with its own character set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariableString {
    /// The string, unconverted.
    pub bytes: Vec<u8>,
    /// The room that the application has for an answer. With none, no answer may be added.
    pub buffer_size: i32,
    /// The character set of `bytes`.
    pub ccsid: i32,
}

impl VariableString {
    /// `text` in UTF-8, with no room for an answer.
    pub fn new(text: &str) -> Self {
        Self { bytes: text.into(), buffer_size: 0, ccsid: UTF_8 }
    }

    /// The text, unless reading it would take a real conversion or it is malformed.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        match Charset::new(self.ccsid) {
            Some(charset) if charset.is_ebcdic() || charset == Charset::LATIN_1 => {
                let mut text = self.bytes.clone();
                charset.decode(&mut text);
                Some(text.into_iter().map(char::from).collect())
            }
            Some(_) if self.ccsid != UTF_8 && !self.bytes.is_ascii() => None,
            None if self.ccsid != MQCCSI_APPL && !self.bytes.is_empty() => None,
            _ => str::from_utf8(&self.bytes).ok().map(Cow::Borrowed),
        }
    }
}

impl Default for VariableString {
    fn default() -> Self {
        Self { bytes: Vec::new(), buffer_size: 0, ccsid: MQCCSI_APPL }
    }
}

/// Finds what follows a structure, while the structure's fixed part is read.
pub(super) struct TailReader<'a> {
    structure: Reader<'a>,
    fixed_bytes: usize,
    end: usize,
}

impl<'a> TailReader<'a> {
    /// `structure` stands at the identifier, from which offsets count.
    pub(super) fn new(structure: Reader<'a>, fixed_bytes: usize) -> Self {
        Self { structure, fixed_bytes, end: fixed_bytes }
    }

    /// Reads an MQCHARV from `fixed`, and the string that it points to.
    pub(super) fn string(&mut self, fixed: &mut Reader<'_>) -> Result<VariableString, Error> {
        let _pointer: i32 = fixed.read()?;
        let offset = fixed.read()?;
        let buffer_size = fixed.read()?;
        let length = fixed.count("string length")?;
        let ccsid = fixed.read()?;
        let bytes = match length {
            0 => Vec::new(),
            _ => self.at(offset, |tail| tail.bytes(length))?.to_vec(),
        };
        Ok(VariableString { bytes, buffer_size, ccsid })
    }

    /// Reads `count` records. An offset of 0 means that there are none of this kind.
    pub(super) fn records<T: Field>(&mut self, offset: i32, count: usize) -> Result<Vec<T>, Error> {
        if offset == 0 || count == 0 {
            return Ok(Vec::new());
        }
        self.at(offset, |tail| tail.list(count))
    }

    /// A reader of what comes after the structure and all that it points to.
    pub(super) fn finish(mut self) -> Result<Reader<'a>, Error> {
        self.structure.bytes(self.end)?;
        self.structure.skip_padding(self.end);
        Ok(self.structure)
    }

    fn at<T>(
        &mut self,
        offset: i32,
        read: impl FnOnce(&mut Reader<'a>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let start = usize::try_from(offset).ok().filter(|&start| start >= self.fixed_bytes);
        let mut tail = self.structure.clone();
        tail.bytes(start.ok_or(Error::Value("offset", offset.into()))?)?;
        let value = read(&mut tail)?;
        self.end = self.end.max(self.structure.rest().len() - tail.rest().len());
        Ok(value)
    }
}

/// Gives out offsets while a structure's fixed part is written, and then writes its strings.
pub(super) struct TailWriter<'a> {
    offset: usize,
    strings: Vec<&'a [u8]>,
}

impl<'a> TailWriter<'a> {
    pub(super) fn new(fixed_bytes: usize) -> Self {
        Self { offset: fixed_bytes, strings: Vec::new() }
    }

    /// Writes the offset of records that take `bytes`, which the caller writes before the strings.
    pub(super) fn records(&mut self, bytes: usize, fixed: &mut Writer<'_>) {
        fixed.count(if bytes == 0 { 0 } else { self.offset });
        self.offset += bytes;
    }

    /// Writes an MQCHARV.
    pub(super) fn string(&mut self, string: &'a VariableString, fixed: &mut Writer<'_>) {
        fixed.zeros(4);
        fixed.count(self.offset);
        fixed.write(&string.buffer_size);
        fixed.count(string.bytes.len());
        fixed.write(&string.ccsid);
        self.offset += string.bytes.len().next_multiple_of(4);
        self.strings.push(&string.bytes);
    }

    pub(super) fn finish(self, writer: &mut Writer<'_>) {
        for string in self.strings {
            writer.bytes(string);
            writer.zeros(padding(string.len()));
        }
    }
}
