//! A replicated queue manager, with a data root for each instance.

use std::{
    fs,
    io::{BufRead, BufReader},
    process,
    sync::atomic::{AtomicU8, Ordering},
};

use client::Get;
use mqi::{GetOptions, OpenOptions};
use rustix::process::{Pid, Signal, kill_process};

use crate::{
    application::{Application, eventually, text},
    sandbox::Sandbox,
};

const FOLDER: &str = "data/qmgrs/QM1";
const KEY: &str = "data/qmgrs/QM1/replication.pem";
const INI: &str = "data/qmgrs/QM1/qm.ini";

pub(crate) struct Group {
    pub(crate) machines: Vec<Sandbox>,
    stanzas: String,
    key: String,
}

/// A loopback address that no other test has, so that its ports are free.
pub(crate) fn own_address() -> String {
    static NEXT: AtomicU8 = AtomicU8::new(1);
    let [low, high, ..] = process::id().to_le_bytes();
    format!("127.{}.{low}.{}", high | 1, NEXT.fetch_add(1, Ordering::Relaxed))
}

impl Group {
    /// Configured as the manual says, and not started.
    fn new() -> Self {
        let group = Self::on((0..3).map(|_| Sandbox::new()).collect());
        (0..3).for_each(|index| group.create(index));
        group
    }

    /// Starts instances that exist, but have no key and no addresses.
    pub(crate) fn revive(machines: Vec<Sandbox>) -> Self {
        let group = Self::on(machines);
        (0..3).for_each(|index| group.configure(index));
        (0..3).for_each(|index| group.start(index));
        group
    }

    fn on(machines: Vec<Sandbox>) -> Self {
        let host = own_address();
        let stanza =
            |n| format!("NativeHAInstance:\n Name=node{n}\n ReplicationAddress={host}(941{n})\n");
        machines[0].run("ha keys").expect(0, "replication.pem");
        let key = machines[0].read("replication.pem");
        Self { key, stanzas: (0..3).map(stanza).collect(), machines }
    }

    /// With a queue Q.
    fn running() -> Self {
        let group = Self::new();
        (0..3).for_each(|index| group.start(index));
        group.machines[group.whole()]
            .mqsc("DEFINE QLOCAL(Q) MAXMSGL(9000000)")
            .expect(0, "AMQ8006I");
        group
    }

    fn create(&self, index: usize) {
        let machine = &self.machines[index];
        machine.run(&format!("crtmqm -lf 64 -lr node{index} QM1")).expect(0, "created");
        self.configure(index);
    }

    fn configure(&self, index: usize) {
        let machine = &self.machines[index];
        machine.write(INI, machine.read(INI) + &self.stanzas);
        machine.write(KEY, &self.key);
    }

    fn start(&self, index: usize) {
        self.machines[index].run("strmqm QM1").expect(94, "replica");
    }

    /// Waits for an active instance whose status has `text`.
    fn active_with(&self, text: &str) -> usize {
        let is_active = |machine: &Sandbox| {
            let status = machine.run("dspmq -o status -o nativeha").stdout;
            status.contains("STATUS(Running) ROLE(Active)") && status.contains(text)
        };
        let mut active = None;
        eventually(|| {
            active = self.machines.iter().position(is_active);
            active.is_some()
        });
        active.unwrap()
    }

    fn active(&self) -> usize {
        self.active_with("")
    }

    /// Waits until all are in sync, and gives the active instance.
    fn whole(&self) -> usize {
        self.active_with("QUORUM(3/3)")
    }

    pub(crate) fn log(&self, index: usize) -> String {
        self.machines[index].read("data/qmgrs/QM1/errors/AMQERR01.LOG")
    }

    /// Makes it the active instance, and gives the messages of its Q.
    pub(crate) fn messages_at(&self, index: usize) -> Vec<Vec<u8>> {
        eventually(|| {
            let active = self.whole();
            if active != index {
                self.machines[active].run(&format!("ha switch --to node{index}"));
            }
            active == index
        });
        Application::of(&self.machines[index])
            .browse("Q")
            .into_iter()
            .map(|(_, data)| data)
            .collect()
    }

    /// Enough for several checkpoints.
    fn fill(&self) -> Vec<Vec<u8>> {
        let bodies: Vec<_> = (0..40).map(|number| format!("{number:30000}")).collect();
        let mut application = Application::of(&self.machines[self.active()]);
        bodies.chunks(4).for_each(|some| application.put("Q", some.iter().map(|body| text(body))));
        bodies.into_iter().map(String::into_bytes).collect()
    }
}

