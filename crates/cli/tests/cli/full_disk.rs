//! Full disks, on real file systems of a few megabytes.

use std::{
    fs,
    io::{ErrorKind, Write},
};

use crate::{
    mounts::{mount_disk, with_own_mounts},
    sandbox::Sandbox,
    stored::{ERRORS, in_syncpoint, lines, wait_until},
};

const FILLERS: [&str; 2] = ["data/filler", "logs/filler"];

/// QM1 with a queue Q, whose log is under `log_parent`. Each of `disks` is a file system.
fn running_on(disks: &[&str], log_parent: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    disks.iter().for_each(|disk| mount_disk(&sandbox, disk));
    sandbox.run(&format!("crtmqm -lf 64 -ld {log_parent} QM1")).expect(0, "created");
    sandbox.run("strmqm").expect(0, "started");
    sandbox.mqsc("DEFINE QLOCAL(Q)").expect(0, "AMQ8006I");
    sandbox
}

/// Ends the queue manager, so that the sandbox can be deleted.
fn unmount(sandbox: &Sandbox, disks: &[&str]) {
    sandbox.run("endmqm -i QM1").expect(0, "");
    sandbox.run("verify").expect(0, "No damage");
    assert!(sandbox.program("umount").arg("--lazy").args(disks).status().unwrap().success());
}

/// Takes every free byte, as another program might.
fn fill(sandbox: &Sandbox, filler: &str) {
    let mut file =
        fs::File::options().create(true).append(true).open(sandbox.path(filler)).unwrap();
    let error = std::iter::repeat_with(|| file.write_all(&[1; 4096])).find_map(Result::err);
    assert_eq!(error.unwrap().kind(), ErrorKind::StorageFull);
}

fn wait_until_puts_work(sandbox: &Sandbox) {
    wait_until(|| sandbox.run("put Q again").code == Some(0));
    sandbox.run("get Q").prints("again\n");
}

/// Puts [`lines`] until one is refused, and gives the number that were taken.
fn put_until_refused(sandbox: &Sandbox, first: usize) -> usize {
    let put = sandbox.feed("put Q", lines("q", first..first + 400)).expect(1, "2056");
    let stopped_at = put.stderr.split("stopped at message ").nth(1);
    stopped_at.map_or(0, |rest| rest.split(',').next().unwrap().parse::<usize>().unwrap() - 1)
}

fn back_out_a_get(sandbox: &Sandbox) {
    let (mut connection, queue) = sandbox.open("Q");
    for count in 0..2 {
        let message = connection.get(&queue, &in_syncpoint()).unwrap().unwrap();
        assert_eq!(message.descriptor.backout_count, count);
        connection.backout().unwrap();
    }
    connection.disconnect().unwrap();
}

#[test]
fn a_disk_that_fills_refuses_puts_until_gets_have_made_room() {
    with_own_mounts(|| {
        let sandbox = running_on(&["data"], "data/log");
        let count = put_until_refused(&sandbox, 0);
        assert!(count > 100, "only {count} messages fitted");
        sandbox.mqsc("DEFINE QLOCAL(OTHER)").expect(0, "AMQ8006I");
        sandbox.expect_lines("Q", &lines("q", 0..count));
        sandbox.run("get Q --all").expect(0, "");
        wait_until_puts_work(&sandbox);
        let log = sandbox.read(ERRORS);
        assert!(log.contains("AMQ7463E") && log.contains("AMQ7464I"), "{log}");
        unmount(&sandbox, &["data"]);
    });
}

#[test]
fn everything_but_puts_survives_another_program_filling_either_disk() {
    with_own_mounts(|| {
        let sandbox = running_on(&["data", "logs"], "logs");
        for fillers in [&FILLERS[..1], &FILLERS[1..], &FILLERS] {
            sandbox.feed("put Q", lines("q", 0..20)).expect(0, "Put 20");
            fillers.iter().for_each(|filler| fill(&sandbox, filler));
            let count = 20 + put_until_refused(&sandbox, 20);
            sandbox.mqsc("ALTER QLOCAL(Q) DESCR(full)").expect(0, "AMQ8008I");
            back_out_a_get(&sandbox);
            sandbox.run("get Q --count 5").expect(0, "q-4-");

            sandbox.run("endmqm -p QM1").expect(0, "");
            fillers.iter().for_each(|filler| fill(&sandbox, filler));
            sandbox.run("strmqm").expect(0, "started");
            sandbox.run("dspmq").expect(0, "STATUS(Running)");
            sandbox.run("put Q refused").expect(1, "2056");
            sandbox.expect_lines("Q", &lines("q", 5..count));
            sandbox.run("get Q --count 5").expect(0, "q-9-");
            sandbox.run("endmqm -i QM1").expect(0, "");
            sandbox.run("strmqm").expect(0, "started");
            sandbox.expect_lines("Q", &lines("q", 10..count));

            fillers.iter().for_each(|filler| fs::remove_file(sandbox.path(filler)).unwrap());
            sandbox.run("get Q --all").expect(0, "");
            wait_until_puts_work(&sandbox);
        }
        unmount(&sandbox, &["data", "logs"]);
    });
}
