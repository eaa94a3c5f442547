//! Turns flows into segments.

use mqi::codec::{Form, Writer};

use super::{Flow, MESSAGE, MESSAGE_HEADER_BYTES, PING, RESET, RESYNC};
use crate::{ChannelStatus, Conversation, Flags, Kind, header::Header};

impl Flow {
    /// Appends the segment with this `index`, and returns whether another follows it. Only a message
    /// has more than one.
    pub fn write_segment(&self, index: usize, segment_bytes: usize, output: &mut Vec<u8>) -> bool {
        let (kind, mut flags, luwid) = self.heading();
        let room = segment_bytes - Header::PLAIN_BYTES - MESSAGE_HEADER_BYTES;
        let more = matches!(self, Self::Message { data, .. } if data.len() > (index + 1) * room);
        if kind == MESSAGE {
            flags.set(Flags::FIRST, index == 0);
            flags.set(Flags::LAST, !more);
        }
        let (start, form) = (output.len(), Form::NATIVE);
        let (conversation, encoding) = (Conversation::Plain, form.encoding());
        Header { conversation, request_id: 0, kind, flags, encoding, form }.begin(output);
        output[start..][Header::LUWID].copy_from_slice(&luwid.to_be_bytes());
        let writer = &mut Writer::new(output, form);
        match *self {
            Self::Initial { ref data, .. } => writer.write(data),
            Self::Resync { committed: (_, sequence), doubt: None } => writer.list(&[8, sequence]),
            Self::Resync { committed: (_, sequence), doubt: Some((luwid, last)) } => {
                writer.list(&[20, sequence, last]);
                writer.bytes(&luwid.to_be_bytes());
            }
            Self::Reset { next } => writer.list(&[8, next]),
            Self::Message { sequence, ref data, .. } => {
                let part = &data[index * room..data.len().min((index + 1) * room)];
                writer.text(b"MSH ");
                writer.write(&sequence);
                [part.len(), index, data.len()].into_iter().for_each(|count| writer.count(count));
                writer.bytes(part);
            }
            Self::Failed { code, value } | Self::Close { code: Some(code), value } => {
                writer.write(&ChannelStatus { code, value: Some(value) });
            }
            Self::Ping(ref data) => {
                writer.count(data.len());
                writer.bytes(data);
            }
            Self::Confirm { .. }
            | Self::Confirmed { .. }
            | Self::Close { .. }
            | Self::Heartbeat { .. } => {}
        }
        Header::finish(&mut output[start..]);
        more
    }

    /// Appends all its segments.
    pub fn write(&self, segment_bytes: usize, output: &mut Vec<u8>) {
        let mut index = 0;
        while self.write_segment(index, segment_bytes, output) {
            index += 1;
        }
    }

    fn heading(&self) -> (Kind, Flags, u64) {
        let when = |condition: bool, flags| if condition { flags } else { Flags::empty() };
        let asking = Flags::CONFIRM_REQUEST;
        match *self {
            Self::Initial { is_counter_offer: true, .. } => (Kind::INITIAL_DATA, Flags::ERROR, 0),
            // Only a caller says how much follows.
            Self::Initial { ref data, .. } => {
                (Kind::INITIAL_DATA, when(data.extension_length > 0, asking | Flags::WHOLE), 0)
            }
            Self::Resync { committed: (luwid, _), .. } => (RESYNC, asking, luwid),
            Self::Reset { .. } => (RESET, asking, 0),
            Self::Message { luwid, ends_batch, .. } => (MESSAGE, when(ends_batch, asking), luwid),
            Self::Confirm { luwid } => (Kind::STATUS, asking, luwid),
            Self::Confirmed { luwid } => (Kind::STATUS, Flags::empty(), luwid),
            Self::Failed { .. } => (Kind::STATUS, Flags::ERROR, 0),
            Self::Close { code, .. } => {
                (Kind::STATUS, Flags::CLOSE_CHANNEL | when(code.is_some(), Flags::ERROR), 0)
            }
            Self::Heartbeat { asks } => (Kind::HEARTBEAT, when(asks, asking), 0),
            Self::Ping(_) => (PING, asking, 0),
        }
    }
}