#[test]
fn messages_definitions_rights_subscriptions_and_the_id_survive_a_kill_and_a_rolling_restart() {
    let group = Group::running();
    let (first, machines) = (group.whole(), &group.machines);
    let definitions = "DEFINE SUB(S) TOPICSTR('news') DEST(Q)
        SET AUTHREC PROFILE(Q) OBJTYPE(QUEUE) PRINCIPAL('alice') AUTHADD(PUT)
        ALTER QMGR MAXMSGL(9000000)";
    machines[first].mqsc(definitions).expect(0, "");
    let (mut bodies, large) = (group.fill(), "large".repeat(1_000_000));
    Application::of(&machines[first]).put("Q", [text(&large)]);
    bodies.push(large.into());
    let inquiry = "DISPLAY QMGR QMID\nDISPLAY SUB(S) SUBID\nDISPLAY AUTHREC PROFILE(Q)";
    let before = machines[first].mqsc(inquiry).expect(0, "alice").stdout;

    let replica = &machines[(first + 1) % 3];
    replica.run("dspmq").expect(0, "STATUS(Replica)");
    replica.feed("put Q", "no").expect(1, "not the active instance");
    replica.run("endmqm -s QM1").expect(77, "not the active instance");
    let line = format!(" INSTANCE(node{first}) ROLE(Active) REPLADDR(127.");
    eventually(|| replica.run("dspmq -o nativeha -x").stdout.contains(&line));

    machines[first].run("endmqm -p QM1").expect(0, "ended");
    let second = group.active_with("QUORUM(2/3)");
    assert_eq!(machines[second].mqsc(inquiry).stdout, before);
    machines[second].run("endmqm -s QM1").expect(77, "only 1 of 3");
    group.start(first);

    for (index, machine) in machines.iter().enumerate() {
        let flag = if group.whole() == index { "-s -i" } else { "-x" };
        eventually(|| machine.run(&format!("endmqm {flag} QM1")).code == Some(0));
        machine.run("verify QM1").expect(0, "");
        group.start(index);
    }
    let active = group.whole();
    let [gone, last] = [1, 2].map(|step| (active + step) % 3);
    machines[gone].run("endmqm QM1").expect(0, "ended");
    machines[last].run("endmqm -x QM1").expect(90, "only 1 of 3");
    group.start(gone);
    assert!(group.messages_at(first) == bodies);
}

#[test]
fn a_wiped_instance_and_a_damaged_one_are_rebuilt() {
    let group = Group::running();
    let (bodies, active) = (group.fill(), group.whole());
    let (wiped, damaged) = ((active + 1) % 3, (active + 2) % 3);
    group.machines[wiped].run("endmqm -i QM1").expect(0, "ended");
    group.machines[wiped].run("dltmqm QM1").expect(0, "deleted");
    group.create(wiped);
    group.start(wiped);
    eventually(|| group.log(wiped).contains("AMQ3209I"));
    assert!(group.messages_at(wiped) == bodies);

    group.whole();
    let machine = &group.machines[damaged];
    machine.run("endmqm -i QM1").expect(0, "ended");
    machine.write("data/qmgrs/QM1/checkpoint", "not a checkpoint");
    fs::remove_dir_all(machine.path("data/qmgrs/QM1/errors")).unwrap();
    group.start(damaged);
    eventually(|| group.log(damaged).contains("AMQ3209I"));
    assert!(group.log(damaged).contains("checkpoint, offset"));
    eventually(|| !machine.list(FOLDER).contains(&"checkpoint.damaged".into()));
    assert!(group.messages_at(damaged) == bodies);
}

#[test]
fn a_backup_of_one_instance_founds_a_new_group() {
    let group = Group::running();
    let (bodies, active) = (group.fill(), group.active());
    let machine = &group.machines[active];
    machine.run("backup QM1 copy").expect(0, "verified");
    machine.run("dmpmqlog -m QM1").expect(0, "");
    group.machines.iter().for_each(|machine| _ = machine.run("endmqm -p QM1").expect(0, "ended"));
    machine.write(INI, machine.read(INI).replace("NativeHA", "Unused"));
    machine.run("strmqm QM1").expect(71, "replicated instance");

    group.machines.iter().for_each(|machine| _ = machine.run("dltmqm QM1").expect(0, "deleted"));
    machine.run("restore copy").expect(0, "restored");
    machine.write(KEY, &group.key);
    (0..3).filter(|&index| index != active).for_each(|index| group.create(index));
    (0..3).for_each(|index| group.start(index));
    assert!(group.messages_at((active + 1) % 3) == bodies);
}

#[test]
fn an_instance_with_another_key_is_refused() {
    let group = Group::new();
    let stranger = &group.machines[2];
    fs::remove_file(stranger.path(KEY)).unwrap();
    stranger.run("strmqm QM1").expect(71, "quaymaster ha keys");
    stranger.run(&format!("ha keys {KEY}")).expect(0, "Made");
    stranger.run(&format!("ha keys {KEY}")).expect(1, "exists");
    (0..3).for_each(|index| group.start(index));
    eventually(|| [0, 2].iter().all(|&index| group.log(index).contains("same key file")));
    group.machines[0]
        .run("dspmq -o nativeha")
        .expect(0, "ROLE(Unknown) INSTANCE(node0) INSYNC(no) QUORUM(0/3)");
}

