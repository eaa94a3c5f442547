//! Flipped bits, stray writes, and files that are missing, short, foreign or too new.

use std::path::Path;

use store::{Access, Error, Layout, LogSettings, Opened, PageId};

use crate::checkpoints::with_pages;
use crate::fixture::{BLOCK, Fixture, KIB, SMALL, commit, pattern};

/// After the file's header and the batch that starts the term.
const FIRST_BATCH: usize = 2 * BLOCK;
/// A batch's header, a fragment's header and a record of five bytes.
const BATCH_BYTES: usize = 72 + 4 + 5;

#[track_caller]
fn assert_damaged(error: Error, path: &Path, at: usize) {
    assert!(
        matches!(&error, Error::Damaged { file, offset, .. } if file == path && *offset == at as u64),
        "{error}"
    );
}

#[track_caller]
fn assert_missing(error: Error, path: &Path) {
    assert!(matches!(&error, Error::Missing { file } if file == path), "{error}");
}

#[test]
fn a_flip_in_a_batch_that_is_vouched_for_is_damage_and_nothing_is_cut() {
    let vouchers: [fn(&Fixture, Opened); 3] = [
        |_, mut opened| commit(&mut opened.log, b"later"),
        |_, mut opened| opened.log.mark_idle().unwrap(),
        |fixture, _| drop(fixture.open()),
    ];
    for vouch in vouchers {
        let fixture = Fixture::new();
        let mut opened = fixture.open();
        commit(&mut opened.log, b"first");
        vouch(&fixture, opened);
        let segment = &fixture.files("log")[0];
        for offset in FIRST_BATCH..FIRST_BATCH + BATCH_BYTES {
            fixture.flip(segment, offset);
            assert_damaged(fixture.refusal(), segment, FIRST_BATCH);
            fixture.flip(segment, offset);
        }
        assert_eq!(fixture.records()[0], b"first");
    }
}

#[test]
fn a_flip_in_the_last_batch_is_a_torn_write_and_is_saved() {
    for offset in FIRST_BATCH..FIRST_BATCH + BATCH_BYTES {
        let fixture = Fixture::new();
        commit(&mut fixture.open().log, b"first");
        let segment = &fixture.files("log")[0];
        fixture.flip(segment, offset);
        let batch = fixture.disk.contents(segment).unwrap()[FIRST_BATCH..][..BLOCK].to_vec();

        let (records, opened) = fixture.recover().unwrap();
        let torn = opened.torn.expect("the torn write is reported");
        assert!(records.is_empty());
        assert_eq!((&torn.file, torn.offset), (segment, FIRST_BATCH as u64));
        assert!(fixture.disk.contents(&torn.saved_as).unwrap()[40..].starts_with(&batch));
        assert_eq!(fixture.open().torn, None);
    }
}

#[test]
fn a_batch_is_vouched_for_from_afar_and_from_the_next_segment() {
    let fixture = Fixture::with(LogSettings { segment_bytes: 4 << 20, ..SMALL });
    commit(&mut fixture.open().log, &pattern(1, 6 << 20));
    let segment = &fixture.files("log")[1];
    for wiped in [3 << 20, 4 << 20] {
        fixture.disk.tamper(segment, |bytes| bytes[BLOCK..wiped].fill(0)).unwrap();
        assert_damaged(fixture.refusal(), segment, BLOCK);
    }
}

#[test]
fn a_batch_in_the_wrong_place_is_damage() {
    let fixture = Fixture::new();
    let mut log = fixture.open().log;
    for _ in 0..3 {
        commit(&mut log, b"again");
    }
    let segment = &fixture.files("log")[0];
    let second = FIRST_BATCH + BLOCK;
    fixture.disk.tamper(segment, |bytes| bytes.copy_within(FIRST_BATCH..second, second)).unwrap();
    assert_damaged(fixture.refusal(), segment, second);
}

#[test]
fn a_batch_from_another_history_is_damage() {
    let fixture = Fixture::new();
    let segment = &fixture.files("log")[0];
    let empty = fixture.disk.contents(segment).unwrap();
    let [ours, theirs] = [b"ours ", b"their"].map(|record| {
        fixture.disk.tamper(segment, |bytes| bytes.clone_from(&empty)).unwrap();
        let mut log = fixture.open().log;
        commit(&mut log, record);
        commit(&mut log, b"same");
        fixture.disk.contents(segment).unwrap()
    });
    let second = FIRST_BATCH + BLOCK;
    let spliced = [&ours[..second], &theirs[second..]].concat();
    fixture.disk.tamper(segment, |bytes| *bytes = spliced).unwrap();
    assert_damaged(fixture.refusal(), segment, second);
}

#[test]
fn stale_batches_in_a_reused_segment_are_a_clean_end() {
    let fixture = Fixture::new();
    for round in 0..200 {
        let (records, Opened { mut log, mut checkpointer, torn, .. }) = fixture.recover().unwrap();
        assert_eq!((records.len(), torn), (round.min(1), None));
        checkpointer.begin(log.cut()).commit(b"", &[]).unwrap();
        commit(&mut log, b"record");
    }
    assert!(fixture.files("log")[0].ends_with("000000000007.log"));
}

#[test]
fn a_missing_or_short_segment_or_checkpoint_stops_the_start() {
    for victim in 0..4 {
        let (fixture, mut opened) = with_pages();
        commit(&mut opened.log, &pattern(1, 600 * KIB));
        let files = fixture.disk.files();
        assert_eq!(files.len(), 6, "three segments, two page files and the checkpoint");
        let path = &files[victim];

        let length = fixture.disk.contents(path).unwrap().len();
        for shorter in [length - 1, 20, 0] {
            fixture.disk.tamper(path, |bytes| bytes.truncate(shorter)).unwrap();
            assert_damaged(fixture.refusal(), path, shorter);
        }
        fixture.fs().remove(path).unwrap();
        assert_missing(fixture.refusal(), path);
    }
}

