//! The headers that may stand at the start of a message's data.
//!
//! The descriptor says what the first part of the data is, and each header says the same of the
//! part after it. A [`Chain`] follows those links to the body.

mod dead_letter;
mod extension;
mod kind;
mod transmission;
mod trigger;

use bytes::Bytes;

use crate::{
    Descriptor, Format, Reason,
    charset::Charset,
    codec::{self, ByteOrder, Field, Form, Reader, Writer},
    consts::*,
    layout,
};

pub use dead_letter::DeadLetterHeader;
pub use extension::{add_extension, extension_length, take_extension};
pub use kind::Kind;
pub use transmission::TransmissionHeader;
pub use trigger::TriggerMessage;

/// The most headers that are followed. Whatever comes after them counts as the body.
pub const HEADERS_MAX: usize = 256;

/// How much of the body a report "with data" carries.
const REPORT_BODY_BYTES: usize = 100;

/// Where the headers that have a length of their own keep it.
pub(crate) const LENGTH_OFFSET: usize = 8;

/// What one part of a message is, and how it is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Content {
    /// The encoding of its numbers.
    pub encoding: i32,
    /// The character set of its text.
    pub ccsid: i32,
    /// Its format.
    pub format: Format,
}

layout!(Content: [encoding, ccsid, format]);

impl Content {
    /// What the descriptor says of the first part.
    pub fn of(descriptor: &Descriptor) -> Self {
        Self { encoding: descriptor.encoding, ccsid: descriptor.ccsid, format: descriptor.format }
    }

    /// Makes the descriptor say that this is the first part.
    pub fn describe(self, descriptor: &mut Descriptor) {
        descriptor.encoding = self.encoding;
        descriptor.ccsid = self.ccsid;
        descriptor.format = self.format;
    }

    /// A structure that the queue manager writes itself, in [`Form::NATIVE`].
    pub const fn native(format: &str) -> Self {
        Self { encoding: Form::NATIVE.encoding(), ccsid: 1208, format: Format::literal(format) }
    }

    /// How the structure at the start of `bytes` is written, if it has this identifier.
    ///
    /// The identifier shows whether the text is ASCII or EBCDIC, so a structure can be read even
    /// when its character set is unknown.
    fn form(self, identifier: &'static str, bytes: &[u8]) -> Option<Form> {
        // Without a declared order the version decides: it is small, and never 0.
        let guess = if bytes.get(4) == Some(&0) { ByteOrder::Big } else { ByteOrder::Little };
        let order = byte_order(self.encoding).unwrap_or(guess);
        if bytes.starts_with(identifier.as_bytes()) {
            return Some(Form { order, charset: Charset::LATIN_1 });
        }
        let declared = Charset::new(self.ccsid).filter(|charset| charset.is_ebcdic());
        let form = Form { order, charset: declared.unwrap_or(Charset::EBCDIC) };
        Reader::new(bytes, form).is_at(identifier).then_some(form)
    }
}

/// The order of integers in an MQ encoding, if it names one.
pub(crate) fn byte_order(encoding: i32) -> Option<ByteOrder> {
    match encoding & MQENC_INTEGER_MASK {
        MQENC_INTEGER_NORMAL => Some(ByteOrder::Big),
        MQENC_INTEGER_REVERSED => Some(ByteOrder::Little),
        _ => None,
    }
}

/// One header of a message.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    /// Which structure it is.
    pub kind: Kind,
    /// Where it starts in the data.
    pub offset: usize,
    /// All of it.
    pub bytes: &'a [u8],
    /// How to read its fields.
    pub form: Form,
    /// What was said of it.
    pub content: Content,
    /// What it says of the next part, with inherited values filled in.
    pub next: Content,
}

impl<'a> Header<'a> {
    /// Where the next part starts in the data.
    pub fn end(&self) -> usize {
        self.offset + self.bytes.len()
    }

