//! SERVICE objects, with real programs.

use crate::{application::eventually, sandbox::Sandbox};

fn is_running(sandbox: &Sandbox, name: &str) -> bool {
    sandbox.mqsc(&format!("DISPLAY SVSTATUS({name})")).stdout.contains("STATUS(RUNNING)")
}

#[test]
fn a_command_gets_its_inserts_as_arguments_and_no_shell_sees_them() {
    let sandbox = Sandbox::running();
    sandbox.write("data/service.env", "\u{feff}# ours\r\nGREETING = good day\r\n");
    let script = r#"DEFINE SERVICE(SAY) STARTCMD('printf') STDOUT('+MQ_DATA_PATH+said') +
        STARTARG('[%s] +QMNAME+ +GREETING+ "a b" $HOME;x 1+1')
        START SERVICE(SAY)"#;
    sandbox.mqsc(script).expect(0, "AMQ8733I");
    eventually(|| sandbox.read("data/said") == "[QM1][good day][a b][$HOME;x][1+1]");
    sandbox.mqsc("STOP SERVICE(SAY)").expect(10, "has no STOPCMD");
}

#[test]
fn a_server_runs_until_it_is_stopped() {
    let sandbox = Sandbox::running();
    let script = "DEFINE SERVICE(A) SERVTYPE(SERVER) STARTCMD('sleep') STARTARG(60)
        DEFINE SERVICE(B) LIKE(A) STOPCMD('sh') STOPARG('-c \"kill +MQ_SERVER_PID+\"')
        DEFINE SERVICE(C) LIKE(A) STOPCMD('+MQ_INSTALL_PATH+bin/amqsstop')
        START SERVICE(A)\nSTART SERVICE(B)\nSTART SERVICE(C)";
    sandbox.mqsc(script).expect(0, "All valid");
    for name in ["A", "B", "C"] {
        assert!(is_running(&sandbox, name));
        sandbox.mqsc(&format!("STOP SERVICE({name})")).expect(0, "AMQ8732I");
        eventually(|| !is_running(&sandbox, name));
    }
    let missing = "ALTER SERVICE(A) STARTCMD('/no/such')\nSTART SERVICE(A)";
    sandbox.mqsc(missing).expect(10, "cannot run \"/no/such\": No such file");
}

#[test]
fn a_controlled_service_starts_and_ends_with_the_queue_manager() {
    let sandbox = Sandbox::running();
    let script = "DEFINE SERVICE(MONITOR) CONTROL(QMGR) SERVTYPE(SERVER) +
        STARTCMD('+MQ_INSTALL_PATH+bin/runmqtrm') STARTARG('-m +QMNAME+')";
    sandbox.mqsc(script).expect(0, "All valid");
    sandbox.run("endmqm -w QM1").expect(0, "ended");
    sandbox.run("strmqm -ns QM1").expect(0, "started");
    assert!(!is_running(&sandbox, "MONITOR"));
    sandbox.run("endmqm -w QM1").expect(0, "ended");
    sandbox.run("strmqm QM1").expect(0, "started");
    let is_read = || {
        sandbox
            .mqsc("DISPLAY QSTATUS(SYSTEM.DEFAULT.INITIATION.QUEUE) IPPROCS")
            .stdout
            .contains("IPPROCS(1)")
    };
    eventually(is_read);
    sandbox.run("endmqm -w QM1").expect(0, "ended");
}
