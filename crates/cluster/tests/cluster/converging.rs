//! Whatever becomes of members and their letters, all end up knowing the truth.
//!
//! `CLUSTER_SEEDS` and `CLUSTER_MEMBERS` make the random runs longer and larger.

use cluster::{ANSWER_MS, Answer, Body, Content, Letter, QUESTION_LIFE_MS, Subject, Unreadable};

use crate::network::{FULL, HOUR, Network};

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |text| text.parse().unwrap())
}

fn settled(members: usize) -> Network {
    let mut network = Network::new(1, members, false);
    network.run_for(1_000);
    network
}

fn answer(network: &mut Network, index: usize, name: &str) -> Answer {
    network.call(index, |repository, now| repository.answer(now, name))
}

fn ask(network: &mut Network, index: usize, name: &str) {
    network.call(index, |repository, now| repository.ask(now, name));
}

fn do_something(network: &mut Network) {
    let (index, number) = (network.rng.usize(..network.nodes.len()), network.rng.u8(..8));
    // The full repositories get more than their share of trouble.
    let index = if network.rng.u8(..5) == 0 { index % FULL } else { index };
    let (name, toss) = (format!("Q{number}"), network.rng.bool());
    match network.rng.u8(..16) {
        _ if !network.nodes[index].is_up => network.restart(index),
        0..=3 => network.define_queue(index, &name, Some(number.into())),
        4..=5 => network.define_queue(index, &name, None),
        6..=8 => ask(network, index, &name),
        9 => network.define_channel(index, toss),
        10..=11 => {
            let subject = Subject::Subscription { topic: name, by_characters: false };
            network.declare(index, subject, toss.then_some(Body::Present));
        }
        12..=13 => network.nodes[index].is_up = false,
        14 => network.call(index, |repository, now| repository.refresh(now, toss || index < FULL)),
        _ => {
            let kept = network.rng.usize(..=network.nodes[index].disk.len());
            network.nodes[index].disk.truncate(kept);
            network.restart(index);
        }
    }
}

fn converges(seed: u64, members: usize) {
    let mut network = Network::new(seed, members, true);
    for _ in 0..100 {
        do_something(&mut network);
        let pause_ms = 1 << network.rng.u32(..16);
        network.run_for(pause_ms);
    }
    network.is_faulty = false;
    for index in 0..members {
        if !network.nodes[index].is_up {
            network.restart(index);
        }
    }
    network.run_for(HOUR + HOUR / 4);
    assert_eq!(network.disagreement(), None, "with seed {seed} and {members} members");
}

#[test]
fn fifty_members_that_start_together_soon_know_each_other() {
    let mut network = Network::new(1, 50, false);
    (0..50).for_each(|index| network.define_queue(index, &format!("Q{}", index % 10), Some(0)));
    let mut elapsed_ms = 0;
    while network.disagreement().is_some() {
        network.run_for(5);
        elapsed_ms += 5;
        assert!(elapsed_ms < 1_000, "{:?}", network.disagreement());
    }
    println!("50 members agreed after {} hops and {} letters", elapsed_ms / 5, network.letters);
}

#[test]
fn fifty_members_converge_after_faults() {
    (0..setting("CLUSTER_SEEDS", 1))
        .for_each(|seed| converges(seed, setting("CLUSTER_MEMBERS", 50) as usize));
}

#[test]
fn small_clusters_converge_after_faults() {
    (0..20 * setting("CLUSTER_SEEDS", 1)).for_each(|seed| converges(seed, 3 + seed as usize % 4));
}

#[test]
fn a_partial_repository_learns_of_a_queue_on_demand_and_then_follows_it() {
    let mut network = settled(5);
    network.define_queue(3, "Q", Some(0));
    network.run_for(1_000);
    assert!(network.hosts(2, "Q").is_empty());
    assert_eq!(answer(&mut network, 2, "Q"), Answer::Unknown);

    ask(&mut network, 2, "Q");
    ask(&mut network, 2, "NONE");
    assert_eq!(answer(&mut network, 2, "NONE"), Answer::Awaited);
    network.run_for(20);
    assert_eq!((network.hosts(2, "Q"), answer(&mut network, 2, "NONE")), (vec![3], Answer::Absent));

    network.define_queue(4, "Q", Some(0));
    network.define_queue(3, "Q", None);
    network.run_for(20);
    assert_eq!(network.hosts(2, "Q"), [4]);
}

