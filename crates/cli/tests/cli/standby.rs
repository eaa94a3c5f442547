//! A multi-instance queue manager. Two data roots stand for two machines.

use std::{fs, io::Write, process::Stdio, thread};

use rustix::process::{Signal, kill_process};

use crate::{
    application::{Application, eventually, text},
    sandbox::{Ran, Sandbox},
};

/// The first machine has the shared folders, and runs the active instance.
fn pair() -> (Sandbox, Sandbox) {
    let (first, second) = (Sandbox::new(), Sandbox::new());
    first.run("crtmqm -lf 256 -md shared/qmgrs -ld shared/logs QM1").expect(0, "created");
    let command = first.run("dspmqinf -o command QM1").expect(0, "DataPath").stdout;
    second.run(command.trim()).expect(0, "added");
    first.run("strmqm -x QM1").expect(0, "started");
    first.mqsc("DEFINE QLOCAL(Q)").expect(0, "AMQ8006I");
    (first, second)
}

fn await_status(machine: &Sandbox, status: &str) {
    eventually(|| machine.run("dspmq").stdout.contains(&format!("STATUS({status})")));
}

#[test]
fn the_standby_takes_over_after_a_switch_or_a_kill_and_ends_with_the_queue_manager() {
    let (first, second) = pair();
    first.mqsc("DISPLAY QMSTATUS STANDBY").expect(0, "STANDBY(PERMIT)");
    first.run("endmqm -s QM1").expect(77, "no standby");
    second.run("dspmq").expect(0, "STATUS(Running elsewhere)");
    second.run("strmqm QM1").expect(31, "Use -x");
    second.run("endmqm QM1").expect(40, "not the active instance");
    second.run("strmqm -x QM1").expect(30, "standby");
    second.run("dspmq -x -o standby").expect(0, "STANDBY(Permitted)").expect(0, "MODE(Standby)");
    second.run("dspmq -x").expect(0, "STATUS(Running as standby)").expect(0, "MODE(Active)");
    second.run("endmqm QM1").expect(90, "-x");
    second.run("dltmqm QM1").expect(5, "running");
    first.run("endmqm -x QM1").expect(90, "no standby");

    first.feed("put Q", "one").expect(0, "");
    first.run("endmqm -s -w QM1").expect(0, "ended");
    await_status(&second, "Running");
    second.feed("put Q", "two").expect(0, "");
    first.run("strmqm -x QM1").expect(30, "standby");
    second.run("endmqm -s -p QM1").expect(0, "ended");
    await_status(&first, "Running");
    first.run("browse Q").expect(0, "one").expect(0, "two");

    second.run("strmqm -x QM1").expect(30, "standby");
    second.run("endmqm -x QM1").expect(0, "ended");
    first.run("dspmq").expect(0, "STATUS(Running)");
    second.run("strmqm -x QM1").expect(30, "standby");
    first.run("endmqm -w QM1").expect(0, "ended");
    await_status(&second, "Ended normally");
    first.run("verify QM1").expect(0, "");

    second.run("strmqm QM1").expect(0, "started");
    first.run("strmqm -x QM1").expect(43, "without -x");
}

#[test]
fn there_is_room_for_one_standby() {
    let ((first, second), third) = (pair(), Sandbox::new());
    third.run(first.run("dspmqinf -o command QM1").stdout.trim()).expect(0, "added");
    second.run("strmqm -x QM1").expect(30, "standby");
    third.run("strmqm -x QM1").expect(47, "already has a standby");
}

#[test]
fn an_instance_that_has_lost_its_lock_acknowledges_nothing_and_ends() {
    let (first, second) = pair();
    first.feed("put Q", "before").expect(0, "");
    let (mut late, paused) =
        (Application::at(first.path("shared/qmgrs/QM1")), first.process_in("shared/qmgrs/QM1"));
    let queue = late.0.open("Q", mqi::OpenOptions::OUTPUT).unwrap();
    second.run("strmqm -x QM1").expect(30, "standby");

    // As a file server does to a machine that is silent for too long.
    kill_process(paused, Signal::STOP).unwrap();
    for folder in ["logs", "qmgrs"] {
        fs::remove_file(first.path(format!("shared/{folder}/QM1/store.lock"))).unwrap();
    }
    eventually(|| first.read("shared/qmgrs/QM1/errors/AMQERR01.LOG").contains("AMQ8062I"));
    second.feed("put Q", "after").expect(0, "");
    let put = thread::spawn(move || {
        let (mut descriptor, data) = text("late");
        late.0.put(&queue, &mut descriptor, mqi::PutOptions::empty(), data.into())
    });
    kill_process(paused, Signal::CONT).unwrap();

    assert!(put.join().unwrap().is_err());
    assert!(first.read("shared/qmgrs/QM1/errors/AMQERR01.LOG").contains("lost its lock"));
    second.run("endmqm -p QM1").expect(0, "ended");
    second.run("strmqm QM1").expect(0, "started");
    let held = second.run("browse Q").expect(0, "before").expect(0, "after");
    assert!(!held.stdout.contains("late"));
}

#[test]
fn amqmfsck_passes_a_sound_file_system_alone_and_in_pairs() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("shared")).unwrap();
    sandbox.run("amqmfsck shared").expect(0, "completed successfully");
    assert!(sandbox.list("shared").is_empty());
    sandbox.run("amqmfsck missing").expect(1, "not a folder");
    sandbox.run("amqmfsck -c --seconds 0 shared").expect(1, "both machines");

    let mut other = sandbox.command("amqmfsck -c --seconds 600 shared").spawn().unwrap();
    eventually(|| sandbox.run("amqmfsck -c --seconds 1 shared").code == Some(0));
    other.kill().and_then(|()| other.wait()).unwrap();

    let mut holder = sandbox.command("amqmfsck -w shared").stdin(Stdio::piped()).spawn().unwrap();
    holder.stdin.take().unwrap().write_all(b"\n").unwrap();
    Ran::from(holder.wait_with_output().unwrap()).expect(0, "released");
}
