//! What only the operating system can show: direct I/O, locks, permissions and threads.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::{fs, thread};

use store::{Disk, Error, Layout, Opened, PageId, Recovery};
use tempfile::TempDir;

use crate::fixture::{KIB, SMALL, commit, pattern, replay};

fn create() -> (TempDir, Layout) {
    let root = TempDir::new().unwrap();
    let layout =
        Layout { data_dir: root.path().join("qmgrs/QM1"), log_dir: root.path().join("log/QM1") };
    store::create(Arc::new(Disk), &layout, &SMALL, b"first").unwrap();
    (root, layout)
}

fn open(layout: &Layout) -> store::Result<Recovery> {
    store::open(Arc::new(Disk), layout, &SMALL)
}

#[test]
fn the_lock_lasts_until_the_last_handle_is_dropped() {
    let (_root, layout) = create();
    assert!(!store::is_locked(&layout).unwrap());
    let Opened { log, checkpointer, pages, .. } = open(&layout).unwrap().finish().unwrap();
    let handles: [Box<dyn Send>; 3] = [Box::new(log), Box::new(checkpointer), Box::new(pages)];
    for handle in handles {
        assert!(store::is_locked(&layout).unwrap());
        assert!(matches!(open(&layout), Err(Error::Locked { .. })));
        assert!(matches!(store::lock(Arc::new(Disk), &layout), Err(Error::Locked { .. })));
        drop(handle);
    }
    assert!(!store::is_locked(&layout).unwrap());

    let lock = store::lock(Arc::new(Disk), &layout).unwrap();
    assert!(matches!(open(&layout), Err(Error::Locked { .. })));
    drop(lock);
    assert_eq!(open(&layout).unwrap().state(), b"first");
}

#[test]
fn a_store_that_does_not_exist_is_missing_and_not_locked() {
    let (root, layout) = create();
    drop(root);
    assert!(!store::is_locked(&layout).unwrap());
    assert!(matches!(open(&layout), Err(Error::Missing { file }) if file == layout.data_dir));
}

#[test]
fn only_the_owner_may_use_the_files() {
    fn check(folder: &Path) -> usize {
        let check_entry = |entry: std::io::Result<fs::DirEntry>| {
            let path = entry.unwrap().path();
            let mode = path.metadata().unwrap().permissions().mode() & 0o777;
            assert_eq!(mode, if path.is_dir() { 0o700 } else { 0o600 }, "{}", path.display());
            if path.is_dir() { check(&path) } else { 1 }
        };
        fs::read_dir(folder).unwrap().map(check_entry).sum()
    }
    let (root, layout) = create();
    let Opened { log, mut checkpointer, .. } = open(&layout).unwrap().finish().unwrap();
    let mut checkpoint = checkpointer.begin(log.cut());
    checkpoint.write_page(1, PageId(1), b"page").unwrap();
    checkpoint.commit(b"", &[PageId(1)]).unwrap();
    assert_eq!(check(root.path()), 6, "three locks, a segment, a page file and the checkpoint");
}

#[test]
fn writer_checkpointer_and_reader_work_at_the_same_time() {
    const ROUNDS: u64 = 40;
    let data = |round| pattern(round, 100 * KIB);
    let (_root, layout) = create();
    let Opened { mut log, mut checkpointer, pages, .. } = open(&layout).unwrap().finish().unwrap();
    let (cuts, next_cut) = mpsc::sync_channel(2);
    let newest = &AtomicU64::new(0);

    let spares = log.spares();
    thread::scope(|scope| {
        let checkpoints = scope.spawn(move || {
            for (round, cut) in next_cut {
                spares.prepare().unwrap();
                let mut checkpoint = checkpointer.begin(cut);
                checkpoint.write_page(1, PageId(round), &data(round)).unwrap();
                checkpoint.commit(&round.to_le_bytes(), &[PageId(round)]).unwrap();
                newest.store(round, Ordering::Relaxed);
            }
        });
        scope.spawn(move || {
            for round in 1..=ROUNDS {
                commit(&mut log, &data(round));
                cuts.send((round, log.cut())).unwrap();
            }
            commit(&mut log, b"last");
        });
        while !checkpoints.is_finished() {
            let round = newest.load(Ordering::Relaxed);
            assert!(pages.read(PageId(round)).unwrap().is_none_or(|page| page == data(round)));
        }
    });
    drop(pages);

    let recovery = open(&layout).unwrap();
    assert_eq!(recovery.state(), ROUNDS.to_le_bytes());
    let (records, opened) = replay(recovery).unwrap();
    assert_eq!(records, [b"last"]);
    assert!(opened.pages.read(PageId(ROUNDS)).unwrap().unwrap() == data(ROUNDS));
}
