//! Reading a store that is in use or damaged, and salvaging it.

use std::collections::BTreeSet;

use store::sim::Fault;
use store::{Entry, Inspection, LogScan, Opened, PageId, Result};

use crate::checkpoints::with_pages;
use crate::fixture::{BLOCK, Fixture, KIB, commit, pattern};

fn inspect(fixture: &Fixture) -> Inspection {
    store::inspect(fixture.fs(), &fixture.layout).unwrap()
}

/// Each record as its first letter, each flaw as `?` and each gap as `_`.
fn outline(scan: &mut LogScan) -> String {
    let mut outline = String::new();
    while let Some(entry) = scan.next_entry().unwrap() {
        outline.push(match entry {
            Entry::Record(bytes) => bytes[0].into(),
            Entry::Flaw(_) => '?',
            Entry::Gap(_) => '_',
        });
    }
    outline
}

/// Three segments, in which `c` spans the first two and `e` the last two.
fn with_long_log() -> Fixture {
    let fixture = Fixture::new();
    let mut log = fixture.open().log;
    for (letter, length) in (b'a'..).zip([1, 1, 300 * KIB, 1, 300 * KIB, 1]) {
        commit(&mut log, &vec![letter; length]);
    }
    log.mark_idle().unwrap();
    fixture
}

#[test]
fn an_inspection_keeps_its_pages_and_its_log_while_checkpoints_go_on() {
    let (fixture, Opened { mut log, mut checkpointer, .. }) = with_pages();
    commit(&mut log, b"before");
    let inspection = inspect(&fixture);
    let mut scan = inspection.log().unwrap();
    for round in 0..8 {
        commit(&mut log, &pattern(round, 300 * KIB));
        checkpointer.begin(log.cut()).commit(b"later", &[]).unwrap();
    }
    drop((log, checkpointer));
    let Opened { log, mut checkpointer, .. } = fixture.recovery().unwrap().finish().unwrap();

    assert_eq!(inspection.state(), b"paged");
    assert_eq!(inspection.pages().read(PageId(3)).unwrap().unwrap(), "three");
    assert_eq!(outline(&mut scan), "b");

    drop((inspection, scan));
    checkpointer.begin(log.cut()).commit(b"", &[]).unwrap();
    assert!(fixture.files("pages").is_empty());
    assert!(fixture.files("log").len() <= 4);
}

#[test]
fn what_the_writer_adds_during_a_scan_is_not_taken_for_a_gap() {
    let fixture = Fixture::new();
    let mut log = fixture.open().log;
    log.spares().prepare().unwrap();
    commit(&mut log, b"a");
    let mut scan = inspect(&fixture).log().unwrap();
    assert_eq!(scan.next_entry().unwrap(), Some(Entry::Record(b"a")));
    commit(&mut log, &[b'b'; 300 * KIB]);
    commit(&mut log, b"c");
    assert_eq!(outline(&mut scan), "bc");
}

#[test]
fn a_scan_finds_every_record_that_damage_has_spared() {
    type Harm = fn(&mut Vec<u8>);
    let cases: [(usize, Harm, &str); 8] = [
        (0, |_| {}, "abcdef"),
        (0, |bytes| bytes[20] ^= 1, "?abcdef"),
        (0, |bytes| bytes[2 * BLOCK + 76] ^= 1, "_bcdef"),
        (0, |bytes| bytes[3 * BLOCK..][..BLOCK].fill(0), "a_cdef"),
        (0, |bytes| bytes[9 * BLOCK] ^= 1, "ab_def"),
        (1, Vec::clear, "ab?_f"),
        (2, |bytes| bytes.truncate(BLOCK + 100), "abcd?_"),
        (2, |bytes| bytes.truncate(200 * KIB), "abcd?ef_"),
    ];
    for (segment, harm, expected) in cases {
        let fixture = with_long_log();
        fixture.disk.tamper(&fixture.files("log")[segment], harm).unwrap();
        assert_eq!(outline(&mut inspect(&fixture).log().unwrap()), expected);
    }
    for (segment, expected) in [(0, "?_def"), (1, "ab?_f"), (2, "abcd?_")] {
        let fixture = with_long_log();
        fixture.fs().remove(&fixture.files("log")[segment]).unwrap();
        assert_eq!(outline(&mut inspect(&fixture).log().unwrap()), expected);
    }
}

#[test]
fn a_torn_last_write_is_no_gap() {
    let fixture = Fixture::new();
    let mut log = fixture.open().log;
    commit(&mut log, b"a");
    commit(&mut log, b"b");
    fixture.flip(&fixture.files("log")[0], 3 * BLOCK + 76);
    assert_eq!(outline(&mut inspect(&fixture).log().unwrap()), "a");
}

#[test]
fn a_scan_can_start_before_the_checkpoint() {
    let fixture = with_long_log();
    let Opened { log, mut checkpointer, .. } = fixture.recover().unwrap().1;
    checkpointer.begin(log.cut()).commit(b"", &[]).unwrap();
    assert_eq!(outline(&mut inspect(&fixture).log().unwrap()), "");
    assert_eq!(outline(&mut inspect(&fixture).log().unwrap().rewind().unwrap()), "f");
}

#[test]
fn a_salvage_happens_entirely_or_not_at_all() {
    for io in 0.. {
        let (fixture, mut opened) = with_pages();
        [b"a", b"b", b"c"].into_iter().for_each(|record| commit(&mut opened.log, record));
        let damaged = [&fixture.files("log")[0], &fixture.files("pages")[0]].map(Clone::clone);
        fixture.flip(&damaged[0], 3 * BLOCK);
        fixture.flip(&damaged[1], 40);
        let originals = damaged.each_ref().map(|path| fixture.disk.contents(path).unwrap());
        let salvage = || -> Result<()> {
            let salvage = store::salvage(fixture.fs(), &fixture.layout)?;
            let mut scan = salvage.inspection().log()?;
            assert_eq!(outline(&mut scan), "a_c");
            let mut renewal =
                salvage.renew(&scan, &BTreeSet::from(damaged.clone()), &fixture.settings)?;
            renewal.checkpointer.begin(renewal.cut).commit(b"salvaged", &[PageId(2), PageId(3)])
        };

        fixture.disk.restart();
        fixture.disk.inject(io, Fault::PowerCut);
        let is_complete = salvage().is_ok();
        fixture.disk.cut_power();
        if inspect(&fixture).state() != b"salvaged" {
            assert!(!is_complete);
            salvage().unwrap();
        }
        let (records, opened) = fixture.recover().unwrap();
        assert!(records.is_empty());
        assert_eq!(opened.pages.read(PageId(2)).unwrap().unwrap(), "two");
        assert!(fixture.disk.contents(&damaged[1]).is_err());
        for original in &originals {
            let is_copy = |path: &std::path::PathBuf| {
                path.to_str().unwrap().contains("damaged-")
                    && fixture.disk.contents(path).unwrap() == *original
            };
            assert!(fixture.disk.files().iter().any(is_copy));
        }
        if is_complete {
            break;
        }
    }
}
