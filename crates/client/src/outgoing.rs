//! A message to send.

use std::time::Duration;

use bytes::Bytes;
use mqi::{Descriptor, Format, Id, PutOptions, Reason, consts::*, properties::with_folder};

use crate::{Property, error::Failure, message::UTF_8, property::folders, settings::field};

/// A message to send. What is not set is as the queue's definition says.
#[derive(Clone, Debug)]
#[must_use]
pub struct Outgoing {
    /// Any field may be set here. It describes the body, and not the properties in front of it.
    pub descriptor: Descriptor,
    pub(crate) options: PutOptions,
    pub(crate) needs_subscriber: bool,
    body: Bytes,
    reply_to: Option<String>,
    properties: Vec<(String, Property)>,
}

impl Outgoing {
    /// Text in UTF-8, which JMS reads as a `TextMessage`.
    pub fn text(text: impl Into<String>) -> Self {
        let mut message = Self::bytes(text.into());
        (message.descriptor.format, message.descriptor.ccsid) =
            (Format::literal(MQFMT_STRING), UTF_8);
        message
    }

    /// Bytes that are never converted, which JMS reads as a `BytesMessage`.
    pub fn bytes(body: impl Into<Bytes>) -> Self {
        Self {
            descriptor: Descriptor::default(),
            options: PutOptions::empty(),
            needs_subscriber: false,
            body: body.into(),
            reply_to: None,
            properties: Vec::new(),
        }
    }

    /// Whether it survives a restart of the queue manager.
    pub fn persistent(mut self, is_persistent: bool) -> Self {
        self.descriptor.persistence =
            if is_persistent { MQPER_PERSISTENT } else { MQPER_NOT_PERSISTENT };
        self
    }

    /// From 0, the lowest, to 9.
    pub fn priority(mut self, priority: u8) -> Self {
        self.descriptor.priority = priority.into();
        self
    }

    /// Has it discarded if nobody has got it in this time, rounded up to tenths of a second.
    pub fn expires_after(mut self, life: Duration) -> Self {
        self.descriptor.expiry = life.as_millis().div_ceil(100).clamp(1, 999_999_999) as i32;
        self
    }

    /// Its correlation id.
    pub fn correlated_with(mut self, id: Id) -> Self {
        self.descriptor.correl_id = id;
        self
    }

    /// Makes it a request, whose reply goes to this queue.
    pub fn reply_to(mut self, queue: &str) -> Self {
        self.descriptor.msg_type = MQMT_REQUEST;
        Self { reply_to: Some(queue.to_owned()), ..self }
    }

    /// Sets a property. One outside the folder `usr` is named `folder.name`.
    pub fn property(mut self, name: &str, value: impl Into<Property>) -> Self {
        self.properties.retain(|(earlier, _)| earlier != name);
        self.properties.push((name.to_owned(), value.into()));
        self
    }

    /// Has a topic keep this publication for later subscribers.
    pub fn retained(self) -> Self {
        self.with(PutOptions::RETAIN)
    }

    /// Has sending it fail with 2550 if it is published and no subscription takes it.
    pub fn needing_a_subscriber(self) -> Self {
        Self { needs_subscriber: true, ..self }.with(PutOptions::WARN_IF_NO_SUBS_MATCHED)
    }

    /// Sends it without waiting for the outcome, unless it is persistent and outside a transaction.
    /// [`Connection::confirm`](crate::Connection::confirm) tells of failures.
    pub fn unconfirmed(self) -> Self {
        self.with(PutOptions::ASYNC_RESPONSE)
    }

    /// Adds options.
    pub fn with(mut self, options: PutOptions) -> Self {
        self.options |= options;
        self
    }

    /// Whether the warning of a put is a failure for this message.
    pub(crate) fn check(&self, warning: Reason) -> Result<(), Failure> {
        match self.needs_subscriber && warning == Reason::NO_SUBS_MATCHED {
            true => Err(warning.into()),
            false => Ok(()),
        }
    }

    /// The descriptor and the data as they travel, with the properties in an MQRFH2.
    pub(crate) fn encode(&self, own_ccsid: i32) -> Result<(Descriptor, Bytes), Failure> {
        let (mut descriptor, mut data) = (self.descriptor.clone(), self.body.clone());
        if let Some(queue) = &self.reply_to {
            descriptor.reply_to_q = field(queue, Reason::MISSING_REPLY_TO_Q)?;
        }
        // An MQRFH2 has no way to say "the connection's" of the body that follows it.
        if descriptor.ccsid == MQCCSI_Q_MGR && !self.properties.is_empty() {
            descriptor.ccsid = own_ccsid;
        }
        for folder in folders(&self.properties)? {
            data = with_folder(&mut descriptor, &data, &folder);
        }
        Ok((descriptor, data))
    }
}
