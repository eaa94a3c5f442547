//! The steps of the workload algorithm, in their order.

use cluster::{Candidate, Preferences, Workload};
use mqi::{Reason, consts::*};
use objects::{Kind, Object};

/// A channel to the member that its first letter names. `L` is this queue manager.
struct Way {
    channel: Object,
    queue: Object,
    state: i32,
    is_suspended: bool,
}

const ANY: Preferences = Preferences { prefers_local: false, channels_max: usize::MAX };
const LOCAL: Preferences = Preferences { prefers_local: true, ..ANY };

fn way(name: &str) -> Way {
    let (channel, queue) =
        (Object::new(Kind::ClusterReceiver, name), Object::new(Kind::LocalQueue, "Q"));
    Way { channel, queue, state: MQCHS_RUNNING, is_suspended: false }
}

impl Way {
    fn with(mut self, id: i32, value: i32) -> Self {
        let is_queues = self.queue.kind.attribute(id).is_some();
        if is_queues { &mut self.queue } else { &mut self.channel }.set(id, value);
        self
    }

    fn in_state(self, state: i32) -> Self {
        Self { state, ..self }
    }
}

fn send(
    workload: &mut Workload,
    name: &str,
    ways: &[Way],
    preferences: Preferences,
) -> Result<String, Reason> {
    let candidates = ways.iter().map(|way| Candidate {
        member: &way.channel.name[..1],
        is_local: way.channel.name == "L",
        is_suspended: way.is_suspended,
        channel: &way.channel,
        state: way.state,
        queue: Some(&way.queue),
    });
    let shortlist = workload.shortlist(name, candidates.collect(), preferences)?;
    workload.note_use(name, &shortlist);
    Ok(shortlist[0].channel.name.clone())
}

#[track_caller]
fn check(ways: &[Way], preferences: Preferences, expected: &str) {
    let mut workload = Workload::default();
    let taken = expected.split(' ').map(|_| send(&mut workload, "Q", ways, preferences).unwrap());
    assert_eq!(taken.collect::<Vec<_>>().join(" "), expected);
}

#[test]
fn each_step_narrows_the_choice() {
    let down = |name| way(name).in_state(MQCHS_RETRYING);
    let suspended = |name| Way { is_suspended: true, ..way(name) };
    check(&[way("A"), way("B").in_state(MQCHS_INACTIVE), way("C")], ANY, "A B C A B C");
    check(&[way("A"), way("L")], LOCAL, "L L");
    check(&[way("A"), way("L")], ANY, "A L A L");
    check(&[way("A"), way("L").with(MQIA_INHIBIT_PUT, MQQA_PUT_INHIBITED)], LOCAL, "A A");
    check(&[way("L"), down("B").with(MQIA_CLWL_Q_RANK, 1)], LOCAL, "B B");
    check(
        &[way("A").with(MQIA_CLWL_Q_RANK, 9), way("B").with(MQIACH_CLWL_CHANNEL_RANK, 1)],
        ANY,
        "B B",
    );
    check(&[suspended("A"), down("B")], ANY, "B B");
    check(&[suspended("A"), suspended("B")], ANY, "A B");
    check(&[down("A"), way("B").in_state(MQCHS_STOPPED)], ANY, "A A");
    check(&[way("A1"), way("A2").with(MQIACH_NETWORK_PRIORITY, 1), way("B")], ANY, "A2 B A2 B");
    check(&[way("A"), way("B").with(MQIA_CLWL_Q_PRIORITY, 1)], ANY, "B B");
    check(&[way("A"), down("B").with(MQIACH_CLWL_CHANNEL_PRIORITY, 9)], ANY, "A A");
    check(&[way("A"), way("B"), way("C")], Preferences { channels_max: 2, ..ANY }, "A B A B A");
}

#[test]
fn a_name_with_no_instance_that_takes_puts_is_refused() {
    let inhibited = [way("A").with(MQIA_INHIBIT_PUT, MQQA_PUT_INHIBITED)];
    let refusal = |ways| send(&mut Workload::default(), "Q", ways, ANY).unwrap_err();
    assert_eq!(refusal(&inhibited), Reason::CLUSTER_PUT_INHIBITED);
    assert_eq!(refusal(&[]), Reason::NO_DESTINATIONS_AVAILABLE);
}

#[test]
fn weights_share_out_the_messages() {
    let weighing = |name, weight| way(name).with(MQIACH_CLWL_CHANNEL_WEIGHT, weight);
    let (mut workload, ways) = (Workload::default(), [weighing("A", 20), weighing("B", 80)]);
    let to_a = (0..1000).filter(|_| send(&mut workload, "Q", &ways, ANY).unwrap() == "A");
    assert_eq!(to_a.count(), 200);
}

#[test]
fn each_queue_alternates_and_a_member_that_returns_gets_only_its_share() {
    let (mut workload, ways) = (Workload::default(), [way("A"), way("B")]);
    let mut put = |name, ways| send(&mut workload, name, ways, ANY).unwrap();
    assert_eq!(["Q", "R", "Q", "R"].map(|name| put(name, &ways[..])), ["A", "A", "B", "B"]);
    (0..100).for_each(|_| _ = put("Q", &ways[..1]));
    let after: Vec<_> = (0..10).map(|_| put("Q", &ways[..])).collect();
    assert!((5..=6).contains(&after.iter().filter(|name| *name == "B").count()), "{after:?}");
}
