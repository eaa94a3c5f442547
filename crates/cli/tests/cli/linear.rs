//! Linear logging: media images, rcdmqimg and rcrmqobj.

use std::fs;

use crate::{
    sandbox::Sandbox,
    stored::{LOG, PAGES, lines},
};

const IMAGES: &str = "data/log/QM1/images/pages";

#[test]
fn a_deleted_or_damaged_queue_file_is_rebuilt_while_the_queue_manager_runs() {
    let sandbox = Sandbox::paged("-ll");
    sandbox.run("strmqm").expect(0, "started");
    fs::remove_file(sandbox.find(PAGES, "a-0-").0).unwrap();
    sandbox.damage(PAGES, "b-1-");
    sandbox.run("get A").expect(1, "2101");
    sandbox.run("verify").expect(3, "rcrmqobj -m QM1");

    sandbox.run("rcrmqobj -m QM1 -t q A").expect(0, "Recreated queue A");
    sandbox.expect_lines("A", &lines("a", 0..10));
    sandbox.run("get B").expect(1, "2101");
    sandbox.run("rcrmqobj -z -t all *").prints("");
    sandbox.expect_lines("B", &lines("b", 0..2));
    sandbox.run("verify").expect(0, "No damage");
}

#[test]
fn the_checkpoint_and_all_pages_are_rebuilt_from_the_log_folder() {
    let sandbox = Sandbox::paged("-lla");
    sandbox.run("strmqm").expect(0, "started");
    sandbox.run("get A --count 3").expect(0, "a-2-");
    sandbox.run("endmqm -p QM1").expect(0, "");
    fs::remove_dir_all(sandbox.path(PAGES)).unwrap();
    fs::remove_file(sandbox.path("data/qmgrs/QM1/checkpoint")).unwrap();
    sandbox.run("strmqm").expect(71, "checkpoint is missing");

    sandbox.run("rcrmqobj -t all").expect(0, "Recreated the definitions");
    sandbox.run("strmqm").expect(0, "started");
    sandbox.expect_lines("A", &lines("a", 3..10));
}

#[test]
fn rcdmqimg_records_the_images_that_a_log_lacks() {
    let sandbox = Sandbox::paged("-lc");
    let ini = "data/qmgrs/QM1/qm.ini";
    sandbox.write(ini, sandbox.read(ini).replace("CIRCULAR", "LINEAR"));
    sandbox.run("verify").expect(3, "image of queue A").expect(3, "rcdmqimg -m QM1");
    sandbox.run("rcdmqimg -m QM1 -l -t all *").expect(0, "queue A recorded").expect(0, "AMQ7468I");
    sandbox.run("verify").expect(0, "No damage");

    sandbox.damage(PAGES, "a-0-");
    sandbox.damage(IMAGES, "a-1-");
    sandbox.damage(PAGES, "a-7-");
    sandbox.run("rcrmqobj -t ql A").expect(132, "both damaged");
    sandbox.run("salvage QM1").expect(0, "salvaged");
    sandbox.run("verify").expect(0, "No damage");
    sandbox.run("strmqm").expect(0, "started");
    sandbox.expect_lines("A", &lines("a", 5..10));
}

#[test]
fn a_linear_log_does_not_grow_with_traffic() {
    let sandbox = Sandbox::paged("-ll -lf 64 -lp 2 -ls 1");
    sandbox.run("strmqm").expect(0, "started");
    for _ in 0..4 {
        sandbox.feed("put A", lines("a", 0..30)).expect(0, "Put 30");
        sandbox.run("get A --all").expect(0, "");
    }
    sandbox.run("get B --all").expect(0, "");
    sandbox.silence_events();
    sandbox.run("endmqm -i QM1").expect(0, "");
    assert!(sandbox.list(IMAGES).is_empty());
    assert!(sandbox.list(LOG).iter().filter(|name| name.ends_with(".log")).count() <= 4);
    sandbox.run("crtmqm -lln QM2").expect(36, "no log archiving");
}
