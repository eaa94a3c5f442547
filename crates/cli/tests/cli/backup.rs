//! backup and restore.

use std::{
    fs,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering},
    thread,
};

use crate::{
    sandbox::Sandbox,
    stored::{PAGES, lines},
};

#[test]
fn a_backup_under_load_has_everything_that_was_acknowledged_before_it() {
    let sandbox = Sandbox::new();
    // So small a log is checkpointed and reused every few messages.
    sandbox.run("crtmqm -lf 64 -lp 2 QM1").expect(0, "created");
    sandbox.run("strmqm").expect(0, "started");
    sandbox.mqsc("DEFINE QLOCAL(KEPT)\nDEFINE QLOCAL(CHURN)").expect(0, "AMQ8006I");
    let (acknowledged, stop) = (AtomicUsize::new(0), AtomicBool::new(false));
    let backups = thread::scope(|scope| {
        let load = scope.spawn(|| {
            for round in (0..100).take_while(|_| !stop.load(Ordering::SeqCst)) {
                sandbox.feed("put CHURN", lines("c", 0..12)).expect(0, "Put 12");
                sandbox.feed("put KEPT", lines("k", round..round + 1)).expect(0, "Put 1");
                acknowledged.store(round + 1, Ordering::SeqCst);
                sandbox.run("get CHURN --all").expect(0, "");
            }
        });
        let mut backups = Vec::new();
        while acknowledged.load(Ordering::SeqCst) < 6 && !load.is_finished() {
            backups.push(acknowledged.load(Ordering::SeqCst));
            sandbox.run(&format!("backup QM1 copy{}", backups.len())).expect(0, "verified");
            sandbox.run("verify QM1").expect(0, "No damage");
        }
        stop.store(true, Ordering::SeqCst);
        backups
    });
    sandbox.run("endmqm -i QM1").expect(0, "");

    for (index, &at_least) in backups.iter().enumerate().rev().take(3) {
        sandbox.run("dltmqm QM1").expect(0, "deleted");
        sandbox.run(&format!("restore copy{}", index + 1)).expect(0, "restored");
        sandbox.run("strmqm").expect(0, "started");
        let count = sandbox.run("browse KEPT").expect(0, "").stdout.lines().count();
        assert!(count >= at_least, "{count} of {at_least}");
        sandbox.expect_lines("KEPT", &lines("k", 0..count));
        sandbox.run("endmqm -i QM1").expect(0, "");
    }
}

#[test]
fn a_restore_overwrites_nothing_and_repeats_no_id() {
    let sandbox = Sandbox::paged("-ll -lp 4 -ld logs");
    sandbox.run("backup QM1 copy").expect(0, "verified");
    sandbox.run("backup QM1 copy").expect(1, "already holds files");
    sandbox.run("restore copy").expect(1, "already exists");
    sandbox.run("restore copy --data elsewhere").expect(1, "already holds files");
    let put_and_tell_id = || {
        sandbox.run("strmqm").expect(0, "started");
        sandbox.run("put B new").expect(0, "Put 1");
        let dump = sandbox.run("dmpmqlog").expect(0, "msgid=").stdout;
        sandbox.run("endmqm -i QM1").expect(0, "");
        u64::from_str_radix(&dump.split("msgid=").last().unwrap()[32..48], 16).unwrap()
    };
    let original_id = put_and_tell_id();

    sandbox.run("dltmqm QM1").expect(0, "deleted");
    assert!(sandbox.list("logs").is_empty());
    sandbox.run("restore copy --ld new-logs").expect(0, "restored");
    assert!(sandbox.read("data/qmgrs/QM1/qm.ini").contains("LogPrimaryFiles=4"));
    assert_eq!(sandbox.list("new-logs/QM1/images/pages"), sandbox.list(PAGES));
    assert!(put_and_tell_id() > original_id + (1 << 47));
    sandbox.run("strmqm").expect(0, "started");
    sandbox.expect_lines("A", &lines("a", 0..10));
}

#[test]
fn an_interrupted_or_damaged_backup_is_not_restored() {
    let sandbox = Sandbox::paged("-lc");
    sandbox.run("strmqm").expect(0, "started");
    sandbox.run("put B logged").expect(0, "Put 1");
    for name in ["unfinished", "flipped", "wiped"] {
        sandbox.run(&format!("backup QM1 {name}")).expect(0, "verified");
    }
    sandbox.run("verify --backup flipped").expect(0, "No damage");
    fs::remove_file(sandbox.path("unfinished/backup.ini")).unwrap();
    sandbox.damage("flipped/pages", "b-1-");
    let (segment, _) = sandbox.find("wiped/log", "logged");
    let mut bytes = fs::read(&segment).unwrap();
    bytes[4096..].fill(0);
    fs::write(segment, bytes).unwrap();

    sandbox.run("restore unfinished --data other").expect(1, "not a complete one");
    sandbox.run("verify --backup flipped").expect(3, "Queue B is damaged");
    sandbox.run("restore flipped --data other").expect(1, "is damaged at offset");
    sandbox.run("verify --backup wiped").expect(3, "not as it was made");
    sandbox.run("restore wiped --data other").expect(1, "and now has 0");
    sandbox.run("dspmq --data other").prints("");
}
