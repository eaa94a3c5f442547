use std::{fs, thread};

use tempfile::TempDir;

use super::*;

fn open(diagnostics: &Diagnostics) -> (TempDir, ErrorLog) {
    let folder = tempfile::tempdir().unwrap();
    let log = ErrorLog::open("QM1", folder.path(), diagnostics, false).unwrap();
    (folder, log)
}

/// The contents of the files with this extension, in the order of their names.
fn files(folder: &TempDir, extension: &str) -> Vec<String> {
    let entries = fs::read_dir(folder.path().join("errors")).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().unwrap() == extension);
    paths.sort();
    paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

#[test]
fn a_panic_is_captured_within_the_limits() {
    let limits = Diagnostics { failure_bytes_max: 1024, failure_files_max: 2, ..<_>::default() };
    let (folder, log) = open(&limits);
    (0..3).for_each(|_| log.write("AMQ6709S", "The disk failed."));
    log.capture_panics();
    thread::spawn(|| panic!("broken\ninvariant")).join().unwrap_err();

    let reports = files(&folder, "FDC");
    assert_eq!(reports.iter().map(String::len).collect::<Vec<_>>(), [1024, 1024]);
    let report = reports.iter().find(|report| report.contains(":- AMQ6119S")).unwrap();
    assert!(report.contains("tests.rs") && report.contains("broken\\ninvariant"), "{report}");
    assert!(files(&folder, "LOG")[0].ends_with(".FDC.\n"));
}

#[test]
fn a_flood_of_different_texts_is_bounded_and_counted() {
    let (folder, log) = open(&Diagnostics::default());
    (0..5000).for_each(|number| log.write("AMQ9519E", format_args!("No channel C{number}.")));
    log.flush();
    let text = &files(&folder, "LOG")[0];
    assert_eq!(text.lines().count(), 1024 + 5 + 1);
    assert!(text.ends_with("Repeats of AMQ9519E suppressed: 3971. The last: No channel C4999.\n"));
}

#[test]
fn a_deleted_file_is_made_again() {
    let (folder, log) = open(&Diagnostics::default());
    fs::remove_file(folder.path().join("errors/AMQERR01.LOG")).unwrap();
    log.write("AMQ8003I", "a\x1b[2J");
    assert!(files(&folder, "LOG")[0].ends_with(" AMQ8003I: a\\u{1b}[2J\n"));
}
