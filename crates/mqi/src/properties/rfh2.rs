//! The structure of an MQRFH2: a fixed part, then folders that each start with their length.

use std::borrow::Cow;

use super::markup::{Slash, Tags};
use crate::{
    Descriptor, Reason,
    codec::{ByteOrder, Reader, Writer, padding},
    headers::{Chain, Header, Kind},
};

/// The size of the fixed part, which ends with NameValueCCSID.
pub(super) const FIXED_BYTES: usize = 36;

/// Bounds the work of a get, which passes over the folders while other calls wait.
const FOLDERS_MAX: usize = 1024;

/// How far into a folder its opening tag is looked for, in characters.
const HEAD_LENGTH: usize = 512;

/// The folders that only JMS applications used before there were properties.
const JMS_FOLDERS: [&[u8]; 4] = [b"mcd", b"jms", b"usr", b"mqext"];

/// The other folders that hold properties without saying `content='properties'`.
#[rustfmt::skip]
const DEFINED_FOLDERS: [&[u8]; 10] = [
    b"mqps", b"mq", b"mq_usr", b"mq_svc", b"mqema", b"mqtt", b"ibm", b"sib", b"sib_context",
    b"sib_usr",
];

/// The headers that may hold a message's properties. What follows a bridge header is the bridge's.
pub(super) fn all<'a>(
    descriptor: &Descriptor,
    data: &'a [u8],
) -> impl Iterator<Item = Rfh2<'a>> + use<'a> {
    Chain::new(descriptor, data)
        .take_while(|header| !header.kind.is_bridge())
        .filter(|header| header.kind == Kind::Rfh2)
        .filter_map(|header| Rfh2::new(header).ok())
}

/// An MQRFH2 whose folders fill it exactly.
#[derive(Clone, Copy)]
pub(super) struct Rfh2<'a> {
    pub(super) header: Header<'a>,
    /// The byte order of the folders if they are UTF-16, and not UTF-8.
    pub(super) utf_16: Option<ByteOrder>,
    folder_count: usize,
}

impl<'a> Rfh2<'a> {
    pub(super) fn new(header: Header<'a>) -> Result<Self, Reason> {
        let reader = &mut header.reader(FIXED_BYTES - 4);
        let utf_16 = match reader.read::<i32>() {
            Ok(1208) => None,
            Ok(1200 | 13488 | 17584) => Some(header.form.order),
            _ => return Err(Reason::RFH_ERROR),
        };
        let mut folder_count = 0;
        while !reader.rest().is_empty() {
            read_folder(reader).filter(|_| folder_count < FOLDERS_MAX).ok_or(Reason::RFH_ERROR)?;
            folder_count += 1;
        }
        Ok(Self { header, utf_16, folder_count })
    }

    pub(super) fn folders(&self) -> impl Iterator<Item = Folder<'a>> + use<'a> {
        let (mut reader, utf_16) = (self.header.reader(FIXED_BYTES), self.utf_16);
        std::iter::from_fn(move || Some(Folder { bytes: read_folder(&mut reader)?, utf_16 }))
    }

    pub(super) fn property_bytes(&self) -> usize {
        self.folders().filter(Folder::is_properties).map(|folder| folder.bytes.len()).sum()
    }

    pub(super) fn has_room(&self) -> bool {
        self.folder_count < FOLDERS_MAX
    }
}

fn read_folder<'a>(reader: &mut Reader<'a>) -> Option<&'a [u8]> {
    reader.count("length").and_then(|length| reader.bytes(length)).ok()
}

/// Writes `text` as a folder, with its length and its padding.
pub(super) fn write_folder(writer: &mut Writer<'_>, text: &str, is_utf_16: bool) {
    if is_utf_16 {
        let mut units: Vec<u16> = text.encode_utf16().collect();
        units.resize(units.len().next_multiple_of(2), b' '.into());
        writer.count(2 * units.len());
        writer.list(&units);
    } else {
        let blanks = &b"   "[..padding(text.len())];
        writer.count(text.len() + blanks.len());
        writer.bytes(text.as_bytes());
        writer.bytes(blanks);
    }
}

/// One folder of an MQRFH2.
#[derive(Clone, Copy)]
pub(super) struct Folder<'a> {
    /// Its text and padding, without the length before them.
    pub(super) bytes: &'a [u8],
    utf_16: Option<ByteOrder>,
}

impl<'a> Folder<'a> {
    /// What it takes up in its header.
    pub(super) fn size(&self) -> usize {
        4 + self.bytes.len()
    }

    /// Its text in UTF-8.
    pub(super) fn text(&self) -> Cow<'a, [u8]> {
        match self.utf_16 {
            None => Cow::Borrowed(self.bytes),
            Some(order) => Cow::Owned(self.characters(order).collect::<String>().into_bytes()),
        }
    }

    pub(super) fn is_named(&self, name: &[u8]) -> bool {
        self.head(|mut tags| tags.next().is_some_and(|tag| tag.name == name))
    }

    pub(super) fn is_properties(&self) -> bool {
        self.head(|mut tags| {
            tags.next().is_some_and(|tag| {
                JMS_FOLDERS.contains(&tag.name)
                    || DEFINED_FOLDERS.contains(&tag.name)
                    || tag.attribute(b"content") == Some(b"properties")
            })
        })
    }

    /// Whether it holds a property that an application from before properties may expect.
    pub(super) fn has_jms_property(&self) -> bool {
        self.head(|mut tags| {
            tags.next()
                .is_some_and(|tag| JMS_FOLDERS.contains(&tag.name) && tag.slash == Slash::None)
                && tags.next().is_none_or(|tag| tag.slash != Slash::Leading)
        })
    }

    /// Lets `look` see the first tags, without allocating.
    fn head(&self, look: impl FnOnce(Tags<'_>) -> bool) -> bool {
        let Some(order) = self.utf_16 else {
            return look(Tags::new(&self.bytes[..self.bytes.len().min(HEAD_LENGTH)]));
        };
        let (mut head, mut length) = ([0; 4 * HEAD_LENGTH], 0);
        for character in self.characters(order).take(HEAD_LENGTH) {
            length += character.encode_utf8(&mut head[length..]).len();
        }
        look(Tags::new(&head[..length]))
    }

    fn characters(&self, order: ByteOrder) -> impl Iterator<Item = char> {
        let units = self.bytes.as_chunks().0.iter().map(move |&unit| match order {
            ByteOrder::Big => u16::from_be_bytes(unit),
            ByteOrder::Little => u16::from_le_bytes(unit),
        });
        char::decode_utf16(units).map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER))
    }
}