#[test]
fn a_short_or_missing_page_file_costs_only_the_pages_that_are_gone() {
    let (fixture, _) = with_pages();
    let path = &fixture.files("pages")[0];
    let second = 40 + 28 + 3;
    fixture.disk.tamper(path, |bytes| bytes.truncate(second + 5)).unwrap();
    let pages = fixture.open().pages;
    assert_eq!(pages.read(PageId(1)).unwrap().unwrap(), "one");
    assert_damaged(pages.read(PageId(2)).unwrap_err(), path, second);

    fixture.fs().remove(path).unwrap();
    let Opened { log, mut checkpointer, pages, .. } = fixture.open();
    checkpointer.begin(log.cut()).commit(b"", &[PageId(2), PageId(3)]).unwrap();
    assert_damaged(pages.read(PageId(2)).unwrap_err(), path, second);
    assert_eq!(pages.owner(PageId(2)), Some(7));
    assert_eq!(pages.read(PageId(3)).unwrap().unwrap(), "three");
}

#[test]
fn any_flip_in_the_checkpoint_or_a_segment_header_is_damage() {
    let (fixture, _) = with_pages();
    let checkpoint = fixture.checkpoint_file();
    let checkpoint_bytes = fixture.disk.contents(&checkpoint).unwrap().len();
    for (path, length) in [(&checkpoint, checkpoint_bytes), (&fixture.files("log")[0], 40)] {
        for offset in 0..length {
            fixture.flip(path, offset);
            assert_damaged(fixture.refusal(), path, if offset < 40 { 0 } else { 40 });
            fixture.flip(path, offset);
        }
    }
}

#[test]
fn any_flip_in_a_page_is_found_on_reading_and_spares_other_owners() {
    let (fixture, _) = with_pages();
    let path = &fixture.files("pages")[1];
    for offset in 40..fixture.disk.contents(path).unwrap().len() {
        fixture.flip(path, offset);
        let pages = fixture.open().pages;
        assert_damaged(pages.read(PageId(3)).unwrap_err(), path, 40);
        assert_eq!(pages.read(PageId(1)).unwrap().unwrap(), "one");
        fixture.flip(path, offset);
    }
}

#[test]
fn a_page_in_the_wrong_place_is_damage() {
    let (fixture, opened) = with_pages();
    let path = &fixture.files("pages")[0];
    fixture.disk.tamper(path, |bytes| bytes[40..].rotate_left(28 + 3)).unwrap();
    assert_damaged(opened.pages.read(PageId(1)).unwrap_err(), path, 40);
}

#[test]
fn a_newer_format_is_refused_as_such() {
    for victim in 0..2 {
        let fixture = Fixture::new();
        let path = &fixture.disk.files()[victim];
        let upgrade = |bytes: &mut Vec<u8>| {
            bytes[8] = 2;
            let checksum = crc32c::crc32c(&bytes[..36]);
            bytes[36..40].copy_from_slice(&checksum.to_le_bytes());
        };
        fixture.disk.tamper(path, upgrade).unwrap();
        assert!(matches!(fixture.refusal(), Error::NewerFormat { found: 2, supported: 1, .. }));
    }
}

#[test]
fn another_stores_log_is_neither_taken_nor_read() {
    let fixture = Fixture::new();
    let other = |log_dir: &str| Fixture {
        disk: fixture.disk.clone(),
        layout: Layout { data_dir: "/qmgrs/QM2".into(), log_dir: log_dir.into() },
        settings: SMALL,
    };
    assert!(matches!(other("/log/QM1").create(b""), Err(Error::Foreign { .. })));
    other("/log/QM2").create(b"").unwrap();
    assert!(matches!(other("/log/QM1").refusal(), Error::Foreign { .. }));
    assert_eq!(fixture.recovery().unwrap().state(), b"first");
}

#[test]
fn a_store_is_never_overwritten_even_when_its_checkpoint_is_gone() {
    let (fixture, _) = with_pages();
    fixture.disk.restart();
    assert!(matches!(fixture.create(b""), Err(Error::AlreadyExists { .. })));
    fixture.fs().remove(&fixture.checkpoint_file()).unwrap();
    assert!(matches!(fixture.create(b""), Err(Error::AlreadyExists { .. })));

    let fixture = Fixture::new();
    fixture.fs().remove(&fixture.checkpoint_file()).unwrap();
    assert!(matches!(fixture.create(b""), Err(Error::Foreign { .. })));
    assert_eq!(fixture.files("log").len(), 1);
}

#[test]
fn a_copy_of_the_data_folder_cannot_share_the_log() {
    let fixture = Fixture::new();
    let layout = Layout { data_dir: "/copy".into(), ..fixture.layout.clone() };
    fixture.fs().create_dir(&layout.data_dir).unwrap();
    let copy = fixture.fs().open(&layout.data_dir.join("checkpoint"), Access::Create).unwrap();
    copy.write_at(0, &fixture.disk.contents(&fixture.checkpoint_file()).unwrap()).unwrap();

    let _original = fixture.open();
    let outcome = store::open(fixture.fs(), &layout, &SMALL);
    assert!(matches!(outcome, Err(Error::Locked { directory }) if directory == layout.log_dir));
}
