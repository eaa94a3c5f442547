//! Appending, syncing, and the size of the log.

use std::io;

use store::sim::Fault;
use store::{Error, ITEM_BYTES_MAX, LogSettings, Opened};

use crate::fixture::{BLOCK, Fixture, KIB, SMALL, commit, pattern};

#[test]
fn records_of_every_length_near_the_end_of_a_segment_come_back() {
    let room = SMALL.segment_bytes as usize - 2 * BLOCK;
    for length in room - 90..room - 70 {
        let fixture = Fixture::new();
        let records = [pattern(1, length), vec![], pattern(2, 10)];
        let mut log = fixture.open().log;
        for record in &records {
            log.append(|writer| writer.write_all(record)).unwrap();
        }
        log.sync().unwrap();
        assert!(fixture.records() == records, "length {length}");
    }
}

#[test]
fn a_record_may_be_larger_than_the_whole_log() {
    let fixture =
        Fixture::with(LogSettings { segment_bytes: 3 << 20, primary: 1, secondary: 0, ..SMALL });
    let record = pattern(1, 10 << 20);
    let mut log = fixture.open().log;
    log.append(|writer| record.chunks(7777).try_for_each(|part| writer.write_all(part))).unwrap();
    log.sync().unwrap();
    assert!(log.is_full());
    assert!(fixture.records() == [record]);
}

#[test]
fn a_record_whose_end_was_never_written_is_dropped() {
    let fixture = Fixture::new();
    let mut log = fixture.open().log;
    commit(&mut log, b"before");
    log.append(|writer| writer.write_all(&pattern(1, 600 * KIB))).unwrap();
    commit(&mut fixture.open().log, b"after");
    assert_eq!(fixture.records(), [&b"before"[..], b"after"]);
}

#[test]
fn a_record_that_cannot_be_encoded_is_left_out() {
    let fixture = Fixture::new();
    let mut log = fixture.open().log;
    log.append(|writer| writer.write_all(b"before")).unwrap();
    for length in [10, 600 * KIB] {
        let outcome = log.append(|writer| {
            writer.write_all(&pattern(1, length))?;
            Err(io::Error::other("no such character"))
        });
        assert!(matches!(outcome, Err(Error::Encoding { .. })));
    }
    let outcome = log.append(|writer| writer.write_all(&vec![0; ITEM_BYTES_MAX + 1]));
    assert!(matches!(outcome, Err(Error::TooLarge)));
    commit(&mut log, b"after");
    assert_eq!(fixture.records(), [&b"before"[..], b"after"]);
}

#[test]
fn a_commit_is_one_durable_write_and_idleness_costs_one_more() {
    let fixture = Fixture::new();
    let mut log = fixture.open().log;
    let start = fixture.disk.io_count();
    let durable_writes = || (fixture.disk.io_count() - start) / 2;
    log.sync().unwrap();
    log.mark_idle().unwrap();
    for _ in 0..100 {
        log.append(|writer| writer.write_all(b"record")).unwrap();
    }
    assert_eq!(durable_writes(), 0);
    log.sync().unwrap();
    assert_eq!(durable_writes(), 1);
    log.mark_idle().unwrap();
    log.mark_idle().unwrap();
    assert_eq!(durable_writes(), 2);
}

#[test]
fn after_a_failed_write_or_sync_the_log_refuses_everything() {
    for io in 0..2 {
        let fixture = Fixture::new();
        let mut log = fixture.open().log;
        log.append(|writer| writer.write_all(b"record")).unwrap();
        fixture.disk.inject(io, Fault::Error);
        assert!(matches!(log.sync(), Err(Error::Io { .. })));

        let io_count = fixture.disk.io_count();
        assert!(matches!(log.sync(), Err(Error::Failed)));
        assert!(matches!(log.mark_idle(), Err(Error::Failed)));
        assert!(matches!(log.append(|_| Ok(())), Err(Error::Failed)));
        assert_eq!(fixture.disk.io_count(), io_count);
    }
}

#[test]
fn an_encoder_cannot_hide_a_failed_write() {
    let fixture = Fixture::new();
    let mut log = fixture.open().log;
    fixture.disk.inject(0, Fault::Error);
    let outcome = log.append(|writer| writer.write_all(&pattern(1, 600 * KIB)).or(Ok(())));
    assert!(matches!(outcome, Err(Error::Io { .. })));
    assert!(matches!(log.sync(), Err(Error::Failed)));
}

#[test]
fn a_checkpoint_is_wanted_at_half_the_primary_space_and_empties_a_full_log() {
    let fixture = Fixture::new();
    let mut log = fixture.open().log;
    commit(&mut log, &pattern(1, 360 * KIB));
    assert!(!log.wants_checkpoint());
    commit(&mut log, &pattern(2, 30 * KIB));
    assert!(log.wants_checkpoint() && !log.is_full());
    commit(&mut log, &pattern(3, 640 * KIB));

    let Opened { log, mut checkpointer, .. } = fixture.open();
    assert!(log.is_full());
    checkpointer.begin(log.cut()).commit(b"", &[]).unwrap();
    assert!(!log.wants_checkpoint() && !log.is_full());
}

#[test]
fn segments_are_reused_and_a_surplus_is_deleted() {
    let fixture = Fixture::new();
    let Opened { mut log, mut checkpointer, .. } = fixture.open();
    let mut cycle = |length| {
        commit(&mut log, &pattern(1, length));
        checkpointer.begin(log.cut()).commit(b"", &[]).unwrap();
        fixture.files("log").len()
    };
    assert_eq!(cycle(3000 * KIB), 4);
    // Making a segment would now fail, as the name of its draft is taken.
    fixture.fs().create_dir(&fixture.layout.log_dir.join("segment.new")).unwrap();
    for _ in 0..10 {
        assert!(cycle(300 * KIB) <= 4);
    }
    assert_eq!(cycle(0), 3);
}

#[test]
fn a_prepared_segment_spares_the_writer_the_wait() {
    let fixture = Fixture::new();
    let mut log = fixture.open().log;
    assert!(!log.wants_segment());
    commit(&mut log, &pattern(1, 200 * KIB));
    assert!(log.wants_segment());
    log.spares().prepare().unwrap();
    assert!(!log.wants_segment());

    let start = fixture.disk.io_count();
    commit(&mut log, &pattern(2, 100 * KIB));
    assert_eq!(fixture.disk.io_count() - start, 4, "two writes, each with its sync");
}

#[test]
fn recovery_cannot_finish_with_records_unread() {
    let fixture = Fixture::new();
    commit(&mut fixture.open().log, b"record");
    assert!(matches!(fixture.recovery().unwrap().finish(), Err(Error::UnreadRecords)));
}

#[test]
fn senseless_settings_are_refused() {
    for settings in [
        LogSettings { segment_bytes: 128 << 10, ..SMALL },
        LogSettings { segment_bytes: (256 << 10) + 512, ..SMALL },
        LogSettings { primary: 0, ..SMALL },
    ] {
        let fixture = Fixture { settings, ..Fixture::new() };
        assert!(matches!(fixture.create(b""), Err(Error::InvalidSettings { .. })));
        assert!(matches!(fixture.refusal(), Error::InvalidSettings { .. }));
    }
}
