//! Rebuilds the state from a log with gaps and from pages of which some are lost.
//!
//! Where the outcome of a change is unknown, a message is kept rather than dropped, and nothing is
//! delivered that may never have been committed: a unit of work whose end may be in a gap becomes a
//! prepared branch, for an administrator to settle.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use mqi::Xid;
use objects::{Kind, Namespace, Object};

use super::{Record, Snapshot};
use crate::{
    Engine, Map, PageId, QueueId, Time,
    queue::Position,
    unit::{Action, UnitId},
};

/// "QSLV". A transaction manager leaves alone the branches whose format is not its own.
const XID_FORMAT: i32 = 0x5153_4C56;
/// More starts than a lost stretch of history is taken to hold.
const RUNS_SKIPPED: u64 = 256;

/// Takes the place of [`Engine::replay`] when stored data is damaged.
pub struct Salvager {
    engine: Engine,
    /// The units of work that were open at a gap, and have not been heard of since.
    doubtful: BTreeSet<UnitId>,
    /// The messages of those units.
    held: Map<(QueueId, Position), (UnitId, Action)>,
    /// The puts since the last gap, if there was one. No lost record can have got those.
    recent: Option<BTreeSet<(QueueId, Position)>>,
    lost: BTreeMap<QueueId, usize>,
    /// The queues that stand in for ones whose definitions are lost.
    stand_ins: BTreeMap<QueueId, String>,
}

/// What a salvage has done to the messages.
#[derive(Debug)]
pub struct Salvaged {
    /// The queues that have or had messages, by name.
    pub queues: BTreeMap<String, Tally>,
    /// The queues that were made for messages whose own queue's definition is lost.
    pub stand_ins: Vec<String>,
    /// The numbers of the units of work whose outcome is lost. They are now in doubt.
    pub in_doubt: Vec<u64>,
}

/// What became of one queue's messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Those that can be got.
    pub kept: usize,
    /// Of those, the ones that may have been got already.
    pub may_repeat: usize,
    /// Those whose put or get is in doubt.
    pub in_doubt: usize,
    /// Those that were in damaged pages, or whose body was partly in a gap.
    pub lost: usize,
}

impl Engine {
    /// Moves the counters past all that a lost part of the queue manager's history may have given
    /// out, so that no id or token comes twice.
    pub fn skip_lost_numbers(&mut self, now: Time) {
        self.record(Record::Start { run: self.counters.run + RUNS_SKIPPED });
        self.skip_lost_ids(now);
    }
}

impl Salvager {
    /// Starts from an engine that has been [restored](Engine::restore).
    pub fn new(engine: Engine) -> Self {
        Self {
            engine,
            doubtful: BTreeSet::new(),
            held: Map::default(),
            recent: None,
            lost: BTreeMap::new(),
            stand_ins: BTreeMap::new(),
        }
    }

    /// Notes that records are missing at this point of the log.
    pub fn gap(&mut self) {
        self.recent = Some(BTreeSet::new());
        // The next put that refers to a body may mean another than these.
        self.engine.journal.drop_bodies();
        for (&unit, work) in &self.engine.units {
            self.doubtful.insert(unit);
            let steps = work.steps.iter();
            self.held.extend(steps.map(|step| ((step.queue, step.position), (unit, step.action))));
        }
    }

    /// Applies a record, and tells whether that was possible. After a gap, a record may concern a
    /// message, an object or a unit of work that is not there.
    pub fn replay(&mut self, record: Record) -> bool {
        match &record {
            Record::Start { .. } => self.put_in_doubt(),
            Record::Define { object, queue: Some(queue) } => self.make_way_for(object, *queue),
            &(Record::Put { queue, position, unit, .. }
            | Record::PutStaged { queue, position, unit, .. }
            | Record::PutCopy { queue, position, unit, .. }) => {
                self.heard_of(unit);
                self.expect_queue(queue);
                self.recent.iter_mut().for_each(|recent| _ = recent.insert((queue, position)));
                let is_applied = self.engine.replay(record).is_ok();
                *self.lost.entry(queue).or_default() += usize::from(!is_applied);
                return is_applied;
            }
            &Record::Get { queue, position, unit } => {
                self.heard_of(unit);
                self.deduce_outcome(queue, position);
            }
            &(Record::Commit { unit }
            | Record::Backout { unit }
            | Record::Prepare { unit, .. }
            | Record::Batch { unit, .. }
            | Record::Resolve { unit, .. }) => self.heard_of(Some(unit)),
            Record::Channel { saved: Some(saved), .. } => {
                self.heard_of(saved.doubt.map(|doubt| doubt.unit))
            }
            _ => {}
        }
        self.engine.replay(record).is_ok()
    }

    /// A record [in words](Record::describe).
    pub fn describe(&self, record: &Record) -> String {
        record.describe(&self.engine.queue_names())
    }

