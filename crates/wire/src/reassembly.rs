//! Puts a transmission together from its segments, within limits.

use bytes::Bytes;
use mqi::codec::{self, Reader};

use crate::{Body, Conversation, Error, Frame, Kind, delivery::Prefix, header::Header};

/// The most that may come before the message data: room for a list of some 10,000 queues.
const STRUCTURE_BYTES_MAX: usize = 1 << 20;

/// A sender may round the last segment up to a multiple of 4.
const PADDING_MAX: usize = 3;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) level: u8,
    pub(crate) message_bytes: usize,
    pub(crate) call_bytes: usize,
}

impl Limits {
    fn check_message(self, length: usize) -> Result<(), Error> {
        let limit = self.message_bytes;
        if length > limit { Err(Error::MessageTooLong { length, limit }) } else { Ok(()) }
    }
}

fn check_call(kind: Kind, length: usize, limit: usize) -> Result<(), Error> {
    if length > limit { Err(Error::CallTooLong { kind, length, limit }) } else { Ok(()) }
}

/// How much message data the structures say will follow them.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Extent {
    Exactly(usize),
    /// The full length of a message that may have been cut to fit a buffer.
    AtMost(usize),
}

impl Extent {
    /// Judges the declared length, and narrows an open one to what the limits allow.
    fn within(self, limits: Limits, kind: Kind, structure_bytes: usize) -> Result<Self, Error> {
        match self {
            Self::Exactly(length) => {
                limits.check_message(length)?;
                check_call(kind, structure_bytes + length, limits.call_bytes)?;
                Ok(self)
            }
            Self::AtMost(length) => {
                let room = limits.call_bytes.saturating_sub(structure_bytes);
                Ok(Self::AtMost(length.min(limits.message_bytes).min(room)))
            }
        }
    }

    fn most(self) -> usize {
        let (Self::Exactly(length) | Self::AtMost(length)) = self;
        length
    }

    /// The part of `more` that is data and not padding, when `received` bytes came before it.
    fn data(self, received: usize, more: &[u8]) -> Result<&[u8], Error> {
        let wanted = self.most().saturating_sub(received);
        if received + more.len() > self.most() + PADDING_MAX {
            return Err(self.mismatch(received + more.len()));
        }
        Ok(&more[..more.len().min(wanted)])
    }

    fn check_complete(self, received: usize) -> Result<(), Error> {
        match self {
            Self::Exactly(length) if received < length => Err(self.mismatch(received)),
            _ => Ok(()),
        }
    }

    fn mismatch(self, received: usize) -> Error {
        Error::DataLength { declared: self.most(), received }
    }
}

/// Reads a transmission that is all there. Its data, if any, is copied once.
pub(crate) fn whole(header: Header, bytes: &[u8], limits: Limits) -> Result<Frame, Error> {
    check_call(header.kind, bytes.len(), limits.call_bytes)?;
    let mut reader = Reader::new(bytes, header.form);
    let (mut body, extent) = Body::read(header.kind, &mut reader, limits.level)?;
    if let (Some(extent), Some(slot)) = (extent, body.data_mut()) {
        let extent = extent.within(limits, header.kind, bytes.len() - reader.rest().len())?;
        let data = extent.data(0, reader.rest())?;
        extent.check_complete(data.len())?;
        *slot = Bytes::copy_from_slice(data);
    }
    Ok(frame(header, body))
}

fn frame(header: Header, body: Body) -> Frame {
    let Header { conversation, request_id, flags, .. } = header;
    Frame { conversation, request_id, flags, body }
}

/// A transmission of which the last segment has not come.
#[derive(Debug)]
pub(crate) struct Unfinished {
    header: Header,
    stage: Stage,
}

/// A message of which the last segment has not come.
#[derive(Debug)]
pub struct Arriving<'a> {
    /// That of its frame.
    pub conversation: Conversation,
    /// That of its frame.
    pub request_id: u32,
    /// The most that its data will come to.
    pub length: usize,
    /// What has come. The frame will lack whatever the caller takes from here to keep elsewhere.
    pub data: &'a mut Vec<u8>,
}

#[derive(Debug)]
enum Stage {
    /// The structures are incomplete, or no data follows them. They are tried again each time the
    /// bytes have doubled, so that tiny segments cannot make the work quadratic.
    Structures { bytes: Vec<u8>, tried_at: usize },
    /// The structures are read. `received` counts padding, which `data` leaves out.
    Data { body: Box<Body>, extent: Extent, data: Vec<u8>, received: usize },
}

