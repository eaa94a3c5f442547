//! Bodies that several messages share on disk, as the copies of a publication do.
//!
//! A checkpoint finds them by their address in memory, and writes each once, in a page that belongs
//! to no queue. A message's own page has its headers and a [`Loan`].

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Page, PageId, PageStore};
use crate::{Corrupt, Data, Map, QueueId};

/// A page of shared bodies. It lasts as long as a page of messages that borrows from it.
///
/// Its fields are the disk format.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Bodies {
    pub(crate) id: PageId,
    pub(crate) users: Vec<PageId>,
}

/// Where the rest of a message's data is. Its fields are the disk format.
#[derive(Clone, Copy, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct Loan {
    pub(super) page: PageId,
    end: u32,
    pub(super) length: u32,
}

/// The bodies that one checkpoint has written.
#[derive(Default)]
pub(crate) struct Lender {
    /// The page of each and its end there, by the address of its end in memory.
    places: Map<usize, (PageId, u32)>,
    pub(crate) bodies: Vec<Bodies>,
}

/// The messages whose data ends at one address.
struct Family<'a> {
    longest: &'a Bytes,
    /// The page of each member.
    pages: Vec<PageId>,
    /// The same for all that went to the same queues.
    audience: u64,
}

impl Bodies {
    /// With only the users that are among `live`, if any is.
    pub(crate) fn used_by(self: &Arc<Self>, live: &BTreeSet<PageId>) -> Option<Arc<Self>> {
        if self.users.iter().all(|user| live.contains(user)) {
            return Some(Arc::clone(self));
        }
        let users: Vec<_> = self.users.iter().copied().filter(|it| live.contains(it)).collect();
        (!users.is_empty()).then(|| Arc::new(Self { id: self.id, users }))
    }
}

impl Loan {
    /// The borrowed data. A small part is copied, so as not to keep its whole page in memory.
    pub(super) fn take_from(&self, page: &Bytes) -> Result<Bytes, Corrupt> {
        let part = (self.end.checked_sub(self.length))
            .and_then(|start| page.get(start as usize..self.end as usize))
            .ok_or(Corrupt::Inconsistent("more of a shared body than its page has"))?;
        let is_most = part.len() > page.len() / 2;
        Ok(if is_most { page.slice_ref(part) } else { Bytes::copy_from_slice(part) })
    }
}

impl Lender {
    /// Writes the bodies that occur more than once in `pages`.
    pub(crate) fn write<'a, S: PageStore>(
        pages: impl Iterator<Item = &'a Page>,
        store: &mut S,
        ids: &mut Range<u64>,
        page_bytes: usize,
    ) -> Result<Self, S::Error> {
        let mut families = families(pages);
        // So a queue that falls behind keeps, and reads, few bodies that are not its own. Audiences
        // too small to fill a page stay in order, or a queue's neighbours would be scattered.
        let mut totals = Map::<u64, usize>::default();
        for family in &families {
            *totals.entry(family.audience).or_default() += family.longest.len();
        }
        families.sort_by_key(|it| Some(it.audience).filter(|key| totals[key] >= page_bytes));
        let (mut lender, mut rest) = (Self::default(), &families[..]);
        while !rest.is_empty() {
            let mut total = 0;
            let fitting = rest.iter().take_while(|family| {
                total += family.longest.len();
                total <= page_bytes
            });
            let group;
            (group, rest) = rest.split_at(fitting.count().max(1));
            let id = PageId(ids.next().expect("a checkpoint has numbers for billions of pages"));
            let parts: Vec<_> = group.iter().map(|family| &family.longest[..]).collect();
            match parts[..] {
                [only] => store.write(QueueId::SHARED, id, only)?,
                _ => store.write(QueueId::SHARED, id, &parts.concat())?,
            }
            lender.note(id, group);
        }
        Ok(lender)
    }

    /// Where the end of `data` has been written, if it is shared.
    pub(super) fn loan(&self, data: &Data) -> Option<Loan> {
        let tail = data.tail()?;
        let &(page, end) = self.places.get(&end_address(tail))?;
        Some(Loan { page, end, length: tail.len() as u32 })
    }

    fn note(&mut self, id: PageId, group: &[Family]) {
        let mut end = 0;
        for family in group {
            end += family.longest.len() as u32;
            self.places.insert(end_address(family.longest), (id, end));
        }
        let users: BTreeSet<_> = group.iter().flat_map(|family| &family.pages).copied().collect();
        self.bodies.push(Bodies { id, users: users.into_iter().collect() });
    }
}

/// Those with several members, in the order of their first.
fn families<'a>(pages: impl Iterator<Item = &'a Page>) -> Vec<Family<'a>> {
    let (mut families, mut by_address) = (Vec::new(), Map::default());
    for Page { address, messages } in pages {
        let tails = messages.iter().filter_map(|(_, message)| message.data.tail());
        for tail in tails.filter(|tail| !tail.is_unique()) {
            let index = *by_address.entry(end_address(tail)).or_insert_with(|| {
                families.push(Family { longest: tail, pages: Vec::new(), audience: 0 });
                families.len() - 1
            });
            let family = &mut families[index];
            if tail.len() > family.longest.len() {
                family.longest = tail;
            }
            family.pages.push(address.id);
            family.audience = xxh3_64_with_seed(&address.queue.0.to_le_bytes(), family.audience);
        }
    }
    families.retain(|family| family.pages.len() > 1);
    families
}

fn end_address(bytes: &[u8]) -> usize {
    bytes.as_ptr_range().end.addr()
}
