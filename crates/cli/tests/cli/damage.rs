//! Damaged pages and logs: what goes on working, verify, salvage and dmpmqlog.

use std::fs;

use mqi::{Descriptor, PutOptions, consts::MQFMT_STRING};

use crate::{
    sandbox::{Ran, Sandbox},
    stored::{ERRORS, LOG, PAGES, lines, persistent, wait_until},
};

/// The numbers of messages kept, that may repeat, in doubt and lost.
fn tally(salvage: &Ran, queue: &str) -> Vec<usize> {
    let row = salvage.stdout.lines().find_map(|line| line.strip_prefix(&format!("{queue}  ")));
    row.expect(&salvage.stdout).split_whitespace().map(|word| word.parse().unwrap()).collect()
}

#[test]
fn a_damaged_page_is_named_spares_other_queues_and_is_all_that_a_salvage_loses() {
    let sandbox = Sandbox::paged("-lc");
    sandbox.run("verify QM1").expect(0, "No damage");
    sandbox.run("salvage QM1").expect(0, "nothing to salvage");
    let file = sandbox.damage(PAGES, "a-2-");
    let damaged = fs::read(&file).unwrap();

    sandbox.run("strmqm").expect(0, "started");
    sandbox.run("get A").expect(1, "2101");
    sandbox.expect_lines("B", &lines("b", 0..2));
    let logged = format!("Messages on queue A cannot be read: {file} is damaged at offset 40");
    assert!(sandbox.read(ERRORS).contains(&logged));
    let named = format!("Queue A is damaged: {file}, offset 40");
    sandbox.run("verify QM1").expect(3, &named).expect(3, "quaymaster salvage QM1");
    sandbox.run("backup QM1 copy").expect(1, "is damaged at offset 40");
    sandbox.run("salvage QM1").expect(1, "is running");
    sandbox.feed("put A", lines("a", 10..30)).expect(0, "Put 20");
    sandbox.run("endmqm -i QM1").expect(0, "");

    let salvage = sandbox.run("salvage QM1").expect(0, &named);
    assert_eq!((tally(&salvage, "A"), tally(&salvage, "B")), (vec![25, 0, 0, 5], vec![2, 0, 0, 0]));
    let (kept, _) = sandbox.find("data/qmgrs/QM1/damaged-1", "a-3-");
    assert!(fs::read(kept).unwrap() == damaged);
    sandbox.run("verify QM1").expect(0, "No damage");
    sandbox.run("strmqm").expect(0, "started");
    sandbox.expect_lines("A", &lines("a", 5..30));
}

#[test]
fn shared_bodies_are_backed_up_mended_and_salvaged_with_their_queues() {
    let with_shared_bodies = |flags: &str| {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("crtmqm {flags} QM1")).expect(0, "created");
        sandbox.run("strmqm").expect(0, "started");
        sandbox.mqsc("DEFINE QLOCAL(B)\nDEFINE QLOCAL(A) STREAMQ(B)").expect(0, "AMQ8006I");
        sandbox.feed("put A", lines("a", 0..10)).expect(0, "Put 10");
        sandbox.run("endmqm -i QM1").expect(0, "");
        sandbox
    };
    let sandbox = with_shared_bodies("-ll");
    sandbox.run("backup QM1 copy").expect(0, "");
    sandbox.find("copy/pages", "a-9-");
    sandbox.damage(PAGES, "a-2-");
    sandbox.run("rcrmqobj -t q B").expect(0, "Recreated queue (shared bodies)");
    sandbox.run("strmqm").expect(0, "started");
    sandbox.expect_lines("B", &lines("a", 0..10));

    let sandbox = with_shared_bodies("-lc");
    sandbox.damage(PAGES, "a-2-");
    let salvage = sandbox.run("salvage QM1").expect(0, "Queue (shared bodies) is damaged");
    sandbox.run("verify QM1").expect(0, "No damage");
    sandbox.run("strmqm").expect(0, "started");
    for queue in ["A", "B"] {
        assert_eq!(tally(&salvage, queue), [5, 0, 0, 5]);
        sandbox.expect_lines(queue, &lines("a", 5..10));
    }
}

#[test]
fn damage_to_a_queue_that_nobody_reads_is_found_in_the_background() {
    let sandbox = Sandbox::paged("-lc");
    let file = sandbox.damage(PAGES, "b-1-");
    sandbox.run("strmqm").expect(0, "started");
    let logged = format!("Messages on queue B cannot be read: {file} is damaged at offset 40");
    wait_until(|| sandbox.read(ERRORS).contains(&logged));
    assert!(!sandbox.read(ERRORS).contains("queue A"));
    sandbox.expect_lines("A", &lines("a", 0..10));
}

