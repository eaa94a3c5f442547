//! The media images of a linear log.

use store::sim::Fault;
use store::{Direction, Error, LogSettings, Opened, PageId, Result};

use crate::crashes::{at_every_io, recovers_for_good};
use crate::fixture::{Fixture, SMALL, commit};
use crate::model::Model;

const LINEAR: LogSettings = LogSettings { is_linear: true, ..SMALL };
const PAGES: [(PageId, &str); 3] = [(PageId(1), "one"), (PageId(2), "two"), (PageId(3), "six")];
const PAGE_BYTES: usize = 28 + 3;

/// One file with three pages, and its image.
fn with_pages() -> (Fixture, Opened) {
    let fixture = Fixture::with(LINEAR);
    let mut opened = fixture.open();
    let mut checkpoint = opened.checkpointer.begin(opened.log.cut());
    PAGES.iter().for_each(|(id, text)| checkpoint.write_page(7, *id, text.as_bytes()).unwrap());
    checkpoint.commit(b"paged", &PAGES.map(|(id, _)| id)).unwrap();
    (fixture, opened)
}

fn mend(fixture: &Fixture, direction: Direction) -> Result<usize> {
    let mut count = usize::from(store::mend_checkpoint(fixture.fs(), &fixture.layout, direction)?);
    let inspection = store::inspect(fixture.fs(), &fixture.layout)?;
    let (sources, targets) = direction.order(inspection.page_files(), inspection.images());
    for (source, target) in sources.iter().zip(targets) {
        count += usize::from(target.mend_from(source)?);
    }
    Ok(count)
}

fn lose_data_folder(fixture: &Fixture) {
    for path in fixture.disk.files().iter().filter(|path| path.starts_with("/qmgrs")) {
        fixture.fs().remove(path).unwrap();
    }
}

#[test]
fn the_log_folder_alone_keeps_every_promise_after_a_power_cut_at_any_io() {
    let make_linear = |model: &mut Model| {
        model.fixture.settings = LINEAR;
        mend(&model.fixture, Direction::ToImage).unwrap();
    };
    let rebuild = |model: &mut Model| {
        lose_data_folder(&model.fixture);
        mend(&model.fixture, Direction::FromImage)?;
        recovers_for_good(model)
    };
    at_every_io(Fault::PowerCut, 0, make_linear, rebuild).unwrap();
    at_every_io(Fault::PowerCut, 1, make_linear, recovers_for_good).unwrap();
}

#[test]
fn a_file_and_its_image_mend_each_other_under_an_open_store() {
    let (fixture, opened) = with_pages();
    let [image, file] = &fixture.files("pages")[..] else { panic!("a file and its image") };
    let original = fixture.disk.contents(file).unwrap();
    fixture.flip(file, 40);
    fixture.flip(image, 40 + PAGE_BYTES);
    assert!(opened.pages.read(PageId(1)).is_err());

    assert_eq!(mend(&fixture, Direction::FromImage).unwrap(), 1);
    assert_eq!(mend(&fixture, Direction::ToImage).unwrap(), 1);
    assert_eq!(mend(&fixture, Direction::FromImage).unwrap(), 0);
    assert_eq!(opened.pages.read(PageId(1)).unwrap().unwrap(), "one");
    assert_eq!(fixture.disk.contents(image).unwrap(), original);
}

#[test]
fn a_page_that_is_damaged_in_both_copies_is_reported_and_the_rest_are_mended() {
    let (fixture, opened) = with_pages();
    let paths = fixture.files("pages");
    paths.iter().for_each(|path| fixture.flip(path, 40));
    fixture.flip(&paths[1], 40 + PAGE_BYTES);
    assert!(matches!(mend(&fixture, Direction::FromImage), Err(Error::Damaged { offset: 40, .. })));
    assert_eq!(PAGES.map(|(id, _)| opened.pages.read(id).is_ok()), [false, true, true]);
}

#[test]
fn images_go_with_their_pages() {
    let (fixture, Opened { mut log, mut checkpointer, .. }) = with_pages();
    commit(&mut log, b"got them all");
    checkpointer.begin(log.cut()).commit(b"", &[]).unwrap();
    assert!(fixture.files("pages").is_empty());
}
