//! MQI calls and their replies.

pub(crate) mod attributes;
pub(crate) mod connect;
pub(crate) mod message;
pub(crate) mod open;
pub(crate) mod spi;
pub(crate) mod subscribe;

use mqi::{
    CloseOptions, Completion, ObjectDescriptor, Reason, Status, StatusReport,
    codec::{Error, Reader, Writer},
    layout,
};

use crate::{
    Attributes, Connect, Get, Kind, Open, Product, Put, Spi, SpiVerb, Subscribe,
    SubscriptionRequest, reassembly::Extent,
};

/// An MQI call. The conversation is the connection, so there is no connection handle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The object that the call is about; 0 or -1 if there is none.
    pub handle: i32,
    /// What to do.
    pub verb: Verb,
}

/// The reply to an MQI call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// How the call ended.
    pub status: Status,
    /// The call's handle, or the one that it opened; -1 after a close or a failed open.
    pub handle: i32,
    /// The call's arguments, with their output fields filled in.
    pub verb: Verb,
}

/// The arguments of a call. What does not travel in one direction is left out when writing, and
/// has its default when read.
///
/// The large ones are boxed, since a frame is moved a dozen times on its way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verb {
    /// MQCONN or MQCONNX.
    Connect(Box<Connect>),
    /// MQDISC.
    Disconnect,
    /// MQOPEN.
    Open(Box<Open>),
    /// MQCLOSE.
    Close(Close),
    /// MQGET.
    Get(Box<Get>),
    /// MQPUT.
    Put(Box<Put>),
    /// MQPUT1.
    Put1(Box<ObjectDescriptor>, Box<Put>),
    /// MQSET.
    Set(Attributes),
    /// MQINQ.
    Inquire(Attributes),
    /// MQCMIT.
    Commit,
    /// MQBACK.
    Backout,
    /// One of the private calls of the Java clients.
    Spi(Box<Spi>),
    /// MQSTAT.
    Stat(Box<Stat>),
    /// MQSUB.
    Subscribe(Box<Subscribe>),
    /// MQSUBRQ.
    SubscriptionRequest(SubscriptionRequest),
    /// Only in a reply: a call of this type failed, and its arguments are not repeated.
    Omitted(Kind),
}

/// The arguments of MQCLOSE. Its reply has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Close {
    /// How to close.
    pub options: CloseOptions,
    /// With QUIESCE, the index of the last message delivered, if the client has used them all.
    pub message_index: i32,
}

/// The arguments of MQSTAT.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stat {
    /// `MQSTAT_TYPE_*`.
    pub status_type: i32,
    /// The answer.
    pub report: StatusReport,
}

layout!(Stat: [status_type, report]);

/// Which way a [`Verb`] travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Call,
    Reply,
}

impl Call {
    pub(crate) fn read(
        kind: Kind,
        reader: &mut Reader<'_>,
        extent: &mut Option<Extent>,
    ) -> Result<Self, Error> {
        // A close has its message index where a reply has the completion code.
        let [_hint, message_index, _reason, handle] = reader.read()?;
        let verb = match kind {
            Kind::MQCLOSE => Verb::Close(Close { options: reader.read()?, message_index }),
            _ => Verb::read(kind, reader, Direction::Call)?,
        };
        *extent = verb.put().map(|put| Extent::Exactly(put.data_length));
        Ok(Self { handle, verb })
    }

    pub(crate) fn write(&self, writer: &mut Writer<'_>) {
        let close = if let Verb::Close(close) = &self.verb { Some(close) } else { None };
        writer.write(&[0, close.map_or(0, |close| close.message_index), 0, self.handle]);
        match close {
            Some(close) => writer.write(&close.options),
            None => self.verb.write(writer, Direction::Call),
        }
    }
}

impl Reply {
    pub(crate) fn read(
        call: Kind,
        reader: &mut Reader<'_>,
        extent: &mut Option<Extent>,
    ) -> Result<Self, Error> {
        let [_hint, completion, reason, handle] = reader.read::<[i32; 4]>()?;
        let completion = match completion {
            0 => Completion::Ok,
            1 => Completion::Warning,
            2 => Completion::Failed,
            _ => return Err(Error::Value("completion code", completion.into())),
        };
        let bare = reader.rest().is_empty() && completion == Completion::Failed;
        let verb = match Verb::read(call, reader, Direction::Reply) {
            Err(_) if bare => Verb::Omitted(call),
            verb => verb?,
        };
        if let Verb::Get(get) = &verb {
            *extent = Some(match completion {
                Completion::Ok => Extent::Exactly(get.message_length),
                _ => Extent::AtMost(get.message_length),
            });
        }
        Ok(Self { status: Status { completion, reason: Reason(reason) }, handle, verb })
    }

