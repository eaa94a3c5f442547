//! The Rust client in the uniform cluster of `dev --cluster`.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
    thread,
};

use client::{
    Event, Get, Outgoing, Reconnect, Settings,
    discovery::{Configuration, Location},
    raw::Balancing,
};
use mqi::{OpenOptions, Reason, consts::*};

use crate::{
    sandbox::Sandbox,
    server::{Events, PATIENCE, QUEUE, eventually, fails, open, texts},
};

/// Its members end when it is dropped.
struct Cluster {
    process: Child,
    sandbox: Sandbox,
}

impl Cluster {
    fn start() -> Self {
        let sandbox = Sandbox::new();
        (1..=2).for_each(|number| {
            _ = sandbox.run(&format!("crtmqm -lf 256 QM{number}")).expect(0, "")
        });
        let mut command = sandbox.command("dev --cluster 2 --listen 127.0.0.1:0");
        let mut cluster =
            Self { process: command.stderr(Stdio::inherit()).spawn().unwrap(), sandbox };
        let mut lines = BufReader::new(cluster.process.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().starts_with("Connect to *DEVCLUSTER")));
        thread::spawn(|| lines.count());
        cluster
    }

    fn settings(&self, queue_manager: &str, application: &str) -> Settings {
        let table = Some(Location::File(self.sandbox.path("data/ccdt.json")));
        let settings = Settings::discover(Configuration { table, ..Configuration::default() });
        settings.queue_manager(queue_manager).application_name(application)
    }

    fn mqsc(&self, member: &str, command: &str) -> String {
        self.sandbox.feed(&format!("runmqsc -e {member}"), command).stdout
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// One that cannot move stays on QM1 beside it, so it is the one that must go.
fn movable(
    cluster: &Cluster,
    name: &str,
    timeout: i32,
) -> (Settings, Events, client::blocking::Connection) {
    let fixed = cluster.settings("QM1", name).connect_blocking().unwrap();
    let settings = cluster.settings("QM1", name).reconnect(Reconnect::Enabled);
    let (settings, events) =
        Events::of(settings.balancing(Balancing { timeout, ..Balancing::default() }));
    (settings, events, fixed)
}

fn is_moving(event: &Event) -> bool {
    matches!(event, Event::Moving { .. })
}

#[test]
fn a_move_suits_the_work_that_is_under_way() {
    let cluster = Cluster::start();
    thread::scope(|scope| {
        scope.spawn(|| an_idle_get_goes_on_waiting(&cluster));
        scope.spawn(|| puts_go_on_and_none_is_lost(&cluster));
        scope.spawn(|| a_transaction_that_outstays_its_time_is_backed_out(&cluster));
        scope.spawn(|| a_bound_handle_is_refused(&cluster));
    });
}

fn an_idle_get_goes_on_waiting(cluster: &Cluster) {
    let (settings, events, _fixed) = movable(cluster, "idle", MQBNO_TIMEOUT_NEVER);
    let mut connection = settings.connect_blocking().unwrap();
    let queue = open(&mut connection, QUEUE);
    let waiter = thread::spawn(move || connection.receive(&queue, &Get::within(PATIENCE)).unwrap());
    events.await_one(
        |event| matches!(event, Event::Reconnected { queue_manager } if queue_manager == "QM2"),
    );
    cluster.sandbox.run(&format!("put -m QM2 {QUEUE} there")).expect(0, "");
    assert_eq!(waiter.join().unwrap().unwrap().text().unwrap(), "there");
    assert!(cluster.mqsc("QM1", "DISPLAY APSTATUS('idle') TYPE(QMGR)").contains("QMNAME(QM2)"));
}

fn puts_go_on_and_none_is_lost(cluster: &Cluster) {
    let (settings, events, _fixed) = movable(cluster, "producer", MQBNO_TIMEOUT_NEVER);
    let (mut connection, mut sent) = (settings.connect_blocking().unwrap(), Vec::new());
    eventually(|| {
        let has_moved = events.so_far().iter().any(is_moving);
        sent.push(sent.len().to_string());
        connection
            .send_to("DEV.QUEUE.2", &Outgoing::text(&sent[sent.len() - 1]).persistent(true))
            .unwrap();
        has_moved
    });
    let arrived = ["QM1", "QM2"].map(|member| {
        let mut reader = cluster.settings(member, "reader").connect_blocking().unwrap();
        let queue = open(&mut reader, "DEV.QUEUE.2");
        texts(&mut reader, &queue)
    });
    assert!(!arrived[1].is_empty());
    assert_eq!(arrived.concat(), sent);
}

fn a_transaction_that_outstays_its_time_is_backed_out(cluster: &Cluster) {
    let (settings, events, fixed) = movable(cluster, "slow", 1);
    drop(fixed);
    cluster.sandbox.run("put -m QM1 DEV.QUEUE.3 work").expect(0, "");
    let mut connection = settings.connect_blocking().unwrap();
    let queue = open(&mut connection, "DEV.QUEUE.3");
    let mut transaction = connection.transaction();
    transaction.receive(&queue, &Get::default()).unwrap().unwrap();
    let _fixed = cluster.settings("QM1", "slow").connect_blocking().unwrap();

    let event = events.await_one(is_moving);
    assert!(matches!(event, Event::Moving { is_backed_out: true, .. }), "{event:?}");
    fails(transaction.commit(), Reason::BACKED_OUT, "moved");
    eventually(|| {
        cluster.mqsc("QM1", "DISPLAY QLOCAL(DEV.QUEUE.3) CURDEPTH").contains("CURDEPTH(1)")
    });
}

fn a_bound_handle_is_refused(cluster: &Cluster) {
    let settings = cluster.settings("*DEVCLUSTER", "bound").reconnect(Reconnect::Enabled);
    let options = OpenOptions::OUTPUT | OpenOptions::BIND_ON_OPEN;
    fails(
        settings.connect_blocking().unwrap().open("DEV.CLUSTER.QUEUE", options),
        Reason::RECONNECT_INCOMPATIBLE,
        "",
    );
}
