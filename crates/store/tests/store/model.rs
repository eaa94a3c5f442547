//! Runs a workload on a store, remembers what was promised, and checks each recovery against that.

use store::{Cut, Opened, PageId};

use crate::fixture::{Fixture, pattern, replay};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    Append(usize),
    Sync,
    MarkIdle,
    /// Syncs, and fixes what the next checkpoint holds. The log goes on meanwhile.
    Cut,
    /// Commits a checkpoint at that cut, which adds and drops so many pages.
    Checkpoint {
        added: u64,
        dropped: usize,
    },
    PrepareSegment,
}

/// Why a run stopped early.
#[derive(Debug)]
pub(crate) enum Stop {
    Store(store::Error),
    Broken(&'static str),
}

impl From<store::Error> for Stop {
    fn from(error: store::Error) -> Self {
        Self::Store(error)
    }
}

/// A checkpoint's state: the number of records that it stands for, and its live pages.
type State = (usize, Vec<PageId>);

pub(crate) struct Model {
    pub(crate) fixture: Fixture,
    /// Every record that may be in the log. The first `promised` must be.
    records: Vec<Vec<u8>>,
    promised: usize,
    /// The checkpoints that recovery may find: the last complete one, and any attempt since.
    checkpoints: Vec<State>,
    serial: u64,
}

impl Model {
    pub(crate) fn new(seed: u64) -> Self {
        let fixture = Fixture::blank(seed);
        let state = State::default();
        fixture.create(&borsh::to_vec(&state).unwrap()).unwrap();
        Self { fixture, records: Vec::new(), promised: 0, checkpoints: vec![state], serial: 0 }
    }

    /// Recovers, checks what is found, and then takes the steps.
    pub(crate) fn run(&mut self, steps: &[Step]) -> Result<(), Stop> {
        let mut opened = self.recover()?;
        let mut cut = (opened.log.cut(), self.records.len());
        for &step in steps {
            self.take(step, &mut opened, &mut cut)?;
        }
        Ok(())
    }

    /// As [`Model::run`], with a fault planned, which is then the only excuse for an error.
    pub(crate) fn run_into_fault(&mut self, steps: &[Step]) -> Result<(), Stop> {
        match self.run(steps) {
            Err(Stop::Store(store::Error::Io { .. })) if !self.fixture.disk.is_fault_pending() => {
                Ok(())
            }
            other => other,
        }
    }

    fn recover(&mut self) -> Result<Opened, Stop> {
        let recovery = self.fixture.recovery()?;
        let state: State = borsh::from_slice(recovery.state()).unwrap();
        require(self.checkpoints.contains(&state), "the checkpoint is stale")?;
        let (replayed, opened) = replay(recovery)?;
        let (checkpointed, live) = &state;
        let recovered = checkpointed + replayed.len();
        require(recovered >= self.promised, "a promised record is lost")?;
        require(self.records[*checkpointed..].starts_with(&replayed), "a record is wrong")?;
        for &id in live {
            require(
                opened.pages.read(id)?.is_some_and(|read| read == page(id)),
                "a page is wrong",
            )?;
        }
        // What recovery has shown is a promise too, since clients will see it.
        self.records.truncate(recovered);
        self.promised = recovered;
        self.checkpoints = vec![state];
        Ok(opened)
    }

    fn take(
        &mut self,
        step: Step,
        opened: &mut Opened,
        cut: &mut (Cut, usize),
    ) -> Result<(), Stop> {
        match step {
            Step::Append(length) => {
                self.serial += 1;
                let record = pattern(self.serial, length);
                self.records.push(record.clone());
                opened.log.append(|writer| writer.write_all(&record))?;
            }
            Step::Sync => {
                opened.log.sync()?;
                self.promised = self.records.len();
            }
            Step::MarkIdle => opened.log.mark_idle()?,
            Step::Cut => {
                self.take(Step::Sync, opened, cut)?;
                *cut = (opened.log.cut(), self.records.len());
            }
            Step::Checkpoint { added, dropped } => {
                let mut live = self.checkpoints[0].1.clone();
                live.drain(..dropped.min(live.len()));
                let mut checkpoint = opened.checkpointer.begin(cut.0);
                for index in 0..added {
                    self.serial += 1;
                    let id = PageId(self.serial);
                    checkpoint.write_page(index / 2, id, &page(id))?;
                    live.push(id);
                }
                let state = (cut.1, live);
                self.checkpoints.push(state.clone());
                checkpoint.commit(&borsh::to_vec(&state).unwrap(), &state.1)?;
                self.checkpoints = vec![state];
            }
            Step::PrepareSegment => opened.log.spares().prepare()?,
        }
        Ok(())
    }
}

fn page(id: PageId) -> Vec<u8> {
    pattern(id.0, (id.0 as usize * 4701) % 20_000)
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), Stop> {
    if holds { Ok(()) } else { Err(Stop::Broken(otherwise)) }
}
