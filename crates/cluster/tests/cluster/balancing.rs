//! Real balancers, with instances that take a while to move.

use cluster::{Balancer, Instance};
use fastrand::Rng;
use mqi::consts::*;

const ROUND_MS: u64 = 250;

struct Placed {
    instance: Instance,
    member: usize,
    /// Whether its channel table lacks the members' own names, so that it comes straight back.
    is_lost: bool,
}

struct Cluster {
    rng: Rng,
    now: u64,
    /// `None` for a member that is down.
    balancers: Vec<Option<Balancer>>,
    suspended: Option<usize>,
    all: Vec<Placed>,
    moves: usize,
}

impl Cluster {
    fn new(seed: u64, members: usize, instances: u8) -> Self {
        let instance =
            |tag| Instance { tag: vec![tag], patience_ms: Some(10_000), ..Instance::default() };
        Self {
            rng: Rng::with_seed(seed),
            now: 1_000_000,
            balancers: (0..members).map(|_| Some(Balancer::default())).collect(),
            suspended: None,
            all: (0..instances)
                .map(|tag| Placed { instance: instance(tag), member: 0, is_lost: false })
                .collect(),
            moves: 0,
        }
    }

    fn run_for(&mut self, seconds: u64) -> Vec<usize> {
        for _ in 0..seconds * 1000 / ROUND_MS {
            self.now += ROUND_MS;
            (0..self.balancers.len()).for_each(|member| self.round(member));
        }
        (0..self.balancers.len()).map(|member| self.on(member).len()).collect()
    }

    fn on(&self, member: usize) -> Vec<Instance> {
        let here = |it: &&Placed| it.member == member && it.instance.connected_at <= self.now;
        self.all.iter().filter(here).map(|it| it.instance.clone()).collect()
    }

    fn round(&mut self, member: usize) {
        let (instances, name) = (self.on(member), member.to_string());
        let Some(balancer) = &mut self.balancers[member] else { return };
        let round = balancer.round(self.now, &name, self.suspended != Some(member), &instances);
        if let Some(census) = round.census {
            let all = self.balancers.iter_mut().flatten();
            all.for_each(|other| other.hear(self.now, &name, census.clone()));
        }
        for order in round.orders {
            let (placed, target) =
                (&mut self.all[usize::from(order.tag[0])], order.target.parse().unwrap());
            if placed.instance.hindrance == MQIMMREASON_NONE || order.is_forced {
                let arrives =
                    !placed.is_lost && self.balancers.get(target).is_some_and(Option::is_some);
                placed.member = if arrives { target } else { 0 };
                placed.instance.connected_at = self.now + self.rng.u64(1..1_500);
                self.moves += 1;
            }
        }
    }

    /// Its instances fall back to the first member, and the others see their channels to it fail.
    fn stop(&mut self, member: usize) {
        self.balancers[member] = None;
        self.balancers.iter_mut().flatten().for_each(|other| other.leave_out(&member.to_string()));
        for placed in self.all.iter_mut().filter(|it| it.member == member) {
            (placed.member, placed.instance.connected_at) = (0, self.now + self.rng.u64(1..1_500));
        }
    }
}

#[test]
fn instances_spread_with_no_needless_move_as_members_go_and_come() {
    for seed in 0..50 {
        let mut cluster = Cluster::new(seed, 3, 12);
        assert_eq!((cluster.run_for(5), cluster.moves), (vec![4, 4, 4], 8), "seed {seed}");
        cluster.stop(2);
        assert_eq!((cluster.run_for(10), cluster.moves), (vec![6, 6, 0], 10), "seed {seed}");
        cluster.balancers[2] = Some(Balancer::default());
        assert_eq!((cluster.run_for(60), cluster.moves), (vec![4, 4, 4], 14), "seed {seed}");
    }
}

#[test]
fn fixed_instances_count_but_stay() {
    let mut cluster = Cluster::new(1, 3, 9);
    cluster.all[..5]
        .iter_mut()
        .for_each(|it| it.instance.hindrance = MQIMMREASON_NOT_RECONNECTABLE);
    assert_eq!(cluster.run_for(30), [5, 2, 2]);
}

#[test]
fn a_transaction_delays_a_move_until_its_time_is_up() {
    for (patience_ms, later) in [(Some(10_000), [1, 1]), (None, [2, 0])] {
        let mut cluster = Cluster::new(1, 2, 2);
        for Placed { instance, .. } in &mut cluster.all {
            (instance.hindrance, instance.patience_ms) = (MQIMMREASON_IN_TRANSACTION, patience_ms);
        }
        assert_eq!(cluster.run_for(10), [2, 0]);
        assert_eq!(cluster.run_for(5), later);
    }
}

#[test]
fn a_suspended_member_is_emptied() {
    let mut cluster = Cluster::new(1, 3, 6);
    cluster.suspended = Some(0);
    assert_eq!(cluster.run_for(10), [0, 3, 3]);
}

#[test]
fn an_instance_that_cannot_find_its_target_is_soon_left_alone() {
    let mut cluster = Cluster::new(1, 2, 2);
    cluster.all.iter_mut().for_each(|placed| placed.is_lost = true);
    cluster.run_for(600);
    assert!(cluster.moves <= 10, "{} moves", cluster.moves);
}
