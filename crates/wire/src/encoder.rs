//! Turns frames into segments.

use bytes::{Buf, Bytes};
use mqi::codec::{ByteOrder, Form, Writer, padding};

use crate::{
    Agreed, Body, Conversation, Flags, Frame,
    delivery::Prefix,
    header::{Header, set_big_endian},
};

/// Writes what one socket sends.
///
/// Calls, replies and messages are cut to the agreed transmission size. The protocol cannot cut
/// anything else, so the caller keeps credentials and security data below it.
#[derive(Clone, Debug)]
pub struct Encoder {
    agreed: Agreed,
    encoding: i32,
}

impl Encoder {
    /// An encoder for what was agreed. [`Agreed::default`] suits a client's first offer.
    pub fn new(agreed: &Agreed) -> Self {
        Self { agreed: *agreed, encoding: agreed.form.encoding() }
    }

    /// An encoder for refusing a caller that was `heard` in this form, before anything is agreed.
    pub fn answering(heard: Form) -> Self {
        let form = Form { order: ByteOrder::Little, ..heard };
        Self::new(&Agreed { form, ..Agreed::default() })
    }

    /// Declares another MQ encoding than that of the byte order, as Java clients do.
    pub fn with_encoding(self, encoding: i32) -> Self {
        Self { encoding, ..self }
    }

    /// Appends all the segments of `frame`.
    pub fn encode(&self, frame: &Frame, output: &mut Vec<u8>) {
        let mut rest = self.begin(frame, output);
        while let Some(outgoing) = rest {
            rest = outgoing.advance(output);
        }
    }

    /// Appends the first segment of `frame`, and returns the others if there are any. They share
    /// the message data, so a large message can be sent through a small buffer.
    #[must_use = "the rest of the frame must be sent too"]
    pub fn begin(&self, frame: &Frame, output: &mut Vec<u8>) -> Option<Outgoing> {
        let Frame { conversation, request_id, mut flags, ref body } = *frame;
        let (kind, form) = (body.kind(), self.agreed.form);
        if kind.can_be_split() {
            flags |= Flags::WHOLE;
        }
        let header =
            Header { conversation, request_id, kind, flags, encoding: self.encoding, form };
        let data = body.data().map_or(&[][..], |data| data);

        let start = output.len();
        let mut body_start = start + conversation.header_bytes();
        header.begin(output);
        body.write(&mut Writer::new(output, form), &self.agreed);
        let body_bytes = output.len() - body_start + data.len();
        if let Some(hint) = size_hint(frame, body_bytes) {
            set_big_endian(&mut output[body_start..], hint);
        }

        // A multiple of 4, so that padding always fits and only the last segment needs any.
        let mut room = (self.agreed.transmission_bytes - conversation.header_bytes()) & !3;
        if body_bytes <= room || !kind.can_be_split() {
            output.extend_from_slice(data);
            finish(output, start, is_padded(frame));
            return None;
        }
        let mut prefix = None;
        if let Body::AsyncMessage(message) = body {
            prefix = Some(message.prefix());
            body_start += Prefix::BYTES;
            room -= Prefix::BYTES;
        }
        let structures = output.split_off(body_start).into();
        output.truncate(start);
        let header = Header { flags: flags - Flags::LAST, ..header };
        let data = body.data().cloned().unwrap_or_default();
        Outgoing { header, prefix, room, padded: is_padded(frame), structures, data }
            .advance(output)
    }
}

/// The segments of a frame that are still to be sent.
///
/// Frames of other conversations may be sent between them; frames of the same one should wait.
#[derive(Debug)]
pub struct Outgoing {
    header: Header,
    prefix: Option<Prefix>,
    room: usize,
    padded: bool,
    structures: Bytes,
    data: Bytes,
}

impl Outgoing {
    /// Whom the segments are for.
    pub fn conversation(&self) -> Conversation {
        self.header.conversation
    }

    /// Appends the next segment, and returns the others if there are any.
    #[must_use = "the rest of the frame must be sent too"]
    pub fn advance(mut self, output: &mut Vec<u8>) -> Option<Self> {
        let structure_bytes = self.structures.len().min(self.room);
        let data_bytes = self.data.len().min(self.room - structure_bytes);
        let last = structure_bytes == self.structures.len() && data_bytes == self.data.len();
        self.header.flags.set(Flags::LAST, last);

        let start = output.len();
        self.header.begin(output);
        if let Some(prefix) = &mut self.prefix {
            prefix.write(data_bytes, &mut Writer::new(output, self.header.form));
            prefix.segment_index = prefix.segment_index.wrapping_add(1);
        }
        output.extend_from_slice(&self.structures[..structure_bytes]);
        output.extend_from_slice(&self.data[..data_bytes]);
        finish(output, start, self.padded);

        self.header.flags.remove(Flags::FIRST);
        self.structures.advance(structure_bytes);
        self.data.advance(data_bytes);
        (!last).then_some(self)
    }
}

fn finish(output: &mut Vec<u8>, start: usize, padded: bool) {
    if padded {
        output.resize(output.len() + padding(output.len() - start), 0);
    }
    Header::finish(&mut output[start..]);
}

/// On a plain socket, clients would take a reply's padding for data. On a shared one it is needed:
/// the Java client can misread a segment that follows one of uneven length.
fn is_padded(frame: &Frame) -> bool {
    match frame.body {
        Body::Call(_) | Body::Reply(_) => frame.conversation != Conversation::Plain,
        Body::AsyncMessage(_) | Body::Credentials(_) | Body::SecurityData(_) => true,
        _ => false,
    }
}

/// The first field of a call or reply. Nothing here relies on it, but queue managers may size
/// their buffers by it.
fn size_hint(frame: &Frame, body_bytes: usize) -> Option<usize> {
    let request_bytes = frame.conversation.header_bytes() + body_bytes;
    match &frame.body {
        Body::Call(call) => Some(request_bytes.saturating_add(call.verb.reply_room())),
        Body::XaCall(_) => Some(request_bytes),
        Body::Reply(_) | Body::XaReply(_) => Some(Header::PLAIN_BYTES + body_bytes),
        _ => None,
    }
}