    /// Gives the checkpoint to write, without the `lost_pages`, and the account.
    pub fn finish(mut self, now: Time, mut lost_pages: BTreeSet<PageId>) -> (Snapshot, Salvaged) {
        self.put_in_doubt();
        self.engine.skip_lost_numbers(now);
        for bodies in &self.engine.bodies {
            if lost_pages.contains(&bodies.id) {
                lost_pages.extend(&bodies.users);
            }
        }
        self.lose_pages(&lost_pages);
        let salvaged = Salvaged {
            queues: self.tallies(),
            stand_ins: self.stand_ins.into_values().collect(),
            in_doubt: self.doubtful.iter().map(|unit| unit.0).collect(),
        };
        (Snapshot { lost_pages, ..self.engine.snapshot() }, salvaged)
    }

    fn tallies(&self) -> BTreeMap<String, Tally> {
        let Self { engine, recent, lost, .. } = self;
        let mut tallies: BTreeMap<_, _> = (engine.queues.iter())
            .map(|(&id, queue)| (id, Tally { kept: queue.depth.total(), ..Tally::default() }))
            .collect();
        for step in engine.units.values().flat_map(|unit| &unit.steps) {
            let tally = tallies.entry(step.queue).or_default();
            tally.in_doubt += 1;
            tally.kept -= usize::from(step.action == Action::Put);
        }
        let mut queues = BTreeMap::new();
        for (id, mut tally) in tallies {
            let queue = &engine.queues[&id];
            if let Some(recent) = recent {
                let puts = recent.range((id, Position::MIN)..=(id, Position::MAX));
                let safe = puts.filter(|&&(_, position)| queue.messages.get(position).is_some());
                tally.may_repeat = tally.kept - safe.count();
            }
            tally.lost = lost.get(&id).copied().unwrap_or(0);
            if tally != Tally::default() {
                queues.insert(queue.object.name.clone(), tally);
            }
        }
        queues
    }

    /// Drops what is left of the messages in pages that cannot be read.
    fn lose_pages(&mut self, pages: &BTreeSet<PageId>) {
        let mut gone = BTreeSet::new();
        for (&id, queue) in &self.engine.queues {
            let summaries = queue.messages.pages().filter(|page| pages.contains(&page.id));
            gone.extend(summaries.flat_map(|page| page.positions()).map(|position| (id, position)));
        }
        let Engine { units, queues, .. } = &mut self.engine;
        for unit in units.values_mut() {
            for step in
                unit.steps.extract_if(.., |step| gone.contains(&(step.queue, step.position)))
            {
                // Back on its queue, it can be taken off like the others.
                let queue = queues.get_mut(&step.queue).expect("a step's queue exists");
                queue.uncommitted -= 1;
                if step.action == Action::Get {
                    queue.depth.add(step.position);
                }
                queue.release(step.position, None);
            }
        }
        for (queue, position) in gone {
            self.apply(Record::Get { queue, position, unit: None });
            *self.lost.entry(queue).or_default() += 1;
        }
    }

    /// A later record of a unit of work proves that it did not end in the gap.
    fn heard_of(&mut self, unit: Option<UnitId>) {
        unit.iter().for_each(|unit| _ = self.doubtful.remove(unit));
    }

    /// A get of a doubtful unit's message proves that its put was committed, or its get backed out.
    fn deduce_outcome(&mut self, queue: QueueId, position: Position) {
        if let Some((unit, action)) = self.held.remove(&(queue, position))
            && self.doubtful.remove(&unit)
        {
            self.apply(match action {
                Action::Put => Record::Commit { unit },
                Action::Get => Record::Backout { unit },
            });
        }
    }

    fn put_in_doubt(&mut self) {
        for unit in self.doubtful.clone() {
            if self.engine.units[&unit].prepared.is_none() {
                let global = format!("SALVAGED.{}", unit.0).into_bytes();
                let xid = Xid { format_id: XID_FORMAT, global, branch: Vec::new() };
                self.apply(Record::Prepare { unit, xid });
            }
        }
    }

    fn expect_queue(&mut self, id: QueueId) {
        if !self.engine.queues.contains_key(&id) {
            let name = format!("SALVAGED.QUEUE.{}", id.0);
            let object = Arc::new(Object::new(Kind::LocalQueue, &name));
            self.apply(Record::Define { object, queue: Some(id) });
            self.stand_ins.insert(id, name);
        }
    }

    /// An alteration repeats the whole definition, and so may reveal what was lost: the real name of
    /// a stand-in, or that an older queue of that name was deleted.
    fn make_way_for(&mut self, object: &Object, id: QueueId) {
        if let Some(name) = self.stand_ins.remove(&id) {
            self.engine.catalog.remove(Namespace::Queue, &name);
        }
        if self.engine.catalog.queue(&object.name).is_some_and(|older| older != id) {
            self.apply(Record::Delete { namespace: Namespace::Queue, name: object.name.clone() });
        }
    }

    fn apply(&mut self, record: Record) {
        self.engine.replay(record).expect("a salvage checks its own changes before it makes them");
    }
}
