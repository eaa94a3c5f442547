//! What a socket has to send.
//!
//! A frame waits here until the log records that it depends on are durable. Each conversation's
//! frames leave in order, and neither a wait nor a large message holds up another conversation's.

use std::collections::VecDeque;

use engine::Lsn;
use wire::{Agreed, Body, Conversation, Encoder, Frame, Outgoing, Reply, Verb};

use crate::memory::SMALL_BYTES_MAX;

/// Nothing more is encoded while this much is unsent, so a large message is never copied whole.
const BUFFER_BYTES: usize = 64 << 10;
/// An emptied buffer keeps no more than this, since most sockets are idle.
const IDLE_BYTES: usize = 8 << 10;
/// With this many frames held, the peer's calls are not read.
const HELD_MAX: usize = 256;
/// With this much held, no call is handled and no message is got. A frame counts for at most half
/// of it, so that one large message does not hold up the other conversations.
const HELD_BYTES_MAX: usize = 8 << 20;
/// The most that an XID takes.
const XID_BYTES: usize = 140;

pub(crate) struct Outbox {
    pub(super) encoder: Encoder,
    buffer: Vec<u8>,
    sent: usize,
    lanes: Vec<Lane>,
    /// A frame that waits until every lane is empty.
    last: Option<Frame>,
    /// How much of the log was durable at the last look.
    durable: Lsn,
    /// Calls that get no reply are not read on until this is durable.
    pause: Lsn,
    /// While the peer renews its TLS keys, how much more of the buffer may leave.
    allowance: Option<usize>,
    /// The frames that conversations have read and cannot yet handle, and the parts of messages
    /// that are being spooled.
    pub(crate) backlog: usize,
    /// Whether the socket refused the last write.
    pub(super) blocked: bool,
}

/// One conversation's frames that have not been encoded.
struct Lane {
    conversation: Conversation,
    /// What is left of a frame, and that frame's [`weight`].
    rest: Option<(Outgoing, usize)>,
    frames: VecDeque<(Lsn, Frame)>,
    /// The weight of both.
    bytes: usize,
}

impl Outbox {
    pub(crate) fn new() -> Self {
        Self {
            encoder: Encoder::new(&Agreed::default()),
            buffer: Vec::new(),
            sent: 0,
            lanes: Vec::new(),
            last: None,
            durable: Lsn::default(),
            pause: Lsn::default(),
            allowance: None,
            backlog: 0,
            blocked: false,
        }
    }

    /// Sends a small frame that depends on nothing, ahead of any that are held.
    pub(crate) fn send_now(&mut self, frame: &Frame) {
        self.encoder.encode(frame, &mut self.buffer);
    }

    /// Sends a frame after its conversation's earlier ones, once `gate` is durable.
    pub(crate) fn send(&mut self, frame: Frame, gate: Lsn) {
        let (conversation, bytes) = (frame.conversation, weight(&frame));
        if let Some(lane) = self.lanes.iter_mut().find(|lane| lane.conversation == conversation) {
            lane.frames.push_back((gate, frame));
            lane.bytes += bytes;
        } else if gate > self.durable || self.buffer.len() >= BUFFER_BYTES {
            self.lanes.push(Lane {
                conversation,
                rest: None,
                frames: VecDeque::from([(gate, frame)]),
                bytes,
            });
        } else if let Some(rest) = self.encoder.begin(&frame, &mut self.buffer) {
            let rest = Some((rest, bytes));
            self.lanes.push(Lane { conversation, rest, frames: VecDeque::new(), bytes });
        }
    }

    /// Sends a small frame after all that is held, in the same write as the last of that.
    pub(super) fn send_last(&mut self, frame: Frame) {
        self.last = Some(frame);
    }

    pub(crate) fn pause_until(&mut self, gate: Lsn) {
        self.pause = self.pause.max(gate);
    }

    /// Lets nothing leave but what is already encoded, until [`release`](Self::release).
    pub(super) fn hold(&mut self) {
        self.allowance = Some(self.buffer.len() - self.sent);
    }

    pub(super) fn release(&mut self) {
        self.allowance = None;
    }

    pub(super) fn set_durable(&mut self, durable: Lsn) {
        self.durable = durable;
    }

    /// The bytes to write next.
    pub(super) fn ready(&mut self) -> &[u8] {
        if let Some(bytes) = self.allowance {
            return &self.buffer[self.sent..][..bytes];
        }
        let mut progress = self.sent == 0;
        while progress && self.buffer.len() < BUFFER_BYTES {
            progress = false;
            for lane in &mut self.lanes {
                progress |= lane.advance(&self.encoder, self.durable, &mut self.buffer);
            }
            self.lanes.retain(|lane| lane.rest.is_some() || !lane.frames.is_empty());
        }
        if let Some(frame) = self.last.take_if(|_| self.lanes.is_empty()) {
            self.send_now(&frame);
        }
        &self.buffer[self.sent..]
    }

    pub(super) fn written(&mut self, bytes: usize) {
        self.sent += bytes;
        self.allowance = self.allowance.map(|allowed| allowed - bytes);
        if self.sent == self.buffer.len() {
            self.sent = 0;
            self.buffer.clear();
            if self.lanes.is_empty() {
                self.buffer.shrink_to(IDLE_BYTES);
            }
        }
    }

