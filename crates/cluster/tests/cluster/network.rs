//! Real repositories, joined by a network that loses, doubles and delays their letters.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use cluster::{
    Addressee, Body, Change, Declaration, LETTER_LIFE_MS, Letter, Owner, Receiver, Repository,
    Subject,
};
use fastrand::Rng;
use mqi::consts::*;
use objects::{Kind, Object};

const CLUSTER: &str = "SIM";
pub(crate) const HOUR: u64 = 3_600_000;
/// The first members are the full repositories.
pub(crate) const FULL: usize = 2;

pub(crate) struct Node {
    pub(crate) owner: Owner,
    pub(crate) repository: Repository,
    pub(crate) declaration: Declaration,
    pub(crate) disk: Vec<Change>,
    pub(crate) is_up: bool,
    /// How far its clock is ahead.
    skew_ms: u64,
}

struct Parcel {
    from: usize,
    to: usize,
    expires_at: u64,
    bytes: Vec<u8>,
}

pub(crate) struct Network {
    pub(crate) rng: Rng,
    pub(crate) now: u64,
    pub(crate) nodes: Vec<Node>,
    /// Whether letters are lost, doubled and overtaken.
    pub(crate) is_faulty: bool,
    pub(crate) letters: u64,
    /// By time of arrival.
    parcels: BTreeMap<(u64, u64), Parcel>,
    /// Those that wait for a member that is down.
    held: Vec<Parcel>,
}

fn number(name: &str) -> usize {
    name.trim_start_matches(|it: char| !it.is_ascii_digit()).parse().unwrap()
}

impl Network {
    /// Every member starts at once, knowing only a channel to one full repository.
    pub(crate) fn new(seed: u64, members: usize, is_faulty: bool) -> Self {
        let mut network = Self {
            rng: Rng::with_seed(seed),
            now: 1_800_000_000_000,
            nodes: Vec::new(),
            is_faulty,
            letters: 0,
            parcels: BTreeMap::new(),
            held: Vec::new(),
        };
        for index in 0..members {
            let owner = Owner { name: format!("QM{index}"), id: format!("QM{index}_1") };
            let contacts = BTreeSet::from([format!("TO.QM{}", (index + 1) % FULL)]);
            network.nodes.push(Node {
                repository: Repository::new(CLUSTER, owner.clone()),
                owner,
                declaration: Declaration { contacts, ..Declaration::default() },
                disk: Vec::new(),
                is_up: true,
                skew_ms: network.rng.u64(..600_000),
            });
        }
        (0..members).for_each(|index| network.define_channel(index, false));
        network
    }

    /// Makes a call on a member that is up, and does what its repository asks.
    pub(crate) fn call<T>(
        &mut self,
        index: usize,
        call: impl FnOnce(&mut Repository, u64) -> T,
    ) -> T {
        let node = &mut self.nodes[index];
        let result = call(&mut node.repository, self.now + node.skew_ms);
        let output = node.repository.take_output();
        node.disk.extend(output.changes);
        for (Addressee::Member(name) | Addressee::Contact(name), letter) in output.letters {
            let copies =
                if self.is_faulty { [0, 1, 1, 1, 1, 1, 1, 2][self.rng.usize(..8)] } else { 1 };
            for _ in 0..copies {
                let expires_at = self.now + LETTER_LIFE_MS;
                self.send(Parcel {
                    from: index,
                    to: number(&name),
                    expires_at,
                    bytes: letter.encode(),
                });
            }
        }
        result
    }

    fn send(&mut self, parcel: Parcel) {
        let delay_ms = if self.is_faulty { 1 << self.rng.u32(..17) } else { 5 };
        self.letters += 1;
        self.parcels.insert((self.now + delay_ms, self.letters), parcel);
    }

    pub(crate) fn declare(&mut self, index: usize, subject: Subject, body: Option<Body>) {
        let adverts = &mut self.nodes[index].declaration.adverts;
        match body {
            Some(body) => adverts.insert(subject, body),
            None => adverts.remove(&subject),
        };
        let declaration = self.nodes[index].declaration.clone();
        self.call(index, |repository, now| repository.declare(now, declaration));
    }

