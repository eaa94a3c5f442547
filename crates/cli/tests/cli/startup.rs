//! What a start reads, and the ways to listen and to end.

use std::{
    io::{BufRead, BufReader},
    net::TcpStream,
    process::Child,
    time::Instant,
};

use crate::{
    application::{Application, eventually},
    sandbox::{Ran, Sandbox, busy_port},
};

const QM_INI: &str = "data/qmgrs/QM1/qm.ini";

fn is_open(port: u16) -> bool {
    TcpStream::connect(("127.0.0.1", port)).is_ok()
}

fn listen(sandbox: &Sandbox, port: u16) -> Child {
    let mut child =
        sandbox.command(&format!("runmqlsr -t TCP -i 127.0.0.1 -p {port} -m QM1")).spawn().unwrap();
    let line = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(line, format!("Listening on 127.0.0.1:{port}"));
    child
}

#[test]
fn automatic_configuration_is_applied_at_every_start_in_name_order() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "etc/20.mqsc",
        "ALTER QLOCAL(+QMNAME+.Q) DESCR('+AUTOCL+_+QMNAME+ +SITE+ +TIER+ 1+1+X+')\nNONSENSE",
    );
    sandbox.write("etc/10.mqsc", "DEFINE QLOCAL(+QMNAME+.Q) REPLACE");
    sandbox.write(
        "etc/a.ini",
        "AutoCluster:\n ClusterName=UNI\nVariables:\n TIER=low\nLog:\n LogPath=/elsewhere",
    );
    sandbox.write("etc/b.ini", "Variables:\n TIER=high");
    sandbox.write("etc/notes.txt", "neither");
    sandbox.run("crtmqm -ic missing QM1").expect(36, "missing");
    sandbox.run("crtmqm -lf 64 -ic etc -ii etc -iv SITE=north QM1").expect(0, "");
    sandbox.run("strmqm QM1").expect(0, "20.mqsc:2: ").expect(0, "LogPath in");
    sandbox.mqsc("DISPLAY QLOCAL(QM1.Q) DESCR").expect(0, "DESCR(UNI_QM1 north high 1+1+X+)");
    assert!(sandbox.read("data/qmgrs/QM1/errors/AMQERR01.LOG").contains("20.mqsc:2: "));

    sandbox.run("endmqm -i QM1").expect(0, "");
    sandbox.write("etc/b.ini", "");
    sandbox.run("strmqm QM1").expect(0, "");
    sandbox.mqsc("DISPLAY QLOCAL(QM1.Q) DESCR").expect(0, "north low");
}

#[test]
fn a_stanza_that_protects_is_refused_or_warned_of() {
    let sandbox = Sandbox::new();
    sandbox.run("crtmqm -lf 64 QM1").expect(0, "");
    let plain = sandbox.read(QM_INI);
    for (stanza, code, said) in [
        ("ApiExitLocal:\nModule=audit", 71, "ApiExitLocal stanza"),
        ("ServiceComponent:\nModule=mine", 71, "modules are not loaded"),
        ("NativeHAInstance:\nName=a", 71, "no ReplicationAddress"),
        ("QMErrorLog:\nErrorLogSize=1", 71, "ErrorLogSize=1 must be"),
        ("Chanels:\nMaxChannels=5", 0, "unknown"),
    ] {
        sandbox.write(QM_INI, plain.clone() + stanza);
        sandbox.run("strmqm QM1").expect(code, said);
        sandbox.run("endmqm -i QM1").expect(if code == 0 { 0 } else { 40 }, "");
    }
    sandbox.write(QM_INI, plain + "TCP:\nKeepAlive=Yes\nServiceComponent:\nModule=amqzfu");
    assert_eq!(sandbox.run("strmqm QM1").expect(0, "started").stderr, "");
}

