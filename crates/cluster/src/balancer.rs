//! Spreads the instances of each application evenly over the members of a uniform cluster.
//!
//! Each member tells the others how many instances it has. From the same numbers all make the same
//! plan, and each carries out its own part of it. A plan is made only from numbers that have
//! settled, since an instance that is on its way is counted nowhere.

use std::collections::{BTreeMap, BTreeSet};

use borsh::{BorshDeserialize, BorshSerialize};
use mqi::consts::*;

/// A census is sent this often, and whenever it changes.
const CENSUS_MS: u64 = 2_000;
/// A member that has been silent for this long is left out.
const SILENCE_MS: u64 = 7_000;
/// How long an application's numbers must stand still.
const CALM_MS: u64 = 1_000;
/// The same, if some of its instances have gone and may be about to come back.
const MISSING_MS: u64 = 5_000;
/// For less than this, an instance may be counted both where it is and where it was.
const ECHO_MS: u64 = 500;
/// One whose numbers never stand still is balanced this often.
const RESTLESS_MS: u64 = 15_000;
/// An instance that is back this soon after an order could not reach its target.
const BOUNCE_MS: u64 = 2_000;
/// It is then left alone for this long, and four times as long at each further failure.
const FIRST_BAR_MS: u64 = 5_000;
const BAR_MAX_MS: u64 = 3_600_000;
/// An instance that may never be interrupted gives way to another after this long.
const GIVE_WAY_MS: u64 = 10_000;
const APPLICATIONS_MAX: usize = 1_000;
const INSTANCES_MAX: u32 = 1_000_000;

/// The applications on one member.
#[derive(Clone, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Census {
    /// False if it is suspended, and so wants to be rid of them.
    pub accepts: bool,
    /// By application name.
    pub applications: BTreeMap<String, Headcount>,
}

/// The instances of one application on one member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Headcount {
    /// All of them.
    pub instances: u32,
    /// Those that can be moved, now or when their work is done.
    pub movable: u32,
}

/// The connections of an application that have one connection tag, and so move together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Instance {
    /// Tells it from the others, and stays the same when it moves.
    pub tag: Vec<u8>,
    /// The application's name.
    pub application: String,
    /// When it came to this member.
    pub connected_at: u64,
    /// The `MQIMMREASON_*` that keeps it from moving now.
    pub hindrance: i32,
    /// How long its work may keep it from moving. `None` is for ever.
    pub patience_ms: Option<u64>,
}

/// Tells an instance to move at its next quiet moment. An order lapses unless the next round repeats it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    /// The instance's application.
    pub application: String,
    /// Its tag.
    pub tag: Vec<u8>,
    /// The member to go to.
    pub target: String,
    /// Whether its time is up, so that it goes at once.
    pub is_forced: bool,
}

/// What a member must do after a round.
#[derive(Debug, Default)]
pub struct Round {
    /// To send to every other member.
    pub census: Option<Census>,
    /// For its own instances.
    pub orders: Vec<Order>,
}

/// One member's share of an application.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Load {
    /// The member's name.
    pub member: String,
    /// Whether it takes instances.
    pub accepts: bool,
    /// What it has.
    pub count: Headcount,
}

/// One member's part in balancing.
#[derive(Debug, Default)]
pub struct Balancer {
    /// The latest census of each member that is taking part, this one included, and its time.
    censuses: BTreeMap<String, (Census, u64)>,
    watches: BTreeMap<String, Watch>,
    /// By application and tag.
    histories: BTreeMap<(String, Vec<u8>), History>,
}

/// How an application's numbers have been changing.
#[derive(Debug)]
struct Watch {
    loads: Vec<Load>,
    changed_at: u64,
    planned_at: u64,
    /// The most instances that it has had since the last plan.
    peak: u32,
}

/// The orders that an instance has had.
#[derive(Clone, Copy, Debug, Default)]
struct History {
    /// When the first and the latest of the present ones were given.
    ordered: Option<(u64, u64)>,
    failures: u32,
    barred_until: u64,
}

impl Census {
    pub(crate) fn is_valid(&self) -> bool {
        self.applications.len() <= APPLICATIONS_MAX
            && self.applications.iter().all(|(name, count)| {
                name.chars().count() <= MQ_APPL_NAME_LENGTH as usize
                    && count.movable <= count.instances
                    && count.instances <= INSTANCES_MAX
            })
    }
}

