//! crtmqm, strmqm, endmqm, dltmqm and dspmq.

use std::{
    fs,
    io::{BufRead, BufReader},
    net::TcpStream,
    os::unix::fs::PermissionsExt,
    process::Stdio,
};

use crate::sandbox::{Ran, Sandbox, busy_port};

#[test]
fn each_step_of_a_life_has_its_exit_code() {
    let sandbox = Sandbox::new();
    for (arguments, code, text) in [
        ("strmqm QM1", 16, "AMQ8118E"),
        ("dltmqm QM1", 16, "AMQ8118E"),
        ("dspmq -m QM1", 72, "AMQ7048E"),
        ("crtmqm QM-1", 72, "AMQ7048E"),
        ("crtmqm -lp 1 QM1", 36, "2..=510"),
        ("crtmqm -u A-B QM1", 36, "The value of -u"),
        ("crtmqm QM1", 0, "Queue manager 'QM1' created."),
        ("crtmqm QM1", 8, "AMQ8110E"),
        ("endmqm QM1", 40, "AMQ8146E"),
        ("strmqm QM1", 0, "Queue manager 'QM1' started."),
        ("dspmq -n", 0, "STATUS(RUNNING)"),
        ("strmqm QM1", 5, "is running"),
        ("dltmqm QM1", 5, "is running"),
        ("endmqm -w QM1", 0, "Queue manager 'QM1' ended."),
        ("dspmq", 0, "STATUS(Ended normally)"),
        ("strmqm", 0, "started"),
        ("endmqm -i QM1", 0, "ended"),
        ("dspmq", 0, "STATUS(Ended immediately)"),
        ("strmqm", 0, "started"),
        ("endmqm -p QM1", 0, "ended"),
        ("dspmq", 0, "STATUS(Ended pre-emptively)"),
        ("dltmqm QM1", 0, "Queue manager 'QM1' deleted."),
    ] {
        sandbox.run(arguments).expect(code, text);
    }
    sandbox.run("dspmq").prints("");
    assert!(sandbox.list("data/qmgrs").is_empty() && sandbox.list("data/log").is_empty());
}

#[test]
fn the_flags_of_crtmqm_are_recorded() {
    let sandbox = Sandbox::new();
    let arguments = "--data data crtmqm -c -ll -u DLQ -ll -lp 4 -ls 3 -lf 64 -ld logs -q QM1";
    sandbox.run(arguments).expect(0, "created");
    assert_eq!(
        sandbox.read("data/qmgrs/QM1/qm.ini"),
        format!(
            "Log:\n   LogPrimaryFiles=4\n   LogSecondaryFiles=3\n   LogFilePages=64\n   \
             LogType=LINEAR\n   LogPath={}\n",
            fs::canonicalize(sandbox.path("logs/QM1")).unwrap().display()
        )
    );
    for folder in ["data/qmgrs/QM1", "logs/QM1"] {
        assert_eq!(fs::metadata(sandbox.path(folder)).unwrap().permissions().mode() & 0o777, 0o700);
    }
    sandbox.run("crtmqm QM2").expect(0, "created");
    sandbox
        .run("dspmq -o default")
        .prints(&format!("{:58}DEFAULT(yes)\n{:58}DEFAULT(no)\n", "QMNAME(QM1)", "QMNAME(QM2)"));
    sandbox.run("strmqm").expect(0, "'QM1' started");
    sandbox.mqsc("DISPLAY QMGR DESCR DEADQ").expect(0, "DEADQ(DLQ)").expect(0, "DESCR(-ll)");
}

#[test]
fn a_listener_starts_with_its_queue_manager_and_a_busy_port_is_a_warning() {
    let sandbox = Sandbox::new();
    let (socket, port) = busy_port();
    sandbox.run(&format!("crtmqm -p {port} QM1")).expect(0, "created");
    sandbox.run("strmqm").expect(0, "started");
    let script = "STOP LISTENER(SYSTEM.LISTENER.TCP.1) IGNSTATE(YES)
                  ALTER LISTENER(SYSTEM.LISTENER.TCP.1) IPADDR('127.0.0.1')";
    sandbox.mqsc(script).expect(0, "AMQ8623I");
    sandbox.run("endmqm -w QM1").expect(0, "ended");
    sandbox.run("strmqm").expect(0, "Warning").expect(0, &port.to_string());
    sandbox.run("endmqm -w QM1").expect(0, "ended");
    drop(socket);
    assert_eq!(sandbox.run("strmqm").expect(0, "started").stderr, "");
    TcpStream::connect(("127.0.0.1", port)).unwrap();
}

#[test]
fn a_quiesce_waits_for_applications_and_an_immediate_end_does_not() {
    let sandbox = Sandbox::running();
    let mut application = sandbox.command("runmqsc").stdin(Stdio::piped()).spawn().unwrap();
    let banner = BufReader::new(application.stdout.as_mut().unwrap()).lines().nth(1);
    assert!(banner.unwrap().unwrap().starts_with("Starting MQSC"));
    sandbox.run("endmqm QM1").expect(0, "Quiesce request accepted");
    while sandbox.run("dspmq").stdout.contains("(Running)") {}
    sandbox.run("dspmq").expect(0, "STATUS(Quiescing)");
    sandbox.run("strmqm").expect(49, "is ending");
    sandbox.run("endmqm -i QM1").expect(0, "ended");
    application.wait().unwrap();
}

