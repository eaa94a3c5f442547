//! What the calls of a connection take and return.

use std::time::Duration;

use bytes::Bytes;
use mqi::{Descriptor, GetMessageOptions, GetOptions, Id, MatchOptions, Reason, Token, consts::*};

/// An open queue or other object. It stays open until it is closed or its connection ends.
#[derive(Debug)]
pub struct Queue {
    pub(crate) connection: u64,
    pub(crate) handle: i32,
    pub(crate) name: String,
    pub(crate) resolved_name: String,
}

impl Queue {
    /// The name that was opened or, if that was a model queue, the name of the new queue.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The queue that the name led to, through any alias. It is empty for other objects.
    pub fn resolved_name(&self) -> &str {
        &self.resolved_name
    }
}

/// How long a get waits for a message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wait {
    /// Not at all.
    #[default]
    No,
    /// This long, but no more than the 24 days that the protocol can express.
    For(Duration),
    /// Until one comes.
    Forever,
}

impl From<Duration> for Wait {
    fn from(duration: Duration) -> Self {
        Self::For(duration)
    }
}

/// Which message to get, and how. The default takes the next one and does not wait.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Get {
    /// The options, of which `WAIT` follows from `wait`.
    pub options: GetOptions,
    /// How long to wait.
    pub wait: Wait,
    /// Only a message with this id, unless it is [`Id::NONE`].
    pub msg_id: Id,
    /// Only a message with this correlation id, unless it is [`Id::NONE`].
    pub correl_id: Id,
    /// Only the message with this token, unless it is [`Token::NONE`].
    pub token: Token,
}

impl Get {
    pub(crate) fn to_call(&self, buffer_length: usize) -> wire::Get {
        let wait_interval = match self.wait {
            Wait::No => 0,
            Wait::For(duration) => duration.as_millis().try_into().unwrap_or(i32::MAX),
            Wait::Forever => MQWI_UNLIMITED,
        };
        let mut options = GetMessageOptions {
            version: MQGMO_VERSION_3,
            options: self.options,
            wait_interval,
            msg_token: self.token,
            ..GetMessageOptions::default()
        };
        options.options.set(GetOptions::WAIT, wait_interval != 0);
        options.match_options.set(MatchOptions::MSG_TOKEN, self.token != Token::NONE);
        let descriptor =
            Descriptor { msg_id: self.msg_id, correl_id: self.correl_id, ..Descriptor::default() };
        wire::Get::new(descriptor, options, buffer_length)
    }
}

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

/// The values of some attributes, each kind in the order of its selectors.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Values {
    /// For the `MQIA_*` selectors.
    pub integers: Vec<i32>,
    /// For the `MQCA_*` selectors: each value at its fixed width, in ISO 8859-1.
    pub characters: Vec<u8>,
}