    /// Reads on from `offset` within the header.
    pub fn reader(&self, offset: usize) -> Reader<'a> {
        Reader::new(self.bytes.get(offset..).unwrap_or_default(), self.form)
    }

    fn read(kind: Kind, content: Content, offset: usize, rest: &'a [u8]) -> Result<Self, Reason> {
        let shape = kind.shape();
        let form = content.form(shape.identifier, rest).ok_or(shape.missing)?;
        let mut header = Self { kind, offset, bytes: rest, form, content, next: content };
        header.read_fields().map_err(|_| shape.malformed)?;
        Ok(header)
    }

    fn read_fields(&mut self) -> Result<(), codec::Error> {
        let shape = self.kind.shape();
        let version = self.reader(4).read()?;
        if !shape.versions.contains(&version) {
            return Err(codec::Error::Version(shape.identifier, version));
        }
        let length = match self.kind {
            Kind::DeadLetter | Kind::Transmission => shape.length_min,
            _ => self.reader(LENGTH_OFFSET).count("length")?,
        };
        if length < shape.length_min {
            return Err(codec::Error::Truncated);
        }
        self.bytes = self.reader(0).bytes(length)?;
        self.next = self.reader(shape.link_offset).read()?;
        if self.kind.is_bridge() || matches!(self.next.ccsid, MQCCSI_INHERIT | MQCCSI_UNDEFINED) {
            self.next.ccsid = self.content.ccsid;
        }
        if self.kind.is_bridge() || self.next.encoding == 0 {
            self.next.encoding = self.content.encoding;
        }
        Ok(())
    }
}

/// What follows the last header that can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Body {
    /// Where it starts, which is the length of all the headers.
    pub offset: usize,
    /// What it is.
    pub content: Content,
    /// If its format is that of a header, why it cannot be read as one.
    pub fault: Option<Reason>,
}

/// The headers of a message, in order. It ends at the body, or at a header that is malformed.
#[derive(Clone, Debug)]
pub struct Chain<'a> {
    data: &'a [u8],
    rest: Body,
    count: usize,
}

impl<'a> Chain<'a> {
    /// Starts at the first part of `data`.
    pub fn new(descriptor: &Descriptor, data: &'a [u8]) -> Self {
        let rest = Body { offset: 0, content: Content::of(descriptor), fault: None };
        Self { data, rest, count: 0 }
    }

    /// Passes over the remaining headers.
    pub fn body(mut self) -> Body {
        self.by_ref().for_each(drop);
        self.rest
    }
}

impl<'a> Iterator for Chain<'a> {
    type Item = Header<'a>;

    fn next(&mut self) -> Option<Header<'a>> {
        let Body { offset, content, .. } = self.rest;
        let kind = Kind::of(content.format)?;
        let header = match self.count {
            HEADERS_MAX => Err(Reason::HEADER_ERROR),
            _ => Header::read(kind, content, offset, &self.data[offset..]),
        };
        self.rest.fault = header.err();
        let header = header.ok()?;
        self.rest = Body { offset: header.end(), content: header.next, fault: None };
        self.count += 1;
        Some(header)
    }
}

/// Where a message's body starts, and what it is.
pub fn body(descriptor: &Descriptor, data: &[u8]) -> Body {
    Chain::new(descriptor, data).body()
}

/// The same headers, followed by another body.
pub fn with_body(descriptor: &mut Descriptor, data: &[u8], content: Content, body: Bytes) -> Bytes {
    let Some(last) = Chain::new(descriptor, data).last() else {
        content.describe(descriptor);
        return body;
    };
    let mut output = data[..last.end()].to_vec();
    Link::within(last.kind, last.offset, last.form).set(content, descriptor, &mut output);
    output.extend_from_slice(&body);
    output.into()
}

/// The most that a report "with data" carries: the headers, and the first 100 bytes of the body.
pub fn report_length(descriptor: &Descriptor, data: &[u8]) -> usize {
    body(descriptor, data).offset + REPORT_BODY_BYTES
}

/// The place that describes the next part of a message which is being rebuilt.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Link {
    /// There is no header yet.
    Descriptor,
    /// The fields at this offset of the new data.
    Header(usize, Form),
}

impl Link {
    /// The link of a header that starts at `offset` of the new data.
    pub(crate) fn within(kind: Kind, offset: usize, form: Form) -> Self {
        Self::Header(offset + kind.shape().link_offset, form)
    }

    pub(crate) fn set(self, content: Content, descriptor: &mut Descriptor, data: &mut Vec<u8>) {
        match self {
            Self::Descriptor => content.describe(descriptor),
            Self::Header(offset, form) => {
                let end = data.len();
                Writer::new(data, form).write(&content);
                data.copy_within(end.., offset);
                data.truncate(end);
            }
        }
    }
}

/// `header` in [`Form::NATIVE`], followed by `data`.
fn joined(header: &impl Field, length: usize, data: &[u8]) -> Bytes {
    let mut joined = Vec::with_capacity(length + data.len());
    Writer::new(&mut joined, Form::NATIVE).write(header);
    joined.extend_from_slice(data);
    joined.into()
}
