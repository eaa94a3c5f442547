//! MQMDE, which carries the fields that a version 1 descriptor lacks.

use bytes::Bytes;

use super::{Content, Header, Kind, joined};
use crate::{Descriptor, Id, Reason, codec::Reader, consts::*, layout};

const BYTES: usize = 72;

#[derive(Default)]
struct Extension {
    version: i32,
    length: i32,
    next: Content,
    position: Position,
}

layout!(Extension = "MDE ", 1: [], 2: [length, next, 4, position]);

/// The fields that version 2 added to the descriptor.
#[derive(PartialEq)]
struct Position {
    group_id: Id,
    msg_seq_number: i32,
    offset: i32,
    msg_flags: i32,
    original_length: i32,
}

layout!(Position: [group_id, msg_seq_number, offset, msg_flags, original_length]);

impl Position {
    fn of(descriptor: &Descriptor) -> Self {
        let Descriptor { group_id, msg_seq_number, offset, msg_flags, original_length, .. } =
            *descriptor;
        Self { group_id, msg_seq_number, offset, msg_flags, original_length }
    }

    fn describe(self, descriptor: &mut Descriptor) {
        descriptor.group_id = self.group_id;
        descriptor.msg_seq_number = self.msg_seq_number;
        descriptor.offset = self.offset;
        descriptor.msg_flags = self.msg_flags;
        descriptor.original_length = self.original_length;
    }
}

impl Default for Position {
    fn default() -> Self {
        Self::of(&Descriptor::default())
    }
}

/// For a put: moves an MQMDE at the start of the data into the descriptor.
///
/// It stays as data if its version is unknown, or if the descriptor has such fields of its own.
/// The descriptor is unchanged on an error.
pub fn take_extension(descriptor: &mut Descriptor, data: Bytes) -> Result<Bytes, Reason> {
    let content = Content::of(descriptor);
    if Kind::of(content.format) != Some(Kind::Extension) || has_unknown_version(content, &data) {
        return Ok(data);
    }
    let header = Header::read(Kind::Extension, content, 0, &data)?;
    let extension: Extension = header.reader(0).read().map_err(|_| Reason::MDE_ERROR)?;
    if extension.length != MQMDE_LENGTH_2 {
        return Err(Reason::MDE_ERROR);
    }
    if Position::of(descriptor) != Position::default() {
        return Ok(data);
    }
    header.next.describe(descriptor);
    extension.position.describe(descriptor);
    Ok(data.slice(BYTES..))
}

/// For a get with a version 1 descriptor: moves the later fields into an MQMDE in front of the
/// data, unless they all have their initial values.
pub fn add_extension(descriptor: &mut Descriptor, data: Bytes) -> Bytes {
    if extension_length(descriptor) == 0 {
        return data;
    }
    let extension = Extension {
        version: MQMDE_VERSION_2,
        length: MQMDE_LENGTH_2,
        next: Content::of(descriptor),
        position: Position::of(descriptor),
    };
    Content::native(MQFMT_MD_EXTENSION).describe(descriptor);
    Position::default().describe(descriptor);
    joined(&extension, BYTES, &data)
}

/// How many bytes [`add_extension`] would add.
pub fn extension_length(descriptor: &Descriptor) -> usize {
    if Position::of(descriptor) == Position::default() { 0 } else { BYTES }
}

fn has_unknown_version(content: Content, data: &[u8]) -> bool {
    let form = content.form(MQMDE_STRUC_ID, data);
    let start = form.and_then(|form| Reader::new(data, form).read::<[i32; 2]>().ok());
    start.is_some_and(|[_identifier, version]| version != MQMDE_VERSION_2)
}
