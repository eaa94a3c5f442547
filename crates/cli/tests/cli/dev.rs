//! `quaymaster dev`.

use std::net::TcpStream;

use crate::sandbox::{Sandbox, busy_port};

#[test]
fn it_listens_with_its_objects_and_ends_on_ctrl_c() {
    let sandbox = Sandbox::new();
    let mut dev = sandbox.dev(&[]);
    TcpStream::connect(dev.address).unwrap();
    sandbox
        .mqsc("DIS QUEUE(DEV.*)\nDIS CHANNEL(DEV.*) MCAUSER\nDIS QMGR DEADQ")
        .expect(0, "QUEUE(DEV.QUEUE.3)")
        .expect(0, "MCAUSER(app)")
        .expect(0, "DEADQ(DEV.DEAD.LETTER.QUEUE)");
    sandbox.run("dev --listen 127.0.0.1:0").expect(1, "QM1 is running");
    assert_eq!(dev.interrupt(), Some(0));
    sandbox.run("dspmq").expect(0, "STATUS(Ended immediately)");
}

#[test]
fn the_next_start_keeps_messages_and_the_users_changes() {
    let sandbox = Sandbox::new();
    let mut dev = sandbox.dev(&["--name", "MINE"]);
    sandbox.run("put DEV.QUEUE.1 kept").expect(0, "");
    sandbox.run("put DEV.QUEUE.1 lost --non-persistent").expect(0, "");
    let changes = "ALTER QL(DEV.QUEUE.1) MAXDEPTH(9)\nDELETE QL(DEV.QUEUE.2)\nALTER QMGR DEADQ(D)";
    sandbox.mqsc(changes).expect(0, "");
    assert_eq!(dev.kill(), "");
    sandbox.run("dspmq").expect(0, "STATUS(Ended unexpectedly)");

    let _dev = sandbox.dev(&["--name", "MINE"]);
    sandbox.run("get DEV.QUEUE.1 --all").prints("kept\n");
    sandbox.mqsc("DIS QL(DEV.QUEUE.1)\nDIS QMGR").expect(0, "MAXDEPTH(9)").expect(0, "DEADQ(D)");
    sandbox.mqsc("DIS QL(DEV.QUEUE.2)").expect(10, "AMQ8147E");
}

#[test]
fn scripts_run_in_order_before_the_port_opens_and_failures_name_their_line() {
    let sandbox = Sandbox::new();
    sandbox.write("1.mqsc", "DEFINE QLOCAL(A) LIKE(DEV.QUEUE.1)");
    sandbox.write("2.mqsc", "* Mine\nDEFINE QLOCAL(A)\nALTER QLOCAL(A) MAXDEPTH(3)\nEND\nMORE");
    let mut dev = sandbox.dev(&["--mqsc", "1.mqsc", "--mqsc", "2.mqsc"]);
    sandbox.mqsc("DIS QL(A)").expect(0, "MAXDEPTH(3)");
    let stderr = dev.kill();
    assert!(stderr.starts_with("2.mqsc:2: AMQ8150E"), "{stderr}");
    assert!(stderr.ends_with("Warning: 1 of 3 MQSC commands failed.\n"), "{stderr}");
}

#[test]
fn a_script_that_starts_a_listener_on_the_same_port_does_not_stop_the_start() {
    let sandbox = Sandbox::new();
    let (_, port) = busy_port();
    let script = format!("DEFINE LISTENER(L) IPADDR('127.0.0.1') PORT({port})\nSTART LISTENER(L)");
    sandbox.write("my.mqsc", script);
    let mut dev = sandbox.dev(&["--mqsc", "my.mqsc", "--listen", &format!("127.0.0.1:{port}")]);
    assert_eq!(dev.address.port(), port);
    assert!(dev.kill().starts_with("my.mqsc:2: AMQ8101E"));
}

#[test]
fn a_missing_script_is_an_error_before_anything_is_created() {
    let sandbox = Sandbox::new();
    sandbox.run("dev --listen 127.0.0.1:0 --mqsc typo.mqsc").expect(1, "cannot read typo.mqsc");
    assert!(sandbox.list("").is_empty());
}

#[test]
fn a_busy_port_is_an_error_and_the_queue_manager_ends_in_order() {
    let sandbox = Sandbox::new();
    let (_socket, port) = busy_port();
    let ran = sandbox.run(&format!("dev --listen 127.0.0.1:{port}"));
    let ran = ran.expect(1, &port.to_string()).expect(1, "--listen");
    assert!(!ran.stdout.contains("Listening on"));
    sandbox.run("dspmq").expect(0, "STATUS(Ended immediately)");
}
