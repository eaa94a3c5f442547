//! IBM's cluster workload algorithm: which of the ways to a name the next message takes.

use std::collections::BTreeMap;

use mqi::{Reason, consts::*};
use objects::Object;

const USUAL_WEIGHT: i32 = 50;
/// Divided by a channel's weight, this is what each use costs it.
const COST: u64 = 1 << 20;

/// An instance of a queue or of a queue manager alias, or a member itself, and one channel to it.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    /// The member's name.
    pub member: &'a str,
    /// Whether that is this queue manager.
    pub is_local: bool,
    /// Whether it is suspended.
    pub is_suspended: bool,
    /// Its cluster-receiver.
    pub channel: &'a Object,
    /// The `MQCHS_*` of the sender to that.
    pub state: i32,
    /// `None` if the message is for the member itself.
    pub queue: Option<&'a Object>,
}

/// What the sending queue manager's own attributes say.
#[derive(Clone, Copy, Debug)]
pub struct Preferences {
    /// CLWLUSEQ(LOCAL).
    pub prefers_local: bool,
    /// CLWLMRUC.
    pub channels_max: usize,
}

/// Remembers whose turn it is.
#[derive(Debug, Default)]
pub struct Workload {
    /// By name while all weights are the usual one, and otherwise under no name.
    rotas: BTreeMap<String, Rota>,
    uses: u64,
}

#[derive(Debug, Default)]
struct Rota {
    turns: BTreeMap<String, Turn>,
    /// The cost that the last winner had. A channel that has been away starts from here, or it
    /// would take everything until it had caught up.
    floor: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    cost: u64,
    last_use: u64,
}

impl Candidate<'_> {
    /// Whether its channel has failed or been stopped.
    pub fn is_down(&self) -> bool {
        self.health() < 2
    }

    fn health(&self) -> i32 {
        match self.state {
            MQCHS_RUNNING | MQCHS_INACTIVE => 3,
            MQCHS_BINDING | MQCHS_INITIALIZING | MQCHS_STARTING | MQCHS_STOPPING => 2,
            MQCHS_RETRYING => 1,
            _ => 0,
        }
    }

    fn of_queue(&self, id: i32) -> i32 {
        self.queue.map_or(0, |queue| queue.int(id))
    }

    fn weight(&self) -> i32 {
        self.channel.int(MQIACH_CLWL_CHANNEL_WEIGHT).max(1)
    }
}

impl Workload {
    /// The candidates for `name` that take turns, with the one whose turn it is first.
    pub fn shortlist<'a>(
        &self,
        name: &str,
        mut all: Vec<Candidate<'a>>,
        preferences: Preferences,
    ) -> Result<Vec<Candidate<'a>>, Reason> {
        if all.is_empty() {
            return Err(Reason::NO_DESTINATIONS_AVAILABLE);
        }
        keep_best(&mut all, |it| {
            (it.channel.int(MQIACH_CLWL_CHANNEL_RANK), it.of_queue(MQIA_CLWL_Q_RANK))
        });
        all.retain(|it| it.of_queue(MQIA_INHIBIT_PUT) != MQQA_PUT_INHIBITED);
        if all.is_empty() {
            return Err(Reason::CLUSTER_PUT_INHIBITED);
        }
        keep_best(&mut all, |it| {
            (it.is_local && preferences.prefers_local, !it.is_suspended, it.health())
        });
        let mut best = BTreeMap::<_, i32>::new();
        let network = |it: &Candidate| it.channel.int(MQIACH_NETWORK_PRIORITY);
        for candidate in &all {
            let highest = best.entry(candidate.member).or_default();
            *highest = network(candidate).max(*highest);
        }
        all.retain(|it| network(it) == best[it.member]);
        keep_best(&mut all, |it| {
            (it.channel.int(MQIACH_CLWL_CHANNEL_PRIORITY), it.of_queue(MQIA_CLWL_Q_PRIORITY))
        });
        let rota = self.rotas.get(rota_name(name, &all));
        let turn =
            |it: &Candidate| rota.map(|rota| rota.turn(&it.channel.name)).unwrap_or_default();
        all.sort_by_key(|it| std::cmp::Reverse(turn(it).last_use));
        all.truncate(preferences.channels_max.max(1));
        all.sort_by_key(turn);
        Ok(all)
    }

    /// Counts a message as sent to the first of a shortlist.
    pub fn note_use(&mut self, name: &str, shortlist: &[Candidate]) {
        let Some(chosen) = shortlist.first() else { return };
        self.uses += 1;
        let rota = self.rotas.entry(rota_name(name, shortlist).to_owned()).or_default();
        rota.floor = rota.turn(&chosen.channel.name).cost;
        let turn = Turn { cost: rota.floor + COST / chosen.weight() as u64, last_use: self.uses };
        rota.turns.insert(chosen.channel.name.clone(), turn);
    }
}

impl Rota {
    fn turn(&self, channel: &str) -> Turn {
        let turn = self.turns.get(channel).copied().unwrap_or_default();
        Turn { cost: turn.cost.max(self.floor), ..turn }
    }
}

fn rota_name<'a>(name: &'a str, candidates: &[Candidate]) -> &'a str {
    if candidates.iter().all(|it| it.weight() == USUAL_WEIGHT) { name } else { "" }
}

fn keep_best<'a, M: Ord>(all: &mut Vec<Candidate<'a>>, merit: impl Fn(&Candidate<'a>) -> M) {
    if let Some(best) = all.iter().map(&merit).max() {
        all.retain(|candidate| merit(candidate) == best);
    }
}
