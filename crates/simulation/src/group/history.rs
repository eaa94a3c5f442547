//! Holds each leader to what its predecessors acknowledged, and each of those to what it then held.

use std::collections::BTreeMap;

use engine::Lsn;

use super::GroupTally;
use crate::{
    Failure,
    ledger::{Ledger, Visible},
    machine::QUEUES,
};

#[derive(Default)]
pub(super) struct History {
    reigns: BTreeMap<u64, Reign>,
    pub(super) failure: Option<Failure>,
    pub(super) tally: GroupTally,
    /// The instance that last acknowledged anything.
    pub(super) serving: Option<String>,
}

/// One leader's time.
struct Reign {
    ledger: Ledger,
    acknowledged: Lsn,
    /// What the next leader found.
    left: Option<Visible>,
}

impl Reign {
    fn settle(&self, found: &Visible) -> Result<Ledger, Failure> {
        let mut ledger = self.ledger.clone();
        match ledger.settle(self.acknowledged, found) {
            Ok(()) => Ok(ledger),
            Err(promised) => Err(Failure::Wrong {
                found: format!("{found:?}"),
                promised: format!("{promised:?}"),
            }),
        }
    }
}

impl History {
    /// Gives the ledger of a new leader, unless what it `found` is wrong.
    pub(super) fn begin(&mut self, term: u64, found: Visible) -> Option<Ledger> {
        let ledger = match self.reigns.last_entry() {
            // It was paused as it began, and has been overtaken. It will commit nothing.
            Some(last) if *last.key() >= term => return None,
            Some(mut last) => {
                let settled = last.get().settle(&found);
                last.get_mut().left = Some(found);
                settled.map_err(|failure| self.failure.get_or_insert(failure)).ok()?
            }
            None => Ledger::new(&QUEUES),
        };
        self.reigns
            .insert(term, Reign { ledger: ledger.clone(), acknowledged: Lsn(0), left: None });
        self.tally.leaders += 1;
        Some(ledger)
    }

    /// Notes all that a leader may be about to commit.
    pub(super) fn propose(&mut self, term: u64, ledger: &Ledger) {
        self.reigns.entry(term).and_modify(|reign| reign.ledger = ledger.clone());
    }

    /// One that has a successor may acknowledge only what the successor found.
    pub(super) fn acknowledge(&mut self, term: u64, instance: &str, lsn: Lsn) {
        let reign = self.reigns.get_mut(&term).expect("it has begun");
        reign.acknowledged = lsn;
        self.tally.commits += 1;
        match reign.left.as_ref().map(|left| reign.settle(left)) {
            None => self.serving = Some(instance.to_owned()),
            Some(Ok(_)) => {}
            Some(Err(failure)) => _ = self.failure.get_or_insert(failure),
        }
    }
}
