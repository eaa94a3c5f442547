//! Data conversion for a get: the character set of text and the byte order of integers.
//!
//! A message is converted part by part. The first part that cannot be converted exactly stays as
//! it is, with all that follows it, and whatever comes before it says so.

mod header;
mod pcf;
mod text;

use bytes::Bytes;

use crate::{
    Descriptor, Reason,
    charset::Charset,
    codec::{ByteOrder, Form, Reader, Writer},
    consts::*,
    headers::{self, Chain, Content, Header, Link, byte_order},
};
use text::CharacterSet;

/// Converts a message to `ccsid` and `encoding`, and makes the descriptor describe the result.
///
/// The result is never longer than `buffer_bytes`, and the reason is a warning or
/// [`Reason::NONE`]. After 2079 or 2080, the call's DataLength is the length of the data that was
/// passed in. The caller has replaced `MQCCSI_Q_MGR` with a real CCSID.
pub fn convert(
    descriptor: &mut Descriptor,
    data: Bytes,
    ccsid: i32,
    encoding: i32,
    buffer_bytes: usize,
    accept_truncated: bool,
) -> (Bytes, Reason) {
    if data.len() > buffer_bytes && !accept_truncated {
        return (data.slice(..buffer_bytes), Reason::TRUNCATED_MSG_FAILED);
    }
    let original = Content::of(descriptor);
    let (converted, reason) = match buffer_bytes {
        0 => (data.clone(), Reason::NONE),
        _ => convert_parts(descriptor, &data, Target { ccsid, encoding }),
    };
    if converted.len() <= buffer_bytes {
        (converted, reason)
    } else if accept_truncated {
        (cut(descriptor, &converted, buffer_bytes), Reason::TRUNCATED_MSG_ACCEPTED)
    } else {
        original.describe(descriptor);
        (data, Reason::CONVERTED_MSG_TOO_BIG)
    }
}

/// What the getter asked for.
#[derive(Clone, Copy)]
struct Target {
    ccsid: i32,
    encoding: i32,
}

impl Target {
    fn is_met_by(self, content: Content) -> bool {
        (content.ccsid, content.encoding) == (self.ccsid, self.encoding)
    }

    /// What `content` is after its conversion.
    fn applied_to(self, content: Content) -> Content {
        Content { ccsid: self.ccsid, encoding: self.encoding, ..content }
    }

    fn character_set(self) -> Result<CharacterSet, Reason> {
        CharacterSet::new(self.ccsid, self.encoding).map_err(|unknown| match unknown {
            text::Unknown::Ccsid => Reason::TARGET_CCSID_ERROR,
            text::Unknown::Order => Reason::TARGET_INTEGER_ENC_ERROR,
        })
    }

    /// For writing integers. Text goes through [`Self::character_set`].
    fn form(self) -> Result<Form, Reason> {
        byte_order(self.encoding).map(integer_form).ok_or(Reason::TARGET_INTEGER_ENC_ERROR)
    }
}

fn source_set(ccsid: i32, encoding: i32) -> Result<CharacterSet, Reason> {
    CharacterSet::new(ccsid, encoding).map_err(|unknown| match unknown {
        text::Unknown::Ccsid => Reason::SOURCE_CCSID_ERROR,
        text::Unknown::Order => Reason::SOURCE_INTEGER_ENC_ERROR,
    })
}

fn source_form(content: Content) -> Result<Form, Reason> {
    byte_order(content.encoding).map(integer_form).ok_or(Reason::SOURCE_INTEGER_ENC_ERROR)
}

fn integer_form(order: ByteOrder) -> Form {
    Form { order, charset: Charset::LATIN_1 }
}

fn convert_parts(descriptor: &mut Descriptor, data: &Bytes, target: Target) -> (Bytes, Reason) {
    let mut chain = Chain::new(descriptor, data);
    let was_met = target.is_met_by(Content::of(descriptor));
    let is_met = was_met && chain.clone().all(|header| target.is_met_by(header.next));
    if is_met || data.is_empty() {
        return (data.clone(), Reason::NONE);
    }
    let mut progress = Progress::new(descriptor, target);
    let outcome = chain.try_for_each(|header| progress.header(&header));
    let body = chain.body();
    let outcome = outcome.and_then(|()| progress.body(body.content, &data[body.offset..]));
    let reason = match outcome {
        // IBM promises no such warning when the descriptor already shows what was asked for.
        Err(Reason::FORMAT_ERROR) if was_met => Reason::NONE,
        Err(reason) => reason,
        Ok(()) => Reason::NONE,
    };
    (progress.finish(data), reason)
}

/// A message of which the first parts have been converted.
struct Progress<'a> {
    descriptor: &'a mut Descriptor,
    target: Target,
    output: Vec<u8>,
    /// What describes the next part. After a bridge header nothing does: the header and the next
    /// part can only be converted together, so until then this stays the link to the header.
    link: Link,
    /// The new description of a bridge header that is waiting for the next part.
    waiting: Option<Content>,
    /// How much of the data has been read.
    read_bytes: usize,
    /// How much of the data, and of the output, is converted whatever comes next.
    settled: (usize, usize),
}

