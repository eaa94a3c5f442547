//! A message as one get sees it.

use std::sync::Arc;

use bytes::Bytes;
use mqi::{
    Descriptor, GetOptions, MessageFlags, Name, Reason, Token,
    headers::{add_extension, extension_length},
    properties::View,
};

use crate::{GetRequest, Identity, Message, routing::Report};

/// A message as one get sees it. It only holds references; [`content`](Self::content) does the
/// work, and should be called with no lock held.
#[derive(Clone, Debug)]
pub struct Delivery {
    /// The message as it was put, or its first segment.
    pub message: Arc<Message>,
    /// Finds it again while it is on the queue.
    pub token: Token,
    /// The queue that it was on.
    pub queue: Name,
    /// A warning, or [`Reason::NONE`].
    pub warning: Reason,
    /// Who put it, if it is a command and was put in this run.
    pub sender: Option<Arc<Identity>>,
    /// The segments that are joined to it.
    pub(super) rest: Vec<Arc<Message>>,
    pub(super) view: View,
    pub(super) short_descriptor: bool,
    pub(super) backout_count: i32,
    pub(super) expiry: i32,
}

impl Delivery {
    /// The stored descriptor, with the backout count and the time left.
    pub fn descriptor(&self) -> Descriptor {
        let Self { backout_count, expiry, .. } = *self;
        let mut descriptor =
            Descriptor { backout_count, expiry, ..self.message.descriptor.clone() };
        descriptor.report &= !Report::BARRED;
        if !self.rest.is_empty() {
            descriptor.msg_flags = self.flags().bits();
            descriptor.original_length = self.stored_length() as i32;
        }
        descriptor
    }

    /// Its place among groups and segments.
    pub fn flags(&self) -> MessageFlags {
        let last = self.rest.last().map(|last| last.descriptor.flags()).unwrap_or_default();
        self.message.descriptor.flags() | last & MessageFlags::LAST_SEGMENT
    }

    /// What to return, before conversion and before it is cut to the buffer.
    pub fn content(&self) -> (Descriptor, Bytes) {
        let mut descriptor = self.descriptor();
        let mut data = self.view.apply(&mut descriptor, self.message.data.front().clone());
        let body = self.message.data.rest();
        if data.is_empty() && self.rest.is_empty() {
            data = body.clone();
        } else if !body.is_empty() || !self.rest.is_empty() {
            let later = self.rest.iter().flat_map(|part| [part.data.front(), part.data.rest()]);
            let parts: Vec<_> = [&data, body].into_iter().chain(later).map(|it| &it[..]).collect();
            data = parts.concat().into();
        }
        if self.short_descriptor {
            data = add_extension(&mut descriptor, data);
        }
        (descriptor, data)
    }

    pub(super) fn stored_length(&self) -> usize {
        self.message.data.len() + self.rest.iter().map(|part| part.data.len()).sum::<usize>()
    }

    /// The warning, if the content does not fit the get's buffer.
    pub(super) fn truncation(&self, request: &GetRequest) -> Option<Reason> {
        let (descriptor, front) = (&self.message.descriptor, self.message.data.front());
        let extension = if self.short_descriptor { extension_length(descriptor) } else { 0 };
        let longest = self.stored_length() + extension;
        if longest <= request.buffer_bytes
            || request.known_to_fit == Some(self.token)
            || longest - front.len() + self.view.length(descriptor, front) <= request.buffer_bytes
        {
            None
        } else if request.options.contains(GetOptions::ACCEPT_TRUNCATED_MSG) {
            Some(Reason::TRUNCATED_MSG_ACCEPTED)
        } else {
            Some(Reason::TRUNCATED_MSG_FAILED)
        }
    }
}
