//! What a message says of the file in it.
//!
//! The properties are in a folder of their own. A queue manager gives the folders of JMS to every
//! receiver, as an MQRFH2 in front of the body, but others only to those that ask.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

use bytes::Bytes;
use client::{
    Message, Outgoing,
    mqi::{
        Id,
        headers::{Chain, Kind},
        properties::Value,
    },
};

const NAME: &str = "quaymaster.name";
const SIZE: &str = "quaymaster.size";
const SHA256: &str = "quaymaster.sha256";
const CONTINUED: &str = "quaymaster.continued";

/// Selects whole files, and the last part of each that was split. Parts arrive in order, so whoever
/// gets the last finds the others waiting, and no second receiver takes any of them.
pub(super) const LAST_PARTS: &str = "quaymaster.continued IS NULL";

/// A message from another kind of sender has any of these, or none.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Label {
    pub(super) name: Option<String>,
    /// Of the whole file.
    pub(super) bytes: Option<i64>,
    /// Of the whole file, in hex. Of a file's parts, only the last has it.
    pub(super) sha256: Option<String>,
}

impl Label {
    pub(super) fn of(message: &Message) -> Self {
        let text = |name| message.property(name)?.into_text().map(String::from);
        let bytes = match message.property(SIZE) {
            Some(Value::Integer(bytes)) => Some(bytes),
            _ => None,
        };
        Self { name: text(NAME), bytes, sha256: text(SHA256) }
    }

    /// How a file of this size and checksum differs from what was sent, if it does.
    pub(super) fn fault(&self, bytes: u64, sha256: &[u8]) -> Option<String> {
        let sha256 = hex::encode(sha256);
        match self {
            Self { bytes: Some(sent), .. } if u64::try_from(*sent) != Ok(bytes) => {
                Some(format!("it has {bytes} bytes, and {sent} were sent"))
            }
            Self { sha256: Some(sent), .. } if !sent.eq_ignore_ascii_case(&sha256) => {
                Some(format!("its SHA-256 is {sha256}, which is not the one that was sent"))
            }
            _ => None,
        }
    }
}

/// A file, or with no checksum yet, a part that others follow.
pub(super) fn labelled(body: Vec<u8>, name: &OsStr, bytes: u64, sha256: Option<&[u8]>) -> Outgoing {
    // XML cannot hold most control characters.
    let text = name.to_string_lossy().replace(char::is_control, "_");
    let message = (Outgoing::bytes(body).correlated_with(correlation_id(name)))
        .property(NAME, text)
        .property(SIZE, bytes as i64);
    match sha256 {
        Some(sha256) => message.property(SHA256, hex::encode(sha256)),
        None => message.property(CONTINUED, true),
    }
}

/// The first 24 bytes of a name, padded with zeros.
pub(super) fn correlation_id(name: &OsStr) -> Id {
    let mut id = Id::NONE;
    id.0.iter_mut().zip(name.as_bytes()).for_each(|(place, byte)| *place = *byte);
    id
}

/// A message's data without its properties, and its CCSID. Any other header is part of the file.
pub(super) fn content(message: &Message) -> (Bytes, i32) {
    let headers = Chain::new(&message.descriptor, &message.data);
    match headers.take_while(|header| header.kind == Kind::Rfh2).last() {
        Some(header) => (message.data.slice(header.end()..), header.next.ccsid),
        None => (message.data.clone(), message.descriptor.ccsid),
    }
}