    /// The earliest point in the log that something here waits for.
    pub(super) fn next_gate(&self) -> Option<Lsn> {
        let heads = self.lanes.iter().filter_map(|lane| Some(lane.frames.front()?.0));
        heads.chain([self.pause]).filter(|&gate| gate > self.durable).min()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.buffer.is_empty() && self.lanes.is_empty()
    }

    /// Whether it has something for a socket that would take it, and room for more in that write.
    pub(super) fn has_a_little(&self) -> bool {
        !self.blocked && (1..BUFFER_BYTES / 2).contains(&self.buffer.len())
    }

    pub(super) fn is_blocked(&self) -> bool {
        self.blocked
    }

    /// Whether to add nothing more, not even for calls that have been read.
    pub(crate) fn is_full(&self) -> bool {
        self.held_bytes() >= HELD_BYTES_MAX
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.lanes.iter().map(|lane| lane.bytes).sum()
    }

    /// Whether it holds a message that counts against the memory budget.
    pub(super) fn has_large_message(&self) -> bool {
        self.lanes.iter().any(|lane| {
            let waiting = lane.frames.iter().map(|(_, frame)| weight(frame));
            lane.rest.iter().map(|(_, bytes)| *bytes).chain(waiting).any(|it| it > SMALL_BYTES_MAX)
        })
    }

    /// Whether to stop reading, so that a peer that does not read cannot fill memory.
    pub(super) fn is_congested(&self) -> bool {
        self.pause > self.durable
            || self.backlog > 0
            || self.is_full()
            || self.buffer.len() > 4 * BUFFER_BYTES
            || self.lanes.iter().map(|lane| lane.frames.len()).sum::<usize>() > HELD_MAX
    }
}

impl Lane {
    /// Encodes one segment, if one may go.
    fn advance(&mut self, encoder: &Encoder, durable: Lsn, buffer: &mut Vec<u8>) -> bool {
        let (rest, bytes) = if let Some((rest, bytes)) = self.rest.take() {
            (rest.advance(buffer), bytes)
        } else if let Some((_, frame)) = self.frames.pop_front_if(|(gate, _)| *gate <= durable) {
            (encoder.begin(&frame, buffer), weight(&frame))
        } else {
            return false;
        };
        match rest {
            Some(rest) => self.rest = Some((rest, bytes)),
            None => self.bytes -= bytes,
        }
        true
    }
}

/// What a frame counts for against [`HELD_BYTES_MAX`]. Data that was cut to fit a buffer still
/// keeps all of its message in memory.
fn weight(frame: &Frame) -> usize {
    let bytes = match &frame.body {
        Body::AsyncMessage(message) => message.message_length,
        Body::Reply(Reply { verb: Verb::Get(get), .. }) => get.message_length,
        Body::Reply(reply) => reply.verb.put().map_or(0, |put| put.data.len()),
        Body::XaReply(reply) => reply.recovered.len() * XID_BYTES,
        _ => 0,
    };
    bytes.min(HELD_BYTES_MAX / 2)
}

#[cfg(test)]
mod tests {
    use wire::{Decoder, Get};

    use super::*;

    fn sent(outbox: &mut Outbox) -> Vec<u32> {
        let bytes = outbox.ready().to_vec();
        outbox.written(bytes.len());
        let (mut decoder, mut input) = (Decoder::new(), &bytes[..]);
        std::iter::from_fn(|| {
            let (consumed, frame) = decoder.decode(input).unwrap();
            input = &input[consumed..];
            Some(frame?.request_id)
        })
        .collect()
    }

    #[test]
    fn many_small_messages_are_not_taken_for_a_large_one() {
        let reply = |message_length| {
            let get = Get::new(Default::default(), Default::default(), message_length);
            let get = Get { message_length, data: vec![0; message_length].into(), ..get };
            Frame::reply(Conversation::Plain, 0, mqi::Status::OK, 1, Verb::Get(get.into()))
        };
        let mut outbox = Outbox::new();
        (0..3).for_each(|_| outbox.send(reply(SMALL_BYTES_MAX), Lsn(0)));
        assert!(outbox.held_bytes() > SMALL_BYTES_MAX && !outbox.has_large_message());
        outbox.send(reply(SMALL_BYTES_MAX + 1), Lsn(0));
        while !outbox.lanes.is_empty() {
            assert!(outbox.has_large_message());
            let bytes = outbox.ready().len();
            outbox.written(bytes);
        }
        assert!(!outbox.has_large_message());
    }

    #[test]
    fn a_frame_waits_for_the_log_and_holds_up_only_its_own_conversation() {
        let mut outbox = Outbox::new();
        for (conversation, request_id, gate) in [(1, 10, 5), (1, 11, 0), (3, 30, 0)] {
            outbox.send(
                Frame::acknowledgement(Conversation::Shared(conversation), request_id),
                Lsn(gate),
            );
        }
        outbox.set_durable(Lsn(4));
        assert_eq!((sent(&mut outbox), outbox.next_gate()), (vec![30], Some(Lsn(5))));
        outbox.set_durable(Lsn(5));
        assert_eq!((sent(&mut outbox), outbox.is_empty()), (vec![10, 11], true));
    }
}
