//! Segments that steer the channel or the socket: STATUS and SOCKET_ACTION.

use mqi::{
    Name, Reason,
    codec::{Error, Field, Reader, Writer},
};

use crate::codes::codes;

codes! {
    /// Why a channel is refused or ended.
    StatusCode(i32) {
        NO_CHANNEL = 1,
        WRONG_CHANNEL_TYPE = 2,
        QUEUE_MANAGER_UNAVAILABLE = 3,
        MESSAGE_SEQUENCE = 4,
        QUEUE_MANAGER_ENDING = 5,
        CANNOT_STORE = 6,
        CHANNEL_STOPPED = 7,
        TIMEOUT = 8,
        TARGET_QUEUE_UNKNOWN = 9,
        SEGMENT_TYPE = 10,
        LENGTH = 11,
        INVALID_DATA = 12,
        SEGMENT = 13,
        INITIAL_DATA = 14,
        MESSAGE_HEADER = 15,
        PROTOCOL = 16,
        BATCH_FAILURE = 17,
        MESSAGE_LENGTH = 18,
        SEGMENT_NUMBER = 19,
        SECURITY_FAILURE = 20,
        WRAP_VALUE = 21,
        CHANNEL_UNAVAILABLE = 22,
        ENDED_BY_EXIT = 23,
        CIPHER_SPEC = 24,
        PEER_NAME = 25,
        CLIENT_CERTIFICATE = 26,
        RESOURCES_IN_RECOVERY = 27,
        TLS_REFRESHING = 28,
        OBJECT_HANDLE = 29,
        CONVERSATION_ID = 30,
        SOCKET_ACTION_TYPE = 31,
        STANDBY = 32,
        CONNECTION_LIMIT = 37,
        CCSID = 240,
        ENCODING = 241,
        LEVEL = 242,
        NEGOTIATION_FAILED = 243,
    }
}

impl StatusCode {
    /// What an application is told when its connection is refused so.
    pub fn reason(self) -> Reason {
        match self {
            Self::NO_CHANNEL => Reason::UNKNOWN_CHANNEL_NAME,
            Self::WRONG_CHANNEL_TYPE | Self(10..=14) | Self::PROTOCOL | Self::MESSAGE_LENGTH => {
                Reason::CHANNEL_CONFIG_ERROR
            }
            Self::CHANNEL_UNAVAILABLE | Self::ENDED_BY_EXIT => Reason::CHANNEL_NOT_AVAILABLE,
            Self::CIPHER_SPEC | Self::PEER_NAME | Self::TLS_REFRESHING => {
                Reason::SSL_INITIALIZATION_ERROR
            }
            Self::STANDBY => Reason::STANDBY_Q_MGR,
            Self::CONNECTION_LIMIT => Reason::MAX_CONNS_LIMIT_REACHED,
            _ => Reason::Q_MGR_NOT_AVAILABLE,
        }
    }
}

/// The body of a STATUS that has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChannelStatus {
    /// What happened.
    pub code: StatusCode,
    /// A detail, which clients ignore.
    pub value: Option<i32>,
}

impl Field for ChannelStatus {
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let length = reader.count("length")?;
        let code = reader.read()?;
        Ok(Self { code, value: (length >= 12).then(|| reader.read()).transpose()? })
    }

    fn write(&self, writer: &mut Writer<'_>) {
        writer.count(if self.value.is_some() { 12 } else { 8 });
        writer.write(&self.code);
        writer.list(self.value.as_slice());
    }
}

codes! {
    /// What a [`SocketAction`] does.
    Action(i32) {
        /// The client starts a conversation, and waits for `CONVERSATION_STARTED`.
        START_CONVERSATION = 1,
        /// Either side ends a conversation. There is no answer.
        END_CONVERSATION = 2,
        CHANNEL_QUIESCING = 3,
        /// The client wants new TLS keys, and waits for `KEY_RESET_READY`.
        KEY_RESET = 4,
        KEY_RESET_READY = 5,
        KEY_RESET_DONE = 6,
        QUEUE_MANAGER_QUIESCING = 7,
        /// Sent in the new conversation, unlike the others, which go to the socket.
        CONVERSATION_STARTED = 8,
        /// The server asks for a reconnection, or with parameter 0 forbids one.
        RECONNECT = 9,
    }
}

/// A change to a shared socket.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SocketAction {
    /// The conversation to start or end; otherwise 0.
    pub conversation_id: u32,
    /// Always 0.
    pub request_id: u32,
    /// What to do.
    pub action: Action,
    /// Only diagnostic, but for the first of [`Action::RECONNECT`].
    pub parameters: [i32; 2],
    /// Where to reconnect. Blank leaves the choice to the client.
    pub queue_manager: Option<Name>,
}

impl SocketAction {
    /// An action without parameters.
    pub fn new(action: Action, conversation_id: u32) -> Self {
        Self { action, conversation_id, ..Self::default() }
    }

    /// Asks a reconnectable client to move to `queue_manager`.
    pub fn reconnect(queue_manager: Name) -> Self {
        let queue_manager = Some(queue_manager);
        Self { parameters: [1, 0], queue_manager, ..Self::new(Action::RECONNECT, 0) }
    }
}

impl Field for SocketAction {
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(Self {
            conversation_id: reader.read()?,
            request_id: reader.read()?,
            action: reader.read()?,
            parameters: reader.read()?,
            queue_manager: reader.read().ok(),
        })
    }

    fn write(&self, writer: &mut Writer<'_>) {
        writer.write(&self.conversation_id);
        writer.write(&self.request_id);
        writer.write(&self.action);
        writer.write(&self.parameters);
        writer.list(self.queue_manager.as_slice());
    }
}