    pub(crate) fn define_channel(&mut self, index: usize, is_suspended: bool) {
        let channel = Arc::new(Object::new(Kind::ClusterReceiver, &format!("TO.QM{index}")));
        let subject = Subject::Channel(channel.name.clone());
        let receiver = Receiver { channel, is_repository: index < FULL, is_suspended };
        self.declare(index, subject, Some(Body::Receiver(receiver)));
    }

    /// With no rank, deletes it.
    pub(crate) fn define_queue(&mut self, index: usize, name: &str, rank: Option<i32>) {
        let queue = |rank| Object::new(Kind::LocalQueue, name).with(MQIA_CLWL_Q_RANK, rank);
        let body = rank.map(|rank| Body::Definition(Arc::new(queue(rank))));
        self.declare(index, Subject::Queue(name.to_owned()), body);
    }

    /// Starts a member from its disk.
    pub(crate) fn restart(&mut self, index: usize) {
        let node = &mut self.nodes[index];
        (node.repository, node.is_up) = (Repository::new(CLUSTER, node.owner.clone()), true);
        node.disk.iter().for_each(|change| node.repository.apply(change.clone()));
        let declaration = node.declaration.clone();
        self.call(index, |repository, now| repository.declare(now, declaration));
        std::mem::take(&mut self.held).into_iter().for_each(|parcel| self.send(parcel));
    }

    pub(crate) fn run_for(&mut self, ms: u64) {
        let end = self.now + ms;
        loop {
            let up = self.nodes.iter().enumerate().filter(|(_, node)| node.is_up);
            let ticks = up.map(|(at, node)| (node.repository.next_tick() - node.skew_ms, Some(at)));
            let arrival = self.parcels.keys().next().map(|&(time, _)| (time, None));
            let Some((time, ticker)) = ticks.chain(arrival).min().filter(|next| next.0 <= end)
            else {
                break;
            };
            self.now = self.now.max(time);
            match ticker {
                Some(index) => self.call(index, Repository::tick),
                None => self.deliver(),
            }
        }
        self.now = end;
    }

    fn deliver(&mut self) {
        let (_, parcel) = self.parcels.pop_first().unwrap();
        if parcel.expires_at < self.now {
            return;
        } else if !self.nodes[parcel.from].is_up || !self.nodes[parcel.to].is_up {
            return self.held.push(parcel);
        }
        let letter = Letter::decode(&parcel.bytes).unwrap();
        self.call(parcel.to, |repository, now| repository.receive(now, letter));
    }

    /// The members that one member believes to have a queue.
    pub(crate) fn hosts(&self, index: usize, queue: &str) -> Vec<usize> {
        let instances = self.nodes[index].repository.instances(queue);
        instances.map(|(member, _)| number(&member.owner.name)).collect()
    }

    /// The first thing that a member believes and is false, or should know and does not.
    pub(crate) fn disagreement(&self) -> Option<String> {
        let mut truth = BTreeMap::new();
        for node in &self.nodes {
            let said = node.declaration.adverts.iter();
            truth.extend(said.map(|(subject, body)| ((subject, &node.owner), body)));
        }
        for Node { repository, owner: me, .. } in &self.nodes {
            let mut held: BTreeMap<_, _> = (repository.adverts().filter(|it| it.is_live()))
                .map(|it| ((&it.key.subject, &it.key.owner), &it.body))
                .collect();
            let interests: BTreeSet<_> = held
                .extract_if(.., |(subject, _), _| matches!(subject, Subject::Interest(_)))
                .filter(|((_, owner), _)| *owner == me)
                .map(|((subject, _), _)| subject.clone())
                .collect();
            for (key, body) in &truth {
                let is_wanted = match key.0 {
                    Subject::Queue(name) if !repository.is_full() => {
                        interests.contains(&Subject::Interest(name.clone()))
                    }
                    _ => true,
                };
                if held.remove(key).map_or(is_wanted, |held| held != *body) {
                    return Some(format!("{} is wrong about {key:?}", me.name));
                }
            }
            if let Some(key) = held.keys().next() {
                return Some(format!("{} still holds {key:?}", me.name));
            }
        }
        None
    }
}
