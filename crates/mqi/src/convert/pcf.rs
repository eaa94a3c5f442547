//! Converts PCF structure by structure, keeping the padding of its strings and all its fields.

use super::{Target, source_set, text::CharacterSet};
use crate::{
    Reason,
    codec::{self, Field, Reader, Writer, padding},
    consts::*,
    headers::Content,
};

pub(super) fn convert(
    content: Content,
    mut reader: Reader<'_>,
    target: Target,
    output: &mut Vec<u8>,
) -> Result<(), Reason> {
    let (writer, set) = (Writer::new(output, target.form()?), target.character_set()?);
    if set.is_utf_16() {
        return Err(Reason::NOT_CONVERTED);
    }
    Converter { writer, content, ccsid: target.ccsid, set }
        .message(&mut reader)
        .map_err(|Fault(reason)| reason)
}

struct Fault(Reason);

impl From<codec::Error> for Fault {
    fn from(_: codec::Error) -> Self {
        Self(Reason::FORMAT_ERROR)
    }
}

struct Converter<'a> {
    writer: Writer<'a>,
    content: Content,
    /// Of the target.
    ccsid: i32,
    set: CharacterSet,
}

impl Converter<'_> {
    /// The members of a group simply follow it, so groups need no nesting here.
    fn message(&mut self, reader: &mut Reader<'_>) -> Result<(), Fault> {
        let [_type, length, ..] = self.copy::<[i32; 9]>(reader)?;
        if length != MQCFH_STRUC_LENGTH {
            return Err(Fault(Reason::FORMAT_ERROR));
        }
        while !reader.rest().is_empty() {
            let start = self.writer.position();
            let [structure_type, length, _id] = self.copy::<[i32; 3]>(reader)?;
            let rest = usize::try_from(length).ok().and_then(|length| length.checked_sub(12));
            self.value(structure_type, &mut reader.part(rest.ok_or(codec::Error::Truncated)?)?)?;
            self.writer.zeros(padding(self.writer.position() - start));
            self.writer.set_count(start + 4, self.writer.position() - start);
        }
        Ok(())
    }

    fn value(&mut self, structure_type: i32, reader: &mut Reader<'_>) -> Result<(), Fault> {
        // An operator, or a reserved field.
        if let MQCFT_INTEGER_FILTER
        | MQCFT_STRING_FILTER
        | MQCFT_BYTE_STRING_FILTER
        | MQCFT_INTEGER64 = structure_type
        {
            self.copy::<i32>(reader)?;
        }
        match structure_type {
            MQCFT_INTEGER | MQCFT_INTEGER_FILTER | MQCFT_GROUP => {
                self.copy::<i32>(reader).map(drop)
            }
            MQCFT_INTEGER64 => self.copy::<i64>(reader).map(drop),
            MQCFT_INTEGER_LIST => self.copy_list::<i32>(reader),
            MQCFT_INTEGER64_LIST => self.copy_list::<i64>(reader),
            MQCFT_BYTE_STRING | MQCFT_BYTE_STRING_FILTER => self.copy_list::<u8>(reader),
            MQCFT_STRING | MQCFT_STRING_FILTER => self.string(reader),
            MQCFT_STRING_LIST => self.strings(reader),
            _ => Err(Fault(Reason::FORMAT_ERROR)),
        }
    }

    fn string(&mut self, reader: &mut Reader<'_>) -> Result<(), Fault> {
        let (source, length) = (self.character_set(reader)?, reader.count("length")?);
        let mut text = Vec::new();
        source.convert(reader.bytes(length)?, self.set, &mut text).map_err(Fault)?;
        self.writer.count(text.len());
        self.writer.bytes(&text);
        Ok(())
    }

    /// All the strings have one width, which grows to that of the longest.
    fn strings(&mut self, reader: &mut Reader<'_>) -> Result<(), Fault> {
        let source = self.character_set(reader)?;
        let (count, width) = (reader.count("count")?, reader.count("length")?);
        let strings = reader.bytes(count.saturating_mul(width))?.chunks(width.max(1));
        let (set, mut text) = (self.set, Vec::new());
        let convert = |string, text: &mut Vec<u8>| {
            text.clear();
            source.convert(string, set, text).map_err(Fault)?;
            text.truncate(set.trim(text).len());
            Ok::<_, Fault>(text.len())
        };
        let mut new_width = width;
        for string in strings.clone() {
            new_width = new_width.max(convert(string, &mut text)?);
        }
        self.writer.count(count);
        self.writer.count(new_width);
        for string in strings {
            convert(string, &mut text)?;
            text.resize(new_width, set.blank());
            self.writer.bytes(&text);
        }
        Ok(())
    }

    /// Converts the CCSID of a string, and returns the set that the string is in.
    fn character_set(&mut self, reader: &mut Reader<'_>) -> Result<CharacterSet, Fault> {
        let (source, target) = match reader.read()? {
            MQCCSI_DEFAULT => (self.content.ccsid, MQCCSI_DEFAULT),
            own => (own, self.ccsid),
        };
        self.writer.write(&target);
        source_set(source, self.content.encoding).map_err(Fault)
    }

    fn copy_list<T: Field>(&mut self, reader: &mut Reader<'_>) -> Result<(), Fault> {
        let count = reader.count("count")?;
        self.writer.count(count);
        (0..count).try_for_each(|_| self.copy::<T>(reader).map(drop))
    }

    fn copy<T: Field>(&mut self, reader: &mut Reader<'_>) -> Result<T, Fault> {
        let value = reader.read()?;
        self.writer.write(&value);
        Ok(value)
    }
}