impl<'a> Progress<'a> {
    fn new(descriptor: &'a mut Descriptor, target: Target) -> Self {
        let (output, link) = (Vec::new(), Link::Descriptor);
        Self { descriptor, target, output, link, waiting: None, read_bytes: 0, settled: (0, 0) }
    }

    fn header(&mut self, header: &Header<'_>) -> Result<(), Reason> {
        let mut target = self.target;
        // Fields of a fixed width cannot hold UTF-16, but the body after them can.
        if !header.kind.is_bridge() && target.character_set()?.is_utf_16() {
            target.ccsid = header.content.ccsid;
        }
        let start = self.output.len();
        self.output.extend(header::convert(header, target)?);
        self.read_bytes = header.end();
        let content = target.applied_to(header.content);
        if header.kind.is_bridge() {
            self.waiting.get_or_insert(content);
            return Ok(());
        }
        self.settle(content);
        // The header may have left the next part to inherit what has now changed.
        self.link = Link::within(header.kind, start, header::link_form(header, target)?);
        self.link.set(header.next, self.descriptor, &mut self.output);
        Ok(())
    }

    fn body(&mut self, content: Content, body: &[u8]) -> Result<(), Reason> {
        if !body.is_empty() && !self.target.is_met_by(content) {
            convert_body(content, body, self.target, &mut self.output)?;
            self.read_bytes += body.len();
        }
        self.settle(self.target.applied_to(content));
        Ok(())
    }

    fn settle(&mut self, content: Content) {
        self.link.set(self.waiting.take().unwrap_or(content), self.descriptor, &mut self.output);
        self.settled = (self.read_bytes, self.output.len());
    }

    fn finish(mut self, data: &Bytes) -> Bytes {
        let (read_bytes, written_bytes) = self.settled;
        if written_bytes == 0 {
            return data.slice(read_bytes..);
        }
        self.output.truncate(written_bytes);
        self.output.extend_from_slice(&data[read_bytes..]);
        self.output.into()
    }
}

fn convert_body(
    content: Content,
    body: &[u8],
    target: Target,
    output: &mut Vec<u8>,
) -> Result<(), Reason> {
    let format = content.format.normalized();
    match str::from_utf8(&format.0).unwrap_or_default() {
        MQFMT_STRING | MQFMT_COMMAND_1 | MQFMT_COMMAND_2 => {
            convert_string(content, body, target, output)
        }
        MQFMT_ADMIN | MQFMT_EVENT | MQFMT_PCF => {
            pcf::convert(content, Reader::new(body, source_form(content)?), target, output)
        }
        MQFMT_TRIGGER => header::convert_trigger(content, body, target).map(|tm| output.extend(tm)),
        MQFMT_IMS_VAR_STRING => convert_ims_strings(content, body, target, output),
        _ => Err(Reason::FORMAT_ERROR),
    }
}

fn convert_string(
    content: Content,
    text: &[u8],
    target: Target,
    output: &mut Vec<u8>,
) -> Result<(), Reason> {
    // Only UTF-16 has a byte order, so any other set need not even be known to stay as it is.
    if content.ccsid == target.ccsid && !text::UTF_16_BY_ENCODING.contains(&content.ccsid) {
        output.extend_from_slice(text);
        return Ok(());
    }
    source_set(content.ccsid, content.encoding)?.convert(text, target.character_set()?, output)
}

/// Each string starts with its length and its flags, in two bytes each. The length counts them.
fn convert_ims_strings(
    content: Content,
    body: &[u8],
    target: Target,
    output: &mut Vec<u8>,
) -> Result<(), Reason> {
    const PREFIX_BYTES: usize = 4;
    let reader = &mut Reader::new(body, source_form(content)?);
    let writer = &mut Writer::new(output, target.form()?);
    let mut converted = Vec::new();
    while !reader.rest().is_empty() {
        let [length, flags]: [u16; 2] = reader.read().map_err(|_| Reason::FORMAT_ERROR)?;
        let length = usize::from(length).checked_sub(PREFIX_BYTES);
        let text =
            length.and_then(|length| reader.bytes(length).ok()).ok_or(Reason::FORMAT_ERROR)?;
        converted.clear();
        convert_string(content, text, target, &mut converted)?;
        let length = u16::try_from(PREFIX_BYTES + converted.len());
        writer.write(&[length.map_err(|_| Reason::CONVERTED_STRING_TOO_BIG)?, flags]);
        writer.bytes(&converted);
    }
    Ok(())
}

/// The first `length` bytes, less the start of any character that would be split.
fn cut(descriptor: &Descriptor, data: &Bytes, length: usize) -> Bytes {
    let headers::Body { offset, content, .. } = headers::body(descriptor, data);
    let is_string = content.format.normalized().0 == MQFMT_STRING.as_bytes();
    match source_set(content.ccsid, content.encoding) {
        Ok(set) if is_string && offset < length => {
            data.slice(..offset + set.whole_characters(&data[offset..length]))
        }
        _ => data.slice(..length),
    }
}