#[test]
fn flags_and_defaults_shape_a_new_queue_manager() {
    let sandbox = Sandbox::new();
    sandbox.write("data/mqs.ini", "LogDefaults:\n LogFilePages=64\n LogPrimaryFiles=5\n");
    sandbox.run("crtmqm -lr o,ne QM1").expect(36, "1 to 48");
    sandbox.run("crtmqm -x 0 QM1").expect(36, "-x");
    sandbox.run("crtmqm -z -d XMIT -h 9 -t 500 -x 77 -oa user -lp 4 QM1").prints("");
    assert!(
        sandbox
            .read(QM_INI)
            .contains("PrimaryFiles=4\n   LogSecondaryFiles=2\n   LogFilePages=64\n")
    );
    sandbox.run("strmqm -z QM1").prints("");
    let shown = sandbox.mqsc("DISPLAY QMGR\nALTER QLOCAL(SYSTEM.DEFAULT.LOCAL.QUEUE) MAXDEPTH(1)");
    shown.expect(0, "DEFXMITQ(XMIT)").expect(0, "MAXHANDS(9)").expect(0, "TRIGINT(500)");

    sandbox.run("endmqm -z -i QM1").prints("");
    sandbox.run("strmqm -c QM1").expect(0, "0 failed");
    sandbox.run("strmqm QM1").expect(0, "started");
    let shown = sandbox.mqsc("DISPLAY QMGR MAXUMSGS\nDISPLAY QLOCAL(SYSTEM.DEFAULT.LOCAL.QUEUE)");
    shown.expect(0, "MAXUMSGS(77)").expect(0, "MAXDEPTH(5000)");
}

#[test]
fn no_listener_starts_with_ns_and_endmqlsr_ends_them_all() {
    let (sandbox, port) = (Sandbox::new(), busy_port().1);
    let listener = format!(
        "DEFINE LISTENER(L) TRPTYPE(TCP) IPADDR('127.0.0.1') PORT({port}) CONTROL(QMGR) REPLACE"
    );
    sandbox.write("script", format!("START LISTENER(L)\n{listener}"));
    sandbox.run("crtmqm -lf 64 -ic script QM1").expect(0, "");
    sandbox.run("strmqm -ns QM1").expect(0, "started");
    assert!(!is_open(port));
    sandbox.run("endmqm -i QM1").expect(0, "");
    assert_eq!(sandbox.run("strmqm QM1").stderr, "");
    assert!(is_open(port));

    let other = busy_port().1;
    let held = listen(&sandbox, other);
    sandbox.run("endmqlsr -w -m QM1").expect(0, ": 2.");
    assert!(!is_open(port) && !is_open(other));
    Ran::from(held.wait_with_output().unwrap()).expect(4, "endmqlsr");
}

#[test]
fn runmqlsr_holds_a_port_for_exactly_as_long_as_it_runs() {
    let (sandbox, port) = (Sandbox::running(), busy_port().1);
    let mut first = listen(&sandbox, port);
    assert!(is_open(port));
    sandbox.run(&format!("runmqlsr -t tcp -i 127.0.0.1 -p {port}")).expect(20, "in use");
    first.kill().unwrap();
    first.wait().unwrap();
    eventually(|| !is_open(port));
    let second = listen(&sandbox, port);
    sandbox.run("endmqm -w QM1").expect(0, "");
    Ran::from(second.wait_with_output().unwrap()).expect(0, "ended with queue manager");
    sandbox.run("runmqlsr -t tcp").expect(20, "not running");
}

#[test]
fn a_time_limit_ends_what_an_application_holds_up() {
    let sandbox = Sandbox::running();
    sandbox.run("endmqm -s QM1").expect(77, "no standby");
    sandbox.run("endmqm -x QM1").expect(90, "no standby");
    let (_idle, start) = (Application::of(&sandbox), Instant::now());
    sandbox.run("endmqm -r -t 1 QM1").expect(0, "ended");
    assert!(start.elapsed().as_secs() >= 1);
    sandbox.run("dspmq").expect(0, "Ended immediately");

    sandbox.run("strmqm QM1").expect(0, "");
    sandbox.run("endmqm -w -r -tp 30 QM1").expect(0, "ended");
    sandbox.run("dspmq").expect(0, "Ended normally");
}

#[test]
fn a_deadline_kills_a_server_that_does_not_answer() {
    use rustix::process::{Signal, kill_process};
    let sandbox = Sandbox::running();
    kill_process(sandbox.server_process(), Signal::STOP).unwrap();
    sandbox.run("endmqm -w -r -tp 1 QM1").expect(0, "ended");
    sandbox.run("dspmq").expect(0, "Ended pre-emptively");
}
