//! Gets a message for MQGET or for a consumer, with its properties in a handle if there is one.
//!
//! Properties travel in front of the data, but take no room in the application's buffer. So a
//! message that is too long with them is measured without them, and got again by its token if it
//! fits. A message that does not fit is never removed unless the application accepts that.

use client::raw::{Get, Handle};
use mqi::{
    Descriptor, GetOptions, MESSAGE_BYTES_MAX, MatchOptions, Reason, Status, Token, consts::*,
    headers, properties::View,
};

use crate::{
    boundary::layouts::{MQGMO, MQMD},
    connections::Connection,
    fault::{Fault, ensure},
    properties::{folders, table},
};

/// The options that say where properties go, other than into a handle.
const NOT_IN_HANDLE: GetOptions = GetOptions::PROPERTIES_FORCE_MQRFH2
    .union(GetOptions::NO_PROPERTIES)
    .union(GetOptions::PROPERTIES_COMPATIBILITY);

/// What an application asks of a get.
#[derive(Clone)]
pub(crate) struct Reception {
    pub(crate) asked: Get,
    message: Option<table::Shared>,
}

impl Reception {
    pub(crate) fn new(
        connection: &Connection,
        md: Option<&MQMD>,
        gmo: &MQGMO,
        room: usize,
    ) -> Result<Self, Reason> {
        let mut asked = Get::new(md.map(MQMD::load).unwrap_or_default(), gmo.load(), room);
        asked.descriptor_version = md.map_or(MQMD_VERSION_2, |md| md.Version);
        // Version 3 brings the token, and the initial values of its fields change nothing.
        asked.options.version = asked.options.version.max(MQGMO_VERSION_3);
        let options = asked.options.options;
        let message = table::optional(connection.consumers.hconn, gmo.MsgHandle)?;
        if options.contains(GetOptions::PROPERTIES_IN_HANDLE) {
            ensure(!options.intersects(NOT_IN_HANDLE), Reason::OPTIONS_ERROR)?;
            ensure(message.is_some(), Reason::HMSG_ERROR)?;
        }
        // The queue manager no longer sees which version the application has.
        let is_logical = options.contains(GetOptions::LOGICAL_ORDER);
        ensure(!is_logical || gmo.Version >= MQGMO_VERSION_2, Reason::WRONG_GMO_VERSION)?;
        Ok(Self { asked, message })
    }

    pub(crate) fn needs_no_descriptor(&self) -> bool {
        self.message.is_some() || self.has(GetOptions::UNLOCK)
    }

    pub(crate) fn get(
        &self,
        connection: &Connection,
        queue: Handle,
    ) -> Result<(Get, Status), Fault> {
        loop {
            let mut get = self.request();
            let status = connection.client.get(queue, &mut get)?;
            if let Some(got) = self.complete(connection, queue, get, status)? {
                return Ok(got);
            }
        }
    }

    /// What to ask the queue manager first.
    pub(crate) fn request(&self) -> Get {
        let mut get = self.asked.clone();
        if self.is_in_handle() {
            let options = &mut get.options.options;
            *options -= GetOptions::PROPERTIES_IN_HANDLE | GetOptions::CONVERT;
            *options |= GetOptions::PROPERTIES_FORCE_MQRFH2;
            if self.has(GetOptions::ACCEPT_TRUNCATED_MSG) {
                get.buffer_length = MESSAGE_BYTES_MAX;
            }
        }
        get
    }

    /// Makes the answer to the request what the application is to see. `None` if another
    /// application took the message meanwhile.
    pub(crate) fn complete(
        &self,
        connection: &Connection,
        queue: Handle,
        get: Get,
        status: Status,
    ) -> Result<Option<(Get, Status)>, Fault> {
        if status.reason == Reason::TRUNCATED_MSG_FAILED {
            // No buffer would do, so the application must not be told to try a longer one.
            let (length, limit) =
                (get.message_length, connection.client.details().message_bytes_max);
            if length > limit {
                let cause =
                    format!("the message has {length} bytes, and the channel carries {limit}");
                return Err(Fault::because(Reason::DATA_LENGTH_ERROR, cause));
            }
        }
        let mut got = (get, status);
        if self.is_in_handle() {
            if status.reason == Reason::TRUNCATED_MSG_FAILED {
                match self.get_if_it_fits(connection, queue, got) {
                    Err(fault) if fault.reason == Reason::NO_MSG_AVAILABLE => return Ok(None),
                    outcome => got = outcome?,
                }
            }
            self.separate(connection, &mut got.0, &mut got.1);
        } else if let Some(message) = &self.message {
            message.lock().receive(&got.0.descriptor, Vec::new());
        }
        got.0.options.returned_length = got.0.data.len() as i32;
        Ok(Some(got))
    }

