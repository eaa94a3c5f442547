//! `quaymaster bench`, for moments: what it reports, and what it leaves alone and behind.

use std::{
    io::{BufRead, BufReader, Read},
    process::Child,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::sandbox::{Ran, Sandbox};

/// Long enough for a message even on a busy machine.
const BRIEFLY: &str = "--warmup 0 --seconds 1";

fn own_queues(sandbox: &Sandbox) -> Vec<String> {
    let listing = sandbox.mqsc("DISPLAY QLOCAL(QUAYMASTER.BENCH.*)").stdout;
    let names = listing.split("QUEUE(").skip(1).map(|rest| rest.split(')').next().unwrap());
    names.map(str::to_owned).collect()
}

/// Starts a long load, has `disturb` end it, and returns what it then says.
fn disturbed(sandbox: &Sandbox, flags: &str, disturb: impl FnOnce(&Child)) -> Ran {
    let flags = format!("bench --persistent --senders 2 --warmup 0 --seconds 120 {flags}");
    let mut child = sandbox.command(&flags).spawn().unwrap();
    let (mut output, mut stderr) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    output.read_line(&mut stderr).unwrap();
    assert!(stderr.starts_with("Measuring"), "{stderr}");
    disturb(&child);
    output.read_to_string(&mut stderr).unwrap();
    Ran { stderr, ..child.wait_with_output().unwrap().into() }
}

#[test]
fn each_workload_reports_and_leaves_nothing_behind() {
    let sandbox = Sandbox::running();
    let mut loads = Vec::new();
    for workload in ["request-reply", "one-way", "put-get"] {
        for kind in ["--size 12", "--persistent"] {
            let flags = "--senders 2 --queues 3 --idle 1 --rate 40 --json";
            let flags = format!("bench --workload {workload} {kind} {flags} {BRIEFLY}");
            loads.push((workload, sandbox.command(&flags).spawn().unwrap()));
        }
    }
    for (workload, load) in loads {
        let ran = Ran::from(load.wait_with_output().unwrap()).expect(0, "");
        let result: Value = ran.stdout.parse().unwrap();
        let [median, longest] = ["p50", "max"].map(|at| result["latency_us"][at].as_u64().unwrap());
        assert_eq!(result["workload"], workload);
        assert!((1..=40).contains(&result["count"].as_u64().unwrap()), "{result}");
        assert!(0 < median && median <= longest, "{result}");
    }
    assert_eq!(own_queues(&sandbox), [""; 0]);
}

#[test]
fn a_client_needs_rights_on_the_model_alone() {
    let (server, client) = (Sandbox::new(), Sandbox::new());
    let dev = server.dev(&[]);
    let run = |flags: &str| {
        let mut command = client.command(&format!("bench -c {BRIEFLY} {flags}"));
        Ran::of(command.env("MQSERVER", format!("DEV.APP.SVRCONN/TCP/{}", dev.address)))
    };
    run("--senders 1").expect(1, "DSP, INQ and PUT on the model queue SYSTEM.JMS.TEMPQ.MODEL");
    run("--model DEV.APP.MODEL.QUEUE").expect(1, "the attribute SHARE");
    run("--model DEV.APP.MODEL.QUEUE --queues 8").expect(0, "trips a second");
    run("--size 5000000").expect(1, "Raise MAXMSGL at both of its ends");
    run("--persistent --model DEV.APP.MODEL.QUEUE").expect(1, "DEFTYPE(PERMDYN)");

    let script = "ALTER QMODEL(DEV.APP.MODEL.QUEUE) DEFTYPE(PERMDYN) SHARE
                  ALTER CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN) MAXINST(5)";
    server.mqsc(script).expect(0, "");
    run("--persistent --model DEV.APP.MODEL.QUEUE").expect(1, "17 connections. See MAXINST");
    assert_eq!(own_queues(&server), [""; 0]);
}

#[test]
fn a_limit_is_named_and_a_real_queue_is_left_alone() {
    let sandbox = Sandbox::running();
    sandbox.run("put Q precious").expect(0, "");
    sandbox.run("bench --model Q").expect(1, "Q is not a model queue");
    sandbox.run("get --all Q").prints("precious\n");

    let script = "DEFINE QMODEL(SMALL) DEFTYPE(PERMDYN) SHARE MAXMSGL(100)\nALTER QMGR MAXHANDS(8)";
    sandbox.mqsc(script).expect(0, "");
    sandbox.run("bench --model NONE").expect(1, "Name a model queue");
    sandbox.run("bench --model SMALL").expect(1, "Raise the MAXMSGL of SMALL");
    sandbox.run("bench --model SMALL --queues 5").expect(1, "MAXHANDS to 10");
    sandbox.run("bench --queues 4 --receivers 3").expect(1, "at least --queues");
    assert_eq!(own_queues(&sandbox), [""; 0]);
}

#[test]
fn permanent_queues_go_after_an_interruption_or_a_wrong_message() {
    let sandbox = Sandbox::running();
    let interrupt = |child: &Child| kill_process(Pid::from_child(child), Signal::INT).unwrap();
    disturbed(&sandbox, "--workload request-reply", interrupt).expect(1, "interrupted");
    assert_eq!(own_queues(&sandbox), [""; 0]);

    let intrude = |_: &Child| _ = sandbox.run(&format!("put {} hello", own_queues(&sandbox)[0]));
    disturbed(&sandbox, "--workload one-way --rate 20", intrude).expect(1, "did not send");
    assert_eq!(own_queues(&sandbox), [""; 0]);
}
