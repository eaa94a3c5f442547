//! A page of messages, and its disk form.

use std::{ops::Range, sync::Arc};

use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Address, Lender, Loan};
use crate::{Corrupt, Message, Position, QueueId};

/// Names a page of messages, a block of an index or a page of shared bodies. A number is never used again once a checkpoint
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
/// On disk it is its address, a list of [`Slot`]s, and their messages. A message whose data goes
/// on in a shared body is followed, within its slot, by a [`Loan`].
#[derive(Debug)]
pub struct Page {
    pub(crate) address: Address,
    pub(crate) messages: Vec<(Position, Arc<Message>)>,
}

/// Enough for the slots of most pages, and cheap to read.
const FRONT_BYTES: usize = 4 << 10;

/// Lets one message be found and verified without the rest of its page.
#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
struct Slot {
    position: Position,
    length: u32,
    checksum: u32,
}

const SLOT_BYTES: usize = 16;

impl Slot {
    /// The checksum also covers where the message belongs, so a damaged slot cannot pass.
    fn new(address: Address, position: Position, message: &[u8]) -> Self {
        let place = borsh::to_vec(&(address, position)).expect("memory takes any write");
        let checksum = xxh3_64_with_seed(message, xxh3_64(&place)) as u32;
        Self { position, length: message.len() as u32, checksum }
    }
}

impl Page {
    /// Reads a whole page, but not the shared bodies that its messages borrow.
    pub fn decode(bytes: &[u8]) -> Result<Self, Corrupt> {
        Ok(Self::decode_some(bytes, |_| true)?.0)
    }

    /// Reads the wanted messages, whole. `None` if the store no longer has the page.
    pub(super) fn read<E: From<Corrupt>>(
        id: PageId,
        wanted: impl Fn(Position) -> bool,
        mut read: impl FnMut(PageId) -> Result<Option<Bytes>, E>,
    ) -> Result<Option<Self>, E> {
        let Some(bytes) = read(id)? else { return Ok(None) };
        if let Some(page) = Self::lone(&bytes) {
            return Ok(Some(page));
        }
        let (mut page, mut loans) = Self::decode_some(&bytes, wanted)?;
        loans.sort_by_key(|(_, loan)| loan.page);
        for loans in loans.chunk_by(|(_, one), (_, other)| one.page == other.page) {
            let Some(bodies) = read(loans[0].1.page)? else { return Ok(None) };
            for (index, loan) in loans {
                page.messages[*index].1.restore_tail(loan.take_from(&bodies)?);
            }
        }
        Ok(Some(page))
    }

    /// Its messages, some of which may have left their queue since.
    pub fn messages(&self) -> &[(Position, Arc<Message>)] {
        &self.messages
    }

    /// Also gives each loan, with the index of its message.
    fn decode_some(
        mut bytes: &[u8],
        wanted: impl Fn(Position) -> bool,
    ) -> Result<(Self, Vec<(usize, Loan)>), Corrupt> {
        let (address, slots) = <(Address, Vec<Slot>)>::deserialize(&mut bytes)?;
        let (mut page, mut loans) = (Self { address, messages: Vec::new() }, Vec::new());
        for Slot { position, length, .. } in slots {
            let mut slot = bytes
                .split_off(..length as usize)
                .ok_or(Corrupt::Inconsistent("more data than its page has"))?;
            if wanted(position) {
                page.messages.push((position, BorshDeserialize::deserialize(&mut slot)?));
                if !slot.is_empty() {
                    loans.push((page.messages.len() - 1, borsh::from_slice(slot)?));
                }
            }
        }
        Ok((page, loans))
    }

    /// Reads a page of one message, which may be large and so is not copied. `None` for any other, and
    /// for one with a shared body.
    fn lone(page: &Bytes) -> Option<Self> {
        let mut rest = &page[..];
        let (address, 1, slot) = <(Address, u32, Slot)>::deserialize(&mut rest).ok()? else {
            return None;
        };
        let message = Message::sharing(&page.slice_ref(rest.get(..slot.length as usize)?))?;
        Some(Self { address, messages: vec![(slot.position, Arc::new(message))] })
    }