#[test]
fn strmqm_reports_why_the_server_could_not_start() {
    let sandbox = Sandbox::new();
    sandbox.run("crtmqm QM1").expect(0, "created");
    sandbox.write("data/qmgrs/QM1/checkpoint", [7; 8192]);
    sandbox.run("strmqm QM1").expect(71, "checkpoint");
    sandbox.write("data/qmgrs/QM1/qm.ini", "Log:\n LogFilePages=many");
    sandbox.run("strmqm QM1").expect(71, "LogFilePages=many");
    sandbox.run("dltmqm QM1").expect(0, "deleted");
}

#[test]
fn any_valid_name_is_one_folder_inside_the_root() {
    let sandbox = Sandbox::new();
    let names = ["..", "../../x", "/", "A.B", "A/B", "A%B", &"N".repeat(48)];
    for name in names {
        sandbox.run(&format!("crtmqm -lf 64 {name}")).expect(0, "created");
    }
    assert_eq!(sandbox.list("data/qmgrs").len(), names.len());
    sandbox.run("strmqm").expect(16, "no default");
    for name in names {
        sandbox.run(&format!("strmqm {name}")).expect(0, "started");
        sandbox.feed(&format!("runmqsc {name}"), "DIS QMGR").expect(0, &format!("QMNAME({name})"));
        sandbox.run(&format!("endmqm -i {name}")).expect(0, "ended");
        sandbox.run(&format!("dltmqm {name}")).expect(0, "deleted");
    }
    assert_eq!(sandbox.list(""), ["data"]);
    assert_eq!(sandbox.list("data"), ["log", "mqs.ini", "mqs.lock", "qmgrs", "sockets"]);
}

#[test]
fn an_interrupted_crtmqm_or_dltmqm_is_finished_by_either() {
    let steps =
        ["logs/QM1/000000000001.log", "data/qmgrs/QM1/checkpoint", "logs/QM1", "data/qmgrs"];
    for (state, command) in [("Creating", "crtmqm -lf 64 -ld logs QM1"), ("Deleting", "dltmqm QM1")]
    {
        for count in 0..=steps.len() {
            let sandbox = Sandbox::new();
            sandbox.run("crtmqm -lf 64 -ld logs QM1").expect(0, "created");
            sandbox.write("data/mqs.ini", sandbox.read("data/mqs.ini") + "State=" + state);
            for path in steps[..count].iter().map(|step| sandbox.path(step)) {
                fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
            }
            sandbox.run("dspmq").expect(0, "STATUS(Being");
            sandbox.run("strmqm QM1").expect(3, "interrupted");
            assert_eq!(sandbox.run(command).expect(0, "'QM1'").stderr, "");
            let exists = state == "Creating";
            assert_eq!(sandbox.path("logs/QM1").exists(), exists);
            assert_eq!(sandbox.run("strmqm QM1").code, Some(if exists { 0 } else { 16 }));
        }
    }
}

#[test]
fn files_that_are_not_the_queue_managers_own_are_never_deleted() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/TAKEN/notes.txt", "mine");
    sandbox.run("crtmqm -ld logs TAKEN").expect(71, "already holds files");
    sandbox.run("crtmqm -lf 64 -ld logs QM1").expect(0, "created");
    sandbox.write("logs/QM1/2026.log", "mine");

    sandbox.run("crtmqm -lf 64 COPY").expect(0, "created");
    sandbox.write("data/qmgrs/COPY/qm.ini", sandbox.read("data/qmgrs/QM1/qm.ini"));
    let log = sandbox.list("logs/QM1");
    sandbox.run("dltmqm COPY").expect(0, "was kept");
    assert_eq!(sandbox.list("logs/QM1"), log);

    sandbox.run("dltmqm QM1").expect(0, "was kept");
    assert_eq!(sandbox.list("logs/QM1"), ["2026.log"]);
    assert_eq!(sandbox.list("logs/TAKEN"), ["notes.txt"]);
}

#[test]
fn another_products_queue_manager_in_the_same_root_is_left_alone() {
    let sandbox = Sandbox::new();
    let theirs = "# Theirs\nQueueManager:\n   Name=QM1\n   InstallationName=Installation1\n";
    sandbox.write("data/mqs.ini", theirs);
    sandbox.run("dltmqm QM1").expect(16, "AMQ8118E");
    sandbox.run("crtmqm QM1").expect(71, "did not create");
    sandbox.run("crtmqm -lf 64 QM2").expect(0, "created");
    sandbox.run("dltmqm QM2").expect(0, "deleted");
    assert_eq!(sandbox.read("data/mqs.ini"), theirs);
}

#[test]
fn commands_at_the_same_time_lose_no_queue_manager() {
    let sandbox = Sandbox::new();
    let spawn = |name| sandbox.command(&format!("crtmqm -lf 64 {name}")).spawn().unwrap();
    let children = ["A", "B", "C", "A"].map(spawn);
    let mut codes = children.map(|child| Ran::from(child.wait_with_output().unwrap()).code);
    codes.sort();
    assert_eq!(codes, [0, 0, 0, 8].map(Some));
    assert_eq!(sandbox.run("dspmq").stdout.lines().count(), 3);
}

#[test]
fn a_root_can_be_moved_to_a_path_too_long_for_a_socket() {
    let sandbox = Sandbox::running();
    sandbox.run("put Q kept").expect(0, "");
    sandbox.run("endmqm -w QM1").expect(0, "ended");
    let long = "d".repeat(150);
    fs::rename(sandbox.path("data"), sandbox.path(&long)).unwrap();
    sandbox.run(&format!("strmqm --data {long}")).expect(0, "started");
    let got = sandbox.run(&format!("get Q --data {long}"));
    sandbox.run(&format!("endmqm -i QM1 --data={long}")).expect(0, "ended");
    got.prints("kept\n");
}
