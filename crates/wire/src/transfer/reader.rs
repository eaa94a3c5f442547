//! Turns a stream of bytes into flows.

use bytes::Bytes;
use mqi::codec::{self, Reader};

use super::{Flow, MESSAGE, PING, RESET, RESYNC};
use crate::{
    ChannelStatus, Conversation, Error, Flags, Kind, header::Header,
    negotiation::TRANSMISSION_BYTES_MAX,
};

/// Reads what one end of a message channel receives. It takes whole segments only.
#[derive(Debug, Default)]
pub struct FlowReader {
    /// The most in a message, its MQXQH included. It is 0 until terms are agreed.
    pub message_bytes_max: usize,
    unfinished: Option<Unfinished>,
}

#[derive(Debug)]
struct Unfinished {
    /// Its batch, its number and its length, which every segment repeats.
    identity: (u64, u32, usize),
    data: Vec<u8>,
}

impl FlowReader {
    /// Consumes segments from the start of `input` until a flow is complete. Returns the number of
    /// bytes consumed, and the flow unless more input is needed first.
    pub fn read(&mut self, input: &[u8]) -> Result<(usize, Option<Flow>), Error> {
        let mut consumed = 0;
        while let Some((header, body)) = Header::split(&input[consumed..], TRANSMISSION_BYTES_MAX)?
        {
            if header.conversation != Conversation::Plain {
                return Err(Error::NotASegment);
            }
            let mut luwid = [0; 8];
            luwid.copy_from_slice(&input[consumed..][Header::LUWID]);
            let (luwid, kind) = (u64::from_be_bytes(luwid), header.kind);
            consumed += Header::PLAIN_BYTES + body.len();
            let reader = &mut Reader::new(body, header.form);
            let flow = match kind {
                MESSAGE => self.message(header.flags, luwid, reader)?,
                _ if self.unfinished.is_some() => return Err(Error::Interrupted(kind)),
                _ => control(header, luwid, reader)
                    .map_err(|cause| Error::Malformed { kind, cause })?
                    .map(Some)
                    .ok_or(Error::UnknownKind(kind))?,
            };
            if flow.is_some() {
                return Ok((consumed, flow));
            }
        }
        Ok((consumed, None))
    }

    /// The whole length of a message that has begun and not ended.
    pub fn arriving_bytes(&self) -> Option<usize> {
        self.unfinished.as_ref().map(|unfinished| unfinished.identity.2)
    }

    fn message(
        &mut self,
        flags: Flags,
        luwid: u64,
        reader: &mut Reader<'_>,
    ) -> Result<Option<Flow>, Error> {
        let (sequence, length, part) =
            message_segment(reader).map_err(|cause| Error::Malformed { kind: MESSAGE, cause })?;
        if length > self.message_bytes_max {
            return Err(Error::MessageTooLong { length, limit: self.message_bytes_max });
        }
        let identity = (luwid, sequence, length);
        let mut data = match (self.unfinished.take(), flags.contains(Flags::FIRST)) {
            (None, true) => Vec::new(),
            (None, false) => return Err(Error::NotBegun(MESSAGE)),
            (Some(begun), false) if begun.identity == identity => begun.data,
            (Some(_), _) => return Err(Error::Interrupted(MESSAGE)),
        };
        let (received, is_last) = (data.len() + part.len(), flags.contains(Flags::LAST));
        if received > length || is_last && received < length {
            return Err(Error::DataLength { declared: length, received });
        }
        // Memory grows with what has really come, and ends with none to spare.
        if received > data.capacity() {
            data.reserve_exact((2 * received).min(length) - data.len());
        }
        data.extend_from_slice(part);
        if !is_last {
            self.unfinished = Some(Unfinished { identity, data });
            return Ok(None);
        }
        let ends_batch = flags.contains(Flags::CONFIRM_REQUEST);
        Ok(Some(Flow::Message { luwid, sequence, data: data.into(), ends_batch }))
    }
}

/// The message's number, its whole length and this segment's part of it.
fn message_segment<'a>(reader: &mut Reader<'a>) -> Result<(u32, usize, &'a [u8]), codec::Error> {
    reader.identifier("MSH ")?;
    let (sequence, part_bytes) = (reader.read()?, reader.count("data length")?);
    let _index: i32 = reader.read()?;
    Ok((sequence, reader.count("message length")?, reader.bytes(part_bytes)?))
}

fn control(
    header: Header,
    luwid: u64,
    reader: &mut Reader<'_>,
) -> Result<Option<Flow>, codec::Error> {
    let has = |flag| header.flags.contains(flag);
    Ok(Some(match header.kind {
        Kind::INITIAL_DATA => {
            Flow::Initial { data: reader.read()?, is_counter_offer: has(Flags::ERROR) }
        }
        RESYNC => {
            let length = exact_length(reader, &[8, 20])?;
            let committed = (luwid, reader.read()?);
            let doubt = match length {
                8 => None,
                _ => Some((reader.read()?, u64::from_be_bytes(reader.read()?))),
            };
            Flow::Resync { committed, doubt: doubt.map(|(sequence, luwid)| (luwid, sequence)) }
        }
        RESET => Flow::Reset { next: exact_length(reader, &[8]).and_then(|_| reader.read())? },
        Kind::STATUS => {
            let status: Option<ChannelStatus> =
                (!reader.rest().is_empty()).then(|| reader.read()).transpose()?;
            let value = status.and_then(|status| status.value).unwrap_or(0);
            match status.map(|status| status.code) {
                code if has(Flags::CLOSE_CHANNEL) => Flow::Close { code, value },
                Some(code) => Flow::Failed { code, value },
                None if has(Flags::ERROR) => return Err(codec::Error::Truncated),
                None if has(Flags::CONFIRM_REQUEST) => Flow::Confirm { luwid },
                None => Flow::Confirmed { luwid },
            }
        }
        Kind::HEARTBEAT => Flow::Heartbeat { asks: has(Flags::CONFIRM_REQUEST) },
        PING => {
            let length = reader.count("length")?;
            Flow::Ping(Bytes::copy_from_slice(reader.bytes(length)?))
        }
        _ => return Ok(None),
    }))
}

/// Reads a length that must be one of `known`, and that of the whole body.
fn exact_length(reader: &mut Reader<'_>, known: &[usize]) -> Result<usize, codec::Error> {
    let (whole, length) = (reader.rest().len(), reader.count("length")?);
    match length == whole && known.contains(&length) {
        true => Ok(length),
        false => Err(codec::Error::Value("length", length as i64)),
    }
}