#[test]
fn stanzas_that_cannot_be_honoured_stop_the_start() {
    let group = Group::new();
    let (machine, ini) = (&group.machines[0], group.machines[0].read(INI));
    for (changed, complaint) in [
        (ini.replace("node2", "node1"), "same name"),
        (ini.replacen("node0", "node7", 1), "this instance's Name=node7"),
        (ini.replace("(9412)", "(9412),other(1)"), "one address"),
        (ini.clone() + "NativeHAInstance:\nName=d\nReplicationAddress=d", "3 or 5"),
        (ini.clone() + "NativeHALocalInstance:\nHeartbeatTimeout=7", "from 500"),
        (ini.clone() + "NativeHARecoveryGroup:\nGroupName=far", "between groups"),
    ] {
        machine.write(INI, changed);
        machine.run("strmqm QM1").expect(71, complaint);
    }
    machine.write(INI, ini + "NativeHALocalInstance:\nCipherSpec=NULL");
    machine.run("strmqm -x QM1").expect(71, "leave out -x");
    machine.run("strmqm QM1").expect(94, "always uses TLS 1.3");
}

#[test]
fn dev_runs_a_group_on_one_machine() {
    let sandbox = Sandbox::new();
    let mut dev = sandbox
        .command("dev --web off --metrics off --replicas 3 --listen 127.0.0.1:0")
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(dev.stdout.take().unwrap()).lines().map(Result::unwrap);
    let list = lines.find(|line| line.contains("connection name list"));
    let on = |number, command: &str| format!("--data data/replicas/{number} {command}");
    let outcome = std::panic::catch_unwind(|| {
        assert_eq!(list.unwrap().matches("127.0.0.1(").count(), 3);
        sandbox.feed(&on(1, "put DEV.QUEUE.1"), "hello").expect(0, "");
        eventually(|| sandbox.run(&on(1, "ha switch --to instance3")).code == Some(0));
        eventually(|| sandbox.run(&on(3, "browse DEV.QUEUE.1")).stdout.contains("hello"));
    });
    kill_process(Pid::from_child(&dev), Signal::INT).unwrap();
    lines.for_each(drop);
    assert!(dev.wait().unwrap().success() && outcome.is_ok());
    (1..=3).for_each(|number| _ = sandbox.run(&on(number, "dspmq")).expect(0, "STATUS(Ended"));
}

#[test]
fn a_sender_channel_delivers_exactly_once_across_a_fail_over() {
    const COUNT: usize = 1500;
    let (group, source, host) = (Group::running(), Sandbox::new(), own_address());
    source.run("crtmqm -lf 256 SOURCE").expect(0, "created");
    source.run("strmqm SOURCE").expect(0, "started");
    let first = &group.machines[group.whole()];
    let receiving = format!(
        "DEFINE LISTENER(L) TRPTYPE(TCP) IPADDR('{host}') PORT(1414) CONTROL(QMGR)
        START LISTENER(L)
        DEFINE CHANNEL(TO.QM1) CHLTYPE(RCVR)
        ALTER QMGR CHLAUTH(DISABLED)"
    );
    first.mqsc(&receiving).expect(0, "");
    let sending = format!(
        "DEFINE QLOCAL(QM1) USAGE(XMITQ)
        DEFINE QREMOTE(R) RNAME(Q) RQMNAME(QM1)
        DEFINE CHANNEL(TO.QM1) CHLTYPE(SDR) CONNAME('{host}(1414)') XMITQ(QM1) BATCHSZ(2) SHORTTMR(1) SHORTRTY(999)"
    );
    source.mqsc(&sending).expect(0, "");
    let bodies: Vec<_> = (0..COUNT).map(|number| number.to_string()).collect();
    Application::at(source.path("data/qmgrs/SOURCE"))
        .put("R", bodies.iter().map(|body| text(body)));

    let (process, mut watcher) = (first.server_process(), Application::of(first));
    source.mqsc("START CHANNEL(TO.QM1)").expect(0, "");
    let queue = watcher.0.open("Q", OpenOptions::BROWSE).unwrap();
    let next = Get { options: GetOptions::BROWSE_NEXT, ..Get::default() };
    (0..10).for_each(|_| eventually(|| watcher.0.get(&queue, &next).unwrap().is_some()));
    kill_process(process, Signal::KILL).unwrap();
    let is_drained = || source.mqsc("DISPLAY QLOCAL(QM1) CURDEPTH").stdout.contains("CURDEPTH(0)");
    assert!(!is_drained(), "the kill came too late");

    let second = &group.machines[group.active_with("QUORUM(2/3)")];
    let mut arrived = Vec::new();
    eventually(|| {
        is_drained() && {
            arrived = Application::of(second).browse("Q");
            arrived.len() >= COUNT
        }
    });
    assert!(arrived.iter().map(|(_, data)| &data[..]).eq(bodies.iter().map(String::as_bytes)));
}
