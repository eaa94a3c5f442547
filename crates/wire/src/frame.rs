//! One whole transmission, however many segments carry it.

use bytes::Bytes;
use mqi::{
    Status,
    codec::{self, Reader, Writer},
};

use crate::{
    Agreed, AsyncMessage, Call, ChannelStatus, Conversation, Credentials, Error, Flags,
    InitialData, Kind, Notification, Reply, RequestMessages, Secret, SocketAction, StatusCode,
    UserId, Verb, XaCall, XaReply, login, reassembly::Extent,
};

/// One whole transmission.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Whom it is for. An answer goes to the same.
    pub conversation: Conversation,
    /// Pairs an answer with its request, in a shared conversation; otherwise 0.
    pub request_id: u32,
    /// The control flags. On calls, replies and messages the encoder sets FIRST and LAST itself.
    pub flags: Flags,
    /// The content.
    pub body: Body,
}

/// What a transmission says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    /// ID: an offer, a counter-offer or an acceptance.
    InitialData(Box<InitialData>),
    /// UID: the client's user, once for each socket.
    UserId(UserId),
    /// CAUT: the credentials for the MQCONN that follows.
    Credentials(Credentials),
    /// An acknowledgement or a farewell, or with a code a refusal.
    Status(Option<ChannelStatus>),
    /// A sign of life. With [`Flags::CONFIRM_REQUEST`] it asks for one in return.
    Heartbeat,
    /// A change to a shared socket.
    SocketAction(SocketAction),
    /// What one security exit says to the other.
    SecurityData(Secret<Vec<u8>>),
    /// A client asks to be sent messages.
    RequestMessages(RequestMessages),
    /// A message that was asked for so.
    AsyncMessage(Box<AsyncMessage>),
    /// News about such requests.
    Notification(Notification),
    /// An MQI call.
    Call(Call),
    /// The reply to one.
    Reply(Reply),
    /// An XA call.
    XaCall(XaCall),
    /// The reply to one.
    XaReply(XaReply),
}

impl Frame {
    /// The request id of a transmission that nobody waits for.
    pub const ONE_WAY: u32 = 1;

    /// A frame with the usual flags, [`Flags::WHOLE`].
    pub fn new(conversation: Conversation, request_id: u32, body: Body) -> Self {
        Self { conversation, request_id, flags: Flags::WHOLE, body }
    }

    /// The reply to the call that came with this `conversation` and `request_id`.
    pub fn reply(
        conversation: Conversation,
        request_id: u32,
        status: Status,
        handle: i32,
        verb: Verb,
    ) -> Self {
        Self::new(conversation, request_id, Body::Reply(Reply { status, handle, verb }))
    }

    /// Acknowledges credentials, or ends an exchange of security data.
    pub fn acknowledgement(conversation: Conversation, request_id: u32) -> Self {
        Self { conversation, request_id, flags: Flags::REQUEST_ACCEPTED, body: Body::Status(None) }
    }

    /// Refuses the channel. The socket is to be closed after it.
    pub fn refusal(conversation: Conversation, code: StatusCode) -> Self {
        let body = Body::Status(Some(ChannelStatus { code, value: None }));
        Self { conversation, request_id: 0, flags: Flags::ERROR | Flags::CLOSE_CHANNEL, body }
    }

    /// Asks for a sign of life. On a shared socket, `conversation` is [`Conversation::Socket`].
    pub fn heartbeat_request(conversation: Conversation) -> Self {
        let flags = Flags::WHOLE | Flags::CONFIRM_REQUEST;
        Self { conversation, request_id: 0, flags, body: Body::Heartbeat }
    }

    /// Gives a sign of life. Send it only when asked: a client takes a stray one for a reply.
    pub fn heartbeat_answer(conversation: Conversation) -> Self {
        Self::new(conversation, 0, Body::Heartbeat)
    }
}