    pub(crate) fn write(&self, writer: &mut Writer<'_>, client: Product) {
        writer.write(&[0, self.status.completion as i32, self.status.reason.0, self.handle]);
        match &self.verb {
            Verb::SubscriptionRequest(request) => {
                request.write(writer, client.wants_gap_before_sro());
            }
            verb => verb.write(writer, Direction::Reply),
        }
    }
}

impl Verb {
    /// The type of the segments that carry the call.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Connect(_) => Kind::MQCONN,
            Self::Disconnect => Kind::MQDISC,
            Self::Open(_) => Kind::MQOPEN,
            Self::Close(_) => Kind::MQCLOSE,
            Self::Get(_) => Kind::MQGET,
            Self::Put(_) => Kind::MQPUT,
            Self::Put1(..) => Kind::MQPUT1,
            Self::Set(_) => Kind::MQSET,
            Self::Inquire(_) => Kind::MQINQ,
            Self::Commit => Kind::MQCMIT,
            Self::Backout => Kind::MQBACK,
            Self::Spi(_) => Kind::SPI,
            Self::Stat(_) => Kind::MQSTAT,
            Self::Subscribe(_) => Kind::MQSUB,
            Self::SubscriptionRequest(_) => Kind::MQSUBRQ,
            Self::Omitted(kind) => *kind,
        }
    }

    /// The message, if this is a put of any kind.
    pub fn put(&self) -> Option<&Put> {
        match self {
            Self::Put(put) | Self::Put1(_, put) => Some(put),
            Self::Spi(spi) => match &spi.verb {
                SpiVerb::Put(delayed) => Some(&delayed.put),
                _ => None,
            },
            _ => None,
        }
    }

    /// The message, if this is a put of any kind.
    pub fn put_mut(&mut self) -> Option<&mut Put> {
        match self {
            Self::Put(put) | Self::Put1(_, put) => Some(put),
            Self::Spi(spi) => match &mut spi.verb {
                SpiVerb::Put(delayed) => Some(&mut delayed.put),
                _ => None,
            },
            _ => None,
        }
    }

    /// By how much the reply may be longer than the call.
    pub(crate) fn reply_room(&self) -> usize {
        match self {
            Self::Open(open) => open.string_room().saturating_add(open.policy_room()),
            Self::Spi(spi) => spi.reply_room(),
            Self::Get(get) => get.buffer_length,
            Self::Inquire(attributes) => attributes.reply_room(),
            _ => 0,
        }
    }

    fn read(kind: Kind, reader: &mut Reader<'_>, direction: Direction) -> Result<Self, Error> {
        let call = direction == Direction::Call;
        Ok(match kind {
            Kind::MQGET => Self::Get(Box::new(Get::read(reader, direction)?)),
            Kind::MQPUT => Self::Put(Box::new(Put::read(reader)?)),
            Kind::MQPUT1 => Self::Put1(reader.read()?, Box::new(Put::read(reader)?)),
            Kind::MQCMIT => Self::Commit,
            Kind::MQBACK => Self::Backout,
            Kind::MQCONN => Self::Connect(reader.read()?),
            Kind::MQDISC => Self::Disconnect,
            Kind::MQOPEN => Self::Open(Box::new(Open::read(reader, direction)?)),
            Kind::MQCLOSE => Self::Close(Close::default()),
            Kind::MQINQ if call => Self::Inquire(Attributes::read_question(reader)?),
            Kind::MQINQ => Self::Inquire(Attributes::read_values(reader)?),
            Kind::MQSET if call => Self::Set(Attributes::read_values(reader)?),
            Kind::MQSET => Self::Set(Attributes::default()),
            Kind::SPI => Self::Spi(Box::new(Spi::read(reader, direction)?)),
            Kind::MQSTAT => Self::Stat(reader.read()?),
            Kind::MQSUB => Self::Subscribe(reader.read()?),
            Kind::MQSUBRQ => Self::SubscriptionRequest(SubscriptionRequest::read(reader)?),
            _ => return Err(Error::Value("type", kind.0.into())),
        })
    }

    fn write(&self, writer: &mut Writer<'_>, direction: Direction) {
        let call = direction == Direction::Call;
        match self {
            Self::Get(get) => get.write(writer, direction),
            Self::Put(put) => put.write(writer, direction),
            Self::Put1(object, put) => {
                writer.write(object);
                put.write(writer, direction);
            }
            Self::Connect(connect) => writer.write(connect),
            Self::Open(open) => open.write(writer, direction),
            Self::Inquire(attributes) if call => attributes.write_question(writer),
            Self::Inquire(attributes) => attributes.write_values(writer),
            Self::Set(attributes) if call => attributes.write_values(writer),
            Self::Spi(spi) => spi.write(writer, direction),
            Self::Stat(stat) => writer.write(stat),
            Self::Subscribe(subscribe) => writer.write(subscribe),
            Self::SubscriptionRequest(request) => request.write(writer, false),
            Self::Commit | Self::Backout | Self::Disconnect => {}
            Self::Close(_) | Self::Set(_) | Self::Omitted(_) => {}
        }
    }
}