    /// Reads just one message. `read` gives unverified parts of the page, cut short at its end.
    ///
    /// `None` if it has a shared body, or if anything is amiss, which a read of the whole page will name.
    pub fn pick(
        id: PageId,
        position: Position,
        mut read: impl FnMut(Range<usize>) -> Option<Vec<u8>>,
    ) -> Option<Self> {
        let mut front = read(0..FRONT_BYTES)?;
        let mut rest = &front[..];
        let (address, count) = <(Address, u32)>::deserialize(&mut rest).ok()?;
        let slots_at = front.len() - rest.len();
        let mut start = slots_at + count as usize * SLOT_BYTES;
        if start > front.len() {
            front = read(0..start)?;
        }
        for slot in front.get(slots_at..start)?.chunks(SLOT_BYTES) {
            let slot: Slot = borsh::from_slice(slot).ok()?;
            let end = start + slot.length as usize;
            if slot.position == position {
                let bytes = read(start..end)?;
                let is_sound = address.id == id
                    && Slot::new(address, position, &bytes).checksum == slot.checksum;
                let message = is_sound.then(|| borsh::from_slice(&bytes).ok())??;
                return Some(Self { address, messages: vec![(position, message)] });
            }
            start = end;
        }
        None
    }

    pub(crate) fn encode(&self, lender: &Lender, out: &mut Vec<u8>) -> std::io::Result<()> {
        (self.address, self.messages.len() as u32).serialize(out)?;
        let is_own = |message: &&Arc<Message>| lender.loan(&message.data).is_none();
        out.reserve(self.messages.iter().map(|it| &it.1).filter(is_own).map(|it| it.bytes()).sum());
        let slots_at = out.len();
        out.resize(slots_at + self.messages.len() * SLOT_BYTES, 0);
        for (index, (position, message)) in self.messages.iter().enumerate() {
            let start = out.len();
            match lender.loan(&message.data) {
                Some(loan) => (message.without_tail(loan.length as usize), loan).serialize(out)?,
                None => message.serialize(out)?,
            }
            let slot = Slot::new(self.address, *position, &out[start..]);
            slot.serialize(&mut &mut out[slots_at + index * SLOT_BYTES..])?;
        }
        Ok(())
    }

    pub(crate) fn bytes(&self) -> usize {
        self.messages.iter().map(|(_, message)| message.bytes()).sum()
    }
}

#[cfg(test)]
mod tests {
    use mqi::Descriptor;

    use super::*;
    use crate::Time;

    fn page(messages: u64) -> (Page, Vec<u8>) {
        let message = |number: u64| {
            let data = Bytes::from(number.to_string()).into();
            (Position(number), Arc::new(Message::new(Time(0), Descriptor::default(), data)))
        };
        let address = Address { queue: QueueId(1), id: PageId(2), start: Position(0) };
        let (page, mut bytes) =
            (Page { address, messages: (0..messages).map(message).collect() }, Vec::new());
        page.encode(&Lender::default(), &mut bytes).unwrap();
        (page, bytes)
    }

    fn pick(bytes: &[u8], position: Position) -> Option<Page> {
        Page::pick(PageId(2), position, |part| {
            Some(bytes.get(part.start..part.end.min(bytes.len()))?.to_vec())
        })
    }

    #[test]
    fn any_message_can_be_read_alone() {
        let (page, bytes) = page(300);
        assert_eq!(Page::decode(&bytes).unwrap().messages, page.messages);
        for message in page.messages {
            assert_eq!(pick(&bytes, message.0).unwrap().messages, [message]);
        }
        assert!(pick(&bytes, Position(300)).is_none());
    }

    #[test]
    fn a_message_with_a_page_to_itself_is_read_without_a_copy() {
        let (page_of_one, bytes) = page(1);
        let bytes = Bytes::from(bytes);
        let read = Page::lone(&bytes).unwrap().messages;
        assert_eq!(read, page_of_one.messages);
        assert!(bytes.as_ptr_range().contains(&read[0].1.data.front().as_ptr()));
        assert!(Page::lone(&page(2).1.into()).is_none());
    }

    #[test]
    fn no_flipped_bit_gives_another_message() {
        let (page, bytes) = page(3);
        for bit in 0..bytes.len() * 8 {
            let mut damaged = bytes.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            if let Some(picked) = pick(&damaged, Position(1)) {
                assert_eq!(
                    (picked.address, &picked.messages[..]),
                    (page.address, &page.messages[1..2])
                );
            }
        }
    }
}
