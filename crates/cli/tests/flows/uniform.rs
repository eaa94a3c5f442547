//! Flows in the uniform cluster of `dev --cluster`, while it moves their connections.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
    thread,
};

use crate::{
    connections::Gate,
    fixture::{Runner, eventually},
    sandbox::Sandbox,
};

const MEMBERS: [&str; 3] = ["QM1", "QM2", "QM3"];
const ENDPOINT: &str = "[endpoints.shop]\nccdt = 'data/ccdt.json'\nqueue_manager = '*DEVCLUSTER'\nreconnect = 'enabled'\n";

/// Its members end with the sandbox.
struct Cluster<'a> {
    sandbox: &'a Sandbox,
    process: Child,
}

impl<'a> Cluster<'a> {
    fn start(sandbox: &'a Sandbox) -> Self {
        for member in MEMBERS {
            sandbox.run(&format!("crtmqm -lf 256 {member}")).expect(0, "created");
        }
        let mut command =
            sandbox.command("dev --cluster 3 --listen 127.0.0.1:0 --web off --metrics off");
        let mut cluster = Self { sandbox, process: command.stderr(Stdio::null()).spawn().unwrap() };
        let mut lines = BufReader::new(cluster.process.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().starts_with("Connect to")));
        thread::spawn(|| lines.count());
        cluster
    }

    fn put(&self, member: &str, queue: &str, texts: &[String]) {
        self.sandbox.feed(&format!("amqsput {queue} {member}"), texts.join("\n")).expect(0, "");
    }

    /// Takes what is now on this queue at every member, and gives the count so far.
    fn collect(&self, queue: &str, texts: &mut Vec<String>) -> usize {
        for member in MEMBERS {
            let got = self.sandbox.run(&format!("get -m {member} {queue} --all"));
            texts.extend(got.stdout.lines().map(str::to_owned));
        }
        texts.len()
    }

    fn command(&self, member: &str, verb: &str) {
        let command = format!("{verb} QMGR CLUSTER(DEVCLUSTER)");
        self.sandbox.feed(&format!("runmqsc -e {member}"), command).expect(0, "");
    }
}

impl Drop for Cluster<'_> {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

#[test]
fn every_message_is_moved_once_while_the_cluster_rebalances() {
    let sandbox = Sandbox::new();
    let (cluster, gate) = (Cluster::start(&sandbox), Gate::new());
    sandbox.write("mqclient.ini", "ApplicationDefaults:\n   BalanceTimeout=Immediate\n");
    let flow = format!(
        "[flows.move]\nfrom = {{ endpoint = 'shop', queue = 'DEV.QUEUE.1' }}\ninstances = 3\n\
         steps = [{{ put = 'DEV.QUEUE.2' }}, {{ route = [{{ when = 'slow IS NOT NULL', steps = [{}] }}, {{ steps = [] }}] }}]",
        gate.step()
    );
    let runner = Runner::start_with(
        &sandbox,
        "flows.toml",
        &(ENDPOINT.to_owned() + &flow),
        &[("MQCLNTCF", "mqclient.ini")],
    );
    let (mut sent, mut moved) = (Vec::new(), Vec::new());
    let mut load = |round: &str| {
        for member in MEMBERS {
            let texts: Vec<_> =
                (0..30).map(|number| format!("{round} {member} {number}")).collect();
            cluster.put(member, "DEV.QUEUE.1", &texts);
            sent.extend(texts);
        }
    };
    // No member is emptied unless an instance comes to it.
    load("first");
    eventually(|| cluster.collect("DEV.QUEUE.2", &mut moved) >= 90);

    // This one is in its unit of work when its member sends every instance away.
    sandbox.run("put -m QM3 DEV.QUEUE.1 slow --property slow=yes").expect(0, "");
    gate.await_request();
    let (moves, rollbacks) =
        (runner.count("shop", "reconnections"), runner.count("move", "rollbacks"));
    cluster.command("QM3", "SUSPEND");
    load("second");
    eventually(|| sandbox.run("browse -m QM3 DEV.QUEUE.1").stdout.contains("slow"));
    eventually(|| runner.count("shop", "reconnections") > moves);
    gate.open();
    eventually(|| runner.count("move", "rollbacks") > rollbacks);

    cluster.command("QM3", "RESUME");
    sent.push("slow".into());
    eventually(|| cluster.collect("DEV.QUEUE.2", &mut moved) >= sent.len());
    runner.command("stop").expect(0, "stopped");
    cluster.collect("DEV.QUEUE.2", &mut moved);
    cluster.collect("DEV.QUEUE.1", &mut moved);
    sent.sort();
    moved.sort();
    assert_eq!(moved, sent);
    assert_eq!(runner.count("shop", "failures"), 0, "a move is no failure");
}