impl Unfinished {
    pub(crate) fn begin(header: Header, bytes: &[u8], limits: Limits) -> Result<Self, Error> {
        check_call(header.kind, bytes.len(), limits.call_bytes)?;
        let stage = match Stage::after_structures(header, bytes, limits)? {
            Some(stage) => stage,
            None => Stage::Structures { bytes: bytes.to_vec(), tried_at: bytes.len() },
        };
        Ok(Self { header, stage })
    }

    pub(crate) fn conversation(&self) -> Conversation {
        self.header.conversation
    }

    pub(crate) fn arriving(&mut self) -> Option<Arriving<'_>> {
        let Header { conversation, request_id, .. } = self.header;
        let Stage::Data { extent, data, .. } = &mut self.stage else { return None };
        Some(Arriving { conversation, request_id, length: extent.most(), data })
    }

    /// Whether the segment with this header belongs to the same sequence of transmissions.
    pub(crate) fn is_flow_of(&self, header: &Header) -> bool {
        (self.header.conversation, self.header.request_id)
            == (header.conversation, header.request_id)
    }

    pub(crate) fn extend(
        &mut self,
        header: Header,
        more: &[u8],
        limits: Limits,
    ) -> Result<(), Error> {
        if header.kind != self.header.kind {
            return Err(Error::Interrupted(header.kind));
        }
        self.header.flags |= header.flags;
        match &mut self.stage {
            Stage::Data { extent, data, received, .. } => {
                let more = match header.kind {
                    Kind::ASYNC_MESSAGE => delivered_data(header, more, Prefix::BYTES)?,
                    _ => more,
                };
                append(data, extent.data(*received, more)?, extent.most());
                *received += more.len();
            }
            Stage::Structures { bytes, tried_at } => {
                let limit = limits.call_bytes.min(STRUCTURE_BYTES_MAX);
                check_call(header.kind, bytes.len() + more.len(), limit)?;
                append(bytes, more, limit);
                if bytes.len() > 2 * *tried_at {
                    *tried_at = bytes.len();
                    if let Some(stage) = Stage::after_structures(self.header, bytes, limits)? {
                        self.stage = stage;
                    }
                }
            }
        }
        Ok(())
    }

    pub(crate) fn finish(self, limits: Limits) -> Result<Frame, Error> {
        match self.stage {
            Stage::Structures { bytes, .. } => whole(self.header, &bytes, limits),
            Stage::Data { mut body, extent, data, received } => {
                extent.check_complete(received.min(extent.most()))?;
                if let Some(slot) = body.data_mut() {
                    *slot = data.into_boxed_slice().into();
                }
                Ok(frame(self.header, *body))
            }
        }
    }
}

impl Stage {
    /// The data stage, if `bytes` hold all the structures of a transmission that has data.
    fn after_structures(
        header: Header,
        bytes: &[u8],
        limits: Limits,
    ) -> Result<Option<Self>, Error> {
        let mut reader = Reader::new(bytes, header.form);
        let (body, extent) = match Body::read(header.kind, &mut reader, limits.level) {
            Ok((body, Some(extent))) => (body, extent),
            Ok((_, None)) => return Ok(None),
            Err(Error::Malformed { cause: codec::Error::Truncated, kind }) if kind.is_call() => {
                return Ok(None);
            }
            Err(error) => return Err(error),
        };
        let structure_bytes = bytes.len() - reader.rest().len();
        let extent = extent.within(limits, header.kind, structure_bytes)?;
        let first = match header.kind {
            Kind::ASYNC_MESSAGE => delivered_data(header, bytes, structure_bytes)?,
            _ => reader.rest(),
        };
        let data = extent.data(0, first)?.to_vec();
        Ok(Some(Self::Data { body: Box::new(body), extent, data, received: first.len() }))
    }
}

/// The data from `start` in one segment of a delivered message, whose prefix gives its length.
fn delivered_data(header: Header, segment: &[u8], start: usize) -> Result<&[u8], Error> {
    let mut reader = Reader::new(segment, header.form);
    Prefix::read(&mut reader.clone())
        .and_then(|(_, length)| reader.bytes(start).and_then(|_| reader.bytes(length)))
        .map_err(|cause| Error::Malformed { kind: header.kind, cause })
}

/// Grows by doubling, so memory follows the bytes that really arrive, but never beyond `most`, so a
/// finished message has no spare room.
fn append(buffer: &mut Vec<u8>, more: &[u8], most: usize) {
    let needed = buffer.len() + more.len();
    if needed > buffer.capacity() {
        buffer.reserve_exact((2 * buffer.capacity()).min(most).max(needed) - buffer.len());
    }
    buffer.extend_from_slice(more);
}
