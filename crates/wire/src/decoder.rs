//! Turns a stream of bytes into frames.

use mqi::codec::Form;

use crate::{
    Agreed, Arriving, Conversation, Error, Flags, Frame,
    header::Header,
    reassembly::{self, Limits, Unfinished},
};

/// However many conversations share a socket, no more transmissions than this may be under way.
const UNFINISHED_MAX: usize = 256;

/// Reads what one socket receives.
///
/// It takes whole segments only and keeps no copy of a partial one, so many sockets can be read
/// through one buffer. The caller keeps what was not consumed, which is always less than the
/// agreed transmission size, and offers it again with the bytes that follow.
#[derive(Debug)]
pub struct Decoder {
    segment_bytes_max: usize,
    unfinished_max: usize,
    limits: Limits,
    unfinished: Vec<Unfinished>,
    form: Form,
    encoding: i32,
}

impl Decoder {
    /// A decoder for a new socket, which takes only small segments until it is told to
    /// [`agree`](Self::agree).
    pub fn new() -> Self {
        let agreed = Agreed::default();
        Self {
            segment_bytes_max: agreed.transmission_bytes,
            unfinished_max: 0,
            limits: Limits {
                level: agreed.level,
                message_bytes: agreed.message_bytes,
                call_bytes: usize::MAX,
            },
            unfinished: Vec::new(),
            form: agreed.form,
            encoding: agreed.form.encoding(),
        }
    }

    /// Applies the outcome of negotiation.
    pub fn agree(&mut self, agreed: &Agreed) {
        self.segment_bytes_max = agreed.transmission_bytes;
        self.limits.level = agreed.level;
        self.limits.message_bytes = agreed.message_bytes;
        // A reply and a delivered message may be under way in one conversation together.
        let conversations = agreed.conversations.max(1) as usize;
        self.unfinished_max = conversations.saturating_mul(2).min(UNFINISHED_MAX);
    }

    /// Limits a transmission's structures and data together, as befits a peer that has not yet
    /// connected. `None` leaves only the agreed limits.
    pub fn limit_calls(&mut self, bytes_max: Option<usize>) {
        self.limits.call_bytes = bytes_max.unwrap_or(usize::MAX);
    }

    /// Consumes segments from the start of `input` until a frame is complete. Returns the number of
    /// bytes consumed, and the frame unless more input is needed first.
    pub fn decode(&mut self, input: &[u8]) -> Result<(usize, Option<Frame>), Error> {
        let mut consumed = 0;
        while let Some((header, body)) = Header::split(&input[consumed..], self.segment_bytes_max)?
        {
            consumed += header.conversation.header_bytes() + body.len();
            (self.form, self.encoding) = (header.form, header.encoding);
            if let Some(frame) = self.receive(header, body)? {
                return Ok((consumed, Some(frame)));
            }
        }
        Ok((consumed, None))
    }

    /// The form of the last segment consumed.
    pub fn form(&self) -> Form {
        self.form
    }

    /// The MQ encoding that the last segment consumed declared.
    pub fn encoding(&self) -> i32 {
        self.encoding
    }

    /// Whether a transmission has begun and not ended.
    pub fn has_unfinished(&self) -> bool {
        !self.unfinished.is_empty()
    }

    /// The messages that have begun and not ended.
    pub fn arriving(&mut self) -> impl Iterator<Item = Arriving<'_>> {
        self.unfinished.iter_mut().filter_map(Unfinished::arriving)
    }

    /// Drops what was received so far for a conversation that has ended.
    pub fn forget(&mut self, conversation: Conversation) {
        self.unfinished.retain(|unfinished| unfinished.conversation() != conversation);
    }

    fn receive(&mut self, header: Header, body: &[u8]) -> Result<Option<Frame>, Error> {
        if !header.kind.can_be_split() {
            return reassembly::whole(header, body, self.limits).map(Some);
        }
        let begun = self.unfinished.iter().position(|unfinished| unfinished.is_flow_of(&header));
        let last = header.flags.contains(Flags::LAST);
        match (begun, header.flags.contains(Flags::FIRST)) {
            (None, true) if last => reassembly::whole(header, body, self.limits).map(Some),
            (None, true) if self.unfinished.len() >= self.unfinished_max => {
                Err(Error::TooManyUnfinished(self.unfinished_max))
            }
            (None, true) => {
                self.unfinished.push(Unfinished::begin(header, body, self.limits)?);
                Ok(None)
            }
            (None, false) => Err(Error::NotBegun(header.kind)),
            (Some(_), true) => Err(Error::Interrupted(header.kind)),
            (Some(index), false) => {
                self.unfinished[index].extend(header, body, self.limits)?;
                last.then(|| self.unfinished.swap_remove(index).finish(self.limits)).transpose()
            }
        }
    }
}

impl Default for Decoder {
    fn default() -> Self {
        Self::new()
    }
}
