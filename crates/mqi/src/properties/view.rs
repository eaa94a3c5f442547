//! What a getter sees of a message's properties, by its options and the queue's PROPCTL.

use bytes::Bytes;

use super::{
    rewrite::rewrite,
    rfh2::{self, FIXED_BYTES, Folder, Rfh2},
};
use crate::{Descriptor, GetOptions, Reason, consts::*};

const PROPERTY_OPTIONS: GetOptions = GetOptions::PROPERTIES_FORCE_MQRFH2
    .union(GetOptions::NO_PROPERTIES)
    .union(GetOptions::PROPERTIES_IN_HANDLE)
    .union(GetOptions::PROPERTIES_COMPATIBILITY);

/// Which properties a getter without a message handle is given. Other folders always stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// All of them: the message as it is stored.
    All,
    /// All of them if any is in `mcd`, `jms`, `usr` or `mqext`, and otherwise none.
    Compatible,
    /// None of them.
    None,
}

impl View {
    /// Refuses the options that a get without a message handle cannot have.
    pub fn check(options: GetOptions) -> Result<(), Reason> {
        match options.intersection(PROPERTY_OPTIONS) {
            chosen if chosen.bits().count_ones() > 1 => Err(Reason::OPTIONS_ERROR),
            GetOptions::PROPERTIES_IN_HANDLE => Err(Reason::HMSG_ERROR),
            _ => Ok(()),
        }
    }

    /// The view of a get with these options, from a queue with this `MQPROP_*`.
    pub fn new(options: GetOptions, propctl: i32) -> Self {
        match (options.intersection(PROPERTY_OPTIONS), propctl) {
            (GetOptions::NO_PROPERTIES, _) => Self::None,
            (GetOptions::PROPERTIES_COMPATIBILITY, _) => Self::Compatible,
            (chosen, MQPROP_NONE) if chosen.is_empty() => Self::None,
            (chosen, MQPROP_COMPATIBILITY) if chosen.is_empty() => Self::Compatible,
            _ => Self::All,
        }
    }

    /// The length of what [`apply`](Self::apply) would return. It does not allocate.
    pub fn length(self, descriptor: &Descriptor, data: &[u8]) -> usize {
        if self.shows_all(descriptor, data) {
            return data.len();
        }
        data.len() - rfh2::all(descriptor, data).map(|rfh2| hidden_bytes(&rfh2)).sum::<usize>()
    }

    /// The data as the getter sees it. It is copied only if the bytes to remove are not all at
    /// its start.
    pub fn apply(self, descriptor: &mut Descriptor, data: Bytes) -> Bytes {
        let hidden = data.len() - self.length(descriptor, &data);
        if hidden == 0 {
            return data;
        }
        let last_hidden = rfh2::all(descriptor, &data).filter(|rfh2| hidden_bytes(rfh2) > 0).last();
        match last_hidden.map(|rfh2| rfh2.header).filter(|header| header.end() == hidden) {
            Some(header) => {
                header.next.describe(descriptor);
                data.slice(hidden..)
            }
            None => rewrite(descriptor, &data, Folder::is_properties, None),
        }
    }

    fn shows_all(self, descriptor: &Descriptor, data: &[u8]) -> bool {
        match self {
            Self::All => true,
            Self::Compatible => rfh2::all(descriptor, data)
                .any(|rfh2| rfh2.folders().any(|folder| folder.has_jms_property())),
            Self::None => false,
        }
    }
}

/// What a header loses with its properties, which is all of it if it holds nothing else.
fn hidden_bytes(rfh2: &Rfh2<'_>) -> usize {
    let folders = rfh2.folders().filter(Folder::is_properties).map(|folder| folder.size()).sum();
    let whole = rfh2.header.bytes.len();
    if FIXED_BYTES + folders == whole { whole } else { folders }
}
