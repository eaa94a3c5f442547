//! Reads from the disk what a call needs.

use engine::{Engine, Need, Page, QueueId};
use mqi::Reason;

use crate::{
    Error,
    hub::Hub,
    memory::{Room, SMALL_BYTES_MAX},
};

/// The answer to a [`Need`].
pub(crate) struct Supply {
    /// `None` if a page is damaged. The cause is then in the log.
    parts: Option<Vec<engine::Supply>>,
    /// The memory that a large message was given.
    pub(crate) room: Option<Box<Room>>,
}

impl Supply {
    pub(crate) const NOTHING: Self = Self { parts: Some(Vec::new()), room: None };

    pub(crate) fn with(self, room: Option<Box<Room>>) -> Self {
        Self { room, ..self }
    }

    pub(crate) fn give_to(self, engine: &mut Engine) -> Result<(), Reason> {
        self.parts.ok_or(Reason::OBJECT_DAMAGED)?.into_iter().for_each(|part| engine.supply(part));
        Ok(())
    }
}

impl Hub {
    /// Does the slow work that a call needs. It may block, so no lock may be held.
    pub(crate) fn meet(&self, need: Need) -> Supply {
        self.meet_within(need, usize::MAX).expect("no page is larger than that")
    }

    /// [`meet`](Self::meet), unless that leads to a page for which `room` is too little, as a
    /// message with a shared body may. The error is its size.
    pub(crate) fn meet_within(&self, need: Need, room: usize) -> Result<Supply, usize> {
        let parts = self.read(need, room.max(SMALL_BYTES_MAX))?.map(|supply| {
            // A get by id would come straight back for its message, and pay for a second handover.
            let next = match &supply {
                engine::Supply::Hits(hits) => self.call(|engine, _| engine.need_after(hits)),
                _ => None,
            };
            [supply].into_iter().chain(next.and_then(|next| self.pick(&next))).collect()
        });
        Ok(Supply { parts, room: None })
    }

    /// The memory that it would take to meet a need, if that is for a large message.
    pub(crate) fn room_for(&self, need: &Need) -> Option<usize> {
        let bytes = match need {
            Need::Page(page) | Need::Messages(page, _) => self.pages.length(store::PageId(page.0)),
            Need::Room(bytes) => Some(*bytes),
            Need::Lookup(_) | Need::Verdicts(_) => None,
        };
        bytes.filter(|&bytes| bytes > SMALL_BYTES_MAX)
    }

    pub(crate) fn report_damage(&self, page: Option<store::PageId>, error: &Error) {
        if let (Some(group), Error::Store(error)) = (&self.group, error) {
            group.leadership.note_unreadable(error);
        }
        let owner = page.and_then(|page| self.pages.owner(page)).map(QueueId);
        let name = owner.and_then(|owner| self.call(|engine, _| engine.queue_name(owner)));
        let name = name.as_deref().unwrap_or("that was deleted");
        self.log
            .write("AMQ7472E", format_args!("Messages on queue {name} cannot be read: {error}"));
    }

    fn read(&self, need: Need, room: usize) -> Result<Option<engine::Supply>, usize> {
        if let Some(supply) = self.pick(&need) {
            return Ok(Some(supply));
        }
        let (mut last_read, mut too_large) = (None, None);
        let supply = need.meet(|page| {
            let page = *last_read.insert(store::PageId(page.0));
            too_large = self.pages.length(page).filter(|&length| length > room);
            Ok::<_, Error>(if too_large.is_some() { None } else { self.pages.read(page)? })
        });
        let supply = supply.inspect_err(|error| self.report_damage(last_read, error)).ok();
        too_large.map_or(Ok(supply), Err)
    }

    /// Meets the need for one message without reading its whole page.
    fn pick(&self, need: &Need) -> Option<engine::Supply> {
        let Need::Messages(page, wanted) = need else { return None };
        // A large message is the whole of its page, and may have to wait for room.
        let (&[position], None) = (&wanted[..], self.room_for(need)) else { return None };
        let parts = self.pages.unverified(store::PageId(page.0))?;
        Page::pick(*page, position, parts).map(engine::Supply::Page)
    }
}