#[test]
fn a_failed_write_stops_the_queue_manager_with_nothing_acknowledged_lost() {
    let sandbox = Sandbox::running();
    let obstacle = sandbox.path("data/qmgrs/QM1/checkpoint.new");
    fs::create_dir(&obstacle).unwrap();
    let (mut connection, queue) = sandbox.open("Q");
    let mut put = |number| {
        let line = lines("q", number..number + 1).trim_end().to_owned();
        let descriptor = &mut Descriptor { format: MQFMT_STRING.into(), ..persistent() };
        connection.put(&queue, descriptor, PutOptions::empty(), line.into())
    };
    let acknowledged = (0..1000).position(|number| put(number).is_err()).unwrap();
    wait_until(|| sandbox.run("dspmq").stdout.contains("Ended unexpectedly"));
    assert!(sandbox.read(ERRORS).contains("AMQ6709S"));

    fs::remove_dir(obstacle).unwrap();
    sandbox.run("strmqm").expect(0, "started");
    let count = sandbox.run("browse Q").stdout.lines().count();
    assert!([acknowledged, acknowledged + 1].contains(&count), "{count} of {acknowledged}");
    sandbox.expect_lines("Q", &lines("q", 0..count));
}

#[test]
fn a_missing_page_file_does_not_stop_the_start() {
    let sandbox = Sandbox::paged("-lc");
    fs::remove_file(sandbox.find(PAGES, "a-0-").0).unwrap();
    sandbox.run("strmqm").expect(0, "started");
    sandbox.run("get A").expect(1, "2101");
    sandbox.expect_lines("B", &lines("b", 0..2));
    sandbox.run("verify").expect(3, "Queue A is damaged").expect(3, "the file is missing");
    sandbox.mqsc("CLEAR QLOCAL(A)").expect(0, "AMQ8022I");
    sandbox.run("endmqm -i QM1").expect(0, "");
    sandbox.run("verify").expect(0, "No damage");
}

#[test]
fn a_damaged_log_stops_the_start_until_a_salvage_has_accounted_for_it() {
    let sandbox = Sandbox::paged("-lc");
    sandbox.run("strmqm").expect(0, "started");
    sandbox.run("put B early doomed").expect(0, "Put 2");
    sandbox.mqsc("DEFINE QLOCAL(FORGOTTEN)").expect(0, "AMQ8006I");
    sandbox.run("put FORGOTTEN orphan").expect(0, "Put 1");
    sandbox.run("put B late last").expect(0, "Put 2");
    sandbox.run("endmqm -p QM1").expect(0, "");
    let file = sandbox.damage(LOG, "doomed");
    sandbox.damage(LOG, "FORGOTTEN");

    sandbox.run("strmqm").expect(71, &format!("{file} is damaged at offset"));
    sandbox.run("verify").expect(3, &format!("The log is damaged: {file}, offset"));
    sandbox.run("dmpmqlog").expect(71, "DAMAGE").expect(71, "PUT queue=B");
    let salvage = sandbox.run("salvage QM1").expect(0, "Part of the log is lost");
    assert_eq!(
        (tally(&salvage, "A"), tally(&salvage, "B")),
        (vec![10, 10, 0, 0], vec![5, 3, 0, 0])
    );
    let stand_in = salvage.stdout.split(' ').find(|word| word.starts_with("SALVAGED.")).unwrap();

    sandbox.run("strmqm").expect(0, "started");
    sandbox.expect_lines("B", &(lines("b", 0..2) + "early\nlate\nlast\n"));
    sandbox.run(&format!("get {stand_in}")).prints("orphan\n");
    sandbox.run("verify").expect(0, "No damage");
}

#[test]
fn a_damaged_checkpoint_is_named_and_left_alone() {
    let sandbox = Sandbox::paged("-lc");
    let file = sandbox.damage("data/qmgrs/QM1", "SYSTEM.DEFAULT.LOCAL.QUEUE");
    sandbox.run("verify").expect(3, &format!("The checkpoint is damaged: {file}"));
    sandbox.run("salvage QM1").expect(1, "is damaged at offset 40");
    sandbox.run("rcrmqobj -t qmgr").expect(68, "AMQ7044E");
}

#[test]
fn dmpmqlog_shows_bodies_only_on_request() {
    let sandbox = Sandbox::running();
    sandbox.run("put Q secret").expect(0, "Put 1");
    sandbox.run("get Q").prints("secret\n");
    let dump = sandbox.run("dmpmqlog -m QM1").expect(0, "DEFINE LocalQueue Q");
    let dump = dump.expect(0, "PUT queue=Q").expect(0, "GET queue=Q").expect(0, "COMMIT");
    assert!(!dump.stdout.contains("secret"));

    sandbox.run("endmqm -i QM1").expect(0, "");
    sandbox.run("dmpmqlog").prints("");
    sandbox.run("dmpmqlog -b --bodies").expect(0, "\n    secret\n");
}