impl Instance {
    fn can_ever_move(&self) -> bool {
        [MQIMMREASON_NONE, MQIMMREASON_IN_TRANSACTION, MQIMMREASON_AWAITS_REPLY]
            .contains(&self.hindrance)
    }

    fn key(&self) -> (String, Vec<u8>) {
        (self.application.clone(), self.tag.clone())
    }
}

impl Load {
    /// The moves that would leave no two members more than one apart, as indices from and to.
    pub fn plan(loads: &[Self]) -> Vec<(usize, usize)> {
        let (mut counts, mut moves): (Vec<_>, _) =
            (loads.iter().map(|load| load.count).collect(), Vec::new());
        loop {
            let all = 0..loads.len();
            let from = (all.clone().filter(|&at| counts[at].movable > 0))
                .max_by_key(|&at| (!loads[at].accepts, counts[at].instances));
            let to = all.filter(|&at| loads[at].accepts).min_by_key(|&at| counts[at].instances);
            let Some((from, to)) = from.zip(to) else { return moves };
            if loads[from].accepts && counts[from].instances <= counts[to].instances + 1 {
                return moves;
            }
            counts[from].instances -= 1;
            counts[from].movable -= 1;
            counts[to].instances += 1;
            moves.push((from, to));
        }
    }

    /// Each one's `MQBALSTATE_*`.
    pub fn states(loads: &[Self]) -> Vec<i32> {
        let total: u32 = loads.iter().map(|load| load.count.instances).sum();
        let takers = loads.iter().filter(|load| load.accepts).count().max(1) as u32;
        let state = |load: &Self| {
            let (least, most) =
                if load.accepts { (total / takers, total.div_ceil(takers)) } else { (0, 0) };
            match load.count.instances {
                count if count < least => MQBALSTATE_LOW,
                count if count > most => MQBALSTATE_HIGH,
                _ => MQBALSTATE_OK,
            }
        };
        loads.iter().map(state).collect()
    }
}

impl Balancer {
    /// Takes in another member's census.
    pub fn hear(&mut self, now: u64, member: &str, census: Census) {
        self.censuses.insert(member.to_owned(), (census, now));
    }

    /// Leaves out a member that is known to be down, without waiting for its silence.
    pub fn leave_out(&mut self, member: &str) {
        self.censuses.remove(member);
    }

    /// The applications that any member has.
    pub fn applications(&self) -> BTreeSet<&String> {
        self.censuses.values().flat_map(|(census, _)| census.applications.keys()).collect()
    }

    /// The shares of the members that are taking part, in order of name.
    pub fn loads(&self, application: &str) -> Vec<Load> {
        let load = |(member, (census, _)): (&String, &(Census, u64))| Load {
            member: member.clone(),
            accepts: census.accepts,
            count: census.applications.get(application).copied().unwrap_or_default(),
        };
        self.censuses.iter().map(load).collect()
    }

    /// How often an instance has failed to move, and until when it is left alone for that.
    pub fn failures(&self, instance: &Instance) -> (u32, u64) {
        let history = self.histories.get(&instance.key()).copied().unwrap_or_default();
        (history.failures, history.barred_until)
    }

    /// Forgets who was told to move and who failed to, as when the clock has been set back.
    pub fn forget_orders(&mut self) {
        self.histories.clear();
    }

    /// Looks at the instances on this member, whose name is `me`. Call it a few times a second.
    pub fn round(&mut self, now: u64, me: &str, accepts: bool, instances: &[Instance]) -> Round {
        self.censuses.retain(|_, (_, heard_at)| now.abs_diff(*heard_at) < SILENCE_MS);
        self.note_failures(now, instances);
        let census = self.count(now, accepts, instances);
        let is_due = (self.censuses.get(me))
            .is_none_or(|(last, at)| *last != census || now.abs_diff(*at) >= CENSUS_MS);
        if is_due {
            self.hear(now, me, census.clone());
        }
        self.watches.retain(|name, _| census.applications.contains_key(name));
        let mut orders = Vec::new();
        for application in census.applications.keys() {
            let loads = self.loads(application);
            if self.has_settled(now, application, &loads) {
                let own =
                    Load::plan(&loads).into_iter().filter(|&(from, _)| loads[from].member == me);
                let targets: Vec<_> = own.map(|(_, to)| loads[to].member.as_str()).collect();
                let candidates = instances.iter().filter(|it| it.application == *application);
                orders.extend(self.give_orders(now, candidates.collect(), &targets));
            }
        }
        Round { census: is_due.then_some(census), orders }
    }

