//! runmqsc.

use std::{net::TcpStream, os::unix::fs::symlink};

use crate::sandbox::{PROGRAM, Ran, Sandbox, busy_port};

const BANNER: &str = concat!("Quaymaster ", env!("CARGO_PKG_VERSION"));

#[test]
fn the_report_has_the_layout_that_scripts_expect() {
    let script = "* Depth\ndis ql(q) +\n  curdepth\nend\nDELETE QLOCAL(Q)";
    Sandbox::running().feed("runmqsc QM1", script).prints(&format!(
        "{BANNER}
Starting MQSC for queue manager QM1.


       : * Depth
     1 : dis ql(q) +
       :   curdepth
AMQ8409I: Queue details.
   QUEUE(Q)                                TYPE(QLOCAL)
   CURDEPTH(0)
     2 : end
One MQSC command read.
No commands have a syntax error.
All valid MQSC commands were processed.
"
    ));
}

#[test]
fn a_failure_is_counted_and_the_script_goes_on() {
    let script =
        b"DEFINE QLOCAL(Q)\nNONSENSE\nDEFINE QL(\xe9)\nPING CHANNEL(C)\nDEFINE QLOCAL(LAST)";
    Sandbox::running()
        .feed("runmqsc -e", script)
        .expect(10, "line 3 of the script: it is not UTF-8")
        .expect(
            10,
            "AMQ8006I: Queue LAST created.\n5 MQSC commands read.\n\
             2 commands have a syntax error.\n2 valid MQSC commands could not be processed.\n",
        );
}

#[test]
fn a_command_too_long_for_the_command_queue_fails_alone() {
    let padding = format!("{}-\n", " ".repeat(1023)).repeat(32);
    Sandbox::running()
        .mqsc(&format!("DIS -\n{padding}QMGR\nDEFINE QLOCAL(NEXT)"))
        .expect(10, "2030")
        .expect(10, "NEXT created");
}

#[test]
fn with_no_running_queue_manager_nothing_is_run() {
    let sandbox = Sandbox::new();
    sandbox.feed("runmqsc QM1", "DIS QMGR").expect(20, "AMQ8118E");
    sandbox.run("crtmqm QM1").expect(0, "created");
    sandbox.mqsc("DIS QMGR").expect(20, "AMQ8146E").expect(20, "\n\nNo MQSC commands read.\n");
    sandbox.run("runmqsc -f missing").expect(20, "cannot read missing");
    sandbox.run("runmqsc -z").expect(20, "-z");
}

#[test]
fn through_a_link_it_checks_a_file_with_no_queue_manager() {
    let sandbox = Sandbox::new();
    symlink(PROGRAM, sandbox.path("runmqsc")).unwrap();
    let verify = |script| {
        sandbox.write("script", script);
        Ran::of(sandbox.program(sandbox.path("runmqsc")).args(["-v", "-f", "script"]))
    };
    let ran = verify("DELETE QLOCAL(A)").expect(0, "One MQSC command read.");
    assert!(ran.stdout.ends_with("No commands have a syntax error.\n"));
    verify("DELETE QLOCAL(A) NOW").expect(10, "One command has a syntax error.");
    verify("ALTER QLOCAL(A) DEFPRTY(10)").expect(10, "from 0 to 9");
}

#[test]
fn a_listener_opens_and_closes_its_port() {
    let sandbox = Sandbox::running();
    let (socket, port) = busy_port();
    sandbox.mqsc(&format!("DEF LISTENER(L) IPADDR('127.0.0.1') PORT({port})")).expect(0, "");
    sandbox.mqsc("START LISTENER(L)").expect(10, &port.to_string());
    drop(socket);
    sandbox.mqsc("START LISTENER(L)").expect(0, "AMQ8021I");
    TcpStream::connect(("127.0.0.1", port)).unwrap();
    sandbox.mqsc("STOP LISTENER(L)\nSTART LISTENER(L)\nSTOP LISTENER(L)").expect(0, "AMQ8706I");
    assert!(TcpStream::connect(("127.0.0.1", port)).is_err());
}

#[test]
fn more_replies_arrive_than_an_ordinary_queue_holds() {
    let sandbox = Sandbox::running();
    let script: String = (0..5001).map(|number| format!("DEF QA(MANY.{number})\n")).collect();
    sandbox.mqsc(&script).expect(0, "5001 MQSC commands read.");
    let ran = sandbox.mqsc("DISPLAY QALIAS(MANY.*)").expect(0, "");
    assert_eq!(ran.stdout.matches("AMQ8409I").count(), 5001);
}
