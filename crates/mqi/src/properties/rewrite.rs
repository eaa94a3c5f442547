//! Copies a message with folders removed or added.

use bytes::Bytes;

use super::{
    markup::Tags,
    rfh2::{self, FIXED_BYTES, Folder, Rfh2, write_folder},
};
use crate::{
    Descriptor,
    codec::{Form, Writer},
    consts::*,
    headers::{Chain, Content, Kind, LENGTH_OFFSET, Link},
};

/// Gives a message `folder`, in place of any folders of the same name. It joins the first MQRFH2,
/// or a new one at the start of the data.
///
/// The folder is taken as it is, so text from a peer must already be escaped, as
/// [`Publication::folder`](super::Publication::folder) does.
pub fn with_folder(descriptor: &mut Descriptor, data: &Bytes, folder: &str) -> Bytes {
    let name = Tags::new(folder.as_bytes()).next().map(|tag| tag.name);
    rewrite(descriptor, data, |old| name.is_some_and(|name| old.is_named(name)), Some(folder))
}

/// Leaves out the folders that are `unwanted`, and any MQRFH2 that is then empty.
pub(super) fn rewrite<'a>(
    descriptor: &mut Descriptor,
    data: &'a [u8],
    unwanted: impl Fn(&Folder<'a>) -> bool,
    mut addition: Option<&str>,
) -> Bytes {
    let room = addition.map_or(0, |folder| FIXED_BYTES + 2 * folder.len() + 8);
    let mut output = Vec::with_capacity(data.len() + room);
    let chain = Chain::new(descriptor, data);
    let mut link = Link::Descriptor;
    if let Some(folder) = addition.take_if(|_| !rfh2::all(descriptor, data).any(|h| h.has_room())) {
        write_new_header(&mut output, Content::of(descriptor), folder);
        Content::native(MQFMT_RF_HEADER_2).describe(descriptor);
        link = Link::within(Kind::Rfh2, 0, Form::NATIVE);
    }
    let mut copied = 0;
    for header in chain.take_while(|header| !header.kind.is_bridge()) {
        let start = output.len();
        let writer = &mut Writer::new(&mut output, header.form);
        match (header.kind == Kind::Rfh2).then(|| Rfh2::new(header)) {
            Some(Ok(rfh2)) => {
                copy_header(writer, &rfh2, &unwanted, addition.take_if(|_| rfh2.has_room()))
            }
            _ => writer.bytes(header.bytes),
        }
        if output.len() == start {
            link.set(header.next, descriptor, &mut output);
        } else {
            link = Link::within(header.kind, start, header.form);
        }
        copied = header.end();
    }
    output.extend_from_slice(&data[copied..]);
    output.into()
}

/// Writes nothing if no folder is left.
fn copy_header<'a>(
    writer: &mut Writer<'_>,
    rfh2: &Rfh2<'a>,
    unwanted: impl Fn(&Folder<'a>) -> bool,
    addition: Option<&str>,
) {
    let mut kept = rfh2.folders().filter(|folder| !unwanted(folder)).peekable();
    if kept.peek().is_none() && addition.is_none() {
        return;
    }
    let start = writer.position();
    writer.bytes(&rfh2.header.bytes[..FIXED_BYTES]);
    for folder in kept {
        writer.count(folder.bytes.len());
        writer.bytes(folder.bytes);
    }
    if let Some(folder) = addition {
        write_folder(writer, folder, rfh2.utf_16.is_some());
    }
    writer.set_count(start + LENGTH_OFFSET, writer.position() - start);
}

fn write_new_header(output: &mut Vec<u8>, next: Content, folder: &str) {
    let writer = &mut Writer::new(output, Form::NATIVE);
    writer.version(MQRFH_STRUC_ID, MQRFH_VERSION_2);
    writer.count(0);
    writer.write(&next);
    writer.list(&[MQRFH_NO_FLAGS, 1208]);
    write_folder(writer, folder, false);
    writer.set_count(LENGTH_OFFSET, writer.position());
}
