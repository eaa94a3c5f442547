//! Message properties, which travel in the folders of MQRFH2 headers and are stored as they came.
//!
//! A put only [`check`]s their structure. They are parsed when something asks to [`get`] one, and
//! rewritten only by a getter's [`View`] or by [`with_folder`].

mod attributed;
mod markup;
mod rewrite;
mod rfh2;
mod value;
mod view;

use std::borrow::Cow;

use crate::{
    Descriptor, MessageFlags, Reason,
    consts::*,
    headers::{Chain, Kind},
};
use rfh2::Rfh2;

pub use attributed::{Attributed, for_each};
pub use rewrite::{with_folder, with_properties, without_folder, without_property};
pub use value::{Value, bytes_from_hex};
pub use view::View;

/// For a put: checks the structure of the MQRFH2 headers, and counts the bytes of their property
/// folders. It reads no further into a folder than its opening tag, and does not allocate.
///
/// Segments and reports may hold only part of a message, and a dead letter may be one because it
/// is malformed. In those, what cannot be read is just data.
pub fn check(descriptor: &Descriptor, data: &[u8]) -> Result<usize, Reason> {
    let is_segment =
        descriptor.flags().intersects(MessageFlags::SEGMENT | MessageFlags::LAST_SEGMENT);
    let mut is_strict = !is_segment && descriptor.msg_type != MQMT_REPORT;
    let mut property_bytes = 0;
    let mut chain = Chain::new(descriptor, data);
    for header in chain.by_ref() {
        match header.kind {
            Kind::Rfh2 => match Rfh2::new(header) {
                Ok(rfh2) => property_bytes += rfh2.property_bytes(),
                Err(reason) if is_strict => return Err(reason),
                Err(_) => {}
            },
            Kind::DeadLetter => is_strict = false,
            kind if kind.is_bridge() => return Ok(property_bytes),
            _ => {}
        }
    }
    let body = chain.body();
    match body.fault {
        Some(reason) if is_strict && Kind::of(body.content.format) == Some(Kind::Rfh2) => {
            Err(reason)
        }
        _ => Ok(property_bytes),
    }
}

/// The first property called `name`, which is `folder.element`, `folder.group.element` and so on.
/// A name without a dot is in `usr`. A value that does not fit its type counts as missing.
///
/// Only the named folder is parsed, and only as far as the property.
pub fn get<'a>(descriptor: &Descriptor, data: &'a [u8], name: &str) -> Option<Value<'a>> {
    let (folder_name, path) = name.split_once('.').unwrap_or(("usr", name));
    rfh2::all(descriptor, data)
        .flat_map(|rfh2| rfh2.folders())
        .filter(|folder| folder.is_named(folder_name.as_bytes()) && folder.is_properties())
        .find_map(|folder| match folder.text() {
            Cow::Borrowed(text) => Value::new(name, markup::find(text, path)?),
            Cow::Owned(text) => Value::new(name, markup::find(&text, path)?).map(Value::into_owned),
        })
}

/// Every element of every folder, in order and by its full name, for showing a message. A value that
/// does not fit its type is given as text.
pub fn list(descriptor: &Descriptor, data: &[u8]) -> Vec<(String, Value<'static>)> {
    let mut list = Vec::new();
    for folder in rfh2::all(descriptor, data).flat_map(|rfh2| rfh2.folders()) {
        markup::for_each_element(&folder.text(), |name, element| {
            let text = element.text;
            let value =
                Value::new(&name, element).unwrap_or_else(|| Value::Text(markup::unescape(text)));
            list.push((name, value.into_owned()));
        });
    }
    list
}

/// The topic that a message was published on: its `mqps.Top`.
pub fn topic<'a>(descriptor: &Descriptor, data: &'a [u8]) -> Option<Cow<'a, str>> {
    get(descriptor, data, "mqps.Top")?.into_text()
}

/// What a subscriber is told about a publication.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Publication<'a> {
    /// The topic string.
    pub topic: &'a str,
    /// Whether this is a copy of the retained publication.
    pub retained: bool,
    /// The subscription's user data, left out if empty.
    pub user_data: &'a str,
}

impl Publication<'_> {
    /// The `mqps` folder, for [`with_folder`].
    pub fn folder(&self) -> String {
        let mut folder = String::from("<mqps>");
        markup::push_element(&mut folder, "Top", self.topic);
        if self.retained {
            // IBM's JMS client ignores any other spelling of true.
            folder.push_str("<Ret dt='boolean'>1</Ret>");
        }
        if !self.user_data.is_empty() {
            markup::push_element(&mut folder, "Sud", self.user_data);
        }
        folder + "</mqps>"
    }
}
