//! A page of messages, and its disk form.

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;

use super::Address;
use crate::{Corrupt, Message, Position, QueueId};

/// Names a page of messages, or a block of an index. A number is never used again once a checkpoint
/// holds it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize,
)]
pub struct PageId(pub u64);

/// Where a checkpoint puts its pages.
pub trait PageStore {
    /// Why a page could not be written.
    type Error;

    /// Writes a page. Those of one queue come together.
    fn write(&mut self, queue: QueueId, id: PageId, bytes: &[u8]) -> Result<(), Self::Error>;

    /// Reads a page of the last checkpoint; `None` if it cannot be read.
    fn read(&mut self, id: PageId) -> Option<Bytes>;
}

/// Neighbouring messages of one queue, as a checkpoint wrote them, or those of them that a get
/// wants. It never changes: the queue remembers which of them are still there.
///
/// On disk it is its address, and then each message after its position and its length.
#[derive(Debug)]
pub struct Page {
    pub(crate) address: Address,
    pub(crate) messages: Vec<(Position, Arc<Message>)>,
}

impl Page {
    /// Reads a whole page.
    pub fn decode(bytes: &[u8]) -> Result<Self, Corrupt> {
        Self::decode_some(bytes, |_| true)
    }

    /// Its messages, some of which may have left their queue since.
    pub fn messages(&self) -> &[(Position, Arc<Message>)] {
        &self.messages
    }

    pub(super) fn decode_some(
        mut bytes: &[u8],
        wanted: impl Fn(Position) -> bool,
    ) -> Result<Self, Corrupt> {
        let mut page = Self { address: Address::deserialize(&mut bytes)?, messages: Vec::new() };
        while !bytes.is_empty() {
            let (position, length) = <(Position, u32)>::deserialize(&mut bytes)?;
            let message = bytes
                .split_off(..length as usize)
                .ok_or(Corrupt::Inconsistent("more data than its page has"))?;
            if wanted(position) {
                page.messages.push((position, borsh::from_slice(message)?));
            }
        }
        Ok(page)
    }

    pub(crate) fn encode(&self, out: &mut Vec<u8>) -> std::io::Result<()> {
        self.address.serialize(out)?;
        for (position, message) in &self.messages {
            (position, borsh::object_length(message)? as u32, message).serialize(out)?;
        }
        Ok(())
    }

    pub(crate) fn bytes(&self) -> usize {
        self.messages.iter().map(|(_, message)| message.bytes()).sum()
    }
}
