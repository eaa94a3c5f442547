//! What the queue manager must hold, given what its applications were told.
//!
//! Changes reach the log in order, so after a crash some prefix of them has happened, each wholly.
//! That prefix must include every change that was acknowledged or shown to anybody. An exact match
//! with one such prefix means that nothing was lost, doubled, reordered, invented or half done.

use std::collections::{BTreeMap, BTreeSet};

use engine::Lsn;

/// A persistent message. These sort in delivery order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Item {
    pub(crate) priority: std::cmp::Reverse<i32>,
    /// Rises with each put, and decides the message's data and correlation id.
    pub(crate) number: u32,
}

/// A transaction's messages, each with its queue.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Work {
    pub(crate) puts: Vec<(String, Item)>,
    pub(crate) gets: Vec<(String, Item)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Change {
    Commit(Work),
    Prepare(u32, Work),
    EndPrepared {
        branch: u32,
        commit: bool,
    },
    /// Of a durable subscription with this managed queue.
    Subscribe(String),
    Unsubscribe(String),
}

/// What an application can see after a restart.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Visible {
    pub(crate) queues: BTreeMap<String, Vec<Item>>,
    pub(crate) prepared: BTreeSet<u32>,
}

#[derive(Clone, Default)]
struct State {
    queues: BTreeMap<String, BTreeSet<Item>>,
    prepared: BTreeMap<u32, Work>,
}

#[derive(Clone)]
pub(crate) struct Ledger {
    /// As of the last recovery.
    state: State,
    /// The changes since, each with the point in the log at which somebody learns of it.
    changes: Vec<(Change, Lsn)>,
}

impl State {
    fn apply(&mut self, change: &Change) {
        match change {
            Change::Commit(work) => {
                self.remove(&work.gets);
                self.add(&work.puts);
            }
            Change::Prepare(branch, work) => {
                self.remove(&work.gets);
                self.prepared.insert(*branch, work.clone());
            }
            Change::EndPrepared { branch, commit } => {
                let work = self.prepared.remove(branch).expect("only a prepared branch is ended");
                self.add(if *commit { &work.puts } else { &work.gets });
            }
            Change::Subscribe(queue) => _ = self.queues.insert(queue.clone(), BTreeSet::new()),
            Change::Unsubscribe(queue) => _ = self.queues.remove(queue),
        }
    }

    fn add(&mut self, items: &[(String, Item)]) {
        for (queue, item) in items {
            self.queues.entry(queue.clone()).and_modify(|queue| _ = queue.insert(*item));
        }
    }

    fn remove(&mut self, items: &[(String, Item)]) {
        for (queue, item) in items {
            self.queues.entry(queue.clone()).and_modify(|queue| _ = queue.remove(item));
        }
    }

    fn visible(&self) -> Visible {
        Visible {
            queues: self
                .queues
                .iter()
                .map(|(name, items)| (name.clone(), items.iter().copied().collect()))
                .collect(),
            prepared: self.prepared.keys().copied().collect(),
        }
    }
}

impl Ledger {
    pub(crate) fn new(queues: &[&str]) -> Self {
        let queues = queues.iter().map(|&name| (name.to_owned(), BTreeSet::new())).collect();
        Self { state: State { queues, prepared: BTreeMap::new() }, changes: Vec::new() }
    }

    /// Notes a change whose caller is answered once `gate` is durable.
    pub(crate) fn note(&mut self, change: Change, gate: Lsn) {
        self.changes.push((change, gate));
    }

    /// Notes that a getter sees a message once `gate` is durable, which promises that it was put.
    pub(crate) fn note_shown(&mut self, item: Item, gate: Lsn) {
        for (change, told) in &mut self.changes {
            if matches!(change, Change::Commit(work) if work.puts.iter().any(|(_, put)| *put == item))
            {
                *told = gate.min(*told);
            }
        }
    }

    /// Takes `found` as the truth from now on, if it is allowed after a crash that came when the
    /// log was durable through `durable`. If not, returns the least that was promised.
    pub(crate) fn settle(&mut self, durable: Lsn, found: &Visible) -> Result<(), Visible> {
        let changes = std::mem::take(&mut self.changes);
        let promised =
            changes.iter().rposition(|&(_, gate)| gate <= durable).map_or(0, |last| last + 1);
        changes[..promised].iter().for_each(|(change, _)| self.state.apply(change));
        let least = self.state.visible();
        let mut unknown = changes[promised..].iter();
        while self.state.visible() != *found {
            match unknown.next() {
                Some((change, _)) => self.state.apply(change),
                None => return Err(least),
            }
        }
        Ok(())
    }
}
