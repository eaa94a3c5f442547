//! Opens an instance's store, and makes it the first of a group or empty where that is called for.

use std::collections::BTreeSet;

use store::{Discard, Opened};

use super::entries::Entries;
use crate::{
    Error, Host, Machine, Notice, Settings,
    format::{Applied, EntryId, Header, Leader, Member, Members, Standing, Stored},
};

/// A store that has been read, and that no task uses yet.
pub(crate) struct Opening {
    pub(crate) header: Header,
    pub(crate) entries: Entries,
    pub(crate) machine: Option<Box<dyn Machine>>,
    pub(crate) store: Opened,
}

impl Opening {
    /// A store that was never replicated becomes the first of a new group, with all that it holds.
    pub(crate) fn read(host: &dyn Host, settings: &Settings) -> Result<Self, Error> {
        let mut recovery = store::open(host.disk(), &settings.layout, &settings.log)?;
        let mut state = recovery.state();
        let header = Header::take(&mut state)?;
        let is_emptied = matches!(header, Some(Header { standing: Standing::Emptied, .. }));
        let mut machine = (!is_emptied).then(|| host.restore(state)).transpose()?;
        let member = header.as_ref().and_then(Header::member);
        let mut entries =
            Entries::new(member.and_then(|member| member.vote), member.map(|member| member.purged));
        entries.applied = member.map_or(0, |member| member.applied.entry.index);
        while let Some(record) = recovery.next_record()? {
            match (&header, &mut machine) {
                (None, Some(machine)) => machine.apply(record)?,
                _ => {
                    let record: Stored = borsh::from_slice(record)?;
                    entries.recover(record, recovery.cut());
                    entries.evict(settings.cached_bytes);
                }
            }
        }
        let store = recovery.finish()?;
        store.torn.iter().for_each(|torn| host.notify(Notice::Torn(torn.clone())));
        match header {
            Some(header) => Ok(Self { header, entries, machine, store }),
            None => {
                let header = Header { id: host.random(), standing: Standing::New };
                Self { header, entries, machine, store }.found(host, settings)
            }
        }
    }

    /// Puts a damaged store aside, and opens an empty one under a new id.
    pub(crate) fn empty(host: &dyn Host, settings: &Settings) -> Result<Self, Error> {
        let (disk, layout) = (host.disk(), &settings.layout);
        Discard { fs: &*disk, layout }.vacate()?;
        let state = Header { id: host.random(), standing: Standing::Emptied }.wrap(&[]);
        store::create(disk, layout, &settings.log, &state)?;
        Self::read(host, settings)
    }

    /// Starts a group whose only member is this instance. It will lead, and add the others.
    pub(crate) fn found(mut self, host: &dyn Host, settings: &Settings) -> Result<Self, Error> {
        let id = self.header.id;
        let entry = EntryId { leader: Leader { term: 0, node: id }, index: 0 };
        let names = [(id, settings.name.clone())].into();
        let members = Members { voters: vec![BTreeSet::from([id])], names };
        let applied = Applied { entry, members, members_entry: entry };
        let member = Member { group: host.random(), vote: None, purged: entry, applied };
        self.header.standing = Standing::Member(member);
        self.entries = Entries::new(None, Some(entry));

        let machine = self.machine.as_mut().expect("only an emptied store has no machine");
        let Opened { log, checkpointer, pages, .. } = &mut self.store;
        let (mut image, mut checkpoint) = (machine.image(), checkpointer.begin(log.cut()));
        let (state, live) = image.write(&mut checkpoint, pages)?;
        checkpoint.commit(&self.header.clone().wrap(&state), &live)?;
        machine.image_written(&*image);
        Ok(self)
    }
}