    fn get_if_it_fits(
        &self,
        connection: &Connection,
        queue: Handle,
        mut seen: (Get, Status),
    ) -> Result<(Get, Status), Fault> {
        let again = |seen: &Get, room| {
            let mut get = self.request_for(seen, room);
            connection.client.get(queue, &mut get).map(|status| (get, status))
        };
        let length = seen.0.message_length;
        if headers::body(&seen.0.descriptor, &seen.0.data).fault.is_some() {
            // With one byte too few, the message stays and shows its headers. If they are all that
            // it has, their last byte is text, and any other will do for measuring them.
            seen = again(&seen.0, length - 1)?;
            if seen.1.reason != Reason::TRUNCATED_MSG_FAILED {
                return Ok(seen);
            }
            if seen.0.data.len() + 1 == length {
                seen.0.data = [&seen.0.data[..], b" "].concat().into();
            }
        }
        let hidden = seen.0.data.len() - View::None.length(&seen.0.descriptor, &seen.0.data);
        let fits = length.saturating_sub(hidden) <= self.asked.buffer_length;
        Ok(if fits { again(&seen.0, length)? } else { seen })
    }

    /// The request again, for the message that it found.
    fn request_for(&self, seen: &Get, room: usize) -> Get {
        let mut get = Get { buffer_length: room, ..self.request() };
        get.options.options -= GetOptions::WAIT;
        let token = seen.options.msg_token;
        if token == Token::NONE || self.has(GetOptions::LOGICAL_ORDER | GetOptions::COMPLETE_MSG) {
            get.descriptor.msg_id = seen.descriptor.msg_id;
            get.options.match_options |= MatchOptions::MSG_ID;
        } else {
            get.options.msg_token = token;
            get.options.match_options |= MatchOptions::MSG_TOKEN;
        }
        get
    }

    /// Moves the properties to the handle, and converts and cuts the rest.
    fn separate(&self, connection: &Connection, get: &mut Get, status: &mut Status) {
        let (room, data) = (self.asked.buffer_length, std::mem::take(&mut get.data));
        let (properties, whole) = (folders::read(&get.descriptor, &data), data.len());
        get.data = View::None.apply(&mut get.descriptor, data);
        get.message_length = get.message_length.saturating_sub(whole - get.data.len());
        if self.has(GetOptions::CONVERT) && status.reason != Reason::TRUNCATED_MSG_FAILED {
            let Descriptor { ccsid, encoding, .. } = self.asked.descriptor;
            let ccsid = if ccsid <= MQCCSI_Q_MGR { connection.ccsid } else { ccsid };
            let may_cut = self.has(GetOptions::ACCEPT_TRUNCATED_MSG);
            let (data, reason) =
                mqi::convert(&mut get.descriptor, get.data.clone(), ccsid, encoding, room, may_cut);
            if reason != Reason::NONE {
                *status = Status::warning(reason);
            }
            if status.reason != Reason::TRUNCATED_MSG_ACCEPTED {
                get.message_length = data.len();
            }
            get.data = data;
        }
        if get.data.len() > room && status.reason != Reason::TRUNCATED_MSG_FAILED {
            *status = Status::warning(Reason::TRUNCATED_MSG_ACCEPTED);
        }
        get.data.truncate(room);
        if let Some(message) = &self.message {
            message.lock().receive(&get.descriptor, properties);
        }
    }

    fn is_in_handle(&self) -> bool {
        self.message.is_some() && !self.has(NOT_IN_HANDLE | GetOptions::UNLOCK)
    }

    fn has(&self, any_of: GetOptions) -> bool {
        self.asked.options.options.intersects(any_of)
    }
}
