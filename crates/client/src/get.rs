//! Which message to get, and how.

use mqi::{
    Descriptor, GetMessageOptions, GetOptions, Id, MESSAGE_BYTES_MAX, MatchOptions, Token,
    consts::*,
};

use crate::{Wait, raw};

/// Which message to get, and how. The default takes the next one and does not wait.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Get {
    /// The options, of which `WAIT` follows from `wait`.
    pub options: GetOptions,
    /// How long to wait.
    pub wait: Wait,
    /// Only a message with this id, unless it is [`Id::NONE`].
    pub msg_id: Id,
    /// Only a message with this correlation id, unless it is [`Id::NONE`].
    pub correl_id: Id,
    /// Only a message of this group, unless it is [`Id::NONE`].
    pub group_id: Id,
    /// Only the message with this token, unless it is [`Token::NONE`].
    pub token: Token,
}

impl Get {
    /// The next message, if it comes in this time.
    pub fn within(wait: impl Into<Wait>) -> Self {
        Self { wait: wait.into(), ..Self::default() }
    }

    /// Only the message with this id.
    pub fn with_id(self, msg_id: Id) -> Self {
        Self { msg_id, ..self }
    }

    /// Only a message with this correlation id.
    pub fn correlated_with(self, correl_id: Id) -> Self {
        Self { correl_id, ..self }
    }

    /// Only a message of this group.
    pub fn in_group(self, group_id: Id) -> Self {
        Self { group_id, ..self }
    }

    /// Has the queue manager convert it to the connection's CCSID.
    pub fn converted(self) -> Self {
        self.with(GetOptions::CONVERT)
    }

    /// Has the queue manager join the segments of a message.
    pub fn reassembled(self) -> Self {
        self.with(GetOptions::COMPLETE_MSG)
    }

    /// Adds options.
    pub fn with(mut self, options: GetOptions) -> Self {
        self.options |= options;
        self
    }

    pub(crate) fn to_call(&self, has_old_structures: bool) -> raw::Get {
        let mut options = GetMessageOptions {
            version: MQGMO_VERSION_3,
            options: self.options,
            wait_interval: self.wait.interval(),
            msg_token: self.token,
            ..GetMessageOptions::default()
        };
        options.options.set(GetOptions::WAIT, options.wait_interval != 0);
        options.match_options.set(MatchOptions::MSG_TOKEN, self.token != Token::NONE);
        options.match_options.set(MatchOptions::GROUP_ID, !self.group_id.is_none());
        let Self { msg_id, correl_id, group_id, .. } = *self;
        let descriptor = Descriptor { msg_id, correl_id, group_id, ..Descriptor::default() };
        // The buffer is only a limit: nothing is reserved until data arrives.
        let mut call = raw::Get::new(descriptor, options, MESSAGE_BYTES_MAX);
        if has_old_structures && self.token == Token::NONE {
            let grouping = GetOptions::LOGICAL_ORDER
                | GetOptions::COMPLETE_MSG
                | GetOptions::ALL_MSGS_AVAILABLE
                | GetOptions::ALL_SEGMENTS_AVAILABLE;
            let version =
                if self.options.intersects(grouping) || !group_id.is_none() { 2 } else { 1 };
            (call.descriptor_version, call.options.version) = (version, version);
        }
        call
    }
}
