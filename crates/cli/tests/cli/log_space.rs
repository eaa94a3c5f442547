//! Nothing pins the log, and drained queues give their disk back.

use std::{fs, sync::Arc};

use engine::Record;
use mqi::{ObjectDescriptor, ObjectRecord, PutOptions, Reason, consts::MQOT_TOPIC};
use store::{Disk, Entry};

use crate::{
    sandbox::Sandbox,
    stored::{LOG, PAGES, in_syncpoint, lines, persistent, wait_until},
};

/// The primary and secondary files, the first small one and a spare.
const SEGMENTS_MAX: usize = 5;

fn with_a_small_log() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("crtmqm -lf 64 -lp 2 -ls 1 QM1").expect(0, "created");
    sandbox.run("strmqm").expect(0, "started");
    sandbox.mqsc("DEFINE QLOCAL(OLD)\nDEFINE QLOCAL(BUSY)").expect(0, "AMQ8006I");
    sandbox
}

/// Waits until the log has left its first ten segments behind, and is no larger for it.
fn expect_log_reused(sandbox: &Sandbox) {
    wait_until(|| {
        let names = sandbox.list(LOG);
        let numbers: Vec<u64> =
            names.iter().filter_map(|name| name.strip_suffix(".log")?.parse().ok()).collect();
        numbers.len() <= SEGMENTS_MAX && numbers.iter().all(|&number| number > 10)
    });
}

#[test]
fn neither_an_ancient_message_nor_a_long_transaction_nor_endless_backouts_pin_the_log() {
    const BACKOUTS: i32 = 1200;
    let sandbox = with_a_small_log();
    sandbox.run("put OLD taken ancient").expect(0, "Put 2");
    let (mut slow, old) = sandbox.open("OLD");
    slow.get(&old, &in_syncpoint()).unwrap().unwrap();
    slow.put(&old, &mut persistent(), PutOptions::SYNCPOINT, "late".into()).unwrap();

    sandbox.run("put BUSY poison").expect(0, "Put 1");
    let (mut failing, busy) = sandbox.open("BUSY");
    for _ in 0..BACKOUTS {
        failing.get(&busy, &in_syncpoint()).unwrap().unwrap();
        failing.backout().unwrap();
    }
    expect_log_reused(&sandbox);
    slow.commit().unwrap();

    sandbox.run("endmqm -p QM1").expect(0, "");
    sandbox.run("strmqm").expect(0, "started");
    sandbox.run("browse OLD --raw").prints("ancientlate");
    let (mut connection, busy) = sandbox.open("BUSY");
    let poison = connection.get(&busy, &in_syncpoint()).unwrap().unwrap();
    assert_eq!(poison.descriptor.backout_count, BACKOUTS);
}

#[test]
fn a_transaction_may_be_larger_than_the_log_and_its_space_comes_back() {
    let sandbox = with_a_small_log();
    let (mut connection, queue) = sandbox.open("BUSY");
    for number in 0..100 {
        let data = lines("t", number..number + 1).into();
        connection.put(&queue, &mut persistent(), PutOptions::SYNCPOINT, data).unwrap();
    }
    expect_log_reused(&sandbox);
    connection.commit().unwrap();
    connection.disconnect().unwrap();

    assert!(sandbox.run("get BUSY --all --raw").stdout == lines("t", 0..100));
    sandbox.silence_events();
    sandbox.run("endmqm -i QM1").expect(0, "");
    assert_eq!(fs::read_dir(sandbox.path(PAGES)).unwrap().count(), 0);
}

#[test]
fn a_large_put_that_names_no_destination_does_not_pin_the_log() {
    let sandbox = with_a_small_log();
    let (mut connection, _) = sandbox.open("BUSY");
    let list = ObjectDescriptor {
        object_type: MQOT_TOPIC,
        object_records: vec![ObjectRecord::default()],
        ..ObjectDescriptor::default()
    };
    let put =
        connection.put1(list, &mut persistent(), PutOptions::empty(), vec![0; 5 << 20].into());
    assert_eq!(put.unwrap_err().reason(), Reason::RECS_PRESENT_ERROR);
    expect_log_reused(&sandbox);
}

#[test]
fn a_large_put_to_a_list_is_logged_once_and_in_chunks() {
    let sandbox = Sandbox::new();
    sandbox.run("crtmqm QM1").expect(0, "created");
    sandbox.run("strmqm").expect(0, "started");
    let limit = "MAXMSGL(8000000)";
    let script = format!("ALTER QMGR {limit}\nDEFINE QLOCAL(A) {limit}\nDEFINE QLOCAL(B) {limit}");
    sandbox.mqsc(&script).expect(0, "AMQ8006I");
    let record = |name: &str| ObjectRecord { object_name: name.into(), ..ObjectRecord::default() };
    let list =
        ObjectDescriptor { object_records: ["A", "B"].map(record).into(), ..Default::default() };
    let text = "x".repeat(4_200_000);
    let (mut connection, _) = sandbox.open("A");
    connection.put1(list, &mut persistent(), PutOptions::empty(), text.clone().into()).unwrap();
    sandbox.run("endmqm -p QM1").expect(0, "");
    {
        let inspection = store::inspect(Arc::new(Disk), &sandbox.layout()).unwrap();
        let (mut scan, mut staged) = (inspection.log().unwrap(), 0);
        while let Some(Entry::Record(bytes)) = scan.next_entry().unwrap() {
            staged += usize::from(matches!(Record::decode(bytes), Ok(Record::PutStaged { .. })));
        }
        assert_eq!(staged, 2);
    }
    sandbox.run("strmqm QM1").expect(0, "started");
    assert!(["A", "B"].iter().all(|name| sandbox.run(&format!("get {name} --raw")).stdout == text));
}