    fn note_failures(&mut self, now: u64, instances: &[Instance]) {
        let mut histories = std::mem::take(&mut self.histories);
        for instance in instances {
            let Some(mut history) = histories.remove(&instance.key()) else { continue };
            if let Some((_, last)) =
                history.ordered.take_if(|(first, _)| instance.connected_at >= *first)
                && instance.connected_at < last + BOUNCE_MS
            {
                let bar_ms = FIRST_BAR_MS << (2 * history.failures.min(10));
                history.barred_until = now + bar_ms.min(BAR_MAX_MS);
                history.failures += 1;
            }
            self.histories.insert(instance.key(), history);
        }
        histories.retain(|_, gone| gone.ordered.is_some_and(|(_, last)| now < last + MISSING_MS));
        self.histories.append(&mut histories);
    }

    /// Whether an instance can be moved, now or when its work is done.
    pub fn is_movable(&self, now: u64, instance: &Instance) -> bool {
        instance.can_ever_move() && self.failures(instance).1 <= now
    }

    fn count(&self, now: u64, accepts: bool, instances: &[Instance]) -> Census {
        let mut applications = BTreeMap::<_, Headcount>::new();
        for instance in instances.iter().filter(|it| it.hindrance != MQIMMREASON_MOVING) {
            let count = applications.entry(instance.application.clone()).or_default();
            count.instances += 1;
            count.movable += u32::from(self.is_movable(now, instance));
        }
        while applications.len() > APPLICATIONS_MAX {
            applications.pop_last();
        }
        Census { accepts, applications }
    }

    fn has_settled(&mut self, now: u64, application: &str, loads: &[Load]) -> bool {
        let total = loads.iter().map(|load| load.count.instances).sum();
        let new = || Watch { loads: Vec::new(), changed_at: now, planned_at: now, peak: 0 };
        let watch = self.watches.entry(application.to_owned()).or_insert_with(new);
        if watch.loads != loads {
            (watch.loads, watch.changed_at) = (loads.to_vec(), now);
        }
        if now.abs_diff(watch.changed_at) >= ECHO_MS {
            watch.peak = watch.peak.max(total);
        }
        let wait_ms = if total < watch.peak { MISSING_MS } else { CALM_MS };
        let has_settled = now.abs_diff(watch.changed_at) >= wait_ms
            || now.abs_diff(watch.planned_at) >= RESTLESS_MS;
        if has_settled {
            (watch.planned_at, watch.peak) = (now, total);
        }
        has_settled
    }

    /// Prefers those that already have an order, and then those that could go at once.
    fn give_orders(
        &mut self,
        now: u64,
        mut instances: Vec<&Instance>,
        targets: &[&str],
    ) -> Vec<Order> {
        instances.retain(|instance| self.is_movable(now, instance));
        instances.sort_by_cached_key(|instance| {
            let ordered = self.histories.get(&instance.key()).and_then(|history| history.ordered);
            let place = match ordered {
                Some((first, _)) if instance.patience_ms.is_none() && now > first + GIVE_WAY_MS => {
                    2
                }
                Some(_) => 0,
                None => 1,
            };
            (
                place,
                instance.hindrance != MQIMMREASON_NONE,
                std::cmp::Reverse(instance.connected_at),
            )
        });
        let mut orders = Vec::new();
        for (index, instance) in instances.into_iter().enumerate() {
            let Some(&target) = targets.get(index) else {
                self.histories.entry(instance.key()).and_modify(|history| history.ordered = None);
                continue;
            };
            let history = self.histories.entry(instance.key()).or_default();
            let first = history.ordered.map_or(now, |(first, _)| first);
            history.ordered = Some((first, now));
            orders.push(Order {
                application: instance.application.clone(),
                tag: instance.tag.clone(),
                target: target.to_owned(),
                is_forced: instance.patience_ms.is_some_and(|patience| now >= first + patience),
            });
        }
        orders
    }
}