#[test]
fn made_up_names_cost_only_so_many_records_and_letters_and_real_ones_are_still_learnt() {
    let mut network = settled(4);
    network.define_queue(3, "Q", Some(0));
    network.run_for(1_000);
    let stored = |network: &Network| [0, 2].map(|index| network.nodes[index].disk.len());
    let before = stored(&network);

    (0..5_000).for_each(|number| ask(&mut network, 2, &format!("NONE{number}")));
    let letters = network.letters;
    ask(&mut network, 2, "Q");
    assert_eq!((answer(&mut network, 2, "Q"), network.letters), (Answer::Unknown, letters));
    network.run_for(20);
    assert_eq!(answer(&mut network, 2, "NONE4999"), Answer::Absent);
    assert_eq!(stored(&network), before.map(|records| records + 1_000));

    // Nobody would tell of a queue that was defined since, so that answer is soon forgotten.
    network.run_for(QUESTION_LIFE_MS);
    assert_eq!(answer(&mut network, 2, "NONE4999"), Answer::Unknown);
    ask(&mut network, 2, "Q");
    network.run_for(20);
    network.define_queue(0, "Q", Some(0));
    network.run_for(20);
    assert_eq!((network.hosts(2, "Q"), network.disagreement()), (vec![0, 3], None));
}

#[test]
fn with_the_full_repositories_down_a_member_keeps_what_it_knows_across_a_restart() {
    let mut network = settled(4);
    network.define_queue(3, "Q", Some(0));
    ask(&mut network, 2, "Q");
    network.run_for(1_000);
    (0..FULL).for_each(|index| network.nodes[index].is_up = false);
    network.run_for(100 * HOUR);
    network.restart(2);
    assert_eq!(network.hosts(2, "Q"), [3]);

    ask(&mut network, 2, "NEW");
    network.run_for(ANSWER_MS);
    assert_eq!(answer(&mut network, 2, "NEW"), Answer::Unknown);
}

#[test]
fn a_member_that_was_away_for_weeks_does_not_bring_back_a_deleted_queue() {
    let mut network = settled(4);
    network.define_queue(3, "Q", Some(0));
    ask(&mut network, 2, "Q");
    network.run_for(1_000);
    network.nodes[2].is_up = false;
    network.define_queue(3, "Q", None);
    network.run_for(72 * HOUR);
    network.restart(2);
    network.run_for(1_000);
    assert_eq!(network.disagreement(), None);
}

#[test]
fn a_refresh_forgets_only_what_is_not_confirmed_and_keeps_working_meanwhile() {
    let mut network = settled(4);
    network.define_queue(3, "Q", Some(0));
    ask(&mut network, 2, "Q");
    network.run_for(1_000);
    let held = network.nodes[2].repository.adverts().find(|it| it.definition().is_some());
    let mut stray = held.unwrap().clone();
    stray.key.owner = network.nodes[1].owner.clone();
    network.nodes[2].repository.apply(cluster::Change::Keep(stray));

    network.call(2, |repository, now| repository.refresh(now, true));
    assert_eq!(network.hosts(2, "Q"), [1, 3]);
    network.run_for(1_000);
    assert_eq!((network.hosts(2, "Q"), network.disagreement()), (vec![3], None));
}

#[test]
fn a_removed_member_stays_out_until_it_is_refreshed() {
    let mut network = settled(4);
    network.define_queue(3, "Q", Some(0));
    ask(&mut network, 2, "Q");
    network.run_for(1_000);
    assert!(network.call(0, |it, now| it.remove(now, |owner| owner.name == "QM3", true)));
    network.restart(3);
    network.run_for(3 * HOUR);
    assert!((0..3).all(|index| network.nodes[index].repository.member("QM3").is_none()));

    network.call(3, |repository, now| repository.refresh(now, true));
    ask(&mut network, 2, "Q");
    network.run_for(1_000);
    assert_eq!(network.hosts(2, "Q"), [3]);
}

#[test]
fn a_queue_manager_made_again_under_its_name_replaces_the_old_one() {
    let mut network = settled(4);
    network.define_queue(3, "OLD", Some(0));
    network.run_for(1_000);
    let node = &mut network.nodes[3];
    node.declaration.adverts.remove(&Subject::Queue("OLD".into()));
    (node.owner.id, node.disk) = ("QM3_2".into(), Vec::new());
    network.restart(3);
    network.run_for(1_000);
    assert_eq!(network.nodes[2].repository.member("QM3").unwrap().owner.id, "QM3_2");
    assert!(network.hosts(0, "OLD").is_empty());
}

#[test]
fn a_damaged_letter_is_refused_or_harmless() {
    let mut network = settled(3);
    network.define_queue(0, "Q", Some(1));
    let adverts = network.nodes[0].repository.adverts().cloned().collect();
    let from = network.nodes[0].owner.clone();
    let bytes =
        Letter { cluster: "SIM".into(), from, adverts, content: Content::Greeting }.encode();
    assert_eq!(Letter::decode(&bytes[1..]), Err(Unreadable::Foreign));
    for _ in 0..2_000 {
        let mut damaged = bytes.clone();
        damaged[network.rng.usize(..bytes.len())] = network.rng.u8(..);
        if let Ok(letter) = Letter::decode(&damaged) {
            let mut repository = cluster::Repository::new("SIM", network.nodes[1].owner.clone());
            repository.declare(network.now, network.nodes[1].declaration.clone());
            repository.receive(network.now, letter);
        }
    }
}
