//! A predecessor that has lost its lock, and goes on as if it had not.

use std::{fs, path::Path, sync::Arc};

use store::{Disk, Error, Layout, LogSettings, Opened, PageId};

const SETTINGS: LogSettings =
    LogSettings { segment_bytes: 256 << 10, primary: 3, secondary: 2, is_linear: false };

/// Its state is all the records so far.
fn take_over(layout: &Layout) -> (Opened, Vec<u8>) {
    for folder in [&layout.data_dir, &layout.log_dir] {
        fs::remove_file(folder.join("store.lock")).unwrap();
    }
    let (mut recovery, _) = store::take_over(Arc::new(Disk), layout, &SETTINGS).unwrap();
    let mut state = recovery.state().to_vec();
    while let Some(record) = recovery.next_record().unwrap() {
        state.extend(record);
    }
    let opened =
        recovery.finish_afresh(|checkpointer, _, cut| checkpointer.begin(cut).commit(&state, &[]));
    (opened.unwrap(), state)
}

fn commit(opened: &mut Opened, record: &[u8]) -> store::Result<()> {
    opened.log.append(|out| out.write_all(record))?;
    opened.log.sync()
}

fn created(folder: &Path) -> Layout {
    let layout = Layout { data_dir: folder.join("data"), log_dir: folder.join("log") };
    store::create(Arc::new(Disk), &layout, &SETTINGS, b"").unwrap();
    layout
}

#[test]
fn a_late_write_is_neither_acknowledged_nor_read() {
    let folder = tempfile::tempdir().unwrap();
    let layout = created(folder.path());
    let (mut old, _) = take_over(&layout);
    commit(&mut old, b"a").unwrap();
    old.log.spares().prepare().unwrap();

    let (mut new, state) = take_over(&layout);
    assert_eq!(state, b"a");
    commit(&mut new, b"b").unwrap();
    assert!(matches!(commit(&mut old, b"late"), Err(Error::Superseded { .. })));
    commit(&mut new, b"c").unwrap();
    assert_eq!(take_over(&layout).1, b"abc");
}

#[test]
fn a_late_checkpoint_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let layout = created(folder.path());
    let (mut old, _) = take_over(&layout);
    let mut late = old.checkpointer.begin(old.log.cut());
    late.write_page(1, PageId(1), b"late").unwrap();

    let (mut new, _) = take_over(&layout);
    let mut checkpoint = new.checkpointer.begin(new.log.cut());
    checkpoint.write_page(1, PageId(1), b"page").unwrap();
    checkpoint.commit(b"state", &[PageId(1)]).unwrap();
    assert!(matches!(late.commit(b"late", &[PageId(1)]), Err(Error::Superseded { .. })));
    assert_eq!(new.pages.read(PageId(1)).unwrap().unwrap(), &b"page"[..]);
    assert_eq!(take_over(&layout).1, b"state");
}
