//! One message's way through a flow: what it is now, and what has happened to it.

use bytes::Bytes;
use client::Message;
use hyper::{StatusCode, http::request};
use mqi::{
    Descriptor, Format, Token,
    consts::*,
    headers::{self, Content},
    properties,
};

use super::fault::Fault;
use crate::http::Response;

const UTF_8: i32 = 1208;

pub(super) struct Passage {
    /// As the steps so far have left it.
    pub(super) message: Message,
    /// As it arrived.
    pub(super) input: Descriptor,
    /// Present if it arrived by HTTP.
    pub(super) request: Option<request::Parts>,
    /// Sent once the unit of work is committed.
    pub(super) response: Option<Response>,
    /// That of the last put.
    pub(super) sent: Option<Descriptor>,
    /// That of the last HTTP step.
    pub(super) status: Option<StatusCode>,
    /// The media type of a body that came by HTTP.
    pub(super) content_type: Option<String>,
    /// The last that was caught.
    pub(super) fault: Option<Fault>,
    /// Whether a step has chosen the persistence.
    pub(super) is_persistence_set: bool,
}

/// What a catch goes back to.
pub(super) struct Memento {
    message: Message,
    content_type: Option<String>,
    is_persistence_set: bool,
    response: Option<Response>,
}

impl Passage {
    pub(super) fn of(message: Message) -> Self {
        Self {
            input: message.descriptor.clone(),
            message,
            request: None,
            response: None,
            sent: None,
            status: None,
            content_type: None,
            fault: None,
            is_persistence_set: false,
        }
    }

    /// With a persistent message that has nothing in it.
    pub(super) fn blank() -> Self {
        let descriptor = Descriptor { persistence: MQPER_PERSISTENT, ..Descriptor::default() };
        Self::of(Message { descriptor, data: Bytes::new(), token: Token::NONE, warning: None })
    }

    pub(super) fn remember(&self) -> Memento {
        Memento {
            message: self.message.clone(),
            content_type: self.content_type.clone(),
            is_persistence_set: self.is_persistence_set,
            response: self.response.clone(),
        }
    }

    pub(super) fn restore(&mut self, before: Memento) {
        Memento {
            message: self.message,
            content_type: self.content_type,
            is_persistence_set: self.is_persistence_set,
            response: self.response,
        } = before;
    }

    pub(super) fn is_text(&self) -> bool {
        self.content().format == Format::literal(MQFMT_STRING)
    }

    /// The body for the world outside MQ: text in UTF-8, and anything else as it is.
    pub(super) fn body(&self) -> Result<Bytes, Fault> {
        if self.is_text() { self.text().map(Bytes::from) } else { Ok(self.message.body()) }
    }

    pub(super) fn text(&self) -> Result<String, Fault> {
        // Bytes often carry the sender's default character set, whatever they are.
        if !self.is_text()
            && let Ok(text) = String::from_utf8(self.message.body().into())
        {
            return Ok(text);
        }
        self.message.text().map_err(|reason| format!("the body is not text: {reason}").into())
    }

    /// The media type to send the body as.
    pub(super) fn media_type(&self) -> &str {
        let usual =
            if self.is_text() { "text/plain; charset=utf-8" } else { "application/octet-stream" };
        self.content_type.as_deref().unwrap_or(usual)
    }

    /// Keeps the properties. Text is in UTF-8.
    pub(super) fn set_body(&mut self, body: Bytes, is_text: bool) {
        let format = if is_text { Format::literal(MQFMT_STRING) } else { Format::BLANK };
        self.replace_body(Content { encoding: MQENC_NATIVE, ccsid: UTF_8, format }, body);
    }

    pub(super) fn set_http_body(&mut self, headers: &hyper::HeaderMap, body: Bytes) {
        self.set_body(body.clone(), crate::http::is_text(headers, &body));
        let given = headers.get(hyper::header::CONTENT_TYPE).and_then(|it| it.to_str().ok());
        self.content_type = given.map(str::to_owned);
    }

    pub(super) fn set_format(&mut self, format: Format) {
        self.replace_body(Content { format, ..self.content() }, self.message.body());
    }

    fn content(&self) -> Content {
        headers::body(&self.message.descriptor, &self.message.data).content
    }

    fn replace_body(&mut self, content: Content, body: Bytes) {
        let Message { descriptor, data, .. } = &mut self.message;
        // This folder tells JMS what kind of body the old one was.
        *data = properties::without_folder(descriptor, data, "mcd");
        *data = headers::with_body(descriptor, data, content, body);
        self.content_type = None;
    }
}