impl Body {
    /// The type of the segments that carry this.
    pub fn kind(&self) -> Kind {
        match self {
            Self::InitialData(_) => Kind::INITIAL_DATA,
            Self::UserId(_) => Kind::USER_ID,
            Self::Credentials(_) => Kind::CREDENTIALS,
            Self::Status(_) => Kind::STATUS,
            Self::Heartbeat => Kind::HEARTBEAT,
            Self::SocketAction(_) => Kind::SOCKET_ACTION,
            Self::SecurityData(_) => Kind::SECURITY_DATA,
            Self::RequestMessages(_) => Kind::REQUEST_MESSAGES,
            Self::AsyncMessage(_) => Kind::ASYNC_MESSAGE,
            Self::Notification(_) => Kind::NOTIFICATION,
            Self::Call(call) => call.verb.kind(),
            Self::Reply(reply) => reply.verb.kind().reply(),
            Self::XaCall(call) => call.verb.kind(),
            Self::XaReply(reply) => reply.call.reply(),
        }
    }

    /// Reads all but the message data, and says how much of that follows.
    pub(crate) fn read(
        kind: Kind,
        reader: &mut Reader<'_>,
        level: u8,
    ) -> Result<(Self, Option<Extent>), Error> {
        let mut extent = None;
        let body: Result<Self, codec::Error> = match kind {
            Kind(0x81..=0x8f) => Call::read(kind, reader, &mut extent).map(Self::Call),
            Kind(0x91..=0x9f) => Reply::read(kind.request(), reader, &mut extent).map(Self::Reply),
            Kind(0xa1..=0xaa) => XaCall::read(kind, reader).map(Self::XaCall),
            Kind(0xb1..=0xba) => XaReply::read(kind.request(), reader).map(Self::XaReply),
            Kind::INITIAL_DATA => reader.read().map(Self::InitialData),
            Kind::USER_ID => reader.read().map(Self::UserId),
            Kind::CREDENTIALS => Credentials::read(reader, level).map(Self::Credentials),
            Kind::STATUS if reader.rest().is_empty() => Ok(Self::Status(None)),
            Kind::STATUS => reader.read().map(Some).map(Self::Status),
            Kind::HEARTBEAT => Ok(Self::Heartbeat),
            Kind::SOCKET_ACTION => reader.read().map(Self::SocketAction),
            Kind::SECURITY_DATA => login::read_security_data(reader).map(Self::SecurityData),
            Kind::REQUEST_MESSAGES => reader.read().map(Self::RequestMessages),
            Kind::ASYNC_MESSAGE => {
                AsyncMessage::read(reader, &mut extent).map(Box::new).map(Self::AsyncMessage)
            }
            Kind::NOTIFICATION => reader.read().map(Self::Notification),
            _ => return Err(Error::UnknownKind(kind)),
        };
        body.map(|body| (body, extent)).map_err(|cause| Error::Malformed { kind, cause })
    }

    /// Writes all but the message data.
    pub(crate) fn write(&self, writer: &mut Writer<'_>, agreed: &Agreed) {
        match self {
            Self::InitialData(data) => writer.write(data),
            Self::UserId(user) => writer.write(user),
            Self::Credentials(credentials) => credentials.write(writer, agreed.level),
            Self::Status(None) | Self::Heartbeat => {}
            Self::Status(Some(status)) => writer.write(status),
            Self::SocketAction(action) => writer.write(action),
            Self::SecurityData(data) => login::write_security_data(data, writer),
            Self::RequestMessages(request) => writer.write(request),
            Self::AsyncMessage(message) => message.write(writer),
            Self::Notification(notification) => writer.write(notification),
            Self::Call(call) => call.write(writer),
            Self::Reply(reply) => reply.write(writer, agreed.peer),
            Self::XaCall(call) => call.write(writer),
            Self::XaReply(reply) => reply.write(writer),
        }
    }

    /// The message data that travels after the structures.
    /// The message data, if it is of a kind that has any.
    pub fn data(&self) -> Option<&Bytes> {
        match self {
            Self::Call(call) => call.verb.put().map(|put| &put.data),
            Self::Reply(Reply { verb: Verb::Get(get), .. }) => Some(&get.data),
            Self::AsyncMessage(message) => Some(&message.data),
            _ => None,
        }
    }

    /// As [`data`](Self::data).
    pub fn data_mut(&mut self) -> Option<&mut Bytes> {
        match self {
            Self::Call(call) => call.verb.put_mut().map(|put| &mut put.data),
            Self::Reply(Reply { verb: Verb::Get(get), .. }) => Some(&mut get.data),
            Self::AsyncMessage(message) => Some(&mut message.data),
            _ => None,
        }
    }
}
