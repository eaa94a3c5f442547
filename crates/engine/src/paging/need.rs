//! Slow work that a call leaves to its caller, who does it with no lock held.

use bytes::Bytes;

use super::{Hits, Lookup, Page, PageId};
use crate::{Candidates, Corrupt, Engine, Position, Verdicts, handle::HandleId};

/// [`meet`](Self::meet) it, [`supply`](Engine::supply) the engine and repeat the call.
#[derive(Debug)]
pub enum Need {
    /// A page of messages.
    Page(PageId),
    /// Only these messages of a page, in order. A get by id has no use for their neighbours.
    Messages(PageId, Vec<Position>),
    /// Which paged messages have an id.
    Lookup(Box<Lookup>),
    /// Which of some messages suit a selector.
    Verdicts(Box<Candidates>),
    /// Memory for a copy of this size. See [`shared_bytes_max`](crate::GetRequest::shared_bytes_max).
    Room(usize),
}

/// What a [`Need`] asked for.
#[derive(Debug)]
#[allow(missing_docs, reason = "each answers the need of the like name")]
pub enum Supply {
    Page(Page),
    Hits(Box<Hits>),
    Verdicts(Box<Verdicts>),
    /// A page was dropped meanwhile, so the call will no longer ask for it.
    Nothing,
}

impl Need {
    /// Does the work. `read` gives `None` for a page that the store no longer has.
    pub fn meet<E: From<Corrupt>>(
        self,
        read: impl FnMut(PageId) -> Result<Option<Bytes>, E>,
    ) -> Result<Supply, E> {
        let supply = match self {
            Self::Page(id) => Page::read(id, |_| true, read)?.map(Supply::Page),
            Self::Messages(id, wanted) => {
                Page::read(id, |at| wanted.binary_search(&at).is_ok(), read)?.map(Supply::Page)
            }
            Self::Lookup(lookup) => lookup.search(read)?.map(|hits| Supply::Hits(Box::new(hits))),
            Self::Verdicts(candidates) => Some(Supply::Verdicts(Box::new(candidates.judge()))),
            Self::Room(_) => None,
        };
        Ok(supply.unwrap_or(Supply::Nothing))
    }
}

impl Engine {
    /// What a get will need next, if a lookup has found the one message that has its id.
    pub fn need_after(&self, hits: &Hits) -> Option<Need> {
        let &[position] = &hits.positions[..] else { return None };
        let page = self.queues.get(&hits.queue)?.messages.get(position)?.err()?;
        Some(Need::Messages(page, vec![position]))
    }

    /// Takes what a call needed. Repeat the call before releasing the engine, or another call's
    /// pages may push this one's out.
    pub fn supply(&mut self, supply: Supply) {
        match supply {
            Supply::Page(page) => self.load(page),
            Supply::Hits(hits) => {
                if let Some(queue) = self.queues.get_mut(&hits.queue) {
                    queue.messages.paged_index.accept(*hits);
                }
            }
            Supply::Verdicts(verdicts) => {
                let HandleId { connection, hobj } = verdicts.handle;
                let handle =
                    self.connections.get(connection.0).and_then(|caller| caller.handle(hobj).ok());
                let is_current = handle.is_some_and(|handle| handle.selector == verdicts.selector);
                let queue = self.queues.get_mut(&verdicts.queue).filter(|_| is_current);
                if let Some(scan) = queue.and_then(|queue| queue.scans.get_mut(&verdicts.handle)) {
                    scan.accept(*verdicts);
                }
            }
            Supply::Nothing => {}
        }
    }
}
