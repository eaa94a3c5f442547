//! The ways to join runners to queue managers, under failures.

use std::collections::BTreeSet;

use crate::{
    fixture::{Manager, Runner, eventually},
    sandbox::Sandbox,
};

fn numbers(range: std::ops::Range<u32>) -> Vec<String> {
    range.map(|number| format!("{number:04}")).collect()
}

fn mover(name: &str, endpoint: &str, more: &str) -> String {
    format!(
        "[flows.{name}]\nfrom = {{ endpoint = '{endpoint}', queue = 'DEV.QUEUE.1' }}\nsteps = [{{ put = 'DEV.QUEUE.2' }}, {more}]\n"
    )
}

#[test]
fn one_runner_spans_two_local_queue_managers_and_a_remote_one() {
    let sandbox = Sandbox::new();
    let [one, two, mut three] =
        ["QMGR1", "QMGR2", "QMGR3"].map(|name| Manager::start(&sandbox, name));
    let text = [
        one.local_endpoint("one"),
        two.local_endpoint("two"),
        three.client_endpoint("three"),
        mover(
            "spread",
            "one",
            "{ put = 'DEV.QUEUE.3', endpoint = 'two' }, { put = 'DEV.QUEUE.3', endpoint = 'three' }",
        ),
        "backout = { threshold = 2, queue = 'DEV.QUEUE.3' }\n".into(),
        mover("bystander", "two", ""),
    ];
    let runner = Runner::start(&sandbox, &text.concat());
    let spread = |three: &Manager<'_>, texts: Vec<String>| {
        for (qm, queue) in [(&one, "DEV.QUEUE.2"), (&two, "DEV.QUEUE.3"), (three, "DEV.QUEUE.3")] {
            assert_eq!(qm.take_texts(queue, texts.len()), texts);
        }
    };
    one.put("DEV.QUEUE.1", numbers(0..10));
    spread(&three, numbers(0..10));

    three.kill();
    one.put("DEV.QUEUE.1", numbers(10..20));
    runner.await_state("spread", "waiting", "endpoint three is down");
    two.put("DEV.QUEUE.1", ["undisturbed"]);
    assert_eq!(two.take_texts("DEV.QUEUE.2", 1), ["undisturbed"]);
    assert_eq!(
        [one.depth("DEV.QUEUE.1"), one.depth("DEV.QUEUE.2"), two.depth("DEV.QUEUE.3")],
        [10, 0, 0]
    );
    three.restart();
    spread(&three, numbers(10..20));
}

#[test]
fn three_runners_share_a_queue_manager_and_stand_in_for_each_other() {
    let sandbox = Sandbox::new();
    let qm = Manager::start(&sandbox, "QMGR1");
    let endpoints = [qm.client_endpoint("qm"), qm.client_endpoint("qm"), qm.local_endpoint("qm")];
    let start = |(number, endpoint)| {
        let text = format!("{endpoint}{}instances = 2", mover("move", "qm", ""));
        Runner::start_with(&sandbox, &format!("node{number}.toml"), &text, &[])
    };
    let mut runners: Vec<_> = endpoints.iter().enumerate().map(start).collect();
    let mut sent = 0;
    for runner in &mut runners[..2] {
        eventually(|| {
            qm.put("DEV.QUEUE.1", numbers(sent..sent + 100));
            sent += 100;
            runner.count("move", "messages") > 0
        });
        runner.kill();
    }
    let moved: BTreeSet<_> = qm.take_texts("DEV.QUEUE.2", sent as usize).into_iter().collect();
    assert_eq!(moved, numbers(0..sent).into_iter().collect());
    assert_eq!([qm.depth("DEV.QUEUE.1"), qm.depth("DEV.QUEUE.2")], [0, 0]);
}

#[test]
fn each_runner_has_a_queue_manager_of_its_own_and_outlives_it() {
    let sandbox = Sandbox::new();
    let [one, two] = ["QMGR1", "QMGR2"].map(|name| Manager::start(&sandbox, name));
    for (endpoint, mut qm) in [(one.local_endpoint("qm"), one), (two.client_endpoint("qm"), two)] {
        let text = endpoint + "initial_connections = 3\n" + &mover("move", "qm", "");
        let runner = Runner::start_with(&sandbox, &format!("{}.toml", qm.name), &text, &[]);
        qm.put("DEV.QUEUE.1", numbers(0..200));
        eventually(|| runner.count("move", "messages") > 0);
        qm.kill();
        qm.restart();
        assert_eq!(qm.take_texts("DEV.QUEUE.2", 200), numbers(0..200));
        assert_eq!([qm.depth("DEV.QUEUE.1"), qm.depth("DEV.QUEUE.2")], [0, 0]);
        // A controlled end waits for every connection, the idle ones too.
        sandbox.run(&format!("endmqm {}", qm.name)).expect(0, "");
        eventually(|| sandbox.run(&format!("dspmq -m {}", qm.name)).stdout.contains("Ended"));
        runner.await_state("move", "waiting", "endpoint qm is down");
    }
}
