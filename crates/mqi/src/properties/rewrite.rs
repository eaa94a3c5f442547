//! Copies a message with folders removed or added.

use bytes::Bytes;

use super::{
    markup::{Slash, Tags, children},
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

/// Gives a message the elements of `folder`, in place of any of the same names, and keeps the other
/// elements of that folder. Text must already be escaped, as for [`with_folder`].
pub fn with_properties(descriptor: &mut Descriptor, data: &Bytes, folder: &str) -> Bytes {
    let Some(tag) = Tags::new(folder.as_bytes()).next() else { return data.clone() };
    let new = children(folder.as_bytes());
    let is_replaced = |name: &[u8]| new.iter().any(|(new, _)| *new == name);
    let (opening, rest) = folder.split_at(folder.find('>').map_or(0, |at| at + 1));
    let kept = elements(descriptor, data, tag.name, is_replaced);
    with_folder(descriptor, data, &format!("{opening}{kept}{rest}"))
}

/// Removes a property, which is named as for [`get`](super::get) and is in no group.
pub fn without_property(descriptor: &mut Descriptor, data: &Bytes, name: &str) -> Bytes {
    let (folder, element) = name.split_once('.').unwrap_or(("usr", name));
    let found = (rfh2::all(descriptor, data).flat_map(|rfh2| rfh2.folders()))
        .find(|old| old.is_named(folder.as_bytes()));
    let Some(text) = found.map(|old| old.text()) else { return data.clone() };
    let opening = Tags::new(&text).next().filter(|tag| tag.slash == Slash::None);
    let mark = match opening.and_then(|tag| tag.attribute(b"content")) {
        Some(b"properties") => " content='properties'",
        _ => "",
    };
    match elements(descriptor, data, folder.as_bytes(), |name| name == element.as_bytes()) {
        kept if kept.is_empty() => without_folder(descriptor, data, folder),
        kept => with_folder(descriptor, data, &format!("<{folder}{mark}>{kept}</{folder}>")),
    }
}

/// Removes the folders of this name.
pub fn without_folder(descriptor: &mut Descriptor, data: &Bytes, name: &str) -> Bytes {
    let is_unwanted = |folder: &Folder<'_>| folder.is_named(name.as_bytes());
    match rfh2::all(descriptor, data).flat_map(|rfh2| rfh2.folders()).any(|it| is_unwanted(&it)) {
        true => rewrite(descriptor, data, is_unwanted, None),
        false => data.clone(),
    }
}

/// The markup inside the folders named `folder`, less the elements that are `unwanted`.
fn elements(
    descriptor: &Descriptor,
    data: &[u8],
    folder: &[u8],
    unwanted: impl Fn(&[u8]) -> bool,
) -> String {
    let mut kept = String::new();
    for old in rfh2::all(descriptor, data).flat_map(|rfh2| rfh2.folders()) {
        let text = if old.is_named(folder) { old.text() } else { continue };
        for (_, markup) in children(&text).into_iter().filter(|(name, _)| !unwanted(name)) {
            kept += &String::from_utf8_lossy(markup);
        }
    }
    kept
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
