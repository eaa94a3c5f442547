//! Checkpoints and their pages.

use store::sim::Fault;
use store::{Error, Opened, PageId};

use crate::fixture::{Fixture, KIB, commit, pattern};

const IDS: [PageId; 3] = [PageId(1), PageId(2), PageId(3)];

/// A store with pages 1 and 2 in one file, and page 3 in another.
pub(crate) fn with_pages() -> (Fixture, Opened) {
    let fixture = Fixture::new();
    let mut opened = fixture.open();
    let mut checkpoint = opened.checkpointer.begin(opened.log.cut());
    checkpoint.write_page(7, IDS[0], b"one").unwrap();
    checkpoint.write_page(7, IDS[1], b"two").unwrap();
    checkpoint.write_page(8, IDS[2], b"three").unwrap();
    assert_eq!(opened.pages.read(IDS[0]).unwrap(), None);
    checkpoint.commit(b"paged", &IDS).unwrap();
    (fixture, opened)
}

#[test]
fn replay_starts_at_the_cut() {
    let fixture = Fixture::new();
    let Opened { mut log, mut checkpointer, .. } = fixture.open();
    commit(&mut log, b"before");
    let cut = log.cut();
    commit(&mut log, b"after");
    checkpointer.begin(cut).commit(b"second", &[]).unwrap();

    fixture.disk.cut_power();
    assert_eq!(fixture.recovery().unwrap().state(), b"second");
    assert_eq!(fixture.records(), [b"after"]);
}

#[test]
fn a_page_file_is_deleted_with_its_last_live_page() {
    let (fixture, Opened { log, mut checkpointer, pages, .. }) = with_pages();
    assert_eq!(fixture.files("pages").len(), 2);

    checkpointer.begin(log.cut()).commit(b"", &IDS[1..2]).unwrap();
    assert_eq!(fixture.files("pages").len(), 1);
    assert_eq!(IDS.map(|id| pages.read(id).unwrap()), [None, Some("two".into()), None]);

    let mut checkpoint = checkpointer.begin(log.cut());
    checkpoint.write_page(7, PageId(4), b"never live").unwrap();
    checkpoint.commit(b"", &[]).unwrap();
    assert!(fixture.files("pages").is_empty());
}

#[test]
fn dead_pages_give_their_space_back_and_no_power_cut_harms_their_neighbours() {
    let page = |id: PageId| pattern(id.0, 100 * KIB + 1);
    for io in 0.. {
        let fixture = Fixture::blank(io);
        fixture.create(b"").unwrap();
        let Opened { log, mut checkpointer, .. } = fixture.open();
        let mut checkpoint = checkpointer.begin(log.cut());
        IDS.iter().for_each(|&id| checkpoint.write_page(7, id, &page(id)).unwrap());
        checkpoint.commit(b"all", &IDS).unwrap();

        fixture.disk.inject(io, Fault::PowerCut);
        _ = checkpointer.begin(log.cut()).commit(b"one", &IDS[1..2]);
        let is_complete = fixture.disk.is_fault_pending();
        let used_bytes = fixture.disk.used_bytes(&fixture.layout.data_dir) as usize;
        fixture.disk.cut_power();
        let recovery = fixture.recovery().unwrap();
        for &id in if recovery.state() == b"all" { &IDS } else { &IDS[1..2] } {
            assert_eq!(recovery.pages().read(id).unwrap().unwrap(), page(id));
        }
        if is_complete {
            assert!(used_bytes < 116 * KIB, "{used_bytes} bytes are still in use");
            break;
        }
    }
}

#[test]
fn a_misused_page_id_is_refused_and_changes_nothing() {
    let (fixture, Opened { log, mut checkpointer, .. }) = with_pages();
    let mut checkpoint = checkpointer.begin(log.cut());
    assert!(matches!(checkpoint.write_page(7, IDS[0], b""), Err(Error::InvalidPage { .. })));
    checkpoint.write_page(7, PageId(4), b"four").unwrap();
    assert!(matches!(checkpoint.commit(b"", &[PageId(5)]), Err(Error::InvalidPage { .. })));

    assert_eq!(fixture.files("pages").len(), 2);
    assert_eq!(fixture.open().pages.read(IDS[0]).unwrap().unwrap(), "one");
}

#[test]
fn a_checkpoint_that_failed_early_can_be_tried_again() {
    let (fixture, Opened { log, mut checkpointer, pages, .. }) = with_pages();
    let mut checkpoint = checkpointer.begin(log.cut());
    fixture.disk.inject(2, Fault::Error);
    assert!(matches!(checkpoint.write_page(7, PageId(4), b"four"), Err(Error::Io { .. })));
    assert!(matches!(checkpoint.commit(b"", &[]), Err(Error::Failed)));

    let mut checkpoint = checkpointer.begin(log.cut());
    checkpoint.write_page(7, PageId(4), b"four").unwrap();
    checkpoint.commit(b"", &[PageId(4)]).unwrap();
    assert_eq!(pages.read(PageId(4)).unwrap().unwrap(), "four");
}

#[test]
fn a_checkpoint_of_unknown_outcome_is_the_last() {
    let (fixture, Opened { log, mut checkpointer, .. }) = with_pages();
    // Create, two writes, sync and rename succeed; the folder's sync fails.
    fixture.disk.inject(5, Fault::Error);
    assert!(matches!(checkpointer.begin(log.cut()).commit(b"", &[]), Err(Error::Io { .. })));
    assert!(matches!(checkpointer.begin(log.cut()).commit(b"", &IDS), Err(Error::Failed)));
    assert_eq!(fixture.files("pages").len(), 2);
}

#[test]
fn recovery_deletes_the_pages_of_an_interrupted_checkpoint() {
    let (fixture, Opened { log, mut checkpointer, .. }) = with_pages();
    let mut checkpoint = checkpointer.begin(log.cut());
    checkpoint.write_page(9, PageId(4), b"four").unwrap();
    fixture.disk.inject(0, Fault::Kill);
    drop(checkpoint);
    assert_eq!(fixture.files("pages").len(), 3);
    fixture.open();
    assert_eq!(fixture.files("pages").len(), 2);
}
