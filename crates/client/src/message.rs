//! A message that was got.

use bytes::Bytes;
use mqi::{
    Descriptor, Format, MessageFlags, Reason, Status, Token,
    consts::*,
    headers::{self, take_extension},
    properties::{self, Value},
};

use crate::{Error, Property, property::folders, raw};

pub(crate) const UTF_8: i32 = 1208;

/// A message that was got.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Its descriptor.
    pub descriptor: Descriptor,
    /// Its data, headers included.
    pub data: Bytes,
    /// Finds a browsed message again.
    pub token: Token,
    /// Why the data is not quite as asked for: it is not converted, for example.
    pub warning: Option<Reason>,
}

impl Message {
    pub(crate) fn new(mut get: raw::Get, status: Status) -> Self {
        if get.descriptor_version < MQMD_VERSION_2 {
            get.data = take_extension(&mut get.descriptor, get.data.clone()).unwrap_or(get.data);
        }
        let warning = (status.reason != Reason::NONE).then_some(status.reason);
        Self { descriptor: get.descriptor, data: get.data, token: get.options.msg_token, warning }
    }

    /// The data after its headers, and so without the properties.
    pub fn body(&self) -> Bytes {
        self.data.slice(headers::body(&self.descriptor, &self.data).offset.min(self.data.len())..)
    }

    /// The body as text, from whichever character set it is in. The error is the reason why it
    /// cannot be converted.
    pub fn text(&self) -> Result<String, Reason> {
        let content = headers::body(&self.descriptor, &self.data).content;
        let mut body = self.body();
        if content.ccsid != UTF_8 && !body.is_empty() {
            let mut descriptor = Descriptor::default();
            content.describe(&mut descriptor);
            descriptor.format = Format::literal(MQFMT_STRING);
            let (converted, reason) =
                mqi::convert(&mut descriptor, body, UTF_8, MQENC_NATIVE, usize::MAX, false);
            if reason != Reason::NONE {
                return Err(reason);
            }
            body = converted;
        }
        String::from_utf8(body.into()).map_err(|_| Reason::NOT_CONVERTED)
    }

    /// A property. One outside the folder `usr` is named `folder.name`.
    pub fn property(&self, name: &str) -> Option<Value<'_>> {
        properties::get(&self.descriptor, &self.data, name)
    }

    /// Every property, by its full name.
    pub fn properties(&self) -> Vec<(String, Value<'static>)> {
        properties::list(&self.descriptor, &self.data)
    }

    /// Sets a property, for a message that is to be passed on.
    pub fn set_property(&mut self, name: &str, value: impl Into<Property>) -> Result<(), Error> {
        let folders = folders(&[(name.to_owned(), value.into())]);
        for folder in folders.map_err(|failure| failure.of("MQSETMP", "a message"))? {
            self.data = properties::with_properties(&mut self.descriptor, &self.data, &folder);
        }
        Ok(())
    }

    /// Removes a property, if it has it.
    pub fn remove_property(&mut self, name: &str) {
        self.data = properties::without_property(&mut self.descriptor, &self.data, name);
    }

    /// The topic that it was published on.
    pub fn topic(&self) -> Option<String> {
        properties::topic(&self.descriptor, &self.data).map(String::from)
    }

    /// Whether more messages of its group follow it.
    pub fn is_followed_in_group(&self) -> bool {
        let flags = self.descriptor.flags();
        flags.contains(MessageFlags::MSG_IN_GROUP)
            && !flags.contains(MessageFlags::LAST_MSG_IN_GROUP)
    }
}
