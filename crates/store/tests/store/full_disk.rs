//! Disks that fill up, slowly or at once. The data and the log are on different ones.

use std::path::Path;

use store::{Opened, PageId, Result, Space};

use crate::fixture::{Fixture, KIB, commit, pattern};

const MIB: u64 = 1 << 20;

/// A store that has made its reserves.
fn with_reserves() -> (Fixture, Opened, Space) {
    let fixture = Fixture::new();
    let opened = fixture.open();
    let mut space = opened.log.space();
    assert_eq!(space.check().unwrap(), None);
    (fixture, opened, space)
}

fn leave_free(fixture: &Fixture, folder: &Path, bytes: u64) {
    fixture.disk.set_capacity(folder, fixture.disk.used_bytes(folder) + bytes);
}

#[test]
fn either_disk_is_short_well_before_it_is_full_and_until_it_has_room_to_spare() {
    let (fixture, _opened, mut space) = with_reserves();
    for folder in [&fixture.layout.data_dir, &fixture.layout.log_dir] {
        for (free_bytes, is_short) in
            [(2 * MIB, false), (2 * MIB - 1, true), (2 * MIB, true), (3 * MIB, false)]
        {
            leave_free(&fixture, folder, free_bytes);
            let short_folder = space.check().unwrap().map(|shortage| shortage.folder);
            assert_eq!(short_folder.as_ref(), is_short.then_some(folder), "with {free_bytes}");
        }
    }
}

#[test]
fn a_checkpoint_that_finds_the_disk_full_succeeds_with_the_reserve() {
    let page = pattern(1, 300 * KIB);
    for free_bytes in [0, 200 * KIB, 300 * KIB + 100] {
        let (fixture, Opened { log, mut checkpointer, .. }, mut space) = with_reserves();
        let data_dir = &fixture.layout.data_dir;
        leave_free(&fixture, data_dir, free_bytes as u64);
        let mut attempt = || -> Result<()> {
            let mut checkpoint = checkpointer.begin(log.cut());
            checkpoint.write_page(7, PageId(1), &page)?;
            checkpoint.commit(b"paged", &[PageId(1)])
        };
        assert!(attempt().unwrap_err().is_disk_full());
        attempt().unwrap();

        assert!(space.check().unwrap().is_some());
        leave_free(&fixture, data_dir, 7 * MIB);
        assert_eq!(space.check().unwrap(), None);
        assert!(fixture.disk.files().contains(&data_dir.join("reserve")));
        fixture.disk.cut_power();
        assert_eq!(fixture.open().pages.read(PageId(1)).unwrap().unwrap(), page);
    }
}

#[test]
fn the_log_goes_on_in_its_reserve_and_then_waits_for_room() {
    let (fixture, Opened { mut log, .. }, _) = with_reserves();
    let (disk, log_dir) = (fixture.disk.clone(), fixture.layout.log_dir.clone());
    leave_free(&fixture, &log_dir, 0);
    let records = [pattern(1, 1500 * KIB), pattern(2, 1500 * KIB)];
    commit(&mut log, &records[0]);

    let (waited, waits) = std::sync::mpsc::channel();
    log.when_disk_is_full(move |_| {
        disk.set_capacity(&log_dir, u64::MAX);
        waited.send(()).is_ok()
    });
    commit(&mut log, &records[1]);
    assert_eq!(waits.try_iter().count(), 1);
    fixture.disk.cut_power();
    assert_eq!(fixture.records(), records);
}

#[test]
fn a_restart_after_a_torn_write_works_on_full_disks() {
    let (fixture, Opened { mut log, .. }, _) = with_reserves();
    commit(&mut log, b"kept");
    commit(&mut log, b"torn");
    fixture.flip(&fixture.files("log")[0], 12 * KIB + 76);
    leave_free(&fixture, &fixture.layout.data_dir, 0);
    leave_free(&fixture, &fixture.layout.log_dir, 0);
    let (records, opened) = fixture.recover().unwrap();
    assert_eq!(records, [b"kept"]);
    assert!(opened.torn.is_some());
}

#[test]
fn a_tight_disk_gets_the_secondary_segments_back_at_the_next_checkpoint() {
    let fixture = Fixture::new();
    let Opened { mut log, mut checkpointer, .. } = fixture.open();
    commit(&mut log, &pattern(1, 1100 * KIB));
    leave_free(&fixture, &fixture.layout.log_dir, 0);
    checkpointer.begin(log.cut()).commit(b"", &[]).unwrap();
    assert_eq!(fixture.files("log").len(), fixture.settings.primary as usize);
}
